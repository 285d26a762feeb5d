import type { Input } from "../../../../core/engine/resource.ts";
import { partitionOf, servicePrincipal } from "../../client/partition.ts";
import { CLUSTER_TAG, kubernetesTag } from "../../client/tags.ts";
import type { Builder } from "../../graph/builder.ts";
import { allow, of, type Statement } from "../../graph/statements.ts";
import { logGroupName } from "../../kinds/logs/names.ts";
import { NODE_ACTIONS, nodeParameters, nodesPath } from "../bootstrap/contract.ts";

const reads = (action: string) => /:(Get|List|Describe)/.test(action);

/** In place of AmazonSSMManagedInstanceCore, which would let a node read every parameter of the account. */
const SESSION_MANAGER = [
  "ssm:UpdateInstanceInformation",
  ...of("ssmmessages", "CreateControlChannel", "CreateDataChannel", "OpenControlChannel", "OpenDataChannel"),
];

/** What the scripts and Session Manager's agent do, on this cluster's resources alone. */
export function nodeStatements({ cluster, region }: Builder, role: keyof typeof NODE_ACTIONS, keyArn: Input<string>) {
  const { settings, shared, keys } = nodeParameters(nodesPath(cluster));
  // Any account, so that an export need not know it. Another account's parameters would need its consent as well.
  const arnOf = (path: string) => `arn:${partitionOf(region).name}:ssm:${region}:*:parameter${path}`;
  const folders = (role === "worker" ? [shared] : [shared, keys]).map((folder) => arnOf(`${folder}*`));
  const onParameters = NODE_ACTIONS[role].filter((action) => action.startsWith("ssm:"));
  const others = NODE_ACTIONS[role].filter((action) => !onParameters.includes(action));
  return [
    ...allow(onParameters.filter(reads), [arnOf(settings), ...folders]),
    ...allow(
      onParameters.filter((action) => !reads(action)),
      folders,
    ),
    ...allow(role === "worker" ? ["kms:Decrypt"] : ["kms:Decrypt", "kms:Encrypt"], [keyArn], {
      StringLike: { "kms:EncryptionContext:PARAMETER_ARN": folders },
    }),
    // Attaching etcd's volume takes these where the region's default key for EBS is the account's own.
    ...allow(role === "worker" ? [] : of("kms", "CreateGrant", "Decrypt", "DescribeKey"), ["*"], {
      StringLike: { "kms:ViaService": `ec2.${region}.*` },
    }),
    ...allow([...others.filter(reads), ...SESSION_MANAGER]),
    ...allow(
      others.filter((action) => !reads(action)),
      ["*"],
      { StringEquals: { [`aws:ResourceTag/${CLUSTER_TAG}`]: cluster } },
    ),
  ];
}

export const auditStatements = ({ cluster, region }: Builder) =>
  allow(of("logs", "CreateLogStream", "PutLogEvents"), [
    `arn:${partitionOf(region).name}:logs:${region}:*:log-group:${logGroupName({ cluster, target: "ec2" })}:*`,
  ]);

export const backupStatements = (objects: Input<string>) => allow(of("s3", "PutObject", "GetObject"), [objects]);

/**
 * After docs/prerequisites.md of kubernetes/cloud-provider-aws, without routes and volumes. It changes only what
 * carries the cluster's Kubernetes tag, which the API's own load balancer does not.
 */
export function cloudControllerStatements({ cluster, region }: Builder): Statement[] {
  const elb = (...actions: string[]) => of("elasticloadbalancing", ...actions);
  const tagged = (where: string) => ({ Null: { [`aws:${where}Tag/${kubernetesTag(cluster)}`]: "false" } });
  const inEc2 = (type: string) => [`arn:${partitionOf(region).name}:ec2:${region}:*:${type}/*`];
  const creates = ["CreateLoadBalancer", "CreateTargetGroup", "CreateListener"];
  return [
    ...allow([
      ...of("autoscaling", "DescribeAutoScalingGroups", "DescribeTags"),
      ...of("ec2", "DescribeInstances", "DescribeInstanceTopology", "DescribeRegions", "DescribeAvailabilityZones"),
      ...of("ec2", "DescribeRouteTables", "DescribeSecurityGroups", "DescribeSubnets", "DescribeVpcs"),
      ...elb("DescribeLoadBalancers", "DescribeLoadBalancerAttributes", "DescribeLoadBalancerPolicies"),
      ...elb("DescribeListeners", "DescribeTargetGroups", "DescribeTargetGroupAttributes", "DescribeTargetHealth"),
    ]),
    ...allow(["ec2:CreateSecurityGroup"], inEc2("vpc")),
    ...allow(["ec2:CreateSecurityGroup", ...elb(...creates)], ["*"], tagged("Request")),
    ...allow(["ec2:CreateTags"], inEc2("security-group"), {
      StringEquals: { "ec2:CreateAction": "CreateSecurityGroup" },
    }),
    ...allow(elb("AddTags"), ["*"], { StringEquals: { "elasticloadbalancing:CreateAction": creates } }),
    ...allow(
      [
        ...of(
          "ec2",
          "CreateTags",
          "AuthorizeSecurityGroupIngress",
          "RevokeSecurityGroupIngress",
          "DeleteSecurityGroup",
        ),
        ...elb("AddTags", "DeleteLoadBalancer", "ModifyLoadBalancerAttributes", "ApplySecurityGroupsToLoadBalancer"),
        ...elb("AttachLoadBalancerToSubnets", "DetachLoadBalancerFromSubnets", "ConfigureHealthCheck"),
        ...elb("CreateLoadBalancerListeners", "DeleteLoadBalancerListeners", "CreateLoadBalancerPolicy"),
        ...elb("SetLoadBalancerPoliciesForBackendServer", "SetLoadBalancerPoliciesOfListener"),
        ...elb("RegisterInstancesWithLoadBalancer", "DeregisterInstancesFromLoadBalancer"),
        ...elb("CreateListener", "ModifyListener", "DeleteListener", "RegisterTargets", "DeregisterTargets"),
        ...elb("ModifyTargetGroup", "ModifyTargetGroupAttributes", "DeleteTargetGroup", "SetSecurityGroups"),
      ],
      ["*"],
      tagged("Resource"),
    ),
    ...allow(["iam:CreateServiceLinkedRole"], ["*"], {
      StringEquals: { "iam:AWSServiceName": servicePrincipal("elasticloadbalancing") },
    }),
  ];
}
