import { type Input, type Resource, ref } from "../../../../core/engine/resource.ts";
import { servicePrincipal } from "../../client/partition.ts";
import type { Builder } from "../../graph/builder.ts";
import { addRoleWith, STS_AUDIENCE } from "../../graph/security.ts";
import type { ClusterOutputs } from "../../kinds/eks/cluster.ts";
import { podIdentity } from "../../kinds/eks/pod-identity.ts";
import { oidcProvider } from "../../kinds/iam/oidc-provider.ts";
import { identityFor } from "../addon-entries.ts";
import type { EksSpec } from "../fields.ts";
import { builtInAccounts, identityPart, usesIrsa } from "../service-accounts.ts";
import type { Facts } from "./facts.ts";

export const POD_TRUST = { for: [servicePrincipal("pods.eks")], tagsSessions: true };

/** The ARN of the provider for the cluster's issuer. IAM takes only one, so one that others made is used as it is. */
function providerOf(graph: Builder, facts: Facts, cluster: Resource<ClusterOutputs>) {
  const props = { url: ref(cluster, "issuer"), audiences: [STS_AUDIENCE], tags: graph.tags };
  return facts.theirProvider ?? ref(graph.add(oidcProvider, graph.named("oidc"), props), "arn");
}

export type IdentityRole = { arn: Input<string>; ready: Resource[] };

/** Returns each identity's role. Those that are `ofAddons` get their association from their add-on. */
export function addIdentities(
  graph: Builder,
  spec: EksSpec,
  facts: Facts,
  cluster: Resource<ClusterOutputs>,
  ofAddons: EksSpec["identities"],
) {
  const roles = new Map<EksSpec["identities"][number], IdentityRole>();
  const provider = spec.identities.some(usesIrsa) ? providerOf(graph, facts, cluster) : "";
  const ofBuiltIns = builtInAccounts(spec).map((each) => identityFor(spec, each.namespace, each.serviceAccount));
  for (const identity of spec.identities) {
    const { namespace, serviceAccount, policies } = identity;
    const part = identityPart(identity);
    const subject = `system:serviceaccount:${namespace}:${serviceAccount}`;
    const trust = usesIrsa(identity) ? { provider, subject } : POD_TRUST;
    const tagged = { ...graph, tags: { ...graph.tags, ...identity.tags } };
    const role = identity.role ? { arn: identity.role, ready: [] } : addRoleWith(tagged, spec, part, trust, policies);
    roles.set(identity, role);
    if (usesIrsa(identity) || ofAddons.includes(identity) || ofBuiltIns.includes(identity)) continue;
    const props = { cluster: ref(cluster, "name"), namespace, serviceAccount, roleArn: role.arn, tags: graph.tags };
    graph.add(podIdentity, graph.named(part), props, { after: role.ready });
  }
  return roles;
}
