import { definitionOf } from "../../providers/index.ts";
import { machineOf, rowOf } from "../catalog/table.ts";
import type { CloudLimits, CloudSpec } from "../checks/limits.ts";
import { type Node, POOL_LABEL } from "../kube/nodes.ts";
import { type Amounts, amounts, quantity } from "../kube/requests.ts";
import type { CloudPool, Pool, Spec } from "../spec/spec.ts";
import type { Place } from "./fit.ts";

/** What a node that does not tell is taken to have. */
const allocatableOf = ({ status }: Node): Amounts =>
  amounts((resource) => (status?.allocatable?.[resource] ? quantity(status.allocatable[resource]) : Infinity));

/** A node that stays, with the labels and taints that the file gives its pool. */
export function placeOn(node: Node, used: Amounts, pool: Pool | undefined): Place {
  const allocatable = allocatableOf(node);
  // Kubernetes' own taints pass, as a cordon or a restart does.
  const lasting = node.spec?.taints?.filter(({ key }) => !key.startsWith("node.kubernetes.io/")) ?? [];
  return {
    count: 1,
    free: amounts((resource) => allocatable[resource] - used[resource]),
    labels: { ...node.metadata.labels, ...pool?.labels },
    taints: pool?.taints ?? lasting,
  };
}

/** What a running node of that type offers, or else all that the machine has, less what Slipway reserves. */
function roomOn(machine: string, pool: Pool, spec: Spec, nodes: readonly Node[]): Omit<Amounts, "pods"> {
  const typeOf = ({ metadata }: Node) => metadata.labels?.["node.kubernetes.io/instance-type"]?.toLowerCase();
  const running = nodes.find((node) => typeOf(node) === machine.toLowerCase());
  const { machines, reserved } = definitionOf(spec).checks.limits as Partial<CloudLimits>;
  if (running && !reserved) return allocatableOf(running);
  const row = machines && rowOf(machines.table, machine);
  const { vcpus, memoryMiB } = row ? machineOf(machine, row) : {};
  const { cpu = `${vcpus}`, memory = `${memoryMiB}Mi` } = running?.status?.capacity ?? {};
  if (!row && !running?.status?.capacity) return { cpu: Infinity, memory: Infinity };
  const size = { cpu: quantity(cpu), memory: quantity(memory) };
  const taken = reserved?.(pool as CloudSpec["pools"][number], size) ?? { cpu: 0, memory: 0 };
  return { cpu: size.cpu - taken.cpu, memory: size.memory - taken.memory };
}

/** Nodes of a pool that are still to be made. In containers, each is like any other. */
export function placeIn(pool: Pool & Partial<CloudPool>, count: number, spec: Spec, nodes: readonly Node[]): Place {
  const rooms = pool.machines?.map((machine) => roomOn(machine, pool, spec, nodes)) ?? nodes.map(allocatableOf);
  return {
    count,
    free: amounts((resource) =>
      resource === "pods" ? (pool.maxPods ?? Infinity) : Math.max(...rooms.map((room) => room[resource])),
    ),
    labels: { ...pool.labels, [POOL_LABEL]: pool.name },
    taints: pool.taints,
    isNew: true,
  };
}
