import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod/mini";
import { isStored, sha256 } from "../../kubeadm/artifacts/files.ts";
import { rowOf } from "../catalog/table.ts";
import { today } from "../catalog/versions.ts";
import { sum } from "../util/collections.ts";
import { shareWidely } from "../util/concurrency.ts";
import { cacheFolder } from "../util/files.ts";
import type { AskPrice, Meter, PriceList, Usage } from "./meters.ts";

/** A list price in US dollars, for one unit of a meter. */
interface Price {
  amount: number;
  source: string;
  date: string;
  /** Whose price it is. It differs from the cluster's region where the table has only another's. */
  region: string;
}

/** How far to go for a price. Each falls back on those before it. `client` is the cluster's own cloud's. */
export type PriceSource = "catalogue" | "cache" | { client: unknown; signal: AbortSignal };

/** For all prices together. A plan does not wait longer. */
const DEADLINE_MS = 2000;
const FRESH_MS = 7 * 24 * 3600 * 1000;

const cacheSchema = z.object({
  /** A digest, since its URL may hold a password. */
  endpoint: z.string(),
  prices: z.record(z.string(), z.object({ amount: z.nullable(z.number()), date: z.iso.date() })),
});

type Answers = z.output<typeof cacheSchema>["prices"];

/** A cache that is missing, damaged or another endpoint's is empty. */
async function readCache(path: string, endpoint: string): Promise<Answers> {
  const cached = await readFile(path, "utf8")
    .then((text) => cacheSchema.parse(JSON.parse(text)))
    .catch(() => undefined);
  return cached?.endpoint === sha256(endpoint) ? cached.prices : {};
}

/** Those answers that come in time. A price is never worth failing for. */
async function askAll(ask: AskPrice, meters: Meter[], signal: AbortSignal): Promise<Answers> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), DEADLINE_MS);
  const until = AbortSignal.any([signal, late.signal]);
  shareWidely(until);
  const answers: Answers = {};
  await Promise.allSettled(
    meters.map(async (meter) => {
      answers[meter.id] = { amount: await ask(meter, until), date: today() };
    }),
  );
  clearTimeout(timer);
  return answers;
}

async function answersOf({ vendor, region, api }: PriceList, meters: Meter[], source: PriceSource): Promise<Answers> {
  if (source === "catalogue" || !api) return {};
  const { endpoint } = api;
  const path = join(cacheFolder(), "prices", `${vendor}-${region}.json`);
  const cached = await readCache(path, endpoint);
  const isFresh = ({ id }: Meter) => Date.now() - Date.parse(cached[id]?.date ?? "") < FRESH_MS;
  const wanted = meters.filter((meter) => meter.where && !isFresh(meter));
  if (source === "cache" || wanted.length === 0) return cached;

  const prices = { ...cached, ...(await askAll(await api.connect(source.client), wanted, source.signal)) };
  await mkdir(dirname(path), { recursive: true })
    .then(() => isStored(path))
    .then(() => writeFileAtomic(path, JSON.stringify({ endpoint: sha256(endpoint), prices })))
    .catch(() => undefined);
  return prices;
}

function listPrice({ tables }: PriceList, region: string, meter: string): Price | undefined {
  for (const table of tables) {
    const column = table.columns === "*" ? 0 : table.columns.split(" ").indexOf(region);
    const amount = Number(rowOf(table, meter)?.[column]);
    if (amount > 0) return { amount, source: table.source, date: table.date, region };
  }
  return undefined;
}

/** By the meter's id. An unknown price is left out. */
async function pricesOf(list: PriceList, meters: Meter[], source: PriceSource) {
  const { region, reference, api } = list;
  const distinct = [...new Map(meters.map((meter) => [meter.id, meter])).values()];
  const answers = await answersOf(list, distinct, source);
  const prices = new Map<string, Price>();
  for (const meter of distinct) {
    const { amount, date = "" } = answers[meter.id] ?? {};
    const asked = amount && api && { amount, date, region, source: api.nameFor(meter) };
    const price = asked || listPrice(list, region, meter.id) || listPrice(list, reference, meter.id);
    if (price) prices.set(meter.id, price);
  }
  return prices;
}

/** With every pool at its minimum, and at its maximum. */
export interface Span {
  min: number;
  max: number;
}

export interface CostItem {
  item: string;
  quantity: Span;
  unit?: "GiB";
  /** Null if a price is unknown. */
  monthly: Span | null;
  /** Another region, whose price stands in for one that is not at hand. */
  pricedIn?: string;
  note?: string;
}

/** What the whole cluster costs a month at list prices, before traffic, taxes and what Kubernetes makes later. */
export interface Cost {
  currency: "USD";
  items: CostItem[];
  /** Of the items whose price is known. */
  monthly: Span;
  /** Whether every price is. */
  complete: boolean;
  /** Where the prices came from, and when they were true. */
  prices: { source: string; date: string }[];
}

const HOURS_A_MONTH = 730;

const cents = (dollars: number) => Math.round(dollars * 100) / 100;

/** A spot price that is not at hand gives way to the one on demand. */
function settled(usage: Usage, prices: Map<string, Price>): Usage {
  if (!usage.meters.some(({ onDemand }) => onDemand)) return usage;
  if (usage.meters.every(({ id }) => prices.has(id))) return { ...usage, note: "at today's spot price, which changes" };
  const meters = usage.meters.flatMap(({ onDemand }) => onDemand ?? []);
  return { ...usage, meters, note: "spot machines, counted at the on-demand price, which is their upper limit" };
}

function itemOf({ item, meters, min, max, unit, note }: Usage, prices: Map<string, Price>, region: string): CostItem {
  if (meters.length === 0) return { item, quantity: { min, max }, monthly: { min: 0, max: 0 }, note };
  const each = meters.map(
    ({ id, per }) => (prices.get(id)?.amount ?? Number.NaN) * (per === "hour" ? HOURS_A_MONTH : 1),
  );
  const known = !each.some(Number.isNaN);
  const pricedIn = meters.map(({ id }) => prices.get(id)?.region).find((other) => other !== region);
  return {
    item,
    quantity: { min, max },
    ...(unit && { unit }),
    monthly: known ? { min: cents(min * Math.min(...each)), max: cents(max * Math.max(...each)) } : null,
    ...(known && pricedIn && { pricedIn }),
    ...(note && { note }),
  };
}

function addedUp(all: Usage[]): Usage[] {
  const byItem = new Map<string, Usage>();
  for (const usage of all) {
    const { min = 0, max = 0 } = byItem.get(usage.item) ?? {};
    if (usage.max > 0 || usage.meters.length === 0)
      byItem.set(usage.item, { ...usage, min: min + usage.min, max: max + usage.max });
  }
  return [...byItem.values()];
}

export async function costOf(used: Usage[], list: PriceList, source: PriceSource): Promise<Cost> {
  const usage = addedUp(used);
  const meters = usage.flatMap((each) => each.meters).flatMap((meter) => [meter, meter.onDemand ?? meter]);
  const prices = await pricesOf(list, meters, source);
  const items = usage.map((each) => itemOf(settled(each, prices), prices, list.region));
  const total = (end: keyof Span) => cents(sum(items.map(({ monthly }) => monthly?.[end] ?? 0)));
  const origins = new Map([...prices.values()].map(({ source, date }) => [`${date} ${source}`, { source, date }]));
  return {
    currency: "USD",
    items,
    monthly: { min: total("min"), max: total("max") },
    complete: items.every(({ monthly }) => monthly !== null),
    prices: [...origins.values()].sort((a, b) => a.date.localeCompare(b.date)),
  };
}
