import { rule } from "../../../core/checks/rule.ts";
import { listOf, quote } from "../../../core/spec/words.ts";
import { awsPartitionOf } from "../catalog/index.ts";
import type { Logs } from "../graph/logs.ts";
import { RETENTION_DAYS } from "../kinds/logs/names.ts";
import { type AwsSpec, theirKeysOf } from "../spec.ts";

const KEY_ARN = /^arn:([a-z-]+):kms:([a-z0-9-]+):\d{12}:key\/[\w-]+$/;

const keys = rule(
  { "invalid-key": "A key of your own is not named by its ARN, or is in another region" },
  function* (spec: AwsSpec) {
    const start = `arn:${awsPartitionOf(spec.region)}:kms:${spec.region}:`;
    for (const [arn, path] of theirKeysOf(spec)) {
      const finding = { rule: "invalid-key", path, uses: ["region"] } as const;
      if (!KEY_ARN.test(arn)) {
        // An alias can be pointed at another key, and IAM's policies cannot name one.
        const fix = `write ${start}ACCOUNT:key/ID, which \`aws kms describe-key\` prints for an id or an alias`;
        yield { ...finding, message: `${quote(arn)} is not the ARN of a KMS key`, fix };
      } else if (!arn.startsWith(start)) {
        const message = `this key is not in ${spec.region}, and AWS uses a key only within its region`;
        yield { ...finding, message, fix: `name one that starts with ${start}` };
      }
    }
  },
);

const retention = rule(
  { "log-retention": "`logs.retentionDays` is not among the periods that CloudWatch Logs takes" },
  function* ({ logs }: AwsSpec & { logs?: Logs }) {
    const days = logs?.retentionDays;
    if (days === undefined || RETENTION_DAYS.includes(days)) return;
    const above = RETENTION_DAYS.findIndex((each) => each > days);
    yield {
      rule: "log-retention",
      path: "logs.retentionDays",
      message: `CloudWatch Logs keeps logs only for certain periods, and ${days} days is not one`,
      fix: `write ${listOf(RETENTION_DAYS.slice(above - 1, above + 1).map(String), "or")}`,
    };
  },
);

export const SECURITY_RULES = { keys, retention };
