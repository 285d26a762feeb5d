import type { V1NetworkPolicy, V1Pod } from "@kubernetes/client-node";
import { unlessApiFails } from "../../kube/api.ts";
import { selects } from "../../kube/pods.ts";
import { remembered } from "../../util/collections.ts";
import type { Diagnosis, Evidence, Problem } from "../diagnosis.ts";
import { someOf } from "../evidence.ts";
import { NAMESPACE } from "../probes/objects.ts";
import { probingOf } from "../probes/run.ts";

/** Network plugins' own kinds. Their selectors are not read, so any one counts. */
const POLICIES = [
  "/apis/crd.projectcalico.org/v1/globalnetworkpolicies",
  `/apis/crd.projectcalico.org/v1/namespaces/${NAMESPACE}/networkpolicies`,
  "/apis/cilium.io/v2/ciliumclusterwidenetworkpolicies",
  `/apis/cilium.io/v2/namespaces/${NAMESPACE}/ciliumnetworkpolicies`,
  "/apis/policy.networking.k8s.io/v1alpha1/adminnetworkpolicies",
  "/apis/policy.networking.k8s.io/v1alpha1/baselineadminnetworkpolicies",
  "/apis/policy.networking.k8s.io/v1alpha2/clusternetworkpolicies",
  "/apis/networking.k8s.aws/v1alpha1/clusternetworkpolicies",
];

const pluginPoliciesOf = remembered(async (evidence: Evidence) => {
  const named = POLICIES.map(async (path) => {
    const some = await someOf<{ metadata: { name: string } }>(evidence, path, {}, { most: 3 }).catch(unlessApiFails);
    return some?.map(({ metadata }) => `${path.split("/").at(-1)}/${metadata.name}`) ?? [];
  });
  return (await Promise.all(named)).flat();
});

/** The NetworkPolicies that select one of these pods. Others cannot touch their traffic. */
async function policiesOn(evidence: Evidence, pods: V1Pod[]): Promise<string[]> {
  const named = [...new Set(pods.map(({ metadata }) => metadata?.namespace))].map(async (namespace) => {
    const path = `/apis/networking.k8s.io/v1/namespaces/${namespace}/networkpolicies`;
    const policies = (await evidence.list<V1NetworkPolicy>(path).catch(unlessApiFails)) ?? [];
    return policies
      .filter(({ spec }) =>
        pods.some((pod) => pod.metadata?.namespace === namespace && selects(spec?.podSelector ?? {}, pod)),
      )
      .map(({ metadata }) => `NetworkPolicy ${namespace}/${metadata?.name}`);
  });
  return (await Promise.all(named)).flat().slice(0, 5);
}

/** Traffic that a network policy may forbid on purpose is only a warning. `serversOf` gives the pods that the probes call. */
export const unlessForbidden =
  (look: Diagnosis["look"], serversOf?: (evidence: Evidence) => Promise<V1Pod[]>) => async (evidence: Evidence) => {
    const problems = await look(evidence, undefined);
    if (problems.length === 0) return problems;
    const { probes } = await probingOf(evidence);
    const pods = [...probes.map(({ pod }) => pod), ...((await serversOf?.(evidence).catch(unlessApiFails)) ?? [])];
    const policies = (await Promise.all([policiesOn(evidence, pods), pluginPoliciesOf(evidence)])).flat();
    if (policies.length === 0) return problems;
    const note = `network policies may forbid this: ${policies.join(", ")}`;
    return problems.map(
      (each): Problem => ({ ...each, severity: "warning", evidence: [note, ...(each.evidence ?? [])] }),
    );
  };
