import type { V1Pod } from "@kubernetes/client-node";
import { unlessApiFails } from "../../kube/api.ts";
import { type Node, nodePath, whyNotReady } from "../../kube/nodes.ts";
import { isEnding, isPodReady } from "../../kube/pods.ts";
import { isVirtual } from "../../kube/provisioned.ts";
import { remembered } from "../../util/collections.ts";
import type { Evidence } from "../diagnosis.ts";
import { recentWarnings } from "../events.ts";
import { someOf } from "../evidence.ts";
import { isLeaving, sampleOf } from "../hosts.ts";

export const MOST_NODES = 12;

export const isLinuxMachine = (node: Node): boolean =>
  !isVirtual(node) && (node.metadata.labels?.["kubernetes.io/os"] ?? "linux") === "linux";

const takesProbe = (node: Node) =>
  !whyNotReady(node) && !node.spec?.unschedulable && !isLeaving(node) && isLinuxMachine(node);

/** The pods of the cluster's DNS that are not ending. */
export const dnsPodsOf = remembered(async (evidence: Evidence) =>
  (
    await someOf<V1Pod>(
      evidence,
      "/api/v1/namespaces/kube-system/pods",
      { labelSelector: "k8s-app=kube-dns" },
      { most: 20 },
    )
  ).filter((pod) => !isEnding(pod)),
);

const named = (program: string) => (image?: string) => new RegExp(`(^|/)${program}[:@]`).test(image ?? "");

/** A node to probe, and with what. */
export interface Site {
  node: Node;
  /** Absent if the cluster has none that is known to work. */
  image?: string;
}

/** A CoreDNS that the node has already, so that no registry is needed. Pause only shows that a pod starts. */
async function imageFor(evidence: Evidence, node: Node): Promise<string | undefined> {
  const [{ status }, pods] = await Promise.all([
    evidence.get<Node>(nodePath(node)),
    dnsPodsOf(evidence).catch(unlessApiFails),
  ]);
  // The API writes null for an image that has lost its names.
  const present = status?.images?.flatMap(({ names }) => names?.toReversed() ?? []) ?? [];
  const inUse = (pods ?? [])
    .toSorted((a, b) => Number(isPodReady(b)) - Number(isPodReady(a)))
    .flatMap(({ spec }) => spec?.containers ?? [])
    .flatMap(({ name, image }) => (image && (name === "coredns" || named("coredns")(image)) ? image : []));
  return (
    inUse.find((image) => present.includes(image)) ??
    present.find(named("coredns")) ??
    inUse[0] ??
    present.find(named("pause"))
  );
}

export async function sitesOf(evidence: Evidence): Promise<Site[]> {
  const nodes = (await evidence.nodes()).filter(takesProbe);
  const warnings = nodes.length > MOST_NODES ? ((await recentWarnings(evidence).catch(unlessApiFails)) ?? []) : [];
  const suspects = new Set([...new Set(warnings.flatMap(({ source }) => source?.host ?? []))].slice(0, MOST_NODES / 2));
  const sites = sampleOf(nodes, MOST_NODES, suspects).map(async (node) => ({
    node,
    image: evidence.probing.probeImage ?? (await imageFor(evidence, node)),
  }));
  return Promise.all(sites);
}
