import { isDeepStrictEqual } from "node:util";
import { atCreation, CONSTANT, type Difference, type Found, type Proposal } from "../../../core/engine/kind.ts";
import type { Live } from "../../../core/engine/observe.ts";
import { ownership, type Tags } from "../../../core/engine/tags.ts";
import { type Node, POOL_LABEL } from "../../../core/kube/nodes.ts";
import type { Priced, Usage } from "../../../core/plan/meters.ts";
import { WHY_ROLLED } from "../../../core/plan/node-images.ts";
import { DESIRED_TAG, explainRecord } from "../../../core/plan/pool-size.ts";
import type { CloudPool } from "../../../core/spec/spec.ts";
import type { Work } from "../../../core/util/events.ts";
import { shortHash } from "../../../core/util/names.ts";
import { azureSize } from "../catalog/index.ts";
import { METERS } from "../catalog/prices.ts";
import { type ArmResource, list } from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { AKS_API, cluster, clusterAddress, whenIdle } from "./cluster.ts";
import { GENERATION_TAG, noteTags, type PoolNotes, type PoolSettings, pinsIn } from "./cluster-props.ts";
import { withoutPoolEchoes } from "./echoes.ts";
import { alike, always, ifSet, VERSION, valueAt } from "./fields.ts";
import { armKind, type CommonOutputs, type Inherited, idKey, parentOf } from "./kind.ts";
import { PASSED_TAG } from "./passed.ts";
import { nodeMembers, poolMembers, withPoolMembers } from "./pool-members.ts";
import { NO_AUTOSCALER, poolOperations } from "./pool-operations.ts";
import { NETWORK_GRANTS } from "./role-assignment.ts";

export interface PoolProps extends PoolSettings, PoolNotes {
  parent: string;
  /** `count` holds although AKS scales the pool, since `desired` was edited. */
  setsSize?: boolean;
  /** Each roll raises it. Kept in a tag. */
  generation?: number;
  /** With no surge, AKS would need `maxUnavailable` to upgrade the pool. Another version is then another pool. */
  nodeVersion?: string;
  inherited?: Inherited;
}

type Seen = Partial<Omit<PoolSettings, "scaleSetPriority">> & {
  scaleSetPriority?: string;
  currentOrchestratorVersion?: string;
};

export interface PoolOutputs {
  /** Its name in Azure, which differs from the file's after a replacement. */
  azureName: string;
  size: number;
  /** How many nodes an upgrade adds while it runs. */
  surge: number;
  /** All its properties, also those that Slipway does not know. */
  settings: Record<string, unknown>;
}

/** AKS adds a label and a taint of its own to a spot pool. */
export const isAzures = (keyOrTaint: string) => keyOrTaint.startsWith("kubernetes.azure.com/");

const labelsWhere = (labels: Tags | undefined, test: (key: string) => boolean) =>
  Object.fromEntries(Object.entries(labels ?? {}).filter(([key]) => test(key)));

export const ownTaints = (taints: string[] = []) =>
  taints
    .filter((taint) => !isAzures(taint))
    .map((taint) => taint.replace("=:", ":"))
    .sort();

/** How many nodes AKS adds while it upgrades a pool. */
export function surgeOf({ count = 0, upgradeSettings, scaleSetPriority }: Seen): number {
  const most = upgradeSettings?.maxSurge || "10%";
  if (scaleSetPriority === "Spot" || count === 0) return 0;
  return most.endsWith("%") ? Math.ceil((count * Number.parseFloat(most)) / 100) : Number(most);
}

function disrupts({ action, live, wanted, changed }: Proposal<PoolProps, PoolOutputs & CommonOutputs>): boolean {
  if (!live) return false;
  const { size, failure } = live.outputs;
  const before = ownTaints(live.props.nodeTaints);
  return (
    action !== "update" ||
    changed.includes("orchestratorVersion") ||
    // Sending it again goes on with whatever failed, which may be an upgrade.
    failure !== undefined ||
    (wanted.maxCount ?? wanted.count ?? size) < size ||
    ownTaints(wanted.nodeTaints).some((taint) => taint.endsWith(":NoExecute") && !before.includes(taint))
  );
}

export const isStopped = (seen: object): boolean => valueAt({ properties: seen }, "powerState.code") === "Stopped";

export const allPools = async (azure: Azure) =>
  (await list<ArmResource<Seen>>(azure, clusterAddress(azure, "/agentPools"))).map((each) => ({
    ...each,
    owner: ownership(azure, each.properties.tags ?? {}),
  }));

/** A plan shows only those upgrade settings that the file writes. */
function inPlainWords(difference: Difference): Difference[] {
  const { field, from = {}, to } = difference;
  if (field === "nodeVersion") return [{ ...difference, field: "the version of a pool without surge" }];
  if (field === "passed") return poolMembers.explain(difference);
  if (field === "passedForNodes") return nodeMembers.explain(difference);
  if (field !== "upgradeSettings") return [difference];
  const shown = Object.keys(to as object).map((key) => [key, Reflect.get(from as object, key)]);
  return [{ ...difference, from: Object.fromEntries(shown) }];
}

const WITH_SPOT = atCreation("it follows from `scaleSetPriority`");

function usage(
  { vmSize, osDiskSizeGB, enableNodePublicIP, passedForNodes }: PoolProps,
  { name, spec }: Priced<{ pools: (CloudPool & { os: string })[] }>,
): Usage[] {
  const pool = spec.pools.find((each) => each.name === name);
  if (!pool) return [];
  const { min, max, spot, os } = pool;
  const size = azureSize(vmSize)?.name ?? vmSize;
  const machine = METERS.machine(size, { windows: os === "windows", spot });
  // An "s" in a size's name stands for premium storage.
  const disk = METERS.disk(osDiskSizeGB, /s/i.test(size.split("_")[1] ?? ""));
  const diskType = valueAt(passedForNodes, "osDiskType");
  const note = diskType ? undefined : "free if the VM size has room for an ephemeral OS disk";
  return [
    { item: `pool ${name}: ${size}`, meters: [machine], min, max },
    ...(diskType === "Ephemeral" ? [] : [{ item: `pool ${name}: ${disk.id} disks`, meters: [disk], min, max, note }]),
    ...(enableNodePublicIP ? [{ item: `pool ${name}: public addresses`, meters: [METERS.address], min, max }] : []),
  ];
}

const agentPool = armKind<PoolProps, PoolOutputs, Seen>({
  name: "azure.aks-pool",
  type: `${cluster.type}/agentPools`,
  apiVersion: AKS_API,
  seconds: 180,
  // AKS makes its first pool with the cluster, in the cluster's time.
  overlaps: (name, creating) =>
    creating.some(({ props }) =>
      (props.agentPoolProfiles as { name: string }[] | undefined)?.some((first) => first.name === name),
    ),
  conditional: true,
  tagsInProperties: true,
  risks: (change) => (disrupts(change) ? ["disruption"] : []),
  notes: noteTags,
  hiddenTags: new RegExp(`^${PASSED_TAG}$`),
  withMembers: withPoolMembers,
  fields: {
    parent: always("replace"),
    vmSize: always("replace"),
    osType: always("replace"),
    // "Ubuntu2404" is Ubuntu.
    osSKU: { effect: "replace", same: (wanted, live) => !live || live.startsWith(wanted) },
    osDiskSizeGB: always("replace"),
    maxPods: ifSet("replace"),
    availabilityZones: always("replace"),
    scaleSetPriority: always("replace"),
    vnetSubnetID: always("replace"),
    enableNodePublicIP: ifSet("replace"),
    passedForNodes: nodeMembers.rule,
    passed: poolMembers.rule,
    generation: { effect: "replace", same: (wanted = 0, live = 0) => wanted === live },
    mode: always("update"),
    orchestratorVersion: VERSION,
    nodeVersion: { ...VERSION, effect: "replace" },
    upgradeSettings: {
      effect: "update",
      same: (wanted = {}, live = {}) =>
        Object.entries(wanted).every(([key, value]) => Reflect.get(live, key) === value),
    },
    enableAutoScaling: always("update"),
    minCount: ifSet("update"),
    maxCount: ifSet("update"),
    count: { effect: "update", same: (wanted, live) => live === undefined || wanted === live },
    // A pool without the note gets it with its next write.
    pinned: { effect: "update", same: (wanted, live) => live === undefined || alike(wanted, live) },
    desiredOnRecord: ifSet("update"),
    setsSize: atCreation("`desiredOnRecord` changes with it"),
    nodeLabels: "update",
    nodeTaints: { effect: "update", same: (wanted, live) => isDeepStrictEqual(ownTaints(wanted), ownTaints(live)) },
    type: CONSTANT,
    enableFIPS: atCreation("it follows from `osSKU`"),
    scaleSetEvictionPolicy: WITH_SPOT,
    spotMaxPrice: WITH_SPOT,
  },
  usage,
  restartsNodes: ["orchestratorVersion"],
  explain: (differences) =>
    explainRecord(differences.flatMap(inPlainWords), "count").map((each) =>
      each.field === "pinned" ? { ...each, field: "settings that the file gives" } : each,
    ),
  whyReplaced: (changed) => (changed.includes("generation") ? WHY_ROLLED : undefined),
  find: allPools,
  idOf(_azure, name, { parent, osType }, replaces) {
    const idFor = (azureName: string) => `${parent}/agentPools/${azureName}`;
    if (!replaces.includes(idKey(idFor(name)))) return idFor(name);
    return idFor(name.slice(0, osType === "Windows" ? 3 : 9) + shortHash(replaces.join(), 3));
  },
  read: ({ id, name, properties: seen }) => ({
    props: {
      orchestratorVersion: seen.currentOrchestratorVersion ?? seen.orchestratorVersion,
      nodeVersion: seen.currentOrchestratorVersion ?? seen.orchestratorVersion,
      scaleSetPriority: seen.scaleSetPriority === "Spot" ? "Spot" : undefined,
      pinned: pinsIn(seen.tags),
      passed: { properties: seen },
      passedForNodes: { properties: seen },
      generation: Number(seen.tags?.[GENERATION_TAG] ?? 0),
      desiredOnRecord: seen.tags?.[DESIRED_TAG],
      count: seen.enableAutoScaling ? undefined : seen.count,
      nodeLabels: labelsWhere(seen.nodeLabels, (key) => !isAzures(key)),
    },
    outputs: { azureName: name, size: seen.count ?? 0, surge: surgeOf(seen), settings: { ...seen } },
    uses: [NETWORK_GRANTS],
    // The last system pool cannot be deleted by itself.
    goesWith: idKey(parentOf(id)),
  }),
  before: (azure, _id, work) => whenIdle(azure, work, { poolsToo: false }),
  finish(_azure, _name, { nodeLabels, nodeTaints, orchestratorVersion, upgradeSettings = {} }, live) {
    const written = Object.fromEntries(
      Object.entries(upgradeSettings).map(([key, value]) => [`upgradeSettings.${key}`, value]),
    );
    if (!live) return written;
    const seen = live.properties;
    return {
      upgradeSettings: seen.upgradeSettings,
      ...written,
      nodeLabels: { ...labelsWhere(seen.nodeLabels, isAzures), ...nodeLabels },
      nodeTaints: [...new Set([...nodeTaints, ...(seen.nodeTaints ?? []).filter(isAzures)])],
      ...withoutPoolEchoes(!VERSION.same(orchestratorVersion, seen.currentOrchestratorVersion)),
    };
  },
});

const SIZES = ["count", ...Object.keys(NO_AUTOSCALER)];

type FoundPool = Found<PoolProps, PoolOutputs & CommonOutputs>;

/**
 * AKS takes a new count only with its autoscaler off, and not along with an upgrade, so a resize gets writes of its own.
 * A higher minimum needs none: the autoscaler adds those nodes.
 */
async function update(azure: Azure, found: FoundPool, props: PoolProps, work: Work & { changed: string[] }) {
  // A pool that stops scaling must not keep the record of an older size.
  const desiredOnRecord = props.desiredOnRecord ?? (found.props.desiredOnRecord && String(props.count));
  const write = (sizes: object, more: string[] = []) =>
    agentPool.update(
      azure,
      found,
      { ...props, desiredOnRecord, ...sizes },
      { ...work, changed: [...Object.keys(sizes), ...more] },
    );
  const { enableAutoScaling, minCount, maxCount } = props;
  const others = work.changed.filter((field) => !SIZES.includes(field));
  const live = await agentPool.ready(azure, found, work);
  const count = maxCount === undefined || props.setsSize ? props.count : Math.min(live.outputs.size, maxCount);
  if (count !== live.outputs.size) {
    if (live.props.enableAutoScaling) await write({ ...NO_AUTOSCALER, desiredOnRecord: undefined });
    const resized = await write({ count });
    if (!enableAutoScaling && others.length === 0) return resized;
  }
  return write(enableAutoScaling ? { enableAutoScaling, minCount, maxCount } : NO_AUTOSCALER, others);
}

export const pool = { ...agentPool, update, group: poolOperations(agentPool, update) };

export type LivePool = Live<PoolProps, PoolOutputs & CommonOutputs>;

/** A pool and its replacement share our label. AKS's own tells them apart. */
export function runsIn({ metadata: { labels = {} } }: Node, { name, outputs }: LivePool): boolean {
  const azureName = labels["kubernetes.azure.com/agentpool"];
  return azureName ? azureName === outputs.azureName : labels[POOL_LABEL] === name;
}
