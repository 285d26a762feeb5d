import { z } from "zod";
import { CALLER, PEOPLE, TENANT } from "../account.ts";
import type { Arm } from "../arm.ts";
import { fail, notModelled } from "../error.ts";
import type { Handler, Kind } from "../kind.ts";
import { page, readBody } from "../request.ts";
import { isWithin, nameOf, same, TYPES } from "../resource.ts";
import { definitionId, permissionsOf, type Role, roleOf } from "./role-definitions.ts";

const SENT = z.looseObject({
  roleDefinitionId: z.string(),
  principalId: z.string(),
  principalType: z.enum(["User", "Group", "ServicePrincipal", "ForeignGroup", "Device"]).optional(),
});
type Assignment = z.infer<typeof SENT> & { scope: string };

const isGuid = (text: string) => z.guid().safeParse(text).success;

function rolesAt(arm: Arm, principalId: string | undefined, scope: string): Role[] {
  return arm
    .all<Assignment>(TYPES.roleAssignment)
    .filter(({ properties }) => same(properties.principalId, principalId) && isWithin(scope, properties.scope))
    .map(({ properties }) => roleOf(properties.roleDefinitionId));
}

export function may(arm: Arm, principalId: string | undefined, action: string, scope: string): boolean {
  const matches = (pattern: string) => new RegExp(`^${pattern.replaceAll("*", ".*")}$`, "i").test(action);
  return rolesAt(arm, principalId, scope).some((role) => role.actions.some(matches) && !role.notActions.some(matches));
}

export const permissions: Handler = (arm, request) =>
  page(arm, request, rolesAt(arm, CALLER.objectId, request.scope).map(permissionsOf));

function checkPrincipal(arm: Arm, { principalId, principalType }: z.infer<typeof SENT>): void {
  if (!isGuid(principalId)) fail("InvalidPrincipalId", `The principal ID '${principalId}' is not a GUID.`);
  const isKnown = arm.replicated.has(principalId) || arm.servicePrincipals.some((p) => same(p.objectId, principalId));
  if (!isKnown && !principalType && !(principalId in PEOPLE)) {
    fail("PrincipalNotFound", `Principal ${principalId} does not exist in the directory ${TENANT}.`);
  }
  if (isKnown && principalType && principalType !== "ServicePrincipal") {
    fail("UnmatchedPrincipalType", `The principal ${principalId} is a ServicePrincipal, not a ${principalType}.`);
  }
}

export const roleAssignments: Kind<Assignment> = {
  type: TYPES.roleAssignment,
  missing: "RoleAssignmentNotFound",
  put(arm, { id, scope, body }, existing) {
    const sent = readBody(z.object({ properties: SENT }), body).properties;
    const name = nameOf(id);
    if (!isGuid(name)) fail("InvalidRoleAssignmentId", `The role assignment ID '${name}' must be a GUID.`);
    checkPrincipal(arm, sent);
    const roleDefinitionId = definitionId(scope, roleOf(sent.roleDefinitionId));
    const properties: Assignment = {
      principalType: PEOPLE[sent.principalId as keyof typeof PEOPLE] ?? "ServicePrincipal",
      ...sent,
      roleDefinitionId,
      scope,
    };
    const grant = (each: Assignment) => [each.principalId, each.roleDefinitionId, each.scope];
    const all = arm.all<Assignment>(TYPES.roleAssignment);
    if (all.some((each) => same(each.name, name) && !same(grant(each.properties), grant(properties)))) {
      fail(
        "RoleAssignmentUpdateNotPermitted",
        "Tenant ID, application ID, principal ID, and scope are not allowed to be updated.",
      );
    }
    if (all.some((each) => each !== existing && same(grant(each.properties), grant(properties)))) {
      fail("RoleAssignmentExists", "The role assignment already exists.", 409);
    }
    if (!existing && all.length >= arm.limit("roles", 4000)) {
      fail("RoleAssignmentLimitExceeded", "No more role assignments can be created.");
    }
    arm.save({ id, name, type: TYPES.roleAssignment, properties });
    return { status: 201 };
  },
  remove(arm, _, assignment) {
    arm.remove(assignment.id);
    return { status: 200, body: assignment };
  },
  /** Those at, above and below the scope. `atScope()` leaves out those below. */
  list(arm, { scope, url }) {
    const filter = url.searchParams.get("$filter") ?? "";
    const principal = /(?:principalId eq |assignedTo\()'([^']+)'/i.exec(filter)?.[1];
    const atScope = filter.includes("atScope()");
    if (filter && !principal && !atScope) notModelled(`the filter ${filter}`);
    return arm
      .all<Assignment>(TYPES.roleAssignment)
      .filter((each) => arm.isListed(each) && (!principal || same(each.properties.principalId, principal)))
      .filter(({ properties: p }) => isWithin(scope, p.scope) || (!atScope && isWithin(p.scope, scope)));
  },
};
