import { limitedTo } from "../../../../core/addons/recipes.ts";
import { builtInOf } from "../../../../core/spec/spec.ts";
import { problem } from "../../../../core/util/error.ts";
import { type ArmResource, get, list, RESOURCES_API } from "../../client/arm.ts";
import type { Azure } from "../../client/azure.ts";
import { alike } from "../../kinds/fields.ts";
import { identity } from "../../kinds/identity.ts";
import type { AksSpec } from "../fields.ts";
import { DNS_ZONE_TYPE, type Facts, groupIn, type IdentityIds, VAULT_TYPE, vaultOf } from "../graph/facts.ts";

// The identities, keys and zones of the user's own that the file names.

export async function identityIds(
  azure: Azure,
  id: string | undefined,
  path: string,
): Promise<IdentityIds | undefined> {
  if (!id) return undefined;
  const found = await get<ArmResource<IdentityIds>>(azure, { id, apiVersion: identity.apiVersion });
  if (found) return { clientId: found.properties.clientId, principalId: found.properties.principalId };
  throw problem("unknown-identity", path, `there is no identity ${id}`, "use the id that `az identity show` prints");
}

/** Those in the subscription that the caller may see. */
const allOfType = (azure: Azure, type: string) =>
  list(azure, {
    id: `/subscriptions/${azure.subscription}/resources`,
    apiVersion: RESOURCES_API,
    filter: `resourceType eq '${type}'`,
  });

/** Needed only to give the cluster's identity its role there. */
export async function vaultId(azure: Azure, { encryption, managedControlPlane }: AksSpec): Promise<string | undefined> {
  if (!encryption.secrets || managedControlPlane.role) return undefined;
  const name = vaultOf(encryption.secrets);
  const listed = (await allOfType(azure, VAULT_TYPE)).find((each) => alike(each.name, name));
  const address = listed && { id: listed.id, apiVersion: "2023-07-01" };
  const vault = address && (await get<ArmResource<{ enableRbacAuthorization?: boolean }>>(azure, address));
  if (vault?.properties.enableRbacAuthorization) return vault.id;
  throw problem(
    "unusable-key",
    "encryption.secrets",
    vault
      ? `the vault ${name} uses access policies, so a role on it would not let the cluster use the key`
      : `these credentials see no vault ${name} in the subscription, on which to give the cluster its role`,
    "check the key's URL; or let an identity of your own encrypt and decrypt with the key, and name it in controlPlane.role",
  );
}

export async function dnsZoneIds(azure: Azure, spec: AksSpec): Promise<Facts["dnsZones"]> {
  const addon = builtInOf(spec, "external-dns");
  if (!addon?.domains || !limitedTo(addon.domains)) return new Map();
  const path = `addons[${spec.addons.indexOf(addon)}].domains`;
  const zones = await allOfType(azure, DNS_ZONE_TYPE);
  const pairs = addon.domains.map((domain, index): [string, string] => {
    const named = zones.filter(({ name }) => alike(name, domain));
    const zone = named.length === 1 ? named[0] : named.find(({ id }) => alike(groupIn(id), azure.group));
    if (zone) return [domain, zone.id];
    const message = `these credentials see ${named.length || "no"} public DNS zones called ${domain} in the subscription`;
    const fix = "name one zone, since Azure gives roles by the zone; `az network dns zone list` prints them";
    throw problem("unknown-zone", `${path}[${index}]`, message, fix);
  });
  if (new Set(pairs.map(([, id]) => groupIn(id).toLowerCase())).size === 1) return new Map(pairs);
  const message = "these zones are in several resource groups, and external-dns reads only one";
  throw problem("unknown-zone", path, message, "name the zones of one group");
}
