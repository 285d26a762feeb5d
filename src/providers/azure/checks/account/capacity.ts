import type { Machine } from "../../../../core/catalog/table.ts";
import { coming, orLessSurge } from "../../../../core/checks/account.ts";
import { liveOf } from "../../../../core/engine/observe.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { type Counts, firstCount, type Replacement } from "../../../../core/surge/replacement.ts";
import { sum } from "../../../../core/util/collections.ts";
import { supportPlanOf } from "../../aks/graph/cluster.ts";
import { whyNotOffered } from "../../aks/resolve/versions.ts";
import { azureSize } from "../../catalog/index.ts";
import { isConfidential, retirementOf } from "../../catalog/series.ts";
import type { Azure } from "../../client/azure.ts";
import { unlessStatus } from "../../client/errors.ts";
import { coreQuotas, type Demand, generalSizes, sizesIn, sizesWithRoom } from "../../client/sizes.ts";
import { cluster } from "../../kinds/cluster.ts";
import { type PoolProps, pool } from "../../kinds/pool.ts";
import { type AzureRule, growingPools } from "./rule.ts";

export const versionOffered: AzureRule = {
  id: "version-not-offered",
  description: "AKS does not offer the version in the region",
  looksAt: "the versions of AKS",
  async *check({ client, spec, diff }) {
    if (!spec.version || coming(diff, cluster).length === 0) return;
    const problem = await whyNotOffered(client, spec.version, supportPlanOf(spec));
    if (problem) yield problem;
  },
};

/** Up to three sizes that have room for the demand, and could take its work: with as many cores, or else with fewer. */
async function alternatives(azure: Azure, demand: Demand, beside: Demand[] = []) {
  const [sizes, shortagesFor] = await Promise.all([sizesIn(azure), coreQuotas(azure).catch(unlessStatus(403))]);
  const { vmSize = "" } = demand;
  const own = azureSize(vmSize);
  const cores = own?.vcpus ?? sizes.get(vmSize.toLowerCase())?.cores ?? 4;
  const isAlike = (other?: Machine) =>
    other?.vcpus === cores &&
    other.architecture === own?.architecture &&
    other.gpu === own.gpu &&
    (own.gpu || other.memoryMiB === own.memoryMiB) &&
    !other.burstable &&
    !retirementOf(other.name) &&
    !isConfidential(other.name);
  const similar = [...sizes.values()].map(({ name }) => name).filter((name) => isAlike(azureSize(name)));
  const isGeneral = !own || (own.architecture === "x86_64" && /^Standard_(A|B|DS?)\d/.test(own.name));
  const general = isGeneral ? generalSizes(cores) : [];
  const smaller = isGeneral ? [32, 16, 8, 4, 2].filter((each) => each < cores).map(generalSizes) : [];
  const withRoom = [[...new Set([...general, ...similar])], ...smaller].map((names) =>
    sizesWithRoom(names, { sizes, shortagesFor }, demand, beside),
  );
  return withRoom.find((names) => names.length > 0)?.slice(0, 3) ?? [];
}

export const sizeOffered: AzureRule = {
  id: "azure-size",
  description: "The subscription may not use a pool's machine in the region, or in one of its zones",
  looksAt: "the machine sizes",
  needsLookUps: true,
  async *check({ client, spec, diff }) {
    const pools = coming(diff, pool);
    if (pools.length === 0) return;
    const sizes = await sizesIn(client);
    // That tells nothing of any size, as before Microsoft.Compute is registered.
    if (sizes.size === 0) return;
    for (const { name, props, sources } of pools) {
      const size = sizes.get(props.vmSize.toLowerCase());
      if (!size || size.barred) {
        const others = await alternatives(client, {
          vmSize: props.vmSize,
          spot: props.scaleSetPriority === "Spot",
          nodes: props.count,
        });
        yield {
          path: sources.vmSize,
          message: size
            ? `this subscription may not use ${size.name} in ${spec.region} (${size.barred})`
            : `Azure does not offer ${props.vmSize} in ${spec.region}`,
          fix: `use ${others.length > 0 ? listOf(others, "or") : "another size"}; \`az vm list-skus --location ${spec.region}\` lists them all`,
        };
        continue;
      }
      const lacking = props.availabilityZones?.filter((zone) => !size.zones.includes(zone)) ?? [];
      const isOwn = spec.pools.some((each) => each.name === name && each.zones);
      const asked = isOwn || typeof spec.network.zones !== "number" ? 0 : spec.network.zones;
      if (lacking.length === 0 && size.zones.length >= asked) continue;
      yield {
        path: isOwn ? sources.availabilityZones : "network.zones",
        message: `this subscription cannot run ${size.name} in ${lacking.length > 0 ? `zone ${listOf(lacking, "or")}` : `${asked} zones`} of ${spec.region}`,
        fix:
          size.zones.length > 0
            ? `give the pool ${name} the zones ${listOf(size.zones, "and")}, or another machine`
            : "name no zones, or use another machine",
      };
    }
  },
};

type Growing = ReturnType<typeof growingPools>[number];

const hardwareOf = ({ vmSize, scaleSetPriority }: Partial<PoolProps>) => ({
  vmSize,
  spot: scaleSetPriority === "Spot",
});

const demandOf = (each: Growing, nodes: number | Counts) => ({
  ...each,
  ...hardwareOf(each.props),
  old: each.old && hardwareOf(each.old),
  nodes,
});

/** By the time that a pool grows, the nodes that it replaced have gone. */
const atMost = ({ roll, addedAtMost }: Growing) =>
  roll ? { ...roll, size: roll.made + addedAtMost, surge: 0 } : addedAtMost;

export const systemPoolSurge: AzureRule = {
  id: "aks-system-surge",
  description: "The only system node is to be replaced with no surge",
  looksAt: "the system pools",
  async *check({ diff, replacements, observed }) {
    const system = liveOf(observed, pool).filter(({ props }) => props.mode === "System");
    for (const { name, roll, sources } of growingPools(diff, replacements)) {
      const isAllThereIs = roll && system.every(({ id }) => roll.old.some((old) => old.id === id));
      if (!isAllThereIs || roll.oldSize > 1 || firstCount(roll) > 0) continue;
      yield {
        path: sources.upgradeSettings,
        message: `the one node of ${name} cannot be removed before its replacement exists, since AKS needs a system node`,
        fix: "give this pool a rollout.surge of 1 and the quota for it, or first add another system pool",
      };
    }
  },
};

export const coreQuota: AzureRule = {
  id: "azure-core-quota",
  description:
    "The region's or a family's core quota has no room for the new nodes or an upgrade's surge. No room for `max` is a warning",
  looksAt: "the core quotas",
  async rooms({ client, diff }) {
    const shortagesFor = await coreQuotas(client);
    const demands = (replacements: Replacement[]) =>
      growingPools(diff, replacements).map((each) => demandOf(each, each.roll ?? each.added));
    return [
      {
        what: "the quota of cores",
        lack: (replacements) => sum(shortagesFor(demands(replacements)).map(({ lack }) => lack)),
      },
    ];
  },
  async *check({ client, diff, replacements }) {
    const pools = growingPools(diff, replacements).filter(({ addedAtMost, surge }) => addedAtMost + surge > 0);
    if (pools.length === 0) return;
    const shortagesFor = await coreQuotas(client);
    type NodesOf = (pool: Growing) => number | Counts;
    const demandsOf = (nodesOf: NodesOf) => pools.map((each) => demandOf(each, nodesOf(each)));
    const shortOf = (nodesOf: NodesOf) => shortagesFor(demandsOf(nodesOf));
    async function withRoom(demand: Demand & Growing, fix: string) {
      // Another machine would replace a pool that runs.
      if (!coming(diff, pool).some(({ name }) => name === demand.name)) return fix;
      const others = await alternatives(
        client,
        demand,
        demandsOf(({ name, roll, added }) => (name === demand.name ? 0 : (roll ?? added))),
      );
      return others.length > 0
        ? `give the pool ${demand.name} ${listOf(others, "or")}, for which there is room; or ${fix}`
        : fix;
    }
    // System pools are upgraded first, and give their surge back before the others start.
    const withSurgeOf = (mode?: string) =>
      shortOf(({ roll, added, surge, props }) => roll ?? added + (props.mode === mode ? surge : 0));
    const waves = [withSurgeOf(), withSurgeOf("System"), withSurgeOf("User")];
    const firstShort = waves.findIndex((shortages) => shortages.length > 0);
    const now = waves[firstShort];
    for (const { words, fix, demand } of now ?? []) {
      yield firstShort > 0
        ? { path: "version", message: `with the surge nodes of ${demand.name}, the upgrade needs ${words}`, fix }
        : {
            path: demand.sources.count,
            message: `the new nodes need ${words}`,
            fix: orLessSurge(await withRoom(demand, fix), [demand.roll]),
          };
    }
    for (const { words, fix, demand } of now ? [] : shortOf(atMost)) {
      yield {
        severity: "warning",
        path: demand.sources.maxCount,
        message: `at their max the pools need ${words}`,
        fix,
      };
    }
  },
};
