import { list, type Place } from "../../index.ts";
import { action, bareCommand } from "../command.ts";
import { inPlace } from "../named.ts";
import { printable, table } from "../style.ts";

export const listCommand = inPlace(
  bareCommand("list", "show the clusters on this machine, or in a cloud account", [
    "slipway list",
    "slipway list --target eks --region eu-central-1",
  ]),
).action(
  action<Place>(async ({ flags: { target, region, resourceGroup }, options }) => {
    const found = await list({ ...options, target, region, resourceGroup });
    const rows = found.clusters.map((each) =>
      [each.name, each.target, each.state, each.version ?? "", each.place].map(printable),
    );
    const text = rows.length > 0 ? table([["NAME", "TARGET", "STATE", "VERSION", "PLACE"], ...rows]) : "No clusters.";
    return { json: found, text };
  }),
);
