import {
  AttachLoadBalancersCommand,
  AttachLoadBalancerTargetGroupsCommand,
  type AutoScalingGroup,
  type CreateAutoScalingGroupType,
  DescribeLifecycleHooksCommand,
  DetachLoadBalancersCommand,
  DetachLoadBalancerTargetGroupsCommand,
} from "@aws-sdk/client-auto-scaling";
import { batchesOf } from "../../../../core/util/collections.ts";
import type { Aws } from "../../client/aws.ts";
import { unless } from "../../client/errors.ts";
import { fromList, othersTags } from "../../client/tags.ts";
import { DRAIN_HOOK } from "../../ec2/bootstrap/contract.ts";

// What a new group takes over from the one that it replaces, since others set it and no file does.

/** The ARNs of a group's target groups, and the names of its Classic Load Balancers. */
export const balancersOf = (group: Partial<AutoScalingGroup> = {}): string[] => [
  ...(group.TargetGroupARNs ?? []),
  ...(group.LoadBalancerNames ?? []),
];

const isArn = (balancer: string) => balancer.startsWith("arn:");

export const balancerMembers = (balancers: string[] = []) => ({
  TargetGroupARNs: balancers.filter(isArn),
  LoadBalancerNames: balancers.filter((balancer) => !isArn(balancer)),
});

const MOST_PER_CALL = 10;

export async function attachBalancers({ autoscaling }: Aws, AutoScalingGroupName?: string, balancers?: string[]) {
  const members = balancerMembers(balancers);
  for (const TargetGroupARNs of batchesOf(members.TargetGroupARNs, MOST_PER_CALL)) {
    await autoscaling.send(new AttachLoadBalancerTargetGroupsCommand({ AutoScalingGroupName, TargetGroupARNs }));
  }
  for (const LoadBalancerNames of batchesOf(members.LoadBalancerNames, MOST_PER_CALL)) {
    await autoscaling.send(new AttachLoadBalancersCommand({ AutoScalingGroupName, LoadBalancerNames }));
  }
}

export async function detachBalancers({ autoscaling }: Aws, AutoScalingGroupName?: string, balancers?: string[]) {
  const members = balancerMembers(balancers);
  for (const TargetGroupARNs of batchesOf(members.TargetGroupARNs, MOST_PER_CALL)) {
    await autoscaling.send(new DetachLoadBalancerTargetGroupsCommand({ AutoScalingGroupName, TargetGroupARNs }));
  }
  for (const LoadBalancerNames of batchesOf(members.LoadBalancerNames, MOST_PER_CALL)) {
    await autoscaling.send(new DetachLoadBalancersCommand({ AutoScalingGroupName, LoadBalancerNames }));
  }
}

const INHERITED = [
  ...(["HealthCheckType", "HealthCheckGracePeriod", "DefaultCooldown", "DefaultInstanceWarmup"] as const),
  ...(["TerminationPolicies", "MaxInstanceLifetime", "InstanceMaintenancePolicy", "PlacementGroup"] as const),
  ...(["NewInstancesProtectedFromScaleIn", "CapacityReservationSpecification"] as const),
  ...(["AvailabilityZoneDistribution", "AvailabilityZoneImpairmentPolicy", "InstanceLifecyclePolicy"] as const),
];

/** A hook that has a role is left out, since the caller may pass no role but the cluster's. */
async function othersHooks(aws: Aws, { AutoScalingGroupName }: AutoScalingGroup) {
  const request = new DescribeLifecycleHooksCommand({ AutoScalingGroupName });
  const reply = await aws.autoscaling.send(request).catch(unless(/^AccessDenied/));
  return (reply?.LifecycleHooks ?? [])
    .filter(({ LifecycleHookName, RoleARN }) => LifecycleHookName !== DRAIN_HOOK.name && !RoleARN)
    .map(({ AutoScalingGroupName: _, GlobalTimeout: __, LifecycleHookName, LifecycleTransition, ...settings }) => ({
      LifecycleHookName,
      LifecycleTransition,
      ...settings,
    }));
}

export async function inheritedFrom(aws: Aws, old?: AutoScalingGroup): Promise<Partial<CreateAutoScalingGroupType>> {
  if (!old) return {};
  const others = othersTags(fromList(old.Tags));
  return {
    ...Object.fromEntries(INHERITED.map((member) => [member, old[member]])),
    LifecycleHookSpecificationList: await othersHooks(aws, old),
    Tags: old.Tags?.flatMap(({ Key = "", Value, PropagateAtLaunch }) =>
      Object.hasOwn(others, Key) ? { Key, Value, PropagateAtLaunch } : [],
    ),
  };
}
