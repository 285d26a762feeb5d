import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import {
  DescribeLaunchTemplateVersionsCommand,
  type LaunchTemplateInstanceMetadataOptions,
  type ResponseLaunchTemplateData,
} from "@aws-sdk/client-ec2";
import { type Cluster, type Nodegroup, paginateListIdentityProviderConfigs } from "@aws-sdk/client-eks";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent, unlessUnasked } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { CLUSTER_TAG, fromList, kubernetesTag } from "../../client/tags.ts";
import { scalingGroupsWhere } from "../../kinds/autoscaling/machines.ts";
import { instancesWhere } from "../../kinds/ec2/machine-tags.ts";
import { groupsWhere } from "../../kinds/ec2/security-group.ts";
import { where } from "../../kinds/ec2/tagging.ts";
import { listEntries } from "../../kinds/eks/access-entry.ts";
import { policiesOf } from "../../kinds/eks/access-policy.ts";
import { allAddons } from "../../kinds/eks/addon.ts";
import { fargateProfileNames } from "../../kinds/eks/fargate-profile.ts";
import { allNodeGroups } from "../../kinds/eks/node-group.ts";
import { associations } from "../../kinds/eks/pod-identity.ts";
import { readVpc } from "../../resolve/vpc.ts";

/** A managed node group, with what only EC2 knows of it. */
export interface RunningGroup extends Nodegroup {
  /** Of its owner's launch template, if it has one. */
  data?: ResponseLaunchTemplateData;
  /** Of one of its machines, since the image and the account have a say in these too. */
  metadata?: Pick<LaunchTemplateInstanceMetadataOptions, "HttpTokens" | "HttpPutResponseHopLimit">;
}

export async function withTemplate({ ec2 }: Aws, group: Nodegroup): Promise<RunningGroup> {
  if (!group.launchTemplate) return group;
  const { id: LaunchTemplateId, version = "$Default" } = group.launchTemplate;
  const request = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId, Versions: [version] });
  const reply = await ec2.send(request).catch(unlessAbsent);
  return { ...group, data: reply?.LaunchTemplateVersions?.[0]?.LaunchTemplateData };
}

const taggedFor = ({ cluster }: Aws) => ({ "tag-key": kubernetesTag(cluster) });

/** The cluster's Auto Scaling groups that are neither EKS's nor Slipway's. */
export const selfManagedGroups = async (aws: Aws): Promise<AutoScalingGroup[]> =>
  (await scalingGroupsWhere(aws, where(taggedFor(aws)))).filter(
    ({ Tags }) => !["eks:nodegroup-name", CLUSTER_TAG].some((key) => key in fromList(Tags)),
  );

export const taggedGroups = async (aws: Aws, vpcId: string): Promise<string[]> =>
  (await groupsWhere(aws, where({ ...taggedFor(aws), "vpc-id": vpcId }))).map(({ GroupId = "" }) => GroupId);

const identityProviders = ({ eks }: Aws, { name: clusterName }: Cluster) =>
  allPages(
    paginateListIdentityProviderConfigs({ client: eks }, { clusterName }),
    (page) => page.identityProviderConfigs,
  );

export type Running = Awaited<ReturnType<typeof readRunning>>;

/** All that the account shows of a cluster, whoever made it. */
export async function readRunning(own: Aws, cluster: Cluster) {
  const aws = { ...own, isForeign: true };
  const tagged = taggedFor(aws);
  const vpcId = cluster.resourcesVpcConfig?.vpcId ?? "";
  const [vpc, nodeGroups, addons, entries, identities, profiles, providers, selfManaged, instances, firewalls] =
    await Promise.all([
      readVpc(aws, vpcId),
      allNodeGroups(aws),
      allAddons(aws),
      listEntries(aws),
      associations(aws, {}),
      // The least policy of a file without Fargate does not have this call.
      fargateProfileNames(aws).catch(unlessUnasked),
      // Nor does the policy of an earlier release have this one.
      identityProviders(aws, cluster).catch(unlessUnasked),
      selfManagedGroups(aws),
      instancesWhere(aws, { ...tagged, "vpc-id": vpcId }),
      taggedGroups(aws, vpcId),
    ]);
  const groupOf = ({ Tags }: (typeof instances)[number]) => fromList(Tags)["aws:autoscaling:groupName"];
  const groups = await gather(nodeGroups, async (group): Promise<RunningGroup> => {
    const name = group.resources?.autoScalingGroups?.[0]?.name;
    const machine = instances.find((each) => name && groupOf(each) === name);
    return { ...(await withTemplate(aws, group)), metadata: machine?.MetadataOptions };
  });
  const people = await gather(
    entries.filter(({ type }) => type === "STANDARD"),
    async (entry) => ({ ...entry, policies: (await policiesOf(aws, entry.principalArn ?? "")) ?? [] }),
  );
  return {
    ...{ cluster, vpc, addons, people, profiles, providers, selfManaged },
    taggedGroups: firewalls,
    groups: groups.sort((a, b) => `${a.nodegroupName}`.localeCompare(`${b.nodegroupName}`, "en")),
    // An add-on's association is part of the add-on.
    identities: identities.filter(({ ownerArn }) => !ownerArn),
    /** Such as Karpenter's. */
    looseMachines: instances.filter((each) => !groupOf(each) && fromList(each.Tags)[tagged["tag-key"]] === "owned"),
  };
}
