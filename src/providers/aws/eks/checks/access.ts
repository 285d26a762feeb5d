import { poolsOf, rule, withPaths } from "../../../../core/checks/rule.ts";
import type { EksSpec } from "../fields.ts";
import { addonOf, hasNoRights, usesIrsa } from "../service-accounts.ts";

const identities = rule(
  {
    "addon-identity-clash":
      "`identities` gives policies to the service account of a built-in add-on, which has a role already",
    "reserved-identity": "An identity gives policies to the CNI's service account, which has a role already",
    "empty-identity":
      "An identity has neither policies nor a role, and is not just there to give an add-on `method: irsa`",
  },
  function* (spec: EksSpec) {
    for (const [identity, at] of withPaths(spec.identities, "identities")) {
      const { addon, path: seeAlso, isBuiltIn } = addonOf(spec, identity) ?? {};
      const account = `${identity.namespace}/${identity.serviceAccount}`;
      if (hasNoRights(identity) && !(addon && usesIrsa(identity) && !identity.tags)) {
        const message = `${account} is given no policies and no role`;
        const fix = addon ? "write only its name and `method: irsa`, or remove it" : "add `policies` or `role`";
        yield { rule: "empty-identity", path: at, uses: ["addons", `${at}.policies`, `${at}.role`], message, fix };
      }
      if (!isBuiltIn || identity.policies.length === 0) continue;
      const path = `${at}.serviceAccount`;
      const fix =
        "remove this identity; or, in place of its policies, give it a `role` of your own or just `method: irsa`";
      if (seeAlso) {
        const message = `${account} gets its role from the add-on ${addon}`;
        yield { rule: "addon-identity-clash", path, message, fix, seeAlso };
      } else {
        const message = "Slipway gives the CNI its identity, and a service account can have only one";
        yield { rule: "reserved-identity", path, message, fix };
      }
    }
  },
);

const users = rule(
  {
    "invalid-user":
      "A user is an administrator or a node's role too, has namespaces and no role, or is in a group that Kubernetes keeps for itself",
  },
  function* (spec: EksSpec) {
    const invalid = (path: string, message: string, fix: string) => ({
      rule: "invalid-user" as const,
      path,
      message,
      fix,
    });
    for (const [{ principal, role, namespaces, groups = [] }, at] of withPaths(spec.access.users, "access.users")) {
      if (spec.access.admins.includes(principal)) {
        yield invalid(
          `${at}.principal`,
          "this principal is in access.admins too, and so may do everything",
          "remove it from one of the two",
        );
      }
      if (namespaces && !role) {
        yield invalid(
          `${at}.namespaces`,
          "namespaces say where a role holds, and this user has none",
          "add `role: view`, or bind the groups in those namespaces",
        );
      }
      for (const [group, path] of withPaths(groups, `${at}.groups`)) {
        if (!group.startsWith("system:")) continue;
        const fix = group === "system:masters" ? "list the principal under access.admins" : "use a group of your own";
        yield invalid(path, 'EKS puts no user in a group that starts with "system:"', fix);
      }
    }
  },
);

const nodeRoles = rule(
  {
    "node-role": "A pool shares a role of your own with another kind of node or with a person",
  },
  function* (spec: EksSpec) {
    const people = [...spec.access.admins, ...spec.access.users.map(({ principal }) => principal)];
    for (const [{ role, managed, os }, at] of poolsOf(spec)) {
      if (!role) continue;
      const finding = { rule: "node-role", path: `${at}.role` } as const;
      const first = spec.pools.find((pool) => pool.role === role);
      if (people.includes(role)) {
        yield {
          ...finding,
          message: "a role can have only one access entry, and this role already has one as an administrator or a user",
          fix: "give the nodes another role",
        };
      } else if (first && (first.managed !== managed || (first.os === "windows") !== (os === "windows"))) {
        const message = `the pool ${first.name} has this role, and its one access entry cannot serve both Linux and Windows, or both managed nodes and others`;
        yield { ...finding, message, fix: "give this pool another role" };
      }
    }
  },
);

export const ACCESS_RULES = { identities, users, nodeRoles };
