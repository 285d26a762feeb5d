import { declare } from "../../../../core/engine/kind.ts";
import type { Input, Ref, Resource } from "../../../../core/engine/resource.ts";
import { shortHash } from "../../../../core/util/names.ts";
import { type PrincipalType, roleAssignment } from "../../kinds/role-assignment.ts";
import type { AksSpec } from "../fields.ts";
import { type Facts, networkScopesOf } from "./facts.ts";
import { CLUSTER_USER_ROLE, knownRoleId, policyGrants, USER_ROLES } from "./identities.ts";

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

/** The user's things other than a network on which the cluster's identity needs a role, by the assignment's label. */
export function rolesOnOwnThings({ azure, encryption }: AksSpec, vaultId?: string) {
  return [
    {
      label: "kubelet",
      role: "Managed Identity Operator",
      scope: azure.kubeletIdentity,
      path: "azure.kubeletIdentity",
    },
    { label: "disks-key", role: "Reader", scope: encryption.disks, path: "encryption.disks" },
    { label: "secrets-key", role: "Key Vault Crypto User", scope: vaultId, path: "encryption.secrets" },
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
