import type { Arm } from "../arm.ts";
import { refuse } from "../error.ts";
import type { Identity } from "../kinds/identities.ts";
import { may } from "../kinds/role-assignments.ts";
import { isWithin, type Resource, same, TYPES } from "../resource.ts";
import { invalid } from "./fixed.ts";
import { nodeGroupOf, principalOf } from "./node-group.ts";
import type { Cluster } from "./shapes.ts";

function checkTier({ sku, properties }: Resource<Cluster>): void {
  if (same(Object(sku).tier, "Premium") !== (properties.supportPlan === "AKSLongTermSupport"))
    invalid("supportPlan", "The Premium tier and long-term support go together.");
}

function checkPolicyEngine({ networkProfile: network = {} }: Cluster, stored: Cluster | undefined): void {
  const { networkDataplane, networkPolicy = "none", networkPlugin, loadBalancerProfile = {} } = network;
  if ((networkDataplane === "cilium") !== (networkPolicy === "cilium"))
    invalid("networkProfile.networkPolicy", "Cilium is both the data plane and the policy engine, or neither.");
  if (networkPolicy !== "none" && networkPlugin === "none")
    invalid("networkProfile.networkPolicy", "It needs a network plugin.");
  if (["managedOutboundIPs", "outboundIPs", "outboundIPPrefixes"].filter((way) => loadBalancerProfile[way]).length > 1)
    invalid("networkProfile.loadBalancerProfile", "It takes its outbound addresses in only one way.");
  const before = stored?.networkProfile;
  if (!before || before.networkDataplane === networkDataplane) return;
  if (before.networkDataplane === "cilium") refuse("PropertyChangeNotAllowed", "Cilium cannot be disabled.");
  if (networkDataplane !== "cilium") return;
  if (before.networkPluginMode !== network.networkPluginMode)
    refuse("BadRequest", "The IPAM mode and the data plane cannot be updated in one operation.");
  if (stored?.nodeProvisioningProfile?.mode === "Auto")
    refuse("BadRequest", "A cluster with node auto-provisioning cannot be updated to Cilium.");
}

function checkKubeletIdentity(arm: Arm, cluster: Resource<Cluster>): void {
  const kubelet = cluster.properties.identityProfile?.kubeletidentity;
  if (!kubelet?.resourceId || isWithin(kubelet.resourceId, nodeGroupOf(cluster))) return;
  if (Object(cluster.identity).type !== "UserAssigned")
    refuse("CustomKubeletIdentityOnlySupportedOnUserAssignedMSICluster", "It needs a user-assigned identity.");
  const { clientId, principalId } = arm.find<Identity>(kubelet.resourceId)?.properties ?? {};
  if (!clientId || !same([clientId, principalId], [kubelet.clientId, kubelet.objectId]))
    invalid("identityProfile.kubeletidentity", "Its three ids must be those of one identity.");
  const action = `${TYPES.identity}/${cluster.name}/assign/action`;
  if (!may(arm, principalOf(arm, cluster), action, kubelet.resourceId)) {
    refuse(
      "CustomKubeletIdentityMissingPermissionError",
      "The cluster using user-assigned managed identity must be granted 'Managed Identity Operator' role to assign kubelet identity.",
    );
  }
}

function checkKeys(arm: Arm, cluster: Resource<Cluster>): void {
  const { diskEncryptionSetID: set, securityProfile } = cluster.properties;
  const principal = principalOf(arm, cluster);
  if (set && !(arm.find(set) && may(arm, principal, `${TYPES.diskEncryptionSet}/read`, set)))
    refuse("LinkedAuthorizationFailed", `The cluster's identity cannot read ${set}.`, "diskEncryptionSetID");
  const kms = securityProfile?.azureKeyVaultKms;
  if (!kms?.enabled) return;
  if (Object(cluster.identity).type !== "UserAssigned")
    invalid("securityProfile.azureKeyVaultKms", "It needs a user-assigned identity.");
  const [, name] = /^https:\/\/([^.]+)\.[^/]+\/keys\/[^/]+\/\w+$/.exec(kms.keyId ?? "") ?? [];
  const vault = arm.all(TYPES.vault).find((each) => same(each.name, name));
  if (!vault) invalid("securityProfile.azureKeyVaultKms.keyId", "It must be a version of a key in a vault.");
  if (
    vault.properties.enableRbacAuthorization &&
    !may(arm, principal, `${TYPES.vault}/keys/encrypt/action`, vault.id)
  ) {
    refuse("AzureKeyVaultKmsValidateIdentityPermissionCustomerError", "The identity may not encrypt with the key.");
  }
}

/** The guides for outbound addresses and for private clusters give the cluster's identity a role on these first. */
function checkLinked(arm: Arm, cluster: Resource<Cluster>): void {
  const { networkProfile, apiServerAccessProfile } = Object(cluster.properties);
  const zone = apiServerAccessProfile?.privateDNSZone;
  const addresses: { id: string }[] = networkProfile?.loadBalancerProfile?.outboundIPs?.publicIPs ?? [];
  const needs = [
    ...addresses.map(({ id }) => [id, "Microsoft.Network/publicIPAddresses/join/action"]),
    ...(zone?.startsWith("/") ? [[zone, "Microsoft.Network/privateDnsZones/A/write"]] : []),
  ];
  for (const [id, action] of needs.filter(([each]) => !isWithin(each, nodeGroupOf(cluster)))) {
    if (!may(arm, principalOf(arm, cluster), action, id))
      refuse("LinkedAuthorizationFailed", `The cluster's identity may not perform ${action} on ${id}.`);
  }
}

export function checkFeatures(arm: Arm, cluster: Resource<Cluster>, stored: Cluster | undefined): void {
  checkTier(cluster);
  checkPolicyEngine(cluster.properties, stored);
  checkKubeletIdentity(arm, cluster);
  checkKeys(arm, cluster);
  checkLinked(arm, cluster);
  if (cluster.properties.nodeProvisioningProfile?.mode === "Auto" && !cluster.identity)
    invalid("nodeProvisioningProfile.mode", "Node auto-provisioning needs a managed identity.");
}
