import type { V1PersistentVolume, V1Pod } from "@kubernetes/client-node";
import type { KubeApi } from "../kube/api.ts";
import type { Node } from "../kube/nodes.ts";
import { losesMore } from "./pace.ts";
import { claimsOf, nameOf, type Pod } from "./pod.ts";
import { claimsWhere, viewer } from "./view.ts";
import { workloadsOf } from "./workloads.ts";

/** What no pace can spare. */
export interface Hurt {
  /** As "Deployment shop/api" or "Pod shop/debug". */
  name: string;
  reason: "local-volume" | "host-path" | "pinned" | "bare-pod" | "single-replica" | "already-short";
}

const WORST_FIRST: Hurt["reason"][] = [
  "local-volume",
  "host-path",
  "pinned",
  "bare-pod",
  "single-replica",
  "already-short",
];

/** Kubernetes' own provisioner is of use only where all nodes share its folder. */
const isHostPath = ({ metadata, spec }: V1PersistentVolume) =>
  spec?.hostPath !== undefined &&
  metadata?.annotations?.["pv.kubernetes.io/provisioned-by"] !== "kubernetes.io/host-path";

/** What emptying these nodes will stop, or cut off from its data. */
export async function hurtOn(api: KubeApi, isLeaving: (node: Node) => boolean): Promise<Hurt[]> {
  const hostClaims = await claimsWhere(api, isHostPath);
  const onHost = new WeakSet<Pod>();
  const note = (whole: V1Pod, pod: Pod) =>
    (whole.spec?.volumes?.some(({ hostPath }) => hostPath) || claimsOf(whole).some((claim) => hostClaims.has(claim))) &&
    onHost.add(pod);
  const view = await viewer(api, Date.now, note)();
  const leaving = new Set<string | undefined>(view.nodes.filter(isLeaving).map(({ metadata }) => metadata.name));
  const workloads = [...workloadsOf(view, new Map(), new Set(), []).values()];
  const workloadOf = new Map(workloads.flatMap((workload) => workload.pods.map((pod) => [pod, workload])));

  const found = new Map<string, Hurt>();
  for (const pod of view.pods) {
    if (pod.role === "resident" || pod.isEnding || !leaving.has(pod.node)) continue;
    const workload = workloadOf.get(pod);
    const name = workload?.key ?? pod.owner ?? `Pod ${nameOf(pod)}`;
    const holds = {
      "local-volume": pod.pinnedBy === "volume",
      "host-path": onHost.has(pod),
      pinned: pod.pinnedBy === "selector" && pod.role !== "bare",
      "bare-pod": pod.role === "bare",
      "single-replica": workload?.desired === 1,
      "already-short": workload !== undefined && losesMore(workload, pod),
    };
    for (const reason of WORST_FIRST) if (holds[reason]) found.set(`${reason} ${name}`, { name, reason });
  }
  const rank = ({ reason }: Hurt) => WORST_FIRST.indexOf(reason);
  return [...found.values()].sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
}
