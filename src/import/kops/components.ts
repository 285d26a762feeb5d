import type { Draft } from "../draft.ts";
import type { Setting } from "../setting.ts";

/** The flags whose names are not their keys' words with hyphens. */
const FLAGS: Record<string, string | undefined> = {
  logLevel: "v",
  auditLogMaxAge: "audit-log-maxage",
  auditLogMaxBackups: "audit-log-maxbackup",
  auditLogMaxSize: "audit-log-maxsize",
  admissionControl: "enable-admission-plugins",
  appendAdmissionPlugins: "enable-admission-plugins",
  enableProfiling: "profiling",
  oidcRequiredClaim: "oidc-required-claim",
};

const flagOf = (key: string) =>
  FLAGS[key] ?? key.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, "-").toLowerCase();

/** Keys that steer kOps's own manifests, and are no flags. They stay unread. */
const isNoFlag = (key: string) => /^(image|(cpu|memory)(Request|Limit)|env|disableBasicAuth|leaderElection)$/.test(key);

function flagsOf(component: Setting, gates: Draft): Draft {
  component.skip("disableBasicAuth");
  component.skipIf({ allowPrivileged: true, cloudProvider: ["aws", "external"], anonymousAuth: false });
  const flags: Draft = {};
  for (const [key, value] of component.entries()) {
    if (!value.isUnread || isNoFlag(key)) continue;
    const parts = [...value.texts(), ...value.entries().map(([name, each]) => `${name}=${each.peek()}`)];
    if (key === "featureGates") for (const [gate, each] of value.entries()) gates[gate] = each.as(each.flag());
    else flags[flagOf(key)] = value.form === "scalar" ? value : (value.skip() ?? value.as(parts.join() || undefined));
  }
  return flags;
}

/** kOps has a key in camel case for each flag. */
export function componentsOf(spec: Setting): Draft {
  const featureGates: Draft = {};
  const proxy = spec.get("kubeProxy");
  proxy.skipIf({ enabled: true, proxyMode: "iptables" });
  if (proxy.get("enabled").isUnread && !spec.get("networking").either("cni", "external").form) {
    const message = "kube-proxy runs, since the network plugin that took its place does not come along";
    proxy.get("enabled").differs(message, "with that plugin's chart under addons, delete the DaemonSet kube-proxy");
  }
  return {
    featureGates,
    apiServer: flagsOf(spec.get("kubeAPIServer"), featureGates),
    controllerManager: flagsOf(spec.get("kubeControllerManager"), featureGates),
    scheduler: flagsOf(spec.get("kubeScheduler"), featureGates),
    kubeProxy: {
      mode: proxy.get("proxyMode").isUnread ? proxy.get("proxyMode") : undefined,
      metricsBindAddress: proxy.get("metricsBindAddress"),
    },
  };
}
