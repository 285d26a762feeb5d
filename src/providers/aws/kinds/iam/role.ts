import {
  CreateRoleCommand,
  DeleteRoleCommand,
  DeleteRolePermissionsBoundaryCommand,
  GetRoleCommand,
  PutRolePermissionsBoundaryCommand,
  paginateListInstanceProfiles,
  paginateListRoles,
  RemoveRoleFromInstanceProfileCommand,
  type Role,
  TagRoleCommand,
  UntagRoleCommand,
  UpdateAssumeRolePolicyCommand,
} from "@aws-sdk/client-iam";
import { risksWhere } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { oncePerLook } from "../../../../core/util/look.ts";
import type { Aws } from "../../client/aws.ts";
import { replied, unlessAbsent, unlessUnasked } from "../../client/errors.ts";
import { allPages, shared } from "../../client/reading.ts";
import { fromList, ownership, type Tags, toList } from "../../client/tags.ts";
import { madeAlready, type Tolerance, taggedKind } from "../kind.ts";
import { iamPath, POLICY, type Policy, parsePolicy, withIssuer } from "./policy.ts";

/** The caller as IAM names it. A session's ARN leaves out its role's path. Undefined for a federated user. */
export async function callerPrincipal(aws: Aws): Promise<string | undefined> {
  const [, role] = /:assumed-role\/([^/]+)/.exec(aws.caller) ?? [];
  if (role) return (await getRole(aws, role))?.Arn;
  return aws.caller.includes(":iam::") ? aws.caller : undefined;
}

interface Props {
  trust: Policy;
  boundary?: string;
  tags: Tags;
}

/** A new role or profile is unknown for some seconds, even to IAM. A missing policy is missing for good. */
export const IAM_LAG: Tolerance[] = [
  [/^NoSuchEntity\w*: (?!.*\bPolicy\b)/, 60],
  [/^(DeleteConflict|ConcurrentModification)/, 60],
  madeAlready(/^EntityAlreadyExists/),
];

/** From its name or its ARN. */
export const roleId = (role = ""): string => `role/${role.split("/").at(-1)}`;

export const getRole = oncePerLook(
  async ({ iam }: Aws, RoleName: string | undefined) =>
    (await iam.send(new GetRoleCommand({ RoleName })).catch(unlessAbsent))?.Role,
);

/** The roles that may be the cluster's. Only their tags tell. */
export const rolesOnPath = oncePerLook((aws: Aws) =>
  allPages(paginateListRoles({ client: aws.iam }, { PathPrefix: iamPath(aws) }), (page) => page.Roles),
);

/** Lists leave out tags, so each role is asked for. */
export const listRoles = shared(async (aws) => {
  const roles = await gather(await rolesOnPath(aws), ({ RoleName }) => getRole(aws, RoleName));
  return roles.filter(({ Tags }) => ownership(aws, fromList(Tags)));
});

const IN_A_PROFILE = /^DeleteConflict.*instance profile/;

/** Auto Mode and Karpenter make profiles for their nodes' role. EKS deletes its own only some time after its cluster. */
async function leaveProfiles({ iam }: Aws, RoleName: string): Promise<void> {
  const profiles = await allPages(paginateListInstanceProfiles({ client: iam }, {}), (page) => page.InstanceProfiles);
  for (const { InstanceProfileName = "", Path, Roles } of profiles) {
    const isControllers = InstanceProfileName.startsWith("eks") || Path?.startsWith("/karpenter/");
    if (!isControllers || Roles?.[0]?.RoleName !== RoleName) continue;
    const request = new RemoveRoleFromInstanceProfileCommand({ InstanceProfileName, RoleName });
    await iam.send(request).catch(unlessAbsent).catch(unlessUnasked);
  }
}

export const role = taggedKind<Partial<Role>, Props, { name: string; arn: string; uniqueId: string }>({
  name: "aws.role",
  seconds: 8,
  fields: {
    trust: { effect: "update", same: (wanted, live) => POLICY.same(withIssuer(wanted), live) },
    boundary: "update",
  },
  usage: FREE,
  permissions: {
    // A name that may be taken can have any path.
    always: [["anywhere", "iam", "ListRoles GetRole"]],
    create: [
      ["boundedRoles", "iam", "CreateRole"],
      ["iam", "iam", "TagRole"],
    ],
    later: [
      ["iam", "iam", "UpdateAssumeRolePolicy UntagRole DetachRolePolicy DeleteRolePolicy DeleteRole"],
      ["boundedRoles", "iam", "PutRolePermissionsBoundary"],
      ["unboundedRoles", "iam", "DeleteRolePermissionsBoundary"],
      ["ofAutoMode", "iam", "RemoveRoleFromInstanceProfile"],
    ],
  },
  risks: ({ action, live, changed }) =>
    risksWhere({ disruption: action === "delete", exposure: changed.includes("boundary") && live?.props.boundary }),
  // A new role cannot be named in another's trust for some seconds.
  tolerates: [[/^MalformedPolicyDocument.*Invalid principal/, 60], ...IAM_LAG],
  tagger: ({ iam }, { name: RoleName }) => ({
    set: (tags) => iam.send(new TagRoleCommand({ RoleName, Tags: toList(tags) })),
    remove: (TagKeys) => iam.send(new UntagRoleCommand({ RoleName, TagKeys })),
  }),
  list: listRoles,
  holder: (aws, name) => getRole(aws, name).then((found) => found && fromList(found.Tags)),
  read: ({ RoleName: name = "", Arn: arn = "", RoleId: uniqueId = "", ...rest }) => ({
    id: roleId(name),
    props: {
      trust: parsePolicy(rest.AssumeRolePolicyDocument),
      boundary: rest.PermissionsBoundary?.PermissionsBoundaryArn,
      tags: fromList(rest.Tags),
    },
    outputs: { name, arn, uniqueId },
  }),
  async create(aws, { trust, boundary }, { name, tags }) {
    const request = new CreateRoleCommand({
      RoleName: name,
      Path: iamPath(aws),
      AssumeRolePolicyDocument: JSON.stringify(withIssuer(trust)),
      PermissionsBoundary: boundary,
      Tags: toList(tags),
    });
    return (await aws.iam.send(request)).Role ?? {};
  },
  async update({ iam }, { name: RoleName }, { trust, boundary }, { changed }) {
    if (changed.includes("trust")) {
      const PolicyDocument = JSON.stringify(withIssuer(trust));
      await iam.send(new UpdateAssumeRolePolicyCommand({ RoleName, PolicyDocument }));
    }
    if (!changed.includes("boundary")) return;
    if (boundary) await iam.send(new PutRolePermissionsBoundaryCommand({ RoleName, PermissionsBoundary: boundary }));
    else await iam.send(new DeleteRolePermissionsBoundaryCommand({ RoleName })).catch(unlessAbsent);
  },
  async delete(aws, { name }) {
    const remove = () => aws.iam.send(new DeleteRoleCommand({ RoleName: name })).catch(unlessAbsent);
    await remove().catch(async (error) => {
      if (!replied(error, IN_A_PROFILE)) throw error;
      await leaveProfiles(aws, name);
      await remove();
    });
  },
});
