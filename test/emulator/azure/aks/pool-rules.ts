import type { Arm } from "../arm.ts";
import { overlap, rangeOf } from "../cidr.ts";
import { refuse } from "../error.ts";
import { checkTags } from "../kind.ts";
import { BARRED_IN_ZONE, BARRED_SIZE, coresOf, isArm, quotasOf, sizeOf, usageOf } from "../kinds/compute.ts";
import { poolsIn, prefixesOf, type Subnet } from "../kinds/subnets.ts";
import { zonesOf } from "../locations.ts";
import { isWithin, nameOf, parentOf, type Resource, same, TYPES } from "../resource.ts";
import { invalid } from "./fixed.ts";
import { isFlat, LINUX_SKUS } from "./pool-settings.ts";
import type { Cluster, Pool } from "./shapes.ts";
import { isOlder, minorOf } from "./versions.ts";

/** A pool that a request would save, among all that its cluster would then have. */
export interface Proposal {
  name: string;
  pool: Pool;
  cluster: Resource<Cluster>;
  pools: Map<string, Pool>;
  /** Absent for a new pool. */
  stored?: Pool;
}

const field = (name: string) => `agentPoolProfile.${name}`;

function checkCounts({ pool, stored }: Proposal): void {
  const { count = 0, minCount, maxCount, maxPods = 0, osDiskSizeGB = 0 } = pool;
  const least = pool.mode === "System" ? 1 : 0;
  if (count < least || count > 1000) invalid(field("count"), `It must be from ${least} to 1000.`);
  if (!pool.enableAutoScaling && (minCount !== undefined || maxCount !== undefined)) {
    invalid(field("minCount"), "minCount and maxCount need enableAutoScaling.");
  }
  if (pool.enableAutoScaling) {
    if (minCount === undefined || minCount < least) invalid(field("minCount"), `It must be ${least} or more.`);
    if (maxCount === undefined || maxCount < minCount || maxCount > 1000)
      invalid(field("maxCount"), "It must be from minCount to 1000.");
    if ((count < minCount && !stored) || count > maxCount)
      invalid(field("count"), `It must be from minCount:${minCount} to maxCount:${maxCount}.`);
  }
  if (maxPods < 10 || maxPods > 250) invalid(field("maxPods"), "It must be from 10 to 250.");
  if (osDiskSizeGB < 30 || osDiskSizeGB > 2048) invalid(field("osDiskSizeGB"), "It must be from 30 to 2048.");
}

function checkChange({ name, pool, stored }: Proposal): void {
  if (!stored) return;
  if (isOlder(pool.currentOrchestratorVersion, stored.currentOrchestratorVersion))
    refuse("AgentPoolUpgradeVersionNotAllowed", `Node pool ${name} cannot be downgraded.`);
  if (pool.count === stored.count) return;
  if (pool.enableAutoScaling || stored.enableAutoScaling)
    refuse("BadRequest", `Node pool ${name} cannot be scaled by hand while its autoscaler is on, or is switched on.`);
  if (pool.currentOrchestratorVersion !== stored.currentOrchestratorVersion)
    refuse("OperationNotAllowed", `Node pool ${name} cannot be upgraded and scaled in one operation.`);
}

function checkMachine({ name, pool, cluster: { location = "" } }: Proposal): void {
  const size = sizeOf(pool.vmSize);
  if (!size || size.name === BARRED_SIZE) {
    refuse(
      "VMSizeNotSupported",
      `The VM size of ${pool.vmSize} is not allowed in your subscription in location '${location}'.`,
    );
  }
  if (pool.mode === "System" && (size.vcpus < 2 || size.memory < 4)) {
    refuse(
      "SystemPoolSkuTooLow",
      `System node pool must use VM sku with at least 2 cores and 4GB memory. Nodepool name: ${name}.`,
    );
  }
  if (pool.osType === "Windows" && isArm(size))
    refuse("VMSizeNotSupportedForWindowsAgentPool", "Windows does not run on Arm64 machines.");
  const zones = zonesOf(location).filter((zone) => !same({ size: size.name, zone }, BARRED_IN_ZONE));
  const zone = pool.availabilityZones?.find((each) => !zones.includes(each));
  if (zone) {
    refuse(
      "AvailabilityZoneNotSupported",
      `The zone(s) '${zone}' for resource '${name}' is not supported. The supported zones for location '${location}' are '${zones}'`,
      field("availabilityZone"),
    );
  }
}

function checkRole({ pool }: Proposal): void {
  const { spotMaxPrice = -1, maxPods = 0 } = pool;
  if (spotMaxPrice !== -1 && (spotMaxPrice <= 0 || Number(spotMaxPrice.toFixed(5)) !== spotMaxPrice)) {
    invalid(field("spotMaxPrice"), "It must be -1, or above zero with at most five decimals.");
  }
  if (pool.scaleSetPriority === "Spot" && pool.upgradeSettings?.maxSurge)
    invalid(field("upgradeSettings.maxSurge"), "Spot pools cannot set max surge.");
  if (pool.mode !== "System") return;
  if (pool.scaleSetPriority === "Spot") invalid(field("scaleSetPriority"), "A system pool cannot be a spot pool.");
  if (pool.osType !== "Linux") invalid(field("osType"), "A system pool must run Linux.");
  if (maxPods < 30) invalid(field("maxPods"), "A system pool needs at least 30.");
  if (pool.nodeTaints?.some((taint) => !/^CriticalAddonsOnly=|:PreferNoSchedule$/.test(taint))) {
    refuse(
      "SystemPoolHasRestrictedTaint",
      "Placing custom taints on system pool is not supported (except 'CriticalAddonsOnly' taint or taint effect is 'PreferNoSchedule').",
    );
  }
}

function checkSystem({ name, pool, cluster: { properties } }: Proposal): void {
  if (LINUX_SKUS.includes(pool.osSKU ?? "") !== (pool.osType === "Linux"))
    invalid(field("osSKU"), `It does not fit ${pool.osType}.`);
  if (pool.enableAutoScaling && properties.nodeProvisioningProfile?.mode === "Auto")
    invalid(field("enableAutoScaling"), "The autoscaler cannot run beside node auto-provisioning.");
  if (pool.osType !== "Windows") return;
  if (properties.networkProfile?.networkDataplane === "cilium") invalid(field("osType"), "Cilium runs only on Linux.");
  if (pool.osSKU === "Windows2025" && !pool.enableFIPS) invalid(field("enableFIPS"), "Windows2025 needs a FIPS image.");
  if (pool.osSKU === "Windows2022" && minorOf(pool.currentOrchestratorVersion) > 36)
    invalid(field("osSKU"), "Windows2022 ends with Kubernetes 1.36.");
  if (name.length > 6) refuse("WindowsAgentPoolNameTooLong", "A Windows pool's name has at most 6 characters.");
  if (properties.networkProfile?.networkPlugin === "kubenet") {
    refuse("AzureCNIOnlyForWindows", "Windows agent pools can only be added to AKS clusters using Azure-CNI.");
  }
  if (!properties.windowsProfile)
    refuse("WindowsProfileMissing", "Windows profile definition is missing for the cluster.");
}

function checkMarks({ name, pool }: Proposal): void {
  if (!/^[a-z][a-z0-9]{0,11}$/.test(name))
    invalid(field("name"), "It must be 1 to 12 lower-case letters and digits, starting with a letter.");
  const taint = pool.nodeTaints?.find(
    (each) => !/^[\w./-]+=[\w.-]*:(NoSchedule|PreferNoSchedule|NoExecute)$/.test(each),
  );
  if (taint) invalid(field("nodeTaints"), `'${taint}' is not of the form key=value:effect.`);
  const isOwn = (key: string) => pool.scaleSetPriority === "Spot" && key.endsWith("/scalesetpriority");
  const label = Object.keys(pool.nodeLabels ?? {}).find(
    (key) => key.startsWith("kubernetes.azure.com/") && !isOwn(key),
  );
  if (label) invalid(field("nodeLabels"), `The prefix of '${label}' is reserved.`);
  checkTags(pool.tags);
}

export function checkSkew(name: string, pool: Pool, { currentKubernetesVersion: control }: Cluster): void {
  const version = pool.currentOrchestratorVersion;
  if (isOlder(control, version) || minorOf(control) - minorOf(version) > 3) {
    refuse(
      "NodePoolMcVersionIncompatible",
      `Node pool ${name} at version ${version} and control plane version ${control} are incompatible.`,
    );
  }
}

export const addressesPerNode = (pool: Pool, cluster: Cluster) => 1 + (isFlat(cluster) ? (pool.maxPods ?? 0) : 0);

function checkSubnet({ pool, pools, cluster }: Proposal, arm: Arm): void {
  const id = pool.vnetSubnetID;
  if ([...pools.values()].some((other) => !same(parentOf(other.vnetSubnetID ?? ""), parentOf(id ?? "")))) {
    invalid(field("vnetSubnetID"), "All pools must be in the same virtual network.");
  }
  if (!id) return;
  const [, , , , group = "", , , , network = "", , subnetName = ""] = id.split("/");
  if (
    cluster.properties.networkProfile?.networkPluginMode &&
    [group, network, subnetName].some((name) => name.length > 63)
  )
    invalid(field("vnetSubnetID"), "With overlay, its names are labels' values of at most 63 characters.");
  const subnet = arm.find<Subnet>(id);
  if (subnet?.type !== TYPES.subnet || arm.find(parentOf(id))?.location !== cluster.location) {
    invalid(field("vnetSubnetID"), `There is no subnet ${id} in ${cluster.location}.`);
  }
  if (subnet.properties.provisioningState !== "Succeeded")
    refuse("ReferencedResourceNotProvisioned", `Subnet ${id} is not in the Succeeded state.`);
  const { serviceCidr = "", podCidr = "" } = cluster.properties.networkProfile ?? {};
  for (const prefix of arm.all<Subnet>(TYPES.subnet, parentOf(id)).flatMap((each) => prefixesOf(each.properties))) {
    const conflict = (cidr: string) =>
      `The specified CIDR ${cidr} is conflicted with an existing subnet CIDR ${prefix}`;
    if (overlap(prefix, serviceCidr))
      refuse("ServiceCidrOverlapExistingSubnetsCidr", conflict(serviceCidr), "networkProfile.serviceCIDR");
    if (overlap(prefix, podCidr))
      refuse("PodCidrOverlapExistingSubnetsCidr", conflict(podCidr), "networkProfile.podCIDR");
  }
  const others = poolsIn(arm, id).filter((each) => !isWithin(each.id, cluster.id));
  const needed = [...pools.values(), ...others.map((each) => each.properties)]
    .filter((each) => same(each.vnetSubnetID, id))
    .reduce((sum, each) => sum + (each.count ?? 0) * addressesPerNode(each, cluster.properties), 0);
  const usable = prefixesOf(subnet.properties).reduce((sum, prefix) => sum + (rangeOf(prefix)?.size ?? 0) - 5, 0);
  if (needed > usable) {
    refuse(
      "InsufficientSubnetSize",
      `Pre-allocated IPs ${needed} exceeds IPs available ${usable} in Subnet ${nameOf(id)}.`,
      field("count"),
    );
  }
}

function checkQuotas({ pool, pools, cluster }: Proposal, arm: Arm): void {
  if (pools.size > arm.limit("nodePools", 100))
    refuse("MaxAgentPoolCountReached", "The cluster can have no more pools.");
  const stored = arm.all<Pool>(TYPES.pool, cluster.id).map((each) => each.properties);
  for (const quota of quotasOf(pool)) {
    const cores = (list: Pool[]) =>
      list.filter((each) => quotasOf(each).includes(quota)).reduce((sum, each) => sum + coresOf(each), 0);
    const requested = cores([...pools.values()]) - cores(stored);
    const { limit, currentValue } = usageOf(arm, cluster.location, quota);
    if (requested > 0 && currentValue + requested > limit) {
      refuse(
        "ErrCode_InsufficientVCPUQuota",
        `Insufficient vcpu quota requested ${requested}, remaining ${limit - currentValue} for ${quota} for region ${cluster.location}.`,
      );
    }
  }
}

export function checkSystemPoolRemains(pools: Iterable<Pool>): void {
  if (![...pools].some(({ mode }) => mode === "System"))
    refuse("MustDefineAtLeastOneSystemPool", "There has to be at least one system agent pool.");
}

export function checkPool(arm: Arm, sent: Proposal): void {
  const { name, pool, cluster } = sent;
  const proposal = { ...sent, stored: arm.find<Pool>(`${cluster.id}/agentPools/${name}`)?.properties };
  for (const check of [checkMarks, checkRole, checkCounts, checkMachine, checkSystem, checkSubnet, checkQuotas])
    check(proposal, arm);
  checkSkew(name, pool, cluster.properties);
  checkChange(proposal);
}
