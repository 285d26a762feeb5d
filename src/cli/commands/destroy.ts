import { type DestroyResult, destroy, isEmpty } from "../../index.ts";
import { askAbout } from "../ask.ts";
import { action, command, type Invocation } from "../command.ts";
import { byName, clusterOf, inPlace, type NameFlags } from "../named.ts";
import { plural } from "../style.ts";

/** The command must reach the same cluster, since the default file may describe another. */
function nextForKept({ target, kept }: DestroyResult, { flags: { name }, spelt }: Invocation<NameFlags>): string[] {
  const { all = [], backups = [] } = kept ?? {};
  const what = backups.length > 0 ? "the others" : "them";
  const deleting = spelt(`\`slipway destroy --delete-volumes${name ? ` --name ${name}` : ""}\` deletes ${what}.`);
  if (target === "local") return [`The next cluster of this name reuses these volumes, and ${deleting}`];
  return [
    ...backups.map(
      (place) => `The backups in ${place} hold the cluster's keys and Secrets. Slipway never deletes them.`,
    ),
    ...(name || all.length === backups.length ? [] : [deleting]),
  ];
}

export const destroyCommand = inPlace(
  byName(
    command("destroy", "remove the cluster and its kubeconfig entry", [
      "slipway destroy",
      "slipway destroy --yes -f shop.yaml",
      "slipway destroy --name shop --target eks --region eu-central-1",
    ]),
  ),
)
  .option("-y, --yes", "do not ask for confirmation")
  .option("--delete-volumes", "also delete persistent volumes and their data, which are kept by default")
  .action(
    action<NameFlags & { yes?: boolean; deleteVolumes?: boolean }>(async (invocation) => {
      const { options, flags } = invocation;
      const confirm = askAbout((cluster) => `Destroy ${cluster} and its data?`, invocation);
      const result = await destroy(await clusterOf(invocation), {
        ...options,
        confirm,
        deleteVolumes: flags.deleteVolumes,
      });
      const text = isEmpty(result)
        ? `There is no cluster ${result.cluster} in ${result.place}.`
        : `Cluster ${result.cluster} is gone: ${plural(result.changes.length, "resource")} deleted.`;
      const kept = result.kept
        ? [
            `These stay${result.target === "local" ? "" : ", and keep costing money,"} in ${result.kept.keptIn}:`,
            ...result.kept.all.map(({ kind, name }) => `  ${kind}  ${name}`),
            ...nextForKept(result, invocation),
          ]
        : [];
      return { json: result, text: invocation.paint.wrap([text, ...kept].join("\n"), 4) };
    }),
  );
