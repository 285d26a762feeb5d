import { isDeepStrictEqual } from "node:util";
import { offlineDriver } from "../../providers/index.ts";
import { checkAccount } from "../checks/index.ts";
import type { Driver } from "../driver.ts";
import { diff } from "../engine/diff.ts";
import { type Live, observe } from "../engine/observe.ts";
import type { Spec } from "../spec/spec.ts";
import { errorsIn, type Finding, hasErrors, SlipwayError } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { inOneLook } from "../util/look.ts";
import { lineOf, withoutCaller } from "./consent.ts";
import { type Observation, observeAndDiff, observeFor } from "./observe-and-diff.ts";
import { isUnclaimed, notAdopted, withId } from "./ownership.ts";
import { planOf } from "./plan-of.ts";

/** The observation, with what the account's rules find. Changes nothing. */
export const preflight = (driver: Driver, spec: Spec, run: Run, seen?: Live[]): Promise<Observation> =>
  inOneLook(async () => {
    const observed = seen ?? (await observeFor(driver, spec));
    const found = await observeAndDiff(driver, spec, run, observed).catch(async (error) => {
      const isMisfit = error instanceof SlipwayError && error.findings.every(({ path }) => path);
      if (!isMisfit || observed.length > 0) throw error;
      throw new SlipwayError([...error.findings, ...(await errorsOnAGuess(driver, spec, run))]);
    });
    const findings = await checkAccount({ ...driver.cloud, ...found, resources: found.resolved.resources }, run);
    return { ...found, findings: [...found.findings, ...findings] };
  });

/** A file that does not fit the account has no graph. For a new cluster the offline one will do for most rules. */
async function errorsOnAGuess({ cloud }: Driver, spec: Spec, run: Run): Promise<Finding[]> {
  const resources = (await offlineDriver(spec.target)).graph(spec);
  const situation = { ...cloud, spec, resources, observed: [], diff: diff(cloud.kinds, resources, []) };
  return errorsIn(await checkAccount(situation, run, { isGuess: true }));
}

/**
 * A new cluster is checked before it is locked, so that a refusal leaves not even a lease. Returns what gives the
 * observation once the lock is held.
 */
export async function preflightBeforeLock(
  driver: Driver,
  spec: Spec,
  outer: Run,
): Promise<(run: Run) => Promise<Observation>> {
  // If the leases cannot be read, the rules may say more about why, and taking the lock will fail in any case.
  const hasLeases = async () => (await driver.leases.list().catch(() => [])).length > 0;
  const underLock = (run: Run) => preflight(driver, spec, run);
  if (await hasLeases()) return underLock;
  const early = await preflight(driver, spec, outer);
  if (hasErrors(early.findings)) {
    // A rival may have begun meanwhile, and what it has half made looks like somebody else's.
    if (await hasLeases()) return underLock;
    throw new SlipwayError(early.findings);
  }
  return async (run) => {
    const observed = await observe(driver.cloud);
    return isDeepStrictEqual(observed, early.observed) ? early : preflight(driver, spec, run, observed);
  };
}

const MOST_LINES = 10;

/**
 * A cluster that has no id takes one unasked only from a file that changes nothing else. Without
 * `mustSee`, an API that does not answer is no objection.
 */
export async function adoptionFindings(
  driver: Driver,
  found: Observation,
  run: Run,
  mustSee: boolean,
): Promise<Finding[]> {
  if (!isUnclaimed(driver, found.observed)) return [];
  const spec = withId(found.spec, undefined);
  // Its warnings are those of the plan itself.
  const silent = { ...run, emit: () => {} };
  const rest = await observeAndDiff(driver, spec, silent, found.observed);
  const { plan } = await planOf(driver, rest, silent, { askApi: true, ignoreRemovedApis: true });
  const lines = [
    // A guard that the file does not know of is a sign that the cluster was made from another.
    ...found.findings.flatMap(({ rule, path }) =>
      rule === "guard-kept" ? `the file lacks the cluster's ${path}` : [],
    ),
    ...[...withoutCaller(plan).changes, ...plan.steps].map(lineOf),
    ...(mustSee ? plan.unseen : []).map((what) => `not seen: ${what}`),
  ];
  return lines.length === 0 ? [] : [notAdopted(driver, spec.name, lines.slice(0, MOST_LINES))];
}
