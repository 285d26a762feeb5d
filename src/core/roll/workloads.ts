import { groupBy, sum } from "../util/collections.ts";
import { registeredAt, WARM_MS, watchedByBalancers } from "./balancers.ts";
import type { Moving } from "./marks.ts";
import { nameOf, type Obstacle, type Pod } from "./pod.ts";
import type { Controller, View } from "./view.ts";

/** The pods under one top owner, and what the roll has learnt of them. */
export interface Workload {
  /** As "Deployment shop/api". */
  key: string;
  pods: Pod[];
  desired: number;
  /** Its pods that are Ready, have been so for long enough, and stay. */
  available: number;
  /** How many available pods it is to get back to: fewer than `desired` if it was sick before. */
  target: number;
  /** A controller of Kubernetes' own says how many pods it wants. */
  isSized: boolean;
  isOrdered: boolean;
  /** Some pods are starting that may yet make it whole. */
  isStarting: boolean;
  /** When it was first seen at this size, or last seen waiting for a pod to end. */
  seenAt: number;
  /** When the drain of one of its nodes began. */
  movingSince?: number;
  /** A successor has come up on a node that stays. */
  isProven: boolean;
  /** Why it is below its target, if more than time is lacking. The message is a whole clause. */
  obstacle?: Obstacle & { since: number; pod?: Pod };
}

/** How long pods that we did not evict are given to start, before their workload counts as sick. */
const STARTING_MS = 90_000;
/** An unknown controller that creates no replacement pod for this long does not want one. */
const UNWANTED_MS = 60_000;

export const isWhole = ({ available, target }: Workload): boolean => available >= target;

function desiredOf(controllers: Controller[]): number {
  const active = controllers.filter(({ replicas }) => replicas > 0);
  return (
    active.find(({ totalReplicas }) => totalReplicas)?.totalReplicas ?? sum(active.map(({ replicas }) => replicas))
  );
}

/** The newest pods are the successors. An older one may have been sick all along. */
function obstacleOf(
  key: string,
  unready: Pod[],
  isLacking: boolean,
): Omit<NonNullable<Workload["obstacle"]>, "since"> | undefined {
  const newest = unready.reduce((latest, { createdAt }) => Math.max(latest, createdAt), 0);
  const successors = unready.filter(({ createdAt }) => createdAt === newest);
  const [pod] = successors;
  if (pod?.obstacle && successors.every(({ obstacle }) => obstacle)) {
    return { kind: pod.obstacle.kind, message: `pod ${nameOf(pod)} ${pod.obstacle.message}`, pod };
  }
  return isLacking && !pod ? { kind: "failing", message: `${key} creates no replacement pod` } : undefined;
}

/** Pure. `before` is the last answer, and `staying` has the names of the nodes that stay. */
export function workloadsOf(
  view: View,
  before: ReadonlyMap<string, Workload>,
  staying: ReadonlySet<string | undefined>,
  records: readonly Moving[],
): Map<string, Workload> {
  const { now } = view;
  const controllers = groupBy(view.controllers, ({ workload }) => workload);
  const owners = new Map(view.controllers.map((controller) => [controller.key, controller]));
  const replicas = view.pods.filter(({ role }) => role === "replica");
  const grouped = groupBy(replicas, ({ owner = "" }) => owners.get(owner)?.workload ?? owner);
  const balanced = watchedByBalancers(view);
  const promised = new Map<string, number>();
  for (const [key, [target]] of records.flatMap((moving) => Object.entries(moving))) {
    promised.set(key, Math.max(target, promised.get(key) ?? 0));
  }

  const registered = new Map(view.nodes.map((node) => [node.metadata.name, registeredAt(node)]));

  function isAvailable({ readySince = Infinity, settleMs, owner = "", node = "", services }: Pod): boolean {
    const isCold = now - Math.max(readySince, registered.get(node) ?? 0) < WARM_MS;
    if (isCold && services.some((service) => balanced.has(service))) return false;
    return now - readySince >= Math.max(settleMs, owners.get(owner)?.minReadyMs ?? 0);
  }

  function workloadOf(key: string): Workload {
    const [pods, own, last] = [grouped.get(key) ?? [], controllers.get(key), before.get(key)];
    const live = pods.filter(({ isEnding, isIsolated }) => !isEnding && !isIsolated);
    const [available, unready] = [live.filter(isAvailable), live.filter((pod) => !isAvailable(pod))];
    const movingSince = last?.movingSince ?? (promised.has(key) ? now : undefined);
    const owed = last?.movingSince === undefined ? (promised.get(key) ?? 0) : last.target;
    const isUnwanted =
      last?.isSized || (last?.obstacle && !last.obstacle.pod && now - last.obstacle.since > UNWANTED_MS);
    const desired = own ? desiredOf(own) : Math.max(live.length, isUnwanted ? 0 : owed);
    const target = Math.min(desired, Math.max(owed, available.length));

    // A StatefulSet's successor is made only once its predecessor has ended.
    const isLacking = live.length < desired;
    const isEnding = isLacking && pods.some((pod) => pod.isEnding);
    const seenAt = last && desired <= last.desired && !isEnding ? last.seenAt : now;
    const obstacle = available.length < target && !isEnding ? obstacleOf(key, unready, isLacking) : undefined;
    const isYoung = ({ obstacle, scheduledAt = now }: Pod) => !obstacle && now - scheduledAt < STARTING_MS;
    const isSuccessor = ({ node, readySince = 0 }: Pod) => staying.has(node) && readySince > (movingSince ?? now);
    return {
      ...{ key, pods, desired, available: available.length, target, seenAt, movingSince },
      isSized: own !== undefined,
      isOrdered: own?.some(({ isOrdered }) => isOrdered) ?? false,
      isStarting: now - seenAt < STARTING_MS && (isLacking || unready.some(isYoung)),
      isProven: last?.isProven || available.some(isSuccessor),
      obstacle: obstacle && { ...obstacle, since: last?.obstacle?.kind === obstacle.kind ? last.obstacle.since : now },
    };
  }

  // Between a pod and its successor, a workload may have none.
  const moving = [...before.values()].flatMap(({ key, movingSince }) => (movingSince === undefined ? [] : key));
  return new Map([...new Set([...grouped.keys(), ...moving, ...promised.keys()])].map((key) => [key, workloadOf(key)]));
}
