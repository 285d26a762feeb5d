import { statSync } from "node:fs";
import { join } from "node:path";
import type { Backup } from "../../kubeadm/backup/file.ts";
import { minorOf, withoutPatch } from "../catalog/versions.ts";
import type { Driver, Kubeadm } from "../driver.ts";
import type { Live } from "../engine/observe.ts";
import { type Access, apiRetrySeconds, kubeApi } from "../kube/api.ts";
import { slotOf } from "../kube/labels-and-taints.ts";
import { listNodes, type Node, nodePath, whyNotReady } from "../kube/nodes.ts";
import { certificateOf } from "../kube/pem.ts";
import { listPersistentVolumes, type PersistentVolume } from "../kube/persistent-volumes.ts";
import type { ClusterFile } from "../spec/load.ts";
import type { Spec, Taint } from "../spec/spec.ts";
import { failure, messageOf } from "../util/error.ts";
import { quietly, type Run, task } from "../util/events.ts";
import { backupFolder, inScratch, makePrivateFolder } from "../util/files.ts";
import { retry } from "../util/wait.ts";
import { readAddons } from "./addons.ts";
import { converge } from "./apply.ts";
import { openKubeadm } from "./backup.ts";
import { type Ready, replacingControlPlanes } from "./build.ts";
import { type ChangeOptions, type Plan, requireConsent } from "./consent.ts";
import { type Observation, observeAndDiffAt, reobserve } from "./observe-and-diff.ts";
import { type CheckOptions, checkedSpec, locked, operate, reportFindings } from "./operation.ts";
import { observeExisting, refuseIfExported } from "./ownership.ts";
import { planOf } from "./plan-of.ts";
import type { PlannedStep } from "./steps.ts";

export interface RestoreOptions extends ChangeOptions, CheckOptions {
  /** The cluster's name, without which a protected cluster is not restored. */
  confirmName?: string;
}

export interface RestoreResult extends Plan {
  takenAt: string;
  /** The backup of what was overwritten, or why none could be taken. */
  overwritten: { backup: string } | { problem: string };
  /** The restored PersistentVolumes whose data is gone. */
  lostVolumes: PersistentVolume[];
  ready: Ready;
}

/** Takes the cluster back to a backup: its objects and its keys, on new machines. */
export function restore(file: ClusterFile, path: string, options: RestoreOptions = {}): Promise<RestoreResult> {
  return operate(file, options, async (outer) => {
    const spec = checkedSpec(file, outer);
    const isRemote = path.startsWith("s3://") && spec.region !== undefined;
    if (!isRemote && !statSync(path, { throwIfNoEntry: false })?.isFile()) {
      throw failure({
        rule: "file-not-found",
        message: `there is no file ${path}`,
        fix: "name a file that `slipway backup` wrote",
      });
    }
    const { readBackup } = await import("../../kubeadm/backup/file.ts");
    return inScratch(async (folder) => {
      const snapshot = join(folder, "snapshot.db");
      const copy = isRemote ? join(folder, "backup") : path;
      if (isRemote) await (await openKubeadm(spec, outer)).kubeadm.fetchBackup?.(path, copy);
      const backup = await readBackup(copy, snapshot, path);
      const driver = await openKubeadm(spec, outer);
      refuseStranger(backup, driver.context);

      return locked(driver, "restore", outer, async (run, keepLease) => {
        const observed = await observeExisting(driver, spec.name, keepLease);
        refuseIfExported(observed);
        requireName(spec.name, spec.protect || driver.isProtected(observed), options);
        refuseVersion(backup, driver.versions?.running(spec, observed)?.controlPlane ?? backup.version);
        const found = withoutEvictions(
          await observeAndDiffAt(driver, spec, undefined, await readAddons(spec, run), run, observed),
        );
        reportFindings(found.findings, run);
        refuseNetwork(backup, found.spec);
        const { plan } = await planOf(driver, found, run, { askApi: false });
        const { takenAt, volumes = [] } = backup;
        plan.steps.unshift(...restoreSteps(takenAt, await driver.kubeadm.lostVolumes(observed, volumes, takenAt)));
        await requireConsent(plan, options);

        const overwritten = await backUpIfPossible(driver, observed, run);
        const since = Date.now();
        const secrets = secretsFor(backup, found.resolved.controlPlane?.machines.length ?? 0);
        await task(
          run,
          { id: "reseed", title: "end the machines, and store the backup for their successors" },
          (work) => driver.kubeadm.reseed(observed, { secrets, snapshot }, work),
        );
        const look = async () => withoutEvictions(await reobserve(driver, found, undefined, run));
        const onAccess = driver.forgetsNodes ? undefined : (access: Access) => vacateNodes(access, since, run);
        // Add-ons come back as the backup has them, and it is for `apply` to change them.
        const applying = { driver, run, agreed: plan, look, skipAddons: true, onAccess };
        const { ready, access, built } = await replacingControlPlanes(applying, await look(), converge);
        const api = kubeApi(access, run.signal);
        const restored = await retry(quietly(run), apiRetrySeconds, () => listPersistentVolumes(api));
        const lostVolumes = await driver.kubeadm.lostVolumes(built, restored, takenAt);
        return { ...plan, takenAt, overwritten, lostVolumes, ready };
      });
    });
  });
}

/** Lifting `protect` takes an `apply`, which a dead cluster cannot finish, so the name stands in for that. */
function requireName(name: string, isProtected: boolean, { confirmName }: RestoreOptions): void {
  if (confirmName === name || (confirmName === undefined && !isProtected)) return;
  const fix = `to overwrite all of the cluster's data, run the command again with \`--confirm ${name}\``;
  if (confirmName === undefined) {
    throw failure({ rule: "protected", path: "protect", message: `the cluster ${name} is protected`, fix });
  }
  const message = `--confirm names ${JSON.stringify(confirmName)}, and the file describes ${name}`;
  throw failure({ rule: isProtected ? "protected" : "wrong-cluster", path: "name", message, fix });
}

/** Shrinks, and taints that evict pods from the restored Nodes, are edits of the file that wait for `apply`. */
function withoutEvictions(found: Observation): Observation {
  function labelsAndTaintsFor(node: Node) {
    const marks = found.resolved.labelsAndTaintsFor(node);
    const has = (taint: Taint) => node.spec?.taints?.find((each) => slotOf(each) === slotOf(taint));
    const taints = marks?.wanted.taints.flatMap((taint) => {
      if (taint.effect !== "NoExecute") return taint;
      const present = has(taint);
      return present ? { ...taint, value: present.value } : [];
    });
    return marks && taints && { ...marks, wanted: { ...marks.wanted, taints } };
  }
  return { ...found, resolved: { ...found.resolved, shrinks: [], labelsAndTaintsFor } };
}

const restoreSteps = (takenAt: string, lost: PersistentVolume[]): PlannedStep[] => [
  { action: "back up", name: "etcd as it is now, if it answers", risks: [] },
  { action: "restore", name: `etcd and the keys as of ${takenAt}; all that came later is lost`, risks: ["deletion"] },
  { action: "replace", name: "every machine, without a drain", risks: ["disruption"] },
  ...lost.map(({ name, claim }) => ({
    action: "restore",
    name: `volume ${name}${claim ? ` of ${claim}` : ""} without its data, which is gone`,
    risks: [],
  })),
];

/** A restore is most needed when the cluster is dead, so no failure here stops it. */
async function backUpIfPossible(
  driver: Driver & { kubeadm: Kubeadm },
  observed: readonly Live[],
  run: Run,
): Promise<RestoreResult["overwritten"]> {
  const { backupName, takeBackup } = await import("../../kubeadm/backup/take.ts");
  const backup = join(backupFolder(), backupName(driver.context));
  const outcome = await task(run, { id: "back up", title: "back up etcd, if it answers" }, (work) =>
    makePrivateFolder(backupFolder())
      .then(() => takeBackup(driver, observed, backup, work))
      .then(
        () => ({ backup }),
        (error) => ({ problem: messageOf(error) }),
      ),
  );
  run.signal.throwIfAborted();
  const message =
    "backup" in outcome
      ? `The cluster's state before the restore is saved in ${backup}, which holds the cluster's keys.`
      : `The cluster's state before the restore could not be backed up: ${outcome.problem}`;
  run.emit({ type: "notice", message });
  return outcome;
}

function refuseStranger(backup: Backup, context: string): void {
  if (backup.cluster !== context) {
    const message = `this is a backup of ${backup.cluster}, and the file describes ${context}`;
    throw failure({
      rule: "backup-of-another-cluster",
      message,
      fix: "name a backup of this cluster, or that cluster's file",
    });
  }
}

/** `spec` is the resolved one, since the cluster may have other ranges than the defaults that its file leaves out. */
function refuseNetwork(backup: Backup, spec: Spec): void {
  for (const field of ["podCidr", "serviceCidr"] as const) {
    if (backup[field] === spec.network[field]) continue;
    throw failure({
      rule: "backup-of-another-network",
      path: `network.${field}`,
      message: `the backup's addresses are from ${backup[field]}, which is not this cluster's ${field}`,
      fix: `destroy the cluster, and apply it with ${field}: ${backup[field]}`,
    });
  }
}

/** An API server reads what it or the minor version before it stored. */
function refuseVersion({ version }: Backup, running: string): void {
  if ([0, 1].includes(minorOf(running) - minorOf(version))) return;
  throw failure({
    rule: "backup-of-another-version",
    path: "version",
    message: `the backup is of Kubernetes ${version}, which a cluster that runs ${running} cannot take`,
    fix: `destroy the cluster, and apply it with version: "${withoutPatch(version)}"`,
  });
}

/** What `scripts/etcd.sh` and `scripts/control-plane.sh` look for. The requests come last, so that they find the rest. */
function secretsFor({ keys }: Backup, members: number): Record<string, string> {
  const authority = keys["kubernetes-ca"];
  const token = crypto.randomUUID();
  return {
    ...keys,
    "ca.crt": `${certificateOf(authority).trim()}\n`,
    // The backup may know the API by another address.
    configured: "restored",
    ...Object.fromEntries(Array.from({ length: members }, (_, index) => [`restore-${index + 1}`, token])),
  };
}

/** kubeadm will not join under the name of a Ready node, and Kubernetes would take most of a minute to notice. */
function vacateNodes(access: Access, since: number, run: Run): Promise<void> {
  const api = kubeApi(access, run.signal);
  const conditions = [{ type: "Ready", status: "Unknown", reason: "Restored", message: "its machine was replaced" }];
  return retry(quietly(run), apiRetrySeconds, async () => {
    for (const node of await listNodes(api)) {
      if (whyNotReady(node) || !whyNotReady(node, since)) continue;
      const { resourceVersion } = node.metadata;
      await api.send("PATCH", `${nodePath(node)}/status`, { metadata: { resourceVersion }, status: { conditions } });
    }
  });
}
