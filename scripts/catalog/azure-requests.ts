import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Fresh, Rows } from "./tables.ts";

const SDK = "@azure/arm-containerservice";

/** The SDK flattens `properties` into these two, so their envelopes are written out. */
const ENVELOPES: Record<string, Record<string, string>> = {
  ManagedCluster: {
    location: "string",
    tags: "Record<string, string>",
    sku: "ManagedClusterSKU",
    extendedLocation: "ExtendedLocation",
    identity: "ManagedClusterIdentity",
    kind: "string",
    properties: "ManagedClusterProperties",
  },
  AgentPool: { properties: "ManagedClusterAgentPoolProfileProperties" },
};

/** TypeScript has one type for all numbers. */
const FRACTIONAL = ["spotMaxPrice"];

const SIMPLE: Record<string, string> = { string: "string", boolean: "boolean", Date: "string", Uint8Array: "string" };

/** The members that a request may have, from the SDK's declarations, under the names that its serializers send. */
export function azureRequests(): Fresh {
  const manifest = createRequire(import.meta.url).resolve(`${SDK}/package.json`);
  const read = (end: string) => readFileSync(join(dirname(manifest), `dist/esm/models/models.${end}`), "utf8");
  const [declarations, code] = [read("d.ts"), read("js")];
  const serializers = code.match(/^export function \w+Serializer\(.*?^\}/gms)?.join("\n") ?? "";
  const renames = [...serializers.matchAll(/^ +"?([\w-]+)"?: !?item\["(\w+)"\]/gm)].filter(
    ([, sent, own]) => sent !== own,
  );
  const onTheWire = new Map(renames.map(([, sent, own]) => [own, sent]));
  const rows: Rows = {};

  function membersOf(name: string): string[][] {
    const [, base, body] =
      new RegExp(`^export interface ${name}(?: extends (\\w+))? {(.*?)^}`, "ms").exec(declarations) ?? [];
    if (body === undefined) throw new Error(`${SDK} declares no type ${name}`);
    const own = [...body.matchAll(/^ {4}(\w+)\??: (.+);$/gm)].map((found) => found.slice(1));
    return [...(base ? membersOf(base) : []), ...own];
  }

  function nameOf(type: string, member: string): string {
    if (type.endsWith("[]")) return `${nameOf(type.slice(0, -2), member)}[]`;
    const [, value] = /^Record<string, (.*)>$/.exec(type) ?? [];
    if (value) return `${nameOf(value, member)}{}`;
    if (type === "number") return FRACTIONAL.includes(member) ? "number" : "whole";
    return SIMPLE[type] ?? add(type);
  }

  function add(name: string): string {
    const [, known] = new RegExp(`^export declare enum Known${name} {(.*?)^}`, "ms").exec(declarations) ?? [];
    const [, union] = new RegExp(`^export type ${name} = (".*);$`, "m").exec(declarations) ?? [];
    const values = known?.match(/(?<== ").*(?=",?$)/gm) ?? union?.match(/[^" |]+/g);
    rows[name] ??= values
      ? `=${values.join("|")}`
      : (name in ENVELOPES ? Object.entries(ENVELOPES[name] ?? {}) : membersOf(name))
          .map(([member = "", type = ""]) => `${onTheWire.get(member) ?? member}:${nameOf(type, member)}`)
          .join(" ");
    return name;
  }

  for (const root of Object.keys(ENVELOPES)) add(root);
  const source = `${SDK} ${JSON.parse(readFileSync(manifest, "utf8")).version}`;
  return { "aks-requests": { source, rows, replacesAll: true } };
}
