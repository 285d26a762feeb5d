import type { Resolved, Shrink } from "../../../core/driver.ts";
import { keyOf } from "../../../core/engine/resource.ts";
import { bootedWith, NO_LABELS_OR_TAINTS } from "../../../core/kube/labels-and-taints.ts";
import { POOL_LABEL, poolOf } from "../../../core/kube/nodes.ts";
import { sizingOf } from "../../../core/plan/pool-size.ts";
import { compareVersions, isOlder, type RunningVersions } from "../../../core/plan/upgrade-route.ts";
import { groupsOfPool, sizingOnRecord } from "../../../core/surge/record.ts";
import { surplusOf } from "../../../core/surge/zones.ts";
import type { Aws } from "../client/aws.ts";
import type { AwsPool } from "../fields.ts";
import { CHOICE_TAG, type Choice, groupName, readChoice } from "../graph/facts.ts";
import { type Group, runsOn } from "../groups.ts";
import { generationIn, hashIn, nodeSettingsFrom, versionIn } from "../kinds/autoscaling/machines.ts";
import { machinesIn } from "../kinds/autoscaling/operations.ts";

const runningSize = ({ props }: Group) => ({ ...props, size: props.desired ?? 0 });

/** The sizes to build with. `current` is the group that stays, and `present` are all that the pool has or takes over from. */
function sizesOf(pool: AwsPool, current: Group | undefined, present: Group[]) {
  const { min, max } = pool;
  const { size, setsSize, desiredOnRecord, heldRecord } =
    sizingOnRecord(pool, present, runningSize) ?? sizingOf(pool, (current ? [current] : present).map(runningSize));
  const desired = setsSize ? size : undefined;
  const running = current?.outputs.instanceIds ?? [];
  if (!current || running.length <= size || (current.props.desired ?? 0) <= size) {
    // The engine that an export was handed to keeps its own record.
    const record = current?.managedBy ? undefined : desiredOnRecord;
    return { size, sizes: { min, max, desired, desiredOnRecord: record, initialSize: size } };
  }

  const shrink: Shrink = {
    ...{ pool: pool.name, from: running.length, to: size, live: current },
    fields: [desired === undefined ? "max" : "desired"],
    machines: machinesIn(current.outputs).filter(({ ending }) => !ending),
    props: { min, max, desired: size, desiredOnRecord },
  };
  const held = { min, max: Math.max(max, current.props.max ?? 0), desiredOnRecord: heldRecord };
  return { size, sizes: { ...held, initialSize: size }, shrink };
}

interface Wanted {
  kind: { name: string };
  nodeSettings: string;
  /** Groups of another are replaced. */
  generation: number;
  /** Of Kubernetes: what new nodes get, and whether older ones are replaced. Absent if the pool's image decides. */
  version?: { ofNewNodes: string; roll: boolean };
  /** The groups of a like pool that leaves the file as this one comes. */
  renamedFrom?: Group[];
  /** Asked only if the pool needs new nodes. */
  choose(): Promise<Choice>;
}

/** The pools' part of what a cluster runs. */
export const poolVersions = (cluster: string, pools: readonly AwsPool[], groups: Group[]): RunningVersions["pools"] =>
  pools.flatMap(({ name }) =>
    groups
      .filter((group) => group.name === groupName(cluster, name))
      .flatMap((group) => versionIn(group.props.nodeSettings) ?? [])
      .map((version) => ({ name, version })),
  );

/** A pool, fitted to the groups that it has. */
export async function fitPool<Pool extends AwsPool>(aws: Aws, pool: Pool, groups: Group[], wanted: Wanted) {
  const name = groupName(aws.cluster, pool.name);
  const namesakes = groups.filter((group) => group.name === name);
  const { ofNewNodes = "", roll = false } = wanted.version ?? {};
  const versionOf = ({ props }: Group) => versionIn(props.nodeSettings) ?? ofNewNodes;
  const [current] = namesakes
    .filter(({ kind, broken }) => !broken && kind === wanted.kind.name)
    .filter(({ props }) => hashIn(props.nodeSettings) === wanted.nodeSettings)
    .filter(({ props }) => generationIn(props.nodeSettings) === wanted.generation)
    .filter((group) => !(roll && isOlder(versionOf(group), ofNewNodes)))
    .sort((a, b) => compareVersions(versionOf(b), versionOf(a)));
  const version = current ? versionOf(current) : ofNewNodes;
  const nodeSettings = current?.props.nodeSettings ?? nodeSettingsFrom(wanted.nodeSettings, version, wanted.generation);
  const kept = current?.props.tags?.[CHOICE_TAG];
  const choice = kept ? readChoice(kept) : await wanted.choose();
  const present = wanted.renamedFrom ?? groupsOfPool(name, groups);
  const key = keyOf({ kind: wanted.kind.name, name });
  return { pool, current, present, key, choice, version, nodeSettings, ...sizesOf(pool, current, present) };
}

/** The part of `Resolved` that follows from its pools. `groups` are all that the pools have or had. */
export function resolvedPools(
  pools: Awaited<ReturnType<typeof fitPool<AwsPool & { managed?: boolean }>>>[],
  groups: Group[],
): Required<Pick<Resolved, "shrinks" | "pools" | "labelsAndTaintsFor">> {
  const shrinks = pools.flatMap(({ shrink }) => shrink ?? []);
  const leaving = [
    ...groups.flatMap((group) => (pools.some(({ current }) => current === group) ? [] : group.outputs.instanceIds)),
    ...shrinks.flatMap(({ machines, to }) => surplusOf(machines, to)).map(({ id }) => id),
  ];
  return {
    shrinks,
    pools: pools.map(({ pool: { name }, size, key, present, choice: { zones } }) => ({
      ...{ name, size, zones },
      wanted: [key],
      present: present.map(({ id }) => id),
    })),
    labelsAndTaintsFor(node) {
      const { pool } =
        pools.find(({ current }) => runsOn(node, current?.outputs.instanceIds ?? [])) ??
        pools.find(({ pool }) => pool.name === poolOf(node)) ??
        {};
      if (!pool || runsOn(node, leaving)) return undefined;
      // EKS keeps the labels and taints of managed nodes itself.
      if (pool.managed) return { wanted: NO_LABELS_OR_TAINTS, bootedWith: NO_LABELS_OR_TAINTS };
      return {
        wanted: { labels: { ...pool.labels, [POOL_LABEL]: pool.name }, taints: pool.taints },
        bootedWith: bootedWith(node),
      };
    },
  };
}
