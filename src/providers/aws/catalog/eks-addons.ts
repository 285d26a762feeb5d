/** What is known of one of EKS's add-ons without asking EKS. `apply` asks, and goes by the answer. */
interface KnownAddon {
  /** Default: kube-system. */
  namespace?: string;
  /** The managed policies that EKS recommends, by service account. Absent if it needs none. */
  roles?: Record<string, string[]> | "unknown";
  /** With IRSA, EKS gives the role to this service account too. */
  twin?: string;
  /** It runs nothing but a DaemonSet, which restarts in place. */
  isDaemon?: true;
  /** Another add-on, without which EKS cannot install it. */
  needs?: string;
}

const CLOUD_WATCH = "CloudWatchAgentServerPolicy";

/** AWS's own and the community's, as DescribeAddonVersions listed them in August 2026. Roles follow the EKS User Guide. */
const KNOWN: Record<string, KnownAddon> = {
  adot: {
    namespace: "opentelemetry-operator-system",
    needs: "cert-manager",
    roles: {
      "adot-col-container-logs": [CLOUD_WATCH],
      "adot-col-otlp-ingest": ["AWSXrayWriteOnlyAccess"],
      "adot-col-prom-metrics": ["AmazonPrometheusRemoteWriteAccess", CLOUD_WATCH],
    },
  },
  "amazon-cloudwatch-observability": { namespace: "amazon-cloudwatch", roles: { "cloudwatch-agent": [CLOUD_WATCH] } },
  "amazon-sagemaker-hyperpod-inference": { namespace: "hyperpod-inference-system", roles: "unknown" },
  "amazon-sagemaker-hyperpod-observability": { namespace: "hyperpod-observability", roles: "unknown" },
  "amazon-sagemaker-hyperpod-taskgovernance": { namespace: "kueue-system" },
  "amazon-sagemaker-hyperpod-training-operator": { namespace: "aws-hyperpod", roles: "unknown" },
  "amazon-sagemaker-spaces": { namespace: "jupyter-k8s-system", roles: "unknown" },
  "aws-ebs-csi-driver": { roles: { "ebs-csi-controller-sa": ["service-role/AmazonEBSCSIDriverPolicy"] } },
  "aws-ec2-local-instance-store-csi-driver": {},
  "aws-efs-csi-driver": {
    twin: "efs-csi-node-sa",
    roles: { "efs-csi-controller-sa": ["service-role/AmazonEFSCSIDriverPolicy"] },
  },
  "aws-fsx-csi-driver": { roles: { "fsx-csi-controller-sa": ["AmazonFSxFullAccess"] } },
  "aws-guardduty-agent": { namespace: "amazon-guardduty", isDaemon: true },
  "aws-mountpoint-s3-csi-driver": { roles: { "s3-csi-driver-sa": ["AmazonS3FullAccess"] } },
  "aws-network-flow-monitoring-agent": {
    namespace: "amazon-network-flow-monitor",
    isDaemon: true,
    roles: { "aws-network-flow-monitor-agent-service-account": ["CloudWatchNetworkFlowMonitorAgentPublishPolicy"] },
  },
  "aws-privateca-connector-for-kubernetes": {
    namespace: "aws-privateca-issuer",
    needs: "cert-manager",
    roles: { "aws-privateca-issuer": ["AWSPrivateCAConnectorForKubernetesPolicy"] },
  },
  "aws-secrets-store-csi-driver-provider": { namespace: "aws-secrets-manager", isDaemon: true },
  "cert-manager": { namespace: "cert-manager" },
  coredns: {},
  "eks-node-monitoring-agent": { isDaemon: true },
  "eks-pod-identity-agent": { isDaemon: true },
  "external-dns": { namespace: "external-dns" },
  "fluent-bit": { namespace: "fluent-bit", isDaemon: true },
  "kube-proxy": { isDaemon: true },
  "kube-state-metrics": { namespace: "kube-state-metrics" },
  "metrics-server": {},
  "prometheus-node-exporter": { namespace: "prometheus-node-exporter", isDaemon: true },
  "snapshot-controller": {},
  "sriov-network-metrics-exporter": { namespace: "monitoring", isDaemon: true },
  "vpc-cni": { isDaemon: true },
};

export const KNOWN_EKS_ADDONS = Object.keys(KNOWN);

export const knownAddon = (name: string): KnownAddon =>
  (Object.hasOwn(KNOWN, name) && KNOWN[name]) || { roles: "unknown" };

export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";

/** A node needs these from its first moment to its last. All others need nodes. */
export const NODE_ADDONS = ["vpc-cni", "kube-proxy", POD_IDENTITY_AGENT];

/** Unless it is told not to, EKS installs these in a new cluster, and leaves them to the cluster's owner. */
export const SELF_MANAGED = ["vpc-cni", "coredns", "kube-proxy"];

/** A cluster gets these unasked, so an entry for one only adds settings. */
export const CORE_ADDONS = [...NODE_ADDONS, "coredns"];
