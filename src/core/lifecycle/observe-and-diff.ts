import { isDeepStrictEqual } from "node:util";
import { secondCni } from "../checks/cni.ts";
import { overruled } from "../checks/ignore.ts";
import type { Driver, Resolved } from "../driver.ts";
import { refusalsOf } from "../engine/changes.ts";
import { type Diff, diff } from "../engine/diff.ts";
import { type Live, observe, withWanted } from "../engine/observe.ts";
import type { Stage } from "../plan/upgrade-route.ts";
import { type Guard, identitiesOf, type Spec } from "../spec/spec.ts";
import { type Replacement, replacementsIn } from "../surge/replacement.ts";
import { withinRoom } from "../surge/room.ts";
import { EVERYONE, PRIVATE_RANGES } from "../util/cidr.ts";
import { errorsIn, type Finding } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { readAhead } from "../util/look.ts";
import { type Addons, readAddons } from "./addons.ts";
import { reportFindings } from "./operation.ts";
import { orphans, requireSameId } from "./ownership.ts";
import { laggingPools, type Upgrade, upgradeOf } from "./upgrade-plan.ts";

export interface Observation {
  /** The file, with the guards that the cluster keeps. */
  spec: Spec;
  observed: Live[];
  resolved: Resolved;
  diff: Diff;
  /** The pools whose nodes the diff replaces. */
  replacements: Replacement[];
  addons: Addons;
  findings: Finding[];
  /** With this, what is resolved and the diff are those of its end. */
  upgrade?: Upgrade;
}

/** What the cluster has, with a head start for `resolve`. */
export function observeFor(driver: Driver, spec: Spec): Promise<Live[]> {
  readAhead(() => driver.likelyReads?.resolve?.(spec) ?? []);
  return observe(driver.cloud);
}

/** Observes, and diffs against where the file leads in the end. Changes nothing. */
export async function observeAndDiff(driver: Driver, spec: Spec, run: Run, seen?: Live[]): Promise<Observation> {
  const observed = seen ?? (await observeFor(driver, spec));
  requireSameId(driver, spec.name, observed);
  const [asWritten, upgrade] = await Promise.all([
    readAddons(keepingGuards(driver, spec, observed).spec, run),
    upgradeOf(driver, spec, observed, run),
  ]);
  const at = (stage?: Stage) => observeAndDiffAt(driver, spec, stage, asWritten, run, observed);
  const ends = upgrade?.route.filter(({ part }) => part === "pools") ?? [];
  // What would stop a later version, such as a missing image, is named before the first is begun.
  const [orphaned, last, ...earlier] = await Promise.all([
    observed.length === 0 ? orphans(driver, spec) : [],
    at(ends.at(-1)),
    ...ends.slice(0, -1).map(at),
  ]);
  // The account can decide an identity's method, and an add-on follows from that.
  const addons = isDeepStrictEqual(identitiesOf(last.spec), identitiesOf(spec))
    ? asWritten
    : await readAddons(last.spec, run);
  const obstacles = errorsIn(earlier.flatMap(({ findings }) => findings));
  const findings = [
    ...last.findings,
    ...obstacles.filter(({ message }) => !last.findings.some((known) => known.message === message)),
    ...(upgrade ? [] : laggingPools(driver.versions?.running(spec, observed))),
    ...addons.findings,
    ...(await overruled(secondCni(spec, { isNew: observed.length === 0, read: addons.all }), spec, run)),
    ...orphaned,
  ];
  return { ...last, addons, findings, upgrade };
}

/** The same for one stage of an upgrade, or else for the versions that run. */
export async function observeAndDiffAt(
  driver: Driver,
  spec: Spec,
  stage: Stage | undefined,
  addons: Addons,
  run: Run,
  seen?: Live[],
): Promise<Observation> {
  const listed = seen ?? (await observe(driver.cloud));
  const guarded = keepingGuards(driver, spec, listed);
  const resolved = await driver.resolve(guarded.spec, listed, run, stage);
  const observed = await withWanted(driver.cloud, resolved.resources, listed);
  const difference = diff(driver.cloud.kinds, resolved.resources, observed);
  const situation = {
    ...driver.cloud,
    spec: resolved.spec ?? guarded.spec,
    resources: resolved.resources,
    observed,
    diff: difference,
  };
  const replacements = await withinRoom({
    ...situation,
    replacements: replacementsIn(driver, spec, resolved, difference),
  });
  const findings = [
    ...guarded.findings,
    ...(await overruled(resolved.findings, spec, run)),
    ...refusalsOf(difference),
    ...lastPoolGuard(driver, spec, observed),
  ];
  return { spec: resolved.spec ?? guarded.spec, observed, resolved, diff: difference, replacements, addons, findings };
}

/** A fresh look at the cluster, for one stage or for the running versions. Warnings were given with the plan. */
export async function reobserve(driver: Driver, { spec, addons }: Observation, stage: Stage | undefined, run: Run) {
  const found = await observeAndDiffAt(driver, spec, stage, addons, run);
  reportFindings(errorsIn(found.findings), run);
  return found;
}

const kept = (path: Guard, what: string, toKeep: string, toLoosen: string): Finding => ({
  rule: "guard-kept",
  severity: "warning",
  path,
  message: `${what}, and the file does not say so; Slipway leaves that as it is`,
  fix: `add \`${toKeep}\` to keep it, or \`${toLoosen}\` to change it`,
});

/** The file, with the cluster's own value for each guard that it leaves out. */
export function keepingGuards(
  driver: Driver,
  given: Spec,
  observed: readonly Live[],
): { spec: Spec; findings: Finding[] } {
  const isSilent = (path: Guard) => given.origin?.silentOn.includes(path);
  const findings: Finding[] = [];
  let spec = given;
  if (isSilent("protect") && driver.isProtected(observed)) {
    spec = { ...spec, protect: true };
    findings.push(kept("protect", "the cluster is protected", "protect: true", "protect: false"));
  }
  const { api, privateAllow = [] } = driver.guards?.(observed) ?? {};
  if (!api || !spec.access) return { spec, findings };

  const line = (fields: string) => `access: { api: { ${fields} } }`;
  const keepsList = privateAllow.length > 0 && isSilent("access.api.allow");
  const listKept = kept(
    "access.api.allow",
    "only some addresses may reach the private API",
    line(`public: false, allow: [${privateAllow.join(", ")}]`),
    line(`public: false, allow: [${PRIVATE_RANGES.join(", ")}]`),
  );
  if (!spec.access.api.public) {
    if (!keepsList) return { spec, findings };
    findings.push(listKept);
  } else if (!api.public && isSilent("access.api.public")) {
    const finding = kept("access.api.public", "the API is private", line("public: false"), line("public: true"));
    const message = "without public, allow is for a public endpoint, and this cluster's API is private";
    findings.push(
      isSilent("access.api.allow") ? finding : { ...finding, severity: "error", path: "access.api.allow", message },
      ...(keepsList ? [listKept] : []),
    );
  } else if (api.public && isSilent("access.api.allow") && !api.allow.includes(EVERYONE)) {
    const [toKeep, toOpen] = [line(`allow: [${api.allow.join(", ")}]`), line(`allow: [${EVERYONE}]`)];
    findings.push(kept("access.api.allow", "only some addresses may reach the API", toKeep, toOpen));
  } else return { spec, findings };
  const guarded = { ...spec.access.api, ...api, ...(keepsList && { allow: privateAllow }) };
  return { spec: { ...spec, access: { ...spec.access, api: guarded } }, findings };
}

/** Without workers, a cluster is as good as destroyed. */
function lastPoolGuard(driver: Driver, spec: Spec, observed: readonly Live[]): Finding[] {
  const isProtected = spec.protect || driver.isProtected(observed);
  if (!isProtected || spec.pools.length > 0 || !observed.some((live) => driver.isPool?.(live))) return [];
  return [
    {
      rule: "protected",
      severity: "error",
      path: "pools",
      message: `the cluster ${spec.name} is protected, and this would remove its last pool`,
      fix: "keep a pool; or first set `protect: false` and run `slipway apply`",
    },
  ];
}
