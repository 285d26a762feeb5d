import { Command, CommanderError, Option } from "commander";
import type { ClusterFile, Options } from "../index.ts";
import { progressView } from "./progress.ts";
import { failed, printJson, reportFailure } from "./report.ts";
import { type Paint, paintFor } from "./style.ts";

export const DEFAULT_FILE = "cluster.yaml";

const forShell = (word: string) => (/^[\w./@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Taken at its word, advice such as `slipway destroy` would reach the cluster of the default file instead. */
export function namingFile(text: string, { file = DEFAULT_FILE, local }: { file?: string; local?: boolean }): string {
  const flags = [...(local ? [" --local"] : []), ...(file === DEFAULT_FILE ? [] : [` -f ${forShell(file)}`])];
  return text.replace(
    /`slipway [^`]+(?=`)/g,
    (named) => named + flags.filter((flag) => !named.includes(flag)).join(""),
  );
}

interface CommonFlags {
  file: string;
  json?: boolean;
  local?: boolean;
  verbose?: boolean;
}

/** What a command has at hand. */
export interface Invocation<Flags> {
  flags: Flags & CommonFlags;
  args: string[];
  options: Required<Options>;
  paint: Paint;
  clusterFile(): Promise<ClusterFile>;
  /** Adds to each `slipway` command in a text the flags that make it mean this cluster. */
  spelt(text: string): string;
  /** Shows no progress while `body` has the terminal. */
  aside<T>(body: () => Promise<T>): Promise<T>;
  /** Ends the command as wrong usage. */
  misuse(message: string): never;
}

/** A command's result, in both forms. */
interface Outcome {
  json: object;
  /** Absent: another program has had the terminal. */
  text?: string;
  exitCode?: number;
}

export const command = (name: string, summary: string, examples: string[]): Command =>
  bareCommand(name, summary, examples)
    .option("-f, --file <file>", "the cluster file", DEFAULT_FILE)
    .option("--local", "use a local copy of a cloud file's cluster, in containers (a rehearsal)");

/** One that reads no cluster file. */
export function bareCommand(name: string, summary: string, examples: string[]): Command {
  return new Command(name)
    .description(summary)
    .option("--json", "print the result as JSON")
    .option("-v, --verbose", "log each call to a cloud, Kubernetes or a program")
    .addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

export const ignoreOption = () =>
  new Option(
    "--ignore <rule>",
    "treat this account check's errors as warnings; repeat it, or separate rules with commas",
  ).argParser((rules: string, earlier: string[] = []) => [...earlier, ...rules.split(",").map((rule) => rule.trim())]);

/** The action of a command: progress to standard error, the result to standard output, and Ctrl-C. */
export function action<Flags = object>(body: (invocation: Invocation<Flags>) => Promise<Outcome>) {
  return async function (this: Command): Promise<void> {
    const flags = this.opts() as Flags & CommonFlags;
    const view = progressView(flags);
    const signal = interruption(this.name(), view.onEvent);
    const spelt = (text: string) => namingFile(text, flags);
    const askForCode = (question: string) =>
      view.aside(async () => (await import("./question.ts")).answerTo(question, signal));
    // `token` needs no cluster file, and would wait for all that reads one to load.
    const clusterFile = async () => (await import("./cluster-file.ts")).clusterFileFor(flags, spelt);
    try {
      const { json, text, exitCode } = await body({
        flags,
        args: this.args,
        options: { onEvent: view.onEvent, signal, verbose: flags.verbose === true, askForCode },
        paint: paintFor(process.stdout),
        clusterFile,
        spelt,
        aside: view.aside,
        misuse: (message) => this.error(`error: ${message}`),
      }).finally(view.stop);
      if (flags.json) printJson(json);
      else if (text !== undefined) process.stdout.write(text.replace(/\n?$/, "\n"));
      process.exitCode = exitCode;
    } catch (thrown) {
      if (thrown instanceof CommanderError) throw thrown;
      reportFailure(signal.aborted ? signal.reason : thrown, flags.json === true);
      // Nothing can end `az`, a credential_process, or a question whose lock has lapsed.
      setTimeout(() => process.stdout.write("", () => process.exit()), 1000).unref();
    }
  };
}

function interruption(name: string, onEvent: Required<Options>["onEvent"]): AbortSignal {
  const controller = new AbortController();
  const stop = () => {
    if (controller.signal.aborted) process.exit(1);
    onEvent({
      type: "notice",
      message: "Stopping within 10 s. Ctrl-C again quits at once.",
    });
    const fix = `run the same \`slipway ${name}\` again to continue`;
    controller.abort(failed({ rule: "interrupted", message: `${name} was interrupted`, fix }));
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);
  return controller.signal;
}
