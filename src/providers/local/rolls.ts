import { type Live, liveOf } from "../../core/engine/observe.ts";
import { CONTROL_PLANE } from "../../core/kube/nodes.ts";
import { generationsIn, type MachineImage, type Rollable } from "../../core/plan/node-images.ts";
import type { LocalSpec } from "./fields.ts";
import { FACTS_LABEL, type LocalFacts, lastRoll } from "./graph/facts.ts";
import type { NodeProps } from "./kinds/node.ts";
import { node } from "./kinds/node.ts";
import { nodeImageName } from "./node-image/image.ts";
import { poolOf, recordedFacts } from "./observed.ts";
import type { Runtime } from "./runtime/runtime.ts";

/** The image that this release of Slipway builds for the running version. */
const newestImage = (facts: LocalFacts, { artifacts }: LocalSpec) =>
  nodeImageName(artifacts.source ?? facts.source, facts.version);

/** A node carries the facts as they were when it was made. */
export const generationOf = (live: Live<NodeProps>): number =>
  lastRoll(JSON.parse(live.props.labels?.[FACTS_LABEL] ?? "{}"), poolOf(live))?.generation ?? 0;

/** What the rolls that are asked for change in the facts, if they are not on record yet. */
export function rolledFacts(facts: LocalFacts, spec: LocalSpec): Partial<LocalFacts> | undefined {
  const image = newestImage(facts, spec);
  const begun = [...(spec.generations ?? [])]
    .filter(([pool, generation]) => generation > (lastRoll(facts, pool)?.generation ?? 0))
    .map(([pool, generation]) => ({ pool, generation, image }));
  if (begun.length === 0) return undefined;
  const earlier = facts.rolls?.filter(({ pool }) => !lastRoll({ rolls: begun }, pool)) ?? [];
  return { rolls: [...earlier, ...begun], ...(lastRoll({ rolls: begun }, CONTROL_PLANE) && { image }) };
}

async function machineImage(runtime: Runtime, name: string): Promise<MachineImage> {
  // The image may have been removed, or be still to be built.
  const created = await runtime.run(["image", "inspect", "--format", "{{json .Created}}", name]).catch(() => undefined);
  return { name: name.replace(/.*:/, ""), builtAt: created && new Date(JSON.parse(created)).toISOString() };
}

export function localRollable(runtime: Runtime, spec: LocalSpec, observed: readonly Live[]): Rollable[] {
  const facts = recordedFacts(observed);
  if (!facts) return [];
  return [CONTROL_PLANE, ...spec.pools.map(({ name }) => name)].flatMap((pool) => {
    const nodes = liveOf(observed, node).filter((live) => poolOf(live) === pool);
    const [oldest] = nodes.toSorted((a, b) => generationOf(a) - generationOf(b));
    if (!oldest) return [];
    return {
      pool,
      ...generationsIn([...nodes.map(generationOf), lastRoll(facts, pool)?.generation ?? 0]),
      isContainer: true,
      runningImage: () => machineImage(runtime, oldest.props.image ?? ""),
      newestImage: async () => ({ name: newestImage(facts, spec).replace(/.*:/, "") }),
    };
  });
}
