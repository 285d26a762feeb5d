import { Argument } from "commander";
import { EXPORT_FORMATS, type ExportOptions, exportCluster } from "../../index.ts";
import { action, command } from "../command.ts";
import { foldCommand } from "../fold-command.ts";

export const exportCommand = command("export", "export the cluster as Terraform, CloudFormation or ARM files", [
  "slipway export terraform --output infra",
  "slipway export terraform --output infra --import",
  "slipway export cloudformation --output stack",
])
  .addArgument(new Argument("<format>", "the format; terraform also works with OpenTofu").choices(EXPORT_FORMATS))
  .requiredOption("-o, --output <folder>", "the folder to write to; files that you edited are never overwritten")
  .option("--import", "add import blocks, so that Terraform takes over the running cluster; needs credentials")
  .action(
    action<{ output: string; import?: boolean }>(
      async ({ flags, args, options, paint, spelt, clusterFile, misuse }) => {
        const [format, { output }] = [args[0] as ExportOptions["format"], flags];
        if (flags.import && format !== "terraform") misuse("--import is for terraform");
        if (!output) misuse("--output needs a folder");
        const { files, deploy, chores } = await exportCluster(await clusterFile(), { ...flags, ...options, format });
        // `spelt` knows a command by its backticks.
        const named = (command: string) => spelt(`\`${command}\``).slice(1, -1);
        const line = (command: string) => `\n${foldCommand(named(command), paint.columns)}`;
        const due = (when: string) =>
          chores
            .filter((chore) => chore.when === when)
            .map(({ text, command }) => paint.wrap(spelt(text)) + (command ? line(command) : ""));
        const text = [
          paint.wrap(
            `Wrote ${Object.keys(files).length} files to ${output}. README.${format}.md there also says how to change and remove the cluster.`,
          ),
          ...due("before"),
          `In that folder, deploy with:${line(deploy)}`,
          ...due("after"),
        ].join("\n");
        return { json: { output, files: Object.keys(files), deploy, chores }, text };
      },
    ),
  );
