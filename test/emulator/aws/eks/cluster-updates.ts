import { isDeepStrictEqual } from "node:util";
import { type EncryptionConfig, type Logging, LogType, type UpdateClusterConfigRequest } from "@aws-sdk/client-eks";
import { ifPresent } from "../access/need.ts";
import type { Aws } from "../aws.ts";
import { writeLogs } from "../logs.ts";
import { layer } from "../rule.ts";
import { checkAutoMode, isAboutAutoMode, setAutoMode } from "./auto-mode.ts";
import { checkEndpointAccess, checkPlacement, placeInterfaces, subnetsNamed, zonesOf } from "./cluster-network.ts";
import { badRequest, clusterNamed, inUse, invalid, type StoredCluster } from "./state.ts";
import { type Change, isUpdating, startUpdate } from "./updates.ts";
import { minorOf, VERSIONS } from "./versions.ts";

const AUTHENTICATION_STEPS = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

export function mergeLogging(current: Logging | undefined, change: Logging | undefined): Logging {
  const setups = [...(current?.clusterLogging ?? []), ...(change?.clusterLogging ?? [])];
  const isOn = (type: LogType) => setups.findLast(({ types }) => types?.includes(type))?.enabled ?? false;
  const both = [true, false].map((enabled) => ({
    enabled,
    types: Object.values(LogType).filter((type) => isOn(type) === enabled),
  }));
  return { clusterLogging: both.filter(({ types }) => types.length > 0) };
}

/** A key for secrets is symmetric, enabled and in the cluster's region. */
export async function checkKey(aws: Aws, [config]: EncryptionConfig[] = []): Promise<void> {
  if (!config) return;
  const KeyId = config.provider?.keyArn;
  const key = (await ifPresent(aws.kms("DescribeKey", { KeyId })))?.KeyMetadata;
  if (key?.KeyState !== "Enabled" || key.KeySpec !== "SYMMETRIC_DEFAULT" || KeyId?.split(":")[3] !== aws.region)
    invalid(`The KeyArn in encryptionConfig provider ${KeyId} is not found or cannot be used`);
}

type ConfigChange = Omit<Change, "delay">;
/** Gives nothing when the request does not ask for this kind of update; otherwise what checks and describes it. */
type UpdateKind = (
  input: UpdateClusterConfigRequest,
  stored: StoredCluster,
  aws: Aws,
) => false | undefined | (() => ConfigChange | Promise<ConfigChange>);

const endpointAccess: UpdateKind = ({ resourcesVpcConfig: asked = {} }, { cluster }) =>
  (asked.endpointPublicAccess ?? asked.endpointPrivateAccess ?? asked.publicAccessCidrs) !== undefined &&
  (() => {
    const { subnetIds: _subnets, securityGroupIds: _groups, ...access } = asked;
    const wanted = { ...cluster.resourcesVpcConfig, ...access };
    if (wanted.publicAccessCidrs?.length === 0) wanted.publicAccessCidrs = ["0.0.0.0/0"];
    checkEndpointAccess(wanted);
    if (isDeepStrictEqual(wanted, cluster.resourcesVpcConfig))
      invalid("Cluster is already at the desired configuration");
    const params = {
      EndpointPublicAccess: wanted.endpointPublicAccess,
      EndpointPrivateAccess: wanted.endpointPrivateAccess,
      PublicAccessCidrs: wanted.publicAccessCidrs,
    };
    return {
      type: "EndpointAccessUpdate",
      params,
      apply: () => Object.assign(cluster, { resourcesVpcConfig: wanted }),
    };
  });

const placement: UpdateKind = ({ resourcesVpcConfig: asked = {} }, stored, aws) =>
  (asked.subnetIds ?? asked.securityGroupIds) &&
  (async () => {
    const current = stored.cluster.resourcesVpcConfig;
    const wanted = { ...current, ...asked };
    const subnets = await checkPlacement(aws, wanted);
    if (subnets[0]?.VpcId !== current?.vpcId) invalid("Subnets specified must belong to the cluster's VPC");
    if (!isDeepStrictEqual(zonesOf(subnets), zonesOf(await subnetsNamed(aws, current?.subnetIds)))) {
      invalid("Provided subnets must belong to the exact set of AZs that the cluster was created with");
    }
    const apply = () => placeInterfaces(aws, stored, Object.assign(current ?? {}, asked));
    return {
      type: "VpcConfigUpdate",
      params: { Subnets: asked.subnetIds, SecurityGroups: asked.securityGroupIds },
      apply,
    };
  });

const logging: UpdateKind = (input, { cluster }, aws) =>
  input.logging &&
  (() => {
    const wanted = mergeLogging(cluster.logging, input.logging);
    if (isDeepStrictEqual(wanted, cluster.logging)) invalid("No changes needed for the logging config provided");
    return {
      type: "LoggingUpdate",
      params: { ClusterLogging: input.logging },
      apply: () => writeLogs(aws, Object.assign(cluster, { logging: wanted })),
    };
  });

const authentication: UpdateKind = ({ accessConfig }, { cluster }) =>
  accessConfig &&
  (() => {
    const [from = "", to = ""] = [cluster.accessConfig?.authenticationMode, accessConfig.authenticationMode];
    if (AUTHENTICATION_STEPS.indexOf(to) !== AUTHENTICATION_STEPS.indexOf(from) + 1)
      invalid(`Unsupported authentication mode update from ${from} to ${to}`);
    return {
      type: "AccessConfigUpdate",
      params: { AuthenticationMode: to },
      apply: () => Object.assign(cluster, { accessConfig }),
    };
  });

const autoMode: UpdateKind = (input, stored, aws) =>
  isAboutAutoMode(input) &&
  (async () => {
    const { computeConfig, storageConfig, kubernetesNetworkConfig } = input;
    if (!computeConfig || !storageConfig || !kubernetesNetworkConfig)
      invalid("The type for cluster update was not provided.");
    const enabled = await checkAutoMode(aws, input, stored.cluster.roleArn);
    const { enabled: was = false, nodeRoleArn, nodePools } = stored.cluster.computeConfig ?? {};
    if (enabled && nodeRoleArn && computeConfig.nodeRoleArn && computeConfig.nodeRoleArn !== nodeRoleArn) {
      invalid("nodeRoleArn cannot be changed while compute is enabled");
    }
    if (enabled === was && isDeepStrictEqual(nodePools ?? [], computeConfig.nodePools ?? [])) {
      invalid("No changes needed for EKS Auto Mode configuration provided");
    }
    return {
      type: "AutoModeUpdate",
      params: { ComputeConfig: computeConfig, StorageConfig: storageConfig },
      apply: () => setAutoMode(aws, stored, input),
    };
  });

const egress: UpdateKind = ({ resourcesVpcConfig: { controlPlaneEgressMode } = {} }, { cluster }) =>
  controlPlaneEgressMode &&
  (() => {
    if (cluster.resourcesVpcConfig?.controlPlaneEgressMode === "CUSTOMER_ROUTED")
      invalid("The control plane egress mode cannot be changed from CUSTOMER_ROUTED");
    const apply = () => Object.assign(cluster.resourcesVpcConfig ?? {}, { controlPlaneEgressMode });
    return { type: "ControlPlaneEgressUpdate", params: {}, apply };
  });

const COMPONENTS = ["kubeApiServerConfig", "kubeSchedulerConfig", "kubeControllerManagerConfig"] as const;
type Components = Pick<UpdateClusterConfigRequest, (typeof COMPONENTS)[number]>;

export const mergeComponents = (current: Components, change: Components): Components =>
  Object.fromEntries(
    COMPONENTS.map((name) => [name, change[name] ? { ...current[name], ...change[name] } : current[name]]),
  );

const components: UpdateKind = (input, { cluster }) =>
  COMPONENTS.some((name) => input[name]) &&
  (() => ({
    type: "ControlPlaneComponentConfigUpdate",
    params: {},
    apply: () => Object.assign(cluster, mergeComponents(cluster, input)),
  }));

function plainSetting(
  field:
    | "upgradePolicy"
    | "zonalShiftConfig"
    | "deletionProtection"
    | "remoteNetworkConfig"
    | "controlPlaneScalingConfig",
  param:
    | "UpgradePolicy"
    | "ZonalShiftConfig"
    | "DeletionProtection"
    | "RemoteNetworkConfig"
    | "ControlPlaneScalingConfig",
): UpdateKind {
  return ({ [field]: value }, { cluster }) =>
    value !== undefined &&
    (() => ({
      type: `${param}Update`,
      params: { [param]: value },
      apply: () => Object.assign(cluster, { [field]: value }),
    }));
}

const UPDATE_KINDS = [
  endpointAccess,
  placement,
  logging,
  authentication,
  autoMode,
  egress,
  components,
  plainSetting("remoteNetworkConfig", "RemoteNetworkConfig"),
  plainSetting("controlPlaneScalingConfig", "ControlPlaneScalingConfig"),
  plainSetting("upgradePolicy", "UpgradePolicy"),
  plainSetting("zonalShiftConfig", "ZonalShiftConfig"),
  plainSetting("deletionProtection", "DeletionProtection"),
];

function idleCluster(aws: Aws, name: string | undefined): StoredCluster {
  const stored = clusterNamed(aws, name);
  if (stored.cluster.status === "DELETING") badRequest(`Cluster ${name} is being deleted`);
  if (stored.cluster.status === "CREATING" || isUpdating(stored.updates))
    inUse(`Cannot update because cluster ${name} currently has an update in progress`);
  return stored;
}

export const clusterUpdates = layer("eks", {
  /** The cluster stays ACTIVE meanwhile, so only the update tells that it is busy. */
  async UpdateClusterConfig(input, aws) {
    const stored = idleCluster(aws, input.name);
    const [describe, another] = UPDATE_KINDS.flatMap((kind) => kind(input, stored, aws) || []);
    if (!describe) invalid("The type for cluster update was not provided.");
    if (another) invalid("Only one type of update can be allowed.");
    return startUpdate(aws, stored.updates, { ...(await describe()), delay: "updateClusterConfig" });
  },
  UpdateClusterVersion({ name, version = "" }, aws) {
    const { cluster, updates, nodegroups } = idleCluster(aws, name);
    if (!VERSIONS.includes(version)) invalid(`unsupported Kubernetes version ${version}`);
    if (minorOf(version) !== minorOf(cluster.version) + 1)
      invalid(`Unsupported Kubernetes minor version update from ${cluster.version} to ${version}`);
    const behind = [...nodegroups].filter(([, { nodegroup }]) => nodegroup.version !== cluster.version);
    if (behind.length > 0)
      invalid(
        `Nodegroups [${behind.map(([each]) => each)}] must be updated to match cluster version ${cluster.version} before updating cluster version`,
      );
    cluster.status = "UPDATING";
    const apply = () => Object.assign(cluster, { version, status: "ACTIVE" });
    return startUpdate(aws, updates, {
      type: "VersionUpdate",
      params: { Version: version },
      delay: "updateClusterVersion",
      apply,
    });
  },
  ListInsights({ clusterName, filter: { categories } = {} }, aws) {
    clusterNamed(aws, clusterName);
    const { insights } = aws.world.conditions;
    return { insights: insights.filter(({ category }) => !categories || categories.some((each) => each === category)) };
  },
  AssociateIdentityProviderConfig({ clusterName, oidc }, aws) {
    const stored = idleCluster(aws, clusterName);
    if (!oidc?.issuerUrl?.startsWith("https://")) invalid("The issuer URL must begin with https://");
    if (stored.identityProvider) invalid("The cluster already has an OIDC identity provider");
    return startUpdate(aws, stored.updates, {
      type: "AssociateIdentityProviderConfig",
      params: { IdentityProviderConfig: [{ type: "oidc", name: oidc.identityProviderConfigName }] },
      delay: "updateClusterConfig",
      apply: () => Object.assign(stored, { identityProvider: oidc.identityProviderConfigName }),
    });
  },
  ListIdentityProviderConfigs({ clusterName }, aws) {
    const { identityProvider: name } = clusterNamed(aws, clusterName);
    return { identityProviderConfigs: name ? [{ type: "oidc", name }] : [] };
  },
  async AssociateEncryptionConfig({ clusterName, encryptionConfig }, aws) {
    await checkKey(aws, encryptionConfig);
    const { cluster, updates } = idleCluster(aws, clusterName);
    if (cluster.encryptionConfig?.length) invalid("Encryption is already enabled for this cluster");
    const apply = () => Object.assign(cluster, { encryptionConfig });
    return startUpdate(aws, updates, {
      type: "AssociateEncryptionConfig",
      params: { EncryptionConfig: encryptionConfig },
      delay: "updateClusterConfig",
      apply,
    });
  },
});
