import type { Description } from "../../../../core/adoption/running.ts";
import type { Sought } from "../../../../core/target.ts";
import { failure } from "../../../../core/util/error.ts";
import type { Run } from "../../../../core/util/events.ts";
import { oncePerLook } from "../../../../core/util/look.ts";
import { get, list } from "../../client/arm.ts";
import { type Azure, openAzure } from "../../client/azure.ts";
import { AKS_API, cluster, clusterAddress } from "../../kinds/cluster.ts";
import { alike, regionName } from "../../kinds/fields.ts";
import { ownerOf } from "../../kinds/kind.ts";
import { groupIdIn, groupIn } from "../graph/facts.ts";
import { ANY_REGION } from "../list.ts";
import { describeCluster, type RunningCluster } from "./describe.ts";

/** Whoever owns it. */
export const getCluster = oncePerLook((azure: Azure) => get<RunningCluster>(azure, clusterAddress(azure)));

/** Without a group, the subscription is searched. */
export async function describeAks(
  { name, region, resourceGroup = "" }: Sought & { name: string },
  run: Run,
): Promise<Description> {
  const locator = { name: name.toLowerCase(), target: "aks", protect: false, region: region ?? ANY_REGION } as const;
  const azure = await openAzure({ ...locator, azure: { resourceGroup } }, run);
  const inSubscription = { id: `/subscriptions/${azure.subscription}/providers/${cluster.type}`, apiVersion: AKS_API };
  const all = resourceGroup
    ? [(await getCluster(azure)) ?? []].flat()
    : await list<RunningCluster>(azure, inSubscription);
  const named = all.filter((each) => alike(each.name, name));
  const [found, second] = named.filter(({ location }) => !region || regionName(location) === regionName(region));
  if (!found || second) {
    const place = [resourceGroup && `the group ${resourceGroup}`, region, `the subscription ${azure.subscription}`];
    throw failure({
      rule: second ? "ambiguous-cluster" : "no-cluster",
      message: `there is ${second ? "more than one" : "no"} AKS cluster ${name} in ${place.filter(Boolean).join(", ")}`,
      evidence: named.map(({ id, location }) => `${id} is in ${regionName(location)}`),
      fix: "check --name, --region and --resource-group, and set AZURE_SUBSCRIPTION_ID to the cluster's subscription",
    });
  }
  if (ownerOf(azure, found)) {
    const message = `the cluster ${name} is Slipway's already`;
    throw failure({ rule: "already-adopted", message, fix: "use the cluster file that it was applied from" });
  }
  const placed = { ...azure, group: resourceGroup || groupIn(found.id), groupId: groupIdIn(found.id) };
  return (await describeCluster(placed, found)).description;
}
