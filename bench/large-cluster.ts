import { randomUUID } from "node:crypto";
import type { Stored } from "./api-server.ts";

// The objects of a large cluster, with the fields that its controllers and kubelets would have filled in.

const REPLICAS = 20;
const YESTERDAY = new Date(Date.now() - 86_400_000).toISOString().replace(/\.\d+/, "");

const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

const metadataOf = (name: string, namespace?: string, more = {}) => ({
  name,
  namespace,
  uid: randomUUID(),
  creationTimestamp: YESTERDAY,
  ...more,
});

const condition = (type: string, isTrue: boolean) => ({
  type,
  status: isTrue ? "True" : "False",
  lastTransitionTime: YESTERDAY,
});

/** Its kubelet's port is a closed one on loopback. */
const node = (index: number, port: number, labels: object): Stored => [
  `minions/node-${index}`,
  {
    ...{ apiVersion: "v1", kind: "Node" },
    metadata: metadataOf(`node-${index}`, undefined, { labels: { "kubernetes.io/os": "linux", ...labels } }),
    status: {
      allocatable: { cpu: "1900m", memory: "5Gi", pods: "110" },
      conditions: [{ ...condition("Ready", true), lastHeartbeatTime: new Date().toISOString() }],
      addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
      daemonEndpoints: { kubeletEndpoint: { Port: port } },
      nodeInfo: { kubeletVersion: "v1.34.3", operatingSystem: "linux" },
      images: times(50, (each) => ({
        names: [`registry.example.com/app-${each}@sha256:${"0".repeat(64)}`],
        sizeBytes: 1e8,
      })),
    },
  },
];

const containerOf = (name: string) => ({
  name,
  image: `registry.example.com/${name}:1.0`,
  env: times(10, (index) => ({ name: `SETTING_${index}`, value: `value of setting ${index}` })),
  ports: [{ containerPort: 8080, protocol: "TCP" }],
  resources: { requests: { cpu: "10m", memory: "32Mi" } },
  readinessProbe: { httpGet: { path: "/ready", port: 8080 } },
});

/** As long as those of a real pod, where they are half of its size. */
const MANAGED_FIELDS = ["kube-controller-manager", "kubelet"].map((manager) => ({
  ...{ manager, operation: "Update", apiVersion: "v1", time: YESTERDAY, fieldsType: "FieldsV1" },
  fieldsV1: {
    "f:spec": Object.fromEntries(times(25, (index) => [`k:{"name":"SETTING_${index}"}`, { ".": {}, "f:name": {} }])),
  },
}));

const TOLERATIONS = ["not-ready", "unreachable"].map((state) => ({
  ...{ key: `node.kubernetes.io/${state}`, operator: "Exists", effect: "NoExecute", tolerationSeconds: 300 },
}));

const ownedBy = ({ kind, metadata: { name, uid } }: { kind: string; metadata: { name: string; uid: string } }) => ({
  ownerReferences: [{ apiVersion: "apps/v1", kind, name, uid, controller: true }],
});

/** A workload, its pods, and if they crash an event for each. */
function workload(
  kind: string,
  namespace: string,
  name: string,
  count: number,
  { nodes, works = true, first = 0, app = name }: { nodes: number; works?: boolean; first?: number; app?: string },
): Stored[] {
  const labels = { "k8s-app": app };
  const spec = { containers: [containerOf(name)], tolerations: TOLERATIONS };
  const ready = works ? count : 0;
  const owner = {
    ...{ apiVersion: "apps/v1", kind, metadata: metadataOf(name, namespace) },
    spec: { replicas: count, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    status: {
      replicas: count,
      readyReplicas: ready,
      availableReplicas: ready,
      desiredNumberScheduled: count,
      numberReady: ready,
    },
  };
  const replicaSet = kind === "Deployment" && {
    ...{ ...owner, kind: "ReplicaSet" },
    metadata: metadataOf(name, namespace, ownedBy(owner)),
  };
  const state = works ? { running: { startedAt: YESTERDAY } } : { waiting: { reason: "CrashLoopBackOff" } };
  const pods = times(count, (index): Stored[] => {
    const metadata = metadataOf(`${name}-${index}`, namespace, {
      labels,
      generateName: `${name}-`,
      managedFields: MANAGED_FIELDS,
      ...ownedBy(replicaSet || owner),
    });
    const status = {
      phase: "Running",
      podIP: `10.244.${(first + index) >> 8}.${(first + index) % 256}`,
      conditions: [
        condition("PodScheduled", true),
        condition("Initialized", true),
        condition("ContainersReady", works),
        condition("Ready", works),
      ],
      containerStatuses: [{ name, image: spec.containers[0]?.image, ready: works, restartCount: works ? 0 : 9, state }],
    };
    const pod = {
      apiVersion: "v1",
      kind: "Pod",
      metadata,
      spec: { ...spec, nodeName: `node-${(first + index) % nodes}` },
      status,
    };
    const event = {
      ...{ apiVersion: "v1", kind: "Event", type: "Warning", reason: "BackOff", count: 9 },
      metadata: metadataOf(metadata.name, namespace),
      involvedObject: { kind: "Pod", namespace, name: metadata.name, uid: metadata.uid },
      message: `Back-off restarting failed container ${name}`,
      lastTimestamp: new Date().toISOString(),
    };
    const place = `${namespace}/${metadata.name}`;
    return [[`pods/${place}`, pod], ...(works ? [] : [[`events/${place}`, event] as Stored])];
  });
  return [
    [`${kind.toLowerCase()}s/${namespace}/${name}`, owner],
    ...(replicaSet ? [[`replicasets/${namespace}/${name}`, replicaSet] as Stored] : []),
    ...pods.flat(),
  ];
}

const DNS_SERVICE: Stored[] = [
  [
    "services/specs/kube-system/kube-dns",
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: metadataOf("kube-dns", "kube-system"),
      spec: { clusterIP: "172.20.0.10", selector: { "k8s-app": "kube-dns" }, ports: [{ port: 53, protocol: "UDP" }] },
    },
  ],
  [
    "endpointslices/kube-system/kube-dns",
    {
      ...{ apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", addressType: "IPv4" },
      metadata: metadataOf("kube-dns", "kube-system", { labels: { "kubernetes.io/service-name": "kube-dns" } }),
      endpoints: [{ addresses: ["10.244.0.2"], conditions: { ready: true } }],
      ports: [{ port: 53, protocol: "UDP" }],
    },
  ],
];

interface Shape {
  nodes: number;
  pods: number;
  /** The share of the users' workloads whose pods all crash. */
  crashing?: number;
  labelsOf?(node: number): object;
}

export const largeCluster = ({ nodes, pods, crashing = 0, labelsOf }: Shape, closedPort: number): Stored[] => [
  ...times(nodes, (index) => node(index, closedPort, labelsOf?.(index) ?? {})),
  ...workload("DaemonSet", "kube-system", "kube-proxy", nodes, { nodes }),
  ...workload("Deployment", "kube-system", "coredns", 2, { nodes, app: "kube-dns" }),
  ...DNS_SERVICE,
  ...times(pods / REPLICAS, (index) =>
    workload("Deployment", `team-${index % 50}`, `app-${index}`, REPLICAS, {
      nodes,
      works: index >= (crashing * pods) / REPLICAS,
      first: index * REPLICAS,
    }),
  ).flat(),
];
