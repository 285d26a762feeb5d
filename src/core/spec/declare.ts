import type { Model, Passed } from "../passthrough/model.ts";
import type { Locator, Spec } from "./spec.ts";
import type { Problem } from "./words.ts";

/** What a value in the file may be. It is plain data, so that the library's types can follow from it. */
export type Shape = {
  /** What a scalar must be, in words that follow "must be". */
  expects?: string;
  /** A valid value. Fixes show it, and it stands in for one that could not be read. */
  example?: string | number | boolean;
  /** All the values of a choice, or those of a text that not every target takes. */
  values?: readonly string[];
  /** Other tools' words for each value, with spaces between them. */
  aliases?: Record<string, string>;
  /** What other tools list here, and a cluster of ours gets unasked. */
  unasked?: string[];
  /** What a choice takes beside its values. */
  others?: { pattern: RegExp; problemOf(value: string): Problem | undefined };
  convert?(value: unknown): unknown;
} & (
  | { kind: "flag" | "choice" }
  | { kind: "free"; model?: Model }
  | { kind: "text"; pattern?: RegExp; problemOf?(value: string): Problem | undefined }
  | { kind: "whole"; least: number; most: number; only?: readonly number[] }
  | { kind: "list"; item: Shape; nonEmpty?: boolean }
  | { kind: "map"; key: Shape; item: Shape }
  | { kind: "either"; options: Shape[] }
  | Section
);

export interface Section {
  kind: "section";
  members: Member[];
  needsOneOf?: string[];
  /** What is wrong with members that are each valid, and the key to point at. */
  problemIn?(written: object): [key: string | undefined, problem: Problem] | undefined;
}

/** Only the compiler sees this: the value in a spec, and as much of it as a locator has. */
type Gives<T, Located = never> = { gives?: [T, Located] };
export type Type<T> = Shape & Gives<T>;

interface Notes {
  /** The key in the file, where the spec has another. */
  key?: string;
  /** Other tools' words for this key, wherever it stands, with spaces between them. */
  aliases?: string;
  /** What one target adds to the meaning. */
  note?: string;
  /** A neighbouring key that rules this one out, and its default too. */
  notWith?: string;
  /** For a list whose default is more than nothing: how to mend a key with nothing under it, which is then an error. */
  ifBlank?: string;
  /** The default in words, where it is not one value. */
  otherwise?: string;
}

/** A function sees its section with the defaults before its own, the file as written, and its own path. */
type Default<T> = T | ((section: never, file: never, path: string) => T);
/** `ifAbsent` is a default as a file would have it, whose own fields get their defaults in turn. */
type Present<T> = { required: true } | { default: Default<T> } | { ifAbsent: object };

export interface Fate<T = never> {
  /** What `apply` makes of another value. In a pool, "new nodes" puts the field into the pool's fingerprint. */
  edit: "in place" | "new nodes" | "refused" | "another cluster";
  /** A function gives the value to use. What follows "left out: " is told to those whose file uses the field. */
  rehearsal: "kept" | "scaled" | "left out" | `left out: ${string}` | ((value: T, section: never) => unknown);
}

interface Declared extends Notes {
  type: Shape;
  about: string;
  required?: boolean;
  default?: unknown;
  ifAbsent?: object;
  locates?: boolean;
}

/** A key of a section. `name` is the spec's. */
export type Member = Declared & Partial<Fate> & { name: string; key: string };

export interface Part<T, Located = never> extends Declared, Gives<T, Located> {}
export interface Field<T, Located = never> extends Part<T, Located>, Fate {}
export interface Group<T, Located = never> extends Part<T, Located> {
  isGroup: true;
}
export type FieldSet = Record<string, Field<unknown, unknown> | Group<unknown, unknown>>;

type Given<F, I extends 0 | 1> = F extends Gives<unknown, unknown> ? NonNullable<F["gives"]>[I] : never;
type Presence<T> = [T] extends [undefined] ? "never" : undefined extends T ? "maybe" : "always";
type Flat<T> = { [K in keyof T]: T[K] } & {};

/** What a set of fields is in a spec or, with 1, in a locator. */
export type Values<F, I extends 0 | 1 = 0> = Flat<
  { [K in keyof F as Presence<Given<F[K], I>> extends "always" ? K : never]: Given<F[K], I> } & {
    [K in keyof F as Presence<Given<F[K], I>> extends "maybe" ? K : never]?: Given<F[K], I>;
  }
>;
type Locating<F> = keyof Values<F, 1> extends never ? never : Values<F, 1>;

/** A target's cluster file. */
export interface Fields<S = Spec, Located = unknown> extends Gives<S, Located> {
  root: Shape & Section;
  /** The tools whose files describe such a cluster, by the group of their `apiVersion`. */
  otherTools?: Record<string, string>;
}

declare const LOCATOR: unique symbol;
/** A target's spec. The key that no value has lets `LocatorOf` find the fields that locate it. */
export type SpecOf<F> = Given<F, 0> &
  Pick<Spec, "origin" | "generations" | "kubernetesFiles"> & { [LOCATOR]?: Given<F, 1> };
export type LocatorOf<S> = S extends { [LOCATOR]?: infer Located } ? Located & Pick<S, keyof S & keyof Locator> : never;

export const flag: Type<boolean> = { kind: "flag", expects: "true or false", example: true };
/** Any value, with its YAML types. */
export const free: Type<unknown> = { kind: "free" };

/** Members of a vendor's request, which are read beside its model. `example` is one of them, with a value. */
export const passed = (model: Model, example: Passed): Type<Passed> => ({
  kind: "free",
  model: { ...model, example },
  expects: `members of ${model.root}`,
});

/** A function gives the faults words of their own. */
export function text(
  expects: string,
  example: string,
  valid: RegExp | ((value: string) => Problem | undefined) = /\S/,
) {
  const check = valid instanceof RegExp ? { pattern: valid } : { problemOf: valid };
  return { kind: "text", expects, example, ...check } as Type<string>;
}

export function whole(least: number, most: number, example: number): Type<number> {
  return { kind: "whole", least, most, example, expects: `a whole number from ${least} to ${most}` };
}

export const choice = <const T extends string>(values: readonly T[], aliases?: Shape["aliases"]): Type<T> => ({
  kind: "choice",
  values,
  aliases,
});

export const list = <T>(item: Type<T>): Type<T[]> => ({ kind: "list", item });
export const nonEmptyList = <T>(item: Type<T>): Type<T[]> => ({ kind: "list", item, nonEmpty: true });
export const map = <T>(key: Type<string>, item: Type<T>): Type<Record<string, T>> => ({ kind: "map", key, item });
/** The two must differ in being a scalar, a list or a section. */
export const either = <A, B>(a: Type<A>, b: Type<B>): Type<A | B> => ({ kind: "either", options: [a, b] });
/** The spec has the value in another form than the file. */
export const converted = <T, U>(type: Type<T>, convert: (value: T) => U): Type<U> => ({ ...(type as Shape), convert });

/** A value of several parts, which an edit and a rehearsal treat as one. */
export function compound<F extends Record<string, Part<unknown, unknown>>>(parts: F, needsOneOf?: string[]) {
  const members = Object.entries(parts).map(([name, part]) => ({ ...part, name, key: part.key ?? name }));
  return { kind: "section", members, needsOneOf } as Type<Values<F>> & Section;
}

export const section = <F extends FieldSet>(fields: F): Type<Values<F>> & Section => compound(fields);

export function part<T>(type: Type<T>, about: string, notes: Notes & Present<NoInfer<T>>): Part<T>;
export function part<T>(type: Type<T>, about: string, notes?: Notes): Part<T | undefined>;
export function part(type: Shape, about: string, notes?: Notes): Declared {
  return { type, about, ...notes };
}

export function field<T>(type: Type<T>, about: string, notes: Notes & NoInfer<Fate<T> & Present<T>>): Field<T>;
export function field<T>(type: Type<T>, about: string, notes: Notes & NoInfer<Fate<T>>): Field<T | undefined>;
export function field(type: Shape, about: string, notes: Notes): Declared {
  return { type, about, ...notes };
}

/** A section that every spec has, and whose fields each have a fate of their own. */
export function group<F extends FieldSet>(about: string, fields: F, notes?: Notes): Group<Values<F>, Locating<F>> {
  return { type: section(fields), about, ifAbsent: {}, isGroup: true, ...notes };
}

export const withDefault = <T>(declared: Field<T | undefined>, value: NoInfer<Default<T>>) =>
  ({ ...declared, default: value }) as Field<T>;

/** It is needed to find the cluster, also by a file that has errors elsewhere. */
export const locating = <T>(declared: Field<T>) => ({ ...declared, locates: true }) as Field<T, T>;

export const optionsOf = (type: Shape): Shape[] => (type.kind === "either" ? type.options : [type]);

/** What YAML must have for it. */
export const formOf = (type: Shape) =>
  type.kind === "list"
    ? type.kind
    : type.kind === "section" || type.kind === "map" || "model" in type
      ? "map"
      : "scalar";
