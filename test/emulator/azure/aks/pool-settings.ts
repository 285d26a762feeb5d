import type { Arm } from "../arm.ts";
import { refuse } from "../error.ts";
import { sizeOf } from "../kinds/compute.ts";
import { fixedFields, invalid, spelled } from "./fixed.ts";
import type { Cluster, Pool } from "./shapes.ts";
import { resolveVersion } from "./versions.ts";

const FIXED = `vmSize osType osDiskSizeGB osDiskType maxPods type vnetSubnetID podSubnetID availabilityZones
  scaleSetPriority scaleSetEvictionPolicy spotMaxPrice enableNodePublicIP enableEncryptionAtHost enableUltraSSD
  kubeletConfig linuxOSConfig`.split(/\s+/);
const IMPLIED = {
  availabilityZones: [],
  scaleSetPriority: "Regular",
  scaleSetEvictionPolicy: "Delete",
  spotMaxPrice: -1,
};
const SPOT = "kubernetes.azure.com/scalesetpriority";
export const LINUX_SKUS = ["Ubuntu", "Ubuntu2204", "Ubuntu2404", "AzureLinux", "AzureLinux3", "CBLMariner"];

/** Whether pods take their addresses from the nodes' subnet. */
export const isFlat = ({ networkProfile: network }: Cluster) =>
  network?.networkPlugin === "azure" && !network.networkPluginMode;

function defaultMaxPods(cluster: Cluster): number {
  if (cluster.networkProfile?.networkPlugin === "kubenet") return 110;
  return isFlat(cluster) ? 30 : 250;
}

function withSpotMarks(pool: Pool): Pool {
  if (pool.scaleSetPriority !== "Spot") {
    return {
      ...pool,
      scaleSetPriority: undefined,
      scaleSetEvictionPolicy: undefined,
      spotMaxPrice: undefined,
      upgradeSettings: { maxSurge: "10%", maxUnavailable: "0", ...pool.upgradeSettings },
    };
  }
  return {
    ...pool,
    scaleSetEvictionPolicy: pool.scaleSetEvictionPolicy ?? "Delete",
    spotMaxPrice: pool.spotMaxPrice ?? -1,
    nodeLabels: { ...pool.nodeLabels, [SPOT]: "spot" },
    nodeTaints: [...new Set([...(pool.nodeTaints ?? []), `${SPOT}=spot:NoSchedule`])],
  };
}

export function latestImage({ conditions }: Arm, osSKU: string | undefined): string {
  const [year, month, day] = conditions.imageReleases.at(-1)?.toISOString().split(/[-T]/) ?? [];
  return `AKS${osSKU}-gen2containerd-${year}${month}.${day}.0`;
}

/** A pool as it will read back: with Azure's defaults and spellings, and with what a body cannot drop. */
export function settlePool(arm: Arm, sent: Pool, stored: Pool | undefined, cluster: Cluster): Pool {
  if (!stored && sent.count === undefined) {
    refuse(
      "InvalidParameter",
      "Required parameter agentPoolProfile.count is missing (null).",
      "agentPoolProfile.count",
    );
  }
  // This asks for a rollback. What AKS makes of the image that runs is not known, so that is let by.
  if (stored && sent.nodeImageVersion && sent.nodeImageVersion !== stored.nodeImageVersion)
    invalid("agentPoolProfile.nodeImageVersion", "It is not among the recently used versions.");
  const osType = spelled("agentPoolProfile.osType", sent.osType, ["Linux", "Windows"]) ?? stored?.osType ?? "Linux";
  const osSKU = sent.osSKU ?? stored?.osSKU ?? (osType === "Linux" ? "Ubuntu" : "Windows2022");
  const version = sent.orchestratorVersion || stored?.orchestratorVersion || cluster.kubernetesVersion || "";
  const current = resolveVersion(version, stored?.currentOrchestratorVersion, cluster.currentKubernetesVersion);
  return withSpotMarks({
    osDiskType: "Managed",
    kubeletDiskType: "OS",
    maxPods: defaultMaxPods(cluster),
    type: "VirtualMachineScaleSets",
    enableAutoScaling: false,
    scaleDownMode: "Delete",
    enableNodePublicIP: false,
    enableEncryptionAtHost: false,
    enableUltraSSD: false,
    enableFIPS: false,
    securityProfile: { enableVTPM: false, enableSecureBoot: false },
    count: stored?.count,
    nodeLabels: stored?.nodeLabels,
    nodeTaints: stored?.nodeTaints,
    ...sent,
    vmSize: sizeOf(sent.vmSize || "Standard_D4ds_v5")?.name ?? sent.vmSize,
    osDiskSizeGB: sent.osDiskSizeGB || 128,
    scaleSetPriority: spelled("agentPoolProfile.scaleSetPriority", sent.scaleSetPriority, ["Regular", "Spot"]),
    ...fixedFields("properties.", FIXED, { ...sent, osDiskSizeGB: sent.osDiskSizeGB || undefined }, stored, IMPLIED),
    mode: spelled("agentPoolProfile.mode", sent.mode, ["System", "User"]) ?? stored?.mode ?? "User",
    osType,
    osSKU,
    orchestratorVersion: version,
    currentOrchestratorVersion: current,
    nodeImageVersion:
      current === stored?.currentOrchestratorVersion ? stored.nodeImageVersion : latestImage(arm, osSKU),
    powerState: sent.powerState ?? stored?.powerState ?? { code: "Running" },
  });
}
