import { setTimeout as sleep } from "node:timers/promises";
import type { Cause } from "../doctor/chain.ts";
import type { ChainLink } from "../doctor/diagnosis.ts";
import type { Driver } from "../driver.ts";
import type { Cloud, Kind } from "../engine/kind.ts";
import { type Live, observe } from "../engine/observe.ts";
import { KubeError } from "../kube/api.ts";
import { asWarning, SlipwayError } from "../util/error.ts";
import type { Run } from "../util/events.ts";

interface WatchOptions {
  /** What `apply` is about to remove. Its troubles are no reason to stop. */
  toDelete: readonly Live[];
  askApi: boolean;
  /** Seconds of waiting before the first look. Default: what such a wait usually takes on the target. */
  diagnoseAfter?: number;
}

const LONGEST_PAUSE_SECONDS = 60;

/** Failures that say what did not happen, and not why. */
const UNEXPLAINED = ["timed-out", "nodes-did-not-join"];

const keyOf = ({ finding, machines }: Cause) => `${finding.rule} ${machines[0] ?? finding.message}`;

/** Runs `doctor` beside the waits of one `apply`, to end them on a cause instead of a time-out. */
export function watcher(driver: Driver, run: Run, { toDelete, askApi, diagnoseAfter }: WatchOptions) {
  const usual = diagnoseAfter ?? driver.doctor?.usualSeconds ?? LONGEST_PAUSE_SECONDS;
  const leaving = toDelete.flatMap((live) => driver.nodesOn(live) ?? []);
  const patient = askApi ? driver : { ...driver, access: () => Promise.reject(new KubeError("it was not asked")) };
  const since = Date.now();
  const told = new Set<string>();

  async function causes(upTo: ChainLink, signal: AbortSignal): Promise<Cause[]> {
    const { examine } = await import("../doctor/examine.ts");
    const observed = (await observe(driver.cloud)).filter((live) => !toDelete.some(({ id }) => id === live.id));
    const report = await examine(patient, observed, signal, {
      upTo,
      readOnly: true,
      since,
      ignores: (node) => leaving.some(({ includes }) => includes(node)),
    });
    return report.causes.filter(
      ({ finding, starting }) =>
        finding.severity === "error" && !starting && (askApi || finding.rule !== "api-unreachable"),
    );
  }
  // A look that fails must not end a wait that may yet succeed.
  const look = (upTo: ChainLink, signal: AbortSignal) => causes(upTo, signal).catch((): Cause[] => []);

  /** Ends only by throwing. A cause must be there in two looks running, since one look is not taken in an instant. */
  async function keepLooking(upTo: ChainLink, signal: AbortSignal): Promise<never> {
    await sleep(usual * 1000, undefined, { signal });
    let before: string[] = [];
    for (let pause = Math.max(usual / 4, 0.5); ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_SECONDS)) {
      const found = await look(upTo, signal);
      const confirmed = found.filter((cause) => before.includes(keyOf(cause)));
      if (confirmed.some(({ lasting }) => lasting)) throw new SlipwayError(found.map(({ finding }) => finding));
      for (const cause of confirmed.filter((each) => !told.has(keyOf(each)))) {
        told.add(keyOf(cause));
        run.emit({ type: "warning", finding: asWarning(cause.finding) });
      }
      before = found.map(keyOf);
      await sleep(pause * 1000, undefined, { signal });
    }
  }

  async function during<T>(upTo: ChainLink, outer: AbortSignal, wait: (signal: AbortSignal) => Promise<T>) {
    const ended = new AbortController();
    const signal = AbortSignal.any([outer, ended.signal]);
    const looking = keepLooking(upTo, signal).catch((error) => ended.abort(error));
    try {
      return await wait(signal);
    } catch (error) {
      signal.throwIfAborted();
      ended.abort();
      if (!(error instanceof SlipwayError) || !UNEXPLAINED.includes(error.code)) throw error;
      const found = (await look(upTo, outer)).map(({ finding }) => finding);
      throw new SlipwayError([...found, ...error.findings], { cause: error.cause });
    } finally {
      ended.abort();
      await looking;
    }
  }

  const watched = (kind: Kind): Kind => {
    const { ready } = kind;
    if (!ready || !driver.doctor?.joiningKinds?.includes(kind.name)) return kind;
    return {
      ...kind,
      ready: (client, found, work) =>
        during("ready", work.signal, (signal) => ready(client, found, { ...work, signal })),
    };
  };

  const cloud: Cloud = { ...driver.cloud, kinds: driver.cloud.kinds.map(watched) };
  const awaitCluster: Driver["awaitCluster"] = (built, inner, hooks) =>
    during("services", inner.signal, (signal) => driver.awaitCluster(built, { ...inner, signal }, hooks));
  /** The run that `roll` gets is stopped only while that lasts, so what it returns may go on using it. */
  function whileNodesJoin<T>(roll: (run: Run) => Promise<T>): Promise<T> {
    const stopped = new AbortController();
    return during("ready", run.signal, (signal) => {
      const stop = () => stopped.abort(signal.reason);
      signal.addEventListener("abort", stop);
      const inner = { ...run, signal: AbortSignal.any([run.signal, stopped.signal]) };
      return roll(inner).finally(() => signal.removeEventListener("abort", stop));
    });
  }
  return { cloud, awaitCluster, whileNodesJoin };
}
