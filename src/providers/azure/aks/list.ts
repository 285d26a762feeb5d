import { CLUSTER_TAG, RESOURCE_TAG } from "../../../core/engine/tags.ts";
import type { Listed, Sought } from "../../../core/target.ts";
import { failure } from "../../../core/util/error.ts";
import type { Run } from "../../../core/util/events.ts";
import { type ArmResource, list, RESOURCES_API } from "../client/arm.ts";
import { openAzure } from "../client/azure.ts";
import { AKS_API, cluster } from "../kinds/cluster.ts";
import { alike, regionName } from "../kinds/fields.ts";
import { placeOf } from "./resolve/look-ups.ts";

/** It only picks the public cloud to sign in to. */
export const ANY_REGION = "westeurope";

type Managed = ArmResource<{ powerState?: { code?: string }; currentKubernetesVersion?: string }>;

function stateOf({ properties: { provisioningState, powerState } }: Managed): Listed["state"] {
  if (provisioningState === "Succeeded") return powerState?.code === "Stopped" ? "stopped" : "ready";
  return provisioningState === "Failed" || provisioningState === "Canceled" ? "degraded" : "changing";
}

/** Those of the subscription, and the groups that Slipway made for a cluster that is not there. */
export async function listAks({ region, resourceGroup }: Sought, run: Run): Promise<Listed[]> {
  const unplaced = { name: "", target: "aks", protect: false, region: region ?? ANY_REGION } as const;
  const azure = await openAzure({ ...unplaced, azure: { resourceGroup: resourceGroup ?? "" } }, run);
  const scope = resourceGroup ? azure.groupId : `/subscriptions/${azure.subscription}`;
  const [clusters, groups] = await Promise.all([
    list<Managed>(azure, { id: `${scope}/providers/${cluster.type}`, apiVersion: AKS_API }),
    resourceGroup ? [] : list(azure, { id: `${scope}/resourcegroups`, apiVersion: RESOURCES_API }),
  ]);
  function listed({ id, tags, location }: ArmResource, more: Pick<Listed, "state" | "version">): Listed[] {
    const where = { region: regionName(location), resourceGroup: id.split("/")[4] ?? "" };
    const name = tags?.[CLUSTER_TAG];
    if (!name || (region && regionName(region) !== where.region)) return [];
    return [{ name, ...more, ...where, place: placeOf({ ...azure, ...where, group: where.resourceGroup }) }];
  }
  const found = clusters.flatMap((each) =>
    listed(each, { state: stateOf(each), version: each.properties.currentKubernetesVersion }),
  );
  // AKS copies a cluster's tags to the group of its nodes, which it manages.
  const begun = groups
    .filter((group) => group.tags?.[RESOURCE_TAG] && !("managedBy" in group && group.managedBy))
    .flatMap((group) => listed(group, { state: "incomplete" }))
    .filter(
      (each) =>
        !found.some(({ name, resourceGroup }) => name === each.name && alike(resourceGroup, each.resourceGroup)),
    );
  return [...found, ...begun];
}

/** A name alone does not say which group a cluster is in. */
export async function whereIsAks(sought: Sought & { name: string }, run: Run) {
  const named = (await listAks(sought, run)).filter(({ name }) => name === sought.name);
  if (named.length > 1) {
    const message = `there is more than one cluster ${sought.name}`;
    const evidence = named.map(({ place }) => place);
    throw failure({ rule: "ambiguous-cluster", message, evidence, fix: "name its group with --resource-group" });
  }
  const { region = ANY_REGION, resourceGroup } = named[0] ?? sought;
  return { region, azure: { resourceGroup } };
}
