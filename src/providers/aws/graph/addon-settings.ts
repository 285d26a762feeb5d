import { tagKeysOf } from "../../../core/checks/tags.ts";
import { POOL_LABEL } from "../../../core/kube/nodes.ts";
import { builtInOf, hasAddon } from "../../../core/spec/spec.ts";
import { ec2Machine, podsOn } from "../catalog/index.ts";
import { ID_TAG, STORAGE_TAG, type Tags } from "../client/tags.ts";
import type { AwsPool } from "../fields.ts";
import { DISCOVERY_TAG } from "../kinds/karpenter/names.ts";
import type { AwsSpec } from "../spec.ts";

// What the built-in add-ons, their roles and EKS's own add-ons have to agree on. Running clusters rely on all of it.

/** The built-in add-ons that call AWS, and as whom. */
export const ACCOUNTS = {
  storage: { namespace: "kube-system", serviceAccount: "ebs-csi-controller-sa" },
  autoscaler: { namespace: "kube-system", serviceAccount: "cluster-autoscaler" },
  "external-dns": { namespace: "external-dns", serviceAccount: "external-dns" },
  karpenter: { namespace: "kube-system", serviceAccount: "karpenter" },
  "load-balancer-controller": { namespace: "kube-system", serviceAccount: "aws-load-balancer-controller" },
} as const;

export type AwsAddon = keyof typeof ACCOUNTS;

export const needsAws = (addon: string): addon is AwsAddon => Object.hasOwn(ACCOUNTS, addon);

/** Those that EKS offers itself, by its own names. */
export const EKS_ADDONS: Record<string, string | undefined> = {
  storage: "aws-ebs-csi-driver",
  "metrics-server": "metrics-server",
  "external-dns": "external-dns",
};

/** Where ExternalDNS may write, if the file says. */
export const domainsOf = (spec: AwsSpec): string[] | undefined =>
  builtInOf(spec, "external-dns")?.domains ?? (spec.target === "ec2" && spec.dns ? [spec.dns.zone] : undefined);

export const addonRolePart = (addon: string): string => `addon-${addon}`;

/** For what controllers make. Without the id, since giving a cluster one must restart no pod. */
export const controllerTags = ({ [ID_TAG]: _id, ...tags }: Tags): Tags => tags;

/** As controllers take tags: key=value, with commas between them. */
export const tagList = (tags: Tags): string =>
  Object.entries(tags)
    .map((pair) => pair.join("="))
    .sort()
    .join(",");

export const volumeTagsOf = ({ name, tags }: AwsSpec) => ({ ...controllerTags(tags), [STORAGE_TAG]: name });

/** By these the Cluster Autoscaler finds a group. EKS puts the same on managed ones. */
export const discoveryTags = (cluster: string): Tags => ({
  "k8s.io/cluster-autoscaler/enabled": "true",
  [`k8s.io/cluster-autoscaler/${cluster}`]: "owned",
});

/** On the private subnets and the nodes' group, where the EC2NodeClass of Karpenter's guide looks for it. */
export const karpenterTags = (spec: AwsSpec): Tags =>
  hasAddon(spec, "karpenter") ? { [DISCOVERY_TAG]: spec.name } : {};

export const OS_LABEL = "kubernetes.io/os";
const NODE_TEMPLATE = "k8s.io/cluster-autoscaler/node-template/";

/** The autoscaler would take a node for Linux, and for one without the address that EKS makes each Windows pod ask for. */
function onWindows([name = ""]: string[]) {
  const machine = ec2Machine(name);
  return [
    [`label/${OS_LABEL}`, "windows"],
    ["resources/vpc.amazonaws.com/PrivateIPv4Address", String(machine ? podsOn(machine, "windows") : 1)],
  ];
}

/** With these the Cluster Autoscaler knows what a node would be like while the pool has none. */
export function autoscalerTags(cluster: string, { name, labels, taints, diskGiB, os, machines }: AwsPool): Tags {
  const template = [
    ...Object.entries({ ...labels, [POOL_LABEL]: name }).map(([key, value]) => [`label/${key}`, value]),
    ...taints.map(({ key, value = "", effect }) => [`taint/${key}`, `${value}:${effect}`]),
    ["resources/ephemeral-storage", `${diskGiB}G`],
    ...(os === "windows" ? onWindows(machines) : []),
  ];
  const tags = template.map(([key, value]) => [NODE_TEMPLATE + key, value]);
  return { ...discoveryTags(cluster), ...Object.fromEntries(tags) };
}

/** Of a group's 50, after Slipway's own. The record of their keys has room for no more either. */
const GROUP_TAGS = 41;
const LONGEST_KEY = 128;

/** How many of those tags a group has no room for, and the first whose key is too long. */
export function autoscalerTagFaults(spec: AwsSpec, pool: AwsPool) {
  const own = Object.keys(autoscalerTags(spec.name, pool));
  const long = own.find((key) => key.length > LONGEST_KEY);
  return {
    over: new Set([...tagKeysOf(spec, pool), ...own]).size + (pool.aws?.scalingGroup ? 1 : 0) - GROUP_TAGS,
    long,
    longBy: (long?.length ?? 0) - LONGEST_KEY,
  };
}

/** The labels and taints that those tags tell of. */
export function nodeTemplateIn(tags: Tags = {}) {
  const under = (prefix: string) =>
    Object.entries(tags).flatMap(([key, value]) => (key.startsWith(prefix) ? [[key.slice(prefix.length), value]] : []));
  const taints = under(`${NODE_TEMPLATE}taint/`).map(([key, text = ""]) => {
    const [value, effect] = text.split(":");
    return { key, value, effect };
  });
  return { labels: Object.fromEntries(under(`${NODE_TEMPLATE}label/`)), taints };
}
