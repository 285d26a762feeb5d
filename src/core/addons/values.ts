import { isMap } from "../export/words.ts";

export type Values = Record<string, unknown>;

/** As Helm lays one file of values over another: maps merge, and anything else takes the place of what was there. */
export function overlaid(base: Values, over: Values = {}): Values {
  const entries = Object.entries(over).map(([key, value]) => {
    const below = base[key];
    return [key, isMap(below) && isMap(value) ? overlaid(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}
