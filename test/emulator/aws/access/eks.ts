import type { CreateAddonRequest, CreateClusterRequest, CreateNodegroupRequest } from "@aws-sdk/client-eks";
import type { Aws } from "../aws.ts";
import { clusters } from "../eks/state.ts";
import type { Fields } from "../wire/operation.ts";
import { launchNeeds } from "./ec2.ts";
import { onKey } from "./kms.ts";
import { ifPresent, linkedRole, type Need, type Needs, passing, tagsIn } from "./need.ts";

/** The cluster, or the part of it that the call names. A create is authorized on the cluster. */
function arnOf(action: string, input: Fields, aws: Aws): string {
  if (input.resourceArn) return `${input.resourceArn}`;
  const name = `${input.clusterName ?? input.name}`;
  const stored = clusters(aws).get(name);
  const part = (type: string, arn: string | undefined) => arn ?? aws.arn("eks", `${type}/${name}/*`);
  const { nodegroupName, addonName, principalArn, associationId, fargateProfileName } = action.startsWith("Create")
    ? ({} as Fields)
    : input;
  if (nodegroupName) return part("nodegroup", stored?.nodegroups.get(`${nodegroupName}`)?.nodegroup.nodegroupArn);
  if (fargateProfileName)
    return part("fargateprofile", stored?.fargateProfiles.get(`${fargateProfileName}`)?.fargateProfileArn);
  if (addonName) return part("addon", stored?.addons.get(`${addonName}`)?.addon.addonArn);
  if (principalArn) return part("access-entry", stored?.accessEntries.get(`${principalArn}`)?.entry.accessEntryArn);
  if (associationId)
    return part("podidentityassociation", stored?.podIdentities.get(`${associationId}`)?.associationArn);
  return aws.arn("eks", `cluster/${name}`);
}

/** EKS looks at the role, the subnets and the template in its caller's name. */
async function nodegroupNeeds(aws: Aws, { nodeRole = "", launchTemplate }: Partial<CreateNodegroupRequest>) {
  const { id: LaunchTemplateId, name: LaunchTemplateName, version: Version } = launchTemplate ?? {};
  const launch = { LaunchTemplate: { LaunchTemplateId, LaunchTemplateName, Version }, MinCount: 1, MaxCount: 1 };
  return [
    ...passing(nodeRole, "eks"),
    { action: "iam:GetRole", resource: nodeRole },
    { action: "iam:ListAttachedRolePolicies", resource: nodeRole },
    { action: "ec2:DescribeSubnets", resource: "*" },
    linkedRole(aws, "eks-nodegroup", "AWSServiceRoleForAmazonEKSNodegroup"),
    ...(launchTemplate ? await launchNeeds(aws, launch) : []),
  ];
}

export const eksNeeds: Needs = async (action, input, aws) => {
  const resource = arnOf(action, input, aws);
  const tags = (await ifPresent(aws.eks("ListTagsForResource", { resourceArn: resource })))?.tags;
  const newTags = tagsIn(input.tags);
  const needs: Need[] = [{ resource, tags, newTags }];
  if (action.startsWith("Create") && Object.keys(newTags).length > 0) {
    needs.push({ action: "eks:TagResource", resource, tags, newTags });
  }
  const { encryptionConfig = [] } = input as Partial<CreateClusterRequest>;
  for (const { provider } of encryptionConfig) {
    const key = await onKey(aws, `${provider?.keyArn}`, undefined);
    needs.push({ ...key, action: "kms:DescribeKey" }, { ...key, action: "kms:CreateGrant" });
  }
  needs.push(...passing((input as Partial<CreateClusterRequest>).computeConfig?.nodeRoleArn, "eks"));
  if (action === "CreateFargateProfile") {
    const role = linkedRole(aws, "eks-fargate", "AWSServiceRoleForAmazonEKSForFargate");
    return [...needs, ...passing(input.podExecutionRoleArn, "eks"), role];
  }
  if (action === "CreateCluster") {
    return [...needs, ...passing(input.roleArn, "eks"), linkedRole(aws, "eks", "AWSServiceRoleForAmazonEKS")];
  }
  if (action === "CreateNodegroup") return [...needs, ...(await nodegroupNeeds(aws, input))];
  const { podIdentityAssociations = [], serviceAccountRoleArn } = input as Partial<CreateAddonRequest>;
  needs.push(...passing(serviceAccountRoleArn, "eks"));
  return [...needs, ...[input, ...podIdentityAssociations].flatMap(({ roleArn }) => passing(roleArn, "pods.eks"))];
};
