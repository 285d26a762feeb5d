import type { Resource } from "../../../../core/engine/resource.ts";
import { AUTOSCALED, type ExportedCluster } from "../../../../core/export/exporter.ts";
import { block, fromApi, raw } from "../../../../core/export/terraform/hcl.ts";
import { merge } from "../../../../core/passthrough/members.ts";
import { fit } from "../../../../core/util/names.ts";
import { toList } from "../../client/tags.ts";
import { keptSize } from "../../export/cloudformation/update.ts";
import type { AwsExporters, StackPart, StackResource } from "../../export/exporter.ts";
import { SCALING_GROUP } from "../../passed/requests.ts";
import type { Given } from "../../passed/scaling-group.ts";
import { hookRequest } from "./lifecycle-hook.ts";
import { type GroupProps, NODE_SETTINGS_TAG } from "./machines.ts";
import { scalingGroup, settingsOf } from "./scaling-group.ts";

// Control planes have to start together, since etcd needs a majority, and to be replaced one at a time. So their groups
// depend on each other in a row and wait for nothing at creation, and one wait condition counts them all.

/** Longer than a node waits to join, so that its own report comes first. */
const TIMEOUT = "PT30M";

/** Any of these would launch or end machines behind the update's back. */
const SUSPENDED = [
  "HealthCheck",
  "ReplaceUnhealthy",
  "AZRebalance",
  "AlarmNotification",
  "ScheduledActions",
  "InstanceRefresh",
];

/** The groups of one, each with its fixed interface. */
export const controlPlanesIn = (graph: readonly Resource[]): Resource[] =>
  graph.filter(({ kind, props }) => kind === scalingGroup.name && props.zone !== undefined);

/** The logical id of that wait condition. */
export const ALL_CONTROL_PLANES = "ControlPlanesJoined";

/** An Auto Scaling group that CloudFormation takes for ready only once its nodes have joined. */
function groupParts(
  { graph, name }: ExportedCluster & { name: string },
  { min, max, initialSize }: GroupProps,
  group: Pick<StackResource, "properties" | "beforeUpdate">,
): StackPart[] {
  const members = controlPlanesIn(graph).map((member) => member.name);
  const together = members.length > 1 && members.includes(name);
  const MinSuccessfulInstancesPercent = 100;
  const policies = {
    CreationPolicy: {
      ResourceSignal: { Count: together ? 0 : initialSize, Timeout: TIMEOUT },
      AutoScalingCreationPolicy: { MinSuccessfulInstancesPercent },
    },
    UpdatePolicy: {
      AutoScalingRollingUpdate: {
        MaxBatchSize: 1,
        MinInstancesInService: Math.max(0, Math.min(min, max - 1)),
        MinSuccessfulInstancesPercent,
        WaitOnResourceSignals: true,
        PauseTime: TIMEOUT,
        SuspendProcesses: SUSPENDED,
      },
    },
  };
  const all = {
    type: "AWS::CloudFormation::WaitCondition",
    id: ALL_CONTROL_PLANES,
    // It counts from the stack's start, before there is a network.
    policies: { CreationPolicy: { ResourceSignal: { Count: members.length, Timeout: "PT45M" } } },
  };
  return [
    { type: "AWS::AutoScaling::AutoScalingGroup", ...group, policies },
    ...(together && name === members.at(-1) ? [all] : []),
  ];
}

const RENAMES = {
  "LaunchTemplate.LaunchTemplateId": "id",
  Overrides: "override",
  NewInstancesProtectedFromScaleIn: "protect_from_scale_in",
  LoadBalancerNames: "load_balancers",
  TargetGroupARNs: "target_group_arns",
};

export const scalingGroupExporters = {
  scalingGroup(props, it) {
    const tags = { ...it.stamp(props.tags), [NODE_SETTINGS_TAG]: props.nodeSettings };
    const all = merge<Given>(SCALING_GROUP, settingsOf(props), props.passed);
    const settings = { ...all, VPCZoneIdentifier: props.zone ? undefined : props.subnetIds };
    const hook = props.drainHook ? hookRequest(props.drainHook) : undefined;
    const name = it.live?.outputs.scalingGroup ?? fit(it.name, 63);
    const request = { name, DesiredCapacity: props.initialSize, ...settings };
    const content = block({ key: raw("tag.key"), value: raw("tag.value"), propagate_at_launch: false });
    const group = {
      type: "aws_autoscaling_group",
      body: {
        ...fromApi(request, RENAMES),
        dynamic: block({ for_each: tags, content }, "tag"),
      },
      id: name,
      lifecycle: { ignore: { desired_capacity: props.min < props.max && AUTOSCALED } },
    };
    const hooks = [hook ?? []].flat().map((each) => ({
      type: "aws_autoscaling_lifecycle_hook",
      body: { autoscaling_group_name: it.self("scalingGroup"), ...fromApi(each, { LifecycleHookName: "name" }) },
      id: `${name}/${each.LifecycleHookName}`,
    }));
    // Without a size in the template, an update leaves that of the group.
    const size = props.desired !== undefined && props.min < props.max ? keptSize(it.label, props) : undefined;
    // Unnamed, so that CloudFormation can replace it.
    const properties = {
      ...settings,
      DefaultCooldown: undefined,
      Cooldown: settings.DefaultCooldown?.toString(),
      MinSize: `${props.min}`,
      MaxSize: `${props.max}`,
      DesiredCapacity: size?.value ?? props.desired?.toString(),
      LifecycleHookSpecificationList: hook && [hook],
      Tags: toList(tags).map((tag) => ({ ...tag, PropagateAtLaunch: false })),
    };
    return {
      topic: "nodes",
      leftOut: {
        desired: it.format === "terraform" && "`initialSize` has the same number.",
        machineTags: "The launch template tags new machines.",
        desiredOnRecord: "The other engine keeps its own record.",
        rebalancing: "Only a roll of `apply` pauses it.",
        balancers: "Others attach them.",
        isPublic: "It follows from the subnets.",
        joins: "Neither engine can work out the unique id of a control plane.",
      },
      terraform: [{ ...group, attributes: { scalingGroup: "name" } }, ...hooks],
      cloudformation: groupParts(it, props, { properties, beforeUpdate: size && [size.call] }),
    };
  },
} satisfies Partial<AwsExporters>;
