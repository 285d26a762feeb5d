import { definitionOf, offlineDriver } from "../../providers/index.ts";
import { addonsInside } from "../addons/declared.ts";
import { DEFAULT_VERSION, versionsOf } from "../catalog/versions.ts";
import type { UpgradeOptions } from "../checks/upgrade.ts";
import { changesOf } from "../engine/changes.ts";
import { diff } from "../engine/diff.ts";
import type { Resource } from "../engine/resource.ts";
import { outlineOf } from "../plan/outline.ts";
import type { ClusterFile } from "../spec/load.ts";
import type { Spec } from "../spec/spec.ts";
import { asWarning } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { inOneLook, readAhead } from "../util/look.ts";
import { installing } from "./addons.ts";
import { openForChange, withTakeover } from "./adopt.ts";
import { headingOf, type Plan } from "./consent.ts";
import { observeAndDiff } from "./observe-and-diff.ts";
import { type CheckOptions, checkedSpec, operate, reportFindings } from "./operation.ts";
import { planOf, rehearsalIn } from "./plan-of.ts";
import { adoptionFindings } from "./preflight.ts";
import { inputsOf } from "./saved-plan.ts";

export interface PlanOptions extends CheckOptions, UpgradeOptions {
  /** Plans as if nothing existed, with the catalogue's prices. */
  offline?: boolean;
  /** Adds `diagram`. */
  graph?: boolean;
}

/** What `apply` would do, how long that takes, and what the cluster costs. */
export function plan(file: ClusterFile, options: PlanOptions = {}): Promise<Plan> {
  return operate(file, options, async (run): Promise<Plan> => {
    const spec = checkedSpec(file, run);
    const [planned, graph] = await (options.offline
      ? planOffline(spec)
      : inOneLook(() => planOnline(file, spec, options, run)));
    if (!options.graph) return planned;
    const { diagramOf } = await import("../plan/diagram.ts");
    return { ...planned, diagram: diagramOf(graph, planned.changes) };
  });
}

async function planOnline(file: ClusterFile, spec: Spec, options: PlanOptions, run: Run): Promise<[Plan, Resource[]]> {
  const { driver, takeover } = await openForChange(spec, run);
  const { likelyReads, id } = driver;
  readAhead(() => (id && likelyReads?.access?.(id)) || []);
  const found = await observeAndDiff(driver, spec, run);
  reportFindings(found.findings, run);
  const prices = { client: driver.cloud.client, signal: run.signal };
  const [{ plan: planned }, refusals] = await Promise.all([
    planOf(driver, found, run, { ...options, askApi: true, prices }),
    adoptionFindings(driver, found, run, true),
  ]);
  // This is the plan that `apply --adopt` would carry out.
  reportFindings([...refusals, ...(takeover ? [...takeover.warnings, takeover.refusal] : [])].map(asWarning), run);
  return [{ ...withTakeover(planned, takeover), inputs: inputsOf(file, found.addons) }, found.resolved.resources];
}

/** A managed control plane's default is its cloud's to choose, and a rehearsal's depends on what its source has. */
function assumedVersion(spec: Spec): string {
  if (spec.rehearsal) return `${spec.rehearsal.version ?? DEFAULT_VERSION} if the artifact source has it`;
  const { kubeadm, checks } = definitionOf(spec);
  if (kubeadm) return kubeadm.defaultVersion;
  const { table, service, usual = versionsOf(table).at(-1)?.version } = checks.limits.versions;
  return `${usual} unless ${service} now has another default`;
}

async function planOffline(spec: Spec): Promise<[Plan, Resource[]]> {
  const [driver, { estimateOf }] = await Promise.all([offlineDriver(spec.target), import("../plan/estimate.ts")]);
  const graph = driver.graph(spec);
  const difference = diff(driver.kinds, graph, []);
  const planned = {
    ...headingOf(spec, "offline"),
    outline: outlineOf(spec, spec.version ?? assumedVersion(spec)),
    changes: changesOf(difference, driver.kinds),
    steps: addonsInside(spec).map(installing),
    ...rehearsalIn(spec),
    unseen: ["what exists already, because this plan is offline"],
    estimate: await estimateOf(spec, driver, difference, "catalogue"),
  };
  return [planned, graph];
}
