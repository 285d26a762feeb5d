import { importFile } from "../../index.ts";
import { action, bareCommand, DEFAULT_FILE, namingFile } from "../command.ts";
import { renderFindings } from "../report.ts";
import { paintFor, plural } from "../style.ts";

export const importCommand = bareCommand("import", "write a cluster file from one of eksctl, kOps, kind or k3d", [
  "slipway import eksctl.yaml",
  "kops get -o yaml | slipway import - --output -",
])
  .argument("<file>", "the other tool's file; - is standard input")
  .option("-o, --output <file>", "the file to write, which must not exist; - is standard output", DEFAULT_FILE)
  .action(
    action<{ output: string }>(async ({ flags, args: [file = ""], paint }) => {
      const output = flags.output === "-" ? undefined : flags.output;
      const imported = await importFile(file === "-" ? "/dev/stdin" : file, { output });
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
        namingFile("Next, `slipway plan` shows what `slipway apply` would make.", { file: output }),
      ];
      return { json: imported, text: paint.wrap(summary.join(" ")) };
    }),
  );
