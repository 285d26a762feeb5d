import { randomBytes } from "node:crypto";
import { atCreation, CONSTANT } from "../../../core/engine/kind.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { stamped } from "../../../core/engine/tags.ts";
import { fixed } from "../../../core/plan/meters.ts";
import { failure } from "../../../core/util/error.ts";
import type { Work } from "../../../core/util/events.ts";
import { NotYet } from "../../../core/util/wait.ts";
import { METERS } from "../catalog/prices.ts";
import { type Address, type ArmResource, awaitAzure, get, hasFailed, isBusy } from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { clusterMembers } from "./cluster-members.ts";
import { type ClusterProps, noteTags } from "./cluster-props.ts";
import { withoutClusterEchoes } from "./echoes.ts";
import { alike, always, ifSet, location, VERSION, valueAt } from "./fields.ts";
import { armKind } from "./kind.ts";
import { PASSED_TAG } from "./passed.ts";
import { asProfile } from "./pool-members.ts";
import { clusterRisks } from "./risks.ts";
import { KEY_GRANTS, NETWORK_GRANTS } from "./role-assignment.ts";

export const AKS_API = "2026-04-01";
const type = "Microsoft.ContainerService/managedClusters";

interface Seen {
  currentKubernetesVersion?: string;
  kubernetesVersion?: string;
  nodeResourceGroup: string;
  resourceUID?: string;
  supportPlan?: string;
  powerState?: { code?: string };
  identityProfile?: { kubeletidentity?: { objectId?: string } };
  oidcIssuerProfile?: { issuerURL?: string };
  agentPoolProfiles?: { name: string; provisioningState?: string; vnetSubnetID?: string }[];
}

interface Outputs {
  issuerUrl: string;
  nodeResourceGroup: string;
  /** A later cluster of the same name has another. */
  uid?: string;
  subnetId?: string;
  stopped: boolean;
  supportPlan?: string;
  /** The id of its own identity, if it has a managed one. */
  identityId?: string;
  /** Of that identity, or of the one that Azure assigned. */
  principalId?: string;
  /** The principal of the kubelet's identity. */
  kubeletId: string;
}

export const clusterId = ({ groupId, cluster }: Azure): string => `${groupId}/providers/${type}/${cluster}`;
export const clusterAddress = (azure: Azure, below = ""): Address => ({
  id: clusterId(azure) + below,
  apiVersion: AKS_API,
});

/** AKS refuses a write while another runs, and allows 20 tries and then one a minute. So wait first, and then write. */
export const whenIdle = (azure: Azure, work: Work, { poolsToo }: { poolsToo: boolean }) =>
  awaitAzure(work, async () => {
    const { provisioningState, agentPoolProfiles = [] } =
      (await get<ArmResource<Seen>>(azure, clusterAddress(azure)))?.properties ?? {};
    const parts = [{ name: "the cluster", provisioningState }, ...(poolsToo ? agentPoolProfiles : [])];
    const busy = parts.find((part) => isBusy(part.provisioningState));
    return !busy || new NotYet(`Azure reports ${busy.name} as ${busy.provisioningState}`);
  });

export const secretMissing = (variable: string) => ({
  path: "azure.servicePrincipal.secretEnv",
  message: `${variable} is not set, and AKS needs the service principal's secret to make the cluster`,
  fix: `export ${variable} with that secret`,
});

function secretIn(variable: string): string {
  const secret = process.env[variable];
  if (!secret) throw failure({ rule: "secret-missing", ...secretMissing(variable) });
  return secret;
}

const identitiesOf = (live: ArmResource) => Object.keys(valueAt(live, "identity.userAssignedIdentities") ?? {});
function principalOf(live: ArmResource): string | undefined {
  const [own] = Object.values(valueAt(live, "identity.userAssignedIdentities") ?? {});
  return own?.principalId ?? valueAt(live, "identity.principalId");
}
const keysIn = (keys: { keyData: string }[] = []) => keys.map(({ keyData }) => keyData.split(/\s+/, 2).join(" "));

/** AKS answers with these in another case than its schema has them in. */
const SPELLINGS = {
  "networkProfile.loadBalancerSku": ["standard"],
  "networkProfile.loadBalancerProfile.backendPoolType": ["NodeIPConfiguration", "NodeIP"],
};

const respelt = (live: ArmResource) =>
  Object.fromEntries(
    Object.entries(SPELLINGS).map(([path, words]) => [path, words.find((word) => alike(word, valueAt(live, path)))]),
  );

/** An adopted cluster may have a subdomain for a prefix, or a pod network of its own with no range. */
const IF_IT_HAS_ONE = {
  effect: "refuse",
  same: (wanted?: string, live?: string) => !wanted || !live || alike(wanted, live),
} as const;

const OF_THE_FIRST_POOL = atCreation("from then on that pool is compared like any other");
const OF_THE_KUBELET = atCreation("it follows from the identity");

export const cluster = armKind<ClusterProps, Outputs, Seen>({
  name: "azure.aks-cluster",
  type,
  apiVersion: AKS_API,
  seconds: 360,
  conditional: true,
  exclusive: true,
  risks: clusterRisks,
  fields: {
    location: location("refuse"),
    dnsPrefix: IF_IT_HAS_ONE,
    "identity.type": ifSet("refuse"),
    "servicePrincipalProfile.clientId": ifSet("refuse"),
    kubernetesVersion: VERSION,
    "aadProfile.enableAzureRBAC": always("update"),
    "aadProfile.adminGroupObjectIDs": always("update"),
    "apiServerAccessProfile.enablePrivateCluster": always("refuse"),
    "apiServerAccessProfile.authorizedIPRanges": always("update"),
    "networkProfile.networkPlugin": always("refuse"),
    "networkProfile.networkPluginMode": always("refuse"),
    "networkProfile.podCidr": IF_IT_HAS_ONE,
    "networkProfile.serviceCidr": always("refuse"),
    "linuxProfile.ssh.publicKeys": {
      effect: "refuse",
      same: (wanted, live) => keysIn(wanted).every((key) => keysIn(live).includes(key)),
    },
    "windowsProfile.adminUsername": { effect: "refuse", same: (wanted, live) => !wanted || live !== undefined },
    "securityProfile.workloadIdentity.enabled": ifSet("update"),
    "storageProfile.diskCSIDriver.enabled": ifSet("update"),
    "addonProfiles.omsagent.enabled": ifSet("update"),
    "addonProfiles.omsagent.config.logAnalyticsWorkspaceResourceID": ifSet("update"),
    "addonProfiles.omsagent.config.useAADAuth": ifSet("update"),
    "ingressProfile.webAppRouting.enabled": ifSet("update"),
    "ingressProfile.webAppRouting.nginx.defaultIngressControllerType": ifSet("update"),
    "ingressProfile.webAppRouting.gatewayAPIImplementations.appRoutingIstio.mode": ifSet("update"),
    "ingressProfile.gatewayAPI.installation": ifSet("update"),
    "sku.tier": always("update"),
    supportPlan: ifSet("update"),
    "networkProfile.networkDataplane": ifSet("update"),
    "networkProfile.networkPolicy": ifSet("update"),
    "nodeProvisioningProfile.mode": ifSet("update"),
    "nodeProvisioningProfile.defaultNodePools": ifSet("update"),
    "securityProfile.azureKeyVaultKms.enabled": ifSet("update"),
    "securityProfile.azureKeyVaultKms.keyId": ifSet("update"),
    diskEncryptionSetID: always("refuse"),
    "identityProfile.kubeletidentity.resourceId": ifSet("refuse"),
    passed: clusterMembers.rule,
    "identityProfile.kubeletidentity.clientId": OF_THE_KUBELET,
    "identityProfile.kubeletidentity.objectId": OF_THE_KUBELET,
    ciliumIsDefault: atCreation("only exports read it"),
    "sku.name": CONSTANT,
    "identity.userAssignedIdentities": atCreation("another identity is refused before the plan"),
    "servicePrincipalProfile.secret": atCreation("AKS keeps it, and never shows it"),
    nodeResourceGroup: atCreation("another name is refused before the plan"),
    agentPoolProfiles: OF_THE_FIRST_POOL,
    pinned: OF_THE_FIRST_POOL,
    desiredOnRecord: OF_THE_FIRST_POOL,
    enableRBAC: CONSTANT,
    disableLocalAccounts: CONSTANT,
    "aadProfile.managed": CONSTANT,
    "networkProfile.dnsServiceIP": atCreation("it follows from the services' range"),
    "networkProfile.loadBalancerSku": CONSTANT,
    "networkProfile.outboundType": atCreation("it follows from the subnet's way out when the cluster is made"),
    "linuxProfile.adminUsername": CONSTANT,
    "oidcIssuerProfile.enabled": CONSTANT,
  },
  hiddenTags: new RegExp(`^${PASSED_TAG}$`),
  explain: (differences) =>
    differences.flatMap((each) => (each.field === "passed" ? clusterMembers.explain(each) : each)),
  remarkOnNew: (props) =>
    props["networkProfile.networkDataplane"] && "Cilium enforces NetworkPolicy, so Windows pools cannot be added later",
  // AKS makes the load balancer for the nodes' way out.
  usage(props) {
    const balancers = props["networkProfile.outboundType"] === "loadBalancer" ? 1 : 0;
    const [tier, profile] = [props["sku.tier"], "networkProfile.loadBalancerProfile"];
    const addresses = Number(valueAt(props.passed, `${profile}.managedOutboundIPs.count`) ?? 1);
    return [
      ...(tier === "Free" ? [] : [fixed(`control plane: ${tier} tier`, METERS.tiers[tier])]),
      fixed("load balancer", METERS.loadBalancer, balancers),
      fixed("public addresses", METERS.address, balancers * addresses),
      fixed("the lock's private DNS zone", METERS.privateZone),
    ];
  },
  read(resource) {
    const seen = resource.properties;
    const subnetId = seen.agentPoolProfiles?.[0]?.vnetSubnetID;
    const [identityId] = identitiesOf(resource);
    return {
      props: { kubernetesVersion: seen.currentKubernetesVersion ?? seen.kubernetesVersion, passed: { ...resource } },
      outputs: {
        issuerUrl: seen.oidcIssuerProfile?.issuerURL as string,
        nodeResourceGroup: seen.nodeResourceGroup,
        subnetId,
        identityId,
        principalId: principalOf(resource),
        kubeletId: seen.identityProfile?.kubeletidentity?.objectId as string,
        uid: seen.resourceUID,
        supportPlan: seen.supportPlan,
        stopped: seen.powerState?.code === "Stopped",
      },
      // AKS needs its role to the end, to take its route table and load balancers out of the network.
      uses: [identityId ?? [], subnetId ?? [], NETWORK_GRANTS, KEY_GRANTS].flat(),
    };
  },
  withMembers: (body, { passed }, live) => clusterMembers.lay(body, passed, live),
  before: (azure, _id, work) => whenIdle(azure, work, { poolsToo: true }),
  finish(azure, _name, props, live) {
    const identities = live ? identitiesOf(live) : (props["identity.userAssignedIdentities"] ?? []);
    const secret = props["servicePrincipalProfile.secret"];
    // AKS keeps the secret once it has made the cluster.
    const needsSecret = secret && (!live || (hasFailed(live.properties.provisioningState) && process.env[secret.env]));
    return {
      "identity.userAssignedIdentities":
        identities.length > 0 ? Object.fromEntries(identities.map((id) => [id, {}])) : undefined,
      "servicePrincipalProfile.secret": needsSecret ? secretIn(secret.env) : undefined,
      ...(live && { ...respelt(live), ...withoutClusterEchoes(live.properties.agentPoolProfiles) }),
      ...(!live && {
        agentPoolProfiles: props.agentPoolProfiles.map((pool) => ({
          ...asProfile(pool),
          tags: { ...stamped(azure, pool.name, pool.tags), ...noteTags(props) },
        })),
        // The start meets Windows's rule of three kinds of character, whatever follows.
        "windowsProfile.adminPassword":
          props["windowsProfile.adminUsername"] && `Aa1-${randomBytes(24).toString("base64url")}`,
      }),
    };
  },
});

/** The cluster, unless Azure is deleting it. */
export const runningCluster = (observed: readonly Live[]) => liveOf(observed, cluster).find(({ broken }) => !broken);
