import type { Live } from "../../../core/engine/observe.ts";
import { DEFAULT_RETENTION_DAYS } from "../../../core/spec/fields/security.ts";
import type { Finding } from "../../../core/util/error.ts";
import type { Aws } from "../client/aws.ts";
import { replied } from "../client/errors.ts";
import { KEPT_TAG, ownership } from "../client/tags.ts";
import type { Logs } from "../graph/logs.ts";
import { describeLogGroup, logGroup, type Retention } from "../kinds/logs/log-group.ts";
import { logGroupName } from "../kinds/logs/names.ts";

const notOurs = (message: string, fix: string): Finding => ({
  rule: "log-group",
  severity: "warning",
  path: "logs.retentionDays",
  message,
  fix,
});

/**
 * The cluster's log group, if it is to have one of its own. `isOn` says whether anything is logged. A group that exists
 * stays when logging ends, and keeps its retention unless the file gives one.
 */
export async function resolveLogGroup(
  aws: Aws,
  logs: Logs | undefined,
  observed: readonly Live[],
  isOn: boolean,
): Promise<{ logGroup?: Retention; findings: Finding[] }> {
  if (!isOn && !observed.some(({ kind }) => kind === logGroup.name)) return { findings: [] };
  const name = logGroupName(aws);
  const found = await describeLogGroup(aws).catch((error) => {
    // The policy that an earlier release printed has no logs in it, and its files say nothing of them.
    if (logs || !replied(error, /^AccessDenied/)) throw error;
    return "denied" as const;
  });
  if (found === "denied") {
    // EKS makes the group itself.
    const outcome =
      aws.target === "eks"
        ? "it gets no retention and `destroy` will not see it"
        : "the audit log stays on the machines";
    const message = `these credentials may not read the log group ${name}, so ${outcome}`;
    return { findings: [notOurs(message, "give them what `slipway policy` prints now")] };
  }
  const isKept = found?.tags[KEPT_TAG]?.split("/")[0] === aws.cluster;
  if (found && !isKept && !ownership(aws, found.tags)) {
    const { retentionDays: has } = found;
    const days = logs?.retentionDays ?? has ?? DEFAULT_RETENTION_DAYS;
    const message = `the log group ${name} is not Slipway's, so it goes on keeping logs for ${has ? `${has} days` : "ever"}`;
    const fix = `run \`aws logs put-retention-policy --region ${aws.region} --log-group-name ${name} --retention-in-days ${days}\``;
    return { findings: days === has ? [] : [notOurs(message, fix)] };
  }
  const retentionDays = logs?.retentionDays ?? found?.retentionDays ?? DEFAULT_RETENTION_DAYS;
  return { logGroup: { retentionDays, ...(isKept && { earlierDays: found?.reachDays }) }, findings: [] };
}
