import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { poolsOf, rule, withPaths } from "../../../../core/checks/rule.ts";
import { ACCOUNTS, needsAws } from "../../graph/addon-settings.ts";
import type { EksSpec } from "../fields.ts";
import { bringsRole } from "../service-accounts.ts";

const identities = rule(
  {
    "addon-identity-clash": "`identities` names the service account of a built-in add-on, which has a role already",
    "reserved-identity": "An identity is for the CNI's service account, which has one already",
  },
  function* (spec: EksSpec) {
    for (const [identity, at] of withPaths(spec.identities, "identities")) {
      if (bringsRole(identity)) continue;
      const { namespace, serviceAccount } = identity;
      const orBring = "or give it a `role` of your own, with Pod Identity";
      const path = `${at}.serviceAccount`;
      if (`${namespace}/${serviceAccount}` === "kube-system/aws-node" && !bringsOwnCni(spec)) {
        const message = "Slipway gives the CNI its identity, and a service account can have only one";
        yield { rule: "reserved-identity", path, message, fix: `remove this identity, ${orBring}` };
      }
      for (const [{ kind, name }, seeAlso] of withPaths(spec.addons, "addons")) {
        const own = kind === "builtIn" && needsAws(name) ? ACCOUNTS[name] : undefined;
        if (namespace !== own?.namespace || serviceAccount !== own.serviceAccount) continue;
        const message = `${namespace}/${serviceAccount} gets its role from the add-on ${name}`;
        yield {
          rule: "addon-identity-clash",
          path,
          message,
          fix: `remove this identity or the add-on, ${orBring}`,
          seeAlso,
        };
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
          message: "a role has one access entry, and this one's is a person's",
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
