import { isDeepStrictEqual } from "node:util";
import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import {
  type AMITypes,
  CreateNodegroupCommand,
  DeleteNodegroupCommand,
  DescribeNodegroupCommand,
  type Nodegroup,
  paginateListNodegroups,
  type Taint,
  UpdateNodegroupConfigCommand,
} from "@aws-sdk/client-eks";
import { atCreation, type Difference, risksWhere } from "../../../../core/engine/kind.ts";
import { holds } from "../../../../core/passthrough/compare.ts";
import type { Passed } from "../../../../core/passthrough/model.ts";
import { DESIRED_TAG, within } from "../../../../core/plan/pool-size.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { fit } from "../../../../core/util/names.ts";
import { NotYet } from "../../../../core/util/wait.ts";
import type { Aws } from "../../client/aws.ts";
import { gaveUp, unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { fromList, othersTags, ownership, retag, summaryOf, type Tags } from "../../client/tags.ts";
import { awaitAws } from "../../client/waiting.ts";
import { passing } from "../../passed/edits.ts";
import { othersSettings, passedOfNodeGroup, passedSettings, withOneLimit } from "../../passed/node-group.ts";
import { membersNamed, NODE_GROUP } from "../../passed/requests.ts";
import { LAUNCH, partOfCluster } from "../../permissions/grants.ts";
import { attachBalancers, balancersOf } from "../autoscaling/inherited.ts";
import {
  describeScalingGroup,
  desiredTag,
  endsMachines,
  explainNodeSettings,
  GROUP_FIELDS,
  type GroupOutputs,
  type GroupProps,
  goesPublic,
  groupTagger,
  launchFailure,
  NODE_SETTINGS_TAG,
  outputsOf,
  PAUSED_TAG,
  whyNewNodes,
} from "../autoscaling/machines.ts";
import { ROLL_ACTIONS, resumeRebalancing, withOperations } from "../autoscaling/operations.ts";
import { groupUsage } from "../autoscaling/usage.ts";
import { SSH_KEYS } from "../ec2/key-pair.ts";
import { partsOf, retagMachines } from "../ec2/machine-tags.ts";
import { rightsOf } from "../iam/policy-attachment.ts";
import { roleId } from "../iam/role.ts";
import { anyOrder, MADE_BY_KARPENTER, taggedKind } from "../kind.ts";
import {
  awaitUpdate,
  childrenOf,
  deleteOnce,
  EKS_LAG,
  eksTagger,
  inOurCluster,
  issuesOf,
  THE_CLUSTER,
  THE_NODES,
} from "./common.ts";

interface Props extends GroupProps {
  cluster: string;
  roleArn: string;
  /** Absent if the template names an image. */
  amiType?: AMITypes;
  labels: Record<string, string>;
  taints: Taint[];
  /** The passed members that only a new group can take. `passed` has the others. */
  pins?: Passed;
}

type Item = Nodegroup & { group?: AutoScalingGroup; machineTags?: Tags };

export const describeNodeGroup = async ({ eks, cluster: clusterName }: Aws, nodegroupName: string) =>
  (await eks.send(new DescribeNodegroupCommand({ clusterName, nodegroupName })).catch(unlessAbsent))?.nodegroup;

/** Also those that others made. */
export const allNodeGroups = (aws: Aws): Promise<Nodegroup[]> =>
  childrenOf(
    aws,
    (clusterName) => allPages(paginateListNodegroups({ client: aws.eks }, { clusterName }), (page) => page.nodegroups),
    describeNodeGroup,
  );

async function withMachines(aws: Aws, nodegroup: Nodegroup): Promise<Item> {
  const name = nodegroup.resources?.autoScalingGroups?.[0]?.name;
  const [group, parts] = await Promise.all([
    describeScalingGroup(aws, name),
    partsOf(aws, ownership(aws, nodegroup.tags)?.name, name),
  ]);
  const machineTags = summaryOf([...(group ? [fromList(group.Tags)] : []), ...parts.map(({ tags }) => tags)]);
  return { ...nodegroup, group, machineTags };
}

/** EKS cannot mend a group that failed at birth, or that has lost one of its parts. */
export function whyBroken(nodegroup: Nodegroup): string | undefined {
  const { status, health } = nodegroup;
  if (status === "DELETING") return "it is being deleted";
  const maimed = status === "DEGRADED" && health?.issues?.some(({ code }) => code?.endsWith("NotFound"));
  return maimed || status?.endsWith("_FAILED") ? (issuesOf(nodegroup) ?? status) : undefined;
}

const isBusy = ({ status }: Nodegroup) => status === "CREATING" || status === "UPDATING";
const plain = ({ key, value, effect }: Taint): Taint => ({ key, value: value || undefined, effect });
const unlessEmpty = <T extends object>(value: T) => (Object.values(value).some(Boolean) ? value : undefined);

const isAmong = (taints: Taint[] | undefined, { key, effect }: Taint) =>
  taints?.some((taint) => taint.key === key && taint.effect === effect);

const newIn = (wanted: Taint[] = [], live: Taint[] = []) =>
  wanted.filter((taint) => !live.some((old) => isDeepStrictEqual(plain(old), plain(taint))));

/**
 * EKS refuses an update that changes nothing, and a label or taint that is both added and removed. One that `planned`
 * lacks was set since, by someone else.
 */
function changesFor(wanted: Props, planned: Partial<Props>, live: Nodegroup, hasPassed: boolean) {
  const { labels = {}, taints = [], scalingConfig: sizes = {} } = live;
  const set = Object.entries(wanted.labels).filter(([key, value]) => labels[key] !== value);
  const dropped = Object.keys(labels).filter(
    (key) => Object.hasOwn(planned.labels ?? {}, key) && !Object.hasOwn(wanted.labels, key),
  );
  const added = newIn(wanted.taints, taints);
  const lifted = taints.filter((old) => isAmong(planned.taints, old) && !isAmong(wanted.taints, old));
  const desiredSize = wanted.desired ?? within(wanted, sizes.desiredSize ?? 0);
  const scalingConfig = { minSize: wanted.min, maxSize: wanted.max, desiredSize };
  return unlessEmpty({
    labels: unlessEmpty({
      addOrUpdateLabels: set.length > 0 ? Object.fromEntries(set) : undefined,
      removeLabels: unlessEmpty(dropped),
    }),
    taints: unlessEmpty({ addOrUpdateTaints: unlessEmpty(added), removeTaints: unlessEmpty(lifted) }),
    scalingConfig: isDeepStrictEqual(scalingConfig, { ...sizes }) ? undefined : scalingConfig,
    ...(hasPassed && passedSettings(wanted.passed, live)),
  });
}

export const nodeGroupRequest = (props: Props, tags: Tags) => ({
  clusterName: props.cluster,
  nodeRole: props.roleArn,
  subnets: props.subnetIds,
  launchTemplate: { id: props.templateId, version: props.templateVersion },
  amiType: props.amiType,
  // A Capacity Block's machine is in the template.
  instanceTypes: props.pins?.capacityType === "CAPACITY_BLOCK" ? undefined : props.machines,
  capacityType: props.spot ? ("SPOT" as const) : ("ON_DEMAND" as const),
  scalingConfig: { minSize: props.min, maxSize: props.max, desiredSize: props.initialSize },
  labels: props.labels,
  taints: unlessEmpty(props.taints),
  tags: { ...tags, [NODE_SETTINGS_TAG]: props.nodeSettings },
  ...withOneLimit({ ...props.passed }),
  ...props.pins,
});

const PASSED = passing(NODE_GROUP);

/** A plan shows the pins as passed members too. */
const explainPassed = (all: Difference[]) =>
  PASSED.explain(all.map((each) => (each.field === "pins" ? { ...each, field: "passed" } : each)));

const IN_NODE_SETTINGS = atCreation("`nodeSettings` stands for it");

const kind = taggedKind<Item, Props, GroupOutputs & { name: string; arn: string }>({
  name: "aws.eks-node-group",
  seconds: 150,
  fields: {
    ...GROUP_FIELDS,
    cluster: "replace",
    roleArn: "replace",
    templateId: "replace",
    subnetIds: anyOrder("replace"),
    labels: "update",
    taints: anyOrder("update"),
    balancers: { effect: "update", same: (wanted = [], live = []) => wanted.every((each) => live.includes(each)) },
    templateVersion: atCreation("EKS would replace every node to take it, and `nodeSettings` says when that is due"),
    machines: IN_NODE_SETTINGS,
    spot: IN_NODE_SETTINGS,
    amiType: IN_NODE_SETTINGS,
    passed: PASSED.rule,
    pins: { effect: "replace", same: (wanted, live) => holds(NODE_GROUP, wanted, live) },
  },
  usage: groupUsage,
  explain: (all, ...props) => explainNodeSettings(explainPassed(all), ...props),
  whyReplaced: whyNewNodes("aws.eks-node-group"),
  permissions: partOfCluster(
    "ListNodegroups DescribeNodegroup",
    "CreateNodegroup",
    "UpdateNodegroupConfig DeleteNodegroup",
    [
      ...LAUNCH,
      ["machinesOfEks", "autoscaling", `CreateOrUpdateTags DeleteTags ${ROLL_ACTIONS}`],
      ["machinesOfEks", "autoscaling", "AttachLoadBalancerTargetGroups AttachLoadBalancers"],
    ],
  ),
  risks(change) {
    const { action, live, wanted } = change;
    const evicts = newIn(wanted.taints, live?.props.taints).some(({ effect }) => effect === "NO_EXECUTE");
    const disruption = action === "update" ? evicts || endsMachines(change) : action !== "create";
    return risksWhere({ disruption, exposure: goesPublic(change) });
  },
  twoSteps: true,
  tolerates: EKS_LAG,
  tagger: eksTagger,
  list: async (aws) => gather(await allNodeGroups(aws), (found) => withMachines(aws, found)),
  holder: (aws, name) =>
    inOurCluster(aws, () => describeNodeGroup(aws, fit(name, 63)).then((found) => found && (found.tags ?? {}))),
  read(item) {
    const { nodegroupArn: arn = "", nodeRole: roleArn, subnets: subnetIds = [], tags, scalingConfig: sizes } = item;
    const templateId = item.launchTemplate?.id ?? "";
    return {
      id: arn,
      partOf: THE_NODES,
      props: {
        cluster: item.clusterName,
        roleArn,
        templateId,
        subnetIds,
        nodeSettings: tags?.[NODE_SETTINGS_TAG],
        machines: item.instanceTypes,
        spot: item.capacityType === "SPOT",
        amiType: item.amiType,
        passed: passedOfNodeGroup(item),
        pins: membersNamed(item, NODE_GROUP.atBoot),
        // The autoscaler sets the Auto Scaling group's size, and EKS learns of it later.
        min: sizes?.minSize,
        max: sizes?.maxSize,
        desired: item.group?.DesiredCapacity ?? sizes?.desiredSize,
        desiredOnRecord: tags?.[DESIRED_TAG],
        labels: item.labels ?? {},
        taints: (item.taints ?? []).map(plain),
        tags,
        machineTags: item.machineTags,
        balancers: balancersOf(item.group),
        rebalancing: fromList(item.group?.Tags)[PAUSED_TAG],
      },
      outputs: { ...outputsOf(item.group), name: item.nodegroupName ?? "", arn },
      uses: [THE_CLUSTER, MADE_BY_KARPENTER, templateId, SSH_KEYS, ...subnetIds, roleId(roleArn), rightsOf(roleArn)],
      pending: isBusy(item),
      broken: whyBroken(item),
      neverReady: item.status === "CREATING" || item.status === "CREATE_FAILED",
    };
  },
  async create(aws, props, { freeName, tags, replaces }) {
    // An ARN ends with CLUSTER/NAME/UUID.
    const [old] = await gather(replaces, (arn) => describeNodeGroup(aws, arn.split("/").at(-2) ?? ""));
    const request = new CreateNodegroupCommand({
      ...othersSettings(old),
      ...nodeGroupRequest(props, { ...othersTags(old?.tags), ...tags, ...desiredTag(props) }),
      nodegroupName: freeName,
    });
    return (await aws.eks.send(request)).nodegroup ?? {};
  },
  ready: (aws, { outputs }, work) =>
    awaitAws(work, 60, async () => {
      const found = await describeNodeGroup(aws, outputs.name);
      const broken = found ? whyBroken(found) : "it was deleted";
      if (!found || broken)
        throw gaveUp(`${broken}`, /NodeCreationFailure/.test(`${broken}`) ? "nodes-did-not-join" : undefined);
      if (!isBusy(found)) return withMachines(aws, found);
      // EKS itself reports a failed launch only when it gives up, some twenty minutes later.
      const failure = await launchFailure(aws, found.resources?.autoScalingGroups?.[0]?.name);
      return new NotYet(
        issuesOf(found) ?? failure ?? "EKS is waiting for its nodes to be Ready, which takes two to three minutes",
      );
    }),
  async update(aws, { name, outputs, props: planned }, props, work) {
    const { group, ...live } = await withMachines(aws, (await describeNodeGroup(aws, outputs.name)) ?? {});
    const scalingConfig = {
      ...live.scalingConfig,
      desiredSize: group?.DesiredCapacity ?? live.scalingConfig?.desiredSize,
    };
    const changes = changesFor(props, planned, { ...live, scalingConfig }, work.changed.includes("passed"));
    if (changes) {
      const request = new UpdateNodegroupConfigCommand({
        clusterName: aws.cluster,
        nodegroupName: outputs.name,
        ...changes,
      });
      await awaitUpdate(aws, await aws.eks.send(request), { nodegroupName: outputs.name }, work);
    }
    // After the size, so that a run which dies in between leaves the edit to the next.
    if (work.changed.includes("desiredOnRecord") && props.desiredOnRecord)
      await eksTagger(aws, { outputs }).set(desiredTag(props));
    if (work.changed.includes("rebalancing")) await resumeRebalancing(aws, outputs.scalingGroup);
    if (work.changed.includes("balancers")) await attachBalancers(aws, outputs.scalingGroup, props.balancers);
    if (!work.changed.includes("machineTags")) return;
    // EKS passes no tag on to its Auto Scaling group. From there they also reach instances of an older template.
    const tagger = groupTagger(aws, outputs.scalingGroup, Object.keys(props.machineTags));
    if (group) await retag(tagger, props.machineTags, fromList(group.Tags));
    await retagMachines(aws, name, outputs.scalingGroup, props.machineTags);
  },
  async delete(aws, { outputs: { name } }, work) {
    const request = new DeleteNodegroupCommand({ clusterName: aws.cluster, nodegroupName: name });
    await deleteOnce(
      work,
      60,
      () => describeNodeGroup(aws, name),
      () => aws.eks.send(request),
    );
  },
});

export const nodeGroup = withOperations(kind, async (aws, { name: nodegroupName }, { min, max, desired }, work) => {
  const scalingConfig = { minSize: min, maxSize: max, desiredSize: desired };
  const request = new UpdateNodegroupConfigCommand({ clusterName: aws.cluster, nodegroupName, scalingConfig });
  await awaitUpdate(aws, await aws.eks.send(request), { nodegroupName }, work);
});
