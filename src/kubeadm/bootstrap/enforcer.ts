import { ENFORCER_IMAGE } from "../../core/catalog/versions.ts";
import type { KubeObject } from "../../core/kube/objects.ts";
import { agentObjects, fromPod } from "./agent.ts";

export const ENFORCER = "kube-network-policies";

/** A node that cannot run the enforcer registers with this label. Its value is what the node lacks: image or nfqueue. */
export const LACKS_LABEL = "slipway/network-policy-lacks";

/** Tells ours from one that the user installed under the same name. */
export const OWN_LABEL = "slipway/enforcer";

// Through NRI it learns a pod's address before the pod starts.
const FOLDERS = { nri: "/var/run/nri", netns: "/var/run/netns" };

/** What enforces NetworkPolicy, with the rights and mounts of its own manifest. The DaemonSet comes last. */
export function enforcerObjects(apiAddress: string): KubeObject[] {
  const able = { matchExpressions: [{ key: LACKS_LABEL, operator: "DoesNotExist" }] };
  const agent = {
    name: ENFORCER,
    rights: {
      "": { pods: "list watch", namespaces: "list watch" },
      "networking.k8s.io": { networkpolicies: "list watch" },
    },
    container: {
      image: ENFORCER_IMAGE,
      // Its metrics would otherwise take port 9080 of every node, on every address.
      command: ["/bin/netpol", "--hostname-override=$(NODE)", "--metrics-bind-address=127.0.0.1:10266"],
      env: [fromPod("NODE", "spec.nodeName")],
      resources: { requests: { cpu: "50m", memory: "50Mi" } },
      securityContext: { privileged: true },
      volumeMounts: [
        { name: "nri", mountPath: FOLDERS.nri },
        { name: "netns", mountPath: FOLDERS.netns, mountPropagation: "HostToContainer" },
      ],
    },
    pod: {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [able] } } },
      volumes: Object.entries(FOLDERS).map(([name, path]) => ({ name, hostPath: { path, type: "DirectoryOrCreate" } })),
    },
  };
  return (agentObjects(agent, apiAddress) as KubeObject[]).map((object) => ({
    ...object,
    metadata: { ...object.metadata, labels: { [OWN_LABEL]: "true" } },
  }));
}
