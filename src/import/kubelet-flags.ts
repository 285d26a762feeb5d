import type { Draft } from "./draft.ts";
import type { Carried, Setting } from "./setting.ts";

/** What a kubelet's flags and configuration come to, in a pool's own fields. */
export interface NodeFields {
  labels: Draft;
  taints: unknown[];
  kubelet: Draft;
  maxPods?: unknown;
}

export const noFields = (): NodeFields => ({ labels: {}, taints: [], kubelet: {} });

/** KubeletConfiguration's names, where they are not the flag's in camel case. */
const RENAMED: Record<string, string | undefined> = {
  imageGcHighThreshold: "imageGCHighThresholdPercent",
  imageGcLowThreshold: "imageGCLowThresholdPercent",
  cpuCfsQuota: "cpuCFSQuota",
  cpuCfsQuotaPeriod: "cpuCFSQuotaPeriod",
  clusterDns: "clusterDNS",
  registryQps: "registryPullQPS",
  eventQps: "eventRecordQPS",
  kubeApiQps: "kubeAPIQPS",
  kubeApiBurst: "kubeAPIBurst",
};

const MAPS = /^(system|kube)Reserved$|^eviction(Hard|Soft|SoftGracePeriod|MinimumReclaim)$|^featureGates$|Options$/;
const LISTS = /^(allowedUnsafeSysctls|tlsCipherSuites|enforceNodeAllocatable|clusterDNS)$/;

const listIn = (text = "") => text.split(",").flatMap((item) => item.trim() || []);

const typed = (text: string) => (/^(true|false|\d+)$/.test(text) ? JSON.parse(text) : text);

/** Of `a=1,b=2`, or of `memory.available<5%`. */
export const pairsIn = (text?: string): [string, string][] =>
  listIn(text).map((pair) => {
    const [, key = "", value = ""] = /^([^=<]*)[=<]?(.*)$/s.exec(pair) ?? [];
    return [key, value];
  });

export const gatesIn = (flag: Setting): Record<string, Carried | undefined> =>
  Object.fromEntries(pairsIn(flag.text()).map(([gate, value]) => [gate, flag.as(typed(value))]));

/** Adds one flag. kOps names flags in camel case, and gives some of them as the configuration's own maps. */
export function addKubeletFlag(fields: NodeFields, flag: string, setting: Setting): void {
  const camel = flag.replace(/^--/, "").replace(/-(\w)/g, (_, letter) => letter.toUpperCase());
  const name = RENAMED[camel] ?? camel;
  const text = setting.peek();
  if (name === "maxPods") fields.maxPods = setting;
  else if (text === undefined) fields.kubelet[name] = setting;
  else if (name === "nodeLabels") for (const [key, value] of pairsIn(text)) fields.labels[key] = setting.as(value);
  else if (name === "registerWithTaints")
    fields.taints.push(...listIn(text).map((taint) => setting.as(taint.replace("=:", ":"))));
  else if (name === "featureGates") fields.kubelet[name] = gatesIn(setting);
  else if (MAPS.test(name)) fields.kubelet[name] = setting.as(Object.fromEntries(pairsIn(text)));
  else fields.kubelet[name] = setting.as(LISTS.test(name) ? listIn(text) : typed(text));
}
