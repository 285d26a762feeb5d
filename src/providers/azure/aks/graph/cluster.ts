import { declare } from "../../../../core/engine/kind.ts";
import type { Input, Resource } from "../../../../core/engine/resource.ts";
import { hasAddon } from "../../../../core/spec/spec.ts";
import { nthAddress } from "../../../../core/util/cidr.ts";
import { MANAGED_CLUSTER } from "../../catalog/requests.ts";
import { cluster } from "../../kinds/cluster.ts";
import { PROTECT_TAG } from "../../kinds/cluster-props.ts";
import { valueAt } from "../../kinds/fields.ts";
import { passedTags } from "../../kinds/passed.ts";
import type { AksPool, AksSpec } from "../fields.ts";
import { type Facts, FEATURES_TAG, type Feature, hasAzureRoles, nodeGroupOf, pinsOf } from "./facts.ts";
import { identitiesOf } from "./identity-names.ts";
import { logTypesOf } from "./logs.ts";
import { passedEngine, wantsCilium } from "./network-policy.ts";
import { poolSettings, poolSources } from "./pools.ts";

const USER = "azureuser";

const SOURCES = {
  location: "region",
  tags: "tags",
  dnsPrefix: "azure.dnsPrefix",
  kubernetesVersion: "version",
  "identity.type": "azure.servicePrincipal",
  "servicePrincipalProfile.clientId": "azure.servicePrincipal",
  "aadProfile.adminGroupObjectIDs": "access.admins",
  "apiServerAccessProfile.enablePrivateCluster": "access.api.public",
  "apiServerAccessProfile.authorizedIPRanges": "access.api.allow",
  "networkProfile.networkPlugin": "azure.networkPlugin",
  "networkProfile.networkPluginMode": "azure.networkPlugin",
  "networkProfile.podCidr": "network.podCidr",
  "networkProfile.serviceCidr": "network.serviceCidr",
  "linuxProfile.ssh.publicKeys": "access.ssh.publicKey",
  "windowsProfile.adminUsername": "pools",
  "sku.tier": "azure.tier",
  supportPlan: "azure.tier",
  "networkProfile.networkDataplane": "network.policy",
  "networkProfile.networkPolicy": "network.policy",
  "securityProfile.azureKeyVaultKms.keyId": "encryption.secrets",
  diskEncryptionSetID: "encryption.disks",
  "identityProfile.kubeletidentity.resourceId": "azure.kubeletIdentity",
  "nodeProvisioningProfile.mode": "addons",
  passed: "azure.cluster",
  "addonProfiles.omsagent.config.logAnalyticsWorkspaceResourceID": "azure.logAnalyticsWorkspace",
};

/** The pool that the cluster is made with. */
const firstPool = ({ pools }: AksSpec) => pools.find(({ mode }) => mode === "system") as AksPool;

export function features(spec: AksSpec, facts: Pick<Facts, "kept" | "earlierFeatures">) {
  const { logAnalyticsWorkspace, servicePrincipal, cluster: passed = {} } = spec.azure;
  const { earlierFeatures } = facts;
  const wanted: Record<Feature, boolean> = {
    ingress: hasAddon(spec, "ingress"),
    logs: logAnalyticsWorkspace !== undefined,
    identities: identitiesOf(spec).length > 0,
    karpenter: hasAddon(spec, "karpenter"),
    audit: logTypesOf(spec, facts).length > 0,
    key: spec.encryption.secrets !== undefined,
  };
  const state = (feature: Feature) => wanted[feature] || (earlierFeatures.includes(feature) ? false : undefined);
  const on = Object.entries(wanted).flatMap(([feature, isOn]) => (isOn ? feature : []));
  return {
    tags: {
      ...spec.tags,
      ...(spec.protect && { [PROTECT_TAG]: "true" }),
      ...(on.length > 0 && { [FEATURES_TAG]: on.join(" ") }),
      ...passedTags(MANAGED_CLUSTER, passed),
    },
    ...(state("karpenter") !== undefined && {
      "nodeProvisioningProfile.mode": wanted.karpenter ? ("Auto" as const) : ("Manual" as const),
    }),
    // AKS's default NodePools have no limits, and no machine is launched unasked.
    ...(wanted.karpenter &&
      !facts.kept?.adopted?.provisionsNodes &&
      !valueAt(passed, "nodeProvisioningProfile.defaultNodePools") && {
        "nodeProvisioningProfile.defaultNodePools": "None" as const,
      }),
    ...(wanted.key && {
      "securityProfile.azureKeyVaultKms.enabled": true as const,
      "securityProfile.azureKeyVaultKms.keyId": spec.encryption.secrets,
    }),
    // The pods of an adopted cluster may sign in as identities that no file knows.
    "securityProfile.workloadIdentity.enabled": facts.kept?.adopted
      ? wanted.identities || undefined
      : state("identities"),
    "storageProfile.diskCSIDriver.enabled": hasAddon(spec, "storage") || undefined,
    "addonProfiles.omsagent.enabled": state("logs"),
    ...(wanted.logs && {
      "addonProfiles.omsagent.config.logAnalyticsWorkspaceResourceID": logAnalyticsWorkspace,
      "addonProfiles.omsagent.config.useAADAuth": servicePrincipal ? ("false" as const) : ("true" as const),
    }),
    "ingressProfile.webAppRouting.enabled": state("ingress"),
    // By the Gateway API, since support for the add-on's NGINX has ended. The API's own CRDs stay, with users' objects.
    ...(wanted.ingress && {
      "ingressProfile.webAppRouting.nginx.defaultIngressControllerType": "None" as const,
      "ingressProfile.gatewayAPI.installation": "Standard" as const,
    }),
    ...(state("ingress") !== undefined && {
      "ingressProfile.webAppRouting.gatewayAPIImplementations.appRoutingIstio.mode": wanted.ingress
        ? ("Enabled" as const)
        : ("Disabled" as const),
    }),
  };
}

const TIERS = { free: "Free", standard: "Standard", premium: "Premium" } as const;

/** AKS takes the Premium tier and long-term support only together. */
export const supportPlanOf = ({ azure: { tier } }: AksSpec) =>
  tier && (tier === "premium" ? "AKSLongTermSupport" : "KubernetesOfficial");

function podNetwork(spec: AksSpec, { kept }: Facts) {
  const { network, azure } = spec;
  const isAsked = network.policy === true && !passedEngine(spec);
  const isOwn = network.cni === "none" || kept?.adopted?.hasOwnCni;
  return {
    "networkProfile.networkPlugin": isOwn ? "none" : azure.networkPlugin === "kubenet" ? "kubenet" : "azure",
    "networkProfile.networkPluginMode": !isOwn && azure.networkPlugin === "overlay" ? "overlay" : undefined,
    ...((kept ? kept.hasCilium || isAsked : wantsCilium(spec)) && {
      "networkProfile.networkDataplane": "cilium" as const,
      "networkProfile.networkPolicy": "cilium",
      ciliumIsDefault: !kept && !isAsked,
    }),
  } as const;
}

export function clusterOf(
  spec: AksSpec,
  facts: Facts,
  on: { subnetId?: Input<string>; identityId?: Input<string>; after: Resource[] },
) {
  const { name, region, network, access, azure } = spec;
  const first = firstPool(spec);
  return declare(
    cluster,
    name,
    {
      location: region,
      "sku.name": "Base",
      "sku.tier": azure.tier ? TIERS[azure.tier] : (facts.kept?.tier ?? "Free"),
      supportPlan: supportPlanOf(spec),
      ...(facts.kubelet && {
        "identityProfile.kubeletidentity.resourceId": azure.kubeletIdentity,
        "identityProfile.kubeletidentity.clientId": facts.kubelet.clientId,
        "identityProfile.kubeletidentity.objectId": facts.kubelet.principalId,
      }),
      diskEncryptionSetID: spec.encryption.disks,
      ...(on.identityId && { "identity.type": "UserAssigned", "identity.userAssignedIdentities": [on.identityId] }),
      ...(azure.servicePrincipal && {
        "servicePrincipalProfile.clientId": azure.servicePrincipal.clientId,
        "servicePrincipalProfile.secret": { env: azure.servicePrincipal.secretEnv },
      }),
      kubernetesVersion: facts.versions.controlPlane,
      dnsPrefix: azure.dnsPrefix,
      nodeResourceGroup: facts.kept?.nodeGroup ?? nodeGroupOf(spec),
      agentPoolProfiles: [{ name: first.name, ...poolSettings(spec, first, facts, on.subnetId) }],
      pinned: pinsOf(spec, first),
      desiredOnRecord: facts.pools.get(first.name)?.desiredOnRecord,
      enableRBAC: true,
      disableLocalAccounts: true,
      "aadProfile.managed": true,
      "aadProfile.enableAzureRBAC": hasAzureRoles(facts.kept?.adopted),
      "aadProfile.adminGroupObjectIDs": access.admins,
      "apiServerAccessProfile.enablePrivateCluster": !access.api.public,
      "apiServerAccessProfile.authorizedIPRanges": access.api.allow.includes("0.0.0.0/0") ? [] : access.api.allow,
      ...podNetwork(spec, facts),
      "networkProfile.podCidr": network.podCidr,
      "networkProfile.serviceCidr": network.serviceCidr,
      "networkProfile.dnsServiceIP": nthAddress(network.serviceCidr, 10),
      "networkProfile.loadBalancerSku": "standard",
      "networkProfile.outboundType":
        (valueAt(azure.cluster ?? {}, "networkProfile.outboundType") as Facts["outboundType"]) ?? facts.outboundType,
      ...(facts.publicKey && {
        "linuxProfile.adminUsername": USER,
        "linuxProfile.ssh.publicKeys": [{ keyData: facts.publicKey }],
      }),
      "windowsProfile.adminUsername": spec.pools.some(({ os }) => os === "windows") ? USER : undefined,
      "oidcIssuerProfile.enabled": true,
      ...features(spec, facts),
      passed: azure.cluster ?? {},
    },
    { after: on.after, sources: { ...poolSources(spec, first), ...SOURCES } },
  );
}
