import { withAllThresholds } from "../../../../core/catalog/kubelet.ts";
import type { KubeletSettings } from "../../../../core/spec/spec.ts";

/** The fields of KubeletConfiguration that Bottlerocket has a setting for, under `settings.kubernetes`. */
export const BOTTLEROCKET_SETTINGS: Record<string, string> = {
  allowedUnsafeSysctls: "allowed-unsafe-sysctls",
  clusterDNS: "cluster-dns-ip",
  containerLogMaxFiles: "container-log-max-files",
  containerLogMaxSize: "container-log-max-size",
  containerLogMaxWorkers: "container-log-max-workers",
  containerLogMonitorInterval: "container-log-monitor-interval",
  cpuCFSQuota: "cpu-cfs-quota-enforced",
  cpuManagerPolicy: "cpu-manager-policy",
  cpuManagerReconcilePeriod: "cpu-manager-reconcile-period",
  eventBurst: "event-burst",
  eventRecordQPS: "event-qps",
  evictionHard: "eviction-hard",
  evictionMaxPodGracePeriod: "eviction-max-pod-grace-period",
  evictionSoft: "eviction-soft",
  evictionSoftGracePeriod: "eviction-soft-grace-period",
  imageGCHighThresholdPercent: "image-gc-high-threshold-percent",
  imageGCLowThresholdPercent: "image-gc-low-threshold-percent",
  imageMaximumGCAge: "image-maximum-gc-age",
  imageMinimumGCAge: "image-minimum-gc-age",
  kubeAPIBurst: "kube-api-burst",
  kubeAPIQPS: "kube-api-qps",
  kubeReserved: "kube-reserved",
  podPidsLimit: "pod-pids-limit",
  registryBurst: "registry-burst",
  registryPullQPS: "registry-qps",
  reservedSystemCPUs: "reserved-cpus",
  seccompDefault: "seccomp-default",
  shutdownGracePeriod: "shutdown-grace-period",
  shutdownGracePeriodCriticalPods: "shutdown-grace-period-for-critical-pods",
  singleProcessOOMKill: "single-process-oom-kill",
  systemReserved: "system-reserved",
  topologyManagerPolicy: "topology-manager-policy",
  topologyManagerScope: "topology-manager-scope",
};

export const bottlerocketKubelet = (kubelet?: KubeletSettings) =>
  Object.fromEntries(
    Object.entries(withAllThresholds(kubelet)).map(([name, value]) => [BOTTLEROCKET_SETTINGS[name] ?? name, value]),
  );
