import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { DescribeImagesCommand } from "@aws-sdk/client-ec2";
import { type Live, liveOf } from "../../core/engine/observe.ts";
import { generationsIn, type MachineImage, type Rollable } from "../../core/plan/node-images.ts";
import { gather } from "../../core/util/concurrency.ts";
import type { Aws } from "./client/aws.ts";
import { unless, unlessAbsent } from "./client/errors.ts";
import { shared } from "./client/reading.ts";
import { fromList } from "./client/tags.ts";
import type { AwsPool } from "./fields.ts";
import { CHOICE_TAG, type Choice, groupName, readChoice } from "./graph/facts.ts";
import { type Group, groupsIn } from "./groups.ts";
import {
  describeScalingGroup,
  generationIn,
  ourScalingGroups,
  scalingGroupsWhere,
} from "./kinds/autoscaling/machines.ts";
import { dataAt, launchTemplate } from "./kinds/ec2/launch-template.ts";
import { where } from "./kinds/ec2/tagging.ts";

/** An image that has been deregistered tells nothing more of itself. */
export const describeImage = shared(async ({ ec2 }, id: string) => {
  const reply = await ec2.send(new DescribeImagesCommand({ ImageIds: [id] })).catch(unless(/^InvalidAMIID/));
  return reply?.Images?.[0];
});

const machineImage = async (aws: Aws, id: string | undefined): Promise<MachineImage | undefined> =>
  id ? { name: id, builtAt: (await describeImage(aws, id))?.CreationDate } : undefined;

/** EKS chooses a managed group's image, and names it in its own copy of the launch template. */
async function imageOfEks(aws: Aws, group: AutoScalingGroup | undefined): Promise<string | undefined> {
  const template = group?.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? group?.LaunchTemplate;
  return (
    template &&
    (await dataAt(aws, template.LaunchTemplateId, template.Version ?? "$Default").catch(unlessAbsent))?.ImageId
  );
}

/** The running images, by way of the groups' tags. From the node groups, they would lie two calls further off. */
export function likelyImageReads(aws: Aws): Promise<unknown>[] {
  const ofOurs = async () =>
    gather(await ourScalingGroups(aws), ({ Tags }) =>
      machineImage(aws, readChoice(fromList(Tags)[CHOICE_TAG] ?? "").image),
    );
  const ofManaged = async () =>
    gather(await scalingGroupsWhere(aws, where({ "tag:eks:cluster-name": aws.cluster })), async (group) =>
      machineImage(aws, await imageOfEks(aws, group)),
    );
  return aws.target === "eks" ? [ofOurs(), ofManaged()] : [ofOurs()];
}

/** What a group boots, and what `choose` picks in its zones today. */
export function imagesOf(aws: Aws, group: Group, choose?: (zones: string[]) => Promise<Choice>) {
  const choice = () => readChoice(group.props.tags?.[CHOICE_TAG] ?? "");
  return {
    async runningImage() {
      const { scalingGroup } = group.outputs;
      return machineImage(
        aws,
        choice().image ?? (await imageOfEks(aws, await describeScalingGroup(aws, scalingGroup))),
      );
    },
    newestImage: async () => machineImage(aws, (await choose?.(choice().zones))?.image),
  };
}

/**
 * A roll's first write is to the launch template, so that carries the generation too. A group that failed does not
 * count, nor does its template, so that `apply` can go back from it.
 */
export function generationsOf(name: string, observed: readonly Live[]) {
  const groups = groupsIn(observed).filter((group) => group.name === name);
  const templates = liveOf(observed, launchTemplate).filter((template) => template.name === name);
  const all = [...groups, ...templates].map(({ props }) => generationIn(props.nodeSettings));
  const hasFailed = (generation: number) =>
    groups.some(
      ({ broken, neverReady, props }) => broken && neverReady && generationIn(props.nodeSettings) === generation,
    ) && all.some((each) => each < generation);
  return generationsIn(all.filter((generation) => !hasFailed(generation)));
}

/** The file's pools that run. `choose` looks up the image of a new one. */
export const rollablePools = <Pool extends AwsPool>(
  aws: Aws,
  pools: readonly Pool[],
  observed: readonly Live[],
  choose: (pool: Pool, at: string, zones: string[]) => Promise<Choice>,
): Rollable[] =>
  pools.flatMap((pool, index) => {
    const [name, at] = [groupName(aws.cluster, pool.name), `pools[${index}]`];
    const [oldest] = groupsIn(observed)
      .filter((group) => group.name === name)
      .sort((a, b) => generationIn(a.props.nodeSettings) - generationIn(b.props.nodeSettings));
    if (!oldest) return [];
    const newest = pool.image ? undefined : (zones: string[]) => choose({ ...pool, zones: undefined }, at, zones);
    return {
      pool: pool.name,
      ...generationsOf(name, observed),
      pinnedBy: pool.aws?.nodeGroup?.releaseVersion
        ? `${at}.aws.nodeGroup.releaseVersion`
        : pool.image && `${at}.image`,
      ...imagesOf(aws, oldest, newest),
    };
  });
