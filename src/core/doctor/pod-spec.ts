import type { V1ConfigMap, V1Pod } from "@kubernetes/client-node";
import { unlessApiFails } from "../kube/api.ts";
import type { Evidence } from "./diagnosis.ts";

// Kubernetes says what has failed, but seldom which part of a pod's spec asked for it.

/** Those of its demands that the scheduler has named. */
export function demandsOf({ spec }: V1Pod, said: string): string[] {
  const lacking = [...said.matchAll(/Insufficient ([\w./-]*\w)/g)].flatMap(([, resource = ""]) =>
    (spec?.containers ?? []).flatMap(({ name, resources }) => {
      const amount = resources?.requests?.[resource];
      return amount ? `its container ${name} requests ${amount} of ${resource}` : [];
    }),
  );
  const placement = {
    nodeSelector: spec?.nodeSelector,
    "node affinity": spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
  };
  const unmatched = Object.entries(/affinity\/selector/.test(said) ? placement : {});
  return [
    ...lacking,
    ...unmatched.flatMap(([name, value]) => (value ? `its ${name} is ${JSON.stringify(value)}` : [])),
  ];
}

/** The kubelet mounts an empty folder for a subPath that the volume lacks, and says nothing. */
export async function absentFilesOf({ get }: Evidence, { metadata, spec }: V1Pod): Promise<string[]> {
  const mounts = spec?.containers.flatMap(({ volumeMounts = [] }) => volumeMounts) ?? [];
  const lines = mounts.map(async ({ name, subPath, mountPath }) => {
    const source = spec?.volumes?.find((volume) => volume.name === name)?.configMap;
    if (!subPath || !source || source.items) return [];
    const path = `/api/v1/namespaces/${metadata?.namespace}/configmaps/${source.name}`;
    const map = await get<V1ConfigMap>(path).catch(unlessApiFails);
    const keys = Object.keys({ ...map?.data, ...map?.binaryData });
    if (!map || keys.includes(subPath)) return [];
    return `${mountPath} is an empty folder: the ConfigMap ${source.name} has no key ${subPath}, only ${keys.join(", ")}`;
  });
  return (await Promise.all(lines)).flat();
}
