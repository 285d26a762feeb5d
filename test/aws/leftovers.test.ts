import { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import { expect, test } from "vitest";
import { destroy } from "../../src/index.ts";
import { sample } from "../support/sampling.ts";
import { leastRole } from "./checks/support.ts";
import { allClients, groupId, machines, TINY, tiny } from "./ec2/support.ts";
import { build, fileOf, REGION, refusal, useAccount, where } from "./support/account.ts";
import { addWayOut, usersNetwork } from "./support/network.ts";

const account = useAccount();

const inventory = () => account.emulator.inventory(REGION);
const listOf = (tags: Record<string, string>) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
const on = (ResourceType, tags: Record<string, string>) => ({
  TagSpecifications: [{ ResourceType, Tags: listOf(tags) }],
});

/** What the controllers of a cluster make for three Services and a pod. Returns the groups that nodes have to admit. */
async function serve(cluster: string, prefix: string, VpcId: string, Subnets: string[]): Promise<string[]> {
  const { ec2, elb } = allClients();
  const [owned, byController] = [
    { [`kubernetes.io/cluster/${cluster}`]: "owned" },
    { "elbv2.k8s.aws/cluster": cluster },
  ];
  const group = async (name: string, tags) =>
    (
      await ec2.createSecurityGroup({
        VpcId,
        GroupName: `${prefix}-${name}`,
        Description: "-",
        ...on("security-group", tags),
      })
    ).GroupId;
  const groups = [await group("elb", owned), await group("web", byController)];
  await new ElasticLoadBalancing({ region: REGION }).createLoadBalancer({
    ...{
      LoadBalancerName: `${prefix}-classic`,
      Scheme: "internal",
      Subnets,
      SecurityGroups: [groups[0]],
      Tags: listOf(owned),
    },
    Listeners: [{ Protocol: "TCP", LoadBalancerPort: 80, InstancePort: 30080 }],
  });
  for (const [Type, tags, SecurityGroups] of [
    ["network", owned],
    ["application", byController, [groups[1]]],
  ]) {
    const common = { Name: `${prefix}-${Type}`, Tags: listOf(tags) };
    const [{ LoadBalancerArn }] = (
      await elb.createLoadBalancer({ ...common, Type, Scheme: "internal", Subnets, SecurityGroups })
    ).LoadBalancers;
    const [{ TargetGroupArn }] = (await elb.createTargetGroup({ ...common, VpcId, Protocol: "TCP", Port: 30080 }))
      .TargetGroups;
    await elb.createListener({
      LoadBalancerArn,
      Port: 80,
      Protocol: "TCP",
      DefaultActions: [{ Type: "forward", TargetGroupArn }],
    });
  }
  const ofPod = on("network-interface", {
    "cluster.k8s.amazonaws.com/name": cluster,
    "node.k8s.amazonaws.com/instance_id": "i-0gone",
  });
  await ec2.createNetworkInterface({ SubnetId: Subnets[0], Groups: [groups[1]], ...ofPod });
  return groups;
}

async function admit(GroupId: string | undefined, groups: string[]): Promise<void> {
  const IpPermissions = [{ IpProtocol: "-1", UserIdGroupPairs: groups.map((id) => ({ GroupId: id })) }];
  await allClients().ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
}

const TARGETS = {
  eks: {
    fields: {},
    nodeGroup: async () =>
      (await allClients().eks.describeCluster({ name: "shop" })).cluster?.resourcesVpcConfig?.clusterSecurityGroupId,
  },
  ec2: { fields: { ...TINY, access: { api: { public: false } } }, nodeGroup: () => groupId("shop-nodes") },
};

test.each(sample(["eks", "ec2"], 1, "own"))(
  "on %s, destroy clears a VPC full of Kubernetes' leftovers, after the machines",
  async (target) => {
    const { fields, nodeGroup } = TARGETS[target];
    const file = fileOf({ ...fields, network: { zones: 2 } });
    await build(file);
    const { Subnets } = await allClients().ec2.describeSubnets(where("tag-key", "kubernetes.io/role/internal-elb"));
    await admit(
      await nodeGroup(),
      await serve(
        "shop",
        "a",
        Subnets[0].VpcId,
        Subnets.map(({ SubnetId }) => SubnetId),
      ),
    );

    account.emulator.setFaults({ delayScale: 0.002, pageSize: 2 });
    let machinesAtFirst: unknown;
    account.emulator.afterWrite(async ({ service, action }) => {
      if (service === "elb" && action === "DeleteLoadBalancer") machinesAtFirst = await machines();
    });
    const { changes } = await destroy(file);
    expect(changes.filter(({ kind }) => kind.startsWith("aws.kubernetes-"))).toHaveLength(8);
    expect(machinesAtFirst).toEqual([]);
    expect(await inventory()).toEqual({});
  },
);

test.each(sample(["eks", "ec2"], 1, "shared"))(
  "on %s in a shared network, a stopped destroy still finds ours, and leaves the others'",
  async (target) => {
    const { fields, nodeGroup } = TARGETS[target];
    const [existing, elsewhere] = [await addWayOut(await usersNetwork()), await usersNetwork({ cidr: "10.9" })];
    await serve("shop-2", "neighbour", existing.vpcId, existing.subnetIds);
    await serve("shop", "namesake", elsewhere.vpcId, elsewhere.subnetIds);
    const file = fileOf({ ...fields, network: { existing } });
    const withLeastPolicy = await leastRole(account.emulator, file);
    const before = await inventory();
    await build(file);
    await admit(await nodeGroup(), await serve("shop", "ours", existing.vpcId, existing.subnetIds));

    const stop = new AbortController();
    account.emulator.afterWrite(({ service }) => void (service === "elb" && stop.abort(new Error("stopped"))));
    await expect(withLeastPolicy(() => destroy(file, { signal: stop.signal }))).rejects.toThrow("stopped");
    await withLeastPolicy(() => destroy(file));
    expect(await inventory()).toEqual(before);
  },
);

test("a load balancer that is protected from deletion is named, and stays", async () => {
  const { elb } = allClients();
  await build(tiny());
  const [{ SubnetId }] = await machines();
  const Tags = listOf({ "kubernetes.io/cluster/shop": "owned" });
  const [{ LoadBalancerArn }] = (
    await elb.createLoadBalancer({ Name: "kept", Type: "network", Subnets: [SubnetId], Tags })
  ).LoadBalancers;
  await elb.modifyLoadBalancerAttributes({
    LoadBalancerArn,
    Attributes: listOf({ "deletion_protection.enabled": "true" }),
  });
  expect((await refusal(destroy(tiny())))?.message).toMatch(/kept.*deletion protection/);
  expect((await inventory())["elb.load-balancer"]).toEqual(["kept"]);
});
