import { isDeepStrictEqual } from "node:util";
import {
  type AutoScalingGroup,
  CreateAutoScalingGroupCommand,
  DeleteAutoScalingGroupCommand,
  type MixedInstancesPolicy,
  UpdateAutoScalingGroupCommand,
} from "@aws-sdk/client-auto-scaling";
import { atCreation, risksWhere } from "../../../../core/engine/kind.ts";
import { merge } from "../../../../core/passthrough/members.ts";
import { DESIRED_TAG } from "../../../../core/plan/pool-size.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { fit } from "../../../../core/util/names.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { fromList, ownership, summaryOf, toList } from "../../client/tags.ts";
import { awaitAws, awaitGone, underWay } from "../../client/waiting.ts";
import { lessPassed, resetsOf, wasPassed } from "../../passed/edits.ts";
import { SCALING_GROUP } from "../../passed/requests.ts";
import {
  endsMachinesFor,
  mixOf,
  ON_DEMAND_SHARE,
  PASSED_SETTINGS,
  passedBalancers,
  passedOfScalingGroup,
} from "../../passed/scaling-group.ts";
import { LAUNCH } from "../../permissions/grants.ts";
import { SSH_KEYS } from "../ec2/key-pair.ts";
import { partsOf, retagMachines } from "../ec2/machine-tags.ts";
import { profileId } from "../iam/instance-profile.ts";
import {
  anyOrder,
  ETCD_VOLUMES,
  MADE_BY_KARPENTER,
  MADE_BY_KUBERNETES,
  NODE_PARAMETERS,
  taggedKind,
  UPDATE_IF_SET,
} from "../kind.ts";
import { attachBalancers, balancerMembers, balancersOf, detachBalancers, inheritedFrom } from "./inherited.ts";
import { type DrainHook, drainHookOf, hookRequest, setDrainHook } from "./lifecycle-hook.ts";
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
  NODE_SETTINGS_TAG,
  ourScalingGroups,
  outputsOf,
  PAUSED_TAG,
  SCALING_LAG,
  whyNewNodes,
} from "./machines.ts";
import { ROLL_ACTIONS, resumeRebalancing, withOperations } from "./operations.ts";
import { groupUsage } from "./usage.ts";

interface Props extends GroupProps {
  /** The unique id of the control plane that its machines join. Kept in a tag. */
  joins?: string;
  /** For a template that names its own interface and machine. The group then has no subnets and no machines. */
  zone?: string;
  /** Replaces spot machines that are at risk, before their notice. */
  rebalance?: boolean;
  /**
   * Holds a machine that is to end until it is drained. Null where it is not looked at: on eks a group gets it when it is
   * made, since older nodes do not drain themselves, and the first release's policy may not read hooks.
   */
  drainHook?: DrainHook | null;
}

const JOINS_TAG = "slipway-joins";

function isSpot({ MixedInstancesPolicy: policy, Tags }: Partial<AutoScalingGroup>): boolean {
  const share = policy?.InstancesDistribution?.OnDemandPercentageAboveBaseCapacity ?? 100;
  return share === 0 || (share < 100 && wasPassed(fromList(Tags), ON_DEMAND_SHARE));
}

function policyOf(
  { templateId, templateVersion, machines, spot, passed }: Props,
  old?: AutoScalingGroup,
): MixedInstancesPolicy {
  const had = old?.MixedInstancesPolicy?.InstancesDistribution;
  const keepsStrategy = old && isSpot(old) && had?.SpotAllocationStrategy;
  const mix = {
    ...had,
    OnDemandPercentageAboveBaseCapacity: spot ? 0 : 100,
    ...(spot && !keepsStrategy && { SpotAllocationStrategy: "price-capacity-optimized" }),
    ...mixOf(passed),
  };
  return {
    LaunchTemplate: {
      LaunchTemplateSpecification: { LaunchTemplateId: templateId, Version: templateVersion },
      Overrides: machines.map((InstanceType) => ({ InstanceType })),
    },
    // Auto Scaling reports a number of pools by default, and refuses one beside any other strategy.
    InstancesDistribution:
      mix.SpotAllocationStrategy === "lowest-price" ? mix : { ...mix, SpotInstancePools: undefined },
  };
}

const othersIn = (group: AutoScalingGroup | undefined) =>
  group && lessPassed(SCALING_GROUP, group, fromList(group.Tags));

/** The members that have a call of their own are left out. */
function withPassed<Settings extends object>(settings: Settings, { passed }: Props, live?: AutoScalingGroup): Settings {
  const resets = resetsOf(SCALING_GROUP, passed, live && passedOfScalingGroup(live));
  const all = merge(SCALING_GROUP, merge(SCALING_GROUP, resets, settings), passed);
  return { ...all, TargetGroupARNs: undefined, LoadBalancerNames: undefined } as Settings;
}

/** What others tuned in `old`, such as a base of on-demand machines, stays. */
export const settingsOf = (props: Props, old?: AutoScalingGroup) => ({
  MinSize: props.min,
  MaxSize: props.max,
  CapacityRebalance: props.rebalance ?? old?.CapacityRebalance,
  ...(props.zone
    ? {
        AvailabilityZones: [props.zone],
        LaunchTemplate: { LaunchTemplateId: props.templateId, Version: props.templateVersion },
      }
    : { VPCZoneIdentifier: props.subnetIds.join(","), MixedInstancesPolicy: policyOf(props, old) }),
});

const kind = taggedKind<
  AutoScalingGroup & { parts?: Awaited<ReturnType<typeof partsOf>>; drainHook?: DrainHook | null },
  Props,
  GroupOutputs
>({
  name: "aws.auto-scaling-group",
  seconds: 60,
  bootSeconds: 90,
  fields: {
    ...GROUP_FIELDS,
    // An export cannot work it out, and leaves the tag off.
    joins: { effect: "replace", same: (wanted, live) => live === undefined || wanted === live },
    templateId: "update",
    templateVersion: "update",
    subnetIds: anyOrder("update"),
    machines: "update",
    spot: "update",
    zone: UPDATE_IF_SET,
    rebalance: UPDATE_IF_SET,
    drainHook: { effect: "update", same: (wanted, live) => live === null || isDeepStrictEqual(wanted, live) },
    balancers: atCreation("it is what others attached to the group that this one replaces"),
    passed: PASSED_SETTINGS.rule,
  },
  usage: groupUsage,
  explain: (all, ...props) => explainNodeSettings(PASSED_SETTINGS.explain(all), ...props),
  whyReplaced: whyNewNodes("aws.auto-scaling-group"),
  permissions: {
    arn: ["autoscaling", "autoScalingGroup:*:autoScalingGroupName/*"],
    always: [["anywhere", "autoscaling", "DescribeAutoScalingGroups DescribeScalingActivities DescribeLifecycleHooks"]],
    create: [["made", "autoscaling", "CreateAutoScalingGroup"]],
    later: [
      ...LAUNCH,
      ["tagged", "autoscaling", `UpdateAutoScalingGroup DeleteAutoScalingGroup ${ROLL_ACTIONS}`],
      ["tagged", "autoscaling", "CreateOrUpdateTags DeleteTags"],
    ],
  },
  risks(change) {
    const { action, live, wanted, changed } = change;
    // Auto Scaling moves machines out of a subnet that its group has lost.
    const moves =
      changed.includes("zone") || live?.props.subnetIds?.some((id) => wanted.subnetIds?.includes(id) === false);
    const ends = moves || endsMachines(change) || endsMachinesFor(wanted.passed, live?.props.passed);
    return risksWhere({ disruption: action === "update" ? ends : action !== "create", exposure: goesPublic(change) });
  },
  tolerates: SCALING_LAG,
  tagger: (aws, { outputs }) => groupTagger(aws, outputs.scalingGroup),
  list: async (aws) =>
    gather(await ourScalingGroups(aws), async (group) => {
      const [parts, drainHook] = await Promise.all([
        partsOf(aws, ownership(aws, fromList(group.Tags))?.name, group.AutoScalingGroupName),
        aws.target === "ec2" ? drainHookOf(aws, group.AutoScalingGroupName) : null,
      ]);
      return { ...group, parts, drainHook };
    }),
  holder: (aws, name) => describeScalingGroup(aws, fit(name, 63)).then((group) => group && fromList(group.Tags)),
  read({ parts = [], drainHook, ...group }) {
    const { LaunchTemplate } = group.MixedInstancesPolicy ?? {};
    const template = LaunchTemplate?.LaunchTemplateSpecification ?? group.LaunchTemplate;
    const tags = fromList(group.Tags);
    const props = {
      nodeSettings: tags[NODE_SETTINGS_TAG],
      joins: tags[JOINS_TAG],
      rebalancing: tags[PAUSED_TAG],
      tags,
      drainHook,
      machineTags: summaryOf(parts.map((part) => part.tags)),
      zone: group.VPCZoneIdentifier ? undefined : group.AvailabilityZones?.join(),
      rebalance: group.CapacityRebalance ?? false,
      min: group.MinSize,
      max: group.MaxSize,
      desired: group.DesiredCapacity,
      desiredOnRecord: tags[DESIRED_TAG],
      templateId: template?.LaunchTemplateId ?? "",
      templateVersion: template?.Version,
      subnetIds: group.VPCZoneIdentifier?.split(",").filter(Boolean) ?? [],
      machines: LaunchTemplate?.Overrides?.map(({ InstanceType = "" }) => InstanceType) ?? [],
      spot: isSpot(group),
      balancers: balancersOf(group).filter((balancer) => !wasPassed(tags, balancer)),
      passed: passedOfScalingGroup(group),
    };
    return {
      id: group.AutoScalingGroupARN ?? "",
      props,
      outputs: {
        ...outputsOf(group),
        launchedWith: Object.fromEntries(parts.map(({ id, tags }) => [id, tags[NODE_SETTINGS_TAG]])),
      },
      // The template's newest version may have another profile than the machines do.
      uses: [
        props.templateId,
        SSH_KEYS,
        props.joins ?? "",
        ...props.subnetIds,
        ...parts.flatMap(({ profile }) => (profile ? profileId(profile) : [])),
        ...[ETCD_VOLUMES, NODE_PARAMETERS, MADE_BY_KUBERNETES, MADE_BY_KARPENTER],
      ],
      broken: group.Status ? "it is being deleted" : undefined,
    };
  },
  async create(aws, props, { freeName, tags, replaces, ...work }) {
    const [old] = await gather(replaces, (arn) => describeScalingGroup(aws, arn.split("/").at(-1)).then(othersIn));
    const balancers = [...new Set([...(props.balancers ?? []), ...passedBalancers(props.passed)])];
    const { Tags = [], LifecycleHookSpecificationList: hooks = [], ...inherited } = await inheritedFrom(aws, old);
    const all = {
      ...tags,
      ...desiredTag(props),
      [NODE_SETTINGS_TAG]: props.nodeSettings,
      ...(props.joins && { [JOINS_TAG]: props.joins }),
    };
    const allHooks = [...hooks, ...(props.drainHook ? [hookRequest(props.drainHook)] : [])];
    const request = new CreateAutoScalingGroupCommand({
      ...withPassed({ ...inherited, ...settingsOf(props, old) }, props),
      AutoScalingGroupName: freeName,
      ...(balancers.length > 0 && balancerMembers(balancers)),
      DesiredCapacity: props.initialSize,
      LifecycleHookSpecificationList: allHooks.length > 0 ? allHooks : undefined,
      // The template tags the machines, and unlike the group it reaches their volumes and interfaces too.
      Tags: [
        ...Tags.filter(({ Key = "" }) => !Object.hasOwn(all, Key)),
        ...toList(all).map((tag) => ({ ...tag, PropagateAtLaunch: false })),
      ],
    });
    await aws.autoscaling.send(request);
    return awaitAws(
      work,
      5,
      async () =>
        (await describeScalingGroup(aws, freeName)) ??
        underWay("Auto Scaling took the new group, and does not list it yet"),
    );
  },
  async update(aws, { name, outputs, props: live }, props, { changed }) {
    if (
      changed.some((field) => !["tags", "machineTags", "drainHook", "desiredOnRecord", "rebalancing"].includes(field))
    ) {
      const DesiredCapacity = changed.includes("desired") ? props.desired : undefined;
      const current = await describeScalingGroup(aws, outputs.scalingGroup);
      const settings = changed.includes("passed")
        ? withPassed(settingsOf(props, othersIn(current)), props, current)
        : settingsOf(props, current);
      const request = { AutoScalingGroupName: outputs.scalingGroup, ...settings, DesiredCapacity };
      await aws.autoscaling.send(new UpdateAutoScalingGroupCommand(request));
    }
    if (changed.includes("passed")) {
      const [had, has] = [passedBalancers(live.passed), passedBalancers(props.passed)];
      await attachBalancers(
        aws,
        outputs.scalingGroup,
        has.filter((balancer) => !had.includes(balancer)),
      );
      await detachBalancers(
        aws,
        outputs.scalingGroup,
        had.filter((balancer) => !has.includes(balancer)),
      );
    }
    // After the size, so that a run which dies in between leaves the edit to the next.
    if (changed.includes("desiredOnRecord") && props.desiredOnRecord)
      await groupTagger(aws, outputs.scalingGroup).set(desiredTag(props));
    if (changed.includes("rebalancing")) await resumeRebalancing(aws, outputs.scalingGroup);
    if (changed.includes("drainHook")) await setDrainHook(aws, outputs.scalingGroup, props.drainHook);
    if (changed.includes("machineTags")) await retagMachines(aws, name, outputs.scalingGroup, props.machineTags);
  },
  async delete(aws, { outputs: { scalingGroup: name }, broken }, work) {
    const request = new DeleteAutoScalingGroupCommand({ AutoScalingGroupName: name, ForceDelete: true });
    if (!broken) await aws.autoscaling.send(request).catch(unlessAbsent);
    await awaitGone(work, 20, async () => {
      const group = await describeScalingGroup(aws, name);
      const states = new Set(group?.Instances?.map(({ LifecycleState }) => LifecycleState));
      return group && `being deleted, with ${group.Instances?.length ?? 0} instances left (${[...states].join(", ")})`;
    });
  },
});

export const scalingGroup = withOperations(kind, (aws, { scalingGroup }, { min, max, desired }) => {
  const sizes = { MinSize: min, MaxSize: max, DesiredCapacity: desired };
  return aws.autoscaling.send(new UpdateAutoScalingGroupCommand({ AutoScalingGroupName: scalingGroup, ...sizes }));
});
