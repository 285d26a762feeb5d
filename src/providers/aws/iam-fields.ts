import { choice, compound, converted, either, map, nonEmptyList, part, text } from "../../core/spec/declare.ts";
import { ANY_DOMAIN, DOMAIN } from "../../core/spec/fields/kubernetes.ts";

/** Controllers whose published statements are written into a role. */
const INLINE_SETS = ["autoscaler", "cert-manager", "external-dns", "load-balancer-controller"] as const;
export type InlineSet = (typeof INLINE_SETS)[number];

export const isInlineSet = (name: unknown): name is InlineSet => INLINE_SETS.includes(name as InlineSet);

/** The sets for which AWS keeps a managed policy, by that policy's path and name. */
export const MANAGED_SETS = new Map([
  ["cloudwatch-agent", "CloudWatchAgentServerPolicy"],
  ["ebs-csi", "service-role/AmazonEBSCSIDriverPolicy"],
  ["efs-csi", "service-role/AmazonEFSCSIDriverPolicy"],
  ["fsx-csi", "AmazonFSxFullAccess"],
  ["image-builder", "AmazonEC2ContainerRegistryPowerUser"],
  ["xray", "AWSXRayDaemonWriteAccess"],
]);

/** The sets of rights that a file can ask for by name. */
export const WELL_KNOWN: string[] = [...INLINE_SETS, ...MANAGED_SETS.keys()].sort();

/** The domain in `external-dns on DOMAIN`. */
export function dnsDomainIn(policy: unknown): string | undefined {
  const [, domain = ""] = (typeof policy === "string" && /^external-dns on (\S+?)\.?$/.exec(policy)) || [];
  return domain === ANY_DOMAIN || DOMAIN.test(domain) ? domain : undefined;
}

export const roleArn = text("a role's ARN", "arn:PARTITION:iam::111122223333:role/nodes");

/** IAM takes one value for a list of one. */
const oneOrMore = (expects: string, example: string, valid?: RegExp) =>
  either(text(expects, example, valid), nonEmptyList(text(expects, example, valid)));

const actions = oneOrMore("an action, as service:Name", "sqs:SendMessage", /^(?:\*|[\w-]+:[\w*?-]+)$/);
const resources = oneOrMore("an ARN, or *", "*", /^(?:\*$|arn:)/);
const operator = text("a condition operator", "StringEquals", /^(?:For(?:AllValues|AnyValue):)?[A-Za-z]+$/);

/** In IAM's own spelling. A role's policy names no principal. */
const statement = compound(
  {
    Sid: part(text("letters and digits", "Orders", /^[A-Za-z0-9]+$/), "A statement's name."),
    Effect: part(choice(["Allow", "Deny"]), "Whether a statement allows or denies.", { required: true }),
    Action: part(actions, "The actions that the statement covers."),
    NotAction: part(actions, "The actions that the statement excludes.", { notWith: "Action" }),
    Resource: part(resources, "The resources that the statement covers."),
    NotResource: part(resources, "The resources that the statement excludes.", { notWith: "Resource" }),
    Condition: part(
      map(operator, map(text("a condition key", "aws:SourceVpc"), oneOrMore("text", "vpc-0abc", /^/))),
      "The conditions under which the statement applies.",
    ),
  },
  ["Action", "NotAction"],
);

const named = text("a policy's ARN, or a well-known name", "arn:PARTITION:iam::aws:policy/AmazonS3ReadOnlyAccess");

/** A managed policy's ARN, a well-known set, or a statement. */
export const policy = either(
  named,
  converted(statement, (written): Record<string, unknown> => written),
);
export type NamedOrStatement = string | Record<string, unknown>;
