import type { V1Pod } from "@kubernetes/client-node";
import { list } from "../../kube/list.ts";
import type { Diagnosis } from "../diagnosis.ts";
import { insideEach } from "../inside.ts";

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
      const addresses = await list<V1Pod, string>(await evidence.api, "/api/v1/pods", {
        fieldSelector: `spec.nodeName=${node.metadata.name}`,
        // A pod that is starting has its rules before Kubernetes knows its address.
        keep: ({ status }) => status?.podIP ?? "unknown",
      });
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
