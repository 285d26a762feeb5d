import { loadImage } from "../../index.ts";
import { action, command } from "../command.ts";
import { byName, clusterOf, type NameFlags } from "../named.ts";
import { plural } from "../style.ts";

export const loadCommand = byName(
  command("load", "put images on every node of a local cluster", [
    "slipway load shop-api:dev shop-web:dev",
    "slipway load ./shop-api.tar",
  ]),
)
  .argument("<image...>", "an image in this machine's Podman or Docker, or the path of an image archive")
  .action(
    action<NameFlags>(async (invocation) => {
      const loaded = await loadImage(await clusterOf(invocation), invocation.args, invocation.options);
      const latest = loaded.images.some((name) => name.endsWith(":latest"));
      const hint = latest
        ? "\nKubernetes pulls a :latest image anyway, unless the pod has imagePullPolicy: IfNotPresent."
        : "";
      return {
        json: loaded,
        text: `Loaded ${loaded.images.join(", ")} on ${plural(loaded.nodes.length, "node")}.${hint}`,
      };
    }),
  );
