import { type Draft, NONE, textsBy } from "../draft.ts";
import { type Importer, nameOf, versionOf } from "../importer.ts";
import { agreed, type Setting } from "../setting.ts";
import { placeholderFor } from "../variables.ts";
import { accessOf } from "./access.ts";
import { addonsAndIdentities } from "./addons.ts";
import { networkOf } from "./network.ts";
import { clusterMembersOf } from "./pass-through.ts";
import { poolOf } from "./pools.ts";

// The keys and defaults are those of eksctl's schema for eksctl.io/v1alpha5.

const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"];

function logsOf(logging: Setting): Draft {
  const listed = logging.get("enableTypes");
  const types = listed.texts();
  if (types.length === 0) {
    const message = "the cluster keeps an audit log in CloudWatch, which eksctl leaves off";
    listed.note(message, "to do without it and its cost, write logs: { types: [] }");
  } else if (!logging.get("logRetentionInDays").exists) {
    listed.note("logs are kept for 30 days, where eksctl keeps them for good", "set logs.retentionDays, up to 3653");
  }
  return {
    types: listed.as(types.some((type) => type === "*" || type === "all") ? LOG_TYPES : types),
    retentionDays: logging.get("logRetentionInDays"),
  };
}

/** Fargate's pods run in all private subnets. */
function fargateOf(profiles: Setting, privateIds: string[] = []) {
  return profiles.items().flatMap((profile) => {
    profile.skip("name", "status");
    const subnets = profile.get("subnets").items();
    if (String(subnets.map((id) => id.peek()).sort()) === String(privateIds.toSorted())) profile.skip("subnets");
    const selectors = profile.get("selectors").items();
    return selectors.map((each) => ({
      namespace: each.get("namespace"),
      labels: each.get("labels"),
      tags: textsBy(profile.get("tags")),
    }));
  });
}

function isAutoMode(settings: Setting): boolean {
  if (!settings.get("enabled").flag()) return settings.skip("nodePools") ?? false;
  const pools = settings.get("nodePools");
  const names = pools.items().map((pool) => pool.peek());
  if (names.toSorted().join() === "general-purpose,system") pools.skip();
  else if (names.length > 0) {
    const message = "Auto Mode gets both of its built-in node pools, general-purpose and system";
    pools.differs(message, "each launches nodes only for pods that can run on it");
  } else if (pools.form) pools.lose("Auto Mode gets its built-in node pools; list your own NodePools under addons");
  return true;
}

/** Slipway puts Karpenter's discovery tag on the right subnets and security group itself. */
const tagsOf = (tags: Setting, hasKarpenter: boolean): Draft =>
  textsBy(tags, (key, value) => {
    if (!hasKarpenter || key !== "karpenter.sh/discovery") return false;
    value.note("the private subnets and the nodes' group get this tag, with the cluster's name", "select them by that");
    return true;
  });

/** Slipway has one for all roles. */
function boundaryOf(cluster: Setting, groups: Setting[]): Setting | undefined {
  const each = (list: string, key: string) =>
    cluster
      .get(list)
      .items()
      .map((item) => item.get(key));
  const boundary = agreed(
    [
      cluster.get("iam.serviceRolePermissionsBoundary"),
      cluster.get("iam.fargatePodExecutionRolePermissionsBoundary"),
      cluster.get("autoModeConfig.permissionsBoundaryARN"),
      ...groups.map((group) => group.get("iam.instanceRolePermissionsBoundary")),
      ...each("addons", "permissionsBoundary"),
      ...each("iam.serviceAccounts", "permissionsBoundary"),
      ...each("iam.podIdentityAssociations", "permissionsBoundaryARN"),
    ],
    "aws.permissionsBoundary",
  );
  boundary?.note("the permissions boundary is set on every role that Slipway makes", "see that it leaves each enough");
  return boundary;
}

function draft(cluster: Setting): Draft {
  const [metadata, iam] = [cluster.get("metadata"), cluster.get("iam")];
  metadata.skip("annotations", "forceUpdateVersion");
  const name = nameOf(metadata.get("name"), "cluster");
  const region = metadata.get("region").text() ?? placeholderFor("AWS_REGION");
  const asked = metadata.get("version").unless("auto", "default", "latest");
  const version = asked && versionOf(asked, "eks");
  const groups = [...cluster.get("managedNodeGroups").items(), ...cluster.get("nodeGroups").items()];
  const { network, api, ...placing } = networkOf(cluster);
  const autoMode = isAutoMode(cluster.get("autoModeConfig"));
  const fargate = fargateOf(cluster.get("fargateProfiles"), placing.privateIds);
  const isOnFargate = fargate.some(
    ({ namespace, labels }) => /^(kube-system|(kube-)?\*)$/.test(namespace.peek() ?? "") && !labels.exists,
  );
  const isUpgraded = asked !== undefined && version === undefined;
  const pools = groups.map((group, index) => poolOf(group, index, { ...placing, name, region, isUpgraded }));
  const needsNoPool = autoMode || isOnFargate;
  if (pools.length === 0 && !needsNoPool) {
    const message =
      "the file has no node group, so the cluster gets the default pool, on which CoreDNS and add-ons run";
    cluster.get("managedNodeGroups").note(message, "describe your nodes under pools");
  }
  const keepsVersion = version !== undefined;
  const { addons, identities, cni } = addonsAndIdentities(cluster, { region, autoMode, isOnFargate, keepsVersion });
  iam.skipIf({ vpcResourceControllerPolicy: true });
  const disks = groups.flatMap((group) => [group, ...group.get("additionalVolumes").items()]);
  return {
    name,
    target: "eks",
    region,
    version,
    protect: cluster.get("deletionProtection").unless(false),
    tags: tagsOf(metadata.get("tags"), cluster.get("karpenter").exists),
    network: { ...network, cni },
    access: { api, ...accessOf(cluster, groups) },
    controlPlane: { role: iam.get("serviceRoleARN") },
    logs: logsOf(cluster.get("cloudWatch.clusterLogging")),
    encryption: {
      secrets: cluster.get("secretsEncryption.keyARN"),
      disks: agreed(
        disks.map((disk) => disk.get("volumeKmsKeyID")),
        "encryption.disks",
      ),
    },
    pools: needsNoPool && pools.length === 0 ? NONE : pools,
    addons,
    identities,
    aws: {
      permissionsBoundary: boundaryOf(cluster, groups),
      autoMode: autoMode || undefined,
      fargate,
      cluster: clusterMembersOf(cluster),
    },
  };
}

export const eksctl: Importer = {
  kinds: ["ClusterConfig"],
  draft,
  ways: [
    [/^git(ops)?\b/, "run `flux bootstrap` once the cluster is up, or list Flux's chart under addons"],
    [/^identityProviders/, "run `aws eks associate-identity-provider-config` once the cluster is up"],
    [/^remoteNetworkConfig/, "make the hybrid nodes' role and routes yourself"],
    [/^(iam|addons)\b.*\.tags$/, "add-ons and associations get the file's tags, so add them there"],
    [/^capabilities/, "run `aws eks create-capability` once the cluster is up"],
    [/ipFamily|ipv6/i, "Slipway makes IPv4 clusters only"],
    [/^(outpost|localZones)|\.(outpostARN|localZones)$/, "Slipway puts nodes only in a region's own zones"],
    [/^vpc\.(extraCIDRs|subnets)/, "make the VPC yourself, and name it and its subnets in network.existing"],
    [/^privateCluster/, "add that endpoint to the VPC yourself, or name a VPC that has it in network.existing"],
    [/^vpc\b/, "name a VPC of your own in network.existing, and groups of your own in a pool's securityGroups"],
    [/\.instanceSelector/, "list the machine types in the pool's machine"],
    [/\.launchTemplate/, "copy the template's members into the pool's aws.launchTemplate"],
    [/\.(overrideBootstrapCommand|bottlerocket)/, "say it in the pool's preBootstrap, kubelet, labels or taints"],
    [/\.amiFamily$/, "the pool runs Amazon Linux 2023, unless you set its os to bottlerocket or windows"],
    [/\.instanceProfileARN$/, "name the profile's role in the pool's role"],
    [/\.(labels|tags)$/, "write it as a map of keys and values"],
    [/Policies\.\w+$/, "eksctl has no switch of this name; list the policy's ARN under policies"],
    [/^fargateProfiles/, "Fargate's pods run in all private subnets, with a role that Slipway makes"],
    [/^iam\..*\.metadata/, "add it with kubectl; Slipway keeps what others put on a ServiceAccount"],
    [/^iam\..*targetRoleARN$/, "allow sts:AssumeRole on it in the identity's policies"],
    [
      /^(managed)?nodeGroups\[/i,
      "check its spelling, or pass EC2's own member through the pool's aws.launchTemplate, aws.nodeGroup or aws.scalingGroup",
    ],
    [/^addons\[/, "an add-on takes a version and values; give its service account other rights under identities"],
  ],
  otherwise: "check its spelling; if EKS's CreateCluster has a member for it, pass that through aws.cluster",
};
