import { once } from "node:events";
import type { V1EndpointSlice, V1ObjectReference, V1Service, V1ServicePort } from "@kubernetes/client-node";
import { podPath } from "../kube/drain.ts";
import { list } from "../kube/list.ts";
import { PROBE_LABEL } from "../kube/pods.ts";
import { portForward } from "../kube/port-forward.ts";
import { remembered } from "../util/collections.ts";
import { withTimeout } from "../util/scope.ts";
import type { Evidence } from "./diagnosis.ts";

type ServiceName = { namespace: string; name: string };

export interface Service extends ServiceName {
  selector: Record<string, string>;
  ports: V1ServicePort[];
  /** "None" for a headless one, whose ports route nothing. An ExternalName has none. */
  clusterIP?: string;
}

export const servicesOf = remembered(async ({ api }: Evidence) =>
  list<V1Service, Service>(await api, "/api/v1/services", {
    labelSelector: `!${PROBE_LABEL}`,
    keep: ({ metadata: { namespace = "", name = "" } = {}, spec }) => ({
      ...{ namespace, name },
      selector: (spec?.type !== "ExternalName" && spec?.selector) || {},
      ports: spec?.ports ?? [],
      clusterIP: spec?.clusterIP,
    }),
  }),
);

export const slicesOf = ({ list }: Evidence, { namespace, name }: ServiceName) =>
  list<V1EndpointSlice>(
    `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices?labelSelector=kubernetes.io/service-name%3D${name}`,
  );

export const endpointsIn = (slices: V1EndpointSlice[]) => slices.flatMap(({ endpoints }) => endpoints ?? []);

export const readyIn = (slices: V1EndpointSlice[]) =>
  endpointsIn(slices).filter(({ conditions }) => conditions?.ready !== false);

const REFUSAL_MS = 1500;

/**
 * Whether the pod listens on this port of its own localhost, if that can be told. It opens a connection and sends
 * nothing, as a kubelet's TCP probe does.
 */
export async function listensOn({ access, probing, signal }: Evidence, pod: V1ObjectReference, port: number) {
  if (!access || probing.readOnly || probing.patient) return undefined;
  const connection = await portForward(await access, podPath(pod), port, signal).catch(() => undefined);
  if (!connection) return undefined;
  await withTimeout(REFUSAL_MS, signal, (cut) => once(connection.resume(), "end", { signal: cut })).catch(() => {});
  const { errored } = connection;
  connection.destroy();
  if (!errored) return true;
  return /connection refused/.test(errored.message) ? false : undefined;
}

async function describeBackend(evidence: Evidence, service: Service, isRefusing: boolean): Promise<string> {
  const slices = await slicesOf(evidence, service);
  const [ready] = readyIn(slices);
  if (!ready) return "which has no ready pod";
  const ports = service.ports.map(({ port }) => port).join(", ");
  const [only, other] = slices[0]?.ports ?? [];
  const target = isRefusing && !other && ready.targetRef;
  const listens = target && only?.port ? await listensOn(evidence, target, only.port) : undefined;
  if (listens === undefined) return `which serves port ${ports} from ${ready.addresses[0]}`;
  const what = listens ? "answers on its own localhost, and may listen only there" : "does not listen";
  return `whose port ${ports} leads to port ${only?.port} of ${ready.targetRef?.name}, which ${what}`;
}

/** A pod often fails for what it calls. This looks at the Service that its log names, by address or as NAME:PORT. */
export async function calledServiceIn(evidence: Evidence, namespace: string | undefined, lines: string[]) {
  const line = lines.findLast((each) => /connect|dial|time(d )?out/i.test(each))?.slice(0, 400);
  if (!line) return [];
  const addresses: string[] = line.match(/\b\d+(\.\d+){3}\b/g) ?? [];
  const hosts = [...line.matchAll(/\b([a-z][a-z0-9-]*)(?:\.([a-z0-9-]+)[a-z.]*)?:\d+/g)];
  const called = (await servicesOf(evidence)).find(
    (each) =>
      addresses.includes(each.clusterIP ?? "") ||
      hosts.some(([, name, home = namespace]) => each.name === name && each.namespace === home),
  );
  if (!called?.clusterIP) return [];
  const state = await describeBackend(evidence, called, /refused/i.test(line));
  return [`it calls the Service ${called.namespace}/${called.name}, ${state}`];
}
