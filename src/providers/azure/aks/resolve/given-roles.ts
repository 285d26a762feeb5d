import { isExported, type Live, liveOf } from "../../../../core/engine/observe.ts";
import { keyOf, type Resource, resolve } from "../../../../core/engine/resource.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Finding } from "../../../../core/util/error.ts";
import type { Azure } from "../../client/azure.ts";
import { unlessStatus } from "../../client/errors.ts";
import { alike } from "../../kinds/fields.ts";
import { parentOf } from "../../kinds/kind.ts";
import { grantsAt, nameOf, roleAssignment, roleGuid } from "../../kinds/role-assignment.ts";

/**
 * The assignments of the graph that someone else has made already, as `az aks update --attach-acr` and an adopted
 * cluster's old owner do. Azure refuses a second of the same role, principal and scope.
 */
export function givenByOthers(azure: Azure, graph: Resource[], observed: readonly Live[]) {
  const coming = graph.filter(
    ({ kind, name }) =>
      kind === roleAssignment.name && !liveOf(observed, roleAssignment).some((each) => each.name === name),
  );
  return gather(coming, async (resource) => {
    const props = resolve(resource.props, ({ resource: key, output }) =>
      Reflect.get(observed.find((each) => keyOf(each) === key)?.outputs ?? {}, output),
    ) as Record<string, string | undefined>;
    const { principalId, roleName, roleDefinitionId, namespace } = props;
    const outer = resource.props.parent ? props.parent : azure.groupId;
    if (!outer || !principalId) return undefined;
    const scope = namespace ? `${outer}/namespaces/${namespace}` : outer;
    const held = (await grantsAt(azure, scope, principalId).catch(unlessStatus(403))) ?? [];
    const given = held.find(
      (each) =>
        alike(each.properties.principalId, principalId) &&
        alike(parentOf(each.id), scope) &&
        roleGuid(each.properties.roleDefinitionId) === roleGuid(roleDefinitionId),
    );
    if (!given) return undefined;
    const key = keyOf(resource);
    // An export does not note the scopes outside the group, so its own assignments there are found only here.
    if (nameOf(azure, given) !== undefined) return isExported(observed) ? { key, findings: [] } : undefined;
    const finding: Finding = {
      rule: "role-given-already",
      severity: "warning",
      message: `someone else has given ${principalId} the role ${roleName} on ${scope}, so it stays if it leaves the file`,
      fix: "for Slipway to own it, delete that assignment and apply again",
    };
    return { key, findings: [finding] };
  });
}

export const without = (graph: Resource[], keys: string[]): Resource[] =>
  graph
    .filter((each) => !keys.includes(keyOf(each)))
    .map((each) => ({ ...each, after: each.after.filter((key) => !keys.includes(key)) }));
