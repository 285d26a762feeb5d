import type { UpgradeOptions } from "../checks/upgrade.ts";
import type { Change } from "../engine/changes.ts";
import { prune, removalsOf } from "../engine/converge.ts";
import { type Access, kubeApi } from "../kube/api.ts";
import { kubeconfigProblems, mergeKubeconfig } from "../kube/kubeconfig-file.ts";
import type { Stage } from "../plan/upgrade-route.ts";
import type { ClusterFile } from "../spec/load.ts";
import { withinSurge } from "../surge/hold.ts";
import { rollNodes } from "../surge/roll.ts";
import { quietly, type Run } from "../util/events.ts";
import { awaitAddons, convergeAddons, prepareAddons } from "./addons.ts";
import { openForChange, takeOver, withTakeover } from "./adopt.ts";
import {
  type Applying,
  buildAgreed,
  buildWithoutWaiting,
  type Ready,
  removeLeavingMembers,
  replacingControlPlanes,
  type Working,
} from "./build.ts";
import { type ChangeOptions, type Plan, refuseIfRisky, requireConsent } from "./consent.ts";
import { configureSystem, restoreUnseen, warningsInside } from "./drift.ts";
import { syncNodes } from "./node-steps.ts";
import { type Observation, observeAndDiffAt, reobserve } from "./observe-and-diff.ts";
import { type CheckOptions, checkedSpec, locked, operate, reportFindings } from "./operation.ts";
import { ownCni } from "./own-cni.ts";
import { originOf, refuseIfExported } from "./ownership.ts";
import { planOf } from "./plan-of.ts";
import { adoptionFindings, preflightBeforeLock } from "./preflight.ts";
import { inputsOf, requireSamePlan } from "./saved-plan.ts";
import { runSteps } from "./steps.ts";
import { backupProblems, prepareStage } from "./upgrade.ts";
import { watcher } from "./watch.ts";

export interface ApplyOptions extends ChangeOptions, CheckOptions, UpgradeOptions {
  /** False stops once the resources exist: nothing asks the Kubernetes API, and no node is removed. */
  wait?: boolean;
  /** Seconds of waiting for nodes after which `doctor` looks for a cause. Default: the target's usual time. */
  diagnoseAfter?: number;
  /** Take over a cluster that another tool made, or give the file's id to one that has none although the file changes more. */
  adopt?: boolean;
  /** Refuse, before any change, a plan that has a risk. */
  safeOnly?: boolean;
  /** From `plan`. Refuse, before any change, to do anything else. */
  plan?: Plan;
}

export interface ApplyResult extends Plan {
  /** Absent if the cluster was not waited for. */
  ready?: Ready;
  /** If it was not: the changes that are left for a full `apply`. */
  deferred?: Change[];
}

/** Checks, plans, converges, and waits until every node is Ready and DNS answers. */
export const apply = (file: ClusterFile, options: ApplyOptions = {}): Promise<ApplyResult> =>
  changeCluster(file, options, "apply", preflightBeforeLock);

/** `apply` and `roll` differ only in how they first look at the cluster. */
export function changeCluster(
  file: ClusterFile,
  options: ApplyOptions,
  command: string,
  beforeLock: typeof preflightBeforeLock,
): Promise<ApplyResult> {
  const { wait = true } = options;
  return operate(file, options, async (outer) => {
    const spec = checkedSpec(file, outer);
    const { driver, takeover } = await openForChange(spec, outer);
    if (takeover) reportFindings(options.adopt ? takeover.warnings : [takeover.refusal], outer);
    if (wait) reportFindings(await kubeconfigProblems(), outer);
    const preflight = await beforeLock(driver, spec, outer);

    return locked(driver, command, outer, async (run, keepLease) => {
      const found = await preflight(run);
      const { observed, addons, upgrade } = found;
      keepLease(observed.length > 0 && !takeover);
      refuseIfExported(observed);
      if (!options.adopt) reportFindings(await adoptionFindings(driver, found, run, wait), run);
      reportFindings([...found.findings, ...(wait && upgrade ? await backupProblems(driver) : [])], run);

      // Without a wait, the upgrade of our own control planes does not begin, so it is no part of the plan.
      const skipsUpgrade = !wait && upgrade && driver.kubeadm;
      const toRun = skipsUpgrade ? await observeAndDiffAt(driver, found.spec, undefined, addons, run, observed) : found;
      const planned = await planOf(driver, toRun, run, { ...options, askApi: wait, buildsOnly: !wait });
      const plan = { ...withTakeover(planned.plan, takeover), inputs: inputsOf(file, addons) };
      if (options.plan) requireSamePlan(options.plan, plan, planned.isBlind);
      if (options.safeOnly) refuseIfRisky(plan, planned.isBlind);
      await requireConsent(plan, options);

      await prepareAddons(addons, plan.steps, run);
      await takeOver(takeover, run);
      await runSteps(planned.dueNow, run);
      keepLease(true);
      const look = (stage?: Stage) => reobserve(driver, found, stage, run);
      const applying = { driver, run, agreed: plan, look, diagnoseAfter: options.diagnoseAfter };
      // The file's other edits come first, at the running versions. So an upgrade starts from a cluster that is whole.
      const first = upgrade || takeover ? await look() : found;
      if (!wait) return { ...plan, deferred: await buildWithoutWaiting(applying, first, upgrade) };
      let cluster = await replacingControlPlanes(applying, first, converge);
      if (!upgrade) return { ...plan, ready: cluster.ready };

      for (const stage of upgrade.route) {
        await prepareStage(applying, cluster, upgrade, stage, options);
        const atStage = { ...applying, look: () => look(stage), skipAddons: stage.part === "control plane" };
        cluster = await replacingControlPlanes(atStage, await look(stage), converge);
      }
      return { ...plan, ready: cluster.ready };
    });
  });
}

/** Builds what is new and waits for it, moves workloads off what is old, removes that, and sees the cluster work. */
export async function converge(applying: Applying, found: Observation): Promise<Working> {
  const { driver, run, agreed, skipAddons, diagnoseAfter } = applying;
  const { spec, resolved, addons } = found;
  const toDelete = removalsOf(driver.cloud, found.diff).late;
  const watch = watcher(driver, run, { toDelete, askApi: true, diagnoseAfter });
  const held = withinSurge(driver.cloud.kinds, found);
  // Early, so that kubectl can look into a cluster that then fails to come up.
  const writeKubeconfig = (access: Access) =>
    mergeKubeconfig(driver.context, access, quietly(run), undefined, { origin: originOf(spec) });
  const cni = ownCni(applying, found, writeKubeconfig);
  const built = await buildAgreed(applying, held, cni?.within(watch.cloud) ?? watch.cloud);

  let kubeconfig = "";
  async function onAccess(access: Access) {
    if (kubeconfig) return;
    kubeconfig = await writeKubeconfig(access);
    await applying.onAccess?.(access);
    await restoreUnseen(applying, access, resolved, built);
    // Before the nodes are waited for, since earlier settings may be what keeps Services from working.
    const isDue = !skipAddons && agreed.steps.some(({ action }) => action === "configure");
    if (isDue) await configureSystem(kubeApi(access, run.signal), resolved, run);
  }
  const access = await watch.awaitCluster(built, run, { onAccess, beforeNodes: cni?.installInto(built) });
  await cni?.awaitHealth();
  const api = kubeApi(access, run.signal);
  await syncNodes(applying, api, resolved, [...built, ...toDelete]);
  if (!skipAddons && spec.kubernetes) await configureSystem(api, resolved, run);
  if (!skipAddons) await convergeAddons(addons, { driver, access, built }, agreed, run);

  const roll = (inner: Run) => rollNodes(driver, api, found, { built, toDelete }, inner);
  const rolled = await (held === found ? roll(run) : watch.whileNodesJoin(roll));
  await removeLeavingMembers(applying, resolved, { access, built });
  await prune(driver.cloud, rolled.left, run);
  if (toDelete.length > 0) await syncNodes(applying, api, resolved, built);
  await rolled.awaitWorkloads();
  // With the old nodes gone nothing is held back, and pools get their own sizes and autoscalers again.
  if (held !== found || rolled.hasGrown) return converge(applying, { ...(await applying.look()), replacements: [] });

  // DNS may have run on what was drained.
  if (rolled.hasMovedPods) await watch.awaitCluster(built, run, { onAccess });
  if (!skipAddons) await (await import("./verify.ts")).awaitControlPlane(driver, access, built, run);
  if (!skipAddons) await awaitAddons(addons, { driver, access, built }, run);
  if (!skipAddons) reportFindings(await warningsInside(api, resolved), run);
  return { ready: { server: access.server, kubeconfig, context: driver.context }, access, built };
}
