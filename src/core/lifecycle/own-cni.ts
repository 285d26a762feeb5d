import { bringsOwnCni } from "../addons/cni.ts";
import type { Driver } from "../driver.ts";
import { invert, reachable } from "../engine/graph.ts";
import type { Cloud, Kind } from "../engine/kind.ts";
import { type Live, observe } from "../engine/observe.ts";
import { dependenciesOf, keyOf } from "../engine/resource.ts";
import type { Access } from "../kube/api.ts";
import type { Run } from "../util/events.ts";
import { installCni } from "./addons.ts";
import type { Plan } from "./consent.ts";
import type { Observation } from "./observe-and-diff.ts";

/** Whether the cloud itself waits for a new group's nodes to be Ready, which they cannot be without a CNI. */
const awaitsNodes = ({ doctor }: Driver, kind: string) => doctor?.joiningKinds?.includes(kind) === true;

/** With `cni: none`: installs the user's CNI once, ahead of the first wait for nodes, whoever's wait that is. */
export function ownCni(
  { driver, run, agreed, skipAddons }: { driver: Driver; run: Run; agreed: Plan; skipAddons?: boolean },
  { spec, addons }: Observation,
  onAccess: (access: Access) => Promise<unknown>,
) {
  if (skipAddons || !bringsOwnCni(spec)) return undefined;
  let installed: ReturnType<typeof installCni> | undefined;
  const installInto = (built: readonly Live[]) => async (access: Access) => {
    installed ??= installCni(addons, { driver, access, built }, agreed, run);
    await installed;
  };

  let duringBuild: Promise<unknown> | undefined;
  async function installNow() {
    const observed = await observe(driver.cloud);
    await driver.reachApi?.(observed, run, { onAccess, beforeNodes: installInto(observed) });
  }
  function installFirst() {
    duringBuild ??= installNow();
    return duringBuild;
  }
  function withCniFirst(kind: Kind): Kind {
    const { ready } = kind;
    if (!ready || !awaitsNodes(driver, kind.name)) return kind;
    return {
      ...kind,
      async create(...args) {
        await installFirst();
        return kind.create(...args);
      },
      async ready(client, found, work) {
        if (found.neverReady) await installFirst();
        return ready(client, found, work);
      },
    };
  }

  return {
    installInto,
    within: (cloud: Cloud): Cloud => ({ ...cloud, kinds: cloud.kinds.map(withCniFirst) }),
    awaitHealth: async () => (await installed)?.(),
  };
}

/** For `--no-wait`, which installs no CNI: the first such groups, and all that follows them, wait for a full `apply`. */
export function withoutFirstGroups(driver: Driver, found: Observation): Observation {
  const hasWorked = found.observed.some(({ kind, neverReady }) => awaitsNodes(driver, kind) && !neverReady);
  if (!bringsOwnCni(found.spec) || hasWorked) return found;
  const resources = found.diff.intents.map(({ resource }) => resource);
  const later = reachable(
    resources.filter(({ kind }) => awaitsNodes(driver, kind)).map(keyOf),
    invert(new Map(resources.map((resource) => [keyOf(resource), dependenciesOf(resource)]))),
  );
  const intents = found.diff.intents.filter(({ resource }) => !later.has(keyOf(resource)));
  return { ...found, diff: { ...found.diff, intents } };
}
