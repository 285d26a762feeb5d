import { installAddons, isEmpty } from "../../index.ts";
import { askAbout } from "../ask.ts";
import { action, command } from "../command.ts";

export const addonsCommand = command("addons", "install the file's add-ons on an exported cluster", [
  "slipway addons --yes",
])
  .option("-y, --yes", "do not ask for confirmation")
  .action(
    action<{ yes?: boolean }>(async (invocation) => {
      const confirm = askAbout((cluster) => `Apply these changes to ${cluster}?`, invocation);
      const plan = await installAddons(await invocation.clusterFile(), { ...invocation.options, confirm });
      return {
        json: plan,
        text: `The add-ons of ${plan.cluster} are healthy${isEmpty(plan) ? "; nothing had to change" : ""}.`,
      };
    }),
  );
