import { randomUUID } from "node:crypto";
import type { AutoScalingGroup, Filter, UpdateAutoScalingGroupType } from "@aws-sdk/client-auto-scaling";
import type { Aws } from "../aws.ts";
import { checkLaunch, machineOf } from "../ec2/instances.ts";
import { resolveTemplate } from "../ec2/launch-templates.ts";
import { AwsError, attempt, fail, notModelled } from "../error.ts";
import { layer } from "../rule.ts";
import { withHook } from "./hooks.ts";
import { launchRequest, scale, terminate } from "./scaling.ts";
import { allGroups, type Group, groupNamed, invalid, subnetsOf, templateOf } from "./state.ts";
import { withTags } from "./tags.ts";

const DEFAULT_DISTRIBUTION = {
  OnDemandAllocationStrategy: "prioritized",
  OnDemandBaseCapacity: 0,
  OnDemandPercentageAboveBaseCapacity: 100,
  SpotAllocationStrategy: "lowest-price",
};

function checkSizes({ MinSize = 0, MaxSize = 0, DesiredCapacity = 0 }: AutoScalingGroup): void {
  if (MinSize < 0 || MinSize > MaxSize)
    invalid(`Max bound, ${MaxSize}, must be greater than or equal to min bound, ${MinSize}`);
  if (DesiredCapacity < MinSize || DesiredCapacity > MaxSize) {
    invalid(
      `Desired capacity:${DesiredCapacity} must be between the specified min size:${MinSize} and max size:${MaxSize}`,
    );
  }
}

/** Tries the launch as Auto Scaling does before it accepts a template, and fills in what it reports back. */
async function resolveLaunch(aws: Aws, settings: AutoScalingGroup): Promise<void> {
  const reference =
    templateOf(settings) ?? invalid("Valid requests must contain either LaunchTemplate or MixedInstancesPolicy");
  const isResolved = reference.LaunchTemplateId && reference.LaunchTemplateName;
  const { LaunchTemplateId, LaunchTemplateName } = resolveTemplate(
    aws,
    isResolved ? { ...reference, LaunchTemplateName: undefined } : reference,
  );
  Object.assign(reference, { LaunchTemplateId, LaunchTemplateName, Version: reference.Version ?? "$Default" });

  const policy = settings.MixedInstancesPolicy;
  if (policy) policy.InstancesDistribution = { ...DEFAULT_DISTRIBUTION, ...policy.InstancesDistribution };
  const { SpotInstancePools, SpotAllocationStrategy } = policy?.InstancesDistribution ?? {};
  if (SpotInstancePools && SpotAllocationStrategy !== "lowest-price")
    invalid("SpotInstancePools option is only available with the lowest-price allocation strategy.");
  for (const { InstanceType } of policy?.LaunchTemplate?.Overrides ?? [])
    if (InstanceType) await machineOf(aws, InstanceType);
  const { fixed } = await checkLaunch(aws, launchRequest({ settings }, 0));

  const SubnetIds = subnetsOf(settings);
  if (fixed) {
    if (`${settings.AvailabilityZones}` === fixed.AvailabilityZone && settings.MaxSize === 1) return;
    invalid("A group with an existing network interface takes that interface's Availability Zone, and one instance.");
  }
  if (SubnetIds.length === 0) notModelled("Auto Scaling groups without VPCZoneIdentifier");
  const { Subnets = [] } = await aws.ec2("DescribeSubnets", { SubnetIds });
  settings.AvailabilityZones = [...new Set(Subnets.map(({ AvailabilityZone = "" }) => AvailabilityZone))];
}

async function checkTemplate(aws: Aws, settings: AutoScalingGroup): Promise<void> {
  if (settings.LaunchTemplate && settings.MixedInstancesPolicy)
    invalid("Specify LaunchTemplate or MixedInstancesPolicy, not both");
  const result = await attempt(resolveLaunch(aws, settings));
  if (!(result instanceof AwsError)) return;
  if (result.code === "ValidationError" || result.code === "NotModelled") throw result;
  invalid(`You must use a valid fully-formed launch template. ${result.message}`);
}

/** The settings after a change, checked but not yet stored. */
export async function changed(aws: Aws, { settings }: Group, change: Partial<UpdateAutoScalingGroupType>) {
  if (settings.Status) invalid(`AutoScalingGroup ${settings.AutoScalingGroupName} is pending delete.`);
  const switches = change.LaunchTemplate ?? change.MixedInstancesPolicy;
  const mixed = change.MixedInstancesPolicy && {
    MixedInstancesPolicy: { ...settings.MixedInstancesPolicy, ...change.MixedInstancesPolicy },
  };
  const cleared = switches && { LaunchTemplate: undefined, MixedInstancesPolicy: undefined };
  const next = structuredClone({ ...settings, ...cleared, ...change, ...mixed }) as AutoScalingGroup;
  // New bounds pull the desired size with them unless it is given too.
  next.DesiredCapacity =
    change.DesiredCapacity ?? Math.min(Math.max(next.DesiredCapacity ?? 0, next.MinSize ?? 0), next.MaxSize ?? 0);
  // These values clear a setting.
  if (next.MaxInstanceLifetime === 0) delete next.MaxInstanceLifetime;
  if (next.DefaultInstanceWarmup === -1) delete next.DefaultInstanceWarmup;
  if (next.InstanceMaintenancePolicy?.MinHealthyPercentage === -1) delete next.InstanceMaintenancePolicy;
  const mix = next.MixedInstancesPolicy?.InstancesDistribution;
  if (mix?.SpotMaxPrice === "") delete mix.SpotMaxPrice;
  checkSizes(next);
  if (switches ?? change.VPCZoneIdentifier) await checkTemplate(aws, next);
  return next;
}

function passes({ Tags = [] }: AutoScalingGroup, { Name = "", Values = [] }: Filter): boolean {
  if (Name === "tag-key") return Tags.some(({ Key = "" }) => Values.includes(Key));
  if (Name === "tag-value") return Tags.some(({ Value = "" }) => Values.includes(Value));
  if (!Name.startsWith("tag:")) invalid(`Filter name ${Name} is not valid.`);
  return Tags.some(({ Key, Value = "" }) => Key === Name.slice(4) && Values.includes(Value));
}

export const groups = layer("autoscaling", {
  async CreateAutoScalingGroup({ Tags, LifecycleHookSpecificationList = [], ...input }, aws) {
    const name = input.AutoScalingGroupName ?? "";
    if (!/^[!-9;-~ ]{1,255}$/.test(name)) invalid("A group's name is 1 to 255 ASCII characters, without a colon.");
    if (allGroups(aws).has(name))
      fail(
        "AlreadyExists",
        `AutoScalingGroup by this name already exists - A group with the name ${name} already exists`,
      );
    if (await aws.exceeds("scalingGroups", () => allGroups(aws).size + 1))
      fail("LimitExceeded", "You have reached the limit of Auto Scaling groups.");
    const settings: AutoScalingGroup = {
      AutoScalingGroupARN: aws.arn("autoscaling", `autoScalingGroup:${randomUUID()}:autoScalingGroupName/${name}`),
      ...{ DesiredCapacity: input.MinSize, DefaultCooldown: 300, HealthCheckType: "EC2", HealthCheckGracePeriod: 0 },
      ...{ AvailabilityZones: [], TargetGroupARNs: [], SuspendedProcesses: [], TerminationPolicies: ["Default"] },
      NewInstancesProtectedFromScaleIn: false,
      CreatedTime: aws.now(),
      ...structuredClone(input),
      Tags: withTags(name, [], Tags),
    };
    checkSizes(settings);
    await checkTemplate(aws, settings);
    const group: Group = { settings, instances: [], activities: [], refreshes: [], hooks: [], leaving: [] };
    for (const hook of LifecycleHookSpecificationList) group.hooks = withHook(group, hook);
    allGroups(aws).set(name, group);
    await scale(aws, group);
    return {};
  },
  async UpdateAutoScalingGroup(input, aws) {
    const group = groupNamed(aws, input.AutoScalingGroupName);
    group.settings = await changed(aws, group, input);
    await scale(aws, group);
    return {};
  },
  AttachLoadBalancerTargetGroups({ AutoScalingGroupName, TargetGroupARNs = [] }, aws) {
    const { settings } = groupNamed(aws, AutoScalingGroupName);
    settings.TargetGroupARNs = [...new Set([...(settings.TargetGroupARNs ?? []), ...TargetGroupARNs])];
    return {};
  },
  AttachLoadBalancers({ AutoScalingGroupName, LoadBalancerNames = [] }, aws) {
    const { settings } = groupNamed(aws, AutoScalingGroupName);
    settings.LoadBalancerNames = [...new Set([...(settings.LoadBalancerNames ?? []), ...LoadBalancerNames])];
    return {};
  },
  DetachLoadBalancerTargetGroups({ AutoScalingGroupName, TargetGroupARNs = [] }, aws) {
    const { settings } = groupNamed(aws, AutoScalingGroupName);
    if (TargetGroupARNs.some((arn) => !settings.TargetGroupARNs?.includes(arn)))
      invalid("Trying to remove Target Groups that are not part of the group");
    settings.TargetGroupARNs = settings.TargetGroupARNs?.filter((arn) => !TargetGroupARNs.includes(arn));
    return {};
  },
  DetachLoadBalancers({ AutoScalingGroupName, LoadBalancerNames = [] }, aws) {
    const { settings } = groupNamed(aws, AutoScalingGroupName);
    if (LoadBalancerNames.some((name) => !settings.LoadBalancerNames?.includes(name)))
      invalid("Trying to remove Load Balancers that are not part of the group");
    settings.LoadBalancerNames = settings.LoadBalancerNames?.filter((name) => !LoadBalancerNames.includes(name));
    return {};
  },
  SetDesiredCapacity: ({ AutoScalingGroupName, DesiredCapacity }, aws) =>
    aws.autoscaling("UpdateAutoScalingGroup", { AutoScalingGroupName, DesiredCapacity }),
  DescribeAutoScalingGroups({ AutoScalingGroupNames: names = [], Filters = [], IncludeInstances = true }, aws) {
    const AutoScalingGroups = [...allGroups(aws).values()]
      .map(({ settings, instances, leaving }) => ({
        ...settings,
        Instances: IncludeInstances ? [...instances, ...leaving] : undefined,
      }))
      .filter(({ AutoScalingGroupName = "" }) => names.length === 0 || names.includes(AutoScalingGroupName))
      .filter((group) => Filters.every((filter) => passes(group, filter)));
    return { AutoScalingGroups };
  },
  DeleteAutoScalingGroup({ AutoScalingGroupName: name, ForceDelete }, aws) {
    const group = groupNamed(aws, name);
    if (!ForceDelete && group.activities.some(({ EndTime }) => !EndTime)) {
      fail(
        "ScalingActivityInProgress",
        "You cannot delete an AutoScalingGroup while there are scaling activities in progress for that group.",
      );
    }
    if (!ForceDelete && group.instances.length > 0) {
      fail("ResourceInUse", "You cannot delete an AutoScalingGroup while there are instances still in the group.");
    }
    if (group.settings.Status) return {};
    Object.assign(group.settings, { Status: "Delete in progress", MinSize: 0, MaxSize: 0, DesiredCapacity: 0 });
    for (const instance of group.instances) instance.LifecycleState = "Terminating";
    aws.after("deleteAutoScalingGroup", async () => {
      for (const instance of [...group.instances, ...group.leaving]) await terminate(aws, group, instance);
      allGroups(aws).delete(name);
    });
    return {};
  },
  SuspendProcesses({ AutoScalingGroupName, ScalingProcesses = ["Launch", "Terminate"] }, aws) {
    const { settings } = groupNamed(aws, AutoScalingGroupName);
    const names = new Set([
      ...(settings.SuspendedProcesses ?? []).map((each) => each.ProcessName),
      ...ScalingProcesses,
    ]);
    settings.SuspendedProcesses = [...names].map((ProcessName) => ({
      ProcessName,
      SuspensionReason: "User suspended",
    }));
    return {};
  },
  async ResumeProcesses({ AutoScalingGroupName, ScalingProcesses }, aws) {
    const group = groupNamed(aws, AutoScalingGroupName);
    group.settings.SuspendedProcesses = group.settings.SuspendedProcesses?.filter(
      ({ ProcessName = "" }) => ScalingProcesses && !ScalingProcesses.includes(ProcessName),
    );
    await scale(aws, group);
    return {};
  },
});
