import { randomUUID } from "node:crypto";
import type { CreateNodegroupRequest, Issue, Nodegroup } from "@aws-sdk/client-eks";
import { allGroups } from "../autoscaling/state.ts";
import type { Aws } from "../aws.ts";
import { where } from "../ec2/listing.ts";
import { AwsError, attempt, fail } from "../error.ts";
import { layer } from "../rule.ts";
import { addEntry } from "./access-entries.ts";
import { hasCni } from "./addons.ts";
import { checkConfig, checkMachines, checkRoleAndSubnets, checkTemplate, templateVersion } from "./nodegroup-checks.ts";
import { createMachines, deleteMachineParts, imageFor, ownTemplateData } from "./nodegroup-machines.ts";
import {
  clusterNamed,
  inUse,
  invalid,
  nodegroupNamed,
  runningCluster,
  type StoredCluster,
  type StoredNodegroup,
} from "./state.ts";

const LOOKS_FOR_NODES = 8;

/** The desired size follows the Auto Scaling group, which an autoscaler changes directly. */
export function described(aws: Aws, { nodegroup, groupName }: StoredNodegroup): Nodegroup {
  const group = allGroups(aws).get(groupName);
  if (!group && nodegroup.status === "ACTIVE") {
    const issue: Issue = {
      code: "AutoScalingGroupNotFound",
      message: `Couldn't find Auto Scaling group ${groupName}`,
      resourceIds: [groupName],
    };
    return { ...nodegroup, status: "DEGRADED", health: { issues: [issue] } };
  }
  const desiredSize = group?.settings.DesiredCapacity ?? nodegroup.scalingConfig?.desiredSize;
  return { ...nodegroup, scalingConfig: { ...nodegroup.scalingConfig, desiredSize } };
}

function obstacle(aws: Aws, stored: StoredCluster, { groupName }: StoredNodegroup): Issue | undefined {
  const { activities = [], instances = [] } = allGroups(aws).get(groupName) ?? {};
  if (activities[0]?.StatusCode === "Failed" || activities[0]?.StatusCode === "Cancelled")
    return { code: "AsgInstanceLaunchFailures", message: activities[0].StatusMessage, resourceIds: [groupName] };
  if (instances.length === 0 || hasCni(aws, stored)) return undefined;
  const resourceIds = instances.map(({ InstanceId = "" }) => InstanceId);
  return { code: "NodeCreationFailure", message: "Unhealthy nodes in the kubernetes cluster", resourceIds };
}

/** EKS keeps looking for Ready nodes for a while, so a CNI that comes a little late still saves the group. */
function awaitNodes(
  aws: Aws,
  stored: StoredCluster,
  group: StoredNodegroup,
  refusal: Issue | undefined,
  looksLeft: number,
): void {
  aws.after("createNodegroup", () => {
    if (group.nodegroup.status !== "CREATING") return;
    const issue = refusal ?? obstacle(aws, stored, group);
    if (issue?.code === "NodeCreationFailure" && looksLeft > 1) awaitNodes(aws, stored, group, refusal, looksLeft - 1);
    else
      Object.assign(group.nodegroup, {
        status: issue ? "CREATE_FAILED" : "ACTIVE",
        health: { issues: issue ? [issue] : [] },
      });
  });
}

/** A subnet that leads to an internet gateway has to assign public addresses, whatever the template says. */
async function subnetIssue(aws: Aws, SubnetIds: string[] = []): Promise<Issue | undefined> {
  const { Subnets = [] } = await aws.ec2("DescribeSubnets", { SubnetIds });
  const { RouteTables = [] } = await aws.ec2("DescribeRouteTables", where({ "vpc-id": Subnets[0]?.VpcId }));
  const isPublic = (id?: string) =>
    RouteTables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === id))?.Routes?.some(
      ({ GatewayId, DestinationCidrBlock }) => GatewayId?.startsWith("igw-") && DestinationCidrBlock === "0.0.0.0/0",
    );
  const resourceIds = Subnets.flatMap(({ SubnetId = "", MapPublicIpOnLaunch }) =>
    !MapPublicIpOnLaunch && isPublic(SubnetId) ? SubnetId : [],
  );
  const message = `One or more Amazon EC2 Subnets of [${resourceIds}] does not automatically assign public IP addresses to instances launched into it.`;
  return resourceIds.length > 0 ? { code: "Ec2SubnetInvalidConfiguration", message, resourceIds } : undefined;
}

async function checkNew(aws: Aws, stored: StoredCluster, input: CreateNodegroupRequest): Promise<void> {
  const { nodegroupName: name = "", version = stored.cluster.version, scalingConfig } = input;
  if (!/^[0-9A-Za-z][\w-]{0,62}$/.test(name))
    invalid(
      "A node group's name is 1 to 63 letters, digits, hyphens and underscores, and starts with a letter or a digit",
    );
  if (stored.nodegroups.has(name)) inUse(`NodeGroup already exists with name ${name} and cluster name ${stored.name}`);
  if (version !== stored.cluster.version)
    invalid(`Nodegroup Kubernetes version should be equal to Cluster kubernetes version ${stored.cluster.version}`);
  if (scalingConfig && Object.keys(scalingConfig).length < 3)
    invalid("Specify all or none of minSize, maxSize and desiredSize");
  if (await aws.exceeds("nodePools", () => stored.nodegroups.size + 1))
    fail("ResourceLimitExceededException", "You have reached the limit of node groups in this cluster.");
  await checkRoleAndSubnets(aws, stored, input);
}

export const nodegroups = layer("eks", {
  async CreateNodegroup({ clientRequestToken: _token, ...input }, aws) {
    const { clusterName, nodegroupName = "", nodeRole = "" } = input;
    const stored = runningCluster(aws, clusterName);
    await checkNew(aws, stored, input);
    const template = input.launchTemplate && (await templateVersion(aws, input.launchTemplate));
    const data = template?.LaunchTemplateData ?? {};
    if (template) checkTemplate(data, input);

    const id = randomUUID();
    const amiType = data.ImageId ? "CUSTOM" : (input.amiType ?? "AL2023_x86_64_STANDARD");
    const isWindows = amiType.startsWith("WINDOWS");
    const nodegroup: Nodegroup = {
      ...{
        capacityType: "ON_DEMAND",
        scalingConfig: { minSize: 1, maxSize: 2, desiredSize: 2 },
        updateConfig: { maxUnavailable: 1 },
      },
      diskSize: template ? undefined : isWindows ? 50 : 20,
      ...structuredClone(input),
      ...{ amiType, version: stored.cluster.version, status: "CREATING", createdAt: aws.now(), modifiedAt: aws.now() },
      nodegroupArn: aws.arn("eks", `nodegroup/${clusterName}/${nodegroupName}/${id}`),
      instanceTypes: input.instanceTypes?.length ? input.instanceTypes : data.InstanceType ? undefined : ["t3.medium"],
      launchTemplate: template && {
        id: template.LaunchTemplateId,
        name: template.LaunchTemplateName,
        version: `${template.VersionNumber}`,
      },
      health: { issues: [] },
      tags: { ...input.tags },
    };
    checkConfig(nodegroup);
    await checkMachines(aws, nodegroup.instanceTypes ?? [`${data.InstanceType}`], amiType);
    const { ImageId, releaseVersion } = await imageFor(aws, nodegroup, data);
    if (input.releaseVersion && amiType.startsWith("AL2") && !input.releaseVersion.startsWith(`${nodegroup.version}.`))
      invalid(
        `Requested release version ${input.releaseVersion} is not valid for kubernetes version ${nodegroup.version}.`,
      );
    nodegroup.releaseVersion ??= releaseVersion;

    const group: StoredNodegroup = {
      nodegroup,
      ownName: `eks-${id}`,
      groupName: `eks-${nodegroupName}-${id}`,
      updates: [],
    };
    stored.nodegroups.set(nodegroupName, group);
    if (!stored.accessEntries.has(nodeRole))
      addEntry(aws, stored, nodeRole, { type: isWindows ? "EC2_WINDOWS" : "EC2_LINUX" });
    const made = await attempt(createMachines(aws, stored, group, ownTemplateData(stored, group, data, ImageId)));
    const refusal: Issue | undefined =
      made instanceof AwsError
        ? { code: "Ec2LaunchTemplateInvalidConfiguration", message: made.message }
        : await subnetIssue(aws, input.subnets);
    awaitNodes(aws, stored, group, refusal, LOOKS_FOR_NODES);
    return { nodegroup };
  },
  DescribeNodegroup: ({ clusterName, nodegroupName }, aws) => ({
    nodegroup: described(aws, nodegroupNamed(clusterNamed(aws, clusterName), nodegroupName)),
  }),
  ListNodegroups: ({ clusterName }, aws) => ({ nodegroups: [...clusterNamed(aws, clusterName).nodegroups.keys()] }),
  async DeleteNodegroup({ clusterName, nodegroupName = "" }, aws) {
    const stored = clusterNamed(aws, clusterName);
    const group = nodegroupNamed(stored, nodegroupName);
    const { nodegroup } = group;
    if (nodegroup.status === "DELETING") return { nodegroup };
    if (nodegroup.status === "UPDATING")
      inUse(`Cannot delete because nodegroup ${nodegroupName} currently has an update in progress`);
    nodegroup.status = "DELETING";
    await attempt(
      aws.autoscaling("DeleteAutoScalingGroup", { AutoScalingGroupName: group.groupName, ForceDelete: true }),
    );
    aws.after("deleteNodegroup", async () => {
      await deleteMachineParts(aws, group);
      stored.nodegroups.delete(nodegroupName);
      // The entry goes with the last managed group in that role, even if self-managed nodes share it.
      const isShared = [...stored.nodegroups.values()].some((other) => other.nodegroup.nodeRole === nodegroup.nodeRole);
      if (!isShared) stored.accessEntries.delete(nodegroup.nodeRole ?? "");
    });
    return { nodegroup };
  },
});
