import type { Draft } from "./draft.ts";
import type { Setting } from "./setting.ts";

// Kubernetes does not start with a gate that it has removed, and old files name many. The source is the page "Feature
// Gates (removed)" of its manual. Those that were off by default for a while are here, since files switch those on.

const names = (text: string) => new Set(text.trim().split(/\s+/));

/** Their features are on in every version that Slipway runs. */
const GRADUATED = names(`
  APIListChunking APIPriorityAndFairness APISelfSubjectReview AdmissionWebhookMatchConditions AdvancedAuditing
  AggregatedDiscoveryEndpoint AppArmor AttachVolumeLimit BlockVolume BoundServiceAccountTokenVolume CPUManager
  CRIContainerLogRotation CSIBlockVolume CSIDriverRegistry CSIInlineVolume CSIMigration CSIMigrationAWS CSINodeInfo
  CSIPersistentVolume CSIServiceAccountToken CSIStorageCapacity CSIVolumeFSGroupPolicy ConfigurableFSGroupPolicy
  CronJobControllerV2 CronJobTimeZone CustomPodDNS CustomResourceDefaulting CustomResourcePublishOpenAPI
  CustomResourceSubresources CustomResourceValidation CustomResourceValidationExpressions
  CustomResourceWebhookConversion DaemonSetUpdateSurge DefaultPodTopologySpread DevicePlugins DownwardAPIHugePages
  DryRun EndpointSlice EndpointSliceNodeName EndpointSliceProxying EndpointSliceTerminatingCondition
  EphemeralContainers EvenPodsSpread ExpandCSIVolumes ExpandInUsePersistentVolumes ExpandPersistentVolumes
  ExpandedDNSConfig GRPCContainerProbe GenericEphemeralVolume HPAContainerMetrics HugePageStorageMediumSize HugePages
  IPv6DualStack ImmutableEphemeralVolumes IndexedJob IngressClassNamespacedParams JobMutableNodeSchedulingDirectives
  JobPodFailurePolicy JobReadyPods JobTrackingWithFinalizers KMSv2 KubeletCredentialProviders KubeletPluginsWatcher
  KubeletPodResources KubeletPodResourcesGetAllocatable LocalStorageCapacityIsolation MinDomainsInPodTopologySpread
  MixedProtocolLBService MountPropagation NetworkPolicyEndPort NodeDisruptionExclusion NodeLease
  NodeOutOfServiceVolumeDetach NonPreemptingPriority OpenAPIV3 PersistentLocalVolumes PodAffinityNamespaceSelector
  PodDisruptionBudget PodDisruptionConditions PodHostIPs PodOverhead PodPriority PodReadinessGates
  PodSchedulingReadiness PodSecurity PodShareProcessNamespace ProbeTerminationGracePeriod ProxyTerminatingEndpoints
  ReadWriteOncePod RemoveSelfLink ResourceQuotaScopeSelectors RootCAConfigMap RotateKubeletClientCertificate RunAsGroup
  RuntimeClass SCTPSupport ScheduleDaemonSetPods SeccompDefault ServerSideApply ServerSideFieldValidation
  ServiceAccountIssuerDiscovery ServiceAppProtocol ServiceIPStaticSubrange ServiceInternalTrafficPolicy
  ServiceLBNodePortControl ServiceLoadBalancerClass ServiceLoadBalancerFinalizer ServiceNodeExclusion SetHostnameAsFQDN
  SidecarContainers StartupProbe StatefulSetAutoDeletePVC StatefulSetMinReadySeconds StatefulSetStartOrdinal
  SupportIPVSProxyMode SupportNodePidsLimit SupportPodPidsLimit SuspendJob Sysctls TTLAfterFinished TaintBasedEvictions
  TaintNodesByCondition TokenRequest TokenRequestProjection TopologyAwareHints TopologyManager ValidatingAdmissionPolicy
  VolumePVCDataSource VolumeScheduling VolumeSnapshotDataSource VolumeSubpath VolumeSubpathEnvExpansion`);

/** Their features are in none. */
const WITHDRAWN = names(`
  Accelerators BalanceAttachedNodeVolumes DynamicAuditing DynamicKubeletConfig ExperimentalCriticalPodAnnotation
  Initializers LegacyNodeRoleBehavior MultiCIDRRangeAllocator NetworkPolicyStatus ResourceLimitsPriorityFunction
  ServiceTopology StreamingProxyRedirects`);

/** The gates that still switch something. */
export const gatesOf = (gates: [string, Setting][]): Draft =>
  Object.fromEntries(
    gates.map(([name, setting]) => {
      const isOn = setting.flag();
      const isFixed = GRADUATED.has(name) || WITHDRAWN.has(name);
      if (!isFixed) return [name, setting.as(isOn) ?? setting];
      if (isOn === GRADUATED.has(name)) return [name, undefined];
      const reason = `${name} is ${GRADUATED.has(name) ? "always on in" : "gone from"} current versions of Kubernetes`;
      return [name, setting.lose("see Kubernetes' page of removed feature gates", reason)];
    }),
  );
