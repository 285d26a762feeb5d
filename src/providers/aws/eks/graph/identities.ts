import { type Input, type Resource, ref } from "../../../../core/engine/resource.ts";
import { knownAddon } from "../../catalog/eks-addons.ts";
import { servicePrincipal } from "../../client/partition.ts";
import type { Tags } from "../../client/tags.ts";
import type { Builder } from "../../graph/builder.ts";
import { addRoleWith, STS_AUDIENCE, type Trust } from "../../graph/security.ts";
import { IRSA_TAG } from "../../kinds/eks/addon.ts";
import type { ClusterOutputs } from "../../kinds/eks/cluster.ts";
import { podIdentity } from "../../kinds/eks/pod-identity.ts";
import { oidcProvider } from "../../kinds/iam/oidc-provider.ts";
import { identityFor } from "../addon-entries.ts";
import type { EksSpec } from "../fields.ts";
import {
  type Account,
  addonOf,
  type EksIdentity,
  hasNoRights,
  hasOidcProvider,
  identityPart,
  irsaFor,
  usesIrsa,
} from "../service-accounts.ts";
import type { Facts } from "./facts.ts";

const POD_TRUST = { for: [servicePrincipal("pods.eks")], tagsSessions: true };

type Role = { arn: Input<string>; ready: Resource[] };

/** The provider for the cluster's issuer. IAM takes only one, so one that others made is used as it is. */
function addProvider(graph: Builder, facts: Facts, cluster: Resource<ClusterOutputs>): Role {
  if (facts.theirProvider) return { arn: facts.theirProvider, ready: [] };
  const props = { url: ref(cluster, "issuer"), audiences: [STS_AUDIENCE], tags: graph.tags };
  const provider = graph.add(oidcProvider, graph.named("oidc"), props);
  return { arn: ref(provider, "arn"), ready: [provider] };
}

export type AccountRole = Account & Role & { isIrsa: boolean };

/** The role of an add-on's service account: its identity's, or else the one that `usual` makes, if any. */
export type RoleOf = (account: Account, usual: (trust: Trust) => Role | undefined) => AccountRole | undefined;

/** Those that are `ofAddons` get their association from their add-on. */
export function addIdentities(
  graph: Builder,
  spec: EksSpec,
  facts: Facts,
  cluster: Resource<ClusterOutputs>,
  ofAddons: EksIdentity[],
): RoleOf {
  const provider = hasOidcProvider(spec) ? addProvider(graph, facts, cluster) : undefined;
  function trustOf(account: Account): Trust {
    if (!provider || !irsaFor(spec, account)) return POD_TRUST;
    const { twin } = knownAddon(addonOf(spec, account)?.addon ?? "");
    const subjectOf = (name: string) => `system:serviceaccount:${account.namespace}:${name}`;
    const subject = subjectOf(account.serviceAccount);
    return { provider: provider.arn, subject: twin ? [subject, subjectOf(twin)] : subject };
  }

  const roles = new Map<EksIdentity | undefined, Role>();
  for (const identity of spec.identities.filter((each) => !hasNoRights(each))) {
    const { namespace, serviceAccount, policies } = identity;
    const part = identityPart(identity);
    const tagged = { ...graph, tags: { ...graph.tags, ...identity.tags } };
    const role = identity.role
      ? { arn: identity.role, ready: (usesIrsa(identity) && provider?.ready) || [] }
      : addRoleWith(tagged, spec, part, trustOf(identity), policies);
    roles.set(identity, role);
    if (usesIrsa(identity) || ofAddons.includes(identity) || addonOf(spec, identity)?.isBuiltIn) continue;
    const props = { cluster: ref(cluster, "name"), namespace, serviceAccount, roleArn: role.arn, tags: graph.tags };
    graph.add(podIdentity, graph.named(part), props, { after: role.ready });
  }
  return (account, usual) => {
    const role = roles.get(identityFor(spec, account.namespace, account.serviceAccount)) ?? usual(trustOf(account));
    return role && { ...account, arn: role.arn, ready: role.ready, isIrsa: irsaFor(spec, account) !== undefined };
  };
}

/** The properties by which an add-on of EKS has these roles. */
export function rolesOfAddon(roles: AccountRole[], tags: Tags) {
  const irsaRole = roles.find(({ isIrsa }) => isIrsa)?.arn;
  const identities = roles.flatMap(({ serviceAccount, arn, isIrsa }) =>
    isIrsa ? [] : { serviceAccount, roleArn: arn },
  );
  return { identities, ...(irsaRole ? { irsaRole, tags: { ...tags, [IRSA_TAG]: "true" } } : { tags }) };
}
