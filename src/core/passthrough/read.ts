import { flag } from "../spec/declare.ts";
import { childPath } from "../spec/path.ts";
import { keyProblem, nulProblem } from "../spec/read/problems.ts";
import { readFlag, readFreeForm } from "../spec/read/scalars.ts";
import { fold, listOf, nearest, type Problem, quote } from "../spec/words.ts";
import { type Fault, isNull, type List, type Mapping, type Span, spanOf, type Tree } from "../spec/yaml/tree.ts";
import { inside, itemKey, type Model, type ModelType, typeNamed } from "./model.ts";

const MOST_CHOICES_SHOWN = 12;

function expectation(type: ModelType): string {
  if (type.kind === "choice") {
    return type.values.length > MOST_CHOICES_SHOWN ? "one of the vendor's values" : listOf(type.values, "or");
  }
  const words = { string: "text", whole: "a whole number", number: "a number", boolean: flag.expects, list: "a list" };
  return words[type.kind as keyof typeof words] ?? "a map of keys and values";
}

/** As in the rest of the file, the type decides how the text is read. Undefined if it does not fit. */
function scalarOf(type: ModelType, text: string): unknown {
  if (type.kind === "string") return text;
  if (type.kind === "boolean") return readFlag(text);
  if (type.kind === "choice") return type.values.find((value) => value === text);
  if (!/^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) return undefined;
  const fits = type.kind === "number" || (type.kind === "whole" && Number.isSafeInteger(Number(text)));
  return fits ? Number(text) : undefined;
}

/** Where a member of this name lies further in, for one that was written too far out. */
function pathsTo(model: Model, type: ModelType, key: string, depth = 3): string[] {
  if (type.kind === "list") return pathsTo(model, typeNamed(model, type.item), key, depth);
  if (type.kind !== "structure" || depth === 0) return [];
  return [...type.members].flatMap(([member, name]) =>
    fold(member) === fold(key)
      ? member
      : pathsTo(model, typeNamed(model, name), key, depth - 1).map((rest) => `${member}.${rest}`),
  );
}

function unknownMember(model: Model, type: ModelType & { kind: "structure" }, key: string, path: string): Problem {
  const members = [...type.members.keys()];
  const further = pathsTo(model, type, key).slice(0, 3);
  const slip = nearest(key, members);
  const meant = further.length > 0 ? further : [slip ?? []].flat();
  return {
    rule: "unknown-key",
    message: `${quote(key)} is not a member of ${path}`,
    fix:
      meant.length > 0
        ? `did you mean ${listOf(meant.map(quote), "or")}?`
        : `remove it; the members here are ${listOf(members, "and")}`,
  };
}

/** Reads what a file passes through beside the vendor's model. What does not fit is reported and left out. */
export function readPassed(model: Model, root: Tree, rootPath: string, report: (fault: Fault) => void, rootKey?: Span) {
  function refuse(problem: Problem, path: string, span: Span): undefined {
    report({ ...problem, path, span });
  }

  function read(name: string, tree: Tree, path: string, keySpan?: Span): unknown {
    const type = typeNamed(model, name);
    if (type.kind === "any") return readFreeForm(tree, path, report);
    if (type.kind === "list" && tree.kind === "list") return readList(type, tree, path);
    if ((type.kind === "map" || type.kind === "structure") && tree.kind === "map") return readMap(type, tree, path);

    const text = tree.kind === "scalar" && !isNull(tree) ? tree.text : undefined;
    const [value, nul] = text === undefined ? [] : [scalarOf(type, text), nulProblem(text)];
    if (value !== undefined && !nul) return value;
    const meant = type.kind === "choice" && text !== undefined && nearest(text, type.values);
    const found = tree.kind === "scalar" ? (text === undefined ? "empty" : quote(text)) : `a ${tree.kind}`;
    const message = `${path} must be ${expectation(type)}, not ${found}`;
    const fix = meant ? `did you mean ${quote(meant)}?` : `write ${expectation(type)}, or remove it`;
    return refuse(nul ?? { rule: "invalid-value", message, fix }, path, spanOf({ tree, keySpan }));
  }

  function readList({ item, keys }: ModelType & { kind: "list" }, tree: List, path: string): unknown[] | undefined {
    // Such a list is merged, so an empty one says nothing.
    if (keys.length > 0 && tree.items.length === 0) return undefined;
    const seen = new Set<string>();
    const items = tree.items.map((each, index) => {
      const at = childPath(path, index);
      const value = read(item, each, at);
      if (value === undefined || keys.length === 0 || each.kind !== "map") return value;
      const lacking = keys.find(({ member, ifAbsent }) => ifAbsent === undefined && !each.entries.has(member));
      if (lacking) {
        const fix = `add ${quote(lacking.member)}, by which the items of this list are told apart`;
        return refuse({ rule: "missing-field", message: `${at} has no ${lacking.member}`, fix }, at, each.span);
      }
      const key = itemKey(keys, value);
      if (seen.has(key)) {
        const message = `${path} has two items with ${quote(key)}`;
        return refuse({ rule: "invalid-value", message, fix: "make one item of them" }, at, each.span);
      }
      seen.add(key);
      return value;
    });
    // Without one of them, later findings would name the wrong index.
    return items.includes(undefined) ? undefined : items;
  }

  function readMap(type: ModelType, tree: Mapping, path: string): object {
    const entries = [...tree.entries].flatMap(([key, { keySpan, value }]) => {
      const at = childPath(path, key);
      const isUnknown = type.kind === "structure" && !type.members.has(key);
      const problem = isUnknown ? unknownMember(model, type, key, path) : keyProblem(key);
      const result = problem ? refuse(problem, at, keySpan) : read(inside(type, key), value, at, keySpan);
      return result === undefined ? [] : [[key, result]];
    });
    return Object.fromEntries(entries);
  }

  return read(model.root, root, rootPath, rootKey);
}
