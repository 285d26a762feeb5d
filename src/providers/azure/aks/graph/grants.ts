import { declare } from "../../../../core/engine/kind.ts";
import type { Input, Ref, Resource } from "../../../../core/engine/resource.ts";
import { shortHash } from "../../../../core/util/names.ts";
import { valueAt } from "../../kinds/fields.ts";
import { type PrincipalType, roleAssignment } from "../../kinds/role-assignment.ts";
import type { AksSpec } from "../fields.ts";
import { type Facts, networkScopesOf } from "./facts.ts";
import {
  CLUSTER_USER_ROLE,
  knownRoleId,
  NETWORK_ROLE,
  PRIVATE_DNS_ROLE,
  policyGrants,
  USER_ROLES,
} from "./identities.ts";

export const grant = (
  name: string,
  roleName: string,
  parent: Input<string>,
  principalId: Input<string>,
  principalType?: PrincipalType,
  namespace?: string,
) =>
  declare(roleAssignment, name, {
    parent,
    namespace,
    roleName,
    roleDefinitionId: knownRoleId(roleName),
    principalId,
    principalType,
  });

const distinct = (grants: Resource[]) => [...new Map(grants.map((each) => [each.name, each])).values()];

const BALANCER = "networkProfile.loadBalancerProfile";

/** The addresses and the DNS zone that passed members name. */
function rolesOnPassed({ azure, pools }: AksSpec) {
  const ofCluster = (member: string) => [valueAt(azure.cluster ?? {}, member), `azure.cluster.properties.${member}`];
  const named = [
    [NETWORK_ROLE, ...ofCluster(`${BALANCER}.outboundIPs.publicIPs`)],
    [NETWORK_ROLE, ...ofCluster(`${BALANCER}.outboundIPPrefixes.publicIPPrefixes`)],
    [PRIVATE_DNS_ROLE, ...ofCluster("apiServerAccessProfile.privateDNSZone")],
    ...pools.map((pool, index) => [
      NETWORK_ROLE,
      valueAt(pool.azure.agentPool ?? {}, "nodePublicIPPrefixID"),
      `pools[${index}].azure.agentPool.properties.nodePublicIPPrefixID`,
    ]),
  ] as [role: string, value: unknown, path: string][];
  const needs = named.flatMap(([role, value, path]) =>
    [value]
      .flat()
      .map((each) => `${Object(each).id ?? each}`)
      .filter((id) => /^\/subscriptions\//i.test(id))
      .map((scope) => ({ label: `uses-${shortHash(scope.toLowerCase(), 6)}`, role, scope, path })),
  );
  return [...new Map(needs.map((need) => [need.label, need])).values()];
}

/** The user's things other than a network on which the cluster's identity needs a role, by the assignment's label. */
export function rolesOnOwnThings(spec: AksSpec, vaultId?: string) {
  const { azure, encryption } = spec;
  const access = valueAt(azure.cluster ?? {}, "securityProfile.azureKeyVaultKms.keyVaultNetworkAccess");
  return [
    {
      label: "kubelet",
      role: "Managed Identity Operator",
      scope: azure.kubeletIdentity,
      path: "azure.kubeletIdentity",
    },
    { label: "disks-key", role: "Reader", scope: encryption.disks, path: "encryption.disks" },
    { label: "secrets-key", role: "Key Vault Crypto User", scope: vaultId, path: "encryption.secrets" },
    // AKS makes a private link to such a vault.
    {
      label: "secrets-link",
      role: "Key Vault Contributor",
      scope: access === "Private" ? vaultId : undefined,
      path: "encryption.secrets",
    },
    ...rolesOnPassed(spec),
  ].flatMap(({ scope, ...need }) => (scope ? { ...need, scope } : []));
}

/** Each user may fetch the cluster's address, and has a role in the cluster or in each of its namespaces. */
export const userGrants = ({ name, access }: AksSpec, clusterId: Ref<string>): Resource[] =>
  distinct(
    access.users.flatMap(({ principal, role = "view", namespaces = [undefined] }) => {
      const who = principal.toLowerCase();
      const prefix = `${name}-user-${who}`;
      return [
        grant(prefix, CLUSTER_USER_ROLE, clusterId, who),
        ...namespaces.map((namespace) =>
          grant(
            `${prefix}-${role}${namespace ? `-in-${namespace}` : ""}`,
            USER_ROLES[role],
            clusterId,
            who,
            undefined,
            namespace,
          ),
        ),
      ];
    }),
  );

/** All pools share the kubelet's identity. On a cluster with a service principal, that is the kubelet's too. */
export const kubeletGrants = (spec: AksSpec, facts: Facts, kubeletId: Ref<string>): Resource[] =>
  distinct(
    spec.pools.flatMap(({ policies }, index) =>
      policyGrants(
        `${spec.name}-nodes`,
        policies,
        spec.azure.servicePrincipal?.objectId ?? kubeletId,
        facts,
        `pools[${index}].policies`,
      ),
    ),
  );

/** The end of the name of the cluster's role assignment on a part of the user's network. */
export function networkLabel(spec: AksSpec, id: string): string {
  if (/\/routeTables\//i.test(id)) return "routes";
  return id === networkScopesOf(spec)[0] ? "network" : `subnet-${shortHash(id.toLowerCase(), 6)}`;
}
