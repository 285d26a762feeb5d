import { toList } from "../../client/tags.ts";
import { RETAINED } from "../../export/cloudformation/guard.ts";
import type { AwsExporters } from "../../export/exporter.ts";
import { logGroupName } from "./names.ts";

export const logsExporters = {
  logGroup({ retentionDays, ...props }, it) {
    const [name, tags] = [logGroupName(it), it.stamp(props.tags)];
    return {
      topic: "logs",
      label: "control_plane",
      leftOut: { earlierDays: "It is only for the plan's risks." },
      terraform: {
        type: "aws_cloudwatch_log_group",
        body: { name, retention_in_days: retentionDays, skip_destroy: true, tags },
        id: name,
      },
      cloudformation: {
        type: "AWS::Logs::LogGroup",
        properties: { LogGroupName: name, RetentionInDays: retentionDays, Tags: toList(tags) },
        policies: RETAINED,
      },
      manualSteps: [
        {
          when: "removal",
          text: "The log group stays. Delete it before you deploy a cluster of this name again:",
          command: `aws logs delete-log-group --region ${it.region} --log-group-name ${name}`,
        },
      ],
    };
  },
} satisfies Partial<AwsExporters>;
