import { addComponentFlag, type Components } from "../component-flags.ts";
import { documentsIn } from "../documents.ts";
import { gatesOf } from "../feature-gates.ts";
import { taintOf } from "../importer.ts";
import { addKubeletField, addKubeletFlag, type NodeFields } from "../kubelet-flags.ts";
import type { Setting } from "../setting.ts";

/** kubeadm's v1beta4 has a list where earlier versions have a map. */
const flagsIn = (flags: Setting): [string, Setting][] => [
  ...flags.entries(),
  ...flags.items().map((flag): [string, Setting] => [flag.get("name").text() ?? "", flag.get("value")]),
];

const settingsOf = (patch: Setting) => patch.entries().filter(([key]) => !/^(kind|apiVersion|metadata)$/.test(key));

export const patchesOf = (owner: Setting): Setting[] => owner.get("kubeadmConfigPatches").items().flatMap(documentsIn);

export function ofKind(patches: Setting[], kind: string): Setting[] {
  const found = patches.filter((patch) => patch.get("kind").peek() === kind);
  for (const patch of found) patch.skip("apiVersion", "kind", "metadata");
  return found;
}

/** Adds what patches say of the cluster as a whole. Returns the `extraVolumes` of its components. */
export function addClusterPatches(patches: Setting[], components: Components): Setting[] {
  for (const patch of ofKind(patches, "KubeProxyConfiguration")) {
    // Every local cluster leaves the size of the connection table to the host.
    const isOfHost = !patch.get("conntrack.maxPerCore").unless(0) && patch.get("conntrack").entries().length === 1;
    for (const [key, value] of settingsOf(patch)) {
      if (key === "conntrack" && isOfHost && value.has("maxPerCore")) continue;
      components.kubeProxy[key] = key === "featureGates" ? gatesOf(value.entries()) : value;
    }
  }
  return ofKind(patches, "ClusterConfiguration").flatMap((patch) => {
    patch.skipIf({ "networking.dnsDomain": "cluster.local" });
    for (const name of patch.get("apiServer.certSANs").items()) name.unless("localhost", "127.0.0.1", "0.0.0.0");
    return (["apiServer", "controllerManager", "scheduler"] as const).flatMap((component) => {
      for (const [name, value] of flagsIn(patch.get(`${component}.extraArgs`))) {
        addComponentFlag(components, component, name, value);
      }
      return patch.get(`${component}.extraVolumes`).items();
    });
  });
}

export function addKubeletPatches(patches: Setting[], node: NodeFields): void {
  for (const [key, value] of ofKind(patches, "KubeletConfiguration").flatMap(settingsOf)) {
    addKubeletField(node, key, value);
  }
}

/** kubeadm starts the first node with an InitConfiguration, and joins the others. Returns those that are for this one. */
export function addRegistration(patches: Setting[], node: NodeFields, isFirst: boolean): Setting[] {
  const own = ofKind(patches, isFirst ? "InitConfiguration" : "JoinConfiguration");
  for (const patch of own) {
    for (const [name, value] of flagsIn(patch.get("nodeRegistration.kubeletExtraArgs")))
      addKubeletFlag(node, name, value);
    node.taints.push(...patch.get("nodeRegistration.taints").items().map(taintOf));
  }
  return own;
}
