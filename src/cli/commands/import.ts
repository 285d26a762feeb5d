import { importCluster, importFile } from "../../index.ts";
import { action, bareCommand, DEFAULT_FILE, namingFile } from "../command.ts";
import type { NameFlags } from "../named.ts";
import { renderFindings } from "../report.ts";
import { paintFor, plural } from "../style.ts";

export const importCommand = bareCommand(
  "import",
  "write a cluster file from one of eksctl, kOps, kind or k3d, or from a cluster that runs",
  [
    "slipway import eksctl.yaml",
    "kops get -o yaml | slipway import - --output -",
    "slipway import --target eks --name shop --region eu-central-1",
  ],
)
  .argument("[file]", "the other tool's file; - is standard input")
  .option("--target <target>", "instead of a file: where the cluster runs, eks or aks")
  .option("--name <name>", "the name of that cluster")
  .option("--region <region>", "its region (default: on AWS your settings', on Azure all)")
  .option("--resource-group <group>", "on aks, its resource group")
  .option("-o, --output <file>", "the file to write, which must not exist; - is standard output", DEFAULT_FILE)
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
