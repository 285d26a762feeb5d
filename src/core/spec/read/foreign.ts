import { DEFINITIONS } from "../../../providers/index.ts";
import { Unreadable } from "../yaml/tree.ts";

const API_VERSION = /(?:^|[{,]|^[ \t]+(?="))\s?["']?apiVersion["']?[ \t]*:[ \t]*["']?([\w.-]+)\/\w+/m;
const TARGET = /^(?:[ \t]*"target"|target)[ \t]*:/m;

/** The tool whose files have this group in their `apiVersion`. */
export const toolOf = (group: string): string | undefined =>
  DEFINITIONS.flatMap(({ fields: { otherTools = {} } }) => Object.entries(otherTools)).find(
    ([each]) => each === group,
  )?.[1];

/**
 * Another tool's file is one mistake, not one a line. It is known by its text, since its variables may not parse.
 * With a `target`, someone is translating it by hand, and wants each.
 */
export function refuseIfForeign(text: string): void {
  const found = API_VERSION.exec(text);
  const tool = found && toolOf(found[1] as string);
  if (!tool || TARGET.test(text)) return;
  const end = found.index + found[0].length;
  throw new Unreadable([
    {
      rule: "not-a-cluster-file",
      message: `this file is ${tool}'s, and Slipway has a format of its own`,
      fix: 'run "slipway import FILE" on it, which writes a cluster file with the same settings',
      span: [text.lastIndexOf(found[1] as string, end), end],
    },
  ]);
}
