import { definitionOf } from "../../providers/index.ts";
import type { ClusterFile } from "../spec/load.ts";
import type { Spec } from "../spec/spec.ts";
import { gather, together } from "../util/concurrency.ts";
import { type Finding, SlipwayError } from "../util/error.ts";
import type { Run } from "../util/events.ts";
import { ACCESS_RULES } from "./access.ts";
import type { AccountRule, Situation } from "./account.ts";
import { ADDON_RULES } from "./addons.ts";
import { CLOUD_RULES } from "./cloud.ts";
import { overruled } from "./ignore.ts";
import { kubelet } from "./kubelet.ts";
import { POOL_RULES } from "./pools.ts";
import { RANGE_RULES } from "./ranges.ts";
import type { Checks, Rule, RuleFinding, Rules } from "./rule.ts";
import { TAG_RULES } from "./tags.ts";
import { version } from "./version.ts";

const COMMON_RULES = [ACCESS_RULES, ADDON_RULES, CLOUD_RULES, POOL_RULES, RANGE_RULES, TAG_RULES, { kubelet, version }];

/** The rules that need only the file, in the order in which they run. */
export const rulesOf = ({ limits, rules }: Checks<Spec>): Rule[] =>
  [...COMMON_RULES, ...rules]
    .flatMap((group: Rules) => Object.entries(group))
    .sort(([a], [b]) => Number(a > b) - Number(a < b))
    .map(([, rule]) => rule)
    .filter(({ needsCloud }) => !needsCloud || "regions" in limits);

/** All that can be said about a file without an account or a network, in the order of its lines. */
export function checkOffline(file: ClusterFile): Finding[] {
  const doubts = file.draft?.doubts ?? (() => false);
  const found = agreedOn(file.spec ? [file.spec] : (file.draft?.specs ?? []))
    .filter(({ path, uses = [], seeAlso = path }) => ![path, seeAlso, ...uses].some(doubts))
    .map((finding) => place(finding, file));
  return [...file.findings, ...found].sort(
    (a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
  );
}

/** There are several specs when the target is not known. What is wrong on every target is wrong anyway. */
function agreedOn(specs: Spec[]): RuleFinding[] {
  const [first = [], ...others] = specs.map((spec) => {
    const { checks } = definitionOf(spec);
    return rulesOf(checks).flatMap((rule) => [...rule.check(spec, checks.limits)]);
  });
  const keyOf = ({ rule, path }: RuleFinding) => `${rule} ${path}`;
  const keys = others.map((findings) => new Set(findings.map(keyOf)));
  return first.filter((finding) => keys.every((known) => known.has(keyOf(finding))));
}

function place({ rule, severity, path, message, fix, seeAlso, underline }: RuleFinding, file: ClusterFile): Finding {
  const finding = file.locate({ rule, severity: severity ?? "error", path, message, fix }, underline);
  const line = seeAlso === undefined ? undefined : file.lineOf(seeAlso);
  return line && line !== finding.line ? { ...finding, fix: `${fix} (line ${line})` } : finding;
}

/** Runs all of the target's account rules at once. */
export async function checkAccount(situation: Situation, run: Run, { isGuess = false } = {}): Promise<Finding[]> {
  const all = await definitionOf(situation.spec).checks.accountRules();
  const rules = all.filter(({ needsLookUps }) => !(isGuess && needsLookUps));
  return overruled(await gather(rules, (rule) => findingsOf(rule, situation)), situation.spec, run);
}

async function findingsOf(rule: AccountRule, situation: Situation): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    for await (const step of rule.check(situation)) {
      const looks = Array.isArray(step) ? step : [Promise.resolve(step)];
      // What was found is kept before the failures are thrown.
      const found = await gather(looks, (look) => look.catch(() => undefined));
      findings.push(...found.map((finding): Finding => ({ rule: rule.id, severity: "error", ...finding })));
      await together(looks);
    }
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    findings.push({
      rule: "could-not-look",
      severity: "warning",
      message: `could not look at ${rule.looksAt}: ${error.message}`,
      fix: error.findings[0]?.fix ?? "run the same command again",
    });
  }
  return findings;
}
