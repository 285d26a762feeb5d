import {
  CloudWatchLogsClient,
  CreateLogGroupCommand,
  DeleteLogGroupCommand,
  ListTagsForResourceCommand,
  PutRetentionPolicyCommand,
  paginateDescribeLogGroups,
  TagResourceCommand,
  UntagResourceCommand,
} from "@aws-sdk/client-cloudwatch-logs";
import { atCreation, risksWhere } from "../../../../core/engine/kind.ts";
import { monthly, type Usage } from "../../../../core/plan/meters.ts";
import { type Aws, onDemand } from "../../client/aws.ts";
import { unless, unlessAbsent } from "../../client/errors.ts";
import { allPages, shared } from "../../client/reading.ts";
import { CLUSTER_TAG, dropped, ID_TAG, KEPT_TAG, RESOURCE_TAG, type Tagger, type Tags } from "../../client/tags.ts";
import { awaitAws, underWay } from "../../client/waiting.ts";
import { taggedKind } from "../kind.ts";
import { logGroupName } from "./names.ts";

const logs = onDemand(CloudWatchLogsClient, "logs");

export interface Retention {
  retentionDays: number;
  /** How far back the logs reach that an earlier cluster of this name left in the group. */
  earlierDays?: number;
}

interface Props extends Retention {
  tags: Tags;
}

interface Item {
  name: string;
  /** Without the ":*" that policies add. */
  arn: string;
  /** Absent: for ever. */
  retentionDays?: number;
  /** How far back its logs can reach. */
  reachDays: number;
  tags: Tags;
}

const DAY_MS = 24 * 3600 * 1000;

/** Finds the group by name, whoever owns it. */
export const describeLogGroup = shared(async (aws): Promise<Item | undefined> => {
  const name = logGroupName(aws);
  const pages = paginateDescribeLogGroups({ client: logs(aws) }, { logGroupNamePrefix: name });
  const group = (await allPages(pages, (page) => page.logGroups)).find((each) => each.logGroupName === name);
  if (!group) return undefined;
  const { retentionInDays: retentionDays, creationTime = 0 } = group;
  const arn = group.arn?.replace(/:\*$/, "") ?? "";
  const listed = await logs(aws)
    .send(new ListTagsForResourceCommand({ resourceArn: arn }))
    .catch(unlessAbsent);
  const reachDays = retentionDays ?? Math.ceil((Date.now() - creationTime) / DAY_MS);
  return listed && { name, arn, retentionDays, reachDays, tags: listed.tags ?? {} };
});

const taggerOf = (aws: Aws, resourceArn: string): Tagger => ({
  set: (tags) => logs(aws).send(new TagResourceCommand({ resourceArn, tags })),
  remove: (tagKeys) => logs(aws).send(new UntagResourceCommand({ resourceArn, tagKeys })),
});

/** The mark comes first, so that the group is at no instant nobody's. */
export async function keepLogGroup(aws: Aws, arn: string, mark: string): Promise<void> {
  const { set, remove } = taggerOf(aws, arn);
  await set({ [KEPT_TAG]: mark })
    .then(() => remove([CLUSTER_TAG, RESOURCE_TAG, ID_TAG]))
    .catch(unlessAbsent);
}

export async function deleteLogGroup(aws: Aws): Promise<void> {
  await logs(aws)
    .send(new DeleteLogGroupCommand({ logGroupName: logGroupName(aws) }))
    .catch(unlessAbsent);
}

/** A guess, since no price list knows how busy an API is. */
const QUIET_GIB_A_MONTH = 20;

const INGESTION = monthly(
  "logs-ingestion",
  { servicecode: "AmazonCloudWatch", productFamily: "Data Payload" },
  /DataProcessing-Bytes$/,
);

const USAGE: Usage = {
  item: "control-plane logs",
  meters: [INGESTION],
  min: QUIET_GIB_A_MONTH,
  max: QUIET_GIB_A_MONTH,
  unit: "GiB",
  note: "billed by volume; the quantity is an estimate for a quiet cluster",
};

/** Where the control plane's logs go. `destroy` leaves it to the steps of ../../kept-logs.ts. */
export const logGroup = taggedKind<Item, Props, { name: string; arn: string; reachDays: number }>({
  name: "aws.log-group",
  seconds: 1,
  rare: true,
  fields: { retentionDays: "update", earlierDays: atCreation("it only tells what a new retention would delete") },
  usage: (_, { spec }) => ((spec as { logs?: { types?: string[] } }).logs?.types?.length === 0 ? [] : [USAGE]),
  permissions: {
    // It stays when a file turns its logs off.
    unseenOffline: true,
    always: [
      ["anywhere", "logs", "DescribeLogGroups"],
      ["logGroup", "logs", "ListTagsForResource"],
    ],
    create: [["logGroup", "logs", "CreateLogGroup TagResource PutRetentionPolicy"]],
    later: [["logGroup", "logs", "UntagResource DeleteLogGroup"]],
  },
  twoSteps: true,
  risks({ action, live, wanted: { retentionDays = 0, earlierDays = 0 } }) {
    return risksWhere({ deletion: action === "delete" || retentionDays < (live?.outputs.reachDays ?? earlierDays) });
  },
  tolerates: [[/^(OperationAborted|ResourceNotFound)/, 60]],
  tagger: (aws, { id }) => taggerOf(aws, id),
  list: (aws) => describeLogGroup(aws).then((found) => (found ? [found] : [])),
  read: ({ name, arn, retentionDays, reachDays, tags }) => ({
    id: arn,
    props: { retentionDays, tags },
    outputs: { name, arn, reachDays },
  }),
  async create(aws, _props, { tags, ...work }) {
    await logs(aws)
      .send(new CreateLogGroupCommand({ logGroupName: logGroupName(aws), tags }))
      .catch(unless(/^ResourceAlreadyExists/));
    const found = await awaitAws(
      work,
      1,
      async () => (await describeLogGroup(aws)) ?? underWay("it is not listed yet"),
    );
    // One that an earlier cluster left is taken over with its logs.
    if (KEPT_TAG in found.tags) {
      const { set, remove } = taggerOf(aws, found.arn);
      await set(tags);
      await remove([KEPT_TAG, ...dropped(tags, found.tags)]);
    }
    return found;
  },
  async update(aws, { outputs }, { retentionDays }, { changed }) {
    if (!changed.includes("retentionDays")) return;
    await logs(aws).send(new PutRetentionPolicyCommand({ logGroupName: outputs.name, retentionInDays: retentionDays }));
  },
  delete: deleteLogGroup,
});
