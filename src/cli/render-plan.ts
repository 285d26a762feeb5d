import {
  type Change,
  type Cost,
  type Edit,
  isEmpty,
  type Plan,
  type Risk,
  risksOf,
  type Span,
  subjectOf,
} from "../index.ts";
import { type Paint, plural, printable } from "./style.ts";

const roughly = (seconds: number): string =>
  seconds < 90 ? plural(seconds, "second") : plural(Math.round(seconds / 60), "minute");

const dollars = (amount: number) => `$${amount.toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ",")}`;

const spanned = ({ min, max }: Span, show: (end: number) => string) =>
  min === max ? show(min) : `${show(min)} to ${show(max)}`;

/** One line, for a plan that is about to be applied. */
export function renderTotal({ monthly, complete, items }: Cost): string {
  const unknown = items.filter((item) => item.monthly === null).length;
  if (unknown === items.length) return "Monthly cost: unknown.";
  return `Monthly cost: ${spanned(monthly, dollars)}${complete ? "" : `, and ${plural(unknown, "item")} of unknown price`}.`;
}

const COLUMNS = 80;

/** Notes go below the table, and a long name above its figures, so that no row has to wrap. */
export function renderCost(cost: Cost, paint: Paint): string[] {
  const notesOf = ({ pricedIn, note }: Cost["items"][number]) =>
    [pricedIn && `at the price in ${pricedIn}`, note].flatMap((text) => text || []);
  const notes = [...new Set(cost.items.flatMap(notesOf))];
  const mark = (note: string) => `[${notes.indexOf(note) + 1}]`;
  const rows = cost.items.map((each) => ({
    name: `${each.item} ${notesOf(each).map(mark).join("")}`.trimEnd(),
    figures: [
      `${spanned(each.quantity, String)}${each.unit ? ` ${each.unit}` : ""}`,
      ...(each.monthly ? [dollars(each.monthly.min), dollars(each.monthly.max)] : ["unknown", "unknown"]),
    ],
  }));
  const head = { name: "", figures: ["quantity", "pools at min", "at max"] };
  const widths = head.figures.map((_, column) =>
    Math.max(...[head, ...rows].map(({ figures }) => figures[column]?.length ?? 0)),
  );
  const aligned = (figures: string[]) =>
    figures.map((text, column) => `  ${text.padStart(widths[column] ?? 0)}`).join("");
  const room = COLUMNS - 2 - aligned(head.figures).length;
  const width = Math.max(0, ...rows.map(({ name }) => name.length).filter((length) => length <= room));
  const lines = ({ name, figures }: typeof head): string[] =>
    name.length > width
      ? [`  ${name}`, ...lines({ name: "", figures })]
      : [`  ${name.padEnd(width)}${aligned(figures)}`];
  return [
    paint("bold", renderTotal(cost)),
    ...lines(head).map((line) => paint("dim", line)),
    ...rows.flatMap(lines),
    ...notes.map((note) => paint("dim", `  ${mark(note)} ${note}`)),
    ...cost.prices.map(({ source, date }) => paint("dim", `  Prices of ${date}: ${source}.`)),
    paint("dim", "  Not counted: traffic, taxes, discounts, and the volumes and load balancers that Kubernetes makes."),
  ];
}

const LOOKS = {
  create: ["+", "green"],
  update: ["~", "yellow"],
  replace: ["±", "magenta"],
  delete: ["-", "red"],
} as const;

const LONGEST_VALUE = 200;

function renderValue(value: unknown): string {
  if (value === null) return "(none)";
  const text = printable(JSON.stringify(value));
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text;
}

function renderEdit({ field, path, from, to, pending }: Edit): string {
  const name = path && !field.startsWith(path) ? `${field} (${path})` : field;
  return `${printable(name)}: ${renderValue(from)} -> ${pending ? "(known after apply)" : renderValue(to)}`;
}

export function renderWork({ changes, steps }: Pick<Plan, "changes" | "steps">, paint: Paint): string[] {
  const width = Math.max(0, ...changes.map(({ kind }) => kind.length));
  const lines = ({ action, kind, name, fields = [], edits = [], reason, disruption }: Change) => {
    const [sign, colour] = LOOKS[action];
    const why = reason ?? (edits.length > 0 ? "" : fields.join(", "));
    return [
      `  ${paint(colour, `${sign} ${action.padEnd(7)}`)} ${kind.padEnd(width)}  ${name}${why && paint("dim", `  (${why})`)}`,
      ...edits.map((edit) => `      ${renderEdit(edit)}`),
      ...(disruption ? [`      ${paint("yellow", `! ${disruption}`)}`] : []),
    ];
  };
  return [
    ...changes.flatMap(lines),
    ...steps.flatMap(({ action, name, details = [] }) => [
      `  ${paint("cyan", `> ${action.padEnd(7)}`)} ${name}`,
      ...details.map((line) => `      ${printable(line)}`),
    ]),
  ].map((line) => paint.wrap(line, "  + replace ".length));
}

export function renderRoll({ pool, from, to, surge, limitedBy }: NonNullable<Plan["rolls"]>[number]): string {
  const how = surge > 0 ? `with a surge of ${surge}` : "one at a time and with no surge";
  const why = limitedBy ? `, since ${limitedBy} has no room for more` : "";
  return `Pool ${pool} goes from ${plural(from, "old node")} to ${plural(to, "new node")}, ${how}${why}.`;
}

function summaryOf({ changes, steps }: Plan): string {
  const counts = Object.keys(LOOKS).map(
    (action) => [changes.filter((change) => change.action === action).length, action] as const,
  );
  const parts = counts.filter(([count]) => count > 0).map(([count, action]) => `${count} to ${action}`);
  if (parts.length > 0) return `${parts.join(", ")}.`;
  return steps.length > 0 ? `${plural(steps.length, "step")}.` : "Nothing to change in what could be seen.";
}

const MEANINGS: Record<Risk, string> = {
  disruption: "pods move or stop",
  deletion: "data may be lost",
  exposure: "a guard is loosened",
};

const MOST_NAMED = 8;

const HURTS: Record<NonNullable<Plan["hurt"]>[number]["reason"], string> = {
  "local-volume": "a local volume, whose data goes with its node",
  "host-path": "a hostPath volume, whose data goes with its node",
  pinned: "tied to a node that will be removed",
  "bare-pod": "a bare pod, which nothing starts again",
  "single-replica": "a single replica, which is down until its replacement is Ready",
  "already-short": "already short of Ready pods, and loses another while each moves, which can break a quorum",
};

export function renderHurt({ hurt = [] }: Plan): string[] {
  const lines = Object.entries(HURTS).flatMap(([reason, meaning]) => {
    const names = hurt.flatMap((each) => (each.reason === reason ? each.name : []));
    return names.length > 0 ? `  ${meaning}: ${names.join(", ")}` : [];
  });
  return lines.length > 0 ? ["These workloads will be disrupted, however slowly nodes are drained:", ...lines] : [];
}

/** Last, since a long plan pushes all else off the screen. */
export function renderRisks(plan: Plan, paint: Paint): string[] {
  if (isEmpty(plan)) return [];
  const lines = risksOf(plan).flatMap((risk) => {
    const items = [...plan.changes, ...plan.steps].filter(({ risks }) => risks.includes(risk));
    const more = items.length - MOST_NAMED;
    return [
      `  ${paint(risk === "disruption" ? "yellow" : "red", risk)}: ${MEANINGS[risk]}`,
      ...items.slice(0, MOST_NAMED).map((item) => `    ${item.action} ${subjectOf(item)}`),
      ...(more > 0 ? [`    and ${more} more`] : []),
    ];
  });
  if (lines.length > 0) return ["Risks:", ...lines];
  return [plan.unseen.length > 0 ? "No risks in what could be seen." : "No risks."];
}

/** How much there is to do, and how long it takes. */
export function renderAmount(plan: Plan): string {
  const { seconds = 0 } = plan.estimate ?? {};
  const besides = plan.steps.length > 0 ? ", plus the steps marked >" : "";
  const time = plan.changes.length > 0 && seconds > 0 ? ` That takes about ${roughly(seconds)}${besides}.` : "";
  return isEmpty(plan) ? "No changes." : summaryOf(plan) + time;
}

function renderOutline(outline: NonNullable<Plan["outline"]>, paint: Paint): string[] {
  const width = Math.max(...outline.map(({ topic }) => topic.length));
  return outline.map(({ topic, text }) => paint.wrap(`  ${paint("bold", topic.padEnd(width))}  ${text}`, width + 4));
}

/** A new cluster's resources follow from its outline, so only `all` lists those that come with no remark. */
export function renderPlan(plan: Plan, paint: Paint, { itemised = false, all = false } = {}): string {
  const { outline, steps } = plan;
  const cost = plan.estimate?.cost;
  const isFolded = outline !== undefined && !all;
  return [
    `Cluster ${paint("bold", plan.cluster)} (${plan.target}, ${plan.place})`,
    ...(plan.rehearsal ? [`A rehearsal of the ${plan.rehearsal.of} cluster, with these differences:`] : []),
    ...(plan.rehearsal?.differences ?? []).map((difference) => paint("dim", `  ${difference}`)),
    ...(outline ? renderOutline(outline, paint) : []),
    ...renderWork(isFolded ? { changes: plan.changes.filter(({ reason }) => reason), steps } : plan, paint),
    ...(plan.rolls ?? []).map(renderRoll),
    ...plan.unseen.map((what) => `Not seen: ${what}.`),
    renderAmount(plan),
    ...(isFolded ? [paint("dim", "`slipway plan --all` lists each resource.")] : []),
    ...(!cost ? [] : itemised ? ["", ...renderCost(cost, paint)] : [renderTotal(cost)]),
    ...renderHurt(plan),
    ...renderRisks(plan, paint),
  ]
    .map((line) => paint.wrap(line, 4))
    .join("\n");
}
