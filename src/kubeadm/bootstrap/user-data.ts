import { cloudConfig, type NodeFile } from "./cloud-config.ts";
import { enforcerObjects } from "./enforcer.ts";
import { apiServerPolicies, kubeletDropIn } from "./hardening.ts";
import {
  type ClusterSettings,
  coreDnsPatch,
  initDocuments,
  joinDocuments,
  kubeletPatch,
  type NodeSettings,
  type Tuning,
} from "./kubeadm-config.ts";
import { registryFiles } from "./own-settings.ts";
import approver from "./scripts/approver.sh?raw";
import boot from "./scripts/boot.sh?raw";
import certificates from "./scripts/certificates.sh?raw";
import controlPlane from "./scripts/control-plane.sh?raw";
import etcd from "./scripts/etcd.sh?raw";
import hardening from "./scripts/hardening.sh?raw";
import keys from "./scripts/keys.sh?raw";
import common from "./scripts/node.sh?raw";
import ownSettings from "./scripts/own-settings.sh?raw";
import steps from "./scripts/steps.sh?raw";
import worker from "./scripts/worker.sh?raw";
import { shellAssignments } from "./shell.ts";

/** What differs between the places where kubeadm nodes run. */
export interface Platform {
  /** Shell functions for the machine and the store of secrets. The local provider's `bootstrap/local.sh` shows which. */
  scripts: Record<string, string>;
  /** Shell variables for those. */
  values: Record<string, string | string[]>;
  files: NodeFile[];
  tuning: Tuning;
  /** Kubernetes objects that a new cluster starts with. */
  manifests: object[];
}

/** With a function's name as its argument, it runs that function alone. */
export const BOOT_SCRIPT = "/var/lib/cloud/scripts/per-boot/slipway";

// EC2 takes 16 KB of user data, of which comments would be a sixth.
export const withoutComments = (script: string) => script.replace(/^ *# .*\n/gm, "").trimStart();

const json = (name: string, value: unknown, indent = 1): NodeFile => ({
  path: `/etc/slipway/${name}`,
  content: `${JSON.stringify(value, null, indent)}\n`,
});

/**
 * From 1.36.1, and in late patches of 1.33 to 1.35, an API server reaches kubelets only by this binding. kubeadm would make it after
 * the last control plane of an upgrade, but the health checks before that go through the new API servers too.
 */
export const KUBELET_ACCESS = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRoleBinding",
  metadata: { name: "kubeadm:apiserver-kubelet-client" },
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "system:kubelet-api-admin" },
  subjects: [{ apiGroup: "rbac.authorization.k8s.io", kind: "User", name: "kube-apiserver-kubelet-client" }],
};

export const controlPlaneUserData = (...args: Parameters<typeof controlPlaneFiles>) =>
  cloudConfig(controlPlaneFiles(...args));
export const workerUserData = (...args: Parameters<typeof workerFiles>) => cloudConfig(workerFiles(...args));

/** The same for every control plane of a cluster. They hold no secret. */
export function controlPlaneFiles(
  platform: Platform,
  cluster: ClusterSettings,
  node: NodeSettings,
  nodeCount = 2,
): NodeFile[] {
  const enforcer = cluster.networkPolicy ? enforcerObjects(cluster.apiAddress) : [];
  const scripts = { keys, certificates, etcd, approver, hardening, "control-plane": controlPlane };
  return [
    ...sharedFiles(platform, cluster, node, scripts),
    ...apiServerPolicies,
    // Without indentation, since a control plane has the least room to spare.
    json("kubeadm.json", initDocuments(cluster, node, platform.tuning), 0),
    json("patches/corednsdeployment+strategic.json", coreDnsPatch(cluster, nodeCount), 0),
    {
      path: "/etc/slipway/manifests.yaml",
      content: [KUBELET_ACCESS, ...platform.manifests, ...enforcer]
        .map((each) => `---\n${JSON.stringify(each)}\n`)
        .join(""),
    },
  ];
}

/** The same for every worker of a pool. They hold no secret. */
export function workerFiles(platform: Platform, cluster: ClusterSettings, node: NodeSettings): NodeFile[] {
  return [
    ...sharedFiles(platform, cluster, node, { worker }),
    json("kubeadm.json", joinDocuments(node, platform.tuning)),
  ];
}

function sharedFiles(
  platform: Platform,
  cluster: ClusterSettings,
  node: NodeSettings,
  role: Record<string, string>,
): NodeFile[] {
  const { preBootstrap } = node;
  const values = shellAssignments({
    API_ADDRESS: cluster.apiAddress,
    API_NAMES: cluster.apiAliases,
    CONTROL_PLANES: cluster.controlPlaneAddresses,
    POD_CIDR: cluster.podCidr,
    SERVICE_CIDR: cluster.serviceCidr,
    ...platform.values,
  });
  // Of the settings under `kubernetes`, only the gates reach a worker.
  const { kubernetes } = cluster.own;
  const hasSettings = node.kubelet || ("worker" in role ? kubernetes?.featureGates : kubernetes);
  const watch = hasSettings ? { "own-settings": ownSettings } : undefined;
  // The parts are read in the order of their names.
  const library = Object.entries({ steps, node: common, ...platform.scripts, ...role, ...watch }).map(
    ([name, content], index) => ({
      path: `/etc/slipway/lib/${String(index).padStart(2, "0")}-${name}.sh`,
      content: withoutComments(content),
    }),
  );
  return [
    { path: "/etc/slipway/values.sh", content: values },
    ...(preBootstrap ? [{ path: "/etc/slipway/pre-bootstrap", content: preBootstrap, executable: true }] : []),
    { path: BOOT_SCRIPT, content: boot, executable: true },
    ...library,
    kubeletDropIn,
    ...platform.files,
    ...registryFiles(cluster.own),
    json("patches/kubeletconfiguration+merge.json", kubeletPatch(node, platform.tuning, cluster.own)),
  ];
}
