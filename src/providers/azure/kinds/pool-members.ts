import { isMap } from "../../../core/export/words.ts";
import type { Passed } from "../../../core/passthrough/model.ts";
import { childPath } from "../../../core/spec/path.ts";
import { AGENT_POOL } from "../catalog/requests.ts";
import type { PoolSettings } from "./cluster-props.ts";
import { notedIn, passedMembers } from "./passed.ts";

// What AKS does with an edit of a member that a pool's `azure.agentPool` passes.

/** Any other member describes the nodes, and an edit of it makes a new pool. */
export const changesInPlace = (name: string): boolean =>
  /^properties\.(upgradeSettings|scaleDownMode|artifactStreamingProfile)\b/.test(name);

export const POOL_DEFAULTS: Record<string, unknown> = {
  "properties.scaleDownMode": "Delete",
  "properties.artifactStreamingProfile.enabled": false,
  "properties.upgradeSettings.nodeSoakDurationInMinutes": 0,
  "properties.upgradeSettings.undrainableNodeBehavior": "Schedule",
};

export const poolMembers = passedMembers(AGENT_POOL, "update", {
  covers: changesInPlace,
  defaultOf: (name) => POOL_DEFAULTS[name],
});

export const nodeMembers = passedMembers(AGENT_POOL, "replace", {
  covers: (name) => !changesInPlace(name),
  // A switch that was off needs no new nodes to stay off.
  defaultOf: (name) => (/^properties\.enable\w+$/.test(name) ? false : undefined),
});

type Members = Pick<PoolSettings, "passed" | "passedForNodes">;

export const withPoolMembers = (body: Passed, { passed, passedForNodes }: Partial<Members>, live?: object): Passed =>
  poolMembers.lay(live ? body : nodeMembers.lay(body, passedForNodes), passed, live);

/** A pool as the body of a new cluster has it. */
export function asProfile<Profile extends Members>({ passed, passedForNodes, ...properties }: Profile): object {
  return withPoolMembers({ properties }, { passed, passedForNodes }).properties as object;
}

/** A pool's properties, less those that its file gave. */
export function withoutNoted(settings: Passed): Passed {
  const noted = notedIn(AGENT_POOL, { properties: settings }).map(({ name }) => name);
  const pruned = (tree: Passed, path: string): Passed =>
    Object.fromEntries(
      Object.entries(tree).flatMap(([key, value]) => {
        const name = childPath(path, key);
        if (!isMap(value) || !noted.some((each) => each.startsWith(name)))
          return noted.includes(name) ? [] : [[key, value]];
        const rest = pruned(value, name);
        return Object.keys(rest).length > 0 ? [[key, rest]] : [];
      }),
    );
  return pruned(settings, "properties");
}
