import {
  CreateNetworkInterfaceCommand,
  ModifyNetworkInterfaceAttributeCommand,
  type NetworkInterface,
} from "@aws-sdk/client-ec2";
import { atCreation, DISRUPTS_IF_REMOVED, IN_THE_NAME, risksWhere, union } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { CLUSTER_TAG, fromList, type Tags } from "../../client/tags.ts";
import { inAnyNetwork, inEc2 } from "../../permissions/grants.ts";
import { anyOrder, madeAlready, taggedKind } from "../kind.ts";
import { deleteInterface, INTERFACE_LAG, interfacesWhere } from "./interfaces.ts";
import { ec2Tagger, idsOfGroups, tagged } from "./tagging.ts";

interface Props {
  subnetId: string;
  /** Absent: any that is free. */
  address?: string;
  description: string;
  groupIds: string[];
  tags: Tags;
}

/** A fixed address, which outlives the machines that use it. */
export const networkInterface = taggedKind<NetworkInterface, Props, { id: string; address: string }>({
  name: "aws.network-interface",
  seconds: 1,
  fields: {
    subnetId: "refuse",
    groupIds: anyOrder("update"),
    address: atCreation("a member keeps the address that it has"),
    description: IN_THE_NAME,
  },
  usage: FREE,
  permissions: inEc2(
    "network-interface",
    {
      find: "DescribeNetworkInterfaces",
      create: "CreateNetworkInterface",
      later: "ModifyNetworkInterfaceAttribute DeleteNetworkInterface",
    },
    [
      ...inAnyNetwork("CreateNetworkInterface"),
      ["theirGroups", "ec2", "CreateNetworkInterface ModifyNetworkInterfaceAttribute"],
    ],
  ),
  risks({ action, live, wanted, observed }) {
    const known = [...(live?.props.groupIds ?? []), ...observed.map(({ id }) => id)];
    // A group of the user's may admit anyone, also to etcd.
    const exposure = live && wanted.groupIds?.some((id) => !known.includes(id));
    return union(DISRUPTS_IF_REMOVED({ action }), risksWhere({ exposure }));
  },
  duplicable: true,
  tolerates: [...INTERFACE_LAG, madeAlready(/^InvalidIPAddress\.InUse/)],
  tagger: ec2Tagger,
  list: (aws) => interfacesWhere(aws, { [`tag:${CLUSTER_TAG}`]: aws.cluster }),
  read({ NetworkInterfaceId: id = "", SubnetId: subnetId = "", PrivateIpAddress: address = "", Groups, TagSet }) {
    const groupIds = idsOfGroups(Groups);
    const props = { subnetId, address, groupIds, tags: fromList(TagSet) };
    return { id, props, outputs: { id, address }, uses: [subnetId, ...groupIds] };
  },
  async create({ ec2 }, { subnetId, address, description, groupIds }, creation) {
    const request = new CreateNetworkInterfaceCommand({
      SubnetId: subnetId,
      PrivateIpAddress: address,
      Description: description,
      Groups: groupIds,
      ClientToken: crypto.randomUUID(),
      ...tagged("network-interface", creation),
    });
    return (await ec2.send(request)).NetworkInterface ?? {};
  },
  async update({ ec2 }, { id }, { groupIds }, { changed }) {
    if (!changed.includes("groupIds")) return;
    await ec2.send(new ModifyNetworkInterfaceAttributeCommand({ NetworkInterfaceId: id, Groups: groupIds }));
  },
  delete: deleteInterface,
});
