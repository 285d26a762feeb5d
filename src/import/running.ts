import { type Description, notImported } from "../core/adoption/running.ts";
import { type Draft, EMPTY, NONE } from "./draft.ts";
import { finish, type Imported } from "./finish.ts";

/** Marks what is written although it is empty: any list, and any map within an add-on's values. */
function meant(data: unknown, inValues = false): unknown {
  if (Array.isArray(data)) return data.length > 0 ? data.map((item) => meant(item, inValues)) : NONE;
  if (typeof data !== "object" || data === null) return data;
  const entries = Object.entries(data).map(([key, value]) => [key, meant(value, inValues || key === "values")]);
  return inValues && entries.length === 0 ? EMPTY : Object.fromEntries(entries);
}

/** The cluster file for a cluster that runs. */
export function fileFor({ title, fields, notes }: Description, output?: string): Imported {
  const remarks = [...notes];
  return finish(
    meant(fields) as Draft,
    {
      title,
      remarks: () => remarks,
      onLoss: ({ path, message, fix }) => remarks.push(notImported(path, message, fix)),
    },
    output,
  );
}
