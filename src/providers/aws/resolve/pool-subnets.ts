import { poolsOf } from "../../../core/checks/rule.ts";
import { listOf } from "../../../core/spec/words.ts";
import { problem } from "../../../core/util/error.ts";
import type { AwsPool } from "../fields.ts";
import { type Network, type NetworkFacts, subnetsFor } from "../graph/facts.ts";
import { tableOf } from "../kinds/ec2/route-table.ts";
import type { AwsSpec } from "../spec.ts";
import { listedIn, SUBNETS } from "./existing-network.ts";
import { isPublic, leadEverywhere, routesOut, toInternetGateway, type UsersVpc } from "./vpc.ts";

// The subnets of a user's network that a pool or the control plane has to itself.

export const CONTROL_PLANE_SUBNETS = "network.existing.controlPlaneSubnetIds";

/** A private subnet may send IPv6, or a few ranges, straight to the internet gateway. */
const needsPublicAddress = (id: string, { tables }: UsersVpc) =>
  isPublic(id, tables) && !leadEverywhere(routesOut(tableOf(id, tables)).filter((route) => !toInternetGateway(route)));

const named = (vpc: UsersVpc, ids: string[], path: string) =>
  listedIn(vpc, ids, path).map(
    ({ SubnetId: id = "", AvailabilityZone: zone = "", AvailabilityZoneId: zoneId = "" }) => ({
      ...{ id, zone, zoneId },
      isPublic: needsPublicAddress(id, vpc),
    }),
  );

/** Throws if nodes could not come up in the subnets that a pool asks for. */
function requireAddresses(pool: AwsPool, path: string, subnets: Network["subnets"], vpc: UsersVpc): void {
  if (subnets.length === 0) {
    const message = `the pool ${pool.name} is public, and no subnet in ${SUBNETS} leads to an internet gateway`;
    throw problem("existing-network", path, message, "add such subnets there");
  }
  const stranded = vpc.subnets.find(
    ({ SubnetId, MapPublicIpOnLaunch }) =>
      !MapPublicIpOnLaunch && subnets.some(({ id, isPublic }) => id === SubnetId && (isPublic ?? true)),
  );
  if (!stranded) return;
  const message = `${stranded.SubnetId} leads to an internet gateway, and gives nodes no public address to use it with`;
  const fix = `run \`aws ec2 modify-subnet-attribute --subnet-id ${stranded.SubnetId} --map-public-ip-on-launch\`, or name other subnets`;
  throw problem("public-subnets", path, message, fix);
}

/** `isBarred` tells the zones, by their ids, that cannot host the control plane. */
export function ownSubnets(
  spec: AwsSpec,
  vpc: UsersVpc,
  network: Omit<Network, "wayOut">,
  isBarred: (zoneId: string) => boolean,
) {
  const pools = poolsOf(spec).filter(([{ subnets }]) => subnets !== "private");
  const namedSubnets = pools.flatMap(([{ subnets }, at]) =>
    Array.isArray(subnets) ? named(vpc, subnets, `${at}.subnets`) : [],
  );
  for (const [pool, at] of pools)
    requireAddresses(pool, `${at}.subnets`, subnetsFor(pool, { ...network, namedSubnets }), vpc);

  const ids = spec.network.existing?.controlPlaneSubnetIds;
  const controlPlaneSubnets = ids && named(vpc, ids, CONTROL_PLANE_SUBNETS);
  const barred = controlPlaneSubnets?.filter(({ zoneId }) => isBarred(zoneId)).map(({ id }) => id) ?? [];
  if (barred.length > 0) {
    const message = `the zone of ${listOf(barred, "and")} cannot host this control plane`;
    throw problem("existing-network", CONTROL_PLANE_SUBNETS, message, "name subnets in other zones");
  }
  const open = spec.target === "ec2" && controlPlaneSubnets?.find(({ isPublic }) => isPublic);
  if (open) {
    const message = `${open.id} is public, where a control plane gets no public address and so cannot reach the internet`;
    throw problem(
      "public-subnets",
      CONTROL_PLANE_SUBNETS,
      message,
      "name subnets whose route table leads to a NAT gateway",
    );
  }
  return { namedSubnets, controlPlaneSubnets };
}

export interface Placement {
  network: NetworkFacts;
  zones: string[];
}

const zonesIn = (subnets: Network["subnets"]) => [...new Set(subnets.map(({ zone }) => zone))];

export const controlPlaneZones = ({ network: { existing }, zones }: Placement): string[] =>
  existing?.controlPlaneSubnets ? zonesIn(existing.controlPlaneSubnets) : zones;

export const poolZones = (pool: AwsPool, { network: { existing }, zones }: Placement): string[] =>
  existing && pool.subnets !== "private" ? zonesIn(subnetsFor(pool, existing)) : zones;
