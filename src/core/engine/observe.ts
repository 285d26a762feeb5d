import { type Cloud, type Found, type Kind, NOTE_KIND, noteId } from "./kind.ts";
import type { Resource } from "./resource.ts";

export type Live<Props = object, Outputs = object> = Found<Props, Outputs> & { kind: string };

/** The resources of these kinds. Those of a rare one use its note, which so goes last. */
export async function findAll(client: unknown, kinds: readonly Kind[]): Promise<Live[]> {
  const lists = await Promise.all(
    kinds.map(async (kind) =>
      (await kind.find(client)).map((found) => ({
        ...found,
        kind: kind.name,
        ...(kind.rare && { uses: [...(found.uses ?? []), noteId(kind.name)] }),
      })),
    ),
  );
  return lists.flat();
}

const isNoted = ({ name }: Kind, observed: readonly Live[]) => observed.some(({ id }) => id === noteId(name));

/** Everything that the cluster has in the cloud. This is the only state there is. */
export async function observe({ client, kinds }: Cloud): Promise<Live[]> {
  const findWhere = (isWanted: (kind: Kind) => unknown) => findAll(client, kinds.filter(isWanted));
  const notes = findWhere(({ name }) => name === NOTE_KIND);
  const [usual, present, noted] = await Promise.all([
    findWhere(({ name, rare }) => !rare && name !== NOTE_KIND),
    notes,
    notes.then((found) => findWhere((kind) => kind.rare && isNoted(kind, found))),
  ]);
  // A later release may have noted a kind that this one lacks, and will need that note.
  const isKnown = (note: Live) => kinds.some(({ name }) => name === note.name);
  return [...usual, ...present.filter(isKnown), ...noted];
}

/** Adds the rare kinds that a graph wants and no note names. An export makes no notes, and a caller may lack the rights. */
export async function withWanted(
  { client, kinds }: Cloud,
  graph: readonly Resource[],
  observed: readonly Live[],
): Promise<Live[]> {
  const isIn = (all: readonly { kind: string }[], { name }: Kind) => all.some(({ kind }) => kind === name);
  const unseen = kinds.filter((kind) => kind.rare && isIn(graph, kind) && !isIn(observed, kind));
  return [...observed, ...(await findAll(client, unseen))];
}

/** These resources as they are now, less those that have gone. */
export async function refresh(cloud: Cloud, known: readonly Live[]): Promise<Live[]> {
  const kinds = cloud.kinds.filter(({ name }) => known.some(({ kind }) => kind === name));
  return (await findAll(cloud.client, kinds)).filter((live) => known.some(({ id }) => id === live.id));
}

/** Whether an export has handed any of these to another tool. */
export const isExported = (found: readonly Found[]): boolean => found.some(({ managedBy }) => managedBy);

export function liveOf<Client, Props, Outputs>(
  observed: readonly Live[],
  kind: Kind<Client, Props, Outputs>,
): Live<Props, Outputs>[] {
  return observed.filter((live) => live.kind === kind.name) as Live<Props, Outputs>[];
}
