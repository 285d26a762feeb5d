import { type Draft, NONE } from "../draft.ts";
import { type Importer, nameOf, versionOf } from "../importer.ts";
import { agreed, type Setting } from "../setting.ts";
import { accessOf } from "./access.ts";
import { addonsOf } from "./addons.ts";
import { identitiesOf } from "./identities.ts";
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
  }
  return {
    types: listed.as(types.some((type) => type === "*" || type === "all") ? LOG_TYPES : types),
    retentionDays: logging.get("logRetentionInDays"),
  };
}

const fargateOf = (profiles: Setting): Draft[] =>
  profiles.items().flatMap((profile) => {
    profile.skip("name", "status");
    const selectors = profile.get("selectors").items();
    return selectors.map((each) => ({
      namespace: each.get("namespace"),
      labels: each.get("labels"),
      tags: profile.get("tags"),
    }));
  });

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
  Object.fromEntries(
    tags
      .entries()
      .map(([key, value]) => [key, hasKarpenter && key === "karpenter.sh/discovery" ? value.skip() : value]),
  );

function draft(cluster: Setting): Draft {
  const [metadata, iam] = [cluster.get("metadata"), cluster.get("iam")];
  metadata.skip("annotations", "forceUpdateVersion");
  metadata.skipIf({ version: ["auto", "default", "latest"] });
  const region = metadata.get("region").text();
  const version = versionOf(metadata.get("version"), "eks");
  const groups = [...cluster.get("managedNodeGroups").items(), ...cluster.get("nodeGroups").items()];
  const { network, api, ...placing } = networkOf(cluster);
  const autoMode = isAutoMode(cluster.get("autoModeConfig"));
  const fargate = fargateOf(cluster.get("fargateProfiles"));
  const pools = groups.map((group, index) => poolOf(group, index, { ...placing, region }));
  if (pools.length === 0 && !autoMode) {
    const message =
      "the file has no node group, so the cluster gets the default pool, on which CoreDNS and add-ons run";
    cluster.get("managedNodeGroups").note(message, "describe your nodes under pools");
  }
  const { identities, boundaries } = identitiesOf(iam, region);
  const boundary = agreed(
    [
      ...["serviceRolePermissionsBoundary", "fargatePodExecutionRolePermissionsBoundary"].map((key) => iam.get(key)),
      cluster.get("autoModeConfig.permissionsBoundaryARN"),
      ...groups.map((group) => group.get("iam.instanceRolePermissionsBoundary")),
      ...cluster
        .get("addons")
        .items()
        .map((addon) => addon.get("permissionsBoundary")),
      ...boundaries,
    ],
    "aws.permissionsBoundary",
  );
  iam.skipIf({ vpcResourceControllerPolicy: true });
  return {
    name: nameOf(metadata.get("name"), "cluster"),
    target: "eks",
    region,
    version,
    tags: tagsOf(metadata.get("tags"), cluster.get("karpenter").exists),
    network,
    access: { api, ...accessOf(cluster, groups) },
    controlPlane: { role: iam.get("serviceRoleARN") },
    logs: logsOf(cluster.get("cloudWatch.clusterLogging")),
    encryption: {
      secrets: cluster.get("secretsEncryption.keyARN"),
      disks: agreed(
        groups.map((group) => group.get("volumeKmsKeyID")),
        "encryption.disks",
      ),
    },
    pools: autoMode && pools.length === 0 ? NONE : pools,
    addons: addonsOf(cluster, { autoMode, keepsVersion: version !== undefined }),
    identities,
    aws: {
      permissionsBoundary: boundary,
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
    [/\.amiFamily$/, "set the pool's os to al2023, bottlerocket or windows"],
    [/\.instanceProfileARN$/, "name the profile's role in the pool's role"],
    [/[rR]oleName$/, "Slipway names its roles after the cluster; `slipway plan` shows the names"],
    [/^iam\..*\.metadata/, "add it with kubectl; Slipway keeps what others put on a ServiceAccount"],
    [/^iam\..*targetRoleARN$/, "allow sts:AssumeRole on it in the identity's policies"],
    [
      /^(managed)?nodeGroups\[/i,
      "pass EC2's own member through the pool's aws.launchTemplate, aws.nodeGroup or aws.scalingGroup",
    ],
    [/^addons\[/, "an add-on takes a version and values; give its service account other rights under identities"],
  ],
  otherwise: "if EKS's CreateCluster has a member for it, pass that through aws.cluster",
};
