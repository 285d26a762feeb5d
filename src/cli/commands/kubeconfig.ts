import { kubeconfig, writeKubeconfig } from "../../index.ts";
import { action, command } from "../command.ts";

export const kubeconfigCommand = command("kubeconfig", "add the cluster to your kubeconfig, or to another file", [
  "slipway kubeconfig",
  "slipway kubeconfig --output shop.kubeconfig",
  "slipway kubeconfig --output -",
])
  .option("-o, --output <file>", "write to this file instead, or - for standard output")
  .action(
    action<{ output?: string }>(async ({ flags, options, paint, clusterFile }) => {
      if (flags.output === "-") {
        const printed = await kubeconfig(await clusterFile(), options);
        return { json: printed, text: printed.text };
      }
      const written = await writeKubeconfig(await clusterFile(), { ...options, output: flags.output });
      return { json: written, text: paint.wrap(`Wrote ${written.path}; its current context is ${written.context}.`) };
    }),
  );
