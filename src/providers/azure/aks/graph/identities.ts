import { declare } from "../../../../core/engine/kind.ts";
import { type Input, type Ref, type Resource, ref } from "../../../../core/engine/resource.ts";
import { shortHash } from "../../../../core/util/names.ts";
import { federatedCredential, identity } from "../../kinds/identity.ts";
import { roleAssignment } from "../../kinds/role-assignment.ts";
import { type AksSpec, GUID } from "../fields.ts";
import { type Facts, groupIdIn } from "./facts.ts";
import { identitiesOf, identityName } from "./identity-names.ts";

export const NETWORK_ROLE = "Network Contributor";
export const PRIVATE_DNS_ROLE = "Private DNS Zone Contributor";
export const ADMIN_ROLE = "Azure Kubernetes Service RBAC Cluster Admin";
export const CLUSTER_USER_ROLE = "Azure Kubernetes Service Cluster User Role";
export const USER_ROLES = {
  view: "Azure Kubernetes Service RBAC Reader",
  edit: "Azure Kubernetes Service RBAC Writer",
  admin: "Azure Kubernetes Service RBAC Admin",
};

/** From Microsoft's list of built-in roles. The ids are the same in every tenant. Other names are looked up. */
const BUILT_IN = new Map(
  Object.entries({
    [NETWORK_ROLE]: "4d97b98b-1d4f-4787-a291-c67834d212e7",
    [ADMIN_ROLE]: "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b",
    [CLUSTER_USER_ROLE]: "4abbcc35-e782-43d8-92c5-2d3f1bd2253f",
    [USER_ROLES.view]: "7f6c6a51-bcf8-42ba-9220-52d62157d7db",
    [USER_ROLES.edit]: "a7ffa36f-339b-4b5c-8bdf-e2c188b2c0eb",
    [USER_ROLES.admin]: "3498e952-d568-435e-9b2c-8d77e338d7f7",
    "Managed Identity Operator": "f1a07417-d97a-45cb-824c-7a7467783830",
    "Key Vault Crypto User": "12338af0-0e69-4776-bea7-57ae8d297424",
    "Key Vault Contributor": "f25e0fa2-a7c8-4377-a976-54943a77a395",
    [PRIVATE_DNS_ROLE]: "b12aa53e-6015-4669-85d0-8515ebb3ae7f",
    Reader: "acdd72a7-3385-48ef-bd42-f606fba81ae7",
    Contributor: "b24988ac-6180-42a0-ab88-20f7382dd24c",
    AcrPull: "7f951dda-4ed3-4680-a7ca-43fe172d538d",
    "DNS Zone Contributor": "befefa01-2a29-4197-83a8-272ff33ce314",
    "Key Vault Secrets User": "4633458b-17de-408a-b874-0445c86b69e6",
    "Storage Blob Data Reader": "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1",
    "Storage Blob Data Contributor": "ba92f5b4-2d11-453d-a403-e96b0029c9fe",
  }).map(([name, guid]) => [name.toLowerCase(), guid]),
);

/** For a role written as a built-in name, a GUID or a definition's id. */
export function knownRoleId(role: string): string | undefined {
  const guid = BUILT_IN.get(role.toLowerCase()) ?? role.replace(/^\/.*\/roleDefinitions\//i, "");
  return GUID.test(guid) ? `/providers/Microsoft.Authorization/roleDefinitions/${guid}` : undefined;
}

/** Reads "ROLE" or "ROLE on SCOPE". Without a scope, the role holds in the cluster's resource group. */
export function readPolicy(policy: string): { role: string; scope?: string } {
  const [, role = policy.trim(), scope] = /^(.+?)\s+on\s+(\/subscriptions\/\S+?)\/?$/i.exec(policy.trim()) ?? [];
  return { role, scope };
}

const roleOf = (role: string, principalId: Input<string>, { roleIds }: Facts) => ({
  roleName: role,
  roleDefinitionId: knownRoleId(role) ?? roleIds.get(role),
  principalId,
  principalType: "ServicePrincipal" as const,
});

/** `path` is that of the list in the file. */
export const policyGrants = (
  prefix: string,
  policies: string[],
  principalId: Input<string>,
  facts: Facts,
  path: string,
) =>
  policies.map((policy, at) => {
    const { role, scope } = readPolicy(policy);
    return declare(
      roleAssignment,
      `${prefix}-${shortHash(`${role} ${scope ?? ""}`.toLowerCase(), 6)}`,
      { parent: scope, ...roleOf(role, principalId, facts) },
      { sources: { roleDefinitionId: `${path}[${at}]` } },
    );
  });

/** external-dns lists the zones of one group, and may write in those that are named. */
function zoneGrants(prefix: string, principalId: Input<string>, facts: Facts): Resource[] {
  const on = (label: string, parent: string, role: string) =>
    declare(roleAssignment, `${prefix}-${label}`, { parent, ...roleOf(role, principalId, facts) });
  return [...facts.dnsZones].flatMap(([domain, id]) => [
    on("zones", groupIdIn(id), "Reader"),
    on(`zone-${shortHash(domain, 6)}`, id, "DNS Zone Contributor"),
  ]);
}

/** The audience of the tokens that AKS's webhook gives to pods, in every cloud. */
const AUDIENCE = "api://AzureADTokenExchange";

/** For each service account: an identity, the trust in the cluster's tokens, and its roles. */
export function workloadIdentities(spec: AksSpec, facts: Facts, issuer: Ref<string>, after: Resource[]): Resource[] {
  return identitiesOf(spec).flatMap((each, index) => {
    const name = identityName(spec.name, each);
    const own = declare(
      identity,
      name,
      { location: spec.region, tags: spec.tags },
      { after, sources: { location: "region" } },
    );
    const subject = `system:serviceaccount:${each.namespace}:${each.serviceAccount}`;
    const trust = declare(federatedCredential, name, {
      parent: ref(own, "id"),
      issuer,
      subject,
      audiences: [AUDIENCE],
    });
    const principalId = ref(own, "principalId");
    const grants = [
      ...policyGrants(name, each.policies, principalId, facts, `identities[${index}].policies`),
      ...(index === spec.identities.length ? zoneGrants(name, principalId, facts) : []),
    ];
    return [own, trust, ...new Map(grants.map((grant) => [grant.name, grant])).values()];
  });
}
