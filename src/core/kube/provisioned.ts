import type { V1ObjectMeta } from "@kubernetes/client-node";
import { ignoring, type KubeApi } from "./api.ts";
import { list } from "./list.ts";

// Nodes that are no pool's: Karpenter launches them, also where a cloud runs it, or each stands for one serverless pod.

type Node = { metadata: V1ObjectMeta };

const computeTypeOf = ({ metadata: { labels = {} } }: Node) =>
  Object.entries(labels).flatMap(([key, value]) => (/(^|[/-])type$/.test(key) ? value : []));

/** Such nodes stand for a service that runs each pod in a machine of its own. */
export const isVirtual = (node: Node): boolean =>
  computeTypeOf(node).some((type) => /^(fargate|virtual-kubelet)$/.test(type));

/** The cloud routes Services and answers DNS on the machine itself, with no pod for either. */
export const isSelfContained = (node: Node): boolean => computeTypeOf(node).includes("auto");

/** What stands where a pool's name would. No pool's name has a slash. */
export function provisionerOf(node: Node): string | undefined {
  const nodePool = node.metadata.labels?.["karpenter.sh/nodepool"];
  if (nodePool) return `${isSelfContained(node) ? "auto" : "karpenter"}/${nodePool}`;
  if (!isVirtual(node)) return undefined;
  return `virtual/${computeTypeOf(node).includes("fargate") ? "fargate" : "kubelet"}`;
}

export interface Provisioning {
  metadata: { name: string; creationTimestamp?: string; deletionTimestamp?: string };
  status?: { conditions?: { type: string; status: string; reason?: string; message?: string }[] };
}

/** Empty where the cluster has no Karpenter. */
export const listProvisioning = async (api: KubeApi, plural: "nodepools" | "nodeclaims"): Promise<Provisioning[]> =>
  (await list<Provisioning>(api, `/apis/karpenter.sh/v1/${plural}`).catch(ignoring(404))) ?? [];

/** Why this condition does not hold, if it does not. */
export function complaintOf({ metadata, status }: Provisioning, type: string): string | undefined {
  const condition = status?.conditions?.find((each) => each.type === type);
  if (!condition || condition.status === "True") return undefined;
  return `${metadata.name}: ${condition.message || condition.reason}`;
}
