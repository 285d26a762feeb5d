import { policy } from "../../index.ts";
import { action, command } from "../command.ts";

const MOST_INLINE_CHARACTERS = 10_240;

export const policyCommand = command("policy", "print the least-privilege IAM policy for this file", [
  "slipway policy > policy.json",
  "slipway policy --part 2 > second.json",
])
  .option("--part <number>", "split the policy to fit IAM's limit for managed policies, and print this part")
  .action(
    action<{ part?: string }>(async ({ flags, options, clusterFile, misuse }) => {
      const least = await policy(await clusterFile(), options);
      const { length } = least.parts;
      const chosen = flags.part === undefined ? least.policy : least.parts[Number(flags.part) - 1];
      if (!chosen) misuse(`this policy has ${length === 1 ? "only part 1" : `the parts 1 to ${length}`}`);
      if (length > 1 && flags.part === undefined) {
        const fitsInline = JSON.stringify(chosen).length <= MOST_INLINE_CHARACTERS;
        const size = fitsInline
          ? "fits a role's inline policy, but not one managed policy"
          : "is too long for one policy";
        options.onEvent({
          type: "notice",
          message: `This ${size}: add --part N, from 1 to ${length}, for pieces that each fit one.`,
        });
      }
      return { json: least, text: JSON.stringify(chosen, null, 2) };
    }),
  );
