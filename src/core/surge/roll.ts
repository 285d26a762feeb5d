import type { Driver } from "../driver.ts";
import { type Live, refresh } from "../engine/observe.ts";
import { apiRetrySeconds, type KubeApi } from "../kube/api.ts";
import { listNodes, sharedNodeList } from "../kube/nodes.ts";
import { toDrain } from "../lifecycle/node-steps.ts";
import type { Observation } from "../lifecycle/observe-and-diff.ts";
import { drainer, type NodeSet } from "../roll/drainer.ts";
import { rolloutOf } from "../roll/rollout.ts";
import { taskGroup } from "../util/concurrency.ts";
import { quietly, type Run, task } from "../util/events.ts";
import { retry } from "../util/wait.ts";
import { fleetOf, onGroup } from "./fleet.ts";
import { type Roll, replacePool } from "./replace-pool.ts";
import { leaversOf, machineOf, nodesOfMachines, shrinkStep } from "./shrink.ts";
import { zonalVolumes } from "./volumes.ts";

interface Setting {
  /** New single machines are added to it. */
  built: Live[];
  toDelete: Live[];
}

interface Rolled {
  /** Whether any node was drained, or any pool made smaller. */
  hasMovedPods: boolean;
  /** Whether it made machines beyond those that were built. */
  hasGrown: boolean;
  /** What is still to be deleted. */
  left: Live[];
  /** Some pods can start only once that has gone. */
  awaitWorkloads(): Promise<void>;
}

/** Empties all nodes that go, at one pace: those of pools that are replaced, that shrink and that have left the file. */
export async function rollNodes(
  driver: Driver,
  api: KubeApi,
  { spec, resolved, replacements }: Observation,
  { built, toDelete }: Setting,
  outer: Run,
): Promise<Rolled> {
  const { cloud } = driver;
  const { shrinks = [], resources, pools, launchesOnDemand } = resolved;
  // An autoscaler may have added machines while the new ones came up.
  const leaving = await refresh(cloud, toDrain(driver, toDelete));
  if (leaving.length + shrinks.length + replacements.length === 0) {
    return { hasMovedPods: false, hasGrown: false, left: toDelete, awaitWorkloads: async () => {} };
  }
  const ask = <T>(read: () => Promise<T>) => retry(quietly(outer), apiRetrySeconds, read);
  const volumes = pools.some(({ zones }) => zones) ? await ask(() => zonalVolumes(api)) : [];
  const nodes = volumes.length > 0 ? await ask(() => listNodes(api)) : [];
  const leavers = shrinks.map((shrink) => leaversOf(driver, shrink, nodes, volumes));
  const nodesOn = (lives: Live[]) => lives.flatMap((live) => driver.nodesOn(live) ?? []);
  const shed = nodesOfMachines(driver, leavers.flat());

  const { signal, all } = taskGroup(outer.signal);
  const run = { ...outer, signal };
  const jobs: Promise<unknown>[] = [];
  const oldMachines = new Set<string>();
  const replaced: NodeSet = { includes: (node) => oldMachines.has(machineOf(driver, node)) };
  const roll: Roll = {
    ...{ driver, api, volumes, oldMachines, pools: replacements.length, nodes: sharedNodeList(api) },
    drainer: drainer(api, { ...spec, launchesOnDemand }, [...nodesOn(leaving), shed, replaced], run),
    drainSeconds: (pool) => rolloutOf(spec, pool).drainSeconds,
    // The first failure is thrown below.
    beside: (job) => jobs[jobs.push(all([job]).catch(() => {})) - 1] as Promise<unknown>,
  };

  const fleets = replacements.map((replacement) => ({
    replacement,
    fleet: fleetOf(cloud, replacement, resources, built, run),
  }));
  const replacing = all(
    fleets.map(({ replacement, fleet }) => {
      const title = `replace the nodes of ${replacement.pool}`;
      return task(run, { id: title, title }, (work) => replacePool(roll, replacement, fleet, work));
    }),
  );

  async function drainTheRest() {
    const others = leaving.filter(({ id }) => !replacements.some(({ old }) => old.some((live) => live.id === id)));
    // Their pods may need the room that the replaced pools have only at the end.
    if (replacements.some(({ size, surge, made }) => Math.max(surge, made) < size)) await replacing;
    await roll.drainer.drain([...nodesOn(others), shed], { asOne: true });
    const shrinking = shrinks.map((shrink, index) => {
      const live = built.find(({ id }) => id === shrink.live.id) ?? shrink.live;
      const ids = leavers[index]?.map(({ id }) => id) ?? [];
      const { action, name } = shrinkStep(shrink);
      return onGroup(cloud, live, run, `${action} ${name}`, (group, work) =>
        group.shrink(cloud.client, live, ids, shrink.props, work),
      );
    });
    await all(shrinking);
  }

  try {
    await all<unknown>([replacing, drainTheRest()]);
  } finally {
    await Promise.all(jobs);
  }
  signal.throwIfAborted();
  const deleted = fleets.flatMap(({ fleet }) => fleet.deleted.map(({ id }) => id));
  const left = toDelete.filter(({ id }) => !deleted.includes(id));
  return {
    hasMovedPods: true,
    hasGrown: (await replacing).some(Boolean),
    left,
    awaitWorkloads: roll.drainer.awaitWorkloads,
  };
}
