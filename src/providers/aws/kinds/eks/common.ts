import {
  type Cluster,
  DescribeClusterCommand,
  DescribeUpdateCommand,
  TagResourceCommand,
  UntagResourceCommand,
  type Update,
} from "@aws-sdk/client-eks";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Work } from "../../../../core/util/events.ts";
import { oncePerLook, readAhead } from "../../../../core/util/look.ts";
import type { Aws } from "../../client/aws.ts";
import { gaveUp, unlessAbsent } from "../../client/errors.ts";
import { shared } from "../../client/reading.ts";
import { ownership, type Tagger } from "../../client/tags.ts";
import { awaitAws, awaitGone, underWay } from "../../client/waiting.ts";
import { madeAlready, type Tolerance } from "../kind.ts";

/** EKS runs one update at a time, and learns of a new role some seconds late. */
export const EKS_LAG: Tolerance[] = [
  [/^ResourceInUseException: .*(in progress|currently)/i, 3600],
  madeAlready(/^ResourceInUseException: .*already/i),
  [
    /^InvalidParameterException: .*(does not exist|invalid principal|Error in role params|could not be assumed|Amazon EKS Managed Policies|policy must include)/i,
    120,
  ],
];

/** Finds the cluster by name, whoever owns it. */
export const describeCluster = shared(
  async ({ eks, cluster: name }) => (await eks.send(new DescribeClusterCommand({ name })).catch(unlessAbsent))?.cluster,
);

/** Unlike its ARN, this differs from that of an earlier cluster of the same name. */
export const clusterId = ({ name, createdAt }: Cluster): string =>
  `cluster/${name}/${Math.floor((createdAt?.getTime() ?? 0) / 1000)}`;

export const isRunning = ({ status }: Cluster): boolean => status === "ACTIVE" || status === "UPDATING";

/** One that admits only by the ConfigMap aws-auth refuses every call about access entries. */
export const hasEntries = ({ accessConfig }: Cluster): boolean => accessConfig?.authenticationMode !== "CONFIG_MAP";

/** Asks only if our cluster is there to have children. */
export async function inOurCluster<T>(
  aws: Aws,
  ask: (clusterName: string, cluster: Cluster) => Promise<T>,
): Promise<T | undefined> {
  const cluster = await describeCluster(aws);
  return cluster && isRunning(cluster) && (aws.isForeign || ownership(aws, cluster.tags))
    ? ask(aws.cluster, cluster).catch(unlessAbsent)
    : undefined;
}

/**
 * EKS lists only names, so each child is asked for. A look lists them while it describes the cluster, and uses the list
 * only if that is ours and `hasAny`.
 */
export async function childrenOf<Item>(
  aws: Aws,
  names: (clusterName: string) => Promise<string[]>,
  describe: (aws: Aws, name: string) => Promise<Item | undefined>,
  hasAny = (_: Cluster) => true,
): Promise<Item[]> {
  const listed = oncePerLook(({ cluster }: Aws) => names(cluster));
  readAhead(() => [listed(aws)]);
  const ours = await inOurCluster(aws, async (_, cluster) => (hasAny(cluster) ? listed(aws) : []));
  return gather(ours ?? [], (name) => describe(aws, name));
}

/** What a cluster's children list among their `uses`. */
export const THE_CLUSTER = "the EKS cluster";

/** What the security groups of an adopted cluster are part of. They mark its network, so they go after it. */
export const NETWORK_MARKS = "the marks of an adopted network";

/** What every managed node group is part of. */
export const THE_NODES = "the managed nodes";

export const eksTagger = ({ eks }: Aws, { outputs: { arn } }: { outputs: { arn: string } }): Tagger => ({
  set: (tags) => eks.send(new TagResourceCommand({ resourceArn: arn, tags })),
  remove: (tagKeys) => eks.send(new UntagResourceCommand({ resourceArn: arn, tagKeys })),
});

/** EKS may refuse to delete what it is deleting already, so that is only waited for. */
export async function deleteOnce(
  work: Work,
  minutes: number,
  describe: () => Promise<(Healthy & { status?: string }) | undefined>,
  send: () => Promise<unknown>,
): Promise<void> {
  const before = await describe();
  if (before && before.status !== "DELETING") await send().catch(unlessAbsent);
  await awaitGone(work, minutes, async () => {
    const found = await describe();
    if (found?.status === "DELETE_FAILED") throw gaveUp(issuesOf(found) ?? found.status);
    return found && [found.status, issuesOf(found)].filter(Boolean).join(": ");
  });
}

type Healthy = { health?: { issues?: { code?: string; message?: string }[] } };

export const issuesOf = ({ health }: Healthy) =>
  health?.issues?.map(({ code, message }) => `${code}: ${message}`).join("; ") || undefined;

/** A cluster can read ACTIVE all through an update, so only the update itself tells when it is over. */
export async function awaitUpdate(
  aws: Aws,
  { update }: { update?: Update },
  of: { nodegroupName?: string; addonName?: string },
  work: Work,
): Promise<void> {
  await awaitAws(work, 60, async () => {
    const request = new DescribeUpdateCommand({ name: aws.cluster, updateId: update?.id, ...of });
    const {
      status = "InProgress",
      type,
      errors = [],
    } = (await aws.eks.send(request).catch(unlessAbsent))?.update ?? {};
    if (status === "InProgress") return underWay(`EKS is running its ${update?.type ?? "update"}`);
    if (status === "Successful") return true;
    throw gaveUp(`${type} ${status}: ${errors.map((error) => `${error.errorCode}: ${error.errorMessage}`).join("; ")}`);
  });
}
