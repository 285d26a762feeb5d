import { newId } from "../core/lifecycle/init.ts";
import { parseClusterFile } from "../core/spec/load.ts";
import { groupBy } from "../core/util/collections.ts";
import type { Finding } from "../core/util/error.ts";
import { type Draft, type Value, valueIn } from "./draft.ts";
import { missingFiles } from "./named-files.ts";
import { render } from "./render.ts";
import type { Remark } from "./setting.ts";
import { type OnLoss, settle } from "./settle.ts";

export interface Imported {
  /** The cluster file. */
  text: string;
  /** `not-imported` and `import-choice` have a line of the other tool's file, and `needs-value` one of the new file. */
  findings: Finding[];
}

interface Source {
  /** For the heading, as "eksctl's file". */
  title: string;
  file?: string;
  /** It is asked once all of the draft has been read and judged. */
  remarks(): Remark[];
  onLoss?: OnLoss;
}

/** A choice that holds for many settings is told once, and so is the loss of a setting that several values came from. */
const once = (remarks: Remark[]): Remark[] =>
  [...groupBy(remarks, ({ rule, line, message }) => (rule === "not-imported" ? line + message : message)).values()]
    .map(([first]) => first as Remark)
    .sort((a, b) => (a.line ?? 0) - (b.line ?? 0));

const listed = ({ path, line }: Remark, text: string) =>
  `- ${path || "a document"}${line ? ` (line ${line})` : ""}: ${text}`;

/** The text of a draft, and all that its user has to know. */
export function finish({ name, ...fields }: Draft, source: Source, output = "-"): Imported {
  const { data, todos: faults } = settle(
    valueIn({ apiVersion: "slipway/v1", name, id: newId(), ...fields }) as Value,
    source.onLoss,
  );
  const missing = missingFiles(data, output).filter(({ path }) => !faults.some((fault) => fault.path === path));
  const todos = [...faults, ...missing];
  const remarks = once(source.remarks());
  const lost = remarks.filter(({ rule }) => rule === "not-imported");
  const overruled = remarks.filter(({ overrules }) => overrules);
  const heading = [
    `Imported from ${source.title}.${lost.length > 0 ? " Not imported:" : ""}`,
    ...lost.map((remark) => listed(remark, remark.fix)),
    ...(overruled.length > 0 ? ["Done differently:", ...overruled.map((each) => listed(each, each.message))] : []),
  ];
  const text = render(data, { heading, beside: new Map(todos.map(({ path, fix }) => [path, `TODO: ${fix}`])) });
  const { locate } = parseClusterFile(text, output);
  return {
    text,
    findings: [
      ...remarks.map(({ overrules: _, ...remark }): Finding => ({ ...remark, severity: "warning", file: source.file })),
      ...todos.map((todo) => locate({ ...todo, rule: "needs-value", severity: "warning" })),
    ],
  };
}
