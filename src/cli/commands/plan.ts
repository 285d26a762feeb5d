import { Option } from "commander";
import { type Finding, isEmpty, type PlanOptions, plan, savePlan, withoutCaller } from "../../index.ts";
import { action, command, ignoreOption } from "../command.ts";
import { renderMarkdown } from "../render-markdown.ts";
import { renderPlan } from "../render-plan.ts";

type Flags = Pick<PlanOptions, "offline" | "graph" | "ignore" | "ignoreRemovedApis"> & {
  all?: boolean;
  markdown?: boolean;
  out?: string;
  detailedExitcode?: boolean;
};

export const planCommand = command(
  "plan",
  "show what apply would create, change, replace or delete, with time and cost",
  ["slipway plan", "slipway plan --detailed-exitcode --out plan.json", "slipway plan --offline --graph > cluster.mmd"],
)
  .option("--offline", "plan as if nothing existed, without an account or a container runtime")
  .option("--graph", "print the cluster as a Mermaid diagram instead")
  .option("--all", "list each resource of a new cluster too")
  .addOption(new Option("--markdown", "print the plan as Markdown, for a pull request").conflicts(["json", "graph"]))
  .addOption(new Option("--out <file>", "also save the plan, for apply --plan").conflicts("offline"))
  .option("--detailed-exitcode", "exit with 2 if there are changes, or if part of the cluster could not be read")
  .addOption(ignoreOption())
  .option("--ignore-removed-apis", "upgrade even if a client has called an API that the new version removes")
  .action(
    action<Flags>(async ({ flags, options, paint, clusterFile }) => {
      const warnings: Finding[] = [];
      const onEvent: typeof options.onEvent = (event) => {
        if (event.type === "warning") warnings.push(event.finding);
        options.onEvent(event);
      };
      const planned = await plan(await clusterFile(), { ...flags, ...options, onEvent });
      if (flags.out !== undefined) await savePlan(planned, flags.out);
      const exitCode = flags.detailedExitcode && !isEmpty(withoutCaller(planned)) ? 2 : 0;
      const text = flags.markdown
        ? renderMarkdown(planned, warnings)
        : renderPlan(planned, paint, { itemised: true, all: flags.all });
      return { json: planned, text: planned.diagram ?? text, exitCode };
    }),
  );
