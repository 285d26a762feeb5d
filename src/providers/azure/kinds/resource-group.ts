import { atCreation, DISRUPTS_IF_REMOVED, type Found } from "../../../core/engine/kind.ts";
import { CLUSTER_TAG, RESOURCE_TAG, retagged, stamped, TAGS, type Tags } from "../../../core/engine/tags.ts";
import { FREE } from "../../../core/plan/meters.ts";
import type { Work } from "../../../core/util/events.ts";
import { oncePerLook } from "../../../core/util/look.ts";
import {
  type ArmResource,
  atRest,
  get,
  groupAddress,
  pathOf,
  RESOURCES_API,
  remove,
  resourcesIn,
} from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { azureRetrySeconds } from "../client/errors.ts";
import { recordRegion, refuseOtherRegion } from "../client/region.ts";
import { type AzureKind, idKey, ownerOf } from "./kind.ts";

// The lock lives in the group, so the group is made before the plan is agreed to, and tagged with the cluster's name.
// It counts as a resource of the cluster only while it also has the resource tag.

interface Props {
  location: string;
  tags: Tags;
}

export const getGroup = oncePerLook((azure: Azure) => get(azure, groupAddress(azure, azure.group)));

/** Undefined if it is missing, or was being deleted and now is. */
export const groupAtRest = (azure: Azure, work: Work) => atRest(azure, groupAddress(azure, azure.group), work);

export const wasMadeFor = ({ cluster }: Azure, group: ArmResource): boolean => group.tags?.[CLUSTER_TAG] === cluster;

async function putGroup(azure: Azure, location: string | undefined, tags: Tags): Promise<ArmResource> {
  return (await azure.send("PUT", pathOf(groupAddress(azure, azure.group)), { body: { location, tags } }))
    .body as ArmResource;
}

const unclaimed = ({ [RESOURCE_TAG]: _, ...tags }: Tags): Tags => tags;

export const makeGroup = (azure: Azure) =>
  putGroup(azure, azure.region, unclaimed(stamped(azure, azure.group, azure.tags)));

/** Deletes the group if Slipway made it for this cluster. If it holds anything of anyone else's, returns that instead. */
export async function removeGroup(azure: Azure, work: Work): Promise<ArmResource[]> {
  const group = await groupAtRest(azure, work);
  if (!group || !wasMadeFor(azure, group)) return [];
  const held = await resourcesIn(azure, azure.group);
  const others = held.filter((resource) => !ownerOf(azure, resource));
  if (others.length === 0) await remove(azure, groupAddress(azure, azure.group), work);
  else await putGroup(azure, group.location, unclaimed(group.tags ?? {}));
  return others;
}

const read = ({ id, location, tags }: ArmResource, name: string): Found<Props, { id: string }> => ({
  name,
  id: idKey(id),
  props: { location, tags: tags ?? {} },
  outputs: { id },
});

async function claim(azure: Azure, { location, tags }: Props) {
  await recordRegion(azure);
  const group = await getGroup(azure);
  const all = { ...retagged(tags, group?.tags ?? {}), ...stamped(azure, azure.group, tags) };
  return read(await putGroup(azure, group?.location ?? location, all), azure.group);
}

export const resourceGroup: AzureKind<Props> = {
  name: "azure.resource-group",
  type: "Microsoft.Resources/resourceGroups",
  apiVersion: RESOURCES_API,
  seconds: 2,
  fields: {
    tags: TAGS,
    location: atCreation("it holds only the group's own record, and another region is refused before the plan"),
  },
  usage: FREE,
  risks: DISRUPTS_IF_REMOVED,
  // Every look at the cluster comes through here.
  async find(azure) {
    const group = await getGroup(azure);
    if (group) await refuseOtherRegion(azure, group);
    const owner = group && ownerOf(azure, group);
    return owner ? [{ ...read(group, azure.group), managedBy: owner.managedBy }] : [];
  },
  create: (azure, _name, props) => claim(azure, props),
  update: (azure, _found, props) => claim(azure, props),
  async delete(azure, _found, work) {
    const others = (await removeGroup(azure, work)).map(({ type, name }) => `${type} ${name}`);
    if (others.length === 0) return;
    const finding = {
      rule: "group-kept",
      message: `the resource group ${azure.group} stays, since it holds what Slipway did not make: ${others.join(", ")}`,
      fix: "if those are not needed, delete them and run `slipway destroy` again",
    };
    azure.run.emit({ type: "warning", finding: { ...finding, severity: "warning" } });
  },
  retrySeconds: azureRetrySeconds,
};
