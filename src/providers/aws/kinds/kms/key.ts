import {
  CancelKeyDeletionCommand,
  CreateKeyCommand,
  DescribeKeyCommand,
  EnableKeyCommand,
  type KeyMetadata,
  KMSClient,
  paginateListResourceTags,
  ScheduleKeyDeletionCommand,
  TagResourceCommand,
  UntagResourceCommand,
} from "@aws-sdk/client-kms";
import { paginateGetResources, ResourceGroupsTaggingAPIClient } from "@aws-sdk/client-resource-groups-tagging-api";
import { atCreation, risksWhere } from "../../../../core/engine/kind.ts";
import { fixed, monthly } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { type Aws, onDemand } from "../../client/aws.ts";
import { unless, unlessAbsent } from "../../client/errors.ts";
import { allPages, shared } from "../../client/reading.ts";
import { CLUSTER_TAG, type Tags } from "../../client/tags.ts";
import { type Tolerance, taggedKind } from "../kind.ts";

export const kms = onDemand(KMSClient, "kms");
const tagging = onDemand(ResourceGroupsTaggingAPIClient, "tagging");

export const aliasName = (cluster: string): string => `alias/slipway/${cluster}`;

export const KMS_LAG: Tolerance = [/^NotFoundException/, 120];

/** The least that KMS allows. */
export const DAYS_TO_DELETION = 7;

type Item = KeyMetadata & { tags?: Tags };

const listOf = (tags: Tags) => Object.entries(tags).map(([TagKey, TagValue]) => ({ TagKey, TagValue }));

async function describe(aws: Aws, KeyId: string | undefined): Promise<Item> {
  const { KeyMetadata } = await kms(aws).send(new DescribeKeyCommand({ KeyId }));
  const pages = paginateListResourceTags({ client: kms(aws) }, { KeyId: KeyMetadata?.Arn });
  const tags = await allPages(pages, (page) => page.Tags);
  return { ...(KeyMetadata as KeyMetadata), tags: Object.fromEntries(tags.map((tag) => [tag.TagKey, tag.TagValue])) };
}

/** The key that the cluster's alias names, whoever owns it. */
export const aliasedKey = shared((aws) => describe(aws, aliasName(aws.cluster)).catch(unlessAbsent));

/** KMS cannot list by tag. The tagging service can, though late: it finds the key of a run that died before the alias. */
async function list(aws: Aws): Promise<Item[]> {
  const filters = { ResourceTypeFilters: ["kms:key"], TagFilters: [{ Key: CLUSTER_TAG, Values: [aws.cluster] }] };
  const [aliased, tagged] = await Promise.all([
    aliasedKey(aws),
    allPages(paginateGetResources({ client: tagging(aws) }, filters), (page) => page.ResourceTagMappingList),
  ]);
  const others = await gather(tagged, async ({ ResourceARN }) =>
    ResourceARN === aliased?.Arn ? undefined : describe(aws, ResourceARN).catch(unlessAbsent),
  );
  // The alias goes first, so a key that is to be deleted and still has it was not given up by us.
  return [...(aliased ? [aliased] : []), ...others.filter(({ KeyState }) => KeyState !== "PendingDeletion")];
}

const METER = monthly("kms-key", { servicecode: "awskms", productFamily: "Encryption Key" }, /KMS-Keys$/);

/** A symmetric key with the default policy, which leaves it to IAM to say who may use it. */
export const key = taggedKind<Partial<Item>, { description: string; state: "Enabled"; tags: Tags }, { arn: string }>({
  name: "aws.kms-key",
  seconds: 1,
  fields: { state: "update", description: atCreation("it only names the cluster") },
  usage: () => [fixed("KMS key", METER)],
  permissions: {
    always: [
      ["anywhere", "kms", "DescribeKey ListResourceTags"],
      ["anywhere", "tag", "GetResources"],
    ],
    create: [
      ["made", "kms", "CreateKey"],
      ["madeInKms", "kms", "TagResource"],
    ],
    later: [["tagged", "kms", "TagResource UntagResource EnableKey CancelKeyDeletion ScheduleKeyDeletion"]],
  },
  duplicable: true,
  risks: ({ action }) => risksWhere({ deletion: action === "delete" }),
  tolerates: [KMS_LAG],
  tagger: (aws, { id: KeyId }) => ({
    set: (tags) => kms(aws).send(new TagResourceCommand({ KeyId, Tags: listOf(tags) })),
    remove: (TagKeys) => kms(aws).send(new UntagResourceCommand({ KeyId, TagKeys })),
  }),
  list,
  read: ({ Arn: arn = "", KeyState, tags }) => ({
    id: arn,
    props: { state: KeyState as "Enabled", tags },
    outputs: { arn },
    remark: KeyState === "Enabled" ? undefined : `it is ${KeyState}, so no node can read the cluster's keys`,
  }),
  async create(aws, { description }, { tags }) {
    const request = new CreateKeyCommand({ Description: description, Tags: listOf(tags) });
    return (await kms(aws).send(request)).KeyMetadata ?? {};
  },
  async update(aws, { id: KeyId }, _props, { changed }) {
    if (!changed.includes("state")) return;
    await kms(aws)
      .send(new CancelKeyDeletionCommand({ KeyId }))
      .catch(unless(/^KMSInvalidState/));
    await kms(aws).send(new EnableKeyCommand({ KeyId }));
  },
  async delete(aws, { id: KeyId }) {
    const request = new ScheduleKeyDeletionCommand({ KeyId, PendingWindowInDays: DAYS_TO_DELETION });
    await kms(aws)
      .send(request)
      .catch(unless(/^KMSInvalidState/))
      .catch(unlessAbsent);
  },
});
