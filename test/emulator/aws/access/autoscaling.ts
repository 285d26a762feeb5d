import type { AutoScalingGroup, Tag } from "@aws-sdk/client-auto-scaling";
import { allGroups, templateOf } from "../autoscaling/state.ts";
import { launchNeeds } from "./ec2.ts";
import { linkedRole, type Need, type Needs, tagsIn } from "./need.ts";

export const autoscalingNeeds: Needs = async (action, input, aws) => {
  const tags = (input.Tags ?? []) as Tag[];
  const owner = [...allGroups(aws).values()].find(({ instances }) =>
    instances.some(({ InstanceId }) => InstanceId === input.InstanceId),
  );
  const named = input.AutoScalingGroupName ?? owner?.settings.AutoScalingGroupName;
  const LaunchTemplate = templateOf(input as Partial<AutoScalingGroup>);
  const isNumbered = LaunchTemplate && `${/^\d+$/.test(LaunchTemplate.Version ?? "")}`;
  const keys = { "autoscaling:LaunchTemplateVersionSpecified": isNumbered };
  const needs = [...new Set(named ? [`${named}`] : tags.map(({ ResourceId }) => ResourceId))].map((name): Need => {
    const { AutoScalingGroupARN, Tags } = allGroups(aws).get(name)?.settings ?? {};
    const resource = AutoScalingGroupARN ?? aws.arn("autoscaling", `autoScalingGroup:*:autoScalingGroupName/${name}`);
    return { resource, tags: tagsIn(Tags), newTags: tagsIn(tags), keys };
  });
  if (LaunchTemplate) needs.push(...(await launchNeeds(aws, { LaunchTemplate, MinCount: 1, MaxCount: 1 })));
  if (action === "CreateAutoScalingGroup") needs.push(linkedRole(aws, "autoscaling", "AWSServiceRoleForAutoScaling"));
  return needs;
};
