import { formOf } from "../declare.ts";
import { choicesOf, exampleOf, type Schema } from "../schema.ts";
import { listOf, type Problem, quote } from "../words.ts";
import { isNull, type Tree } from "../yaml/tree.ts";

function flow(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flow).join(", ")}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const pairs = Object.entries(value).map(([key, child]) => `${key}: ${flow(child)}`);
  return `{ ${pairs.join(", ")} }`;
}

/** An example as YAML on one line. A section that needs nothing shows its first field. */
export function showExample(schema: Schema, target?: string): string {
  const first = schema.keys.some(({ required }) => required) ? undefined : schema.keys[0];
  return first ? `{ ${first.key}: ${showExample(first.type, target)} }` : flow(exampleOf(schema, target));
}

/** What a value must be, in words that follow "must be". */
export function expectation(schema: Schema, target?: string): string {
  if (schema.kind === "list") return "a list";
  if (formOf(schema) === "map") return schema.expects ?? "a map of keys and values";
  if (schema.kind === "either") return schema.inner.map((option) => expectation(option, target)).join(", or ");
  return schema.expects ?? listOf(choicesOf(schema, target) ?? ["text"], "or");
}

function describe(tree: Tree, path: string): string {
  if (tree.kind !== "scalar") return `a ${tree.kind}`;
  if (isNull(tree)) return "empty";
  return /\.(values|preBootstrap|content|files)\b/.test(path) ? "this text" : quote(tree.text);
}

export function mismatch(schema: Schema, tree: Tree, path: string, target?: string): Problem {
  const example = showExample(schema, target);
  const asList = schema.kind === "list";
  const how = asList ? 'put it in brackets, or start each item with "- ", as in' : "write a value such as";
  return {
    rule: "invalid-value",
    message: `${path || "the file"} must be ${expectation(schema, target)}, not ${describe(tree, path)}`,
    fix: `${how} ${example}`,
  };
}

export function missing(key: string, schema: Schema, path: string, target?: string): Problem {
  const others = choicesOf(schema, target)?.slice(1) ?? [];
  return {
    rule: "missing-field",
    message: `${path} is missing`,
    fix: `add "${key}: ${showExample(schema, target)}"${others.length > 0 ? `, or ${listOf(others, "or")}` : ""}`,
  };
}

export function notForTarget(what: string, targets: readonly string[], target?: string, instead?: string): Problem {
  return {
    rule: "not-for-target",
    message: `${what} is for ${listOf(targets, "and")}, not for ${target}`,
    fix: `${instead ?? "remove it"}, or change the target to ${listOf(targets, "or")}`,
  };
}

/** A NUL ends a string early in every program that a value is handed to. */
export const nulProblem = (text: string): Problem | undefined =>
  text.includes("\0")
    ? { rule: "nul-character", message: "this text holds a NUL character", fix: "remove the character" }
    : undefined;

export const keyProblem = (key: string): Problem | undefined =>
  key === "__proto__"
    ? { rule: "reserved-key", message: '"__proto__" cannot be used as a key', fix: "give it another name" }
    : nulProblem(key);
