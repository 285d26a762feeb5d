import { nameOf, type Pod } from "./pod.ts";
import { isWhole, type Workload } from "./workloads.ts";

export interface Allowance {
  maxUnavailable(pods: number): number;
  /** Where successors have nowhere to go: these nodes are emptied all the same, down to this many available pods. */
  forced?: { nodes: ReadonlySet<string | undefined>; floor: number };
}

export interface Pace {
  /** Those that may go now. */
  pods: Pod[];
  /** The Ready ones are to be isolated, and evicted only once their successors are Ready. */
  isolates?: boolean;
  /** Why the others have to wait, if the workload's own numbers do not say. */
  reason?: string;
}

const ordinalOf = ({ name }: Pod) => Number(name.slice(name.lastIndexOf("-") + 1));

/** Whether evicting it takes an available pod from its workload. */
export const counts = ({ readySince, isIsolated }: Pod): boolean => readySince !== undefined && !isIsolated;

/** Members of a database stand in for one another only one at a time, whichever controller makes them. */
const goesSingly = ({ key, isSized, pods }: Workload) =>
  key.startsWith("StatefulSet ") || (!isSized && pods.some(({ hasClaims }) => hasClaims));

/** Only a Deployment's pod can go on serving beside its successor, and only if they share nothing. */
const canBeIsolated = ({ templateHash, hasClaims, pinnedBy }: Pod) => Boolean(templateHash) && !hasClaims && !pinnedBy;

/** Whether it already lacks a pod, and has to do without this Ready one too while it moves. That can cost a quorum. */
export const losesMore = (workload: Workload, pod: Pod): boolean =>
  counts(pod) && goesSingly(workload) && workload.pods.filter(counts).length < workload.desired;

/** The pod that would keep an ordered StatefulSet from making this one again. */
const blockerOf = ({ isOrdered, pods }: Workload, pod: Pod) =>
  isOrdered ? pods.find((other) => other.readySince === undefined && ordinalOf(other) < ordinalOf(pod)) : undefined;

/**
 * Pure. Which of a workload's `leaving` pods may go now. A healthy workload keeps all but `maxUnavailable` of its pods
 * available. One that was below that before goes one pod at a time, and a Deployment then gets each successor first.
 */
export function pace(workload: Workload, leaving: readonly Pod[], { maxUnavailable, forced }: Allowance): Pace {
  const { desired, available, pods } = workload;
  const isSingle = goesSingly(workload);
  const floor = desired - (isSingle ? 1 : maxUnavailable(desired));
  const unready = leaving.filter((pod) => pod.readySince === undefined);
  const ready = leaving.filter(counts);

  // What a rollout has beyond its size, its own controller is about to take away.
  const spare = (least: number) => Math.max(0, Math.min(available, desired) - least);

  if (forced) {
    const pressed = leaving.filter((pod) => forced.nodes.has(pod.node));
    const going = [...pressed.filter((pod) => !counts(pod)), ...pressed.filter(counts).slice(0, spare(forced.floor))];
    if (going.length > 0) return { pods: going };
  }
  const ending = isSingle && available < desired && pods.find(({ isEnding }) => isEnding);
  if (ending) return { pods: [], reason: `waiting for ${nameOf(ending)} to end on ${ending.node}` };
  if (isSingle && unready.length > 0) return { pods: unready.slice(0, 1) };

  const free = [...unready, ...leaving.filter((pod) => pod.isIsolated && pod.readySince && isWhole(workload))];
  if (spare(floor) > 0) return { pods: [...free, ...ready.slice(0, spare(floor))] };
  if (free.length > 0 || !isWhole(workload) || workload.isStarting || available === 0) return { pods: free };

  // It was sick before the roll, and will not get better by waiting.
  const next = ready.find((pod) => !blockerOf(workload, pod));
  if (next) return { pods: [next], isolates: canBeIsolated(next) };
  const blocker = ready[0] && blockerOf(workload, ready[0]);
  return {
    pods: [],
    reason: blocker && `${workload.key} would make no successor while ${nameOf(blocker)} is not Ready`,
  };
}
