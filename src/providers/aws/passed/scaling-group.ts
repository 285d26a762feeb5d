import type { AutoScalingGroup, CreateAutoScalingGroupType } from "@aws-sdk/client-auto-scaling";
import type { Passed } from "../../../core/passthrough/model.ts";
import { fromList } from "../client/tags.ts";
import { editsOf, livePassed, passing, wasPassed } from "./edits.ts";
import { SCALING_GROUP } from "./requests.ts";

export type Given = Partial<CreateAutoScalingGroupType>;

const MIX = "MixedInstancesPolicy.InstancesDistribution";
export const ON_DEMAND_SHARE = `${MIX}.OnDemandPercentageAboveBaseCapacity`;

export const mixOf = (given: Given | undefined) => given?.MixedInstancesPolicy?.InstancesDistribution ?? {};

/** Whether a pool with `spot` has machines on demand too. */
export function isMixed(given: Given | undefined): boolean {
  const { OnDemandBaseCapacity, OnDemandPercentageAboveBaseCapacity } = mixOf(given);
  return Boolean(OnDemandBaseCapacity || OnDemandPercentageAboveBaseCapacity);
}

export const passedBalancers = ({ TargetGroupARNs = [], LoadBalancerNames = [] }: Given = {}): string[] => [
  ...TargetGroupARNs,
  ...LoadBalancerNames,
];

/** Others attach load balancers too, so only those count that the file has passed. */
export function passedOfScalingGroup(group: Partial<AutoScalingGroup>): Passed {
  const tags = fromList(group.Tags);
  const ours = (balancers: string[] = []) => balancers.filter((balancer) => wasPassed(tags, balancer));
  const described = {
    ...group,
    MixedInstancesPolicy: { InstancesDistribution: group.MixedInstancesPolicy?.InstancesDistribution },
    TargetGroupARNs: ours(group.TargetGroupARNs),
    LoadBalancerNames: ours(group.LoadBalancerNames),
  };
  return livePassed(described, [...Object.keys(SCALING_GROUP.defaults ?? {}), ...(SCALING_GROUP.atBoot ?? [])], tags);
}

/** The values by which a request says "none", and which a reply leaves out. */
const NONE: Record<string, unknown> = {
  MaxInstanceLifetime: 0,
  DefaultInstanceWarmup: -1,
  "InstanceMaintenancePolicy.MinHealthyPercentage": -1,
  "InstanceMaintenancePolicy.MaxHealthyPercentage": -1,
};

function scalingEdits(given?: Passed, live?: Passed) {
  const edits = editsOf(SCALING_GROUP, given, live)
    // This one is about the request alone.
    .filter(({ name }) => name !== "SkipZonalShiftValidation")
    .filter(({ name, from, to }) => !(from === undefined && NONE[name] === to));
  const [name, to, from] = ["TerminationPolicies", given?.TerminationPolicies, live?.TerminationPolicies];
  const isReordered = to && String(to) !== String(from) && !edits.some((edit) => edit.name === name);
  return isReordered ? [...edits, { name, from, to }] : edits;
}

export const PASSED_SETTINGS = passing(SCALING_GROUP, scalingEdits);

/** Auto Scaling ends running machines to reach another mix, and those that are older than their lifetime. */
export const endsMachinesFor = (given?: Passed, live?: Passed): boolean =>
  scalingEdits(given, live).some(
    ({ name, to }) =>
      name === ON_DEMAND_SHARE ||
      name === `${MIX}.OnDemandBaseCapacity` ||
      (name === "MaxInstanceLifetime" && to !== 0),
  );
