import { childPath } from "../core/spec/path.ts";
import { Carried, type Scalar, Setting } from "./setting.ts";

/** A cluster file as an importer writes it: plain data, with settings and carried values among it. */
export type Draft = Record<string, unknown>;

/** Stands for a list that has to be written although it is empty. */
export const NONE = Object.freeze([]);

/** The same for a map. */
export const EMPTY = Object.freeze({});

/** One value of the cluster file, and the setting that it came from. */
export interface Value {
  from?: Setting;
  content: Scalar | null | Value[] | Map<string, Value>;
  /** It stays in the file also when it is empty. */
  isMeant?: boolean;
  isDropped?: boolean;
}

/** For keys that come from users' text, of which `__proto__` would set a plain object's prototype. */
export const blank = (): Draft => Object.create(null);

/** Within what is carried over whole, such as an add-on's values, an empty list or a null takes a default away. */
function whole(part: Setting): unknown {
  if (part.exists || part.form === "scalar") return part;
  return part.as(part.form === "list" ? NONE : part.form === "map" ? EMPTY : null);
}

/** Labels or tags, whose values are text even where they are empty. `isOurs` tells those that need nothing. */
export const textsBy = (map: Setting, isOurs = (_key: string, _value: Setting) => false): Draft =>
  Object.fromEntries(
    map.entries().map(([key, value]) => {
      if (isOurs(key, value)) return [key, value.skip()];
      return [key, value.exists ? value.as(value.text()) : value.as("")];
    }),
  );

/** Reads the settings in a draft. What is absent is left out. */
export function valueIn(draft: unknown, from?: Setting): Value | undefined {
  if (draft instanceof Carried) return valueIn(draft.value, draft.from);
  if (draft instanceof Setting) {
    const { form } = draft;
    if (form === "scalar") return valueIn(draft.scalar(), draft);
    if (!form) return draft.skip() ?? undefined;
    return valueIn(
      form === "list"
        ? draft.items().map(whole)
        : Object.fromEntries(draft.entries().map(([key, part]) => [key, whole(part)])),
      draft,
    );
  }
  if (draft === undefined) return undefined;
  if (Array.isArray(draft)) {
    return { from, content: draft.flatMap((item) => valueIn(item, from) ?? []), isMeant: Object.is(draft, NONE) };
  }
  if (draft === null || typeof draft !== "object") return { from, content: draft as Scalar | null };
  const entries = Object.entries(draft).flatMap(([key, each]) => {
    const value = valueIn(each, from);
    return value ? [[key, value] as const] : [];
  });
  return { from, content: new Map(entries), isMeant: Object.is(draft, EMPTY) };
}

const partsOf = ({ content }: Value): [string | number, Value][] =>
  content instanceof Map || Array.isArray(content) ? [...content.entries()] : [];

/** The data to write, without what is dropped or empty. `paths` gets the place of each value that is left. */
export function dataOf(value: Value, paths = new Map<string, Value>(), path = ""): unknown {
  const { content, isDropped, isMeant } = value;
  if (isDropped) return undefined;
  const kept: [string | number, unknown][] = [];
  for (const [key, part] of partsOf(value)) {
    const data = dataOf(part, paths, childPath(path, typeof key === "number" ? kept.length : key));
    if (data !== undefined) kept.push([key, data]);
  }
  const isCollection = typeof content === "object" && content !== null;
  if (isCollection && kept.length === 0 && !isMeant) return undefined;
  paths.set(path, value);
  return !isCollection ? content : Array.isArray(content) ? kept.map(([, data]) => data) : new Map(kept);
}

export const textsIn = (value: Value): string[] =>
  typeof value.content === "string"
    ? [value.content]
    : partsOf(value).flatMap(([key, part]) => [String(key), ...textsIn(part)]);

/** The settings that a value was made from. */
export const originsOf = (value: Value): Setting[] =>
  value.from ? [value.from] : partsOf(value).flatMap(([, part]) => (part.isDropped ? [] : originsOf(part)));

/** For telling drafts that say the same. It reads their settings. */
export const fingerprintOf = (draft: unknown): string =>
  JSON.stringify(dataOf(valueIn([draft]) as Value) ?? [], (_, each) => (each instanceof Map ? [...each] : each));

/** Each draft once. */
export const distinct = <T>(drafts: T[]): T[] => [
  ...new Map(drafts.map((draft) => [fingerprintOf(draft), draft])).values(),
];
