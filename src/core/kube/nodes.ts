import type { V1Node } from "@kubernetes/client-node";
import type { KubeApi } from "./api.ts";
import { list } from "./list.ts";
import { provisionerOf } from "./provisioned.ts";

/** On every worker, with its pool's name. */
export const POOL_LABEL = "slipway/pool";

/** Stands where a pool's name would, for the control planes. */
export const CONTROL_PLANE = "control-plane";

export const CONTROL_PLANE_LABEL = "node-role.kubernetes.io/control-plane";

/** kubeadm's, on every control plane and on what stands in front of them. */
export const API_PORT = 6443;

export type Node = V1Node & { metadata: { name: string } };

/** A NodePool may copy a pool's labels, and its nodes are still not the pool's. */
export const poolOf = (node: Node): string | undefined =>
  provisionerOf(node) ? undefined : node.metadata.labels?.[POOL_LABEL];

export const isControlPlaneNode = ({ metadata }: Node): boolean => metadata.labels?.[CONTROL_PLANE_LABEL] !== undefined;

/** Without their lists of images and of fields' managers, which are most of a Node's size. */
export function trimmed(node: Node): Node {
  delete node.metadata.managedFields;
  delete node.status?.images;
  return node;
}

export const listNodes = (api: KubeApi, labelSelector?: string): Promise<Node[]> =>
  list(api, "/api/v1/nodes", { labelSelector, keep: trimmed });

export const addressOf = ({ status }: Node): string | undefined =>
  status?.addresses?.find(({ type }) => type === "InternalIP")?.address;

export const nodePath = (node: Node): string => `/api/v1/nodes/${node.metadata.name}`;

const readinessOf = (node?: Node) => node?.status?.conditions?.find(({ type }) => type === "Ready");

/** The API keeps whole seconds. */
export const hasReported = (node: Node | undefined, since: number): boolean =>
  !(Date.parse(String(readinessOf(node)?.lastHeartbeatTime)) + 1000 <= since);

/** Why the node is not Ready, if it is not. A report from before `since` is left over from an earlier boot. */
export function whyNotReady(node: Node | undefined, since = 0): string | undefined {
  const ready = readinessOf(node);
  if (!ready) return "its kubelet has not registered";
  if (!hasReported(node, since)) return "its kubelet has not reported since it started";
  return ready.status === "True" ? undefined : `it is not Ready: ${ready.message}`;
}

/** Lets many waits look at the nodes for the price of one request. */
export function sharedNodeList(api: KubeApi): () => Promise<Node[]> {
  let latest: { at: number; nodes: Promise<Node[]> } | undefined;
  return () => {
    if (!latest || performance.now() - latest.at > 100) latest = { at: performance.now(), nodes: listNodes(api) };
    return latest.nodes;
  };
}
