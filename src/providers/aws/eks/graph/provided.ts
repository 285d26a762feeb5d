import { overlaid, type Values } from "../../../../core/addons/values.ts";
import type { Ref, Resource } from "../../../../core/engine/resource.ts";
import { CORE_ADDONS, knownAddon } from "../../catalog/eks-addons.ts";
import { globalArn } from "../../client/partition.ts";
import { addonRolePart } from "../../graph/addon-settings.ts";
import type { Builder } from "../../graph/builder.ts";
import { addRole } from "../../graph/security.ts";
import { addon } from "../../kinds/eks/addon.ts";
import { eksEntries, eksEntry, identityFor } from "../addon-entries.ts";
import type { EksSpec } from "../fields.ts";
import { addonOf, irsaFor, soleAccountOf } from "../service-accounts.ts";
import type { AddonAccounts, Facts } from "./facts.ts";
import { type AccountRole, type RoleOf, rolesOfAddon } from "./identities.ts";

/** An add-on's version and configuration: the file's values over those that Slipway sets. */
export function addonSettings(spec: EksSpec, facts: Pick<Facts, "laterVersions">, name: string, ours: Values = {}) {
  const { values, version } = eksEntry(spec, name) ?? {};
  const isDue = version && !facts.laterVersions?.includes(name);
  return { configuration: overlaid(ours, values), ...(isDue && { version }) };
}

/** The names of the add-ons that a cluster has only because the file lists them by EKS's name. */
export const providedIn = (spec: EksSpec): string[] =>
  eksEntries(spec).flatMap(({ name, isBuiltIn }) => (isBuiltIn || CORE_ADDONS.includes(name) ? [] : name));

/** As EKS told them, or else as the catalogue has them. */
export function accountsOf({ region }: EksSpec, facts: Pick<Facts, "addonAccounts">, name: string): AddonAccounts {
  const { namespace = "kube-system", roles = {} } = knownAddon(name);
  const arnOf = (policy: string) => globalArn(region, "iam", "aws", `policy/${policy}`);
  const policies = Object.entries(roles === "unknown" ? {} : roles).map(([account, names]) => [
    account,
    names.map(arnOf),
  ]);
  return facts.addonAccounts?.[name] ?? { namespace, policies: Object.fromEntries(policies) };
}

/** The identities whose association is an add-on's, so that its pods have their role from their first start. */
export const identitiesOfAddons = (spec: EksSpec, facts: Facts) =>
  providedIn(spec).flatMap((name) => {
    const { namespace, policies } = accountsOf(spec, facts, name);
    return Object.keys(policies).flatMap((account) => identityFor(spec, namespace, account) ?? []);
  });

export interface AddonSite {
  cluster: Ref<string>;
  /** What has to be there before an add-on's pods can run. */
  nodes: Resource[];
  roleOf: RoleOf;
}

/** A role for each of its service accounts that needs one. */
function addRoles(graph: Builder, spec: EksSpec, facts: Facts, name: string, roleOf: RoleOf): AccountRole[] {
  const told = accountsOf(spec, facts, name);
  const sole = soleAccountOf(name);
  const byIrsa = sole && irsaFor(spec, sole);
  // EKS tells of accounts only for the sake of Pod Identity.
  const { namespace, policies } = byIrsa && !told.policies[byIrsa.serviceAccount] ? accountsOf(spec, {}, name) : told;
  return Object.entries(policies).flatMap(([serviceAccount, arns]) => {
    const account = { namespace, serviceAccount };
    if (irsaFor(spec, account) && !addonOf(spec, account)) return [];
    const part = `${addonRolePart(name)}.${serviceAccount}`;
    return roleOf(account, (trust) => (arns.length > 0 ? addRole(graph, part, trust, arns) : undefined)) ?? [];
  });
}

/** EKS's add-ons that the file lists by name. */
export function addProvided(graph: Builder, spec: EksSpec, facts: Facts, { cluster, nodes, roleOf }: AddonSite): void {
  const added = new Map<string | undefined, Resource>();
  const needsAnother = (name: string) => Number(knownAddon(name).needs !== undefined);
  for (const name of providedIn(spec).sort((a, b) => needsAnother(a) - needsAnother(b))) {
    const roles = addRoles(graph, spec, facts, name, roleOf);
    const { namespace } = accountsOf(spec, facts, name);
    const props = { cluster, ...addonSettings(spec, facts, name), namespace, ...rolesOfAddon(roles, graph.tags) };
    const after = [...nodes, ...roles.flatMap(({ ready }) => ready), added.get(knownAddon(name).needs) ?? []].flat();
    added.set(name, graph.add(addon, name, props, { after }));
  }
}
