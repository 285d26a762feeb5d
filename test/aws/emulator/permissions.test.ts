import { expect, test } from "vitest";
import { ACCOUNT } from "../../emulator/index.ts";
import {
  aws,
  clients,
  createNetwork,
  createRole,
  createTemplate,
  emulator,
  imageId,
  REGION,
  refusal,
  resetBeforeEach,
  tagged,
} from "./support.ts";

resetBeforeEach();

const document = (...Statement) => JSON.stringify({ Version: "2012-10-17", Statement });
const allow = (Action, Resource = "*", Condition = undefined) => ({ Effect: "Allow", Action, Resource, Condition });
const equal = (key, value = "shop") => ({ StringEquals: { [key]: value } });

async function holding(RoleName, ...statements) {
  await createRole(RoleName, "ec2.amazonaws.com");
  await aws.iam.putRolePolicy({ RoleName, PolicyName: "own", PolicyDocument: document(...statements) });
  return clients(REGION, await emulator.credentialsOf(RoleName));
}

test("a role is denied what no policy allows, in each service's words", async () => {
  const role = await holding("reader", allow("ec2:Describe*"));
  expect((await role.sts.getCallerIdentity({})).Arn).toContain("assumed-role/reader/");
  expect(await refusal(role.ec2.describeVpcs({}))).toBe("accepted");
  expect(await refusal(role.ec2.createVpc({ CidrBlock: "10.0.0.0/16" }))).toMatch(
    /^UnauthorizedOperation: .*reader.* ec2:CreateVpc on resource: .*:vpc\/\* because no identity-based policy/,
  );
  expect(await refusal(role.iam.listRoles({}))).toMatch(/^AccessDenied: /);
  expect(await refusal(role.autoscaling.describeAutoScalingGroups({}))).toMatch(/^AccessDenied: /);
  expect(await refusal(role.eks.listClusters({}))).toMatch(/^AccessDeniedException: /);
  expect(await refusal(role.ssm.getParameter({ Name: "/a" }))).toMatch(/^AccessDeniedException: /);
});

test("an explicit deny beats an allow, and a boundary caps a user's own and AWS's policies", async () => {
  const denying = await holding("denying", allow("*"), { ...allow("iam:List*"), Effect: "Deny" });
  expect(await refusal(denying.iam.listRoles({}))).toContain("with an explicit deny in an identity-based policy");

  const UserName = "ann";
  await aws.iam.createUser({ UserName });
  await aws.iam.attachUserPolicy({ UserName, PolicyArn: "arn:aws:iam::aws:policy/AmazonEC2ReadOnlyAccess" });
  const { AccessKey } = await aws.iam.createAccessKey({ UserName });
  const ann = clients(REGION, { accessKeyId: AccessKey.AccessKeyId, secretAccessKey: AccessKey.SecretAccessKey });
  expect(await refusal(ann.ec2.describeVpcs({}))).toBe("accepted");
  expect(await refusal(ann.iam.listRoles({}))).toMatch(/^AccessDenied/);

  const { Policy } = await aws.iam.createPolicy({ PolicyName: "cap", PolicyDocument: document(allow("iam:*")) });
  await aws.iam.putRolePermissionsBoundary({ RoleName: "denying", PermissionsBoundary: Policy.Arn });
  expect(await refusal(denying.ec2.describeVpcs({}))).toContain("no permissions boundary allows");
});

test("EC2 authorizes each resource of a call by its tags, and tagging at creation apart", async () => {
  const { VpcId: theirs } = await createNetwork();
  const making = allow("ec2:Create*", "*", equal("aws:RequestTag/owner"));
  const untagging = await holding("untagging", { ...making, Action: "ec2:CreateVpc" });
  const vpc = { CidrBlock: "10.1.0.0/16", ...tagged("vpc") };
  expect(await refusal(untagging.ec2.createVpc(vpc))).toContain("ec2:CreateTags");

  const { ec2 } = await holding("maker", making, allow("ec2:*", "*", equal("aws:ResourceTag/owner")));
  expect(await refusal(ec2.createVpc({ ...vpc, ...tagged("vpc", "other") }))).toMatch(/^Unauthorized/);
  const ours = (await ec2.createVpc(vpc)).Vpc.VpcId;
  expect(await refusal(ec2.createRouteTable({ VpcId: ours, ...tagged("route-table") }))).toBe("accepted");
  expect(await refusal(ec2.createRouteTable({ VpcId: theirs, ...tagged("route-table") }))).toContain(`vpc/${theirs}`);
});

test("a volume is attached with rights on it and on the instance, and a launch passes its role", async () => {
  const { SubnetId } = await createNetwork();
  const launch = { ImageId: await imageId(), InstanceType: "t3.small", MinCount: 1, MaxCount: 1, SubnetId };
  const [{ InstanceId, Placement }] = (await aws.ec2.runInstances({ ...launch, ...tagged("instance") })).Instances;
  const node = await holding(
    "node",
    allow("ec2:AttachVolume", "*", equal("ec2:ResourceTag/owner")),
    allow("ec2:RunInstances"),
  );
  const attach = async (owner) => {
    const { VolumeId } = await aws.ec2.createVolume({
      AvailabilityZone: Placement.AvailabilityZone,
      Size: 1,
      ...tagged("volume", owner),
    });
    return refusal(node.ec2.attachVolume({ InstanceId, VolumeId, Device: "/dev/sdf" }));
  };
  expect(await attach("other")).toMatch(/^UnauthorizedOperation: .*:volume\//);
  expect(await attach("shop")).toBe("accepted");

  await aws.iam.createInstanceProfile({ InstanceProfileName: "node" });
  await aws.iam.addRoleToInstanceProfile({ InstanceProfileName: "node", RoleName: "node" });
  expect(await refusal(node.ec2.runInstances({ ...launch, IamInstanceProfile: { Name: "node" } }))).toContain(
    "iam:PassRole",
  );
});

test("a group is named by its tags, also through one of its instances", async () => {
  const { SubnetId } = await createNetwork();
  const LaunchTemplateId = await createTemplate({ ImageId: await imageId(), InstanceType: "t3.small" });
  const role = await holding("node", allow("autoscaling:*", "*", equal("autoscaling:ResourceTag/owner")));
  for (const Value of ["shop", "other"]) {
    const sizes = { MinSize: 0, MaxSize: 1, DesiredCapacity: 1, VPCZoneIdentifier: SubnetId };
    await aws.autoscaling.createAutoScalingGroup({
      AutoScalingGroupName: Value,
      LaunchTemplate: { LaunchTemplateId },
      ...sizes,
      Tags: [{ Key: "owner", Value }],
    });
  }
  const [ours] = (await aws.autoscaling.describeAutoScalingGroups({ AutoScalingGroupNames: ["shop"] }))
    .AutoScalingGroups;
  const ending = { InstanceId: ours.Instances[0].InstanceId, ShouldDecrementDesiredCapacity: true };
  expect(await refusal(role.autoscaling.terminateInstanceInAutoScalingGroup(ending))).toBe("accepted");
  const completing = { AutoScalingGroupName: "other", LifecycleHookName: "drain", LifecycleActionResult: "CONTINUE" };
  expect(await refusal(role.autoscaling.completeLifecycleAction(completing))).toMatch(/^AccessDenied: .*Name\/other/);
});

test("a SecureString takes its key under the parameter's ARN, but AWS's own key guards nothing", async () => {
  const KeyId = (await aws.kms.createKey({})).KeyMetadata.Arn;
  const shared = {
    StringLike: { "kms:EncryptionContext:PARAMETER_ARN": `arn:aws:ssm:${REGION}:${ACCOUNT}:parameter/shared/*` },
  };
  const { ssm } = await holding("worker", allow(["ssm:Get*", "ssm:PutParameter"]), allow("kms:Decrypt", KeyId, shared));
  const secret = { Type: "SecureString", Value: "secret" };
  await aws.ssm.putParameter({ ...secret, Name: "/shared/token", KeyId });
  await aws.ssm.putParameter({ ...secret, Name: "/keys/ca", KeyId });
  await aws.ssm.putParameter({ ...secret, Name: "/keys/careless" });
  const read = (Name) => refusal(ssm.getParameter({ Name, WithDecryption: true }));
  expect(await read("/shared/token")).toBe("accepted");
  expect(await read("/keys/careless")).toBe("accepted");
  expect(await read("/keys/ca")).toMatch(/^AccessDeniedException: .*kms:Decrypt/);
  expect(await refusal(ssm.getParametersByPath({ Path: "/", Recursive: true, WithDecryption: true }))).toContain(
    "kms:Decrypt",
  );
  expect(await refusal(ssm.putParameter({ ...secret, Name: "/shared/new", KeyId }))).toContain("kms:Encrypt");

  const Policy = document({ ...allow("kms:*"), Principal: { AWS: `arn:aws:iam::${ACCOUNT}:role/admin` } });
  await aws.kms.putKeyPolicy({ KeyId, PolicyName: "default", Policy });
  expect(await read("/shared/token")).toContain("no resource-based policy allows");
});

test("the simulator names the condition keys that it was not given", async () => {
  await holding("local", allow("ec2:*", "*", equal("aws:RequestedRegion", REGION)));
  const simulate = async (ContextEntries) => {
    const PolicySourceArn = `arn:aws:iam::${ACCOUNT}:role/shop/local`;
    return (await aws.iam.simulatePrincipalPolicy({ PolicySourceArn, ActionNames: ["ec2:CreateVpc"], ContextEntries }))
      .EvaluationResults;
  };
  expect(await simulate([])).toMatchObject([
    { EvalDecision: "implicitDeny", MissingContextValues: ["aws:RequestedRegion"] },
  ]);
  const region = { ContextKeyName: "aws:RequestedRegion", ContextKeyType: "string", ContextKeyValues: [REGION] };
  expect(await simulate([region])).toMatchObject([{ EvalDecision: "allowed" }]);
});

test("vCPUs are limited by class and market, as Service Quotas reports", async () => {
  const reported = async (QuotaCode) =>
    (await aws.quotas.getServiceQuota({ ServiceCode: "ec2", QuotaCode })).Quota.Value;
  expect(await reported("L-DB2E81BA")).toBe(10_000);
  emulator.setFaults({ quotas: { vcpus: 2 }, vcpuQuotas: { "L-DB2E81BA": 0 } });
  expect([await reported("L-DB2E81BA"), await reported("L-1216C47A")]).toEqual([0, 2]);
  const ImageId = await imageId();
  const launch = (InstanceType, MarketType) =>
    refusal(
      aws.ec2.runInstances({
        ImageId,
        InstanceType,
        MinCount: 1,
        MaxCount: 1,
        InstanceMarketOptions: MarketType && { MarketType },
      }),
    );
  expect(await launch("g4dn.xlarge")).toMatch(/^VcpuLimitExceeded/);
  expect([await launch("m5.large"), await launch("m5.large", "spot")]).toEqual(["accepted", "accepted"]);
  expect(await launch("t3.small")).toMatch(/^VcpuLimitExceeded/);
  expect(await launch("t3.small", "spot")).toMatch(/^MaxSpotInstanceCountExceeded/);
});
