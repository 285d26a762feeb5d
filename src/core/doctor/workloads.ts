import type {
  V1ContainerPort,
  V1DaemonSet,
  V1Deployment,
  V1LabelSelector,
  V1Pod,
  V1StatefulSet,
} from "@kubernetes/client-node";
import { ADDON_MARK, HELM_RELEASE_MARK } from "../addons/records.ts";
import { list } from "../kube/list.ts";
import { isEnding, isPodReady, selects } from "../kube/pods.ts";
import { remembered } from "../util/collections.ts";
import { type Evidence, type Part, type Problem, secondsSince } from "./diagnosis.ts";
import { complaintsAbout } from "./events.ts";
import { someOf } from "./evidence.ts";
import { worstOf } from "./pods.ts";

export interface Workload {
  kind: "Deployment" | "DaemonSet" | "StatefulSet";
  namespace: string;
  name: string;
  part: Part;
  uid?: string;
  /** Those of its labels and annotations that say who installed it. */
  marks: Record<string, string>;
  selector: V1LabelSelector;
  podLabels: Record<string, string>;
  ports: V1ContainerPort[];
  wanted: number;
  ready: number;
  /** Of a Deployment. In a rollout it counts the new pods that do not work, while the old ones are all ready. */
  unavailable: number;
  /** Of a StatefulSet that replaces all its pods by itself: the label that those of its present template have. */
  revision?: string;
  /** Why its pods cannot even be made. */
  refusal?: string;
  /** How many of its pods do not exist. */
  unmade: number;
  /** Its controller should long have written its status, and never has. */
  isIgnored: boolean;
  /** What its pods cannot start without. */
  account?: string;
  configMaps: string[];
}

type Listed = V1Deployment & V1DaemonSet & V1StatefulSet;

function workloadOf(kind: Workload["kind"], { metadata = {}, spec, status }: Listed): Workload {
  const { namespace = "", name = "", uid } = metadata;
  const marks = Object.entries({ ...metadata.annotations, ...metadata.labels });
  const wanted = status?.desiredNumberScheduled ?? spec?.replicas ?? 0;
  const pod = spec?.template?.spec;
  const isStaged = spec?.updateStrategy?.type === "OnDelete" || spec?.updateStrategy?.rollingUpdate?.partition;
  return {
    ...{ kind, namespace, name, uid, wanted },
    part: `workload ${namespace}/${name}`,
    marks: Object.fromEntries(marks.filter(([key]) => key === ADDON_MARK || key === HELM_RELEASE_MARK)),
    selector: spec?.selector ?? {},
    podLabels: spec?.template?.metadata?.labels ?? {},
    ports: [...(pod?.initContainers ?? []), ...(pod?.containers ?? [])].flatMap(({ ports = [] }) => ports),
    ready: status?.numberReady ?? status?.readyReplicas ?? 0,
    unavailable: status?.unavailableReplicas ?? 0,
    revision: isStaged ? undefined : status?.updateRevision,
    refusal: status?.conditions?.find(({ type }) => type === "ReplicaFailure")?.message,
    unmade: wanted - (status?.currentNumberScheduled ?? status?.replicas ?? 0),
    isIgnored: !!metadata.generation && !status?.observedGeneration && secondsSince(metadata.creationTimestamp) > 10,
    account: pod?.serviceAccountName,
    configMaps:
      pod?.volumes?.flatMap(({ configMap }) => (configMap?.name && !configMap.optional ? configMap.name : [])) ?? [],
  };
}

/** Of one namespace, or of all. */
export async function workloadsIn({ api }: Evidence, namespace?: string): Promise<Workload[]> {
  const place = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  const kinds = ["Deployment", "DaemonSet", "StatefulSet"] as const;
  const lists = kinds.map(async (kind) =>
    list(await api, `/apis/apps/v1${place}/${kind.toLowerCase()}s`, { keep: (each: Listed) => workloadOf(kind, each) }),
  );
  return (await Promise.all(lists)).flat();
}

export const workloadsOf = remembered((evidence: Evidence) => workloadsIn(evidence));

/** Some of its pods that are not ready, or are ending and not yet replaced. Of thousands, only the first are looked at. */
async function unreadyPodsOf(evidence: Evidence, { kind, namespace, selector }: Workload): Promise<V1Pod[]> {
  const labelSelector = Object.entries(selector.matchLabels ?? {})
    .map((pair) => pair.join("="))
    .join();
  // A Deployment replaces a pod without waiting for it to go.
  const fits = (pod: V1Pod) => (isEnding(pod) ? kind !== "Deployment" : !isPodReady(pod)) && selects(selector, pod);
  const inPhase = (fieldSelector: string, pages: number) =>
    someOf(
      evidence,
      `/api/v1/namespaces/${namespace}/pods`,
      { labelSelector, fieldSelector },
      { most: 20, pages, fits },
    );
  // Asked for apart, since hundreds of evicted pods would hide the one that is pending.
  const ended = inPhase("status.phase!=Running,status.phase!=Pending", 1);
  return (await Promise.all([inPhase("status.phase=Pending", 1), inPhase("status.phase=Running", 4), ended])).flat();
}

/** A finalizer is worth telling so long after a pod's deletionTimestamp, and is a fault after `STUCK_SECONDS`. */
const OVERDUE_SECONDS = 10;
const STUCK_SECONDS = 120;

/** A pod that a kubelet refuses is replaced within this time, so an older one is of a fault that is over. */
const REPLACED_SECONDS = 30;

/** A workload may have no pod that is starting, because its last has not gone, or because each one fails at once. */
function troubleOfEnded(pods: V1Pod[]): Problem | undefined {
  const held = pods.find(
    ({ metadata }) =>
      metadata?.finalizers?.length &&
      metadata.deletionTimestamp &&
      secondsSince(metadata.deletionTimestamp) > OVERDUE_SECONDS,
  )?.metadata;
  if (held) {
    return {
      message: `lacks a pod while ${held.name} does not finish deleting: it has the finalizer ${held.finalizers?.join(", ")}`,
      fix: `bring back the controller that should remove it, or remove it with \`kubectl -n ${held.namespace} edit pod ${held.name}\``,
      starting: secondsSince(held.deletionTimestamp) < STUCK_SECONDS,
      complained: true,
      follows: ["a node"],
    };
  }
  const refused = pods.find(
    ({ metadata, status }) =>
      status?.phase === "Failed" &&
      status.message &&
      !/^(NodeShutdown|Terminated)$/.test(status.reason ?? "") &&
      secondsSince(metadata?.creationTimestamp) < REPLACED_SECONDS,
  );
  return (
    refused && {
      message: `has pods that their node ${refused.spec?.nodeName} ends at once: ${refused.status?.reason}: ${refused.status?.message}`,
      fix: "change what the pod asks for, or what that node's kubelet allows",
      starting: true,
      complained: true,
      follows: ["a node"],
    }
  );
}

/** A StatefulSet replaces no pod until all are ready, so one from a bad template outlasts the correction. */
function fixForOldTemplate({ revision, namespace }: Workload, pods: V1Pod[]): Partial<Problem> {
  const isOld = ({ metadata }: V1Pod) => revision && metadata?.labels?.["controller-revision-hash"] !== revision;
  const name = pods.find(isOld)?.metadata?.name;
  if (!name) return {};
  return {
    fix: `${name} is of an earlier template, and is not replaced while it is not ready: if the template is right now, run \`kubectl -n ${namespace} delete pod ${name}\``,
  };
}

async function troubleOfPods(evidence: Evidence, workload: Workload): Promise<Problem | undefined> {
  const pods = await unreadyPodsOf(evidence, workload);
  const living = pods.filter((pod) => !isEnding(pod));
  const worst = await worstOf(evidence, living);
  return worst && !worst.starting
    ? { ...worst, ...fixForOldTemplate(workload, living) }
    : (troubleOfEnded(pods) ?? worst);
}

/** Why a workload lacks pods, if it does. The message goes on from its name. */
export async function troubleOf(evidence: Evidence, workload: Workload): Promise<Problem | undefined> {
  const { kind, namespace, name, wanted, ready, unmade, part } = workload;
  if (ready >= wanted) return undefined;
  // Only a Deployment keeps the refusal in its status.
  const complaints = unmade > 0 && !workload.refusal ? await complaintsAbout(evidence, workload) : [];
  const refusal = workload.refusal ?? complaints.find((each) => each.startsWith("FailedCreate"));
  const trouble = (refusal ? undefined : await troubleOfPods(evidence, workload)) ?? {
    message: refusal
      ? `cannot make its pods: ${refusal}`
      : `has ${ready} of ${wanted} pods${workload.isIgnored ? ": its controller has never looked at it" : ""}`,
    evidence: refusal ? [] : complaints,
    fix: `see \`kubectl -n ${namespace} describe ${kind.toLowerCase()} ${name}\``,
    starting: !refusal && !workload.isIgnored,
    complained: complaints.length > 0,
    follows: ["a control plane", "admission"] satisfies Part[],
  };
  return { ...trouble, breaks: [part], follows: [part, "new pods", ...(trouble.follows ?? [])] };
}

export const named = (name: string, trouble: Problem): Problem => ({
  ...trouble,
  message: `${name} ${trouble.message}`,
});
