import { isDeepStrictEqual } from "node:util";
import {
  AssociateEncryptionConfigCommand,
  type Cluster,
  CreateClusterCommand,
  DeleteClusterCommand,
  UpdateClusterConfigCommand,
  type UpdateClusterConfigRequest,
  UpdateClusterVersionCommand,
} from "@aws-sdk/client-eks";
import { minorOf, supportOf, today } from "../../../../core/catalog/versions.ts";
import { atCreation, risksWhere } from "../../../../core/engine/kind.ts";
import { merge } from "../../../../core/passthrough/members.ts";
import type { Passed } from "../../../../core/passthrough/model.ts";
import { byUse, fixed, hourly } from "../../../../core/plan/meters.ts";
import { EKS_VERSIONS } from "../../catalog/index.ts";
import type { Aws } from "../../client/aws.ts";
import { gaveUp } from "../../client/errors.ts";
import { fromList, retag, TAGS, type Tags } from "../../client/tags.ts";
import { awaitAws, underWay } from "../../client/waiting.ts";
import { passedOfCluster, passedUpdates } from "../../passed/cluster.ts";
import { passing } from "../../passed/edits.ts";
import { CLUSTER } from "../../passed/requests.ts";
import { PASS_ROLE } from "../../permissions/grants.ts";
import { isCovered } from "../ec2/firewall.ts";
import { removeLeakedInterfaces } from "../ec2/interfaces.ts";
import { groupsWhere } from "../ec2/security-group.ts";
import { ec2Tagger, where } from "../ec2/tagging.ts";
import { rightsOf } from "../iam/policy-attachment.ts";
import { roleId } from "../iam/role.ts";
import { sweepKarpenter } from "../karpenter/made.ts";
import { anyOrder, EC2_LAG, MADE_BY_KUBERNETES, taggedKind, UPDATE_IF_SET } from "../kind.ts";
import {
  AUTO_MODE_FIELDS,
  type AutoModeProps,
  autoModeOf,
  autoModeRequest,
  turnsOff,
  updateAutoMode,
} from "./auto-mode.ts";
import { sweepClusterGroups } from "./cluster-group.ts";
import { encryptionWith, loggingFor, logTypesIn } from "./cluster-security.ts";
import {
  awaitUpdate,
  clusterId,
  deleteOnce,
  describeCluster,
  EKS_LAG,
  eksTagger,
  isRunning,
  issuesOf,
  NETWORK_MARKS,
  THE_CLUSTER,
} from "./common.ts";

interface Props extends AutoModeProps {
  /** Absent: EKS's default. */
  version?: string;
  roleArn: string;
  /** The same, if it is not one of Slipway's. Ours can be made again, so `roleArn` is not compared. */
  theirRole?: string;
  vpcId: string;
  subnetIds: string[];
  groupIds: string[];
  serviceCidr: string;
  /** `allow` is sorted, and empty unless the endpoint is public. */
  endpoint: { public: boolean; private: boolean; allow: string[] };
  protect: boolean;
  /** Sorted. */
  logTypes: string[];
  /** Absent: the one that it has, which is at first AWS's. */
  secretsKey?: string;
  /** For when the creator cannot be named in an access entry. */
  admitCreator: boolean;
  /** For the security group that EKS makes. */
  groupTags: Tags;
  passed?: Passed;
  tags: Tags;
}

export interface ClusterOutputs {
  name: string;
  arn: string;
  uniqueId: string;
  groupId: string;
  /** These three are undefined while the cluster is being created. */
  server: string;
  issuer: string;
  certificateAuthority: string;
}

type Item = Cluster & { groupTags?: Tags };

async function withGroupTags(aws: Aws, cluster: Cluster): Promise<Item> {
  const id = cluster.resourcesVpcConfig?.clusterSecurityGroupId;
  const [group] = id ? await groupsWhere(aws, where({ "group-id": id })) : [];
  return { ...cluster, groupTags: group && fromList(group.Tags) };
}

function propsOf(cluster: Item) {
  const { resourcesVpcConfig: network = {} } = cluster;
  const isPublic = network.endpointPublicAccess ?? true;
  const allow = isPublic ? (network.publicAccessCidrs ?? []).toSorted() : [];
  return {
    version: cluster.version,
    roleArn: cluster.roleArn,
    theirRole: /:role\/slipway\//.test(cluster.roleArn ?? "") ? undefined : cluster.roleArn,
    tags: cluster.tags,
    groupTags: cluster.groupTags,
    vpcId: network.vpcId,
    subnetIds: network.subnetIds ?? [],
    groupIds: network.securityGroupIds ?? [],
    serviceCidr: cluster.kubernetesNetworkConfig?.serviceIpv4Cidr,
    endpoint: { public: isPublic, private: network.endpointPrivateAccess ?? false, allow },
    protect: cluster.deletionProtection ?? false,
    logTypes: logTypesIn(cluster.logging),
    secretsKey: cluster.encryptionConfig?.[0]?.provider?.keyArn,
    ...autoModeOf(cluster),
    passed: passedOfCluster(cluster),
  };
}

const accessOf = ({ endpoint }: Props) => ({
  endpointPublicAccess: endpoint.public,
  endpointPrivateAccess: endpoint.private,
  publicAccessCidrs: endpoint.public ? endpoint.allow : undefined,
});

const placementOf = ({ subnetIds, groupIds }: Props) => ({ subnetIds, securityGroupIds: groupIds });

/** An update that a killed run began may have taken it further. */
const hasReached = (wanted = "", live = "") => !(minorOf(wanted) > minorOf(live));

const ownRequest = (name: string, props: Props) => ({
  name,
  version: props.version,
  roleArn: props.roleArn,
  resourcesVpcConfig: { ...placementOf(props), ...accessOf(props) },
  ...(props.autoMode !== undefined && autoModeRequest(props.autoMode, props.autoNodeRole)),
  kubernetesNetworkConfig: {
    serviceIpv4Cidr: props.serviceCidr,
    ...(props.autoMode !== undefined && autoModeRequest(props.autoMode).kubernetesNetworkConfig),
  },
  accessConfig: { authenticationMode: "API" as const, bootstrapClusterCreatorAdminPermissions: props.admitCreator },
  bootstrapSelfManagedAddons: false,
  deletionProtection: props.protect || undefined,
  logging: loggingFor(props.logTypes, []),
  encryptionConfig: encryptionWith(props.secretsKey),
});

export const clusterRequest = (name: string, props: Props) => merge(CLUSTER, ownRequest(name, props), props.passed);

const PASSED = passing(CLUSTER);

const IN_ANY_ORDER = anyOrder("update");

/** EKS takes one kind of change a call. */
function updatesFor(wanted: Props, live: ReturnType<typeof propsOf>): Omit<UpdateClusterConfigRequest, "name">[] {
  const placed =
    IN_ANY_ORDER.same(wanted.subnetIds, live.subnetIds) && IN_ANY_ORDER.same(wanted.groupIds, live.groupIds);
  const logging = loggingFor(wanted.logTypes, live.logTypes);
  return [
    ...(logging ? [{ logging }] : []),
    ...(wanted.protect === live.protect ? [] : [{ deletionProtection: wanted.protect }]),
    ...(isDeepStrictEqual(wanted.endpoint, live.endpoint) ? [] : [{ resourcesVpcConfig: accessOf(wanted) }]),
    ...(placed ? [] : [{ resourcesVpcConfig: placementOf(wanted) }]),
  ];
}

const UNUSABLE: Record<string, string> = { FAILED: "EKS could not create it", DELETING: "it is being deleted" };

const CONTROL_PLANE = hourly(
  "eks-cluster",
  { servicecode: "AmazonEKS", operation: "CreateOperation" },
  /AmazonEKS-Hours:perCluster$/,
);
const EXTENDED_SUPPORT = hourly(
  "eks-extended-support",
  { servicecode: "AmazonEKS", operation: "ExtendedSupport" },
  /:extendedSupport$/,
);

export const cluster = taggedKind<Item, Props, ClusterOutputs>({
  name: "aws.eks-cluster",
  seconds: 549,
  fields: {
    vpcId: "refuse",
    serviceCidr: "refuse",
    theirRole: "refuse",
    subnetIds: IN_ANY_ORDER,
    groupIds: IN_ANY_ORDER,
    endpoint: "update",
    protect: "update",
    logTypes: "update",
    secretsKey: UPDATE_IF_SET,
    groupTags: TAGS,
    ...AUTO_MODE_FIELDS,
    passed: PASSED.rule,
    version: { effect: "update", same: hasReached },
    roleArn: atCreation("its role is named after the cluster"),
    admitCreator: atCreation("it is about whoever makes the cluster"),
  },
  explain: PASSED.explain,
  usage({ version, autoMode, passed }) {
    const { tier = "standard" } = (passed as Cluster | undefined)?.controlPlaneScalingConfig ?? {};
    const support = typeof version === "string" ? supportOf(EKS_VERSIONS, version) : undefined;
    const extended = support && support.standardUntil < today();
    return [
      fixed("EKS control plane", CONTROL_PLANE),
      ...(autoMode ? [byUse("Auto Mode's machines", "as pods need them, at EC2's price and a fee of EKS's")] : []),
      ...(tier === "standard"
        ? []
        : [fixed(`EKS provisioned control plane, ${tier}`, hourly(`eks-${tier}`, undefined))]),
      ...(extended ? [fixed(`EKS extended support for ${version}`, EXTENDED_SUPPORT)] : []),
    ];
  },
  permissions: {
    always: [["eks", "eks", "DescribeCluster"]],
    create: [["made", "eks", "CreateCluster"], ["eks", "eks", "TagResource"], ...PASS_ROLE],
    later: [
      ["serviceRoles", "iam", "CreateServiceLinkedRole"],
      ["eks", "eks", "UpdateClusterConfig UpdateClusterVersion DescribeUpdate UntagResource DeleteCluster"],
      // Adoption names these, and does without where an older policy lacks the call.
      ["eks", "eks", "ListIdentityProviderConfigs"],
      ["groupOfEks", "ec2", "CreateTags DeleteTags DeleteSecurityGroup"],
    ],
  },
  exclusive: true,
  twoSteps: true,
  risks({ action, live, wanted }) {
    const goes = action === "replace" || action === "delete" || turnsOff(wanted, live?.props);
    const [from, to] = [live?.props.endpoint, wanted.endpoint];
    const widens = from && to?.allow.some((range) => !isCovered(range, from.allow));
    const unprotects = live?.props.protect && wanted.protect === false;
    const logsLess = live?.props.logTypes?.some((type) => wanted.logTypes?.includes(type) === false);
    return risksWhere({ disruption: goes, deletion: goes, exposure: widens || unprotects || logsLess });
  },
  // A killed run's update can end between the look and the call.
  tolerates: [
    ...EKS_LAG,
    ...EC2_LAG,
    [/already at the desired configuration|No changes needed|Encryption is already enabled/, 60],
  ],
  tagger: eksTagger,
  list: (aws) => describeCluster(aws).then(async (found) => (found ? [await withGroupTags(aws, found)] : [])),
  holder: (aws) => describeCluster(aws).then((found) => found && (found.tags ?? {})),
  read(item) {
    const props = propsOf(item);
    const { name, arn, endpoint: server, certificateAuthority, resourcesVpcConfig, status = "" } = item;
    const groupId = resourcesVpcConfig?.clusterSecurityGroupId;
    const outputs = {
      name,
      arn,
      uniqueId: clusterId(item),
      groupId,
      server,
      issuer: item.identity?.oidc?.issuer,
      certificateAuthority: certificateAuthority?.data,
    };
    return {
      id: clusterId(item),
      partOf: THE_CLUSTER,
      props,
      outputs: outputs as ClusterOutputs,
      // EKS needs its role's rights to clear its interfaces away.
      uses: [
        ...props.subnetIds,
        ...props.groupIds,
        roleId(item.roleArn),
        rightsOf(item.roleArn),
        MADE_BY_KUBERNETES,
        NETWORK_MARKS,
      ],
      pending: status === "CREATING" || status === "PENDING",
      broken: UNUSABLE[status],
    };
  },
  async create(aws, props, { tags }) {
    const request = new CreateClusterCommand({ ...clusterRequest(aws.cluster, props), tags });
    return (await aws.eks.send(request)).cluster ?? {};
  },
  ready: (aws, _found, work) =>
    awaitAws(work, 30, async () => {
      const found = (await describeCluster(aws)) ?? {};
      const unusable = UNUSABLE[found.status ?? ""];
      if (unusable) throw gaveUp(issuesOf(found) ?? unusable);
      if (isRunning(found)) return withGroupTags(aws, found);
      return underWay(issuesOf(found) ?? "EKS is creating the control plane, which takes about nine minutes");
    }),
  async update(aws, { outputs }, props, work) {
    // Read again: an update that a killed run began may have done some of this since.
    const live = propsOf(await withGroupTags(aws, (await describeCluster(aws)) ?? {}));
    for (const change of [...updatesFor(props, live), ...passedUpdates(props.passed, live.passed)]) {
      await awaitUpdate(
        aws,
        await aws.eks.send(new UpdateClusterConfigCommand({ name: aws.cluster, ...change })),
        {},
        work,
      );
    }
    if (props.secretsKey && !live.secretsKey) {
      const request = { clusterName: aws.cluster, encryptionConfig: encryptionWith(props.secretsKey) };
      await awaitUpdate(aws, await aws.eks.send(new AssociateEncryptionConfigCommand(request)), {}, work);
    }
    await updateAutoMode(aws, props, live, work);
    if (!hasReached(props.version, live.version)) {
      const request = new UpdateClusterVersionCommand({ name: aws.cluster, version: props.version });
      await awaitUpdate(aws, await aws.eks.send(request), {}, work);
    }
    if (live.groupTags) await retag(ec2Tagger(aws, { id: outputs.groupId }), props.groupTags, live.groupTags);
  },
  async delete(aws, { outputs, props }, work) {
    await sweepKarpenter(aws, work);
    if (outputs.groupId) await removeLeakedInterfaces(aws, outputs.groupId);
    const request = new DeleteClusterCommand({ name: aws.cluster });
    await deleteOnce(
      work,
      30,
      () => describeCluster(aws),
      () => aws.eks.send(request),
    );
    await sweepClusterGroups(aws, props);
  },
});
