import { gzipSync } from "node:zlib";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { apply, check, destroy, exportCluster, importCluster, plan, status } from "../../../src/index.ts";
import { clients, expectSettled, fileOf, linesOf, REGION, refusal, useAccount, where } from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { jobPod, standInKubernetes } from "../support/kubernetes.ts";
import { addSubnet, addWayOut, usersNetwork } from "../support/network.ts";
import { addTheirRole } from "../support/roles.ts";

// Clusters as Terraform's module and eksctl shape them, and what the first edits after adoption must not break.

const account = useAccount();
const imported = (name = "shop") => importCluster({ target: "eks", name, region: REGION });
const adopt = (fields, options) => apply(fileOf(fields), { adopt: true, wait: false, ...options });
const OWNED = [{ Key: "kubernetes.io/cluster/shop", Value: "owned" }];

async function warningsOf(fields) {
  const warnings = [];
  await plan(fileOf(fields), { onEvent: ({ finding }) => finding && warnings.push(finding) });
  return warnings;
}

/** Its control plane is also in a subnet with no way out. */
async function theirCluster(clusterName = "shop", resourcesVpcConfig = {}) {
  const { ec2, eks } = clients();
  const { vpcId: VpcId, subnetIds: subnets } = await addWayOut(await usersNetwork());
  const SubnetId = await addSubnet(VpcId, "10.8.5.0/28", "a");
  const { RouteTable } = await ec2.createRouteTable({ VpcId });
  await ec2.associateRouteTable({ RouteTableId: RouteTable.RouteTableId, SubnetId });
  const { cluster } = await eks.createCluster({
    name: clusterName,
    roleArn: await addTheirRole("arn:aws:iam::123456789012:role/cluster", "eks"),
    accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
    resourcesVpcConfig: { subnetIds: [...subnets, SubnetId], ...resourcesVpcConfig },
  });
  const nodeRole = await addTheirRole("arn:aws:iam::123456789012:role/nodes", "ec2");
  async function addGroup(nodegroupName, { UserData = "", ...data } = {}, more = {}) {
    const LaunchTemplateData = {
      ...{ MetadataOptions: { HttpTokens: "required" }, ...data },
      UserData: Buffer.from(UserData).toString("base64") || undefined,
    };
    const launchTemplate = { name: `for-${nodegroupName}` };
    await ec2.createLaunchTemplate({ LaunchTemplateName: launchTemplate.name, LaunchTemplateData });
    await eks.createNodegroup({ clusterName, nodegroupName, nodeRole, subnets, launchTemplate, ...more });
  }
  async function addFirewall(GroupName, Tags = OWNED) {
    const TagSpecifications = [{ ResourceType: "security-group", Tags }];
    return (await ec2.createSecurityGroup({ VpcId, GroupName, Description: "-", TagSpecifications })).GroupId;
  }
  return { VpcId, subnets, addGroup, addFirewall, clusterGroup: cluster.resourcesVpcConfig.clusterSecurityGroupId };
}

const archiveOf = (...parts) =>
  `MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=b0\r\n\r\n${parts
    .map(([type, body]) => `--b0\r\nContent-Type: ${type}\r\nContent-Type: charset="us-ascii"\r\n\r\n${body}\r\n`)
    .join("")}--b0--\r\n`;

const anImage = async () =>
  (await clients().ec2.describeImages(where("name", "amazon-eks-node-al2023-x86_64*"))).Images[0].ImageId;

test("nodes keep one security group with the cluster's tag, and a new pool has to reach them", async () => {
  const { ec2, eks } = clients();
  const kubernetes = standInKubernetes();
  account.emulator.setClusterEndpoint(await startEndpoint(kubernetes.serve));
  const { addGroup, addFirewall } = await theirCluster();
  const GroupId = await addFirewall("shop-node");
  await ec2.authorizeSecurityGroupIngress({
    GroupId,
    IpPermissions: [{ IpProtocol: "udp", FromPort: 53, ToPort: 53, UserIdGroupPairs: [{ GroupId }] }],
  });
  const vpcCni = { clusterName: "shop", addonName: "vpc-cni" };
  const configurationValues = JSON.stringify({ podAnnotations: { "vendor/api-key": "hunter2", team: "a" } });
  await eks.createAddon({ ...vpcCni, configurationValues, resolveConflicts: "OVERWRITE" });
  await ec2.createKeyPair({ KeyName: "team" });
  const UserData = archiveOf(
    ["application/node.eks.aws", "spec: { kubelet: { config: { maxPods: 110 } } }"],
    ["text/cloud-config", "mounts: []"],
  );
  await addGroup("web", { SecurityGroupIds: [GroupId], KeyName: "team", UserData });
  const fields = parse((await imported()).text);
  expect(fields.addons).toEqual([{ name: "vpc-cni", values: { podAnnotations: { team: "a" } } }]);
  await adopt(fields, { wait: true });
  expect((await eks.describeAddon(vpcCni)).addon.configurationValues).toBe(configurationValues);
  expect((await warningsOf(fields)).map(({ rule }) => rule)).not.toContain("no-load-balancer");

  const withNew = (pool) => fileOf({ ...fields, pools: [...fields.pools, { name: "new", ...pool }] });
  expect(await refusal(plan(withNew()))).toMatchObject({ rule: "pool-cut-off", fix: expect.stringContaining(GroupId) });
  await plan(withNew({ securityGroups: [GroupId] }));

  const larger = { ...fields, pools: [{ ...fields.pools[0], machine: "t3.large" }] };
  const nodes = [...kubernetes.nodes.values()];
  for (const { metadata } of nodes) metadata.labels["eks.amazonaws.com/nodegroup"] = "web";
  const pod = jobPod(nodes[0].metadata.name, { namespace: "shop", name: "report" });
  pod.spec.nodeSelector = { "eks.amazonaws.com/nodegroup": "web" };
  kubernetes.served.set("/api/v1/pods", { items: [pod] });
  expect(await refusal(plan(fileOf(larger)))).toMatchObject({
    rule: "group-selected",
    evidence: ["shop/report selects eks.amazonaws.com/nodegroup"],
  });
  kubernetes.served.delete("/api/v1/pods");

  expect(await warningsOf(larger)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ rule: "pod-prefixes" }),
      expect.objectContaining({ evidence: [expect.stringContaining("text/cloud-config")] }),
    ]),
  );
  expect(linesOf(await apply(fileOf(larger))).join()).not.toContain("vpc-cni");
  await expectSettled(fileOf(larger));
  const { Reservations } = await ec2.describeInstances(where("instance-state-name", "running"));
  const { SecurityGroups: tagged } = await ec2.describeSecurityGroups(where("tag-key", OWNED[0].Key));
  const machines = Reservations.flatMap(({ Instances }) => Instances).map(({ KeyName, SecurityGroups }) => [
    KeyName,
    ...SecurityGroups.map((each) => each.GroupId).filter((id) => tagged.some((each) => each.GroupId === id)),
  ]);
  expect(machines).toEqual(Array(2).fill(["team", GroupId]));

  kubernetes.strangers.push({ metadata: { name: "own" }, status: { conditions: [{ type: "Ready", status: "True" }] } });
  expect((await status(fileOf(larger))).nodes).toContainEqual(
    expect.objectContaining({ name: "own", pool: "(unmanaged)", ready: true }),
  );
  expect(await refusal(exportCluster(fileOf(larger), { format: "terraform", import: true }))).toMatchObject({
    rule: "export-format",
  });
});

test("user data is carried into the pools' fields, and an image that cannot join is refused", async () => {
  const { addGroup } = await theirCluster();
  const ImageId = await anImage();
  const flags = ["--node-labels=tier=db,eks.amazonaws.com/nodegroup=a", "--register-with-taints=db=:NoSchedule --v=4"];
  const commands = [
    "#!/bin/bash\ncd /; echo one; exit 0",
    "#!/bin/sh -e\necho two; false; echo never",
    "#!/bin/bash\necho three",
  ];
  const UserData = archiveOf(...commands.map((command) => ["text/x-shellscript", command]), [
    "application/node.eks.aws",
    JSON.stringify({ spec: { containerd: {}, kubelet: { flags } } }),
  ]);
  await addGroup("a", { ImageId, UserData });
  const settings = `[settings.kubernetes]\nmax-pods = 9\nregistry-qps = 20\n[settings.network]\nhttps-proxy = "u:secret@p"`;
  await addGroup("b", { UserData: settings }, { amiType: "BOTTLEROCKET_x86_64" });
  await addGroup("c", { ImageId, UserData: gzipSync("#!/bin/bash\n/etc/eks/bootstrap.sh shop") });

  const { text, findings } = await imported();
  const fields = parse(text);
  expect(fields.pools).toMatchObject([
    { taints: ["db:NoSchedule"] },
    { os: "bottlerocket", maxPods: 9, kubelet: { registryPullQPS: 20 } },
    { image: ImageId },
  ]);
  expect(fields.pools[0].labels).toEqual({ tier: "db" });
  expect((await execa("bash", ["-c", fields.pools[0].preBootstrap])).stdout).toBe("one\ntwo\nthree");
  expect(findings.flatMap(({ rule, path }) => (rule === "import-choice" ? [] : path))).toEqual([
    "the user data (the kubelet's flag --v) of the node group a",
    "the user data (settings.network.https-proxy) of the node group b",
    "the user data (a script that joins the node) of the node group c",
  ]);
  await adopt(fields);
  await expectSettled(fileOf(fields));
  const pools = fields.pools.map((pool) => ({ ...pool, machine: "t3.large" }));
  expect(await refusal(plan(fileOf({ ...fields, pools })))).toMatchObject({
    rule: "adopted-pool-replaced",
    path: "pools[2].image",
  });
});

test("self-managed nodes keep their role's access and stop destroy, which leaves the user's target group", async () => {
  const { autoscaling, ec2, iam } = clients();
  const elb = new ElasticLoadBalancingV2({ region: REGION });
  const { VpcId, subnets, addGroup } = await theirCluster();
  await addGroup("web");
  await iam.createInstanceProfile({ InstanceProfileName: "own" });
  await iam.addRoleToInstanceProfile({ InstanceProfileName: "own", RoleName: "nodes" });
  const LaunchTemplateData = {
    ImageId: await anImage(),
    InstanceType: "t3.small",
    IamInstanceProfile: { Name: "own" },
  };
  await ec2.createLaunchTemplate({ LaunchTemplateName: "own", LaunchTemplateData });
  await autoscaling.createAutoScalingGroup({
    ...{ AutoScalingGroupName: "own", MinSize: 1, MaxSize: 1, VPCZoneIdentifier: subnets[0] },
    LaunchTemplate: { LaunchTemplateName: "own", Version: "1" },
    Tags: [{ ...OWNED[0], PropagateAtLaunch: true }],
  });
  const bound = { Key: "elbv2.k8s.aws/cluster", Value: "shop" };
  const ofIngress = { Key: "ingress.k8s.aws/stack", Value: "shop/web" };
  for (const [Name, Tags] of Object.entries({ mine: [bound], "k8s-shop-web": [bound, ofIngress] }))
    await elb.createTargetGroup({ Name, Tags, VpcId, Protocol: "HTTP", Port: 80 });
  const fields = { ...parse((await imported()).text), protect: false };
  await adopt(fields);

  const withOwnRole = fileOf({ ...fields, pools: [{ ...fields.pools[0], role: undefined }] });
  expect(await refusal(plan(withOwnRole))).toMatchObject({ rule: "node-role-in-use" });
  expect(await refusal(destroy(fileOf(fields)))).toMatchObject({ evidence: ["the self-managed group own"] });
  await autoscaling.deleteAutoScalingGroup({ AutoScalingGroupName: "own", ForceDelete: true });
  await plan(withOwnRole);
  await destroy(fileOf(fields));
  expect((await elb.describeTargetGroups({})).TargetGroups).toMatchObject([{ TargetGroupName: "mine" }]);
});

test("a cluster keeps its name, its allowed ranges and its caller's lesser rights", async () => {
  const { eks } = clients();
  const clusterName = "My_Shop";
  const { addGroup } = await theirCluster(clusterName, { publicAccessCidrs: ["8.8.8.0/24", "9.9.9.0/24"] });
  await addGroup("web");
  const principalArn = (await eks.listAccessEntries({ clusterName })).accessEntries.find((arn) => /:user\//.test(arn));
  const [entry, policy] = [{ clusterName, principalArn }, "arn:aws:eks::aws:cluster-access-policy/AmazonEKS"];
  await eks.disassociateAccessPolicy({ ...entry, policyArn: `${policy}ClusterAdminPolicy` });
  await eks.associateAccessPolicy({ ...entry, policyArn: `${policy}AdminPolicy`, accessScope: { type: "cluster" } });
  const rights = (await eks.listAssociatedAccessPolicies(entry)).associatedAccessPolicies;

  const fields = { ...parse((await imported(clusterName)).text), protect: false };
  const narrower = { ...fields, access: { ...fields.access, api: { allow: ["8.8.0.0/16"] } } };
  expect(await refusal(adopt(narrower))).toMatchObject({
    rule: "adoption-disrupts",
    evidence: ["take 9.9.9.0/24 out of access.api.allow"],
  });
  await adopt(fields);
  await expectSettled(fileOf(fields));
  expect((await eks.listAssociatedAccessPolicies(entry)).associatedAccessPolicies).toEqual(rights);
  await adopt({ ...fields, pools: [...fields.pools, { name: "new" }], addons: ["storage"] });
  await destroy({ target: "eks", name: clusterName, region: REGION });
  expect((await eks.listClusters({})).clusters).toEqual([]);

  expect(await refusal(plan(fileOf(fields)))).toMatchObject({ rule: "invalid-name" });
  expect(await check(fileOf({ name: clusterName }), { offline: true })).toMatchObject([
    { rule: "invalid-name", line: 3 },
  ]);
});
