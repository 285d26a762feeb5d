import type { AddonInfo } from "@aws-sdk/client-eks";
import { layer } from "../rule.ts";
import { schemaOf } from "./addon-schemas.ts";
import { invalid } from "./state.ts";
import { minorOf, VERSIONS } from "./versions.ts";

interface Offer {
  /** A Deployment is unhealthy without nodes. A DaemonSet is not. */
  needsNodes: boolean;
  /** The version's first two numbers, for a Kubernetes minor. */
  series(minor: number): string;
  /** Earlier series that are still offered, newest first. */
  earlier?(minor: number): string[];
  /** Those that nodes cannot do without default to an older version than their newest. */
  defaultLags?: true;
  /** Absent: AWS's own. */
  ofCommunity?: true;
  namespace?: string;
  /** The names of the recommended policies, by service account. */
  roles?: Record<string, string[]>;
}

const COREDNS_MINORS: Record<number, number> = { 32: 11, 33: 12, 34: 12, 35: 13, 36: 14 };

export const OFFERS: Record<string, Offer | undefined> = {
  // On AWS all versions of Kubernetes share a default, which moves on with time. Here each upgrade finds it two ahead.
  "vpc-cni": {
    ...{ needsNodes: false, defaultLags: true, roles: { "aws-node": ["AmazonEKS_CNI_Policy"] } },
    series: (minor) => `1.${2 * minor - 49}`,
    earlier: (minor) => [50, 51].map((less) => `1.${2 * minor - less}`),
  },
  "kube-proxy": {
    ...{ needsNodes: false, defaultLags: true },
    series: (minor) => `1.${minor}`,
    earlier: (minor) => [1, 2, 3].map((behind) => `1.${minor - behind}`),
  },
  "eks-pod-identity-agent": { needsNodes: false, defaultLags: true, series: () => "1.3" },
  coredns: {
    ...{ needsNodes: true, defaultLags: true },
    series: (minor) => `1.${COREDNS_MINORS[minor]}`,
    earlier: (minor) => (minor > 32 ? [`1.${(COREDNS_MINORS[minor] ?? 0) - 1}`] : []),
  },
  "aws-ebs-csi-driver": {
    needsNodes: true,
    series: () => "1.64",
    roles: { "ebs-csi-controller-sa": ["service-role/AmazonEBSCSIDriverPolicy"] },
  },
  "aws-efs-csi-driver": {
    needsNodes: true,
    series: () => "3.4",
    earlier: () => ["3.3"],
    roles: { "efs-csi-controller-sa": ["service-role/AmazonEFSCSIDriverPolicy"] },
  },
  "aws-fsx-csi-driver": {
    needsNodes: true,
    series: () => "1.10",
    roles: { "fsx-csi-controller-sa": ["AmazonFSxFullAccess"] },
  },
  "aws-mountpoint-s3-csi-driver": {
    needsNodes: true,
    series: () => "2.7",
    roles: { "s3-csi-driver-sa": ["AmazonS3FullAccess"] },
  },
  "amazon-cloudwatch-observability": {
    ...{ needsNodes: true, namespace: "amazon-cloudwatch", series: () => "6.5" },
    roles: { "cloudwatch-agent": ["CloudWatchAgentServerPolicy"] },
  },
  adot: {
    ...{ needsNodes: true, namespace: "opentelemetry-operator-system", series: () => "0.156" },
    roles: {
      "adot-col-prom-metrics": ["AmazonPrometheusRemoteWriteAccess", "CloudWatchAgentServerPolicy"],
      "adot-col-otlp-ingest": ["AWSXrayWriteOnlyAccess"],
      "adot-col-container-logs": ["CloudWatchAgentServerPolicy"],
    },
  },
  "aws-guardduty-agent": { needsNodes: false, namespace: "amazon-guardduty", series: () => "1.16" },
  "eks-node-monitoring-agent": { needsNodes: false, series: () => "1.7" },
  "cert-manager": { needsNodes: true, ofCommunity: true, namespace: "cert-manager", series: () => "1.21" },
  "kube-state-metrics": { needsNodes: true, ofCommunity: true, namespace: "kube-state-metrics", series: () => "2.19" },
  "snapshot-controller": { needsNodes: true, series: () => "8.6" },
  "metrics-server": {
    ...{ needsNodes: true, ofCommunity: true },
    series: (minor) => (minor < 34 ? "0.8" : "0.9"),
    earlier: (minor) => (minor < 34 ? ["0.7"] : ["0.8", "0.7"]),
  },
  "external-dns": {
    needsNodes: true,
    ofCommunity: true,
    namespace: "external-dns",
    series: () => "0.21",
    roles: { "external-dns": ["AmazonRoute53FullAccess"] },
  },
};

/** Versions in AWS's form and series, newest first, with made-up patches. */
export function versionsOf(addonName: string, clusterVersion: string | undefined): string[] {
  const series = OFFERS[addonName]?.series(minorOf(clusterVersion));
  const earlier = OFFERS[addonName]?.earlier?.(minorOf(clusterVersion)) ?? [];
  return [`v${series}.1-eksbuild.1`, ...[series, ...earlier].map((each) => `v${each}.0-eksbuild.1`)];
}

export const defaultVersionOf = (addonName: string, clusterVersion: string | undefined) =>
  versionsOf(addonName, clusterVersion)[OFFERS[addonName]?.defaultLags ? 1 : 0];

function infoOf(addonName: string, clusterVersions: string[]): AddonInfo {
  const versions = new Set(clusterVersions.flatMap((each) => versionsOf(addonName, each)));
  return {
    ...{ addonName, owner: OFFERS[addonName]?.ofCommunity ? "community" : "aws", publisher: "eks" },
    defaultNamespace: OFFERS[addonName]?.namespace ?? "kube-system",
    addonVersions: [...versions].map((addonVersion) => ({
      addonVersion,
      architecture: ["amd64", "arm64"],
      requiresConfiguration: false,
      requiresIamPermissions: OFFERS[addonName]?.roles !== undefined,
      compatibilities: clusterVersions
        .filter((each) => versionsOf(addonName, each).includes(addonVersion))
        .map((each) => ({
          clusterVersion: each,
          platformVersions: ["*"],
          defaultVersion: defaultVersionOf(addonName, each) === addonVersion,
        })),
    })),
  };
}

export const addonCatalogue = layer("eks", {
  DescribeAddonVersions({ addonName, kubernetesVersion }, aws) {
    const clusterVersions = VERSIONS.filter((each) => each === (kubernetesVersion ?? each));
    const names = Object.keys(OFFERS).filter((name) => name === (addonName ?? name) && clusterVersions.length > 0);
    const { absentAddons = [] } = aws.world.conditions.faults;
    return {
      addons: names.filter((name) => !absentAddons.includes(name)).map((name) => infoOf(name, clusterVersions)),
    };
  },
  DescribeAddonConfiguration({ addonName = "", addonVersion = "" }, aws) {
    if (!OFFERS[addonName] || !VERSIONS.some((each) => versionsOf(addonName, each).includes(addonVersion)))
      invalid("Addon version specified is not supported");
    const podIdentityConfiguration = Object.entries(OFFERS[addonName]?.roles ?? {}).map(([serviceAccount, names]) => ({
      serviceAccount,
      recommendedManagedPolicies: names.map((name) => `arn:${aws.partition}:iam::aws:policy/${name}`),
    }));
    return {
      addonName,
      addonVersion,
      configurationSchema: JSON.stringify(schemaOf(addonName)),
      podIdentityConfiguration,
    };
  },
});
