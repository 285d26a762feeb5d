import { join } from "node:path";
import { EventBridge } from "@aws-sdk/client-eventbridge";
import { SQS } from "@aws-sdk/client-sqs";
import { expect, test } from "vitest";
import { apply, destroy, doctor, installAddons, plan, status } from "../../../src/index.ts";
import { useStandInCharts, valuesIn } from "../../support/addons.ts";
import { ROOT } from "../../support/cli.ts";
import { deniedCalls, leastRole } from "../checks/support.ts";
import {
  build,
  clients,
  FOUR_LINES,
  fileOf,
  linesOf,
  REGION,
  refusal,
  small,
  tagsOf,
  useAccount,
  where,
} from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { launchAsKarpenter, profileAsKarpenter, strangerNode } from "../support/karpenter.ts";
import { standInKubernetes } from "../support/kubernetes.ts";
import { addSubnet, addWayOut, usersNetwork } from "../support/network.ts";
import { withObjects } from "../support/objects.ts";
import { addTheirKey } from "../support/roles.ts";

const account = useAccount();
const addons = ["karpenter"];
const NODE_ROLE = `shop-${REGION}-karpenter-node`;
const CLASS = "/apis/karpenter.k8s.aws/v1/ec2nodeclasses/default";

async function withApi(addons = ["karpenter"]) {
  await useStandInCharts({ ...FOUR_LINES, addons }, account.folder);
  const kubernetes = standInKubernetes();
  const { serve, objects } = withObjects(kubernetes.serve);
  account.emulator.setClusterEndpoint(await startEndpoint(serve));
  return { kubernetes, objects };
}

async function site() {
  const { subnetIds, clusterSecurityGroupId } = (await clients().eks.describeCluster({ name: "shop" })).cluster
    .resourcesVpcConfig;
  return { subnetId: subnetIds[0], groupId: clusterSecurityGroupId, profile: NODE_ROLE };
}

test("karpenter comes whole under the least policy, its nodes are seen, and destroy takes what it made", async () => {
  const { emulator } = account;
  const { ec2, eks } = clients();
  const { kubernetes, objects } = await withApi();
  const namesake = await launchAsKarpenter({ cluster: "other", subnetId: (await usersNetwork()).subnetIds[0] });
  const fields = { version: "1.35", addons, tags: { team: "a" } };
  const file = small(fields);
  const asDeployer = await leastRole(emulator, file);
  const before = await emulator.inventory(REGION);

  const { estimate } = await asDeployer(() => apply(file));
  expect(estimate.cost.items).toContainEqual(expect.objectContaining({ item: "Karpenter's machines" }));
  const { groupId } = await site();
  expect(objects.get(CLASS).spec).toMatchObject({
    instanceProfile: NODE_ROLE,
    securityGroupSelectorTerms: [{ id: groupId }],
    subnetSelectorTerms: [{ tags: { "karpenter.sh/discovery": "shop" } }],
    metadataOptions: { httpPutResponseHopLimit: 1, httpTokens: "required" },
    blockDeviceMappings: [{ ebs: { encrypted: true } }],
    tags: { team: "a" },
  });
  expect(valuesIn(objects.get("/api/v1/namespaces/kube-system/configmaps/karpenter-values"))).toMatchObject({
    settings: { clusterName: "shop", interruptionQueue: "shop-karpenter" },
  });
  const discovered = where("tag:karpenter.sh/discovery", "shop");
  const { Subnets } = await ec2.describeSubnets(discovered);
  expect(Subnets.map(({ Tags }) => tagsOf(Tags).Name).sort()).toEqual(["shop-private-a", "shop-private-b"]);
  expect((await ec2.describeSecurityGroups(discovered)).SecurityGroups).toMatchObject([{ GroupId: groupId }]);
  expect((await eks.listAccessEntries({ clusterName: "shop" })).accessEntries.join()).toContain(NODE_ROLE);

  // Drift in the queue and in a rule is planned and mended.
  const sqs = new SQS({ region: REGION });
  const { QueueUrl } = await sqs.getQueueUrl({ QueueName: "shop-karpenter" });
  await sqs.setQueueAttributes({ QueueUrl, Attributes: { Policy: "" } });
  await new EventBridge({ region: REGION }).removeTargets({ Rule: "shop-karpenter-ec2", Ids: ["karpenter"] });
  expect(linesOf(await asDeployer(() => build(file)))).toEqual([
    "update aws.interruption-queue shop-karpenter",
    "update aws.interruption-rule shop-karpenter-ec2",
  ]);

  // Its NodePool has copied a pool's label.
  const machine = await launchAsKarpenter(await site());
  await profileAsKarpenter(NODE_ROLE);
  const node = strangerNode(machine, { "karpenter.sh/nodepool": "general", "slipway/pool": "general" });
  kubernetes.strangers.push(node);
  const seen = await asDeployer(() => status(file));
  expect(seen).toMatchObject({ state: "ready", pools: [{ name: "general", ready: 2 }], changes: [] });
  expect(seen.nodes).toContainEqual(expect.objectContaining({ name: machine, pool: "karpenter/general", ready: true }));

  const warned = [];
  await plan(small({ ...fields, version: "1.36" }), { onEvent: ({ finding }) => warned.push(finding?.message) });
  expect(warned.join()).toContain("does not upgrade the nodes of karpenter/general");

  node.status.conditions = [{ type: "Ready", status: "False", message: "disk trouble" }];
  const unlaunched = { type: "Launched", status: "Unknown", message: "VcpuLimitExceeded" };
  const nodeClaim = { metadata: { name: "general-x" }, status: { conditions: [unlaunched] } };
  kubernetes.served.set("/apis/karpenter.sh/v1/nodepools", { items: [{ metadata: { name: "general" } }] });
  kubernetes.served.set("/apis/karpenter.sh/v1/nodeclaims", { items: [nodeClaim] });
  expect((await doctor(file, { readOnly: true })).findings).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ rule: "node-not-ready", message: expect.stringContaining(machine) }),
      expect.objectContaining({ rule: "provisioning-stuck", evidence: ["general-x: VcpuLimitExceeded"] }),
    ]),
  );

  for (const operation of [apply, build, installAddons]) {
    expect(await refusal(operation(small({ ...fields, addons: [] })))).toMatchObject({ rule: "karpenter-in-use" });
  }
  expect(objects.has(CLASS)).toBe(true);

  // As the pools go, it launches one more for their pods.
  const late = await site();
  // This client has had its credentials, so it is not the deployer's.
  const confirm = async () => Boolean(await launchAsKarpenter(late, ec2));
  const destroyed = await asDeployer(() => destroy(file, { confirm }));
  expect(
    destroyed.changes
      .map(({ kind }) => kind)
      .filter((kind) => kind.includes("karpenter"))
      .sort(),
  ).toEqual(["aws.karpenter-instance-profile", "aws.karpenter-launch-template", "aws.karpenter-machine"]);
  expect(deniedCalls(emulator)).toEqual([]);
  expect(await emulator.inventory(REGION)).toEqual(before);
  expect(before["ec2.instance"]).toEqual([namesake]);
});

test("in a network of the user's its class names the subnets, and once it has no machine it goes without a trace", async () => {
  const { objects } = await withApi();
  const existing = await addWayOut(await usersNetwork());
  // A cluster of the same name, which is not EKS's, runs a Karpenter in another network.
  const namesake = await launchAsKarpenter({ subnetId: (await usersNetwork({ cidr: "10.9" })).subnetIds[0] });
  const file = (more) => fileOf({ network: { existing }, ...more });

  await apply(file({ addons }));
  expect(objects.get(CLASS).spec.subnetSelectorTerms).toEqual(existing.subnetIds.toSorted().map((id) => ({ id })));
  expect((await clients().ec2.describeSubnets(where("tag-key", "karpenter.sh/discovery"))).Subnets).toEqual([]);
  expect(await plan(file({ addons }))).toMatchObject({ changes: [], steps: [] });
  await apply(file({ addons, tags: { team: "b" } }));
  expect(objects.get(CLASS).spec.tags).toEqual({ team: "b" });

  await apply(file());
  expect(objects.has(CLASS)).toBe(false);
  expect(JSON.stringify(await account.emulator.inventory(REGION))).not.toMatch(/karpenter|interruption/);
  await destroy(file());
  expect((await account.emulator.inventory(REGION))["ec2.instance"]).toEqual([namesake]);
});

test("it and its NodePool go in before the add-ons whose pods may need their nodes, which get the file's policies", async () => {
  const builtIns = ["load-balancer-controller", "karpenter"];
  await withApi(builtIns);
  const nodePool = { name: "nodepool", manifest: join(ROOT, "examples/manifests/nodepool.yaml") };
  const titles = new Set();
  await apply(small({ addons: [...builtIns, nodePool], aws: { nodePolicies: ["xray"] } }), {
    onEvent: (event) => titles.add(JSON.stringify(event).match(/install add-on ([\w-]+)/)?.[1]),
  });
  expect([...titles].filter(Boolean)).toEqual(["karpenter", "nodepool", "load-balancer-controller"]);
  const { AttachedPolicies } = await clients().iam.listAttachedRolePolicies({ RoleName: NODE_ROLE });
  expect(AttachedPolicies.map(({ PolicyName }) => PolicyName)).toContain("AWSXRayDaemonWriteAccess");
});

test("its machines stay out of the control plane's own subnets, and their disks have the file's key", async () => {
  const { objects } = await withApi();
  const [network, disks] = [await addWayOut(await usersNetwork()), await addTheirKey()];
  const controlPlaneSubnetIds = [
    await addSubnet(network.vpcId, "10.8.9.0/28", "a"),
    await addSubnet(network.vpcId, "10.8.9.16/28", "b"),
  ];
  const existing = { ...network, subnetIds: [...network.subnetIds, ...controlPlaneSubnetIds], controlPlaneSubnetIds };
  await apply(fileOf({ network: { existing }, encryption: { disks }, addons }));
  expect(objects.get(CLASS).spec).toMatchObject({
    subnetSelectorTerms: network.subnetIds.toSorted().map((id) => ({ id })),
    blockDeviceMappings: [{ ebs: { kmsKeyID: disks } }],
  });
  const request = { RoleName: `shop-${REGION}-addon-karpenter`, PolicyName: "karpenter" };
  expect(decodeURIComponent((await clients().iam.getRolePolicy(request)).PolicyDocument)).toContain(disks);
});
