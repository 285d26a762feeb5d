import type { Target } from "../../providers/index.ts";
import type { Listed } from "../target.ts";
import { definitionAt, type Place } from "./named.ts";
import { type Options, operate } from "./operation.ts";

export interface ClusterList {
  clusters: (Listed & { target: Target })[];
}

/** Slipway's clusters on this machine, or those of one target in a cloud account. It takes no lock. */
export function list(options: Place & Options = {}): Promise<ClusterList> {
  return operate({ locate: (finding) => finding }, options, async (run) => {
    const definition = definitionAt(options);
    const found = await (await definition.load()).list(options, run);
    const clusters = found.map(({ name, ...rest }) => ({ name, target: definition.name as Target, ...rest }));
    return { clusters: clusters.sort((a, b) => a.name.localeCompare(b.name) || a.place.localeCompare(b.place)) };
  });
}
