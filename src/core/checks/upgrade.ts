import type { V1PodDisruptionBudget } from "@kubernetes/client-node";
import { minorOf } from "../catalog/versions.ts";
import type { KubeApi } from "../kube/api.ts";
import { list } from "../kube/list.ts";
import { isControlPlaneNode, listNodes, type Node, poolOf } from "../kube/nodes.ts";
import { isVirtual, provisionerOf } from "../kube/provisioned.ts";
import type { RunningVersions } from "../plan/upgrade-route.ts";
import type { Finding } from "../util/error.ts";

/** By Kubernetes' version skew policy, a kubelet may be this many minor versions older than the API server. */
const KUBELET_SKEW = 3;

export interface UpgradeOptions {
  /** Upgrade although an API that the new version lacks has been called. */
  ignoreRemovedApis?: boolean;
  ignore?: readonly string[];
}

/** What the cluster itself has against going to `version`. */
export async function upgradeFindings(
  api: KubeApi,
  running: RunningVersions,
  version: string,
  options: UpgradeOptions,
): Promise<Finding[]> {
  const [nodes, ...found] = await Promise.all([listNodes(api), removedApis(api, version, options), tightBudgets(api)]);
  return [...skew(nodes, running, version), ...renewedByOthers(nodes, version), ...found.flat()];
}

/** They follow the control plane without Slipway, which waits for none of them. */
function renewedByOthers(nodes: Node[], version: string): Finding[] {
  const behind = nodes.filter(
    (node) => provisionerOf(node) && minorOf(node.status?.nodeInfo?.kubeletVersion ?? "") < minorOf(version),
  );
  const warning = (some: Node[], outcome: string, fix: string): Finding[] => {
    const names = [...new Set(some.map(provisionerOf))].sort().join(", ");
    const message = `Slipway does not upgrade the nodes of ${names}: ${outcome}`;
    return some.length > 0
      ? [{ rule: "nodes-follow-upgrade", severity: "warning", path: "version", message, fix }]
      : [];
  };
  return [
    ...warning(
      behind.filter((node) => !isVirtual(node)),
      "Karpenter replaces them, within each NodePool's disruption budgets",
      "see them follow in `slipway status`; a node class that pins its image needs a new one",
    ),
    ...warning(
      behind.filter(isVirtual),
      "each keeps its version for as long as its pod runs",
      "afterwards, restart their workloads with `kubectl rollout restart`",
    ),
  ];
}

function skew(nodes: Node[], { pools }: RunningVersions, version: string): Finding[] {
  const stuck = nodes
    .filter((node) => !isControlPlaneNode(node))
    .filter((node) => !pools.some(({ name }) => name === poolOf(node)))
    .map(({ metadata, status }) => ({ name: metadata.name, kubelet: status?.nodeInfo?.kubeletVersion ?? "" }))
    .filter(({ kubelet }) => minorOf(version) - minorOf(kubelet) > KUBELET_SKEW);
  if (stuck.length === 0) return [];
  return [
    {
      rule: "version-skew",
      severity: "error",
      path: "version",
      message: `Kubernetes ${version} needs kubelets of 1.${minorOf(version) - KUBELET_SKEW} or later, and some nodes that Slipway does not upgrade are older`,
      evidence: stuck.slice(0, 10).map(({ name, kubelet }) => `${name} runs ${kubelet}`),
      fix: "first replace those nodes, or give their pool a newer image",
    },
  ];
}

async function removedApis(
  api: KubeApi,
  version: string,
  { ignoreRemovedApis, ignore }: UpgradeOptions,
): Promise<Finding[]> {
  const series = (await api.text("/metrics")).matchAll(/^apiserver_requested_deprecated_apis\{(.*)\} 1$/gm);
  const called = [...series]
    .map(([, labels = ""]) => Object.fromEntries([...labels.matchAll(/(\w+)="(.*?)"/g)].map((pair) => pair.slice(1))))
    .filter(({ removed_release }) => minorOf(removed_release ?? "") <= minorOf(version))
    .map((each) => {
      const apiVersion = [each.group, each.version].filter(Boolean).join("/");
      return `${each.resource} of ${apiVersion}, which ${each.removed_release} removes`;
    });
  return [...new Set(called)].map((what) => ({
    rule: "removed-api",
    severity: ignoreRemovedApis || ignore?.includes("removed-api") ? "warning" : "error",
    path: "version",
    message: `a client has asked for ${what}`,
    fix: "move that client to the newer API; the API server remembers the call until it restarts, so then add --ignore-removed-apis",
  }));
}

async function tightBudgets(api: KubeApi): Promise<Finding[]> {
  const items = await list<V1PodDisruptionBudget>(api, "/apis/policy/v1/poddisruptionbudgets");
  return items
    .filter(({ status }) => status && status.expectedPods > 0 && status.desiredHealthy >= status.expectedPods)
    .map(({ metadata }) => ({
      rule: "budget-blocks-drain",
      severity: "warning",
      message: `the disruption budget ${metadata?.namespace}/${metadata?.name} lets none of its pods be evicted, so the upgrade will stop at their nodes`,
      fix: "add a replica, or loosen the budget",
    }));
}
