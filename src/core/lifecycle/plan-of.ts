import { type UpgradeOptions, upgradeFindings } from "../checks/upgrade.ts";
import type { Driver, Resolved, Step } from "../driver.ts";
import { type Change, changesOf } from "../engine/changes.ts";
import { removalsOf, sparing } from "../engine/converge.ts";
import type { Diff } from "../engine/diff.ts";
import { union } from "../engine/kind.ts";
import type { Live } from "../engine/observe.ts";
import { keyOf } from "../engine/resource.ts";
import { apiRetrySeconds, KubeError, kubeApi } from "../kube/api.ts";
import type { PriceSource } from "../plan/cost.ts";
import { outlineOf } from "../plan/outline.ts";
import type { Hurt } from "../roll/hurt.ts";
import { lackOfRoom } from "../room/check.ts";
import type { Spec } from "../spec/spec.ts";
import { plannedRoll } from "../surge/plan.ts";
import { shrinkChange, shrinkStep } from "../surge/shrink.ts";
import { strandedVolumes } from "../surge/stranded.ts";
import { quietly, type Run } from "../util/events.ts";
import { retry } from "../util/wait.ts";
import { addonPlan, installing } from "./addons.ts";
import { headingOf, type Plan } from "./consent.ts";
import { driftSteps } from "./drift.ts";
import { toDrain } from "./node-steps.ts";
import type { Observation } from "./observe-and-diff.ts";
import { reportFindings } from "./operation.ts";
import { hurtBy } from "./plan-hurt.ts";
import { asPlanned, disruptive, type PlannedStep } from "./steps.ts";
import { controlPlaneSteps, upgradeSteps } from "./upgrade-plan.ts";

export const rehearsalIn = (spec: Spec) => spec.rehearsal && { rehearsal: spec.rehearsal };

const runsNodes = (driver: Driver) => (live: Live) => driver.nodesOn(live)?.running === true;

export const changesIn = (driver: Driver, difference: Diff, deferredDeletes?: Live[]): Change[] =>
  changesOf(difference, driver.cloud.kinds, { deferredDeletes, runsNodes: runsNodes(driver) });

export const shrinksIn = ({ shrinks = [] }: Resolved): Change[] => shrinks.map(shrinkChange);

/** The deletes that have to wait for a run that drains. */
export function deferredDeletesOf(driver: Driver, { diff }: Observation): Live[] {
  const { late } = removalsOf(driver.cloud, diff);
  const toDelete = new Set(sparing(late, (live) => driver.nodesOn(live) !== undefined));
  return late.filter((live) => !toDelete.has(live));
}

interface PlanningOptions extends UpgradeOptions {
  /** False leaves out the steps that only the Kubernetes API can tell of. */
  askApi: boolean;
  /** For `--no-wait`: the plan of a run that drains nothing. */
  buildsOnly?: boolean;
  prices?: PriceSource;
}

/** An API that answers with a passing fault is asked again. One that is down is not waited for. */
const briefly = (error: unknown) => (error instanceof KubeError && error.status && apiRetrySeconds(error) ? 3 : 0);

/** What the cluster itself adds to a plan. */
async function lookInside(driver: Driver, found: Observation, run: Run, options: PlanningOptions) {
  const { observed, resolved, addons, upgrade } = found;
  const { askApi } = options;
  const nothing = {
    dueNow: [] as Step[],
    settings: [] as Step[],
    forAddons: { steps: [] } as { steps: PlannedStep[]; installed?: Plan["installed"] },
    hurt: [] as Hurt[],
    unseen: [] as string[],
    isBlind: false,
  };
  if (!askApi && !upgrade) return nothing;
  // A managed cluster keeps its add-ons while it has no node.
  if (!upgrade && !observed.some((live) => driver.nodesOn(live)) && !driver.versions?.running(found.spec, observed)) {
    return { ...nothing, forAddons: { steps: addons.all.map(installing) } };
  }
  let hasApi = false;
  try {
    const api = kubeApi(await driver.access(observed), run.signal);
    hasApi = true;
    // Each of these may read every pod, so they take turns, for the sake of memory.
    const ofPods = async () =>
      [
        await strandedVolumes(driver, found, api),
        await lackOfRoom(driver, found, api, run),
        await hurtBy(driver, found, api),
      ] as const;
    const [dueNow, forAddons, obstacles, [stranded, crowded, hurt], settings] = await retry(quietly(run), briefly, () =>
      Promise.all([
        askApi ? driftSteps(api, driver, resolved, observed) : [],
        askApi ? addonPlan(addons, run, api) : nothing.forAddons,
        upgrade ? upgradeFindings(api, upgrade.running, upgrade.version, options) : [],
        askApi ? ofPods() : [[], [], []],
        (askApi && resolved.settings?.(api)) || [],
      ]),
    );
    reportFindings([...obstacles, ...stranded, ...crowded], run);
    return { ...nothing, dueNow, settings, forAddons, hurt };
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    const unseen = [
      ...(askApi ? ["the nodes' labels and taints"] : []),
      ...(upgrade ? ["whether removed APIs or disruption budgets block the upgrade"] : []),
      ...(askApi && found.spec.addons.length > 0 ? ["which add-ons are installed"] : []),
    ].map((what, index) => `${what}, ${index === 0 ? `because ${error.message}` : "for the same reason"}`);
    if (!askApi) {
      const message = `the upgrade is not checked for removed APIs, because ${error.message}`;
      const fix = "to have it checked, run `slipway check` where the API can be reached, before you go on";
      reportFindings([{ rule: "upgrade-unchecked", severity: "warning", path: "version", message, fix }], run);
    }
    return { ...nothing, unseen, isBlind: hasApi };
  }
}

/**
 * The plan, and those of its steps that can be taken on the cluster as it is. It `isBlind` if there is an API and that
 * did not tell. An API that is still to be made or started leaves things unseen too, but no later plan could do better.
 */
export async function planOf(
  driver: Driver,
  found: Observation,
  run: Run,
  options: PlanningOptions,
): Promise<{ plan: Plan; dueNow: Step[]; isBlind: boolean }> {
  const { spec, resolved, upgrade } = found;
  const { buildsOnly, prices = "cache" } = options;
  const [{ dueNow, settings, forAddons, hurt, unseen, isBlind }, { estimateOf }, { explain }] = await Promise.all([
    lookInside(driver, found, run, options),
    import("../plan/estimate.ts"),
    import("../plan/explain.ts"),
  ]);
  const deferredDeletes = buildsOnly ? deferredDeletesOf(driver, found) : [];
  const difference = { ...found.diff, surplus: found.diff.surplus.filter((live) => !deferredDeletes.includes(live)) };
  const changes = explain(
    changesIn(driver, found.diff, deferredDeletes),
    difference,
    driver.cloud.kinds,
    runsNodes(driver),
  );
  const shrinks = new Map((buildsOnly ? [] : shrinksIn(resolved)).map((change) => [keyOf(change), change]));
  const withShrinks = changes.map((change) =>
    shrinks.delete(keyOf(change)) ? { ...change, risks: union(change.risks, ["disruption"]) } : change,
  );
  const drains = toDrain(driver, removalsOf(driver.cloud, difference).late).map(({ name }) => ({
    action: "drain",
    name,
  }));
  const steps = [
    ...[...resolved.preparations, ...dueNow, ...settings].map(asPlanned),
    ...forAddons.steps,
    ...(buildsOnly ? [] : controlPlaneSteps(resolved, upgrade)),
    ...(upgrade ? upgradeSteps(upgrade, driver) : []),
    ...(buildsOnly ? [] : [...drains, ...(resolved.shrinks ?? []).map(shrinkStep)].map(disruptive)),
  ];
  const replacements = buildsOnly ? [] : found.replacements;
  const rolling = {
    replacements,
    preparations: resolved.preparations,
    rounds: upgrade?.route.filter(({ part }) => part === "control plane").length || 1,
    controlPlanes: resolved.controlPlane?.machines.filter(({ outdated }) => outdated).length ?? 0,
  };
  const plan = {
    ...headingOf(spec, driver.place),
    ...(found.observed.length === 0 && { outline: outlineOf(resolved.spec ?? spec, resolved.version) }),
    changes: [...withShrinks, ...shrinks.values()],
    steps,
    ...(replacements.length > 0 && { rolls: replacements.map(plannedRoll) }),
    ...(hurt.length > 0 && { hurt }),
    ...(found.replacements.length > 0 && { sizes: found.replacements.map(({ pool, size }) => ({ pool, size })) }),
    unseen,
    installed: forAddons.installed,
    ...rehearsalIn(spec),
    estimate: await estimateOf(spec, driver.cloud, difference, prices, rolling),
  };
  return { plan, dueNow, isBlind };
}
