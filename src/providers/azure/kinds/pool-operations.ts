import type { GroupOperations } from "../../../core/engine/group.ts";
import type { Found } from "../../../core/engine/kind.ts";
import { dropped } from "../../../core/engine/tags.ts";
import type { Work } from "../../../core/util/events.ts";
import { carryOut, list } from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { AKS_API, whenIdle } from "./cluster.ts";
import type { PoolSettings } from "./cluster-props.ts";
import type { AzureKind } from "./kind.ts";

// What a roll and a shrink do to a pool.

export const NO_AUTOSCALER = { enableAutoScaling: false, minCount: null, maxCount: null };

/** As a node's label names a zone. */
export const zoneLabel = ({ region }: Azure, zone: string): string => `${region}-${zone}`;

const below = ({ outputs }: Found<object, { id: string }>, path: string) => ({
  id: `${outputs.id}/${path}`,
  apiVersion: AKS_API,
});

/** `plain` writes just what it is told has changed, and `update` takes the steps that AKS demands for a resize. */
export function poolOperations<Props extends PoolSettings, Outputs extends { size: number }>(
  plain: AzureKind<Props, Outputs> & Required<Pick<AzureKind<Props, Outputs>, "update" | "ready">>,
  update: typeof plain.update,
): GroupOperations<Azure, Props, Parameters<typeof update>[1]> {
  type Pool = Parameters<typeof update>[1];

  /** Changes these properties, and leaves all else as the pool has it. */
  function write(azure: Azure, pool: Pool, changes: object, work: Work) {
    const { tags: all = {}, nodeTaints = [] }: Partial<PoolSettings> = pool.props;
    const tags = Object.fromEntries(dropped({}, all).map((key) => [key, all[key]]));
    const props = { ...pool.props, nodeTaints, tags, ...changes } as Props;
    // In live properties this holds the whole pool, and not what a file passes.
    Reflect.deleteProperty(props, "passed");
    return plain.update(azure, pool, props, { ...work, changed: Object.keys(changes) });
  }

  async function withoutAutoscaler(azure: Azure, found: Pool, work: Work) {
    const pool = await plain.ready(azure, found, work);
    return pool.props.enableAutoScaling ? write(azure, pool, NO_AUTOSCALER, work) : pool;
  }

  const machines = async (azure: Azure, pool: Pool) =>
    (await list<{ name: string; zones?: string[] }>(azure, below(pool, "machines"))).map(({ name, zones }) => ({
      id: name,
      zone: zones?.[0] && zoneLabel(azure, zones[0]),
    }));

  return {
    sizeOf: ({ outputs }) => outputs.size,
    machines,
    held(props, count, size) {
      if (count >= size) return { ...props, count, ...(props.enableAutoScaling && { minCount: count }) };
      // AKS takes a count only with its autoscaler off, and a system pool needs a node.
      const mode = count === 0 ? "User" : props.mode;
      return { ...props, count, mode, enableAutoScaling: false, minCount: undefined, maxCount: undefined };
    },
    async grow(azure, found, { count, mode }, work) {
      let pool = await withoutAutoscaler(azure, found, work);
      if (pool.outputs.size < count) pool = await write(azure, pool, { count }, work);
      if (pool.props.mode !== mode) await write(azure, pool, { mode }, work);
    },
    async freeze(azure, found, work) {
      // Sending a Failed pool again would retry whatever failed.
      if (found.props.enableAutoScaling && !found.outputs.failure) await withoutAutoscaler(azure, found, work);
    },
    async remove(azure, found, ids, work) {
      const present = (await machines(azure, found)).map(({ id }) => id);
      const machineNames = present.filter((name) => ids.includes(name));
      if (machineNames.length === 0) return;
      // A system pool's last machine can go only with the pool.
      if (machineNames.length === present.length) return plain.delete(azure, found, work);
      await whenIdle(azure, work, { poolsToo: false });
      await plain.ready(azure, found, work);
      await carryOut(azure, "POST", below(found, "deleteMachines"), { body: { machineNames } }, work);
    },
    /** AKS picks the nodes that go, and drains them. */
    async shrink(azure, found, _ids, props, work) {
      await update(azure, found, props as Props, { ...work, changed: [] });
    },
  };
}
