import type { Component } from "../../core/spec/spec.ts";
import { addComponentFlag, type Components, noComponents } from "../component-flags.ts";
import { gatesOf } from "../feature-gates.ts";
import type { Setting } from "../setting.ts";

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

/** Keys that steer kOps's own manifests, and are no flags. They stay unread. */
const NO_FLAG =
  /^(image|(cpu|memory)(Request|Limit)|env|leaderElection|usePolicyConfigMap|maxPersistentVolumes|additionalServiceAccountIssuers)$/;

function addFlags(components: Components, component: Component, config: Setting): void {
  config.skip("disableBasicAuth");
  config.skipIf({ cloudProvider: ["aws", "external"], anonymousAuth: false, "leaderElection.leaderElect": true });
  Object.assign(components.featureGates, gatesOf(config.get("featureGates").entries()));
  for (const [key, value] of config.entries().filter(([key, { isUnread }]) => isUnread && !NO_FLAG.test(key))) {
    const parts = [...value.texts(), ...value.entries().map(([name, each]) => `${name}=${each.text()}`)];
    addComponentFlag(components, component, flagOf(key), value.form === "scalar" ? value : value.part(parts.join()));
  }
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
