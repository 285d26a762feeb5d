import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addonsCommand } from "./commands/addons.ts";
import { applyCommand } from "./commands/apply.ts";
import { backupCommand, restoreCommand } from "./commands/backup.ts";
import { checkCommand } from "./commands/check.ts";
import { completeCommand, completionCommand } from "./commands/completion.ts";
import { shellCommand, startCommand, stopCommand } from "./commands/containers.ts";
import { destroyCommand } from "./commands/destroy.ts";
import { doctorCommand } from "./commands/doctor.ts";
import { explainCommand } from "./commands/explain.ts";
import { exportCommand } from "./commands/export.ts";
import { importCommand } from "./commands/import.ts";
import { initCommand } from "./commands/init.ts";
import { kubeconfigCommand } from "./commands/kubeconfig.ts";
import { listCommand } from "./commands/list.ts";
import { loadCommand } from "./commands/load.ts";
import { mirrorCommand } from "./commands/mirror.ts";
import { planCommand } from "./commands/plan.ts";
import { policyCommand } from "./commands/policy.ts";
import { rollCommand } from "./commands/roll.ts";
import { statusCommand } from "./commands/status.ts";
import { tokenCommand } from "./commands/token.ts";
import { userDataCommand } from "./commands/userdata.ts";
import { reportFailure, reportUsage } from "./report.ts";

const COMMANDS = [
  initCommand,
  importCommand,
  checkCommand,
  planCommand,
  applyCommand,
  rollCommand,
  statusCommand,
  listCommand,
  doctorCommand,
  explainCommand,
  kubeconfigCommand,
  userDataCommand,
  policyCommand,
  exportCommand,
  addonsCommand,
  loadCommand,
  stopCommand,
  startCommand,
  shellCommand,
  mirrorCommand,
  backupCommand,
  restoreCommand,
  destroyCommand,
  completionCommand,
];

const args = process.argv.slice(2);
// Read by hand, since the parser gives up at the first mistake.
const wantsJson = args
  .slice(0, args.includes("--") ? args.indexOf("--") : undefined)
  .some((arg) => /^--json(=|$)/.test(arg));

const program = new Command("slipway")
  .description(manifest.description)
  .version(manifest.version)
  // Otherwise `apply --version 1.35` would print Slipway's version, do nothing, and succeed.
  .enablePositionalOptions()
  .exitOverride()
  .configureOutput({ outputError() {} })
  .addHelpText(
    "after",
    `
Examples:
  slipway init && slipway apply    a cluster in containers on this machine
  slipway destroy                  remove it again

Exit status: 0 done, 1 failed or found errors, 2 changes pending, 64 wrong usage`,
  );
for (const each of COMMANDS) program.addCommand(each.copyInheritedSettings(program));
for (const each of [tokenCommand, completeCommand])
  program.addCommand(each.copyInheritedSettings(program), { hidden: true });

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
