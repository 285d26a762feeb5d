import { isDeepStrictEqual } from "node:util";
import { valueAt } from "../../../../core/addons/values.ts";
import { poolsOf } from "../../../../core/checks/rule.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { type Finding, failure } from "../../../../core/util/error.ts";
import { SELF_MANAGED } from "../../catalog/eks-addons.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessUnasked } from "../../client/errors.ts";
import { isAdopted, ownership } from "../../client/tags.ts";
import { resourceName } from "../../graph/builder.ts";
import { groupName } from "../../graph/facts.ts";
import { ingressRule } from "../../kinds/ec2/ingress-rule.ts";
import { addon } from "../../kinds/eks/addon.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import { fargateProfile, fargateProfileNames } from "../../kinds/eks/fargate-profile.ts";
import { allNodeGroups, nodeGroup } from "../../kinds/eks/node-group.ts";
import { podIdentity } from "../../kinds/eks/pod-identity.ts";
import { eksEntry } from "../addon-entries.ts";
import { type Edit, hazardsOf } from "../adoption/hazards.ts";
import { selfManagedGroups, taggedGroups } from "../adoption/read.ts";
import type { EksSpec } from "../fields.ts";
import type { Adopted, Facts } from "../graph/facts.ts";
import { builtInsWithPodIdentity, identityPart, usesIrsa } from "../service-accounts.ts";
import { withRecommendedRoles } from "./built-ins.ts";

// A cluster that another tool made keeps what it has, until an edit of its file asks for Slipway's own form.

export const adoptedCluster = (observed: readonly Live[]) =>
  liveOf(observed, cluster).find(({ broken, props }) => !broken && isAdopted(props.tags));

/** An adopted add-on has its rights already, and gets no role of Slipway's. */
export function lessAdoptedRoles<Asked extends Pick<Facts, "addonAccounts">>(facts: Asked, observed: readonly Live[]) {
  const adopted = liveOf(observed, addon).filter(({ props }) => isAdopted(props.tags));
  const accounts = adopted.map(({ name }) => [name, { namespace: "kube-system", policies: {} }]);
  return { ...facts, addonAccounts: { ...facts.addonAccounts, ...Object.fromEntries(accounts) } };
}

/** Associations that were there before have whatever agent served them so far. */
function needsAgent(spec: EksSpec, facts: Pick<Facts, "addonAccounts">, observed: readonly Live[]): boolean {
  const earlier = liveOf(observed, podIdentity).flatMap(({ name, props }) => (isAdopted(props.tags) ? name : []));
  return (
    withRecommendedRoles(spec, facts).length > 0 ||
    builtInsWithPodIdentity(spec).length > 0 ||
    spec.identities.some((each) => !usesIrsa(each) && !earlier.includes(resourceName(spec.name, identityPart(each))))
  );
}

/**
 * With the private endpoint, the API's name leads to it from all of the VPC. So it stays off while nodes can count on the
 * public one, and comes with a firewall that admits the VPC.
 */
function endpointOf({ access: { api }, aws, name }: EksSpec, observed: readonly Live[]) {
  const live = adoptedCluster(observed)?.props.endpoint;
  const isEdited = live?.public !== api.public || !isDeepStrictEqual(live.allow, [...new Set(api.allow)].sort());
  const isAsked = Object(aws.cluster?.resourcesVpcConfig).endpointPrivateAccess === true;
  const hasPrivateEndpoint = live?.private || isEdited || isAsked;
  const isOpen = liveOf(observed, ingressRule).some((rule) => rule.name.startsWith(resourceName(name, "api-")));
  return {
    hasPrivateEndpoint,
    opensApi: isOpen || hasPrivateEndpoint !== live?.private || (live.public && !api.public),
  };
}

export async function adoptedFacts(
  aws: Aws,
  spec: EksSpec,
  observed: readonly Live[],
  facts: Pick<Facts, "addonAccounts">,
  current: readonly (Live | undefined)[],
): Promise<Adopted | undefined> {
  const live = adoptedCluster(observed);
  if (!live) return undefined;
  const groups = liveOf(observed, nodeGroup).filter((group) => current.includes(group) && isAdopted(group.props.tags));
  return {
    ...endpointOf(spec, observed),
    subnetIds: live.props.subnetIds ?? [],
    clusterGroup: live.outputs.groupId,
    taggedGroups: await taggedGroups(aws, live.props.vpcId ?? ""),
    addons: liveOf(observed, addon).map(({ name }) => name),
    needsAgent: needsAgent(spec, facts, observed),
    groups: new Map(groups.map(({ name, props }) => [name, props])),
  };
}

/** Prefixes would change how every node gets its addresses, and the pool may have had its pods without them. */
function* withoutPrefixes({ spec, adopted }: Edit, pools: Facts["pools"]): Iterable<Finding> {
  const setting = "env.ENABLE_PREFIX_DELEGATION";
  if (!adopted.addons.includes("vpc-cni") || valueAt(eksEntry(spec, "vpc-cni")?.values, setting) !== undefined) return;
  for (const [{ name, os, maxPods = 0 }, at] of poolsOf(spec)) {
    const { podAddresses = maxPods } = pools.get(name)?.choice ?? {};
    if (os === "windows" || maxPods <= podAddresses || adopted.groups.has(groupName(spec.name, name))) continue;
    const message = `these nodes have addresses for ${podAddresses} pods unless the CNI uses prefixes, which Slipway does not switch on in an adopted cluster`;
    const fix = `set ${setting} in the values of vpc-cni: to "true", or to "false" if pods get their addresses elsewhere`;
    yield { rule: "pod-prefixes", severity: "warning", path: `${at}.maxPods`, message, fix };
  }
}

function* selfManaged(spec: EksSpec, { addons }: Adopted, isUpgrade: boolean): Iterable<Finding> {
  const own = SELF_MANAGED.filter((name) => !addons.includes(name));
  for (const { name, path } of own.flatMap((name) => eksEntry(spec, name) ?? [])) {
    const message = `EKS takes over ${name}, and overwrites what was edited in the cluster`;
    yield { rule: "self-managed-addon", severity: "warning", path, message, fix: "give those settings as its values" };
  }
  const staying = own.filter((name) => !eksEntry(spec, name));
  if (isUpgrade && staying.length > 0) {
    const message = `EKS does not manage ${listOf(staying, "or")} here, so the upgrade leaves that as it is`;
    const fix = "upgrade what the cluster has of them yourself, or list them in addons";
    yield { rule: "self-managed-addon", severity: "warning", path: "version", message, fix };
  }
  if (spec.network.policy && staying.includes("vpc-cni")) {
    const message =
      "NetworkPolicy is a setting of the add-on vpc-cni, and this cluster's network plugin is self-managed";
    const fix = "list vpc-cni in addons, or remove this line and turn it on in your plugin";
    yield { rule: "self-managed-addon", severity: "error", path: "network.policy", message, fix };
  }
}

export const adoptedFindings = async (aws: Aws, edit: Edit, pools: Facts["pools"], isUpgrade: boolean) => [
  ...(await hazardsOf(aws, edit)),
  ...withoutPrefixes(edit, pools),
  ...selfManaged(edit.spec, edit.adopted, isUpgrade),
];

/**
 * EKS deletes no cluster that has others' node groups or profiles, and Slipway would find that out only when the rest has
 * gone. Self-managed machines would run on without a cluster, and hold on to its interfaces and security groups.
 */
export async function requireOnlyOwnNodes(aws: Aws, observed: readonly Live[]): Promise<void> {
  if (!adoptedCluster(observed)) return;
  const [groups, profiles = [], scalingGroups] = await Promise.all([
    allNodeGroups(aws),
    fargateProfileNames(aws).catch(unlessUnasked),
    selfManagedGroups(aws),
  ]);
  const ours = liveOf(observed, fargateProfile).map(({ outputs }) => outputs.name);
  const evidence = [
    ...groups.flatMap(({ nodegroupName, tags }) => (ownership(aws, tags) ? [] : `the node group ${nodegroupName}`)),
    ...profiles.flatMap((name) => (ours.includes(name) ? [] : `the Fargate profile ${name}`)),
    ...scalingGroups.map(({ AutoScalingGroupName: name }) => `the self-managed group ${name}`),
  ];
  if (evidence.length === 0) return;
  throw failure({
    rule: "left-running",
    message: `nothing was deleted, since the cluster ${aws.cluster} has parts that were not adopted, and EKS cannot delete it while they exist`,
    evidence,
    fix: "delete those yourself, and run `slipway destroy` again",
  });
}
