import { ON_LINUX, type Recipe, traefik } from "../../core/addons/recipes.ts";
import { minorOf } from "../../core/catalog/versions.ts";
import { hasAddon } from "../../core/spec/spec.ts";
import { ACCOUNTS, controllerTags, tagList } from "./graph/addon-settings.ts";
import type { AwsSpec } from "./spec.ts";

export const encryptedClass = ({ encryption: { disks } }: AwsSpec) => ({
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "encrypted", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  provisioner: "ebs.csi.aws.com",
  parameters: { type: "gp3", encrypted: "true", ...(disks && { kmsKeyId: disks }) },
  // A volume lies in one zone, so it is made where its pod is.
  volumeBindingMode: "WaitForFirstConsumer",
  allowVolumeExpansion: true,
});

/** It embeds the scheduler, so there is a release for each minor version of Kubernetes. Newest first. */
const TAGS = ["v1.36.1", "v1.35.2", "v1.34.5", "v1.33.6", "v1.32.7", "v1.31.5"];

export const autoscaler: Recipe<AwsSpec> = (spec, minor) => ({
  chart: { repo: "https://kubernetes.github.io/autoscaler", chart: "cluster-autoscaler", version: "9.59.0" },
  values: {
    ...ON_LINUX,
    fullnameOverride: "cluster-autoscaler",
    image: { tag: TAGS.find((tag) => minorOf(tag) <= minor) ?? TAGS.at(-1) },
    awsRegion: spec.region,
    autoDiscovery: { clusterName: spec.name },
    rbac: { serviceAccount: { name: ACCOUNTS.autoscaler.serviceAccount } },
    extraArgs: { v: 2, expander: "least-waste" },
  },
});

export const isInternal = ({ network, access }: AwsSpec): boolean =>
  !access.api.public && (network.existing !== undefined || network.nat === "none");

export const hasPublicIngress = (spec: AwsSpec): boolean => hasAddon(spec, "ingress") && !isInternal(spec);

/** The cloud controller makes this balancer, so the add-on needs no rights of its own. */
function networkLoadBalancer(spec: AwsSpec) {
  const tags = tagList(controllerTags(spec.tags));
  const settings = {
    type: "nlb",
    "cross-zone-load-balancing-enabled": "true",
    ...(isInternal(spec) && { internal: "true" }),
    ...(tags && { "additional-resource-tags": tags }),
  };
  const annotations = Object.entries(settings).map(([key, value]) => [
    `service.beta.kubernetes.io/aws-load-balancer-${key}`,
    value,
  ]);
  return { annotations: Object.fromEntries(annotations) };
}

/** With the chart's one pod, every drain of its node would cut off all traffic. */
const THROUGH_DRAINS = { deployment: { replicas: 2 }, podDisruptionBudget: { enabled: true, maxUnavailable: 1 } };

export const ingressBehind = (service: object) => traefik({ service, ...THROUGH_DRAINS });

export const ingress: Recipe<AwsSpec> = (spec) => ingressBehind(networkLoadBalancer(spec));
