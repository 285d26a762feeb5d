import type { Rule, Tag, Target } from "@aws-sdk/client-eventbridge";
import { type Aws, stateOf } from "./aws.ts";
import { fail } from "./error.ts";
import { layer } from "./rule.ts";

interface Stored {
  rule: Rule;
  targets: Map<string | undefined, Target>;
  tags: Map<string | undefined, Tag>;
}

/** Those of the default bus. */
export const eventRules = stateOf("region", () => new Map<string, Stored>());

function ruleNamed(aws: Aws, nameOrArn = ""): Stored {
  const name = nameOrArn.split("/").at(-1) ?? "";
  return (
    eventRules(aws).get(name) ?? fail("ResourceNotFoundException", `Rule ${name} does not exist on EventBus default.`)
  );
}

const MOST_TARGETS = 5;
const NO_FAILURE = { FailedEntryCount: 0, FailedEntries: [] };

export const eventBridge = layer("events", {
  /** It replaces a rule of the same name, whose tags and targets stay. */
  PutRule({ Tags = [], State = "ENABLED", ...given }, aws) {
    const { Name = "", EventPattern, ScheduleExpression } = given;
    if (!/^[\w.-]{1,64}$/.test(Name))
      fail("ValidationException", `Value '${Name}' at 'name' failed to satisfy constraint`);
    if (!EventPattern && !ScheduleExpression) {
      fail("ValidationException", "Parameter(s) EventPattern or ScheduleExpression must be specified.");
    }
    if (Object.values(JSON.parse(EventPattern ?? "{}")).some((value) => typeof value !== "object")) {
      fail("InvalidEventPatternException", "Event pattern is not valid. Reason: a value must be an object or an array");
    }
    const rule = { ...given, State, EventBusName: "default", Arn: aws.arn("events", `rule/${Name}`) };
    const rest = eventRules(aws).get(Name) ?? { targets: new Map(), tags: new Map(Tags.map((tag) => [tag.Key, tag])) };
    eventRules(aws).set(Name, { ...rest, rule });
    return { RuleArn: rule.Arn };
  },
  DescribeRule: ({ Name }, aws) => ruleNamed(aws, Name).rule,
  ListRules: ({ NamePrefix = "" }, aws) => ({
    Rules: [...eventRules(aws)].filter(([name]) => name.startsWith(NamePrefix)).map(([, { rule }]) => rule),
  }),
  DisableRule({ Name }, aws) {
    ruleNamed(aws, Name).rule.State = "DISABLED";
    return {};
  },
  DeleteRule({ Name = "" }, aws) {
    if (eventRules(aws).get(Name)?.targets.size)
      fail("ValidationException", "Rule can't be deleted since it has targets.");
    eventRules(aws).delete(Name);
    return {};
  },
  PutTargets({ Rule, Targets = [] }, aws) {
    const { targets } = ruleNamed(aws, Rule);
    if (new Set([...targets.keys(), ...Targets.map(({ Id }) => Id)]).size > MOST_TARGETS) {
      fail("LimitExceededException", "The requested resource exceeds the maximum number allowed.");
    }
    for (const target of Targets) targets.set(target.Id, target);
    return NO_FAILURE;
  },
  ListTargetsByRule: ({ Rule }, aws) => ({ Targets: [...ruleNamed(aws, Rule).targets.values()] }),
  RemoveTargets({ Rule, Ids = [] }, aws) {
    for (const id of Ids) ruleNamed(aws, Rule).targets.delete(id);
    return NO_FAILURE;
  },
  ListTagsForResource: ({ ResourceARN }, aws) => ({ Tags: [...ruleNamed(aws, ResourceARN).tags.values()] }),
  TagResource({ ResourceARN, Tags = [] }, aws) {
    for (const tag of Tags) ruleNamed(aws, ResourceARN).tags.set(tag.Key, tag);
    return {};
  },
  UntagResource({ ResourceARN, TagKeys = [] }, aws) {
    for (const key of TagKeys) ruleNamed(aws, ResourceARN).tags.delete(key);
    return {};
  },
});
