import { gunzipSync } from "node:zlib";
import type { _InstanceType, RequestLaunchTemplateData, ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { Passed } from "../../../../core/passthrough/model.ts";
import type { Aws } from "../../client/aws.ts";
import { fromList, othersTags, summaryOf, type Tags, toList } from "../../client/tags.ts";
import { packUserData } from "../../ec2/bootstrap/stored-files.ts";
import { withPassedData } from "../../passed/launch-template.ts";
import { NODE_SETTINGS_TAG } from "../autoscaling/machines.ts";
import { launchTags } from "./machine-tags.ts";

export interface Disk {
  device: string;
  /** Absent: as large as in the image. */
  sizeGiB?: number;
  encrypted: boolean;
}

export interface Props {
  imageId?: string;
  instanceProfile?: string;
  keyName?: string;
  /** Absent: the group chooses. */
  machine?: string;
  /** An existing interface for device 0, which brings its own subnet and groups. */
  interfaceId?: string;
  tenancy?: "dedicated";
  /** Absent: as the subnet says. */
  hostnames?: "resource-name";
  groupIds: string[];
  disks: Disk[];
  /** The KMS key of those disks. Absent: the account's default, or one that others set. */
  diskKey?: string;
  metadata: { tokens: "required" | "optional"; hops: number };
  /** Pieces of one text, so that some can be references. */
  userData: string[];
  /** Whether that text is gzipped. */
  packed?: boolean;
  /** Goes into a tag of each instance, to tell which of them were launched with other settings. */
  nodeSettings?: string;
  /** For the instances, their volumes and their interfaces. */
  machineTags: Tags;
  passed?: Passed;
  tags: Tags;
}

const TAGGED_AT_LAUNCH = ["instance", "volume", "network-interface"] as const;

/** EC2 refuses tags for interfaces where a launch makes none. */
const taggedAtLaunch = (interfaceId: string | undefined) =>
  TAGGED_AT_LAUNCH.filter((type) => type !== "network-interface" || !interfaceId);

function bytesOf({ userData, packed }: Props): Buffer {
  return packed ? packUserData(userData.join("")) : Buffer.from(userData.join(""));
}

/** Compared as text, since gzip's bytes differ between versions of Node. */
function textOf(bytes: Buffer): Pick<Props, "userData" | "packed"> {
  const packed = (bytes[0] === 0x1f && bytes[1] === 0x8b) || undefined;
  return { userData: [(packed ? gunzipSync(bytes) : bytes).toString()], packed };
}

export const dataOf = (aws: Pick<Aws, "cluster">, name: string, props: Props): RequestLaunchTemplateData => ({
  ImageId: props.imageId,
  IamInstanceProfile: props.instanceProfile ? { Name: props.instanceProfile } : undefined,
  KeyName: props.keyName,
  InstanceType: props.machine as _InstanceType | undefined,
  ...(props.interfaceId
    ? { NetworkInterfaces: [{ DeviceIndex: 0, NetworkInterfaceId: props.interfaceId, DeleteOnTermination: false }] }
    : { SecurityGroupIds: props.groupIds }),
  Placement: props.tenancy && { Tenancy: props.tenancy },
  PrivateDnsNameOptions: props.hostnames && { HostnameType: props.hostnames, EnableResourceNameDnsARecord: true },
  BlockDeviceMappings: props.disks.map(({ device, sizeGiB, encrypted }) => ({
    DeviceName: device,
    Ebs: {
      VolumeSize: sizeGiB,
      VolumeType: "gp3",
      Encrypted: encrypted,
      KmsKeyId: props.diskKey,
      DeleteOnTermination: true,
    },
  })),
  MetadataOptions: {
    HttpEndpoint: "enabled",
    HttpTokens: props.metadata.tokens,
    HttpPutResponseHopLimit: props.metadata.hops,
    // Where an account's default turns this on, no instance launches with a "/" in a tag's key, as Kubernetes' have.
    InstanceMetadataTags: "disabled",
  },
  UserData: bytesOf(props).toString("base64") || undefined,
  TagSpecifications: taggedAtLaunch(props.interfaceId).map((ResourceType) => ({
    ResourceType,
    Tags: toList({
      ...launchTags(aws, name, props.machineTags),
      ...(props.nodeSettings && { [NODE_SETTINGS_TAG]: props.nodeSettings }),
    }),
  })),
});

/** Every EBS disk of a machine, with those that the file passes. */
export function allDisks({ disks = [], passed }: Partial<Props>) {
  const own = disks.map(({ device, sizeGiB }) => ({ DeviceName: device, Ebs: { VolumeSize: sizeGiB } }));
  const { BlockDeviceMappings: all = [] } = withPassedData({ BlockDeviceMappings: own }, passed);
  return all.flatMap(({ DeviceName, Ebs }) => (Ebs ? { DeviceName, ...Ebs } : []));
}

/** The root disk, and Bottlerocket's second. Only there does the root disk have no size. */
function ownDisks({ BlockDeviceMappings: all = [] }: ResponseLaunchTemplateData) {
  const root = all.find(({ DeviceName }) => DeviceName === "/dev/xvda" || DeviceName === "/dev/sda1") ?? all[0];
  return all.filter((disk) => disk === root || (!root?.Ebs?.VolumeSize && disk.DeviceName === "/dev/xvdb"));
}

/** `ours` over the template's last version, so that the members which others set there stay. */
export function mergedData(
  ours: RequestLaunchTemplateData,
  last: ResponseLaunchTemplateData,
  setsKey: boolean,
): RequestLaunchTemplateData {
  const { BlockDeviceMappings: disks = [], TagSpecifications: tagSets = [] } = ours;
  const { BlockDeviceMappings: oldDisks = [], TagSpecifications: oldTagSets = [] } = last;
  return {
    ...last,
    ...{ NetworkInterfaces: undefined, SecurityGroupIds: undefined, SecurityGroups: undefined },
    ...ours,
    Placement: last.Placement ? { ...last.Placement, Tenancy: ours.Placement?.Tenancy } : ours.Placement,
    PrivateDnsNameOptions: ours.PrivateDnsNameOptions && {
      ...last.PrivateDnsNameOptions,
      ...ours.PrivateDnsNameOptions,
    },
    MetadataOptions: { HttpProtocolIpv6: last.MetadataOptions?.HttpProtocolIpv6, ...ours.MetadataOptions },
    BlockDeviceMappings: [
      ...disks.map(({ DeviceName, Ebs }) => {
        // A snapshot would take the place of a new image.
        const { SnapshotId: _, ...old } = oldDisks.find((each) => each.DeviceName === DeviceName)?.Ebs ?? {};
        const KmsKeyId = Ebs?.KmsKeyId ?? (setsKey ? undefined : old.KmsKeyId);
        return {
          DeviceName,
          Ebs: { ...Ebs, ...old, VolumeSize: Ebs?.VolumeSize, Encrypted: Ebs?.Encrypted, KmsKeyId },
        };
      }),
      ...oldDisks.filter(
        (old) => ![...ownDisks(last), ...disks].some(({ DeviceName }) => DeviceName === old.DeviceName),
      ),
    ],
    TagSpecifications: [
      ...tagSets.map(({ ResourceType, Tags }) => {
        const old = oldTagSets.find((each) => each.ResourceType === ResourceType)?.Tags;
        return { ResourceType, Tags: toList({ ...othersTags(fromList(old)), ...fromList(Tags) }) };
      }),
      ...oldTagSets.filter((old) => !TAGGED_AT_LAUNCH.some((type) => type === old.ResourceType)),
    ],
  } as RequestLaunchTemplateData;
}

/** Undefined unless all of our disks have the same. */
export function diskKeyOf(data: ResponseLaunchTemplateData): string | undefined {
  const [key, ...others] = new Set(ownDisks(data).map(({ Ebs }) => Ebs?.KmsKeyId));
  return others.length === 0 ? key : undefined;
}

export const propsOf = (data: ResponseLaunchTemplateData): Partial<Props> => ({
  imageId: data.ImageId,
  instanceProfile: data.IamInstanceProfile?.Name,
  keyName: data.KeyName,
  machine: data.InstanceType,
  interfaceId: data.NetworkInterfaces?.[0]?.NetworkInterfaceId,
  tenancy: data.Placement?.Tenancy === "dedicated" ? "dedicated" : undefined,
  hostnames: data.PrivateDnsNameOptions?.HostnameType === "resource-name" ? "resource-name" : undefined,
  nodeSettings: fromList(data.TagSpecifications?.[0]?.Tags)[NODE_SETTINGS_TAG],
  groupIds: data.SecurityGroupIds,
  disks: ownDisks(data).map(({ DeviceName = "", Ebs }) => ({
    device: DeviceName,
    sizeGiB: Ebs?.VolumeSize,
    encrypted: Ebs?.Encrypted ?? false,
  })),
  metadata: {
    tokens: data.MetadataOptions?.HttpTokens ?? "optional",
    hops: data.MetadataOptions?.HttpPutResponseHopLimit ?? 1,
  },
  ...textOf(Buffer.from(data.UserData ?? "", "base64")),
  machineTags: summaryOf(
    taggedAtLaunch(data.NetworkInterfaces?.[0]?.NetworkInterfaceId).map((type) =>
      fromList(data.TagSpecifications?.find((each) => each.ResourceType === type)?.Tags),
    ),
  ),
});
