import { ACCOUNT, type Aws, stateOf } from "./aws.ts";
import { fail } from "./error.ts";
import { layer } from "./rule.ts";

interface Queue {
  attributes: Record<string, string>;
  tags: Record<string, string>;
}

export const queues = stateOf("region", () => new Map<string, Queue>());
const lately = stateOf("region", () => new Set<string>());

/** SQS also gives each error the code of its older protocol, which is the one that some SDKs report. */
export const QUERY_CODES: Record<string, string> = {
  QueueDoesNotExist: "AWS.SimpleQueueService.NonExistentQueue",
  QueueDeletedRecently: "AWS.SimpleQueueService.QueueDeletedRecently",
  QueueNameExists: "QueueAlreadyExists",
};

const DEFAULTS = {
  DelaySeconds: "0",
  MaximumMessageSize: "1048576",
  MessageRetentionPeriod: "345600",
  ReceiveMessageWaitTimeSeconds: "0",
  VisibilityTimeout: "30",
  SqsManagedSseEnabled: "true",
};

/** On the loopback, since an SDK may call the host in a queue's URL. */
const urlOf = (aws: Aws, name: string) => `${aws.world.url}/${ACCOUNT}/${name}`;

export const queueNameIn = (url = ""): string => url.split("/").at(-1) ?? "";

const queueAt = (aws: Aws, url: string | undefined): Queue =>
  queues(aws).get(queueNameIn(url)) ?? fail("QueueDoesNotExist", "The specified queue does not exist.");

function checkAttributes({ MessageRetentionPeriod: seconds = "60", Policy }: Queue["attributes"]): void {
  const refuse = (name: string) => fail("InvalidAttributeValue", `Invalid value for the parameter ${name}.`);
  if (!(Number(seconds) >= 60 && Number(seconds) <= 1_209_600)) refuse("MessageRetentionPeriod");
  const statements: object[] = Policy ? [JSON.parse(Policy).Statement].flat() : [];
  if (statements.some((each) => !("Principal" in each))) refuse("Policy");
}

export const messageQueues = layer("sqs", {
  CreateQueue({ QueueName: name = "", Attributes: attributes = {}, tags }, aws) {
    if (!/^[\w-]{1,80}$/.test(name)) {
      fail(
        "InvalidParameterValue",
        "Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length",
      );
    }
    checkAttributes(attributes);
    if (lately(aws).has(name)) {
      fail(
        "QueueDeletedRecently",
        "You must wait 60 seconds after deleting a queue before you can create another with the same name.",
      );
    }
    const present = queues(aws).get(name);
    const [other] =
      Object.entries(attributes).find(([key, value]) => present && present.attributes[key] !== value) ?? [];
    if (other)
      fail("QueueNameExists", `A queue already exists with the same name and a different value for attribute ${other}`);
    const made = { attributes: { ...DEFAULTS, ...attributes, QueueArn: aws.arn("sqs", name) }, tags: { ...tags } };
    queues(aws).set(name, present ?? made);
    return { QueueUrl: urlOf(aws, name) };
  },
  GetQueueUrl: ({ QueueName = "" }, aws) => queueAt(aws, QueueName) && { QueueUrl: urlOf(aws, QueueName) },
  ListQueues: ({ QueueNamePrefix = "" }, aws) => ({
    QueueUrls: [...queues(aws).keys()]
      .filter((name) => name.startsWith(QueueNamePrefix))
      .map((name) => urlOf(aws, name)),
  }),
  GetQueueAttributes({ QueueUrl, AttributeNames = [] }, aws) {
    const asked: string[] = AttributeNames;
    const all = Object.entries(queueAt(aws, QueueUrl).attributes);
    return { Attributes: Object.fromEntries(all.filter(([name]) => asked.includes("All") || asked.includes(name))) };
  },
  SetQueueAttributes({ QueueUrl, Attributes = {} }, aws) {
    checkAttributes(Attributes);
    const { attributes } = queueAt(aws, QueueUrl);
    Object.assign(attributes, Attributes);
    if (!attributes.Policy) delete attributes.Policy;
    return {};
  },
  ListQueueTags: ({ QueueUrl }, aws) => ({ Tags: queueAt(aws, QueueUrl).tags }),
  TagQueue({ QueueUrl, Tags }, aws) {
    Object.assign(queueAt(aws, QueueUrl).tags, Tags);
    return {};
  },
  UntagQueue({ QueueUrl, TagKeys = [] }, aws) {
    for (const key of TagKeys) delete queueAt(aws, QueueUrl).tags[key];
    return {};
  },
  DeleteQueue({ QueueUrl }, aws) {
    queueAt(aws, QueueUrl);
    const name = queueNameIn(QueueUrl);
    queues(aws).delete(name);
    lately(aws).add(name);
    aws.after("reuseQueueName", () => lately(aws).delete(name));
    return {};
  },
});
