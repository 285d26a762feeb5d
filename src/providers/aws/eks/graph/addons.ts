import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { dnsSettingsOf } from "../../../../core/addons/recipes.ts";
import type { Resource } from "../../../../core/engine/resource.ts";
import { POD_IDENTITY_AGENT } from "../../catalog/eks-addons.ts";
import {
  ACCOUNTS,
  addonRolePart,
  controllerTags,
  EKS_ADDONS,
  needsAws,
  volumeTagsOf,
} from "../../graph/addon-settings.ts";
import type { Builder } from "../../graph/builder.ts";
import { groupName } from "../../graph/facts.ts";
import { addAddonRole, addRole, awsPolicy } from "../../graph/security.ts";
import { addon } from "../../kinds/eks/addon.ts";
import { podIdentity } from "../../kinds/eks/pod-identity.ts";
import { eksEntry } from "../addon-entries.ts";
import { hasCoreAddons, hasDnsOnFargate, hasOnlyAutoMode, ON_FARGATE } from "../compute.ts";
import type { EksSpec } from "../fields.ts";
import { POLICY_SETTING } from "../network-policy.ts";
import { CNI_ACCOUNT, irsaFor } from "../service-accounts.ts";
import type { Facts } from "./facts.ts";
import { rolesOfAddon } from "./identities.ts";
import { type AddonSite, addonSettings } from "./provided.ts";

const configurationOf = (spec: EksSpec, name: string) =>
  ({ storage: { controller: { extraVolumeTags: volumeTagsOf(spec) } }, "external-dns": dnsSettingsOf(spec) })[name] ??
  {};

/**
 * The cloud's part of the built-in add-ons: roles, and EKS's own add-ons. Those come after the pools, since one that
 * starts without nodes reads as degraded until EKS next looks.
 */
export function addBuiltIns(graph: Builder, spec: EksSpec, facts: Facts, { cluster, nodes, roleOf }: AddonSite): void {
  const { tags } = graph;
  for (const { name } of spec.addons.filter(({ kind }) => kind === "builtIn")) {
    // Auto Mode has a disk driver of its own.
    if (name === "storage" && hasOnlyAutoMode(spec)) continue;
    const role = needsAws(name) ? roleOf(ACCOUNTS[name], (trust) => addAddonRole(graph, spec, name, trust)) : undefined;
    const provided = EKS_ADDONS[name];
    if (provided) {
      const settings = addonSettings(spec, facts, provided, configurationOf(spec, name));
      const props = {
        cluster,
        ...settings,
        namespace: role?.namespace,
        ...(role ? rolesOfAddon([role], tags) : { tags }),
      };
      graph.add(addon, provided, props, { after: [...nodes, ...(role?.ready ?? [])] });
    } else if (role && !role.isIrsa) {
      const { namespace, serviceAccount, arn: roleArn, ready } = role;
      const props = { cluster, namespace, serviceAccount, roleArn, tags };
      graph.add(podIdentity, graph.named(addonRolePart(name)), props, { after: ready });
    }
  }
}

export const CNI_POLICY = "AmazonEKS_CNI_Policy";

function cniConfiguration(spec: EksSpec, facts: Facts) {
  // An adopted CNI serves adopted nodes as it is, and any setting would restart it.
  const tags = facts.adopted ? {} : controllerTags(spec.tags);
  const pools = spec.pools.filter(({ name }) => !facts.adopted?.groups.has(groupName(spec.name, name)));
  const needsPrefixes =
    !facts.adopted &&
    pools.some(
      ({ name, os, maxPods = 0 }) => os !== "windows" && maxPods > (facts.pools.get(name)?.choice.podAddresses ?? 0),
    );
  const env = {
    ...(needsPrefixes && { ENABLE_PREFIX_DELEGATION: "true" }),
    ...(Object.keys(tags).length > 0 && { ADDITIONAL_ENI_TAGS: JSON.stringify(tags, Object.keys(tags).sort()) }),
  };
  return {
    ...(Object.keys(env).length > 0 && { env }),
    ...(facts.networkPolicy !== undefined && { [POLICY_SETTING]: `${facts.networkPolicy}` }),
    ...(pools.some(({ os }) => os === "windows") && { enableWindowsIpam: "true" }),
  };
}

/** A file that brings every other role is that of a team that may make none. A CNI that has a role keeps it. */
const cniHasRole = ({ managedControlPlane, pools }: EksSpec, facts: Facts) =>
  facts.podIdentity &&
  !facts.adopted &&
  (facts.hasCniRole || !managedControlPlane.role || pools.some(({ role }) => !role));

function addVpcCni(graph: Builder, spec: EksSpec, facts: Facts, { cluster, roleOf }: AddonSite): Resource {
  const { tags } = graph;
  // With a role of its own, the CNI's rights over the network are not every pod's.
  const role = roleOf(CNI_ACCOUNT, (trust) =>
    irsaFor(spec, CNI_ACCOUNT) || cniHasRole(spec, facts)
      ? addRole(graph, "cni", trust, [awsPolicy(graph, CNI_POLICY)])
      : undefined,
  );
  const settings = addonSettings(spec, facts, "vpc-cni", cniConfiguration(spec, facts));
  const props = { cluster, ...settings, ...(role ? rolesOfAddon([role], tags) : { tags }) };
  return graph.add(addon, "vpc-cni", props, { after: role?.ready });
}

/** Returns those without which no node becomes Ready. */
export function addCoreAddons(graph: Builder, spec: EksSpec, facts: Facts, site: AddonSite): Resource[] {
  const { cluster, nodes: profiles } = site;
  const { adopted } = facts;
  // In an adopted cluster, one that is self-managed stays so until the file lists it.
  const isManaged = (name: string) =>
    !adopted ||
    adopted.addons.includes(name) ||
    eksEntry(spec, name) ||
    (name === POD_IDENTITY_AGENT && adopted.needsAgent);
  const plain = (name: string, ours = {}, after: Resource[] = []) =>
    isManaged(name)
      ? [graph.add(addon, name, { cluster, ...addonSettings(spec, facts, name, ours), tags: graph.tags }, { after })]
      : [];
  const isWanted = adopted || hasCoreAddons(spec);
  if (hasDnsOnFargate(spec)) plain("coredns", ON_FARGATE, profiles);
  else if (isWanted) plain("coredns");
  if (!isWanted) return [];
  const hasAgent = facts.podIdentity || facts.hopesForPodIdentity || eksEntry(spec, POD_IDENTITY_AGENT);
  return [
    ...(bringsOwnCni(spec) || !isManaged("vpc-cni") ? [] : [addVpcCni(graph, spec, facts, site)]),
    ...plain("kube-proxy"),
    ...(hasAgent ? plain(POD_IDENTITY_AGENT) : []),
  ];
}
