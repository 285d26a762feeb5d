import type { V1NodeSelectorRequirement, V1PodSpec, V1Toleration } from "@kubernetes/client-node";
import { meets } from "../kube/pods.ts";
import { type Amounts, amounts, RESOURCES } from "../kube/requests.ts";
import { sum } from "../util/collections.ts";

// Only what no scheduler could place counts as a shortage. Spread rules, and gaps that no pod fits, are left out.

/** Some like nodes that stay or are to come. */
export interface Place {
  count: number;
  /** On each of them. */
  free: Amounts;
  labels: Record<string, string>;
  taints: { key: string; value?: string; effect: string }[];
  /** Its kubelet and its cloud have still to add their labels. */
  isNew?: boolean;
}

/** A pod that has to move. */
export interface Mover extends Pick<V1PodSpec, "nodeSelector" | "tolerations" | "affinity"> {
  name: string;
  requests: Amounts;
}

export interface Shortage {
  resource: keyof Amounts;
  needed: number;
  free: number;
  pods: Mover[];
}

export const tolerates = ({ key, operator, value = "", effect }: V1Toleration, taint: Place["taints"][number]) =>
  (!effect || effect === taint.effect) &&
  (!key || key === taint.key) &&
  (operator === "Exists" || value === (taint.value ?? ""));

/** Those of a new node that cannot be known yet. It never has an old node's name. */
const isSetAtBoot = (key: string) =>
  /(kubernetes\.io|k8s\.(io|aws)|amazonaws\.com|azure\.com)\/(?!hostname$)/.test(key);

function admits({ labels, taints, isNew }: Place, { nodeSelector = {}, tolerations = [], affinity }: Mover): boolean {
  const holds = (requirement: V1NodeSelectorRequirement) =>
    (isNew && isSetAtBoot(requirement.key)) || meets(requirement, labels);
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return (
    taints.every(
      (taint) => taint.effect === "PreferNoSchedule" || tolerations.some((each) => tolerates(each, taint)),
    ) &&
    Object.entries(nodeSelector).every(([key, value]) => holds({ key, operator: "In", values: [value] })) &&
    (terms?.some(({ matchExpressions = [], matchFields }) => !matchFields && matchExpressions.every(holds)) ?? true)
  );
}

/** Pure. A pod that no place admits could never move, however much room there were, so it does not count. */
export function shortageOf(movers: readonly Mover[], places: readonly Place[]): Shortage | undefined {
  const byRules = new Map<string, Mover[]>();
  for (const pod of movers) {
    const rules = JSON.stringify([pod.nodeSelector, pod.tolerations, pod.affinity?.nodeAffinity]);
    byRules
      .set(rules, byRules.get(rules) ?? [])
      .get(rules)
      ?.push(pod);
  }
  const classes = [...byRules.values()]
    .map((pods) => ({
      pods,
      open: new Set(places.filter((place) => place.count > 0 && admits(place, pods[0] as Mover))),
    }))
    .filter(({ open }) => open.size > 0);

  // The pods that have only a certain set of places have to fit into it together.
  for (const set of [...classes.map(({ open }) => open), new Set(classes.flatMap(({ open }) => [...open]))]) {
    const pods = classes.flatMap(({ pods, open }) => ([...open].every((place) => set.has(place)) ? pods : []));
    const free = amounts((resource) => sum([...set].map(({ count, free }) => count * Math.max(0, free[resource]))));
    const needed = amounts((resource) => sum(pods.map(({ requests }) => requests[resource])));
    const resource = RESOURCES.find((each) => exceeds(needed[each], free[each]));
    if (resource) return { resource, needed: needed[resource], free: free[resource], pods };
  }
  for (const { pods, open } of classes) {
    const most = amounts((resource) => Math.max(0, ...[...open].map(({ free }) => free[resource])));
    for (const pod of pods) {
      const resource = RESOURCES.find((each) => exceeds(pod.requests[each], most[each]));
      if (resource) return { resource, needed: pod.requests[resource], free: most[resource], pods: [pod] };
    }
  }
  return undefined;
}

/** Sums of thousandths of a core are not exact. */
const exceeds = (needed: number, free: number) => needed > free + 1e-6;
