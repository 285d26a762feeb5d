import { randomUUID } from "node:crypto";
import { TENANT } from "../account.ts";
import type { Arm } from "../arm.ts";
import { refuse } from "../error.ts";
import { type Identity, newIdentity } from "../kinds/identities.ts";
import { type Fields, groupOf, isFields, nameOf, type Resource, same } from "../resource.ts";
import { fixedFields, invalid, spelled } from "./fixed.ts";
import type { Cluster, ClusterBody } from "./shapes.ts";
import { DEFAULT_VERSION, resolveVersion } from "./versions.ts";

const FIXED_NETWORK = [
  "networkPlugin",
  "networkPluginMode",
  "podCidr",
  "serviceCidr",
  "dnsServiceIP",
  "loadBalancerSku",
];

function settleNetwork(
  sent: Cluster["networkProfile"] = {},
  stored: Cluster["networkProfile"],
): Cluster["networkProfile"] {
  if (stored) {
    // The one way in which the plugin changes is Microsoft's migration to overlay.
    const migrates =
      sent.networkPluginMode === "overlay" && !stored.networkPluginMode && stored.networkPlugin !== "none";
    const fixed = FIXED_NETWORK.filter((field) => !migrates || !/^(networkPlugin|podCidr)/.test(field));
    return { ...stored, ...sent, ...fixedFields("networkProfile.", fixed, sent, stored) };
  }
  const plugin = spelled("networkProfile.networkPlugin", sent.networkPlugin, ["azure", "kubenet", "none"]);
  const mode = plugin ? spelled("networkProfile.networkPluginMode", sent.networkPluginMode, ["overlay"]) : "overlay";
  const podCidr = sent.podCidr ?? (mode || plugin === "kubenet" ? "10.244.0.0/16" : undefined);
  const serviceCidr = sent.serviceCidr ?? "10.0.0.0/16";
  return {
    networkPolicy: sent.networkDataplane === "cilium" ? "cilium" : "none",
    networkDataplane: plugin === "kubenet" ? undefined : "azure",
    loadBalancerProfile: {
      ...((sent.outboundType ?? "loadBalancer") === "loadBalancer" && { managedOutboundIPs: { count: 1 } }),
      backendPoolType: "nodeIPConfiguration",
    },
    dnsServiceIP: "10.0.0.10",
    outboundType: "loadBalancer",
    ipFamilies: ["IPv4"],
    ...sent,
    networkPlugin: plugin ?? "azure",
    networkPluginMode: mode,
    loadBalancerSku: spelled("networkProfile.loadBalancerSku", sent.loadBalancerSku, ["Standard"]) ?? "Standard",
    podCidr,
    podCidrs: podCidr && [podCidr],
    serviceCidr,
    serviceCidrs: [serviceCidr],
  };
}

export function settleIdentity(arm: Arm, { identity }: ClusterBody, stored: unknown): Fields | undefined {
  const type = spelled("identity.type", identity?.type, ["SystemAssigned", "UserAssigned", "None"]);
  if (type === "SystemAssigned") {
    return isFields(stored) && stored.type === type
      ? stored
      : { type, principalId: newIdentity(arm).principalId, tenantId: TENANT };
  }
  if (type !== "UserAssigned") return undefined;
  const [id, ...more] = Object.keys(identity?.userAssignedIdentities ?? {});
  if (!id || more.length > 0) invalid("identity.userAssignedIdentities", "It must name exactly one identity.");
  const found = arm.find<Identity>(id) ?? refuse("FailedIdentityOperation", `The identity ${id} was not found.`);
  const { clientId, principalId } = found.properties;
  return { type, userAssignedIdentities: { [found.id]: { clientId, principalId } } };
}

function settleAccess(arm: Arm, sent: Cluster, stored: Cluster | undefined): Cluster {
  const access = { ...stored?.apiServerAccessProfile, ...sent.apiServerAccessProfile };
  const before = stored && (stored.apiServerAccessProfile ?? {});
  fixedFields("apiServerAccessProfile.", ["enablePrivateCluster"], access, before, { enablePrivateCluster: false });
  const isPrivate = access.enablePrivateCluster;
  const aad = sent.aadProfile ?? stored?.aadProfile;
  const issuer = stored?.oidcIssuerProfile;
  if (issuer?.enabled && sent.oidcIssuerProfile?.enabled === false)
    refuse("OIDCIssuerFeatureCannotBeDisabled", "The OIDC issuer cannot be disabled.");
  // No name that leads off this machine is ever handed out.
  const host = new URL(arm.conditions.clusterEndpoint.url).hostname;
  const issuerURL = issuer?.issuerURL ?? `${arm.origin}/issuers/${TENANT}/${randomUUID()}/`;
  return {
    fqdn: host,
    azurePortalFQDN: host,
    privateFQDN: isPrivate ? host : undefined,
    apiServerAccessProfile:
      Object.keys(access).length === 0
        ? undefined
        : { ...(isPrivate && { privateDNSZone: "system", enablePrivateClusterPublicFQDN: true }), ...access },
    aadProfile: aad && { tenantID: TENANT, ...aad },
    oidcIssuerProfile:
      issuer?.enabled || sent.oidcIssuerProfile?.enabled ? { enabled: true, issuerURL } : { enabled: false },
  };
}

/** Secrets are taken, and never read back. */
function settleAccounts(sent: Cluster, stored: Cluster | undefined, isManaged: boolean, plugin?: string): Cluster {
  const windows = stored?.windowsProfile ?? sent.windowsProfile ?? (plugin === "azure" ? {} : undefined);
  fixedFields("windowsProfile.", ["adminUsername"], sent.windowsProfile ?? {}, stored?.windowsProfile);
  const principal = sent.servicePrincipalProfile ?? {};
  const clientId = stored?.servicePrincipalProfile?.clientId ?? principal.clientId;
  if (!isManaged) fixedFields("servicePrincipalProfile.", ["clientId"], principal, stored?.servicePrincipalProfile);
  return {
    windowsProfile: windows && {
      adminUsername: "azureuser",
      enableCSIProxy: true,
      ...windows,
      adminPassword: undefined,
    },
    servicePrincipalProfile: { clientId: isManaged ? "msi" : clientId },
  };
}

/** A cluster as it will read back. What a body leaves out returns to its default, but for what is kept here. */
export function settleCluster(
  arm: Arm,
  place: { id: string; location: string },
  sent: Cluster,
  stored: Resource<Cluster>["properties"] | undefined,
  isManaged: boolean,
): Cluster {
  const version = sent.kubernetesVersion || stored?.kubernetesVersion || DEFAULT_VERSION;
  const networkProfile = settleNetwork(sent.networkProfile, stored?.networkProfile);
  const addons = { ...stored?.addonProfiles, ...sent.addonProfiles };
  const enabled = { enabled: true };
  if (stored && sent.linuxProfile && !same(sent.linuxProfile.adminUsername, stored.linuxProfile?.adminUsername)) {
    refuse("PropertyChangeNotAllowed", "Changing property 'linuxProfile' is not allowed.", "linuxProfile");
  }
  return {
    enableRBAC: true,
    supportPlan: "KubernetesOfficial",
    disableLocalAccounts: false,
    securityProfile: {},
    storageProfile: { diskCSIDriver: enabled, fileCSIDriver: enabled, snapshotController: enabled },
    workloadAutoScalerProfile: {},
    metricsProfile: { costAnalysis: { enabled: false } },
    nodeProvisioningProfile: { mode: "Manual", defaultNodePools: "Auto" },
    bootstrapProfile: { artifactSource: "Direct" },
    linuxProfile: stored?.linuxProfile,
    ...sent,
    ...fixedFields("", ["dnsPrefix", "nodeResourceGroup", "enableRBAC", "diskEncryptionSetID"], sent, stored),
    // Terraform's provider sends an empty name where none is given.
    nodeResourceGroup:
      stored?.nodeResourceGroup ??
      (sent.nodeResourceGroup || `MC_${nameOf(groupOf(place.id) ?? "")}_${nameOf(place.id)}_${place.location}`),
    ...settleAccess(arm, sent, stored),
    ...settleAccounts(sent, stored, isManaged, networkProfile?.networkPlugin),
    agentPoolProfiles: undefined,
    addonProfiles: Object.keys(addons).length > 0 ? addons : undefined,
    autoUpgradeProfile: { nodeOSUpgradeChannel: "NodeImage", ...sent.autoUpgradeProfile },
    kubernetesVersion: version,
    currentKubernetesVersion: resolveVersion(version, stored?.currentKubernetesVersion),
    networkProfile,
    identityProfile: sent.identityProfile?.kubeletidentity ? sent.identityProfile : stored?.identityProfile,
    maxAgentPools: 100,
    powerState: { code: "Running" },
    resourceUID: stored?.resourceUID ?? randomUUID().replaceAll("-", "").slice(0, 24),
  };
}
