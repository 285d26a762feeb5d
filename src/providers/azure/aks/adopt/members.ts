import { isMap } from "../../../../core/export/words.ts";
import type { Reserved } from "../../../../core/passthrough/clashes.ts";
import { inside, type Model, type Passed, typeNamed } from "../../../../core/passthrough/model.ts";
import { childPath } from "../../../../core/spec/path.ts";
import { alike } from "../../kinds/fields.ts";

interface Filter {
  reserved: Reserved;
  /** What AKS gives a member that nobody sets. Undefined: it is false, zero or empty. */
  defaultOf(name: string): unknown;
  isLeftOut(name: string, value: unknown): boolean;
}

/** The members of a running resource that a file would pass: those that a request takes, and that are not as AKS sets them. */
export function membersToPass(
  model: Model,
  live: object,
  { reserved, defaultOf, isLeftOut }: Filter,
): Passed | undefined {
  /** In the model's spelling, and without what only a reply has. */
  function modelled(typeName: string, value: unknown, name: string, keep: typeof isUnusual): unknown {
    const type = typeNamed(model, typeName);
    if (value === null || value === "" || type.kind === "any" || reserved[name] || isLeftOut(name, value))
      return undefined;
    if (isMap(value)) {
      // What is switched off has no settings.
      const own = value.enabled === false ? { enabled: false } : value;
      const entries = Object.entries(own)
        .map(([key, item]) => [key, modelled(inside(type, key), item, childPath(name, key), keep)])
        .filter(([, item]) => item !== undefined);
      return entries.length > 0 ? Object.fromEntries(entries) : undefined;
    }
    if (Array.isArray(value)) {
      const items = value.flatMap((item) => modelled(inside(type, ""), item, `${name}[]`, () => true) ?? []);
      return items.length > 0 && keep(name, items) ? items : undefined;
    }
    if (!keep(name, value)) return undefined;
    return (type.kind === "choice" && type.values.find((each) => alike(each, value))) || value;
  }
  function isUnusual(name: string, value: unknown): boolean {
    const usual = defaultOf(name);
    return usual === undefined ? Boolean(value) : !alike(usual, value);
  }
  return modelled(model.root, live, "", isUnusual) as Passed | undefined;
}
