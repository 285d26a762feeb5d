import { paginateDescribeAutoScalingGroups } from "@aws-sdk/client-auto-scaling";
import { paginateDescribeVpcs } from "@aws-sdk/client-ec2";
import type { Listed } from "../../core/target.ts";
import { type Aws, openAws } from "./client/aws.ts";
import { allPages } from "./client/reading.ts";
import { CLUSTER_TAG, fromList, TARGET_TAG } from "./client/tags.ts";
import { ON_AWS } from "./target.ts";

type Seen = Omit<Listed, "place">;

export const regionOr = async (named?: string): Promise<string> =>
  named ?? (await ON_AWS.starter.shellRegion()) ?? ON_AWS.starter.region();

const ofTarget = ({ target }: Aws) => ({ Filters: [{ Name: `tag:${TARGET_TAG}`, Values: [target] }] });

export const groupsOfTarget = (aws: Aws) =>
  allPages(
    paginateDescribeAutoScalingGroups({ client: aws.autoscaling }, ofTarget(aws)),
    (page) => page.AutoScalingGroups,
  );

/** What `clusters` finds, and those that have only got as far as a network, which may already cost money. */
export async function listAws(
  target: string,
  named: string | undefined,
  clusters: (aws: Aws) => Promise<Seen[]>,
): Promise<Listed[]> {
  const region = await regionOr(named);
  const aws = await openAws({ name: "", target, region, aws: {} });
  const [found, networks] = await Promise.all([
    clusters(aws),
    allPages(paginateDescribeVpcs({ client: aws.ec2 }, ofTarget(aws)), (page) => page.Vpcs),
  ]);
  const begun = networks.flatMap(({ Tags }): Seen[] => {
    const name = fromList(Tags)[CLUSTER_TAG];
    return name ? [{ name, state: "incomplete" }] : [];
  });
  const byName = new Map([...begun, ...found].map((each) => [each.name, each]));
  return [...byName.values()].map((each) => ({ ...each, region, place: `account ${aws.account}, ${region}` }));
}
