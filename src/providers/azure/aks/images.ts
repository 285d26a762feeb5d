import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { generationsIn, type MachineImage, type Rollable } from "../../../core/plan/node-images.ts";
import { type ArmResource, get } from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { unlessStatus } from "../client/errors.ts";
import { AKS_API } from "../kinds/cluster.ts";
import { type LivePool, pool as poolKind } from "../kinds/pool.ts";
import type { AksSpec } from "./fields.ts";

/** A version ends with its date: as 202501.12.0 or 2023.01.10 on Linux, and as 20348.2966.241218 on Windows. */
const DATES = [/-20(\d\d)\.?(\d\d)\.(\d\d)(?:\.\d+)?$/, /\.(\d\d)(\d\d)(\d\d)$/];

function machineImage(name: unknown): MachineImage | undefined {
  if (typeof name !== "string") return undefined;
  const date = DATES.map((form) => form.exec(name)?.slice(1).join("-")).find(Boolean);
  return { name, builtAt: new Date(`20${date}T00:00:00Z`).toJSON() ?? undefined };
}

const imagesOf = (azure: Azure, { outputs }: LivePool) => ({
  runningImage: async () => machineImage(outputs.settings.nodeImageVersion),
  async newestImage() {
    const address = { id: `${outputs.id}/upgradeProfiles/default`, apiVersion: AKS_API };
    const profile = await get<ArmResource<{ latestNodeImageVersion?: string }>>(azure, address).catch(
      unlessStatus(403),
    );
    return machineImage(profile?.properties.latestNodeImageVersion);
  },
});

const generationOf = ({ props }: LivePool) => props.generation ?? 0;

/** A successor that failed does not count, so that `apply` can go back from it. */
export function generationsOf(namesakes: readonly LivePool[]) {
  const least = Math.min(...namesakes.map(generationOf));
  return generationsIn(
    namesakes.filter((each) => !each.outputs.failure || generationOf(each) === least).map(generationOf),
  );
}

export const rollablePools = (azure: Azure, { pools }: AksSpec, observed: readonly Live[]): Rollable[] =>
  pools.flatMap(({ name }) => {
    const namesakes = liveOf(observed, poolKind).filter((each) => each.name === name);
    const [oldest] = namesakes.toSorted((a, b) => generationOf(a) - generationOf(b));
    return oldest ? { pool: name, ...generationsOf(namesakes), ...imagesOf(azure, oldest) } : [];
  });
