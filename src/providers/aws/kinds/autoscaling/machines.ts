import {
  type AutoScalingGroup,
  CreateOrUpdateTagsCommand,
  DeleteTagsCommand,
  DescribeScalingActivitiesCommand,
  paginateDescribeAutoScalingGroups,
  TerminateInstanceInAutoScalingGroupCommand,
} from "@aws-sdk/client-auto-scaling";
import { atCreation, type Difference, type FieldRule, type Kind, type Proposal } from "../../../../core/engine/kind.ts";
import { isAboutTags } from "../../../../core/engine/tags.ts";
import type { Passed } from "../../../../core/passthrough/model.ts";
import { WHY_ROLLED } from "../../../../core/plan/node-images.ts";
import { DESIRED_TAG, explainRecord } from "../../../../core/plan/pool-size.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { oncePerLook } from "../../../../core/util/look.ts";
import type { Aws } from "../../client/aws.ts";
import { gaveUp, unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { ofCluster, TAGS, type Tagger, type Tags, toList } from "../../client/tags.ts";
import { NODE_GROUP, SCALING_GROUP } from "../../passed/requests.ts";
import { madeAlready, type Tolerance, UPDATE_IF_SET } from "../kind.ts";

// What our own Auto Scaling groups and EKS's managed ones have in common.

export interface Sizes {
  min: number;
  max: number;
  /** Absent: the autoscaler owns it. */
  desired?: number;
  /** The file's `desired` as it was last applied, where there is a range. Kept in a tag. */
  desiredOnRecord?: string;
}

export interface GroupProps extends Sizes {
  /** Stands for all that only a new machine can take. Kept in a tag. */
  nodeSettings: string;
  initialSize: number;
  templateId: string;
  templateVersion: string;
  subnetIds: string[];
  machines: string[];
  spot: boolean;
  /** For the running instances, their volumes and their interfaces. */
  machineTags: Tags;
  /** The target groups and Classic Load Balancers that others attached to the pool. A new group joins them. */
  balancers?: string[];
  /** A roll has paused the evening out of its zones. No graph has this, so going back resumes it. */
  rebalancing?: string;
  /** Its machines get public addresses. */
  isPublic?: boolean;
  passed?: Passed;
  tags: Tags;
}

export interface GroupOutputs {
  /** The Auto Scaling group. EKS makes a managed one some time after it is asked. */
  scalingGroup?: string;
  instanceIds: string[];
  /** By instance id. */
  zones: Record<string, string | undefined>;
  /** By instance id: the `nodeSettings` of the template that launched it. */
  launchedWith?: Record<string, string | undefined>;
}

export const NODE_SETTINGS_TAG = "slipway-node-settings";

/** On the Auto Scaling group, also that of a managed one. */
export const PAUSED_TAG = "slipway-rebalancing";

export const GROUP_FIELDS = {
  nodeSettings: "replace",
  min: "update",
  max: "update",
  desired: UPDATE_IF_SET,
  desiredOnRecord: UPDATE_IF_SET,
  machineTags: TAGS,
  rebalancing: "update",
  isPublic: atCreation("it is not sent, and only tells the cost and the risk of `subnetIds`"),
  initialSize: atCreation("from then on `desired` or the autoscaler decides"),
} as const satisfies { [Name in keyof GroupProps]?: FieldRule<GroupProps[Name]> };

/** Whether an update makes Auto Scaling end machines. */
export const endsMachines = ({ live, wanted }: Proposal<GroupProps, GroupOutputs>): boolean =>
  (wanted.desired ?? wanted.max ?? Infinity) <
  Math.min(live?.props.desired ?? 0, live?.outputs.instanceIds.length ?? 0);

/** Whether a pool moves to public subnets, where what its security groups admit is open to the internet. */
export function goesPublic({ action, name, wanted, observed }: Proposal<GroupProps, GroupOutputs>): boolean {
  // Under --no-wait a successor is only a create, so the group that it follows is looked for by name.
  const earlier = observed.flatMap(
    (live) => (live.name === name && (live.props as Partial<GroupProps>).subnetIds) || [],
  );
  const isElsewhere = earlier.length > 0 && !wanted.subnetIds?.every((id) => earlier.includes(id));
  return action !== "update" && wanted.isPublic === true && isElsewhere;
}

export const desiredTag = ({ desiredOnRecord }: Sizes): Tags =>
  desiredOnRecord ? { [DESIRED_TAG]: desiredOnRecord } : {};

export const scalingGroupsWhere = (aws: Aws, request: Parameters<typeof paginateDescribeAutoScalingGroups>[1]) =>
  allPages(paginateDescribeAutoScalingGroups({ client: aws.autoscaling }, request), (page) => page.AutoScalingGroups);

export const ourScalingGroups = oncePerLook((aws: Aws) => scalingGroupsWhere(aws, ofCluster(aws)));

export const describeScalingGroup = oncePerLook(async (aws: Aws, name: string | undefined) =>
  name ? (await scalingGroupsWhere(aws, { AutoScalingGroupNames: [name] }))[0] : undefined,
);

export const outputsOf = (group: Partial<AutoScalingGroup> | undefined): GroupOutputs => ({
  scalingGroup: group?.AutoScalingGroupName,
  instanceIds: (group?.Instances ?? [])
    .filter(({ LifecycleState }) => !LifecycleState?.startsWith("Terminat"))
    .map(({ InstanceId = "" }) => InstanceId)
    .sort(),
  zones: Object.fromEntries((group?.Instances ?? []).map((each) => [each.InstanceId, each.AvailabilityZone])),
});

export function groupTagger({ autoscaling }: Aws, ResourceId: string | undefined, atLaunch: string[] = []): Tagger {
  const group = { ResourceId, ResourceType: "auto-scaling-group" };
  const entriesOf = (tags: Tags) =>
    toList(tags).map((tag) => ({ ...group, ...tag, PropagateAtLaunch: atLaunch.includes(tag.Key) }));
  return {
    set: (tags) => autoscaling.send(new CreateOrUpdateTagsCommand({ Tags: entriesOf(tags) })),
    remove: (keys) => autoscaling.send(new DeleteTagsCommand({ Tags: keys.map((Key) => ({ ...group, Key })) })),
  };
}

/** Failed launches that Auto Scaling's next try will not cure, as it may a lack of capacity or a new profile. */
const LASTING = /LimitExceeded|vCPU|quota|not supported|not authorized|not eligible|KMS|does not exist/i;

/** Why the group's last launch failed, if it did. */
export async function lastLaunchOf({ autoscaling }: Aws, name: string | undefined) {
  if (!name) return undefined;
  const request = new DescribeScalingActivitiesCommand({ AutoScalingGroupName: name, MaxRecords: 1 });
  const [latest] = (await autoscaling.send(request).catch(unlessAbsent))?.Activities ?? [];
  // Cancelled: the instance started and ended at once, as when its disk's key is out of reach.
  const failure =
    latest?.StatusCode === "Failed" || latest?.StatusCode === "Cancelled" ? latest.StatusMessage : undefined;
  return failure ? { failure, lasting: LASTING.test(failure) } : undefined;
}

/** The same for a wait. Throws if waiting will not help. */
export async function launchFailure(aws: Aws, name: string | undefined): Promise<string | undefined> {
  const { failure, lasting } = (await lastLaunchOf(aws, name)) ?? {};
  if (lasting) throw gaveUp(`${name} cannot launch a machine: ${failure}`);
  return failure;
}

export async function terminate(
  { autoscaling }: Aws,
  InstanceId: string,
  ShouldDecrementDesiredCapacity: boolean,
): Promise<void> {
  const request = new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity });
  await autoscaling.send(request).catch(unlessAbsent);
}

/** Ends an instance, for which its group starts another. */
export const replaceInstance = (aws: Aws, id: string): Promise<void> => terminate(aws, id, false);

export const SCALING_LAG: Tolerance[] = [
  [/^ValidationError: .*(Invalid IAM Instance Profile|does not exist)/i, 120],
  [/^(ResourceInUse|ScalingActivityInProgress|ResourceContention)/, 600],
  madeAlready(/^AlreadyExists/),
];

// A group's node settings read HASH@VERSION@GENERATION, so that another version of Kubernetes is another group, and so
// is each roll. What is empty at the end is left off.

export const nodeSettingsFrom = (hash: string | undefined, version: string | undefined, generation: number): string =>
  [hash, version, generation || ""].join("@").replace(/@+$/, "");

export const generationIn = (settings: string | undefined): number => Number(settings?.split("@")[2] ?? 0);

export const hashIn = (settings: string | undefined): string | undefined => settings?.split("@")[0];

/** Undefined where a pool's own image decides the version. */
export const versionIn = (settings: string | undefined): string | undefined => settings?.split("@")[1] || undefined;

/** What the node settings stand for in a group itself. The rest is in its launch template. */
const OWN_SETTINGS = ["machines", "spot", "amiType", "version", "generation"];

const AT_BOOT = new RegExp(
  `^subnetIds$|^aws\\.\\w+\\.(${[NODE_GROUP, SCALING_GROUP].flatMap(({ atBoot }) => atBoot).join("|")})`,
);

const settingsIn = (props: { nodeSettings?: string }): Record<string, unknown> => ({
  ...props,
  version: versionIn(props.nodeSettings),
  generation: generationIn(props.nodeSettings),
});

/** Shows what `nodeSettings` stands for in its place, since a hash means nothing to a reader. */
export function explainNodeSettings(all: Difference[], live: object, wanted: object): Difference[] {
  const differences = explainRecord(all, "desired");
  const others = differences.filter(({ field }) => field !== "nodeSettings");
  if (others.length === differences.length) return differences;
  const [from, to] = [settingsIn(live), settingsIn(wanted)];
  const changed = OWN_SETTINGS.filter((field) => field in from && !others.some((each) => each.field === field)).filter(
    (field) => to[field] !== undefined && String(from[field]) !== String(to[field]),
  );
  return [
    ...changed.map((field) => ({ field, effect: "replace" as const, from: from[field], to: to[field] })),
    ...others,
  ];
}

export const whyNewNodes =
  (group: string): Kind["whyReplaced"] =>
  (changed, edited) => {
    if (!changed.includes("nodeSettings")) return undefined;
    const names = new Set([
      ...edited(group, (field) => OWN_SETTINGS.includes(field) || AT_BOOT.test(field)),
      ...edited("aws.launch-template", (field) => !isAboutTags(field)),
    ]);
    if (names.has("generation")) return WHY_ROLLED;
    return `new nodes are needed to change ${names.size > 0 ? listOf([...names], "and") : "the pool's settings"}`;
  };
