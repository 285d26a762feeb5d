import { type Proposal, type Risk, risksWhere, union } from "../../../core/engine/kind.ts";
import { contains } from "../../../core/util/cidr.ts";
import { memberRisks } from "./cluster-members.ts";
import { type ClusterProps, PROTECT_TAG } from "./cluster-props.ts";
import { alike } from "./fields.ts";
import type { CommonOutputs } from "./kind.ts";

/** Azure also takes a bare address. */
const asRange = (source: string) => (source.includes("/") ? source : `${source}/32`);

export const letsInMore = (wanted: string[], live: string[]): boolean =>
  wanted.some((range) => !live.some((each) => contains(asRange(each), range)));

/** AKS admits everyone where its list is empty. */
export function allowedBy(props: Partial<ClusterProps>): string[] {
  const ranges = props["apiServerAccessProfile.authorizedIPRanges"] ?? [];
  return ranges.length > 0 ? ranges.map(asRange) : ["0.0.0.0/0"];
}

const FEATURES = [
  "securityProfile.workloadIdentity.enabled",
  "addonProfiles.omsagent.enabled",
  "ingressProfile.webAppRouting.enabled",
] as const;

const NGINX = "ingressProfile.webAppRouting.nginx.defaultIngressControllerType";
const PROVISIONING = "nodeProvisioningProfile.mode";
const ADMINS = "aadProfile.adminGroupObjectIDs";

export function clusterRisks({ action, live, wanted, changed }: Proposal<ClusterProps, CommonOutputs>): Risk[] {
  if (!live) return [];
  if (action !== "update") return ["disruption", "deletion"];
  const { props, outputs } = live;
  const disruption =
    FEATURES.some((feature) => props[feature] && wanted[feature] === false) ||
    (changed.includes(NGINX) && props["ingressProfile.webAppRouting.enabled"]) ||
    // AKS reimages all pools at once for Cilium.
    changed.includes("networkProfile.networkDataplane") ||
    (changed.includes(PROVISIONING) && props[PROVISIONING] === "Auto") ||
    // Sending it again goes on with whatever failed, which may be an upgrade of its nodes.
    (outputs.failure && changed.includes("provisioningState"));
  const exposure =
    (props.tags?.[PROTECT_TAG] && !wanted.tags?.[PROTECT_TAG]) ||
    letsInMore(allowedBy(wanted), allowedBy(props)) ||
    wanted[ADMINS]?.some((group) => !props[ADMINS]?.some((each) => alike(each, group)));
  return union(risksWhere({ disruption, exposure }), memberRisks(wanted.passed, props.passed));
}
