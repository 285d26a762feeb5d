import type { Passed } from "../../../../core/passthrough/model.ts";
import { nthAddress } from "../../../../core/util/cidr.ts";
import { maskCredentials } from "../../../../core/util/urls.ts";
import { MANAGED_CLUSTER } from "../../catalog/requests.ts";
import type { ArmResource } from "../../client/arm.ts";
import { clusterDefault } from "../../kinds/cluster-members.ts";
import { alike, regionName, valueAt } from "../../kinds/fields.ts";
import { NEVER_OF_A_CLUSTER } from "../checks/passed.ts";
import { groupIn } from "../graph/facts.ts";
import { membersToPass } from "./members.ts";

const BALANCER = "networkProfile.loadBalancerProfile";

/** As AKS fills them in. */
const FILLED_IN = {
  "networkProfile.networkPolicy": "none",
  "networkProfile.outboundType": "loadBalancer",
  "networkProfile.ipFamilies": ["IPv4"],
  [`${BALANCER}.managedOutboundIPs.count`]: 1,
  [`${BALANCER}.backendPoolType`]: "NodeIPConfiguration",
  [`${BALANCER}.idleTimeoutInMinutes`]: 30,
  "apiServerAccessProfile.privateDNSZone": "system",
  "storageProfile.diskCSIDriver.enabled": true,
  "windowsProfile.enableCSIProxy": true,
  "windowsProfile.licenseType": "None",
  "bootstrapProfile.artifactSource": "Direct",
  "nodeResourceGroupProfile.restrictionLevel": "Unrestricted",
  "securityProfile.azureKeyVaultKms.keyVaultNetworkAccess": "Public",
  "serviceMeshProfile.mode": "Disabled",
};

/** What AKS works out or upgrades by itself, what holds for one upgrade, and what the notes speak of. */
const LEFT_OUT =
  /^properties\.(privateLinkResources|upgradeSettings|ingressProfile|addonProfiles\.omsagent)$|\.config\.(effective\w+|version)$|\.istio\.revisions$/i;

export const hasCredentials = (value: unknown) => typeof value === "string" && maskCredentials(value) !== value;

/** What `azure.cluster` would pass for this cluster. */
export function clusterMembersOf(cluster: ArmResource): Passed | undefined {
  const at = (path: string) => valueAt(cluster, path);
  const serviceCidr = at("networkProfile.serviceCidr") as string | undefined;
  const usual: Record<string, unknown> = {
    ...FILLED_IN,
    nodeResourceGroup: `MC_${groupIn(cluster.id)}_${cluster.name}_${regionName(cluster.location)}`,
    "networkProfile.dnsServiceIP": serviceCidr && nthAddress(serviceCidr, 10),
    "networkProfile.podCidrs": at("networkProfile.podCidr"),
    "networkProfile.serviceCidrs": serviceCidr,
    "apiServerAccessProfile.enablePrivateClusterPublicFQDN": at("apiServerAccessProfile.enablePrivateCluster"),
    ...(at("networkProfile.networkDataplane") === "cilium" && { "networkProfile.networkPolicy": "cilium" }),
    // It means nothing while node auto-provisioning is off.
    ...(!alike(at("nodeProvisioningProfile.mode"), "Auto") && {
      "nodeProvisioningProfile.defaultNodePools": at("nodeProvisioningProfile.defaultNodePools"),
    }),
  };
  return membersToPass(
    MANAGED_CLUSTER,
    { properties: cluster.properties },
    {
      reserved: NEVER_OF_A_CLUSTER,
      defaultOf: (name) => usual[name.replace("properties.", "")] ?? clusterDefault(name),
      isLeftOut: (name, value) => LEFT_OUT.test(name) || hasCredentials(value),
    },
  );
}
