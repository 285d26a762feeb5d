import { isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { V1Pod, V1Service } from "@kubernetes/client-node";
import { type Access, KubeError, unlessApiFails } from "../../kube/api.ts";
import { type Node, nodePath } from "../../kube/nodes.ts";
import { isPodReady } from "../../kube/pods.ts";
import { portForward, whyExecFails } from "../../kube/port-forward.ts";
import { caught, messageOf } from "../../util/error.ts";
import { withTimeout } from "../../util/scope.ts";
import type { Evidence } from "../diagnosis.ts";
import { fromKubelet } from "../evidence.ts";
import { askDns, RECORD } from "./dns.ts";
import { LARGE, NAMESPACE, type Route, SERVING, SMALL } from "./objects.ts";
import { dnsPodsOf, type Site } from "./sites.ts";
import { PODS } from "./sweep.ts";

/** What a probe is made to ask, and of whom. */
export interface Question extends Route {
  /**
   * `peer` and `large` go through the new Service to a probe on another node, and `self` back to the asker, as does
   * `onNode` through a Service that keeps to the node. `dns` and `outside` go where the pod's resolv.conf says, and
   * `replica` straight to one pod of the cluster's DNS.
   */
  kind: "peer" | "large" | "self" | "onNode" | "dns" | "outside" | "replica";
  name: string;
  /** The number of the probe that it goes to. */
  peer?: number;
  /** The node that it goes to. */
  node?: string;
  /** The pod of the cluster's DNS. */
  replica?: string;
}

export interface Reply extends Question {
  ok: boolean;
  /** DNS's code. Absent if there was no answer. */
  code?: string;
}

export interface Answers {
  /** Why its log cannot be read, if it cannot. */
  logs?: KubeError;
  /** Why exec or port forwarding fails, if it does. */
  streams?: string;
  /** Its image is not CoreDNS, so it can be asked nothing. */
  mute?: boolean;
  replies: Reply[];
  log: string[];
}

const MOST_REPLICAS = 3;

const socketOf = (address: string, port: number) => `${isIPv6(address) ? `[${address}]` : address}:${port}`;

/** What the kubelet writes into its pods' resolv.conf. */
export async function resolverOf({ get }: Evidence, node: Node) {
  type Config = { kubeletconfig?: { clusterDomain?: string; clusterDNS?: string[] } };
  return (await get<Config>(`${nodePath(node)}/proxy/configz`).catch(unlessApiFails))?.kubeletconfig;
}

/** For each site. In a ring each asks the next two, which is enough to tell which end of a broken path is at fault. */
export async function questionsOf(
  evidence: Evidence,
  sites: Site[],
  service?: V1Service,
  localService?: V1Service,
): Promise<Question[][]> {
  const replicas = ((await dnsPodsOf(evidence).catch(unlessApiFails)) ?? []).filter(isPodReady).slice(0, MOST_REPLICAS);
  const resolvers = await Promise.all(sites.map(({ node }) => resolverOf(evidence, node)));
  return sites.map((_, index) => {
    const domain = resolvers[index]?.clusterDomain || resolvers.find(Boolean)?.clusterDomain || "cluster.local";
    // A Service made just now shows that DNS still follows the API.
    const name = `${service?.metadata?.name ?? "kubernetes"}.${NAMESPACE}.svc.${domain}`;
    function toProbe(kind: Question["kind"], peer: number, name = SMALL) {
      const address = (kind === "onNode" ? localService : service)?.spec?.clusterIP;
      const node = sites[peer]?.node.metadata.name;
      return address ? [{ kind, name, peer, node, to: socketOf(address, SERVING + peer) }] : [];
    }
    const peers = [1, 2].slice(0, sites.length - 1).map((step) => (index + step) % sites.length);
    const asked: Omit<Question, "port">[] = [
      ...peers.flatMap((peer) => [...toProbe("peer", peer), ...toProbe("large", peer, LARGE)]),
      ...toProbe("self", index),
      ...toProbe("onNode", index),
      { kind: "dns", name, to: "/etc/resolv.conf", udp: true },
      // No such name exists (RFC 2606), and any resolver that works says so.
      { kind: "outside", name: "slipway-probe.example.com", to: "/etc/resolv.conf", udp: true },
      ...replicas.flatMap(({ metadata, spec, status }) => {
        const port = spec?.containers.flatMap(({ ports = [] }) => ports).find(({ protocol }) => protocol === "UDP");
        const to = status?.podIP && socketOf(status.podIP, port?.containerPort ?? 53);
        return to
          ? { kind: "replica" as const, name, to, udp: true, node: spec?.nodeName, replica: metadata?.name }
          : [];
      }),
    ];
    return asked.map((question, at) => ({ ...question, port: SERVING + 1 + at }));
  });
}

/** Time for kube-proxy to route a new Service. A cluster that has just been made gets longer. */
const SECONDS = { usual: 8, patient: 30 };
/** `forward` gives up after 5 s, but only between tries of up to 2 s. */
const ANSWER_MS = 7500;

/** Asks until the answer is right, or the time is up. Throws if the probe itself cannot be reached. */
async function ask(
  access: Access,
  path: string,
  question: Question,
  until: number,
  signal: AbortSignal,
): Promise<Reply> {
  const { kind, port, name } = question;
  for (let pause = 150; ; pause *= 1.3) {
    const type = "peer" in question ? RECORD.TXT : RECORD.A;
    const outcome = await portForward(access, path, port, signal)
      .then((connection) => withTimeout(ANSWER_MS, signal, (cut) => askDns(connection, name, type, cut)))
      .catch(caught(Error));
    // A refusal stays, whereas a probe that has only just started may not listen yet.
    if (outcome instanceof Error && /^4\d\d /.test(outcome.message)) throw outcome;
    signal.throwIfAborted();
    const code = typeof outcome === "string" ? outcome : undefined;
    const ok = code === "NOERROR" || (kind === "outside" && !!code && code !== "SERVFAIL");
    if (ok) return { ...question, ok, code };
    if (performance.now() > until) {
      if (outcome instanceof Error && !/^no answer/.test(outcome.message)) throw outcome;
      return { ...question, ok, code };
    }
    await sleep(pause, undefined, { signal });
  }
}

/** Puts a running probe's questions to it, and tries its log and exec. */
export async function interview(evidence: Evidence, pod: V1Pod, questions: Question[]): Promise<Answers> {
  const { signal, probing } = evidence;
  const access = await (evidence.access as Promise<Access>);
  const path = `${PODS}/${pod.metadata?.name}`;
  // A webhook may have put a container of its own first.
  const image = pod.spec?.containers.find(({ name }) => name === "probe")?.image ?? "";
  const readLog = () => fromKubelet(evidence, `${path}/log?container=probe&tailLines=50`);
  const isCoreDns = (log: string) => /CoreDNS-\d/.test(log);

  let log = await readLog();
  // A slow machine may not have run its first line yet.
  const mayBeSilent = !/coredns/.test(image);
  for (let tries = 0; log === "" && mayBeSilent && tries < 6; tries++)
    log = await sleep(250, undefined, { signal }).then(readLog);
  if (log instanceof KubeError) return { logs: log, replies: [], log: [] };
  // Pause ignores every other flag, and would never end.
  const flag = /pause/.test(image) ? "-v" : "-version";
  // `apply` leaves exec out, since threat detection reports it.
  const exec = probing.patient ? undefined : whyExecFails(access, path, "probe", flag, signal);
  exec?.catch(() => {});
  if (mayBeSilent && !isCoreDns(log)) return { mute: true, streams: await exec, replies: [], log: [] };

  const round = (seconds: number, ...kinds: Question["kind"][]) => {
    const until = performance.now() + seconds * 1000;
    return Promise.all(
      questions.filter(({ kind }) => kinds.includes(kind)).map((each) => ask(access, path, each, until, signal)),
    );
  };
  try {
    const replies = await round(probing.patient ? SECONDS.patient : SECONDS.usual, "peer", "dns");
    if (!replies.every(({ ok }) => ok)) replies.push(...(await round(0, "self", "replica")));
    else if (!probing.patient) {
      const rounds = [round(2, "large", "outside", "replica"), round(SECONDS.usual, "self", "onNode")];
      replies.push(...(await Promise.all(rounds)).flat());
    }
    if (replies.every(({ ok }) => ok)) return { streams: await exec, replies, log: [] };
    log = await readLog();
    return { streams: await exec, replies, log: typeof log === "string" ? log.split("\n") : [] };
  } catch (error) {
    signal.throwIfAborted();
    return { streams: messageOf(error), replies: [], log: [] };
  }
}
