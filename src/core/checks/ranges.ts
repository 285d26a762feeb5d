import { DEFAULT_POD_CIDR, freeRange } from "../spec/defaults.ts";
import {
  type Cidr,
  contains,
  OFF_THE_INTERNET,
  overlaps,
  prefixFor,
  prefixOf,
  size,
  UNROUTABLE,
} from "../util/cidr.ts";
import type { Need } from "./limits.ts";
import { errorIf, mostNodes, POOL_SIZES, rule } from "./rule.ts";

function remedy(cidr: Cidr, shortestPrefix: number, shortOf: (cidr: Cidr) => Need[]): string {
  for (let prefix = prefixOf(cidr) - 1; prefix >= shortestPrefix; prefix--) {
    if (shortOf(`10.0.0.0/${prefix}`).length === 0) return `set network.cidr to a /${prefix} or a larger range`;
  }
  return "lower the pools' max, or their maxPods";
}

const nodeRange = rule(
  {
    "node-range-size":
      "`network.cidr` is too small for its subnets or for the pools at their maximum. No room for pods, or for an upgrade, is a warning",
  },
  function* (spec, { nodeRange: { shortestPrefix, needs } }) {
    const { cidr } = spec.network;
    if (!cidr) return;
    const shortOf = (range: Cidr) => needs(spec, range).filter((need) => need.room < need.needs);
    const short = shortOf(cidr);
    const worst = short.find(({ vital }) => vital) ?? short[0];
    if (!worst) return;
    yield {
      rule: "node-range-size",
      path: "network.cidr",
      ...errorIf(worst.vital),
      uses: [...POOL_SIZES, "pools[].maxPods", "pools[].machine", "network.zones", "network.existing"],
      message: `${cidr} has ${worst.room} addresses to give, and it takes ${worst.needs} for ${worst.forWhat}`,
      fix: remedy(cidr, shortestPrefix, shortOf),
    };
  },
);

const ADDRESSES_A_NODE = 256;
/** The controller manager hands out at most 2^16 node ranges. */
const SHORTEST_PREFIX = 8;

const podRange = rule(
  {
    "pod-range-size":
      "The pod range is too large, or lacks a /24 for each node at the pools' maximum. It is a warning if only a replacement node would lack one",
  },
  function* (spec, { scales, podRangeUses }) {
    const { podCidr } = spec.network;
    const uses = podRangeUses(spec);
    if (!podCidr || !uses) return;
    const path = "network.podCidr";
    if (prefixOf(podCidr) < SHORTEST_PREFIX) {
      const message = `${podCidr} is too large for a pod range`;
      yield { rule: "pod-range-size", path, message, fix: `use a /${SHORTEST_PREFIX} or a smaller range` };
    }
    const nodes = mostNodes(spec, scales);
    const room = Math.floor(size(podCidr) / ADDRESSES_A_NODE);
    if (room > nodes || (room === nodes && !scales)) return;
    const served = room < nodes ? `${room} of the cluster's ${nodes} nodes` : `all ${nodes} nodes, but no replacement`;
    yield {
      rule: "pod-range-size",
      ...errorIf(room < nodes),
      path,
      uses: [...POOL_SIZES, "controlPlane.count", ...uses],
      message: `each node takes a /24 of the pod range, so ${podCidr} serves ${served}`,
      fix: `set network.podCidr to a /${prefixFor((nodes + 1) * ADDRESSES_A_NODE)} or a larger range, or make the pools smaller`,
    };
  },
);

/** kubeadm wants at most 20 bits of addresses, and the tenth address for DNS. */
export const KUBEADM_SERVICE_PREFIXES = [12, 28] as const;

const serviceRange = rule(
  { "service-range": "The service range is too large or too small for the target" },
  function* ({ network: { serviceCidr } }, { servicePrefixes: [shortest, longest] }) {
    const prefix = prefixOf(serviceCidr);
    if (prefix < shortest || prefix > longest) {
      const message = `${serviceCidr} is too ${prefix < shortest ? "large" : "small"} for a service range`;
      yield {
        rule: "service-range",
        path: "network.serviceCidr",
        message,
        fix: `use a range from /${shortest} to /${longest}, or remove the field`,
      };
    }
  },
);

const rangeOverlaps = rule(
  {
    "range-overlap": "The node, pod and service ranges overlap",
    "reserved-range": "A range is loopback, link-local, multicast, or one that the cloud keeps",
    "public-range": "Warning: a range holds addresses of the internet, which the cluster then cannot reach",
  },
  function* ({ network, target }, { keptRanges }) {
    const { podCidr } = network;
    const nodes = { path: "network.cidr", what: "node", range: network.cidr };
    const pods = { path: "network.podCidr", what: "pod", range: podCidr };
    const services = { path: "network.serviceCidr", what: "service", range: network.serviceCidr };
    // Of two ranges the later is blamed, so one that the author is likely to have written goes later.
    const ranges = (podCidr === DEFAULT_POD_CIDR ? [pods, nodes, services] : [nodes, pods, services]).filter(
      (each): each is typeof each & { range: Cidr } => each.range !== undefined,
    );

    for (const [index, { path, what, range }] of ranges.entries()) {
      const free = freeRange(ranges.filter((other) => other.path !== path).map((other) => other.range));
      const fix = `use another range${free ? `, such as ${free}` : ""}`;
      const reserved = [...UNROUTABLE, ...keptRanges].find((each) => overlaps(each, range));
      if (reserved) {
        const why = UNROUTABLE.includes(reserved)
          ? "is not for ordinary addresses"
          : `${target.toUpperCase()} keeps for itself`;
        yield { rule: "reserved-range", path, message: `${range} overlaps ${reserved}, which ${why}`, fix };
      } else if (!OFF_THE_INTERNET.some((each) => contains(each, range))) {
        const message = `${range} holds public addresses, and the cluster could not reach those on the internet`;
        yield { rule: "public-range", severity: "warning", path, message, fix: `unless they are yours, ${fix}` };
      }
      for (const other of ranges.slice(0, index).filter((earlier) => overlaps(earlier.range, range))) {
        yield {
          rule: "range-overlap",
          path,
          uses: ["network.existing"],
          message: `the ${what} range ${range} overlaps the ${other.what} range ${other.range}`,
          fix: `${fix}, or change ${other.path}`,
          seeAlso: other.path,
        };
      }
    }
  },
);

export const RANGE_RULES = { nodeRange, podRange, rangeOverlaps, serviceRange };
