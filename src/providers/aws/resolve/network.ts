import {
  DescribeVpcEndpointServicesCommand,
  EC2Client,
  type DescribeVpcEndpointServicesCommandOutput as Page,
} from "@aws-sdk/client-ec2";
import { createPaginator } from "@smithy/core";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { hasAddon } from "../../../core/spec/spec.ts";
import { listOf } from "../../../core/spec/words.ts";
import { EVERYONE } from "../../../core/util/cidr.ts";
import type { Finding } from "../../../core/util/error.ts";
import type { Aws } from "../client/aws.ts";
import { allPages } from "../client/reading.ts";
import type { AwsPool } from "../fields.ts";
import type { EndpointService } from "../graph/facts.ts";
import { endpointType } from "../graph/network.ts";
import { isService } from "../kinds/ec2/route-table.ts";
import { vpc } from "../kinds/ec2/vpc.ts";
import type { AwsSpec } from "../spec.ts";
import { readExistingNetwork, SUBNETS } from "./existing-network.ts";
import { ownSubnets, type Placement } from "./pool-subnets.ts";
import { hiddenNetworks, refuseOverlaps } from "./ranges.ts";
import { unfitForBalancers, unfitForController } from "./service-balancers.ts";
import { chooseZones } from "./zones.ts";

/** The SDK ships none for this call. */
const paginateServices = createPaginator<{ client: EC2Client }, object, Page>(
  EC2Client,
  DescribeVpcEndpointServicesCommand,
  "NextToken",
  "NextToken",
);

/** Those of some services that a network in these zones can have endpoints for, by their short names. */
async function endpointServices(
  aws: Aws,
  shortNames: string[],
  zones: string[],
): Promise<Record<string, EndpointService>> {
  const services = await allPages(paginateServices({ client: aws.ec2 }, {}), (page) => page.ServiceDetails);
  const offered = services.filter(({ Owner }) => Owner === "amazon");

  return Object.fromEntries(
    shortNames.flatMap((short) => {
      const type = endpointType(short);
      const found = offered.find(
        ({ ServiceName, ServiceType = [] }) =>
          isService(aws, ServiceName, short) && ServiceType.some((each) => each.ServiceType === type),
      );
      const served = zones.filter((zone) => type === "Gateway" || found?.AvailabilityZones?.includes(zone));
      return found?.ServiceName && served.length > 0 ? [[short, { service: found.ServiceName, zones: served }]] : [];
    }),
  );
}

/** What a target asks of its network. */
export interface Needs {
  /** Ids of zones that cannot be used. */
  barred: string[];
  /** What nodes with no way to the internet get endpoints for. */
  services: string[];
  /** Without these no node joins. */
  vital: string[];
  /** What follows from the lack of another. */
  without: Record<string, string>;
}

export interface ResolvedNetwork extends Placement {
  /** Services that some nodes have no way to. */
  unreachable: string[];
  /** Those, and the ones to which there may be a way that cannot be seen from here. */
  unseen: string[];
  findings: Finding[];
  /** The user's network, for the target's own checks. */
  existing?: Awaited<ReturnType<typeof readExistingNetwork>>;
}

export async function resolveNetwork(
  aws: Aws,
  spec: AwsSpec,
  observed: readonly Live[],
  needs: Needs,
): Promise<ResolvedNetwork> {
  const { network } = spec;
  if (network.existing) {
    const machines: Pick<AwsPool, "securityGroups" | "preBootstrap" | "image">[] = [
      ...spec.pools,
      ...(spec.target === "ec2" ? [spec.controlPlane] : []),
    ];
    const areNew = observed.length === 0;
    const existing = await readExistingNetwork(aws, network.existing, {
      groups: machines.map(({ securityGroups }) => securityGroups),
      areNew,
      mayUseProxy: machines.every(({ preBootstrap, image }) => preBootstrap || image),
      chooseSubnets: spec.pools.length > 0 && spec.pools.every(({ subnets }) => subnets !== "private"),
      havePublicBalancer: spec.target === "ec2" && spec.access.api.public,
      needPrivateNames: spec.target === "ec2" ? !!spec.dns?.private : !spec.access.api.allow.includes(EVERYONE),
    });
    return resolveExisting(existing, spec, needs, areNew);
  }
  const current = liveOf(observed, vpc)[0]?.props.zones;
  const pools = [...spec.pools, ...("controlPlane" in spec ? [{ machines: [spec.controlPlane.machine] }] : [])];
  const zones = await chooseZones(aws, { zones: network.zones, current, pools, barred: needs.barred });
  const needed = network.nat === "none" ? needs.services : [];
  const endpoints = needed.length > 0 ? await endpointServices(aws, needed, zones) : {};
  const unreachable = needed.filter((short) => !(short in endpoints));
  const why = `the network has no NAT gateway, and its zones of ${aws.region} offer no such VPC endpoint`;
  const findings = cutOff(needs, unreachable, "network.nat", why, "use a NAT gateway");
  return { network: { zones, endpoints }, zones, unreachable, unseen: unreachable, findings };
}

/** No Local Zone or Wavelength Zone hosts EKS's control plane. Their ids have a part more. */
const isAtEdge = (zoneId: string) => zoneId.split("-").length > 2;

function resolveExisting(
  existing: NonNullable<ResolvedNetwork["existing"]>,
  spec: AwsSpec,
  needs: Needs,
  isNew: boolean,
): ResolvedNetwork {
  const { vpc, vpcId, cidrs, publicSubnets } = existing;
  const isBarred = (zoneId: string) => needs.barred.includes(zoneId) || (spec.target === "eks" && isAtEdge(zoneId));
  const subnets = existing.subnets.filter(({ zoneId }) => !isBarred(zoneId));
  const subnetIds = spec.network.existing?.subnetIds ?? [];
  refuseOverlaps(spec.network, vpc, subnetIds);
  const zones = [...new Set(subnets.map(({ zone }) => zone))];
  const lackedIn = (some: typeof subnets) =>
    needs.services.filter((each) => some.some(({ reaches }) => !reaches(each)));
  const [unseen, unreachable] = [lackedIn(subnets), lackedIn(subnets.filter((each) => !each.mayHaveOtherWay))];
  const shut = subnets.filter(({ reaches }) => !unseen.every(reaches)).map(({ id }) => id);
  const why = `there is neither a default route nor such a VPC endpoint for ${listOf(shut, "and")}`;
  const fix = "add a route to a NAT gateway, or those endpoints";
  const doubt: Finding = {
    rule: "no-endpoint",
    severity: "warning",
    path: SUBNETS,
    message: `no way from the nodes to ${listOf(unseen, "or")} can be seen from here: ${why}`,
    fix: `if endpoints in a hub or of the VPC's owner, or a proxy, serve these, do nothing; otherwise ${fix}`,
  };
  const findings = [
    ...existing.findings,
    ...cutOff(needs, unreachable, SUBNETS, why, fix),
    ...(isNew && unreachable.length === 0 && unseen.length > 0 ? [doubt] : []),
    ...(isNew ? hiddenNetworks(spec.network, vpc, subnetIds) : []),
    ...(isNew || hasAddon(spec, "ingress") ? unfitForBalancers(spec, vpc, zones) : []),
    ...unfitForController(spec, vpc),
  ];
  const shared = { vpcId, cidrs, subnets, publicSubnets };
  const network = { existing: { ...shared, ...ownSubnets(spec, vpc, shared, isBarred) } };
  return { network, zones, unseen, unreachable, findings, existing };
}

function cutOff({ vital, without }: Needs, services: string[], path: string, why: string, fix: string): Finding[] {
  if (services.length === 0) return [];
  const isFatal = services.some((service) => vital.includes(service));
  const outcome = isFatal ? "none could join" : services.flatMap((service) => without[service] ?? []).join(", and ");
  const message = `nodes cannot reach ${listOf(services, "or")}${outcome && `, so ${outcome}`}: ${why}`;
  return [{ rule: "no-endpoint", severity: isFatal ? "error" : "warning", path, message, fix }];
}
