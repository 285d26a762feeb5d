import { type KubeApi, KubeError } from "../../../src/core/kube/api.ts";
import { isReady, type Pod, type SimulatedCluster } from "./cluster.ts";
import { mergePatch } from "./store.ts";

const COLLECTIONS = ["nodes", "pods", "replicasets", "statefulsets", "services", "persistentvolumes"] as const;

/** The simulated cluster's API. `onCall` hears of each request before it takes effect, and may throw to refuse it. */
export function apiOf(cluster: SimulatedCluster, onCall = (_method: string, _url: string) => {}): KubeApi {
  function parse(method: string, url: string) {
    onCall(method, url);
    const { pathname, searchParams: query } = new URL(url, "https://cluster");
    const [kind, name] = pathname.replace(/^\/(api|apis\/apps)\/v1\/(namespaces\/shop\/)?/, "").split("/");
    const collection = COLLECTIONS.find((each) => each === kind);
    const item = collection && name ? cluster[collection].items.get(name) : undefined;
    if (!collection || (name && !item)) throw new KubeError(`${pathname} not found`, 404);
    return { store: cluster[collection], collection, item, query };
  }

  function evict(pod: Pod) {
    const { name, minAvailable = 0 } = cluster.appOf(pod);
    if (pod.metadata.deletionTimestamp) return;
    if (pod.spec.nodeName && cluster.ready(name) - Number(isReady(pod)) < minAvailable) {
      const why = `The disruption budget ${name} needs ${minAvailable} healthy pods and has ${cluster.ready(name)} currently`;
      throw new KubeError(`Cannot evict pod as it would violate the pod's disruption budget. ${why}`, 429);
    }
    cluster.terminate(pod);
  }

  return {
    async get(url) {
      const { store, item, query } = parse("GET", url);
      if (item) return JSON.parse(JSON.stringify(item));
      const [, node] = query.get("fieldSelector")?.split("spec.nodeName=") ?? [];
      return store.page(query, (each) => !node || (each as Pod).spec.nodeName === node);
    },
    async text(url) {
      const { store, query } = parse("GET", url);
      await cluster.clock.sleep(Number(query.get("timeoutSeconds")) * 1000);
      return store.since(query.get("resourceVersion"));
    },
    async send(method, url, body = {}) {
      const { store, collection, item } = parse(method, url);
      const pod = item as Pod;
      if (method === "POST") return evict(pod);
      const patch = JSON.parse(JSON.stringify(body));
      if (![undefined, pod.metadata.resourceVersion].includes(patch.metadata?.resourceVersion)) {
        throw new KubeError("the object has been modified", 409);
      }
      mergePatch(pod, patch);
      store.put(item as never);
      if (collection === "pods") cluster.reconcile(cluster.appOf(pod).name);
      cluster.retryScheduling();
    },
    apply: () => Promise.reject(new KubeError("not simulated", 405)),
    serverCertificate: () => undefined,
  } as KubeApi;
}
