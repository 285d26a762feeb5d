import { CORE_ADDONS } from "../catalog/eks-addons.ts";
import { eksEntry } from "./addon-entries.ts";
import type { EksSpec } from "./fields.ts";

// What runs a cluster's pods beside its pools.

export type Selector = EksSpec["aws"]["fargate"][number];

/** Auto Mode's nodes bring their own network plugin, Service proxy, DNS, disk driver and Pod Identity agent. */
export const hasOnlyAutoMode = ({ aws, pools }: EksSpec): boolean => aws.autoMode === true && pools.length === 0;

/** The VPC CNI, kube-proxy and CoreDNS. A file that lists one of them gets them all. */
export const hasCoreAddons = (spec: EksSpec): boolean =>
  !hasOnlyAutoMode(spec) || CORE_ADDONS.some((name) => eksEntry(spec, name));

/** In a selector, `*` stands for any text and `?` for one character. */
const fits = (pattern: string, text: string) =>
  new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("?", ".").replaceAll("*", ".*")}$`).test(text);

export const selectsNamespace = ({ namespace }: Selector, name: string): boolean => fits(namespace, name);

export const selects = (selector: Selector, namespace: string, labels: Record<string, string> = {}): boolean =>
  selectsNamespace(selector, namespace) &&
  Object.entries(selector.labels).every(([key, value]) =>
    Object.entries(labels).some((label) => fits(key, label[0]) && fits(value, label[1])),
  );

const COREDNS_LABELS = { "k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns" };

export const hasDnsOnFargate = ({ aws }: EksSpec): boolean =>
  aws.fargate.some((selector) => selects(selector, "kube-system", COREDNS_LABELS));

const labelsOfChart = (name: string, release = name) => ({
  "app.kubernetes.io/name": name,
  "app.kubernetes.io/instance": release,
});

/** By add-on: the labels by which a selector would choose its pods. */
export const POD_LABELS: Record<string, Record<string, string> | undefined> = {
  karpenter: labelsOfChart("karpenter"),
  autoscaler: labelsOfChart("aws-cluster-autoscaler", "autoscaler"),
  "load-balancer-controller": labelsOfChart("aws-load-balancer-controller", "load-balancer-controller"),
};

export const hasKarpenterOnFargate = ({ aws }: EksSpec): boolean =>
  aws.fargate.some((selector) => selects(selector, "kube-system", POD_LABELS.karpenter));

/** Two that select the same pods have the same. */
export const selectorKey = ({ namespace, labels }: Selector): string =>
  JSON.stringify([namespace, Object.entries(labels).sort()]);

/** Ends the name of the role of Auto Mode's nodes. */
export const AUTO_NODE = "auto-node";

/** CoreDNS's setting for that. */
export const ON_FARGATE = { computeType: "Fargate" };
