import { keyOf } from "../../../core/engine/resource.ts";
import { stampedFor } from "../../../core/export/entries.ts";
import { AUTOSCALED, type ExportedCluster, type ManualStep, onlyIn } from "../../../core/export/exporter.ts";
import { type Body, block } from "../../../core/export/terraform/hcl.ts";
import { unlessEmpty } from "../../../core/export/words.ts";
import { shortHash } from "../../../core/util/names.ts";
import { countOf } from "../export/arm/running-pools.ts";
import { type AzureExporters, armPart, importId, ONLY_FOR_APPLY } from "../export/exporter.ts";
import { cluster } from "./cluster.ts";
import type { ClusterProps, PoolSettings } from "./cluster-props.ts";
import { valueAt } from "./fields.ts";
import { poolArguments } from "./passed.export.ts";
import { type PoolOutputs, pool } from "./pool.ts";
import { withPoolMembers } from "./pool-members.ts";

/** AKS adds these to a spot pool, and a second deployment would take them off again. */
const SPOT = { key: "kubernetes.azure.com/scalesetpriority", value: "spot" };

export const NOT_OURS =
  "The cluster file does not set these, so they stay as others set them. To manage one here, take it off this list.";
export const IMPLIED = "The provider sends this value by itself.";

/** The provider's names for a pool's settings. */
const OF_EVERY_POOL = {
  vmSize: "vm_size",
  osSKU: "os_sku",
  osDiskSizeGB: "os_disk_size_gb",
  enableFIPS: "fips_enabled",
  maxPods: "max_pods",
  availabilityZones: "zones",
  vnetSubnetID: "vnet_subnet_id",
  enableNodePublicIP: "node_public_ip_enabled",
  orchestratorVersion: "orchestrator_version",
  count: "node_count",
  enableAutoScaling: "auto_scaling_enabled",
  minCount: "min_count",
  maxCount: "max_count",
};
/** With those, all but the few that are written by hand. So a new setting does not compile without its name. */
const OF_LATER_POOLS: Record<
  Exclude<
    keyof PoolSettings,
    | keyof typeof OF_EVERY_POOL
    | "type"
    | "nodeLabels"
    | "nodeTaints"
    | "upgradeSettings"
    | "tags"
    | "passed"
    | "passedForNodes"
  >,
  string
> = {
  mode: "mode",
  osType: "os_type",
  scaleSetPriority: "priority",
  scaleSetEvictionPolicy: "eviction_policy",
  spotMaxPrice: "spot_max_price",
};

const argumentsOf = (settings: PoolSettings, names: Record<string, string>): Body =>
  Object.fromEntries(Object.entries(names).map(([setting, name]) => [name, Reflect.get(settings, setting)]));

/** The provider refuses this one's name. */
const isUnknownSystem = ({ osSKU }: PoolSettings) => osSKU === "Windows2025";

const labelsOf = ({ nodeLabels, scaleSetPriority }: PoolSettings) => ({
  ...nodeLabels,
  ...(scaleSetPriority && { [SPOT.key]: SPOT.value }),
});

/** What a cluster's first pool and the others have in common. */
export function poolBody(exported: ExportedCluster, name: string, settings: PoolSettings): Body {
  const running = exported.running.get(keyOf({ kind: pool.name, name }))?.outputs as PoolOutputs | undefined;
  const isSpot = settings.scaleSetPriority !== undefined;
  // AKS's default would show as a change in every plan if it were left out.
  const { maxSurge = isSpot ? undefined : "10%", drainTimeoutInMinutes } = settings.upgradeSettings ?? {};
  return {
    name: running?.azureName ?? name,
    // With this, a change that needs new nodes makes them first.
    temporary_name_for_rotation: `t${shortHash(name, 5)}`,
    ...argumentsOf(settings, OF_EVERY_POOL),
    ...(isUnknownSystem(settings) && { os_sku: undefined }),
    node_labels: labelsOf(settings),
    upgrade_settings: blockIf(maxSurge ?? drainTimeoutInMinutes, {
      max_surge: maxSurge,
      drain_timeout_in_minutes: drainTimeoutInMinutes,
    }),
    tags: stampedFor(exported, name, settings.tags),
  };
}

/** With the members that the file passes, or refused for one that the provider lacks. */
export function withMembers(exported: ExportedCluster, name: string, settings: PoolSettings, body: Body): Body {
  if (exported.format !== "terraform") return body;
  const at = exported.graph.find((each) => each.kind === pool.name && each.name === name)?.sources.passed ?? "pools";
  return poolArguments(body, [settings.passed, settings.passedForNodes], at, !("mode" in body));
}

/** Whether the file speaks of how AKS upgrades the pool. */
export const hasUpgradeSettings = ({ upgradeSettings, passed }: PoolSettings): boolean =>
  Boolean(upgradeSettings ?? valueAt(passed, "upgradeSettings"));

export const blockIf = (condition: unknown, body: Body) => (condition ? block(body) : undefined);

export const firstPoolOf = ({ agentPoolProfiles }: ClusterProps) =>
  agentPoolProfiles[0] as ClusterProps["agentPoolProfiles"][0];

export const poolExporters = {
  pool(props, it) {
    const isFirst = it.graph.some(
      (each) => each.kind === cluster.name && firstPoolOf(each.props as unknown as ClusterProps).name === it.name,
    );
    const { tags, ...settings } = props;
    const sent = { ...settings, "properties.tags": it.stamp(tags) };
    const passing = (body: Body) => withPoolMembers(body, props);
    if (isFirst) {
      // The cluster's body makes it and sizes it, but may name its version only along with those of all other pools.
      const arm = armPart(
        pool,
        [it.cluster, it.name],
        {
          ...sent,
          count: props.enableAutoScaling ? undefined : props.count,
        },
        passing,
      );
      return { topic: "nodes", terraform: [], arm: props.orchestratorVersion ? arm : undefined };
    }
    const taints = [...props.nodeTaints, ...(props.scaleSetPriority ? [`${SPOT.key}=${SPOT.value}:NoSchedule`] : [])];
    const body = {
      name: it.name,
      kubernetes_cluster_id: props.parent,
      ...argumentsOf(props, OF_LATER_POOLS),
      ...poolBody(it, it.name, props),
      node_taints: unlessEmpty(taints),
    };
    const system: ManualStep = {
      when: "before",
      text: `azurerm 4.74 cannot ask for ${props.osSKU}, so the pool ${it.name} gets AKS's default Windows. With a later provider that can, set its os_sku.`,
    };
    return {
      topic: "nodes",
      leftOut: {
        pinned: ONLY_FOR_APPLY,
        desiredOnRecord: ONLY_FOR_APPLY,
        setsSize: ONLY_FOR_APPLY,
        generation: ONLY_FOR_APPLY,
        nodeVersion: ONLY_FOR_APPLY,
        inherited: ONLY_FOR_APPLY,
        type: it.format === "terraform" && IMPLIED,
      },
      terraform: {
        type: "azurerm_kubernetes_cluster_node_pool",
        body: withMembers(it, it.name, props, body),
        id: importId(it.live),
        lifecycle: {
          ignore: {
            // The provider would refuse the surge that a pool had before it became a spot pool.
            upgrade_settings: !props.scaleSetPriority && !hasUpgradeSettings(props) && NOT_OURS,
            node_count: props.enableAutoScaling && AUTOSCALED,
          },
        },
      },
      arm: armPart(
        pool,
        [it.cluster, it.name],
        {
          ...sent,
          count: countOf(it, it.name, props),
          nodeLabels: labelsOf(props),
          nodeTaints: taints,
        },
        passing,
      ),
      manualSteps: isUnknownSystem(props) && !it.live ? onlyIn("terraform", it, system) : [],
    };
  },
} satisfies Partial<AzureExporters>;
