import type { CoreV1Event, V1ConfigMap } from "@kubernetes/client-node";
import { bootOf, consoleOf, JOIN_SECONDS, suspectsOf } from "../boot.ts";
import { type Diagnosis, type Evidence, type Machine, ofEach, secondsSince } from "../diagnosis.ts";
import { ageOf } from "../events.ts";
import { someOf } from "../evidence.ts";
import { insideOf } from "../inside.ts";
import { tellingLines } from "../logs.ts";
import { apiProbeIn, controlPlanesBooted, UNTRUSTED } from "./api.ts";

const REPUBLISH = "restart a control plane, which publishes a fresh token with the cluster's CA";

async function refusalInside(evidence: Evidence, machine: Machine, lines: string[]) {
  const { status, exit, words, withToken } = apiProbeIn(lines);
  if (status !== 401 && !UNTRUSTED.includes(exit)) return undefined;
  const credential = withToken ? "join token" : "kubelet's certificate";
  return {
    message: status === 401 ? `is not let in: the API refuses its ${credential}` : "has a CA that is not the API's",
    evidence: status === 401 ? ["401 Unauthorized"] : words,
    fix: withToken ? REPUBLISH : "remove the machine and run `slipway apply`, so that a new one joins",
    starting: !(await controlPlanesBooted(evidence)),
    lasting: true,
    follows: machine.controlPlane ? [] : ["api" as const],
  };
}

/** kubeadm's words, on the console of a node that has given up. */
const REFUSED = /Unauthorized|provide credentials|x509: certificate/;

async function refusalOutside(evidence: Evidence, machine: Machine) {
  const boot = await bootOf(machine);
  if (!boot || boot.stage === "done" || !boot.step.startsWith("joining")) return undefined;
  const said = boot.stage === "failed" ? boot.evidence.filter((line) => REFUSED.test(line)) : [];
  const problem = { fix: REPUBLISH, follows: ["api" as const] };
  if (said.length > 0)
    return { ...problem, message: "was not let in", evidence: said.slice(-2), lasting: !machine.retriesBoot };
  // Kubernetes signs this once for each token that is valid.
  const { data = {} } = await evidence.get<V1ConfigMap>("/api/v1/namespaces/kube-public/configmaps/cluster-info");
  const hasToken = Object.keys(data).some((key) => key.startsWith("jws-kubeconfig-"));
  return !hasToken && { ...problem, message: "is not let in: every join token has expired" };
}

export const joinRefused: Diagnosis = {
  id: "join-refused",
  link: "admission",
  needs: "kubeadm",
  description: "The API refuses a node's join token or certificate, or the node does not trust the API's CA",
  async look(evidence) {
    const suspects = await suspectsOf(evidence);
    return ofEach(evidence.running, async (machine) => {
      const inside = await insideOf(machine);
      if (inside) return refusalInside(evidence, machine, inside("knock"));
      return suspects.includes(machine) && refusalOutside(evidence, machine);
    });
  },
};

export const nodeGaveUp: Diagnosis = {
  id: "node-gave-up",
  link: "admission",
  needs: "kubeadm",
  description: "A node's bootstrap gave up waiting for the control plane, and no other finding says why",
  look: async (evidence) =>
    ofEach(await suspectsOf(evidence), async (machine) => {
      const boot = await bootOf(machine);
      if (boot?.stage !== "failed") return undefined;
      return {
        message: `failed while ${boot.step}`,
        evidence: boot.evidence,
        fix: `deal with that cause, then restart the machine; \`${machine.inspect}\` shows more`,
        follows: ["api"],
        lasting: !machine.retriesBoot,
      };
    }),
};

/** A kubelet registers a moment after its bootstrap ends. Kubernetes notes a Node's removal within 5 s, for an hour. */
async function hadNode(evidence: Evidence, { name, startedAt }: Machine, isBooted: boolean): Promise<boolean> {
  if (!isBooted || secondsSince(startedAt) > JOIN_SECONDS) return isBooted;
  const query = { fieldSelector: `involvedObject.name=${name},reason=RemovingNode` };
  const removals = await someOf<CoreV1Event>(evidence, "/api/v1/namespaces/default/events", query, { most: 5 });
  return removals.some((event) => ageOf(event) < secondsSince(startedAt));
}

export const notJoined: Diagnosis = {
  id: "node-not-joined",
  link: "admission",
  needs: "machines",
  description: "A running machine has no Node, and no other finding says why",
  async look(evidence) {
    const nodes = await evidence.nodes();
    const suspects = await suspectsOf(evidence);
    const absent = evidence.running.filter((machine) => !nodes.some(machine.is));
    return ofEach(absent, async (machine) => {
      const boot = suspects.includes(machine) ? await bootOf(machine).catch(() => undefined) : undefined;
      const log =
        (await insideOf(machine))?.("kubelet.log") ??
        (suspects.includes(machine) ? await consoleOf(machine).catch(() => []) : []);
      if (await hadNode(evidence, machine, boot?.stage === "done")) {
        return {
          message:
            "has no Node object, though it had joined: the Node was deleted, and a kubelet registers only when it starts",
          evidence: tellingLines(log, 2),
          fix: `run \`systemctl restart kubelet\` on the node (\`${machine.inspect}\`), or restart the machine; then run \`slipway apply\``,
        };
      }
      return {
        message: `has not joined${boot?.stage === "working" ? `: it is still ${boot.step}` : ""}`,
        evidence: tellingLines(log),
        fix: `\`${machine.inspect}\` shows more of its boot`,
        starting: secondsSince(machine.startedAt) < JOIN_SECONDS,
      };
    });
  },
};
