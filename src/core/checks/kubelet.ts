import { KUBELET_FIELD_SINCE, KUBELET_FIELDS } from "../catalog/kubelet.ts";
import { minorOf } from "../catalog/versions.ts";
import { childPath } from "../spec/path.ts";
import type { KubeletSettings } from "../spec/spec.ts";
import { type Misfit, misfits } from "./model.ts";
import { nodeKindsOf, rule } from "./rule.ts";

const SET_BY_FIELDS = { maxPods: "maxPods", registerWithTaints: "taints" };

const REACHING = "logs, exec and Slipway's own checks reach the kubelet through it";
const JOINING = "the node joins the cluster through it";

/** Why each cannot change, and the one value that a file may repeat. */
const FIXED: Record<string, [reason: string, value?: unknown]> = {
  enableServer: [REACHING, true],
  enableDebuggingHandlers: [REACHING, true],
  address: [REACHING, "0.0.0.0"],
  port: [REACHING, 10_250],
  tlsCertFile: [REACHING],
  tlsPrivateKeyFile: [REACHING],
  serverTLSBootstrap: [REACHING, true],
  "authentication.x509": [REACHING],
  "authentication.webhook.enabled": [REACHING, true],
  "authentication.anonymous.enabled": ["anyone on the network could then call the kubelet", false],
  "authorization.mode": ["any pod could then run commands in any other", "Webhook"],
  healthzPort: [JOINING, 10_248],
  healthzBindAddress: [JOINING, "127.0.0.1"],
  registerNode: [JOINING, true],
  rotateCertificates: ["the node would drop out once its certificate expires", true],
  runOnce: [JOINING, false],
  providerID: ["each node has its own"],
  podCIDR: ["each node has its own"],
  containerRuntimeEndpoint: [JOINING],
  imageServiceEndpoint: [JOINING],
  cgroupDriver: ["it has to match the container runtime's", "systemd"],
  clusterDomain: ["the cluster's DNS answers for no other", "cluster.local"],
};

function* reserved(settings: KubeletSettings, at: string): Iterable<Misfit> {
  for (const [name, field] of Object.entries(SET_BY_FIELDS).filter(([name]) => name in settings)) {
    const fix = `write "${field}" on the pool instead`;
    yield { path: `${at}.${name}`, message: `the pool's field ${field} sets this`, fix, underline: "key" };
  }
  for (const [name, [reason, only]] of Object.entries(FIXED)) {
    const value = name.split(".").reduce<unknown>((inner, key) => Object(inner)[key], settings);
    if (value === undefined || value === only) continue;
    yield { path: `${at}.${name}`, message: `${name} cannot be changed: ${reason}`, fix: "remove it" };
  }
}

/** What each has the right type for, and still stops a kubelet from starting. */
function* contradictions(settings: KubeletSettings, at: string): Iterable<Misfit> {
  const { evictionSoft = {}, evictionSoftGracePeriod = {}, serializeImagePulls, maxParallelImagePulls = 1 } = settings;
  for (const signal of Object.keys(evictionSoft as object).filter((key) => !Object(evictionSoftGracePeriod)[key])) {
    const fix = `add "evictionSoftGracePeriod: { ${signal}: 1m }"`;
    yield { path: childPath(`${at}.evictionSoft`, signal), message: "a soft threshold needs a grace period", fix };
  }
  const { imageGCHighThresholdPercent: high = 85, imageGCLowThresholdPercent: low = 80 } = settings;
  if (Number(low) < 0 || Number(low) >= Number(high) || Number(high) > 100) {
    const path = `${at}.imageGC${"imageGCLowThresholdPercent" in settings ? "Low" : "High"}ThresholdPercent`;
    const message = `images would be collected from ${high}% of the disk down to ${low}%`;
    yield { path, message, fix: "give both thresholds, from 0 to 100, with the low one below the high one" };
  }
  if (serializeImagePulls && Number(maxParallelImagePulls) > 1) {
    const message = "images cannot be pulled both one at a time and in parallel";
    yield { path: `${at}.serializeImagePulls`, message, fix: "remove it, or maxParallelImagePulls" };
  }
}

function* tooNew(settings: KubeletSettings, at: string, version: string): Iterable<Misfit> {
  for (const [name, since] of Object.entries(KUBELET_FIELD_SINCE)) {
    if (!(name in settings) || since <= minorOf(version)) continue;
    const message = `the kubelet has ${name} from 1.${since}, and this cluster is to run ${version}`;
    yield { path: `${at}.${name}`, message, fix: "remove it until the cluster is upgraded", underline: "key" };
  }
}

export const kubelet = rule(
  {
    "invalid-kubelet-setting":
      "A pool's `kubelet` has a name, a type or a mix of values that the kubelet does not take",
    "reserved-kubelet-setting": "A pool's `kubelet` changes what another field sets, or what the cluster relies on",
  },
  function* (spec) {
    for (const [{ kubelet: settings }, pool] of nodeKindsOf(spec)) {
      if (!settings) continue;
      const at = `${pool}.kubelet`;
      const invalid = [...misfits(settings, KUBELET_FIELDS, at, "KubeletConfiguration")];
      const refused = [...reserved(settings, at)].filter(({ path }) => !invalid.some((each) => each.path === path));
      if (invalid.length === 0) invalid.push(...contradictions(settings, at));
      if (spec.version) invalid.push(...tooNew(settings, at, spec.version));
      for (const each of invalid) yield { rule: "invalid-kubelet-setting", ...each };
      for (const each of refused) yield { rule: "reserved-kubelet-setting", ...each };
    }
  },
);
