import { get, list } from "./arm.ts";
import type { Azure } from "./azure.ts";

interface Permission {
  actions: string[];
  notActions?: string[];
}

const covers = (action: string) => (pattern: string) =>
  new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`, "i").test(action);

export const allows = (held: Permission[], action: string) =>
  held.some((each) => each.actions.some(covers(action)) && !each.notActions?.some(covers(action)));

/** Undefined if there is no such scope. */
export async function permissionsAt(azure: Azure, scope: string): Promise<Permission[] | undefined> {
  const address = { id: `${scope}/providers/Microsoft.Authorization/permissions`, apiVersion: "2022-04-01" };
  const held = await list<Permission>(azure, address);
  return held.length > 0 || (await get(azure, address)) ? held : undefined;
}
