import { Command, CommanderError } from "commander";
import { reportFailure, reportUsage } from "./report.ts";

const args = process.argv.slice(2);
// Read by hand, since the parser gives up at the first mistake.
const wantsJson = args
  .slice(0, args.includes("--") ? args.indexOf("--") : undefined)
  .some((arg) => /^--json(=|$)/.test(arg));

/** The root of the commands. It leaves reporting wrong usage to `run`. */
export const rootCommand = (): Command => new Command("slipway").exitOverride().configureOutput({ outputError() {} });

export function run(program: Command): void {
  // A reader that has seen enough, such as `head`, is no reason to stop halfway.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code === "EPIPE" || stream === process.stderr) return;
      process.stderr.write(`error  cannot write the result: ${error.message}\n`);
      process.exit(1);
    });
  }

  // Node's own report would print every property of the error, such as a URL with its password.
  process.on("uncaughtException", (error) => {
    reportFailure(error, wantsJson);
    process.exit(1);
  });

  program.parseAsync().catch((error) => {
    if (!(error instanceof CommanderError)) reportFailure(error, wantsJson);
    else if (error.exitCode !== 0) reportUsage(error, args, wantsJson);
  });
}
