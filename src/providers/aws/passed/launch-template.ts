import type { RequestLaunchTemplateData as Data } from "@aws-sdk/client-ec2";
import { differences, isNoted, MOST_NOTED, noteOf } from "../../../core/passthrough/compare.ts";
import { fingerprintOf, membersOf, merge, without } from "../../../core/passthrough/members.ts";
import type { Passed } from "../../../core/passthrough/model.ts";
import { shortHash } from "../../../core/util/names.ts";
import { NOTE, passing } from "./edits.ts";
import { LAUNCH_TEMPLATE } from "./requests.ts";

// A template's version notes in its description what the file passed, so that the two are written in one call.

const digestOf = (given: Passed) => shortHash(JSON.stringify(fingerprintOf(LAUNCH_TEMPLATE, given)), 10);

function readDescription(text: unknown = "") {
  const [, digest, note] = /^Passed (\w+) ([\w-]*)$/.exec(String(text)) ?? [];
  return { digest, note };
}

/** The note names the outermost members that `ours` lacks, so that a whole disk or section can go again. */
export function descriptionOf(ours: Data, given: Passed | undefined): string | undefined {
  if (!given) return undefined;
  const own = new Set(membersOf(LAUNCH_TEMPLATE, ours).map(({ name }) => name));
  const added = membersOf(LAUNCH_TEMPLATE, given)
    .filter(({ name }) => !own.has(name) || name.endsWith(".VolumeType"))
    .map(({ name }) => name);
  const isInside = (name: string) =>
    added.some((outer) => name.startsWith(`${outer}.`) || name.startsWith(`${outer}[`));
  const names = added.filter((name) => !isInside(name)).slice(0, MOST_NOTED - 4);
  return `Passed ${digestOf(given)} ${noteOf(names)}`;
}

/** A version's data as it would be had nothing been passed. */
export function lessPassedData<Version extends Data>(data: Version, description: string | undefined): Version {
  const { note } = readDescription(description);
  if (!note) return data;
  const rest = without(LAUNCH_TEMPLATE, data, (name) => isNoted(note, name));
  return isNoted(note, "NetworkInterfaces") ? { ...rest, SecurityGroupIds: data.NetworkInterfaces?.[0]?.Groups } : rest;
}

/** Further disks are encrypted and deleted as the first is, and every interface has the pool's security groups. */
export function withPassedData(ours: Data, given: Data | undefined): Data {
  if (!given) return ours;
  const { BlockDeviceMappings: own = [], SecurityGroupIds: Groups } = ours;
  const { Encrypted, KmsKeyId, DeleteOnTermination } = own[0]?.Ebs ?? {};
  const further = (given.BlockDeviceMappings ?? [])
    .filter(({ DeviceName, Ebs }) => Ebs && !own.some((disk) => disk.DeviceName === DeviceName))
    .map(({ DeviceName }) => ({
      DeviceName,
      Ebs: { VolumeType: "gp3" as const, Encrypted, KmsKeyId, DeleteOnTermination },
    }));
  const base = {
    ...ours,
    BlockDeviceMappings: [...own, ...further],
    ...(given.NetworkInterfaces && { SecurityGroupIds: undefined, NetworkInterfaces: [{ DeviceIndex: 0 }] }),
  };
  const data = merge<Data>(LAUNCH_TEMPLATE, base, given);
  if (!given.NetworkInterfaces) return data;
  const usual = { DeviceIndex: 0, Groups, DeleteOnTermination: true };
  return { ...data, NetworkInterfaces: data.NetworkInterfaces?.map((each) => ({ ...usual, ...each })) };
}

export const livePassedData = (
  { UserData: _, TagSpecifications: __, ...data }: Data,
  description?: string,
): Passed => ({
  ...data,
  ...(description && { [NOTE]: description }),
});

export const PASSED_DATA = passing(LAUNCH_TEMPLATE, (given, live = {}) => {
  const changed = differences(LAUNCH_TEMPLATE, given, live);
  const { digest, note } = readDescription(live[NOTE]);
  if (digest === (given && digestOf(given))) return changed;
  const kept = new Set(membersOf(LAUNCH_TEMPLATE, given ?? {}).map(({ name }) => name));
  const removed = membersOf(LAUNCH_TEMPLATE, live)
    .filter(({ name }) => isNoted(note, name) && !kept.has(name))
    .map(({ name, value }) => ({ name, from: value, to: undefined }));
  const all = [...changed, ...removed];
  // The note does not tell which member has gone from within a section.
  return all.length > 0 ? all : [{ name: "digest", from: digest, to: given && digestOf(given) }];
});

export const hasEfa = ({ NetworkInterfaces = [] }: Data = {}): boolean =>
  NetworkInterfaces.some(({ InterfaceType }) => InterfaceType?.startsWith("efa"));
