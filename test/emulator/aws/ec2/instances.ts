import type { _InstanceType, Image, Instance, RunInstancesRequest } from "@aws-sdk/client-ec2";
import { type Aws, stateOf } from "../aws.ts";
import { fail } from "../error.ts";
import { visibleProfile } from "../iam/propagation.ts";
import { limitOf, vcpuCodeOf } from "../quotas.ts";
import { layer } from "../rule.ts";
import { resolveTemplate } from "./launch-templates.ts";
import { mustExist, where } from "./listing.ts";
import { checkMetadataTags } from "./metadata-tags.ts";

/** What moto gets wrong about an instance, since it knows neither the image nor the passing of time. */
const corrections = stateOf("region", () => new Map<string | undefined, Instance>());

export async function machineOf(aws: Aws, type: string | undefined) {
  const { InstanceTypes } = await aws.ec2("DescribeInstanceTypes", { InstanceTypes: [type as _InstanceType] });
  return InstanceTypes?.[0] ?? {};
}

export async function liveInstances(aws: Aws, filters: Record<string, string | undefined> = {}): Promise<Instance[]> {
  const { Reservations = [] } = await aws.ec2("DescribeInstances", where(filters));
  return Reservations.flatMap(({ Instances = [] }) => Instances).filter(({ State }) => State?.Name !== "terminated");
}

/** The request that a template stands for, with the caller's own fields on top. */
export function expand(aws: Aws, { LaunchTemplate, ...request }: RunInstancesRequest): RunInstancesRequest {
  if (!LaunchTemplate) return request;
  const { LaunchTemplateData, LaunchTemplateId, VersionNumber } = resolveTemplate(aws, LaunchTemplate);
  const { NetworkInterfaces = [], TagSpecifications = [], ...data } = LaunchTemplateData as RunInstancesRequest;
  if (NetworkInterfaces.length > 0 && data.SecurityGroupIds?.length) {
    fail(
      "InvalidParameterCombination",
      "Network interfaces and an instance-level security groups may not be specified on the same request",
    );
  }
  const origin = [
    { Key: "aws:ec2launchtemplate:id", Value: LaunchTemplateId },
    { Key: "aws:ec2launchtemplate:version", Value: `${VersionNumber}` },
  ];
  const specifications = [
    ...TagSpecifications,
    ...(request.TagSpecifications ?? []),
    { ResourceType: "instance", Tags: origin },
  ];
  const merged = (["instance", "volume", "network-interface"] as const).map((ResourceType) => {
    const tags = specifications.flatMap((each) => (each.ResourceType === ResourceType ? (each.Tags ?? []) : []));
    return { ResourceType, Tags: [...new Map(tags.map((tag) => [tag.Key, tag])).values()] };
  });
  return {
    SecurityGroupIds: NetworkInterfaces[0]?.Groups,
    SubnetId: NetworkInterfaces[0]?.SubnetId,
    ...(NetworkInterfaces[0]?.NetworkInterfaceId && { NetworkInterfaces }),
    ...data,
    ...request,
    TagSpecifications: merged.filter(({ Tags }) => Tags.length > 0),
  };
}

/** The existing interface that a launch names as its first, if it does. That brings its own subnet and groups. */
async function fixedInterface(aws: Aws, request: RunInstancesRequest) {
  const { NetworkInterfaceId, DeviceIndex, DeleteOnTermination } = request.NetworkInterfaces?.[0] ?? {};
  if (!NetworkInterfaceId || DeviceIndex !== 0) return undefined;
  if (request.SubnetId || request.SecurityGroupIds?.length || DeleteOnTermination) {
    fail("InvalidParameterCombination", "An existing network interface takes no subnet, groups or DeleteOnTermination");
  }
  if (request.TagSpecifications?.some(({ ResourceType }) => ResourceType === "network-interface")) {
    fail("InvalidParameterValue", "You cannot specify tags for network interfaces if the request creates none.");
  }
  const { NetworkInterfaces } = await aws.ec2("DescribeNetworkInterfaces", {
    NetworkInterfaceIds: [NetworkInterfaceId],
  });
  return NetworkInterfaces?.[0];
}

/** Refuses what could never launch, and gives the request in full with its image. */
export async function checkLaunch(aws: Aws, input: RunInstancesRequest) {
  const request = expand(aws, input);
  const { ImageId, InstanceType = "m1.small", IamInstanceProfile, SecurityGroupIds = [], SubnetId } = request;
  if (!ImageId) fail("MissingParameter", "The request must contain the parameter ImageId");
  const { Images: [image = {}] = [] } = await aws.ec2("DescribeImages", { ImageIds: [ImageId] });
  const supported: (string | undefined)[] =
    (await machineOf(aws, InstanceType)).ProcessorInfo?.SupportedArchitectures ?? [];
  if (image.Architecture && !supported.includes(image.Architecture)) {
    fail(
      "InvalidParameterValue",
      `The architecture '${supported}' of the specified instance type does not match the architecture '${image.Architecture}' of the specified AMI.`,
    );
  }
  const profile = IamInstanceProfile?.Arn ?? IamInstanceProfile?.Name;
  if (profile && !(await visibleProfile(aws, profile))) {
    fail(
      "InvalidParameterValue",
      `Value (${profile}) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name`,
    );
  }
  await mustExist(aws, SubnetId, ...SecurityGroupIds);
  return { request, image, fixed: await fixedInterface(aws, request) };
}

async function vcpusOf(aws: Aws, types: (string | undefined)[]): Promise<number> {
  let total = 0;
  for (const type of types) total += (await machineOf(aws, type)).VCpuInfo?.DefaultVCpus ?? 0;
  return total;
}

/** Each class of machines has a quota on demand, and another for spot. */
async function checkQuota(
  aws: Aws,
  { InstanceType = "m1.small", MinCount = 1, InstanceMarketOptions }: RunInstancesRequest,
) {
  const isSpot = InstanceMarketOptions?.MarketType === "spot";
  const code = vcpuCodeOf(InstanceType, isSpot);
  const limit = limitOf(aws, "vcpus", code);
  if (limit === undefined) return;
  const running = (await liveInstances(aws))
    .filter(
      (each) =>
        each.State?.Name !== "stopped" && vcpuCodeOf(each.InstanceType, each.InstanceLifecycle === "spot") === code,
    )
    .map((each) => each.InstanceType);
  if ((await vcpusOf(aws, [...running, ...Array(MinCount).fill(InstanceType)])) <= limit) return;
  if (isSpot) fail("MaxSpotInstanceCountExceeded", "Max spot instance count exceeded");
  fail(
    "VcpuLimitExceeded",
    "You have requested more vCPU capacity than your current vCPU limit allows for the instance bucket that the specified instance type belongs to.",
  );
}

async function checkCapacity(aws: Aws, { InstanceType = "m1.small", SubnetId, Placement }: RunInstancesRequest) {
  if (!SubnetId || !/^t(?!3\.)\d/.test(InstanceType)) return;
  const { Subnets = [] } = await aws.ec2("DescribeSubnets", { SubnetIds: [SubnetId] });
  const { Vpcs = [] } = await aws.ec2("DescribeVpcs", where({ "vpc-id": Subnets[0]?.VpcId }));
  // Of the burstable families only T3 runs on dedicated hardware.
  if ([Vpcs[0]?.InstanceTenancy, Placement?.Tenancy].includes("dedicated")) {
    fail(
      "Unsupported",
      "The requested configuration is currently not supported. Please check the documentation for supported configurations.",
    );
  }
}

/** By default AWS deletes an instance's first interface and its disks with it, and sizes a disk as its image does. */
function withDefaults({ SubnetId, ...request }: RunInstancesRequest, image: Image): RunInstancesRequest {
  const sizeOf = (device: string | undefined) =>
    image.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === device)?.Ebs?.VolumeSize;
  const primary = SubnetId ? [{ DeviceIndex: 0, SubnetId, Groups: request.SecurityGroupIds }] : undefined;
  return {
    ...request,
    NetworkInterfaces: (request.NetworkInterfaces ?? primary)?.map((each) => ({
      DeleteOnTermination: !("NetworkInterfaceId" in each),
      ...each,
    })),
    BlockDeviceMappings: request.BlockDeviceMappings?.map((each) => ({
      ...each,
      Ebs: each.Ebs && { DeleteOnTermination: true, VolumeSize: sizeOf(each.DeviceName), ...each.Ebs },
    })),
  };
}

export const instances = layer("ec2", {
  async RunInstances(input, aws, next) {
    const { request, image, fixed } = await checkLaunch(aws, input);
    if (fixed?.Status === "in-use")
      fail("InvalidNetworkInterface.InUse", `Interface: [${fixed.NetworkInterfaceId}] in use.`);
    checkMetadataTags(aws, request);
    await checkQuota(aws, request);
    await checkCapacity(aws, { ...request, SubnetId: request.SubnetId ?? fixed?.SubnetId });
    const reservation = await next(withDefaults(request, image));
    const { Tags } = request.TagSpecifications?.find(({ ResourceType }) => ResourceType === "network-interface") ?? {};
    for (const { InstanceId, NetworkInterfaces = [] } of reservation.Instances ?? []) {
      // A launch tags the interfaces that it makes. moto tags only instances and volumes.
      const given = request.NetworkInterfaces?.map(({ NetworkInterfaceId }) => NetworkInterfaceId) ?? [];
      const Resources = NetworkInterfaces.flatMap(({ NetworkInterfaceId: id = "" }) => (given.includes(id) ? [] : id));
      if (Tags && Resources.length > 0) await aws.ec2("CreateTags", { Resources, Tags });
      const correction: Instance = {
        Architecture: image.Architecture,
        Platform: image.Platform,
        State: { Code: 0, Name: "pending" },
        ...(fixed && { SecurityGroups: fixed.Groups, Placement: { AvailabilityZone: fixed.AvailabilityZone } }),
      };
      corrections(aws).set(InstanceId, correction);
      aws.after("bootInstance", () => delete correction.State);
    }
    return {
      ...reservation,
      Instances: reservation.Instances?.map((each) => ({ ...each, ...corrections(aws).get(each.InstanceId) })),
    };
  },
  async DescribeInstances(_input, aws, next) {
    const { Reservations = [] } = await next();
    const corrected = (instance: Instance) => ({ ...instance, ...corrections(aws).get(instance.InstanceId) });
    return { Reservations: Reservations.map((each) => ({ ...each, Instances: each.Instances?.map(corrected) })) };
  },
  async GetConsoleOutput({ InstanceId = "", Latest }, aws) {
    const { Reservations } = await aws.ec2("DescribeInstances", { InstanceIds: [InstanceId] });
    if (Latest && (await machineOf(aws, Reservations?.[0]?.Instances?.[0]?.InstanceType)).Hypervisor === "xen") {
      fail("UnsupportedOperation", "The latest console output is not supported for this instance type");
    }
    const text = aws.world.conditions.consoles.get(InstanceId);
    return { InstanceId, Output: text && Buffer.from(text).subarray(-65_536).toString("base64") };
  },
  async TerminateInstances({ InstanceIds = [] }, aws, next) {
    const output = await next();
    for (const id of InstanceIds) delete corrections(aws).get(id)?.State;
    return output;
  },
});
