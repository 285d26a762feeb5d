import { call } from "../../../../core/export/terraform/hcl.ts";
import { partitionOf } from "../../client/partition.ts";
import { toList } from "../../client/tags.ts";
import { ACCOUNT, type AwsExporters, inPartition } from "../../export/exporter.ts";
import { queuePolicy } from "./queue.ts";
import { stateOf, TARGET_ID } from "./rule.ts";

/** The provider imports a queue only by this URL, whichever endpoint SQS was asked at. */
function publicUrlOf(arn: string): string {
  const [, , , region = "", account, name] = arn.split(":");
  return `https://sqs.${region}.${partitionOf(region).dnsSuffix}/${account}/${name}`;
}

export const karpenterExporters = {
  interruptionQueue({ retentionSeconds, encrypted, onlyFromRules, ...props }, it) {
    const [{ name }, tags] = [it, it.stamp(props.tags)];
    const policy = onlyFromRules ? inPartition(it, queuePolicy({ ...it, account: ACCOUNT })) : undefined;
    const attributes = { message_retention_seconds: retentionSeconds, sqs_managed_sse_enabled: encrypted };
    return {
      topic: "nodes",
      terraform: {
        type: "aws_sqs_queue",
        body: { name, ...attributes, policy: policy && call("jsonencode", policy), tags },
        id: it.live && publicUrlOf(it.live.outputs.arn),
      },
      cloudformation: [
        {
          type: "AWS::SQS::Queue",
          properties: {
            ...{ QueueName: name, MessageRetentionPeriod: retentionSeconds, SqsManagedSseEnabled: encrypted },
            Tags: toList(tags),
          },
          attributes: { url: "Ref" },
        },
        {
          type: "AWS::SQS::QueuePolicy",
          suffix: "policy",
          properties: { Queues: [it.self("url")], PolicyDocument: policy },
        },
      ],
      manualSteps: [
        {
          when: "removal",
          text: "No export knows the machines that Karpenter launches. Have Karpenter terminate them, and delete its launch templates and instance profiles, while it still runs:",
          command: "kubectl delete nodepools,ec2nodeclasses --all",
        },
      ],
    };
  },

  interruptionRule({ pattern, enabled, queueArn, ...props }, it) {
    const [{ name }, tags, state] = [it, it.stamp(props.tags), stateOf(enabled)];
    return {
      topic: "nodes",
      terraform: [
        {
          type: "aws_cloudwatch_event_rule",
          body: { name, event_pattern: call("jsonencode", pattern), state, tags },
          id: name,
        },
        {
          type: "aws_cloudwatch_event_target",
          body: { rule: it.self("name"), target_id: TARGET_ID, arn: queueArn },
          id: `${name}/${TARGET_ID}`,
        },
      ],
      cloudformation: {
        type: "AWS::Events::Rule",
        properties: {
          ...{ Name: name, EventPattern: pattern, State: state },
          Targets: [{ Id: TARGET_ID, Arn: queueArn }],
          Tags: toList(tags),
        },
      },
    };
  },
} satisfies Partial<AwsExporters>;
