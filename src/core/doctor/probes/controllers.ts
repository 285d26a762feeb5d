import { setTimeout as sleep } from "node:timers/promises";
import type { V1Deployment, V1ReplicaSet } from "@kubernetes/client-node";
import { list } from "../../kube/list.ts";
import { PROBE_LABEL } from "../../kube/pods.ts";
import type { Evidence } from "../diagnosis.ts";
import { DEPLOYMENTS, REPLICA_SETS } from "./sweep.ts";

/** The controllers of a large cluster may have a queue. */
const ANSWER_SECONDS = 20;

/** The controller that takes no notice of a new Deployment, if there is one. Probes are bare pods, and need neither. */
export async function idleController(evidence: Evidence, deployment: V1Deployment) {
  const api = await evidence.api;
  const { metadata } = await api.send<V1Deployment>("POST", DEPLOYMENTS, deployment);
  const start = performance.now();
  for (;;) {
    const [made] = await list<V1ReplicaSet>(api, REPLICA_SETS, { labelSelector: `${PROBE_LABEL}=${metadata?.name}` });
    if (made?.status?.observedGeneration) return undefined;
    if (performance.now() - start > ANSWER_SECONDS * 1000) return made ? "ReplicaSet" : "Deployment";
    await sleep(250, undefined, { signal: evidence.signal });
  }
}
