import { type Node, whyNotReady } from "../../kube/nodes.ts";
import { isSelfContained, isVirtual } from "../../kube/provisioned.ts";
import { isSuccessor } from "../../kube/successors.ts";
import { curesFor, type Diagnosis, type Evidence, KUBE_PROXY, reinstalling, secondsSince } from "../diagnosis.ts";
import { isLeaving, ofEachNode } from "../hosts.ts";
import { insideOf } from "../inside.ts";
import { named, troubleOf, workloadsOf } from "../workloads.ts";

const conditionOf = (node: Node, wanted: string) => node.status?.conditions?.find(({ type }) => type === wanted);

/** Time for its network plugin to be pulled and started. */
const FIRST_SECONDS = 180;

const isNew = (node: Node): boolean => secondsSince(node.metadata.creationTimestamp) < FIRST_SECONDS;

/** It is new, and has not been Ready yet. */
const isComingUp = (node: Node): boolean =>
  isNew(node) &&
  secondsSince(node.metadata.creationTimestamp) - secondsSince(conditionOf(node, "Ready")?.lastTransitionTime) < 3;

const SHORTAGES = [
  ["DiskPressure", "disk space", "raise the pool's diskGiB, or limit what pods write"],
  ["MemoryPressure", "memory", "give pods memory requests and limits, or the pool a larger machine"],
  ["PIDPressure", "process ids", "find the pod that forks, and limit it"],
] as const;

export const nodePressure: Diagnosis = {
  id: "node-pressure",
  link: "ready",
  description: "A node is short of disk, memory or process ids, and evicts pods",
  look: (evidence) =>
    ofEachNode(evidence, (node) => {
      const [type, what, fix] = SHORTAGES.find(([each]) => conditionOf(node, each)?.status === "True") ?? [];
      return type && fix
        ? { message: `is short of ${what}, and evicts pods`, evidence: [`${type} is True`], fix }
        : undefined;
    }),
};

export const kubeProxyDown: Diagnosis = {
  id: "kube-proxy-down",
  // Ahead of the network plugin, which reaches the API through a Service.
  link: "ready",
  description: "kube-proxy is missing or does not run, so Services get no routes",
  async look(evidence) {
    const [workloads, nodes] = await Promise.all([workloadsOf(evidence), evidence.nodes()]);
    const proxy = workloads.find(({ part }) => part === KUBE_PROXY);
    const needsNone = nodes.every((node) => isVirtual(node) || isSelfContained(node));
    if (needsNone || workloads.some(({ name }) => isSuccessor("kube-proxy", name))) return [];
    if (!proxy) {
      // Others' clusters may route Services in another way, which the probes then test.
      if (evidence.namespace || evidence.observed.length === 0) return [];
      return [
        {
          message: "kube-proxy is gone: there is no DaemonSet kube-system/kube-proxy",
          fix: reinstalling(evidence, "kube-proxy"),
          breaks: ["services"],
          follows: ["a control plane"],
        },
      ];
    }
    const trouble = await troubleOf(evidence, proxy);
    return trouble
      ? [{ ...named("kube-proxy", trouble), breaks: [proxy.part, ...(trouble.starting ? [] : ["services" as const])] }]
      : [];
  },
};

const UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized";

export const cloudControllerDown: Diagnosis = {
  id: "cloud-controller-down",
  link: "ready",
  description: "The cloud controller has not initialised a node, so no pod is placed on it",
  async look(evidence) {
    const waiting = (await evidence.nodes()).filter(({ spec }) =>
      spec?.taints?.some(({ key }) => key === UNINITIALIZED),
    );
    const [first] = waiting;
    if (!first) return [];
    const controller = (await workloadsOf(evidence)).find(({ name }) => /cloud-(controller|node)-manager/.test(name));
    const trouble = controller && (await troubleOf(evidence, controller));
    if (trouble) return [{ ...named("the cloud controller", trouble), breaks: [controller.part, "a node"] }];
    return [
      {
        message: `the cloud controller has not initialised node ${first.metadata.name}`,
        evidence: [`${waiting.length} of the nodes have the taint ${UNINITIALIZED}`],
        fix: controller
          ? `it must find each Node's machine by its name; see \`kubectl -n ${controller.namespace} logs ${controller.kind.toLowerCase()}/${controller.name}\``
          : "no cloud controller runs in the cluster: restore its DaemonSet",
        starting: waiting.every(isNew),
        breaks: ["a node"],
        follows: ["a control plane"],
      },
    ];
  },
};

const NO_NETWORK = /NetworkPluginNotReady|cni plugin not initialized|cni config/;

const isPlugin = ({ advice }: Evidence, name: string) =>
  isSuccessor("flannel", name) ||
  name.includes("flannel") ||
  advice.some(({ networkPlugin }) => networkPlugin === name);

export const cniDown: Diagnosis = {
  id: "cni-down",
  link: "ready",
  description: "A node has no pod network: the plugin is missing or does not run, or its configuration is gone or bad",
  async look(evidence) {
    const plugin = (await workloadsOf(evidence)).find(
      ({ kind, name }) => kind === "DaemonSet" && isPlugin(evidence, name),
    );
    const trouble = plugin && (await troubleOf(evidence, plugin));
    return ofEachNode(evidence, async (node, machine) => {
      const { status, message = "" } = conditionOf(node, "Ready") ?? {};
      // The kubelet takes some seconds to notice.
      const files = (await insideOf(machine))?.("cni");
      const isBare = files?.length === 0;
      if (!isBare && (status === "True" || !NO_NETWORK.test(message))) return undefined;
      if (trouble && !trouble.starting) {
        // It is the same trouble on every node, whichever one's pod was read.
        return { ...named(`has no pod network: ${plugin.name}`, trouble), follows: ["services"] };
      }
      if (files?.length && !/not initialized/.test(message)) {
        return {
          message: `has no pod network: its runtime cannot use the CNI configuration ${files.join(", ")}`,
          evidence: [message],
          fix: `correct that in /etc/cni/net.d, whose cniVersion the plugins have to support (\`${machine.inspect}\`)`,
          starting: isComingUp(node),
        };
      }
      const cure = plugin
        ? `restart its ${plugin.name} pod, which writes the configuration`
        : machine.run
          ? `run \`systemctl restart containerd kubelet\` on the node (\`${machine.inspect}\`), which writes the configuration again`
          : `install the network plugin again${curesFor(evidence, "networkPlugin")}`;
      return {
        message: `has no pod network: ${plugin || machine.run ? "it has no CNI configuration" : "no network plugin is installed"}`,
        evidence: [isBare ? "/etc/cni/net.d is empty" : message],
        fix: cure,
        breaks: plugin ? [plugin.part] : [],
        starting: status !== "True" && isComingUp(node),
        follows: ["new pods", "admission"],
      };
    });
  },
};

export const nodeNotReady: Diagnosis = {
  id: "node-not-ready",
  link: "ready",
  description: "A node is not Ready for another reason, or its kubelet has stopped reporting",
  look: (evidence) =>
    ofEachNode(evidence, (node, machine) => {
      const { status, message = "its kubelet has not reported" } = conditionOf(node, "Ready") ?? {};
      if (!whyNotReady(node)) return undefined;
      return {
        message: `is not Ready: ${message}`,
        fix: `${status === "Unknown" ? "its kubelet is dead, starved or cut off: restart the machine" : "deal with that cause"}; \`${machine.inspect}\` shows more`,
        starting: isComingUp(node) || isLeaving(node),
        follows: ["api"],
      };
    }),
};
