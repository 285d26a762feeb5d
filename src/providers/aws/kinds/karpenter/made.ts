import { DeleteLaunchTemplateCommand, type Instance, TerminateInstancesCommand } from "@aws-sdk/client-ec2";
import { DeleteInstanceProfileCommand, paginateListInstanceProfiles } from "@aws-sdk/client-iam";
import { DISRUPTS_IF_REMOVED, NO_RISKS } from "../../../../core/engine/kind.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Work } from "../../../../core/util/events.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent, unlessUnasked } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { fromList, kubernetesTag, ownership } from "../../client/tags.ts";
import { awaitGone } from "../../client/waiting.ts";
import { templatesWhere } from "../ec2/launch-template.ts";
import { instancesWhere } from "../ec2/machine-tags.ts";
import { idsOfGroups, where } from "../ec2/tagging.ts";
import { describeCluster, THE_CLUSTER } from "../eks/common.ts";
import { profileId, setRole } from "../iam/instance-profile.ts";
import { iamPath } from "../iam/policy.ts";
import { IAM_LAG, roleId } from "../iam/role.ts";
import { type AwsKind, EC2_LAG, leftoverKind, MADE_BY_KARPENTER, MADE_BY_KUBERNETES } from "../kind.ts";
import { networksOf } from "../kubernetes/made.ts";
import { EKS_CLUSTER_TAG, karpenterPath, NODE_POOL_TAG } from "./names.ts";

// What Karpenter makes goes after the pools, where it runs and would make more, and before the cluster.

const ofKarpenter = ({ cluster }: Aws) => ({
  [`tag:${kubernetesTag(cluster)}`]: "owned",
  [`tag:${EKS_CLUSTER_TAG}`]: cluster,
  "tag-key": NODE_POOL_TAG,
});

/** Only those in the cluster's network, since a namesake may run in another. */
export async function karpenterMachines(aws: Aws, more: Record<string, string[]> = {}): Promise<Instance[]> {
  // Auto Mode's are EKS's to end.
  const tagged = (await instancesWhere(aws, { ...ofKarpenter(aws), ...more })).filter(
    ({ Operator }) => !Operator?.Managed,
  );
  const networks = tagged.length > 0 ? await networksOf(aws) : undefined;
  return tagged.filter(({ VpcId }) => networks?.has(VpcId));
}

const NOT_GONE = { "instance-state-name": ["pending", "running", "stopping", "stopped", "shutting-down"] };

/** Returns once it has let go of its interfaces. */
async function terminate(aws: Aws, { id }: { id: string }, work: Work): Promise<void> {
  await aws.ec2.send(new TerminateInstancesCommand({ InstanceIds: [id] })).catch(unlessAbsent);
  await awaitGone(
    work,
    15,
    async () => (await instancesWhere(aws, { ...NOT_GONE, "instance-id": id }))[0]?.State?.Name,
  );
}

const machine = leftoverKind({
  name: "aws.karpenter-machine",
  permissions: { always: [["ofKubernetes", "ec2", "TerminateInstances"]] },
  risks: DISRUPTS_IF_REMOVED,
  tolerates: EC2_LAG,
  find: async (aws) =>
    (await karpenterMachines(aws, NOT_GONE)).map(({ InstanceId: id = "", SubnetId = "", VpcId = "", ...rest }) => ({
      ...{ id, props: {}, outputs: {}, partOf: MADE_BY_KARPENTER },
      name: `${id} (${rest.InstanceType}, NodePool ${fromList(rest.Tags)[NODE_POOL_TAG]})`,
      uses: [THE_CLUSTER, MADE_BY_KUBERNETES, SubnetId, VpcId, ...idsOfGroups(rest.SecurityGroups)],
    })),
  delete: terminate,
});

/** A template lies in no network. But a region has one EKS cluster of a name, so they are ours while that is. */
async function templatesOf(aws: Aws) {
  const cluster = await describeCluster(aws);
  const found = cluster && ownership(aws, cluster.tags) ? await templatesWhere(aws, where(ofKarpenter(aws))) : [];
  return found
    .filter(({ Operator }) => !Operator?.Managed)
    .map(({ LaunchTemplateId: id = "", LaunchTemplateName: name = "" }) => ({ id, name }));
}

/** A template is free and blocks nothing, and the first release's policy may not delete these. */
async function deleteTemplate({ ec2 }: Aws, { id }: { id: string }): Promise<void> {
  await ec2
    .send(new DeleteLaunchTemplateCommand({ LaunchTemplateId: id }))
    .catch(unlessAbsent)
    .catch(unlessUnasked);
}

const template = leftoverKind({
  name: "aws.karpenter-launch-template",
  permissions: { always: [["ofKubernetes", "ec2", "DeleteLaunchTemplate"]] },
  risks: NO_RISKS,
  find: async (aws) =>
    (await templatesOf(aws)).map((each) => ({
      ...{ ...each, props: {}, outputs: {} },
      partOf: MADE_BY_KARPENTER,
      uses: [THE_CLUSTER],
    })),
  delete: deleteTemplate,
});

const profile = leftoverKind({
  name: "aws.karpenter-instance-profile",
  permissions: { always: [["profilesOfKarpenter", "iam", "RemoveRoleFromInstanceProfile DeleteInstanceProfile"]] },
  risks: NO_RISKS,
  tolerates: IAM_LAG,
  async find(aws) {
    const pages = paginateListInstanceProfiles({ client: aws.iam }, { PathPrefix: karpenterPath(aws) });
    const all = await allPages(pages, (page) => page.InstanceProfiles);
    const isClusterOurs = all.length > 0 && ownership(aws, (await describeCluster(aws))?.tags);
    // One that holds a role of the user's was made by a Karpenter of the user's, and stands in nobody's way.
    return all
      .filter(({ Roles: [role] = [] }) => (role ? role.Path === iamPath(aws) : isClusterOurs))
      .map(({ InstanceProfileName: name = "", Roles: [role] = [] }) => ({
        ...{ id: profileId(name), name, props: {}, outputs: {}, partOf: MADE_BY_KARPENTER },
        uses: [THE_CLUSTER, roleId(role?.RoleName)],
      }));
  },
  async delete(aws, { name }) {
    await setRole(aws, name, undefined);
    await aws.iam.send(new DeleteInstanceProfileCommand({ InstanceProfileName: name })).catch(unlessAbsent);
  },
});

export const KARPENTER_KINDS: AwsKind[] = [machine, template, profile];

/** For a cluster's last moment. Karpenter launches machines for the pods that the end of its pools displaces. */
export async function sweepKarpenter(aws: Aws, work: Work): Promise<void> {
  const [machines, templates] = await Promise.all([karpenterMachines(aws, NOT_GONE), templatesOf(aws)]);
  await gather(machines, ({ InstanceId: id = "" }) => terminate(aws, { id }, work));
  await gather(templates, (each) => deleteTemplate(aws, each));
}
