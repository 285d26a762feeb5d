import { importCluster, importFile } from "../../index.ts";
import { action, bareCommand, DEFAULT_FILE, namingFile } from "../command.ts";
import type { NameFlags } from "../named.ts";
import { renderFindings } from "../report.ts";
import { paintFor, plural } from "../style.ts";

export const importCommand = bareCommand(
  "import",
  "write a cluster file from an eksctl, kOps, kind or k3d file, or from a running EKS or AKS cluster",
  [
    "slipway import eksctl.yaml",
    "kops get -o yaml | slipway import - --output -",
    "slipway import --target eks --name shop --region eu-central-1",
  ],
)
  .argument("[file]", "the other tool's file, or - for standard input")
  .option("--target <target>", "read a running cluster instead of a file: eks or aks")
  .option("--name <name>", "the running cluster's name")
  .option("--region <region>", "its region (default: your AWS region, or every Azure region)")
  .option("--resource-group <group>", "on aks, its resource group")
  .option("-o, --output <file>", "the new file to write, or - for standard output", DEFAULT_FILE)
  .action(
    action<NameFlags & { output: string }>(async ({ flags, args: [file], options, paint, misuse }) => {
      const output = flags.output === "-" ? undefined : flags.output;
      const { name = "", target, region, resourceGroup } = flags;
      if (file === undefined ? !(name && target) : name || target || region || resourceGroup) {
        misuse("name either a file, or a cluster that runs with --target and --name");
      }
      const imported = await (file === undefined
        ? importCluster({ name, target, region, resourceGroup }, { ...options, output })
        : importFile(file, { output }));
      const next =
        file === undefined ? "`slipway apply --adopt` would do to take it over" : "`slipway apply` would make";
      const { findings, text } = imported;
      if (!flags.json && findings.length > 0) {
        process.stderr.write(`${renderFindings(findings, paintFor(process.stderr))}\n\n`);
      }
      if (!output) return { json: imported, text };
      const count = (rule: string) => findings.filter((finding) => finding.rule === rule).length;
      const [lost, open] = [count("not-imported"), count("needs-value")];
      const summary = [
        `Wrote ${output}, ${lost > 0 ? `without ${plural(lost, "setting")} that it lists` : "with no setting lost"}.`,
        ...(open > 0 ? [`Edit the ${plural(open, "line")} marked TODO first.`] : []),
        namingFile(`Next, \`slipway plan\` shows what ${next}.`, { file: output }),
      ];
      return { json: imported, text: paint.wrap(summary.join(" ")) };
    }),
  );
