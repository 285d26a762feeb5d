import type { Change } from "../engine/changes.ts";
import { reachable } from "../engine/graph.ts";
import { dependenciesOf, keyOf, type Resource } from "../engine/resource.ts";

const COLOURS: Record<Change["action"], string> = {
  create: "#2da44e",
  update: "#bf8700",
  replace: "#8250df",
  delete: "#cf222e",
};

/** Mermaid reads quotes, brackets, HTML and Markdown in a label, and shows an entity's character as it is. */
const text = (name: string) => name.replace(/[^A-Za-z0-9 ./-]/gu, (character) => `#${character.codePointAt(0)};`);

/** A Mermaid flowchart. Each resource points to those that need it, unless a longer way says the same. */
export function diagramOf(graph: readonly Resource[], changes: readonly Change[]): string {
  const needs = new Map(graph.map((resource) => [keyOf(resource), dependenciesOf(resource)]));
  // What leaves, and the notes of rare kinds.
  const outside = changes.filter((change) => !needs.has(keyOf(change)));
  const boxes = [...graph, ...outside];
  const ids = new Map(boxes.map((box, index) => [keyOf(box), `n${index}`]));
  const actions = new Map(
    [...changes.filter(({ action }) => action !== "delete"), ...outside].map((each) => [keyOf(each), each.action]),
  );
  const arrows = [...needs].flatMap(([key, direct]) => {
    const further = direct.flatMap((each) => needs.get(each) ?? []);
    const implied = reachable(further, needs);
    return direct.filter((each) => !implied.has(each)).map((each) => `${ids.get(each)} --> ${ids.get(key)}`);
  });
  const lines = [
    ...boxes.map((box) => {
      const action = actions.get(keyOf(box));
      return `${ids.get(keyOf(box))}["${text(box.kind)}<br>${text(box.name)}"]${action ? `:::${action}` : ""}`;
    }),
    ...arrows,
    ...Object.entries(COLOURS).map(([action, colour]) => `classDef ${action} stroke:${colour},stroke-width:2px`),
  ];
  return ["flowchart LR", ...lines.map((line) => `  ${line}`)].join("\n");
}
