import { isDeepStrictEqual } from "node:util";
import { ownerOnAnyCloud } from "../../../../core/adoption/old-owner.ts";
import { howToAdopt, type OldOwner } from "../../../../core/adoption/running.ts";
import type { Adoptable, Driver, Step } from "../../../../core/driver.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { ADOPTED_TAG, stamped, type Tags } from "../../../../core/engine/tags.ts";
import { POOL_LABEL } from "../../../../core/kube/nodes.ts";
import { sizingOf } from "../../../../core/plan/pool-size.ts";
import { type Finding, failure } from "../../../../core/util/error.ts";
import type { Work } from "../../../../core/util/events.ts";
import { retry } from "../../../../core/util/wait.ts";
import { shellWord } from "../../../../kubeadm/bootstrap/shell.ts";
import { type ArmResource, atRest, carryOut, RESOURCES_API } from "../../client/arm.ts";
import type { Azure } from "../../client/azure.ts";
import { azureRetrySeconds, unlessStatus } from "../../client/errors.ts";
import { AKS_API, cluster, clusterAddress, clusterId, whenIdle } from "../../kinds/cluster.ts";
import { noteTags, PROTECT_TAG } from "../../kinds/cluster-props.ts";
import { withoutPoolEchoes } from "../../kinds/echoes.ts";
import { alike, armBody, regionName, valueAt } from "../../kinds/fields.ts";
import { idKey, ownerOf } from "../../kinds/kind.ts";
import { isAzures, ownTaints, pool } from "../../kinds/pool.ts";
import type { AksPool, AksSpec } from "../fields.ts";
import { features } from "../graph/cluster.ts";
import { pinsOf } from "../graph/facts.ts";
import { azureTaint, poolTags } from "../graph/pools.ts";
import { describeCluster } from "./describe.ts";
import { getCluster } from "./find.ts";
import { type RunningPool, whyNotAdoptable } from "./pools.ts";

/** What adoption adds to a resource, by the path of each map in ARM's body. */
type Marks = Record<string, Tags>;

const marked = (resource: object, marks: Marks) =>
  armBody(
    Object.fromEntries(
      Object.entries(marks).map(([path, more]) => [path, { ...Object(valueAt(resource, path)), ...more }]),
    ),
    resource,
  );

/** A client to which these resources seem to have their marks already. */
function seeingMarks(azure: Azure, marksById: Map<string, Marks>): Azure {
  function shown(body: Partial<ArmResource> & { value?: unknown }): object {
    if (Array.isArray(body.value)) return { ...body, value: body.value.map(shown) };
    const marks = marksById.get(idKey(body.id ?? ""));
    return marks ? marked(body, marks) : body;
  }
  return {
    ...azure,
    async send(method, ...rest) {
      const reply = await azure.send(method, ...rest);
      return method === "GET" && reply.body ? { ...reply, body: shown(reply.body) } : reply;
    },
  };
}

const ADOPTED = { [ADOPTED_TAG]: "true" };

function clusterTags(azure: Azure, spec: AksSpec): Tags {
  const protect = spec.protect || Boolean(spec.origin?.silentOn.includes("protect"));
  const kept = { nodeGroup: "", hasCilium: false };
  return {
    ...stamped(azure, spec.name, features({ ...spec, protect }, { kept, earlierFeatures: [] }).tags),
    ...ADOPTED,
  };
}

const poolMarks = (azure: Azure, spec: AksSpec, own: AksPool): Marks => ({
  "properties.tags": {
    ...stamped(azure, own.name, poolTags(spec, own)),
    ...noteTags({
      pinned: pinsOf(spec, own),
      // A `desired` is still to be applied.
      desiredOnRecord: own.desired === undefined ? sizingOf(own, []).desiredOnRecord : undefined,
    }),
    ...ADOPTED,
  },
  nodeLabels: { [POOL_LABEL]: own.name },
});

/** AKS changes a pool's tags and labels on the running nodes. */
async function markPool(azure: Azure, id: string, marks: Marks, work: Work): Promise<void> {
  const address = { id, apiVersion: AKS_API };
  await whenIdle(azure, work, { poolsToo: false });
  const live = await atRest(azure, address, work);
  if (!live) return;
  const body = marked(live, marks);
  if (isDeepStrictEqual(body, live)) return;
  const { eTag } = live.properties;
  const request = { body: armBody(withoutPoolEchoes(false), body), headers: eTag ? { "if-match": eTag } : undefined };
  await carryOut(azure, "PUT", address, request, work);
  await atRest(azure, address, work);
}

/** By the API for tags, which sends none of the cluster's settings. */
async function tagCluster(azure: Azure, tags: Tags, work: Work): Promise<void> {
  await whenIdle(azure, work, { poolsToo: true });
  const address = { id: `${clusterId(azure)}/providers/Microsoft.Resources/tags/default`, apiVersion: RESOURCES_API };
  await carryOut(azure, "PATCH", address, { body: { operation: "Merge", properties: { tags } } }, work);
  await atRest(azure, clusterAddress(azure), work);
}

const adopting = (name: string, details: string[], write: (work: Work) => Promise<void>): Step => ({
  action: "adopt",
  name,
  details,
  run: (work) => retry(work, azureRetrySeconds, () => write(work)),
});

function oldOwnerOf(tags: Tags): OldOwner {
  const owner = ownerOnAnyCloud(tags, ["azurerm_kubernetes_cluster", "azurerm_kubernetes_cluster_node_pool"]);
  const ofTemplates =
    "If Bicep or ARM made it, take it out of the template, and deploy neither in complete mode nor as a stack that deletes.";
  const steps = [
    ...owner.steps,
    ...(owner.tag ? [] : [ofTemplates]),
    "On AKS, `protect` binds only Slipway, and whoever deletes the resource group deletes the cluster.",
  ];
  return { ...owner, steps };
}

const leftRunning = (each: RunningPool): Finding => ({
  rule: "left-running",
  severity: "warning",
  message: `the pool ${each.name} is not adopted, since ${whyNotAdoptable(each) ?? "the file does not list it"}`,
  fix: "it keeps running, and goes with the cluster; upgrade it yourself, or move its pods to a pool of the file and delete it",
});

/** AKS keeps each of these lists whole, so what the file lacks would go. */
function lossesFor(spec: AksSpec, asItRuns: AksSpec, pools: RunningPool[]): string[] {
  const admins = asItRuns.access.admins.filter((group) => !spec.access.admins.some((each) => alike(each, group)));
  const ofPools = pools.flatMap(({ name, properties: { nodeLabels, nodeTaints } }) => {
    const { labels = {}, taints = [] } = spec.pools.find((each) => each.name === name) ?? {};
    const kept = ownTaints(taints.map(azureTaint));
    return [
      ...Object.entries(nodeLabels ?? {})
        .filter(([key, value]) => !isAzures(key) && key !== POOL_LABEL && labels[key] !== value)
        .map(([key, value]) => `the label ${key}=${value}`),
      ...ownTaints(nodeTaints).flatMap((taint) => (kept.includes(taint) ? [] : `the taint ${taint}`)),
    ].map((what) => `take ${what} off the pool ${name}`);
  });
  return [...admins.map((group) => `take ${group} out of access.admins`), ...ofPools];
}

export async function adoptableAks(
  azure: Azure,
  spec: AksSpec,
  driverFor: (azure: Azure) => Driver<AksSpec>,
): Promise<Adoptable<AksSpec> | undefined> {
  // A refusal by Azure is reported later, and so is a namesake in another region.
  const found = await getCluster(azure).catch(unlessStatus(403));
  if (!found || ownerOf(azure, found) || regionName(found.location) !== regionName(azure.region)) return undefined;
  const { description, pools } = await describeCluster(azure, found);
  const taken = pools.flatMap((each) => {
    const own = spec.pools.find(({ name }) => name === each.name);
    return own && !whyNotAdoptable(each) ? { ...each, marks: poolMarks(azure, spec, own) } : [];
  });
  const tags = clusterTags(azure, spec);
  const marks = new Map([
    [idKey(found.id), { tags } as Marks],
    ...taken.map(({ id, marks }) => [idKey(id), marks] as const),
  ]);
  const protects = tags[PROTECT_TAG] ? ["it is protected from `slipway destroy`"] : [];
  return {
    description,
    fix: howToAdopt(
      `--target aks --name ${spec.name} --region ${spec.region} --resource-group ${shellWord(azure.group)}`,
    ),
    adoption: async (asItRuns) => ({
      losses: lossesFor(spec, asItRuns, taken),
      driver: driverFor(seeingMarks(azure, marks)),
      steps: [
        ...taken.map(({ id, name, marks }) =>
          adopting(
            `the pool ${name}`,
            [`it gets Slipway's tags and the label ${POOL_LABEL}, and keeps its nodes`],
            (work) => markPool(azure, id, marks, work),
          ),
        ),
        adopting(`the cluster ${spec.name}`, ["it gets Slipway's tags", ...protects], (work) =>
          tagCluster(azure, tags, work),
        ),
      ],
      findings: pools.filter(({ id, owner }) => !owner && !marks.has(idKey(id))).map(leftRunning),
      owner: oldOwnerOf(found.tags ?? {}),
    }),
  };
}

/** An interrupted adoption leaves pools with Slipway's tags in a cluster that is still someone else's. */
export async function refuseHalfAdopted(azure: Azure, observed: readonly Live[]): Promise<void> {
  if (liveOf(observed, pool).length === 0 || liveOf(observed, cluster).length > 0) return;
  const found = await getCluster(azure);
  if (!found || ownerOf(azure, found)) return;
  throw failure({
    rule: "not-adopted",
    message: `the adoption of the cluster ${azure.cluster} was interrupted, so it is not Slipway's to delete`,
    fix: "finish it with `slipway apply --adopt`",
  });
}
