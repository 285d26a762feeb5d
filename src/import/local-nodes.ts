import { groupBy } from "../core/util/collections.ts";
import { type Draft, fingerprintOf, NONE, originsOf, type Value, valueIn } from "./draft.ts";
import { controlPlaneLabels } from "./importer.ts";
import { type NodeFields, noFields } from "./kubelet-flags.ts";
import type { Setting } from "./setting.ts";

// kind and k3d describe single nodes in containers.

/** Workers that are alike become one pool. Control planes share their settings, and have no taints of their own. */
export function localNodes(nodes: (NodeFields & { isWorker: boolean })[]): { controlPlane: Draft; pools: unknown } {
  const [workers, planes] = [nodes.filter(({ isWorker }) => isWorker), nodes.filter(({ isWorker }) => !isWorker)];
  const kinds = [...groupBy(workers, fingerprintOf).values()];
  const pools = kinds.map((alike, index) => {
    const { labels, taints, maxPods, kubelet } = alike[0] as NodeFields;
    return {
      name: kinds.length > 1 ? `worker-${index + 1}` : "worker",
      min: alike.length,
      labels,
      taints,
      maxPods,
      kubelet,
    };
  });
  const ofWorkers = new Set(pools.flatMap((pool) => originsOf(valueIn(pool) as Value)));
  const [first = noFields()] = planes;
  const ownOf = ({ maxPods, kubelet }: NodeFields) => ({ maxPods, kubelet });
  const ofFirst = new Set(originsOf(valueIn(ownOf(first)) as Value));
  for (const plane of planes) {
    const differing = fingerprintOf(ownOf(plane)) === fingerprintOf(ownOf(first)) ? [] : ownOf(plane);
    for (const setting of originsOf(valueIn([plane.taints, differing]) as Value)) {
      if (ofWorkers.has(setting) || ofFirst.has(setting)) continue;
      setting.lose(
        "add a pool with this setting: control planes are all alike, and are tainted while there are workers",
      );
    }
  }
  const labels = controlPlaneLabels(planes.map((plane) => plane.labels));
  return { controlPlane: { labels, ...ownOf(first) }, pools: pools.length > 0 ? pools : NONE };
}

export const API_ON_LOOPBACK = [
  "the API listens on 127.0.0.1 only, and not on every address of this machine",
  "from elsewhere, reach it through an SSH tunnel",
] as const;

interface Port {
  address?: string;
  host?: string;
  inner?: string;
  protocol?: string;
}

/** An entry of `local.ports`. */
export function portOf(mapping: Setting, { address, host, inner, protocol = "tcp" }: Port): unknown {
  if (inner === undefined) return mapping.lose("give it the port of the node", "it leads to no port");
  if (address === undefined) {
    const message = "ports listen on 127.0.0.1, and not on every address of this machine";
    mapping.note(message, "to let other machines in, put 0.0.0.0: before the port in local.ports");
  }
  const isAny = host === undefined || /^(0|-1)$/.test(host);
  if (isAny)
    mapping.note(`port ${inner} has the same number on this machine, and not a random one`, "edit it in local.ports");
  const start = address === undefined || address === "127.0.0.1" ? "" : `${address}:`;
  return mapping.as(
    `${start}${isAny ? inner : host}:${inner}${/^tcp$/i.test(protocol) ? "" : `/${protocol.toLowerCase()}`}`,
  );
}
