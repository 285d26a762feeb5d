import type { V1Pod } from "@kubernetes/client-node";
import { overruled, TOO_LITTLE_ROOM } from "../checks/ignore.ts";
import type { Driver } from "../driver.ts";
import { removalsOf } from "../engine/converge.ts";
import type { KubeApi } from "../kube/api.ts";
import { list } from "../kube/list.ts";
import { listNodes, type Node, poolOf as poolNameOf } from "../kube/nodes.ts";
import { isEnding } from "../kube/pods.ts";
import { type Amounts, amounts, requestsOf } from "../kube/requests.ts";
import type { Observation } from "../lifecycle/observe-and-diff.ts";
import { hasAddon } from "../spec/spec.ts";
import { sum } from "../util/collections.ts";
import type { Finding } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { type Mover, type Shortage, shortageOf } from "./fit.ts";
import { placeIn, placeOn } from "./places.ts";
import { tiedToGroups } from "./tied.ts";

/** A DaemonSet's pods and static ones end with their node, nothing makes a bare one again, and a Job's can wait. */
const NEEDS_NO_PLACE = [undefined, "DaemonSet", "Node", "Job"];

function summaryOf(pod: V1Pod) {
  const { metadata, spec, status } = pod;
  if (!spec?.nodeName || isEnding(pod) || ["Succeeded", "Failed"].includes(status?.phase ?? "")) return undefined;
  const { nodeName, nodeSelector, tolerations, affinity } = spec;
  const mover: Mover = {
    ...{ nodeSelector, tolerations, affinity },
    name: `${metadata?.namespace}/${metadata?.name}`,
    requests: requestsOf(pod),
  };
  return {
    ...mover,
    nodeName,
    moves: !NEEDS_NO_PLACE.includes(metadata?.ownerReferences?.find(({ controller }) => controller)?.kind),
    scaler: /cluster-autoscaler|karpenter/.exec(spec.containers?.map(({ image }) => image).join() ?? "")?.[0],
  };
}

const MOST_NAMED = 5;

const IN_WORDS: Record<keyof Amounts, (amount: number) => string> = {
  cpu: (cores) => `${Number(cores.toFixed(2))} CPUs`,
  memory: (bytes) => `${Number((bytes / 2 ** 30).toFixed(2))} GiB of memory`,
  pods: (count) => `${count} places for pods`,
};

function findingOf({ resource, needed, free, pods }: Shortage): Finding {
  const say = IN_WORDS[resource];
  const who = pods.length === 1 ? "a pod that has to move asks" : `${pods.length} pods that have to move ask`;
  return {
    rule: TOO_LITTLE_ROOM,
    severity: "error",
    path: "pools",
    message: `${who} for ${say(needed)}, and at most ${say(free)} would be free where ${pods.length === 1 ? "it" : "they"} may run`,
    evidence: pods
      .toSorted((a, b) => b.requests[resource] - a.requests[resource])
      .slice(0, MOST_NAMED)
      .map(({ name, requests }) => (resource === "pods" ? name : `${name} asks for ${say(requests[resource])}`)),
    fix: "give a pool that these pods can use more or larger nodes, as with `desired`; or first scale their workloads down",
  };
}

/** Refuses an edit whose drains would leave pods with no node that they select, or no room even once every autoscaled pool is at its `max`. */
export async function lackOfRoom(driver: Driver, found: Observation, api: KubeApi, run: Run): Promise<Finding[]> {
  const { spec, resolved } = found;
  const going = removalsOf(driver.cloud, found.diff).late.flatMap((live) => driver.nodesOn(live) ?? []);
  if (going.length === 0 && !resolved.shrinks?.length) return [];
  const [nodes, pods] = await Promise.all([listNodes(api), list(api, "/api/v1/pods", { keep: summaryOf })]);
  const old = found.replacements.flatMap((each) => each.old.flatMap((live) => driver.nodesOn(live) ?? []));
  const replaced = nodes.filter((node) => old.some((host) => host.includes(node)));
  const tied = await overruled(tiedToGroups(pods, replaced, resolved.groupLabels ?? []), spec, run);
  const scalers = new Set(pods.map(({ scaler }) => scaler));
  // Karpenter makes whatever nodes the pods need. A cloud may run it out of sight.
  if (
    resolved.launchesOnDemand ||
    scalers.has("karpenter") ||
    nodes.some(({ metadata }) => metadata.labels?.["karpenter.sh/nodepool"])
  )
    return tied;

  const podsOn = new Map(nodes.map(({ metadata }) => [metadata.name, [] as typeof pods]));
  for (const pod of pods) podsOn.get(pod.nodeName)?.push(pod);
  const on = (node: Node) => podsOn.get(node.metadata.name) ?? [];
  const poolOf = (node: Node) => spec.pools.find(({ name }) => name === poolNameOf(node));
  const leaving = new Set(nodes.filter((node) => going.some((host) => host.includes(node))));

  const coming = spec.pools.map((pool) => {
    const { size = 0, scalesItself } = resolved.pools.find(({ name }) => name === pool.name) ?? {};
    const grows = scalesItself || hasAddon(spec, "autoscaler") || scalers.has("cluster-autoscaler");
    const own = nodes.filter((node) => poolOf(node) === pool && !leaving.has(node));
    const most = grows ? pool.max : size;
    // Which nodes a shrink takes makes no difference to the sums.
    if (resolved.shrinks?.some((each) => each.pool === pool.name)) {
      for (const node of own.toSorted((a, b) => on(b).length - on(a).length).slice(most)) leaving.add(node);
    }
    return placeIn(pool, Math.max(0, most - own.length), spec, nodes);
  });
  const usedOn = (node: Node) => amounts((resource) => sum(on(node).map(({ requests }) => requests[resource])));
  const staying = nodes.filter((node) => !leaving.has(node)).map((node) => placeOn(node, usedOn(node), poolOf(node)));
  const shortage = shortageOf(
    [...leaving].flatMap(on).filter(({ moves }) => moves),
    [...staying, ...coming],
  );
  return [...tied, ...(shortage ? await overruled([findingOf(shortage)], spec, run) : [])];
}
