import { explain } from "../../index.ts";
import { action, bareCommand } from "../command.ts";

export const explainCommand = bareCommand("explain", "print what the reference says of a finding or a field", [
  "slipway explain reserved-label",
  "slipway explain pools.machine",
])
  .argument("<name>", "a finding's rule, or a field of the cluster file")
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
