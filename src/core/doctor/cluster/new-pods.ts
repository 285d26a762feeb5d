import type { V1ContainerStatus, V1Pod } from "@kubernetes/client-node";
import { selects } from "../../kube/pods.ts";
import { type Answer, type Diagnosis, type Evidence, type Machine, ofEach, type Problem } from "../diagnosis.ts";
import { machineOf } from "../hosts.ts";
import { insideOf } from "../inside.ts";
import { tellingLines } from "../logs.ts";
import { complaintsOfComponent } from "../pod-logs.ts";
import { stateOf } from "../probes/follow.ts";
import { type Probe, probingOf } from "../probes/run.ts";
import { kubeletOutOfReach } from "./nodes.ts";

/** Asks the same of one probe of each node. */
export async function ofEachProbe(
  evidence: Evidence,
  ask: (probe: Probe, machine: Machine) => Promise<Answer> | Answer,
): Promise<Problem[]> {
  const { probes } = await probingOf(evidence);
  const problems = await Promise.all(
    probes.map((probe) => ofEach([machineOf(evidence, probe.node)], (machine) => ask(probe, machine))),
  );
  return [...new Map(problems.flat().map((problem) => [problem.machine?.name, problem])).values()];
}

/** The API has failed, which is not the same as saying no. */
const BROKEN = /serviceaccount .* not found|error looking up service account|range is full|failed to allocate/;

export const podRefused: Diagnosis = {
  id: "probe-refused",
  link: "pods",
  description: "The API does not take a probe pod or its Service. A warning where a policy, a quota or RBAC says no",
  async look(evidence) {
    const { refusals } = await probingOf(evidence);
    return [...new Map(refusals.map(({ what, error }) => [what, error]))].map(([what, { status = 0, message }]) => {
      const said = message.replace(/^authorisation fails at \S+ /, "");
      // A webhook that is down may be an add-on that this very `apply` is about to mend.
      const isFault = BROKEN.test(said) || (status >= 500 && !(evidence.probing.patient && /webhook/.test(said)));
      if (isFault) {
        return {
          message: `no new ${what} can be made: ${said}`,
          fix: "deal with that cause",
          breaks: ["new pods"],
          follows: ["a control plane", "admission", "new pods"],
        };
      }
      const untested = what === "pod" ? "new pods and their network are" : "Services are";
      return {
        severity: "warning",
        message: `a probe's ${what} is refused in the namespace default, so ${untested} not tested: ${said}`,
        fix: "if ordinary pods are refused too, correct that policy; otherwise exempt objects with the label slipway/probe",
        follows: ["admission"],
      };
    });
  },
};

export const controllerIdle: Diagnosis = {
  id: "controller-idle",
  link: "pods",
  description: "The controller manager does not take up a new Deployment or its ReplicaSet",
  async look(evidence) {
    const { idle } = await probingOf(evidence);
    if (!idle) return [];
    return [
      {
        message: `no Deployment gets new pods: the ${idle} controller does not take up a new ${idle}`,
        evidence: await complaintsOfComponent(evidence, "kube-controller-manager"),
        fix: "see kube-controller-manager's log, and its --controllers flag",
        breaks: ["new pods"],
        follows: ["a control plane", "admission", "new pods"],
      },
    ];
  },
};

const schedulingOf = ({ status }: V1Pod) => status?.conditions?.find(({ type }) => type === "PodScheduled");

export const podNotScheduled: Diagnosis = {
  id: "pod-not-scheduled",
  link: "pods",
  description: "No scheduler places a probe pod. A warning where no node has room for it",
  async look(evidence): Promise<Problem[]> {
    const { probes } = await probingOf(evidence);
    const waiting = probes.filter(({ pod }) => !pod.spec?.nodeName);
    const [first] = waiting;
    if (!first) return [];
    const full = waiting.filter(({ pod }) =>
      ["Unschedulable", "SchedulingGated"].includes(schedulingOf(pod)?.reason ?? ""),
    );
    if (full.length < waiting.length) {
      return [
        {
          message: `new pods are not scheduled: ${schedulingOf(first.pod)?.message ?? "no scheduler has placed or refused a probe"}`,
          evidence: [...first.complaints, ...(await complaintsOfComponent(evidence, "kube-scheduler"))],
          fix: "see why kube-scheduler does not work, in its log",
          breaks: ["new pods"],
          follows: ["a control plane", "new pods"],
        },
      ];
    }
    // A probe is made with no nodeSelector.
    const { nodeSelector = {} } = first.pod.spec ?? {};
    if (!(await evidence.nodes()).some((node) => selects({ matchLabels: nodeSelector }, node))) {
      return [
        {
          severity: "warning",
          message: `new pods in the namespace default find no node: admission gives them the nodeSelector ${JSON.stringify(nodeSelector)}, which no node has`,
          fix: "label nodes so, or correct the namespace's annotation scheduler.alpha.kubernetes.io/node-selector, or the webhook that adds it",
        },
      ];
    }
    const names = [...new Set(full.map(({ node }) => node.metadata.name))];
    return [
      {
        severity: "warning",
        message: `even the smallest new pod is not placed on ${names.join(", ")}, which is therefore not tested`,
        evidence: [schedulingOf(first.pod)?.message ?? ""],
        fix: "if the node is full, add nodes or raise its maxPods; otherwise deal with what the scheduler says",
      },
    ];
  },
};

/** The same fault on many nodes reads the same without what differs from pod to pod. */
const withoutIds = (text: string) =>
  text.replace(/ ?"?\b[0-9a-f]{64}\b"?|slipway-probe-\S+/g, "").replace("rpc error: code = Unknown desc = ", "");

/** The node has made the pod's sandbox and come to this container, which has failed or still runs. */
const holdsUp = ({ state: { waiting, terminated } = {}, started, ready }: V1ContainerStatus) =>
  waiting
    ? !/^(PodInitializing|ContainerCreating)$/.test(waiting.reason ?? "")
    : terminated
      ? terminated.exitCode !== 0
      : !(started && ready);

export const podNotStarted: Diagnosis = {
  id: "pod-not-started",
  link: "pods",
  description: "A probe pod does not start on a node that is Ready. A warning where only its image is at fault",
  look: (evidence) =>
    ofEachProbe(evidence, async ({ pod, complaints, answers, image }, machine) => {
      const untested = {
        severity: "warning",
        fix: "name a CoreDNS image that the nodes have or can pull, with --probe-image",
      } as const;
      if (answers?.mute)
        return { ...untested, message: `starts pods, but their network is not tested: ${image} is not CoreDNS` };
      if (answers || !pod.spec?.nodeName) return undefined;
      const { waiting, terminated } = stateOf(pod) ?? {};
      if (/Image/.test(waiting?.reason ?? "")) {
        return {
          ...untested,
          message: `is not tested: it cannot pull the probes' image ${image}`,
          evidence: [waiting?.message ?? ""],
        };
      }
      const added = pod.status?.initContainerStatuses?.find(holdsUp);
      if (added) {
        return {
          severity: "warning",
          message: `is not tested: a webhook has given the probe the init container ${added.name}, which does not finish`,
          evidence: complaints.map(withoutIds),
          fix: "if ordinary pods are held up too, correct that webhook; otherwise exempt objects with the label slipway/probe",
        };
      }
      const ended = terminated && (terminated.message?.trim() || `it exited with status ${terminated.exitCode}`);
      // Its own program has ended it, so the node has done its part.
      if (ended && (evidence.probing.probeImage || /^(Error|Completed)$/.test(terminated.reason ?? ""))) {
        return { ...untested, message: `is not tested: the probes' image ${image} does not run`, evidence: [ended] };
      }
      // Another pod has taken the last place between the scheduler and the kubelet.
      if (/^OutOf/.test(pod.status?.reason ?? "")) return undefined;
      const reason = complaints[0] ?? ended ?? waiting?.message ?? pod.status?.message;
      const inside = reason ? undefined : await insideOf(machine);
      const stage = waiting ? `one stays in ${waiting.reason}` : "its kubelet does not take one up";
      return {
        message: `starts no new pod: ${reason ? withoutIds(reason).slice(0, 500) : `${stage}, and Kubernetes gives no reason`}`,
        evidence: inside
          ? [...tellingLines(inside("kubelet.log"), 3), ...tellingLines(inside("containerd.log"), 2)]
          : complaints
              .slice(1)
              .map(withoutIds)
              .filter((line) => line !== withoutIds(complaints[0] ?? "")),
        fix: `${reason ? "deal with that cause" : "read the logs of its kubelet and its container runtime"} on the node (\`${machine.inspect}\`)`,
        follows: ["api"],
      };
    }),
};

export const streamsFail: Diagnosis = {
  id: "logs-or-exec-fail",
  link: "pods",
  description: "The log of a probe pod cannot be read, or exec or port forwarding into it fails",
  look: (evidence) =>
    ofEachProbe(evidence, ({ answers: { logs, streams } = {}, node }, machine) => {
      if (logs) return kubeletOutOfReach(evidence, logs, node, machine);
      if (!streams) return undefined;
      return {
        // A proxy on the way may carry no WebSocket, and RBAC may allow none.
        severity: evidence.probing.patient || /^4\d\d /.test(streams) ? "warning" : "error",
        message: `gives logs, but exec or port forwarding fails: ${withoutIds(streams)}`,
        fix: `these need WebSockets, the right to pods/exec and pods/portforward, and the streaming server of the node's container runtime (\`${machine.inspect}\`)`,
        follows: ["a control plane"],
      };
    }),
};
