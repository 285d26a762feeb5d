import { type Input, type Ref, type Resource, ref } from "../../../core/engine/resource.ts";
import type { Cidr } from "../../../core/util/cidr.ts";
import { globalArn } from "../client/partition.ts";
import type { Tags } from "../client/tags.ts";
import type { NamedOrStatement } from "../iam-fields.ts";
import { ingressRule, type Ports, ruleName } from "../kinds/ec2/ingress-rule.ts";
import { securityGroup } from "../kinds/ec2/security-group.ts";
import { inlinePolicy } from "../kinds/iam/inline-policy.ts";
import { attachmentName, policyAttachment } from "../kinds/iam/policy-attachment.ts";
import { role } from "../kinds/iam/role.ts";
import type { AwsSpec } from "../spec.ts";
import { type AwsAddon, addonRolePart } from "./addon-settings.ts";
import { type Builder, roleName } from "./builder.ts";
import { inlineIn, managedIn, statementsFor } from "./policies.ts";
import type { Statement } from "./statements.ts";

type Group = Resource<{ id: string }>;

/** Ports, and the ranges or the groups that may reach them. */
type Opening = { port: Ports; from: (Cidr | Group)[]; toPrivateApi?: boolean; isOut?: boolean };

export function addRules({ add, tags }: Builder, group: Group, open: Opening[]): Resource[] {
  const rules = new Map(
    open.flatMap(({ port, from: sources, toPrivateApi, isOut }) =>
      sources.map((source) => {
        const [name, from] = typeof source === "string" ? [source, source] : [source.name, ref(source, "id")];
        return [
          ruleName(group.name, port, name, isOut),
          { port, from, ...(toPrivateApi && { toPrivateApi }), ...(isOut && { isOut }) },
        ];
      }),
    ),
  );
  return [...rules].map(([name, rule]) => add(ingressRule, name, { groupId: ref(group, "id"), ...rule, tags }));
}

/** A security group and its rules. `ready` is what its members wait for. */
export function addFirewall(
  graph: Builder,
  part: string,
  { vpcId, description, open, tags }: { vpcId: Input<string>; description: string; open: Opening[]; tags?: Tags },
) {
  const group = graph.add(securityGroup, graph.named(part), { vpcId, description, tags: { ...graph.tags, ...tags } });
  return { group, groupId: ref(group, "id"), ready: addRules(graph, group, open) };
}

export const awsPolicy = ({ region }: Builder, name: string): string =>
  globalArn(region, "iam", "aws", `policy/${name}`);

/** EKS's webhook asks for tokens with this audience in every partition. */
export const STS_AUDIENCE = "sts.amazonaws.com";

export type Trust =
  | {
      /** The services that may assume it, or the ARN of the one role that may. */
      for: string[] | Ref<string> | string;
      /** Whether they tag their sessions. */
      tagsSessions?: boolean;
      /** A pattern for the ARNs of the resources for which alone they may. */
      onBehalfOf?: string;
    }
  /** The ARN of an OpenID Connect provider, and the subjects of its tokens that may assume it. */
  | { provider: Input<string>; subject: string | string[] };

function trusting(trust: Trust): Statement {
  if ("provider" in trust) {
    const Condition = { StringEquals: { ":sub": trust.subject, ":aud": STS_AUDIENCE } };
    return { Principal: { Federated: trust.provider }, Action: ["sts:AssumeRoleWithWebIdentity"], Condition };
  }
  return {
    Principal: Array.isArray(trust.for) ? { Service: trust.for } : { AWS: trust.for },
    Action: ["sts:AssumeRole", ...(trust.tagsSessions ? ["sts:TagSession"] : [])],
    ...(trust.onBehalfOf && { Condition: { ArnLike: { "aws:SourceArn": trust.onBehalfOf } } }),
  };
}

/** A role and its policies. `ready` is what its users wait for. */
export function addRole(graph: Builder, part: string, trust: Trust, policies: string[]) {
  const { add, cluster, region, boundary, tags } = graph;
  const resource = add(role, roleName(cluster, region, part), {
    trust: { Version: "2012-10-17", Statement: [{ Effect: "Allow", ...trusting(trust) }] },
    boundary,
    tags,
  });
  const ready = [...new Set(policies)].map((policyArn) =>
    add(policyAttachment, attachmentName(resource.name, policyArn), { role: ref(resource, "name"), policyArn }),
  );
  return { resource, arn: ref(resource, "arn"), ready };
}

function addInlinePolicy({ add }: Builder, to: Resource<{ name: string }>, policyName: string, Statement: Statement[]) {
  const document = { Version: "2012-10-17" as const, Statement };
  return add(inlinePolicy, `${to.name}/${policyName}`, { role: ref(to, "name"), policyName, document });
}

const addInlinePolicies = (graph: Builder, to: Resource<{ name: string }>, named: Record<string, Statement[]>) =>
  Object.entries(named).map(([name, statements]) => addInlinePolicy(graph, to, name, statements));

/** A role with policies as a file writes them, and with these inline ones by name. */
export function addRoleWith(
  graph: Builder,
  spec: AwsSpec,
  part: string,
  trust: Trust,
  policies: NamedOrStatement[],
  inline: Record<string, Statement[]> = {},
) {
  const { resource, arn, ready } = addRole(graph, part, trust, managedIn(spec, policies));
  const written = addInlinePolicies(graph, resource, { ...inline, ...inlineIn(spec, policies) });
  return { resource, arn, ready: [...ready, ...written] };
}

/** A built-in add-on's own role. `ready` is what its users wait for. */
export function addAddonRole(graph: Builder, spec: AwsSpec, addon: AwsAddon, trust: Trust) {
  const { resource, arn } = addRole(graph, addonRolePart(addon), trust, []);
  return { arn, ready: [addInlinePolicy(graph, resource, addon, statementsFor(spec, addon))] };
}
