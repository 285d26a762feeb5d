import {
  AddRoleToInstanceProfileCommand,
  CreateInstanceProfileCommand,
  DeleteInstanceProfileCommand,
  GetInstanceProfileCommand,
  type InstanceProfile,
  paginateListInstanceProfiles,
  RemoveRoleFromInstanceProfileCommand,
  TagInstanceProfileCommand,
  UntagInstanceProfileCommand,
} from "@aws-sdk/client-iam";
import { DISRUPTS_IF_REMOVED } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { fromList, type Tags, toList } from "../../client/tags.ts";
import { PASS_ROLE } from "../../permissions/grants.ts";
import { madeAlready, taggedKind } from "../kind.ts";
import { iamPath } from "./policy.ts";
import { rightsOf } from "./policy-attachment.ts";
import { IAM_LAG, roleId } from "./role.ts";

export const profileId = (name: string | undefined): string => `instance-profile/${name}`;

export const getProfile = async ({ iam }: Aws, InstanceProfileName: string | undefined) =>
  (await iam.send(new GetInstanceProfileCommand({ InstanceProfileName })).catch(unlessAbsent))?.InstanceProfile;

/** A profile holds one role at most. It is read again, since a call whose reply was lost may have changed it. */
export async function setRole(aws: Aws, InstanceProfileName: string, RoleName: string | undefined): Promise<void> {
  const present = (await getProfile(aws, InstanceProfileName))?.Roles?.[0]?.RoleName;
  if (present === RoleName) return;
  if (present) {
    const request = new RemoveRoleFromInstanceProfileCommand({ InstanceProfileName, RoleName: present });
    await aws.iam.send(request).catch(unlessAbsent);
  }
  if (RoleName) await aws.iam.send(new AddRoleToInstanceProfileCommand({ InstanceProfileName, RoleName }));
}

export const instanceProfile = taggedKind<Partial<InstanceProfile>, { role: string; tags: Tags }, { name: string }>({
  name: "aws.instance-profile",
  seconds: 8,
  fields: { role: "update" },
  usage: FREE,
  permissions: {
    always: [["anywhere", "iam", "ListInstanceProfiles GetInstanceProfile"]],
    create: [["iam", "iam", "CreateInstanceProfile TagInstanceProfile AddRoleToInstanceProfile"], ...PASS_ROLE],
    later: [["iam", "iam", "UntagInstanceProfile RemoveRoleFromInstanceProfile DeleteInstanceProfile"]],
  },
  risks: DISRUPTS_IF_REMOVED,
  twoSteps: true,
  tolerates: [...IAM_LAG, madeAlready(/^LimitExceeded.*InstanceSessionsPerInstanceProfile/)],
  tagger: ({ iam }, { name: InstanceProfileName }) => ({
    set: (tags) => iam.send(new TagInstanceProfileCommand({ InstanceProfileName, Tags: toList(tags) })),
    remove: (TagKeys) => iam.send(new UntagInstanceProfileCommand({ InstanceProfileName, TagKeys })),
  }),
  async list(aws) {
    const pages = paginateListInstanceProfiles({ client: aws.iam }, { PathPrefix: iamPath(aws) });
    return gather(await allPages(pages, (page) => page.InstanceProfiles), (each) =>
      getProfile(aws, each.InstanceProfileName),
    );
  },
  holder: (aws, name) => getProfile(aws, name).then((found) => found && fromList(found.Tags)),
  read({ InstanceProfileName: name = "", Roles, Tags }) {
    const role = Roles?.[0]?.RoleName;
    const uses = [roleId(role), rightsOf(role)];
    return { id: profileId(name), props: { role, tags: fromList(Tags) }, outputs: { name }, uses };
  },
  async create(aws, _props, { name, tags }) {
    const request = { InstanceProfileName: name, Path: iamPath(aws), Tags: toList(tags) };
    return (await aws.iam.send(new CreateInstanceProfileCommand(request))).InstanceProfile ?? {};
  },
  async update(aws, { name }, { role }) {
    await setRole(aws, name, role);
  },
  async delete(aws, { name }) {
    await setRole(aws, name, undefined);
    await aws.iam.send(new DeleteInstanceProfileCommand({ InstanceProfileName: name })).catch(unlessAbsent);
  },
});
