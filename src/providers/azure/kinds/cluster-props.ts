import type { Tags } from "../../../core/engine/tags.ts";
import type { Passed } from "../../../core/passthrough/model.ts";
import { DESIRED_TAG } from "../../../core/plan/pool-size.ts";

/** A field that Azure fills in where the file is silent. Only a note on the pool tells its removal from silence. */
export type Pin = (typeof PINS)[number];
const PINS = ["maxPods", "zones", "subnets", "public"] as const;

const PINNED_TAG = "slipway-pinned";

/** What a pool notes of the file, since Azure's own fields cannot tell it. */
export interface PoolNotes {
  pinned?: Pin[];
  /** The file's `desired` as it was last applied, where AKS scales the pool. */
  desiredOnRecord?: string;
}

export const GENERATION_TAG = "slipway-generation";

export const noteTags = ({ pinned = [], desiredOnRecord, generation }: PoolNotes & { generation?: number }): Tags => ({
  ...(generation && { [GENERATION_TAG]: String(generation) }),
  [PINNED_TAG]: pinned.join(" ") || "none",
  ...(desiredOnRecord && { [DESIRED_TAG]: desiredOnRecord }),
});

/** Undefined for a pool that has no such note. */
export const pinsIn = (tags: Tags = {}): Pin[] | undefined =>
  tags[PINNED_TAG]?.split(" ").filter((word): word is Pin => PINS.includes(word as Pin));

/** On the cluster, while `protect` is true. */
export const PROTECT_TAG = "slipway-protect";

/** A pool's fields, in its own body and in that of a new cluster. */
export interface PoolSettings {
  type: "VirtualMachineScaleSets";
  mode: "System" | "User";
  vmSize: string;
  osType: "Linux" | "Windows";
  osSKU: string;
  enableFIPS?: true;
  osDiskSizeGB: number;
  maxPods?: number;
  availabilityZones?: string[];
  vnetSubnetID?: string;
  enableNodePublicIP?: boolean;
  orchestratorVersion?: string;
  scaleSetPriority?: "Spot";
  scaleSetEvictionPolicy?: "Delete";
  spotMaxPrice?: number;
  /** With autoscaling, only the size to start at. */
  count: number;
  enableAutoScaling: boolean;
  minCount?: number;
  maxCount?: number;
  nodeLabels: Record<string, string>;
  nodeTaints: string[];
  /** For the rolls that AKS does itself. What is absent stays as it is. */
  upgradeSettings?: { maxSurge?: string; drainTimeoutInMinutes?: number };
  tags: Tags;
  /** The members of `azure.agentPool` that change in place. */
  passed: Passed;
  /** Its other members, and the kubelet's settings. */
  passedForNodes: Passed;
}

export type Tier = "Free" | "Standard" | "Premium";

/** A managed cluster's fields, by their paths in ARM. The notes are those of its first pool. */
export interface ClusterProps extends PoolNotes {
  location: string;
  tags: Tags;
  "sku.name": "Base";
  "sku.tier": Tier;
  supportPlan?: "KubernetesOfficial" | "AKSLongTermSupport";
  "identity.type"?: "UserAssigned";
  /** Their ids. ARM takes them as the keys of a map. */
  "identity.userAssignedIdentities"?: string[];
  "identityProfile.kubeletidentity.resourceId"?: string;
  "identityProfile.kubeletidentity.clientId"?: string;
  "identityProfile.kubeletidentity.objectId"?: string;
  "servicePrincipalProfile.clientId"?: string;
  /** The variable that holds it. */
  "servicePrincipalProfile.secret"?: { env: string };
  kubernetesVersion?: string;
  dnsPrefix: string;
  nodeResourceGroup: string;
  /** A cluster cannot be made without one system pool. From then on that is a pool like any other. */
  agentPoolProfiles: (PoolSettings & { name: string })[];
  enableRBAC: true;
  disableLocalAccounts: true;
  "aadProfile.managed": true;
  "aadProfile.enableAzureRBAC": boolean;
  "aadProfile.adminGroupObjectIDs": string[];
  "apiServerAccessProfile.enablePrivateCluster": boolean;
  "apiServerAccessProfile.authorizedIPRanges": string[];
  "networkProfile.networkPlugin": "azure" | "kubenet" | "none";
  "networkProfile.networkDataplane"?: "cilium";
  "networkProfile.networkPolicy"?: string;
  /** The file did not ask for it, so an export must not put it on a cluster that runs without. */
  ciliumIsDefault?: boolean;
  "networkProfile.networkPluginMode"?: "overlay";
  "networkProfile.podCidr"?: string;
  "networkProfile.serviceCidr": string;
  "networkProfile.dnsServiceIP": string;
  "networkProfile.loadBalancerSku": "standard";
  "networkProfile.outboundType": "loadBalancer" | "userDefinedRouting" | "userAssignedNATGateway";
  "linuxProfile.adminUsername"?: string;
  "linuxProfile.ssh.publicKeys"?: { keyData: string }[];
  /** Its password is made up at the moment of sending, and kept nowhere. */
  "windowsProfile.adminUsername"?: string;
  "oidcIssuerProfile.enabled": true;
  "securityProfile.workloadIdentity.enabled"?: boolean;
  "storageProfile.diskCSIDriver.enabled"?: boolean;
  "addonProfiles.omsagent.enabled"?: boolean;
  "addonProfiles.omsagent.config.logAnalyticsWorkspaceResourceID"?: string;
  "addonProfiles.omsagent.config.useAADAuth"?: "true" | "false";
  "ingressProfile.webAppRouting.enabled"?: boolean;
  "ingressProfile.webAppRouting.nginx.defaultIngressControllerType"?: "None";
  "ingressProfile.webAppRouting.gatewayAPIImplementations.appRoutingIstio.mode"?: "Enabled" | "Disabled";
  "ingressProfile.gatewayAPI.installation"?: "Standard";
  "nodeProvisioningProfile.mode"?: "Auto" | "Manual";
  "nodeProvisioningProfile.defaultNodePools"?: "None";
  "securityProfile.azureKeyVaultKms.enabled"?: true;
  "securityProfile.azureKeyVaultKms.keyId"?: string;
  diskEncryptionSetID?: string;
  /** The members of `azure.cluster`. */
  passed: Passed;
}
