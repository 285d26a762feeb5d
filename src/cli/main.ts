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
import { userDataCommand } from "./commands/userdata.ts";
import { rootCommand, run } from "./run.ts";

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

const program = rootCommand()
  .description(manifest.description)
  .version(manifest.version)
  // Otherwise `apply --version 1.35` would print Slipway's version, do nothing, and succeed.
  .enablePositionalOptions()
  .addHelpText(
    "after",
    `
Examples:
  slipway init && slipway apply    a cluster in containers on this machine
  slipway destroy                  remove it again

Exit status: 0 done, 1 failed or found errors, 2 changes pending, 64 wrong usage`,
  );
for (const each of COMMANDS) program.addCommand(each.copyInheritedSettings(program));
program.addCommand(completeCommand.copyInheritedSettings(program), { hidden: true });

run(program);
