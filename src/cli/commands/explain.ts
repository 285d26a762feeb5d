import { explain } from "../../index.ts";
import { action, bareCommand } from "../command.ts";

export const explainCommand = bareCommand("explain", "explain a finding's rule or a field of the cluster file", [
  "slipway explain reserved-label",
  "slipway explain pools.machine",
])
  .argument("<name>", "the name in a finding's brackets, or a field's path")
  .action(
    action(async ({ args: [name = ""], paint }) => {
      const explanations = await explain(name);
      const paragraphs = explanations.map(({ name, facts }) =>
        [
          paint("bold", name),
          ...Object.entries(facts).map(([title, text]) => paint.wrap(`  ${title.padEnd(8)}  ${text}`, 12)),
        ].join("\n"),
      );
      return { json: { explanations }, text: paragraphs.join("\n\n") };
    }),
  );
