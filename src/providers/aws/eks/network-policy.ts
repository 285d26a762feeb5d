import { bringsOwnCni } from "../../../core/addons/cni.ts";
import type { Addon } from "../../../core/spec/spec.ts";
import type { EksSpec } from "./fields.ts";

/** The VPC CNI's setting, whose value is the text "true" or "false". */
export const POLICY_SETTING = "enableNetworkPolicy";

const ENFORCERS = /calico|tigera|cilium|antrea|kube-router|kube-network-policies/i;

/** Told by its name, or by the name of its chart or manifest. */
export const isEnforcer = (addon: Addon): boolean =>
  (addon.kind === "chart" && ENFORCERS.test(`${addon.name} ${addon.chart}`)) ||
  (addon.kind === "manifest" && ENFORCERS.test(`${addon.name} ${addon.manifest}`));

/** What the `values` of the add-on vpc-cni say. */
export function policyInValues({ addons }: EksSpec): boolean | undefined {
  const cni = addons.find(({ kind, name }) => kind === "provided" && name === "vpc-cni");
  const value = cni && "values" in cni ? cni.values?.[POLICY_SETTING] : undefined;
  return value === undefined ? undefined : `${value}` === "true";
}

export const writtenPolicy = (spec: EksSpec): boolean | undefined => spec.network.policy ?? policyInValues(spec);

/** Whether the VPC CNI of a new cluster enforces. Beside another enforcer, each would drop what the other allows. */
export const enforcesPolicy = (spec: EksSpec): boolean =>
  writtenPolicy(spec) ?? !(bringsOwnCni(spec) || spec.addons.some(isEnforcer));
