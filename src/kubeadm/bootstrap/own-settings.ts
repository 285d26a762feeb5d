import { dirname } from "node:path/posix";
import type { Component, Spec } from "../../core/spec/spec.ts";
import { shortHash } from "../../core/util/names.ts";
import type { NodeFile } from "./cloud-config.ts";

/** What the cluster file says of Kubernetes' own programs. */
export type OwnSettings = Pick<Spec, "kubernetes" | "kubernetesFiles" | "registries">;

export const ownSettingsOf = ({ kubernetes, kubernetesFiles, registries }: OwnSettings): OwnSettings => ({
  kubernetes,
  kubernetesFiles,
  registries,
});

/** Absent where the file says nothing, so that such a cluster's nodes keep their fingerprints. */
function digestOf(parts: (object | undefined)[]): string | undefined {
  const given = parts.map((part) => (part && Object.keys(part).length > 0 ? part : null));
  return given.some(Boolean) ? shortHash(JSON.stringify(given), 10) : undefined;
}

/** Stands for those that only a new worker can take. */
export const workerDigest = ({ kubernetes, registries }: OwnSettings) =>
  digestOf([kubernetes?.featureGates, registries]);

export function controlPlaneDigest(spec: OwnSettings & Pick<Spec, "controlPlane">) {
  const { kubernetes = {}, kubernetesFiles, registries, controlPlane: { maxPods, kubelet } = {} } = spec;
  const { featureGates, apiServer, controllerManager, scheduler } = kubernetes;
  const ofKubelet = maxPods || kubelet ? [{ maxPods, kubelet }] : [];
  return digestOf([featureGates, registries, apiServer, controllerManager, scheduler, kubernetesFiles, ...ofKubelet]);
}

export const WHY_RETUNED = "its settings under `kubernetes`, `registries` or `controlPlane` changed";

const itemsOf = (list = "") => list.split(",").filter(Boolean);

/** The file's flags over ours. A list is added to, since kubeadm's own entries guard the nodes and let them join. */
export function flagsOf({ kubernetes }: OwnSettings, component: Component, ours: Record<string, string>) {
  const theirs = { ...kubernetes?.[component] };
  const gates = Object.entries(kubernetes?.featureGates ?? {}).map((pair) => pair.join("="));
  if (gates.length > 0) theirs["feature-gates"] = gates.join(",");
  const isOff = itemsOf(theirs["disable-admission-plugins"]).includes("NodeRestriction");
  const lists = {
    "enable-admission-plugins": isOff ? "" : "NodeRestriction",
    // The first entry that names a controller counts.
    controllers: ours.controllers ?? "*,bootstrapsigner,tokencleaner",
  };
  if (isOff) theirs["enable-admission-plugins"] ??= "";
  for (const [name, usual] of Object.entries(lists).filter(([name]) => name in theirs)) {
    theirs[name] = [...new Set([...itemsOf(theirs[name]), ...itemsOf(usual)])].join(",");
  }
  // A kubelet would take $(NAME) in a command for a variable.
  const asText = Object.entries(theirs).map(([name, value]) => [name, value.split("$").join("$$")]);
  return { ...ours, ...Object.fromEntries(asText) } as Record<string, string>;
}

/** kubeadm's `extraVolumes` for the file's own files, and for an audit log in a place of its own. */
export function volumesOf({ kubernetes }: OwnSettings, component: Component, mounted?: string): object[] {
  const volume = (name: string, path: string, more: object) => ({ name, hostPath: path, mountPath: path, ...more });
  const folder = dirname(kubernetes?.[component]?.["audit-log-path"] ?? "");
  return [
    ...Object.keys(kubernetes?.files ?? {}).map((path, index) =>
      volume(`file-${index + 1}`, path, { readOnly: true, pathType: "File" }),
    ),
    ...(folder.startsWith("/var/log/") && folder !== mounted
      ? [volume("own-audit", folder, { pathType: "DirectoryOrCreate" })]
      : []),
  ];
}

/** The file's fields of KubeProxyConfiguration. */
export function kubeProxySettings({ kubernetes: { featureGates, kubeProxy } = {} }: OwnSettings) {
  const gates = { ...featureGates, ...(kubeProxy?.featureGates as object | undefined) };
  return { ...kubeProxy, ...(Object.keys(gates).length > 0 && { featureGates: gates }) };
}

/** A path that starts with /v2/, as that of Harbor's or ECR's cache, is already the root of the registry's API. */
function hostEntry(mirror: string): string {
  const { href, pathname } = new URL(mirror);
  const more = /^\/v2\/./.test(pathname) ? "override_path = true\n" : "";
  return `[host.${JSON.stringify(href.replace(/\/$/, ""))}]\ncapabilities = ["pull", "resolve"]\n${more}`;
}

export const registryFiles = ({ registries = {} }: OwnSettings): NodeFile[] =>
  Object.entries(registries).map(([registry, mirrors]) => ({
    path: `/etc/containerd/certs.d/${registry}/hosts.toml`,
    content: [...new Set([mirrors].flat().map(hostEntry))].join(""),
  }));
