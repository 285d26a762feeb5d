import { type Live, liveOf } from "../../../core/engine/observe.ts";
import type { Access } from "../../../core/kube/api.ts";
import { CONTROL_PLANE_LABEL, isControlPlaneNode } from "../../../core/kube/nodes.ts";
import { type ApiHooks, awaitApi } from "../../../core/kube/reach.ts";
import { gather } from "../../../core/util/concurrency.ts";
import { type Run, task } from "../../../core/util/events.ts";
import { NotYet } from "../../../core/util/wait.ts";
import { awaitGroups } from "../await-groups.ts";
import type { Aws } from "../client/aws.ts";
import { gaveUp } from "../client/errors.ts";
import { awaitAws } from "../client/waiting.ts";
import { groupsIn } from "../groups.ts";
import { launchFailure, outputsOf, scalingGroupsWhere } from "../kinds/autoscaling/machines.ts";
import { listBalancers } from "../kinds/elb/load-balancer.ts";
import { targetGroup, targetsOf } from "../kinds/elb/target-group.ts";
import { apiFixes, ec2Access } from "./access.ts";
import { isControlPlane } from "./resolve/control-plane.ts";

const BOOT_MINUTES = 20;
/**
 * For how long a new load balancer's name may not work: a resolver that was asked too early remembers that there was
 * none, and control planes that are older look for new names for their certificates every five minutes.
 */
const NEW_NAME_SECONDS = 600;

/** Seen from AWS's side, so that a cluster which is not up yet is never taken for one that we cannot reach. */
async function apiIsServed(aws: Aws, built: readonly Live[]) {
  const [targets, [balancer]] = await Promise.all([
    targetsOf(aws, liveOf(built, targetGroup)[0]?.id),
    listBalancers(aws),
  ]);
  const { Code, Reason } = balancer?.State ?? {};
  if (Code === "failed") throw gaveUp(`the API's load balancer could not be set up: ${Reason}`);
  const isHealthy = targets.some(({ TargetHealth }) => TargetHealth?.State === "healthy");
  if (isHealthy && balancer && Code?.startsWith("active")) return balancer;

  const names = groupsIn(built).flatMap((group) => (isControlPlane(group) && group.outputs.scalingGroup) || []);
  const steps = await gather(await scalingGroupsWhere(aws, { AutoScalingGroupNames: names }), async (group) => {
    if (outputsOf(group).instanceIds.length > 0) return undefined;
    return (await launchFailure(aws, group.AutoScalingGroupName)) ?? "Auto Scaling is launching a machine";
  });
  const why = Code === "provisioning" ? "the load balancer is being set up" : "no control plane passes /readyz yet";
  return new NotYet([why, ...steps].join("; "));
}

async function awaitControlPlane(aws: Aws, built: readonly Live[], run: Run, hooks: ApiHooks): Promise<Access> {
  const { CreatedTime } = await task(run, { id: "control plane", title: "boot the control plane" }, (work) =>
    awaitAws(work, BOOT_MINUTES, () => apiIsServed(aws, built)),
  );
  const access = await ec2Access(aws, built);

  const left = NEW_NAME_SECONDS - (Date.now() - Number(CreatedTime)) / 1000;
  const retrySeconds = left > 60 ? { DNS: left, TLS: left } : {};
  try {
    await awaitApi(access, run, { ...hooks, fixes: apiFixes(built), retrySeconds });
    return access;
  } catch (error) {
    run.signal.throwIfAborted();
    // An address stays healthy for some checks after its machine has ended. Then the way there is not at fault.
    if (!((await apiIsServed(aws, built)) instanceof NotYet)) throw error;
    return awaitControlPlane(aws, built, run, hooks);
  }
}

/** Sees the API answer, every group Ready at its size, and DNS up. */
export async function awaitEc2Cluster(aws: Aws, built: readonly Live[], run: Run, hooks: ApiHooks): Promise<Access> {
  const access = await awaitControlPlane(aws, built, run, hooks);
  // A control plane's Node is Ready even if its scheduler refuses a flag. The next one must not be replaced then.
  await awaitGroups(aws, access, built, run, (node, group) =>
    isControlPlane(group) && !isControlPlaneNode(node)
      ? `it lacks the label ${CONTROL_PLANE_LABEL}, which ends its boot`
      : undefined,
  );
  return access;
}
