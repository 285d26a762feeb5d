import { gunzipSync } from "node:zlib";
import type { LaunchTemplateBlockDeviceMapping } from "@aws-sdk/client-ec2";
import { importChoice, type Note, notImported } from "../../../../core/adoption/running.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { asLabel } from "../../../../core/util/names.ts";
import { withoutSecrets } from "../../../../core/util/secrets.ts";
import { fromList, type Tags } from "../../client/tags.ts";
import { DEFAULT_DISK_GIB } from "../../fields.ts";
import { whyBroken } from "../../kinds/eks/node-group.ts";
import { isPublic } from "../../resolve/vpc.ts";
import { EFFECTS } from "../graph/pools.ts";
import { teamsTags } from "./owner.ts";
import type { Running, RunningGroup } from "./read.ts";
import { SETTINGS_IN } from "./user-data.ts";

// An adopted group runs on as it is. So what is said here matters only for the nodes that replace it.

/** Terraform ends a name that it makes up with a time and a counter. */
const MADE_UP = /-?\d{18}[\da-f]{8}$/;

/** By the name of its pool, each group that works. */
export function groupsByPool({ groups }: Running): Map<string, RunningGroup> {
  const named = new Map<string, RunningGroup>();
  for (const group of groups.filter((each) => !whyBroken(each))) {
    const label = asLabel(group.nodegroupName?.replace(MADE_UP, "") ?? "", 56) || "pool";
    let name = label;
    for (let count = 2; named.has(name); count++) name = `${label}-${count}`;
    named.set(name, group);
  }
  return named;
}

export function userDataOf({ data }: RunningGroup): string {
  const bytes = Buffer.from(data?.UserData ?? "", "base64");
  // Terraform's cloudinit_config compresses unless it is told not to.
  const isCompressed = bytes[0] === 0x1f && bytes[1] === 0x8b;
  return (isCompressed ? gunzipSync(bytes) : bytes).toString();
}

/** None: EKS gives the nodes the cluster's own. */
export const securityGroupsOf = ({ data }: RunningGroup): string[] =>
  data?.SecurityGroupIds?.length ? data.SecurityGroupIds : (data?.NetworkInterfaces?.[0]?.Groups ?? []);

const osOf = (group: RunningGroup) => {
  const { amiType = "CUSTOM" } = group;
  const userData = amiType === "CUSTOM" ? userDataOf(group) : "";
  if (amiType.startsWith("BOTTLEROCKET") || /^\[settings\b/m.test(userData)) return "bottlerocket";
  return amiType.startsWith("WINDOWS") || userData.includes("<powershell>") ? "windows" : "al2023";
};

/** Without a launch template EKS gives Amazon Linux 2023 one hop. Its other images, and that one by itself, have two. */
function metadataOf({ metadata, data, amiType }: RunningGroup) {
  const usualHops = !data && amiType?.startsWith("AL2023") ? 1 : 2;
  const { HttpPutResponseHopLimit = usualHops, HttpTokens } = { ...data?.MetadataOptions, ...metadata };
  return { hops: HttpPutResponseHopLimit, needsNoToken: HttpTokens === "optional" };
}

const mappingsOf = ({ data }: RunningGroup) => data?.BlockDeviceMappings ?? [];

/** The key of all disks, if they have one and the same. A file has no key for a single pool. */
export function diskKeyOf(running: Running): string | undefined {
  const disks = [...groupsByPool(running).values()].flatMap((group): LaunchTemplateBlockDeviceMapping[] =>
    mappingsOf(group).length > 0 ? mappingsOf(group) : [{ Ebs: {} }],
  );
  const [key, ...others] = new Set(disks.flatMap(({ Ebs }) => (Ebs ? [Ebs.KmsKeyId] : [])));
  return others.length === 0 && key?.includes(":key/") ? key : undefined;
}

const SIZED_DISKS = { al2023: ["/dev/xvda", "/dev/sda1"], bottlerocket: ["/dev/xvdb"], windows: ["/dev/sda1"] };

function disksOf(group: RunningGroup) {
  const os = osOf(group);
  const sized = mappingsOf(group).find(({ DeviceName = "" }) => SIZED_DISKS[os].includes(DeviceName));
  const size = sized?.Ebs?.VolumeSize ?? group.diskSize ?? (os === "windows" ? 50 : 20);
  const mappings = mappingsOf(group).flatMap((mapping) => {
    if (!mapping.Ebs) return mapping;
    const { VolumeSize, VolumeType, Iops, Throughput, SnapshotId } = mapping.Ebs;
    const Ebs = {
      VolumeSize: mapping === sized ? undefined : VolumeSize,
      VolumeType: VolumeType === "gp3" ? undefined : VolumeType,
      Iops: VolumeType === "gp3" && Iops === 3000 ? undefined : Iops,
      Throughput: Throughput === 125 ? undefined : Throughput,
      SnapshotId,
    };
    return Object.values(Ebs).some(Boolean) ? { DeviceName: mapping.DeviceName, Ebs } : [];
  });
  return { diskGiB: size === DEFAULT_DISK_GIB ? undefined : size, mappings };
}

const some = <T>(list: T[]) => (list.length > 0 ? list : undefined);

/** The members of its template that no field of a pool stands for. */
function passedData(group: RunningGroup) {
  const { NetworkInterfaces = [], ...data } = group.data ?? {};
  const inFields = /^(ImageId|InstanceType|UserData|TagSpecifications|SecurityGroup|MetadataOptions|Block)/;
  const interfaces = NetworkInterfaces.map(({ Groups: _, DeleteOnTermination: __, ...rest }) => rest);
  const isPlain = interfaces.every((each) =>
    Object.values(each)
      .flat()
      .every((value) => !value),
  );
  return {
    ...Object.fromEntries(Object.entries(data).filter(([member]) => !inFields.test(member))),
    KeyName: data.KeyName ?? group.remoteAccess?.ec2SshKey,
    BlockDeviceMappings: some(disksOf(group).mappings),
    NetworkInterfaces: isPlain ? undefined : interfaces,
  };
}

function passedGroup({
  updateConfig,
  nodeRepairConfig,
  warmPoolConfig,
  amiType = "CUSTOM",
  capacityType,
}: RunningGroup) {
  return {
    amiType: /_FIPS$|^WINDOWS_(?!CORE_2022)/.test(amiType) ? amiType : undefined,
    capacityType: capacityType === "CAPACITY_BLOCK" ? capacityType : undefined,
    updateConfig: updateConfig?.maxUnavailable === 1 ? undefined : updateConfig,
    nodeRepairConfig: nodeRepairConfig?.enabled ? nodeRepairConfig : undefined,
    warmPoolConfig: warmPoolConfig?.enabled ? warmPoolConfig : undefined,
  };
}

/** What the group and its user data say together. */
function settingsOf(group: RunningGroup) {
  const { labels = {}, taints = [], lost, ...settings } = SETTINGS_IN[osOf(group)](userDataOf(group));
  const more = taints.map((taint) => taint.replace("=:", ":")).filter((taint) => !taintsOf(group).includes(taint));
  // As a taint of the group, it would evict the pods of any node from which someone has taken it off.
  const evicting = more.filter((taint) => taint.endsWith(":NoExecute"));
  const own = Object.entries(labels).filter(([key]) => !key.startsWith("eks.amazonaws.com/"));
  return {
    ...settings,
    labels: { ...Object.fromEntries(own), ...group.labels },
    taints: [...taintsOf(group), ...more.filter((taint) => !evicting.includes(taint))],
    lost: [...lost, ...evicting.map((taint) => `the taint ${taint}`)],
  };
}

/** What the group's nodes have, and those that replace them lack. */
export function lossesOf(group: RunningGroup, diskKey: string | undefined): [what: string, fix: string][] {
  const { lost } = settingsOf(group);
  const all: [unknown, string, string][] = [
    [
      lost.length > 0,
      `the user data (${listOf(lost, "and")})`,
      "after adoption, say it in the pool's kubelet, taints or preBootstrap",
    ],
    [group.remoteAccess?.ec2SshKey, "the open port for SSH", "after adoption, open port 22 in the pool's ingress"],
    [
      !diskKey && mappingsOf(group).some(({ Ebs }) => Ebs?.KmsKeyId),
      "the disks' KMS key",
      "after adoption, name one key for all pools in encryption.disks, by its ARN",
    ],
    [metadataOf(group).needsNoToken, "IMDSv1", "before then, update each AWS SDK that is too old for IMDSv2"],
  ];
  return all.filter(([isLost]) => isLost).map(([, what, fix]) => [what, fix]);
}

function* notesOn(group: RunningGroup, at: string, diskKey: string | undefined): Iterable<Note> {
  const { nodegroupName, amiType = "CUSTOM" } = group;
  for (const [what, fix] of lossesOf(group, diskKey)) {
    yield notImported(`${what} of the node group ${nodegroupName}`, "its nodes keep that until they are replaced", fix);
  }
  const { preBootstrap = "" } = settingsOf(group);
  if (withoutSecrets(preBootstrap) !== preBootstrap) {
    const message = `the script of ${nodegroupName} looks as if it holds a secret, and is in the file as it is`;
    yield importChoice(`${at}.preBootstrap`, message, "read it before you commit the file");
  }
  const { hops, needsNoToken } = metadataOf(group);
  if (hops > 1 || needsNoToken) {
    const message = "pods can use their node's role, unlike on a new cluster; Slipway keeps that setting";
    yield importChoice(`${at}.podsUseNodeRole`, message, "once they have identities, write `podsUseNodeRole: false`");
  }
  if (amiType.startsWith("AL2_")) {
    const message = `${nodegroupName} runs Amazon Linux 2, and the nodes that replace it get Amazon Linux 2023`;
    yield importChoice(`${at}.os`, message, "first make sure that its workloads run with cgroup v2");
  } else if (amiType === "CUSTOM") {
    const message = `${nodegroupName} has an image of your own, which new nodes start as os: ${osOf(group)} does`;
    yield importChoice(`${at}.image`, message, "if the image is of another system, name another before a roll");
  }
}

const taintsOf = ({ taints = [] }: RunningGroup) =>
  taints.map(({ key, value, effect }) => {
    const [spelt] = Object.entries(EFFECTS).find(([, ofEks]) => ofEks === effect) ?? [];
    return `${key}${value ? `=${value}` : ""}:${spelt}`;
  });

interface Site {
  subnetIds: string[];
  tags: Tags;
}

/** The file's `pools`, and what there is to say of them. */
export function poolsOf(running: Running, site: Site) {
  const { cluster, vpc } = running;
  const inside = site.subnetIds.filter((id) => !isPublic(id, vpc.tables));
  const groups = [...groupsByPool(running)];
  const pools = groups.map(([name, group]) => {
    const { data, scalingConfig: { minSize: min, maxSize: max } = {}, subnets = [] } = group;
    const { hops, needsNoToken } = metadataOf(group);
    const machines = group.instanceTypes?.length ? group.instanceTypes : [data?.InstanceType];
    const ofMachines = fromList(data?.TagSpecifications?.find(({ ResourceType }) => ResourceType === "instance")?.Tags);
    const tags = Object.entries(teamsTags({ ...ofMachines, ...group.tags }));
    const theirs = securityGroupsOf(group).filter((id) => id !== cluster.resourcesVpcConfig?.clusterSecurityGroupId);
    // New nodes get EKS's group unasked, but not beside another that has the cluster's tag.
    const groupIds = theirs.some((id) => running.taggedGroups.includes(id)) ? securityGroupsOf(group) : theirs;
    const { labels, taints, lost: _, ...settings } = settingsOf(group);
    return {
      name,
      machine: machines.length > 1 ? machines : machines[0],
      min,
      max: max === min ? undefined : max,
      spot: group.capacityType === "SPOT" || undefined,
      os: osOf(group) === "al2023" ? undefined : osOf(group),
      image: data?.ImageId,
      diskGiB: disksOf(group).diskGiB,
      subnets: `${subnets.toSorted()}` === `${inside.toSorted()}` ? undefined : subnets,
      labels,
      taints: some(taints),
      tags: Object.fromEntries(tags.filter(([key, value]) => site.tags[key] !== value)),
      role: group.nodeRole,
      podsUseNodeRole: hops > 1 || needsNoToken || undefined,
      securityGroups: some(groupIds),
      ...settings,
      aws: { launchTemplate: passedData(group), nodeGroup: passedGroup(group) },
    };
  });
  const notes = groups.flatMap(([, group], index) => [...notesOn(group, `pools[${index}]`, diskKeyOf(running))]);
  return { pools, notes };
}
