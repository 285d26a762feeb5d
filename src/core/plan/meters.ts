import type { Table } from "../catalog/table.ts";
import type { Resource } from "../engine/resource.ts";

/** One thing that a vendor charges for, and how to find it in the vendor's price list. */
export interface Meter {
  /** Its row in the catalogue's tables and in the cache. */
  id: string;
  per: "hour" | "month";
  /** Fields that the price list is filtered by. Absent: only the catalogue has it. */
  where?: Record<string, string>;
  /** Picks among what is left, by a name that each price list has for its entries. */
  pick: RegExp;
  /** Of a spot machine: the same on demand, which costs no less, and stands in where the spot price is not at hand. */
  onDemand?: Meter;
}

export const hourly = (id: string, where: Meter["where"], pick = /^/): Meter => ({ id, per: "hour", where, pick });
export const monthly = (id: string, where: Meter["where"], pick = /^/): Meter => ({ id, per: "month", where, pick });

export const machineId = (name: string, traits: Record<string, boolean>) =>
  [name, ...Object.keys(traits).filter((trait) => traits[trait])].join(" ");

export const asSpot = (onDemand: Meter, pick = /^/): Meter => ({
  ...onDemand,
  id: `${onDemand.id} spot`,
  pick,
  onDemand,
});

/** How much of something a resource uses all month, with its pool at its minimum and at its maximum. */
export interface Usage {
  item: string;
  /** With several, the cloud chooses: the minimum is priced at the cheapest, and the maximum at the dearest. */
  meters: Meter[];
  min: number;
  max: number;
  unit?: "GiB";
  note?: string;
}

/** What a kind may consult to tell what one of its resources uses. */
export interface Priced<Spec = object> {
  name: string;
  spec: Spec;
  graph: readonly Resource[];
}

export const fixed = (item: string, meter: Meter, count = 1): Usage => ({
  item,
  meters: [meter],
  min: count,
  max: count,
});

/** What a cluster gets only once its pods ask for it. It has a line, and adds nothing to the total. */
export const byUse = (item: string, how: string): Usage => ({
  item,
  meters: [],
  min: 0,
  max: 0,
  note: `billed ${how}`,
});

/** The usage of a kind that costs nothing by being there. */
export const FREE = (): Usage[] => [];

/** Null means that the vendor has no such price. */
export type AskPrice = (meter: Meter, signal: AbortSignal) => Promise<number | null>;

/** A cloud's prices in one region. */
export interface PriceList<Client = unknown> {
  /** Names its cache. */
  vendor: string;
  region: string;
  /** The catalogue, newest first. A table's columns are regions, or `*` for all. */
  tables: Table[];
  /** The region for which the tables are fullest. */
  reference: string;
  /** Absent where none is to be asked. */
  api?: { endpoint: string; nameFor(meter: Meter): string; connect(client: Client): Promise<AskPrice> };
}
