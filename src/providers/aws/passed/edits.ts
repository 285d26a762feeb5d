import type { Difference } from "../../../core/engine/kind.ts";
import { differences, isNoted, type MemberDifference, noteOf } from "../../../core/passthrough/compare.ts";
import { leavesOf, merge, without } from "../../../core/passthrough/members.ts";
import type { Passed } from "../../../core/passthrough/model.ts";
import type { Tags } from "../client/tags.ts";
import { membersNamed, type Request } from "./requests.ts";

// A kind's property `passed` is what the file gives, and in a live resource the same members as AWS reports them. A tag
// notes which were given. It is written after the update, so a run that dies still knows of a removed member.

const PASSED_TAG = "slipway-passed";

/** Where a live resource's `passed` has its note. No request has such a member. */
export const NOTE = "(note)";

/** `names` are of members, or the ids that the file adds to a list which others add to as well. */
export function tagNoting(names: string[]): Tags {
  const note = noteOf(names);
  return note ? { [PASSED_TAG]: note } : {};
}

export const passedTag = (request: Request, given: Passed = {}, ids: string[] = []): Tags =>
  tagNoting([...leavesOf(request, given).map(({ name }) => name), ...ids]);

export const wasPassed = (tags: Tags | undefined, name: string): boolean => isNoted(tags?.[PASSED_TAG], name);

export function livePassed(item: object, names: readonly string[], tags: Tags | undefined): Passed {
  const note = tags?.[PASSED_TAG];
  return { ...membersNamed(item, names), ...(note && { [NOTE]: note }) };
}

/** What others set: a description of a resource, less all that a file once passed. */
export const lessPassed = <Item extends object>(request: Request, item: Item, tags: Tags | undefined): Item =>
  tags?.[PASSED_TAG] ? without(request, item, (name) => wasPassed(tags, name)) : item;

/** The members that have left the file. `stays` if AWS has no way to take one back. */
export function removedFrom(request: Request, given: Passed = {}, live: Passed = {}) {
  if (!live[NOTE]) return [];
  const defaults = new Map(leavesOf(request, request.defaults ?? {}).map(({ name, value }) => [name, value]));
  const kept = new Set(leavesOf(request, given).map(({ name }) => name));
  return leavesOf(request, live)
    .filter(({ name }) => !kept.has(name) && isNoted(live[NOTE] as string, name))
    .map(({ name, value }) => {
      const stays = !defaults.has(name) && !request.omitted?.test(name) && !request.atBoot?.includes(topOf(name));
      return { name, from: value, to: defaults.get(name), stays };
    });
}

const topOf = (name: string): string => name.split(/[.[]/)[0] as string;

/** All that differs: given members that AWS has otherwise, and removed ones that can go back. */
export const editsOf = (request: Request, given?: Passed, live?: Passed): MemberDifference[] => [
  ...differences(request, given, live),
  ...removedFrom(request, given, live).filter(({ stays }) => !stays),
];

/** The defaults of the removed members. */
export function resetsOf(request: Request, given?: Passed, live?: Passed): Passed {
  const names = removedFrom(request, given, live).map(({ name }) => name);
  const others = leavesOf(request, request.defaults ?? {}).filter(({ name }) => !names.includes(name));
  return without(request, request.defaults ?? {}, (name) => others.some((other) => other.name === name));
}

/** The top-level members that an update has to send, each whole. */
export function updateOf(request: Request, given?: Passed, live?: Passed): Passed {
  const all = merge(request, resetsOf(request, given, live), given);
  const names = editsOf(request, given, live).map(({ name }) => topOf(name));
  return Object.fromEntries(names.map((name) => [name, all[name] ?? request.defaults?.[name]]));
}

type Edits = (given?: Passed, live?: Passed) => MemberDifference[];

/** The rule for `passed`, and its lines in a plan, where each member has one of its own. */
export function passing(request: Request, edits: Edits = (given, live) => editsOf(request, given, live)) {
  const explain = (all: Difference[]): Difference[] =>
    all.flatMap((difference) =>
      difference.field === "passed"
        ? edits(difference.to as Passed, difference.from as Passed).map(({ name, from, to }) => ({
            field: `${request.field}.${name}`,
            effect: request.atBoot?.includes(topOf(name)) ? "replace" : "update",
            from,
            to,
          }))
        : difference,
    );
  const same = (given: Passed | undefined, live: Passed | undefined) => edits(given, live).length === 0;
  return { rule: { effect: "update", same } as const, explain };
}
