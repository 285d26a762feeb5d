import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { apply, doctor } from "../../../src/index.ts";
import { clients, REGION, refusal, small, useAccount, where } from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { standInKubernetes, systemWorkload } from "../support/kubernetes.ts";
import { closeGroup, crashingPod, errorsOf, expectCause, instanceOf, meanwhile, serving } from "./support.ts";

// Faults are planted in one emulated cluster and mended in turn. No packet moves there, so each test also
// makes the stand-in Kubernetes show what would follow.

const account = useAccount({ shared: true });
const kubernetes = standInKubernetes();
const POOLS = [
  { name: "managed", min: 1, max: 2 },
  { name: "own", managed: false, min: 1, max: 2, machine: "t2.medium" },
];
const FIELDS = { pools: POOLS, access: { api: { allow: ["8.8.8.0/24"] } } };
const file = small(FIELDS);
const OWN_ROLE = `arn:aws:iam::123456789012:role/slipway/${REGION}/shop/shop-${REGION}-own-node`;
const clusterName = "shop";

let own = {};
let stopEndpoint = () => {};
const nobodyJoins = () => meanwhile(kubernetes, { hasJoined: () => false });
const ownStaysOut = () => meanwhile(kubernetes, { hasJoined: (name) => name !== own.InstanceId });
const setFaults = (faults) => {
  account.emulator.setFaults(faults);
  onTestFinished(() => account.emulator.setFaults({}));
};

beforeAll(async () => {
  account.emulator.setClusterEndpoint(await startEndpoint(kubernetes.serve, (stop) => (stopEndpoint = stop)));
  expect((await doctor(file)).findings).toMatchObject([{ rule: "no-cluster" }]);
  await apply(file, { diagnoseAfter: 0 });
  own = await instanceOf("shop-pool-own");
});
afterAll(() => stopEndpoint());

test("a healthy cluster has no finding, and doctor writes nothing", async () => {
  await account.save({ network: { zones: 2 }, ...FIELDS });
  const start = account.emulator.calls.length;
  const { stdout, exitCode } = await account.slipway(["doctor", "--json"]);
  expect({ exitCode, ...JSON.parse(stdout) }).toMatchObject({ exitCode: 0, findings: [] });
  expect(account.emulator.calls.slice(start).filter(({ writes }) => writes)).toEqual([]);
});

describe("probes", () => {
  test("are removed, and --read-only starts none and says so", async () => {
    meanwhile(kubernetes.pods, { refusal: "none may be made" });
    const { findings } = await doctor(file, { readOnly: true });
    expect(findings).toMatchObject([
      { rule: "could-not-look", message: expect.stringContaining("no probe was started") },
    ]);
    expect([...kubernetes.pods.objects.keys()]).toEqual([]);
  });

  test("a policy that refuses them is quoted, and does not fail apply", async () => {
    meanwhile(kubernetes.pods, { refusal: "ValidatingAdmissionPolicy 'owners' denied request" });
    const warning = { rule: "probe-refused", severity: "warning", message: expect.stringContaining("'owners' denied") };
    expect((await doctor(file)).findings).toMatchObject([warning]);
    const events = [];
    expect(await apply(file, { onEvent: (event) => events.push(event) })).toHaveProperty("ready");
    expect(events).toContainEqual({ type: "warning", finding: expect.objectContaining(warning) });
    expect([...kubernetes.pods.objects.keys()]).toEqual([]);
  });
});

test("what it may not read is reported as such, and never as fine", async () => {
  const denied = { code: "UnauthorizedOperation", message: "denied", status: 403 };
  setFaults({ refuse: ({ action }) => (action === "DescribeNetworkAcls" ? denied : undefined) });
  const { findings, checks } = await doctor(file);
  expect(findings).toMatchObject([{ rule: "could-not-look", fix: expect.stringContaining("ec2:DescribeNetworkAcls") }]);
  expect(checks).toContainEqual({ id: "network-acl-closed", link: "boot", outcome: "could not look" });
});

describe("runtime cases", () => {
  test("an EC2 interface endpoint does not admit the nodes' security group: diagnosed", async () => {
    const { ec2 } = clients();
    const { VpcId, SubnetId } = own;
    const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: "theirs", Description: "theirs" });
    const { VpcEndpoint } = await ec2.createVpcEndpoint({
      ...{ VpcId, SubnetIds: [SubnetId], SecurityGroupIds: [GroupId], PrivateDnsEnabled: true },
      ...{ VpcEndpointType: "Interface", ServiceName: `com.amazonaws.${REGION}.ec2` },
    });
    nobodyJoins();
    await expectCause(
      file,
      "vpc-endpoint-closed",
      `${VpcEndpoint.VpcEndpointId} does not admit .*likewise i-`,
      GroupId,
    );

    const UserIdGroupPairs = [{ GroupId: own.SecurityGroups[0].GroupId }];
    const IpPermissions = [{ IpProtocol: "tcp", FromPort: 443, ToPort: 443, UserIdGroupPairs }];
    await ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
    expect(await errorsOf(file)).toEqual([]);
  });

  test("the nodes' outbound address is not on the allow-list: prevented by the private endpoint, diagnosed without", async () => {
    const { eks } = clients();
    const { resourcesVpcConfig } = (await eks.describeCluster({ name: "shop" })).cluster;
    expect(resourcesVpcConfig).toMatchObject({ publicAccessCidrs: ["8.8.8.0/24"], endpointPrivateAccess: true });
    const set = (endpointPrivateAccess) =>
      eks.updateClusterConfig({ name: "shop", resourcesVpcConfig: { endpointPrivateAccess } });
    await set(false);
    onTestFinished(() => set(true));
    nobodyJoins();
    await expectCause(file, "nodes-not-allowed", "allow-list", "8.8.8.0/24");
  });

  test("a NodeConfig with no cidr: prevented, and diagnosed from the console, where it stops apply", async () => {
    const { LaunchTemplateVersions } = await clients().ec2.describeLaunchTemplateVersions({
      LaunchTemplateName: "shop-pool-own",
    });
    expect(atob(LaunchTemplateVersions[0].LaunchTemplateData.UserData)).toMatch(/cidr"?: "?172\.20\.0\.0\/16/);

    const lines = [
      '[    5.1] nodeadm[1502]: fatal cli/main.go:35 Command failed {"error": "CIDR is missing in cluster configuration"}',
      "[\x1b[0;1;31mFAILED\x1b[0m] Failed to start \x1b[0;1;39mnodeadm-co….service\x1b[0m - EKS Nodeadm Config.",
    ];
    account.emulator.setConsole(own.InstanceId, lines.join("\r\n"));
    onTestFinished(() => account.emulator.setConsole(own.InstanceId, ""));
    ownStaysOut();
    await expectCause(file, "system-failed", `${own.InstanceId} has a nodeadm that failed`, "CIDR is missing");
    expect(await refusal(apply(file, { diagnoseAfter: 0 }))).toMatchObject({ rule: "system-failed" });
  });

  test("nodes come before the CNI add-on: prevented, and a missing CNI is diagnosed", async () => {
    const actions = account.emulator.calls.map(({ action }) => action);
    const coreAddons = actions.flatMap((action, index) => (action === "CreateAddon" ? index : []));
    expect(coreAddons.filter((index) => index < actions.indexOf("CreateNodegroup")).length).toBeGreaterThanOrEqual(3);
    meanwhile(kubernetes, { isReady: () => false });
    await expectCause(file, "cni-down", "no network plugin is installed", "cni plugin not initialized");
  });

  test("a hop limit of 1 keeps pods from the metadata service, and a crash for that reason is diagnosed", async () => {
    const { LaunchTemplateVersions } = await clients().ec2.describeLaunchTemplateVersions({
      LaunchTemplateName: "shop-pool-managed",
    });
    expect(LaunchTemplateVersions[0].LaunchTemplateData.MetadataOptions).toMatchObject({ HttpPutResponseHopLimit: 1 });
    serving(kubernetes, {
      "/apis/apps/v1/deployments": { items: [systemWorkload("coredns"), systemWorkload("balancer", 0)] },
      "/api/v1/namespaces/kube-system/pods": { items: [crashingPod("balancer")] },
      "/api/v1/namespaces/kube-system/pods/balancer/log": "error: failed to introspect vpcID: EC2MetadataError: 401",
    });
    expect(await errorsOf(file)).toMatchObject([{ rule: "addon-down", fix: expect.stringContaining("identities") }]);
  });
});

test("a chart of the file counts as an add-on, and a release of the user's own does not", async () => {
  const released = (name) => {
    const annotations = { "meta.helm.sh/release-name": name };
    return { ...systemWorkload(name, 0), metadata: { name, namespace: "apps", annotations } };
  };
  const record = { metadata: { labels: { "slipway/addon": "certs" } } };
  serving(kubernetes, {
    "/apis/apps/v1/deployments": { items: [systemWorkload("coredns"), released("certs"), released("blog")] },
    "/api/v1/namespaces/apps/pods": { items: [crashingPod("certs"), crashingPod("blog")] },
    "/api/v1/namespaces/kube-system/secrets": { items: [record] },
  });
  expect((await doctor(file)).findings).toMatchObject([
    { rule: "addon-down", severity: "error", message: expect.stringContaining("apps/certs") },
    { rule: "workload-down", severity: "warning", message: expect.stringContaining("apps/blog") },
  ]);
});

test("a workload that selects its pods by an expression is not blamed for another's", async () => {
  const selector = { matchExpressions: [{ key: "app", operator: "In", values: ["agent"] }] };
  const agent = { ...systemWorkload("agent", 0), spec: { replicas: 1, selector } };
  serving(kubernetes, {
    "/apis/apps/v1/deployments": { items: [systemWorkload("coredns"), agent] },
    "/api/v1/namespaces/kube-system/pods": { items: [crashingPod("bystander"), crashingPod("agent")] },
  });
  await expectCause(file, "addon-down", "agent keeps crashing: agent exited");
});

test("a launch that fails on a quota", async () => {
  const resize = (DesiredCapacity) =>
    clients().autoscaling.setDesiredCapacity({ AutoScalingGroupName: "shop-pool-own", DesiredCapacity });
  setFaults({ quotas: { vcpus: 4 } });
  await resize(2);
  onTestFinished(() => resize(1));
  await expectCause(file, "launch-failed", "shop-pool-own has 1 of 2 machines", "vCPU");
});

test("a stopped instance", async () => {
  const InstanceIds = [own.InstanceId];
  await clients().ec2.stopInstances({ InstanceIds });
  onTestFinished(() => clients().ec2.startInstances({ InstanceIds }));
  await expectCause(file, "machine-stopped", `${own.InstanceId} .* stopp`);
});

test("a kernel panic counts only in the latest boot", async () => {
  ownStaysOut();
  const panic = "[    0.0] Linux version 6.12\n[    1.2] Kernel panic - not syncing: VFS: Unable to mount root fs\n";
  account.emulator.setConsole(own.InstanceId, panic);
  await expectCause(file, "system-failed", "kernel", "Unable to mount root");
  account.emulator.setConsole(own.InstanceId, `${panic}[    0.0] Linux version 6.12\n`);
  expect((await doctor(file)).findings).toMatchObject([{ rule: "node-not-joined", severity: "warning" }]);
});

test("a preBootstrap that failed on a node that has not joined", async () => {
  ownStaysOut();
  const failure = "cloud-init[1829]: cc_scripts_user.py[WARNING]: Failed to run module scripts-user";
  account.emulator.setConsole(own.InstanceId, `cloud-init[1829]: Error: Unable to find a match: htopp\n${failure}`);
  onTestFinished(() => account.emulator.setConsole(own.InstanceId, ""));
  await expectCause(file, "node-failed", "failed while running preBootstrap", "htopp");
});

test("a VPC without DNS host names", async () => {
  const set = (Value) => clients().ec2.modifyVpcAttribute({ VpcId: own.VpcId, EnableDnsHostnames: { Value } });
  await set(false);
  onTestFinished(() => set(true));
  nobodyJoins();
  await expectCause(file, "vpc-dns-off", "enableDnsHostnames");
});

test("a network ACL that drops replies", async () => {
  const { ec2 } = clients();
  const [{ NetworkAclId }] = (await ec2.describeNetworkAcls(where("vpc-id", own.VpcId))).NetworkAcls;
  const rule = { NetworkAclId, RuleNumber: 50, Egress: false };
  const PortRange = { From: 1024, To: 65535 };
  await ec2.createNetworkAclEntry({ ...rule, RuleAction: "deny", Protocol: "6", CidrBlock: "0.0.0.0/0", PortRange });
  onTestFinished(() => ec2.deleteNetworkAclEntry(rule));
  await expectCause(file, "network-acl-closed", "no reply back in", "inbound rule 50");
});

test("security groups that keep nodes from the API", async () => {
  await closeGroup(where("group-id", own.SecurityGroups[0].GroupId));
  await expectCause(file, "eks-security-group", "keeps the API from its kubelet", "10250");
  await closeGroup(where("group-name", "shop-api"));
  nobodyJoins();
  await expectCause(file, "eks-security-group", "is kept from the API", "TCP port 443");
});

test("a deleted access entry, which apply mends", async () => {
  await clients().eks.deleteAccessEntry({ clusterName, principalArn: OWN_ROLE });
  await expectCause(file, "access-entry-missing", `${own.InstanceId} .*own-node has no access entry`);
  await apply(file, { diagnoseAfter: 0 });
  expect(await errorsOf(file)).toEqual([]);
});

test("a CNI whose image cannot be pulled", async () => {
  const state = { waiting: { reason: "ImagePullBackOff", message: "403 Forbidden" } };
  serving(kubernetes, {
    "/apis/apps/v1/daemonsets": { items: [systemWorkload("kube-proxy"), systemWorkload("aws-node", 0)] },
    "/api/v1/namespaces/kube-system/pods": { items: [crashingPod("aws-node", { image: "cni:1", state })] },
  });
  meanwhile(kubernetes, { isReady: () => false });
  await expectCause(file, "cni-down", "aws-node cannot pull the image cni:1", "403");
});

test("an add-on whose rollout is stuck behind its old pod, on a node without a name server", async () => {
  const message = "dial tcp: lookup registry-1.docker.io on [::1]:53: read: connection refused";
  const state = { waiting: { reason: "ErrImagePull", message } };
  const web = { ...systemWorkload("web"), status: { readyReplicas: 1, unavailableReplicas: 1 } };
  serving(kubernetes, {
    "/apis/apps/v1/deployments": { items: [systemWorkload("coredns"), web] },
    "/api/v1/namespaces/kube-system/pods": { items: [crashingPod("web", { image: "web:2", state })] },
  });
  await expectCause(file, "addon-down", "web cannot pull the image web:2, since its node is isolated", "lookup");
});

test("a NAT gateway whose own route is gone, and then a deleted one, which apply mends", async () => {
  const { ec2 } = clients();
  const [{ NatGatewayId, SubnetId }] = (await ec2.describeNatGateways({})).NatGateways;
  const [{ RouteTableId }] = (await ec2.describeRouteTables(where("association.subnet-id", SubnetId))).RouteTables;
  await ec2.deleteRoute({ RouteTableId, DestinationCidrBlock: "0.0.0.0/0" });
  await expectCause(file, "no-way-out", "no way out to .*ecr.api", `${NatGatewayId}, whose own subnet`);
  await ec2.deleteNatGateway({ NatGatewayId });
  await expectCause(file, "no-way-out", "no way out", "black hole");
  await apply(file, { diagnoseAfter: 0 });
  expect(await errorsOf(file)).toEqual([]);
});

test("apply stops on a cause while EKS would wait on for a managed group, with --no-wait too", async () => {
  const more = small({ ...FIELDS, pools: [...POOLS, { name: "more", min: 1 }] });
  const { emulator } = account;
  const mend = () => clients().ec2.modifyVpcAttribute({ VpcId: own.VpcId, EnableDnsSupport: { Value: true } });
  setFaults({
    refuse({ action }) {
      if (action === "CreateNodegroup") emulator.setFaults({ delayScale: 10 });
    },
  });
  const onEvent = async ({ type, id }) => {
    if (type !== "progress" || !id.includes("node-group")) return;
    emulator.skip(600_000);
    await clients().ec2.modifyVpcAttribute({ VpcId: own.VpcId, EnableDnsSupport: { Value: false } });
  };
  onTestFinished(mend);
  expect(await refusal(apply(more, { diagnoseAfter: 0, wait: false, onEvent }))).toMatchObject({ rule: "vpc-dns-off" });
});

test("a managed group that has lost its Auto Scaling group", async () => {
  const { nodegroup } = await clients().eks.describeNodegroup({ clusterName, nodegroupName: "shop-pool-managed" });
  const AutoScalingGroupName = nodegroup.resources.autoScalingGroups[0].name;
  await clients().autoscaling.deleteAutoScalingGroup({ AutoScalingGroupName, ForceDelete: true });
  await expectCause(file, "node-group-unhealthy", "shop-pool-managed is DEGRADED", "AutoScalingGroupNotFound");
});

test("with the API out of reach it says where, with the allow-list as the fix, and still looks at the cloud", async () => {
  stopEndpoint();
  const { findings, checks } = await doctor(file);
  expect(findings[0]).toMatchObject({ rule: "api-unreachable", fix: expect.stringContaining("access.api.allow") });
  expect(checks).toContainEqual({ id: "access-entry-missing", link: "admission", outcome: "fine" });
  expect(checks).toContainEqual({ id: "dns-down", link: "services", outcome: "could not look" });
});
