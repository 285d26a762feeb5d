import { networkInterfaces } from "node:os";
import { DescribeVpcsCommand } from "@aws-sdk/client-ec2";
import { KUBELET_MAX_PODS } from "../../../../core/catalog/versions.ts";
import { changing, coming, orLessSurge } from "../../../../core/checks/account.ts";
import { errorIf, poolsOf } from "../../../../core/checks/rule.ts";
import { API_PORT } from "../../../../core/kube/nodes.ts";
import { listOf } from "../../../../core/spec/words.ts";
import type { Replacement } from "../../../../core/surge/replacement.ts";
import { contains, PRIVATE_RANGES } from "../../../../core/util/cidr.ts";
import { sum } from "../../../../core/util/collections.ts";
import type { Aws } from "../../client/aws.ts";
import { CHOICE_TAG, readChoice } from "../../graph/facts.ts";
import { subnetsWhere } from "../../kinds/ec2/subnet.ts";
import { where } from "../../kinds/ec2/tagging.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import { SUBNETS } from "../../resolve/existing-network.ts";
import { CONTROL_PLANE_SUBNETS } from "../../resolve/pool-subnets.ts";
import { allSubnetsOf } from "../../spec.ts";
import { type AwsRule, type AwsSituation, type Growth, growthOf, peakOfAll } from "./situation.ts";

/** What EKS demands of each of a cluster's subnets. */
const FOR_EKS = 6;
/** An upgrade gives the control plane new interfaces before the old ones go. EKS asks for up to this many. */
const FOR_AN_UPGRADE = 5;

/** The subnets of EKS's control plane, if it is made or upgraded. */
const controlPlaneSubnets = ({ diff }: AwsSituation) => ({
  made: coming(diff, cluster).flatMap(({ props }) => props.subnetIds),
  upgraded: changing(diff, cluster).flatMap((wanted) =>
    diff.intents.some(
      (intent) =>
        intent.resource === wanted &&
        intent.action === "update" &&
        intent.differences.some(({ field }) => field === "version"),
    )
      ? wanted.props.subnetIds
      : [],
  ),
});

/** On eks, a node's pods take their addresses from its subnet too. */
function addressesOfFullNode({ spec }: AwsSituation, { path, props }: Growth): number {
  if (spec.target !== "eks") return 1;
  const maxPods = poolsOf(spec).find(([, at]) => at === path)?.[0].maxPods;
  return maxPods ?? Math.min(readChoice(props.tags[CHOICE_TAG] ?? "").podAddresses, KUBELET_MAX_PODS);
}

// A control plane's machine has no subnet of its own, but an interface that outlives it.
const growingIn = (situation: AwsSituation) => growthOf(situation).filter(({ props }) => props.subnetIds.length > 0);

async function freeBySubnet(aws: Aws, ids: string[]): Promise<(id: string) => number> {
  const subnets = await subnetsWhere(aws, where({ "subnet-id": ids }));
  return (id) => subnets.find(({ SubnetId }) => SubnetId === id)?.AvailableIpAddressCount ?? 0;
}

/** Each set of subnets that a group launches in, with the groups that have no others. */
function placesOf(growing: Growth[]) {
  const places = new Map(growing.map(({ props: { subnetIds } }) => [`${subnetIds.toSorted()}`, subnetIds]));
  return [...places.values()].map((ids) => {
    const isWithin = ({ props }: { props: { subnetIds?: string[] } }) =>
      props.subnetIds?.every((id) => ids.includes(id));
    const confined = growing.filter(isWithin);
    const peak = (replacements: Replacement[] | undefined, aNode: (growth: Growth, roll?: Replacement) => number) =>
      peakOfAll(confined, replacements, (each, roll) => [
        aNode(each, roll),
        roll?.old.every(isWithin) ? aNode(each, roll) : 0,
      ]);
    return { ids, confined, peak };
  });
}

export const freeAddresses: AwsRule = {
  id: "free-addresses",
  description:
    "An existing network's subnets lack addresses for the control plane, its upgrade or the new machines. For the pools at their maximum, with their pods on eks, that is a warning",
  looksAt: "the subnets' free addresses",
  needsLookUps: true,
  async rooms(situation) {
    const { existing } = situation.spec.network;
    if (!existing) return [];
    const freeIn = await freeBySubnet(situation.client, allSubnetsOf(situation.spec));
    // Extra nodes leave room for their pods, but that guess never takes the last of a surge away.
    const aNode = (each: Growth, roll?: Replacement) =>
      roll && roll.surge > 1 ? addressesOfFullNode(situation, each) : 1;
    return placesOf(growingIn(situation)).map(({ ids, peak }) => ({
      what: "the range of the subnets",
      lack: (replacements) => peak(replacements, aNode) - sum(ids.map(freeIn)),
    }));
  },
  async *check(situation) {
    const { client: aws, spec, replacements } = situation;
    const growing = growingIn(situation);
    const { made, upgraded } = controlPlaneSubnets(situation);
    if (!spec.network.existing || growing.length + made.length + upgraded.length === 0) return;
    const freeIn = await freeBySubnet(aws, allSubnetsOf(spec));
    const fix = "free some addresses, or name larger subnets";
    const ofControlPlane = spec.network.existing.controlPlaneSubnetIds ? CONTROL_PLANE_SUBNETS : SUBNETS;

    for (const id of made.filter((each) => freeIn(each) < FOR_EKS)) {
      yield {
        path: ofControlPlane,
        message: `${id} has ${freeIn(id)} free addresses, and EKS needs ${FOR_EKS} in each subnet`,
        fix,
      };
    }
    const tight = upgraded.filter((each) => freeIn(each) < FOR_AN_UPGRADE);
    if (tight.length > 0) {
      yield {
        // EKS chooses among the subnets, so it is certain to fail only if none has an address.
        ...errorIf(upgraded.every((each) => freeIn(each) === 0)),
        path: ofControlPlane,
        message: `an upgrade of the control plane takes up to ${FOR_AN_UPGRADE} free addresses, and ${listOf(
          tight.map((id) => `${id} has ${freeIn(id)}`),
          "and",
        )}`,
        fix,
      };
    }
    for (const { ids, confined, peak } of placesOf(growing)) {
      const free = sum(ids.map(freeIn));
      const now = peak(replacements, () => 1);
      const atMost = sum(confined.map((each) => each.atMost * addressesOfFullNode(situation, each)));
      const state = `${free} addresses are free in ${listOf(ids, "and")}`;
      if (atMost <= free) continue;
      if (now > free)
        yield {
          path: SUBNETS,
          message: `${state}, and ${now} machines are to be launched there`,
          fix: orLessSurge(
            fix,
            confined.map(({ roll }) => roll),
          ),
        };
      else
        yield {
          severity: "warning",
          path: SUBNETS,
          message: `${state}, and the pools at their maximum take ${atMost}`,
          fix: `${fix}, or lower max`,
        };
    }
  },
};

const isWithin = (ranges: readonly string[]) => (address: string) => ranges.some((range) => contains(range, address));

const ownAddresses = (): string[] =>
  Object.values(networkInterfaces())
    .flatMap((each) => each ?? [])
    .flatMap(({ family, internal, address }) => (family === "IPv4" && !internal ? address : []));

/** Whether `apply` sets or changes who may reach the API: on eks a property of the cluster, on ec2 a port's rules. */
const decidesAccess = ({ diff, observed }: AwsSituation): boolean =>
  observed.length === 0 ||
  diff.intents.some((intent) =>
    intent.action === "create"
      ? intent.resource.props.port === API_PORT
      : intent.differences.some(({ field }) => field === "endpoint"),
  );

async function isInside({ client: { ec2 }, spec }: AwsSituation): Promise<boolean> {
  // Nobody is in a network that is still to be made.
  if (!spec.network.existing) return false;
  const { Vpcs = [] } = await ec2.send(new DescribeVpcsCommand(where({ "vpc-id": spec.network.existing.vpcId })));
  const ranges = Vpcs.flatMap((vpc) => vpc.CidrBlockAssociationSet ?? []).flatMap(({ CidrBlock }) => CidrBlock ?? []);
  return ownAddresses().some(isWithin(ranges));
}

export const apiReach: AwsRule = {
  id: "api-reach",
  description: "Warning: the API is made private or restricted, and none of this machine's addresses would be let in",
  looksAt: "the way from this machine to the API",
  async *check(situation) {
    const { public: isPublic, allow } = situation.spec.access.api;
    const isOpen = isPublic && (allow.length === 0 || allow.includes("0.0.0.0/0"));
    if (isOpen || !decidesAccess(situation)) return;
    const isListed = ownAddresses().some((address) => !isWithin(PRIVATE_RANGES)(address) && isWithin(allow)(address));
    if (isListed || (await isInside(situation))) return;
    const outcome = "`apply` will make the cluster and then fail to reach it";
    yield isPublic
      ? {
          severity: "warning",
          path: "access.api.allow",
          message: `only ${listOf(allow, "and")} may reach the API: unless this machine's traffic leaves from there, ${outcome}`,
          fix: "make sure that the list has the public address of your network or proxy, or apply with --no-wait",
        }
      : {
          severity: "warning",
          path: "access.api.public",
          message: `the API is private and this machine is outside its VPC: without a VPN, a peering or a proxy into it, ${outcome}`,
          fix: "apply with --no-wait from here, and again from inside the network",
        };
  },
};
