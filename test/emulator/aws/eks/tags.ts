import type { Aws } from "../aws.ts";
import { fail } from "../error.ts";
import { layer } from "../rule.ts";
import { clusters } from "./state.ts";

type Tags = Record<string, string> | undefined;

function tagsOf(aws: Aws, arn: string | undefined): Record<string, string> {
  const all = [...clusters(aws).values()].flatMap((stored): [string | undefined, Tags][] => [
    [stored.cluster.arn, stored.cluster.tags],
    ...[...stored.nodegroups.values()].map(({ nodegroup }): [string | undefined, Tags] => [
      nodegroup.nodegroupArn,
      nodegroup.tags,
    ]),
    ...[...stored.addons.values()].map(({ addon }): [string | undefined, Tags] => [addon.addonArn, addon.tags]),
    ...[...stored.accessEntries.values()].map(({ entry }): [string | undefined, Tags] => [
      entry.accessEntryArn,
      entry.tags,
    ]),
    ...[...stored.fargateProfiles.values()].map((each): [string | undefined, Tags] => [
      each.fargateProfileArn,
      each.tags,
    ]),
    ...[...stored.podIdentities.values()].map((each): [string | undefined, Tags] => [each.associationArn, each.tags]),
  ]);
  return new Map(all).get(arn) ?? fail("NotFoundException", `No resource found for ${arn}`, 404);
}

export const eksTags = layer("eks", {
  ListTagsForResource: ({ resourceArn }, aws) => ({ tags: tagsOf(aws, resourceArn) }),
  TagResource({ resourceArn, tags }, aws) {
    const current = tagsOf(aws, resourceArn);
    if (Object.keys({ ...current, ...tags }).length > 50)
      fail("BadRequestException", "A resource can have at most 50 tags.");
    Object.assign(current, tags);
    return {};
  },
  UntagResource({ resourceArn, tagKeys = [] }, aws) {
    const current = tagsOf(aws, resourceArn);
    for (const key of tagKeys) delete current[key];
    return {};
  },
});
