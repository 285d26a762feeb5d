import { poolOf, whyNotReady } from "../kube/nodes.ts";
import { groupBy } from "../util/collections.ts";
import type { SlipwayError } from "../util/error.ts";
import { DEADLOCK_MS, lacksNode, leavesNoWorker, type Situation, type Step } from "./next-step.ts";
import type { Obstacle } from "./pod.ts";
import { type RolloutSpec, rolloutOf } from "./rollout.ts";
import { notComingUp, timedOut, type Wait } from "./stall.ts";
import type { Workload } from "./workloads.ts";

/** Long enough for a registry's rate limit, or a dependency that is moving too, to pass. */
const FAILING_MS = 120_000;
/** Long enough for an autoscaler to add a node. */
const CROWDED_MS = 300_000;

/** Tells when a roll has waited long enough. */
export class Watchdog {
  private progressAt = 0;
  private restartedAt = 0;
  private seconds: number;
  private hasEmptied = false;
  /** By pool: how many Ready nodes stay once each that was emptied without room has its replacement. */
  private readonly expected = new Map<string | undefined, number>();

  constructor(private readonly spec: RolloutSpec) {
    this.seconds = rolloutOf(spec).drainSeconds;
  }

  progress(now: number): void {
    this.progressAt = now;
  }

  /** Machines have come or gone, so what held pods back before may no longer do so. */
  restart(now: number): void {
    [this.progressAt, this.restartedAt] = [now, now];
  }

  private ageOf = ({ since }: { since: number }, now: number) => now - Math.max(since, this.restartedAt);

  /** Whether the nodes that stay can never take all of its pods, so that waiting is of no use. */
  isLost(workload: Workload, { staying, view }: Situation): boolean {
    const { obstacle } = workload;
    if (obstacle?.kind === "conflict") return this.ageOf(obstacle, view.now) > DEADLOCK_MS;
    return obstacle?.kind === "pinned" || (lacksNode(workload) && leavesNoWorker(staying, this.spec));
  }

  whyStop({ view: { now }, staying, drains, done }: Step & Situation, waits: Wait[]): SlipwayError | undefined {
    const ready = groupBy(
      staying.filter((node) => !whyNotReady(node)),
      poolOf,
    );
    const readyIn = (pool?: string) => ready.get(pool)?.length ?? 0;
    for (const pool of done.flatMap(({ node, noRoom }) => (noRoom ? [poolOf(node)] : []))) {
      this.expected.set(pool, Math.max(this.expected.get(pool) ?? 0, readyIn(pool)) + 1);
    }
    this.hasEmptied ||= done.length > 0;
    const awaitsReplacement = [...this.expected].some(([pool, count]) => readyIn(pool) < count);

    // Where more room may still come, only `drainTimeout` ends the wait.
    const patience = ({ kind }: Obstacle) => {
      if (kind === "failing") return FAILING_MS;
      if (awaitsReplacement) return Infinity;
      if (kind === "misfit" && this.spec.launchesOnDemand) return CROWDED_MS;
      if (kind === "misfit" || kind === "pinned") return FAILING_MS;
      return this.hasEmptied && drains.length > 0 ? Infinity : CROWDED_MS;
    };
    for (const { workload } of waits) {
      const obstacle = workload?.obstacle;
      if (obstacle && this.ageOf(obstacle, now) > patience(obstacle)) return notComingUp({ ...workload, obstacle });
    }

    // One workload may span pools, so the most patient of them decides.
    const pools = [...groupBy(drains, ({ node }) => poolOf(node)).keys()];
    if (pools.length > 0) this.seconds = Math.max(...pools.map((pool) => rolloutOf(this.spec, pool).drainSeconds));
    return waits[0] && now - this.progressAt > this.seconds * 1000 ? timedOut(this.seconds, waits[0]) : undefined;
  }
}
