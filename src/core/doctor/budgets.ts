import type { V1PodDisruptionBudget } from "@kubernetes/client-node";
import { podsOn } from "../kube/drain.ts";
import type { Node } from "../kube/nodes.ts";
import { isEnding, isPodReady, selects } from "../kube/pods.ts";
import type { Evidence } from "./diagnosis.ts";

/** Why a drain of this node would not end. */
export async function drainObstaclesOn(evidence: Evidence, node: Node): Promise<string[]> {
  const budgets = await evidence.list<V1PodDisruptionBudget>("/apis/policy/v1/poddisruptionbudgets");
  const pods = budgets.length > 0 ? await podsOn(await evidence.api, node) : [];
  return pods.flatMap((pod) => {
    const { namespace, name, ownerReferences = [] } = pod.metadata ?? {};
    if (isEnding(pod) || pod.status?.phase !== "Running" || ownerReferences[0]?.kind === "DaemonSet") return [];
    const own = budgets.filter(
      ({ metadata, spec }) => metadata?.namespace === namespace && spec?.selector && selects(spec.selector, pod),
    );
    const names = own.map(({ metadata }) => metadata?.name).join(", ");
    const lead = `a drain cannot evict ${namespace}/${name}`;
    if (own.length > 1) return `${lead}: more than one disruption budget selects it (${names})`;
    const { spec, status } = own[0] ?? {};
    if (status?.disruptionsAllowed !== 0) return [];
    const mayEvictUnready =
      spec?.unhealthyPodEvictionPolicy === "AlwaysAllow" ||
      (status.currentHealthy ?? 0) >= (status.desiredHealthy || 1);
    return mayEvictUnready && !isPodReady(pod) ? [] : `${lead}: the budget ${names} allows no disruption`;
  });
}
