import { execCredential } from "../index.ts";
import { action } from "./command.ts";
import { rootCommand, run } from "./run.ts";

// Every kubectl call waits for this, so it is a program of its own, which loads none of the other commands.
const program = rootCommand();

// Kubeconfigs in users' hands call this, so its name and options keep working.
program
  .command("token")
  .description("print a token for a cloud cluster, as kubectl wants it")
  .requiredOption("--cluster <name>")
  .requiredOption("--region <region>")
  .option("--target <target>")
  .option("--authority <digest>", "tells the cluster from an earlier one of its name")
  .action(
    action<{ cluster: string; region: string }>(async ({ flags, options, aside }) => {
      // The terminal is kubectl's.
      const credential = await aside(() => execCredential(flags, { ...options, cache: true }));
      return { json: credential, text: JSON.stringify(credential) };
    }),
  );

run(program);
