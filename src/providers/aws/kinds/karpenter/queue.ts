import {
  CreateQueueCommand,
  DeleteQueueCommand,
  GetQueueAttributesCommand,
  GetQueueUrlCommand,
  ListQueueTagsCommand,
  SetQueueAttributesCommand,
  SQSClient,
  type SQSClientConfig,
  TagQueueCommand,
  UntagQueueCommand,
} from "@aws-sdk/client-sqs";
import { NO_RISKS } from "../../../../core/engine/kind.ts";
import { byUse } from "../../../../core/plan/meters.ts";
import { type Aws, onDemand } from "../../client/aws.ts";
import { unless } from "../../client/errors.ts";
import { partitionOf, servicePrincipal } from "../../client/partition.ts";
import type { Tags } from "../../client/tags.ts";
import { POLICY, type Policy } from "../iam/policy.ts";
import { madeAlready, taggedKind } from "../kind.ts";
import { queueName, ruleNames } from "./names.ts";

/** By default the SDK would call the host in a queue's URL, and so pass by a FIPS endpoint or one of the user's. */
class AtOneEndpoint extends SQSClient {
  constructor(settings: SQSClientConfig) {
    super({ ...settings, useQueueUrlAsEndpoint: false });
  }
}

const sqs = onDemand(AtOneEndpoint, "sqs");

const ABSENT = /^(QueueDoesNotExist|AWS\.SimpleQueueService\.NonExistentQueue)/;
const unlessAbsent = unless(ABSENT);

interface Props {
  retentionSeconds: number;
  /** With SQS's own key. */
  encrypted: boolean;
  /** Whether its policy is `queuePolicy`. */
  onlyFromRules: boolean;
  tags: Tags;
}

type Place = Pick<Aws, "cluster" | "region" | "account">;

const arnIn = ({ region, account }: Place, service: string, resource: string) =>
  `arn:${partitionOf(region).name}:${service}:${region}:${account}:${resource}`;

/** A message makes Karpenter end a machine, so only the cluster's own rules may send one. */
export function queuePolicy(place: Place): Policy {
  const Resource = arnIn(place, "sqs", queueName(place.cluster));
  const senders = ruleNames(place.cluster).map((name) => arnIn(place, "events", `rule/${name}`));
  return {
    Version: "2012-10-17",
    Statement: [
      {
        ...{ Effect: "Allow", Principal: { Service: servicePrincipal("events") }, Action: "sqs:SendMessage", Resource },
        Condition: { ArnEquals: { "aws:SourceArn": senders } },
      },
      {
        ...{ Effect: "Deny", Principal: "*", Action: "sqs:*", Resource },
        Condition: { Bool: { "aws:SecureTransport": "false" } },
      },
    ],
  };
}

const attributesOf = (aws: Aws, { retentionSeconds, encrypted }: Props) => ({
  MessageRetentionPeriod: `${retentionSeconds}`,
  SqsManagedSseEnabled: `${encrypted}`,
  Policy: JSON.stringify(queuePolicy(aws)),
});

type Item = Partial<Props> & { url: string; arn: string };

async function describe(aws: Aws): Promise<Item> {
  const { QueueUrl = "" } = await sqs(aws).send(new GetQueueUrlCommand({ QueueName: queueName(aws.cluster) }));
  const [{ Attributes: found = {} }, { Tags: tags = {} }] = await Promise.all([
    sqs(aws).send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ["All"] })),
    sqs(aws).send(new ListQueueTagsCommand({ QueueUrl })),
  ]);
  return {
    url: QueueUrl,
    arn: found.QueueArn ?? "",
    retentionSeconds: Number(found.MessageRetentionPeriod),
    encrypted: found.SqsManagedSseEnabled === "true",
    onlyFromRules: POLICY.same(queuePolicy(aws), JSON.parse(found.Policy || "{}")),
    tags,
  };
}

/** Where Karpenter learns that a machine is about to end. */
export const interruptionQueue = taggedKind<Item, Props, { arn: string; url: string }>({
  name: "aws.interruption-queue",
  seconds: 1,
  rare: true,
  fields: { retentionSeconds: "update", encrypted: "update", onlyFromRules: "update" },
  usage: () => [byUse("Karpenter's machines", "within the limits of your NodePools")],
  permissions: {
    always: [["interruptions", "sqs", "GetQueueUrl GetQueueAttributes ListQueueTags"]],
    create: [["interruptions", "sqs", "CreateQueue TagQueue"]],
    later: [["interruptions", "sqs", "SetQueueAttributes UntagQueue DeleteQueue"]],
  },
  risks: NO_RISKS,
  // A name is free again a minute after its queue was deleted, and a new queue is not known everywhere at once.
  tolerates: [[/QueueDeletedRecently/, 120], [ABSENT, 60], madeAlready(/^(QueueNameExists|QueueAlreadyExists)/)],
  tagger: (aws, { outputs: { url: QueueUrl } }) => ({
    set: (Tags) => sqs(aws).send(new TagQueueCommand({ QueueUrl, Tags })),
    remove: (TagKeys) => sqs(aws).send(new UntagQueueCommand({ QueueUrl, TagKeys })),
  }),
  list: async (aws) => [(await describe(aws).catch(unlessAbsent)) ?? []].flat(),
  holder: async (aws) => (await describe(aws).catch(unlessAbsent))?.tags,
  read: ({ url, arn, ...props }) => ({ id: arn, props, outputs: { arn, url } }),
  async create(aws, props, { name, tags }) {
    const request = new CreateQueueCommand({ QueueName: name, Attributes: attributesOf(aws, props), tags });
    const { QueueUrl: url = "" } = await sqs(aws).send(request);
    return { ...props, url, arn: arnIn(aws, "sqs", name) };
  },
  async update(aws, { outputs: { url: QueueUrl } }, props, { changed }) {
    if (changed.every((field) => field === "tags")) return;
    await sqs(aws).send(new SetQueueAttributesCommand({ QueueUrl, Attributes: attributesOf(aws, props) }));
  },
  async delete(aws, { outputs: { url: QueueUrl } }) {
    await sqs(aws).send(new DeleteQueueCommand({ QueueUrl })).catch(unlessAbsent);
  },
});
