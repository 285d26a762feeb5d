import { text } from "node:stream/consumers";

const TYPES = {
  "/api/v1": ["Namespace", "Secret*", "ServiceAccount*", "ConfigMap*", "PersistentVolumeClaim*"],
  "/apis/apps/v1": ["Deployment*"],
  "/apis/storage.k8s.io/v1": ["StorageClass"],
  "/apis/karpenter.sh/v1": ["NodePool"],
  "/apis/karpenter.k8s.aws/v1": ["EC2NodeClass"],
};

const typeOf = (written) => {
  const kind = written.replace("*", "");
  const name = `${kind.toLowerCase()}${kind.endsWith("s") ? "es" : "s"}`;
  return { kind, name, namespaced: written.endsWith("*"), verbs: ["delete"] };
};
const PLURALS = Object.values(TYPES).flatMap((kinds) => kinds.map((kind) => typeOf(kind).name));

const SERVED_BY_THE_CLUSTER = new RegExp(
  [
    "^/(version|livez|readyz|metrics)$",
    "/(nodes|pods|persistentvolumes|poddisruptionbudgets|default/jobs|default/services)\\b",
    "^/apis/karpenter.sh/v1/node(pools|claims)$|/daemonsets$",
    "^/(api/v1/services|apis/apps/v1/(deployments|replicasets|statefulsets))$",
  ].join("|"),
);

/** Adds a store of a few kinds of objects to a stand-in API. Its Deployments are ready at once. */
export function withObjects(serve) {
  const objects = new Map();
  const ready = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1 };

  async function answer(request, path) {
    if (path === "/apis") return { groups: [] };
    if (TYPES[path]) return { resources: TYPES[path].map(typeOf) };
    const body = JSON.parse((await text(request)) || "{}");
    if (request.method === "DELETE") return objects.delete(path) ? {} : undefined;
    if (request.method === "PATCH")
      objects.set(path, { ...body, ...(body.kind === "Deployment" && { status: ready }) });
    if (request.method === "POST")
      objects.set(`${path}/${body.metadata.name}`, { ...body, apiVersion: "v1", kind: "Namespace" });
    if (!PLURALS.includes(path.split("/").at(-1))) return objects.get(path);
    return { items: [...objects].filter(([key]) => key.startsWith(`${path}/`)).map(([, object]) => object) };
  }

  return {
    objects,
    async serve(request, response) {
      const [path] = request.url.split("?");
      if (request.url.includes("kube-dns") || SERVED_BY_THE_CLUSTER.test(path)) return serve(request, response);
      const found = await answer(request, path);
      response.writeHead(found ? 200 : 404).end(JSON.stringify(found));
    },
  };
}
