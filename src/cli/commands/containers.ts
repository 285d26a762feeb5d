import { shell, start, stop } from "../../index.ts";
import { action, command } from "../command.ts";
import { byName, clusterOf, type NameFlags } from "../named.ts";

export const stopCommand = byName(
  command("stop", "shut a local cluster down, and keep its data", ["slipway stop", "slipway stop --name dev"]),
).action(
  action<NameFlags>(async (invocation) => {
    const result = await stop(await clusterOf(invocation), invocation.options);
    const next = invocation.flags.name
      ? `\`slipway start --name ${result.cluster}\``
      : invocation.spelt("`slipway start`");
    return { json: result, text: `Cluster ${result.cluster} is stopped. ${next} brings it back.` };
  }),
);

export const startCommand = byName(
  command("start", "bring a stopped local cluster back", ["slipway start", "slipway start --name dev"]),
).action(
  action<NameFlags>(async (invocation) => {
    const result = await start(await clusterOf(invocation), invocation.options);
    const { server, context } = result.ready;
    return { json: result, text: `Cluster ${result.cluster} is ready at ${server}, in the context ${context}.` };
  }),
);

export const shellCommand = byName(
  command("shell", "open a shell on a node of a local cluster", [
    "slipway shell control-plane-1",
    "slipway shell general-1 -- journalctl -u kubelet",
  ]),
)
  .argument("<node>", "the node's name, with or without the cluster's name in front")
  .argument("[command...]", "a command to run instead of the shell, after --")
  .action(
    action<NameFlags>(async (invocation) => {
      const [node = "", ...words] = invocation.args;
      const tty = process.stdin.isTTY && process.stdout.isTTY;
      const cluster = await clusterOf(invocation);
      const result = await invocation.aside(() => shell(cluster, node, { ...invocation.options, command: words, tty }));
      return { json: result, exitCode: result.exitCode };
    }),
  );
