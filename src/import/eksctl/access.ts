import { type Draft, distinct } from "../draft.ts";
import { agreed, type Setting } from "../setting.ts";

const ROLES = { AmazonEKSViewPolicy: "view", AmazonEKSEditPolicy: "edit", AmazonEKSAdminPolicy: "admin" } as const;

interface Grants {
  admins: unknown[];
  users: unknown[];
}

function ownName(name: Setting): void {
  const message = "users are known in Kubernetes by their IAM ARN, and by no name of their own";
  name.differs(message, "make RoleBindings that name a user name a group instead, and list it in the user's groups");
}

function addEntry(entry: Setting, { admins, users }: Grants): void {
  // Entries of other types are for nodes, and stay unread.
  if (entry.get("type").exists && !entry.get("type").choice({ STANDARD: true })) return;
  const principal = entry.get("principalARN").text();
  ownName(entry.get("kubernetesUsername"));
  const [groups, before] = [entry.get("kubernetesGroups").texts(), admins.length];
  const roles = entry
    .get("accessPolicies")
    .items()
    .flatMap((policy) => {
      const name = policy.get("policyARN").text()?.split("/").at(-1) ?? "";
      const namespaces = policy.get("accessScope.namespaces").texts();
      const isNarrow = policy.get("accessScope.type").choice({ cluster: false, namespace: true });
      if (namespaces.length === 0 && (isNarrow ?? policy.get("accessScope").exists)) {
        return policy.lose("list the user under access.users, with its namespaces", "its scope is unclear") ?? [];
      }
      const isClusterAdmin = name === "AmazonEKSClusterAdminPolicy";
      if (isClusterAdmin && namespaces.length === 0) {
        admins.push(entry.as(principal));
        return [];
      }
      const role = isClusterAdmin ? "admin" : Object.entries(ROLES).find(([each]) => each === name)?.[1];
      return role
        ? { role, namespaces }
        : (policy.lose("put the user in a group, and bind that to a role of your own") ?? []);
    });
  // An administrator may do all that another role or a group could allow.
  if (admins.length > before) return;
  for (const [index, role] of (roles.length > 0 || groups.length === 0 ? roles : [{}]).entries()) {
    users.push(entry.as({ principal, ...role, groups: index === 0 ? groups : [] }));
  }
}

/** What was in aws-auth becomes access entries. */
function addMapping(mapping: Setting, { admins, users }: Grants): void {
  const groups = mapping.get("groups").texts();
  const principal = mapping.get("arn").text();
  mapping.skip("noDuplicateARNs");
  if (!mapping.exists || (!principal && groups.length === 0 && !mapping.get("serviceName").exists)) return;
  if (!principal || groups.includes("system:nodes")) {
    mapping.lose("Slipway lets its own nodes in, and other principals by their ARN in access.admins or access.users");
  } else if (groups.includes("system:masters")) {
    mapping.skip("username");
    admins.push(mapping.as(principal));
  } else {
    ownName(mapping.get("username"));
    users.push(mapping.as({ principal, groups }));
  }
}

/** A key switches SSH on, unless `allow` says no. Before v1alpha5, these stood in the node group itself. */
export function sshOf(group: Setting) {
  const [allow, from] = [group.either("ssh.allow", "allowSSH"), group.get("ssh.sourceSecurityGroupIds")];
  const keyName = group.either("ssh.publicKeyName", "sshPublicKeyName");
  const key = group.either("ssh.publicKeyPath", "ssh.publicKey", "sshPublicKeyPath");
  if (allow.flag() ?? (keyName.exists || key.exists)) return { allow, from, keyName, key };
  for (const setting of [from, keyName, key]) setting.skip();
  return {};
}

/** Slipway has one key for all nodes. A key pair that EC2 holds is named in the pool's template instead. */
function commonKeyOf(groups: Setting[]): Draft | undefined {
  const wanted = groups.map(sshOf).filter((ssh) => ssh.allow !== undefined);
  const open = wanted.find(({ from }) => !from.exists);
  open?.allow.note(
    "port 22 of the nodes stays closed, where eksctl opens it",
    "list who may reach it in the pool's ingress",
    true,
  );
  const keys = wanted.filter(({ keyName }) => !keyName.exists).map(({ key }) => key);
  return keys.length > 0 ? { publicKey: agreed(keys, "access.ssh.publicKey") ?? "~/.ssh/id_rsa.pub" } : undefined;
}

/** Port 22 opens only to the security groups that the file names. */
export function sshIngressOf(group: Setting): unknown[] {
  const { from } = sshOf(group);
  return from?.exists ? [{ port: 22, from }] : [];
}

export function accessOf(cluster: Setting, groups: Setting[]): Draft {
  const config = cluster.get("accessConfig");
  config.skipIf({ bootstrapClusterCreatorAdminPermissions: true, authenticationMode: "API" });
  const mode = config.get("authenticationMode");
  if (/CONFIG_MAP$/.test(mode.peek() ?? "")) {
    mode.differs("access is by access entries, and not by aws-auth", "list everyone in access.admins or access.users");
  }
  const creator = config.get("bootstrapClusterCreatorAdminPermissions");
  if (creator.isUnread && creator.flag() === false) {
    const message = "whoever runs `slipway apply` is an administrator, since it installs add-ons and drains nodes";
    creator.differs(message, "apply with a role that is meant for it");
  }
  const grants: Grants = { admins: [], users: [] };
  for (const entry of config.get("accessEntries").items()) addEntry(entry, grants);
  for (const mapping of cluster.get("iamIdentityMappings").items()) addMapping(mapping, grants);
  return { ssh: commonKeyOf(groups), admins: distinct(grants.admins), users: distinct(grants.users) };
}
