import { keysOf } from "../catalog/table.ts";
import { listOf, nearest, quote } from "../spec/words.ts";
import type { CloudSpec, Fault, Names, Quota } from "./limits.ts";
import { allMachines, cloudRule, errorIf, POOL_SIZES, poolsOf, withPaths } from "./rule.ts";

/** What to say of a name that the catalogue lacks. It is refused only if the vendor could never have given it. */
function unlisted(name: string, { what, table, shape, example, meant }: Names): Fault {
  const near = meant?.(name) ?? nearest(name, keysOf(table));
  const guess = near && `did you mean ${quote(near)}?`;
  if (!shape.test(name))
    return { message: `${quote(name)} is not ${what}`, fix: guess ?? `use one such as ${example}` };
  return {
    severity: "warning",
    message: `${quote(name)} was not ${what} on ${table.date}, the date of Slipway's catalogue`,
    fix: `${guess ? `${guess} If` : "check its spelling; if"} it is newer, \`slipway check\` confirms it with your account`,
  };
}

const regions = cloudRule(
  { "unknown-region": "The region cannot be one of this cloud's. One that the catalogue merely lacks is a warning" },
  function* ({ region }, { regions }) {
    if (!regions.has(region)) yield { rule: "unknown-region", path: "region", ...unlisted(region, regions) };
  },
);

/** Each takes a search of the whole catalogue. */
const MOST_REPORTED = 50;

const machineNames = cloudRule(
  { "unknown-machine": "The machine cannot be one of this cloud's. One that the catalogue merely lacks is a warning" },
  function* (spec, { machines }) {
    const unknown = allMachines(spec).filter(([name]) => !machines.has(name));
    for (const [name, path] of unknown.slice(0, MOST_REPORTED)) {
      yield { rule: "unknown-machine", path, ...unlisted(name, machines) };
    }
  },
);

const zoneNames = cloudRule(
  {
    "unknown-zone": "A zone is not the region's, or the region has none. A zone that few accounts have is a warning",
    "too-many-zones": "Warning: `network.zones` counts more zones than the region has in the catalogue",
  },
  function* (spec, { zones }) {
    const { region, network } = spec;
    const known = zones.of(region);
    const lists = [
      [network.zones, "network.zones"] as const,
      ...poolsOf(spec).map(([pool, at]) => [pool.zones, `${at}.zones`] as const),
    ];
    for (const [wanted, path] of lists) {
      const finding = { rule: "unknown-zone", path, uses: ["region", "network.existing"] } as const;
      if (wanted === undefined || wanted === 1) continue;
      if (known?.length === 0) {
        const fix = "remove this, or use a region that has zones";
        yield {
          ...finding,
          ...errorIf(!zones.coming.includes(region)),
          message: `${region} has no availability zones`,
          fix,
        };
      } else if (Array.isArray(wanted)) {
        for (const [zone, path] of withPaths(wanted, finding.path)) {
          const fault = zones.fault(zone, region);
          if (fault) yield { ...finding, path, ...fault };
        }
      } else if (known && wanted > known.length) {
        const message = `${region} offers most accounts ${known.length} zones, not ${wanted}`;
        yield {
          ...finding,
          rule: "too-many-zones",
          severity: "warning",
          message,
          fix: `set network.zones to ${known.length}`,
        };
      }
    }
  },
);

/** The zones that pools name, each with its path. */
export const zonesOfPools = (spec: CloudSpec): [string, string][] =>
  poolsOf(spec).flatMap(([pool, at]) => withPaths(pool.zones ?? [], `${at}.zones`));

const zones = cloudRule(
  { "zone-outside-network": "A pool names a zone that `network.zones` does not" },
  function* (spec) {
    const { zones: wanted } = spec.network;
    if (!Array.isArray(wanted)) return;
    const reached = new Set(wanted);
    const choices = listOf([...reached].slice(0, 6), "or");
    for (const [zone, path] of zonesOfPools(spec).filter(([zone]) => !reached.has(zone))) {
      yield {
        rule: "zone-outside-network",
        path,
        uses: ["network.zones[]"],
        message: `the cluster's network does not reach the zone ${zone}`,
        fix: `use ${choices}, or add this zone to network.zones`,
        seeAlso: "network.zones",
      };
    }
  },
);

/** For a target to add its numbers to. */
export const allowedRanges = (spec: CloudSpec): Quota => ({
  path: "access.api.allow",
  count: new Set(spec.access.api.allow).size,
  of: "ranges that may reach the API",
});

const cloudLimits = cloudRule(
  {
    "over-limit":
      "The file has more pools, nodes, allowed ranges, security groups, rules or policies than the cloud takes. It is a warning where the quota can be raised",
  },
  function* (spec, { quotas }) {
    for (const {
      path,
      count,
      of,
      most = Infinity,
      quota = most,
      unless = "the account's quota was raised",
    } of quotas.of(spec)) {
      if (count <= quota) continue;
      const refused = count > most;
      yield {
        rule: "over-limit",
        ...errorIf(refused),
        path,
        uses: POOL_SIZES,
        message: `${quotas.setBy} takes ${refused ? `at most ${most}` : `by default ${quota}`} ${of}, and this makes ${count}`,
        fix: refused ? `use ${count - most} fewer` : `use ${count - quota} fewer, unless ${unless}`,
      };
    }
  },
);

export const CLOUD_RULES = { cloudLimits, machineNames, regions, zoneNames, zones };
