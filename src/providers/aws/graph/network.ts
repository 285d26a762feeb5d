import { type Input, type Resource, ref } from "../../../core/engine/resource.ts";
import type { Cidr } from "../../../core/util/cidr.ts";
import { kubernetesTag, type Tags } from "../client/tags.ts";
import { address } from "../kinds/ec2/address.ts";
import { defaultRoute } from "../kinds/ec2/default-route.ts";
import { gatewayAttachment } from "../kinds/ec2/gateway-attachment.ts";
import { internetGateway } from "../kinds/ec2/internet-gateway.ts";
import { natGateway } from "../kinds/ec2/nat-gateway.ts";
import { routeTable } from "../kinds/ec2/route-table.ts";
import { routeTableAssociation } from "../kinds/ec2/route-table-association.ts";
import { subnet } from "../kinds/ec2/subnet.ts";
import { vpc } from "../kinds/ec2/vpc.ts";
import { vpcEndpoint } from "../kinds/ec2/vpc-endpoint.ts";
import type { AwsSpec } from "../spec.ts";
import { karpenterTags } from "./addon-settings.ts";
import type { Builder } from "./builder.ts";
import type { EndpointService, Network, NetworkFacts } from "./facts.ts";
import { addFirewall } from "./security.ts";
import { subnetRanges } from "./subnet-ranges.ts";

/** S3 has both types, and its gateway is free. */
export const endpointType = (short: string) => (short === "s3" ? "Gateway" : "Interface");

interface NewNetwork {
  cidr: Cidr;
  tenancy: "default" | "dedicated";
  zones: string[];
  nat: "single" | "perZone" | "none";
  /** Whether anything may face the internet. A NAT gateway does. */
  public: boolean;
  /** For the private subnets alone. */
  privateTags: Tags;
  hasPublicNodes: boolean;
  /** The services that stand in for the internet, by their short names. */
  endpoints: Record<string, EndpointService>;
}

type Identified = Resource<{ id: string }>;

/** The user's network, or a new one. */
export function networkOf(graph: Builder, spec: AwsSpec, facts: NetworkFacts): Network {
  const { network, access, pools } = spec;
  if (facts.existing) return { ...facts.existing, wayOut: [] };
  const { cidr = "", nat = "none" } = network;
  const tenancy = "tenancy" in network ? network.tenancy : "default";
  const hasPublicNodes = pools.some(({ subnets }) => subnets === "public");
  return addNetwork(graph, {
    ...facts,
    cidr,
    nat,
    tenancy,
    public: nat !== "none" || access.api.public || hasPublicNodes,
    hasPublicNodes,
    privateTags: karpenterTags(spec),
  });
}

function addNetwork(graph: Builder, wanted: NewNetwork): Network {
  const { add, named, tags } = graph;
  const { cidr, tenancy, zones } = wanted;
  const sources = { cidr: "network.cidr", tenancy: "network.tenancy", zones: "network.zones" };
  const dns = { dnsSupport: true, dnsHostnames: true };
  const vpcId = ref(add(vpc, graph.cluster, { cidr, tenancy, zones, ...dns, tags }, { sources }), "id");
  const ranges = subnetRanges(cidr, zones.length);
  const inZone = (part: string, index: number) => named(`${part}-${zones[index]?.replace(graph.region, "")}`);

  const addSubnet = (side: "public" | "private", index: number) =>
    add(subnet, inZone(side, index), {
      vpcId,
      cidr: ranges[side][index] as Cidr,
      zone: zones[index] as string,
      ...(side === "public" && wanted.hasPublicNodes && { mapsAddresses: true as const }),
      // Load balancer controllers choose their subnets by these.
      tags: {
        ...tags,
        ...(side === "private" && wanted.privateTags),
        [`kubernetes.io/role/${side === "public" ? "elb" : "internal-elb"}`]: "1",
        [kubernetesTag(graph.cluster)]: "shared",
      },
    });
  const associate = (member: Identified, table: Identified) =>
    add(routeTableAssociation, member.name, { subnetId: ref(member, "id"), tableId: ref(table, "id") });

  // Each zone has a table of its own from the start, so that a change of `nat` only points routes elsewhere.
  const inside = zones.map((zone, index) => {
    const member = addSubnet("private", index);
    const table = add(routeTable, member.name, { vpcId, tags });
    return { id: ref(member, "id"), zone, table, association: associate(member, table) };
  });
  const wayOut: Resource[] = inside.map(({ association }) => association);
  const publicSubnets: Network["subnets"] = [];
  const wayIn: Resource[] = [];

  if (wanted.public) {
    const gateway = add(internetGateway, graph.cluster, { tags });
    const gatewayId = ref(gateway, "id");
    const attachment = add(gatewayAttachment, gateway.name, { gatewayId, vpcId });
    const table = add(routeTable, named("public"), { vpcId, tags });
    const outside = zones.map((_, index) => addSubnet("public", index));
    publicSubnets.push(...outside.map((member, index) => ({ id: ref(member, "id"), zone: zones[index] as string })));
    wayIn.push(
      add(defaultRoute, table.name, { tableId: ref(table, "id"), gatewayId }, { after: [attachment] }),
      ...outside.map((member) => associate(member, table)),
    );

    const count = { none: 0, single: 1, perZone: zones.length }[wanted.nat];
    const nats = outside.slice(0, count).map((member, index) => {
      const name = inZone("nat", index);
      const addressId = ref(add(address, name, { tags }), "id");
      return add(natGateway, name, { subnetId: ref(member, "id"), addressId, tags }, { after: [attachment] });
    });
    for (const [index, { table }] of inside.entries()) {
      const nat = nats[index] ?? nats[0];
      if (nat) wayOut.push(add(defaultRoute, table.name, { tableId: ref(table, "id"), natGatewayId: ref(nat, "id") }));
    }
  }

  const subnets = inside.map(({ id, zone }) => ({ id, zone }));
  const network = { vpcId, cidrs: [cidr], subnets, publicSubnets, wayIn, wayOut };
  const tableIds = inside.map(({ table }) => ref(table, "id"));
  return { ...network, wayOut: [...wayOut, ...wayIn, ...addEndpoints(graph, network, tableIds, wanted.endpoints)] };
}

function addEndpoints(graph: Builder, network: Network, tableIds: Input<string>[], services: NewNetwork["endpoints"]) {
  if (Object.keys(services).length === 0) return [];
  const { add, named, tags } = graph;
  const { vpcId, cidrs, subnets } = network;
  const open = [{ port: 443, from: cidrs }];
  const { groupId, ready } = addFirewall(graph, "endpoints", { vpcId, description: "VPC endpoints", open });
  const endpoints = Object.entries(services).map(([short, { service, zones }]) =>
    endpointType(short) === "Gateway"
      ? add(vpcEndpoint, named(short), { vpcId, service, type: "Gateway", tableIds, privateDns: false, tags })
      : add(vpcEndpoint, named(short), {
          vpcId,
          service,
          type: "Interface",
          subnetIds: subnets.filter(({ zone }) => zones.includes(zone)).map(({ id }) => id),
          groupIds: [groupId],
          privateDns: true,
          tags,
        }),
  );
  return [...ready, ...endpoints];
}
