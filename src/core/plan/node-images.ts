import type { Spec } from "../spec/spec.ts";
import { caught, type Finding, SlipwayError } from "../util/error.ts";

// A roll raises a pool's generation, which its target keeps beside what else only a new node can take. From the first
// write on, the roll is then an ordinary replacement, which any later run continues.

export interface MachineImage {
  name: string;
  /** In ISO 8601. Absent if the cloud no longer tells. */
  builtAt?: string;
}

/** The control planes or a pool, as `roll` sees them. */
export interface Rollable {
  pool: string;
  /** The highest that is on record. */
  generation: number;
  /** Whether some of its nodes are of an earlier one. */
  isRolling: boolean;
  /** The field of the file that names its image, if one does. */
  pinnedBy?: string;
  /** Its nodes are containers, whose image ages without a newer one coming out. */
  isContainer?: boolean;
  /** What its nodes boot. */
  runningImage(): Promise<MachineImage | undefined>;
  /** What a new pool's nodes would boot. */
  newestImage(): Promise<MachineImage | undefined>;
}

/** From the generations that a pool's resources carry. */
export function generationsIn(all: readonly number[]): Pick<Rollable, "generation" | "isRolling"> {
  const generation = Math.max(0, ...all);
  return { generation, isRolling: all.some((each) => each < generation) };
}

export interface ImageStatus extends MachineImage {
  pool: string;
  ageDays?: number;
  /** The newer image that is out. Null if none is, and absent if that is not known. */
  newer?: string | null;
}

const DAY_MS = 86_400_000;

export async function imageStatusOf({ pool, runningImage, newestImage }: Rollable): Promise<ImageStatus | undefined> {
  const [running, newest] = await Promise.all([runningImage(), newestImage()]);
  if (!running) return undefined;
  // A maker may withdraw a release, and name an older one again.
  const isNewer =
    newest?.name !== running.name && !((newest?.builtAt ?? "") < (running.builtAt ?? "") && newest?.builtAt);
  return {
    pool,
    ...running,
    ...(running.builtAt && { ageDays: Math.max(0, Math.floor((Date.now() - Date.parse(running.builtAt)) / DAY_MS)) }),
    ...(newest && { newer: isNewer ? newest.name : null }),
  };
}

/** A pool whose image cannot be looked up is left out. */
export async function imageStatuses(pools: readonly Rollable[] = []): Promise<ImageStatus[]> {
  const looks = await Promise.all(pools.map((each) => imageStatusOf(each).catch(caught(SlipwayError))));
  return looks.flatMap((look) => (look && !(look instanceof SlipwayError) ? look : []));
}

const MOST_DAYS = 60;

export async function oldImages(all: readonly Rollable[] = []): Promise<Finding[]> {
  // Most images are young, and then nobody needs to know of a newer one.
  const ages = await imageStatuses(all.map((each) => ({ ...each, newestImage: async () => undefined })));
  const isOld = ({ pool }: Rollable) => ages.some((each) => each.pool === pool && (each.ageDays ?? 0) > MOST_DAYS);
  const statuses = await imageStatuses(all.filter(isOld));
  return statuses.flatMap(({ pool, name, ageDays = 0, newer }): Finding[] => {
    const { pinnedBy, isContainer } = all.find((each) => each.pool === pool) ?? {};
    if (isContainer && !newer) return [];
    const unpinned =
      newer === null
        ? "its maker has published no newer one, so move to a later version or another os"
        : `run \`slipway roll ${pool}\``;
    return [
      {
        rule: "image-old",
        severity: "warning",
        path: pinnedBy,
        message: `the nodes of ${pool} run ${name}, which is ${ageDays} days old and lacks the security fixes since`,
        fix: pinnedBy ? "name a newer image" : unpinned,
      },
    ];
  });
}

/** The generation that a pool's nodes are to have: the one on record, unless `roll` asks for a later one. */
export const generationFor = ({ generations }: Spec, pool: string, recorded: { generation: number }): number =>
  Math.max(generations?.get(pool) ?? 0, recorded.generation);

export const WHY_ROLLED = "it is rolled, for the newest image";
