import { openDriver, type Target } from "../../providers/index.ts";
import type { Change } from "../engine/changes.ts";
import { observe } from "../engine/observe.ts";
import { KubeError, kubeApi, serverVersion } from "../kube/api.ts";
import { addressOf, CONTROL_PLANE, listNodes, type Node, POOL_LABEL, whyNotReady } from "../kube/nodes.ts";
import { provisionerOf } from "../kube/provisioned.ts";
import { type ImageStatus, imageStatuses } from "../plan/node-images.ts";
import type { ClusterFile } from "../spec/load.ts";
import { asWarning, caught, type Finding, hasErrors, SlipwayError } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { inOneLook } from "../util/look.ts";
import { addonPlan } from "./addons.ts";
import { headingOf, type Plan } from "./consent.ts";
import { driftSteps, isRestoring } from "./drift.ts";
import { observeAndDiff } from "./observe-and-diff.ts";
import { checkedSpec, type Options, operate, reportFindings } from "./operation.ts";
import { idOf, orphans, withId, wrongId } from "./ownership.ts";
import { changesIn } from "./plan-of.ts";
import { asPlanned } from "./steps.ts";

export interface Status {
  cluster: string;
  /** The cluster's own, whatever the file says. */
  id?: string;
  target: Target;
  place: string;
  /** `ready`: the API answers, every pool has its nodes Ready, and reading shows no fault. No probe is started. */
  state: "absent" | "unreachable" | "degraded" | "ready";
  /** Why the API could not be asked. */
  problem?: string;
  /** What `doctor --read-only` counts as errors. Absent if the API could not be asked. */
  findings?: Finding[];
  api?: { server: string; version: string };
  /** The control plane's, as the cloud has it. */
  version?: string;
  /** `ready` is absent if the API could not be asked. */
  pools: { name: string; size: number; ready?: number }[];
  nodes: {
    name: string;
    /** Or what made it instead, as `karpenter/NODEPOOL`, `auto/NODEPOOL` or `virtual/fargate`. */
    pool: string;
    ready: boolean;
    cordoned?: boolean;
    problem?: string;
    version?: string;
    address?: string;
  }[];
  /** What the control planes and each pool boot. */
  images: ImageStatus[];
  /** Present if a scheduled backup is overdue. */
  backupOverdue?: string;
  /** What `apply` would do about the drift. */
  changes: Change[];
  steps: Plan["steps"];
}

export const status = (file: ClusterFile, options: Options = {}): Promise<Status> =>
  operate(file, options, (run) => inOneLook(() => statusOf(file, run)));

async function statusOf(file: ClusterFile, run: Run): Promise<Status> {
  const spec = checkedSpec(file, run);
  const driver = await openDriver(spec, run);
  const nothing = { ...headingOf(spec, driver.place), pools: [], nodes: [], images: [], changes: [], steps: [] };
  const observed = await observe(driver.cloud);
  reportFindings(await orphans(driver, spec, observed.length > 0), run);
  if (observed.length === 0) return { ...nothing, state: "absent" };

  // It answers any file, so that someone who has lost the right one can learn the id.
  const id = idOf(observed);
  const fix = `if it is yours, write "id: ${id}" in the file; if not, choose another name`;
  reportFindings(
    (wrongId(driver, spec.name, observed)?.findings ?? []).map((finding) => asWarning({ ...finding, fix })),
    run,
  );
  const found = await observeAndDiff({ ...driver, id: id ?? spec.id }, withId(spec, id ?? spec.id), run, observed);
  const { resolved, diff, addons } = found;
  reportFindings(found.findings.map(asWarning), run);
  const version = driver.versions?.running(spec, observed)?.controlPlane;
  const [images, backups] = await Promise.all([
    imageStatuses(driver.rollable(spec, observed)),
    driver.kubeadm?.overdueBackups?.(observed).catch(caught(SlipwayError)),
  ]);
  const [overdue] = Array.isArray(backups) ? backups : [];
  if (overdue) reportFindings([{ ...overdue, rule: "backup-overdue", severity: "warning" }], run);
  const known = {
    ...nothing,
    id,
    version,
    images,
    backupOverdue: overdue?.message,
    changes: changesIn(driver, diff),
  };
  const hosts = observed.flatMap((live) => driver.nodesOn(live) ?? []);
  const describe = (node: Node) => {
    const pool = provisionerOf(node) ?? node.metadata.labels?.[POOL_LABEL];
    // Such as a self-managed node of an adopted cluster.
    const isOthers = !pool && !driver.kubeadm;
    // Kubernetes takes most of a minute to notice a stopped machine.
    const up = provisionerOf(node) ?? hosts.find((host) => host.includes(node))?.running ?? isOthers;
    const problem = up ? whyNotReady(node) : "its machine is not running";
    return {
      name: node.metadata.name,
      pool: pool ?? (isOthers ? "(unmanaged)" : CONTROL_PLANE),
      ready: problem === undefined,
      cordoned: node.spec?.unschedulable,
      problem,
      version: node.status?.nodeInfo?.kubeletVersion,
      address: addressOf(node),
    };
  };

  try {
    const access = await driver.access(observed);
    const api = kubeApi(access, run.signal);
    const [served, registered, steps, forAddons, faults] = await Promise.all([
      serverVersion(api),
      listNodes(api),
      driftSteps(api, driver, resolved, observed),
      // One that cannot be read would look like one that has left the file.
      hasErrors(addons.findings) ? [] : addonPlan(addons, run, api).then(({ steps }) => steps),
      import("../doctor/examine.ts").then(({ readFaults }) =>
        readFaults({ ...driver, access: async () => access }, observed, run.signal),
      ),
    ]);
    const nodes = registered.map(describe);
    const pools = resolved.pools.map(({ name, size }) => ({
      ...{ name, size },
      ready: nodes.filter((node) => node.pool === name && node.ready).length,
    }));
    const isWhole = pools.every((pool) => pool.ready >= pool.size) && !steps.some(isRestoring);
    return {
      ...known,
      state: isWhole && faults.length === 0 ? "ready" : "degraded",
      findings: faults.map((finding) => file.locate(finding)),
      api: { server: access.server, version: served },
      pools,
      nodes,
      steps: [...steps, ...forAddons].map(asPlanned),
    };
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    return {
      ...known,
      state: "unreachable",
      problem: error.message,
      pools: resolved.pools.map(({ name, size }) => ({ name, size })),
    };
  }
}
