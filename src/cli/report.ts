import type { CommanderError } from "commander";
import { type Finding, SlipwayError } from "../index.ts";
import { type Paint, paintFor, printable } from "./style.ts";

const WRONG_USAGE = 64;
const SEE_HELP = "add --help for the options and examples";

let hasPrinted = false;

export function printJson(value: object): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
  hasPrinted = true;
}

export const failed = (finding: Omit<Finding, "severity">) => new SlipwayError([{ ...finding, severity: "error" }]);

function explained(thrown: unknown): SlipwayError {
  if (thrown instanceof SlipwayError) return thrown;
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  // The operating system's refusals, such as a full disk, need no stack trace.
  if ("syscall" in error) {
    const fix = "check that path's permissions and the free space, then run the same command again";
    return failed({ rule: "system-error", message: error.message, fix });
  }
  // JSON.parse quotes its input, which may be a Secret.
  const message = error instanceof SyntaxError ? error.message.replace(/, \S*".*/s, "") : error.message;
  return failed({
    rule: "unexpected-error",
    message: `unexpected ${error.name}: ${message}`,
    evidence: error.stack?.match(/(?<=^ {4})at .*/gm) ?? [],
    fix: "run the same command again; if this repeats, it is a bug in Slipway, so please report these lines",
  });
}

/** Standard output never gets a second document. */
export function reportFailure(thrown: unknown, asJson: boolean): void {
  const { findings } = explained(thrown);
  if (asJson && !hasPrinted) printJson({ findings });
  else process.stderr.write(`${renderFindings(findings, paintFor(process.stderr))}\n`);
  process.exitCode = 1;
}

export function reportUsage(error: CommanderError, args: string[], asJson: boolean): void {
  // For a missing command, Commander has printed the help and has no message.
  const showedHelp = error.code === "commander.help";
  const [said = "", guess] = (showedHelp ? "a command is missing or unknown" : error.message).split(/\n(?=\(Did you)/);
  // Commander guesses by spelling alone, so advice takes the place of its guess.
  const advice = adviceOn(said, args) ?? guess?.slice(1, -1);
  const { message, findings } = failed({
    rule: "wrong-usage",
    message: said.replace(/^error: /, ""),
    fix: advice ?? SEE_HELP,
  });
  if (asJson) printJson({ findings });
  if (!showedHelp) process.stderr.write(`error: ${message}\n${advice ? `  fix: ${advice}\n` : ""}(${SEE_HELP})\n`);
  process.exitCode = WRONG_USAGE;
}

const CUT = "...";
const NARROWEST = 20;

/** The excerpt's lines and its carets, cut to `room` around the fault. A line that wrapped would part from its carets. */
function fittedExcerpt({ excerpt = [], column = 1, length = 1 }: Finding, room: number) {
  const last = excerpt.at(-1)?.text;
  if (last === undefined) return undefined;
  const at = column - 1;
  const isInSight = last.length <= room || at + Math.min(length, room / 2) <= room - CUT.length;
  const from = isInSight ? 0 : Math.min(at - Math.floor(room / 3), last.length - room);
  const fit = (text: string) => {
    const rest = from > 0 && text.length > from ? CUT + text.slice(from + CUT.length) : text.slice(from);
    return rest.length > room ? rest.slice(0, room - CUT.length) + CUT : rest;
  };
  return {
    lines: excerpt.map(({ line, text }) => ({ line, text: fit(text) })),
    // Tabs stay tabs, so that the carets land under the right characters.
    indent: last.slice(from, at).replace(/[^\t]/g, " "),
    carets: "^".repeat(Math.max(Math.min(length, room - (at - from)), 1)),
  };
}

export function renderFinding(finding: Finding, paint: Paint): string {
  const { severity, message, rule, file, line, column = 1, evidence = [], fix } = finding;
  const colour = severity === "error" ? "red" : "yellow";
  const digits = String(line).length;
  const gutter = (number: number | string) => paint("dim", `  ${String(number).padStart(digits)} |`);
  const excerpt = fittedExcerpt(finding, Math.max(NARROWEST, paint.columns - `  ${line} | `.length));
  return [
    paint.wrap(
      `${paint([colour, "bold"], severity)}  ${printable(message)}  ${paint("dim", `[${rule}${finding.ignored ? ", ignored" : ""}]`)}`,
      severity.length + 2,
    ),
    ...(line ? [`  ${file}:${line}:${column}`] : []),
    ...(excerpt?.lines ?? []).map((shown) => `${gutter(shown.line)} ${shown.text}`.trimEnd()),
    ...(excerpt ? [`${gutter("")} ${excerpt.indent}${paint(colour, excerpt.carets)}`] : []),
    ...evidence.map((text) => paint.wrap(`  ${paint("dim", "|")} ${printable(text)}`, 4)),
    paint.wrap(`  ${paint("bold", "fix:")} ${fix}`, "  fix: ".length),
    ...(finding.ignorable && severity === "error"
      ? [paint.wrap(`  ${paint("bold", "or:")}  if you know better, add --ignore ${rule}`, "  fix: ".length)]
      : []),
  ].join("\n");
}

export const renderFindings = (findings: readonly Finding[], paint: Paint): string =>
  findings.map((finding) => renderFinding(finding, paint)).join("\n\n");

/** What users of eksctl, kOps and Terraform type, and what does that job here. */
const HABITS: [words: string, advice: string][] = [
  ["create up deploy new", "`slipway init` writes a cluster file, and `slipway apply` makes that cluster"],
  ["update upgrade scale edit rolling-update", "edit the cluster file, and run `slipway apply`"],
  ["delete down remove rm", "`slipway destroy` removes the cluster"],
  ["validate lint verify", "`slipway check` checks the file, and `slipway doctor` a running cluster"],
  ["get list ls show describe info output", "`slipway status` shows the file's cluster"],
  ["diff preview --dry-run", "`slipway plan` shows the changes, and makes none"],
  ["unlock force-unlock", "a lock whose holder has died ends by itself within two minutes"],
  ["version", "`slipway --version` prints the version"],
  ["-auto-approve --auto-approve --approve --force", "--yes goes ahead without asking"],
  ["--config --config-file", "-f FILE names the cluster file"],
  ["--name --cluster --region --version --target --nodes", "that is set in the cluster file"],
  ["--skip-checks --skip-preflight --ignore-preflight-errors", "--ignore RULE overrules one check of the account"],
  ["--profile", "set AWS_PROFILE"],
  ["--kubeconfig", "set KUBECONFIG"],
  ["--debug", "--verbose logs each call"],
];

function adviceOn(error: string, args: string[]): string | undefined {
  if (/too many arguments/.test(error) && args.some((arg) => /\.(ya?ml|json)$/.test(arg))) {
    return "name one cluster file, with -f FILE";
  }
  const [, word = ""] = /unknown (?:command|option) '([^'=]+)/.exec(error) ?? [];
  if (word.startsWith("-") && args[0]?.startsWith(word)) return "options follow the command: `slipway plan -f FILE`";
  return HABITS.find(([words]) => words.split(" ").includes(word))?.[1];
}
