import { awaitProbes } from "../../../core/doctor/probes/await.ts";
import { type Live, liveOf, observe } from "../../../core/engine/observe.ts";
import { type Access, kubeApi } from "../../../core/kube/api.ts";
import { listNodes, whyNotReady } from "../../../core/kube/nodes.ts";
import { type ApiHooks, awaitApi, despiteApiFailures } from "../../../core/kube/reach.ts";
import { type Run, task } from "../../../core/util/events.ts";
import { NotYet, waitUntil } from "../../../core/util/wait.ts";
import type { Azure } from "../client/azure.ts";
import { cluster } from "../kinds/cluster.ts";
import { pool, runsIn } from "../kinds/pool.ts";
import { aksAccess, apiFixes } from "./access.ts";

/** AKS reports a pool as done only once its nodes have joined, so little is left to wait for. */
const SECONDS = 600;
/** Azure documents five minutes for a new role assignment to count, and two for a new allow-list. */
const LAG_SECONDS = { authorisation: 360, "the connection": 120 };
const SIZES_KEEP_MS = 5000;

/** Sees the API answer, each pool Ready at its size, and DNS up. */
export async function awaitAksCluster(
  azure: Azure,
  built: readonly Live[],
  run: Run,
  hooks: ApiHooks,
): Promise<Access> {
  // A list may not yet show a cluster that has just been made.
  const current = [...(await observe({ client: azure, kinds: [cluster] })), ...built];
  const access = await aksAccess(azure, current);

  const api = kubeApi(access, run.signal);
  const isRestricted = liveOf(current, cluster)[0]?.props["apiServerAccessProfile.authorizedIPRanges"]?.length;
  const lag = isRestricted ? LAG_SECONDS : { authorisation: LAG_SECONDS.authorisation };
  await awaitApi(access, run, { ...hooks, fixes: apiFixes(azure, current), retrySeconds: lag });

  // The autoscaler, or a shrink, may have changed a size.
  const lookAtPools = async () => ({
    at: performance.now(),
    pools: liveOf(await observe({ client: azure, kinds: [pool] }), pool).filter(({ id }) =>
      built.some((live) => live.id === id),
    ),
  });
  let latest = await lookAtPools();
  const nodesAreReady = async () => {
    if (performance.now() - latest.at > SIZES_KEEP_MS) latest = await lookAtPools();
    const nodes = await listNodes(api);
    const lacks = latest.pools.flatMap((each) => {
      const members = nodes.filter((node) => runsIn(node, each));
      const unwell = members.filter((node) => whyNotReady(node));
      const ready = members.length - unwell.length;
      const why = unwell[0] ? `${unwell[0].metadata.name}: ${whyNotReady(unwell[0])}` : "the others have not joined";
      // The autoscaler may still have to reach a new minimum.
      const size = Math.max(each.outputs.size, each.props.minCount ?? 0);
      return ready >= size ? [] : `${ready} of ${size} nodes of ${each.name} are Ready; ${why}`;
    });
    return lacks.length === 0 || new NotYet(lacks.join("; "));
  };
  await task(run, { id: "nodes", title: "nodes" }, (work) =>
    waitUntil(work, SECONDS, despiteApiFailures(nodesAreReady)),
  );

  await awaitProbes(access, run, SECONDS, (node) => latest.pools.some((each) => runsIn(node, each)));
  return access;
}
