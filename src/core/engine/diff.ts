import { isDeepStrictEqual } from "node:util";
import { invert, topologicalOrder } from "./graph.ts";
import {
  type Difference,
  type FieldRule,
  type Found,
  isCompared,
  type Kind,
  kindNamed,
  NOTE_KIND,
  noteId,
} from "./kind.ts";
import { isExported, type Live } from "./observe.ts";
import { dependenciesOf, keyOf, type Resource, resolve } from "./resource.ts";

/** Stands for a property that depends on a resource which does not exist yet. */
export const UNKNOWN = Symbol("unknown until applied");

export function compare(kind: Kind, wanted: Record<string, unknown>, found: Found): Difference[] {
  const live: Record<string, unknown> = { ...found.props };
  return Object.entries(kind.fields as Record<string, FieldRule<unknown>>).flatMap(([field, rule]) => {
    if (!isCompared(rule)) return [];
    const { effect, same } = typeof rule === "string" ? { effect: rule, same: isDeepStrictEqual } : rule;
    const [from, to] = [live[field], wanted[field]];
    return to !== UNKNOWN && same(to, from) ? [] : [{ field, effect, from, to }];
  });
}

/** What is to happen to one resource of the graph. */
export type Intent = {
  resource: Resource;
  /** Its properties, with references looked up. Those that must wait for another resource are UNKNOWN. */
  wanted: Record<string, unknown>;
} & ({ action: "create" } | { action: "keep" | "update" | "replace"; live: Live; differences: Difference[] });

export interface Diff {
  /** One for each resource of the graph, dependencies first. */
  intents: Intent[];
  /** What the graph does not want: leftovers and duplicates. */
  surplus: Live[];
}

/** A resource of a rare kind comes after that kind's note, so no run can die and leave one that nothing looks for. */
function withNotes(kinds: readonly Kind[], graph: readonly Resource[], observed: readonly Live[]): Resource[] {
  // The engine that an export was handed to keeps its own record, and writes no note.
  const writesNotes = !isExported(observed);
  const isNoted = (kind: string) => writesNotes || observed.some(({ id }) => id === noteId(kind));
  const rare = new Set(graph.map(({ kind }) => kind).filter((kind) => kindNamed(kinds, kind).rare && isNoted(kind)));
  return [
    ...[...rare].map((name) => ({ kind: NOTE_KIND, name, props: {}, after: [], sources: {} })),
    ...graph.map((each) => (rare.has(each.kind) ? { ...each, after: [...each.after, noteId(each.kind)] } : each)),
  ];
}

/** Pure. `destroy` is the diff against the empty graph. */
export function diff(kinds: readonly Kind[], declared: readonly Resource[], observed: readonly Live[]): Diff {
  const graph = withNotes(kinds, declared, observed);
  const resources = new Map(graph.map((resource) => [keyOf(resource), resource]));
  if (resources.size < graph.length) throw new Error("The graph has two resources of one kind and name");
  const byId = new Map(observed.map((live) => [live.id, live]));
  const idsByKey = invert(new Map(observed.map((live) => [live.id, [keyOf(live)]])));
  const users = invert(new Map(observed.map((live) => [live.id, live.uses ?? []])));
  const intents = new Map<string, Intent>();

  for (const key of topologicalOrder(new Map(graph.map((each) => [keyOf(each), dependenciesOf(each)])))) {
    const resource = resources.get(key) as Resource;
    const kind = kindNamed(kinds, resource.kind);
    const wanted = expectedProps(resource, intents, kinds);
    const candidates = (idsByKey.get(key) ?? []).map((id) => intentFor(kind, resource, wanted, byId.get(id) as Live));
    // Of duplicates, keep the one that needs the least work, then the one that others are built on.
    const [best] = candidates.sort(
      (a, b) =>
        Number(a.action === "replace") - Number(b.action === "replace") ||
        (users.get(b.live.id)?.length ?? 0) - (users.get(a.live.id)?.length ?? 0) ||
        a.live.id.localeCompare(b.live.id),
    );
    if (best) byId.delete(best.live.id);
    intents.set(key, best ?? { action: "create", resource, wanted });
  }
  return { intents: [...intents.values()], surplus: [...byId.values()] };
}

function intentFor(kind: Kind, resource: Resource, wanted: Record<string, unknown>, live: Live) {
  const differences = compare(kind, wanted, live);
  const replace = live.broken !== undefined || differences.some(({ effect }) => effect !== "update");
  const action = replace ? "replace" : differences.length > 0 ? "update" : "keep";
  return { action, resource, wanted, live, differences } as const;
}

function expectedProps(resource: Resource, intents: ReadonlyMap<string, Intent>, kinds: readonly Kind[]) {
  const expected = (input: unknown) => {
    let known = true;
    const value = resolve(input, (target) => {
      const output = expectedOutput(intents.get(target.resource) as Intent, target.output, kinds);
      known &&= output !== UNKNOWN;
      return output;
    });
    return known ? value : UNKNOWN;
  };
  return Object.fromEntries(Object.entries(resource.props).map(([field, input]) => [field, expected(input)]));
}

function expectedOutput(intent: Intent, output: string, kinds: readonly Kind[]): unknown {
  if (intent.action === "create" || intent.action === "replace") return UNKNOWN;
  const moves = kindNamed(kinds, intent.resource.kind).outputsChangedByUpdate?.includes(output);
  if (intent.action === "update" && moves) return UNKNOWN;
  const value = Reflect.get(intent.live.outputs, output);
  return value === undefined && intent.live.pending ? UNKNOWN : value;
}
