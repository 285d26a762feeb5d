import { ANY_DOMAIN } from "../../../core/spec/fields/kubernetes.ts";
import { awsPartitionOf } from "../catalog/index.ts";
import { STORAGE_TAG } from "../client/tags.ts";
import { dnsDomainIn, type InlineSet, isInlineSet, MANAGED_SETS, type NamedOrStatement } from "../iam-fields.ts";
import type { AwsSpec } from "../spec.ts";
import { type AwsAddon, domainsOf } from "./addon-settings.ts";
import { balancerController } from "./balancer-controller-policy.ts";
import { karpenterStatements } from "./karpenter-policy.ts";
import { allow, of, type Statement } from "./statements.ts";

type Statements = (spec: AwsSpec, arn: (rest: string) => string, domains?: string[]) => Statement[];

/** After the driver's docs/install.md. */
export const usingDiskKey = (key: string) => [
  ...allow(of("kms", "Decrypt", "DescribeKey", "GenerateDataKeyWithoutPlaintext", "ReEncryptFrom", "ReEncryptTo"), [
    key,
  ]),
  ...allow(["kms:CreateGrant"], [key], { Bool: { "kms:GrantIsForAWSResource": "true" } }),
];

/** The calls are those of the driver's docs/AmazonEBSCSIDriverPolicyV2.json, held to what this cluster's driver made. */
const storage: Statements = ({ name, region, encryption: { disks } }, arn) => {
  const inEc2 = (...types: string[]) => types.map((type) => arn(`ec2:${region}:*:${type}/*`));
  const ours = (where: string) => ({ StringEquals: { [`aws:${where}Tag/${STORAGE_TAG}`]: name } });
  const creates = ["CreateVolume", "CreateSnapshot", "CopyVolumes"];
  const data = inEc2("volume", "snapshot");
  return [
    ...allow([
      ...of("ec2", "DescribeAvailabilityZones", "DescribeInstances", "DescribeInstanceTypes", "DescribeSnapshots"),
      ...of("ec2", "DescribeVolumes", "DescribeVolumesModifications", "DescribeVolumeStatus"),
    ]),
    // Each only on what it makes. What it reads from has to carry the tag already, which etcd's volumes do not.
    ...allow(of("ec2", "CreateVolume", "CopyVolumes"), inEc2("volume"), ours("Request")),
    ...allow(["ec2:CreateSnapshot"], inEc2("snapshot"), ours("Request")),
    ...allow(["ec2:CreateTags"], data, { StringEquals: { "ec2:CreateAction": creates } }),
    ...allow(
      of("ec2", ...creates, "AttachVolume", "DetachVolume", "ModifyVolume", "DeleteVolume", "DeleteSnapshot"),
      data,
      ours("Resource"),
    ),
    ...allow(of("ec2", "AttachVolume", "DetachVolume"), inEc2("instance")),
    ...(disks ? usingDiskKey(disks) : []),
  ];
};

/** Karpenter launches machines in its own name, and so EBS uses the key in that name too. */
const karpenter: Statements = (spec, arn) => [
  ...karpenterStatements(spec, arn),
  ...(spec.encryption.disks ? usingDiskKey(spec.encryption.disks) : []),
];

/** After the README of the autoscaler's AWS provider. It scales only the groups that are tagged for it. */
const autoscaler: Statements = ({ name, region, target }, arn) => [
  ...allow([
    ...of("autoscaling", "DescribeAutoScalingGroups", "DescribeAutoScalingInstances"),
    ...of("autoscaling", "DescribeLaunchConfigurations", "DescribeScalingActivities"),
    ...of("ec2", "DescribeImages", "DescribeInstanceTypes", "DescribeLaunchTemplateVersions"),
    "ec2:GetInstanceTypesFromInstanceRequirements",
  ]),
  ...allow(of("autoscaling", "SetDesiredCapacity", "TerminateInstanceInAutoScalingGroup"), ["*"], {
    StringEquals: { [`aws:ResourceTag/k8s.io/cluster-autoscaler/${name}`]: "owned" },
  }),
  ...(target === "eks" ? allow(["eks:DescribeNodegroup"], [arn(`eks:${region}:*:nodegroup/${name}/*`)]) : []),
];

export const RECORD_NAMES = "route53:ChangeResourceRecordSetsNormalizedRecordNames";
export const WRITE_RECORDS = "route53:ChangeResourceRecordSets";

/** After ExternalDNS's tutorial for AWS. It writes only in its domains, and never the API's own name. */
const externalDns: Statements = (spec, arn, domains = domainsOf(spec) ?? []) => {
  const zones = [arn("route53:::hostedzone/*")];
  const zone = spec.target === "ec2" ? spec.dns?.zone : undefined;
  const names = domains.flatMap((name) => [name, `*.${name}`]);
  return [
    ...allow(["route53:ListHostedZones"]),
    ...allow(of("route53", "ListResourceRecordSets", "ListTagsForResources"), zones),
    ...allow(domains.length > 0 ? [WRITE_RECORDS] : [], zones, {
      "ForAllValues:StringEquals": { "route53:ChangeResourceRecordSetsRecordTypes": ["A", "AAAA", "CNAME", "TXT"] },
      ...(!domains.includes(ANY_DOMAIN) && { "ForAllValues:StringLike": { [RECORD_NAMES]: names } }),
      ...(zone && { "ForAllValues:StringNotEquals": { [RECORD_NAMES]: `${spec.name}.${zone}` } }),
    }),
  ];
};

/** After cert-manager's guide to Route 53. It answers DNS-01 challenges, which are TXT records. */
const certManager: Statements = (_spec, arn) => [
  ...allow(["route53:ListHostedZonesByName"]),
  ...allow(["route53:GetChange"], [arn("route53:::change/*")]),
  ...allow(of("route53", "ChangeResourceRecordSets", "ListResourceRecordSets"), [arn("route53:::hostedzone/*")], {
    "ForAllValues:StringEquals": { "route53:ChangeResourceRecordSetsRecordTypes": ["TXT"] },
  }),
];

const STATEMENTS: Record<AwsAddon | InlineSet, Statements> = {
  storage,
  autoscaler,
  karpenter,
  "cert-manager": certManager,
  "external-dns": externalDns,
  "load-balancer-controller": balancerController,
};

export const statementsFor = (spec: AwsSpec, controller: keyof typeof STATEMENTS, domains?: string[]): Statement[] =>
  STATEMENTS[controller](spec, (rest) => `arn:${awsPartitionOf(spec.region)}:${rest}`, domains);

// A file's `policies` are managed ones, which are attached, and statements and well-known sets, which are written in.

export const managedIn = ({ region }: AwsSpec, policies: NamedOrStatement[]): string[] =>
  policies.flatMap((policy) => {
    if (typeof policy !== "string" || isInlineSet(policy) || dnsDomainIn(policy)) return [];
    const name = MANAGED_SETS.get(policy);
    return name ? `arn:${awsPartitionOf(region)}:iam::aws:policy/${name}` : policy;
  });

/** By the name of each inline policy. */
export function inlineIn(spec: AwsSpec, policies: NamedOrStatement[]): Record<string, Statement[]> {
  const statements = policies.filter((policy) => typeof policy !== "string");
  const domains = policies.flatMap((policy) => dnsDomainIn(policy) ?? []);
  return {
    ...Object.fromEntries(policies.filter(isInlineSet).map((name) => [name, statementsFor(spec, name)])),
    ...(domains.length > 0 && { "external-dns": statementsFor(spec, "external-dns", domains) }),
    ...(statements.length > 0 && { statements }),
  };
}
