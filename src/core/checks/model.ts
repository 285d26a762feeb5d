import type { Model, Scalar } from "../catalog/kubelet.ts";
import { childPath } from "../spec/path.ts";
import { listOf, nearest, quote } from "../spec/words.ts";

const QUANTITY = /^(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/;
const matches = (pattern: RegExp) => (value: unknown) => typeof value === "string" && pattern.test(value);
const isPercentage = (value: unknown) => matches(/^\d+(\.\d+)?%$/)(value) && Number.parseFloat(`${value}`) <= 100;

const SCALARS: Record<Scalar, [expects: string, example: string, fits: (value: unknown) => boolean]> = {
  flag: ["true or false", "true", (value) => typeof value === "boolean"],
  whole: ["a whole number", "10", Number.isInteger],
  number: ["a number", "0.9", (value) => typeof value === "number"],
  text: ["text", '"text"', (value) => typeof value === "string"],
  duration: ["a duration in h, m, s or ms", "1m30s", matches(/^(0|((\d+\.?\d*|\.\d+)(h|m|s|ms|us|µs|ns))+)$/)],
  quantity: ["a quantity", "500Mi", (value) => matches(QUANTITY)(value) || (typeof value === "number" && value >= 0)],
  threshold: ["a quantity or a percentage", "500Mi or 10%", (value) => matches(QUANTITY)(value) || isPercentage(value)],
};

export interface Misfit {
  path: string;
  message: string;
  fix: string;
  underline?: "key";
}

function describe(value: unknown): string {
  if (value === null) return "empty";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a map";
  return typeof value === "string" ? quote(value) : `${value}`;
}

/** Where a value departs from its model. `owner` is the name of the type that it is. */
export function* misfits(value: unknown, model: Model, path: string, owner: string): Iterable<Misfit> {
  const wrong = (expects: string, fix: string) => ({
    path,
    message: `${path} must be ${expects}, not ${describe(value)}`,
    fix,
  });
  if (typeof model === "string") {
    const [expects, example, fits] = SCALARS[model];
    if (!fits(value)) yield wrong(expects, `write a value such as ${example}`);
  } else if (model instanceof Set) {
    if (model.has(value)) return;
    const [choices, meant] = [listOf([...model], "or"), nearest(`${value}`, [...model])];
    yield wrong(choices, meant ? `did you mean "${meant}"?` : `use ${choices}`);
  } else if (Array.isArray(model)) {
    if (!Array.isArray(value)) return yield wrong("a list", "put it in brackets");
    for (const [index, item] of value.entries()) yield* misfits(item, model[0], childPath(path, index), owner);
  } else if (typeof value !== "object" || value === null || Array.isArray(value)) {
    yield wrong("a map of keys and values", 'write "key: value" lines under it');
  } else {
    const members = new Map(Object.entries(model as Record<string, Model>));
    for (const [key, inner] of Object.entries(value)) {
      const [member, at] = [members.get(key) ?? members.get("*"), childPath(path, key)];
      if (member) yield* misfits(inner, member, at, key);
      else yield { path: at, message: `${quote(key)} is not a field of ${owner}`, ...cure(key, [...members.keys()]) };
    }
  }
}

function cure(key: string, known: string[]) {
  const meant = nearest(key, known);
  const rest = known.length > 12 ? "remove it" : `use ${listOf(known, "or")}`;
  return { fix: meant ? `did you mean "${meant}"?` : rest, underline: "key" as const };
}
