import type { Finding, Plan } from "../index.ts";
import {
  renderAmount,
  renderCost,
  renderHurt,
  renderRisks,
  renderRoll,
  renderTotal,
  renderWork,
} from "./render-plan.ts";
import { type Paint, plural, printable } from "./style.ts";

/** GitHub takes a comment of 65,536 characters. */
const MOST_CHARACTERS = 40_000;
const MOST_FINDINGS = 20;

const PLAIN: Paint = Object.assign((_: unknown, text: string) => text, {
  columns: Infinity,
  wrap: (text: string) => text,
});

/** Names and values come from files and accounts, and must stay text: no link, no HTML, no mention. */
const escaped = (text: string) =>
  printable(text)
    .replace(/[\\`*_[\]<>|~#&$!]/g, "\\$&")
    .replaceAll("@", "@\u200b");

function fenced(lines: string[]): string {
  let size = 0;
  const shown = lines.filter((line) => {
    size += line.length + 1;
    return size <= MOST_CHARACTERS;
  });
  const more = lines.length - shown.length;
  const text = [...shown, ...(more > 0 ? [`... and ${plural(more, "more line")}, which --json has`] : [])].join("\n");
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

const folded = (summary: string, lines: string[]) =>
  `<details><summary>${summary}</summary>\n\n${fenced(lines)}\n\n</details>`;

/** A heading and its indented lines, as a bold line and a nested list. */
function asList([heading, ...lines]: string[]): string[] {
  const items = lines.map((line) =>
    line.replace(/^ {2}( *)(.*)$/s, (_, indent, text) => `${indent}- ${escaped(text)}`),
  );
  return heading ? [[`**${escaped(heading)}**`, ...items].join("\n")] : [];
}

/** The plan for a pull request: risks first, then cost, with the resources folded away. */
export function renderMarkdown(plan: Plan, warnings: Finding[]): string {
  const { outline = [], rolls = [], unseen, rehearsal } = plan;
  const cost = plan.estimate?.cost;
  const work = renderWork(plan, PLAIN);
  const more = warnings.length - MOST_FINDINGS;
  const warned = [
    ...warnings.slice(0, MOST_FINDINGS).map(({ message, rule }) => `  ${message} (${rule})`),
    ...(more > 0 ? [`  and ${more} more`] : []),
  ];
  return [
    `### Plan for ${escaped(`${plan.cluster} (${plan.target}, ${plan.place})`)}`,
    ...asList(renderRisks(plan, PLAIN)),
    ...asList(renderHurt(plan)),
    ...(warned.length > 0 ? asList(["Warnings:", ...warned]) : []),
    ...unseen.map((what) => escaped(`Not seen: ${what}.`)),
    ...(rehearsal ? [`A rehearsal of the ${rehearsal.of} cluster.`] : []),
    ...(cost ? [`**${escaped(renderTotal(cost))}**`] : []),
    escaped(renderAmount(plan)),
    ...rolls.map((roll) => escaped(renderRoll(roll))),
    outline.map(({ topic, text }) => `- **${escaped(topic)}:** ${escaped(text)}`).join("\n"),
    ...(work.length > 0 ? [folded("Resources and steps", work)] : []),
    ...(cost ? [folded("Cost by item", renderCost(cost, PLAIN).slice(1))] : []),
  ]
    .filter(Boolean)
    .join("\n\n");
}
