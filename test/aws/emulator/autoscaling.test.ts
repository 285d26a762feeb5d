import { expect, test } from "vitest";
import {
  aws,
  createNetwork,
  createRole,
  createTemplate,
  emulator,
  imageId,
  REGION,
  refusal,
  resetBeforeEach,
} from "./support.ts";

resetBeforeEach();

const { autoscaling, ec2, iam } = aws;
const named = { AutoScalingGroupName: "pool" };

async function groupRequest(data = {}) {
  const { subnetIds, VpcId } = await createNetwork();
  const { GroupId = "" } = await ec2.createSecurityGroup({ VpcId, GroupName: "nodes", Description: "nodes" });
  const LaunchTemplateId = await createTemplate({
    ImageId: await imageId(),
    InstanceType: "t3.small",
    SecurityGroupIds: [GroupId],
    MetadataOptions: { HttpTokens: "required" },
    BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { VolumeSize: 50, Encrypted: true, VolumeType: "gp3" } }],
    TagSpecifications: [{ ResourceType: "volume", Tags: [{ Key: "team", Value: "a" }] }],
    ...data,
  });
  const LaunchTemplate = { LaunchTemplateId, Version: "$Latest" };
  return { ...named, MinSize: 2, MaxSize: 3, VPCZoneIdentifier: subnetIds.join(","), LaunchTemplate };
}

async function members() {
  return (await autoscaling.describeAutoScalingGroups({})).AutoScalingGroups?.[0]?.Instances ?? [];
}

test("a group launches instances, which hold their security group until it is deleted", async () => {
  const request = await groupRequest();
  const before = await emulator.inventory(REGION);
  await autoscaling.createAutoScalingGroup({
    ...request,
    Tags: [{ Key: "pool", Value: "a", PropagateAtLaunch: true }],
  });
  const { Reservations } = await ec2.describeInstances({ Filters: [{ Name: "tag:pool", Values: ["a"] }] });
  const launched = Reservations?.flatMap(({ Instances = [] }) => Instances);
  expect(launched?.map((each) => each.SubnetId).join()).toBe(request.VPCZoneIdentifier);
  expect(launched?.[0]).toMatchObject({
    SecurityGroups: [{ GroupName: "nodes" }],
    MetadataOptions: { HttpTokens: "required" },
  });
  expect((await members()).map((each) => each.AvailabilityZone)).toEqual([`${REGION}a`, `${REGION}b`]);
  expect((await ec2.describeVolumes({ Filters: [{ Name: "tag:team", Values: ["a"] }] })).Volumes).toMatchObject([
    { Size: 50 },
    { Size: 50 },
  ]);
  const GroupId = before["ec2.security-group"]?.[0];
  expect(await refusal(ec2.deleteSecurityGroup({ GroupId }))).toMatch(/^DependencyViolation/);
  expect(await refusal(autoscaling.deleteAutoScalingGroup(named))).toMatch(/^ResourceInUse/);
  await autoscaling.deleteAutoScalingGroup({ ...named, ForceDelete: true });
  expect(await emulator.inventory(REGION)).toEqual(before);
});

test("a mixed policy picks the machine and buys spot above the base", async () => {
  const { LaunchTemplate, ...request } = await groupRequest();
  await autoscaling.createAutoScalingGroup({
    ...request,
    MixedInstancesPolicy: {
      LaunchTemplate: { LaunchTemplateSpecification: LaunchTemplate, Overrides: [{ InstanceType: "m5.large" }] },
      InstancesDistribution: { OnDemandBaseCapacity: 1, OnDemandPercentageAboveBaseCapacity: 0 },
    },
  });
  const instances = (await ec2.describeInstances({})).Reservations?.flatMap(({ Instances = [] }) => Instances);
  expect(instances?.map((each) => [each.InstanceType, each.InstanceLifecycle])).toEqual([
    ["m5.large", undefined],
    ["m5.large", "spot"],
  ]);
});

test("a refresh moves instances to a later version, whose user data is kept", async () => {
  await autoscaling.createAutoScalingGroup(await groupRequest());
  const UserData = Buffer.from("echo é").toString("base64");
  await ec2.createLaunchTemplateVersion({
    LaunchTemplateName: "nodes",
    SourceVersion: "1",
    LaunchTemplateData: { UserData },
  });
  await autoscaling.startInstanceRefresh(named);
  expect((await autoscaling.describeInstanceRefreshes(named)).InstanceRefreshes?.[0]?.Status).toBe("Successful");
  const instances = await members();
  expect(instances.map((each) => each.LaunchTemplate?.Version)).toEqual(["2", "2"]);
  const attribute = await ec2.describeInstanceAttribute({
    InstanceId: instances[0]?.InstanceId,
    Attribute: "userData",
  });
  expect(attribute.UserData?.Value).toBe(UserData);
});

test("a terminated instance is replaced, and the minimum holds", async () => {
  await autoscaling.createAutoScalingGroup(await groupRequest());
  const InstanceId = `${(await members())[0]?.InstanceId}`;
  const shrink = autoscaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: true });
  expect(await refusal(shrink)).toMatch(/min size/);
  await ec2.terminateInstances({ InstanceIds: [InstanceId] });
  expect((await members()).map((each) => each.InstanceId === InstanceId)).toEqual([false, false]);
});

test("a launch over quota shows as a failed activity", async () => {
  emulator.setFaults({ quotas: { vcpus: 2 } });
  await autoscaling.createAutoScalingGroup(await groupRequest());
  const { Activities = [] } = await autoscaling.describeScalingActivities(named);
  expect(Activities).toMatchObject([
    { StatusCode: "Failed", StatusMessage: expect.stringContaining("vCPU") },
    { StatusCode: "Successful" },
  ]);
});

test("an instance profile is refused until IAM has propagated", async () => {
  emulator.setFaults({ delayScale: 100 });
  const request = await groupRequest({ IamInstanceProfile: { Name: "node" } });
  await createRole("node", "ec2.amazonaws.com");
  await iam.createInstanceProfile({ InstanceProfileName: "node" });
  await iam.addRoleToInstanceProfile({ InstanceProfileName: "node", RoleName: "node" });
  expect(await refusal(autoscaling.createAutoScalingGroup(request))).toMatch(
    /^ValidationError.*Invalid IAM Instance Profile name/,
  );
  emulator.skip(800_000);
  expect(await refusal(autoscaling.createAutoScalingGroup(request))).toBe("accepted");
});

test("an Arm image on an x86 machine, and too much user data, are refused", async () => {
  expect(
    await refusal(autoscaling.createAutoScalingGroup(await groupRequest({ ImageId: await imageId("arm64") }))),
  ).toMatch(/architecture/);
  expect(await refusal(createTemplate({ UserData: Buffer.alloc(16_385).toString("base64") }, "big"))).toMatch(/16384/);
});
