import { findingOf } from "../core/spec/load.ts";
import { buildTrees } from "../core/spec/yaml/build.ts";
import { parseDocuments } from "../core/spec/yaml/parse.ts";
import { sourceOf } from "../core/spec/yaml/source.ts";
import { Unreadable } from "../core/spec/yaml/tree.ts";
import { failure, SlipwayError } from "../core/util/error.ts";
import { type Origin, type Remark, Setting } from "./setting.ts";
import { hideVariables, TEMPLATE_LOGIC } from "./variables.ts";

function settingsIn(raw: string, remarks: Remark[], outer?: Setting): Setting[] {
  const source = sourceOf(hideVariables(raw), "");
  const { trees, faults } = buildTrees(parseDocuments(source.text), source);
  // A block of text starts on the line after its key.
  const lineAt: Origin["lineAt"] = (offset) =>
    outer ? (outer.line ?? 0) + (raw.endsWith("\n") ? source.lineAt(offset) : 0) : source.lineAt(offset);
  for (const { path = "", span, fix } of faults) {
    const message = `${path} is set twice, and only the first is imported`;
    remarks.push({ rule: "not-imported", path, line: lineAt(span[0]), message, fix });
  }
  return trees.map((tree) => new Setting({ lineAt, remarks }, tree, outer?.path)).filter(({ exists }) => exists);
}

/** The documents of a file, under the cluster file's limits. */
export function documentsOf(text: string, file: string, remarks: Remark[]): Setting[] {
  try {
    return settingsIn(text, remarks);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const logic = TEMPLATE_LOGIC.exec(text);
    if (logic) {
      throw failure({
        ...{ rule: "not-importable", file, line: sourceOf(text, file).lineAt(logic.index) },
        message: `${file} is a template with conditions, loops or inserted blocks, which only its own tool can fill in`,
        fix: "import what that tool prints, such as `kops toolbox template` or `helm template`",
      });
    }
    throw new SlipwayError(error.faults.map((fault) => findingOf(fault, sourceOf(text, file))));
  }
}

/** The YAML or JSON that a setting holds as text. */
export function documentsIn(setting: Setting): Setting[] {
  const text = setting.peek();
  if (text === undefined) return [];
  try {
    return setting.holds(settingsIn(text, setting.origin.remarks, setting));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return setting.lose("correct its text, and import the file again", error.message) ?? [];
  }
}
