import type { Nodegroup, Taint, UpdateNodegroupConfigRequest } from "@aws-sdk/client-eks";
import { scale, terminate } from "../autoscaling/scaling.ts";
import { groupNamed } from "../autoscaling/state.ts";
import type { Aws } from "../aws.ts";
import { fail } from "../error.ts";
import { layer } from "../rule.ts";
import { checkConfig, checkMachines, checkTemplate, templateVersion } from "./nodegroup-checks.ts";
import { groupSizes, imageFor, ownTemplateData } from "./nodegroup-machines.ts";
import { described } from "./nodegroups.ts";
import {
  badRequest,
  inUse,
  invalid,
  nodegroupNamed,
  runningCluster,
  type StoredCluster,
  type StoredNodegroup,
} from "./state.ts";
import { type Change, startUpdate } from "./updates.ts";
import { minorOf } from "./versions.ts";

function idleGroup(stored: StoredCluster, name: string | undefined): StoredNodegroup {
  const group = nodegroupNamed(stored, name);
  const { status } = group.nodegroup;
  if (status === "CREATE_FAILED")
    badRequest(`Nodegroup ${name} cannot be updated as it is currently in ${status} state`);
  if (status !== "ACTIVE") inUse(`Nodegroup ${name} cannot be updated as it is currently in ${status} state`);
  return group;
}

function update(aws: Aws, { nodegroup, updates }: StoredNodegroup, wanted: Nodegroup, change: Change) {
  nodegroup.status = "UPDATING";
  return startUpdate(aws, updates, {
    ...change,
    async apply() {
      nodegroup.status = "ACTIVE";
      await change.apply();
      Object.assign(nodegroup, wanted, { modifiedAt: aws.now() });
    },
  });
}

function configAfter(
  current: Nodegroup,
  { labels = {}, taints = {}, ...input }: UpdateNodegroupConfigRequest,
): Nodegroup {
  const { addOrUpdateLabels = {}, removeLabels = [] } = labels;
  const { addOrUpdateTaints = [], removeTaints = [] } = taints;
  if (removeLabels.some((key) => key in addOrUpdateLabels)) invalid("A label cannot be both added and removed");
  const isTouched = (old: Taint) =>
    [...addOrUpdateTaints, ...removeTaints].some(({ key, effect }) => key === old.key && effect === old.effect);
  return {
    labels: Object.fromEntries(
      Object.entries({ ...current.labels, ...addOrUpdateLabels }).filter(([key]) => !removeLabels.includes(key)),
    ),
    taints: [...(current.taints ?? []).filter((taint) => !isTouched(taint)), ...addOrUpdateTaints],
    scalingConfig: { ...current.scalingConfig, ...input.scalingConfig },
    updateConfig: input.updateConfig ?? current.updateConfig,
    nodeRepairConfig: input.nodeRepairConfig ?? current.nodeRepairConfig,
    warmPoolConfig: input.warmPoolConfig
      ? { ...current.warmPoolConfig, ...input.warmPoolConfig }
      : current.warmPoolConfig,
  };
}

async function replaceInstances(aws: Aws, groupName: string): Promise<void> {
  const group = groupNamed(aws, groupName);
  for (const instance of group.instances) await terminate(aws, group, instance);
  await scale(aws, group);
  const [latest] = group.activities;
  if (latest?.StatusCode === "Failed") fail("NodeCreationFailure", `${latest.StatusMessage}`);
}

export const nodegroupUpdates = layer("eks", {
  UpdateNodegroupConfig(input, aws) {
    const group = idleGroup(runningCluster(aws, input.clusterName), input.nodegroupName);
    const { labels, taints, scalingConfig, updateConfig, nodeRepairConfig } = input;
    if (!(labels ?? taints ?? scalingConfig ?? updateConfig ?? nodeRepairConfig ?? input.warmPoolConfig))
      invalid("No changes were provided for the node group");
    const wanted = configAfter(described(aws, group), input);
    checkConfig(wanted);
    return update(aws, group, wanted, {
      type: "ConfigUpdate",
      params: {
        ...{
          MinSize: scalingConfig?.minSize,
          MaxSize: scalingConfig?.maxSize,
          DesiredSize: scalingConfig?.desiredSize,
        },
        ...{ LabelsToAdd: labels?.addOrUpdateLabels, LabelsToRemove: labels?.removeLabels },
        ...{ TaintsToAdd: taints?.addOrUpdateTaints, TaintsToRemove: taints?.removeTaints },
      },
      delay: "updateNodegroupConfig",
      apply: () =>
        scalingConfig &&
        aws.autoscaling("UpdateAutoScalingGroup", { AutoScalingGroupName: group.groupName, ...groupSizes(wanted) }),
    });
  },
  async UpdateNodegroupVersion(input, aws) {
    const stored = runningCluster(aws, input.clusterName);
    const group = idleGroup(stored, input.nodegroupName);
    const { amiType = "CUSTOM", instanceTypes, launchTemplate: current } = group.nodegroup;
    const { version = stored.cluster.version, releaseVersion } = input;
    if (minorOf(version) > minorOf(stored.cluster.version) || minorOf(version) < minorOf(group.nodegroup.version)) {
      invalid(
        `Requested Nodegroup Kubernetes version ${version} is not compatible with cluster version ${stored.cluster.version}`,
      );
    }
    const reference = input.launchTemplate ?? (current && { id: current.id, version: current.version });
    const template = reference && (await templateVersion(aws, reference));
    if (template?.LaunchTemplateId !== current?.id)
      invalid("A node group can only be updated with the launch template that it was created with");
    const data = template?.LaunchTemplateData ?? {};
    checkTemplate(data, { amiType, instanceTypes, version: input.version, releaseVersion });
    if (data.InstanceType) await checkMachines(aws, [data.InstanceType], amiType);

    const image = await imageFor(aws, { amiType, version }, data);
    const launchTemplate = current && { ...current, version: `${template?.VersionNumber}` };
    const wanted = { version, launchTemplate, releaseVersion: releaseVersion ?? image.releaseVersion };
    return update(aws, group, wanted, {
      type: "VersionUpdate",
      params: {
        Version: version,
        ReleaseVersion: wanted.releaseVersion,
        LaunchTemplateVersion: launchTemplate?.version,
      },
      delay: "updateNodegroupVersion",
      async apply() {
        const LaunchTemplateData = ownTemplateData(stored, group, data, image.ImageId);
        await aws.ec2("CreateLaunchTemplateVersion", { LaunchTemplateName: group.ownName, LaunchTemplateData });
        await replaceInstances(aws, group.groupName);
      },
    });
  },
});
