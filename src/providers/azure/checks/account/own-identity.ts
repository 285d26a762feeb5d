import { coming } from "../../../../core/checks/account.ts";
import { networkScopesOf, SUBNET_PATH } from "../../aks/graph/facts.ts";
import { rolesOnOwnThings } from "../../aks/graph/grants.ts";
import { knownRoleId, NETWORK_ROLE } from "../../aks/graph/identities.ts";
import { identityIds } from "../../aks/resolve/own-things.ts";
import { cluster } from "../../kinds/cluster.ts";
import { pool } from "../../kinds/pool.ts";
import { grantsAt, roleGuid } from "../../kinds/role-assignment.ts";
import type { AzureRule } from "./rule.ts";

const READER = roleGuid(knownRoleId("Reader"));

export const ownIdentityRoles: AzureRule = {
  id: "identity-lacks-role",
  description:
    "The identity in `controlPlane.role` has no role on your subnet, kubelet identity, disk encryption set, addresses or private DNS zone",
  looksAt: "the roles of the cluster's identity",
  async *check({ client, spec, diff }) {
    const { role: id } = spec.managedControlPlane;
    const ids = coming(diff, pool).length > 0 && (await identityIds(client, id, "controlPlane.role"));
    if (!ids) return;
    const needs = [
      ...networkScopesOf(spec).map((scope) => ({ role: NETWORK_ROLE, scope, path: SUBNET_PATH })),
      ...rolesOnOwnThings(spec),
    ];
    yield needs.map(async ({ role, scope, path }) => {
      const held = (await grantsAt(client, scope, ids.principalId)).map((each) =>
        roleGuid(each.properties.roleDefinitionId),
      );
      // Any role that is more than a reader's may be a custom one that does.
      if (held.some((each) => role === "Reader" || each !== READER)) return undefined;
      return {
        path,
        message: `the cluster's identity needs ${role} on ${scope}, and Slipway gives an identity of yours no role`,
        fix: `have its owner run \`az role assignment create --assignee ${ids.principalId} --role "${role}" --scope ${scope}\``,
        // Its nodes run, so it may get by without.
        ...(coming(diff, cluster).length === 0 && { severity: "warning" as const }),
      };
    });
  },
};
