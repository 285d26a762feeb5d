import { existsSync } from "node:fs";
import { InvalidArgumentError, Option } from "commander";
import { type Answers, init, TARGETS } from "../../index.ts";
import { action, command } from "../command.ts";

// Questions are redrawn, which needs a terminal that knows its width.
const canAsk = () => process.stdin.isTTY && process.stderr.columns > 0 && process.env.TERM !== "dumb";

function targetIn(word: string): string {
  const target = TARGETS.find((name) => name === word.toLowerCase());
  if (!target) throw new InvalidArgumentError(`Allowed choices are ${TARGETS.join(", ")}.`);
  return target;
}

export const initCommand = command("init", "write a short, commented cluster file", [
  "slipway init",
  "slipway init --yes --target eks --name shop --region us-east-1 -f shop.yaml",
])
  .addOption(
    new Option("--target <target>", "where the cluster runs (default: local)").choices(TARGETS).argParser(targetIn),
  )
  .option("--name <name>", "the cluster's name (default: the folder's name)")
  .option("--region <region>", "the cloud's region")
  .option("--machine <type>", "the workers' instance type or VM size, in a cloud")
  .option("--nodes <count>", "how many workers (default: 2)")
  .option("-y, --yes", "do not ask; take the defaults for the rest")
  .action(
    action<Answers & { yes?: boolean }>(async ({ flags, options, paint, spelt, aside }) => {
      const asks = canAsk() && !flags.yes && !flags.json && !existsSync(flags.file);
      const ask = async () => (await import("../interview.ts")).interview(flags, flags.file, options.signal);
      const written = await init(flags.file, { ...(asks ? await aside(ask) : flags), ...options });
      const account = written.account
        ? `, for the ${written.target === "aks" ? "Azure subscription" : "AWS account"} ${written.account}`
        : "";
      const next = written.region === undefined ? "" : "`slipway plan` shows the time and the cost, and ";
      const text = `Wrote ${written.path}${account}.\n${spelt(`Next, ${next}\`slipway apply\` makes the cluster.`)}`;
      return { json: written, text: paint.wrap(text) };
    }),
  );
