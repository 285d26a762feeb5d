import { expect, test } from "vitest";
import { ACCOUNT } from "../../emulator/index.ts";
import { clients, createCluster, emulator, refusal, resetBeforeEach } from "./support.ts";

resetBeforeEach();

test.each([
  ["eu-central-1", "aws", "com.amazonaws"],
  ["cn-north-1", "aws-cn", "cn.com.amazonaws"],
  ["us-gov-west-1", "aws-us-gov", "com.amazonaws"],
  ["us-iso-east-1", "aws-iso", "gov.ic.c2s"],
  ["us-isob-east-1", "aws-iso-b", "gov.sgov.sc2s"],
  ["eu-isoe-west-1", "aws-iso-e", "uk.adc-e.cloud"],
  ["us-isof-south-1", "aws-iso-f", "gov.ic.hci.csp"],
  ["eusc-de-east-1", "aws-eusc", "eu.amazonaws"],
])("%s runs a cluster with the names of %s", async (region, partition, registryPrefix) => {
  const aws = clients(region);
  const { cluster, pool } = await createCluster({}, aws);
  expect(cluster?.arn).toBe(`arn:${partition}:eks:${region}:${ACCOUNT}:cluster/shop`);
  expect(pool.nodeRole).toBe(`arn:${partition}:iam::${ACCOUNT}:role/shop/node`);
  expect((await aws.sts.getCallerIdentity({})).Arn).toBe(`arn:${partition}:iam::${ACCOUNT}:user/emulator`);

  const policy = (within: string) => `arn:${within}:iam::aws:policy/AmazonEKSWorkerNodePolicy`;
  await aws.iam.attachRolePolicy({ RoleName: "node", PolicyArn: policy(partition) });
  await aws.iam.putRolePermissionsBoundary({ RoleName: "node", PermissionsBoundary: policy(partition) });
  const foreign = policy(partition === "aws" ? "aws-cn" : "aws");
  expect(await refusal(aws.iam.attachRolePolicy({ RoleName: "node", PolicyArn: foreign }))).toMatch(/^NoSuchEntity/);

  expect((await aws.ec2.describeVpcEndpointServices({})).ServiceNames).toContain(`${registryPrefix}.${region}.ecr.api`);
  const offered = {
    LocationType: "availability-zone" as const,
    Filters: [{ Name: "instance-type", Values: ["m5.large"] }],
  };
  expect(
    (await aws.ec2.describeInstanceTypeOfferings(offered)).InstanceTypeOfferings?.map((each) => each.Location),
  ).toContain(`${region}a`);

  await aws.eks.createNodegroup({ ...pool, amiType: "WINDOWS_CORE_2022_x86_64" });
  expect((await aws.eks.describeNodegroup(pool)).nodegroup?.status).toBe("ACTIVE");
  expect((await emulator.inventory(region))["ec2.instance"]).toHaveLength(2);
  expect((await emulator.inventory("us-west-2"))["ec2.instance"]).toBeUndefined();
});
