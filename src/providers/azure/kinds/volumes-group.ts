import { batchesOf } from "../../../core/util/collections.ts";
import { quietly, type Work } from "../../../core/util/events.ts";
import { oncePerLook } from "../../../core/util/look.ts";
import { fit } from "../../../core/util/names.ts";
import { atRest, carryOut, get, groupAddress, pathOf, RESOURCES_API, remove } from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { unlessStatus } from "../client/errors.ts";
import { type Member, membersOf, movableTypeOf } from "./node-group.ts";

/** Where kept volumes go. Not the cluster's own group: a move bars all writes to its groups, also to the lock. */
export const volumesGroupOf = ({ group }: Azure): string => fit(`${group}-volumes`, 90);

const addressOf = (azure: Azure) => groupAddress(azure, volumesGroupOf(azure));

/** Few clusters have one. */
export const hasVolumesGroup = oncePerLook(async (azure: Azure) =>
  Boolean(await get(azure, addressOf(azure)).catch(unlessStatus(403))),
);

/** The cluster's name, region and id. The volumes group has it too, if Slipway made that. */
const KEPT_FOR_TAG = "slipway-kept-for";
/** Azure's own id of the cluster, which tells it from a later one that the same file makes. */
const KEPT_FROM_TAG = "slipway-kept-from";

/** The file's `id`, and Azure's for a cluster that exists. */
export interface Owner {
  id?: string;
  uid?: string;
}

const markOf = ({ cluster, region }: Azure, { id }: Owner) => [cluster, region, id ?? []].flat().join(" ");

export const isFrom = ({ tags }: Member, { uid }: Owner): boolean => uid !== undefined && tags?.[KEPT_FROM_TAG] === uid;

export const isAttached = ({ properties }: Member): boolean => properties?.diskState === "Attached";

export const isInUse = (member: Member): boolean =>
  isAttached(member) || Boolean(member.properties?.ipConfiguration ?? member.properties?.natGateway);

/**
 * What this cluster's destroy has moved and nothing has used since, and whether the group is then of no more use.
 * A move that a killed run began is waited for. A caller who may not look finds no group.
 */
export async function readVolumesGroup(
  azure: Azure,
  owner: Owner,
  work = quietly(azure.run),
): Promise<{ kept: Member[]; holdsNoMore: boolean } | undefined> {
  const group = await atRest(azure, addressOf(azure), work).catch(unlessStatus(403));
  const all = group && (await membersOf(azure, volumesGroupOf(azure)).catch(unlessStatus(403)));
  if (!all) return undefined;
  const mark = markOf(azure, owner);
  const kept = all.filter((each) => (each.tags?.[KEPT_FOR_TAG] === mark || isFrom(each, owner)) && !isInUse(each));
  const madeFor = group.tags?.[KEPT_FOR_TAG];
  const isOurs = kept.length > 0 ? madeFor !== undefined : madeFor === mark;
  return { kept, holdsNoMore: isOurs && kept.length === all.length };
}

/** Makes the volumes group, and marks these as the cluster's. It comes before the move, so nothing arrives there unmarked. */
export async function prepareToKeep(azure: Azure, members: Member[], owner: Owner): Promise<void> {
  const tags = { [KEPT_FOR_TAG]: markOf(azure, owner) };
  if (!(await get(azure, addressOf(azure)))) {
    const body = { location: azure.region, tags: { ...azure.tags, ...tags } };
    await azure.send("PUT", pathOf(addressOf(azure)), { body });
  }
  const body = { operation: "Merge", properties: { tags: { ...tags, [KEPT_FROM_TAG]: owner.uid } } };
  for (const member of members) {
    if (member.tags?.[KEPT_FOR_TAG] === tags[KEPT_FOR_TAG] && isFrom(member, owner)) continue;
    const id = `${member.id}/providers/Microsoft.Resources/tags/default`;
    await azure.send("PATCH", pathOf({ id, apiVersion: RESOURCES_API }), { body });
  }
}

/** As many as one move takes. */
const MOST_IN_A_MOVE = 800;

export async function move(azure: Azure, members: Member[], from: string, to: string, work: Work): Promise<void> {
  const address = groupAddress(azure, from, "/moveResources");
  for (const batch of batchesOf(members, MOST_IN_A_MOVE)) {
    const body = { resources: batch.map(({ id }) => id), targetResourceGroup: groupAddress(azure, to).id };
    await carryOut(azure, "POST", address, { body }, work);
  }
}

/** Deletes those that were agreed to, and the volumes group if that was too and it is still empty. */
export async function deleteKept(
  azure: Azure,
  agreed: { kept: Member[]; holdsNoMore: boolean },
  work: Work,
): Promise<void> {
  const deletions = agreed.kept.map((each) =>
    remove(azure, { id: each.id, apiVersion: movableTypeOf(each)?.apiVersion ?? RESOURCES_API }, work),
  );
  await Promise.all(deletions);
  if (agreed.holdsNoMore && (await membersOf(azure, volumesGroupOf(azure))).length === 0)
    await remove(azure, addressOf(azure), work);
}
