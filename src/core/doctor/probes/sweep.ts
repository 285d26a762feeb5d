import type { V1ObjectMeta } from "@kubernetes/client-node";
import { type KubeApi, unlessApiFails } from "../../kube/api.ts";
import { list } from "../../kube/list.ts";
import { PROBE_LABEL } from "../../kube/pods.ts";
import { mayBeAlive, thisProcess } from "../../util/processes.ts";
import { secondsSince } from "../diagnosis.ts";
import { LIFETIME_SECONDS, MAKER, NAMESPACE } from "./objects.ts";

export const PODS = `/api/v1/namespaces/${NAMESPACE}/pods`;
export const SERVICES = `/api/v1/namespaces/${NAMESPACE}/services`;
export const JOBS = `/apis/batch/v1/namespaces/${NAMESPACE}/jobs`;
export const DEPLOYMENTS = `/apis/apps/v1/namespaces/${NAMESPACE}/deployments`;
export const REPLICA_SETS = `/apis/apps/v1/namespaces/${NAMESPACE}/replicasets`;

export const thisMaker = (): string => `${thisProcess().pid} ${thisProcess().processSpace}`;

/** Does not leave it to the garbage collector, which may be what is broken. The owner goes last. */
export async function removeProbes(api: KubeApi, run: string): Promise<void> {
  const remove = (path: string, options = {}) => api.send("DELETE", path, options).catch(unlessApiFails);
  const ofRun = new URLSearchParams({ labelSelector: `${PROBE_LABEL}=${run}` });
  await Promise.all([
    // A probe holds nothing, and a dead kubelet would never confirm its end.
    remove(`${PODS}?${ofRun}`, { gracePeriodSeconds: 0 }),
    ...[run, `${run}-local`].map((name) => remove(`${SERVICES}/${name}`)),
    remove(`${DEPLOYMENTS}/${run}`).then(() => remove(`${REPLICA_SETS}?${ofRun}`)),
  ]);
  await remove(`${JOBS}/${run}`, { propagationPolicy: "Background" });
}

function isAbandoned({ annotations, creationTimestamp }: V1ObjectMeta): boolean {
  const [, pid, processSpace] = /^(\d+) (.*)/.exec(annotations?.[MAKER] ?? "") ?? [];
  if (secondsSince(creationTimestamp) > 2 * LIFETIME_SECONDS) return true;
  return !!processSpace && !mayBeAlive({ pid: Number(pid), processSpace });
}

/** Removes what runs that were killed have left. Those of a run that goes on stay. */
export async function sweep(api: KubeApi): Promise<void> {
  const abandoned = (path: string) =>
    list(api, path, {
      labelSelector: PROBE_LABEL,
      keep: ({ metadata }: { metadata: V1ObjectMeta }) =>
        isAbandoned(metadata) ? metadata.labels?.[PROBE_LABEL] : undefined,
    }).catch(unlessApiFails);
  const runs = (await Promise.all([JOBS, SERVICES, PODS].map(abandoned))).flatMap((found) => found ?? []);
  await Promise.all([...new Set(runs)].map((run) => removeProbes(api, run)));
}
