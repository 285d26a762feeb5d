import type { Quota } from "../../../core/checks/limits.ts";
import { poolsOf, rule, withPaths } from "../../../core/checks/rule.ts";
import { listOf, nearest, quote } from "../../../core/spec/words.ts";
import { awsPartitionOf } from "../catalog/index.ts";
import { inlineIn, managedIn } from "../graph/policies.ts";
import { dnsDomainIn, type NamedOrStatement, WELL_KNOWN } from "../iam-fields.ts";
import { type AwsSpec, controlPlaneRightsOf, identityRolesOf, theirRolesOf } from "../spec.ts";
import { ARN_FAULTS, checkArn } from "./arns.ts";

/** Each list of policies in the file, with its path and the number of managed policies that Slipway adds at most. */
const policyLists = (spec: AwsSpec): [NamedOrStatement[], string, number][] => [
  [controlPlaneRightsOf(spec).policies, "controlPlane.policies", 1],
  ...poolsOf(spec).map(([{ policies }, at]): [NamedOrStatement[], string, number] => [
    policies,
    `${at}.policies`,
    spec.target === "eks" ? 2 : 1,
  ]),
  [spec.target === "eks" ? spec.aws.nodePolicies : [], "aws.nodePolicies", 3],
  ...withPaths(spec.target === "eks" ? spec.identities : [], "identities").map(
    ([{ policies }, at]): [NamedOrStatement[], string, number] => [policies, `${at}.policies`, 0],
  ),
];

export const policiesIn = (spec: AwsSpec) => policyLists(spec).flatMap(([policies, path]) => withPaths(policies, path));

/** Every ARN of IAM in the file, with its path and what it may name. */
export function arnsIn(spec: AwsSpec): [arn: string, path: string, kinds: string[]][] {
  const naming = (kinds: string[], found: [unknown, string][]) =>
    found.flatMap(([arn, path]): [string, string, string[]][] => (typeof arn === "string" ? [[arn, path, kinds]] : []));
  const { admins = [], users = [] } = spec.target === "eks" ? spec.access : {};
  return [
    ...naming(["policy"], [[spec.aws.permissionsBoundary, "aws.permissionsBoundary"]]),
    ...naming(
      ["role", "user", "root"],
      [
        ...withPaths(admins, "access.admins"),
        ...withPaths(users, "access.users").map(([{ principal }, at]): [string, string] => [
          principal,
          `${at}.principal`,
        ]),
      ],
    ),
    ...naming(["role"], [...theirRolesOf(spec), ...identityRolesOf(spec, "irsa")]),
    ...naming(
      ["policy"],
      policiesIn(spec).filter(([policy]) => !WELL_KNOWN.includes(policy as string) && !dnsDomainIn(policy)),
    ),
  ];
}

const arns = rule(ARN_FAULTS, function* (spec: AwsSpec) {
  for (const [arn, path, kinds] of arnsIn(spec)) {
    for (const finding of checkArn(arn, path, kinds, spec)) {
      const isPolicy = /policies\[/i.test(path);
      const meant = isPolicy && nearest(arn, WELL_KNOWN);
      const orName = isPolicy && !arn.startsWith("arn:") ? `, or name ${listOf(WELL_KNOWN, "or")}` : "";
      yield { ...finding, fix: meant ? `did you mean ${quote(meant)}?` : finding.fix + orName };
    }
  }
});

const statements = rule(
  { "invalid-statement": "A policy's statement names no resource, one in another partition, or repeats a `Sid`" },
  function* (spec: AwsSpec) {
    const partition = awsPartitionOf(spec.region);
    for (const [policies, list] of policyLists(spec)) {
      const sids = new Set<unknown>();
      for (const [policy, path] of withPaths(policies, list)) {
        if (typeof policy === "string") continue;
        const invalid = (message: string, fix: string) => ({ rule: "invalid-statement" as const, path, message, fix });
        const resources = [policy.Resource ?? policy.NotResource ?? []].flat() as string[];
        if (resources.length === 0) yield invalid("this statement names no resource", 'add `Resource: "*"`, or an ARN');
        const foreign = resources.find(
          (arn) => /^arn:aws/.test(arn) && arn.split(":")[1] !== partition && !/[*?$]/.test(arn.split(":")[1] ?? ""),
        );
        if (foreign)
          yield invalid(`${foreign} is not in the partition of ${spec.region}`, `start it with arn:${partition}:`);
        if (sids.has(policy.Sid))
          yield invalid(`another statement has the Sid ${policy.Sid}`, "rename or remove this Sid");
        if (policy.Sid) sids.add(policy.Sid);
      }
    }
  },
);

const ownRoles = rule(
  {
    "own-role": "A role of your own has `policies` beside it, or serves both the control plane and a pool",
  },
  function* (spec: AwsSpec) {
    const controlPlane = controlPlaneRightsOf(spec);
    for (const [{ role, policies }, at] of [[controlPlane, "controlPlane"] as const, ...poolsOf(spec)]) {
      if (!role) continue;
      if (policies.length > 0) {
        const fix = "attach the policies to that role yourself, or remove `role`";
        yield { rule: "own-role", path: `${at}.policies`, message: "Slipway never changes a role of your own", fix };
      }
      if (spec.target === "ec2" && at !== "controlPlane" && role === controlPlane.role) {
        const message = "this is the control plane's role, with which every worker could read the cluster's keys";
        yield { rule: "own-role", path: `${at}.role`, message, fix: "give the pool another role" };
      }
    }
  },
);

export const IAM_RULES = { arns, ownRoles, statements };

/** From IAM's quotas. White space does not count. */
export function* policyQuotas(spec: AwsSpec): Iterable<Quota> {
  for (const [policies, path, ours] of policyLists(spec)) {
    yield {
      path,
      count: new Set(managedIn(spec, policies)).size + ours,
      of: "policies on a role",
      quota: 10,
      most: 25,
    };
    const documents = Object.values(inlineIn(spec, policies)).map((Statement) => ({
      Version: "2012-10-17",
      Statement,
    }));
    const count = documents
      .map((each) => JSON.stringify(each))
      .join("")
      .replace(/\s/g, "").length;
    yield { path, count, of: "characters of a role's own statements", most: 10_240 };
  }
}
