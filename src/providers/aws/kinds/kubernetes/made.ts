import type { Aws } from "../../client/aws.ts";
import { shared } from "../../client/reading.ts";
import {
  BALANCER_CONTROLLER_TAG,
  fromList,
  isAdopted,
  kubernetesTag,
  ownership,
  RESOURCE_TAG,
  type TagList,
  VPC_CNI_TAGS,
} from "../../client/tags.ts";
import type { Grants } from "../../permissions/grants.ts";
import { attachmentId } from "../ec2/gateway-attachment.ts";
import { listGroups } from "../ec2/security-group.ts";
import { listVpcs } from "../ec2/vpc.ts";
import { EKS_CLUSTER_TAG } from "../karpenter/names.ts";
import { MADE_BY_KUBERNETES } from "../kind.ts";

// Only what has the cluster's tag and lies in the cluster's network counts: a namesake may run in another.

/** Those of the cloud controller, the AWS Load Balancer Controller, the VPC CNI and Auto Mode. */
export function madeByKubernetes({ cluster, target }: Aws, list: TagList | undefined): boolean {
  const tags = fromList(list);
  const keys = [BALANCER_CONTROLLER_TAG, VPC_CNI_TAGS.cluster, ...(target === "eks" ? [EKS_CLUSTER_TAG] : [])];
  const named = keys.some((key) => tags[key] === cluster);
  return (named || tags[kubernetesTag(cluster)] === "owned") && !(RESOURCE_TAG in tags);
}

const MARKS =
  /^(kubernetes\.io\/service-name|cluster\.k8s\.amazonaws\.com\/name|(ingress|service|gateway)\.(k8s\.aws|eks\.amazonaws\.com)[\w.]*\/stack)$/;

/**
 * eksctl and Terraform's modules give the cluster's tag to what they make, too, and a target group of the user's needs
 * the controller's to be bound to a Service. So in an adopted cluster only what also names its object or its node, or has
 * a controller's kind of name, counts.
 */
export async function controllersOwn(aws: Aws): Promise<(list: TagList | undefined, name?: string) => boolean> {
  const ours = (await listGroups(aws)).map(({ Tags }) => fromList(Tags)).filter((tags) => ownership(aws, tags));
  const isMarked = (list: TagList | undefined, name = "") =>
    /^k8s-(elb|traffic)-/.test(name) || Object.keys(fromList(list)).some((key) => MARKS.test(key));
  return (list, name) => madeByKubernetes(aws, list) && (!ours.some(isAdopted) || isMarked(list, name));
}

/** The cluster's VPCs, each with its security groups. Those are all that marks a VPC of the user's as the cluster's. */
export const networksOf = shared(async (aws) => {
  const [vpcs, groups] = await Promise.all([listVpcs(aws), listGroups(aws)]);
  const networks = new Map<string | undefined, string[]>();
  for (const { VpcId, Tags } of vpcs) if (ownership(aws, fromList(Tags))) networks.set(VpcId, []);
  for (const { VpcId, GroupId = "", Tags } of groups) {
    if (ownership(aws, fromList(Tags))) networks.set(VpcId, [...(networks.get(VpcId) ?? []), GroupId]);
  }
  return networks;
});

type Networks = Awaited<ReturnType<typeof networksOf>>;

/** It goes after the machines, and before the last of what it can be found by. */
export const leftover = (
  networks: Networks,
  { vpcId = "", ...found }: { id: string; name: string; vpcId?: string; uses?: string[] },
) => ({
  ...found,
  props: { vpcId },
  outputs: {},
  partOf: MADE_BY_KUBERNETES,
  uses: [...(found.uses ?? []), vpcId, attachmentId(vpcId), ...(networks.get(vpcId) ?? [])],
});

/** No file says whether a cluster will make these, so `destroy` may always need to remove them. */
export const ofControllers = (service: string, actions: string): Grants => [
  ["ofKubernetes", service, actions],
  ["ofBalancerController", service, actions],
  ["ofAutoMode", service, actions],
];
