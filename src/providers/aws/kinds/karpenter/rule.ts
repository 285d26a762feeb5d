import {
  DeleteRuleCommand,
  DescribeRuleCommand,
  EventBridgeClient,
  ListTagsForResourceCommand,
  ListTargetsByRuleCommand,
  PutRuleCommand,
  PutTargetsCommand,
  RemoveTargetsCommand,
  RuleState,
  TagResourceCommand,
  UntagResourceCommand,
} from "@aws-sdk/client-eventbridge";
import { NO_RISKS } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { type Aws, onDemand } from "../../client/aws.ts";
import { AwsError, unlessAbsent } from "../../client/errors.ts";
import { fromList, type Tags, toList } from "../../client/tags.ts";
import { taggedKind } from "../kind.ts";
import { ruleNames } from "./names.ts";

const events = onDemand(EventBridgeClient, "events");

interface Props {
  pattern: { source: string[]; "detail-type": string[] };
  enabled: boolean;
  queueArn: string;
  tags: Tags;
}

export const TARGET_ID = "karpenter";

type Item = Partial<Props> & { name: string; arn: string };

/** A rule has at most five, so one page holds them. */
const targetsOf = async (aws: Aws, Rule: string) =>
  (await events(aws).send(new ListTargetsByRuleCommand({ Rule }))).Targets ?? [];

async function describe(aws: Aws, name: string): Promise<Item> {
  const { Arn: arn = "", EventPattern, State } = await events(aws).send(new DescribeRuleCommand({ Name: name }));
  const [targets, { Tags }] = await Promise.all([
    targetsOf(aws, name),
    events(aws).send(new ListTagsForResourceCommand({ ResourceARN: arn })),
  ]);
  return {
    ...{ name, arn, tags: fromList(Tags) },
    pattern: JSON.parse(EventPattern ?? "{}"),
    enabled: State !== "DISABLED",
    queueArn: targets.find(({ Id }) => Id === TARGET_ID)?.Arn,
  };
}

export const stateOf = (enabled: boolean) => (enabled ? RuleState.ENABLED : RuleState.DISABLED);

async function put(aws: Aws, Name: string, { pattern, enabled }: Props, tags?: Tags) {
  const request = { Name, EventPattern: JSON.stringify(pattern), State: stateOf(enabled), Tags: tags && toList(tags) };
  return (await events(aws).send(new PutRuleCommand(request))).RuleArn ?? "";
}

/** The calls about targets answer 200 also when they fail. */
function requireDone(
  call: string,
  { FailedEntries }: { FailedEntries?: { ErrorCode?: string; ErrorMessage?: string }[] },
) {
  const [failed] = FailedEntries ?? [];
  if (!failed) return;
  const reply = `${failed.ErrorCode}: ${failed.ErrorMessage}`;
  const fix = "deal with that cause, then run the same command again";
  throw new AwsError(`events:${call} failed with ${reply}`, fix, reply, "refused");
}

/** Sends one service's notices about machines to the interruption queue. */
export const interruptionRule = taggedKind<Item, Props, { name: string; arn: string }>({
  name: "aws.interruption-rule",
  seconds: 1,
  rare: true,
  fields: { pattern: "update", enabled: "update", queueArn: "update" },
  usage: FREE,
  permissions: {
    always: [["interruptions", "events", "DescribeRule ListTargetsByRule ListTagsForResource"]],
    create: [["interruptions", "events", "PutRule PutTargets TagResource"]],
    later: [["interruptions", "events", "UntagResource RemoveTargets DeleteRule"]],
  },
  risks: NO_RISKS,
  twoSteps: true,
  tolerates: [
    [/^(ConcurrentModification|ResourceNotFound)/, 60],
    [/^ValidationException: .*has targets/, 60],
  ],
  tagger: (aws, { outputs: { arn: ResourceARN } }) => ({
    set: (tags) => events(aws).send(new TagResourceCommand({ ResourceARN, Tags: toList(tags) })),
    remove: (TagKeys) => events(aws).send(new UntagResourceCommand({ ResourceARN, TagKeys })),
  }),
  list: (aws) => gather(ruleNames(aws.cluster), (name) => describe(aws, name).catch(unlessAbsent)),
  // PutRule would overwrite someone else's.
  holder: async (aws, name) => (await describe(aws, name).catch(unlessAbsent))?.tags,
  read: ({ name, arn, ...props }) => ({ id: arn, props, outputs: { name, arn }, uses: [props.queueArn ?? ""] }),
  create: async (aws, props, { name, tags }) => ({
    ...{ ...props, name, queueArn: undefined },
    arn: await put(aws, name, props, tags),
  }),
  async update(aws, { name }, props, { changed }) {
    if (changed.includes("pattern") || changed.includes("enabled")) await put(aws, name, props);
    if (!changed.includes("queueArn")) return;
    const request = new PutTargetsCommand({ Rule: name, Targets: [{ Id: TARGET_ID, Arn: props.queueArn }] });
    requireDone("PutTargets", await events(aws).send(request));
  },
  async delete(aws, { name }) {
    const Ids = (await targetsOf(aws, name).catch(unlessAbsent))?.map(({ Id = "" }) => Id) ?? [];
    if (Ids.length > 0)
      requireDone("RemoveTargets", await events(aws).send(new RemoveTargetsCommand({ Rule: name, Ids })));
    await events(aws)
      .send(new DeleteRuleCommand({ Name: name }))
      .catch(unlessAbsent);
  },
});
