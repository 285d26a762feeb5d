import { type Live, liveOf } from "../../../core/engine/observe.ts";
import type { PoolSettings } from "./cluster-props.ts";
import { alike } from "./fields.ts";
import { type Inherited, othersTags } from "./kind.ts";
import { collectionRule } from "./monitoring.ts";
import type { LivePool } from "./pool.ts";
import { withoutNoted } from "./pool-members.ts";

// A replacement starts from nothing, so what others had set has to be carried over to it.

const words = (text: string) => text.split(/\s+/);

/** The file's, Azure's to report, and those that hold only for the old nodes. Any other is someone else's. */
const NOT_INHERITED = words(`type mode vmSize osType osSKU osDiskSizeGB maxPods availabilityZones vnetSubnetID
  orchestratorVersion scaleSetPriority scaleSetEvictionPolicy spotMaxPrice count enableAutoScaling minCount maxCount
  nodeLabels nodeTaints tags eTag provisioningState status powerState currentOrchestratorVersion nodeImageVersion
  virtualMachineNodesStatus creationData osDiskType`);
const OF_THE_MACHINE = words(`kubeletDiskType gpuInstanceProfile gpuProfile capacityReservationGroupID hostGroupID
  proximityPlacementGroupID`);
const OF_THE_SYSTEM = words(`enableFIPS linuxOSConfig windowsProfile messageOfTheDay workloadRuntime securityProfile
  localDNSProfile artifactStreamingProfile`);

type Successor = Pick<PoolSettings, "vmSize" | "osType" | "osSKU" | "availabilityZones"> & {
  spot: boolean;
  /** The file says whether the nodes have public addresses. */
  decidesAddresses: boolean;
  /** Another tool may have chosen managed disks, where AKS by itself would take ephemeral ones. */
  isAdopted: boolean;
};

export function inheritedByPool({ props, outputs: { settings } }: LivePool, next: Successor): Inherited {
  const isInPlace = alike(props.vmSize, next.vmSize) && alike(props.availabilityZones, next.availabilityZones);
  const left = [
    ...NOT_INHERITED,
    ...(isInPlace ? [] : OF_THE_MACHINE),
    ...(props.osType === next.osType ? [] : OF_THE_SYSTEM),
    ...(next.spot ? ["scaleDownMode"] : []),
    ...(next.decidesAddresses ? ["enableNodePublicIP"] : []),
  ];
  const inherited = Object.fromEntries(Object.entries(withoutNoted(settings)).filter(([key]) => !left.includes(key)));
  return {
    ...inherited,
    tags: othersTags(props.tags),
    // Someone may have chosen a release, such as Ubuntu2404.
    ...(props.osSKU?.startsWith(next.osSKU) && { osSKU: props.osSKU }),
    // AKS deallocates no node that has an ephemeral disk.
    ...(inherited.scaleDownMode === "Deallocate" && { osDiskType: "Managed" }),
    ...(next.isAdopted && withoutNoted(settings).osDiskType === "Managed" && { osDiskType: "Managed" }),
    // A spot pool cannot surge.
    ...(next.spot && { "upgradeSettings.maxSurge": null, "upgradeSettings.maxUnavailable": null }),
  };
}

/** The rule as it is, with Slipway's destination pointed at this workspace. */
export function inheritedByRule(observed: readonly Live[], workspaceResourceId?: string): Inherited | undefined {
  const [rule] = liveOf(observed, collectionRule);
  const [ours, ...others] = rule?.outputs.settings.destinations?.logAnalytics ?? [];
  if (!rule || !ours) return undefined;
  return {
    ...rule.outputs.settings,
    tags: othersTags(rule.props.tags),
    "destinations.logAnalytics": [{ name: ours.name, workspaceResourceId }, ...others],
  };
}
