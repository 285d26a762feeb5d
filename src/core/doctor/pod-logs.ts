import type { V1Pod } from "@kubernetes/client-node";
import { unlessApiFails } from "../kube/api.ts";
import type { Node } from "../kube/nodes.ts";
import { remembered } from "../util/collections.ts";
import type { Evidence } from "./diagnosis.ts";
import { someOf } from "./evidence.ts";
import { alarmingLines } from "./logs.ts";

/** A log that a finding may quote. */
export interface PodLog {
  pod: V1Pod;
  text: string;
}

/** Those that were read in one look. A bundle has to keep their pods' secrets out of the findings too. */
export const logsReadIn = remembered((_: Evidence): PodLog[] => []);

export async function logOf(evidence: Evidence, pod: V1Pod, query: Record<string, string>): Promise<string[]> {
  const { metadata } = pod;
  const path = `/api/v1/namespaces/${metadata?.namespace}/pods/${metadata?.name}/log?${new URLSearchParams(query)}`;
  const text = await evidence.text(path).catch(unlessApiFails);
  logsReadIn(evidence).push({ pod, text: text ?? "" });
  return text?.split("\n") ?? [];
}

/** What a pod has lately logged that sounds like trouble. One that has just started again may not have come to it. */
export async function complaintsIn(evidence: Evidence, pod: V1Pod): Promise<string[]> {
  const query = { container: pod.spec?.containers[0]?.name ?? "", sinceSeconds: "120", tailLines: "50" };
  const present = alarmingLines(await logOf(evidence, pod, query));
  const isEarlierDue = present.length === 0 && pod.status?.containerStatuses?.some(({ restartCount }) => restartCount);
  return (isEarlierDue ? alarmingLines(await logOf(evidence, pod, { ...query, previous: "true" })) : present).slice(-2);
}

export async function systemPods(evidence: Evidence, labelSelector: string, node?: Node): Promise<V1Pod[]> {
  const query = { labelSelector, ...(node && { fieldSelector: `spec.nodeName=${node.metadata.name}` }) };
  return (
    (await someOf<V1Pod>(evidence, "/api/v1/namespaces/kube-system/pods", query, { most: 3 }).catch(unlessApiFails)) ??
    []
  );
}

/** None where the control plane is the cloud's. */
export async function complaintsOfComponent(evidence: Evidence, component: string): Promise<string[]> {
  const pods = await systemPods(evidence, `component=${component}`);
  return (await Promise.all(pods.map((pod) => complaintsIn(evidence, pod)))).flat().slice(-3);
}
