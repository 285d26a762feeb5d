import { type KubeError, unlessApiFails } from "../../kube/api.ts";
import { isControlPlaneNode, type Node, nodePath, whyNotReady } from "../../kube/nodes.ts";
import { isVirtual } from "../../kube/provisioned.ts";
import { hasBooted } from "../boot.ts";
import { drainObstaclesOn } from "../budgets.ts";
import { type Diagnosis, type Evidence, type Machine, type Problem, secondsSince } from "../diagnosis.ts";
import { fromKubelet } from "../evidence.ts";
import { isLeaving, ofEachNode, sampleOf } from "../hosts.ts";
import { insideEach, insideOf } from "../inside.ts";
import { MOST_NODES } from "../probes/sites.ts";
import { whyNoCertificate } from "./trust.ts";

/** Kubernetes' own, which have diagnoses of their own. Others are a network plugin's or a problem detector's. */
const KUBELETS = /^Ready$|^(Disk|Memory|PID)Pressure$/;

/** Most conditions are bad when they are True, and those that are named for health when they are False. */
const isBad = ({ type, status }: { type: string; status: string }) =>
  /Ready$|Healthy$/.test(type)
    ? status === "False"
    : status === "True" && /Unavailable|Problem|Unhealthy|Deadlock|Readonly|Frequent|Corrupt|Pressure/i.test(type);

export const nodeCondition: Diagnosis = {
  id: "node-condition",
  link: "ready",
  description: "A network plugin or a problem detector reports a fault in a Node's conditions",
  look: (evidence) =>
    ofEachNode(evidence, (node, machine) => {
      const bad = node.status?.conditions?.find((each) => !KUBELETS.test(each.type) && isBad(each));
      if (!bad) return undefined;
      return {
        message: `has the condition ${bad.type}=${bad.status}: ${bad.message ?? bad.reason}`,
        fix: `deal with that cause; \`${machine.inspect}\` shows more`,
        severity: bad.type === "NetworkUnavailable" ? undefined : "warning",
        starting: secondsSince(node.metadata.creationTimestamp) < 180,
      };
    }),
};

export const diskFull: Diagnosis = {
  id: "disk-full",
  link: "boot",
  needs: "a shell",
  description: "A file system that containerd, the kubelet or etcd writes to is out of space or inodes, or read-only",
  look: ({ running }) =>
    insideEach(running, (inside, machine) => {
      const fix = `free space there, or mount it for writing again (\`${machine.inspect}\`)`;
      return (
        inside("disks").length > 0 && {
          message: "has a disk that takes no more writes",
          evidence: inside("disks"),
          fix,
        }
      );
    }),
};

export const forwardingOff: Diagnosis = {
  id: "forwarding-off",
  link: "network",
  needs: "a shell",
  description: "IP forwarding is turned off on a node, so its pods reach nothing",
  look: ({ running }) =>
    insideEach(running, async (inside, machine) => {
      const said = inside("firewall").filter((line) => line.includes("ip_forward"));
      if (said.length === 0 || !(await hasBooted(machine))) return undefined;
      const fix = `run \`sysctl net.ipv4.ip_forward=1\` on the node (\`${machine.inspect}\`), and find what turned it off`;
      return { message: "forwards no packets, so its pods cannot reach any other", evidence: said, fix };
    }),
};

const repelling = ({ spec }: Node) => spec?.taints?.filter(({ effect }) => effect !== "PreferNoSchedule") ?? [];

const SOME = 3;

const listed = (nodes: Node[]) =>
  nodes
    .slice(0, SOME)
    .map(({ metadata }) => metadata.name)
    .join(", ") + (nodes.length > SOME ? ` and ${nodes.length - SOME} more` : "");

export const nodesClosed: Diagnosis = {
  id: "nodes-closed",
  link: "pods",
  description: "Every worker is cordoned. A warning where only some are, or where all have taints",
  async look(evidence): Promise<Problem[]> {
    const all = await evidence.nodes();
    const staying = all.filter((node) => !isLeaving(node) && !isVirtual(node));
    const cordoned = staying.filter(({ spec }) => spec?.unschedulable);
    const workers = staying.filter((node) => !isControlPlaneNode(node));
    const isAnyOpen = all.some(
      (node) => isLeaving(node) || (!node.spec?.unschedulable && repelling(node).length === 0),
    );
    if (cordoned.length > 0) {
      const isAll = !isAnyOpen && workers.every((node) => cordoned.includes(node));
      const obstacles = cordoned.slice(0, SOME).map((node) => drainObstaclesOn(evidence, node).catch(unlessApiFails));
      return [
        {
          severity: isAll ? "error" : "warning",
          message: isAll
            ? `every worker is cordoned, so no new pod is scheduled: ${listed(cordoned)}`
            : `cordoned, and so given no new pods: ${listed(cordoned)}`,
          evidence: (await Promise.all(obstacles)).flatMap((lines) => lines ?? []).slice(0, SOME),
          fix: `unless maintenance is under way, run \`kubectl uncordon ${cordoned
            .slice(0, SOME)
            .map(({ metadata }) => metadata.name)
            .join(" ")}\``,
          breaks: ["scheduling"],
        },
      ];
    }
    // Kubernetes' own taints follow from a node's conditions.
    const taints = workers
      .flatMap(repelling)
      .filter(({ key }) => !/^node\.(cloudprovider\.)?kubernetes\.io\//.test(key));
    if (isAnyOpen || taints.length === 0) return [];
    return [
      {
        severity: "warning",
        message: "every node has a taint, so a pod without tolerations is never scheduled",
        evidence: [
          ...new Set(taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`)),
        ].slice(0, SOME),
        fix: "remove a taint that is left over with `kubectl taint node NAME KEY-`, or add a pool without taints",
        follows: ["a node"],
      },
    ];
  },
};

const UNTRUSTED = /x509|tls:/;

function cureFor(said: string, status: number | undefined, port: number): string {
  if (UNTRUSTED.test(said))
    return "the kubelet needs a serving certificate that the API server trusts: see `kubectl get csr`";
  if (status === 401 || status === 403 || /Unauthorized|provide credentials/.test(said))
    return "the kubelet refuses the API server: look at its authentication and authorization settings, and at the API server's kubelet client certificate";
  if (/proxyconnect/.test(said)) return "kube-apiserver calls it through a proxy: add the nodes' range to its NO_PROXY";
  if (/no preferred addresses/.test(said))
    return "give kube-apiserver's --kubelet-preferred-address-types a type of address that the node has";
  return `the control plane has to reach the node's port ${port}: look at the routes, and at the node's firewall and the cloud's`;
}

/** A request that the API server has to pass on to a kubelet has failed. */
export async function kubeletOutOfReach(
  evidence: Evidence,
  { status, message }: KubeError,
  node: Node,
  machine: Machine,
): Promise<Problem> {
  const port = node.status?.daemonEndpoints?.kubeletEndpoint?.Port || 10250;
  const said = status === undefined ? "no answer within 5 s" : message.replace(/^authorisation fails at \S+ /, "");
  // The kubelet words its refusal of the API server differently.
  if (status === 403 && /cannot get resource/.test(said)) {
    return {
      severity: "warning",
      message: "is not tested: its pods' logs may not be read",
      evidence: [said],
      fix: "ask for the right to pods/log",
    };
  }
  if (status === 405) {
    const fix = `set enableDebuggingHandlers to true in its kubelet's configuration (\`${machine.inspect}\`)`;
    const message = "gives no logs, exec or port forwarding: its kubelet's debug endpoints are disabled";
    return { message, evidence: [said], fix, severity: "warning" };
  }
  const request = UNTRUSTED.test(said) ? await whyNoCertificate(evidence, node) : undefined;
  const cure = request?.fix ?? cureFor(said, status, port);
  return {
    message: `gives no logs, exec or port forwarding: the API server does not get through to its kubelet on port ${port}`,
    evidence: [
      said,
      ...(request ? [request.evidence] : []),
      ...((await insideOf(machine))?.("firewall").slice(0, 4) ?? []),
    ],
    fix: `${cure} (\`${machine.inspect}\`)`,
    follows: ["api"],
  };
}

/** Time for its serving certificate to be signed, and for a managed control plane's tunnel. */
const FIRST_SECONDS = 30;

export const kubeletUnreachable: Diagnosis = {
  id: "kubelet-unreachable",
  link: "pods",
  description: "The API server does not get through to a kubelet, so logs, exec and port forwarding fail",
  async look(evidence) {
    const nodes = (await evidence.nodes()).filter((node) => !whyNotReady(node) && !isLeaving(node) && !isVirtual(node));
    async function ask(node: Node, machine: Machine) {
      const error = await fromKubelet(evidence, `${nodePath(node)}/proxy/healthz`);
      // Few may use this way, and the probes' logs take the same.
      if (typeof error === "string" || error.status === 404 || /cannot get resource/.test(error.message))
        return undefined;
      return {
        ...(await kubeletOutOfReach(evidence, error, node, machine)),
        starting: secondsSince(node.metadata.creationTimestamp) < FIRST_SECONDS,
      };
    }
    return ofEachNode(evidence, ask, sampleOf(nodes, MOST_NODES));
  },
};
