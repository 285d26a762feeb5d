import { expect, test } from "vitest";
import { destroy, plan } from "../../../src/index.ts";
import { sample } from "../../support/sampling.ts";
import {
  build,
  clients,
  expectSettled,
  linesOf,
  REGION,
  refusal,
  small,
  useAccount,
  where,
} from "../support/account.ts";

const account = useAccount();

const file = small({
  tags: { team: "payments" },
  identities: [{ serviceAccount: "shop/api", policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] }],
  pools: [
    { name: "managed", min: 1, max: 3, labels: { tier: "web" } },
    { name: "own", managed: false, min: 1, max: 3, ingress: [{ port: 22, from: ["10.0.0.0/8"] }] },
  ],
});

const named = (name: string) => where("tag:slipway-resource", name);
const OWN_ROLE = "shop-eu-central-1-own-node";
const WORKER_POLICY = "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy";

test("each thing deleted or edited by hand shows in plan, and apply mends it", async () => {
  await build(file);
  const { ec2, eks, iam, autoscaling } = clients();
  const table = async (name: string) => (await ec2.describeRouteTables(named(name))).RouteTables?.[0] ?? {};
  const GroupId = (await ec2.describeSecurityGroups(named("shop-pool-own"))).SecurityGroups?.[0]?.GroupId;
  const VpcId = (await ec2.describeVpcs(named("shop"))).Vpcs?.[0]?.VpcId ?? "";
  const ssh = (CidrIp: string) => ({
    GroupId,
    IpPermissions: [{ IpProtocol: "tcp", FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp }] }],
  });
  const cluster = { clusterName: "shop" };
  const managed = { ...cluster, nodegroupName: "shop-pool-managed" };
  const own = { AutoScalingGroupName: "shop-pool-own" };

  const MEDDLING: [shown: string, meddle: () => Promise<unknown>][] = [
    ["update aws.vpc shop", () => ec2.modifyVpcAttribute({ VpcId, EnableDnsHostnames: { Value: false } })],
    ["update aws.vpc shop", () => ec2.deleteTags({ Resources: [VpcId], Tags: [{ Key: "team" }] })],
    [
      "create aws.route shop-public",
      async () =>
        ec2.deleteRoute({ RouteTableId: (await table("shop-public")).RouteTableId, DestinationCidrBlock: "0.0.0.0/0" }),
    ],
    [
      "update aws.route-table-association shop-private-a",
      async () =>
        ec2.replaceRouteTableAssociation({
          AssociationId: (await table("shop-private-a")).Associations?.[0]?.RouteTableAssociationId,
          RouteTableId: (await table("shop-public")).RouteTableId,
        }),
    ],
    [
      "create aws.nat-gateway shop-nat-a",
      async () =>
        ec2.deleteNatGateway({ NatGatewayId: (await ec2.describeNatGateways({})).NatGateways?.[0]?.NatGatewayId }),
    ],
    [
      "create aws.subnet shop-public-b",
      async () => {
        const SubnetId = (await ec2.describeSubnets(named("shop-public-b"))).Subnets?.[0]?.SubnetId;
        const association = (await table("shop-public")).Associations?.find((each) => each.SubnetId === SubnetId);
        await ec2.disassociateRouteTable({ AssociationId: association?.RouteTableAssociationId });
        await ec2.deleteSubnet({ SubnetId });
      },
    ],
    [
      "create aws.ingress-rule shop-pool-own-22-from-10.0.0.0/8",
      () => ec2.revokeSecurityGroupIngress(ssh("10.0.0.0/8")),
    ],
    [
      "delete aws.ingress-rule shop-pool-own-22-from-0.0.0.0/0",
      () => ec2.authorizeSecurityGroupIngress(ssh("0.0.0.0/0")),
    ],
    [
      `create aws.policy-attachment ${OWN_ROLE}/AmazonEKSWorkerNodePolicy`,
      () => iam.detachRolePolicy({ RoleName: OWN_ROLE, PolicyArn: WORKER_POLICY }),
    ],
    [
      `delete aws.inline-policy ${OWN_ROLE}/extra`,
      () => {
        const PolicyDocument = JSON.stringify({
          Version: "2012-10-17",
          Statement: [{ Effect: "Allow", Action: "s3:*", Resource: "*" }],
        });
        return iam.putRolePolicy({ RoleName: OWN_ROLE, PolicyName: "extra", PolicyDocument });
      },
    ],
    [
      `update aws.role ${OWN_ROLE}`,
      () => {
        const Statement = [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { AWS: "*" } }];
        return iam.updateAssumeRolePolicy({
          RoleName: OWN_ROLE,
          PolicyDocument: JSON.stringify({ Version: "2012-10-17", Statement }),
        });
      },
    ],
    [
      "update aws.eks-access-entry shop-own-node",
      async () => {
        await iam.removeRoleFromInstanceProfile({ InstanceProfileName: OWN_ROLE, RoleName: OWN_ROLE });
        const { AttachedPolicies = [] } = await iam.listAttachedRolePolicies({ RoleName: OWN_ROLE });
        for (const { PolicyArn } of AttachedPolicies) await iam.detachRolePolicy({ RoleName: OWN_ROLE, PolicyArn });
        await iam.deleteRole({ RoleName: OWN_ROLE });
      },
    ],
    [
      "update aws.launch-template shop-pool-own",
      () =>
        ec2.createLaunchTemplateVersion({
          LaunchTemplateName: "shop-pool-own",
          SourceVersion: "1",
          LaunchTemplateData: { MetadataOptions: { HttpTokens: "optional" } },
        }),
    ],
    [
      "create aws.launch-template shop-pool-own",
      () => ec2.deleteLaunchTemplate({ LaunchTemplateName: "shop-pool-own" }),
    ],
    ["update aws.auto-scaling-group shop-pool-own", () => autoscaling.updateAutoScalingGroup({ ...own, MaxSize: 9 })],
    [
      "create aws.auto-scaling-group shop-pool-own",
      () => autoscaling.deleteAutoScalingGroup({ ...own, ForceDelete: true }),
    ],
    [
      "update aws.eks-cluster shop",
      () => eks.updateClusterConfig({ name: "shop", resourcesVpcConfig: { endpointPrivateAccess: false } }),
    ],
    ["create aws.eks-addon vpc-cni", () => eks.deleteAddon({ ...cluster, addonName: "vpc-cni" })],
    [
      "update aws.eks-addon vpc-cni",
      () => eks.updateAddon({ ...cluster, addonName: "vpc-cni", configurationValues: "{}" }),
    ],
    [
      "update aws.eks-node-group shop-pool-managed",
      () => eks.updateNodegroupConfig({ ...managed, labels: { removeLabels: ["tier"] } }),
    ],
    ["create aws.eks-node-group shop-pool-managed", () => eks.deleteNodegroup(managed)],
    [
      "create aws.eks-pod-identity shop-pod-shop.api",
      async () => {
        const { associations } = await eks.listPodIdentityAssociations({ ...cluster, namespace: "shop" });
        await eks.deletePodIdentityAssociation({ ...cluster, associationId: associations?.[0]?.associationId });
      },
    ],
  ];
  for (const [shown, meddle] of sample(MEDDLING, 5)) {
    await meddle();
    expect(linesOf(await plan(file))).toContain(shown);
    await build(file);
    await expectSettled(file);
  }
}, 240_000);

test("a control plane deleted by hand is made again, with new machines to join it, and nothing is left over", async () => {
  const own = small({ pools: [{ name: "own", managed: false, min: 1 }] });
  await build(own);
  // A control plane is told from its predecessor by the second in which it was made.
  account.emulator.skip(60_000);
  await clients().eks.deleteCluster({ name: "shop" });
  expect(linesOf(await build(own))).toEqual(
    expect.arrayContaining(["create aws.eks-cluster shop", "replace aws.auto-scaling-group shop-pool-own"]),
  );
  await destroy(own);
  expect(await account.emulator.inventory(REGION)).toEqual({});
});

test("a size that the autoscaler chose, and an image older than the newest, are not drift", async () => {
  await build(file);
  const { autoscaling } = clients();
  for (const { AutoScalingGroupName } of (await autoscaling.describeAutoScalingGroups()).AutoScalingGroups ?? []) {
    await autoscaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 3 });
  }
  const before = account.emulator.calls.length;
  await expectSettled(file);
  const asked = account.emulator.calls.slice(before).map(({ action }) => action);
  expect(asked.filter((action) => /^(GetParameter|DescribeImages)$/.test(action))).toEqual([]);
});

test("a cluster that an export handed to another tool can be planned, but not applied or destroyed", async () => {
  await build(small());
  const { eks } = clients();
  await eks.tagResource({
    resourceArn: (await eks.describeCluster({ name: "shop" })).cluster?.arn,
    tags: { "slipway-managed-by": "terraform" },
  });
  await expectSettled(small());
  const before = account.writes().length;
  for (const operation of [build, destroy]) {
    expect(await refusal(operation(small()))).toMatchObject({
      rule: "managed-elsewhere",
      message: expect.stringContaining("terraform"),
    });
  }
  expect(account.writes()).toHaveLength(before);
});
