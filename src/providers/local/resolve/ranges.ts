import { freeRange } from "../../../core/spec/defaults.ts";
import { type Cidr, overlaps } from "../../../core/util/cidr.ts";
import type { LocalSpec } from "../fields.ts";
import type { LocalFacts } from "../graph/facts.ts";

const FIELDS = ["podCidr", "serviceCidr"] as const;
type Ranges = Pick<LocalFacts, (typeof FIELDS)[number]>;

const isLeftOut = ({ origin }: LocalSpec, field: string) => origin?.leftOut?.includes(`network.${field}`);

/** Docker and WSL take their networks from this block, also after the cluster is made. */
const OF_RUNTIMES = "172.16.0.0/12";

/** A node cannot reach what lies in its own ranges, such as WSL's resolver, so a default moves out of the way. */
export function freeRanges(spec: LocalSpec, inUse: Cidr[]): Ranges {
  const ranges = { podCidr: spec.network.podCidr, serviceCidr: spec.network.serviceCidr };
  for (const field of FIELDS) {
    if (!isLeftOut(spec, field) || !inUse.some((range) => overlaps(range, ranges[field]))) continue;
    ranges[field] = freeRange([...inUse, OF_RUNTIMES, spec.network.cidr, ...Object.values(ranges)]) ?? ranges[field];
  }
  return ranges;
}

/** A file that is silent on a range gets the cluster's. */
export function withRanges(spec: LocalSpec, ranges: Ranges): LocalSpec {
  const kept = FIELDS.filter((field) => isLeftOut(spec, field)).map((field) => [field, ranges[field]]);
  return { ...spec, network: { ...spec.network, ...Object.fromEntries(kept) } };
}
