import { isDeepStrictEqual } from "node:util";
import { type Cidr, overlaps, split } from "../util/cidr.ts";
import { type Fields, formOf, type Member, type Section, type Shape } from "./declare.ts";
import { childPath, stepsOf } from "./path.ts";

export const DEFAULT_POD_CIDR = "10.244.0.0/16";

/** A private /16 that none of `taken` overlaps. All of them suit every target, and none is Docker's own. */
export function freeRange(taken: (Cidr | undefined)[]): Cidr | undefined {
  const candidates = [...split("172.20.0.0/14", 16), ...split("10.96.0.0/14", 16), "192.168.0.0/16"];
  return candidates.find((candidate) => !taken.some((range) => range && overlaps(range, candidate)));
}

type Data = Record<string, unknown>;

export const defaultOf = (member: Member, section = {}, file = {}, path = ""): unknown =>
  typeof member.default === "function" ? member.default(section, file, path) : member.default;

/** Fills in what the file leaves out. Fields and choices that the target does not take are passed over. */
export function withDefaults<S>({ root }: Fields<S>, file: object): S {
  function fill(type: Shape, written: unknown, path: string): unknown {
    let value = written;
    if (type.kind === "section") value = fillSection(type, written as Data, path);
    if (type.kind === "list") value = (written as []).map((item, at) => fill(type.item, item, childPath(path, at)));
    if (type.kind === "either") {
      const form = Array.isArray(written) ? "list" : typeof written === "object" ? "map" : "scalar";
      value = fill(type.options.find((option) => formOf(option) === form) as Shape, written, path);
    }
    return type.convert ? type.convert(value) : value;
  }

  function fillSection({ members }: Section, written: Data, path: string): Data {
    const section: Data = {};
    for (const { name, key, type, ifAbsent } of members) {
      const value = written[key] ?? ifAbsent;
      if (value === undefined || (type.kind === "choice" && !type.values?.includes(value as string))) continue;
      section[name] = fill(type, value, childPath(path, key));
    }
    for (const member of members) {
      if (member.notWith && section[member.notWith] !== undefined) continue;
      section[member.name] ??= defaultOf(member, section, file, childPath(path, member.key));
    }
    return section;
  }

  // The round trip drops keys whose value is undefined, so that a spec equals its own JSON.
  return JSON.parse(JSON.stringify(fill(root, file, "")));
}

/** Lays over `base` what `take` returns for each field of a part of a spec. A section that gets nothing is left out. */
export function project(
  { members }: Section,
  section: object,
  take: (field: Member, value: unknown, section: object, path: string) => [value: unknown] | false | undefined,
  base: object = {},
  path = "",
): Data {
  const result: Data = { ...base };
  for (const member of members) {
    const { name, type } = member;
    const [value, at] = [(section as Data)[name], childPath(path, member.key)];
    const inner = type.kind === "list" ? type.item : type;
    if (inner.kind !== "section" || !inner.members.some(({ edit }) => edit)) {
      const taken = take(member, value, section, at);
      if (taken) result[name] = taken[0];
    } else if (value) {
      const bases = [result[name]].flat() as object[];
      const each = [value].flat().map((item, index) => project(inner, item, take, bases[index], at));
      if (each.some((item) => Object.keys(item).length > 0)) result[name] = type === inner ? each[0] : each;
    }
  }
  return result;
}

/**
 * What only a new node can take, for a fingerprint. Running nodes carry the hash of `released`, which therefore
 * stays as it is. Any other field that needs new nodes follows, where it is not at its default.
 */
export function forNewNodes<Released extends object>(type: Section, section: object, released: Released): Released {
  const take: Parameters<typeof project>[2] = (field, value, around, path) =>
    field.edit === "new nodes" &&
    !(path === field.key ? path === "name" || field.name in released : String(stepsOf(path)[0]) in released) &&
    !isDeepStrictEqual(value, defaultOf(field, around)) && [value];
  return { ...released, ...project(type, section, take) };
}
