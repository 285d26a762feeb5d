import type { V1Pod } from "@kubernetes/client-node";
import { list } from "../../kube/list.ts";
import type { Diagnosis } from "../diagnosis.ts";
import { insideEach } from "../inside.ts";

/** Linux cuts a process's name to this. */
const NAME_LENGTH = 15;

const OF_WORKER: Record<string, string> = { 10248: "kubelet", 10250: "kubelet" };
const OF_CONTROL_PLANE: Record<string, string> = {
  ...OF_WORKER,
  ...{ 2379: "etcd", 2380: "etcd", 2381: "etcd" },
  ...{ 6443: "kube-apiserver", 10257: "kube-controller-manager", 10259: "kube-scheduler" },
};

export const portTaken: Diagnosis = {
  id: "port-taken",
  link: "boot",
  needs: "a shell",
  description: "Another program listens on a port of the kubelet or the control plane",
  look: ({ running }) =>
    insideEach(running, (inside, machine) => {
      const owners = machine.controlPlane ? OF_CONTROL_PLANE : OF_WORKER;
      const listeners = inside("listeners").map((line) => line.split(" "));
      // Two programs may share a port's number on different addresses.
      const isLost = (port = "") =>
        port in owners &&
        !listeners.some(([its, name]) => its === port && name === owners[port]?.slice(0, NAME_LENGTH));
      const [port, name, id] = listeners.find(([port]) => isLost(port)) ?? [];
      if (!port) return undefined;
      return {
        message: `cannot run ${owners[port]}: the program ${name} holds its port ${port}`,
        fix: `stop process ${id} on the node, and whatever starts it (\`${machine.inspect}\`)`,
      };
    }),
};

export const hostPortStale: Diagnosis = {
  id: "host-port-stale",
  link: "workloads",
  needs: "a shell",
  description: "A node's firewall still sends a hostPort to a pod that has gone (a warning)",
  look: (evidence) =>
    insideEach(evidence.running, async (inside, machine) => {
      const rules = inside("hostports");
      const node = rules.length > 0 && (await evidence.nodes()).find((each) => machine.is(each));
      if (!node) return undefined;
      const ofPods = await list<V1Pod, string[]>(await evidence.api, "/api/v1/pods", {
        fieldSelector: `spec.nodeName=${node.metadata.name}`,
        // A pod that is starting has its rules before Kubernetes knows its address.
        keep: ({ status }) => status?.podIPs?.map(({ ip }) => ip) ?? ["unknown"],
      });
      const addresses = ofPods.flat();
      const stale = rules.filter((rule) => !addresses.some((address) => rule.includes(`destination ${address}:`)));
      if (stale.length === 0 || addresses.includes("unknown")) return undefined;
      return {
        severity: "warning",
        message: `sends its host port ${/--dport (\d+)/.exec(stale[0] ?? "")?.[1]} to an address that none of its pods has`,
        evidence: stale.slice(0, 3),
        fix: `the portmap plugin has left a rule behind: delete it from the nat table, or restart the node (\`${machine.inspect}\`)`,
      };
    }),
};
