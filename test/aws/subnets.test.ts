import { expect, test } from "vitest";
import { plan } from "../../src/index.ts";
import { sample } from "../support/sampling.ts";
import { build, clients, expectSettled, fileOf, refusal, small, useAccount, where } from "./support/account.ts";
import { addSubnet, addWayOut, usersNetwork } from "./support/network.ts";

useAccount();

async function subnetsOfPool(pool) {
  const { Reservations } = await clients().ec2.describeInstances(where("tag:slipway-group", `shop-${pool}`));
  return [...new Set(Reservations.flatMap(({ Instances }) => Instances.map(({ SubnetId }) => SubnetId)))].sort();
}

test("a pool that turns public gets addresses, and is open only where the file says", async () => {
  const { ec2 } = clients();
  const file = (pool) => small({ pools: [{ name: "web", min: 1, ...pool }] });
  await build(file({}));
  const { Vpcs } = await ec2.describeVpcs(where("tag:slipway-cluster", "shop"));
  const { GroupId: theirs } = await ec2.createSecurityGroup({
    VpcId: Vpcs[0].VpcId,
    GroupName: "db",
    Description: "db",
  });
  const ingress = [
    { protocol: "udp", port: 30_000, toPort: 32_767, from: ["198.51.100.0/24"] },
    { protocol: "all", from: [theirs] },
    { protocol: "icmp", from: ["pl-0abc"] },
  ];
  const open = file({ subnets: "public", ingress });
  const { changes } = await build(open);
  const risky = changes.filter(({ risks }) => risks.includes("exposure")).map(({ kind }) => kind);
  expect(risky.sort()).toEqual(["aws.eks-node-group", ...ingress.map(() => "aws.ingress-rule")]);
  expect((await plan(open)).changes).toMatchObject([{ action: "delete", kind: "aws.eks-node-group" }]);

  const { Subnets } = await ec2.describeSubnets(where("tag:kubernetes.io/role/elb", "1"));
  expect(Subnets.map(({ MapPublicIpOnLaunch }) => MapPublicIpOnLaunch)).toEqual([true, true]);
  expect(
    (await subnetsOfPool("pool-web")).filter((id) => Subnets.some(({ SubnetId }) => SubnetId === id)),
  ).toHaveLength(1);
  const { SecurityGroupRules } = await ec2.describeSecurityGroupRules(where("tag:slipway-cluster", "shop"));
  expect(SecurityGroupRules.filter(({ ToPort }) => ToPort !== 443)).toMatchObject(
    expect.arrayContaining([
      expect.objectContaining({ IpProtocol: "udp", FromPort: 30_000, ToPort: 32_767, CidrIpv4: "198.51.100.0/24" }),
      expect.objectContaining({ IpProtocol: "-1", ReferencedGroupInfo: expect.objectContaining({ GroupId: theirs }) }),
      expect.objectContaining({ IpProtocol: "icmp", PrefixListId: "pl-0abc" }),
    ]),
  );
});

test.each(sample(["eks", "ec2"], 1))(
  "on %s, the control plane's subnets get no nodes, and a pool gets those that it names",
  async (target) => {
    const { ec2, eks } = clients();
    const { vpcId, subnetIds } = await addWayOut(await usersNetwork());
    const small28 = [await addSubnet(vpcId, "10.8.2.0/28", "a"), await addSubnet(vpcId, "10.8.2.16/28", "b")];
    const named = await addSubnet(vpcId, "10.8.3.0/24", "c");
    const { Subnets } = await ec2.describeSubnets(where("cidr-block", "10.8.250.0/24"));
    const outside = Subnets[0].SubnetId;
    const file = fileOf({
      target,
      ...(target === "ec2" && { controlPlane: { count: 1 } }),
      access: { api: { public: false } },
      network: { existing: { vpcId, subnetIds: [...subnetIds, ...small28, outside], controlPlaneSubnetIds: small28 } },
      pools: [
        { name: "usual", min: 2 },
        { name: "named", min: 1, subnets: [named] },
        { name: "edge", min: 1, subnets: "public" },
      ],
    });
    expect(await refusal(plan(file))).toMatchObject({ rule: "public-subnets", path: "pools[2].subnets" });
    await ec2.modifySubnetAttribute({ SubnetId: outside, MapPublicIpOnLaunch: { Value: true } });

    await build(file);
    await expectSettled(file);
    expect(await subnetsOfPool("pool-usual")).toEqual(subnetIds.toSorted());
    expect(await subnetsOfPool("pool-named")).toEqual([named]);
    expect(await subnetsOfPool("pool-edge")).toEqual([outside]);
    const ofControlPlane =
      target === "eks"
        ? (await eks.describeCluster({ name: "shop" })).cluster.resourcesVpcConfig.subnetIds
        : await subnetsOfPool("control-plane-1");
    expect(ofControlPlane).toEqual(target === "eks" ? small28 : [small28[0]]);
  },
);
