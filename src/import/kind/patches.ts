import { documentsIn } from "../documents.ts";
import type { Draft } from "../draft.ts";
import { taintOf } from "../importer.ts";
import { addKubeletFlag, gatesIn, type NodeFields } from "../kubelet-flags.ts";
import type { Setting } from "../setting.ts";

/** What patches say of the cluster as a whole. */
export interface ClusterFields {
  featureGates: Draft;
  apiServer: Draft;
  controllerManager: Draft;
  scheduler: Draft;
  kubeProxy: Draft;
  /** Each is one of the `extraVolumes` of those three. */
  volumes: Setting[];
}

/** kubeadm's v1beta4 has a list where earlier versions have a map. */
const flagsIn = (flags: Setting): [string, Setting][] => [
  ...flags.entries(),
  ...flags.items().map((flag): [string, Setting] => [flag.get("name").text() ?? "", flag.get("value")]),
];

function addComponents(patch: Setting, cluster: ClusterFields): void {
  for (const component of ["apiServer", "controllerManager", "scheduler"] as const) {
    for (const [name, value] of flagsIn(patch.get(`${component}.extraArgs`))) {
      if (name === "feature-gates") Object.assign(cluster.featureGates, gatesIn(value));
      else cluster[component][name] = value.form ? value : (value.skip() ?? value.part(""));
    }
    cluster.volumes.push(...patch.get(`${component}.extraVolumes`).items());
  }
  for (const name of patch.get("apiServer.certSANs").items())
    name.skipIf({ "": ["localhost", "127.0.0.1", "0.0.0.0"] });
}

const settingsOf = (patch: Setting) => patch.entries().filter(([key]) => !/^(kind|apiVersion|metadata)$/.test(key));

/** Adds what `kubeadmConfigPatches` say. kubeadm starts the first node with an InitConfiguration, and joins the others. */
export function addPatches(patches: Setting[], node: NodeFields, isFirst: boolean, cluster: ClusterFields): void {
  for (const patch of patches) {
    patch.skip("apiVersion", "metadata");
    const kind = patch.get("kind").text();
    if (kind === "ClusterConfiguration") addComponents(patch, cluster);
    else if (kind === "KubeProxyConfiguration") Object.assign(cluster.kubeProxy, Object.fromEntries(settingsOf(patch)));
    else if (kind === "KubeletConfiguration") {
      for (const [key, value] of settingsOf(patch)) {
        if (key === "maxPods") node.maxPods = value;
        else node.kubelet[key] = value;
      }
    } else if (kind === "InitConfiguration" || kind === "JoinConfiguration") {
      const registration = patch.get("nodeRegistration");
      const flags = flagsIn(registration.get("kubeletExtraArgs"));
      const taints = registration.get("taints").items().map(taintOf);
      if (isFirst === (kind === "InitConfiguration")) {
        for (const [name, value] of flags) addKubeletFlag(node, name, value);
        node.taints.push(...taints);
      } else {
        // It does nothing to this node in kind either.
        for (const [, value] of flags) value.scalar();
      }
    }
  }
}

export const patchesOf = (owner: Setting): Setting[] => owner.get("kubeadmConfigPatches").items().flatMap(documentsIn);
