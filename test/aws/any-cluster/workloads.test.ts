import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { walk } from "../../../src/core/doctor/chain.ts";
import { evidenceOf } from "../../../src/core/doctor/evidence.ts";
import { CLUSTER_DIAGNOSES } from "../../../src/core/doctor/examine.ts";
import { useOtherCluster } from "./support.ts";

// Each diagnosis of a user's own objects, on its fault and on the healthy clusters that look like it.

const other = await useOtherCluster();

const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();
const named = (name, more = {}) => ({ name, namespace: "shop", creationTimestamp: ago(3600), ...more });
const serve = (path, ...items) => other.kubernetes.served.set(path, { items });
const saying = (text) => [{ message: expect.stringContaining(text) }];

async function findings(rule, { readOnly = false, machines = [] } = {}) {
  const access = { server: other.url, certificateAuthority: btoa(other.certificate), user: {} };
  const given = { probing: { readOnly }, machines };
  const evidence = evidenceOf(Promise.resolve(access), new AbortController().signal, given);
  const diagnoses = CLUSTER_DIAGNOSES.filter(({ id }) => id === rule);
  return (await walk(diagnoses, evidence)).findings;
}

/** `answer` returns true for a request that it has taken from the stand-in. */
function intercept(answer) {
  const { serve } = other.kubernetes;
  other.kubernetes.serve = (request, response) => answer(request, response) || serve(request, response);
}

/** Port forwarding as containerd does it. Gives the ports that were asked for. */
function listeningOn(open) {
  const asked = [];
  const sockets = new WebSocketServer({ noServer: true });
  const upgrade = (request, socket, head) =>
    sockets.handleUpgrade(request, socket, head, (peer) => {
      const port = Number(request.url.split("ports=")[1]);
      asked.push(port);
      for (const channel of [0, 1]) peer.send(Buffer.of(channel, port & 255, port >> 8));
      if (!open.includes(port)) peer.send(Buffer.from(`\x01dial tcp4 127.0.0.1:${port}: connect: connection refused`));
      peer.close();
    });
  intercept(({ socket }) => void socket.server.removeAllListeners("upgrade").on("upgrade", upgrade));
  return asked;
}

const workload = (name, labels, { ports = [], spec = {}, status = { readyReplicas: 1 } } = {}) => ({
  metadata: named(name),
  spec: {
    replicas: 1,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ ports }] } },
    ...spec,
  },
  status,
});

const service = (name, selector, targetPort = 8080, more = {}) => ({
  metadata: named(name),
  spec: { selector, clusterIP: "10.96.0.9", ports: [{ port: 80, targetPort }], ...more },
});

test.each([
  ["a typo", "web", { app: "wep" }, { app: "web" }, true],
  ["another key", "web-svc", { app: "web" }, { run: "web" }, true],
  ["an old version", "front", { app: "web", version: "1" }, { app: "web", version: "2" }, true],
  ["Patroni's replicas, of which there are none", "web-repl", { app: "web", role: "replica" }, { app: "web" }, false],
  ["an operator's own pods", "web-db-ro", { "cnpg.io/cluster": "web-db", role: "replica" }, { app: "web" }, false],
  ["a component yet to come", "api", { app: "a", component: "api" }, { app: "a", component: "worker" }, false],
])("a Service that selects nothing: %s", async (_, name, selector, labels, isFault) => {
  serve("/apis/apps/v1/deployments", workload("web", labels));
  serve("/api/v1/services", service(name, selector));
  expect(await findings("service-unbacked")).toMatchObject(isFault ? saying("has no endpoint") : []);
});

function webBehind({ targetPort = 80, labels = { app: "web" }, conditions = { ready: true } } = {}) {
  serve("/apis/apps/v1/deployments", workload("web", labels, { ports: [{ containerPort: 8080 }] }));
  serve("/api/v1/services", service("web", labels, targetPort));
  const endpoints = [{ addresses: ["10.244.0.7"], conditions, targetRef: { namespace: "shop", name: "web-1" } }];
  serve("/apis/discovery.k8s.io/v1/namespaces/shop/endpointslices", { endpoints, ports: [] });
}

test.each([
  ["that is closed", {}, [8080], saying("where the pod web-1 refuses")],
  ["that is a name of no port", { targetPort: "http" }, [8080], saying("a name that its pods give to no port")],
  ["that is open", {}, [80, 8080], []],
  ["of a pod that binds to its own address", {}, [], []],
  ["of an Istio gateway with no Gateway for it", { labels: { istio: "ingress" } }, [8080], []],
  ["of a pod that is published while it starts", { conditions: { ready: true, serving: false } }, [8080], []],
])("an undeclared targetPort %s", async (_, settings, open, expected) => {
  webBehind(settings);
  listeningOn(open);
  expect(await findings("service-unbacked")).toMatchObject(expected);
});

test("--read-only opens no connection", async () => {
  webBehind();
  const asked = listeningOn([8080]);
  expect(await findings("service-unbacked", { readOnly: true })).toEqual([]);
  expect(asked).toEqual([]);
});

test.each([
  ["no Service", { name: "gone" }, saying("Service gone, which does not exist")],
  ["no port", { number: 8080 }, saying("which has only 80")],
  ["no class", { ingressClassName: "gone" }, saying("no IngressClass gone")],
  ["its Service's port", {}, []],
  ["a targetPort, under ingress-nginx", { number: 8080, ingressClassName: "nginx" }, []],
  ["any port of an ExternalName", { name: "outside", number: 443 }, []],
  ["no Service, while it is deleted", { name: "gone", deletionTimestamp: ago(5) }, []],
])("an Ingress that names %s", async (_, settings, expected) => {
  const { name = "web", number = 80, ingressClassName, deletionTimestamp } = settings;
  const outside = service("outside", undefined, 80, { type: "ExternalName", clusterIP: undefined });
  serve("/api/v1/services", service("web", { app: "web" }), outside);
  serve("/apis/networking.k8s.io/v1/ingressclasses", { metadata: { name: "nginx" } });
  serve("/apis/networking.k8s.io/v1/ingresses", {
    metadata: named("shop", { deletionTimestamp }),
    spec: { ingressClassName, defaultBackend: { service: { name, port: { number } } } },
  });
  expect(await findings("ingress-unbacked")).toMatchObject(expected);
});

test.each([
  [300, []],
  [900, saying("the pv data does not finish deleting")],
])("a volume that was deleted %d s ago", async (seconds, expected) => {
  serve("/api/v1/persistentvolumes", { metadata: { name: "data", deletionTimestamp: ago(seconds) } });
  expect(await findings("deletion-stuck")).toMatchObject(expected);
});

/** Each dry run fails in these words. Gives the dry runs. */
function guarded(failure, { count = 1, operations = ["CREATE"] } = {}) {
  const rules = [{ apiGroups: ["db.test"], apiVersions: ["v1"], resources: ["bases"], operations }];
  const webhooks = Array.from({ length: count }, (_, index) => ({ name: `w${index}`, clientConfig: {}, rules }));
  serve("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", { metadata: { name: "db" }, webhooks });
  serve("/apis/db.test/v1/bases", { metadata: named("one") });
  const resources = [{ name: "bases", kind: "Base", namespaced: true }];
  other.kubernetes.served.set("/apis/db.test/v1", { groupVersion: "db.test/v1", resources });
  const writes = [];
  intercept(({ method, url }, response) => {
    if (method === "GET") return false;
    writes.push(`${method} ${url}`);
    const message = `Internal error occurred: failed calling webhook "w0": failed to call webhook: Post: ${failure}`;
    return response.writeHead(500, { "content-type": "application/json" }).end(JSON.stringify({ message }));
  });
  return writes;
}

test.each([
  ["CREATE", "dial tcp 10.96.0.9:443: connect: connection refused", saying("w0 does not answer")],
  ["CREATE", "tls: failed to verify certificate: x509: unknown authority", saying("w0 does not answer")],
  ["UPDATE", "EOF", saying("w0 does not answer")],
  // It has panicked on the empty object.
  ["CREATE", "EOF", []],
])("a webhook whose %s ends in %s", async (operation, failure, expected) => {
  const writes = guarded(failure, { operations: [operation] });
  expect(await findings("webhook-down")).toMatchObject(expected);
  expect(writes).toEqual([expect.stringMatching(/\?dryRun=All$/)]);
});

test("dry runs are few, and none is sent under --read-only or to an aggregated API", async () => {
  const writes = guarded("EOF", { count: 300 });
  await findings("webhook-down");
  expect(writes.splice(0)).toHaveLength(4);
  await findings("webhook-down", { readOnly: true });
  serve("/apis/apiregistration.k8s.io/v1/apiservices", { spec: { group: "db.test", service: { name: "db" } } });
  await findings("webhook-down");
  expect(writes).toEqual([]);
});

/** A workload that lacks a pod. Its pods are served by phase, as the API does. */
function lacking(kind, pods, { spec = {}, namespace = "shop" } = {}) {
  const short = workload("db", {}, { spec, status: { replicas: 1, updateRevision: "new" } });
  serve(`/apis/apps/v1/${kind}`, { ...short, metadata: named("db", { namespace }) });
  intercept(({ url }, response) => {
    const { pathname, searchParams } = new URL(url, other.url);
    if (pathname !== `/api/v1/namespaces/${namespace}/pods`) return false;
    const terms = [...searchParams.get("fieldSelector").matchAll(/status\.phase(!?)=(\w+)/g)];
    const items = pods.filter(({ status }) => terms.every(([, not, phase]) => (status.phase === phase) === !not));
    return response.end(JSON.stringify({ items }));
  });
}

test.each([
  ["statefulsets", 600, [{ severity: "error", message: expect.stringContaining("db-0 does not finish deleting") }]],
  ["statefulsets", 30, [{ severity: "warning" }]],
  ["deployments", 600, [{ severity: "warning", message: expect.stringContaining("has 0 of 1 pods") }]],
])("a finalizer on a pod of an add-on's %s, for %d s", async (kind, seconds, expected) => {
  const metadata = named("db-0", { deletionTimestamp: ago(seconds), finalizers: ["db.test/keep"] });
  lacking(kind, [{ metadata, status: { phase: "Succeeded" } }], { namespace: "kube-system" });
  expect(await findings("addon-down")).toMatchObject(expected);
});

const failed = (reason, seconds) => ({
  metadata: named("db-1", { creationTimestamp: ago(seconds) }),
  status: { phase: "Failed", reason, message: "Pod was rejected" },
});

const UNPLACED = {
  metadata: named("db-0", { labels: { "controller-revision-hash": "old" } }),
  status: { phase: "Pending", conditions: [{ type: "PodScheduled", status: "False", message: "no room" }] },
};

test.each([
  ["that a kubelet refuses", [failed("SysctlForbidden", 1)], saying("ends at once: SysctlForbidden")],
  ["of a node that shuts down", [failed("NodeShutdown", 1)], []],
  ["that were evicted long ago", [...Array(30).fill(failed("Evicted", 900)), UNPLACED], saying("no room")],
])("failed pods %s", async (_, pods, expected) => {
  lacking("deployments", pods);
  expect(await findings("workload-down")).toMatchObject(expected);
});

test.each([
  [{ type: "RollingUpdate", rollingUpdate: { partition: 0 } }, "delete pod db-0"],
  [{ type: "RollingUpdate", rollingUpdate: { partition: 1 } }, "add nodes"],
  [{ type: "OnDelete" }, "add nodes"],
])("a StatefulSet's pod of an earlier template, with %j", async (updateStrategy, fix) => {
  lacking("statefulsets", [UNPLACED], { spec: { updateStrategy } });
  expect(await findings("workload-down")).toMatchObject([{ fix: expect.stringContaining(fix) }]);
});

test.each([
  ["True", ["a drain cannot evict shop/db-0: the budget db allows no disruption"]],
  ["False", undefined],
])("a full budget on a cordoned node, of a pod whose Ready is %s", async (ready, evidence) => {
  other.kubernetes.nodes.set("one", { metadata: { name: "one" }, spec: { unschedulable: true } });
  const conditions = [{ type: "Ready", status: ready }];
  serve("/api/v1/pods", { metadata: named("db-0"), status: { phase: "Running", conditions } });
  const status = { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1 };
  serve("/apis/policy/v1/poddisruptionbudgets", { metadata: named("db"), spec: { selector: {} }, status });
  expect((await findings("nodes-closed")).map((finding) => finding.evidence)).toEqual([evidence]);
});

/** A worker in which `inside.sh` prints these lines. */
const printing = (...lines) => ({
  machines: [{ name: "one", state: "running", is: () => true, run: async () => lines.join("\n") }],
});

test.each([
  [["10250 python3 7"], saying("the program python3 holds its port 10250")],
  [["10248 other 7", "10248 kubelet 8", "6443 haproxy 9"], []],
])("a worker with the listeners %j", async (listeners, expected) => {
  const lines = listeners.map((each) => `listeners ${each}`);
  expect(await findings("port-taken", printing(...lines))).toMatchObject(expected);
});

test.each([
  [["10.244.0.70"], saying("sends its host port 8126 to an address that none of its pods has")],
  [["fd00::7", "10.244.0.7"], []],
  [undefined, []],
])("a hostPort's rule, beside a pod with the addresses %j", async (addresses, expected) => {
  serve("/api/v1/pods", { status: { podIP: addresses?.[0], podIPs: addresses?.map((ip) => ({ ip })) } });
  const rule = "hostports -A CNI-DN-1 -p tcp -m tcp --dport 8126 -j DNAT --to-destination 10.244.0.7:8080";
  expect(await findings("host-port-stale", printing(rule))).toMatchObject(expected);
});
