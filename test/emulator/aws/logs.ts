import type { Cluster } from "@aws-sdk/client-eks";
import type { Needs } from "./access/need.ts";
import type { Aws } from "./aws.ts";
import { attempt, fail } from "./error.ts";
import { layer } from "./rule.ts";

/** From the API's reference. */
const PERIODS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

async function requireGroup(aws: Aws, arn = ""): Promise<void> {
  if (arn.endsWith(":*")) fail("ValidationException", "Invalid resourceArn");
  const { logGroups = [] } = await aws.logs("DescribeLogGroups", {});
  if (logGroups.some(({ logGroupArn }) => logGroupArn === arn)) return;
  fail("ResourceNotFoundException", "The specified resource does not exist.");
}

const onGroup = async <Output>({ resourceArn }: { resourceArn?: string }, aws: Aws, next: () => Promise<Output>) => {
  await requireGroup(aws, resourceArn);
  return next();
};

export const logGroups = layer("logs", {
  PutRetentionPolicy: ({ retentionInDays = 0 }, _aws, next) =>
    PERIODS.includes(retentionInDays) ? next() : fail("InvalidParameterException", "Invalid retention value."),
  ListTagsForResource: onGroup,
  TagResource: onGroup,
  UntagResource: onGroup,
  // moto keeps the tags for the next group of that name.
  async DeleteLogGroup({ logGroupName }, aws, next) {
    const resourceArn = aws.arn("logs", `log-group:${logGroupName}`);
    const tagKeys = Object.keys((await aws.logs("ListTagsForResource", { resourceArn })).tags ?? {});
    if (tagKeys.length > 0) await aws.logs("UntagResource", { resourceArn, tagKeys });
    return next();
  },
});

/** A control plane that logs makes its group if there is none, without tags or a retention. It does so to its end. */
export async function writeLogs(aws: Aws, { name, logging }: Cluster): Promise<void> {
  if (!logging?.clusterLogging?.some(({ enabled }) => enabled)) return;
  await attempt(aws.logs("CreateLogGroup", { logGroupName: `/aws/eks/${name}/cluster` }));
}

/** The calls for tags are authorized on the group's bare ARN, and the others on that of its streams. */
export const logsNeeds: Needs = async (action, { logGroupName, logStreamName = "", resourceArn, tags }, aws) => {
  if (resourceArn) return [{ resource: `${resourceArn}` }];
  if (!logGroupName) return [];
  const group = aws.arn("logs", `log-group:${logGroupName}`);
  const tagging = action === "CreateLogGroup" && tags ? [{ action: "logs:TagResource", resource: group }] : [];
  return [{ resource: `${group}:log-stream:${logStreamName}` }, ...tagging];
};

/** One that `destroy` has marked as kept is meant to stay. */
export async function logEntries(aws: Aws): Promise<[string, string | undefined][]> {
  const entries: [string, string | undefined][] = [];
  for (const { logGroupName, logGroupArn } of (await aws.logs("DescribeLogGroups", {})).logGroups ?? []) {
    const { tags = {} } = await aws.logs("ListTagsForResource", { resourceArn: logGroupArn });
    if (!tags["slipway-kept-from"] || tags["slipway-cluster"]) entries.push(["logs.group", logGroupName]);
  }
  return entries;
}
