import { placeholder } from "../../../core/export/deferred-value.ts";
import { stampedFor } from "../../../core/export/entries.ts";
import { AUTOSCALED, keepReason, type ManualStep, onlyIn } from "../../../core/export/exporter.ts";
import { type Body, block } from "../../../core/export/terraform/hcl.ts";
import { unlessEmpty } from "../../../core/export/words.ts";
import { countOf, onlyAtFirst } from "../export/arm/running-pools.ts";
import { type AzureExporters, armPart, importId, ONLY_FOR_APPLY } from "../export/exporter.ts";
import { cluster } from "./cluster.ts";
import { clusterMembers } from "./cluster-members.ts";
import { type ClusterProps, PROTECT_TAG } from "./cluster-props.ts";
import { windowBlocks } from "./maintenance.export.ts";
import { clusterArguments } from "./passed.export.ts";
import { blockIf, firstPoolOf, hasUpgradeSettings, IMPLIED, NOT_OURS, poolBody, withMembers } from "./pool.export.ts";
import { asProfile } from "./pool-members.ts";

const CLIENT_SECRET = placeholder({
  name: "client_secret",
  type: "secret",
  description: "The service principal's secret",
});
const WINDOWS_PASSWORD = placeholder({
  name: "windows_password",
  type: "secret",
  description: "For the Windows nodes' administrator: 14 characters or more, of three kinds",
});

/** The one taint that the provider can put on a cluster's first pool. */
const CRITICAL_ONLY = "CriticalAddonsOnly=true:NoSchedule";
/** The provider would switch off each that is on. */
const OTHER_ADDONS = [
  "aci_connector_linux",
  "azure_policy_enabled",
  "confidential_computing",
  "http_application_routing_enabled",
  "ingress_application_gateway",
  "key_vault_secrets_provider",
  "microsoft_defender",
  "monitor_metrics",
  "open_service_mesh_enabled",
  "service_mesh_profile",
  "workload_autoscaler_profile",
];

const STAYS_WITHOUT = "Cilium is the default only for a new cluster. Write `network.policy: true` to move one to it.";

const NO_ARGUMENT = {
  "securityProfile.azureKeyVaultKms.enabled": "The block key_management_service switches it on.",
  "sku.name": IMPLIED,
  "aadProfile.managed": IMPLIED,
  "agentPoolProfiles.type": IMPLIED,
  "agentPoolProfiles.mode": IMPLIED,
  "agentPoolProfiles.osType": IMPLIED,
  "addonProfiles.omsagent.enabled": "The block oms_agent switches it on.",
  "ingressProfile.webAppRouting.gatewayAPIImplementations.appRoutingIstio.mode":
    "The Gateway API's manual step sets it.",
};

function profiles(props: ClusterProps): Body {
  const allowed = unlessEmpty(props["apiServerAccessProfile.authorizedIPRanges"]);
  const workspace = props["addonProfiles.omsagent.config.logAnalyticsWorkspaceResourceID"];
  const key = props["securityProfile.azureKeyVaultKms.keyId"];
  const [clientId, windowsUser] = [props["servicePrincipalProfile.clientId"], props["windowsProfile.adminUsername"]];
  return {
    identity: blockIf(props["identity.type"], {
      type: props["identity.type"],
      identity_ids: props["identity.userAssignedIdentities"],
    }),
    kubelet_identity: blockIf(props["identityProfile.kubeletidentity.resourceId"], {
      user_assigned_identity_id: props["identityProfile.kubeletidentity.resourceId"],
      client_id: props["identityProfile.kubeletidentity.clientId"],
      object_id: props["identityProfile.kubeletidentity.objectId"],
    }),
    key_management_service: blockIf(key, { key_vault_key_id: key }),
    node_provisioning_profile: blockIf(props["nodeProvisioningProfile.mode"], {
      mode: props["nodeProvisioningProfile.mode"],
      default_node_pools: props["nodeProvisioningProfile.defaultNodePools"],
    }),
    service_principal: blockIf(clientId, { client_id: clientId, client_secret: CLIENT_SECRET }),
    azure_active_directory_role_based_access_control: block({
      azure_rbac_enabled: props["aadProfile.enableAzureRBAC"],
      admin_group_object_ids: props["aadProfile.adminGroupObjectIDs"],
    }),
    api_server_access_profile: blockIf(allowed, { authorized_ip_ranges: allowed }),
    network_profile: block({
      network_plugin: props["networkProfile.networkPlugin"],
      network_plugin_mode: props["networkProfile.networkPluginMode"],
      network_data_plane: props["networkProfile.networkDataplane"],
      network_policy: props["networkProfile.networkPolicy"],
      pod_cidr: props["networkProfile.podCidr"],
      service_cidr: props["networkProfile.serviceCidr"],
      dns_service_ip: props["networkProfile.dnsServiceIP"],
      load_balancer_sku: props["networkProfile.loadBalancerSku"],
      outbound_type: props["networkProfile.outboundType"],
    }),
    linux_profile: blockIf(props["linuxProfile.adminUsername"], {
      admin_username: props["linuxProfile.adminUsername"],
      ssh_key: props["linuxProfile.ssh.publicKeys"]?.map(({ keyData }) => block({ key_data: keyData })),
    }),
    windows_profile: blockIf(windowsUser, { admin_username: windowsUser, admin_password: WINDOWS_PASSWORD }),
    storage_profile: blockIf(props["storageProfile.diskCSIDriver.enabled"], { disk_driver_enabled: true }),
    oms_agent: blockIf(workspace, {
      log_analytics_workspace_id: workspace,
      msi_auth_for_monitoring_enabled: props["addonProfiles.omsagent.config.useAADAuth"] === "true",
    }),
    web_app_routing: blockIf(props["ingressProfile.webAppRouting.enabled"], {
      dns_zone_ids: [],
      default_nginx_controller: props["ingressProfile.webAppRouting.nginx.defaultIngressControllerType"],
    }),
  };
}

/** What the provider has no argument for. */
function beyondTheProvider(props: ClusterProps, name: string, flags: string): ManualStep[] {
  const first = firstPoolOf(props);
  const taints: ManualStep = {
    when: "after",
    text: `The provider cannot put these taints on the cluster's first pool, ${first.name}:`,
    command: `az aks nodepool update ${flags} --cluster-name ${name} --name ${first.name} --node-taints ${first.nodeTaints.join(",")}`,
  };
  const gateway: ManualStep = {
    when: "after",
    text: "The provider cannot switch on the Gateway API of the ingress add-on:",
    command: `az aks update ${flags} --name ${name} --enable-gateway-api --enable-app-routing-istio`,
  };
  return [
    ...(first.nodeTaints.some((taint) => taint !== CRITICAL_ONLY) ? [taints] : []),
    ...(props["ingressProfile.gatewayAPI.installation"] ? [gateway] : []),
  ];
}

/** The provider takes another system pool for the first once that one is gone. */
function renameStep({ name: first }: { name: string }, name: string, flags: string): ManualStep {
  const onPool = (verb: string) => `az aks nodepool ${verb} ${flags} --cluster-name ${name} --name`;
  return {
    when: "change",
    text: `The provider would replace the cluster to rename its first system pool, ${first}, or to put another before it, and the guard refuses that. Leave the guard on. To rename the only system pool, swap it in Azure first, and then deploy an export that has the new name:`,
    command: `${onPool("add")} "$NEW" --mode System &&\n${onPool("delete")} "$OLD"`,
  };
}

export const clusterExporters = {
  cluster(props, it) {
    const [first, tags] = [firstPoolOf(props), it.stamp(props.tags)];
    const identities = props["identity.userAssignedIdentities"];
    const ours = {
      name: it.name,
      resource_group_name: it.group,
      location: props.location,
      sku_tier: props["sku.tier"],
      support_plan: props.supportPlan,
      disk_encryption_set_id: props.diskEncryptionSetID,
      kubernetes_version: props.kubernetesVersion,
      dns_prefix: props.dnsPrefix,
      node_resource_group: props.nodeResourceGroup,
      role_based_access_control_enabled: props.enableRBAC,
      local_account_disabled: props.disableLocalAccounts,
      private_cluster_enabled: props["apiServerAccessProfile.enablePrivateCluster"],
      oidc_issuer_enabled: props["oidcIssuerProfile.enabled"],
      workload_identity_enabled: props["securityProfile.workloadIdentity.enabled"],
      default_node_pool: block(
        withMembers(it, first.name, first, {
          ...poolBody(it, first.name, first),
          only_critical_addons_enabled: first.nodeTaints.includes(CRITICAL_ONLY) || undefined,
        }),
      ),
      ...profiles(props),
      ...windowBlocks(it),
      tags,
    };
    const { body, named } = clusterArguments(ours, it.format === "terraform" ? props.passed : {});
    const cilium = (value?: string) => (props.ciliumIsDefault && value ? onlyAtFirst(it, value) : value);
    const ignore = {
      ...Object.fromEntries(OTHER_ADDONS.map((name) => [name, !named.includes(name) && NOT_OURS])),
      "network_profile[0].network_data_plane": props.ciliumIsDefault && STAYS_WITHOUT,
      "network_profile[0].network_policy": props.ciliumIsDefault && STAYS_WITHOUT,
      "web_app_routing[0].dns_zone_ids":
        props["ingressProfile.webAppRouting.enabled"] && !named.includes("web_app_routing") && NOT_OURS,
      // The provider would replace the cluster to take a drain time-out off again.
      "default_node_pool[0].upgrade_settings": !hasUpgradeSettings(first) && NOT_OURS,
      "default_node_pool[0].node_count": first.enableAutoScaling && AUTOSCALED,
      "service_principal[0].client_secret":
        it.live &&
        props["servicePrincipalProfile.clientId"] &&
        "An import cannot read the secret back, and setting it reimages every node.",
      windows_profile:
        it.live && props["windowsProfile.adminUsername"] && "An import cannot read the Windows password back.",
    };
    const sent = {
      ...props,
      tags,
      "networkProfile.networkDataplane": cilium(props["networkProfile.networkDataplane"]),
      "networkProfile.networkPolicy": cilium(props["networkProfile.networkPolicy"]),
      "identity.userAssignedIdentities": identities && Object.fromEntries(identities.map((id) => [id, {}])),
      "servicePrincipalProfile.secret": props["servicePrincipalProfile.secret"] && CLIENT_SECRET,
      "windowsProfile.adminPassword": props["windowsProfile.adminUsername"] && WINDOWS_PASSWORD,
      agentPoolProfiles: [
        {
          ...asProfile(first),
          count: countOf(it, first.name, first),
          orchestratorVersion: undefined,
          tags: stampedFor(it, first.name, first.tags),
        },
      ],
    };
    return {
      topic: "cluster",
      leftOut: {
        pinned: ONLY_FOR_APPLY,
        desiredOnRecord: ONLY_FOR_APPLY,
        "servicePrincipalProfile.secret": "A secret is a parameter.",
        "agentPoolProfiles.orchestratorVersion": it.format === "arm" && "The pool's own resource has it.",
        ...(it.format === "terraform" && NO_ARGUMENT),
      },
      terraform: {
        type: "azurerm_kubernetes_cluster",
        body,
        attributes: { issuerUrl: "oidc_issuer_url", kubeletId: "kubelet_identity[0].object_id" },
        id: importId(it.live),
        lifecycle: { keep: keepReason(PROTECT_TAG in tags), ignore },
      },
      arm: {
        ...armPart(cluster, [it.name], sent, (body) => clusterMembers.lay(body, props.passed)),
        attributes: {
          issuerUrl: ({ properties }) => `${properties}.oidcIssuerProfile.issuerURL`,
          kubeletId: ({ properties }) => `${properties}.identityProfile.kubeletidentity.objectId`,
        },
      },
      shows: {
        cluster_id: { description: "The cluster's resource id", value: it.self("id") },
        oidc_issuer_url: { description: "The issuer of service accounts' tokens", value: it.self("issuerUrl") },
      },
      manualSteps: onlyIn(
        "terraform",
        it,
        ...beyondTheProvider(props, it.name, it.flags),
        renameStep(first, it.name, it.flags),
      ),
    };
  },
} satisfies Partial<AzureExporters>;
