import { isDeepStrictEqual } from "node:util";
import { bringsOwnCni } from "../../../core/addons/cni.ts";
import { ID_TAG } from "../../../core/engine/tags.ts";
import { type Cidr, overlaps, split } from "../../../core/util/cidr.ts";
import { type Finding, failure } from "../../../core/util/error.ts";
import type { Run } from "../../../core/util/events.ts";
import { shortHash } from "../../../core/util/names.ts";
import type { LocalSpec } from "../fields.ts";
import type { LocalFacts } from "../graph/facts.ts";
import { nodeImageName } from "../node-image/image.ts";
import { freeLoopbackPort, rangesInUse } from "../runtime/host-network.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { freeRanges, withRanges } from "./ranges.ts";
import { newSecurity } from "./security.ts";
import { sourceAndVersion } from "./source.ts";

/** One in each private block, since a VPN may route a whole block. */
const SUBNET_POOLS = ["10.89.0.0/16", "172.29.0.0/16", "192.168.128.0/17"];

const isIsolated = (spec: LocalSpec, source: string): boolean => source === "packages" || spec.network.nat === "none";

/** Settles all that a file leaves open, for a cluster that does not exist yet. */
export async function newFacts(runtime: Runtime, spec: LocalSpec, run: Run): Promise<LocalFacts> {
  const { source, version } = await sourceAndVersion(runtime, spec, run);
  const isolated = isIsolated(spec, source);
  // Podman cannot publish a port of an internal network, which only a Linux host reaches directly.
  const unpublished = isolated && runtime.program === "podman";
  if (unpublished && process.platform !== "linux") {
    const message = "an isolated cluster in Podman's machine could not be reached from here";
    throw failure({
      rule: "isolation-unsupported",
      path: "network.nat",
      message,
      fix: "use Docker, or an open network",
    });
  }
  const inUse = await rangesInUse(runtime);
  const ranges = freeRanges(spec, isolated ? [] : inUse);
  return {
    version,
    source,
    image: nodeImageName(source, version),
    subnet: subnetFor(withRanges(spec, ranges), inUse),
    isolated,
    loopbackPort: unpublished ? undefined : await freeLoopbackPort(),
    ...ranges,
    ...(bringsOwnCni(spec) && { cni: spec.network.cni }),
    tags: spec.tags,
    ...newSecurity(spec),
  };
}

function subnetFor({ name, network }: LocalSpec, inUse: Cidr[]): Cidr {
  const taken = [...inUse, network.podCidr, network.serviceCidr];
  const clashOf = (subnet: Cidr) => taken.find((range) => overlaps(range, subnet));
  // Starting from the name keeps clusters that are made at the same moment apart.
  const spread = (pool: Cidr) => {
    const all = split(pool, 24);
    const start = Number.parseInt(shortHash(name, 4), 16) % all.length;
    return [...all.slice(start), ...all.slice(0, start)];
  };
  const free = (network.cidr ? [network.cidr] : SUBNET_POOLS.flatMap(spread)).find((subnet) => !clashOf(subnet));
  if (free) return free;
  throw failure({
    rule: "range-in-use",
    path: "network.cidr",
    message: network.cidr
      ? `${network.cidr} overlaps ${clashOf(network.cidr)}, which this machine already uses`
      : `this machine already uses all of ${SUBNET_POOLS.join(", ")}`,
    fix: network.cidr
      ? "remove network.cidr, so that a free range is picked, or name another"
      : "set network.cidr to a free range",
  });
}

/** The edits of a file that a local cluster cannot follow once it exists. */
export function refusedEdits(spec: LocalSpec, facts: LocalFacts): Finding[] {
  const { cidr = facts.subnet, podCidr, serviceCidr } = spec.network;
  const source = spec.artifacts.source ?? facts.source;
  const kindOf = (name: string) => (name === "packages" ? name : "upstream or a mirror");
  const natOf = (isolated: boolean) => (isolated ? "none" : "single");
  const fields: [path: string, from: unknown, to: unknown][] = [
    ["network.cidr", facts.subnet, cidr],
    ["network.podCidr", facts.podCidr, podCidr],
    ["network.serviceCidr", facts.serviceCidr, serviceCidr],
    ["network.cni", facts.cni ?? "default", spec.network.cni],
    ["network.nat", natOf(facts.isolated), natOf(isIsolated(spec, facts.source))],
    ["artifacts.source", kindOf(facts.source), kindOf(source)],
  ];
  const refusals = fields
    .filter(([, from, to]) => from !== to)
    .map(
      ([path, from, to]): Finding => ({
        rule: "cannot-change",
        severity: "error",
        path,
        message: `${path} of a local cluster cannot change from ${from} to ${to}`,
        fix: `put ${from} back, or run \`slipway destroy\` and then \`slipway apply\`, which loses the cluster's data`,
      }),
    );
  const tags: Finding = {
    rule: "tags-fixed",
    severity: "warning",
    path: "tags",
    message: "a container runtime cannot relabel, so only new containers and volumes get the new tags",
    fix: "ignore this, or recreate the cluster with `slipway destroy` and `slipway apply`, which loses its data",
  };
  // The id travels as a tag, but is none of the user's.
  const withoutId = ({ [ID_TAG]: _, ...others }: LocalFacts["tags"]) => others;
  return isDeepStrictEqual(withoutId(spec.tags), withoutId(facts.tags)) ? refusals : [...refusals, tags];
}
