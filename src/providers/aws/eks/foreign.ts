import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { type Cluster, paginateListAddons, paginateListClusters, paginateListNodegroups } from "@aws-sdk/client-eks";
import { given } from "../../../core/doctor/diagnosis.ts";
import type { Live } from "../../../core/engine/observe.ts";
import { routeFixes } from "../../../core/kube/reach.ts";
import type { ForeignCluster, Whereabouts } from "../../../core/target.ts";
import { gather } from "../../../core/util/concurrency.ts";
import { caught, failure, SlipwayError } from "../../../core/util/error.ts";
import { type Aws, openAws } from "../client/aws.ts";
import { allPages } from "../client/reading.ts";
import { kubernetesTag } from "../client/tags.ts";
import { machineOf } from "../diagnoses/evidence.ts";
import type { Group } from "../groups.ts";
import { describeScalingGroup, outputsOf, scalingGroupsWhere } from "../kinds/autoscaling/machines.ts";
import { scalingGroup } from "../kinds/autoscaling/scaling-group.ts";
import { instancesWhere } from "../kinds/ec2/machine-tags.ts";
import { addon } from "../kinds/eks/addon.ts";
import { cluster as clusterKind } from "../kinds/eks/cluster.ts";
import { describeCluster } from "../kinds/eks/common.ts";
import { describeNodeGroup, nodeGroup } from "../kinds/eks/node-group.ts";
import { eksAccess } from "./access.ts";
import { EKS_DIAGNOSES } from "./diagnoses/index.ts";
import { VITAL_SERVICES } from "./graph/facts.ts";

// A cluster that another tool made has none of Slipway's tags. Its parts are those that EKS lists, and the machines with
// Kubernetes' own tag, which EKS asks of every node.

/** Each cluster has to be asked for its endpoint. */
const AT_ONCE = 5;

const hostIn = ({ endpoint }: Cluster) => (endpoint ? new URL(endpoint).hostname : "");

export async function findCluster(aws: Aws, { name, host }: Whereabouts): Promise<Cluster> {
  const named = name && (await describeCluster(aws));
  if (named) return named;
  const names = await allPages(paginateListClusters({ client: aws.eks }, {}), (page) => page.clusters).catch((error) =>
    name && error instanceof SlipwayError ? [] : Promise.reject(error),
  );
  const all = name ? [] : await gather(names, (cluster) => describeCluster({ ...aws, cluster }), AT_ONCE);
  const found = all.find((each) => hostIn(each) === host?.toLowerCase());
  if (found) return found;
  throw failure({
    rule: "no-cluster",
    message: `account ${aws.account} has no EKS cluster ${name ?? `at ${host}`} in ${aws.region}`,
    evidence: names.length > 0 ? [`it has ${names.join(", ")}`] : undefined,
    fix: "check the name and the region, and set AWS_PROFILE to a profile of the cluster's account",
  });
}

const groupOf = (kind: string, name: string, group: AutoScalingGroup | undefined, props: object = {}) =>
  ({
    kind,
    name,
    id: name,
    props: { ...props, ...(group && { desired: group.DesiredCapacity }) },
    outputs: { ...outputsOf(group), name },
  }) as Group;

async function managedGroups(aws: Aws): Promise<Group[]> {
  const pages = paginateListNodegroups({ client: aws.eks }, { clusterName: aws.cluster });
  return gather(
    await allPages(pages, (page) => page.nodegroups),
    async (name) => {
      const found = await describeNodeGroup(aws, name);
      const group = await describeScalingGroup(aws, found?.resources?.autoScalingGroups?.[0]?.name);
      return found && groupOf(nodeGroup.name, name, group, { roleArn: found.nodeRole });
    },
    AT_ONCE,
  );
}

async function addonsOf({ eks, cluster: clusterName }: Aws): Promise<Live[]> {
  const names = await allPages(paginateListAddons({ client: eks }, { clusterName }), (page) => page.addons);
  return names.map((name) => ({ kind: addon.name, name, id: name, props: {}, outputs: {} }));
}

export async function openForeignEks(where: Whereabouts): Promise<ForeignCluster> {
  const { name = "", region, account: profile } = where;
  const account = await openAws({ name, target: "eks", region, aws: {} }, profile);
  const found = await findCluster(account, where);
  const aws = { ...account, cluster: found.name ?? name, isForeign: true };

  // Each right that is lacking costs only what depends on it.
  const unseen: SlipwayError[] = [];
  async function orNone<Item>(listing: Promise<Item[]>): Promise<Item[]> {
    const items = await listing.catch(caught(SlipwayError));
    if (!(items instanceof SlipwayError)) return items;
    unseen.push(items);
    return [];
  }
  const tag = kubernetesTag(aws.cluster);
  const vpc = found.resourcesVpcConfig?.vpcId;
  const [managed, tagged, addons, instances] = await Promise.all([
    orNone(managedGroups(aws)),
    orNone(scalingGroupsWhere(aws, { Filters: [{ Name: "tag-key", Values: [tag] }] })),
    orNone(addonsOf(aws)),
    orNone(instancesWhere(aws, vpc ? { "vpc-id": vpc } : { "tag-key": tag })),
  ]);
  const own = tagged
    .filter(({ AutoScalingGroupName }) => !managed.some(({ outputs }) => outputs.scalingGroup === AutoScalingGroupName))
    .map((group) => groupOf(scalingGroup.name, group.AutoScalingGroupName ?? "", group));
  const groups = [...managed, ...own];
  const groupIds = new Map(groups.flatMap((group) => group.outputs.instanceIds.map((id) => [id, group])));
  const machines = instances.flatMap((instance) => {
    const group = groupIds.get(instance.InstanceId ?? "");
    // Such as Karpenter's. A module's tags may also reach a bastion, but a node's has the value "owned".
    const isLoose =
      instance.State?.Name === "running" && instance.Tags?.some(({ Key, Value }) => Key === tag && Value === "owned");
    return group || isLoose ? machineOf(aws, instance, group, false) : [];
  });

  const outputs = { server: found.endpoint, certificateAuthority: found.certificateAuthority?.data };
  const observed = [
    { kind: clusterKind.name, name: aws.cluster, id: aws.cluster, props: {}, outputs },
    ...groups,
    ...addons,
  ];
  const { endpointPublicAccess = true, publicAccessCidrs = [] } = found.resourcesVpcConfig ?? {};
  const evidence = { aws, groups, machines, isControlPlane: () => false, services: VITAL_SERVICES };
  return {
    title: `the EKS cluster ${aws.cluster} (account ${aws.account}, ${region})`,
    api: { hosts: [hostIn(found)], certificateAuthority: outputs.certificateAuthority },
    unseen,
    observed,
    access: async () => eksAccess(aws, observed),
    cloud: {
      machines,
      isPartial: true,
      diagnoses: given(evidence, EKS_DIAGNOSES),
      apiFixes: {
        ...routeFixes({ public: endpointPublicAccess, allow: publicAccessCidrs }),
        authorisation: `sign in again, or give your role an access entry and a policy, with \`aws eks create-access-entry\` and \`associate-access-policy\`; this shell is ${aws.caller}`,
      },
    },
  };
}
