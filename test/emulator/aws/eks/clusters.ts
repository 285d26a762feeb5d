import { randomBytes } from "node:crypto";
import { rootCertificates } from "node:tls";
import type { Cluster, CreateClusterRequest } from "@aws-sdk/client-eks";
import type { Aws } from "../aws.ts";
import { attempt, fail } from "../error.ts";
import { trusts, visibleRole } from "../iam/propagation.ts";
import { writeLogs } from "../logs.ts";
import { layer } from "../rule.ts";
import { admitCreator } from "./access-entries.ts";
import { checkAutoMode, isAboutAutoMode, releaseNodeRole, setAutoMode } from "./auto-mode.ts";
import {
  checkEndpointAccess,
  checkPlacement,
  createClusterGroup,
  placeInterfaces,
  removeInterfaces,
  serviceRange,
} from "./cluster-network.ts";
import { checkKey, mergeComponents, mergeLogging } from "./cluster-updates.ts";
import { badRequest, clusterNamed, clusters, inUse, invalid, type StoredCluster } from "./state.ts";
import { isUpdating } from "./updates.ts";
import { DEFAULT_VERSION, VERSIONS } from "./versions.ts";

async function checkCluster(
  aws: Aws,
  { name = "", version = DEFAULT_VERSION, roleArn, accessConfig }: CreateClusterRequest,
) {
  if (!/^[0-9A-Za-z][\w-]{0,99}$/.test(name))
    invalid(
      "A cluster's name is 1 to 100 letters, digits, hyphens and underscores, and starts with a letter or a digit",
    );
  if (clusters(aws).has(name)) inUse(`Cluster already exists with name: ${name}`);
  if (!VERSIONS.includes(version)) invalid(`unsupported Kubernetes version ${version}`);
  if (
    accessConfig?.bootstrapClusterCreatorAdminPermissions === false &&
    (accessConfig.authenticationMode ?? "CONFIG_MAP") === "CONFIG_MAP"
  ) {
    invalid("bootstrapClusterCreatorAdminPermissions must be true if the authentication mode is CONFIG_MAP");
  }
  const role =
    (await visibleRole(aws, roleArn)) ??
    invalid(
      `Role with arn: ${roleArn}, could not be assumed because it does not exist or the trusted entity is not correct`,
    );
  if (!trusts(role, ["eks.amazonaws.com"]))
    invalid("Role could not be assumed because the trusted entity is not correct");
  if (await aws.exceeds("clusters", () => clusters(aws).size + 1))
    fail("ResourceLimitExceededException", "You have reached the limit of clusters in this region.");
}

/** The endpoint and its authority appear once the cluster is up. */
function described(aws: Aws, { cluster }: StoredCluster): Cluster {
  if (cluster.status === "CREATING") return { ...cluster, certificateAuthority: {} };
  // The default authority only has to be well-formed: nothing answers behind it.
  const { url, certificateAuthority = rootCertificates[0] ?? "" } = aws.world.conditions.clusterEndpoint;
  const issuer = `https://oidc.eks.${aws.region}.amazonaws.com/id/${cluster.id}`;
  const data = Buffer.from(certificateAuthority).toString("base64");
  return { ...cluster, id: undefined, endpoint: url, certificateAuthority: { data }, identity: { oidc: { issuer } } };
}

export const clusterLifecycle = layer("eks", {
  async CreateCluster(input, aws) {
    const { name = "", roleArn, encryptionConfig, accessConfig, kubernetesNetworkConfig } = input;
    await checkCluster(aws, input);
    await checkKey(aws, encryptionConfig);
    if (await checkAutoMode(aws, input, roleArn)) {
      if (input.bootstrapSelfManagedAddons)
        invalid("When EKS Auto Mode is enabled, bootstrapSelfManagedAddons must be false");
      if (!accessConfig?.authenticationMode?.includes("API"))
        invalid("EKS Auto Mode needs the authentication mode API or API_AND_CONFIG_MAP");
    }
    const network = {
      endpointPublicAccess: true,
      endpointPrivateAccess: false,
      securityGroupIds: [],
      ...input.resourcesVpcConfig,
    };
    if (!network.publicAccessCidrs?.length) network.publicAccessCidrs = ["0.0.0.0/0"];
    checkEndpointAccess(network);
    const vpcId = (await checkPlacement(aws, network))[0]?.VpcId;
    const serviceIpv4Cidr = await serviceRange(aws, vpcId, kubernetesNetworkConfig?.serviceIpv4Cidr);

    const cluster: Cluster = {
      ...{ name, roleArn, encryptionConfig, status: "CREATING", platformVersion: "eks.1", createdAt: aws.now() },
      id: randomBytes(16).toString("hex").toUpperCase(),
      arn: aws.arn("eks", `cluster/${name}`),
      version: input.version ?? DEFAULT_VERSION,
      resourcesVpcConfig: { ...network, vpcId, clusterSecurityGroupId: await createClusterGroup(aws, name, vpcId) },
      kubernetesNetworkConfig: { serviceIpv4Cidr, ipFamily: kubernetesNetworkConfig?.ipFamily ?? "ipv4" },
      accessConfig: { authenticationMode: accessConfig?.authenticationMode ?? "CONFIG_MAP" },
      logging: mergeLogging(undefined, input.logging),
      upgradePolicy: { supportType: input.upgradePolicy?.supportType ?? "EXTENDED" },
      zonalShiftConfig: input.zonalShiftConfig,
      remoteNetworkConfig: input.remoteNetworkConfig,
      controlPlaneScalingConfig: { tier: input.controlPlaneScalingConfig?.tier ?? "standard" },
      ...mergeComponents({}, input),
      deletionProtection: input.deletionProtection ?? false,
      health: { issues: [] },
      tags: { ...input.tags },
    };
    const stored: StoredCluster = {
      ...{ name, cluster, updates: [], interfaceIds: [] },
      ...{ nodegroups: new Map(), addons: new Map(), accessEntries: new Map(), podIdentities: new Map() },
      fargateProfiles: new Map(),
      selfManaged: new Set(input.bootstrapSelfManagedAddons === false ? [] : ["vpc-cni", "coredns", "kube-proxy"]),
    };
    clusters(aws).set(name, stored);
    await placeInterfaces(aws, stored, network);
    if (isAboutAutoMode(input)) await setAutoMode(aws, stored, input);
    if (accessConfig?.bootstrapClusterCreatorAdminPermissions !== false) await admitCreator(aws, stored);
    aws.after("createCluster", async () => {
      cluster.status = "ACTIVE";
      await writeLogs(aws, cluster);
    });
    return { cluster: described(aws, stored) };
  },
  DescribeCluster: ({ name }, aws) => ({ cluster: described(aws, clusterNamed(aws, name)) }),
  ListClusters: (_input, aws) => ({ clusters: [...clusters(aws).keys()] }),
  DeleteCluster({ name = "" }, aws) {
    const stored = clusterNamed(aws, name);
    const { cluster } = stored;
    if (cluster.deletionProtection) badRequest(`Cluster ${name} has deletion protection enabled`);
    if (stored.nodegroups.size > 0) inUse("Cluster has nodegroups attached");
    if (stored.fargateProfiles.size > 0) inUse("Cluster has Fargate profiles attached");
    if (cluster.status === "CREATING" || isUpdating(stored.updates))
      inUse(`Cannot delete because cluster ${name} currently has an update in progress`);
    if (cluster.status !== "DELETING") {
      cluster.status = "DELETING";
      aws.after("deleteCluster", async () => {
        await writeLogs(aws, cluster);
        await removeInterfaces(aws, stored);
        // A group that something else still uses or names is left behind, as on AWS.
        await attempt(aws.ec2("DeleteSecurityGroup", { GroupId: cluster.resourcesVpcConfig?.clusterSecurityGroupId }));
        clusters(aws).delete(name);
        releaseNodeRole(aws, stored);
      });
    }
    return { cluster: described(aws, stored) };
  },
});
