import type { Rollout, Spec } from "../spec/spec.ts";

export type RolloutSpec = Pick<Spec, "rollout"> & {
  pools: readonly { name: string; rollout?: Rollout }[];
  /** The cloud launches a node for any pod that has none. */
  launchesOnDemand?: boolean;
};

/** What the file writes for a pool, on it or at the top. A pool that the file lacks has the top's, as do control planes. */
export const writtenRollout = (spec: RolloutSpec, pool?: string): Rollout => ({
  ...spec.rollout,
  ...spec.pools.find(({ name }) => name === pool)?.rollout,
});

const countOf = (amount: string, total: number, round: (exact: number) => number) =>
  amount.endsWith("%") ? round((Number.parseInt(amount, 10) * total) / 100) : Number(amount);

const UNITS: Record<string, number> = { h: 3600, m: 60, s: 1 };

const secondsOf = (duration: string) =>
  [...duration.matchAll(/(\d+)(\D)/g)].reduce(
    (all, [, count, unit = ""]) => all + Number(count) * (UNITS[unit] ?? 0),
    0,
  );

/** The settings that hold for a pool. Percentages round as in a Deployment: the surge up, the unavailable down. */
export function rolloutOf(spec: RolloutSpec, pool?: string) {
  const { surge, maxUnavailable = "25%", drainTimeout = "30m" } = writtenRollout(spec, pool);
  return {
    surge: (nodes: number) => (surge ? countOf(surge, nodes, Math.ceil) : Math.max(10, Math.ceil(nodes / 3))),
    maxUnavailable: (pods: number) => Math.max(1, countOf(maxUnavailable, pods, Math.floor)),
    drainSeconds: secondsOf(drainTimeout),
  };
}
