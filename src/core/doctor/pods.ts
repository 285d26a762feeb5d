import type { V1Pod } from "@kubernetes/client-node";
import { ignoring, unlessApiFails } from "../kube/api.ts";
import { whyNotReady } from "../kube/nodes.ts";
import { isPodReady } from "../kube/pods.ts";
import { partOf } from "./chain.ts";
import { curesFor, type Evidence, type Problem, secondsSince } from "./diagnosis.ts";
import { complaintsAbout, eventsOn, isWarning, quoted } from "./events.ts";
import { isLeaving } from "./hosts.ts";
import { tellingLines } from "./logs.ts";
import { logOf } from "./pod-logs.ts";
import { absentFilesOf, demandsOf } from "./pod-spec.ts";
import { calledServiceIn } from "./services.ts";

/** Such a pod is ready most of the time. It has not yet run for longer than it did before its last end. */
export async function restartsOf(evidence: Evidence, pod: V1Pod): Promise<Problem | undefined> {
  for (const { name, restartCount, state, lastState: { terminated: end } = {} } of pod.status?.containerStatuses ??
    []) {
    if (!isPodReady(pod) || restartCount < 2 || !end || !state?.running || end.reason === "Unknown") continue;
    const lasted = secondsSince(end.startedAt) - secondsSince(end.finishedAt);
    if (lasted > 600 || secondsSince(state.running.startedAt) > lasted + 2) continue;
    const how = end.reason === "OOMKilled" ? "ran out of memory" : `exited with status ${end.exitCode}`;
    const log = await logOf(evidence, pod, { container: name, previous: "true", tailLines: "30" });
    return {
      message: `keeps restarting: ${name} ${how} after ${Math.round(lasted)} s, and has restarted ${restartCount} times`,
      evidence: [...(await complaintsAbout(evidence, pod.metadata)), ...tellingLines(log, 2)],
      fix: `see \`kubectl -n ${pod.metadata?.namespace} logs --previous ${pod.metadata?.name} -c ${name}\``,
      follows: ["a control plane", "api"],
    };
  }
  return undefined;
}

/** The trouble of the pod that tells most, if any has some. */
export async function worstOf(evidence: Evidence, pods: V1Pod[]): Promise<Problem | undefined> {
  const [worst] = pods.flatMap((pod) => ailmentOf(pod, evidence) ?? []).sort((a, b) => a.rank - b.rank);
  return worst && explain(evidence, worst);
}

/** Long enough to pull an image and pass a first probe. */
const START_SECONDS = 120;

/** What Kubernetes complains of for longer than this does not pass by itself. */
const PASSING_SECONDS = 10;

/** A pod that starts before what it needs crashes a few times. To be paused for minutes it has crashed for minutes. */
const LONG_BACK_OFF = /back-off [2-5]m/;

/** With an empty resolv.conf, as on an isolated node, containerd asks the loopback address for the registry's. */
const NO_NAME_SERVER = /lookup \S+ on (\[::1\]|127\.0\.0\.1):53/;

/** Time for the kubelet to notice an image that has just been loaded. */
const IMAGE_NOTICED_SECONDS = 30;

/** By the scheduler's words, where more room would not help. */
const PLACEMENT_CURES: [sign: RegExp, fix: string][] = [
  [/ReadWriteOncePod/, "another pod holds its claim: stop that one first, as the strategy Recreate does"],
  [/persistentvolumeclaim/i, "see that its claims exist and get their volumes"],
  [/volume node affinity|PersistentVolume's node affinity/, "let it run where its volume is, or add a node there"],
  [/free ports/, "another pod has its hostPort: choose another, or run one pod for each node"],
  [/anti-affinity|topology spread/, "loosen its anti-affinity or spread constraints, or add nodes where they allow"],
  [/^(?!.*Insufficient).*node affinity\/selector/, "label a node as it asks, or correct its nodeSelector or affinity"],
];

const BYPASSED_SCHEDULER =
  "its nodeName bypasses the scheduler, without which a WaitForFirstConsumer claim is never bound: use a nodeSelector";

interface Ailment extends Problem {
  pod: V1Pod;
  /** The lower, the more it tells. */
  rank: number;
  /** The log to quote. */
  log?: Record<string, string>;
  /** It waits for something of its own, of which Kubernetes never complains. */
  isHeld?: boolean;
}

function heldBack({ metadata, spec, status }: V1Pod): Pick<Ailment, "message" | "fix" | "log"> | undefined {
  const gates = spec?.schedulingGates?.map(({ name }) => name).join(", ");
  const fix = "see that the controller which lifts that gate runs, or take the gate out of the pod's template";
  if (gates) return { message: `is not scheduled: it waits at the scheduling gate ${gates}`, fix };
  const isTrue = (wanted: string) =>
    status?.conditions?.some(({ type, status }) => type === wanted && status === "True");
  const unmet = spec?.readinessGates?.find(({ conditionType }) => !isTrue(conditionType))?.conditionType;
  if (unmet && isTrue("ContainersReady"))
    return { message: `is not ready: it waits at the readiness gate ${unmet}`, fix };
  const init = isTrue("Initialized")
    ? undefined
    : status?.initContainerStatuses?.findLast(({ state }) => state?.running);
  return (
    init && {
      message: `has not started: it waits for its init container ${init.name}`,
      fix: `see what that waits for: \`kubectl -n ${metadata?.namespace} logs ${metadata?.name} -c ${init.name}\``,
      log: { container: init.name, tailLines: "30" },
    }
  );
}

function ailmentOf(pod: V1Pod, evidence: Evidence): Ailment | undefined {
  const { metadata: { namespace, name, creationTimestamp } = {}, status: { conditions = [], ...status } = {} } = pod;
  if (isPodReady(pod) || status.phase === "Succeeded" || status.phase === "Failed") return undefined;
  const fix = `see \`kubectl -n ${namespace} describe pod ${name}\``;
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];

  for (const { name: container, image, state, lastState, restartCount, ready } of containers) {
    const { reason = "", message = reason } = state?.waiting ?? {};
    if (/Image/.test(reason) && NO_NAME_SERVER.test(message)) {
      return {
        pod,
        rank: 0,
        message: `cannot pull the image ${image}, since its node is isolated and reaches no registry`,
        evidence: [message],
        fix: `pull or build it on this machine and run \`slipway load ${image}\`; with the tag latest, also set imagePullPolicy: IfNotPresent`,
        lastingAfter: IMAGE_NOTICED_SECONDS,
      };
    }
    if (/Image/.test(reason)) {
      return {
        pod,
        rank: 0,
        message: `cannot pull the image ${image}`,
        evidence: [message],
        fix: `correct the image's name, or let the nodes reach its registry${curesFor(evidence, "image")}`,
        lasting: /NeverPull|InvalidImageName/.test(reason) || /not found|manifest unknown/.test(message),
      };
    }
    if (/^CreateContainer/.test(reason)) return { pod, rank: 1, message: `cannot start: ${message}`, fix };
    const end = state?.terminated ?? lastState?.terminated;
    if (ready || !end || state?.running) continue;
    const killed = end.reason === "OOMKilled";
    return {
      pod,
      rank: 1,
      // Unknown: its node was restarted under it.
      starting: restartCount === 0 || end.reason === "Unknown",
      // An earlier crash may have had a cause that `apply` has just removed.
      lasting: LONG_BACK_OFF.test(message) && new Date(end.finishedAt ?? 0).getTime() > evidence.since,
      message: `keeps crashing: ${container} ${killed ? "ran out of memory" : `exited with status ${end.exitCode}`}`,
      fix: killed
        ? "raise its memory limit"
        : `deal with what its log says: \`kubectl -n ${namespace} logs ${name} -c ${container}\``,
      evidence: end.message ? [end.message] : [],
      log: { container, tailLines: "80" },
      follows: ["services", "dns"],
    };
  }

  const held = heldBack(pod);
  const obstacle = conditions.findLast(({ status }) => status !== "True");
  const starting = secondsSince(creationTimestamp) < START_SECONDS;
  if (held) return { pod, rank: 3, starting, follows: ["services", "dns"], isHeld: true, ...held };
  if (obstacle?.type === "PodScheduled") {
    const [, cure] = PLACEMENT_CURES.find(([sign]) => sign.test(obstacle.message ?? "")) ?? [];
    return {
      pod,
      rank: 2,
      message: `has no node to run on: ${obstacle.message}`,
      evidence: demandsOf(pod, obstacle.message ?? ""),
      fix: cure ?? "add nodes, or a pool without taints, or ask for less",
      starting,
      follows: ["a node", "scheduling"],
    };
  }
  if (!pod.spec?.nodeName && status.phase === "Pending") {
    const message = `is not scheduled: the scheduler ${pod.spec?.schedulerName} has not looked at its pod`;
    const starting = secondsSince(creationTimestamp) < PASSING_SECONDS;
    return {
      pod,
      rank: 2,
      message,
      fix: "see that this scheduler runs",
      starting,
      follows: ["a control plane", "new pods"],
    };
  }
  const unready = containers.find(({ ready, state }) => !ready && state?.running);
  return {
    pod,
    rank: 3,
    fix,
    starting,
    follows: ["services", "dns"],
    message: `is not ready: ${obstacle?.message ?? `its pod is ${status.phase ?? "Pending"}`}`,
    log: unready && { container: unready.name, tailLines: "30" },
  };
}

/** Age excuses only what waiting can cure: a node that is on its way, a volume that is being attached, a slow start. */
async function inKubernetesWords(evidence: Evidence, ailment: Ailment): Promise<Partial<Problem>> {
  const { pod, rank, log, starting, isHeld } = ailment;
  const [events, nodes = []] = await Promise.all([
    eventsOn(evidence, pod.metadata),
    evidence.nodes().catch(ignoring(403)),
  ]);
  // What the scheduler said is over once the pod has a node.
  const warning = events.find(
    (event) => isWarning(event) && !(pod.spec?.nodeName && event.reason === "FailedScheduling"),
  );
  const isInFlux = nodes.some(
    (node) => isLeaving(node) || (whyNotReady(node) && secondsSince(node.metadata.creationTimestamp) < START_SECONDS),
  );
  const isAwaited = isInFlux || events.some(({ reason = "" }) => /^(TriggeredScaleUp|Nominated)$/.test(reason));
  const hasLasted = !isAwaited && secondsSince(pod.metadata?.creationTimestamp) > PASSING_SECONDS;
  if (!warning) return { complained: isHeld && hasLasted };
  if (rank < 2)
    return warning.reason === "BackOff" || warning.reason === "Failed" ? {} : { evidence: [quoted(warning)] };
  if (rank === 2) return { starting: starting && !hasLasted };
  if (log) return { evidence: [quoted(warning)], complained: hasLasted };
  const isSlow = /AttachVolume|timed out waiting/.test(quoted(warning));
  return {
    message: `cannot start: ${quoted(warning)}`,
    // The scheduler places no pod before its claims are bound.
    ...(/PVC is not bound/.test(quoted(warning)) && { fix: BYPASSED_SCHEDULER }),
    starting: starting && (!hasLasted || isSlow),
    complained: !isAwaited,
    follows: [],
  };
}

async function explain(evidence: Evidence, ailment: Ailment): Promise<Problem> {
  const { pod, log, rank: _, isHeld: __, ...seen } = ailment;
  const [lines, absent, words] = await Promise.all([
    log ? logOf(evidence, pod, log) : [],
    log ? absentFilesOf(evidence, pod) : [],
    inKubernetesWords(evidence, ailment),
  ]);
  const problem = { ...seen, ...words, evidence: [...(seen.evidence ?? []), ...(words.evidence ?? [])] };
  const told = tellingLines(lines);
  const called = (await calledServiceIn(evidence, pod.metadata?.namespace, told).catch(unlessApiFails)) ?? [];
  const nodes = await evidence.nodes().catch(ignoring(403));
  const node = nodes?.find(({ metadata }) => metadata.name === pod.spec?.nodeName);
  const host = node && (evidence.machines.find((machine) => machine.is(node)) ?? node.metadata);
  const signs = evidence.advice.flatMap(({ logSigns = [] }) => logSigns);
  const [, fix] = signs.find(([sign]) => lines.some((line) => sign.test(line))) ?? [];
  return {
    ...problem,
    ...(fix && { fix }),
    evidence: [...problem.evidence, ...told, ...called, ...absent],
    // Pods outlive their node's machine by some minutes.
    ...(pod.spec?.nodeName && nodes && (!node || isLeaving(node)) && { starting: true, complained: false }),
    follows: [...(problem.follows ?? []), ...(host ? [partOf(host)] : [])],
  };
}
