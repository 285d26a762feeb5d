import { deletionNeeds, removalsOf } from "../engine/converge.ts";
import type { Diff, Intent } from "../engine/diff.ts";
import { chainLengths } from "../engine/graph.ts";
import { type Cloud, type Kind, kindNamed } from "../engine/kind.ts";
import { dependenciesOf, keyOf, type Resource } from "../engine/resource.ts";
import { isAboutTags } from "../engine/tags.ts";
import { laterWaves } from "../surge/plan.ts";
import type { Replacement } from "../surge/replacement.ts";
import { sum } from "../util/collections.ts";
import { type Cost, costOf, type PriceSource } from "./cost.ts";

export interface Estimate {
  /** How long the changes usually take, by their critical path. */
  seconds: number;
  /** Absent where nothing is charged for. */
  cost?: Cost;
}

/** An upgrade takes a round for each minor version, and in each, control planes are replaced one after another. */
interface Rolling {
  rounds: number;
  controlPlanes: number;
  replacements?: Replacement[];
  /** What is done before anything is built. */
  preparations?: { seconds?: number }[];
}

/** A guess at how long pods take to move: to end, and for their successors to start. */
const DRAIN_SECONDS = 30;

/** What a roll adds to making its first nodes and deleting its last: a drain for each wave, and the later machines. */
function secondsOfRoll(kinds: readonly Kind[], replacement: Replacement): number {
  const { seconds, bootSeconds = 0 } = kindNamed(kinds, (replacement.successors[0] ?? replacement.old[0])?.kind ?? "");
  return DRAIN_SECONDS + laterWaves(replacement) * (seconds + bootSeconds + DRAIN_SECONDS);
}

function secondsFor(intent: Intent, { seconds, overlaps }: Kind, creating: Resource[]): number {
  if (intent.action === "keep") return intent.live.pending ? seconds : 0;
  if (intent.action === "create" && overlaps?.(intent.resource.name, creating)) return 0;
  if (intent.action !== "update") return seconds;
  return intent.differences.every(({ field }) => isAboutTags(field)) ? Math.min(seconds, 2) : seconds;
}

const longest = (needs: Map<string, string[]>, secondsOf: (key: string) => number) =>
  [...chainLengths(needs, secondsOf).values()].reduce((most, each) => Math.max(most, each), 0);

/** The longest chain of what is built, and then that of what is deleted. Drains, downloads and add-ons are not in it. */
function secondsOf(kinds: readonly Kind[], diff: Diff): number {
  const creating = diff.intents.filter(({ action }) => action === "create").map(({ resource }) => resource);
  const builds = new Map(
    diff.intents.map((each) => [
      keyOf(each.resource),
      secondsFor(each, kindNamed(kinds, each.resource.kind), creating),
    ]),
  );
  const needs = new Map(diff.intents.map(({ resource }) => [keyOf(resource), dependenciesOf(resource)]));
  // What needs a machine waits for its start, and not for its boot.
  for (const { action, resource } of diff.intents) {
    const { bootSeconds } = kindNamed(kinds, resource.kind);
    if (!bootSeconds || action === "keep" || action === "update") continue;
    builds.set(`boot of ${keyOf(resource)}`, bootSeconds);
    needs.set(`boot of ${keyOf(resource)}`, [keyOf(resource)]);
  }
  const toDelete = Object.values(removalsOf({ kinds }, diff)).flat();
  const deletes = new Map(toDelete.map(({ id, kind }) => [id, kindNamed(kinds, kind).seconds]));
  return Math.ceil(
    longest(needs, (key) => builds.get(key) ?? 0) + longest(deletionNeeds(toDelete), (id) => deletes.get(id) ?? 0),
  );
}

export async function estimateOf(
  spec: object,
  { kinds, prices }: Pick<Cloud, "kinds" | "prices">,
  diff: Diff,
  source: PriceSource,
  { rounds, controlPlanes, replacements = [], preparations = [] }: Rolling = { rounds: 1, controlPlanes: 0 },
): Promise<Estimate> {
  const boot = Math.max(...kinds.map(({ bootSeconds = 0 }) => bootSeconds));
  const rolls = Math.max(0, ...replacements.map((each) => secondsOfRoll(kinds, each)));
  const seconds =
    sum(preparations.map((step) => step.seconds ?? 0)) +
    rounds * (secondsOf(kinds, diff) + controlPlanes * boot + rolls);
  if (!prices) return { seconds };
  const graph = diff.intents.map(({ resource }) => resource);
  const usage = graph.flatMap(({ kind, name, props }) => kindNamed(kinds, kind).usage(props, { name, spec, graph }));
  return { seconds, cost: await costOf(usage, prices(spec), source) };
}
