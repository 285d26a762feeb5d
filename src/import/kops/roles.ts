import type { Setting } from "../setting.ts";

export const ROLES = { node: /^node$/i, controlPlane: /^(master|control-?plane)$/i };

export type Role = keyof typeof ROLES;

/** The hooks or file assets that machines of this role get. Of those with one `identity`, the earliest spec's counts. */
export function entriesFor(
  role: Role,
  specs: Setting[],
  key: "hooks" | "fileAssets",
  identity: (entry: Setting, index: number, isOfGroup: boolean) => string,
): [string, Setting][] {
  const found = new Map<string, Setting>();
  for (const spec of specs) {
    let index = 0;
    for (const entry of spec.get(key).items()) {
      const roles = entry.get("roles").items();
      for (const each of roles) each.unless("Bastion");
      const named = roles.filter((each) => ROLES[role].test(each.peek() ?? ""));
      if (roles.length > 0 && named.length === 0) continue;
      for (const each of named) each.skip();
      const name = identity(entry, index++, spec !== specs.at(-1));
      if (found.has(name)) entry.skip();
      else found.set(name, entry);
    }
  }
  return [...found];
}
