import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { freeRange } from "../../../../core/spec/defaults.ts";
import { initialSize } from "../../../../core/spec/spec.ts";
import { overlaps } from "../../../../core/util/cidr.ts";
import type { Finding } from "../../../../core/util/error.ts";
import type { Azure } from "../../client/azure.ts";
import { AzureError, unlessStatus } from "../../client/errors.ts";
import { coreQuotas, type Demand, generalSizes, sizesIn, sizesWithRoom } from "../../client/sizes.ts";
import { runningCluster } from "../../kinds/cluster.ts";
import { alike } from "../../kinds/fields.ts";
import { pool as poolKind } from "../../kinds/pool.ts";
import { networkAround, rangesReachedFrom } from "../../kinds/subnet.ts";
import { limits } from "../checks/limits.ts";
import type { AksPool, AksSpec } from "../fields.ts";

// Where the file is silent, a new cluster or pool gets what the subscription can run, and a running one keeps that.

/** A trial subscription has four cores in a region, which two nodes have to share. */
const MACHINES = [...generalSizes(4), ...generalSizes(2)];

const isLeftOut = ({ origin }: AksSpec, path: string) => origin?.leftOut?.includes(path);

const chosen = (path: string, message: string, line: string): Finding => ({
  rule: "default-fitted",
  severity: "warning",
  path,
  message,
  fix: `add "${line}" to keep that value, or write another`,
});

/** `export --import` goes by this warning, since a later export would bring the usual default back. */
const stays = (path: string, field: string, value: string): Finding =>
  chosen(
    path,
    `the file leaves out ${field}, which is ${value} here, because the cluster has that`,
    `${field}: ${value}`,
  );

/** The account's rules report what cannot be read. */
function unlessRefused(error: unknown): undefined {
  if (!(error instanceof AzureError) || error.isPassing) throw error;
}

const demandOf = (pool: AksPool): Demand => ({ vmSize: pool.machines[0], spot: pool.spot, nodes: initialSize(pool) });

async function fitMachines(azure: Azure, spec: AksSpec, observed: readonly Live[], findings: Finding[]) {
  const pools = [...spec.pools];
  const namesakes = ({ name }: AksPool) => liveOf(observed, poolKind).filter((each) => each.name === name);
  const open: number[] = [];
  for (const [index, pool] of pools.entries()) {
    if (!isLeftOut(spec, `pools[${index}].machine`)) continue;
    // Of two, one may be a replacement that failed.
    const running = namesakes(pool).filter(({ outputs }) => !outputs.failure);
    const sizes = (running.length > 0 ? running : namesakes(pool)).map(({ props }) => props.vmSize);
    const kept = MACHINES.find((machine) => sizes.some((size) => alike(size, machine)));
    if (!kept) open.push(index);
    if (!kept || kept === pool.machines[0]) continue;
    pools[index] = { ...pool, machines: [kept] };
    findings.push(stays(`pools[${index}]`, "machine", kept));
  }
  if (open.length === 0) return pools;
  const [sizes, shortagesFor] = await Promise.all([
    sizesIn(azure).catch(unlessRefused),
    coreQuotas(azure).catch(unlessRefused),
  ]);
  if (!sizes) return pools;
  const named = pools.filter((pool, index) => !open.includes(index) && namesakes(pool).length === 0).map(demandOf);
  const choose = (candidates: string[]) => {
    const beside = [...named];
    return open.map((index) => {
      const pool = pools[index] as AksPool;
      const zones = pool.zones ?? spec.network.zones;
      // A pool that starts empty still has to be able to get a node.
      const demand = { ...demandOf(pool), nodes: Math.max(initialSize(pool), Math.min(pool.max, 1)), zones };
      const [machine] = sizesWithRoom(candidates, { sizes, shortagesFor }, demand, beside);
      beside.push({ ...demandOf(pool), vmSize: machine ?? pool.machines[0] });
      return machine;
    });
  };
  // Large machines for the first pools may leave no room for the last.
  const [large, small] = [choose(MACHINES), choose(generalSizes(2))];
  const machines = large.includes(undefined) && !small.includes(undefined) ? small : large;
  for (const [at, index] of open.entries()) {
    const pool = pools[index] as AksPool;
    const [usual = ""] = pool.machines;
    const machine = machines[at] ?? usual;
    if (machine === usual) continue;
    pools[index] = { ...pool, machines: [machine] };
    const message = `the pool ${pool.name} gets ${machine}, and keeps it, since this subscription has no room for ${usual} in ${spec.region}`;
    findings.push(chosen(`pools[${index}]`, message, `machine: ${machine}`));
  }
  return pools;
}

async function fitRanges(azure: Azure, spec: AksSpec, observed: readonly Live[], findings: Finding[]) {
  const network = { ...spec.network };
  const [subnetId] = network.existing?.subnetIds ?? [];
  const open = (["serviceCidr", "podCidr"] as const).filter(
    (field) => network[field] && isLeftOut(spec, `network.${field}`),
  );
  if (!subnetId || open.length === 0) return network;
  const running = runningCluster(observed)?.props;
  const around = running ? undefined : await networkAround(azure, subnetId).catch(unlessStatus(403));
  const taken = around ? rangesReachedFrom(around) : [];
  for (const field of open) {
    const usual = network[field] as string;
    const clash = taken.find((range) => overlaps(range, usual));
    const free = clash && freeRange([...taken, ...limits.keptRanges, network.serviceCidr, network.podCidr]);
    network[field] = running?.[`networkProfile.${field}`] ?? free ?? usual;
    if (running && network[field] !== usual) findings.push(stays(`network.${field}`, field, network[field]));
    if (!free) continue;
    const message = `network.${field} is ${free}, and stays so, since the default overlaps ${clash}, which the subnet reaches`;
    findings.push(chosen(`network.${field}`, message, `${field}: ${free}`));
  }
  return network;
}

export async function fitDefaults(azure: Azure, spec: AksSpec, observed: readonly Live[]) {
  const findings: Finding[] = [];
  const network = await fitRanges(azure, spec, observed, findings);
  const pools = await fitMachines(azure, spec, observed, findings);
  return { spec: { ...spec, network, pools }, findings };
}
