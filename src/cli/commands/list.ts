import { type ClusterList, list, type Place } from "../../index.ts";
import { action, bareCommand } from "../command.ts";
import { inPlace } from "../named.ts";
import { printable, table } from "../style.ts";

type Clusters = ClusterList["clusters"];

const tableOf = (clusters: Clusters) =>
  table([
    ["NAME", "TARGET", "STATE", "VERSION", "PLACE"],
    ...clusters.map(({ name, target, state, version = "", place }) =>
      [name, target, state, version, place].map(printable),
    ),
  ]);

/** In a cloud, every place starts with the same account or subscription. A table that is too wide says that once. */
function fitted(clusters: Clusters, columns: number): string {
  const whole = tableOf(clusters);
  const [start, account] = /^(.+?), /.exec(clusters[0]?.place ?? "") ?? [];
  if (!start || whole.split("\n").every((line) => line.length <= columns)) return whole;
  return `In ${account}:\n${tableOf(clusters.map((each) => ({ ...each, place: each.place.replace(start, "") })))}`;
}

export const listCommand = inPlace(
  bareCommand("list", "show the clusters on this machine, or in a cloud account", [
    "slipway list",
    "slipway list --target eks --region eu-central-1",
  ]),
).action(
  action<Place>(async ({ flags: { target, region, resourceGroup }, options, paint }) => {
    const found = await list({ ...options, target, region, resourceGroup });
    return { json: found, text: found.clusters.length > 0 ? fitted(found.clusters, paint.columns) : "No clusters." };
  }),
);
