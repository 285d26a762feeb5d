import type { RequestListener } from "node:http";
import { basename, dirname } from "node:path/posix";
import { text } from "node:stream/consumers";
import type { Instance } from "@aws-sdk/client-ec2";
import type { Node } from "../../../src/core/kube/nodes.ts";
import { clients, tagsOf, where } from "./account.ts";
import { standInPods } from "./pods.ts";

export const ZONE_LABEL = "topology.kubernetes.io/zone";

/** The labels that an instance's kubelet would register with. EKS adds a managed pool's own. */
async function labelsOf({ Tags }: Instance): Promise<Record<string, string>> {
  const {
    "slipway-group": group,
    "eks:nodegroup-name": nodegroupName,
    "aws:ec2launchtemplate:id": LaunchTemplateId,
    "aws:ec2launchtemplate:version": booted,
  } = tagsOf(Tags);
  // Another tool made it.
  if (!group && !nodegroupName) return {};
  if (!group) return (await clients().eks.describeNodegroup({ clusterName: "shop", nodegroupName })).nodegroup.labels;
  if (group.includes("-control-plane-")) return { "node-role.kubernetes.io/control-plane": "" };
  const { LaunchTemplateVersions } = await clients().ec2.describeLaunchTemplateVersions({
    LaunchTemplateId,
    Versions: [booted],
  });
  const userData = Buffer.from(LaunchTemplateVersions?.[0]?.LaunchTemplateData?.UserData ?? "", "base64").toString();
  const flag = /--node-labels=([^"]+)/.exec(userData)?.[1] ?? `slipway/pool=${group.replace("shop-pool-", "")}`;
  return Object.fromEntries(flag.split(",").map((pair) => pair.split("=")));
}

/** The machines that run, each with the Node that its kubelet would make. */
async function instances() {
  const { Reservations = [] } = await clients().ec2.describeInstances(
    where("instance-state-name", "pending", "running"),
  );
  const ofGroups = Reservations.flatMap(({ Instances = [] }) => Instances).filter(
    ({ Tags }) => tagsOf(Tags)["slipway-group"] ?? tagsOf(Tags)["eks:nodegroup-name"],
  );
  return ofGroups.map((instance) => {
    const name = instance.InstanceId ?? "";
    const register = async () => ({
      metadata: { name, labels: { ...(await labelsOf(instance)), [ZONE_LABEL]: instance.Placement?.AvailabilityZone } },
      spec: { providerID: `aws:///zone/${name}` },
      status: { addresses: [{ type: "InternalIP", address: instance.PrivateIpAddress }] },
    });
    return { name, register };
  });
}

export const systemWorkload = (name: string, readyReplicas = 1) => ({
  metadata: { name, namespace: "kube-system" },
  spec: { replicas: 1, selector: { matchLabels: { app: name } } },
  status: { readyReplicas },
});

export const jobPod = (nodeName: string, names = { namespace: "shop", name: nodeName }) => ({
  metadata: { ...names, ownerReferences: [{ kind: "Job", name: "report", controller: true }] },
  spec: { nodeName, containers: [] },
  status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
});

/** The collections that a real API has and that are empty here, of all namespaces or of one. */
const EMPTY = new RegExp(
  [
    "^/api/v1(/namespaces/[^/]+)?/(pods|secrets|services|events|persistentvolumeclaims)$",
    "^/api/v1/(persistentvolumes|namespaces)$",
    "^/apis/(apiregistration.k8s.io/v1/apiservices|coordination.k8s.io/v1/namespaces/[^/]+/leases)$",
    "^/apis/(policy/v1/poddisruptionbudgets|networking.k8s.io/v1/ingresses)$",
    "^/apis/apiextensions.k8s.io/v1/customresourcedefinitions$",
    "^/apis/apps/v1/(statefulsets|replicasets)$",
    "^/apis/admissionregistration.k8s.io/v1/(validating|mutating)webhookconfigurations$",
    "^/apis/discovery.k8s.io/v1/namespaces/[^/]+/endpointslices$",
  ].join("|"),
);

const COREDNS_POD = {
  metadata: { name: "coredns-0", namespace: "kube-system", labels: { "k8s-app": "kube-dns" } },
  spec: { containers: [{ name: "coredns", image: "coredns/coredns:v1.12.1" }] },
  status: { conditions: [{ type: "Ready", status: "True" }] },
};

const KUBE_DNS = {
  metadata: { name: "kube-dns", namespace: "kube-system" },
  spec: { selector: COREDNS_POD.metadata.labels, ports: [{ port: 53, protocol: "UDP", targetPort: 53 }] },
};

const NOT_FOUND = { kind: "Status", reason: "NotFound", message: "the server could not find the requested resource" };

/** As much of a Kubernetes API as shows the order of Slipway's work: a node for each instance, and a pod on each node. */
export function standInKubernetes({ launched = instances } = {}) {
  const nodes = new Map<string, Node>();
  const cluster = {
    nodes,
    pods: standInPods(),
    drained: [] as string[],
    /** By node: the claim that its pod uses. */
    claims: new Map<string, string>(),
    /** Nodes that run on no instance of the account. */
    strangers: [] as Node[],
    /** Control planes whose boot has not got as far as labelling their Node. */
    unmarked: [] as string[],
    isReady: (_name: string): boolean => true,
    hasJoined: (_name: string): boolean => true,
    /** Answers by path, for a test to change. Text is a log. */
    served: new Map<string, object | string>([
      ...["/livez", "/readyz"].map((path) => [path, "ok"] as const),
      ["/metrics", ""],
      ["/apis", { groups: [{ name: "apps", versions: [{ groupVersion: "apps/v1", version: "v1" }] }] }],
      ["/apis/apps/v1/deployments", { items: [systemWorkload("coredns")] }],
      ["/apis/apps/v1/daemonsets", { items: [systemWorkload("kube-proxy")] }],
    ]),
  };

  async function list(): Promise<Node[]> {
    const joined = (await launched()).filter(({ name }) => cluster.hasJoined(name));
    return Promise.all(
      joined.map(async ({ name, register }) => {
        const node = nodes.get(name) ?? (await register());
        if (cluster.unmarked.includes(name)) node.metadata.labels = {};
        const status = cluster.isReady(name) ? "True" : "False";
        node.status = {
          ...node.status,
          conditions: [{ type: "Ready", status, message: "cni plugin not initialized" }],
        };
        nodes.set(name, node);
        return node;
      }),
    );
  }

  async function answer(method = "", url = "", body = "") {
    const name = [...nodes.keys()].find((each) => url.includes(each)) ?? "";
    const node = nodes.get(name);
    if (url === "/version") return { gitVersion: "v1.36.0" };
    const [path] = url.split("?");
    if (path === "/api/v1/nodes") return { items: [...(await list()), ...cluster.strangers] };
    if (url.includes("kube-dns")) {
      if (path.endsWith("/services/kube-dns")) return KUBE_DNS;
      return { items: [path.endsWith("/pods") ? COREDNS_POD : { endpoints: [{ addresses: ["10.244.0.2"] }] }] };
    }
    if (path.endsWith("/proxy/configz")) return { kubeletconfig: { clusterDomain: "cluster.local" } };
    if (cluster.served.has(path)) return cluster.served.get(path);
    const listed = cluster.served.get(dirname(path))?.items?.find(({ metadata }) => metadata?.name === basename(path));
    if (listed && method === "GET") return listed;
    if (path === "/api/v1/pods" && url.includes("fieldSelector")) {
      const hosts = url.includes("spec.nodeName") ? [name] : (await list()).map(({ metadata }) => metadata.name);
      return {
        items: hosts
          .filter((host) => !cluster.drained.includes(host))
          .map((host) => jobPod(host, cluster.claims.get(host))),
      };
    }
    if (url.endsWith("/eviction") && node?.spec?.unschedulable) cluster.drained.push(name);
    if (method === "PATCH" && node) {
      const { metadata, spec } = JSON.parse(body);
      for (const part of ["labels", "annotations"] as const) {
        const merged = Object.entries<string | null>({ ...node.metadata[part], ...metadata[part] });
        node.metadata[part] = Object.fromEntries(
          merged.flatMap(([key, value]) => (value === null ? [] : [[key, value]])),
        );
      }
      Object.assign(node.spec ?? {}, spec);
    }
    if (method === "GET" && EMPTY.test(path)) return { items: [] };
    // A node, or the one pod that has its name.
    return /^\/api\/v1\/(nodes|namespaces\/shop\/pods)\//.test(path) ? node : undefined;
  }

  const serve: RequestListener = async (request, response) => {
    const { server } = request.socket;
    if (server.listenerCount("upgrade") === 0) server.on("upgrade", cluster.pods.upgrade);
    const body = await text(request);
    const [status, made] = cluster.pods.answer(request.method, request.url, body) ?? [];
    if (status) response.writeHead(status, { "content-type": "application/json" });
    const reply = made ?? (await answer(request.method, request.url, body));
    if (reply === undefined) response.writeHead(404, { "content-type": "application/json" });
    response.end(typeof reply === "string" ? reply : JSON.stringify(reply ?? NOT_FOUND));
  };
  return Object.assign(cluster, { serve });
}
