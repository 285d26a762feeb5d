import { expect, test } from "vitest";
import { DELAYS } from "../../emulator/index.ts";
import { aws, createRole, emulator, REGION, refusal, resetBeforeEach } from "./support.ts";

resetBeforeEach();

const { iam, ssm } = aws;
const role = { RoleName: "node" };
const PolicyArn = "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly";

test("a role is deleted only after its policies and its instance profile let go", async () => {
  await createRole("node", "ec2.amazonaws.com");
  const PolicyDocument = JSON.stringify({
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Action: "s3:*", Resource: "*" }],
  });
  const profile = { InstanceProfileName: "node" };
  await iam.attachRolePolicy({ ...role, PolicyArn });
  await iam.putRolePolicy({ ...role, PolicyName: "own", PolicyDocument });
  await iam.createInstanceProfile({ ...profile, Tags: [{ Key: "a", Value: "1" }] });
  await iam.addRoleToInstanceProfile({ ...role, ...profile });
  const stored = `${(await iam.getRolePolicy({ ...role, PolicyName: "own" })).PolicyDocument}`;
  expect([stored.slice(0, 3), decodeURIComponent(stored)]).toEqual(["%7B", PolicyDocument]);
  expect((await iam.listInstanceProfileTags(profile)).Tags).toEqual([{ Key: "a", Value: "1" }]);
  expect(await refusal(iam.deleteInstanceProfile(profile))).toMatch(/^DeleteConflict/);
  for (const letGo of [
    () => iam.removeRoleFromInstanceProfile({ ...role, ...profile }),
    () => iam.detachRolePolicy({ ...role, PolicyArn }),
    () => iam.deleteRolePolicy({ ...role, PolicyName: "own" }),
  ]) {
    expect(await refusal(iam.deleteRole(role))).toMatch(/^DeleteConflict/);
    await letGo();
    expect(await refusal(letGo())).toMatch(/^NoSuchEntity/);
  }
  await iam.deleteRole(role);
  await iam.deleteInstanceProfile(profile);
  expect(await emulator.inventory(REGION)).toEqual({});
});

test("tags and the boundary show in GetRole, not in ListRoles", async () => {
  await createRole("node", "ec2.amazonaws.com");
  await iam.tagRole({ ...role, Tags: [{ Key: "a", Value: "1" }] });
  await iam.putRolePermissionsBoundary({ ...role, PermissionsBoundary: PolicyArn });
  expect((await iam.getRole(role)).Role).toMatchObject({
    Tags: [{ Key: "a" }],
    PermissionsBoundary: { PermissionsBoundaryArn: PolicyArn },
  });
  const { Roles = [] } = await iam.listRoles({ PathPrefix: "/shop/" });
  expect(Roles.map((each) => [each.RoleName, each.Tags, each.PermissionsBoundary])).toEqual([
    ["node", undefined, undefined],
  ]);
  expect((await iam.listRoles({ PathPrefix: "/other/" })).Roles).toEqual([]);
  expect(await refusal(createRole("x".repeat(65), "ec2.amazonaws.com"))).toMatch(/^ValidationError/);
});

test("of many puts-if-absent one wins, and a deleted name rests for 30 s", async () => {
  emulator.setFaults({ delayScale: 100 });
  const put = () => refusal(ssm.putParameter({ Name: "/lock/1", Value: "me", Type: "String" }));
  const results = await Promise.all([put(), put(), put()]);
  expect(results.filter((result) => result === "accepted")).toHaveLength(1);
  await ssm.deleteParameter({ Name: "/lock/1" });
  expect(await put()).toMatch(/^ParameterAlreadyExists/);
  emulator.skip(DELAYS.reuseParameterName * 100_000);
  expect(await put()).toBe("accepted");
});

test("a long list of parameters comes in pages of ten", async () => {
  for (let n = 0; n < 12; n++) await ssm.putParameter({ Name: `/lock/${n}`, Value: "me", Type: "String" });
  const first = await ssm.getParametersByPath({ Path: "/lock" });
  const second = await ssm.getParametersByPath({ Path: "/lock", NextToken: first.NextToken });
  expect([first.Parameters?.length, second.Parameters?.length, second.NextToken]).toEqual([10, 2, undefined]);
});
