import { addAbortListener } from "node:events";
import type { Readable } from "node:stream";
import { failure, SlipwayError } from "./error.ts";
import { reported, withBareUrls } from "./events.ts";
import { attempt } from "./scope.ts";

export interface ProgramOptions {
  input?: string | Readable;
  /** The file that takes what it prints, in place of the result. */
  output?: string;
  env?: Record<string, string>;
  /** Ends the program. Without it the program gets a write's grace after an abort, and has a time limit. */
  signal?: AbortSignal;
  /** It changes nothing, so an abort ends it at once. */
  readOnly?: boolean;
  onLine?(line: string): void;
  /** What to tell the user if it fails. */
  fix?: string;
}

const UNATTENDED_MS = 180_000;

/** Without scripts, and without the values of variables and labels, which may be the user's. */
function commandLine(program: string, args: string[]): string {
  const shown = args
    .map((arg) => arg.replace(/^(--(?:env|label)=[^=]*=).*/s, "$1..."))
    .map((arg) => (arg.includes("\n") ? "(script)" : withBareUrls(arg)));
  return [program, ...shown].join(" ");
}

/** Runs a program, without a shell, and returns what it printed. A failure carries its last lines. */
export async function runProgram(program: string, args: string[], options: ProgramOptions = {}): Promise<string> {
  const { input, output, env, signal, readOnly, onLine } = options;
  // Loaded late, since it is a sixth of the code that `check --offline` would start with.
  const { execa } = await import("execa");
  return attempt({ writes: !readOnly, signal }, async (attemptCut) => {
    const cut = signal ? AbortSignal.any([attemptCut, signal]) : attemptCut;
    const child = execa(program, args, {
      ...(input === undefined ? { stdin: "ignore" } : { input }),
      stdout: output ? { file: output } : "pipe",
      buffer: { stdout: !output },
      env,
      all: onLine !== undefined,
      detached: signal === undefined,
      timeout: signal === undefined ? UNATTENDED_MS : undefined,
      reject: false,
    });
    const exited = new Promise((resolve) => child.once("exit", resolve));
    const listener = addAbortListener(cut, async () => {
      // Helm answers SIGTERM with one more write, which takes the lease.
      child.kill(cut.reason instanceof SlipwayError && cut.reason.code === "lock-lost" ? "SIGKILL" : "SIGTERM");
      await exited;
      // Its own children may hold these open.
      child.stdout.destroy();
      child.stderr.destroy();
    });
    const result = await reported(
      {
        to: "program",
        request: () => commandLine(program, args),
        answer: ({ exitCode, signal, code }) => ({
          outcome: exitCode === undefined ? String(signal ?? code) : `exit ${exitCode}`,
        }),
      },
      async () => {
        if (onLine) for await (const line of child.iterable({ from: "all" })) onLine(String(line));
        return child;
      },
    ).finally(() => listener[Symbol.dispose]());
    cut.throwIfAborted();
    if (!result.failed) return result.stdout ?? "";
    const said =
      result.stderr || result.stdout || result.originalMessage || `exit status ${result.exitCode ?? result.signal}`;
    const lines = said.trim().split("\n");
    if (result.timedOut) lines.push(`it hangs, and was ended after ${UNATTENDED_MS / 1000} s`);
    throw failure({
      rule: "program-failed",
      message: `${program} ${args.find((arg) => /^[a-z]+$/.test(arg)) ?? ""} failed: ${lines.at(-1)}`,
      evidence: lines.slice(-12, -1),
      fix: options.fix ?? "deal with that cause, then run the same command again to continue",
    });
  });
}
