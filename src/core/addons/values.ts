import { isDeepStrictEqual } from "node:util";
import { isMap } from "../export/words.ts";

export type Values = Record<string, unknown>;

function over(below: unknown, value: unknown): unknown {
  if (isMap(below) && isMap(value)) return overlaid(below, value);
  if (!Array.isArray(below) || !Array.isArray(value)) return value;
  return [...below, ...value.filter((item) => !below.some((known) => isDeepStrictEqual(known, item)))];
}

/** The file's values over Slipway's. Maps merge, and a list is added to, since the add-on needs what Slipway lists. */
export function overlaid(base: Values, values: Values = {}): Values {
  return {
    ...base,
    ...Object.fromEntries(Object.entries(values).map(([key, value]) => [key, over(base[key], value)])),
  };
}

/** The value at a path with dots, if there is one. */
export const valueAt = (values: Values | undefined, path: string): unknown =>
  path.split(".").reduce<unknown>((at, key) => (isMap(at) ? at[key] : undefined), values);
