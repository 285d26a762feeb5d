import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { type Resource, ref } from "../../../../core/engine/resource.ts";
import { ec2Principals } from "../../client/partition.ts";
import { type Builder, principalPart, roleName } from "../../graph/builder.ts";
import { addRoleWith, awsPolicy } from "../../graph/security.ts";
import { accessEntry } from "../../kinds/eks/access-entry.ts";
import type { ClusterOutputs } from "../../kinds/eks/cluster.ts";
import { instanceProfile } from "../../kinds/iam/instance-profile.ts";
import type { EksSpec } from "../fields.ts";
import { CNI_POLICY } from "./addons.ts";
import type { EksPool, Facts } from "./facts.ts";

type Nodes = Pick<EksPool, "managed" | "os" | "policies" | "role">;

/** An access entry has one type, and EKS deletes that of managed nodes with their last group. */
const classOf = ({ managed, os }: Nodes): string => `${managed ? "" : "own-"}${os === "windows" ? "windows-" : ""}node`;

/** Pools of one class share a role, but for those with rights that the others are not to have. */
export function partOf(pool: EksPool): string {
  if (pool.role) return `node-${principalPart(pool.role)}`;
  return pool.policies.length > 0 ? `${classOf(pool)}.${pool.name}` : classOf(pool);
}

function addNodeRole(graph: Builder, spec: EksSpec, facts: Facts, pool: Nodes, part: string) {
  const hasCniRights = (!facts.podIdentity || facts.adopted) && !bringsOwnCni(spec) && pool.os !== "windows";
  const usual = [
    "AmazonEKSWorkerNodePolicy",
    "AmazonEC2ContainerRegistryPullOnly",
    ...(hasCniRights ? [CNI_POLICY] : []),
  ];
  const policies = [...usual.map((name) => awsPolicy(graph, name)), ...pool.policies];
  const { resource, arn, ready } = addRoleWith(graph, spec, part, { for: ec2Principals(spec.region) }, policies);
  return { arn, name: ref(resource, "name"), uniqueId: ref(resource, "uniqueId"), ready };
}

const theirRole = (arn: string) => ({ arn, name: arn.replace(/.*\//, ""), uniqueId: undefined, ready: [] });

/** Gives each pool the role that its nodes have, with the access entry and the instance profile that they need. */
export function nodeRoles(graph: Builder, spec: EksSpec, facts: Facts, cluster: Resource<ClusterOutputs>) {
  function add(pool: Nodes, part: string) {
    const { tags } = graph;
    const role = pool.role ? theirRole(pool.role) : addNodeRole(graph, spec, facts, pool, part);
    // The role may have another tool's entry, or be in aws-auth. EKS sees to it that a managed group's nodes get in.
    if (facts.adopted && pool.role && pool.managed) return { ...role, profile: undefined };
    const entry = graph.add(accessEntry, graph.named(part), {
      cluster: ref(cluster, "name"),
      principalArn: role.arn,
      roleUniqueId: role.uniqueId,
      type: pool.os === "windows" ? "EC2_WINDOWS" : "EC2_LINUX",
      tags,
    });
    const profileName = roleName(spec.name, spec.region, part);
    const profile = pool.managed ? undefined : graph.add(instanceProfile, profileName, { role: role.name, tags });
    return { ...role, profile: profile && ref(profile, "name"), ready: [...role.ready, entry] };
  }
  const added = new Map<string, ReturnType<typeof add>>();
  return (pool: Nodes, part: string) => {
    const role = added.get(part) ?? add(pool, part);
    added.set(part, role);
    return role;
  };
}
