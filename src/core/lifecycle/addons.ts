import { type Addon, isRelease, remoteChartOf } from "../addons/addon.ts";
import { type AddonChanges, addonChanges, risksOfUpdate } from "../addons/changes.ts";
import { cniAmong } from "../addons/cni.ts";
import { bringsNodes, type Declared, declaredAddons } from "../addons/declared.ts";
import { awaitHealth } from "../addons/health.ts";
import { helmProblem } from "../addons/helm/program.ts";
import { type Destination, installAddon, refsOf, removeAddon } from "../addons/install.ts";
import { legacyOf } from "../addons/legacy.ts";
import type { Legacy } from "../addons/recipes.ts";
import { readRecords } from "../addons/records.ts";
import type { Driver, Step } from "../driver.ts";
import type { Risk } from "../engine/kind.ts";
import type { Live } from "../engine/observe.ts";
import { type Access, apiRetrySeconds, FEW, type KubeApi, kubeApi, serverVersion } from "../kube/api.ts";
import { isObject } from "../kube/manifest.ts";
import { discovery, type KubeObject } from "../kube/objects.ts";
import type { Spec } from "../spec/spec.ts";
import { gather } from "../util/concurrency.ts";
import { caught, type Finding, failure, SlipwayError } from "../util/error.ts";
import { quietly, type Run, type Work } from "../util/events.ts";
import { retry } from "../util/wait.ts";
import { isUpgrade, type Plan, requireListed } from "./consent.ts";
import { reportFindings } from "./operation.ts";
import { asPlanned, type PlannedStep, runSteps } from "./steps.ts";

export interface Addons extends Declared {
  spec: Spec;
  /** As it was first seen, so that a run does not go beyond its plan once a roll has changed it. */
  legacy?: Legacy;
}

interface ReachedCluster {
  driver: Driver;
  access: Access;
  built: readonly Live[];
}

const titleOf = ({ name }: { name: string }) => `add-on ${name}`;
export const installing = (addon: { name: string }) => asPlanned({ action: "install", name: titleOf(addon) });

export async function readAddons(spec: Spec, run: Run): Promise<Addons> {
  const declared = await declaredAddons(spec, quietly(run));
  const problem = await helmProblem(declared.all);
  // Only a warning here: the plan may be made on another machine, and --no-wait runs no Helm.
  if (problem) declared.findings.push({ ...problem, severity: "warning" });
  return { ...declared, spec };
}

/** Costs one request where there are no add-ons. Without `version`, it goes by the one that runs. */
async function look(declared: Addons, api: KubeApi, version?: string) {
  const { at, all, spec } = declared;
  declared.legacy ??= await legacyOf(spec, api);
  const kube = discovery(api);
  const records = await readRecords(api);
  const running = all.some(({ builtIn }) => builtIn) ? await serverVersion(api) : "";
  const settled = version ?? running;
  const addons = settled ? at(settled, declared.legacy) : all;
  return { kube, addons, records, version: settled, ...(await addonChanges(kube, addons, records)) };
}

/** What the plan shows of add-ons, and the fingerprints of those that are installed, by the names of their steps. */
export async function addonPlan(addons: Addons, run: Run, api: KubeApi) {
  const found = await look(addons, api, addons.spec.version);
  const installed = found.records.flatMap((record) =>
    record.fingerprint ? [[titleOf(record), record.fingerprint]] : [],
  );
  return {
    steps: await stepsFor(found, addons, run),
    installed: Object.fromEntries(installed) as Record<string, string>,
  };
}

async function stepsFor(found: Awaited<ReturnType<typeof look>>, { charts }: Addons, run: Run): Promise<PlannedStep[]> {
  async function objectsOf(addon: Addon): Promise<KubeObject[] | undefined> {
    if (!isRelease(addon)) return addon.chart ? undefined : addon.objects;
    const version = found.version || (await serverVersion(found.kube.api));
    // Without Helm or the chart, the plan assumes the worst.
    const rendered = await charts.render(addon, version, quietly(run)).catch(caught(SlipwayError));
    return Array.isArray(rendered) ? rendered.filter(isObject) : undefined;
  }
  const due = await gather(
    found.due,
    async ({ action, addon, record, drift }) => {
      const risks = record
        ? risksOfUpdate(addon, record, await objectsOf(addon), objectsBesides(addon.name, found))
        : [];
      return { action, name: titleOf(addon), risks, ...drift };
    },
    FEW,
  );
  const risks: Risk[] = ["disruption", "deletion"];
  return [...found.removed.map((record) => ({ action: "remove", name: titleOf(record), risks })), ...due];
}

async function chartProblems({ charts, spec }: Addons, some: Addon[], run: Run): Promise<Finding[]> {
  const releases = some.filter(isRelease);
  if (releases.length === 0) return [];
  const { dryRun } = await import("../addons/helm/dry-run.ts");
  return (await gather(releases, (addon) => dryRun(charts, addon, spec.version, quietly(run)), FEW)).flat();
}

/** For `check`, which downloads no chart. Without Helm it has warned of that. */
export async function localChartProblems(addons: Addons, run: Run): Promise<Finding[]> {
  const local = addons.all.filter((addon) => addon.chart && !remoteChartOf(addon));
  return (await helmProblem(local)) ? [] : chartProblems(addons, local, run);
}

/** Finds a missing Helm, or a chart that cannot be had or rendered, before anything is made. */
export async function prepareAddons(addons: Addons, steps: PlannedStep[], run: Run) {
  const actionOn = (addon: Addon) => steps.find(({ name }) => name === titleOf(addon))?.action;
  const due = addons.all.filter((addon) => actionOn(addon));
  const problem = await helmProblem(due);
  if (problem) throw failure(problem);
  const fetch = (addon: Addon): Step => ({
    action: "get",
    name: `chart of ${addon.name}`,
    run: (work) => addons.charts.fetch(addon, work),
  });
  await runSteps(due.filter((addon) => actionOn(addon) === "install" && remoteChartOf(addon)).map(fetch), run);
  // An installed chart whose version the file leaves open is not the one that would be fetched now.
  const atHand = due.filter((addon) => actionOn(addon) === "install" || !remoteChartOf(addon));
  reportFindings(await chartProblems(addons, atHand, run), run);
}

/**
 * Removes, installs and changes add-ons, to suit the version that the control plane runs now, and waits until those
 * are healthy. It does nothing twice, so an upgrade calls it after each step of the control plane.
 */
export async function convergeAddons(addons: Addons, cluster: ReachedCluster, agreed: Plan, run: Run): Promise<void> {
  await install(addons, cluster, agreed, run);
}

/** With `cni: none`, installs the user's CNI alone. Returns what waits for it to be healthy, which takes nodes. */
export async function installCni(addons: Addons, cluster: ReachedCluster, agreed: Plan, run: Run) {
  const cni = cniAmong(addons.spec, addons.all);
  const changed = cni.length > 0 ? await install(addons, cluster, agreed, run, cni) : [];
  return () => runSteps(healthChecks("the pod network", changed, cluster.access, run), run);
}

/** Returns those that it has installed or changed. With `cni`, they are only of these. */
async function install(
  addons: Addons,
  { driver, access, built }: ReachedCluster,
  agreed: Plan,
  run: Run,
  cni?: Addon[],
): Promise<Addon[]> {
  const api = kubeApi(access, run.signal);
  const found = await retry(quietly(run), apiRetrySeconds, () => look(addons, api));
  const due = found.due.filter(({ addon }) => cni?.includes(addon) ?? true);
  if (cni && due.length === 0) return [];
  // Built-ins move with each stage of an upgrade.
  const toList = isUpgrade(agreed) ? found.due.filter(({ addon }) => !addon.builtIn) : found.due;
  requireListed(agreed, await stepsFor({ ...found, due: toList }, addons, run));
  const cluster: Destination = {
    kube: found.kube,
    version: found.version,
    access,
    built,
    charts: addons.charts,
    isBeforeNodes: cni !== undefined,
    wantedBesides: (name) => objectsBesides(name, found),
    onKept(name, kept) {
      if (kept.length > 0) run.emit({ type: "notice", message: `Kept from the add-on ${name}: ${kept.join("; ")}.` });
    },
  };
  for (const { name } of found.removed) await driver.requireRemovable?.(name, built);
  // First, since what replaces an add-on may need its names and ports.
  for (const record of found.removed) {
    await runSteps(
      [{ action: "remove", name: titleOf(record), run: (work) => removeAddon(cluster, record.name, work) }],
      run,
    );
  }
  if (due.length === 0) return [];

  await runSteps(driver.imageSteps?.(addons.spec, built) ?? [], run);
  // A NodePool is not ready without its class, which a later add-on may bring.
  const destinationOf = (addon: Addon): Destination =>
    !addon.builtIn && bringsNodes(addons.spec, addon) ? { ...cluster, isBeforeNodes: true } : cluster;
  const stepOf = ({ action, addon }: AddonChanges["due"][number]): Step => ({
    action,
    name: titleOf(addon),
    run: (work) => installAddon(destinationOf(addon), addon, found.addons.indexOf(addon), work),
  });
  const first = due.filter(({ addon }) => bringsNodes(addons.spec, addon));
  for (const some of [first, due.filter((each) => !first.includes(each))]) {
    // Built-ins need nothing of each other. A user's add-on may need any that comes before it.
    await runSteps(some.filter(({ addon }) => addon.builtIn).map(stepOf), run);
    for (const each of some.filter(({ addon }) => !addon.builtIn)) await runSteps([stepOf(each)], run);
  }
  return due.map(({ addon }) => addon);
}

const objectsBesides = (name: string, { due, unchanged }: AddonChanges) => [
  ...due.filter(({ addon }) => addon.name !== name).flatMap(({ addon }) => refsOf(addon, addon.objects)),
  ...unchanged.flatMap(({ record }) => record.objects),
];

function healthChecks(name: string, some: Addon[], access: Access, run: Run): Step[] {
  const kube = discovery(kubeApi(access, run.signal));
  async function check(work: Work) {
    const records = await readRecords(kube.api);
    for (const addon of some) {
      await awaitHealth(kube, addon, records.find((record) => record.name === addon.name)?.objects ?? [], work);
    }
  }
  return some.length > 0 ? [{ action: "check", name, run: check }] : [];
}

/** Sees that every add-on is healthy, changed or not. This comes last, since replacing a node may be the cure. */
export async function awaitAddons({ all }: Addons, { driver, access, built }: ReachedCluster, run: Run): Promise<void> {
  await runSteps([...healthChecks("add-ons", all, access, run), ...(driver.addonChecks?.(built) ?? [])], run);
}
