import { referencesIn } from "../../../../core/export/deferred-value.ts";
import { GUARDED } from "../../../../core/export/exporter.ts";
import { block, fromApi } from "../../../../core/export/terraform/hcl.ts";
import { type AwsExporters, ec2Tags } from "../../export/exporter.ts";
import { requestFor } from "./default-route.ts";
import { EVERY_PORT, rangeOf } from "./ingress-rule.ts";
import { groupName } from "./security-group.ts";
import { ZONES_TAG } from "./vpc.ts";
import { endpointRequest } from "./vpc-endpoint.ts";

/** EC2 gives every new group this rule, and the provider takes it away unless it is written. */
const WAY_OUT = block({ protocol: "-1", from_port: 0, to_port: 0, cidr_blocks: ["0.0.0.0/0"] });

/** A part of the network that both formats take as EC2's own request. */
function asRequested(
  terraform: string,
  cloudformation: string,
  request: object,
  { tags, Tags }: Partial<ReturnType<typeof ec2Tags>> = {},
) {
  return {
    topic: "network" as const,
    terraform: { type: terraform, body: { ...fromApi(request), ...(tags && { tags }) } },
    cloudformation: { type: `AWS::EC2::${cloudformation}`, properties: { ...request, ...(Tags && { Tags }) } },
  };
}

const guarded = (shape: ReturnType<typeof asRequested>) => ({
  ...shape,
  terraform: { ...shape.terraform, lifecycle: { keep: GUARDED } },
});

/** `id` is what Terraform imports it by. */
const importedAs = (id: string, shape: ReturnType<typeof asRequested>) => ({
  ...shape,
  terraform: { ...shape.terraform, id },
});

export const networkExporters = {
  vpc({ cidr, tenancy, zones, dnsSupport, dnsHostnames, tags }, it) {
    const request = {
      CidrBlock: cidr,
      InstanceTenancy: tenancy,
      EnableDnsSupport: dnsSupport,
      EnableDnsHostnames: dnsHostnames,
    };
    return {
      ...guarded(asRequested("aws_vpc", "VPC", request, ec2Tags(it, tags, { [ZONES_TAG]: zones.join(" ") }))),
      shows: { vpc_id: { description: "The cluster's VPC", value: it.self("id") } },
    };
  },

  subnet({ vpcId, cidr, zone, mapsAddresses, tags }, it) {
    const request = { VpcId: vpcId, CidrBlock: cidr, AvailabilityZone: zone, MapPublicIpOnLaunch: mapsAddresses };
    return {
      ...guarded(asRequested("aws_subnet", "Subnet", request, ec2Tags(it, tags))),
      shows: { [`${it.label}_subnet_id`]: { description: `The subnet ${cidr}`, value: it.self("id") } },
    };
  },

  internetGateway: ({ tags }, it) => asRequested("aws_internet_gateway", "InternetGateway", {}, ec2Tags(it, tags)),

  gatewayAttachment({ gatewayId, vpcId }) {
    const request = { InternetGatewayId: gatewayId, VpcId: vpcId };
    return importedAs(
      `${gatewayId}:${vpcId}`,
      asRequested("aws_internet_gateway_attachment", "VPCGatewayAttachment", request),
    );
  },

  address({ tags }, it) {
    const shape = asRequested("aws_eip", "EIP", { Domain: "vpc" }, ec2Tags(it, tags));
    return { ...shape, cloudformation: { ...shape.cloudformation, attributes: { id: "AllocationId" } } };
  },

  natGateway: ({ subnetId, addressId, tags }, it) =>
    asRequested("aws_nat_gateway", "NatGateway", { SubnetId: subnetId, AllocationId: addressId }, ec2Tags(it, tags)),

  vpcEndpoint: (props, it) =>
    asRequested("aws_vpc_endpoint", "VPCEndpoint", endpointRequest(props), ec2Tags(it, props.tags)),

  routeTable: ({ vpcId, tags }, it) =>
    asRequested("aws_route_table", "RouteTable", { VpcId: vpcId }, ec2Tags(it, tags)),

  defaultRoute(props) {
    const request = requestFor(props);
    return importedAs(`${props.tableId}_${request.DestinationCidrBlock}`, asRequested("aws_route", "Route", request));
  },

  routeTableAssociation({ subnetId, tableId }) {
    const request = { SubnetId: subnetId, RouteTableId: tableId };
    return importedAs(
      `${subnetId}/${tableId}`,
      asRequested("aws_route_table_association", "SubnetRouteTableAssociation", request),
    );
  },

  securityGroup({ vpcId, description, ...props }, it) {
    const { tags, Tags } = ec2Tags(it, props.tags);
    const name = groupName(it.name);
    // Terraform would take a rule of its own out of this list. Nodes have their way out by another group too.
    const hasOwnWayOut = it.graph.some(({ props }) => props.isOut && props.groupId === it.self("id"));
    return {
      topic: "security",
      terraform: {
        type: "aws_security_group",
        body: { name, description, vpc_id: vpcId, egress: hasOwnWayOut ? undefined : WAY_OUT, tags },
      },
      cloudformation: {
        type: "AWS::EC2::SecurityGroup",
        properties: { GroupName: name, GroupDescription: description, VpcId: vpcId, Tags },
        attributes: { id: "GroupId" },
      },
    };
  },

  ingressRule({ groupId, port, from, isOut, ...props }, it) {
    const { protocol, first, last } = rangeOf(port);
    const isGroup = from.startsWith("sg-") || referencesIn(from).length > 0;
    const request = {
      GroupId: groupId,
      IpProtocol: protocol,
      ...(protocol !== EVERY_PORT.protocol && { FromPort: first, ToPort: last }),
      [isGroup
        ? `${isOut ? "Destination" : "Source"}SecurityGroupId`
        : from.startsWith("pl-")
          ? "SourcePrefixListId"
          : "CidrIp"]: from,
    };
    const renames = {
      GroupId: "security_group_id",
      SourceSecurityGroupId: "referenced_security_group_id",
      DestinationSecurityGroupId: "referenced_security_group_id",
      SourcePrefixListId: "prefix_list_id",
      CidrIp: "cidr_ipv4",
    };
    return {
      topic: "security",
      leftOut: {
        toPrivateApi: "It only tells a plan what the rule puts at risk.",
        tags: it.format === "cloudformation" && "CloudFormation cannot tag a rule. Slipway finds it through its group.",
      },
      terraform: {
        type: `aws_vpc_security_group_${isOut ? "egress" : "ingress"}_rule`,
        body: { ...fromApi(request, renames), tags: ec2Tags(it, props.tags).tags },
      },
      cloudformation: { type: `AWS::EC2::SecurityGroup${isOut ? "Egress" : "Ingress"}`, properties: request },
    };
  },
} satisfies Partial<AwsExporters>;
