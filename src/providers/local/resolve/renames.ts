import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { CONTROL_PLANE, POOL_LABEL } from "../../../core/kube/nodes.ts";
import { type Likeness, renames } from "../../../core/plan/pool-size.ts";
import type { NodeSettings } from "../../../kubeadm/bootstrap/kubeadm-config.ts";
import type { LocalSpec } from "../fields.ts";
import { BOOTED_WITH_LABEL } from "../graph/facts.ts";
import type { Machine } from "../graph/machines.ts";
import { node } from "../kinds/node.ts";
import { poolOf } from "../observed.ts";

function likenessOf(name: string, { labels, taints }: Pick<NodeSettings, "labels" | "taints">): Likeness {
  const { [POOL_LABEL]: _, ...own } = labels;
  return { name, traits: [own, taints.map(({ key, value = "", effect }) => `${key}=${value}:${effect}`).sort()] };
}

/** By the name of each pool that still lacks nodes, that of the like pool which leaves the file. */
export function renamedPools(
  { pools }: LocalSpec,
  machines: Machine[],
  observed: readonly Live[],
): Map<string, string> {
  const nodes = liveOf(observed, node);
  const made = new Set(nodes.map(({ name }) => name));
  const lacking = new Map(machines.flatMap(({ name, pool, settings }) => (made.has(name) ? [] : [[pool, settings]])));
  const staying = new Set([CONTROL_PLANE, ...pools.map(({ name }) => name)]);
  const going = nodes.filter((live) => !staying.has(poolOf(live)));
  return renames(
    [...lacking].flatMap(([pool, settings]) => (pool === CONTROL_PLANE ? [] : likenessOf(pool, settings))),
    going.map((live) => likenessOf(poolOf(live), JSON.parse(live.props.labels?.[BOOTED_WITH_LABEL] as string))),
  );
}
