import type { RequestLaunchTemplateData, ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { Nodegroup } from "@aws-sdk/client-eks";
import type { Aws } from "../aws.ts";
import { IMAGE_DATE } from "../ec2/images.ts";
import { AwsError, attempt } from "../error.ts";
import { markPropagated, nameIn } from "../iam/propagation.ts";
import { invalid, type StoredCluster, type StoredNodegroup } from "./state.ts";

function imageParameter(amiType: string, version: string | undefined): string {
  const architecture = amiType.includes("ARM") ? "arm64" : "x86_64";
  const variant = amiType.split("64")[1]?.toLowerCase().replaceAll("_", "-") ?? "";
  const [family, edition, year] = amiType.split("_");
  if (family === "BOTTLEROCKET") return `bottlerocket/aws-k8s-${version}${variant}/${architecture}/latest`;
  if (family === "WINDOWS")
    return `ami-windows-latest/Windows_Server-${year}-English-${edition === "CORE" ? "Core" : "Full"}-EKS_Optimized-${version}`;
  return `eks/optimized-ami/${version}/${family === "AL2023" ? "amazon-linux-2023" : family}/${architecture}/${variant.slice(1)}/recommended`;
}

export async function imageFor(
  aws: Aws,
  { amiType = "AL2023_x86_64_STANDARD", version }: Nodegroup,
  data: ResponseLaunchTemplateData,
) {
  if (data.ImageId) return { ImageId: data.ImageId, releaseVersion: data.ImageId };
  const found = await attempt(
    aws.ssm("GetParameter", { Name: `/aws/service/${imageParameter(amiType, version)}/image_id` }),
  );
  if (found instanceof AwsError) invalid(`AMI Type ${amiType} is not supported for Kubernetes version ${version}`);
  return {
    ImageId: found.Parameter?.Value,
    releaseVersion: amiType.startsWith("BOTTLEROCKET") ? "1.60.0" : `${version}.0-${IMAGE_DATE}`,
  };
}

/** EKS launches from a copy of the user's template. Any security group in it keeps the cluster's group out. */
export function ownTemplateData(
  { cluster }: StoredCluster,
  { ownName, nodegroup }: StoredNodegroup,
  data: ResponseLaunchTemplateData,
  ImageId: string | undefined,
) {
  const groups = data.SecurityGroupIds ??
    data.NetworkInterfaces?.[0]?.Groups ?? [cluster.resourcesVpcConfig?.clusterSecurityGroupId];
  // Amazon Linux 2023 requires tokens, and has one hop in a group without a launch template ("Upgrade from Amazon
  // Linux 2 to Amazon Linux 2023", in EKS's user guide).
  const isAl2023 = nodegroup.amiType?.startsWith("AL2023");
  const HttpPutResponseHopLimit = isAl2023 && !nodegroup.launchTemplate ? 1 : 2;
  return {
    ...data,
    MetadataOptions: {
      HttpPutResponseHopLimit,
      HttpTokens: isAl2023 ? "required" : "optional",
      ...data.MetadataOptions,
    },
    ImageId,
    SecurityGroupIds: data.NetworkInterfaces ? undefined : groups,
    IamInstanceProfile: { Name: ownName },
  } as RequestLaunchTemplateData;
}

export function groupSizes({ scalingConfig }: Nodegroup) {
  return {
    MinSize: scalingConfig?.minSize,
    MaxSize: scalingConfig?.maxSize,
    DesiredCapacity: scalingConfig?.desiredSize,
  };
}

/** Makes the instance profile, launch template and Auto Scaling group behind a node group. Its tags reach none. */
export async function createMachines(
  aws: Aws,
  { name }: StoredCluster,
  group: StoredNodegroup,
  data: RequestLaunchTemplateData,
): Promise<void> {
  const { nodegroup, ownName, groupName } = group;
  const owner = [
    { Key: "eks:cluster-name", Value: name },
    { Key: "eks:nodegroup-name", Value: nodegroup.nodegroupName },
  ];
  const discovery = [
    { Key: `kubernetes.io/cluster/${name}`, Value: "owned" },
    { Key: `k8s.io/cluster-autoscaler/${name}`, Value: "owned" },
    { Key: "k8s.io/cluster-autoscaler/enabled", Value: "true" },
  ];
  await aws.iam("CreateInstanceProfile", { InstanceProfileName: ownName });
  await aws.iam("AddRoleToInstanceProfile", { InstanceProfileName: ownName, RoleName: nameIn(nodegroup.nodeRole) });
  markPropagated(aws, ownName);
  await aws.ec2("CreateLaunchTemplate", {
    LaunchTemplateName: ownName,
    LaunchTemplateData: data,
    TagSpecifications: [{ ResourceType: "launch-template", Tags: owner }],
  });
  await aws.autoscaling("CreateAutoScalingGroup", {
    AutoScalingGroupName: groupName,
    ...groupSizes(nodegroup),
    VPCZoneIdentifier: nodegroup.subnets?.join(","),
    MixedInstancesPolicy: {
      LaunchTemplate: {
        LaunchTemplateSpecification: { LaunchTemplateName: ownName, Version: "$Latest" },
        Overrides: nodegroup.instanceTypes?.map((InstanceType) => ({ InstanceType })),
      },
      InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: nodegroup.capacityType === "SPOT" ? 0 : 100 },
    },
    Tags: [...owner, ...discovery].map((tag) => ({ ...tag, PropagateAtLaunch: true })),
  });
  nodegroup.resources = { autoScalingGroups: [{ name: groupName }] };
}

/** Whatever was never made, or was removed by hand, is passed over. */
export async function deleteMachineParts(aws: Aws, { nodegroup, ownName }: StoredNodegroup): Promise<void> {
  await attempt(aws.ec2("DeleteLaunchTemplate", { LaunchTemplateName: ownName }));
  await attempt(
    aws.iam("RemoveRoleFromInstanceProfile", { InstanceProfileName: ownName, RoleName: nameIn(nodegroup.nodeRole) }),
  );
  await attempt(aws.iam("DeleteInstanceProfile", { InstanceProfileName: ownName }));
}
