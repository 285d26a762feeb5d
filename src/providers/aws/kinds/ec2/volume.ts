import { CreateVolumeCommand, DeleteVolumeCommand, paginateDescribeVolumes, type Volume } from "@aws-sdk/client-ec2";
import { atCreation, risksWhere } from "../../../../core/engine/kind.ts";
import { fixed } from "../../../../core/plan/meters.ts";
import { GP3 } from "../../catalog/prices.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { allPages } from "../../client/reading.ts";
import { fromList, ofCluster, PROTECT_TAG, type Tags } from "../../client/tags.ts";
import { inEc2 } from "../../permissions/grants.ts";
import { EC2_LAG, ETCD_VOLUMES, NODE_PARAMETERS, taggedKind } from "../kind.ts";
import { ec2Tagger, type Filters, tagged } from "./tagging.ts";

interface Props {
  zone: string;
  sizeGiB: number;
  /** Absent: the account's default. */
  key?: string;
  tags: Tags;
}

export async function volumesWhere(aws: Aws, filters: Filters): Promise<Volume[]> {
  const volumes = await allPages(paginateDescribeVolumes({ client: aws.ec2 }, filters), (page) => page.Volumes);
  return volumes.filter(({ State }) => State !== "deleting" && State !== "deleted");
}

/** An encrypted gp3 disk for etcd, which outlives the machines that attach it. */
export const volume = taggedKind<Volume, Props, { id: string }>({
  name: "aws.volume",
  seconds: 1,
  fields: {
    zone: "refuse",
    sizeGiB: atCreation("no file sets it, and a volume that someone enlarged stays so"),
    key: atCreation("a tag records it, and an edit is refused by that"),
  },
  usage: ({ sizeGiB }) => [{ ...fixed("etcd volumes", GP3, sizeGiB), unit: "GiB" }],
  permissions: inEc2("volume", { find: "DescribeVolumes", create: "CreateVolume", later: "DeleteVolume" }),
  duplicable: true,
  risks: ({ action, live, wanted }) =>
    risksWhere({
      deletion: action === "delete" || action === "replace",
      exposure: action === "update" && live?.props.tags?.[PROTECT_TAG] && !wanted.tags?.[PROTECT_TAG],
    }),
  tolerates: [...EC2_LAG, [/^(VolumeInUse|IncorrectState)/, 600]],
  tagger: ec2Tagger,
  list: (aws) => volumesWhere(aws, ofCluster(aws)),
  read: ({ VolumeId: id = "", AvailabilityZone: zone, Size: sizeGiB, Tags }) => ({
    id,
    props: { zone, sizeGiB, tags: fromList(Tags) },
    outputs: { id },
    partOf: ETCD_VOLUMES,
    uses: [NODE_PARAMETERS],
  }),
  create({ ec2 }, { zone, sizeGiB, key }, creation) {
    const request = {
      AvailabilityZone: zone,
      Size: sizeGiB,
      VolumeType: "gp3" as const,
      Encrypted: true,
      KmsKeyId: key,
    };
    return ec2.send(
      new CreateVolumeCommand({ ...request, ClientToken: crypto.randomUUID(), ...tagged("volume", creation) }),
    );
  },
  async delete({ ec2 }, { id }) {
    await ec2.send(new DeleteVolumeCommand({ VolumeId: id })).catch(unlessAbsent);
  },
});
