import type { Resource } from "../../../core/engine/resource.ts";
import { hasAddon } from "../../../core/spec/spec.ts";
import { partitionOf, servicePrincipal } from "../client/partition.ts";
import {
  BALANCER_CONTROLLER_TAG,
  CLUSTER_TAG,
  FIREWALL_MANAGER_TAG,
  GUARD_DUTY_TAG,
  KEPT_TAG,
  kubernetesTag,
  STORAGE_TAG,
  VPC_CNI_TAGS,
} from "../client/tags.ts";
import { iamPath } from "../kinds/iam/policy.ts";
import { EKS_CLUSTER_TAG, karpenterPath, queueName, ruleNames } from "../kinds/karpenter/names.ts";
import { logGroupName } from "../kinds/logs/names.ts";
import { bucketArn } from "../kinds/s3/names.ts";
import { type AwsSpec, allSubnetsOf, controlPlaneGroupsOf, theirRolesOf } from "../spec.ts";

/** What narrows a policy to one cluster. */
export interface Place {
  cluster: string;
  target: "ec2" | "eks";
  region: string;
  /** `*` if the file does not say. */
  account: string;
  boundary?: string;
  /** All that are attached to the cluster's roles. */
  policies: string[];
  /** Whether it has roles of Slipway's, and the ARNs of the user's. */
  roles: { ours: boolean; theirs: string[] };
  /** The ARNs of the user's own. */
  keys: { secrets?: string; disks?: string };
  /** Whether these make instance profiles for its nodes. */
  karpenter: boolean;
  autoMode: boolean;
  /** The DNS names that it writes. */
  records: string[];
  /** The user's security groups on the control planes' interfaces. */
  groupIds: string[];
  existing?: { vpcId: string; subnetIds: string[] };
}

/** The part of a statement that says where its actions are allowed. */
export interface Reach {
  Resource?: string[];
  NotResource?: string[];
  Condition?: Record<string, Record<string, string[]>>;
}

export function arnIn({ region, account }: Place, service: string, resource: string): string {
  const isGlobal = service === "iam" || service === "route53";
  const owner = service === "route53" || resource.startsWith("parameter/aws/") ? "" : account;
  return `arn:${partitionOf(region).name}:${service}:${isGlobal ? "" : region}:${owner}:${resource}`;
}

const on = (place: Place, service: string, ...resources: string[]): Reach => ({
  Resource: resources.map((resource) => arnIn(place, service, resource)),
});

const given = (keys: Record<string, string[]>, operator = "StringEquals"): Reach => ({
  Resource: ["*"],
  Condition: { [operator]: keys },
});

const withTag = (key: string) => (place: Place) => given({ [`aws:ResourceTag/${key}`]: [place.cluster] });
/** The VPC's id is not known offline, so the region has to do. */
const inOwnVpc = (key: string) => (place: Place) =>
  place.existing ? undefined : { ...given({ [`aws:ResourceTag/${key}`]: ["true"] }), ...on(place, "ec2", "*") };
const settingTag = ({ cluster }: Place) => ({ [`aws:RequestTag/${CLUSTER_TAG}`]: [cluster] });
const ofIam = (place: Place) =>
  on(place, "iam", ...["role", "instance-profile"].map((type) => `${type}${iamPath(place)}*`));
const ofRoles = (place: Place) => on(place, "iam", `role${iamPath(place)}*`);
const bounded = ({ boundary }: Place): Record<string, string[]> =>
  boundary ? { "iam:PermissionsBoundary": [boundary] } : {};

const OWN_SERVICES = { ec2: ["elasticloadbalancing"], eks: ["eks", "eks-nodegroup"] };

/** From AWS's Service Authorization Reference. A scope that gives nothing does not apply to the cluster. */
export const SCOPES = {
  /** For reads that AWS cannot narrow, or that are about what is not the cluster's. */
  anywhere: (): Reach => ({ Resource: ["*"] }),
  /** What is made with the cluster's tag. */
  made: (place) => given(settingTag(place)),
  /** Without the second key, anything could be tagged as the cluster's. */
  madeInEc2: (place) => given({ ...settingTag(place), "ec2:CreateAction": ["*"] }, "StringLike"),
  madeInElb: (place) => given({ ...settingTag(place), "elasticloadbalancing:CreateAction": ["*"] }, "StringLike"),
  tagged: withTag(CLUSTER_TAG),
  ofKubernetes: ({ cluster }) => given({ [`aws:ResourceTag/${kubernetesTag(cluster)}`]: ["owned"] }),
  ofBalancerController: withTag(BALANCER_CONTROLLER_TAG),
  ofGuardDuty: inOwnVpc(GUARD_DUTY_TAG),
  ofFirewallManager: inOwnVpc(FIREWALL_MANAGER_TAG),
  ofStorage: withTag(STORAGE_TAG),
  /** The mark alone, and only with this cluster's name. It grants nothing, since no right depends on it. */
  markingVolumes: (place) => ({
    ...on(place, "ec2", "volume/*"),
    Condition: {
      StringLike: { [`aws:RequestTag/${KEPT_TAG}`]: [place.cluster, `${place.cluster}/*`] },
      "ForAllValues:StringEquals": { "aws:TagKeys": [KEPT_TAG] },
    },
  }),
  existingNetwork: ({ existing, ...place }) =>
    // A shared network is in its owner's account.
    existing &&
    on({ ...place, account: "*" }, "ec2", `vpc/${existing.vpcId}`, ...existing.subnetIds.map((id) => `subnet/${id}`)),
  theirGroups: (place) =>
    place.groupIds.length > 0
      ? on({ ...place, account: "*" }, "ec2", ...place.groupIds.map((id) => `security-group/${id}`))
      : undefined,
  /** The image, subnet, groups and disks of a launch. Its instance has to have the cluster's tag. */
  allButInstances: (place) => ({ NotResource: [arnIn(place, "ec2", "instance/*")] }),
  /** What the VPC CNI made, unless it names another cluster. */
  ofVpcCni: ({ cluster }) => ({
    Resource: ["*"],
    Condition: {
      Null: { [`aws:ResourceTag/${VPC_CNI_TAGS.node}`]: ["false"] },
      StringEqualsIfExists: { [`aws:ResourceTag/${VPC_CNI_TAGS.cluster}`]: [cluster] },
    },
  }),
  throughEc2: ({ region, keys: { disks = "*" } }) => ({
    ...given({ "kms:ViaService": [`ec2.${region}.*`] }, "StringLike"),
    Resource: [disks],
  }),
  /** KMS cannot tell tagging a new key from tagging an old one, but a new one has no alias. */
  madeInKms: (place) => ({
    Resource: ["*"],
    Condition: {
      StringEquals: { ...settingTag(place), "aws:RequestedRegion": [place.region] },
      Null: { "kms:ResourceAliases": ["true"] },
    },
  }),
  /** Only for the cluster's parameters, so that to tag someone else's key opens none of their data. */
  secrets: ({ cluster, keys: { secrets } }) => ({
    Resource: [secrets ?? "*"],
    Condition: {
      StringLike: {
        ...(!secrets && { [`aws:ResourceTag/${CLUSTER_TAG}`]: [cluster] }),
        "kms:EncryptionContext:PARAMETER_ARN": [`*:parameter/slipway/${cluster}/*`],
      },
    },
  }),

  eks: (place) =>
    on(
      place,
      "eks",
      `cluster/${place.cluster}`,
      ...["nodegroup", "addon", "access-entry", "podidentityassociation"].map((type) => `${type}/${place.cluster}/*`),
    ),
  fargateProfiles: (place) => on(place, "eks", `fargateprofile/${place.cluster}/*`),
  fargateServiceRole: () => given({ "iam:AWSServiceName": [servicePrincipal("eks-fargate")] }),
  interruptions: (place) => ({
    Resource: [
      arnIn(place, "sqs", queueName(place.cluster)),
      ...ruleNames(place.cluster).map((name) => arnIn(place, "events", `rule/${name}`)),
    ],
  }),
  profilesOfKarpenter: (place) =>
    place.karpenter ? on(place, "iam", `instance-profile${karpenterPath(place)}*`) : undefined,
  ofAutoMode: (place) => (place.autoMode ? withTag(EKS_CLUSTER_TAG)(place) : undefined),
  groupOfEks: withTag("aws:eks:cluster-name"),
  machinesOfEks: withTag("eks:cluster-name"),

  iam: ofIam,
  /** What EKS and EC2 are handed. EKS reads a role's policies in its caller's name. */
  passed: (place) => ({ Resource: [...place.roles.theirs, ...((place.roles.ours && ofIam(place).Resource) || [])] }),
  /** An issuer's id is known only once its cluster exists. */
  issuers: (place) => ({
    ...given(settingTag(place)),
    ...on(place, "iam", `oidc-provider/oidc*eks.${place.region}.*`),
  }),
  boundedRoles: (place) => ({
    ...ofRoles(place),
    ...(place.boundary && { Condition: { StringEquals: bounded(place) } }),
  }),
  namedPolicies: (place) => ({
    ...ofRoles(place),
    Condition: { StringEquals: { ...bounded(place), "iam:PolicyARN": place.policies } },
  }),
  /** Only without one in the file, or it would not bind. */
  unboundedRoles: (place) => (place.boundary ? undefined : ofRoles(place)),
  serviceRoles: ({ target }) =>
    given({ "iam:AWSServiceName": ["autoscaling", "spot", ...OWN_SERVICES[target]].map(servicePrincipal) }),

  parameters: (place) => on(place, "ssm", `parameter/slipway/${place.cluster}/*`),
  publicParameters: (place) => on(place, "ssm", "parameter/aws/service/*"),
  bucket: (place) => ({ Resource: [bucketArn(place), `${bucketArn(place)}/*`] }),
  /** Some calls are authorized on the name, and others on the name with ":*" or ":log-stream:" after it. */
  logGroup: (place) => on(place, "logs", `log-group:${logGroupName(place)}*`),
  theirSecretsKey: ({ keys: { secrets } }) => (secrets ? { Resource: [secrets] } : undefined),
  keyAlias: (place) => on(place, "kms", `alias/slipway/${place.cluster}`),
  /** A zone's id is not known offline. */
  zones: (place) => on(place, "route53", "hostedzone/*"),
  records: (place) => ({
    ...on(place, "route53", "hostedzone/*"),
    Condition: {
      "ForAllValues:StringEquals": { "route53:ChangeResourceRecordSetsNormalizedRecordNames": place.records },
    },
  }),
} satisfies Record<string, (place: Place) => Reach | undefined>;

export function placeOf(spec: AwsSpec, resources: readonly Resource[], account = spec.aws.account ?? "*"): Place {
  const { existing } = spec.network;
  const ofKind = (name: string) => resources.filter(({ kind }) => kind === name);
  const ofAddons = ofKind("aws.eks-addon").flatMap(({ props: { irsaRole } }) =>
    typeof irsaRole === "string" ? irsaRole : [],
  );
  return {
    cluster: spec.name,
    target: spec.target,
    region: spec.region,
    account,
    boundary: spec.aws.permissionsBoundary,
    policies: [...new Set(ofKind("aws.policy-attachment").map(({ props }) => `${props.policyArn}`))].sort(),
    roles: { ours: ofKind("aws.role").length > 0, theirs: [...theirRolesOf(spec).map(([arn]) => arn), ...ofAddons] },
    keys: spec.encryption,
    karpenter: hasAddon(spec, "karpenter"),
    autoMode: spec.target === "eks" && spec.aws.autoMode !== undefined,
    records: ofKind("aws.dns-record").flatMap(({ name }) => [name, `_slipway.${name}`]),
    groupIds: controlPlaneGroupsOf(spec),
    existing: existing && { ...existing, subnetIds: allSubnetsOf(spec) },
  };
}
