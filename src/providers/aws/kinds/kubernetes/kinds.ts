import { RevokeSecurityGroupIngressCommand } from "@aws-sdk/client-ec2";
import * as classic from "@aws-sdk/client-elastic-load-balancing";
import {
  DescribeTagsCommand,
  paginateDescribeLoadBalancers,
  paginateDescribeTargetGroups,
} from "@aws-sdk/client-elastic-load-balancing-v2";
import { DISRUPTS_IF_REMOVED } from "../../../../core/engine/kind.ts";
import { batchesOf } from "../../../../core/util/collections.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { type Aws, onDemand } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { allPages, shared } from "../../client/reading.ts";
import { CLUSTER_TAG, fromList, ownership, type TagList } from "../../client/tags.ts";
import { ELB, type Permissions } from "../../permissions/grants.ts";
import { deleteInterface, INTERFACE_LAG, interfaceLabel, interfacesWhere } from "../ec2/interfaces.ts";
import { deleteGroup, groupLabel, groupsAdmitting, groupsWhere, rulesOf } from "../ec2/security-group.ts";
import { idsOfGroups, where } from "../ec2/tagging.ts";
import { EKS_GROUP_TAG } from "../eks/cluster-group.ts";
import { ELB_LAG, elb } from "../elb/common.ts";
import { deleteBalancer, subnetsOf } from "../elb/load-balancer.ts";
import { deleteTargetGroup } from "../elb/target-group.ts";
import { type AwsKind, EC2_LAG, leftoverKind } from "../kind.ts";
import { controllersOwn, leftover, madeByKubernetes, networksOf, ofControllers } from "./made.ts";

const classicElb = onDemand(classic.ElasticLoadBalancingClient, "elasticloadbalancing");

/** As many as DescribeTags takes. */
const BATCH = 20;

type TagReader = (ids: string[]) => Promise<[id: string | undefined, tags: TagList | undefined][]>;

/** Lists have no filter and no tags, so the tags of all that lie in the network are asked for. */
async function madeAmong(aws: Aws, candidates: Parameters<typeof leftover>[1][], read: TagReader) {
  const [networks, isMade] = await Promise.all([networksOf(aws), controllersOwn(aws)]);
  const inside = candidates.filter(({ vpcId }) => networks.has(vpcId));
  const ids = inside.map(({ id }) => id);
  const batches = batchesOf(ids, BATCH);
  // One that has gone since fails its whole batch.
  const inTurn = (batch: string[]) => gather(batch, (id) => read([id]).catch(unlessAbsent));
  const tags = new Map(
    await gather(batches, async (batch) => (await read(batch).catch(unlessAbsent)) ?? inTurn(batch)),
  );
  return inside.filter(({ id }) => isMade(tags.get(id))).map((each) => leftover(networks, each));
}

const tagsIn =
  (aws: Aws): TagReader =>
  async (ResourceArns) => {
    const { TagDescriptions = [] } = await elb(aws).send(new DescribeTagsCommand({ ResourceArns }));
    return TagDescriptions.map(({ ResourceArn, Tags }) => [ResourceArn, Tags]);
  };

const listTargetGroups = shared((aws) =>
  allPages(paginateDescribeTargetGroups({ client: elb(aws) }, {}), (page) => page.TargetGroups),
);

const inElbOfControllers = (find: string, remove: string): Permissions => ({
  always: [["anywhere", ELB, `${find} DescribeTags`], ...ofControllers(ELB, remove)],
});

const serviceBalancer = leftoverKind({
  name: "aws.kubernetes-load-balancer",
  permissions: inElbOfControllers("DescribeLoadBalancers", "DeleteLoadBalancer"),
  risks: DISRUPTS_IF_REMOVED,
  tolerates: ELB_LAG,
  async find(aws) {
    const [balancers, groups] = await Promise.all([
      allPages(paginateDescribeLoadBalancers({ client: elb(aws) }, {}), (page) => page.LoadBalancers),
      listTargetGroups(aws),
    ]);
    const candidates = balancers.map((each) => {
      const { LoadBalancerArn: id = "", LoadBalancerName: name = "", VpcId: vpcId, SecurityGroups = [] } = each;
      const targets = groups.flatMap((group) => (group.LoadBalancerArns?.includes(id) && group.TargetGroupArn) || []);
      return { id, name, vpcId, uses: [...subnetsOf(each), ...SecurityGroups, ...targets] };
    });
    return madeAmong(aws, candidates, tagsIn(aws));
  },
  delete: deleteBalancer,
});

const serviceTargets = leftoverKind({
  name: "aws.kubernetes-target-group",
  permissions: inElbOfControllers("DescribeTargetGroups", "DeleteTargetGroup"),
  risks: DISRUPTS_IF_REMOVED,
  tolerates: ELB_LAG,
  async find(aws) {
    const candidates = (await listTargetGroups(aws)).map(
      ({ TargetGroupArn: id = "", TargetGroupName: name = "", VpcId: vpcId }) => ({ id, name, vpcId }),
    );
    return madeAmong(aws, candidates, tagsIn(aws));
  },
  delete: deleteTargetGroup,
});

const classicBalancer = leftoverKind({
  name: "aws.kubernetes-classic-load-balancer",
  permissions: inElbOfControllers("DescribeLoadBalancers", "DeleteLoadBalancer"),
  risks: DISRUPTS_IF_REMOVED,
  async find(aws) {
    const client = classicElb(aws);
    const balancers = await allPages(
      classic.paginateDescribeLoadBalancers({ client }, {}),
      (page) => page.LoadBalancerDescriptions,
    );
    const candidates = balancers.map(
      ({ LoadBalancerName: name = "", VPCId: vpcId, Subnets = [], SecurityGroups = [] }) => ({
        id: name,
        name,
        vpcId,
        uses: [...Subnets, ...SecurityGroups],
      }),
    );
    return madeAmong(aws, candidates, async (LoadBalancerNames) => {
      const { TagDescriptions = [] } = await client.send(new classic.DescribeTagsCommand({ LoadBalancerNames }));
      return TagDescriptions.map(({ LoadBalancerName, Tags }) => [LoadBalancerName, Tags]);
    });
  },
  async delete(aws, { name }) {
    await classicElb(aws).send(new classic.DeleteLoadBalancerCommand({ LoadBalancerName: name }));
  },
});

/** Takes a group out of the rules of the cluster's other groups, where a controller admitted it. */
async function dismiss(aws: Aws, id: string): Promise<void> {
  const admitting = (await groupsAdmitting(aws, id))
    .filter(({ Tags }) => madeByKubernetes(aws, Tags) || ownership(aws, fromList(Tags)))
    .map(({ GroupId = "" }) => GroupId);
  const rules = admitting.length > 0 ? await rulesOf(aws, admitting) : [];
  for (const { GroupId, SecurityGroupRuleId = "", ReferencedGroupInfo, IsEgress } of rules) {
    if (IsEgress || ReferencedGroupInfo?.GroupId !== id) continue;
    const request = new RevokeSecurityGroupIngressCommand({ GroupId, SecurityGroupRuleIds: [SecurityGroupRuleId] });
    await aws.ec2.send(request).catch(unlessAbsent);
  }
}

const serviceGroup = leftoverKind({
  name: "aws.kubernetes-security-group",
  permissions: { always: ofControllers("ec2", "RevokeSecurityGroupIngress DeleteSecurityGroup") },
  risks: DISRUPTS_IF_REMOVED,
  tolerates: EC2_LAG,
  async find(aws) {
    const [networks, isMade] = await Promise.all([networksOf(aws), controllersOwn(aws)]);
    return gather([...networks.keys()], async (vpcId = "") =>
      (await groupsWhere(aws, where({ "vpc-id": vpcId })))
        .filter(({ Tags, GroupName }) => isMade(Tags, GroupName) && !(EKS_GROUP_TAG in fromList(Tags)))
        .map((group) => leftover(networks, { id: group.GroupId ?? "", name: groupLabel(group), vpcId })),
    );
  },
  async delete(aws, { id }) {
    await dismiss(aws, id);
    await deleteGroup(aws, id);
  },
});

const podInterface = leftoverKind({
  name: "aws.kubernetes-network-interface",
  permissions: {
    always: [
      ["ofKubernetes", "ec2", "DeleteNetworkInterface"],
      ["ofVpcCni", "ec2", "DeleteNetworkInterface"],
      ["ofAutoMode", "ec2", "DeleteNetworkInterface"],
    ],
  },
  risks: DISRUPTS_IF_REMOVED,
  tolerates: INTERFACE_LAG,
  async find(aws) {
    const [networks, isMade] = await Promise.all([networksOf(aws), controllersOwn(aws)]);
    return gather([...networks.keys()], async (vpcId = "") =>
      (await interfacesWhere(aws, { "vpc-id": vpcId }))
        // A machine's own goes with it, and a load balancer's with that.
        .filter(({ TagSet, RequesterManaged }) => !RequesterManaged && !(CLUSTER_TAG in fromList(TagSet)))
        // Only EKS may delete those of Auto Mode's machines.
        .filter(({ TagSet, Operator }) => !Operator?.Managed && isMade(TagSet))
        .map((each) => {
          const uses = [each.SubnetId ?? "", ...idsOfGroups(each.Groups)];
          return leftover(networks, { id: each.NetworkInterfaceId ?? "", name: interfaceLabel(each), vpcId, uses });
        }),
    );
  },
  delete: deleteInterface,
});

/** What a cluster's controllers make in its network. AWS is asked, so the Kubernetes API need not answer. */
export const KUBERNETES_KINDS: AwsKind[] = [
  classicBalancer,
  serviceBalancer,
  serviceTargets,
  serviceGroup,
  podInterface,
];
