import type { Component } from "../../core/spec/spec.ts";

// The keys of kOps's API that stand for a flag. kOps ignores any other, and a program does not start with a flag that
// it lacks, so no other may become one.

const keys = (text: string) => new Set(text.toLowerCase().trim().split(/\s+/));

const KEYS: Record<Component, Set<string>> = {
  apiServer: keys(`
    address admissionControl admissionControlConfigFile advertiseAddress allowPrivileged anonymousAuth apiAudiences
    apiServerCount appendAdmissionPlugins auditDynamicConfiguration auditLogFormat auditLogMaxAge auditLogMaxBackups
    auditLogMaxSize auditLogPath auditPolicyFile auditWebhookBatchBufferSize auditWebhookBatchMaxSize
    auditWebhookBatchMaxWait auditWebhookBatchThrottleBurst auditWebhookBatchThrottleEnable
    auditWebhookBatchThrottleQps auditWebhookConfigFile auditWebhookInitialBackoff auditWebhookMode
    authenticationConfigFile authenticationTokenWebhookCacheTtl authenticationTokenWebhookConfigFile authorizationMode
    authorizationRbacSuperUser authorizationWebhookCacheAuthorizedTtl authorizationWebhookCacheUnauthorizedTtl
    authorizationWebhookConfigFile basicAuthFile bindAddress clientCAFile cloudProvider compactionInterval
    corsAllowedOrigins defaultNotReadyTolerationSeconds defaultUnreachableTolerationSeconds deleteCollectionWorkers
    disableAdmissionPlugins enableAdmissionPlugins enableAggregatorRouting enableBootstrapTokenAuth
    enableContentionProfiling enableProfiling encryptionProviderConfig etcdCaFile etcdCertFile etcdKeyFile
    etcdQuorumRead etcdServers etcdServersOverrides eventTTL experimentalEncryptionProviderConfig goawayChance
    http2MaxStreamsPerConnection insecureBindAddress insecurePort kubeletCertificateAuthority kubeletClientCertificate
    kubeletClientKey kubeletPreferredAddressTypes logFormat logLevel maxMutatingRequestsInflight maxRequestsInflight
    minRequestTimeout oidcCAFile oidcClientID oidcGroupsClaim oidcGroupsPrefix oidcIssuerURL oidcRequiredClaim
    oidcUsernameClaim oidcUsernamePrefix proxyClientCertFile proxyClientKeyFile requestheaderAllowedNames
    requestheaderClientCAFile requestheaderExtraHeaderPrefixes requestheaderGroupHeaders requestheaderUsernameHeaders
    requestTimeout runtimeConfig securePort serviceAccountIssuer serviceAccountJWKSURI serviceAccountKeyFile
    serviceAccountSigningKeyFile serviceClusterIPRange serviceNodePortRange storageBackend
    storageInitializationTimeout strictTransportSecurityDirectives tlsCertFile tlsCipherSuites tlsMinVersion
    tlsPrivateKeyFile tokenAuthFile watchCache watchCacheSizes`),
  controllerManager: keys(`
    allocateNodeCIDRs attachDetachReconcileSyncPeriod authenticationKubeconfig authorizationAlwaysAllowPaths
    authorizationKubeconfig cidrAllocatorType cloudProvider clusterCIDR clusterName clusterSigningDuration
    concurrentDeploymentSyncs concurrentEndpointSyncs concurrentHorizontalPodAustoscalerSyncs concurrentJobSyncs
    concurrentNamespaceSyncs concurrentRcSyncs concurrentReplicasetSyncs concurrentResourceQuotaSyncs
    concurrentServiceaccountTokenSyncs concurrentServiceSyncs configureCloudRoutes controllers
    disableAttachDetachReconcileSync enableContentionProfiling enableLeaderMigration enableProfiling
    endpointSliceUpdatesBatchPeriod endpointUpdatesBatchPeriod experimentalClusterSigningDuration
    externalCloudVolumePlugin horizontalPodAutoscalerCpuInitializationPeriod horizontalPodAutoscalerDownscaleDelay
    horizontalPodAutoscalerDownscaleStabilization horizontalPodAutoscalerInitialReadinessDelay
    horizontalPodAutoscalerSyncPeriod horizontalPodAutoscalerTolerance horizontalPodAutoscalerUpscaleDelay
    horizontalPodAutoscalerUseRestClients kubeAPIBurst kubeAPIQPS logFormat logLevel master minResyncPeriod
    nodeCIDRMaskSize nodeMonitorGracePeriod nodeMonitorPeriod podEvictionTimeout rootCAFile
    serviceAccountPrivateKeyFile terminatedPodGCThreshold tlsCertFile tlsCipherSuites tlsMinVersion tlsPrivateKeyFile
    useServiceAccountCredentials`),
  scheduler: keys(`
    authenticationKubeconfig authorizationAlwaysAllowPaths authorizationKubeconfig burst enableContentionProfiling
    enableProfiling kubeAPIBurst kubeAPIQPS logFormat logLevel master qps tlsCertFile tlsPrivateKeyFile`),
};

export const isFlagKey = (component: Component, key: string): boolean => KEYS[component].has(key.toLowerCase());
