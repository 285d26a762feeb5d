import { BUSYBOX, deployment } from "./cluster.ts";

/** Each node hands out the /24 that ends as its own address does, which is not the range that Kubernetes gave it. */
const ipam = { type: "host-local", subnet: "10.244.NUMBER.0/24", routes: [{ dst: "0.0.0.0/0" }] };
const CONFIGURATION = JSON.stringify({ cniVersion: "1.0.0", name: "own", plugins: [{ type: "ptp", ipam }] });
const SCRIPT = `echo 1 >/proc/sys/net/ipv4/conf/eth0/proxy_arp; echo 0 >/proc/sys/net/ipv4/neigh/eth0/proxy_delay
ip route replace 10.244.0.0/16 dev eth0
echo '${CONFIGURATION}' | sed "s/NUMBER/$(echo $IP | cut -d. -f4)/" >/cni/new && mv /cni/new /cni/own.conflist; sleep inf`;

/** A network plugin for machines that share a link, where each answers ARP for its own pods. */
export const plugin = {
  ...deployment(
    "net",
    {
      image: BUSYBOX,
      command: ["sh", "-c", SCRIPT],
      env: [{ name: "IP", valueFrom: { fieldRef: { fieldPath: "status.hostIP" } } }],
      securityContext: { privileged: true },
      volumeMounts: [{ name: "cni", mountPath: "/cni" }],
    },
    {
      hostNetwork: true,
      tolerations: [{ operator: "Exists" }],
      volumes: [{ name: "cni", hostPath: { path: "/etc/cni/net.d" } }],
    },
  ),
  kind: "DaemonSet",
};
