import { type RollOptions, roll } from "../../index.ts";
import { askAbout } from "../ask.ts";
import { action, command, ignoreOption } from "../command.ts";

type Flags = Pick<RollOptions, "wait" | "ignore" | "safeOnly"> & { yes?: boolean };

export const rollCommand = command("roll", "replace nodes with ones on the newest machine image", [
  "slipway roll --yes",
  "slipway roll web control-plane",
])
  .argument("[pool...]", "node pools, or control-plane (default: all that have a newer image)")
  .option("-y, --yes", "do not ask for confirmation")
  .option("--safe-only", "refuse a plan that disrupts pods, deletes data or widens access")
  .option("--no-wait", "return once the first new machines exist; remove no node")
  .addOption(ignoreOption())
  .action(
    action<Flags>(async (invocation) => {
      const { flags, args, options, paint, clusterFile, spelt } = invocation;
      const confirm = askAbout((cluster) => `Roll the nodes of ${cluster}?`, invocation);
      const result = await roll(await clusterFile(), { ...flags, ...options, pools: args, confirm });
      const rolled = new Intl.ListFormat("en-GB").format(result.rolled);
      const outcome = result.ready
        ? `The nodes of ${rolled} are new and Ready.`
        : `The roll of ${rolled} has begun. To finish it, run ${spelt("`slipway apply`")}.`;
      const idle = `No pool of ${result.cluster} has a newer image to take. To replace a pool's nodes anyway, name the pool.`;
      return { json: result, text: paint.wrap(result.rolled.length > 0 ? outcome : idle) };
    }),
  );
