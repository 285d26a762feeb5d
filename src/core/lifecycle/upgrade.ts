import { join } from "node:path";
import type { V1DaemonSet, V1Deployment } from "@kubernetes/client-node";
import { type UpgradeOptions, upgradeFindings } from "../checks/upgrade.ts";
import { type Driver, hasKubeadm } from "../driver.ts";
import type { Live } from "../engine/observe.ts";
import { apiRetrySeconds, type KubeApi, KubeError, kubeApi } from "../kube/api.ts";
import type { Stage } from "../plan/upgrade-route.ts";
import { errorsIn, type Finding } from "../util/error.ts";
import { type Run, task, type Work } from "../util/events.ts";
import { backupFolder, makePrivateFolder, whyUnwritable } from "../util/files.ts";
import { NotYet, retry, waitUntil } from "../util/wait.ts";
import type { Applying, Working } from "./build.ts";
import { reportFindings } from "./operation.ts";
import type { Upgrade } from "./upgrade-plan.ts";

/** What has to be true, or saved, before a stage of an upgrade begins. */
export async function prepareStage(
  { driver, run }: Applying,
  cluster: Working,
  upgrade: Upgrade,
  { part, version }: Stage,
  options: UpgradeOptions,
): Promise<void> {
  run.emit({ type: "notice", message: `Upgrading the ${part} to ${version}.` });
  const api = kubeApi(cluster.access, run.signal);
  if (part === "control plane") {
    // Again, since the API may not have answered for the plan, and each version knows of more that will be removed.
    const findings = await task(run, { id: "check", title: `check for ${upgrade.version}` }, (work) =>
      retry(work, apiRetrySeconds, () => upgradeFindings(api, upgrade.running, upgrade.version, options)),
    );
    reportFindings(errorsIn(findings), run);
    await backUp(driver, cluster, run);
  }
  if (part === "add-ons" && driver.kubeadm) {
    const title = "kube-proxy and CoreDNS";
    await task(run, { id: title, title }, (work) => awaitOwnAddons(api, version, work));
  }
}

/** For `check`, which does not need the API to answer. */
export async function obstaclesInside(
  driver: Driver,
  observed: Live[],
  upgrade: Upgrade,
  run: Run,
): Promise<Finding[]> {
  try {
    return await upgradeFindings(
      kubeApi(await driver.access(observed), run.signal),
      upgrade.running,
      upgrade.version,
      {},
    );
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    const message = `the upgrade was not checked for removed APIs and other obstacles: ${error.message}`;
    return [{ rule: error.code, severity: "warning", message, fix: "`slipway apply` asks before it upgrades" }];
  }
}

/** Why the backup that comes before an upgrade could not be kept. */
export async function backupProblems(driver: Driver): Promise<Finding[]> {
  const why = hasKubeadm(driver) && (await whyUnwritable(backupFolder()));
  if (!why) return [];
  const message = `the backup that comes before an upgrade cannot be written: ${why}`;
  const fix = "set HOME or XDG_STATE_HOME to a folder that you can write to";
  return [{ rule: "home-unusable", severity: "error", message, fix }];
}

async function backUp(driver: Driver, { built }: Working, run: Run): Promise<void> {
  if (!hasKubeadm(driver)) return;
  const { backupName, takeBackup } = await import("../../kubeadm/backup/take.ts");
  await makePrivateFolder(backupFolder());
  const path = join(backupFolder(), backupName(driver.context));
  await task(run, { id: "back up", title: "back up etcd" }, (work) => takeBackup(driver, built, path, work));
  run.emit({ type: "notice", message: `The backup from before the upgrade is in ${path}, which holds its keys.` });
}

const APPS = "/apis/apps/v1/namespaces/kube-system";

/** For a DaemonSet, which goes node by node, this counts from the last node that it finished. */
const PATIENCE_SECONDS = 600;

const isSeen = ({ metadata, status }: V1DaemonSet | V1Deployment) =>
  (status?.observedGeneration ?? 0) >= (metadata?.generation ?? 0);

async function whatIsMissing(api: KubeApi, version: string): Promise<string | undefined> {
  const [proxy, dns] = await Promise.all([
    api.get<V1DaemonSet>(`${APPS}/daemonsets/kube-proxy`),
    api.get<V1Deployment>(`${APPS}/deployments/coredns`),
  ]);
  const image = proxy.spec?.template.spec?.containers[0]?.image;
  if (!`${image}.`.includes(`:v${version}.`)) return `no control plane has moved kube-proxy on from ${image} yet`;
  const { updatedNumberScheduled: done = 0, desiredNumberScheduled: all = 0, numberUnavailable } = proxy.status ?? {};
  if (!isSeen(proxy) || done < all || numberUnavailable) return `kube-proxy is new on ${done} of ${all} nodes`;
  const { updatedReplicas, replicas, availableReplicas } = dns.status ?? {};
  // A node takes one of its pods, so with more replicas than nodes the rollout cannot end.
  const hasRolled = updatedReplicas === replicas || (dns.spec?.replicas ?? 0) > all;
  return isSeen(dns) && hasRolled && availableReplicas ? undefined : "CoreDNS is rolling out";
}

/** Waits for the add-ons that kubeadm's control planes bring up to date themselves. */
async function awaitOwnAddons(api: KubeApi, version: string, work: Work): Promise<void> {
  const look = () =>
    whatIsMissing(api, version).catch((error) => (error instanceof KubeError ? error.message : Promise.reject(error)));
  const seen = new Set<string>();
  for (let missing = await look(); missing; ) {
    seen.add(missing);
    missing = await waitUntil(work, PATIENCE_SECONDS, async () => {
      const now = await look();
      return now && seen.has(now) ? new NotYet(now) : now;
    });
  }
}
