import { backup, type RestoreResult, restore } from "../../index.ts";
import { askAbout } from "../ask.ts";
import { action, command, ignoreOption } from "../command.ts";
import { plural, printable } from "../style.ts";

export const backupCommand = command("backup", "save etcd's data and the cluster's keys to a private file", [
  "slipway backup",
  "slipway backup --output /backups/",
])
  .option("-o, --output <path>", "a new file, or a folder (default: the current folder)")
  .action(
    action<{ output?: string }>(async ({ flags, options, paint, clusterFile }) => {
      const result = await backup(await clusterFile(), { ...options, output: flags.output });
      const size = `${(result.bytes / 2 ** 20).toFixed(1)} MiB`;
      return {
        json: result,
        text: paint.wrap(`Wrote ${result.path} (${size}). Whoever has this file has the cluster and its Secrets.`),
      };
    }),
  );

export const restoreCommand = command("restore", "restore the cluster from a backup, on new machines", [
  "slipway restore slipway-local-shop-20270102T030405Z.tar.gz",
  "slipway restore s3://BUCKET/backups/1a2b3c4d/hour-09.tar.gz",
])
  .argument("<backup>", "a file that `slipway backup` wrote, or on ec2 a scheduled backup's s3:// URL")
  .option("-y, --yes", "do not ask for confirmation")
  .option("--confirm <name>", "the cluster's name, required if the cluster is protected")
  .addOption(ignoreOption())
  .action(
    action<{ yes?: boolean; confirm?: string; ignore?: string[] }>(async (invocation) => {
      const { args, flags, options, paint, clusterFile } = invocation;
      const confirm = askAbout((cluster) => `Replace all that ${cluster} holds with this backup?`, invocation);
      const result = await restore(await clusterFile(), args[0] as string, {
        ...options,
        confirm,
        confirmName: flags.confirm,
        ignore: flags.ignore,
      });
      return { json: result, text: paint.wrap(renderRestored(result), 4) };
    }),
  );

function renderRestored({ cluster, takenAt, lostVolumes, overwritten }: RestoreResult): string {
  const objects = `Cluster ${cluster} is ready, with its objects as of ${takenAt}`;
  return [
    lostVolumes.length > 0
      ? `${objects}, but the data of ${plural(lostVolumes.length, "volume")} is gone:`
      : `Cluster ${cluster} is back as it was at ${takenAt}, and ready. A volume holds what was last written to it.`,
    ...lostVolumes.map(({ name, claim = "(no claim)", path, ebsVolume }) =>
      printable(`  ${claim}  ${name}  ${ebsVolume ?? path}`),
    ),
    "backup" in overwritten
      ? `To undo this, restore ${overwritten.backup}`
      : "The cluster's earlier state could not be backed up.",
  ].join("\n");
}
