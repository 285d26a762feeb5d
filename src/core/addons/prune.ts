import type { V1CustomResourceDefinition, V1StatefulSet } from "@kubernetes/client-node";
import { FEW, ignoring, type KubeApi, KubeError } from "../kube/api.ts";
import { listMetadata } from "../kube/list.ts";
import {
  CRD,
  type Discovery,
  groupKind,
  type KubeObject,
  type LiveObject,
  type ObjectRef,
  type ObjectType,
  pathOf,
  titleOf,
} from "../kube/objects.ts";
import { gather } from "../util/concurrency.ts";
import type { Work } from "../util/events.ts";
import { NotYet, waitUntil } from "../util/wait.ts";
import { stagesOf } from "./addon.ts";
import { ADDON_MARK, HELM_RELEASE_MARK, KEEP_MARK } from "./records.ts";

const STORAGE = ["PersistentVolume", "PersistentVolumeClaim"];

/** Whether deleting such an object can take users' data with it. */
export const guardsData = (type: { apiVersion: string; kind: string }): boolean =>
  [...STORAGE, "Namespace", CRD, "StatefulSet.apps"].includes(groupKind(type));

/** What Kubernetes puts into every namespace, and the traces that workloads leave. */
const FURNITURE = ["ServiceAccount default", "ConfigMap kube-root-ca.crt"];
const TRACES = ["Event", "Event.events.k8s.io", "Endpoints", "Lease.coordination.k8s.io"];

/** Why an object that has left its add-on is not to be deleted, if it is not. */
async function whyItStays(kube: Discovery, object: KubeObject): Promise<string | undefined> {
  if (!guardsData(object)) return object.metadata.annotations?.[KEEP_MARK];
  if (STORAGE.includes(groupKind(object))) return "it may hold data";
  try {
    const content = await contentOf(kube, object);
    return content && `it still has ${content}`;
  } catch (error) {
    // Such as an extension's API that is down.
    if (error instanceof KubeError && !error.link) return `not all that it holds can be seen: ${error.message}`;
    throw error;
  }
}

async function contentOf(kube: Discovery, object: KubeObject): Promise<string | undefined> {
  const firstOf = async (type: ObjectType, namespace?: string) => {
    const { items } = await kube.api.get<{ items: KubeObject[] }>(`${pathOf(type, { namespace })}?limit=2`);
    return items.map(({ metadata }) => `${type.kind} ${metadata.name}`).find((title) => !FURNITURE.includes(title));
  };
  if (groupKind(object) === "Namespace") {
    const types = (await kube.allTypes()).filter(
      (type) => type.namespaced && type.verbs.includes("delete") && !TRACES.includes(groupKind(type)),
    );
    return (await gather(types, (type) => firstOf(type, object.metadata.name), FEW)).find(Boolean);
  }
  if (groupKind(object) !== CRD) return undefined;
  const { group, names, versions } = object.spec as V1CustomResourceDefinition["spec"];
  const apiVersion = `${group}/${versions.find(({ served }) => served)?.name}`;
  return firstOf({ apiVersion, kind: names.kind, plural: names.plural, namespaced: false, verbs: [] });
}

const DELETE_SECONDS = 300;

const keyOf = (ref: Omit<ObjectRef, "namespace">, namespace = "") => `${groupKind(ref)} ${namespace} ${ref.name}`;

export const distinct = (refs: ObjectRef[]): ObjectRef[] => [
  ...new Map(refs.map((ref) => [keyOf(ref, ref.namespace), ref])).values(),
];

/** The objects of `refs` that exist and are not among `wanted`, which may name them in another version. */
export async function findUnwanted(kube: Discovery, refs: ObjectRef[], wanted: ObjectRef[]) {
  // Only the object itself tells whether its kind has namespaces.
  const keys = new Set(wanted.flatMap((ref) => [keyOf(ref), keyOf(ref, ref.namespace)]));
  const candidates = refs.filter((ref) => !keys.has(keyOf(ref, ref.namespace)));
  return gather(
    candidates,
    async (ref) => {
      const live = await kube.find(ref);
      return live && !keys.has(keyOf(ref, live.object.metadata.namespace)) ? [live] : [];
    },
    FEW,
  );
}

/** Deletes what has left an add-on, and waits until it has gone. Returns what stays, and why. */
export async function prune(kube: Discovery, addon: string, leaving: LiveObject[], work: Work): Promise<string[]> {
  const kept: string[] = [];
  for (const stage of stagesOf(leaving, ({ object }) => object).reverse()) {
    const toDelete: LiveObject[] = [];
    for (const found of stage) {
      const { kind, metadata } = found.object;
      const ours = metadata.annotations?.[ADDON_MARK] || metadata.annotations?.[HELM_RELEASE_MARK] === addon;
      if (!ours && kind === "Namespace") continue;
      const reason = ours ? await whyItStays(kube, found.object) : "the add-on did not create it";
      if (reason) kept.push(`${titleOf(found.object)} (${reason})`);
      else toDelete.push(found);
    }
    await disownClaims(kube.api, toDelete);
    await deleteAll(kube.api, toDelete, work);
  }
  return kept;
}

async function deleteAll(api: KubeApi, toDelete: LiveObject[], work: Work): Promise<void> {
  // In the foreground, an object outlasts its pods. So once it has gone, they no longer count as a namespace's contents.
  await gather(
    toDelete,
    ({ path, object }) => {
      const propagationPolicy = /\.(apps|batch)$|^Service$/.test(groupKind(object)) ? "Foreground" : "Background";
      const options = { propagationPolicy, preconditions: { uid: object.metadata.uid } };
      return api.send("DELETE", path, options).catch(ignoring(404, 409));
    },
    FEW,
  );
  for (const { path, object } of toDelete) {
    await waitUntil(work, DELETE_SECONDS, async () => {
      const present = await api.get<KubeObject>(path).catch(ignoring(404));
      if (!present || present.metadata.uid !== object.metadata.uid) return true;
      const { finalizers = [] } = present.metadata;
      const held = finalizers.length > 0 ? `, which is held by ${finalizers.join(", ")}` : "";
      return new NotYet(`deleting ${titleOf(object)}${held}`);
    });
  }
}

export const claimsIn = (api: KubeApi) =>
  listMetadata(api, "/api/v1/persistentvolumeclaims", { keep: ({ metadata }) => metadata });

/** The garbage collector would delete a claim along with its owner. */
export async function disownClaims(api: KubeApi, owners: LiveObject[]): Promise<void> {
  if (owners.length === 0) return;
  for (const { path, object } of owners) {
    if ((object as V1StatefulSet).spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted !== "Delete") continue;
    await api.send("PATCH", path, { spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Retain" } } });
  }
  const uids = new Set(owners.map(({ object }) => object.metadata.uid));
  for (const metadata of await claimsIn(api)) {
    const { namespace, name, ownerReferences: all = [] } = metadata;
    const ownerReferences = all.filter(({ uid }) => !uids.has(uid));
    if (ownerReferences.length === all.length) continue;
    await api.send("PATCH", `/api/v1/namespaces/${namespace}/persistentvolumeclaims/${name}`, {
      metadata: { ownerReferences },
    });
  }
}
