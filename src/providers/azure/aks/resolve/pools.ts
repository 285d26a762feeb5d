import type { Shrink } from "../../../../core/driver.ts";
import type { Intent } from "../../../../core/engine/diff.ts";
import { isExported, type Live, liveOf } from "../../../../core/engine/observe.ts";
import { POOL_LABEL } from "../../../../core/kube/nodes.ts";
import { generationFor } from "../../../../core/plan/node-images.ts";
import { type Likeness, type RunningSize, renames, sizingOf } from "../../../../core/plan/pool-size.ts";
import { compareVersions } from "../../../../core/plan/upgrade-route.ts";
import { initialSize } from "../../../../core/spec/spec.ts";
import { groupsOfPool, sizingOnRecord } from "../../../../core/surge/record.ts";
import type { Finding } from "../../../../core/util/error.ts";
import { azureZonesOf, DEFAULT_MAX_PODS } from "../../catalog/index.ts";
import type { Azure } from "../../client/azure.ts";
import { unlessStatus } from "../../client/errors.ts";
import { sizesIn } from "../../client/sizes.ts";
import type { Pin } from "../../kinds/cluster-props.ts";
import { alike } from "../../kinds/fields.ts";
import { inheritedByPool } from "../../kinds/inherited.ts";
import { type LivePool, ownTaints, type PoolProps, pool as poolKind } from "../../kinds/pool.ts";
import type { AksPool, AksSpec } from "../fields.ts";
import { autoscales, type PoolFacts, pinsOf, zonesFor } from "../graph/facts.ts";
import { azureTaint, osOf, SYSTEMS } from "../graph/pools.ts";
import { generationsOf } from "../images.ts";
import { adoptedForm } from "./kept.ts";

/** A caller with a role on the group alone may not list the subscription's sizes. */
async function zonesOffering(azure: Azure, machine: string): Promise<string[]> {
  const sizes = await sizesIn(azure).catch(unlessStatus(403));
  return sizes?.get(machine.toLowerCase())?.zones ?? azureZonesOf(azure.region) ?? [];
}

/** A resize switches AKS's autoscaler off for a while, so a record counts also where there is no range. */
function runningSize({ props, outputs: { size } }: LivePool): RunningSize {
  const { enableAutoScaling, minCount: min = 0, maxCount: max = Infinity, desiredOnRecord } = props;
  return enableAutoScaling || desiredOnRecord ? { size, min, max, desiredOnRecord } : { size };
}

function likenessOf(name: string, settings: Partial<PoolProps>): Likeness {
  const { [POOL_LABEL]: _, ...labels } = settings.nodeLabels ?? {};
  const traits = [settings.vmSize?.toLowerCase(), labels, ownTaints(settings.nodeTaints)];
  return { name, traits, zones: settings.availabilityZones };
}

/** For a new pool, the like one that leaves the file. */
function renamedFrom({ pools }: AksSpec, pool: AksPool, observed: readonly Live[]): LivePool[] {
  const running = liveOf(observed, poolKind);
  const coming = pools
    .filter((each) => !running.some(({ name }) => name === each.name))
    .map(({ name, machines: [vmSize], labels, taints, zones }) =>
      likenessOf(name, { vmSize, nodeLabels: labels, nodeTaints: taints.map(azureTaint), availabilityZones: zones }),
    );
  const going = running.filter((each) => !pools.some(({ name }) => name === each.name));
  const old = renames(
    coming,
    going.map(({ name, props }) => likenessOf(name, props)),
  ).get(pool.name);
  return going.filter(({ name }) => name === old);
}

/** Where a pool is to run, and at what size. A replacement starts at the size of what it replaces. */
export async function poolFacts(
  azure: Azure,
  spec: AksSpec,
  pool: AksPool,
  observed: readonly Live[],
): Promise<PoolFacts> {
  const [machine = ""] = pool.machines;
  const namesakes = liveOf(observed, poolKind).filter(({ name }) => name === pool.name);
  const asked = pool.zones ?? spec.network.zones;
  const hasLeftFile = (pin: Pin, { props }: LivePool) =>
    props.pinned?.includes(pin) && !pinsOf(spec, pool).includes(pin);
  const onMachine = namesakes.find((each) => alike(each.props.vmSize, machine) && !hasLeftFile("zones", each));
  const isAdopted = adoptedForm(observed) !== undefined;
  // The disks of a pool that has no zones cannot be attached to a machine in one.
  const isZoneless = isAdopted && namesakes.some(({ props }) => !props.availabilityZones?.length);
  const running = onMachine ? (onMachine.props.availabilityZones ?? []) : isZoneless ? [] : undefined;
  const isSettled = Array.isArray(asked) || (running && asked === undefined);
  const zones = zonesFor(spec, pool, isSettled ? [] : await zonesOffering(azure, machine), running);
  const own = groupsOfPool(pool.name, liveOf(observed, poolKind));
  const present = own.length > 0 ? own : renamedFrom(spec, pool, observed);
  const sizing = autoscales(spec, pool)
    ? (sizingOnRecord(pool, present, runningSize) ?? sizingOf(pool, present.map(runningSize)))
    : { size: initialSize(pool) };
  const wasPublic = namesakes.some((each) => hasLeftFile("public", each));
  const decidesAddresses = wasPublic || pool.subnets === "public";
  const successor = {
    ...SYSTEMS[pool.os],
    vmSize: machine,
    availabilityZones: zones,
    spot: pool.spot,
    decidesAddresses,
    isAdopted,
  };
  // Of two, the one that failed to replace the other has nothing of its own.
  const predecessor = namesakes.find(({ outputs }) => !outputs.failure) ?? namesakes[0];
  const releases = namesakes.flatMap(({ props }) => props.osSKU ?? []);
  return {
    zones,
    ...sizing,
    // An engine that deploys an export keeps its own record.
    ...(isExported(namesakes) && {
      desiredOnRecord: undefined,
      heldRecord: undefined,
      setsSize: false,
    }),
    max: pool.max,
    wasPublic,
    osSKU: isAdopted ? releases.find((osSKU) => osOf(osSKU) === pool.os) : undefined,
    generation: generationFor(spec, pool.name, generationsOf(namesakes)),
    present: present.map(({ id }) => id),
    version: namesakes
      .flatMap(({ props }) => props.nodeVersion ?? [])
      .sort(compareVersions)
      .at(-1),
    isSystem: namesakes.some(({ props }) => props.mode === "System"),
    maxPods: namesakes.some((each) => hasLeftFile("maxPods", each))
      ? DEFAULT_MAX_PODS[spec.azure.networkPlugin]
      : undefined,
    inherited: predecessor && inheritedByPool(predecessor, successor),
  };
}

/** A pool with no note of what the file set keeps what it has, since that may never have been in the file. */
export function keptSettings(spec: AksSpec, observed: readonly Live[]): Finding[] {
  return spec.pools.flatMap((pool, index) => {
    const props = liveOf(observed, poolKind).find(({ name }) => name === pool.name)?.props;
    if (!props || props.pinned) return [];
    const { maxPods, availabilityZones: zones = [] } = props;
    const unusual = {
      maxPods: maxPods !== DEFAULT_MAX_PODS[spec.azure.networkPlugin] && maxPods,
      zones: zones.length > 0 && zones.length < (azureZonesOf(spec.region)?.length ?? 0) && zones,
    };
    return (["maxPods", "zones"] as const)
      .filter((pin) => unusual[pin] && !pinsOf(spec, pool).includes(pin))
      .map((pin) => ({
        rule: "aks-setting-kept",
        severity: "warning",
        path: `pools[${index}]`,
        message: `the pool ${pool.name} keeps its ${pin}, which the file does not give`,
        fix: `add "${pin}: ${JSON.stringify(unusual[pin])}" to the pool, or the value that you want`,
      }));
  });
}

/** For a pool that stays and has too many nodes: the sizes that hold it as it is, and the step that then shrinks it. */
export function shrinkOf(intent: Intent, facts: PoolFacts): { held: PoolFacts; shrink: Shrink } | undefined {
  if (intent.resource.kind !== poolKind.name || intent.action === "create" || intent.action === "replace")
    return undefined;
  const live = intent.live as LivePool;
  const { size } = live.outputs;
  // The count of a busy pool may include an upgrade's surge.
  if (size <= facts.size || live.pending) return undefined;
  // Held at a size that it failed to reach, it would fail again.
  if (live.outputs.failure) return undefined;
  const wanted = intent.resource.props as unknown as PoolProps;
  const changed = [wanted.enableAutoScaling && !facts.setsSize ? "maxCount" : "count"];
  return {
    held: {
      ...facts,
      size,
      setsSize: false,
      desiredOnRecord: facts.heldRecord,
      max: Math.max(size, live.props.maxCount ?? 0),
    },
    // AKS picks the nodes, and drains them.
    shrink: { pool: live.name, from: size, to: facts.size, live, fields: changed, machines: [], props: wanted },
  };
}
