import { isIPv4 } from "node:net";
import { withAllThresholds } from "../../core/catalog/kubelet.ts";
import type { KubeletSettings, Taint } from "../../core/spec/spec.ts";
import { AUDIT_FOLDER, hardenedFlags } from "./hardening.ts";
import { flagsOf, kubeProxySettings, type OwnSettings, volumesOf } from "./own-settings.ts";

const KUBEADM = "kubeadm.k8s.io/v1beta4";

export interface ClusterSettings {
  name: string;
  apiAddress: string;
  /** Other names and addresses under which clients reach the API. */
  apiAliases: string[];
  controlPlaneAddresses: string[];
  podCidr: string;
  serviceCidr: string;
  own: OwnSettings;
  /** How long the audit log is kept on disk. Absent: there is none. */
  auditDays?: number;
  networkPolicy: boolean;
}

export interface NodeSettings {
  labels: Record<string, string>;
  taints: Taint[];
  maxPods?: number;
  kubelet?: KubeletSettings;
  preBootstrap?: string;
}

/** What a platform adds to the configuration that all share. */
export interface Tuning {
  /** Of the certificates that kubeadm makes. Absent: ECDSA, whose keys take no time to make. */
  keyAlgorithm?: "RSA-2048";
  controllerManagerFlags: Record<string, string>;
  /** Folders of the node that the controller manager sees under the same path. */
  controllerManagerFolders: Record<string, string>;
  /** For the API server, the controller manager and the scheduler. */
  environment: Record<string, string>;
  kubeletFlags: Record<string, string>;
  kubelet: KubeletSettings;
  kubeProxy: object;
}

const flags = (values: Record<string, string>) => Object.entries(values).map(([name, value]) => ({ name, value }));

/** Makes a pod call the API at this address, and not through its Service. */
export const apiEnvironment = (address: string) =>
  flags({ KUBERNETES_SERVICE_HOST: address, KUBERNETES_SERVICE_PORT: "6443" });

function registration({ labels, taints }: NodeSettings, { kubeletFlags }: Tuning) {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  return {
    nodeRegistration: {
      criSocket: "unix:///run/containerd/containerd.sock",
      imagePullPolicy: "Never",
      kubeletExtraArgs: flags({ ...kubeletFlags, ...(pairs.length > 0 && { "node-labels": pairs.join(",") }) }),
      taints,
    },
    patches: { directory: "/etc/slipway/patches" },
  };
}

/** A merge patch for the KubeletConfiguration that all nodes share. */
export const kubeletPatch = ({ maxPods, kubelet }: NodeSettings, tuning: Tuning, { kubernetes }: OwnSettings) => ({
  maxPods,
  serverTLSBootstrap: true,
  ...withAllThresholds(kubelet, tuning.kubelet.evictionHard as object | undefined),
  ...(kubernetes?.featureGates && { featureGates: { ...kubernetes.featureGates, ...Object(kubelet?.featureGates) } }),
});

/** kubeadm's documents for a worker. The node adds its name, its address and where to find the token. */
export function joinDocuments(node: NodeSettings, tuning: Tuning): object[] {
  // Short, because the node tries again with the newest token.
  const timeouts = { discovery: "15s", kubernetesAPICall: "15s", kubeletHealthCheck: "30s", tlsBootstrap: "1m" };
  return [{ apiVersion: KUBEADM, kind: "JoinConfiguration", ...registration(node, tuning), timeouts }];
}

/** kubeadm's documents for a control plane. The node adds its name, its address, the API's names and the release's versions. */
export function initDocuments(cluster: ClusterSettings, node: NodeSettings, tuning: Tuning): object[] {
  const extraEnvs = flags(tuning.environment);
  const { own } = cluster;
  const proxy = kubeProxySettings(own);
  const hardened = hardenedFlags(cluster.auditDays, Object.keys(own.kubernetes?.apiServer ?? {}));
  return [
    // kubeadm insists on a token here. Workers use the ones that are published, so this one may lapse at once.
    { apiVersion: KUBEADM, kind: "InitConfiguration", ...registration(node, tuning), bootstrapTokens: [{ ttl: "1m" }] },
    {
      apiVersion: KUBEADM,
      kind: "ClusterConfiguration",
      clusterName: cluster.name,
      controlPlaneEndpoint: `${cluster.apiAddress}:6443`,
      encryptionAlgorithm: tuning.keyAlgorithm ?? "ECDSA-P256",
      networking: { podSubnet: cluster.podCidr, serviceSubnet: cluster.serviceCidr },
      apiServer: {
        extraEnvs,
        extraArgs: flags(
          flagsOf(own, "apiServer", {
            "encryption-provider-config": "/etc/kubernetes/pki/encryption.yaml",
            ...hardened.apiServer,
          }),
        ),
        extraVolumes: [
          { name: "audit", hostPath: AUDIT_FOLDER, mountPath: AUDIT_FOLDER },
          ...volumesOf(own, "apiServer", AUDIT_FOLDER),
        ],
      },
      scheduler: {
        extraEnvs,
        extraArgs: flags(flagsOf(own, "scheduler", hardened.scheduler)),
        extraVolumes: volumesOf(own, "scheduler"),
      },
      controllerManager: {
        extraEnvs,
        // At the default rate, making the controllers' service accounts alone takes several seconds.
        extraArgs: flags(
          flagsOf(own, "controllerManager", {
            "kube-api-qps": "200",
            "kube-api-burst": "400",
            "leader-elect-retry-period": "500ms",
            ...hardened.controllerManager,
            ...tuning.controllerManagerFlags,
          }),
        ),
        extraVolumes: [
          ...volumesOf(own, "controllerManager"),
          ...Object.entries(tuning.controllerManagerFolders).map(([name, path]) => ({
            name,
            hostPath: path,
            mountPath: path,
            pathType: "Directory",
          })),
        ],
      },
    },
    {
      apiVersion: "kubelet.config.k8s.io/v1beta1",
      kind: "KubeletConfiguration",
      cgroupDriver: "systemd",
      ...tuning.kubelet,
    },
    {
      apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
      kind: "KubeProxyConfiguration",
      mode: "iptables",
      ...tuning.kubeProxy,
      ...proxy,
      conntrack: { ...Object(tuning.kubeProxy).conntrack, ...Object(proxy).conntrack },
    },
  ];
}

/** A strategic merge patch for kubeadm's CoreDNS Deployment. */
export function coreDnsPatch(cluster: ClusterSettings, nodeCount: number) {
  const apart = { labelSelector: { matchLabels: { "k8s-app": "kube-dns" } }, topologyKey: "kubernetes.io/hostname" };
  const coredns = {
    name: "coredns",
    // Straight to the API: through its Service, CoreDNS would back off until kube-proxy is up.
    // A name in the node's hosts file means nothing to a pod.
    ...(isIPv4(cluster.apiAddress) && { env: apiEnvironment(cluster.apiAddress) }),
    // The default 30 s of failures before it is taken out of service, in finer steps.
    readinessProbe: { periodSeconds: 1, failureThreshold: 30 },
  };
  return {
    spec: {
      replicas: Math.min(2, nodeCount),
      template: {
        spec: {
          // Otherwise both replicas land on the first node that is Ready.
          affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } },
          containers: [coredns],
        },
      },
    },
  };
}
