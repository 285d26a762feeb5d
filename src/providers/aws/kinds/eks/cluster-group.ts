import type { Aws } from "../../client/aws.ts";
import { unless } from "../../client/errors.ts";
import { isAdopted, type Tags } from "../../client/tags.ts";
import { deleteGroup, groupsWhere, securityGroup } from "../ec2/security-group.ts";
import { where } from "../ec2/tagging.ts";
import { describeCluster, NETWORK_MARKS } from "./common.ts";

/** Only EKS can set this, and it does on the security group that it makes for a cluster. */
export const EKS_GROUP_TAG = "aws:eks:cluster-name";

/** EKS leaves its own group behind if anything was in it when the cluster went. In an adopted cluster that may be the user's, and then it stays. */
export async function sweepClusterGroups(aws: Aws, { vpcId, tags }: { vpcId?: string; tags?: Tags }): Promise<void> {
  if (!vpcId || (await describeCluster(aws))) return;
  const left = await groupsWhere(aws, where({ "vpc-id": vpcId, [`tag:${EKS_GROUP_TAG}`]: aws.cluster }));
  for (const { GroupId = "" } of left) {
    const deletion = deleteGroup(aws, GroupId);
    await (isAdopted(tags) ? deletion.catch(unless(/^DependencyViolation/)) : deletion);
  }
}

/** The API's group outlives the cluster, so it finishes the sweep of a run that died when the cluster had gone. */
export const sweepingSecurityGroup: typeof securityGroup = {
  ...securityGroup,
  find: async (aws) =>
    (await securityGroup.find(aws)).map((found) =>
      isAdopted(found.props.tags) ? { ...found, partOf: NETWORK_MARKS } : found,
    ),
  async delete(aws, found, work) {
    await sweepClusterGroups(aws, found.props);
    await securityGroup.delete(aws, found, work);
  },
};
