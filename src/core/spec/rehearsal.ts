import { DEFINITIONS, definitionOf } from "../../providers/index.ts";
import { overlaps } from "../util/cidr.ts";
import type { Finding } from "../util/error.ts";
import { freeRange, project, withDefaults } from "./defaults.ts";
import { NEED_A_CLOUD } from "./fields/addons.ts";
import { rehearsalName } from "./fields/file.ts";
import type { ClusterFile } from "./load.ts";
import { initialSize, type Pool, type Spec } from "./spec.ts";
import { listOf } from "./words.ts";

const [STAGE] = DEFINITIONS;

/** Two nodes show how pods spread. With many pools, this machine has room for one of each. */
const nodesPerPool = (pools: number) => (pools > 3 ? 1 : 2);

const LEFT_OUT = "left out: ";
const ALWAYS_LEFT_OUT = ["machine types", "disks", "the cloud's network", "access rules"];
const LISTED_FIRST = ["spot capacity", "dns", "identities"];

/** A cloud file as a cluster in containers, under a name of its own. Any other is its own rehearsal. */
export function rehearsalOf(file: ClusterFile): ClusterFile {
  const { spec, locator } = file;
  if ((spec ?? locator)?.target === STAGE.name) return file;
  return {
    ...file,
    spec: spec && rehearse(spec),
    locator: locator && {
      name: rehearsalName(locator.name),
      id: locator.id,
      target: STAGE.name,
      protect: false,
      rehearsal: { of: locator.target, differences: [] },
    },
    locate: (finding, underline) => file.locate(forRehearsal(finding), underline),
  };
}

/** Taken at its word, a fix such as `slipway destroy` would reach the cluster in the cloud. */
const forRehearsal = (finding: Finding): Finding => ({
  ...finding,
  fix: finding.fix.replace(/`slipway (?!init)([a-z]+)\b(?! --local)/g, "`slipway $1 --local"),
});

/** Each field meets the fate that it declares. What is not kept has the default of the target that rehearses. */
function rehearse(spec: Spec) {
  const defaults = withDefaults(STAGE.fields, { pools: spec.pools.map(() => ({})) });
  const leftOut = new Set<string>();
  const kept = project(
    definitionOf(spec).fields.root,
    spec,
    ({ rehearsal = "" }, value, section) => {
      if (typeof rehearsal === "function") return value !== undefined && [rehearsal(value as never, section as never)];
      const isUsed = typeof value === "object" ? Object.keys(value ?? {}).length > 0 : value;
      if (isUsed && rehearsal.startsWith(LEFT_OUT)) leftOut.add(rehearsal.slice(LEFT_OUT.length));
      return rehearsal === "kept" && value !== undefined && [value];
    },
    defaults,
  ) as unknown as typeof defaults;

  const { podCidr, serviceCidr } = kept.network;
  if (overlaps(podCidr, serviceCidr)) kept.network.podCidr = freeRange([serviceCidr]) ?? podCidr;
  const pools = spec.pools.map((pool, index) => {
    // Also of a pool that starts empty, or nothing could be tried on its labels and taints.
    const size = Math.min(Math.max(initialSize(pool), 1), nodesPerPool(spec.pools.length), pool.max);
    return { ...(kept.pools[index] as (typeof kept.pools)[number]), min: size, max: size };
  });
  const { usual } = definitionOf(spec).checks.limits.versions;
  const rehearsal = { of: spec.target, differences: [...differences(spec, pools, leftOut)] };
  return { ...kept, pools, rehearsal: { ...rehearsal, ...(usual && { version: usual }) } };
}

function* differences(spec: Spec, pools: Pool[], leftOut: Set<string>): Iterable<string> {
  if (spec.controlPlane && spec.controlPlane.count > 1) {
    yield `scaled down: the control plane has 1 node instead of ${spec.controlPlane.count}`;
  }
  for (const [index, pool] of (spec.pools as (Pool & { os?: string })[]).entries()) {
    const { min: size, preBootstrap, kubelet = {} } = pools[index] as Pool;
    const start = initialSize(pool);
    const has = `the pool ${pool.name} has ${size} node${size === 1 ? "" : "s"} instead of ${start}`;
    if (size !== start) yield `scaled ${size < start ? "down" : "up"}: ${has}`;
    if (pool.os === "windows") yield `left out: Windows; the pool ${pool.name} runs Linux`;
    const unused = Object.keys(pool.kubelet ?? {}).filter((name) => !(name in kubelet));
    if (unused.length > 0) yield `left out: ${listOf(unused, "and")} of the pool ${pool.name}, as its machines differ`;
    if (pool.preBootstrap && !preBootstrap) {
      yield `left out: the preBootstrap of the pool ${pool.name}, which is for ${pool.os}, while these nodes run Debian`;
    }
  }
  for (const { kind, name } of spec.addons) {
    if (kind === "provided" || (kind === "builtIn" && NEED_A_CLOUD.includes(name))) {
      yield `left out: the add-on ${name}, which needs a cloud`;
    }
  }
  const all = new Set([...ALWAYS_LEFT_OUT, ...LISTED_FIRST.filter((what) => leftOut.has(what)), ...leftOut]);
  yield LEFT_OUT + listOf([...all], "and");
}
