import { anyIndex, childPath } from "../path.ts";
import { type ListedField as Field, fieldsOf } from "../schema.ts";
import { fold, isAmong, listOf, nearest, type Problem, quote } from "../words.ts";
import { notForTarget } from "./problems.ts";

let allFields: Field[] | undefined;

const parentOf = ({ path, key }: Field): string => path.slice(0, -key.length).replace(/\.$/, "");

function whereIs(field: Field): string {
  const parent = parentOf(field);
  if (!parent) return "at the top level";
  return parent.endsWith("[]") ? `in an item of ${parent.slice(0, -2).replaceAll("[]", "")}` : `under ${parent}`;
}

export interface UnknownKey {
  problem: Problem;
  /** The fields that it may have been meant for. */
  meant: string[];
  /** The one among them that is in the same section. */
  sibling?: Field;
}

export function explainUnknownKey(key: string, section: string, target?: string): UnknownKey {
  allFields ??= fieldsOf();
  const here = anyIndex(section);
  const usable = (field: Field) => !target || field.targets.includes(target);
  const siblings = allFields.filter((field) => parentOf(field) === here);
  const word = fold(key);
  const named = (field: Field) => field.key.toLowerCase() === word;
  const withAlias = allFields.filter(({ aliases }) => isAmong(key, aliases));
  const aliased = keysOf(withAlias.some(usable) ? withAlias.filter(usable) : withAlias);
  const isAliased = (field: Field) => aliased.includes(field.key);
  const message = `${quote(key)} is not a field ${section ? `of ${section}` : "at the top level"}`;
  const problem = (fix: string) => ({ rule: "unknown-key", message, fix });

  // An exact key of another section is likelier misplaced than a slip for a key of this one.
  const exact = allFields.filter(named);
  const slip = exact.length > 0 ? undefined : nearest(key, keysOf(siblings));
  const sibling = siblings.find(named) ?? siblings.find(isAliased) ?? siblings.find((field) => field.key === slip);
  if (sibling) {
    const caveat = usable(sibling) ? "" : ` But ${notForTarget("that", sibling.targets, target).message}: remove it`;
    const meant = [childPath(section, sibling.key)];
    return { problem: problem(`did you mean "${sibling.key}"?${caveat}`), meant, sibling };
  }

  // Another tool's name for this very section has nowhere to move to.
  const byAlias = allFields.filter((field) => isAliased(field) && field.path !== here);
  const elsewhere = (exact.length > 0 ? exact : byAlias).filter(usable);
  if (elsewhere.length > 0) {
    const places = listOf(
      elsewhere.map((field) => `"${field.key}" ${whereIs(field)}`),
      "or",
    );
    return { problem: problem(`did you mean ${places}? Move it there`), meant: elsewhere.map(({ path }) => path) };
  }

  if (key.startsWith("//")) return { problem: problem('remove the comment, or start it with "#"'), meant: [] };
  const known = keysOf(siblings.filter(usable));
  const unspaced = known.find((name) => key.startsWith(`${name}:`));
  if (unspaced) return { problem: problem("put a space after the colon"), meant: [childPath(section, unspaced)] };
  // What lies below a key of the user's is in no list of fields.
  const others = known.length > 0 ? `; the fields here are ${listOf(known, "and")}` : "";
  return { problem: problem(`remove it${others}`), meant: [] };
}

const keysOf = (fields: Field[]): string[] => fields.map((field) => field.key);
