import type { Difference } from "../../../core/engine/kind.ts";
import type { Tags } from "../../../core/engine/tags.ts";
import { isMap } from "../../../core/export/words.ts";
import { differences, isNoted, noteOf } from "../../../core/passthrough/compare.ts";
import { leavesOf, merge } from "../../../core/passthrough/members.ts";
import type { Model, Passed } from "../../../core/passthrough/model.ts";
import { stepsOf } from "../../../core/spec/path.ts";
import { alike, valueAt } from "./fields.ts";

// A property that holds passed members has what the file gives in the graph, and the whole resource when it is live.

/** Notes which members the file gave, since Azure cannot tell a removed one from one that others set. */
export const PASSED_TAG = "slipway-passed";

export function passedTags(model: Model, ...given: Passed[]): Tags {
  const names = given.flatMap((each) => leavesOf(model, each)).filter(({ value }) => !isMap(value));
  return names.length > 0 ? { [PASSED_TAG]: noteOf(names.map(({ name }) => name.toLowerCase())) } : {};
}

/** What the file gave when it was last applied, with the values that Azure has now. */
export function notedIn(model: Model, live: Passed = {}) {
  const note = (valueAt(live, `tags.${PASSED_TAG}`) ?? valueAt(live, `properties.tags.${PASSED_TAG}`)) as string;
  return note ? leavesOf(model, live).filter(({ name }) => isNoted(note, name.toLowerCase())) : [];
}

const treeOf = (name: string, value: unknown): Passed =>
  stepsOf(name).reduceRight((inner, step) => ({ [step]: inner }), value) as Passed;

interface Removal {
  /** The default of a member, where Azure documents one and takes it back. */
  defaultOf?(name: string): unknown;
  /** Whether this property answers for a member. */
  covers?(name: string): boolean;
}

const STAYS = "(no longer in the file, and stays as it is)";
const DEFAULT = "(AKS's default)";

/** How a property compares, shows and sends the members that a file passes. */
export function passedMembers(model: Model, effect: "update" | "replace", removal: Removal = {}) {
  const { defaultOf = () => undefined, covers = () => true } = removal;

  function removed(given: Passed = {}, live?: Passed) {
    const names = leavesOf(model, given).map(({ name }) => name.toLowerCase());
    return notedIn(model, live)
      .filter(({ name }) => covers(name) && !names.includes(name.toLowerCase()))
      .map(({ name, value }) => ({ name, from: value, to: defaultOf(name) }))
      .filter(({ from, to }) => to === undefined || !alike(from, to));
  }

  /** A `to` that is undefined stays, unless the resource is replaced. */
  const changes = (given?: Passed, live?: Passed) => [...differences(model, given, live), ...removed(given, live)];

  return {
    changes,
    rule: { effect, same: (given?: Passed, live?: Passed) => changes(given, live).length === 0 },
    explain: ({ from, to }: Difference): Difference[] =>
      changes(to as Passed, from as Passed).map((each) => ({
        field: each.name,
        effect,
        from: each.from,
        to: each.to ?? (effect === "replace" ? DEFAULT : STAYS),
      })),
    /** The body with the given members, and with the defaults of those that have left the file. */
    lay(body: Passed, given?: Passed, live?: object): Passed {
      if (!given) return body;
      const resets = removed(given, live as Passed).filter(({ to }) => to !== undefined);
      const layers = [...resets.map(({ name, to }) => treeOf(name, to)), given];
      return layers.reduce((below, layer) => merge(model, below, layer), body);
    },
  };
}
