import {
  CreateSubnetCommand,
  DeleteSubnetCommand,
  ModifySubnetAttributeCommand,
  paginateDescribeSubnets,
  type Subnet,
} from "@aws-sdk/client-ec2";
import { atCreation, DISRUPTS_IF_REMOVED } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { allPages, shared } from "../../client/reading.ts";
import { fromList, ofCluster, type Tags } from "../../client/tags.ts";
import { inEc2, onTagged } from "../../permissions/grants.ts";
import { EC2_LAG, madeAlready, NETWORK_ACLS, taggedKind, UPDATE_IF_SET } from "../kind.ts";
import { namingBlockers } from "./interfaces.ts";
import { ec2Tagger, type Filters, tagged } from "./tagging.ts";

interface Props {
  vpcId: string;
  cidr: string;
  zone: string;
  /** Machines in it get a public address. EKS asks that of a public subnet, whatever the launch template says. */
  mapsAddresses?: true;
  tags: Tags;
}

export const subnetsWhere = (aws: Aws, filters: Filters) =>
  allPages(paginateDescribeSubnets({ client: aws.ec2 }, filters), (page) => page.Subnets);

export const listSubnets = shared((aws) => subnetsWhere(aws, ofCluster(aws)));

const FROM_THE_VPC = atCreation("it follows from the VPC's, which refuses a change by the right field's name");

export const subnet = taggedKind<Subnet, Props, { id: string }>({
  name: "aws.subnet",
  seconds: 1,
  fields: { vpcId: "refuse", cidr: FROM_THE_VPC, zone: FROM_THE_VPC, mapsAddresses: UPDATE_IF_SET },
  usage: FREE,
  permissions: inEc2(
    "subnet",
    { find: "DescribeSubnets", create: "CreateSubnet", later: "DeleteSubnet" },
    onTagged("CreateSubnet"),
  ),
  risks: DISRUPTS_IF_REMOVED,
  tolerates: [...EC2_LAG, madeAlready(/^InvalidSubnet\.Conflict/)],
  twoSteps: true,
  tagger: ec2Tagger,
  list: listSubnets,
  read: ({
    SubnetId: id = "",
    VpcId: vpcId = "",
    CidrBlock: cidr,
    AvailabilityZone: zone,
    MapPublicIpOnLaunch,
    Tags,
  }) => ({
    id,
    props: { vpcId, cidr, zone, mapsAddresses: MapPublicIpOnLaunch || undefined, tags: fromList(Tags) },
    outputs: { id },
    uses: [vpcId, NETWORK_ACLS],
  }),
  async create({ ec2 }, { vpcId, cidr, zone }, creation) {
    const request = { VpcId: vpcId, CidrBlock: cidr, AvailabilityZone: zone, ...tagged("subnet", creation) };
    return (await ec2.send(new CreateSubnetCommand(request))).Subnet ?? {};
  },
  async update({ ec2 }, { id }, _props, { changed }) {
    if (!changed.includes("mapsAddresses")) return;
    await ec2.send(new ModifySubnetAttributeCommand({ SubnetId: id, MapPublicIpOnLaunch: { Value: true } }));
  },
  async delete(aws, { id }) {
    await aws.ec2
      .send(new DeleteSubnetCommand({ SubnetId: id }))
      .catch(unlessAbsent)
      .catch(namingBlockers(aws, { "subnet-id": id }));
  },
});
