import { fulfils } from "../../../core/catalog/versions.ts";
import type { Effect } from "../../../core/engine/kind.ts";

// A resource's props are ARM's own fields, each under its dotted path, so that each is compared and changed by itself.
// Paths start in `properties`, but for these:
const ENVELOPE = ["location", "tags", "sku", "identity", "kind"];

/** Props that are no part of the body. `parent` is the id of what the resource lies in, if that is not the group. */
const BESIDE_THE_BODY = [
  "parent",
  "roleName",
  "inherited",
  "pinned",
  "desiredOnRecord",
  "setsSize",
  "generation",
  "nodeVersion",
  "namespace",
  "passed",
  "passedForNodes",
  "ciliumIsDefault",
];

type Tree = Record<string, unknown>;

function stepsTo(path: string): string[] {
  const steps = path.split(".");
  return [...ENVELOPE, "properties"].includes(steps[0] ?? "") ? steps : ["properties", ...steps];
}

/** Azure does not keep the case of keys: `omsagent` comes back as `omsAgent`. */
const spellingIn = (tree: Tree, key: string) =>
  Object.keys(tree).find((each) => each.toLowerCase() === key.toLowerCase()) ?? key;

export const valueAt = (body: object, path: string): unknown =>
  stepsTo(path).reduce<unknown>(
    (tree, key) => (tree ? (tree as Tree)[spellingIn(tree as Tree, key)] : undefined),
    body,
  ) ?? undefined;

function withValue(tree: Tree, [step = "", ...rest]: string[], value: unknown): Tree {
  const key = spellingIn(tree, step);
  return { ...tree, [key]: rest.length > 0 ? withValue((tree[key] ?? {}) as Tree, rest, value) : (value ?? undefined) };
}

/**
 * The body of a PUT: `base`, with those of the props that have a value laid over it; null takes a field out.
 * References stay as they are.
 */
export const armBody = (props: object, base: object = {}): Tree =>
  Object.entries(props)
    .filter(([path, value]) => value !== undefined && !BESIDE_THE_BODY.includes(path))
    .reduce((body, [path, value]) => withValue(body, stepsTo(path), value), base as Tree);

/** Azure keeps neither the case of ids and names nor the order of lists, and leaves out what is false or empty. */
function plain(value: unknown): string {
  if (Array.isArray(value)) return [...new Set(value.map(plain))].sort().join();
  return value === undefined || value === false ? "" : String(value).toLowerCase();
}

export const alike = (wanted: unknown, live: unknown): boolean => plain(wanted) === plain(live);

/** For a field that is Slipway's even where the graph leaves it out. */
export const always = (effect: Effect) => ({ effect, same: alike });

/** For a field that is Azure's or someone else's where the graph leaves it out. */
export const ifSet = (effect: Effect) => ({
  effect,
  same: (wanted: unknown, live: unknown) => wanted === undefined || alike(wanted, live),
});

/** "1.34" is met by any of its patches. */
const meets = (wanted: string | undefined, live: string | undefined): boolean =>
  wanted === undefined || fulfils(live ?? "", wanted);

export const VERSION = { effect: "update", same: meets } as const;

/** "West Europe" is westeurope. */
export const regionName = (location = ""): string => location.replaceAll(" ", "").toLowerCase();

export const location = (effect: Effect) => ({
  effect,
  same: (wanted: string, live: string) => regionName(wanted) === regionName(live),
});
