import { createHash } from "node:crypto";
import { isMap } from "../export/words.ts";
import { leavesOf, membersOf } from "./members.ts";
import { type Model, spellingIn } from "./model.ts";

/** Vendors leave out of a reply what is false or empty. */
const isNothing = (value: unknown): boolean =>
  value === undefined ||
  value === null ||
  value === false ||
  value === "" ||
  (Array.isArray(value) && value.length === 0);

/** A reply may have more members than were given, and a list's items in another order. */
function isMet(model: Model, given: unknown, live: unknown): boolean {
  if (isNothing(given)) return isNothing(live);
  if (Array.isArray(given)) {
    if (!Array.isArray(live) || live.length !== given.length) return false;
    const meets = (item: unknown, other: unknown) => isMet(model, item, other);
    return (
      given.every((item) => live.some((other) => meets(item, other))) &&
      live.every((other) => given.some((item) => meets(item, other)))
    );
  }
  if (isMap(given)) {
    const other = isMap(live) ? live : {};
    return Object.entries(given).every(([key, item]) => isMet(model, item, other[spellingIn(model, other, key)]));
  }
  return model.ignoresCase ? String(given).toLowerCase() === String(live).toLowerCase() : given === live;
}

export interface MemberDifference {
  name: string;
  from: unknown;
  to: unknown;
}

/** The given members that the live resource has otherwise. What the file does not give is never compared. */
export function differences(model: Model, given: object = {}, live: object = {}): MemberDifference[] {
  const folded = (name: string) => (model.ignoresCase ? name.toLowerCase() : name);
  const values = new Map(membersOf(model, live).map(({ name, value }) => [folded(name), value]));
  return leavesOf(model, given)
    .map(({ name, value }) => ({ name, from: values.get(folded(name)), to: value }))
    .filter(({ from, to }) => !isMet(model, to, from));
}

export const holds = (model: Model, given?: object, live?: object): boolean =>
  differences(model, given, live).length === 0;

const DIGEST = 5;

/** A tag's value holds 256 characters on every cloud. */
export const MOST_NOTED = Math.floor(256 / DIGEST);

const digestOf = (name: string) => createHash("sha256").update(name).digest("base64url").slice(0, DIGEST);

/**
 * A tag's value that notes which members were given, since the cloud cannot tell a removed one from one that others
 * set. It has only digests, so `isNoted` is asked about the names that the live resource has.
 */
export const noteOf = (names: string[]): string => [...new Set(names.map(digestOf))].sort().join("");

export const isNoted = (note: string | undefined, name: string): boolean =>
  note?.match(new RegExp(`.{${DIGEST}}`, "g"))?.includes(digestOf(name)) ?? false;
