import type { V1LabelSelector, V1LabelSelectorRequirement, V1Pod, V1PodList } from "@kubernetes/client-node";
import { NotYet } from "../util/wait.ts";
import type { KubeApi } from "./api.ts";
import { despiteApiFailures } from "./reach.ts";

/** On what a probe is made of, with the name of its run. */
export const PROBE_LABEL = "slipway/probe";

export const isPodReady = ({ status }: V1Pod): boolean =>
  status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True") ?? false;

export const isEnding = ({ metadata }: V1Pod): boolean => Boolean(metadata?.deletionTimestamp);

/** Milliseconds since 1970. */
export const createdAt = ({ metadata }: V1Pod): number => Date.parse(String(metadata?.creationTimestamp));

export function meets(
  { key, operator, values = [] }: V1LabelSelectorRequirement,
  labels: Record<string, string>,
): boolean {
  const exists = Object.hasOwn(labels, key);
  if (operator === "Exists") return exists;
  if (operator === "DoesNotExist") return !exists;
  if (operator === "Gt") return Number(labels[key]) > Number(values[0]);
  if (operator === "Lt") return Number(labels[key]) < Number(values[0]);
  const isListed = exists && values.includes(labels[key] ?? "");
  return operator === "In" ? isListed : !isListed;
}

/** Whether the pod is one of a workload's. */
export function selects(
  { matchLabels = {}, matchExpressions = [] }: V1LabelSelector,
  { metadata }: Pick<V1Pod, "metadata">,
): boolean {
  const labels = metadata?.labels ?? {};
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every((requirement) => meets(requirement, labels))
  );
}

/** Undefined if one of its pods is ready, which CoreDNS reports only once it answers. */
async function whyCoreDnsIsDown(api: KubeApi): Promise<string | undefined> {
  const { items } = await api.get<V1PodList>("/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app%3Dkube-dns");
  const pods = items.filter((pod) => !isEnding(pod));
  if (pods.length === 0) return "CoreDNS has no pod";
  if (pods.some(isPodReady)) return undefined;
  const obstacle = pods[0]?.status?.conditions?.findLast(({ status }) => status !== "True");
  return `CoreDNS is not ready: ${obstacle?.message ?? obstacle?.type ?? "its pod is not scheduled"}`;
}

/** For `waitUntil`. */
export const probeCoreDns = (api: KubeApi) =>
  despiteApiFailures(async () => {
    const why = await whyCoreDnsIsDown(api);
    return why === undefined || new NotYet(why);
  });
