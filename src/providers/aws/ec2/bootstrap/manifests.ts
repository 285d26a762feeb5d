import { agentObjects, fromPod, roleBinding } from "../../../../kubeadm/bootstrap/agent.ts";
import type { NodeFile } from "../../../../kubeadm/bootstrap/cloud-config.ts";
import { cloudControllerImage, FLANNEL, FLANNEL_PLUGIN } from "./images.ts";

const HOST_PATHS = {
  plugins: { path: "/opt/cni/bin" },
  state: { path: "/run/flannel", type: "DirectoryOrCreate" },
  settings: { path: "/etc/kube-flannel" },
  cni: { path: "/etc/cni/net.d", type: "DirectoryOrCreate" },
  lock: { path: "/run/xtables.lock", type: "FileOrCreate" },
};

const mounts = (...names: (keyof typeof HOST_PATHS)[]) =>
  names.map((name) => ({ name, mountPath: HOST_PATHS[name].path }));

/** What flannel reads on each node. */
export function flannelFiles(podCidr: string): NodeFile[] {
  const plugins = [
    { type: "flannel", delegate: { hairpinMode: true, isDefaultGateway: true } },
    { type: "portmap", capabilities: { portMappings: true } },
  ];
  return Object.entries({
    "net-conf.json": { Network: podCidr, Backend: { Type: "vxlan" } },
    "cni-conf.json": { name: "cbr0", cniVersion: "0.3.1", plugins },
  }).map(([name, value]) => ({ path: `${HOST_PATHS.settings.path}/${name}`, content: JSON.stringify(value) }));
}

export function flannel(apiAddress: string): object[] {
  const agent = {
    name: "flannel",
    rights: { "": { pods: "get", nodes: "get list watch", "nodes/status": "patch" } },
    container: {
      image: FLANNEL,
      command: [
        "/opt/bin/flanneld",
        "--ip-masq",
        "--kube-subnet-mgr",
        "--healthz-ip=127.0.0.1",
        "--healthz-port=10265",
      ],
      env: [fromPod("POD_NAME", "metadata.name"), fromPod("POD_NAMESPACE", "metadata.namespace")],
      readinessProbe: { httpGet: { host: "127.0.0.1", port: 10265, path: "/readyz" }, periodSeconds: 3 },
      resources: { requests: { cpu: "50m", memory: "50Mi" } },
      securityContext: { capabilities: { add: ["NET_ADMIN", "NET_RAW"] } },
      volumeMounts: mounts("state", "settings", "lock"),
    },
    pod: {
      initContainers: [
        {
          name: "install-plugin",
          image: FLANNEL_PLUGIN,
          command: ["cp", "-f", "/flannel", "/opt/cni/bin/flannel"],
          volumeMounts: mounts("plugins"),
        },
        {
          name: "install-settings",
          image: FLANNEL,
          command: ["/opt/bin/install-conf", "/etc/kube-flannel/cni-conf.json", "/etc/cni/net.d/10-flannel.conflist"],
          volumeMounts: mounts("settings", "cni"),
        },
      ],
      volumes: Object.entries(HOST_PATHS).map(([name, hostPath]) => ({ name, hostPath })),
    },
  };
  return agentObjects(agent, apiAddress);
}

/** It initialises Nodes, deletes those whose machine is gone, and makes load balancers, in the control plane's role. */
export function cloudController(cluster: { name: string; version: string }, apiAddress: string): object[] {
  const name = "aws-cloud-controller-manager";
  const agent = {
    name,
    rights: {
      "": {
        events: "create patch update",
        nodes: "get list watch patch update delete",
        "nodes/status": "patch",
        services: "get list watch patch update",
        "services/status": "patch update",
      },
      "coordination.k8s.io": { leases: "create get update" },
      "authentication.k8s.io": { tokenreviews: "create" },
      "authorization.k8s.io": { subjectaccessreviews: "create" },
    },
    container: {
      image: cloudControllerImage(cluster.version),
      args: ["--cloud-provider=aws", `--cluster-name=${cluster.name}`, "--configure-cloud-routes=false", "--v=2"],
      resources: { requests: { cpu: "50m", memory: "64Mi" } },
    },
    pod: { nodeSelector: { "node-role.kubernetes.io/control-plane": "" } },
  };
  return [...agentObjects(agent, apiAddress), roleBinding(name, "Role", "extension-apiserver-authentication-reader")];
}
