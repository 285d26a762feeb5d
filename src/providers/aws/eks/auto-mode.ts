import type { Recipe } from "../../../core/addons/recipes.ts";
import { encryptedClass, ingress, ingressBehind, isInternal } from "../built-ins.ts";
import { hasOnlyAutoMode } from "./compute.ts";
import type { EksSpec } from "./fields.ts";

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
