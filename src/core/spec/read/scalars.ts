import { choicesOf, type Schema, takes } from "../schema.ts";
import { isAmong, listOf, nearest, type Problem, quote } from "../words.ts";
import type { Fault, Scalar, Tree } from "../yaml/tree.ts";
import { keyProblem, mismatch, notForTarget, nulProblem } from "./problems.ts";

export function readFlag(text: string): boolean | undefined {
  if (/^(?:true|yes|on)$/i.test(text.trim())) return true;
  return /^(?:false|no|off)$/i.test(text.trim()) ? false : undefined;
}

/** The field's type decides how its text is read, whatever YAML took it for. Undefined if it does not fit. */
function coerce(schema: Schema, text: string): unknown {
  if (schema.kind === "flag") return readFlag(text);
  if (schema.kind === "whole") {
    // No leading zeros: 010 is eight to some YAML readers and ten to others.
    const number = /^\+?(?:0|[1-9]\d*)(?:\.0+)?$/.test(text.trim()) ? Number(text) : Number.NaN;
    return (schema.only?.includes(number) ?? (number >= schema.least && number <= schema.most)) ? number : undefined;
  }
  const fits = schema.kind === "text" ? (schema.pattern?.test(text) ?? true) : schema.valueTargets.has(text);
  return fits ? text : undefined;
}

/** As the schema spells what has only one meaning: `EKS`, or a region as a portal shows it, "West Europe". */
function spelling(schema: Schema, text: string, path: string): string {
  const folded = text.trim().toLowerCase();
  if (path === "region") return coerce(schema, folded.replaceAll(" ", "")) ? folded.replaceAll(" ", "") : text;
  const meant = choicesOf(schema)?.filter((choice) => choice.toLowerCase() === folded);
  return meant?.length === 1 && meant[0] ? meant[0] : text;
}

function betterFix(schema: Schema, text: string, choices: string[] | undefined): string | undefined {
  if (!choices) return undefined;
  if (schema.unasked?.includes(text)) return "remove it: a cluster that needs it gets it unasked";
  const meant = choices.find((known) => isAmong(text, schema.aliases?.[known])) ?? nearest(text, choices);
  return meant ? `did you mean ${quote(meant)}?` : `use ${listOf(choices, "or")}`;
}

export function readScalar(schema: Schema, tree: Scalar, path: string, target?: string): { value: unknown } | Problem {
  const text = spelling(schema, tree.text, path);
  const declared = schema.on.get(target) ?? schema;
  const fault = nulProblem(text) ?? (declared.kind === "text" ? declared.problemOf?.(text) : undefined);
  if (fault) return fault;

  const value = coerce(schema, text);
  const others = schema.on.get(target)?.others;
  if (others && value === undefined) return others.problemOf(text) ?? { value: text };
  const choices = choicesOf(schema, target);
  if (value === undefined) {
    const problem = mismatch(schema, tree, path, target);
    return { ...problem, fix: betterFix(schema, text, choices) ?? problem.fix };
  }
  const targets = schema.valueTargets.get(text);
  if (!targets || takes(targets, target)) return { value };
  return notForTarget(`${quote(text)} in ${path}`, targets, target, choices && `use ${listOf(choices, "or")}`);
}

/** A value that has no schema, such as a chart's, with its YAML types. It must survive being written as JSON. */
export function readFreeForm(tree: Tree, path: string, report: (fault: Fault) => void): unknown {
  if (tree.kind === "list") return tree.items.map((item) => readFreeForm(item, path, report));
  if (tree.kind === "map") {
    const entries = [...tree.entries].flatMap(([key, { keySpan, value }]) => {
      const problem = keyProblem(key);
      if (problem) report({ ...problem, span: keySpan, path });
      return problem ? [] : [[key, readFreeForm(value, path, report)]];
    });
    return Object.fromEntries(entries);
  }
  const { value, text, span } = tree;
  const inexact =
    typeof value === "number" && (!Number.isFinite(value) || (/^[-+]?\d+$/.test(text) && !Number.isSafeInteger(value)));
  const problem = inexact
    ? { rule: "invalid-value", message: "this number cannot be passed on exactly", fix: "put it in quotes" }
    : nulProblem(text);
  if (problem) report({ ...problem, span, path });
  return value;
}
