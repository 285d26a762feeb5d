import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { definitionOf } from "../../providers/index.ts";
import type { Driver } from "../driver.ts";
import { type Live, observe } from "../engine/observe.ts";
import { ID_TAG, type Tags } from "../engine/tags.ts";
import type { Origin } from "../kube/kubeconfig.ts";
import type { ClusterFile } from "../spec/load.ts";
import type { Locator, Spec } from "../spec/spec.ts";
import { identitiesOf } from "../spec/spec.ts";
import { type Finding, failure, type SlipwayError } from "../util/error.ts";
import { shortHash } from "../util/names.ts";

// What an operation demands of the cluster that it finds.

/**
 * Fails if there is no such cluster, or if it is another file's. Under a lock, `keepLease` is told first, so that no lease
 * stays behind, and a file with an id needs a cluster that has taken it.
 */
export async function observeExisting(
  driver: Driver,
  name: string,
  keepLease?: (something: boolean) => void,
): Promise<Live[]> {
  const observed = await observe(driver.cloud);
  keepLease?.(observed.length > 0);
  (keepLease ? requireOwn : requireSameId)(driver, name, observed);
  if (observed.length > 0) return observed;
  const message = `there is no cluster ${name} in ${driver.place}`;
  throw failure({ rule: "no-cluster", message, fix: "run `slipway apply` first" });
}

/** Another engine has its own state and its own lock, and would undo what Slipway did. */
export function refuseIfExported(observed: readonly Live[]): void {
  const exported = observed.find(({ managedBy }) => managedBy !== undefined);
  if (!exported) return;
  throw failure({
    rule: "managed-elsewhere",
    message: `this cluster is managed by ${exported.managedBy}, says the tag slipway-managed-by on ${exported.kind} ${exported.name}`,
    fix: "change it there; to hand it back, drop it from that tool's state and remove the tag from every resource",
  });
}

// A name finds a cluster. Its id says whether it is the one that the file means.

/** Those of each resource that can have any. In a container runtime they are called labels. */
const tagsIn = (observed: readonly Live<{ tags?: Tags; labels?: Tags }>[]): Tags[] =>
  observed.map(({ props }) => ("tags" in props ? props.tags : props.labels)).filter((tags) => tags !== undefined);

/** One resource is enough, since the run that gave the cluster its id may have been killed. */
export const idOf = (observed: readonly Live[]): string | undefined =>
  tagsIn(observed).find((tags) => tags[ID_TAG])?.[ID_TAG];

export function withId<S extends Spec>(spec: S, id: string | undefined): S {
  const { [ID_TAG]: _, ...tags } = spec.tags;
  return { ...spec, id, tags: id ? { [ID_TAG]: id, ...tags } : tags };
}

/** A rehearsal comes from the same file as its cluster, and orphans nothing. So it has no place among files. */
export function withOrigin(spec: Spec, { path, silentOn = [], lineOf }: ClusterFile): Spec {
  const isOnDisk = existsSync(path) && !path.startsWith("/dev/");
  const file = isOnDisk && !("rehearsal" in spec) ? shortHash(resolve(path), 12) : undefined;
  const machines = ["controlPlane.machine", ...spec.pools.map((_, index) => `pools[${index}].machine`)];
  const methods = identitiesOf(spec).map((_, index) => `identities[${index}].method`);
  const leftOut = ["network.zones", "network.podCidr", "network.serviceCidr", ...machines, ...methods].filter(
    (at) => !lineOf(at),
  );
  return { ...withId(spec, spec.id), origin: { file, silentOn, leftOut } };
}

/** What a kubeconfig entry remembers, so that an edit of the file's name or place can be noticed. */
export const originOf = (spec: Spec): Origin | undefined =>
  "rehearsal" in spec ? undefined : { id: spec.id, file: spec.origin?.file };

/** The error, if the cluster has an id and the file has another or none. */
export function wrongId(
  { id, place, takesAnyId }: Driver,
  name: string,
  observed: readonly Live[],
): SlipwayError | undefined {
  const actual = idOf(observed);
  if (!actual || actual === id || takesAnyId) return undefined;
  return failure({
    rule: "wrong-cluster",
    path: id ? "id" : "name",
    message: `the cluster ${name} in ${place} belongs to another file: it has an id, and this file has ${id ? "another" : "none"}`,
    fix: "for a cluster of your own, choose another name; if that one is yours, `slipway status` tells its id",
  });
}

export function requireSameId(driver: Driver, name: string, observed: readonly Live[]): void {
  const error = wrongId(driver, name, observed);
  if (error) throw error;
}

/** Whether the file has an id, and the cluster is there and has none yet. */
export const isUnclaimed = ({ id }: Driver, observed: readonly Live[]): boolean =>
  id !== undefined && tagsIn(observed).length > 0 && idOf(observed) === undefined;

export const notAdopted = ({ place }: Driver, name: string, evidence?: string[]): Finding => ({
  rule: "not-adopted",
  severity: "error",
  path: "id",
  message: `the cluster ${name} in ${place} has no id, so it may be another file's, and this file would change it`,
  evidence,
  fix: "if it is yours, give it this id with `slipway apply --adopt`; if not, choose another name",
});

/** For what changes a cluster and cannot give it an id. */
export function requireOwn(driver: Driver, name: string, observed: readonly Live[]): void {
  requireSameId(driver, name, observed);
  if (isUnclaimed(driver, observed)) throw failure(notAdopted(driver, name));
}

/** The clusters that the file may have described before an edit of its name or place. If its own exists, only the id counts. */
export async function orphans(
  driver: Driver,
  spec: Locator & Pick<Spec, "origin">,
  exists = false,
): Promise<Finding[]> {
  const { id, context } = driver;
  const { file } = spec.origin ?? {};
  const [withThisId, contexts] = await Promise.all([
    (id && driver.clustersWithId?.(id)) || [],
    exists || spec.rehearsal
      ? []
      : import("../kube/kubeconfig-file.ts").then(({ slipwayContexts }) => slipwayContexts()),
  ]);
  const place = definitionOf(spec).placeInContext;
  const isElsewhere = (name: string) =>
    place && new RegExp(`^slipway-${spec.target}-${spec.name}-${place}$`).test(name);
  const isEarlier = ({ name, origin }: (typeof contexts)[number]) =>
    origin?.id && id ? origin.id === id : (file && origin?.file === file) || isElsewhere(name);
  const inKubeconfig = contexts
    .filter((each) => each.name !== context && isEarlier(each))
    .filter(({ name }) => !withThisId.some((known) => name.startsWith(`slipway-${spec.target}-${known.name}`)));
  return [
    ...withThisId.map(({ name, place }) => `the cluster ${name} in ${place} has this file's id`),
    ...inKubeconfig.map(({ name }) => `your kubeconfig has ${name}, which may have come from this file`),
  ].map((sign) => ({
    rule: "orphaned-cluster",
    severity: "warning",
    path: "name",
    message: `${sign}; the file now describes another cluster, and that one stays as it is`,
    fix: "no edit renames or moves a cluster: put the old name and place back, to keep it or to run `slipway destroy`; for a second cluster, give this file an id of its own",
  }));
}
