import { posix } from "node:path";
import { converted, field, list, section, text, whole } from "../core/spec/declare.ts";
import { invalid, type Problem } from "../core/spec/words.ts";
import { parseAddress } from "../core/util/cidr.ts";

// Every target's file has the section `local`: a cloud's file keeps it for its rehearsal.

export const LOOPBACK = "127.0.0.1";
const MOST_PORT = 65_535;

function readPort(written: string) {
  const [, address = LOOPBACK, host, node] = /^(?:([\d.]+):)?([1-9]\d*):([1-9]\d*)(?:\/tcp)?$/i.exec(written) ?? [];
  return { address, hostPort: Number(host), nodePort: Number(node) };
}

function portProblem(written: string): Problem | undefined {
  const { address, hostPort, nodePort } = readPort(written);
  if (parseAddress(address) !== undefined && Math.max(hostPort, nodePort) <= MOST_PORT) return undefined;
  if (/\/(udp|sctp)$/i.test(written)) {
    return invalid(written, "a TCP port", "only TCP is forwarded; a Service of type LoadBalancer takes any protocol");
  }
  const fix = `write "8080:30080", or "0.0.0.0:8080:30080" with an IPv4 address of this machine; ports go up to ${MOST_PORT}`;
  return invalid(written, "[ADDRESS:]HOST_PORT:NODE_PORT", fix);
}

function readMount(written: string) {
  const [, hostPath = "", path = "", mode] = /^([^:\p{Cc}]+):(\/[^:\p{Cc}]*)(?::(ro|rw))?$/u.exec(written) ?? [];
  return { hostPath, nodePath: posix.resolve("/", path), readOnly: mode === "ro" };
}

/** A node hides, fills or empties these, and the last would reach the user's files. */
const NODES_OWN = [
  ...["/slipway", "/etc/slipway", "/etc/kubernetes/manifests", "/etc/kubernetes/pki", "/tmp/hostpath_pv"],
  ...["/var/lib/containerd", "/var/lib/kubelet", "/var/lib/etcd", "/var/lib/cloud", "/usr/local/bin/kubelet"],
];

const isWithin = (outer: string, inner: string) => `${inner}/`.startsWith(outer === "/" ? "/" : `${outer}/`);

function mountProblem(written: string): Problem | undefined {
  const { hostPath, nodePath } = readMount(written);
  if (!hostPath) {
    return invalid(written, "HOST_PATH:NODE_PATH[:ro]", 'write "./src:/src", with an absolute path for the node');
  }
  const own = NODES_OWN.find((path) => isWithin(path, nodePath) || isWithin(nodePath, path));
  if (!own) return undefined;
  const message = `a mount at ${nodePath} would clash with ${own}, which a node needs for itself`;
  return { rule: "invalid-value", message, fix: "mount it at another path, such as /mnt/data" };
}

const port = converted(text("[ADDRESS:]HOST_PORT:NODE_PORT", "8080:30080", portProblem), readPort);
const mount = converted(text("HOST_PATH:NODE_PATH[:ro]", "./src:/src:ro", mountProblem), readMount);

export type Mount = ReturnType<typeof readMount>;

const KEPT = { edit: "in place", rehearsal: "kept" } as const;

const settings = (edit: "new nodes" | "in place") =>
  field(
    section({
      ports: field(
        list(port),
        "TCP ports of this machine, on 127.0.0.1 unless an address is given. Each leads to a NodePort or host port on whichever node serves it, or else to the oldest Service of type LoadBalancer with that port.",
        { ...KEPT, aliases: "extraPortMappings portMappings publish" },
      ),
      mounts: field(
        list(mount),
        "Files or folders of this machine on every node. A relative path starts from the cluster file's folder.",
        {
          ...KEPT,
          edit,
          aliases: "extraMounts",
        },
      ),
      registry: field(
        whole(1, MOST_PORT, 5001),
        "The port of an image registry at localhost, from which nodes pull under that same name.",
        KEPT,
      ),
      apiPort: field(whole(1, MOST_PORT, 6443), "The API's port on 127.0.0.1.", {
        ...KEPT,
        otherwise: "a free one",
        aliases: "apiServerPort",
      }),
    }),
    "For containers on this machine: a local cluster, or the rehearsal of a cloud's file.",
    KEPT,
  );

export const localSettings = settings("new nodes");

/** No edit of these touches the cluster in the cloud. */
export const rehearsalSettings = settings("in place");
