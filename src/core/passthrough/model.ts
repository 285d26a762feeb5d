import type { Table } from "../catalog/table.ts";

/**
 * A request of a vendor's API, whose members a cluster file may pass through in the vendor's own spelling.
 *
 * Each row of the table is a type, and is parsed only when a file passes something of that type:
 *
 *     "Request": "name:string disks:Disk[device] ports:Port[card=0,index] zones:string[] tags:string{} extra:any"
 *     "Disk": "device:string size:whole ratio:number fast:boolean type:DiskType"
 *     "DiskType": "=gp3|io2"
 *
 * `[]` is a list and `{}` a map. Members in the brackets are the key of a list's items, with the value that an absent
 * one stands for. A provider uses a model like this:
 *
 *     const REQUEST: Model = { table, root: "Request" };
 *     field(passed(REQUEST, example), "...", ...)         // fields.ts: names, types and choices, with their lines
 *     yield* clashes(REQUEST, given, "path", RESERVED)    // a rule: what a field sets, and what would break a promise
 *     merge(REQUEST, ours, given)                         // the request that is sent
 *     { effect: "update", same: (given, live) => holds(REQUEST, given, live) }   // the kind's rule
 *     differences(REQUEST, given, live)                   // the lines of a plan
 *     noteOf(names), isNoted(note, name)                  // a tag that tells a removed member from one never given
 */
export interface Model {
  table: Table;
  /** The request's row. */
  root: string;
  /** The vendor does not keep the case of keys and values. */
  ignoresCase?: boolean;
  example?: Passed;
}

/** Members of a request, as the file gives them. */
export type Passed = Record<string, unknown>;

export interface ListKey {
  member: string;
  ifAbsent?: string;
}

export type ModelType =
  | { kind: "string" | "whole" | "number" | "boolean" | "any" }
  | { kind: "choice"; values: string[] }
  | { kind: "list"; item: string; keys: ListKey[] }
  | { kind: "map"; item: string }
  | { kind: "structure"; members: Map<string, string> };

const SIMPLE = ["string", "whole", "number", "boolean", "any"] as const;

export function typeNamed({ table }: Model, name: string): ModelType {
  const simple = SIMPLE.find((kind) => kind === name);
  if (simple) return { kind: simple };
  if (name.endsWith("{}")) return { kind: "map", item: name.slice(0, -2) };
  const [, item, key = ""] = /^(.*)\[(.*)\]$/.exec(name) ?? [];
  if (item) {
    const keys = key.split(",").filter(Boolean);
    return {
      kind: "list",
      item,
      keys: keys.map((each) => each.split("=")).map(([member = "", ifAbsent]) => ({ member, ifAbsent })),
    };
  }
  const row = table.rows[name];
  if (row === undefined) throw new Error(`The model has no type ${name}`);
  if (row.startsWith("=")) return { kind: "choice", values: row.slice(1).split("|") };
  const members = row.split(" ").filter(Boolean);
  return { kind: "structure", members: new Map(members.map((each) => each.split(":") as [string, string])) };
}

/** The name of the type of what lies under `key`. What the model lacks, such as a member of a reply, is `any`. */
export function inside(type: ModelType, key: string): string {
  if (type.kind === "structure") return type.members.get(key) ?? "any";
  return "item" in type ? type.item : "any";
}

/** Tells an item from the others of its list, as in `DeviceName=/dev/xvda`. */
export const itemKey = (keys: ListKey[], item: unknown): string =>
  keys.map(({ member, ifAbsent }) => `${member}=${(item as Passed)[member] ?? ifAbsent}`).join(",");

export const keysOfList = (type: ModelType): ListKey[] | undefined =>
  type.kind === "list" && type.keys.length > 0 ? type.keys : undefined;

/** The key under which `map` has this member. */
export const spellingIn = ({ ignoresCase }: Model, map: Passed, key: string): string =>
  (ignoresCase && Object.keys(map).find((each) => each.toLowerCase() === key.toLowerCase())) || key;
