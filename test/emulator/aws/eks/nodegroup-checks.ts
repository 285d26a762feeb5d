import type { LaunchTemplateVersion, ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { CreateNodegroupRequest, LaunchTemplateSpecification, Nodegroup } from "@aws-sdk/client-eks";
import type { Aws } from "../aws.ts";
import { machineOf } from "../ec2/instances.ts";
import { trusts, visibleRole } from "../iam/propagation.ts";
import { orInvalid, subnetsNamed } from "./cluster-network.ts";
import { invalid, type StoredCluster } from "./state.ts";

const LABEL_KEY = /^([a-z0-9]([a-z0-9.-]*[a-z0-9])?\/)?[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$/;
const LABEL_VALUE = /^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/;

export async function templateVersion(
  aws: Aws,
  { id, name, version = "$Default" }: LaunchTemplateSpecification,
): Promise<LaunchTemplateVersion> {
  const request = { LaunchTemplateId: id, LaunchTemplateName: name, Versions: [version] };
  if (!id && !name) invalid("Either provide launch template ID or launch template name in the request.");
  return (await orInvalid(aws.ec2("DescribeLaunchTemplateVersions", request))).LaunchTemplateVersions?.[0] ?? {};
}

/** The settings that UpdateNodegroupConfig can change. */
export function checkConfig({ scalingConfig = {}, labels = {}, taints = [], updateConfig = {} }: Nodegroup): void {
  const { minSize = 0, maxSize = 0, desiredSize = 0 } = scalingConfig;
  if (minSize < 0 || maxSize < 1) invalid("minSize must be at least 0 and maxSize at least 1");
  if (minSize > desiredSize) invalid(`Minimum capacity ${minSize} can't be greater than desired size ${desiredSize}`);
  if (desiredSize > maxSize) invalid(`desired capacity ${desiredSize} can't be greater than max size ${maxSize}`);
  for (const [key = "", value = ""] of [
    ...Object.entries(labels),
    ...taints.map((taint) => [taint.key, taint.value]),
  ]) {
    if (key.length > 63 || !LABEL_KEY.test(key) || !LABEL_VALUE.test(value))
      invalid(`${key}=${value} is not a valid label or taint`);
  }
  const reserved = Object.keys(labels).find((key) => /^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.test(key));
  if (reserved)
    invalid(`Label ${reserved} cannot start with reserved prefixes [kubernetes.io/, k8s.io/, eks.amazonaws.com/]`);
  if (taints.length > 50) invalid("A node group can have at most 50 taints");
  if (taints.some(({ effect = "" }) => !["NO_SCHEDULE", "NO_EXECUTE", "PREFER_NO_SCHEDULE"].includes(effect))) {
    invalid("A taint's effect must be NO_SCHEDULE, NO_EXECUTE or PREFER_NO_SCHEDULE");
  }
  if (updateConfig.maxUnavailable && updateConfig.maxUnavailablePercentage)
    invalid("Specify maxUnavailable or maxUnavailablePercentage, not both");
}

/** What EKS forbids in a template, alone or beside the node group's own fields. */
export function checkTemplate(data: ResponseLaunchTemplateData, group: Partial<CreateNodegroupRequest>): void {
  const forbidden: [isSet: unknown, message: string][] = [
    [
      data.IamInstanceProfile,
      "Launch template should not specify an instance profile. The noderole in your request will be used to construct an instance profile.",
    ],
    [data.NetworkInterfaces?.some(({ SubnetId }) => SubnetId), "Launch template should not specify a subnet."],
    [
      data.InstanceInitiatedShutdownBehavior ?? data.HibernationOptions?.Configured,
      "Launch template should not specify shutdown or hibernation behavior.",
    ],
    [
      data.InstanceMarketOptions && data.InstanceMarketOptions.MarketType !== "capacity-block",
      "Launch template should not specify instance market options. Use capacityType.",
    ],
    [group.diskSize, "Disk size must be specified within the launch template."],
    [group.remoteAccess, "Remote access configuration cannot be specified with a launch template."],
    [
      data.InstanceType && group.instanceTypes?.length,
      "Cannot specify instance types in both the launch template and the request.",
    ],
    [
      data.ImageId && group.amiType && group.amiType !== "CUSTOM",
      "You cannot specify an AMI Type other than CUSTOM, when specifying an image id in your launch template.",
    ],
    [
      data.ImageId && (group.version ?? group.releaseVersion),
      "You cannot specify the field version or releaseVersion when using custom AMIs.",
    ],
    [!data.ImageId && group.amiType === "CUSTOM", "The AMI type CUSTOM needs an image id in the launch template."],
  ];
  for (const [isSet, message] of forbidden) if (isSet) invalid(message);

  const userData = Buffer.from(data.UserData ?? "", "base64").toString();
  if (data.ImageId || !userData) return;
  const isMime = /^Content-Type: multipart\/mixed/im.test(userData);
  if (group.amiType?.startsWith("BOTTLEROCKET") && (isMime || userData.startsWith("#!")))
    invalid("User data was not in the TOML format.");
  if ((group.amiType ?? "AL2023").startsWith("AL2") && !isMime)
    invalid("User data was not in the MIME multipart format.");
}

export async function checkMachines(aws: Aws, types: string[], amiType: string): Promise<void> {
  if (types.length > 20) invalid("At most 20 instance types can be specified");
  for (const type of types) {
    const { ProcessorInfo } = await orInvalid(machineOf(aws, type));
    if (
      amiType !== "CUSTOM" &&
      !ProcessorInfo?.SupportedArchitectures?.includes(amiType.includes("ARM") ? "arm64" : "x86_64")
    ) {
      invalid(`[${type}] is not a valid instance type for requested amiType ${amiType}`);
    }
  }
}

export async function checkRoleAndSubnets(
  aws: Aws,
  { cluster }: StoredCluster,
  { nodeRole, subnets }: CreateNodegroupRequest,
): Promise<void> {
  const role = (await visibleRole(aws, nodeRole)) ?? invalid(`The provided nodeRole ${nodeRole} does not exist.`);
  if (!trusts(role, ["ec2.amazonaws.com", `ec2.${aws.dnsSuffix}`])) {
    invalid(
      `Following required service principals [ec2.${aws.dnsSuffix}] were not found in the trust relationships of nodeRole ${nodeRole}`,
    );
  }
  const stray = (await subnetsNamed(aws, subnets)).find(({ VpcId }) => VpcId !== cluster.resourcesVpcConfig?.vpcId);
  if (stray) invalid(`Subnet ${stray.SubnetId} does not belong to the cluster's VPC`);
}
