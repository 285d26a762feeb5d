import type { Resource } from "../../../core/engine/resource.ts";
import type { LeastPolicy } from "../../../core/target.ts";
import type { Finding } from "../../../core/util/error.ts";
import { EC2_KINDS } from "../ec2/kinds.ts";
import { SECURITY_SERVICE_KINDS } from "../kinds/ec2/security-services.ts";
import type { Policy } from "../kinds/iam/policy.ts";
import { COMMON, EKS_KINDS } from "../kinds/index.ts";
import { KARPENTER_KINDS } from "../kinds/karpenter/made.ts";
import { permissionsOf } from "../kinds/kind.ts";
import { KUBERNETES_KINDS } from "../kinds/kubernetes/kinds.ts";
import type { AwsSpec } from "../spec.ts";
import { actionsIn, type Grants, LEASE } from "./grants.ts";
import { type Place, placeOf, type Reach, SCOPES } from "./scopes.ts";

/** Of a managed policy, white space aside. */
const MOST_CHARACTERS = 6144;
const MOST_INLINE = 10_240;

/** These show no secret, so where a long name leaves no room to spell them out, a wildcard stands for them. */
const HARMLESS_READS = [
  ...["elasticloadbalancing:Describe", "servicequotas:Get", "kms:List", "freetier:Get", "autoscaling:DescribeA"],
  ...["iam:Simulate", "ec2:GetEbs", "ec2:GetAllowed", "route53:ListHostedZones", "s3:GetBucket"],
  ...["A", "Vpc", "Sec", "InstanceType", "Internet", "Dhcp", "LaunchT", "N", "SpotP"].map(
    (start) => `ec2:Describe${start}`,
  ),
];

/** Each of these starts only actions that a policy has beside one another. */
const FAMILIES = [
  ...["elasticloadbalancing:ModifyTargetGroup", "elasticloadbalancing:SetS"],
  ...["ec2:ReplaceRoute", "s3:PutBucketP", "ssm:GetParameters"],
];

function shortened(action: string): string {
  const start = [...HARMLESS_READS, ...FAMILIES].find((each) => action.startsWith(each));
  return start ? `${start}*` : action;
}

/** What the commands call besides the kinds. */
const COMMON_CALLS: Grants = [
  ...LEASE,
  // What the file leaves open.
  ["anywhere", "ec2", "DescribeAvailabilityZones DescribeInstanceTypes DescribeInstanceTypeOfferings"],
  ["anywhere", "ec2", "DescribeImages DescribeVpcEndpointServices"],
  ["anywhere", "freetier", "GetAccountPlanState"],
  ["publicParameters", "ssm", "GetParameter"],
  // check
  ["anywhere", "servicequotas", "GetServiceQuota GetAWSDefaultServiceQuota"],
  ["anywhere", "autoscaling", "DescribeAccountLimits"],
  [
    "anywhere",
    "ec2",
    "GetEbsDefaultKmsKeyId GetAllowedImagesSettings DescribeDhcpOptions DescribeSecurityGroupVpcAssociations",
  ],
  ["anywhere", "ec2", "DescribeVpcBlockPublicAccessOptions DescribeVpcBlockPublicAccessExclusions"],
  ["anywhere", "kms", "DescribeKey GetKeyPolicy ListGrants"],
  ["anywhere", "iam", "GetAccountSummary GetPolicy GetUser SimulatePrincipalPolicy"],
  // plan
  ["anywhere", "pricing", "GetProducts"],
  ["anywhere", "ec2", "DescribeSpotPriceHistory"],
  // doctor
  ["anywhere", "ec2", "DescribeNetworkAcls"],
  ["tagged", "ec2", "GetConsoleOutput"],
];

/** For `destroy`, which marks the volumes with users' data and may delete them. */
const VOLUME_CALLS: Grants = [
  ["markingVolumes", "ec2", "CreateTags"],
  ["ofKubernetes", "ec2", "DeleteVolume"],
  ["ofStorage", "ec2", "DeleteVolume"],
];

const EC2_CALLS: Grants = [
  // The CA's key, which signs the caller's certificate. A restore writes the keys.
  ["secrets", "kms", "Decrypt Encrypt"],
  // For etcd's volumes, if their key is the account's own.
  ["throughEc2", "kms", "GenerateDataKeyWithoutPlaintext CreateGrant"],
  ["tagged", "autoscaling", "PutLifecycleHook DeleteLifecycleHook"],
];

const EKS_CALLS: Grants = [
  ["eks", "eks", "ListInsights AssociateEncryptionConfig"],
  // EKS gives itself the use of the key in its caller's name.
  ["theirSecretsKey", "kms", "CreateGrant"],
  ...KARPENTER_KINDS.flatMap(({ permissions }) => permissions.always ?? []),
  ["passed", "iam", "ListAttachedRolePolicies"],
  ["anywhere", "eks", "ListClusters DescribeClusterVersions DescribeAddonVersions DescribeAddonConfiguration"],
];

/** What only some properties take, by a kind and such a property. A policy has no room for what its file does not use. */
const FOR_PROPERTIES: [kind: string, property: string, grants: Grants][] = [
  ["aws.subnet", "mapsAddresses", [["tagged", "ec2", "ModifySubnetAttribute"]]],
  [
    "aws.ingress-rule",
    "isOut",
    [
      ["made", "ec2", "AuthorizeSecurityGroupEgress"],
      ["tagged", "ec2", "AuthorizeSecurityGroupEgress RevokeSecurityGroupEgress"],
    ],
  ],
  [
    "aws.auto-scaling-group",
    "passed",
    [
      ["tagged", "autoscaling", "AttachLoadBalancers AttachLoadBalancerTargetGroups"],
      ["tagged", "autoscaling", "DetachLoadBalancers DetachLoadBalancerTargetGroups"],
    ],
  ],
];

const OF_TARGET = { ec2: { kinds: EC2_KINDS, calls: EC2_CALLS }, eks: { kinds: EKS_KINDS, calls: EKS_CALLS } };

/** All that the commands need for a cluster that has these resources. */
function grantsFor(target: Place["target"], resources: readonly Resource[]): Grants {
  const { kinds, calls } = OF_TARGET[target];
  const unseen = kinds.filter(({ permissions }) => permissions.unseenOffline).map(({ name }) => name);
  const wanted = new Set([...resources.map(({ kind }) => kind), ...unseen]);
  const listed = [...Object.values(COMMON), ...KUBERNETES_KINDS, ...SECURITY_SERVICE_KINDS, ...kinds].filter(
    ({ name, rare }) => !rare || wanted.has(name),
  );
  return [
    ...COMMON_CALLS,
    ...VOLUME_CALLS,
    ...calls,
    ...FOR_PROPERTIES.flatMap(([name, property, grants]) =>
      resources.some(({ kind, props }) => kind === name && props[property]) ? grants : [],
    ),
    ...listed.flatMap(({ permissions }) => permissions.always ?? []),
    ...[...wanted]
      .map((name) => permissionsOf(kinds, name))
      .flatMap(({ create = [], later = [] }) => [...create, ...later]),
  ];
}

const documentOf = (Statement: Policy["Statement"]): Policy => ({ Version: "2012-10-17", Statement });

/** IAM reads a list of one as that one, which is shorter. */
const compact = <T>(value: T): T =>
  JSON.parse(JSON.stringify(value), (_, item) => (Array.isArray(item) && item.length === 1 ? item[0] : item));

/**
 * A group that follows a template's newest version launches with whatever role a later version names, and nobody's right
 * to pass that role is checked. See "Control Amazon EC2 launch template usage in Auto Scaling groups".
 */
function withNumberedVersions(reach: Reach, actions: string[]): Reach {
  if (!actions.some((action) => /^autoscaling:(Create|Update)AutoScalingGroup$/.test(action))) return reach;
  const BoolIfExists = { "autoscaling:LaunchTemplateVersionSpecified": ["true"] };
  return { ...reach, Condition: { ...reach.Condition, BoolIfExists } };
}

/** What IAM's conditions cannot rule out, and the file can. */
function* loopholesIn(grants: Grants, { boundary }: Place): Iterable<Finding> {
  const actions = grants.flatMap(actionsIn);
  if (actions.includes("iam:PutRolePolicy") && !boundary) {
    yield {
      rule: "policy-needs-boundary",
      severity: "warning",
      path: "aws.permissionsBoundary",
      message:
        "this policy writes the policies of the cluster's roles, so its holder can gain any right in the account",
      fix: "add `aws: { permissionsBoundary: ARN }`, so that the policy requires that boundary on every role; or name roles of your own",
    };
  }
  if (actions.includes("kms:CreateKey")) {
    yield {
      rule: "policy-tags-keys",
      severity: "warning",
      path: "encryption.secrets",
      message:
        "KMS cannot tell tagging a new key from tagging an old one, so this policy's holder can claim a key of the region that has no alias, and schedule its deletion",
      fix: "remove the statement with kms:ResourceAliases once the cluster exists; or, for a new cluster, name a key of your own in encryption.secrets",
    };
  }
}

export function leastPolicy(spec: AwsSpec, resources: readonly Resource[]): LeastPolicy & { findings: Finding[] } {
  const place = placeOf(spec, resources);
  const grants = grantsFor(spec.target, resources);
  const byReach = new Map<string, string[]>();
  for (const grant of grants) {
    const reach = JSON.stringify(SCOPES[grant[0]](place));
    if (reach) byReach.set(reach, [...(byReach.get(reach) ?? []), ...actionsIn(grant)]);
  }
  const statementsWith = (spell: (action: string) => string) =>
    [...byReach].map(([reach, actions]) =>
      compact({
        Effect: "Allow",
        Action: [...new Set(actions.map(spell))].sort(),
        ...withNumberedVersions(JSON.parse(reach), actions),
      }),
    );
  let statements = statementsWith((action) => action);
  if (JSON.stringify(documentOf(statements)).length > MOST_INLINE) {
    statements = statementsWith(shortened);
  }
  const parts: Policy["Statement"][] = [];
  for (const statement of statements) {
    const roomy = parts.find((part) => JSON.stringify(documentOf([...part, statement])).length <= MOST_CHARACTERS);
    if (roomy) roomy.push(statement);
    else parts.push([statement]);
  }
  return { policy: documentOf(statements), parts: parts.map(documentOf), findings: [...loopholesIn(grants, place)] };
}
