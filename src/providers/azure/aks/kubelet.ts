import type { KubeletSettings } from "../../../core/spec/spec.ts";

/** The fields of KubeletConfiguration that AKS offers, with its own names for them. */
export const KUBELET_ON_AKS: Record<string, string> = {
  allowedUnsafeSysctls: "allowedUnsafeSysctls",
  containerLogMaxFiles: "containerLogMaxFiles",
  containerLogMaxSize: "containerLogMaxSizeMB",
  cpuCFSQuota: "cpuCfsQuota",
  cpuCFSQuotaPeriod: "cpuCfsQuotaPeriod",
  cpuManagerPolicy: "cpuManagerPolicy",
  failSwapOn: "failSwapOn",
  imageGCHighThresholdPercent: "imageGcHighThreshold",
  imageGCLowThresholdPercent: "imageGcLowThreshold",
  podPidsLimit: "podMaxPids",
  topologyManagerPolicy: "topologyManagerPolicy",
};

/** Undefined unless it is a whole number of them. AKS does not say which kind of megabyte it means. */
export function megabytesOf(quantity: unknown): number | undefined {
  const [, count, unit] = /^(\d+)(Mi?|Gi?)$/.exec(`${quantity}`) ?? [];
  return unit ? Number(count) * ({ G: 1000, Gi: 1024 }[unit] ?? 1) : undefined;
}

export const kubeletConfigOf = (settings: KubeletSettings) =>
  Object.fromEntries(
    Object.entries(settings).map(([name, value]) => [
      KUBELET_ON_AKS[name],
      name === "containerLogMaxSize" ? megabytesOf(value) : value,
    ]),
  );
