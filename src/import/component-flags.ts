import type { Component } from "../core/spec/spec.ts";
import { blank, type Draft } from "./draft.ts";
import { gatesIn, listIn } from "./kubelet-flags.ts";
import { Carried, type Setting } from "./setting.ts";

/** The section `kubernetes`. */
export type Components = Record<Component | "featureGates" | "kubeProxy", Draft>;

export const noComponents = (): Components => ({
  ...{ featureGates: blank(), apiServer: blank(), controllerManager: blank() },
  ...{ scheduler: blank(), kubeProxy: blank() },
});

// A program does not start with a flag or an admission plugin that it no longer has. These went before 1.31.

const REMOVED_FLAGS = new RegExp(
  `^(${[
    "address|port|insecure-port|insecure-bind-address|basic-auth-file|etcd-quorum-read|authorization-rbac-super-user",
    "audit-dynamic-configuration|experimental-encryption-provider-config|pod-eviction-timeout|policy-config-file",
    "horizontal-pod-autoscaler-(use-rest-clients|(up|down)scale-delay)|kubelet-https|enable-swagger-ui",
  ].join("|")})$`,
);

const REMOVED_PLUGINS =
  /^(PodSecurityPolicy|PodPreset|Initializers|SecurityContextDeny|DenyEscalatingExec|DenyExecOnPrivileged)$/;

const RENAMED = new Map([
  ["admission-control", "enable-admission-plugins"],
  ["experimental-cluster-signing-duration", "cluster-signing-duration"],
  ["service-account-api-audiences", "api-audiences"],
]);

/** Every cluster is as these say. */
const USUAL = new Map([
  ["service-account-signing-key-file", "/etc/kubernetes/pki/sa.key"],
  ["service-account-key-file", "/etc/kubernetes/pki/sa.pub"],
  ["allow-privileged", "true"],
  ["insecure-port", "0"],
  ["port", "0"],
  ["horizontal-pod-autoscaler-use-rest-clients", "true"],
]);

function pluginsOf(setting: Setting, earlier: unknown): unknown {
  const listed = listIn(setting.text());
  for (const name of listed.filter((each) => REMOVED_PLUGINS.test(each))) {
    setting.lose("use Pod Security Admission, or an admission policy", `Kubernetes no longer has ${name}`);
  }
  // The storage driver labels volumes now.
  const kept = listed.filter((name) => !REMOVED_PLUGINS.test(name) && name !== "PersistentVolumeLabel");
  const all = new Set([...listIn(earlier instanceof Carried ? earlier.value : ""), ...kept]);
  return setting.as([...all].join() || undefined);
}

/** Adds a flag of the API server, the controller manager or the scheduler. */
export function addComponentFlag(components: Components, component: Component, flag: string, setting: Setting): void {
  const [flags, name] = [components[component], RENAMED.get(flag) ?? flag];
  if (USUAL.has(name) && !setting.unless(USUAL.get(name) as string)) return;
  if (name === "feature-gates") Object.assign(components.featureGates, gatesIn(setting));
  else if (REMOVED_FLAGS.test(name)) setting.lose("see the program's --help", `Kubernetes no longer has --${name}`);
  else if (/^(en|dis)able-admission-plugins$/.test(name)) flags[name] = pluginsOf(setting, flags[name]);
  else flags[name] = setting.exists ? setting : setting.as("");
}
