import { expect, test } from "vitest";
import { apply, destroy, plan, status } from "../../../src/index.ts";
import { deniedCalls, findings, leastRole } from "../checks/support.ts";
import { build, clients, expectSettled, linesOf, REGION, refusal, small, useAccount } from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { strangerNode } from "../support/karpenter.ts";
import { standInKubernetes } from "../support/kubernetes.ts";
import { withObjects } from "../support/objects.ts";
import { addTheirKey, addTheirRole } from "../support/roles.ts";

const account = useAccount();
const auto = (more = {}) => small({ aws: { autoMode: true }, pools: [], ...more });

const POLICY_SWITCH = "/api/v1/namespaces/kube-system/configmaps/amazon-vpc-cni";

const switches = async () => {
  const { cluster } = await clients().eks.describeCluster({ name: "shop" });
  const { computeConfig, storageConfig, kubernetesNetworkConfig } = cluster;
  return [computeConfig, storageConfig?.blockStorage, kubernetesNetworkConfig.elasticLoadBalancing].map(
    (each) => each?.enabled,
  );
};

test("Auto Mode is ready with no node and no add-on of EKS, and is turned off and on again, under the least policy", async () => {
  const { emulator } = account;
  const kubernetes = standInKubernetes();
  for (const kind of ["deployments", "daemonsets"]) kubernetes.served.set(`/apis/apps/v1/${kind}`, { items: [] });
  const { serve, objects } = withObjects(kubernetes.serve);
  emulator.setClusterEndpoint(await startEndpoint(serve));
  const pools = [{ name: "web", min: 1 }];
  const asDeployer = await leastRole(emulator, auto({ pools }));
  const before = await emulator.inventory(REGION);

  const file = auto({ addons: ["storage"] });
  const { ready, estimate } = await asDeployer(() => apply(file));
  expect(ready).toBeDefined();
  expect(estimate.cost.items.map(({ item }) => item)).toContain("Auto Mode's machines");
  expect(await switches()).toEqual([true, true, true]);
  expect(await emulator.inventory(REGION)).not.toHaveProperty(["eks.addon"]);
  expect(objects.get("/apis/storage.k8s.io/v1/storageclasses/auto-encrypted")).toMatchObject({
    metadata: { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    provisioner: "ebs.csi.eks.amazonaws.com",
  });

  expect(objects.get(POLICY_SWITCH).data).toEqual({ "enable-network-policy-controller": "true" });

  // Such a node needs neither kube-proxy nor CoreDNS.
  const labels = { "karpenter.sh/nodepool": "system", "eks.amazonaws.com/compute-type": "auto" };
  kubernetes.strangers.push(strangerNode("i-0auto", labels));
  expect(await status(file)).toMatchObject({ state: "ready", nodes: [{ pool: "auto/system", ready: true }] });

  expect(await refusal(plan(small({ pools })))).toMatchObject({ rule: "auto-mode-in-use" });
  await asDeployer(() => apply(auto({ pools })));
  // The VPC CNI's add-on has taken it over, and would enforce nothing without it.
  expect(objects.has(POLICY_SWITCH)).toBe(true);
  const { changes } = await asDeployer(() => build(small({ pools })));
  expect(changes).toContainEqual(
    expect.objectContaining({ kind: "aws.eks-cluster", risks: ["disruption", "deletion"] }),
  );
  expect(await switches()).toEqual([false, false, false]);
  await asDeployer(() => expectSettled(small({ pools })));

  const again = await asDeployer(() => build(auto({ pools })));
  expect(again.changes.flatMap(({ risks }) => risks)).toEqual([]);
  expect(await switches()).toEqual([true, true, true]);

  // A load balancer's group, which EKS does not always delete.
  const { vpcId: VpcId } = (await clients().eks.describeCluster({ name: "shop" })).cluster.resourcesVpcConfig;
  await clients().ec2.createSecurityGroup({
    ...{ VpcId, GroupName: "k8s-traffic-shop", Description: "-" },
    TagSpecifications: [{ ResourceType: "security-group", Tags: [{ Key: "eks:eks-cluster-name", Value: "shop" }] }],
  });
  // EKS still has the nodes' role in a profile of its own when the cluster has gone.
  emulator.setFaults({ delayScale: 0.002 });
  await asDeployer(() => destroy(auto({ pools })));
  emulator.skip(1000);
  expect(deniedCalls(emulator)).toEqual([]);
  expect(await emulator.inventory(REGION)).toEqual(before);
});

test("a file that is silent leaves on the Auto Mode that someone else turned on, and false turns it off", async () => {
  const { eks, iam } = clients();
  await build(small({ pools: [] }));
  const Statement = [
    { Effect: "Allow", Principal: { Service: "eks.amazonaws.com" }, Action: ["sts:AssumeRole", "sts:TagSession"] },
  ];
  const PolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
  await iam.updateAssumeRolePolicy({ RoleName: `shop-${REGION}-control-plane`, PolicyDocument });
  const on = { enabled: true };
  await eks.updateClusterConfig({
    ...{ name: "shop", computeConfig: on, storageConfig: { blockStorage: on } },
    kubernetesNetworkConfig: { elasticLoadBalancing: on },
  });
  await expectSettled(small({ pools: [] }));
  expect(linesOf(await build(auto({ aws: { autoMode: false } })))).toEqual(["update aws.eks-cluster shop"]);
  expect(await switches()).toEqual([false, false, false]);
});

test("a cluster that does not enforce NetworkPolicy gives up its pools only once its file says which it wants", async () => {
  await build(small({ network: { zones: 2, policy: false } }));
  expect(await refusal(plan(auto()))).toMatchObject({ rule: "default-kept", path: "network.policy" });
  expect((await plan(auto({ network: { zones: 2, policy: false } }))).changes).not.toEqual([]);
});

test("the control plane's role may use the key for disks, and one of the user's has to admit tagged sessions", async () => {
  const disks = await addTheirKey();
  await build(auto({ encryption: { disks } }));
  const request = { RoleName: `shop-${REGION}-control-plane`, PolicyName: "disk-key" };
  expect(decodeURIComponent((await clients().iam.getRolePolicy(request)).PolicyDocument)).toContain(disks);

  const role = await addTheirRole("arn:aws:iam::123456789012:role/platform/control-plane", "eks");
  expect(await findings(auto({ name: "other", controlPlane: { role } }))).toEqual([
    expect.stringMatching(/^error role-trust controlPlane.role: .* tag its sessions/),
  ]);
});
