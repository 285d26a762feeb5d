import { isDeepStrictEqual } from "node:util";
import type { ControlPlaneMachine, Driver, Resolved } from "../driver.ts";
import type { Change } from "../engine/changes.ts";
import { build, prune, removalsOf } from "../engine/converge.ts";
import type { Cloud } from "../engine/kind.ts";
import type { Live } from "../engine/observe.ts";
import { keyOf } from "../engine/resource.ts";
import type { Access } from "../kube/api.ts";
import type { Stage } from "../plan/upgrade-route.ts";
import { launchInZones } from "../surge/fleet.ts";
import { withinSurge } from "../surge/hold.ts";
import { gather } from "../util/concurrency.ts";
import { failure } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { isUpgrade, type Plan, requireListed } from "./consent.ts";
import type { Observation } from "./observe-and-diff.ts";
import { withoutFirstGroups } from "./own-cni.ts";
import { changesIn, deferredDeletesOf, shrinksIn } from "./plan-of.ts";
import { runSteps } from "./steps.ts";
import { controlPlaneSteps, type Upgrade } from "./upgrade-plan.ts";
import { watcher } from "./watch.ts";

/** What is carried through a run, once its plan is agreed. */
export interface Applying {
  driver: Driver;
  run: Run;
  /** Nothing with a risk is done that this does not list. */
  agreed: Plan;
  /** Observes and diffs afresh. */
  look(stage?: Stage): Promise<Observation>;
  diagnoseAfter?: number;
  skipAddons?: boolean;
  /** Called once the API answers, before the nodes are waited for. */
  onAccess?(access: Access): Promise<void>;
}

export interface Ready {
  server: string;
  kubeconfig: string;
  context: string;
}

/** A cluster that works. */
export interface Working {
  ready: Ready;
  access: Access;
  built: Live[];
}

/**
 * Creates and updates, if the agreed plan has all the risks of what was found. With `deferred`, the run removes no node,
 * and those deletes wait.
 */
export async function buildAgreed(
  { driver, run, agreed }: Applying,
  found: Observation,
  cloud: Cloud,
  deferred?: Live[],
) {
  const { resolved, diff } = found;
  const afterDrains = deferred ? [] : [...shrinksIn(resolved), ...controlPlaneSteps(resolved, undefined)];
  // The stages of an upgrade replace nodes that no plan can name, since an earlier stage makes them.
  requireListed(
    agreed,
    [...changesIn(driver, diff, deferred), ...afterDrains],
    isUpgrade(agreed) ? ["disruption"] : [],
  );
  // In turn: one may need what another makes.
  for (const step of resolved.preparations) await runSteps([step], run);
  const built = await build(cloud, diff, run);
  await launchInZones(cloud, found.replacements, built, run);
  return built;
}

/** For `--no-wait`: goes as far as is safe without the Kubernetes API. Returns the changes that are left. */
export async function buildWithoutWaiting(
  applying: Applying,
  first: Observation,
  upgrade?: Upgrade,
): Promise<Change[]> {
  const { driver, run, diagnoseAfter } = applying;
  async function buildOnly(found: Observation): Promise<Change[]> {
    const deferred = deferredDeletesOf(driver, found);
    const toDelete = removalsOf(driver.cloud, found.diff).late;
    const { cloud } = watcher(driver, run, { toDelete, askApi: false, diagnoseAfter });
    const held = withoutFirstGroups(driver, withinSurge(cloud.kinds, found, { drains: false }));
    await buildAgreed(applying, held, cloud, deferred);
    await prune(
      driver.cloud,
      toDelete.filter((live) => !deferred.includes(live)),
      run,
    );
    const made = new Set(held.diff.intents.map(({ resource }) => keyOf(resource)));
    const intents = found.diff.intents.filter(({ resource }) => !made.has(keyOf(resource)));
    // A group that is held within its surge gets its own sizes only once the old nodes have gone.
    const releases = held.resolved.resources
      .filter((resource) => !found.resolved.resources.some((wanted) => isDeepStrictEqual(wanted, resource)))
      .map(({ kind, name }): Change => ({ action: "update", kind, name, risks: [] }));
    return [...changesIn(driver, { intents, surplus: deferred }), ...releases, ...shrinksIn(found.resolved)];
  }

  const stages = [...(upgrade?.route ?? [])];
  let left = await buildOnly(first);
  // Our own control planes need a snapshot and drains. A managed one must not leave old nodes two versions behind.
  while (stages[0] && !driver.kubeadm && !(stages[0].part === "control plane" && left.length > 0)) {
    left = await buildOnly(await applying.look(stages.shift()));
  }
  if (stages[0]) run.emit({ type: "notice", message: `The upgrade to ${stages[0].version} waits for a full apply.` });
  const kept = left.length > 0 ? " Old nodes were kept, since removing them needs a drain." : "";
  const unmade = first.spec.addons.length > 0 ? " Add-ons that are manifests or charts were skipped too." : "";
  const message = `Skipped the steps that need the Kubernetes API, and wrote no kubeconfig.${unmade}${kept}`;
  run.emit({ type: "notice", message });
  return left;
}

// Where the control plane is the cloud's, it has no members to remove or replace.

async function membersOf({ driver, run }: Applying, { controlPlane }: Resolved, cluster: Omit<Working, "ready">) {
  if (!driver.kubeadm || !controlPlane) throw new Error("This target's control plane is not ours");
  const { controlPlanes } = await import("../../kubeadm/control-planes.ts");
  return controlPlanes(driver.kubeadm, { ...cluster, machines: controlPlane.machines }, run);
}

export async function removeLeavingMembers(applying: Applying, resolved: Resolved, cluster: Omit<Working, "ready">) {
  if (resolved.controlPlane?.leaving.length) await (await membersOf(applying, resolved, cluster)).removeLeavers();
}

/** The build comes first, since a cloud starts the successors by itself. Their etcd data stays. */
async function retireFailed(applying: Applying, found: Observation, failed: ControlPlaneMachine[]) {
  const { cloud } = applying.driver;
  await buildAgreed(applying, withinSurge(cloud.kinds, found), cloud);
  await runSteps(
    failed.map(({ name, retire }) => ({ action: "retire", name, run: retire })),
    applying.run,
  );
}

/** Converges once, and again after it has retired each outdated control plane, one at a time. */
export async function replacingControlPlanes(
  applying: Applying,
  first: Observation,
  converge: (applying: Applying, found: Observation) => Promise<Working>,
): Promise<Working> {
  const retired = new Set<string>();
  for (let found = first; ; found = await applying.look()) {
    const machines = found.resolved.controlPlane?.machines ?? [];
    // Settings that a control plane did not come up with are taken back before anything waits for it.
    const failed = await gather(machines, async (each) =>
      each.outdated && !retired.has(each.name) && (await each.hasFailed()) ? each : undefined,
    );
    if (failed.length > 0) {
      await retireFailed(applying, found, failed);
      for (const { name } of failed) retired.add(name);
      continue;
    }
    // The first goes last: its boot script does not wait for the others to update the cluster's own add-ons.
    const next = machines.findLast(({ outdated }) => outdated);
    const cluster = await converge(next ? { ...applying, skipAddons: true } : applying, found);
    if (!next) {
      if (retired.size > 0) await (await membersOf(applying, found.resolved, cluster)).awaitHealth();
      return cluster;
    }
    // A cloud gives a new member its address only when it is built.
    if (machines.some(({ address }) => !address)) continue;
    if (retired.has(next.name)) {
      const message = `${next.name} was replaced, and is still out of date: ${next.outdated}`;
      throw failure({ rule: "still-outdated", message, fix: "run `slipway apply` again" });
    }
    await (await membersOf(applying, found.resolved, cluster)).retire(next, found.spec);
    retired.add(next.name);
  }
}
