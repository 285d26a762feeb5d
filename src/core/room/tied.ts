import { GROUP_SELECTED } from "../checks/ignore.ts";
import { type Node, POOL_LABEL } from "../kube/nodes.ts";
import type { Finding } from "../util/error.ts";
import type { Mover } from "./fit.ts";

const MOST_NAMED = 10;

/** The label by which a pod can run only in these groups, if it has one. */
function tieOf({ nodeSelector = {}, affinity }: Mover, isOld: (key: string, value: string) => boolean) {
  const [selected] = Object.entries(nodeSelector).find(([key, value]) => isOld(key, value)) ?? [];
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const ties = terms.map(
    ({ matchExpressions = [] }) =>
      matchExpressions.find(({ key, operator, values }) => operator === "In" && values?.every((v) => isOld(key, v)))
        ?.key,
  );
  return selected ?? (ties.includes(undefined) ? undefined : ties[0]);
}

/** A cloud labels nodes with the name of their group, and the group that replaces it has another. */
export function tiedToGroups(pods: readonly Mover[], replaced: readonly Node[], groupLabels: string[]): Finding[] {
  const isOld = (key: string, value: string) =>
    groupLabels.includes(key) && replaced.some(({ metadata }) => metadata.labels?.[key] === value);
  const tied = pods.flatMap((pod) => {
    const key = tieOf(pod, isOld);
    return key ? `${pod.name} selects ${key}` : [];
  });
  if (tied.length === 0) return [];
  return [
    {
      rule: GROUP_SELECTED,
      severity: "error",
      path: "pools",
      message: `${tied.length === 1 ? "a pod selects its" : `${tied.length} pods select their`} nodes by the name of a node group that is being replaced, and the new group has another name`,
      evidence: tied.slice(0, MOST_NAMED),
      fix: `first have their workloads select the label ${POOL_LABEL}, which old and new nodes share`,
    },
  ];
}
