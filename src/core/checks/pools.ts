import type { V1Toleration } from "@kubernetes/client-node";
import { isMap } from "../export/words.ts";
import { tolerates } from "../room/fit.ts";
import { childPath } from "../spec/path.ts";
import type { Spec, Taint } from "../spec/spec.ts";
import { listOf } from "../spec/words.ts";
import type { Objection } from "./limits.ts";
import {
  cloudRule,
  errorIf,
  largestSize,
  nodeKindsOf,
  POOL_SIZES,
  poolsOf,
  type RuleFinding,
  repeats,
  rule,
  withPaths,
} from "./rule.ts";

const poolSizes = rule({ "pool-size": "`min`, `desired` and `max` are out of order" }, function* (spec) {
  for (const [pool, at] of poolsOf(spec)) {
    const { min, max, desired } = pool;
    const clash = (field: string, other: string, message: string, fix: string) => ({
      rule: "pool-size" as const,
      path: `${at}.${field}`,
      seeAlso: `${at}.${other}`,
      message,
      fix,
    });
    if (min > max) {
      yield clash("min", "max", `min is ${min}, above the max of ${max}`, `lower it to ${max}, or raise max`);
    } else if (desired !== undefined && desired < min) {
      yield clash(
        "desired",
        "min",
        `desired is ${desired}, below the min of ${min}`,
        `raise it to ${min}, or lower min`,
      );
    } else if (desired !== undefined && desired > max) {
      yield clash(
        "desired",
        "max",
        `desired is ${desired}, above the max of ${max}`,
        `lower it to ${max}, or raise max`,
      );
    }
  }
});

function* twice<What extends string>(
  what: What,
  names: string[],
  list: string,
  field = "",
): Iterable<RuleFinding<`duplicate-${What}`>> {
  for (const { item, path, first } of repeats(withPaths(names, list), (name) => name)) {
    yield {
      rule: `duplicate-${what}`,
      path: path + field,
      message: `the ${what.replace("service-", "service ")} ${item} is listed twice`,
      fix: "change or remove this one, or the first",
      seeAlso: first + field,
    };
  }
}

const duplicates = rule(
  {
    "duplicate-pool": "Two node pools have the same name",
    "duplicate-add-on": "Two add-ons have the same name",
    "duplicate-taint": "Two taints have the same key and effect",
  },
  function* (spec) {
    const nameOf = ({ name }: { name: string }) => name;
    yield* twice("pool", spec.pools.map(nameOf), "pools", ".name");
    yield* twice("add-on", spec.addons.map(nameOf), "addons", ".name");
    for (const [pool, at] of poolsOf(spec)) {
      // Kubernetes tells taints apart by key and effect, whatever their values.
      const taints = pool.taints.map(({ key, effect }) => `${key}:${effect}`);
      yield* twice("taint", taints, `${at}.taints`);
    }
  },
);

const duplicatesInCloud = cloudRule(
  {
    "duplicate-service-account": "Two identities name the same service account",
    "duplicate-zone": "A zone is listed twice",
    "duplicate-subnet": "A subnet is listed twice",
    "duplicate-machine": "An instance type is listed twice in one pool",
  },
  function* ({ identities = [], network: { zones, existing }, pools }) {
    const accounts = identities.map(({ namespace, serviceAccount }) => `${namespace}/${serviceAccount}`);
    yield* twice("service-account", accounts, "identities", ".serviceAccount");
    if (Array.isArray(zones)) yield* twice("zone", zones, "network.zones");
    yield* twice("subnet", existing?.subnetIds ?? [], "network.existing.subnetIds");
    for (const [pool, at] of withPaths(pools, "pools")) {
      yield* twice("machine", pool.machines, `${at}.machine`);
      yield* twice("zone", pool.zones ?? [], `${at}.zones`);
    }
  },
);

/** The kubelet exits if it is given any other label in Kubernetes' own domains. */
const KUBELET_DOMAINS = /(?:^|\.)(?:kubelet|node)\.kubernetes\.io$/;
export const KUBELET_LABELS = new Set([
  "kubernetes.io/hostname",
  "kubernetes.io/arch",
  "kubernetes.io/os",
  "beta.kubernetes.io/arch",
  "beta.kubernetes.io/os",
  "beta.kubernetes.io/instance-type",
  "node.kubernetes.io/instance-type",
  "topology.kubernetes.io/region",
  "topology.kubernetes.io/zone",
  "failure-domain.beta.kubernetes.io/region",
  "failure-domain.beta.kubernetes.io/zone",
]);

export const domainOf = (key: string): string => key.slice(0, Math.max(key.indexOf("/"), 0));

function objection(key: string, kept: Objection | undefined): Objection | undefined {
  const domain = domainOf(key);
  if (/(?:^|\.)(?:kubernetes|k8s)\.io$/.test(domain) && !KUBELET_DOMAINS.test(domain) && !KUBELET_LABELS.has(key)) {
    return [`a node may not give itself the label ${key}, so it would never join`, true];
  }
  if (domain === "slipway") return [`Slipway keeps the label ${key} for itself`, true];
  if (kept || key !== "kubernetes.io/hostname") return kept;
  return [`${key} tells nodes apart, and this gives all of them the same`, false];
}

const reservedLabels = rule(
  { "reserved-label": "A node label has a key that the kubelet, the cloud or Slipway reserves" },
  function* (spec, { keptLabel }) {
    for (const [pool, at] of [...poolsOf(spec), [undefined, "controlPlane"] as const]) {
      for (const key of Object.keys((pool ?? spec.controlPlane)?.labels ?? {})) {
        const [message, certain = true] = objection(key, pool && keptLabel(key, pool)) ?? [];
        if (!message) continue;
        const name = key.split("/").at(-1);
        yield {
          rule: "reserved-label",
          ...errorIf(certain),
          path: childPath(`${at}.labels`, key),
          uses: [`${at}.managed`, `${at}.spot`],
          underline: "key",
          message,
          fix: key.startsWith("node-role.kubernetes.io/")
            ? `use "role: ${name}", or add this label with kubectl after the node has joined`
            : `use a domain of your own, as in example.com/${name}`,
        };
      }
    }
  },
);

const repels = ({ effect }: Taint): boolean => effect !== "PreferNoSchedule";

/** Those that the file gives CoreDNS, where that is an add-on of the provider's. */
function dnsTolerations({ addons }: Spec): V1Toleration[] {
  const listed = addons.flatMap((addon) =>
    addon.kind === "provided" && addon.name === "coredns" ? addon.values?.tolerations : [],
  );
  return listed.filter(isMap);
}

const roomForSystemPods = rule(
  { "every-pool-tainted": "Warning: pods without a toleration have nowhere to run" },
  function* (spec, { scales, tunesDns, runsPodsWithoutPools }) {
    if (runsPodsWithoutPools?.(spec)) return;
    const running = poolsOf(spec).filter(([pool]) => largestSize(pool, scales) > 0);
    const linux = running.filter(([pool]) => !("os" in pool) || pool.os !== "windows");
    const [first] = linux;
    if (!first || !linux.every(([pool]) => pool.taints.some(repels))) return;
    const admitsDns = ([{ taints }]: typeof first) =>
      taints.filter(repels).every((taint) => dnsTolerations(spec).some((toleration) => tolerates(toleration, taint)));
    const hasDns = linux.some(admitsDns);
    const untuned = spec.addons.filter(
      (addon) => addon.kind === "builtIn" && !JSON.stringify(addon).includes('"tolerations":'),
    );
    if (hasDns && untuned.length === 0) return;
    const toleration = `tolerations: [${first[0].taints.map(({ key }) => `{ key: ${key}, operator: Exists }`).join(", ")}]`;
    const forDns = tunesDns ? `; or add { name: coredns, values: { ${toleration} } } to addons` : "";
    const pending = hasDns
      ? listOf(
          untuned.map(({ name }) => name),
          "and",
        )
      : "add-ons and other pods without a toleration";
    yield {
      rule: "every-pool-tainted",
      severity: "warning",
      path: `${first[1]}.taints`,
      uses: [...POOL_SIZES, "pools[].taints[]"],
      message: `every ${linux.length < running.length ? "Linux " : ""}pool is tainted, so ${pending} will stay pending`,
      fix: hasDns
        ? `write ${toleration} in the values of each`
        : `add a pool without taints, or use the effect PreferNoSchedule on one${forDns}`,
    };
  },
);

/** A /24 less its own address, the gateway and the broadcast address. */
const PODS_IN_A_NODE_RANGE = 253;
const maxPods = rule(
  { "max-pods": "Where Slipway makes the control plane, `maxPods` is more than a node's /24 holds" },
  function* (spec) {
    for (const [{ maxPods = 0 }, at] of spec.controlPlane ? nodeKindsOf(spec) : []) {
      if (maxPods <= PODS_IN_A_NODE_RANGE) continue;
      yield {
        rule: "max-pods",
        path: `${at}.maxPods`,
        message: `a node's /24 of the pod range has addresses for ${PODS_IN_A_NODE_RANGE} pods, not ${maxPods}`,
        fix: `use at most ${PODS_IN_A_NODE_RANGE}, and add nodes for more pods`,
      };
    }
  },
);

/** `at` is the path of what has the disk. */
export function* diskTooSmall(
  { target }: Spec,
  { os, diskGiB }: { os: string; diskGiB: number },
  at: string,
  least = 0,
): Iterable<RuleFinding<"disk-too-small">> {
  if (diskGiB >= least) return;
  yield {
    rule: "disk-too-small",
    path: `${at}.diskGiB`,
    uses: [`${at}.os`, `${at}.image`],
    message: `the ${target.toUpperCase()} image for ${os} takes ${least} GiB, so it does not fit a disk of ${diskGiB}`,
    fix: `use ${least} or more`,
  };
}

const diskSize = cloudRule(
  { "disk-too-small": "A disk is smaller than the image that it is made from" },
  function* (spec, { imageGiB }) {
    for (const [pool, at] of poolsOf(spec)) {
      if (!("image" in pool)) yield* diskTooSmall(spec, pool, at, imageGiB[pool.os]);
    }
  },
);

export const POOL_RULES = {
  diskSize,
  duplicates,
  duplicatesInCloud,
  maxPods,
  poolSizes,
  reservedLabels,
  roomForSystemPods,
};
