import type { Input } from "../../../../core/engine/resource.ts";
import type { Tags } from "../../../../core/engine/tags.ts";
import { POOL_LABEL } from "../../../../core/kube/nodes.ts";
import { within } from "../../../../core/plan/pool-size.ts";
import { isOlder } from "../../../../core/plan/upgrade-route.ts";
import { rolloutOf, writtenRollout } from "../../../../core/roll/rollout.ts";
import type { Taint } from "../../../../core/spec/spec.ts";
import { AGENT_POOL } from "../../catalog/requests.ts";
import type { PoolSettings } from "../../kinds/cluster-props.ts";
import { passedTags } from "../../kinds/passed.ts";
import { changesInPlace } from "../../kinds/pool-members.ts";
import type { AksPool, AksSpec } from "../fields.ts";
import { kubeletConfigOf } from "../kubelet.ts";
import { autoscales, type Facts, type PoolFacts, subnetOf } from "./facts.ts";

export const SYSTEMS = {
  ubuntu: { osType: "Linux", osSKU: "Ubuntu" },
  azurelinux: { osType: "Linux", osSKU: "AzureLinux" },
  // AKS's default may be Windows Server 2022, which cannot be upgraded past 1.36. 2025 comes only as a FIPS image.
  windows: { osType: "Windows", osSKU: "Windows2025", enableFIPS: true },
} as const;

const RELEASES = { ubuntu: /^Ubuntu/i, azurelinux: /^AzureLinux|Mariner$/i, windows: /^Windows/i };

/** Undefined for a system that no file can name. */
export const osOf = (osSKU = "Ubuntu") =>
  (Object.keys(RELEASES) as AksPool["os"][]).find((os) => RELEASES[os].test(osSKU));

/** A price of -1 means that a node is never taken back over price. */
const SPOT = { scaleSetPriority: "Spot", scaleSetEvictionPolicy: "Delete", spotMaxPrice: -1 } as const;

/** AKS needs the "=" also where there is no value. */
export const azureTaint = ({ key, value = "", effect }: Taint) => `${key}=${value}:${effect}`;

/** AKS takes a drain time-out from five minutes to a day, and no surge for a spot pool. Nor does it take 0 by itself. */
function upgradeSettingsOf(spec: AksSpec, { name, spot }: AksPool): PoolSettings["upgradeSettings"] {
  const { surge, drainTimeout } = writtenRollout(spec, name);
  const minutes = Math.ceil(rolloutOf(spec, name).drainSeconds / 60);
  const settings = {
    ...(surge && !spot && !hasNoSurge(spec, name) && { maxSurge: surge }),
    ...(drainTimeout && { drainTimeoutInMinutes: within({ min: 5, max: 1440 }, minutes) }),
  };
  return Object.keys(settings).length > 0 ? settings : undefined;
}

export const hasNoSurge = (spec: AksSpec, pool: string): boolean => rolloutOf(spec, pool).surge(1) === 0;

/** A pool with a version of its own follows an upgrade's stages until it has reached that. */
export const versionOf = ({ version }: AksPool, { versions: { pools, ceiling } }: Facts): string | undefined =>
  version && ceiling && isOlder(ceiling, version) ? ceiling : (version ?? pools);

function membersOf({ azure, kubelet = {} }: AksPool) {
  const kubeletConfig = Object.keys(kubelet).length > 0 ? { kubeletConfig: kubeletConfigOf(kubelet) } : {};
  const all = Object.entries({ ...(azure.agentPool?.properties as object), ...kubeletConfig });
  const those = (inPlace: boolean) => {
    const entries = all.filter(([name]) => changesInPlace(`properties.${name}`) === inPlace);
    return entries.length > 0 ? { properties: Object.fromEntries(entries) } : {};
  };
  return { passed: those(true), passedForNodes: those(false) };
}

export const poolTags = (spec: AksSpec, pool: AksPool): Tags => ({
  ...spec.tags,
  ...pool.tags,
  ...passedTags(AGENT_POOL, ...Object.values(membersOf(pool))),
});

export function poolSettings(spec: AksSpec, pool: AksPool, facts: Facts, vnetSubnetID?: Input<string>) {
  const { zones, size, max, maxPods, wasPublic, osSKU } = facts.pools.get(pool.name) as PoolFacts;
  const enableAutoScaling = autoscales(spec, pool);
  return {
    type: "VirtualMachineScaleSets",
    mode: pool.mode === "system" ? "System" : "User",
    vmSize: pool.machines[0] ?? "",
    ...SYSTEMS[pool.os],
    ...(osSKU && { osSKU, enableFIPS: undefined }),
    osDiskSizeGB: pool.diskGiB,
    maxPods: pool.maxPods ?? maxPods,
    availabilityZones: zones.length > 0 ? zones : undefined,
    vnetSubnetID: subnetOf(pool) ?? vnetSubnetID,
    enableNodePublicIP: pool.subnets === "public" || (wasPublic ? false : undefined),
    orchestratorVersion: versionOf(pool, facts),
    ...(pool.spot && SPOT),
    count: size,
    enableAutoScaling,
    ...(enableAutoScaling && { minCount: pool.min, maxCount: max }),
    nodeLabels: { ...pool.labels, [POOL_LABEL]: pool.name },
    nodeTaints: pool.taints.map(azureTaint),
    upgradeSettings: upgradeSettingsOf(spec, pool),
    tags: poolTags(spec, pool),
    ...membersOf(pool),
  } satisfies Input<PoolSettings>;
}

/** The field of the file behind each setting. */
export function poolSources({ pools, network }: AksSpec, pool: AksPool): Record<string, string> {
  const at = `pools[${pools.indexOf(pool)}]`;
  return {
    mode: `${at}.mode`,
    vmSize: `${at}.machine`,
    osType: `${at}.os`,
    osSKU: `${at}.os`,
    osDiskSizeGB: `${at}.diskGiB`,
    maxPods: `${at}.maxPods`,
    availabilityZones: network.zones && !pool.zones ? "network.zones" : `${at}.zones`,
    scaleSetPriority: `${at}.spot`,
    count: `${at}.${pool.desired === undefined ? "min" : "desired"}`,
    minCount: `${at}.min`,
    maxCount: `${at}.max`,
    nodeLabels: `${at}.labels`,
    nodeTaints: `${at}.taints`,
    vnetSubnetID: subnetOf(pool) ? `${at}.subnets` : "network",
    enableNodePublicIP: `${at}.subnets`,
    orchestratorVersion: pool.version ? `${at}.version` : "version",
    passed: `${at}.azure.agentPool`,
    passedForNodes: pool.azure.agentPool ? `${at}.azure.agentPool` : `${at}.kubelet`,
    upgradeSettings: (pool.rollout?.surge ?? pool.rollout?.drainTimeout) ? `${at}.rollout` : "rollout",
  };
}
