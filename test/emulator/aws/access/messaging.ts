import { eventRules } from "../events.ts";
import { queueNameIn, queues } from "../sqs.ts";
import { type Need, type Needs, tagsIn } from "./need.ts";

/** A create that sets tags takes the right to tag as well. */
const withTagging = (need: Need, action: string): Need[] =>
  Object.keys(need.newTags ?? {}).length > 0 ? [need, { ...need, action }] : [need];

export const sqsNeeds: Needs = async (_action, input, aws) => {
  const name = queueNameIn(`${input.QueueName ?? input.QueueUrl}`);
  const newTags = tagsIn(input.tags ?? input.Tags);
  return withTagging({ resource: aws.arn("sqs", name), tags: queues(aws).get(name)?.tags, newTags }, "sqs:TagQueue");
};

export const eventsNeeds: Needs = async (_action, input, aws) => {
  const name = `${input.Name ?? input.Rule ?? input.ResourceARN}`.split("/").at(-1) ?? "";
  const tags = tagsIn([...(eventRules(aws).get(name)?.tags.values() ?? [])]);
  const need = { resource: aws.arn("events", `rule/${name}`), tags, newTags: tagsIn(input.Tags) };
  return withTagging(need, "events:TagResource");
};
