import { limitedTo } from "../../../../core/addons/recipes.ts";
import { withPaths } from "../../../../core/checks/rule.ts";
import { builtInOf, type Identity } from "../../../../core/spec/spec.ts";
import { fit, shortHash } from "../../../../core/util/names.ts";
import type { AksSpec } from "../fields.ts";

/** The hash tells a-b/c from a/b-c. */
export const identityName = (cluster: string, { namespace, serviceAccount }: Identity): string =>
  `${fit(`${cluster}-${namespace}-${serviceAccount}`.replaceAll(".", "-"), 100)}-${shortHash(`${namespace}/${serviceAccount}`, 6)}`;

/** That of the external-dns add-on. Without `domains`, its role holds in the cluster's resource group. */
export const DNS_IDENTITY: Identity = {
  namespace: "external-dns",
  serviceAccount: "external-dns",
  policies: ["DNS Zone Contributor"],
};

/** The file's, and then the add-ons'. A file that lists an add-on's service account gives it its roles itself. */
export function identitiesOf(spec: AksSpec): Identity[] {
  const isListed = spec.identities.some((each) => identityName("", each) === identityName("", DNS_IDENTITY));
  const addon = builtInOf(spec, "external-dns");
  if (!addon || isListed) return spec.identities;
  return [...spec.identities, limitedTo(addon.domains) ? { ...DNS_IDENTITY, policies: [] } : DNS_IDENTITY];
}

/** Every role that the file gives to a service account or to the nodes, with its path. */
export const policiesOf = ({ identities, pools }: AksSpec): [policy: string, path: string][] =>
  [...withPaths(identities, "identities"), ...withPaths(pools, "pools")].flatMap(([{ policies }, at]) =>
    withPaths(policies, `${at}.policies`),
  );
