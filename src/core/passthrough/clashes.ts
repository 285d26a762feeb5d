import type { RuleFinding } from "../checks/rule.ts";
import { membersOf } from "./members.ts";
import type { Model } from "./model.ts";

/** A text is the field of the file that sets the member. `because` says which promise another value would break. */
export type Reservation = string | { because: string; fix?: string; allows?(value: unknown): boolean };

/** By a member's name, as in `Disks[Device=/dev/xvda].Size`, or its pattern, as in `Disks[].Size`. It covers all under it. */
export type Reserved = Record<string, Reservation | undefined>;

/** For the `finds` of a rule that yields `clashes`. */
export const CLASHES = {
  "member-has-field": "A passed-through setting is one that a field of the file already sets",
  "member-refused":
    "A passed-through setting would break a guard or a feature of Slipway's, or the provider would ignore it",
};

/** `at` is the path of what the file passes. */
export function* clashes(
  model: Model,
  given: object | undefined,
  at: string,
  reserved: Reserved,
): Iterable<RuleFinding<keyof typeof CLASHES>> {
  if (!given) return;
  const byName = new Map(Object.entries(reserved));
  let refused: string | undefined;
  for (const { name, pattern, path, value } of membersOf(model, given, at)) {
    if (refused && (name.startsWith(`${refused}.`) || name.startsWith(`${refused}[`))) continue;
    const reservation = byName.get(name) ?? byName.get(pattern);
    if (!reservation || (typeof reservation !== "string" && reservation.allows?.(value))) continue;
    refused = name;
    if (typeof reservation === "string") {
      const [message, fix] = [`${name} is set by the field ${reservation}`, `remove it, and use ${reservation}`];
      yield { rule: "member-has-field", path, underline: "key", message, fix };
    } else {
      const { because, fix = "remove it", allows } = reservation;
      const message = `${name} cannot be passed${allows ? " with this value" : ""}: ${because}`;
      yield { rule: "member-refused", path, underline: "key", message, fix };
    }
  }
}
