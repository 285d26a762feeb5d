import { InvalidArgumentError } from "commander";
import { type ApplyOptions, apply, isEmpty, loadPlan, type Plan } from "../../index.ts";
import { askAbout } from "../ask.ts";
import { action, command, ignoreOption } from "../command.ts";
import { duration } from "../style.ts";

type Flags = Pick<ApplyOptions, "wait" | "ignore" | "diagnoseAfter" | "ignoreRemovedApis" | "adopt" | "safeOnly"> & {
  yes?: boolean;
  plan?: string;
};

function seconds(text: string): number {
  if (!/^\d{1,5}$/.test(text)) throw new InvalidArgumentError("Give a whole number of seconds.");
  return Number(text);
}

export const applyCommand = command("apply", "create or change the cluster, and wait until it works", [
  "slipway apply",
  "slipway apply --yes --safe-only -f shop.yaml",
  "slipway apply --plan plan.json",
])
  .option("-y, --yes", "do not ask for confirmation")
  .option("--plan <file>", "apply a plan that plan --out saved, without asking; refuse it if it is out of date")
  .option("--safe-only", "refuse a plan that disrupts pods, deletes data or widens access")
  .option(
    "--adopt",
    "take over the running cluster that the file was imported from, or give the file's id to a cluster that has none",
  )
  .option("--no-wait", "return once the resources exist, skipping all that needs the Kubernetes API; remove no node")
  .option(
    "--diagnose-after <seconds>",
    "how long to wait for nodes before diagnosing them (default: the target's usual boot time)",
    seconds,
  )
  .addOption(ignoreOption())
  .option("--ignore-removed-apis", "upgrade even if a client has called an API that the new version removes")
  .action(
    action<Flags>(async (invocation) => {
      const { flags, options, paint, clusterFile } = invocation;
      const saved = flags.plan === undefined ? undefined : await loadPlan(flags.plan);
      if (saved) flags.yes = true;
      let start = performance.now();
      const ask = askAbout((cluster) => `Apply these changes to ${cluster}?`, invocation);
      let hasBegun = false;
      async function confirm(plan: Plan): Promise<boolean> {
        hasBegun = await ask(plan);
        if (!flags.yes) start = performance.now();
        return hasBegun;
      }
      const result = await apply(await clusterFile(), { ...flags, ...options, plan: saved, confirm }).catch((error) => {
        const message = invocation.spelt("Nothing was rolled back: what was made stays until `slipway destroy`.");
        if (hasBegun) options.onEvent({ type: "notice", message });
        throw error;
      });
      const name = paint("bold", result.cluster);
      const { ready } = result;
      if (!ready) {
        const text = `The resources of ${name} exist. To finish, run ${invocation.spelt("`slipway apply`")} without --no-wait.`;
        return { json: result, text: paint.wrap(text) };
      }
      const took = isEmpty(result)
        ? "nothing had to change"
        : `that took ${duration((performance.now() - start) / 1000)}`;
      const text = [
        paint.wrap(`Cluster ${name} is ready: all nodes are Ready and DNS answers; ${took}.`),
        `  API         ${ready.server}`,
        paint.wrap(`  kubeconfig  ${ready.kubeconfig}, current context ${ready.context}`, "  kubeconfig  ".length),
        "  try         kubectl get nodes",
      ].join("\n");
      return { json: result, text };
    }),
  );
