import type { V1PersistentVolume, V1Pod, V1ReplicaSet, V1Service, V1StatefulSet } from "@kubernetes/client-node";
import type { KubeApi } from "../kube/api.ts";
import { list } from "../kube/list.ts";
import { type Node, trimmed } from "../kube/nodes.ts";
import { selects } from "../kube/pods.ts";
import { watched } from "../kube/watch.ts";
import { groupBy } from "../util/collections.ts";
import { gather } from "../util/concurrency.ts";
import { type Pod, type Surroundings, summarise } from "./pod.ts";

/** A ReplicaSet or a StatefulSet. */
export interface Controller {
  /** As a pod's `owner`. */
  key: string;
  /** The top owner, as "Deployment shop/api". */
  workload: string;
  replicas: number;
  /** Those of the whole Deployment, which has several ReplicaSets while it rolls out. */
  totalReplicas?: number;
  minReadyMs: number;
  /** It makes no pod while one with a lower number is not Ready. */
  isOrdered: boolean;
}

/** A Service that is reached through the nodes' ports. */
export interface Service {
  key: string;
  /** Only nodes with one of its pods serve it. */
  isLocal: boolean;
  type: "LoadBalancer" | "NodePort";
  /** A load balancer has been made for it, which has the nodes as its targets. */
  hasAddress: boolean;
}

/** The cluster at one instant. */
export interface View {
  now: number;
  nodes: Node[];
  pods: Pod[];
  controllers: Controller[];
  services: Service[];
}

/** A watch from longer ago has more to catch up on than a list has to read. */
const STALE_MS = 10_000;
/** Services and volumes are not watched. */
const SURROUNDINGS_MS = 300_000;

const controllerOf = (kind: string) => (object: V1ReplicaSet & V1StatefulSet) => {
  const { metadata: { namespace, name, ownerReferences, annotations } = {}, spec } = object;
  const key = `${kind} ${namespace}/${name}`;
  // An operator's StatefulSets are each a workload: its shards and tiers do not stand in for one another.
  const top = kind === "ReplicaSet" ? ownerReferences?.find(({ controller }) => controller) : undefined;
  return {
    key,
    workload: top ? `${top.kind} ${namespace}/${top.name}` : key,
    replicas: spec?.replicas ?? 1,
    totalReplicas: Number(annotations?.["deployment.kubernetes.io/desired-replicas"]) || undefined,
    minReadyMs: (spec?.minReadySeconds ?? 0) * 1000,
    isOrdered: kind === "StatefulSet" && spec?.podManagementPolicy !== "Parallel",
  } satisfies Controller;
};

/** Drivers of local storage each have a label of their own for the node, such as openebs.io/nodename. */
function isOnOneNode({ spec }: V1PersistentVolume): boolean {
  const keys = spec?.nodeAffinity?.required?.nodeSelectorTerms.flatMap((term) => term.matchExpressions ?? []) ?? [];
  return spec?.local !== undefined || keys.some(({ key }) => /\/(hostname|node(name|id)?)$/.test(key));
}

export async function claimsWhere(api: KubeApi, test = isOnOneNode): Promise<Set<string>> {
  const claims = await list<V1PersistentVolume, string>(api, "/api/v1/persistentvolumes", {
    keep: (volume) => {
      const claim = volume.spec?.claimRef;
      return claim && test(volume) ? `${claim.namespace}/${claim.name}` : undefined;
    },
  });
  return new Set(claims);
}

const NONE: readonly string[] = [];

async function surroundingsOf(api: KubeApi): Promise<Surroundings & { services: Service[] }> {
  const [localClaims, services] = await Promise.all([
    claimsWhere(api),
    list(api, "/api/v1/services", {
      keep: ({ metadata: { namespace, name } = {}, spec, status }: V1Service) =>
        spec?.type === "LoadBalancer" || spec?.type === "NodePort"
          ? {
              ...{
                key: `${namespace}/${name}`,
                namespace,
                selector: spec.selector,
                type: spec.type as Service["type"],
              },
              isLocal: spec.externalTrafficPolicy === "Local",
              hasAddress:
                Boolean(status?.loadBalancer?.ingress?.length) &&
                !status?.conditions?.some(({ type }) => type === "slipway/ThroughClusterIP"),
            }
          : undefined,
    }),
  ]);
  const local = groupBy(
    services.filter(({ isLocal, selector }) => isLocal && selector),
    ({ namespace }) => namespace,
  );
  const servicesOf = (pod: V1Pod) =>
    local
      .get(pod.metadata?.namespace)
      ?.flatMap(({ key, selector }) => (selects({ matchLabels: selector }, pod) ? key : [])) ?? NONE;
  return { localClaims, services, servicesOf };
}

/** Gives a function that looks at the cluster. The first look lists it, and later ones follow its changes for a second. */
export function viewer(api: KubeApi, now: () => number, onPod?: (whole: V1Pod, pod: Pod) => void): () => Promise<View> {
  let around: Awaited<ReturnType<typeof surroundingsOf>>;
  const nodes = watched(api, "/api/v1/nodes", { keep: trimmed });
  const pods = watched<V1Pod, Pod>(api, "/api/v1/pods", {
    fieldSelector: "status.phase!=Succeeded,status.phase!=Failed",
    keep(whole, previous) {
      const pod = summarise(whole, around, now(), previous);
      onPod?.(whole, pod);
      return pod;
    },
  });
  const controllers = ["ReplicaSet", "StatefulSet"].map((kind) =>
    watched(api, `/apis/apps/v1/${kind.toLowerCase()}s`, { keep: controllerOf(kind) }),
  );
  let [lookedAt, surroundedAt] = [-Infinity, -Infinity];

  return async () => {
    const isStale = now() - lookedAt > STALE_MS;
    // Stays so if this look fails.
    lookedAt = -Infinity;
    if (now() - surroundedAt > SURROUNDINGS_MS) [around, surroundedAt] = [await surroundingsOf(api), now()];
    await gather([nodes, pods, ...controllers], (each) => (isStale ? each.list() : each.follow()));
    lookedAt = now();
    return {
      now: lookedAt,
      nodes: [...nodes.items.values()],
      pods: [...pods.items.values()],
      controllers: controllers.flatMap(({ items }) => [...items.values()]),
      services: around.services,
    };
  };
}
