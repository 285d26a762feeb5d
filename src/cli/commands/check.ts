import { check } from "../../index.ts";
import { action, command, ignoreOption } from "../command.ts";
import { renderFindings } from "../report.ts";
import { plural } from "../style.ts";

export const checkCommand = command("check", "find what would make apply fail, in the file and in the account", [
  "slipway check",
  "slipway check --offline --json -f shop.yaml",
])
  .option("--offline", "check only the file, without an account, a network or a container runtime")
  .addOption(ignoreOption())
  .action(
    action<{ offline?: boolean; ignore?: string[] }>(async ({ flags, options, paint, clusterFile }) => {
      const findings = await check(await clusterFile(), { ...flags, ...options });
      const errors = findings.filter(({ severity }) => severity === "error").length;
      const tally = `${plural(errors, "error")}, ${plural(findings.length - errors, "warning")}`;
      const text =
        findings.length === 0 ? `${flags.file}: no problems found` : `${renderFindings(findings, paint)}\n\n${tally}`;
      return { json: { findings }, text, exitCode: errors > 0 ? 1 : 0 };
    }),
  );
