import { failure } from "../util/error.ts";
import { shortHash } from "../util/names.ts";

export type Tags = Record<string, string>;

/** Whose tags they are. */
interface Owner {
  cluster: string;
  target: string;
  region: string;
}

export const CLUSTER_TAG = "slipway-cluster";
export const RESOURCE_TAG = "slipway-resource";
export const TARGET_TAG = "slipway-target";
/** The file's `id`. It travels with the file's own tags, so every resource that takes those has it. */
export const ID_TAG = "slipway-id";
/** On what another tool made and Slipway took over as it was. What replaces it does not have this. */
export const ADOPTED_TAG = "slipway-adopted";
export const MANAGED_BY_TAG = "slipway-managed-by";
/** Short hashes of the keys that Slipway set, so that one taken out of the file goes and other people's stay. */
const RECORD_TAG = "slipway-tags";

/** Whether a property holds tags or is one, such as `machineTags` or `tags.team`. */
export const isAboutTags = (field: string): boolean => /^(?:tags|\w+Tags)\b/.test(field);

const markOf = (key: string) => shortHash(key, 5);

export function withRecord(tags: Tags): Tags {
  const marks = Object.keys(tags).map(markOf).sort();
  return marks.length > 0 ? { ...tags, [RECORD_TAG]: marks.join(" ") } : tags;
}

/** All tags of a new resource. */
export const stamped = ({ cluster, target }: Owner, name: string, tags: Tags): Tags => ({
  ...withRecord(tags),
  [CLUSTER_TAG]: cluster,
  [TARGET_TAG]: target,
  [RESOURCE_TAG]: name,
});

/** Undefined for what is not this cluster's. */
export function ownership(owner: Owner, tags: Tags = {}): { name: string; managedBy?: string } | undefined {
  const { [CLUSTER_TAG]: cluster, [RESOURCE_TAG]: name, [TARGET_TAG]: target = owner.target } = tags;
  if (cluster !== owner.cluster || name === undefined) return undefined;
  if (target === owner.target) return { name, managedBy: tags[MANAGED_BY_TAG] };
  throw failure({
    rule: "name-clash",
    path: "name",
    message: `${owner.region} already has a cluster called ${cluster}, with the target ${target}`,
    fix: `choose another name, or write "target: ${target}" if this is that cluster`,
  });
}

export function dropped(wanted: Tags, live: Tags): string[] {
  const ours = live[RECORD_TAG]?.split(" ") ?? [];
  return Object.keys(live).filter((key) => ours.includes(markOf(key)) && !Object.hasOwn(wanted, key));
}

/** The rule for a property that holds tags. Live tags are undefined where nothing exists to carry them. */
export const TAGS = {
  effect: "update",
  same: (wanted: Tags, live: Tags | undefined) =>
    !live ||
    (dropped(wanted, live).length === 0 && Object.entries(wanted).every(([key, value]) => live[key] === value)),
} as const;

/** The tags that a resource is to have: the wanted ones, and those of `live` that Slipway did not set. */
export function retagged(wanted: Tags, live: Tags): Tags {
  const gone = [...dropped(wanted, live), RECORD_TAG];
  return { ...Object.fromEntries(Object.entries(live).filter(([key]) => !gone.includes(key))), ...withRecord(wanted) };
}
