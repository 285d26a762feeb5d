import { DEFINITIONS, TARGETS } from "../../providers/index.ts";
import { type Fate, formOf, type Member, optionsOf, type Shape } from "./declare.ts";
import { sourceProblem } from "./fields/file.ts";
import { childPath } from "./path.ts";
import { listOf, type Problem, quote } from "./words.ts";

type ByTarget<T> = [target: string, declared: T][];

/** A type as all the targets that have it declare it together. */
export type Schema = Shape & {
  /** The targets that take this form of a value. Absent: all that take its field. */
  targets?: string[];
  /** The same for single values. */
  valueTargets: Map<string, string[] | undefined>;
  examples: Map<string | undefined, Shape["example"]>;
  /** As each target declares it. */
  on: Map<string | undefined, Shape>;
  /** A list's or map's values, or the forms of an `either`. */
  inner: Schema[];
  keys: Key[];
};

export interface Key extends Omit<Member, keyof Fate> {
  type: Schema;
  /** Absent: all that take its section. */
  targets?: string[];
  declared: ByTarget<Member>;
}

/** Groups what the targets have by `idOf`. What only a later target has goes after what precedes it there, or last. */
function union<T>(lists: ByTarget<readonly T[]>, idOf: (item: T) => string) {
  const groups: { id: string; declared: ByTarget<T> }[] = [];
  for (const [target, items] of lists) {
    const placeOf = (item: T) => groups.findIndex(({ id }) => id === idOf(item));
    let at = -1;
    for (const [index, item] of items.entries()) {
      if (placeOf(item) < 0) {
        const isLast = items.slice(index).every((later) => placeOf(later) < 0);
        groups.splice(isLast ? groups.length : at + 1, 0, { id: idOf(item), declared: [] });
      }
      at = placeOf(item);
      groups[at]?.declared.push([target, item]);
    }
  }
  return groups.map((group) => ({
    ...group,
    targets: group.declared.length < lists.length ? group.declared.map(([target]) => target) : undefined,
  }));
}

const each = <T, U>(all: ByTarget<T>, of: (one: T) => U): ByTarget<U> => all.map(([at, one]) => [at, of(one)]);
const distinct = <T>(all: ByTarget<T>, of: (one: T) => string | string[] | undefined) => [
  ...new Set(all.flatMap(([, one]) => of(one) ?? [])),
];

function merge(types: ByTarget<Shape>): Schema {
  const none = { valueTargets: new Map(), examples: new Map(), on: new Map(), inner: [], keys: [] };
  if (types.some(([, { kind }]) => kind === "either")) {
    const forms = union(each(types, optionsOf), formOf);
    const inner = forms.map(({ declared, targets }) => ({ ...merge(declared), targets }));
    return { ...none, kind: "either", options: inner, inner };
  }
  const [[, first]] = types as [[string, Shape]];
  const named = each(types, ({ values = [] }) => values);
  const members = each(types, (type) => (type.kind === "section" ? type.members : []));
  return {
    ...first,
    expects: distinct(types, ({ expects }) => expects).join(" or ") || undefined,
    aliases: Object.assign({}, ...types.map(([, { aliases }]) => aliases)),
    unasked: distinct(types, ({ unasked }) => unasked),
    valueTargets: new Map(union(named, String).map(({ id, targets }) => [id, targets])),
    examples: new Map(each(types, ({ example }) => example)),
    on: new Map(types),
    inner: "item" in first ? [merge(each(types, (type) => (type as typeof first).item))] : [],
    keys: union(members, ({ key }) => key).map(({ declared, targets }) => ({
      ...(declared[0]?.[1] as Member),
      about: [...distinct(declared, ({ about }) => about), ...distinct(declared, ({ note }) => note)].join(" "),
      aliases: distinct(declared, ({ aliases }) => aliases).join(" "),
      type: merge(each(declared, ({ type }) => type)),
      targets,
      declared,
    })),
  };
}

/** Every field of every target. The reader, the JSON Schema and the field reference all come from this. */
export const fileSchema = merge(DEFINITIONS.map(({ name, fields }) => [name, fields.root]));

// The file itself says which target it is for, so no value here is for some targets only.
const target = fileSchema.keys.find(({ key }) => key === "target") as Key;
target.type.valueTargets = new Map(TARGETS.map((name) => [name, undefined]));

export const keySchema = (map: Shape & { kind: "map" }): Schema => merge([["", map.key]]);

/** With no target known, everything is given the benefit of the doubt. */
export const takes = (targets: readonly string[] | undefined, target: string | undefined): boolean =>
  !targets || !target || targets.includes(target);

/** The values of a fixed choice that a target takes; undefined for any other type. */
export const choicesOf = ({ kind, valueTargets }: Schema, target?: string): string[] | undefined =>
  kind === "choice" ? [...valueTargets].flatMap(([value, on]) => (takes(on, target) ? value : [])) : undefined;

/** The smallest valid value of a type. */
export function exampleOf(schema: Schema, target?: string): unknown {
  const [inner] = schema.inner.map((type) => exampleOf(type, target));
  if (schema.kind === "free" && schema.model) return schema.model.example;
  if (schema.kind === "list") return [inner];
  if (schema.kind === "map") return { [String(schema.key.example)]: inner };
  if (schema.kind !== "section") {
    return inner ?? choicesOf(schema, target)?.[0] ?? schema.examples.get(target) ?? schema.example ?? "value";
  }
  const needed = schema.keys.filter(({ key, required }) => required || key === schema.needsOneOf?.[0]);
  return Object.fromEntries(needed.map(({ key, type }) => [key, exampleOf(type, target)]));
}

export interface ListedField extends Key {
  /** With `[]` for any item of a list. */
  path: string;
  /** Those that take both it and the sections around it. */
  targets: string[];
  /** By target. A part of a compound has the fate of the whole, and a mere group has none. */
  on: Record<string, Partial<Fate> & { example: unknown }>;
}

/** Every named field, in the order of the reference. */
export function fieldsOf(schema = fileSchema, path = "", around?: ListedField): ListedField[] {
  // A map's keys are the user's, so no path names what lies below them.
  if (schema.kind === "map") return [];
  if (schema.kind !== "section") {
    return schema.inner.flatMap((inner) => {
      const taking = around && { ...around, targets: inner.targets ?? around.targets };
      return fieldsOf(inner, schema.kind === "list" ? `${path}[]` : path, taking);
    });
  }
  return schema.keys.flatMap((entry) => {
    const on = entry.declared.map(([target, member]) => {
      const { edit, rehearsal } = member.edit || "isGroup" in member ? member : (around?.on[target] ?? member);
      return [target, { edit, rehearsal, example: exampleOf(entry.type, target) }];
    });
    const targets = entry.targets ?? around?.targets ?? [...TARGETS];
    const field = { ...entry, path: childPath(path, entry.key), targets, on: Object.fromEntries(on) };
    return [field, ...fieldsOf(entry.type, field.path, field)];
  });
}

/** What is wrong with a source of artifacts that does not come from the file, if anything. */
export function artifactSourceProblem(source: string, target?: string): Problem | undefined {
  const targets = fieldsOf()
    .find(({ path }) => path === "artifacts.source")
    ?.type.valueTargets.get(source);
  if (!targets || takes(targets, target)) return sourceProblem(source);
  const message = `${quote(source)} is a source for ${listOf(targets, "and")}, not for ${target}`;
  return { rule: "invalid-artifact-source", message, fix: "use upstream, or the URL of a mirror" };
}
