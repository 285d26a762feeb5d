import { type Addon, fingerprintOf } from "../../../core/addons/addon.ts";
import type { Recipe } from "../../../core/addons/recipes.ts";
import { KEEP_MARK } from "../../../core/addons/records.ts";
import { encryptedClass, ingress, ingressBehind, isInternal } from "../built-ins.ts";
import { hasCoreAddons, hasOnlyAutoMode } from "./compute.ts";
import type { EksSpec } from "./fields.ts";
import { enforcesPolicy } from "./network-policy.ts";

// What the built-in add-ons are on Auto Mode, whose nodes have a disk driver and a balancer controller of their own.

/** Under another name, since a class cannot change its driver. Each driver serves only its own kind of node. */
const autoClass = (spec: EksSpec, isDefault: boolean) => ({
  ...encryptedClass(spec),
  metadata: { ...(isDefault && encryptedClass(spec).metadata), name: "auto-encrypted" },
  provisioner: "ebs.csi.eks.amazonaws.com",
  allowedTopologies: [{ matchLabelExpressions: [{ key: "eks.amazonaws.com/compute-type", values: ["auto"] }] }],
});

export const storage: Recipe<EksSpec> = (spec) => {
  if (hasOnlyAutoMode(spec)) return { objects: [autoClass(spec, true)] };
  return { objects: [encryptedClass(spec), ...(spec.aws.autoMode ? [autoClass(spec, false)] : [])] };
};

const SETTING = "service.beta.kubernetes.io/aws-load-balancer";

export const ingressOnEks: Recipe<EksSpec> = (spec, minor) => {
  if (!hasOnlyAutoMode(spec)) return ingress(spec, minor);
  const annotations = {
    [`${SETTING}-scheme`]: isInternal(spec) ? "internal" : "internet-facing",
    [`${SETTING}-nlb-target-type`]: "ip",
    [`${SETTING}-attributes`]: "load_balancing.cross_zone.enabled=true",
  };
  return ingressBehind({ annotations, spec: { loadBalancerClass: "eks.amazonaws.com/nlb" } });
};

/** EKS enforces NetworkPolicy only while this ConfigMap says so. The VPC CNI's add-on writes it, where there is one. */
export function policySwitch(spec: EksSpec): Addon[] {
  if (hasCoreAddons(spec)) return [];
  const namespace = "kube-system";
  const objects = [
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      // With the first pool, that add-on takes it over.
      metadata: { name: "amazon-vpc-cni", namespace, annotations: { [KEEP_MARK]: "the VPC CNI shares it" } },
      data: { "enable-network-policy-controller": `${enforcesPolicy(spec)}` },
    },
  ];
  const addon = { name: "slipway-network-policy", path: "network.policy", builtIn: true, namespace };
  return [{ ...addon, objects, fingerprint: fingerprintOf(objects) }];
}
