import { definitionOf } from "../../providers/index.ts";
import type { Spec } from "../spec/spec.ts";
import { listOf } from "../spec/words.ts";
import { type Finding, failure } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { SECOND_CNI } from "./cni.ts";

export const TOO_LITTLE_ROOM = "too-little-room";
export const GROUP_SELECTED = "group-selected";

/** The checks of the account, but for the guards among them, and those of the places for pods and of a second CNI. No other rule can be overruled. */
async function ignorableRules(spec: Spec): Promise<string[]> {
  const { accountRules, lookUpRules = {} } = definitionOf(spec).checks;
  const ids = (await accountRules()).flatMap(({ id, isGuard }) => (isGuard ? [] : id));
  return [...new Set([...ids, ...Object.keys(lookUpRules), SECOND_CNI, TOO_LITTLE_ROOM, GROUP_SELECTED])].sort();
}

export async function requireIgnorable(spec: Spec, rules: readonly string[]): Promise<void> {
  const ignorable = await ignorableRules(spec);
  const strays = rules.filter((rule) => !ignorable.includes(rule)).map((rule) => JSON.stringify(rule));
  if (strays.length === 0) return;
  throw failure({
    rule: "cannot-ignore",
    message: `${listOf(strays, "and")} cannot be ignored: on ${spec.target} it is not a check of the account; errors in the file, and guards such as protect, cannot be overruled`,
    fix: `name one of ${listOf(ignorable, "or")}`,
  });
}

/** An ignored rule's errors become warnings. An error that could be ignored says so. */
export async function overruled(findings: Finding[], spec: Spec, { ignore = [] }: Run): Promise<Finding[]> {
  if (!findings.some(({ severity }) => severity === "error")) return findings;
  const ignorable = await ignorableRules(spec);
  return findings.map((finding) => {
    if (finding.severity !== "error" || !ignorable.includes(finding.rule)) return finding;
    return {
      ...finding,
      ...(ignore.includes(finding.rule) ? { severity: "warning", ignored: true } : { ignorable: true }),
    };
  });
}
