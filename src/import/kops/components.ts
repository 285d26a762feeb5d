import { posix } from "node:path";
import type { Component } from "../../core/spec/spec.ts";
import { AUDIT_FOLDER } from "../../kubeadm/bootstrap/hardening.ts";
import { addComponentFlag, type Components, noComponents } from "../component-flags.ts";
import { gatesOf } from "../feature-gates.ts";
import type { Setting } from "../setting.ts";
import { isFlagKey } from "./flag-keys.ts";

/** The flags whose names are not their keys' words with hyphens. */
const FLAGS = new Map(
  Object.entries({
    logLevel: "v",
    logFormat: "logging-format",
    auditLogMaxAge: "audit-log-maxage",
    auditLogMaxBackups: "audit-log-maxbackup",
    auditLogMaxSize: "audit-log-maxsize",
    appendAdmissionPlugins: "enable-admission-plugins",
    authenticationConfigFile: "authentication-config",
    apiServerCount: "apiserver-count",
    compactionInterval: "etcd-compaction-interval",
    enableProfiling: "profiling",
    enableContentionProfiling: "contention-profiling",
    kubeAPIQPS: "kube-api-qps",
    qps: "kube-api-qps",
    burst: "kube-api-burst",
    serviceAccountJWKSURI: "service-account-jwks-uri",
    requestheaderExtraHeaderPrefixes: "requestheader-extra-headers-prefix",
    concurrentHorizontalPodAustoscalerSyncs: "concurrent-horizontal-pod-autoscaler-syncs",
    endpointSliceUpdatesBatchPeriod: "endpointslice-updates-batch-period",
  }),
);

export const flagOf = (key: string): string =>
  FLAGS.get(key) ?? key.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, "-").toLowerCase();

function addFlags(components: Components, component: Component, config: Setting): void {
  config.skip("disableBasicAuth");
  config.skipIf({ cloudProvider: ["aws", "external"], anonymousAuth: false, "leaderElection.leaderElect": true });
  // This is the name in kOps's certificate for extension servers, which would turn away kubeadm's.
  const proxies = config.get("requestheaderAllowedNames");
  if (proxies.texts().join() === "aggregator") proxies.skip();
  else if (proxies.exists) proxies.lose("list them with front-proxy-client in requestheader-allowed-names");
  Object.assign(components.featureGates, gatesOf(config.get("featureGates").entries()));
  for (const [key, value] of config.entries().filter(([key, { isUnread }]) => isUnread && isFlagKey(component, key))) {
    const parts = [...value.texts(), ...value.entries().map(([name, each]) => `${name}=${each.text()}`)];
    addComponentFlag(components, component, flagOf(key), value.form === "scalar" ? value : value.part(parts.join()));
  }
}

/** kOps mounts the log's folder wherever it is. Here a log outside a folder of /var/log would end with its pod. */
function auditLogOf(setting: Setting): unknown {
  const path = setting.peek();
  if (!path?.startsWith("/") || posix.dirname(path).startsWith("/var/log/")) return undefined;
  const moved = `${AUDIT_FOLDER}/${posix.basename(path)}`;
  setting.note(`the audit log is at ${moved}`, "point whatever collects it there", true);
  return setting.as(moved);
}

/** kOps has a key in camel case for each flag. */
export function componentsOf(spec: Setting): Components {
  const components = noComponents();
  const proxy = spec.get("kubeProxy");
  proxy.skipIf({ enabled: true });
  if (proxy.get("enabled").isUnread && !spec.get("networking").either("cni", "external").form) {
    const message = "kube-proxy runs, since the network plugin that took its place does not come along";
    proxy.get("enabled").differs(message, "with that plugin's chart under addons, delete the DaemonSet kube-proxy");
  }
  components.apiServer["audit-log-path"] = auditLogOf(spec.get("kubeAPIServer.auditLogPath"));
  addFlags(components, "apiServer", spec.get("kubeAPIServer"));
  addFlags(components, "controllerManager", spec.get("kubeControllerManager"));
  addFlags(components, "scheduler", spec.get("kubeScheduler"));
  const kubeProxy = {
    mode: proxy.get("proxyMode").unless("iptables"),
    metricsBindAddress: proxy.get("metricsBindAddress"),
    ipvs: { scheduler: proxy.get("ipvsScheduler") },
  };
  return { ...components, kubeProxy };
}
