import type { V1Deployment, V1Job, V1ObjectMeta, V1Pod, V1Service } from "@kubernetes/client-node";
import { PROBE_LABEL } from "../../kube/pods.ts";

/** Where ordinary pods go, so that probes meet the webhooks and policies that those do. */
export const NAMESPACE = "default";

/** Which process made the probes. */
export const MAKER = "slipway/probe-maker";

/** After this long Kubernetes removes the probes itself, should Slipway have been killed. */
export const LIFETIME_SECONDS = 120;

/** Each probe answers here. Port `SERVING + n` of the Service leads to probe n. */
export const SERVING = 5300;

/** A way out of a probe: what it is asked on `port`, it asks `to`. */
export interface Route {
  port: number;
  to: string;
  /** As resolvers do. Otherwise the question goes on as it came, by TCP. */
  udp?: boolean;
}

const metadataOf = (run: string, name: string, owner?: V1ObjectMeta): V1ObjectMeta => ({
  name,
  labels: { [PROBE_LABEL]: run, "app.kubernetes.io/name": "slipway-probe" },
  ownerReferences: owner?.uid ? [{ apiVersion: "batch/v1", kind: "Job", name: run, uid: owner.uid }] : [],
});

const FOLDER = "/probe";
const COREFILE = "slipway/corefile";

/** It meets the restricted Pod Security level. With no argument, CoreDNS reads the Corefile of its folder. */
const podSpecOf = (image: string): NonNullable<V1Pod["spec"]> => ({
  restartPolicy: "Never",
  terminationGracePeriodSeconds: 1,
  activeDeadlineSeconds: LIFETIME_SECONDS,
  automountServiceAccountToken: false,
  enableServiceLinks: false,
  securityContext: {
    runAsNonRoot: true,
    runAsUser: 65534,
    runAsGroup: 65534,
    seccompProfile: { type: "RuntimeDefault" },
  },
  volumes: [
    {
      name: "corefile",
      downwardAPI: { items: [{ path: "Corefile", fieldRef: { fieldPath: `metadata.annotations['${COREFILE}']` } }] },
    },
  ],
  containers: [
    {
      name: "probe",
      image,
      imagePullPolicy: "IfNotPresent",
      workingDir: FOLDER,
      // An image whose command is a shell stays up too.
      stdin: true,
      terminationMessagePolicy: "FallbackToLogsOnError",
      volumeMounts: [{ name: "corefile", mountPath: FOLDER, readOnly: true }],
      resources: { requests: { cpu: "1m", memory: "16Mi" }, limits: { cpu: "1", memory: "128Mi" } },
      securityContext: {
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        // From 1.11 on CoreDNS's binary has this as a file capability, and cannot be executed without it.
        capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] },
      },
    },
  ],
});

/** A Job that runs nothing and owns the rest. It fails at its deadline, and is then deleted with all that it owns. */
export const ownerOf = (run: string, maker: string, image: string): V1Job => ({
  metadata: { ...metadataOf(run, run), annotations: { [MAKER]: maker } },
  spec: {
    parallelism: 0,
    completions: 1,
    activeDeadlineSeconds: LIFETIME_SECONDS,
    ttlSecondsAfterFinished: 0,
    template: { metadata: { labels: metadataOf(run, run).labels }, spec: podSpecOf(image) },
  },
});

/** It has no pod, and only shows whether the controllers take it up. */
export function deploymentOf(run: string, image: string, owner: V1ObjectMeta): V1Deployment {
  const metadata = metadataOf(run, run, owner);
  const template = {
    metadata: { labels: metadata.labels },
    spec: { ...podSpecOf(image), restartPolicy: "Always", activeDeadlineSeconds: undefined },
  };
  return { metadata, spec: { replicas: 0, selector: { matchLabels: { [PROBE_LABEL]: run } }, template } };
}

/** Each port names a port that only one probe has. So probes can address one another before any has an address. */
export const serviceOf = (run: string, count: number, owner?: V1ObjectMeta): V1Service => ({
  metadata: metadataOf(run, run, owner),
  spec: {
    selector: { [PROBE_LABEL]: run },
    publishNotReadyAddresses: true,
    ports: Array.from({ length: count }, (_, index) => ({
      name: `probe-${index}`,
      port: SERVING + index,
      targetPort: `probe-${index}`,
    })),
  },
});

/** It leads only to probes on the caller's own node, and so shows whether kube-proxy knows which node that is. */
export function localServiceOf(run: string, count: number, owner?: V1ObjectMeta): V1Service {
  const { spec } = serviceOf(run, count, owner);
  return { metadata: metadataOf(run, `${run}-local`, owner), spec: { ...spec, internalTrafficPolicy: "Local" } };
}

export const SMALL = "small.probe";
/** Its answer needs several packets of full size. */
export const LARGE = "large.probe";

/** A TXT record of so many strings of 250 bytes. */
const answering = (zone: string, strings: number) =>
  `  template IN TXT ${zone} {\n    answer "{{ $s := printf \`%0250d\` 0 }}{{ .Name }} 0 IN TXT${" {{ $s }}".repeat(strings)}"\n  }\n`;

// Until it takes a server for down, `forward` tries it again without a pause.
const forwarding = ({ port, to, udp }: Route) =>
  `.:${port} {\n  errors\n  forward . ${to} {\n    max_fails 1\n    health_check 100ms\n    expire 1ms\n${udp ? "    prefer_udp\n" : ""}  }\n}\n`;

export const corefileOf = (routes: Route[]): string =>
  [`.:${SERVING} {\n${answering(SMALL, 1)}${answering(LARGE, 40)}}\n`, ...routes.map(forwarding)].join("");

interface Placement {
  index: number;
  node: string;
  image: string;
  corefile: string;
}

export function podOf(run: string, { index, node, image, corefile }: Placement, owner?: V1ObjectMeta): V1Pod {
  const metadata = metadataOf(run, `${run}-${index}`, owner);
  const spec = podSpecOf(image);
  const onNode = { matchFields: [{ key: "metadata.name", operator: "In", values: [node] }] };
  return {
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, "sidecar.istio.io/inject": "false" },
      annotations: {
        [COREFILE]: corefile,
        "linkerd.io/inject": "disabled",
        "cluster-autoscaler.kubernetes.io/safe-to-evict": "true",
      },
    },
    spec: {
      ...spec,
      // Through the scheduler, which is under test too.
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [onNode] } } },
      tolerations: [{ operator: "Exists" }],
      containers: spec.containers.map((each) => ({
        ...each,
        ports: [{ name: `probe-${index}`, containerPort: SERVING }],
      })),
    },
  };
}
