export type Scalar = "flag" | "whole" | "number" | "text" | "duration" | "quantity" | "threshold";
/** A set holds the values of a choice, and an array the type of a list's items. The key "*" stands for any key. */
export type Model = Scalar | ReadonlySet<string> | [Model] | { [key: string]: Model };

export const all = (model: Model, names: string) => Object.fromEntries(names.split(/\s+/).map((name) => [name, model]));
const oneOf = (...values: string[]) => new Set(values);

const SIGNALS = `memory.available allocatableMemory.available pid.available nodefs.available nodefs.inodesFree
  imagefs.available imagefs.inodesFree containerfs.available containerfs.inodesFree`;
const RESOURCES = all("quantity", "cpu memory ephemeral-storage pid");
const STREAMS = { splitStream: "flag", infoBufferSize: "quantity" } as const;

/** KubeletConfiguration v1beta1, as of k8s.io/kubelet 0.36. */
export const KUBELET_FIELDS: Record<string, Model> = {
  ...all(
    "flag",
    `enableServer rotateCertificates serverTLSBootstrap enableDebuggingHandlers enableContentionProfiling cgroupsPerQOS
    singleProcessOOMKill runOnce cpuCFSQuota serializeImagePulls mergeDefaultEvictionSettings protectKernelDefaults
    enableControllerAttachDetach makeIPTablesUtilChains failSwapOn kernelMemcgNotification enableSystemLogHandler
    enableSystemLogQuery enableProfilingHandler enableDebugFlagsHandler seccompDefault registerNode failCgroupV1
    localStorageCapacityIsolation`,
  ),
  ...all(
    "whole",
    `port readOnlyPort registryPullQPS registryBurst eventRecordQPS eventBurst healthzPort oomScoreAdj maxPods
    nodeLeaseDurationSeconds imageGCHighThresholdPercent imageGCLowThresholdPercent podPidsLimit nodeStatusMaxImages
    maxOpenFiles kubeAPIQPS kubeAPIBurst maxParallelImagePulls evictionMaxPodGracePeriod podsPerCore
    iptablesMasqueradeBit iptablesDropBit containerLogMaxFiles containerLogMaxWorkers`,
  ),
  ...all(
    "duration",
    `syncFrequency fileCheckFrequency httpCheckFrequency streamingConnectionIdleTimeout nodeStatusUpdateFrequency
    nodeStatusReportFrequency imageMinimumGCAge imageMaximumGCAge volumeStatsAggPeriod cpuManagerReconcilePeriod
    runtimeRequestTimeout cpuCFSQuotaPeriod evictionPressureTransitionPeriod containerLogMonitorInterval
    shutdownGracePeriod shutdownGracePeriodCriticalPods`,
  ),
  ...all(
    "text",
    `staticPodPath podLogsDir staticPodURL address tlsCertFile tlsPrivateKeyFile tlsMinVersion healthzBindAddress
    clusterDomain kubeletCgroups systemCgroups cgroupRoot cgroupDriver podCIDR resolvConf contentType reservedSystemCPUs
    showHiddenMetricsForVersion systemReservedCgroup kubeReservedCgroup volumePluginDir providerID
    containerRuntimeEndpoint imageServiceEndpoint memoryReservationPolicy imagePullCredentialsVerificationPolicy`,
  ),
  ...all(
    ["text"],
    "tlsCipherSuites preloadedImagesVerificationAllowlist clusterDNS enforceNodeAllocatable allowedUnsafeSysctls",
  ),
  ...all({ "*": "text" }, "cpuManagerPolicyOptions topologyManagerPolicyOptions qosReserved"),
  ...all(all("threshold", SIGNALS), "evictionHard evictionSoft evictionMinimumReclaim"),
  evictionSoftGracePeriod: all("duration", SIGNALS),
  kubeReserved: RESOURCES,
  systemReserved: RESOURCES,
  containerLogMaxSize: "quantity",
  memoryThrottlingFactor: "number",
  tlsCurvePreferences: ["whole"],
  featureGates: { "*": "flag" },
  staticPodURLHeader: { "*": ["text"] },
  cpuManagerPolicy: oneOf("none", "static"),
  memoryManagerPolicy: oneOf("None", "Static"),
  topologyManagerPolicy: oneOf("none", "best-effort", "restricted", "single-numa-node"),
  topologyManagerScope: oneOf("container", "pod"),
  hairpinMode: oneOf("promiscuous-bridge", "hairpin-veth", "none"),
  configMapAndSecretChangeDetectionStrategy: oneOf("Get", "Cache", "Watch"),
  memorySwap: { swapBehavior: oneOf("NoSwap", "LimitedSwap") },
  crashLoopBackOff: { maxContainerRestartPeriod: "duration" },
  userNamespaces: { idsPerPod: "whole" },
  tracing: { endpoint: "text", samplingRatePerMillion: "whole" },
  shutdownGracePeriodByPodPriority: [all("whole", "priority shutdownGracePeriodSeconds")],
  reservedMemory: [{ numaNode: "whole", limits: { "*": "quantity" } }],
  registerWithTaints: [all("text", "key value effect")],
  authentication: {
    x509: { clientCAFile: "text" },
    webhook: { enabled: "flag", cacheTTL: "duration" },
    anonymous: { enabled: "flag" },
  },
  authorization: { mode: "text", webhook: all("duration", "cacheAuthorizedTTL cacheUnauthorizedTTL") },
  logging: {
    format: oneOf("text", "json"),
    flushFrequency: "duration",
    verbosity: "whole",
    vmodule: [{ filePattern: "text", verbosity: "whole" }],
    options: { text: STREAMS, json: STREAMS },
  },
};

/** The minor version that brought a field. An older kubelet would pass over it. */
export const KUBELET_FIELD_SINCE: Record<string, number> = {
  crashLoopBackOff: 32,
  singleProcessOOMKill: 32,
  imagePullCredentialsVerificationPolicy: 33,
  mergeDefaultEvictionSettings: 33,
  preloadedImagesVerificationAllowlist: 33,
  userNamespaces: 33,
  memoryReservationPolicy: 36,
  tlsCurvePreferences: 36,
};

/** What a kubelet on Linux has while `evictionHard` is absent. */
const EVICTION_HARD = {
  "memory.available": "100Mi",
  "nodefs.available": "10%",
  "nodefs.inodesFree": "5%",
  "imagefs.available": "15%",
  "imagefs.inodesFree": "5%",
};

/** A kubelet that is given one threshold drops all others to zero, so those that the node would have are added. */
export const withAllThresholds = (settings: Record<string, unknown> = {}, usual: object = EVICTION_HARD) =>
  settings.evictionHard ? { ...settings, evictionHard: { ...usual, ...settings.evictionHard } } : settings;
