import type { Subnet } from "@aws-sdk/client-ec2";
import { overlaps } from "../../../core/util/cidr.ts";
import { gather } from "../../../core/util/concurrency.ts";
import { type Finding, problem } from "../../../core/util/error.ts";
import type { Aws } from "../client/aws.ts";
import { fromList } from "../client/tags.ts";
import { isCovered, rulesOn, tcp } from "../kinds/ec2/firewall.ts";
import { defaultRouteOf, hasEndpoint, tableOf } from "../kinds/ec2/route-table.ts";
import { groupsWhere } from "../kinds/ec2/security-group.ts";
import { idsOfGroups, where } from "../kinds/ec2/tagging.ts";
import type { AwsSpec } from "../spec.ts";
import { isPublic, leadEverywhere, readVpc, routesOut, toInternetGateway, type UsersVpc, VPC } from "./vpc.ts";

export const SUBNETS = "network.existing.subnetIds";

interface Machines {
  /** The user's security groups, for each pool and for a control plane of our own. */
  groups: string[][];
  /** No rule can name a group of the cluster's yet. */
  areNew: boolean;
  /** Each has a script or an image of the user's, which may name a proxy. */
  mayUseProxy: boolean;
  /** Every pool says where it runs, so none lands in a public subnet unasked. */
  chooseSubnets: boolean;
  /** The API has a load balancer that faces the internet. */
  havePublicBalancer: boolean;
  /** The API has a name that only a private zone answers, or lets nodes in only by that. */
  needPrivateNames: boolean;
}

/** With private DNS, an endpoint takes all of the VPC's calls to its service, whether it admits them or not. */
function closedEndpoints(aws: Aws, vpc: UsersVpc, subnets: Subnet[], machines: Machines): Promise<Finding[]> {
  const called = aws.target === "eks" ? /\.(ec2|ecr\.\w+|sts|eks-auth)$/ : /\.(ec2|ecr\.\w+|sts|ssm)$/;
  const endpoints = vpc.endpoints.filter(
    ({ PrivateDnsEnabled, ServiceName = "" }) => PrivateDnsEnabled && called.test(ServiceName),
  );
  return gather(endpoints, async ({ VpcEndpointId, ServiceName = "", Groups }): Promise<Finding | undefined> => {
    const groups = await groupsWhere(aws, where({ "group-id": idsOfGroups(Groups) }));
    const rules = rulesOn(groups, tcp(443));
    const ranges = rules.flatMap(({ IpRanges = [] }) => IpRanges).flatMap(({ CidrIp }) => CidrIp ?? []);
    const peers = rules.flatMap(({ UserIdGroupPairs = [] }) => UserIdGroupPairs).map(({ GroupId }) => GroupId);
    const { CidrBlock: shut } = subnets.find(({ CidrBlock = "" }) => !isCovered(CidrBlock, ranges)) ?? {};
    if (!shut || machines.groups.every((own) => own.some((id) => peers.includes(id)))) return undefined;
    const mayAdmit =
      rules.some(({ PrefixListIds }) => PrefixListIds?.length) ||
      subnets.some(({ CidrBlock = "" }) => ranges.some((range) => overlaps(range, CidrBlock)));
    // No node comes up without these two.
    const isVital = /\.(ec2|ssm)$/.test(ServiceName);
    return {
      rule: "endpoint-closed",
      severity: machines.areNew && isVital && !mayAdmit && !machines.mayUseProxy ? "error" : "warning",
      path: VPC,
      message: `nodes will call ${ServiceName} through ${VpcEndpointId}, which does not admit the range ${shut}`,
      fix: `open its port 443 to that range${aws.target === "eks" ? ", or add a group that it admits to each pool's securityGroups" : ""}`,
    };
  });
}

/** Behind a firewall's endpoint, only its tag shows that a subnet faces the internet. */
const isBehindFirewall = ({ SubnetId, Tags }: Subnet, { tables }: UsersVpc): boolean =>
  "kubernetes.io/role/elb" in fromList(Tags) &&
  (defaultRouteOf(tableOf(SubnetId, tables))?.GatewayId?.startsWith("vpce-") ?? false);

/** Which of the file's subnets face the internet, and which are private. */
function sidesOf(listed: Subnet[], vpc: UsersVpc, { havePublicBalancer }: Machines) {
  let outside = listed.filter(({ SubnetId }) => isPublic(SubnetId, vpc.tables));
  if (outside.length === 0 && havePublicBalancer) outside = listed.filter((each) => isBehindFirewall(each, vpc));
  if (outside.length < listed.length) return { outside, inside: listed.filter((each) => !outside.includes(each)) };
  // A private subnet may send IPv6, or a few ranges, straight to the internet gateway.
  const inside = listed.filter(({ SubnetId }) =>
    leadEverywhere(routesOut(tableOf(SubnetId, vpc.tables)).filter((route) => !toInternetGateway(route))),
  );
  return { outside: outside.filter((each) => !inside.includes(each)), inside };
}

export function listedIn({ subnets, vpc: { VpcId }, isShared }: UsersVpc, subnetIds: string[], path: string): Subnet[] {
  return subnetIds.map((id, index) => {
    const found = subnets.find(({ SubnetId }) => SubnetId === id);
    if (found && !found.Ipv6Native) return found;
    const [message, fix] = found
      ? [`${id} has only IPv6 addresses, and the cluster needs IPv4`, "name a subnet that has an IPv4 range"]
      : [
          `${VpcId} has no subnet ${id}`,
          `name one of its subnets${isShared ? " that its owner shares with this account" : ""}`,
        ];
    throw problem("existing-network", `${path}[${index}]`, message, fix);
  });
}

function* dnsOff(
  { region }: Aws,
  { dns, vpc: { VpcId } }: UsersVpc,
  { needPrivateNames }: Machines,
): Iterable<Finding> {
  if (dns.dnsSupport && dns.dnsHostnames) return;
  const [attribute, flag] = dns.dnsSupport ? ["enableDnsHostnames", "hostnames"] : ["enableDnsSupport", "support"];
  // AWS asks for both in any case, but without host names nodes have been seen to join through a public endpoint.
  const isCertain = needPrivateNames || !dns.dnsSupport;
  yield {
    rule: "existing-network",
    severity: isCertain ? "error" : "warning",
    path: VPC,
    message: `${VpcId} has ${attribute} off, so no private zone answers there, and nodes ${isCertain ? "could" : "may"} not find the API`,
    fix: `turn it on with \`aws ec2 modify-vpc-attribute --region ${region} --vpc-id ${VpcId} --enable-dns-${flag}\``,
  };
}

function allPublic(listed: Subnet[]): Finding {
  const stranded = listed.find((subnet) => !subnet.MapPublicIpOnLaunch);
  const outcome = stranded
    ? `${stranded.SubnetId} gives nodes no public address to use it with`
    : "nodes will have public addresses";
  return {
    rule: "public-subnets",
    severity: stranded ? "error" : "warning",
    path: SUBNETS,
    message: `these subnets lead to an internet gateway, by their own route table or the VPC's main one, and ${outcome}`,
    fix: "name subnets whose route table leads to a NAT gateway",
  };
}

/** Reads a network of the user's. Of its subnets, machines get the private ones if there are any. */
export async function readExistingNetwork(
  aws: Aws,
  { vpcId, subnetIds, controlPlaneSubnetIds = [] }: NonNullable<AwsSpec["network"]["existing"]>,
  machines: Machines,
) {
  const vpc = await readVpc(aws, vpcId);
  const listed = listedIn(vpc, subnetIds, SUBNETS).filter(
    ({ SubnetId = "" }) => !controlPlaneSubnetIds.includes(SubnetId),
  );
  const { inside, outside } = sidesOf(listed, vpc, machines);
  const subnets = inside.length > 0 ? inside : listed;
  return {
    vpc,
    vpcId,
    cidrs: vpc.cidrs,
    dedicated: vpc.vpc.InstanceTenancy === "dedicated",
    subnets: subnets.map(({ SubnetId: id = "", AvailabilityZone: zone = "", AvailabilityZoneId: zoneId = "" }) => {
      const table = tableOf(id, vpc.tables);
      const routes = routesOut(table);
      return {
        id,
        zone,
        zoneId,
        // Any default route is trusted to lead out.
        reaches: (service: string) => leadEverywhere(routes) || hasEndpoint(aws, table, vpc.endpoints, service),
        /** Endpoints or a proxy may be where they cannot be seen from here, as in a hub. */
        mayHaveOtherWay: routes.length > 0 || vpc.isShared || machines.mayUseProxy,
      };
    }),
    publicSubnets: outside.map(({ SubnetId: id = "", AvailabilityZone: zone = "" }) => ({ id, zone })),
    findings: [
      ...dnsOff(aws, vpc, machines),
      ...(await closedEndpoints(aws, vpc, subnets, machines)),
      ...(inside.length === 0 && !machines.chooseSubnets ? [allPublic(listed)] : []),
    ],
    zoneOf: (id: string) => vpc.subnets.find(({ SubnetId }) => SubnetId === id)?.AvailabilityZone,
  };
}
