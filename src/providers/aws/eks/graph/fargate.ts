import { type Resource, ref } from "../../../../core/engine/resource.ts";
import { fit, shortHash } from "../../../../core/util/names.ts";
import { partitionOf, servicePrincipal } from "../../client/partition.ts";
import type { Builder } from "../../graph/builder.ts";
import type { Network } from "../../graph/facts.ts";
import { addRoleWith, awsPolicy } from "../../graph/security.ts";
import { accessEntry } from "../../kinds/eks/access-entry.ts";
import type { ClusterOutputs } from "../../kinds/eks/cluster.ts";
import { fargateProfile } from "../../kinds/eks/fargate-profile.ts";
import { type Selector, selectorKey } from "../compute.ts";
import type { EksSpec } from "../fields.ts";

/** A profile cannot be edited, so each selector has its own, and an edit of one stops no other's pods. */
function nameOf({ named }: Builder, selector: Selector): string {
  const words = selector.namespace.match(/[a-z0-9]+/g) ?? [];
  return fit(named(["fargate", ...words, shortHash(selectorKey(selector), 5)].join("-")), 63);
}

/** Returns the profiles. */
export function addFargate(graph: Builder, spec: EksSpec, network: Network, cluster: Resource<ClusterOutputs>) {
  const { name, region, aws } = spec;
  if (aws.fargate.length === 0) return [];
  const { add, tags } = graph;
  const onBehalfOf = `arn:${partitionOf(region).name}:eks:${region}:${aws.account ?? "*"}:fargateprofile/${name}/*`;
  const policies = [awsPolicy(graph, "AmazonEKSFargatePodExecutionRolePolicy"), ...aws.nodePolicies];
  const role = addRoleWith(
    graph,
    spec,
    "fargate",
    { for: [servicePrincipal("eks-fargate-pods")], onBehalfOf },
    policies,
  );
  // EKS would make this too, but might leave it behind, where it would not admit a later role of the same ARN.
  const entry = add(accessEntry, graph.named("fargate"), {
    cluster: ref(cluster, "name"),
    principalArn: role.arn,
    roleUniqueId: ref(role.resource, "uniqueId"),
    type: "FARGATE_LINUX",
    tags,
  });
  const common = { cluster: ref(cluster, "name"), roleArn: role.arn, subnetIds: network.subnets.map(({ id }) => id) };
  const profiles: Resource[] = [];
  for (const selector of aws.fargate) {
    const { namespace, labels } = selector;
    const props = {
      ...common,
      selector: { namespace, ...(Object.keys(labels).length > 0 && { labels }) },
      tags: { ...tags, ...selector.tags },
    };
    // EKS makes one at a time.
    const after = [...role.ready, entry, ...network.wayOut, ...profiles.slice(-1)];
    profiles.push(add(fargateProfile, nameOf(graph, selector), props, { after }));
  }
  return profiles;
}
