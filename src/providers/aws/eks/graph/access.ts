import { type Ref, ref } from "../../../../core/engine/resource.ts";
import { globalArn } from "../../client/partition.ts";
import { type Builder, principalPart } from "../../graph/builder.ts";
import { accessEntry } from "../../kinds/eks/access-entry.ts";
import { accessPolicy, accessPolicyName } from "../../kinds/eks/access-policy.ts";
import type { EksSpec } from "../fields.ts";
import { CALLER_TAG, type Facts } from "./facts.ts";

type User = EksSpec["access"]["users"][number];

export const CLUSTER_ADMIN = "AmazonEKSClusterAdminPolicy";
export const POLICIES = { view: "AmazonEKSViewPolicy", edit: "AmazonEKSEditPolicy", admin: "AmazonEKSAdminPolicy" };

/** By policy: its namespaces, or none for the whole cluster. An entry can have each policy only once. */
function scopesOf(rows: User[]): [policy: string, namespaces: string[]][] {
  return Object.entries(POLICIES).flatMap(([role, policy]): [string, string[]][] => {
    const lists = rows.filter((row) => row.role === role).map(({ namespaces }) => namespaces);
    if (lists.length === 0) return [];
    return [[policy, lists.includes(undefined) ? [] : [...new Set(lists.flatMap((list) => list ?? []))].sort()]];
  });
}

/** One access entry for each administrator, caller and user. */
export function addPeople(graph: Builder, { access, region }: EksSpec, facts: Facts, cluster: Ref<string>): void {
  const { admins, users } = access;
  const { callers = [], entryNames = {} } = facts;
  for (const principalArn of new Set([...admins, ...callers, ...users.map(({ principal }) => principal)])) {
    const rows = users.filter(({ principal }) => principal === principalArn);
    const forCaller = callers.includes(principalArn) && !admins.includes(principalArn);
    const isAdmin = forCaller || admins.includes(principalArn);
    // A principal has one entry, which so keeps its name when its rights change.
    const name =
      entryNames[principalArn] ?? graph.named(`${isAdmin ? "admin" : "user"}-${principalPart(principalArn)}`);
    const tags = forCaller ? { ...graph.tags, [CALLER_TAG]: "true" } : graph.tags;
    const groups = rows.length > 0 ? [...new Set(rows.flatMap((row) => row.groups ?? []))].sort() : undefined;
    const props = { cluster, principalArn, type: "STANDARD" as const, ...(groups && { groups }), tags };
    const entry = graph.add(accessEntry, name, props, { forCaller });

    for (const [policy, namespaces] of isAdmin ? [[CLUSTER_ADMIN, []] as [string, string[]]] : scopesOf(rows)) {
      const policyArn = globalArn(region, "eks", "aws", `cluster-access-policy/${policy}`);
      const association = { principalArn: ref(entry, "principalArn"), policyArn, namespaces };
      graph.add(accessPolicy, accessPolicyName(name, policyArn), association, { forCaller });
    }
  }
}
