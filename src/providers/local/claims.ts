import { posix } from "node:path";
import type { Step, Volumes } from "../../core/driver.ts";
import type { Live } from "../../core/engine/observe.ts";
import { ID_TAG } from "../../core/engine/tags.ts";
import type { PersistentVolume } from "../../core/kube/persistent-volumes.ts";
import { type Finding, SlipwayError } from "../../core/util/error.ts";
import type { Work } from "../../core/util/events.ts";
import { retry } from "../../core/util/wait.ts";
import { CLAIMS_FOLDER } from "./bootstrap/platform.ts";
import { claimsName } from "./graph/index.ts";
import { resourceName } from "./graph/machines.ts";
import { volume, volumeKind } from "./kinds/volume.ts";
import { helperContainer } from "./node-image/builder.ts";
import { anyNodeImage } from "./node-image/image.ts";
import { placeOf, recordedFacts } from "./observed.ts";
import { removeObject, retrySeconds } from "./runtime/objects.ts";
import type { Runtime } from "./runtime/runtime.ts";

/**
 * Runs `find` on the claims' volume, which must exist. A container does it, since Docker's volumes are out of the
 * user's reach and the nodes may be gone. Undefined if there is no image for one.
 */
async function findInClaims(runtime: Runtime, expression: string[]): Promise<string | undefined> {
  const image = await anyNodeImage(runtime);
  if (!image) return undefined;
  return runtime.run([
    ...helperContainer(runtime, "claims").create.map((word) => (word === "create" ? "run" : word)),
    ...["--rm", "--network=none", "--entrypoint=find"],
    ...[`--volume=${claimsName(runtime.cluster)}:${CLAIMS_FOLDER}:ro`, image, CLAIMS_FOLDER, "-mindepth", "1"],
    ...expression,
  ]);
}

/** Whether there is more than claims' empty folders. What cannot be looked at counts as data. */
export async function claimsHoldData(runtime: Runtime): Promise<boolean> {
  const anything = ["(", "-path", `${CLAIMS_FOLDER}/*/*`, "-o", "!", "-type", "d", ")", "-print", "-quit"];
  return (await findInClaims(runtime, anything).catch(() => undefined)) !== "";
}

/** The claim's folder that holds a volume. Undefined for a volume that lies elsewhere. */
export function folderOf({ path = "/" }: PersistentVolume): string | undefined {
  const [folder] = posix.relative(CLAIMS_FOLDER, path).split("/");
  return folder === ".." ? undefined : folder;
}

/** A node makes a missing folder anew when a pod mounts it, so a folder's presence proves nothing without its age. */
export async function foldersSince(runtime: Runtime, time: string): Promise<Set<string>> {
  const births = ["-maxdepth", "1", "-exec", "stat", "--printf", "%W %n\\0", "{}", "+"];
  const entries = [...((await findInClaims(runtime, births)) ?? "").matchAll(/(\d+) ([^\0]+)\0/g)];
  const older = entries.filter(([, born]) => Number(born) * 1000 <= Date.parse(time));
  return new Set(older.map(([, , path = ""]) => posix.basename(path)));
}

/** Labels cannot change, so this empty volume has the id of a cluster that got it after its claims' volume was made. */
const ownerRecord = volumeKind("container.claims-owner");

/** The claims' volume, whether or not a cluster uses it, and the id that it is kept for. */
export async function findClaims(runtime: Runtime) {
  const [volumes, [record]] = await Promise.all([volume.find(runtime), ownerRecord.find(runtime)]);
  const claims = volumes.find(({ name }) => name === claimsName(runtime.cluster));
  return { claims, record, owner: claims && (record ?? claims).props.labels?.[ID_TAG] };
}

/** The error for a file that would take up or delete the claims of a cluster with another id. */
export function foreignClaims({ cluster }: Runtime, owner: string | undefined, id: string | undefined): Finding[] {
  if (owner === undefined || owner === id) return [];
  const message = `the volume ${claimsName(cluster)} holds the claims of a destroyed cluster with the id ${owner}, and this file has ${id ? `the id ${id}` : "no id"}`;
  const fix = `give this cluster another name; or, if that data is yours, set \`id: ${owner}\` to take it up or delete it`;
  return [{ rule: "volumes-of-another-cluster", severity: "error", path: id ? "id" : "name", message, fix }];
}

export async function localVolumes(
  runtime: Runtime,
  observed: readonly Live[],
  fate: "keep" | "delete",
  id: string | undefined,
  takesAnyId = false,
): Promise<Volumes> {
  const { claims, record, owner } = await findClaims(runtime);
  const isInUse = observed.some((live) => live.id === claims?.id);
  const refusals = isInUse || takesAnyId ? [] : foreignClaims(runtime, owner, id);
  if (fate === "delete" && refusals.length > 0) throw new SlipwayError(refusals);

  const recordName = resourceName(runtime.cluster, "claims-owner");
  const clusterId = recordedFacts(observed)?.tags[ID_TAG];
  const recordOwner: Step = {
    action: "mark",
    name: "the claims with the cluster's id",
    async run(work: Work) {
      await removeObject(runtime, "volume", recordName);
      const labels: Record<string, string> = clusterId ? { [ID_TAG]: clusterId } : {};
      await ownerRecord.create(runtime, recordName, { labels }, { ...work, replaces: [] });
    },
  };
  const before = isInUse && owner !== clusterId ? [recordOwner] : [];
  const keptIn = placeOf(runtime);
  const deleting = (...names: string[]): Step[] => {
    const all = record || before.length > 0 ? [...names, recordName] : names;
    const run = async (work: Work) => {
      for (const name of all) await retry(work, retrySeconds, () => removeObject(runtime, "volume", name));
    };
    return all.length > 0 ? [{ action: "delete", name: "the claims' data", risks: ["deletion"], run }] : [];
  };
  if (!claims) return { all: [], keptIn, after: deleting() };

  const listed = { all: [{ kind: volume.name, name: claims.name }], keptIn, resourceIds: [claims.id], before };
  if (fate === "delete") return { ...listed, after: deleting(claims.name) };
  if (refusals.length > 0 || (await claimsHoldData(runtime))) return listed;
  // Empty claims go as one of the cluster's resources, unless a killed run has left only them.
  return { all: [], keptIn, before, after: isInUse ? deleting() : deleting(claims.name) };
}
