import { isDeepStrictEqual } from "node:util";
import type { Change, Edit } from "../engine/changes.ts";
import { type Diff, UNKNOWN } from "../engine/diff.ts";
import { type Difference, type Kind, kindNamed, union } from "../engine/kind.ts";
import type { Live } from "../engine/observe.ts";
import { keyOf } from "../engine/resource.ts";
import { dropped, isAboutTags, type Tags } from "../engine/tags.ts";
import { isMap } from "../export/words.ts";
import { thousands } from "../spec/limits.ts";
import { childPath } from "../spec/path.ts";
import { listOf } from "../spec/words.ts";
import { shortHash } from "../util/names.ts";
import { maskCredentials } from "../util/urls.ts";

const SECRET = /secret|password|token$|(?:private|api|access|licen[cs]e)_?Key/i;

/** What may be shown of a value. User data holds users' scripts, which may hold anything. */
function shown(field: string, value: unknown): unknown {
  if (value === undefined || value === null) return null;
  if (SECRET.test(field) && typeof value !== "boolean") return "(hidden)";
  if (field === "userData") {
    const text = [value].flat().join("");
    return text === "" ? null : `${thousands(Buffer.byteLength(text))} bytes, digest ${shortHash(text, 8)}`;
  }
  if (Array.isArray(value)) return value.map((item) => shown("", item));
  if (!isMap(value)) return typeof value === "string" ? maskCredentials(value) : value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, shown(key, item)]])),
  );
}

/** A map is shown key by key. Of tags, those that others set are no business of the plan's. */
function entriesOf(
  { field, from, to }: Difference,
  { hiddenTags }: Kind,
): [field: string, from: unknown, to: unknown][] {
  if (!isMap(from) || !isMap(to)) return [[field, from, to]];
  const gone = isAboutTags(field) ? dropped(to as Tags, from as Tags) : Object.keys(from);
  const own = (map: Record<string, unknown>, key: string) => (Object.hasOwn(map, key) ? map[key] : undefined);
  return [...new Set([...Object.keys(to), ...gone])]
    .filter((key) => !(isAboutTags(field) && hiddenTags?.test(key)))
    .filter((key) => !isDeepStrictEqual(own(from, key), own(to, key)))
    .map((key) => [childPath(field, key), own(from, key), own(to, key)]);
}

type Changed = Extract<Diff["intents"][number], { live: Live }>;

const editsOf = (kind: Kind, { resource: { sources, props }, live, differences }: Changed): Edit[] =>
  (kind.explain?.(differences, live.props, props) ?? differences).flatMap((difference) =>
    entriesOf(difference, kind).map(([field, from, to]) => ({
      field,
      ...(sources[difference.field] && { path: sources[difference.field] }),
      from: shown(field, from),
      ...(to === UNKNOWN ? { to: null, pending: true } : { to: shown(field, to) }),
      ...(difference.effect !== "update" && { replaces: true }),
    })),
  );

const namesOf = (edits: Edit[]) => [...new Set(edits.map(({ path, field }) => path ?? field))];

function whyReplaced(edits: Edit[]): string {
  const causes = edits.filter(({ replaces }) => replaces);
  const direct = causes.filter(({ pending }) => !pending);
  return direct.length > 0
    ? `${listOf(namesOf(direct), "and")} cannot change in place`
    : `what ${listOf(namesOf(causes), "and")} refers to is made anew`;
}

/** Adds to each change its old and new values, why it is a replacement, and what it does to running nodes. */
export function explain(
  changes: Change[],
  { intents, surplus }: Diff,
  kinds: readonly Kind[],
  runsNodes: (live: Live) => boolean,
): Change[] {
  const existing = new Map(intents.flatMap((each) => ("live" in each ? [[keyOf(each.resource), each]] : [])));
  const emptied = new Set(surplus.filter(runsNodes).map(keyOf));
  return changes.map((change): Change => {
    const kind = kindNamed(kinds, change.kind);
    if (change.action === "delete") {
      const disruption = kind.isOneNode ? "it is drained first" : "its nodes are drained and removed";
      return emptied.has(keyOf(change)) ? { ...change, disruption } : change;
    }
    const intent = existing.get(keyOf(change));
    if (!intent || intent.action === "keep") return change;
    const edits = editsOf(kind, intent);
    const running = runsNodes(intent.live);
    if (change.action === "replace") {
      const edited = (other: string, counts: (field: string) => boolean) => {
        const namesake = existing.get(keyOf({ kind: other, name: change.name }));
        return namesake ? namesOf(editsOf(kindNamed(kinds, other), namesake).filter(({ field }) => counts(field))) : [];
      };
      const reason = change.reason ?? kind.whyReplaced?.(change.fields ?? [], edited) ?? whyReplaced(edits);
      const moves = running && change.risks.includes("disruption");
      return { ...change, edits, reason, ...(moves && { disruption: "its nodes are replaced, and their pods move" }) };
    }
    const [restarting] = running ? namesOf(edits.filter(({ field }) => kind.restartsNodes?.includes(field))) : [];
    const disruption =
      restarting &&
      `the cloud drains and restarts its nodes for the new ${restarting}, and only disruption budgets pace that`;
    return { ...change, edits, ...(disruption && { disruption, risks: union(change.risks, ["disruption"]) }) };
  });
}
