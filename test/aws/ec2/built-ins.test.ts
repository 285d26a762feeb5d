import { once } from "node:events";
import { createServer } from "node:https";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { apply, plan } from "../../../src/index.ts";
import { nodeParameters, nodesPath } from "../../../src/providers/aws/ec2/bootstrap/contract.ts";
import { contextOf } from "../../emulator/aws/access/conditions.ts";
import { evaluate, statementsIn } from "../../emulator/aws/access/evaluation.ts";
import { useStandInCharts, valuesIn } from "../../support/addons.ts";
import { build, fileOf, story, tagsOf, useAccount } from "../support/account.ts";
import { standInKubernetes } from "../support/kubernetes.ts";
import { withObjects } from "../support/objects.ts";
import { addZone, allClients } from "./support.ts";

const account = useAccount();
const fields = await story("1-kubeadm-dedicated");
const roleOf = (part) => `kubeadm-dedicated-eu-central-1-${part}`;
const arnOf = (part) => `arn:aws:iam::123456789012:role/slipway/eu-central-1/kubeadm-dedicated/${roleOf(part)}`;

const labelsIn = (group) =>
  group.includes("-control-plane-")
    ? { "node-role.kubernetes.io/control-plane": "" }
    : { "slipway/pool": group.replace(/.*-pool-/, "") };

/** Builds the cluster, and then does what its machines would: publishes a CA, and serves an API with their nodes. */
async function boot(file) {
  // The port is fixed, so the address is this process's own.
  const address = `127.254.${(process.pid >> 7) & 255}.${(process.pid & 127) + 1}`;
  const { stdout: pem } = await execa("openssl", [
    ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "1"],
    ...["-subj", "/CN=kubernetes", "-addext", `subjectAltName=IP:${address}`, "-keyout", "-"],
  ]);
  const ca = pem.slice(pem.indexOf("-----BEGIN CERTIFICATE"));
  account.emulator.setClusterEndpoint({ url: `https://${address}:6443`, certificateAuthority: ca });
  await build(file);

  const { ssm, ec2 } = allClients();
  const { caCertificate, caPair } = nodeParameters(nodesPath(fields.name));
  for (const [Name, Value] of [
    [caCertificate, ca],
    [caPair, pem],
  ])
    await ssm.putParameter({ Name, Value, Type: "SecureString" });
  const kubernetes = Object.assign(standInKubernetes(), { hasJoined: () => false });
  kubernetes.strangers = (await ec2.describeInstances()).Reservations.flatMap(({ Instances }) => Instances).map(
    ({ InstanceId: name, Tags }) => ({
      ...{
        metadata: { name, labels: labelsIn(tagsOf(Tags)["slipway-group"]) },
        spec: { providerID: `aws:///zone/${name}` },
      },
      status: { conditions: [{ type: "Ready", status: "True" }] },
    }),
  );
  const { serve, objects } = withObjects(kubernetes.serve);
  const server = createServer({ key: pem, cert: ca }, serve);
  await once(server.listen(6443, address), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return objects;
}

test("the first story applies with its five add-ons, each controller in a role that reaches only what it needs", async () => {
  await useStandInCharts(fields, account.folder);
  await addZone();
  const objects = await boot(fileOf(fields));

  expect((await apply(fileOf(fields))).steps).toEqual(
    fields.addons.map((name) => ({ action: "install", name: `add-on ${name}`, risks: [] })),
  );
  expect(await plan(fileOf(fields))).toMatchObject({ changes: [], steps: [], unseen: [] });

  const named = (plural, name) => [...objects].find(([path]) => path.endsWith(`/${plural}/${name}`))[1];
  expect(valuesIn(named("configmaps", "storage-values")).controller).toMatchObject({
    region: fields.region,
    extraVolumeTags: { "slipway-storage": fields.name },
  });
  expect(valuesIn(named("configmaps", "autoscaler-values")).autoDiscovery).toEqual({ clusterName: fields.name });
  expect(valuesIn(named("configmaps", "external-dns-values")).domainFilters).toEqual([fields.dns.zone]);
  const { iam } = allClients();
  const rights = {};
  for (const addon of ["storage", "autoscaler", "external-dns"]) {
    const pod = named("deployments", addon).spec.template.spec;
    expect(pod).toMatchObject({ hostNetwork: true, nodeSelector: { "node-role.kubernetes.io/control-plane": "" } });
    expect(pod.containers[0].env).toContainEqual({
      name: "AWS_CONFIG_FILE",
      value: `${pod.containers[0].volumeMounts[0].mountPath}/config`,
    });
    expect(named("configmaps", pod.volumes[0].configMap.name).data.config).toContain(
      `role_arn = ${arnOf(`addon-${addon}`)}\n`,
    );
    const RoleName = roleOf(`addon-${addon}`);
    const { Role } = await iam.getRole({ RoleName });
    expect(statementsIn(Role.AssumeRolePolicyDocument)).toMatchObject([{ Principal: { AWS: arnOf("control-plane") } }]);
    rights[addon] = {
      policies: statementsIn((await iam.getRolePolicy({ RoleName, PolicyName: addon })).PolicyDocument),
    };
  }
  expect(named("deployments", "dashboard").spec.template.spec.hostNetwork).toBeUndefined();

  const may = (addon, action, resource, keys) =>
    evaluate(rights[addon], { action, resource, context: contextOf(keys) }).decision === "allowed";
  const attach = (tag) =>
    may("storage", "ec2:AttachVolume", "arn:aws:ec2:eu-central-1:1:volume/vol-1", {
      [`aws:ResourceTag/${tag}`]: fields.name,
    });
  expect(["slipway-storage", "slipway-cluster"].map(attach)).toEqual([true, false]);
  const snapshot = (resource) =>
    may("storage", "ec2:CreateSnapshot", `arn:aws:ec2:eu-central-1:${resource}`, {
      "aws:RequestTag/slipway-storage": fields.name,
    });
  expect([":snapshot/*", "1:volume/vol-etcd"].map(snapshot)).toEqual([true, false]);
  const { AutoScalingGroups } = await allClients().autoscaling.describeAutoScalingGroups({});
  const resizable = AutoScalingGroups.filter(({ AutoScalingGroupARN: arn, Tags }) =>
    may(
      "autoscaler",
      "autoscaling:SetDesiredCapacity",
      arn,
      Object.fromEntries(Tags.map(({ Key, Value }) => [`aws:ResourceTag/${Key}`, Value])),
    ),
  );
  expect(resizable.map((group) => group.AutoScalingGroupName)).toEqual([expect.stringContaining("workers")]);
  const write = (name) =>
    may("external-dns", "route53:ChangeResourceRecordSets", "arn:aws:route53:::hostedzone/Z1", {
      "route53:ChangeResourceRecordSetsNormalizedRecordNames": name,
      "route53:ChangeResourceRecordSetsRecordTypes": "A",
    });
  expect(["shop.example.com", "kubeadm-dedicated.example.com", "shop.example.org"].map(write)).toEqual([
    true,
    false,
    false,
  ]);
});

test("the load balancer controller runs on the control planes, in a role that cannot touch the API's load balancer", async () => {
  const addon = "load-balancer-controller";
  const withController = {
    ...fields,
    controlPlane: { count: 3 },
    dns: undefined,
    addons: [addon],
    tags: { team: "web" },
  };
  await useStandInCharts(withController, account.folder);
  const file = fileOf(withController);
  const objects = await boot(file);
  await apply(file);
  expect(await plan(file)).toMatchObject({ changes: [], steps: [], unseen: [] });

  const named = (plural, name) => [...objects].find(([path]) => path.endsWith(`/${plural}/${name}`))[1];
  const { elb, iam } = allClients();
  const [{ TargetGroupArn, VpcId: vpcId, LoadBalancerArns }] = (await elb.describeTargetGroups()).TargetGroups;
  expect(valuesIn(named("configmaps", `${addon}-values`))).toMatchObject({
    clusterName: fields.name,
    vpcId,
    replicaCount: 2,
  });
  const pod = named("deployments", addon).spec.template.spec;
  expect(pod).toMatchObject({ hostNetwork: true, containers: [{ args: ["--default-tags=team=web"] }] });
  const RoleName = roleOf(`addon-${addon}`);
  const { Role } = await iam.getRole({ RoleName });
  expect(named("configmaps", pod.volumes[0].configMap.name).data.config).toContain(`role_arn = ${Role.Arn}\n`);

  const policies = statementsIn((await iam.getRolePolicy({ RoleName, PolicyName: addon })).PolicyDocument);
  const may = (action, resource, tags) => {
    const keys = Object.entries(tags).map(([key, value]) => [`aws:ResourceTag/${key}`, value]);
    const request = {
      action: `elasticloadbalancing:${action}`,
      resource,
      context: contextOf(Object.fromEntries(keys)),
    };
    return evaluate({ policies }, request).decision === "allowed";
  };
  const [{ ListenerArn }] = (await elb.describeListeners({ LoadBalancerArn: LoadBalancerArns[0] })).Listeners;
  for (const [action, arn] of [
    ["DeregisterTargets", TargetGroupArn],
    ["ModifyListener", ListenerArn],
    ["CreateListener", LoadBalancerArns[0]],
  ]) {
    const [{ Tags }] = (await elb.describeTags({ ResourceArns: [arn] })).TagDescriptions;
    const itsOwn = { "elbv2.k8s.aws/cluster": fields.name };
    expect([may(action, arn, itsOwn), may(action, arn, tagsOf(Tags))]).toEqual([true, false]);
  }
});
