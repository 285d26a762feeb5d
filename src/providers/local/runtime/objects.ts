import { CLUSTER_TAG, RESOURCE_TAG } from "../../../core/engine/tags.ts";
import { type Finding, messageOf, SlipwayError } from "../../../core/util/error.ts";
import { KIND_LABEL, type Labels, ownedBy, type Runtime } from "./runtime.ts";

export type ObjectType = "container" | "network" | "volume";

/** One kind of ours, and the runtime's type of object behind it. */
export interface ObjectKind<Description> {
  type: ObjectType;
  name: string;
  labelsOf(description: Description): Labels | null | undefined;
}

const GONE = /no such|not found/i;
const TAKEN = /already (exists|in use|used)/i;

export const idOf = (type: ObjectType, name: string): string => `${type}/${name}`;

export async function namesOf(runtime: Runtime, type: ObjectType, filters: string[] = []): Promise<string[]> {
  const format = type === "container" ? ["--all", "--format", "{{.Names}}"] : ["--format", "{{.Name}}"];
  return (await runtime.run([type, "ls", ...format, ...filters])).split("\n").filter(Boolean);
}

export const inspect = async <Description>(
  runtime: Runtime,
  type: ObjectType,
  names: string[],
): Promise<Description[]> => (names.length === 0 ? [] : JSON.parse(await runtime.run([type, "inspect", ...names])));

async function describeOwned(runtime: Runtime, type: ObjectType, tries = 5): Promise<unknown[]> {
  try {
    return await inspect(runtime, type, await namesOf(runtime, type, ownedBy(runtime)));
  } catch (error) {
    // Something was removed between the two calls.
    if (tries > 1 && GONE.test(messageOf(error))) return describeOwned(runtime, type, tries - 1);
    throw error;
  }
}

/** Kinds of one type are observed at the same moment, and share the listing. */
const listings = new Map<string, Promise<unknown[]>>();

export async function findObjects<Description>(
  runtime: Runtime,
  kind: ObjectKind<Description>,
): Promise<Description[]> {
  const key = `${runtime.program} ${runtime.cluster} ${kind.type}`;
  if (!listings.has(key)) {
    listings.set(key, describeOwned(runtime, kind.type));
    queueMicrotask(() => listings.delete(key));
  }
  const all = (await listings.get(key)) as Description[];
  return all.filter((description) => kind.labelsOf(description)?.[KIND_LABEL] === kind.name);
}

export function labelArguments(runtime: Runtime, kind: string, name: string, labels: Labels): string[] {
  const all = { ...labels, [CLUSTER_TAG]: runtime.cluster, [RESOURCE_TAG]: name, [KIND_LABEL]: kind };
  return Object.entries(all).map(([key, value]) => `--label=${key}=${value}`);
}

/** Runs a command that makes `name`. What a killed run was just making counts as made; anyone else's is a clash. */
export async function createObject<Description>(
  runtime: Runtime,
  kind: ObjectKind<Description>,
  name: string,
  args: string[],
): Promise<Description> {
  const refusal = await runtime.run(args).then(
    () => undefined,
    (error) => (TAKEN.test(messageOf(error)) ? error : Promise.reject(error)),
  );
  const [description] = await inspect<Description>(runtime, kind.type, [name]).catch((error) =>
    Promise.reject(refusal ?? error),
  );
  if (description && kind.labelsOf(description)?.[CLUSTER_TAG] === runtime.cluster) return description;
  throw new SlipwayError([nameClash(runtime, name)]);
}

export const nameClash = ({ program }: Runtime, name: string): Finding => ({
  rule: "name-clash",
  severity: "error",
  path: "name",
  message: `${program} already has something called ${name} that is not this cluster's`,
  fix: `give the cluster another name, or remove ${name}`,
});

export async function removeObject(runtime: Runtime, type: ObjectType, name: string): Promise<void> {
  const atOnce = runtime.program === "podman" ? ["--time", "0"] : [];
  try {
    await runtime.run([type, "rm", ...(type === "container" ? ["--force", "--volumes", ...atOnce] : []), name]);
  } catch (error) {
    if (!GONE.test(messageOf(error))) throw error;
  }
}

const BUSY = /is being used|is in use|associated containers|active endpoints|in progress|state improper|did not die/i;

/** A runtime command that a killed run left behind may hold an object for a moment, and so may a busy host. */
export const retrySeconds = (error: unknown): number => (BUSY.test(messageOf(error)) ? 10 : 0);
