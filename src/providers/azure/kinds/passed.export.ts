import { Block, type Body, block } from "../../../core/export/terraform/hcl.ts";
import { isMap, snakeCase } from "../../../core/export/words.ts";
import { leavesOf } from "../../../core/passthrough/members.ts";
import type { Model, Passed } from "../../../core/passthrough/model.ts";
import { failure } from "../../../core/util/error.ts";
import { AGENT_POOL, MANAGED_CLUSTER } from "../catalog/requests.ts";

// Passed members in the words of Terraform's azurerm provider, which names each by hand. ARM takes them as they are.

/** An argument's path through its blocks. A function gives the values by path, or undefined if it has no such value. */
type Spelling = string | ((value: never) => Body | undefined);
type Spellings = Record<string, Spelling>;

/** The members under `from`, as arguments of the block `to`: "member" is in snake case there, or "member=argument". */
const within = (from: string, to: string, members: string): Spellings =>
  Object.fromEntries(
    members.split(/\s+/).map((each) => {
      const [member = "", argument = snakeCase(member)] = each.split("=");
      return [from + member, to + argument];
    }),
  );

/** The provider switches it on by the block's presence. */
const present =
  (path: string, body: Body = {}) =>
  (isOn: boolean) => ({ [path]: isOn ? block(body) : null });
const negated = (path: string) => (value: boolean) => ({ [path]: !value });
const ids = (path: string) => (items: { id: string }[]) => ({ [path]: items.map(({ id }) => id) });

const BALANCER = ["networkProfile.loadBalancerProfile.", "network_profile.load_balancer_profile."] as const;

const OF_A_CLUSTER: Spellings = {
  ...within(
    "",
    "",
    `nodeResourceGroup autoUpgradeProfile.nodeOSUpgradeChannel=node_os_upgrade_channel
    addonProfiles.azurepolicy.enabled=azure_policy_enabled addonProfiles.openServiceMesh.enabled=open_service_mesh_enabled
    aiToolchainOperatorProfile.enabled=ai_toolchain_operator_enabled metricsProfile.costAnalysis.enabled=cost_analysis_enabled
    securityProfile.imageCleaner.enabled=image_cleaner_enabled securityProfile.imageCleaner.intervalHours=image_cleaner_interval_hours
    securityProfile.workloadIdentity.enabled=workload_identity_enabled
    securityProfile.customCATrustCertificates=custom_ca_trust_certificates_base64
    securityProfile.defender.logAnalyticsWorkspaceResourceId=microsoft_defender.log_analytics_workspace_id
    securityProfile.azureKeyVaultKms.keyVaultNetworkAccess=key_management_service.key_vault_network_access
    nodeProvisioningProfile.defaultNodePools=node_provisioning_profile.default_node_pools
    windowsProfile.licenseType=windows_profile.license ingressProfile.webAppRouting.dnsZoneResourceIds=web_app_routing.dns_zone_ids`,
  ),
  "autoUpgradeProfile.upgradeChannel": (channel: string) => ({
    automatic_upgrade_channel: channel === "none" ? null : channel,
  }),
  ...within(
    "autoScalerProfile.",
    "auto_scaler_profile.",
    `balance-similar-node-groups expander max-graceful-termination-sec new-pod-scale-up-delay scan-interval
    scale-down-delay-after-add scale-down-delay-after-delete scale-down-delay-after-failure scale-down-utilization-threshold
    skip-nodes-with-local-storage skip-nodes-with-system-pods scale-down-unneeded-time=scale_down_unneeded
    scale-down-unready-time=scale_down_unready max-empty-bulk-delete=empty_bulk_delete_max
    max-node-provision-time=max_node_provisioning_time ok-total-unready-count=max_unready_nodes
    max-total-unready-percentage=max_unready_percentage ignore-daemonsets-utilization=ignore_daemonsets_utilization_enabled
    daemonset-eviction-for-empty-nodes=daemonset_eviction_for_empty_nodes_enabled
    daemonset-eviction-for-occupied-nodes=daemonset_eviction_for_occupied_nodes_enabled`,
  ),
  "addonProfiles.azureKeyvaultSecretsProvider.enabled": present("key_vault_secrets_provider", {
    secret_rotation_enabled: false,
  }),
  ...within(
    "addonProfiles.azureKeyvaultSecretsProvider.config.",
    "key_vault_secrets_provider.",
    "enableSecretRotation=secret_rotation_enabled rotationPollInterval=secret_rotation_interval",
  ),
  "addonProfiles.ingressApplicationGateway.enabled": present("ingress_application_gateway"),
  ...within(
    "addonProfiles.ingressApplicationGateway.config.",
    "ingress_application_gateway.",
    "applicationGatewayId=gateway_id applicationGatewayName=gateway_name subnetCIDR subnetId",
  ),
  "securityProfile.defender.securityMonitoring.enabled": present("microsoft_defender"),
  "azureMonitorProfile.metrics.enabled": present("monitor_metrics"),
  ...within(
    "azureMonitorProfile.metrics.kubeStateMetrics.",
    "monitor_metrics.",
    "metricAnnotationsAllowList=annotations_allowed metricLabelsAllowlist=labels_allowed",
  ),
  ...within("workloadAutoScalerProfile.", "workload_autoscaler_profile.", "keda.enabled verticalPodAutoscaler.enabled"),
  ...within(
    "storageProfile.",
    "storage_profile.",
    `blobCSIDriver.enabled=blob_driver_enabled diskCSIDriver.enabled=disk_driver_enabled
    fileCSIDriver.enabled=file_driver_enabled snapshotController.enabled`,
  ),
  ...within(
    "apiServerAccessProfile.",
    "",
    `privateDNSZone=private_dns_zone_id enablePrivateClusterPublicFQDN=private_cluster_public_fqdn_enabled
    subnetId=api_server_access_profile.subnet_id
    enableVnetIntegration=api_server_access_profile.virtual_network_integration_enabled`,
  ),
  "apiServerAccessProfile.disableRunCommand": negated("run_command_enabled"),
  ...within(
    "networkProfile.",
    "network_profile.",
    "dnsServiceIP networkMode outboundType podCidrs serviceCidrs ipFamilies=ip_versions",
  ),
  "networkProfile.networkPolicy": (engine: string) => ({
    "network_profile.network_policy": engine === "none" ? null : engine,
  }),
  ...within(
    ...BALANCER,
    `backendPoolType idleTimeoutInMinutes allocatedOutboundPorts=outbound_ports_allocated
    managedOutboundIPs.count=managed_outbound_ip_count managedOutboundIPs.countIPv6=managed_outbound_ipv6_count`,
  ),
  [`${BALANCER[0]}outboundIPs.publicIPs`]: ids(`${BALANCER[1]}outbound_ip_address_ids`),
  [`${BALANCER[0]}outboundIPPrefixes.publicIPPrefixes`]: ids(`${BALANCER[1]}outbound_ip_prefix_ids`),
  ...within(
    "networkProfile.natGatewayProfile.",
    "network_profile.nat_gateway_profile.",
    "idleTimeoutInMinutes managedOutboundIPProfile.count=managed_outbound_ip_count",
  ),
  "networkProfile.advancedNetworking.enabled": present("network_profile.advanced_networking"),
  ...within(
    "networkProfile.advancedNetworking.",
    "network_profile.advanced_networking.",
    "observability.enabled security.enabled",
  ),
  ...within("httpProxyConfig.", "http_proxy_config.", "httpProxy httpsProxy noProxy trustedCa"),
  ...within("bootstrapProfile.", "bootstrap_profile.", "artifactSource containerRegistryId"),
  ...within("serviceMeshProfile.", "service_mesh_profile.", "mode istio.revisions=revisions"),
  ...within(
    "upgradeSettings.overrideSettings.",
    "upgrade_override.",
    "forceUpgrade=force_upgrade_enabled until=effective_until",
  ),
};

const OF_EVERY_POOL: Spellings = {
  ...within(
    "",
    "",
    `osDiskType kubeletDiskType scaleDownMode workloadRuntime podSubnetID hostGroupID capacityReservationGroupID
    proximityPlacementGroupID nodePublicIPPrefixID=node_public_ip_prefix_id enableEncryptionAtHost=host_encryption_enabled
    enableFIPS=fips_enabled enableUltraSSD=ultra_ssd_enabled gpuInstanceProfile=gpu_instance gpuProfile.driver=gpu_driver
    networkProfile.applicationSecurityGroups=node_network_profile.application_security_group_ids`,
  ),
  "networkProfile.allowedHostPorts": (ranges: Passed[]) => ({
    "node_network_profile.allowed_host_ports": ranges.map(({ portStart, portEnd, protocol }) =>
      block({ port_start: portStart, port_end: portEnd, protocol }),
    ),
  }),
  ...within("upgradeSettings.", "upgrade_settings.", "nodeSoakDurationInMinutes undrainableNodeBehavior"),
  ...within(
    "kubeletConfig.",
    "kubelet_config.",
    `allowedUnsafeSysctls containerLogMaxFiles containerLogMaxSizeMB cpuCfsQuotaPeriod cpuManagerPolicy imageGcHighThreshold
    imageGcLowThreshold topologyManagerPolicy cpuCfsQuota=cpu_cfs_quota_enabled podMaxPids=pod_max_pid`,
  ),
  // The provider always sends it so.
  "kubeletConfig.failSwapOn": (fails: boolean) => (fails ? undefined : { kubelet_config: block({}) }),
  ...within(
    "linuxOSConfig.",
    "linux_os_config.",
    "swapFileSizeMB transparentHugePageDefrag transparentHugePageEnabled=transparent_huge_page",
  ),
  ...within(
    "linuxOSConfig.sysctls.",
    "linux_os_config.sysctl_config.",
    `fsAioMaxNr fsFileMax fsInotifyMaxUserWatches fsNrOpen kernelThreadsMax netCoreNetdevMaxBacklog netCoreOptmemMax
    netCoreRmemDefault netCoreRmemMax netCoreSomaxconn netCoreWmemDefault netCoreWmemMax netIpv4NeighDefaultGcThresh1
    netIpv4NeighDefaultGcThresh2 netIpv4NeighDefaultGcThresh3 netIpv4TcpFinTimeout netIpv4TcpKeepaliveProbes
    netIpv4TcpKeepaliveTime netIpv4TcpMaxSynBacklog netIpv4TcpMaxTwBuckets netIpv4TcpTwReuse netNetfilterNfConntrackBuckets
    netNetfilterNfConntrackMax vmMaxMapCount vmSwappiness vmVfsCachePressure netIpv4TcpkeepaliveIntvl=net_ipv4_tcp_keepalive_intvl`,
  ),
  "linuxOSConfig.sysctls.netIpv4IpLocalPortRange": (range: string) => {
    const [min, max] = range.split(" ").map(Number);
    const path = "linux_os_config.sysctl_config.net_ipv4_ip_local_port_range";
    return { [`${path}_min`]: min, [`${path}_max`]: max };
  },
};

const OF_LATER_POOLS: Spellings = {
  ...OF_EVERY_POOL,
  ...within("", "", "spotMaxPrice scaleSetEvictionPolicy=eviction_policy"),
  "windowsProfile.disableOutboundNat": negated("windows_profile.outbound_nat_enabled"),
};

function withArgument(body: Body, [step = "", ...rest]: string[], value: unknown): Body {
  const inner = body[step] instanceof Block ? body[step].body : {};
  if (rest.length > 0) return { ...body, [step]: block(withArgument(inner, rest, value)) };
  return { ...body, [step]: value instanceof Block ? block({ ...value.body, ...inner }) : value };
}

/** Null marks what the file switches off, and is not written. */
const withoutNulls = (body: Body): Body =>
  Object.fromEntries(
    Object.entries(body).map(([key, value]) => [
      key,
      value instanceof Block ? block(withoutNulls(value.body)) : (value ?? undefined),
    ]),
  );

/** Also gives the arguments and blocks that the members speak of. `at` is the field of the file. */
function carried(model: Model, spellings: Spellings, body: Body, given: Passed[], at: string) {
  const byName = new Map(Object.entries(spellings).map(([name, each]) => [`properties.${name}`.toLowerCase(), each]));
  const values = given
    .flatMap((each) => leavesOf(model, each, at))
    .filter(({ value }) => !isMap(value))
    .flatMap(({ name, path, value }) => {
      const spelling = byName.get(name.toLowerCase());
      const written = typeof spelling === "string" ? { [spelling]: value } : spelling?.(value as never);
      if (written) return Object.entries(written);
      const message = `Terraform's azurerm provider has no argument for ${name}`;
      throw failure({ rule: "export-format", path, message, fix: "export arm, which carries it; or remove it" });
    })
    // What is switched off takes its settings along.
    .sort(([, a], [, b]) => Number(a === null) - Number(b === null));
  return {
    body: withoutNulls(values.reduce((all, [path, value]) => withArgument(all, path.split("."), value), body)),
    named: values.flatMap(([path]) => [path, path.replace(/\..*/, "")]),
  };
}

export const clusterArguments = (body: Body, given: Passed) =>
  carried(MANAGED_CLUSTER, OF_A_CLUSTER, body, [given], "azure.cluster");

export const poolArguments = (body: Body, given: Passed[], at: string, isFirst: boolean): Body =>
  carried(AGENT_POOL, isFirst ? OF_EVERY_POOL : OF_LATER_POOLS, body, given, at).body;
