import { mirror } from "../../index.ts";
import { action, command } from "../command.ts";
import { plural } from "../style.ts";

export const mirrorCommand = command("mirror", "collect binaries, images and charts for an air-gapped network", [
  "slipway mirror --output ./mirror",
  "slipway mirror --from upstream --output /srv/www/slipway",
])
  .requiredOption("-o, --output <dir>", "the folder to fill; files that it already has are kept")
  .option("--from <source>", "upstream, packages or a mirror's URL, instead of the file's artifacts.source")
  .action(
    action<{ output: string; from?: string }>(async ({ flags, options, clusterFile }) => {
      const result = await mirror(await clusterFile(), { ...options, output: flags.output, from: flags.from });
      const { output, version, architectures, images, files } = result;
      const text = [
        `${output} has Kubernetes ${version} for ${architectures.join(" and ")}, ${plural(images.length, "image")} and ${plural(files.length, "add-on file")}.`,
        "Serve it with any static web server, and put its URL in artifacts.source.",
      ].join("\n");
      return { json: result, text };
    }),
  );
