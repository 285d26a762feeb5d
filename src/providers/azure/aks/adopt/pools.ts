import type { Tags } from "../../../../core/engine/tags.ts";
import { POOL_LABEL } from "../../../../core/kube/nodes.ts";
import { azureZonesOf, DEFAULT_MAX_PODS } from "../../catalog/index.ts";
import { AGENT_POOL } from "../../catalog/requests.ts";
import { alike, valueAt } from "../../kinds/fields.ts";
import { othersTags } from "../../kinds/kind.ts";
import { type allPools, isAzures, isStopped, ownTaints } from "../../kinds/pool.ts";
import { POOL_DEFAULTS } from "../../kinds/pool-members.ts";
import { reservedInAPool } from "../checks/passed.ts";
import { type AksPool, type AksSpec, DISK_GIB } from "../fields.ts";
import { osOf } from "../graph/pools.ts";
import { KUBELET_ON_AKS } from "../kubelet.ts";
import { membersToPass } from "./members.ts";

export type RunningPool = Awaited<ReturnType<typeof allPools>>[number];

export const unless = <T>(value: T, usual: unknown): T | undefined => (alike(value, usual) ? undefined : value);

export const minorIn = (version?: string) => version?.split(".", 2).join(".");

/** Without Slipway's, which an interrupted adoption leaves, and without AKS's. */
export const usersTags = (tags?: Tags | null): Tags =>
  Object.fromEntries(Object.entries(othersTags(tags ?? {})).filter(([key]) => !/^aks-managed-/i.test(key)));

export function whyNotAdoptable({ properties: seen }: RunningPool): string | undefined {
  if (seen.type !== "VirtualMachineScaleSets") return `it is of the type ${seen.type}, and no scale set`;
  if (alike(seen.mode, "Gateway")) return "it is a gateway pool";
  if (!osOf(seen.osSKU)) return `it runs ${seen.osSKU}`;
  const barred = ownTaints(seen.nodeTaints).find((taint) => !/^CriticalAddonsOnly\b|:PreferNoSchedule$/.test(taint));
  if (barred && alike(seen.mode, "System")) return `it has the taint ${barred}, which AKS now refuses on a system pool`;
  return isStopped(seen) ? "it is stopped" : undefined;
}

const DEFAULTS: Record<string, unknown> = {
  ...POOL_DEFAULTS,
  "properties.osDiskType": "Managed",
  "properties.kubeletDiskType": "OS",
  "properties.workloadRuntime": "OCIContainer",
  "properties.securityProfile.sshAccess": "LocalUser",
  "properties.gpuProfile.driver": "Install",
  "properties.scaleSetEvictionPolicy": "Delete",
  "properties.spotMaxPrice": -1,
};

const kubeletOf = (config: object = {}) =>
  Object.fromEntries(
    Object.entries(KUBELET_ON_AKS).map(([name, member]) => {
      const value = valueAt({ properties: config }, member);
      // Terraform's provider sends what is not set as empty.
      if (`${value ?? ""}` === "") return [name, undefined];
      return [name, name === "containerLogMaxSize" ? `${value}Mi` : value];
    }),
  );

/** What the pools of a cluster share. */
interface Around {
  region: string;
  plugin: AksSpec["azure"]["networkPlugin"];
  subnetId?: string;
  /** The file's. Absent: a channel upgrades the cluster. */
  version?: string;
  tags: Tags;
  systemPools: number;
}

export function poolFields({ name, properties: seen }: RunningPool, around: Around) {
  const { count, enableAutoScaling, availabilityZones: zones = [], upgradeSettings: upgrades } = seen;
  const [min, max] = enableAutoScaling ? [seen.minCount, seen.maxCount] : [count, count];
  const isElsewhere = seen.vnetSubnetID && !alike(seen.vnetSubnetID, around.subnetId);
  const own: Pick<AksPool, "os" | "spot" | "subnets"> = {
    os: osOf(seen.osSKU) ?? "ubuntu",
    spot: seen.scaleSetPriority === "Spot",
    subnets: isElsewhere ? [seen.vnetSubnetID as string] : seen.enableNodePublicIP ? "public" : "private",
  };
  const taints = ownTaints(seen.nodeTaints);
  return {
    name,
    mode: around.systemPools > 1 && alike(seen.mode, "System") ? "system" : undefined,
    machine: seen.vmSize,
    min,
    max: unless(max, min),
    spot: own.spot || undefined,
    os: unless(own.os, "ubuntu"),
    diskGiB: unless(seen.osDiskSizeGB, DISK_GIB),
    maxPods: unless(seen.maxPods, DEFAULT_MAX_PODS[around.plugin]),
    zones: zones.length > 0 ? unless(zones.toSorted(), azureZonesOf(around.region)) : undefined,
    subnets: unless(own.subnets, "private"),
    version: around.version && unless(minorIn(seen.currentOrchestratorVersion), around.version),
    labels: Object.fromEntries(
      Object.entries(seen.nodeLabels ?? {}).filter(([key]) => !isAzures(key) && key !== POOL_LABEL),
    ),
    taints: taints.length > 0 ? taints : undefined,
    tags: Object.fromEntries(Object.entries(usersTags(seen.tags)).filter(([key, value]) => around.tags[key] !== value)),
    kubelet: kubeletOf(valueAt({ properties: seen }, "kubeletConfig") as object),
    rollout: {
      // With none, AKS upgrades by its own `maxUnavailable`, which stays as it is.
      surge: /^(10%|0%?|)$/.test(upgrades?.maxSurge ?? "") ? undefined : upgrades?.maxSurge,
      drainTimeout: (upgrades?.drainTimeoutInMinutes ?? 0) >= 5 ? `${upgrades?.drainTimeoutInMinutes}m` : undefined,
    },
    azure: {
      agentPool: membersToPass(
        AGENT_POOL,
        { properties: seen },
        { reserved: reservedInAPool(own), defaultOf: (member) => DEFAULTS[member], isLeftOut: () => false },
      ),
    },
  };
}
