import { isControlPlaneNode, type Node, poolOf, whyNotReady } from "../kube/nodes.ts";
import { groupBy, sum } from "../util/collections.ts";
import { balance } from "./balancers.ts";
import { type Marks, type Moving, marksOf } from "./marks.ts";
import { type Allowance, counts, pace } from "./pace.ts";
import { nameOf, type Pod } from "./pod.ts";
import { type RolloutSpec, rolloutOf } from "./rollout.ts";
import type { View } from "./view.ts";
import { isWhole, type Workload } from "./workloads.ts";

/** A node that is being emptied. */
export interface Drain {
  node: Node;
  noRoom?: boolean;
  asOne?: boolean;
  moving: Moving;
  /** Those that have still to leave it or to end. */
  pods: Pod[];
  hasEvicted?: boolean;
  emptySince?: number;
}

export interface Situation {
  view: View;
  spec: RolloutSpec;
  workloads: ReadonlyMap<string, Workload>;
  /** In the order in which they should become empty. */
  drains: Drain[];
  /** The other nodes: those whose turn is still to come, those that are empty but still there, and those that stay. */
  waiting: Node[];
  emptied: Node[];
  staying: Node[];
  /** When the API last refused to evict a pod. */
  refusedAt(pod: Pod): number;
}

export interface Step {
  marks: [Node, Marks][];
  /** Each workload's in turn, until the API refuses one. */
  evictions: { pods: Pod[]; isolates?: boolean }[];
  /** Those whose machines may go. */
  done: Drain[];
  /** What the others wait for. `workload` is the cause, and a wait that `ends` does so by itself. */
  waits: { node: Node; reason: string; workload?: Workload; ends?: boolean }[];
  /** Pods cannot start until the machines of emptied nodes have gone. */
  needsRoom: boolean;
}

/** The scheduler tries a pod again within seconds of a change that could help it. */
export const DEADLOCK_MS = 15_000;
/** A volume that is still mounted when its machine ends is not attached elsewhere for minutes. */
const UNMOUNT_MS = 30_000;
/** In one step, so that the look that they follow from is still true of the last. */
const MOST_EVICTIONS = 500;

export const lacksNode = ({ obstacle }: Workload): boolean => obstacle !== undefined && obstacle.kind !== "failing";

/** Whether pods will have no place but on these nodes, and these are no place for them. */
export const leavesNoWorker = (nodes: Node[], { launchesOnDemand }: RolloutSpec): boolean =>
  !launchesOnDemand && nodes.every(isControlPlaneNode);

export const describe = ({ key, available, desired, obstacle }: Workload): string =>
  `waiting for ${key}, which has ${available} of ${desired} pods Ready${obstacle ? `: ${obstacle.message}` : ""}`;

/** The pools whose new nodes have yet to show that they can run a pod. */
function poolsOnTrial({ workloads, drains, staying }: Situation): Set<string | undefined> {
  const all = [...workloads.values()];
  const hosts = new Set(all.flatMap(({ pods }) => pods.flatMap((pod) => (counts(pod) ? pod.node : []))));
  const successors = groupBy(staying, poolOf);
  const hasPassed = (pool?: string) =>
    successors.get(pool)?.some(({ metadata }) => hosts.has(metadata.name)) ?? all.some(({ isProven }) => isProven);
  const pools = new Set(drains.flatMap(({ node, noRoom }) => (noRoom ? [] : [poolOf(node)])));
  return new Set([...pools].filter((pool) => !hasPassed(pool)));
}

/** Pure: all that a roll does next. */
export function nextStep(situation: Situation): Step {
  const { view, spec, workloads, drains, waiting, emptied, staying, refusedAt } = situation;
  const { now } = view;
  const onTrial = poolsOnTrial(situation);
  const hasNoRoom = ({ noRoom }: Drain) => noRoom || leavesNoWorker(staying, spec);
  const drainOf = new Map(
    drains.map((drain, order) => [drain.node.metadata.name as string | undefined, { drain, order }]),
  );
  const toEvict = new Set(drains.flatMap(({ pods }) => pods.filter(({ isEnding }) => !isEnding)));

  /** Its successors wait for an old node to go: it is in their way, or a new one can come only in its place. */
  const isDeadlocked = ({ obstacle }: Workload) =>
    now - (obstacle?.since ?? now) >= DEADLOCK_MS &&
    (obstacle?.kind === "conflict" || (obstacle?.kind === "full" && waiting.length > 0 && onTrial.size === 0));

  /** A workload gives up no more than these nodes' share of it, so one that does not come back stops the roll. */
  function forcing(workload: Workload, hosts: Drain[]): Allowance["forced"] {
    if (!lacksNode(workload)) return undefined;
    const roomless = hosts.filter(hasNoRoom);
    const isStuck = roomless.length === 0 && isDeadlocked(workload);
    // A topology spread counts a cordoned node for as long as it is there.
    const isSpread = workload.obstacle?.message.includes("topology spread") && hosts.every(({ asOne }) => asOne);
    const forced = !isStuck ? roomless : isSpread ? hosts : hosts.slice(0, emptied.length === 0 ? 1 : 0);
    if (forced.length === 0) return undefined;
    const floor =
      isStuck && isSpread ? 1 : workload.target - sum(forced.map(({ moving }) => moving[workload.key]?.[1] ?? 0));
    return { nodes: new Set(forced.map(({ node }) => node.metadata.name)), floor: Math.max(floor, isStuck ? 1 : 0) };
  }

  const paced = [...workloads.values()].flatMap((workload) => {
    const leaving = workload.pods.filter((pod) => toEvict.has(pod));
    if (leaving.length === 0) return [];
    const at = (pod: Pod) => drainOf.get(pod.node) as { drain: Drain; order: number };
    // A pod that no load balancer reaches any more is the one that can be spared.
    const isReached = (pod: Pod) => Number(pod.services.length > 0 && !marksOf(at(pod).drain.node).excludedAt);
    const hosts = [...new Set(leaving.sort((a, b) => at(a).order - at(b).order).map((pod) => at(pod).drain))];
    leaving.sort((a, b) => isReached(a) - isReached(b) || refusedAt(a) - refusedAt(b));
    const settings = [...new Set(hosts.map(({ node }) => poolOf(node)))].map((pool) => rolloutOf(spec, pool));
    const maxUnavailable = (pods: number) => Math.min(...settings.map((each) => each.maxUnavailable(pods)));
    const allowed = pace(workload, leaving, { maxUnavailable, forced: forcing(workload, hosts) });
    return { ...allowed, workload, hosts: new Set(hosts), held: leaving.length - allowed.pods.length };
  });

  const moved = [...workloads.values()].filter(({ movingSince }) => movingSince !== undefined);
  const failsTrial = ({ isProven, obstacle }: Workload) =>
    !isProven && (obstacle?.kind === "failing" || (obstacle?.kind === "misfit" && !drains.some(hasNoRoom)));
  // Nothing else moves, and no node goes, until it comes up or the roll stops.
  const failed = moved.find(failsTrial);
  // What has no second pod waits for the trial's result, as long as others wait for that too, and not for it to move.
  const isSparing =
    onTrial.size > 0 &&
    paced.some(({ held, pods, workload }) => held > 0 && (pods[0] || !(isWhole(workload) || isDeadlocked(workload))));
  const loners = isSparing ? [] : [...toEvict].filter(({ role }) => role !== "replica");
  let count = 0;
  const evictions = [
    ...paced.filter(({ pods, workload }) => pods.length > 0 && !(isSparing && workload.desired === 1)),
    ...loners.map((pod) => ({ pods: [pod] })),
  ]
    .sort((a, b) => refusedAt(a.pods[0] as Pod) - refusedAt(b.pods[0] as Pod))
    .filter(({ pods }) => {
      count += pods.length;
      return !failed && count - pods.length < MOST_EVICTIONS;
    });

  const evicting = new Set(evictions.flatMap(({ pods }) => pods.map(({ node }) => node)));
  const begun = drains
    .filter(({ node, pods, hasEvicted }) => hasEvicted || pods.length === 0 || evicting.has(node.metadata.name))
    .map(({ node, pods }) => ({ node, isEmpty: pods.length === 0 }));
  const balanced = balance(view, begun, rolloutOf(spec).maxUnavailable);
  const pacing = new Map(paced.map((each) => [each.workload, each]));

  function waitsOf(drain: Drain): Step["waits"] {
    const { node, pods, moving, emptySince = now } = drain;
    // On a node that does not answer, a pod ends only with the machine.
    const endsWithNode = (pod: Pod) => pod.isEnding && pod.node === node.metadata.name && whyNotReady(node);
    const isExcused = (workload: Workload) =>
      workload.pods.some(endsWithNode) ||
      workload.obstacle?.kind === "pinned" ||
      (lacksNode(workload) && hasNoRoom(drain)) ||
      isDeadlocked(workload);
    const isAwaited = (workload: Workload) =>
      pacing.get(workload)?.hosts.has(drain) || !(isWhole(workload) || workload.isProven || isExcused(workload));
    const awaited = failed
      ? [failed]
      : Object.keys(moving)
          .flatMap((key) => workloads.get(key) ?? [])
          .filter(isAwaited);
    const names = pods.slice(0, 3).map(nameOf).join(", ");
    const isMounted = node.status?.volumesInUse?.length && now - emptySince < UNMOUNT_MS && !whyNotReady(node);
    const passing = balanced.waits.get(node.metadata.name) ?? (isMounted && "waiting for volumes to be unmounted");
    return [
      ...awaited.map((workload) => ({ node, workload, reason: pacing.get(workload)?.reason ?? describe(workload) })),
      ...(pods.length > 0 ? [{ node, reason: `waiting for ${names} to end` }] : []),
      ...(passing ? [{ node, reason: passing, ends: true }] : []),
    ];
  }

  const waits = drains.map(waitsOf);
  const needsOldNodes = moved.some(({ obstacle }) => obstacle?.kind === "conflict");
  return {
    marks: [
      ...drains.map(({ node, moving }): [Node, Marks] => {
        const { excludedAt = balanced.exclude.has(node.metadata.name) ? now : undefined, isAvoided } = marksOf(node);
        return [node, { cordon: "drain", moving, excludedAt, isAvoided }];
      }),
      // Pods avoid these, but may use them: a cordon would leave the cluster only its surge to schedule on.
      ...waiting.map((node): [Node, Marks] => {
        const had = marksOf(node);
        const trial = onTrial.has(poolOf(node)) && !needsOldNodes ? "trial" : undefined;
        return [node, { ...had, isAvoided: true, cordon: had.cordon === "drain" ? had.cordon : trial }];
      }),
    ],
    evictions,
    done: drains.filter((_, index) => waits[index]?.length === 0),
    waits: waits.flat(),
    needsRoom: moved.some(isDeadlocked) || emptied.some((node) => whyNotReady(node)),
  };
}
