import type { Nodegroup, UpdateNodegroupConfigRequest } from "@aws-sdk/client-eks";
import { unlessEmpty } from "../../../core/export/words.ts";
import type { Passed } from "../../../core/passthrough/model.ts";
import { lessPassed, livePassed, updateOf } from "./edits.ts";
import { membersNamed, NODE_GROUP } from "./requests.ts";

const UPDATED = ["updateConfig", "nodeRepairConfig", "warmPoolConfig"] as const;

export type Settings = Pick<UpdateNodegroupConfigRequest, (typeof UPDATED)[number]>;

export const passedOfNodeGroup = (group: Nodegroup): Passed => livePassed(group, UPDATED, group.tags);

/** The minor version in a release of Amazon Linux or Windows. Bottlerocket's have a version of their own. */
export const minorOfRelease = (release: unknown): string | undefined =>
  /^(1\.\d+)(?:\.\d+-\d{8}|-\d{4}\.\d\d\.\d\d)$/.exec(String(release))?.[1];

/**
 * What the file passes, as the properties of a group at this version. On the way through an upgrade, nodes of another
 * version than the pinned release's take that version's newest.
 */
export function passedToNodeGroup(given: Passed | undefined, version: string | undefined) {
  const minor = minorOfRelease(given?.releaseVersion);
  const isDue = !minor || !version || minor === version;
  const pins = membersNamed(
    given,
    NODE_GROUP.atBoot?.filter((name) => isDue || name !== "releaseVersion"),
  );
  return { passed: unlessEmpty(membersNamed(given, UPDATED)), pins: unlessEmpty(pins) };
}

/** EKS needs exactly one of the two limits. */
export function withOneLimit<Request extends Settings>(request: Request): Request {
  if (!request.updateConfig) return request;
  const { maxUnavailable = 1, ...rest } = request.updateConfig;
  return { ...request, updateConfig: rest.maxUnavailablePercentage ? rest : { maxUnavailable, ...rest } };
}

export const passedSettings = (given: Passed | undefined, live: Nodegroup): Settings =>
  withOneLimit(updateOf(NODE_GROUP, given, passedOfNodeGroup(live)));

/** What others set on a group, which its successor takes over unless the file gives it. */
export const othersSettings = (old: Nodegroup | undefined): Settings =>
  old ? withOneLimit(membersNamed(lessPassed(NODE_GROUP, old, old.tags), UPDATED)) : {};
