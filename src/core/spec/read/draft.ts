import { type AnySpec, DEFINITIONS } from "../../../providers/index.ts";
import { readPassed } from "../../passthrough/read.ts";
import { formOf } from "../declare.ts";
import { withDefaults } from "../defaults.ts";
import { anyIndex, childPath, lineageOf, stepsOf } from "../path.ts";
import { exampleOf, fileSchema, type Key, keySchema, type Schema, takes } from "../schema.ts";
import { GUARDS, type Guard } from "../spec.ts";
import { listOf, type Problem, quote } from "../words.ts";
import {
  type Entry,
  type Fault,
  isNull,
  type List,
  type Mapping,
  placeOf,
  type Span,
  spanOf,
  type Tree,
  Unreadable,
} from "../yaml/tree.ts";
import { keyProblem, mismatch, missing, notForTarget, showExample } from "./problems.ts";
import { readFreeForm, readScalar } from "./scalars.ts";
import { explainUnknownKey } from "./unknown-key.ts";

/** `network:` and `network: {}` say nothing. `pools: []` does, so an empty list is not blank. */
const isBlank = (tree: Tree, schema: Schema): boolean =>
  isNull(tree) || (tree.kind === "map" && tree.entries.size === 0 && formOf(schema) === "map");

/**
 * Walks the file beside the schema. A validator cannot do this: it sees `1.30` only as 1.3, and after one error it
 * returns no data. Here a bad value is reported and left out, or replaced by an example where a value must stand,
 * so the result always fits the schema.
 */
class Reader {
  readonly faults: Fault[] = [];
  /** The paths of values that were left out or replaced. */
  readonly unread = new Set<string>();
  /** The paths that unknown keys may have been meant for. */
  readonly meant = new Set<string>();

  constructor(private readonly target: string | undefined) {}

  /** Undefined if it cannot be read. */
  read(whole: Schema, tree: Tree, path: string, keySpan?: Span): unknown {
    const span = spanOf({ tree, keySpan });
    if (whole.kind === "free" && whole.model) {
      const report = (fault: Fault) => this.refuse(fault, fault.path ?? path, fault.span);
      return readPassed(whole.model, tree, path, report, keySpan);
    }
    if (whole.kind === "free") return readFreeForm(tree, path, (fault) => this.faults.push(fault));
    const options = whole.kind === "either" ? whole.inner : [whole];
    const schema = options.find((option) => formOf(option) === tree.kind);
    if (!schema || isNull(tree)) return this.refuse(mismatch(whole, tree, path, this.target), path, span);

    const { targets } = schema;
    if (targets && !takes(targets, this.target)) {
      return this.refuse(notForTarget(`a list in ${path}`, targets, this.target, "give one value"), path, span);
    }
    if (tree.kind === "scalar") {
      const result = readScalar(schema, tree, path, this.target);
      return "value" in result ? result.value : this.refuse(result, path, span);
    }
    if (tree.kind === "list") return this.list(schema, tree, path, span);
    if (schema.kind === "map") return this.record(schema, tree, path);
    return this.section(schema, tree, path, span);
  }

  private refuse(problem: Problem, path: string, span: Span): undefined {
    this.faults.push({ ...problem, path, span });
    this.unread.add(path);
    return undefined;
  }

  private list(schema: Schema, tree: List, path: string, span: Span): unknown {
    const [element] = schema.inner as [Schema];
    if (tree.items.length === 0 && "nonEmpty" in schema) {
      const fix = `add an item, as in ${showExample(schema, this.target)}`;
      return this.refuse({ rule: "empty-list", message: `${path} needs at least one item`, fix }, path, span);
    }
    return tree.items.map(
      (item, index) => this.read(element, item, childPath(path, index)) ?? exampleOf(element, this.target),
    );
  }

  private record(schema: Schema & { kind: "map" }, tree: Mapping, section: string): unknown {
    const [keyType, valueType] = [keySchema(schema), schema.inner[0] as Schema];
    const entries = [...tree.entries].flatMap(([key, { keySpan, value }]) => {
      const path = childPath(section, key);
      const name =
        keyProblem(key) ?? readScalar(keyType, { kind: "scalar", span: keySpan, text: key, value: key }, path);
      if ("rule" in name) this.refuse(name, path, keySpan);
      const read = this.recordValue(valueType, value, path, keySpan);
      return "rule" in name || read === undefined ? [] : [[key, read]];
    });
    return Object.fromEntries(entries);
  }

  private recordValue(schema: Schema, tree: Tree, path: string, keySpan: Span): unknown {
    if (tree.kind !== "scalar" || !isNull(tree) || schema.kind === "free") {
      return this.read(schema, tree, path, keySpan);
    }
    if (tree.text === "") return "";
    const message = `${tree.text} here could be that text, or no value`;
    const fix = `write ${quote(tree.text)} for the text, or "" for an empty value`;
    return this.refuse({ rule: "invalid-value", message, fix }, path, tree.span);
  }

  private section(schema: Schema, tree: Mapping, section: string, span: Span): unknown {
    const earlierFaults = this.faults.length;
    const given = new Map<string, Entry>();
    for (const [key, entry] of tree.entries) {
      const field = schema.keys.find((known) => known.key === key);
      const path = childPath(section, key);
      if (!field) this.unknown(key, entry, section);
      else if (isBlank(entry.value, field.type)) this.blank(field, entry, path);
      else if (this.isTaken(field, entry, path)) given.set(key, entry);
    }

    const result: Record<string, unknown> = {};
    for (const { key, type, required, targets, notWith } of schema.keys) {
      const path = childPath(section, key);
      const entry = given.get(key);
      if (entry && notWith && given.has(notWith)) {
        const message = `${path} cannot be used together with ${childPath(section, notWith)}`;
        this.refuse(
          { rule: "conflicting-fields", message, fix: `remove "${key}" or "${notWith}"` },
          path,
          entry.keySpan,
        );
      } else if (entry) {
        result[key] = this.read(type, entry.value, path, entry.keySpan);
      } else if (required && (!targets || (this.target && targets.includes(this.target)))) {
        this.refuse(missing(key, type, path, this.target), path, tree.entries.get(key)?.keySpan ?? span);
      }
      if (required) result[key] ??= exampleOf(type, this.target);
    }

    const own = schema.on.get(this.target) ?? schema;
    const needsOneOf = (own.kind === "section" && own.needsOneOf) || [];
    if (needsOneOf[0] && !needsOneOf.some((key) => given.has(key) || this.meant.has(childPath(section, key)))) {
      const message = `${section} has no ${listOf(needsOneOf, "or")}`;
      const fix = `add one, as in ${showExample(schema)}`;
      this.refuse({ rule: "missing-field", message, fix }, section, span);
    }
    const declared = this.faults.length === earlierFaults ? schema.on.get(this.target) : undefined;
    const [key, problem] = (declared?.kind === "section" && declared.problemIn?.(result)) || [];
    const entry = given.get(key ?? "");
    if (problem)
      this.refuse(
        problem,
        key ? childPath(section, key) : section,
        entry ? spanOf({ tree: entry.value, keySpan: entry.keySpan }) : span,
      );
    return result;
  }

  /** Commenting out a list's last entry leaves this, and the default would be the opposite of what was meant. */
  private blank({ ifBlank: fix, targets }: Key, { keySpan }: Entry, path: string): void {
    if (!fix || !takes(targets, this.target)) return;
    this.refuse(
      { rule: "empty-list", message: `${path} has nothing in it, which could mean none or the default`, fix },
      path,
      keySpan,
    );
  }

  private isTaken({ targets }: Key, { value, keySpan }: Entry, path: string): boolean {
    if (!targets || takes(targets, this.target)) return true;
    const asksNothing = value.kind === "list" && value.items.length === 0;
    if (!asksNothing) this.faults.push({ ...notForTarget(path, targets, this.target), path, span: keySpan });
    return false;
  }

  private unknown(key: string, { keySpan, value, anchored }: Entry, section: string): void {
    if (section === "" && (key === "$schema" || (key.startsWith("x-") && anchored))) return;
    const path = childPath(section, key);
    const { problem, meant, sibling } = explainUnknownKey(key, section, this.target);
    const hint =
      section === "" && anchored && !sibling ? { fix: `to hold an anchor, call it ${quote(`x-${key}`)}` } : {};
    this.faults.push({ ...problem, ...hint, path, span: keySpan });
    for (const field of meant) this.meant.add(field);
    // What is inside a misspelt section would otherwise come up only on the next run.
    if (sibling && value.kind !== "scalar" && formOf(sibling.type) === value.kind) {
      const inside = new Reader(this.target);
      const proper = childPath(section, sibling.key);
      inside.read(sibling.type, value, proper, keySpan);
      for (const fault of inside.reported())
        this.faults.push({ ...fault, path: path + fault.path?.slice(proper.length) });
    }
  }

  /** A field whose key is misspelt is not reported as missing too. */
  reported(): Fault[] {
    return this.faults.filter(({ rule, path = "" }) => rule !== "missing-field" || !this.meant.has(path));
  }
}

/** As much as could be read, so that rules can still speak about a file that has errors. */
export interface Draft {
  /** One for the file's target, or one for each target if that is not known. */
  specs: AnySpec[];
  /** Whether the specs hold a stand-in or a default at this path in place of what the author meant. */
  doubts(path: string): boolean;
  silentOn: Guard[];
}

/** `earlier` are the faults found while the tree was built. Throws Unreadable. */
export function readDraft(tree: Tree, earlier: Fault[]): { draft: Draft; faults: Fault[] } {
  if (tree.kind !== "map") {
    const message = isNull(tree) ? "the file is empty" : 'the file is not a map of "key: value" lines';
    const fix = `start with the lines "apiVersion: slipway/v1", "name: shop" and "target: ${DEFINITIONS[0].name}", or run "slipway init"`;
    throw new Unreadable([{ rule: "not-a-cluster-file", message, fix, span: tree.span }]);
  }
  const named = tree.entries.get("target")?.value;
  const repeated = earlier.some(({ path }) => path === "target");
  const target = DEFINITIONS.find(
    ({ name }) => !repeated && named?.kind === "scalar" && named.text.trim().toLowerCase() === name,
  );
  const reader = new Reader(target?.name);
  const written = reader.read(fileSchema, tree, "") as object;

  const unwritten = [...reader.meant].filter((path) => !placeOf(tree, path).exact);
  const paths = [...reader.unread, ...unwritten, ...earlier.map(({ path = "" }) => path)];
  const doubtful = new Set(paths.flatMap((path) => [path, anyIndex(path)]));
  return {
    faults: [...earlier, ...reader.reported()],
    draft: {
      specs: (target ? [target] : DEFINITIONS).map(({ fields }) => withDefaults<AnySpec>(fields, written)),
      doubts: (path) => lineageOf(path).some((ancestor) => doubtful.has(ancestor)),
      silentOn: GUARDS.filter(
        (path) => stepsOf(path).reduce<unknown>((at, key) => Object(at)[key], written) === undefined,
      ),
    },
  };
}
