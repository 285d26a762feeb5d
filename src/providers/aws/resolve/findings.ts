import { paginateDescribeSecurityGroupVpcAssociations } from "@aws-sdk/client-ec2";
import { howToAdopt } from "../../../core/adoption/running.ts";
import { withPaths } from "../../../core/checks/rule.ts";
import type { Live } from "../../../core/engine/observe.ts";
import { keyOf, type Resource } from "../../../core/engine/resource.ts";
import { gather } from "../../../core/util/concurrency.ts";
import type { Finding } from "../../../core/util/error.ts";
import type { Aws } from "../client/aws.ts";
import { unlessUnasked } from "../client/errors.ts";
import { allPages } from "../client/reading.ts";
import { fromList, isTaggedFor, kubernetesTag, LEGACY_CLUSTER_TAG, ownership } from "../client/tags.ts";
import { groupsWhere } from "../kinds/ec2/security-group.ts";
import { where } from "../kinds/ec2/tagging.ts";
import { vpc } from "../kinds/ec2/vpc.ts";
import { cluster as eksCluster } from "../kinds/eks/cluster.ts";
import { EKS_GROUP_TAG } from "../kinds/eks/cluster-group.ts";
import type { AwsKind } from "../kinds/kind.ts";
import { passedToCluster } from "../passed/cluster.ts";
import { type AwsSpec, controlPlaneGroupsOf } from "../spec.ts";

export const importFlags = ({ target, cluster, region }: Aws): string =>
  `--target ${target} --name ${cluster} --region ${region}`;

/** The resources to be made whose names someone else has. */
export function nameClashes(
  aws: Aws,
  kinds: readonly AwsKind[],
  resources: readonly Resource[],
  observed: readonly Live[],
): Promise<Finding[]> {
  const existing = new Set(observed.map(keyOf));
  const coming = resources.filter((resource) => !existing.has(keyOf(resource)));
  return gather(coming, async ({ kind, name, props }): Promise<Finding | undefined> => {
    const tags = await kinds.find((each) => each.name === kind)?.holder?.(aws, name, props);
    if (!tags || ownership(aws, tags)) return undefined;
    return {
      rule: "name-clash",
      severity: "error",
      path: observed.length === 0 ? "name" : undefined,
      message: `${kind} ${name} exists already and lacks this cluster's tags, so Slipway will not touch it`,
      fix:
        kind === eksCluster.name
          ? howToAdopt(importFlags(aws))
          : "delete it if it is not needed, or rename or remove the entry of the file that needs this name",
    };
  });
}

/** A group also serves the VPCs that it is associated with. Undefined if the caller may not ask. */
async function vpcsSharing({ ec2 }: Aws, groupId: string): Promise<(string | undefined)[] | undefined> {
  const pages = paginateDescribeSecurityGroupVpcAssociations({ client: ec2 }, where({ "group-id": groupId }));
  const associations = await allPages(pages, (page) => page.SecurityGroupVpcAssociations).catch(unlessUnasked);
  return associations?.filter(({ State }) => State === "associated").map(({ VpcId }) => VpcId);
}

/** The user's own security groups. AWS would find a missing one only after minutes of other work. */
export async function missingGroups(aws: Aws, spec: AwsSpec, isAdopted = false): Promise<Finding[]> {
  const { pools, network } = spec;
  const { groupIds } = passedToCluster(spec.target === "eks" ? spec.aws.cluster : undefined);
  const named = [
    ...pools.flatMap(({ securityGroups }, pool) => withPaths(securityGroups, `pools[${pool}].securityGroups`)),
    ...withPaths(controlPlaneGroupsOf(spec), "controlPlane.securityGroups"),
    ...withPaths(groupIds, "aws.cluster.resourcesVpcConfig.securityGroupIds"),
  ].map(([id, path]) => ({ id, path }));
  if (named.length === 0) return [];
  const [present, ours] = await Promise.all([
    groupsWhere(aws, where({ "group-id": named.map(({ id }) => id) })),
    network.existing ? [network.existing.vpcId] : vpc.find(aws).then((all) => all.map(({ id }) => id)),
  ]);
  return gather(named, async ({ id, path }): Promise<Finding | undefined> => {
    const group = present.find(({ GroupId }) => GroupId === id);
    const mayBeAssociated = group && ours.length > 0 && !ours.includes(group.VpcId ?? "");
    const vpcIds = mayBeAssociated ? await vpcsSharing(aws, id) : [group?.VpcId];
    if (!vpcIds?.some((each = "") => ours.includes(each))) {
      return {
        rule: "unknown-security-group",
        severity: vpcIds ? "error" : "warning",
        path,
        message: `the cluster's VPC has no security group ${id}${vpcIds ? "" : ", unless that is associated with it"}`,
        fix: "name a group of that VPC, which in a shared VPC is this account's or shared with it; if Slipway makes the VPC, add the group after the first apply",
      };
    }
    if (
      path.startsWith("aws.cluster") ||
      // There, such a group takes the place of the nodes' own.
      isAdopted ||
      !isTaggedFor(aws.cluster, group?.Tags) ||
      EKS_GROUP_TAG in fromList(group?.Tags) ||
      ownership(aws, fromList(group?.Tags))
    )
      return undefined;
    return {
      rule: "no-load-balancer",
      severity: "warning",
      path,
      message: `${id} is tagged as this cluster's, as the nodes' own group is, and the cloud controller gives no Service a load balancer while a node has two such groups`,
      fix: `remove the tag ${kubernetesTag(aws.cluster)}, and any ${LEGACY_CLUSTER_TAG}, from ${id}`,
    };
  });
}
