import { CLUSTER_TAG, RESOURCE_TAG } from "../../../core/engine/tags.ts";
import { failure } from "../../../core/util/error.ts";
import { oncePerLook } from "../../../core/util/look.ts";
import { alike, regionName } from "../kinds/fields.ts";
import { type ArmResource, resourcesIn } from "./arm.ts";
import type { Azure } from "./azure.ts";
import { unlessAbsent } from "./errors.ts";
import { readRecord, writeRecord } from "./records.ts";

// An id in Azure has no region in it, so files for two regions find the same resources.

const RECORD = "region";
const recorded = new WeakSet<Azure>();

/** Notes the region beside the lock, since what a killed run leaves may have none of its own. */
export async function recordRegion(azure: Azure): Promise<void> {
  if (recorded.has(azure)) return;
  await writeRecord(azure, RECORD, azure.region).catch(unlessAbsent);
  recorded.add(azure);
}

export const regionRecord = oncePerLook((azure: Azure) => readRecord(azure, RECORD));

/** The lock's zone is global, and a collection rule lies where its workspace does. */
const liesWithCluster = ({ type = "" }: ArmResource) => !/\/(privateDnsZones|dataCollectionRules)$/i.test(type);

async function regionOfCluster(azure: Azure, group: ArmResource): Promise<string | undefined> {
  const record = await regionRecord(azure);
  if (record) return record.text;
  const held = await resourcesIn(azure, azure.group);
  const own = held.filter(({ name, tags }) => tags?.[CLUSTER_TAG] === azure.cluster && alike(tags[RESOURCE_TAG], name));
  // A group that a destroy had to leave to others is no longer the cluster's.
  const isOurs =
    group.tags?.[CLUSTER_TAG] === azure.cluster && (group.tags[RESOURCE_TAG] || own.length === held.length);
  return (own.find(liesWithCluster) ?? (isOurs ? group : undefined))?.location;
}

/** Fails if the cluster in this group, or what is left of it, is not in the file's region. */
export async function refuseOtherRegion(azure: Azure, group: ArmResource): Promise<void> {
  const region = regionName((await regionOfCluster(azure, group)) ?? azure.region);
  if (region === regionName(azure.region)) return;
  throw failure({
    rule: "cannot-change",
    path: "region",
    message: `the cluster ${azure.cluster} in the group ${azure.group} is in ${region}, and this file is for ${azure.region}`,
    fix: `write "region: ${region}" if you mean that cluster; one in ${azure.region} needs another name or azure.resourceGroup`,
  });
}
