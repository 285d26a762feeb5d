import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { Listed } from "../../../core/target.ts";
import { groupBy } from "../../../core/util/collections.ts";
import { CLUSTER_TAG, fromList } from "../client/tags.ts";
import { groupsOfTarget, listAws } from "../list.ts";
import { CHOSEN_FOR_TAG } from "./graph/facts.ts";

const isFull = ({ Instances = [], DesiredCapacity = 0 }: AutoScalingGroup) =>
  Instances.filter(({ LifecycleState, HealthStatus }) => LifecycleState === "InService" && HealthStatus === "Healthy")
    .length >= DesiredCapacity;

function stateOf(groups: AutoScalingGroup[]): Listed["state"] {
  const controlPlanes = groups.filter(({ Tags }) => CHOSEN_FOR_TAG in fromList(Tags));
  if (controlPlanes.length === 0) return "incomplete";
  if (controlPlanes.every(({ DesiredCapacity }) => DesiredCapacity === 0)) return "stopped";
  return groups.every(isFull) ? "ready" : "degraded";
}

export const listEc2 = (region?: string) =>
  listAws("ec2", region, async (aws) =>
    [...groupBy(await groupsOfTarget(aws), ({ Tags }) => fromList(Tags)[CLUSTER_TAG] ?? "")]
      .filter(([name]) => name)
      .map(([name, groups]) => ({ name, state: stateOf(groups) })),
  );
