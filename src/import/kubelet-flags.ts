import { blank, type Draft, textsBy } from "./draft.ts";
import { gatesOf } from "./feature-gates.ts";
import { Carried, Setting } from "./setting.ts";

/** What a kubelet's flags and configuration come to, in a pool's own fields. */
export interface NodeFields {
  labels: Draft;
  taints: unknown[];
  kubelet: Draft;
  maxPods?: unknown;
}

export const noFields = (): NodeFields => ({ labels: blank(), taints: [], kubelet: blank() });

/** KubeletConfiguration's names, where they are not the flag's in camel case. */
const RENAMED = new Map(
  Object.entries({
    imageGcHighThreshold: "imageGCHighThresholdPercent",
    imageGcLowThreshold: "imageGCLowThresholdPercent",
    cpuCfsQuota: "cpuCFSQuota",
    cpuCfsQuotaPeriod: "cpuCFSQuotaPeriod",
    clusterDns: "clusterDNS",
    registryQps: "registryPullQPS",
    eventQps: "eventRecordQPS",
    kubeApiQps: "kubeAPIQPS",
    kubeApiBurst: "kubeAPIBurst",
    podMaxPids: "podPidsLimit",
    reservedCpus: "reservedSystemCPUs",
    volumePluginDirectory: "volumePluginDir",
    taints: "registerWithTaints",
    logLevel: "v",
  }),
);

const MAPS = /^(system|kube)Reserved$|^eviction(Hard|Soft|SoftGracePeriod|MinimumReclaim)$|^featureGates$|Options$/;
const LISTS = /^(allowedUnsafeSysctls|tlsCipherSuites|enforceNodeAllocatable|clusterDNS)$/;

export const listIn = (text = "") => text.split(",").flatMap((item) => item.trim() || []);

const typed = (text: string) => (/^(true|false|0|[1-9]\d{0,14})$/.test(text) ? JSON.parse(text) : text);

/** Of `a=1,b=2`, or of `memory.available<5%`. */
export const pairsIn = (text?: string): [string, string][] =>
  listIn(text).map((pair) => {
    const [, key = "", value = ""] = /^([^=<]*)[=<]?(.*)$/s.exec(pair) ?? [];
    return [key, value];
  });

/** Of `A=true,B=false`. */
export const gatesIn = (flag: Setting): Draft =>
  gatesOf(pairsIn(flag.text()).map(([gate, value]) => [gate, flag.part(value)]));

/** `--name=value` or `name=value`, as a name and a setting. A flag without a value is switched on. */
export function splitFlag(text: string, from: Setting): [string, Setting] {
  const [, name = "", value = "true"] = /^-*([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
  return [name, from.part(value)];
}

function addGates({ kubelet }: NodeFields, gates: Draft): void {
  kubelet.featureGates = { ...Object(kubelet.featureGates), ...gates };
}

/** Each of the other tools merges a later map into an earlier one, key by key. */
function merged(earlier: unknown, later: Setting): unknown {
  if (!earlier || earlier === later || earlier instanceof Carried || later.form !== "map") return later;
  const entries = new Map<string, Setting>(earlier instanceof Setting ? earlier.entries() : Object.entries(earlier));
  for (const [key, value] of later.entries()) {
    if (entries.get(key)?.form === "scalar") entries.get(key)?.skip();
    entries.set(key, value);
  }
  return Object.fromEntries(entries);
}

/** Adds one field of KubeletConfiguration. */
export function addKubeletField(fields: NodeFields, name: string, setting: Setting): void {
  if (name === "maxPods") fields.maxPods = setting;
  else if (name === "featureGates") addGates(fields, gatesOf(setting.entries()));
  else fields.kubelet[name] = merged(fields.kubelet[name], setting);
}

/** Every kubelet of Slipway's is so. */
const USUAL_FLAGS = new Map<string, string | number | boolean>([
  ["anonymousAuth", false],
  ["authenticationTokenWebhook", true],
  ["authorizationMode", "Webhook"],
  ["readOnlyPort", 0],
  ["cgroupDriver", "systemd"],
  ["rotateServerCertificates", true],
]);

/** Adds one flag. kOps names flags in camel case, and gives some of them as lists and maps. */
export function addKubeletFlag(fields: NodeFields, flag: string, setting: Setting): void {
  const camel = flag.replace(/-(\w)/g, (_, letter) => letter.toUpperCase());
  const name = RENAMED.get(camel) ?? camel;
  const [text, usual] = [setting.peek(), USUAL_FLAGS.get(name)];
  if (usual !== undefined && !setting.unless(usual)) return;
  if (name === "authorizationMode") {
    const message = "kubelets let only those in whom RBAC allows it";
    setting.differs(message, "give a pod that calls them a role for nodes/metrics or nodes/proxy");
  } else if (name === "nodeLabels") {
    Object.assign(fields.labels, textsBy(setting));
    for (const [key, value] of pairsIn(setting.text())) fields.labels[key] = setting.as(value);
  } else if (name === "registerWithTaints") {
    const taints = [...setting.texts(), ...listIn(setting.text())];
    fields.taints.push(...taints.map((taint) => setting.as(taint.replace("=:", ":"))));
  } else if (name === "v") fields.kubelet.logging = { verbosity: setting.as(typed(text ?? "")) };
  else if (text === undefined) addKubeletField(fields, name, setting);
  else if (name === "maxPods") fields.maxPods = setting.as(typed(text));
  else if (name === "featureGates") addGates(fields, gatesIn(setting));
  else if (MAPS.test(name)) fields.kubelet[name] = setting.as(Object.fromEntries(pairsIn(text)));
  else fields.kubelet[name] = setting.as(LISTS.test(name) ? listIn(text) : typed(text));
}
