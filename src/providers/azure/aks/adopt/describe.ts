import { type Description, importChoice, type Note, notImported } from "../../../../core/adoption/running.ts";
import { versionsOf } from "../../../../core/catalog/versions.ts";
import { isOlder } from "../../../../core/plan/upgrade-route.ts";
import { DEFAULT_POD_CIDR } from "../../../../core/spec/defaults.ts";
import { failure } from "../../../../core/util/error.ts";
import { AKS_VERSIONS } from "../../catalog/index.ts";
import type { ArmResource } from "../../client/arm.ts";
import type { Azure } from "../../client/azure.ts";
import { cluster, type runningCluster } from "../../kinds/cluster.ts";
import type { ClusterProps } from "../../kinds/cluster-props.ts";
import { alike, regionName, valueAt } from "../../kinds/fields.ts";
import { allWindows } from "../../kinds/maintenance.ts";
import { allPools } from "../../kinds/pool.ts";
import { allowedBy } from "../../kinds/risks.ts";
import { AKS_SUBNET, groupIn } from "../graph/facts.ts";
import { clusterMembersOf, hasCredentials } from "./passed.ts";
import { minorIn, poolFields, type RunningPool, unless, usersTags, whyNotAdoptable } from "./pools.ts";
import { windowFields } from "./windows.ts";

export type RunningCluster = Parameters<typeof cluster.asLive>[1];

const liveCluster = (azure: Azure, found: RunningCluster) =>
  cluster.asLive(azure, found) as NonNullable<ReturnType<typeof runningCluster>>;

type Live = ReturnType<typeof liveCluster>;

const ifAny = <T>(items: T[] = []) => (items.length > 0 ? items : undefined);

/** The `ingress` add-on would take the NGINX controller away from a cluster that has one. */
const hasOurIngress = (props: Partial<ClusterProps>) =>
  props["ingressProfile.webAppRouting.enabled"] &&
  props["ingressProfile.webAppRouting.nginx.defaultIngressControllerType"] === "None" &&
  props["ingressProfile.gatewayAPI.installation"] === "Standard" &&
  props["ingressProfile.webAppRouting.gatewayAPIImplementations.appRoutingIstio.mode"] === "Enabled";

const STAYS = "nothing is needed: it stays as it is";

function* notesOn(found: ArmResource, { props, outputs }: Live): Iterable<Note> {
  if (props["addonProfiles.omsagent.enabled"]) {
    const why =
      "Container insights has a collection rule of yours, beside which Slipway's would collect everything twice";
    yield notImported("addonProfiles.omsagent", why, STAYS);
  }
  if (props["ingressProfile.webAppRouting.enabled"] && !hasOurIngress(props)) {
    const why = "the ingress add-on would put the Gateway API in the place of this application routing";
    yield notImported("ingressProfile.webAppRouting", why, STAYS);
  }
  if (Object.values(valueAt(found, "httpProxyConfig") ?? {}).some(hasCredentials))
    yield notImported("httpProxyConfig", "a proxy's address has a password in it", STAYS);
  if (props["securityProfile.workloadIdentity.enabled"]) {
    const message = "Slipway does not manage the existing managed identities that trust this cluster, or their roles";
    const fix = "for new ones, write `identities` in the place of the passed member workloadIdentity";
    yield importChoice("identities", message, fix);
  }
  if (!valueAt(found, "disableLocalAccounts") || !props["aadProfile.enableAzureRBAC"]) {
    const message = "everyone signs in as before, while a new cluster has Azure's roles and no local accounts";
    const fix =
      "give your people their roles, and run `az aks update --enable-aad --enable-azure-rbac --disable-local-accounts`";
    yield importChoice("access", message, fix);
  }
  if (props["aadProfile.enableAzureRBAC"]) {
    const message =
      "Slipway does not manage the existing role assignments of people and the kubelet, and the file does not show them";
    yield importChoice("access.users", message, "give further ones in access.users, and in a pool's policies");
  }
  if (props["networkProfile.networkPlugin"] === "none") {
    const fix = 'for Slipway to manage it, list its chart in addons and write "cni: none" under network';
    yield importChoice("network.cni", "the cluster's CNI stays yours to manage", fix);
  }
  if (!outputs.subnetId) {
    const message = "AKS made the cluster's network in the node resource group, and deletes it with the cluster";
    yield importChoice("network.cidr", message, "keep this line, which stands for that network");
  }
  if (!outputs.principalId) {
    const message = "the service principal's secret stays with AKS, and secretEnv is read only to make a new cluster";
    yield importChoice("azure.servicePrincipal", message, STAYS);
  }
}

const tooOld = (version?: string) =>
  importChoice(
    "version",
    `AKS no longer offers Kubernetes ${version}, so the file has no version, and the cluster keeps its own`,
    "go to a supported one with `az aks upgrade`, which can skip those in between, and then write it",
  );

const heldBack = (pool: string, index: number) =>
  importChoice(
    `pools[${index}].version`,
    `the pool ${pool} is behind the control plane, and upgrades leave it there`,
    "to have it follow, remove this line after adoption",
  );

function requireAdoptable(title: string, found: ArmResource, { outputs }: Live, systemPools: RunningPool[]): void {
  const refusal = (why: string, fix: string) =>
    failure({ rule: "cannot-adopt", message: `${title} cannot be adopted: ${why}`, fix });
  if (outputs.stopped) throw refusal("it is stopped, so its pools show no sizes", "run `az aks start` first");
  if (alike(valueAt(found, "sku.name"), "Automatic"))
    throw refusal("AKS Automatic manages its pools itself", "move it to the Base SKU with `az aks update --sku base`");
  if (systemPools.length === 0)
    throw refusal(
      "none of its system pools is a running scale set of Ubuntu or Azure Linux, with only the taints that AKS allows there",
      "add one with `az aks nodepool add`",
    );
}

function networkOf({ props }: Live, subnetId?: string) {
  const plugin = props["networkProfile.networkPlugin"];
  const isFlat = plugin === "azure" && !props["networkProfile.networkPluginMode"];
  return {
    plugin: plugin === "kubenet" ? "kubenet" : isFlat ? "azure" : "overlay",
    fields: {
      ...(subnetId ? { existing: { subnetIds: [subnetId] } } : { cidr: AKS_SUBNET }),
      podCidr: isFlat ? undefined : unless(props["networkProfile.podCidr"], DEFAULT_POD_CIDR),
      serviceCidr: props["networkProfile.serviceCidr"],
      policy: props["networkProfile.networkDataplane"] === "cilium" || undefined,
    },
  } as const;
}

function identitiesIn({ props, outputs }: Live) {
  const kubelet = props["identityProfile.kubeletidentity.resourceId"];
  const clientId = props["servicePrincipalProfile.clientId"];
  return {
    servicePrincipal: outputs.principalId ? undefined : { clientId, secretEnv: "AKS_SP_SECRET" },
    kubeletIdentity: kubelet && !alike(groupIn(kubelet), outputs.nodeResourceGroup) ? kubelet : undefined,
  };
}

/** `azure.tier` also sets the support plan, and a file without it keeps both. */
function tierOf({ props: { "sku.tier": tier, supportPlan } }: Live) {
  const isPaired = (tier === "Premium") === (supportPlan === "AKSLongTermSupport");
  return isPaired ? unless(tier?.toLowerCase(), "free") : undefined;
}

/** Reads a cluster that another tool made. Also returns its pools, whatever becomes of them. */
export async function describeCluster(azure: Azure, found: RunningCluster) {
  const [running, windows] = await Promise.all([allPools(azure), allWindows(azure)]);
  const live = liveCluster(azure, found);
  const { props, outputs } = live;
  const [name, region] = [found.name.toLowerCase(), regionName(found.location)];
  const title = `the AKS cluster ${found.name} (group ${azure.group}, ${region})`;
  const adoptable = running.filter((each) => !whyNotAdoptable(each));
  const systemPools = adoptable.filter(({ properties }) => alike(properties.mode, "System"));
  requireAdoptable(title, found, live, systemPools);

  const subnetId = systemPools[0]?.properties.vnetSubnetID;
  const network = networkOf(live, subnetId);
  const isOnChannel = /^(stable|rapid)$/i.test(`${valueAt(found, "autoUpgradeProfile.upgradeChannel")}`);
  // `check` refuses a version that AKS no longer offers.
  const isTooOld = isOlder(props.kubernetesVersion ?? "", versionsOf(AKS_VERSIONS)[0]?.version ?? "");
  const version = isOnChannel || isTooOld ? undefined : minorIn(props.kubernetesVersion);
  const tags = usersTags(found.tags);
  const around = { region, plugin: network.plugin, subnetId, version, tags, systemPools: systemPools.length };
  const isPrivate = props["apiServerAccessProfile.enablePrivateCluster"];
  const fields = {
    name,
    target: "aks",
    region,
    version,
    protect: true,
    tags,
    network: network.fields,
    access: {
      api: isPrivate ? { public: false } : { allow: unless(allowedBy(props), "0.0.0.0/0") },
      ssh: { publicKey: props["linuxProfile.ssh.publicKeys"]?.[0]?.keyData.trim() },
      admins: ifAny(props["aadProfile.adminGroupObjectIDs"]),
    },
    encryption: {
      secrets: props["securityProfile.azureKeyVaultKms.enabled"]
        ? props["securityProfile.azureKeyVaultKms.keyId"]
        : undefined,
      disks: props.diskEncryptionSetID,
    },
    controlPlane: { role: outputs.identityId },
    pools: [...new Set([...systemPools, ...adoptable])].map((each) => poolFields(each, around)),
    addons: ifAny([
      ...(hasOurIngress(props) ? ["ingress"] : []),
      ...(props["nodeProvisioningProfile.mode"] === "Auto" ? ["karpenter"] : []),
    ]),
    azure: {
      subscription: azure.subscription,
      resourceGroup: unless(azure.group, `${name}-rg`),
      dnsPrefix: unless(props.dnsPrefix, name),
      networkPlugin: unless(network.plugin, "overlay"),
      tier: tierOf(live),
      ...identitiesIn(live),
      maintenance: ifAny(windows.flatMap((each) => windowFields(each) ?? [])),
      cluster: clusterMembersOf(found),
    },
  };
  const notes = [
    ...notesOn(found, live),
    ...(isTooOld ? [tooOld(props.kubernetesVersion)] : []),
    ...fields.pools.flatMap(({ name, version }, index) => (version ? heldBack(name, index) : [])),
    ...running.flatMap((each) => {
      const why = whyNotAdoptable(each);
      return why ? notImported(`agentPools.${each.name}`, why, STAYS) : [];
    }),
    ...windows
      .filter((each) => !windowFields(each))
      .map(({ name }) => notImported(`maintenanceConfigurations.${name}`, "it is not one stretch of hours", STAYS)),
  ];
  return { description: { title, fields, notes } satisfies Description, pools: running };
}
