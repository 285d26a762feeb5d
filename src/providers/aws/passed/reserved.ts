import type { Reservation, Reserved } from "../../../core/passthrough/clashes.ts";
import type { AwsPool } from "../fields.ts";
import type { AwsSpec } from "../spec.ts";

// The members that a field sets, and those that would break a promise.

const only = (value: unknown, because: string): Reservation => ({ because, allows: (given) => given === value });
const all = (names: string, reservation: Reservation | undefined, under = ""): Reserved =>
  Object.fromEntries(names.split(" ").map((name) => [under + name, reservation]));

const TOKEN = { because: "it is about one request, and Slipway makes its own" };
const FOR_AWS = { because: "AWS keeps it for its own services" };
const ONE_MACHINE = { because: "it can serve only one machine, and a pool has several, if only while it rolls" };
const LEFT_BEHIND = only(true, "each machine that ends would leave this behind, also after destroy");

export const OF_CLUSTER: Reserved = {
  ...{ name: "name", version: "version", roleArn: "controlPlane.role", tags: "tags", deletionProtection: "protect" },
  ...{ logging: "logs", encryptionConfig: "encryption.secrets", bootstrapSelfManagedAddons: "addons" },
  ...all("computeConfig storageConfig kubernetesNetworkConfig.elasticLoadBalancing", "aws.autoMode"),
  "resourcesVpcConfig.subnetIds": "network.existing.controlPlaneSubnetIds",
  "resourcesVpcConfig.endpointPublicAccess": "access.api.public",
  "resourcesVpcConfig.publicAccessCidrs": "access.api.allow",
  "resourcesVpcConfig.endpointPrivateAccess": only(
    true,
    "nodes use the private endpoint, so that nothing locks them out",
  ),
  "kubernetesNetworkConfig.serviceIpv4Cidr": "network.serviceCidr",
  "kubernetesNetworkConfig.ipFamily": only("ipv4", "Slipway's networks and nodes have only IPv4"),
  "accessConfig.bootstrapClusterCreatorAdminPermissions": "access.admins",
  "accessConfig.authenticationMode": {
    because: "nodes and people are admitted by access entries",
    fix: "use API_AND_CONFIG_MAP, or remove it",
    allows: (mode) => mode !== "CONFIG_MAP",
  },
  outpostConfig: { because: "a local cluster on an Outpost has neither managed pools nor add-ons" },
  clientRequestToken: TOKEN,
};

/** The images that no `os` chooses. */
const OTHER_IMAGES: Record<string, RegExp> = { bottlerocket: /_FIPS$/, windows: /^WINDOWS_(?!CORE_2022)/ };

export const ofNodeGroup = ({ os, image, spot, aws }: AwsPool): Reserved => {
  const { amiType, capacityType } = (aws?.nodeGroup ?? {}) as Record<string, string>;
  return {
    ...{ clusterName: "name", nodegroupName: "name", diskSize: "diskGiB", subnets: "subnets", nodeRole: "role" },
    ...{ instanceTypes: "machine", remoteAccess: "access.ssh", labels: "labels", taints: "taints", tags: "tags" },
    ...{ launchTemplate: "aws.launchTemplate", version: "version", clientRequestToken: TOKEN },
    ...{ "scalingConfig.minSize": "min", "scalingConfig.maxSize": "max", "scalingConfig.desiredSize": "desired" },
    amiType: image ? "image" : OTHER_IMAGES[os]?.test(amiType ?? "") ? undefined : "os",
    releaseVersion: image && "image",
    capacityType: capacityType === "CAPACITY_BLOCK" && !spot ? undefined : "spot",
  };
};

const NEEDS_SPOT = { because: "the pool has no spot machines", fix: 'write "spot: true", or remove it' };

export function ofScalingGroup({ spot }: AwsPool): Reserved {
  const mix = "MixedInstancesPolicy.InstancesDistribution.";
  const aShare = {
    because: "the field spot says whether all machines are spot or none is",
    fix: 'write "spot: true" and a share from 1 to 99, or remove it',
    allows: (share: unknown) => spot && Number(share) > 0 && Number(share) < 100,
  };
  return {
    ...{ AutoScalingGroupName: "name", MinSize: "min", MaxSize: "max", DesiredCapacity: "desired", Tags: "tags" },
    ...all("LaunchConfigurationName LaunchTemplate InstanceId", "aws.launchTemplate"),
    ...all("AvailabilityZones AvailabilityZoneIds", "zones"),
    VPCZoneIdentifier: "subnets",
    "MixedInstancesPolicy.LaunchTemplate": "machine",
    ...all(
      "OnDemandBaseCapacity SpotAllocationStrategy SpotInstancePools SpotMaxPrice",
      spot ? undefined : NEEDS_SPOT,
      mix,
    ),
    [`${mix}OnDemandPercentageAboveBaseCapacity`]: aShare,
    [`${mix}DistributionSegments`]: "spot",
    DesiredCapacityType: { because: "min, max and desired count nodes" },
    ...all("DeletionProtection InstanceLifecyclePolicy", {
      because: "a roll and destroy could not remove the group and its machines",
      fix: 'remove it; "protect: true" guards the cluster',
    }),
    LifecycleHookSpecificationList: {
      because: "no plan would show an edit or the loss of a hook",
      fix: 'add it with "aws autoscaling put-lifecycle-hook"; a group that replaces this one takes it over',
    },
    TrafficSources: { because: "it repeats other members", fix: "use TargetGroupARNs or LoadBalancerNames" },
    ServiceLinkedRoleARN: { because: "Slipway passes no role but the cluster's own" },
    ...all("Context Operator", FOR_AWS),
  };
}

/** By `os`. An image of the user's may have any of them. */
export const rootDevicesOf = ({ os, image }: AwsPool): string[] =>
  image ? ["/dev/xvda", "/dev/sda1", "/dev/sda"] : [["ubuntu", "windows"].includes(os) ? "/dev/sda1" : "/dev/xvda"];

export const ownDevicesOf = (pool: AwsPool): string[] => [
  ...rootDevicesOf(pool),
  ...(pool.os === "bottlerocket" ? ["/dev/xvdb"] : []),
];

export function ofLaunchTemplate(pool: AwsPool & { managed?: boolean }, { target, access }: AwsSpec): Reserved {
  const disk = (device: string) => `BlockDeviceMappings[DeviceName=${device}].`;
  const sized = pool.os === "bottlerocket" ? ["/dev/xvdb"] : rootDevicesOf(pool);
  const notManaged = pool.managed
    ? { because: "EKS refuses it in a managed pool", fix: 'write "managed: false"' }
    : undefined;
  return Object.assign(
    {
      ...{ ImageId: "image", KeyName: access.ssh && "access.ssh", UserData: "preBootstrap", TagSpecifications: "tags" },
      IamInstanceProfile: "role",
      ...all("InstanceType InstanceRequirements", "machine"),
      ...all("SecurityGroupIds SecurityGroups NetworkInterfaces[].Groups", "securityGroups"),
      ...all("AvailabilityZone AvailabilityZoneId", "zones", "Placement."),
      "Placement.Tenancy": target === "ec2" ? "network.tenancy" : undefined,
      ...all("InstanceInitiatedShutdownBehavior HibernationOptions", notManaged),
      ...all(
        "DisableApiTermination DisableApiStop",
        pool.spot ? only(false, "EC2 protects no spot machine") : undefined,
      ),
      "InstanceMarketOptions.SpotOptions": "spot",
      "InstanceMarketOptions.MarketType":
        pool.managed && !pool.spot ? only("capacity-block", "the field spot chooses the market") : "spot",

      "MetadataOptions.HttpEndpoint": only("enabled", "a node could not join without the metadata service"),
      "MetadataOptions.HttpTokens": only("required", "any forged request could read the node's credentials"),
      "MetadataOptions.HttpPutResponseHopLimit":
        target === "eks" ? "podsUseNodeRole" : only(1, "pods could use the node's role, and read its join token"),
      "MetadataOptions.InstanceMetadataTags": only("disabled", 'no machine would launch, since some tags have a "/"'),
      "PrivateDnsNameOptions.HostnameType": { because: "a node's name follows from it" },
      "PrivateDnsNameOptions.EnableResourceNameDnsARecord":
        target === "ec2" ? only(true, "the API server finds a node by that name") : undefined,

      "BlockDeviceMappings[].Ebs.KmsKeyId": "encryption.disks",
      "BlockDeviceMappings[].Ebs.Encrypted": only(true, "every disk is encrypted"),
      ...all("BlockDeviceMappings[].Ebs.DeleteOnTermination NetworkInterfaces[].DeleteOnTermination", LEFT_BEHIND),
      ...all("SubnetId AssociatePublicIpAddress", "subnets", "NetworkInterfaces[]."),
      ...all("NetworkInterfaceId PrivateIpAddress PrivateIpAddresses", ONE_MACHINE, "NetworkInterfaces[]."),
      ...all("Ipv6Addresses Ipv4Prefixes Ipv6Prefixes", ONE_MACHINE, "NetworkInterfaces[]."),
      "SecondaryInterfaces[].PrivateIpAddresses": ONE_MACHINE,
      "SecondaryInterfaces[].DeleteOnTermination": LEFT_BEHIND,
      "NetworkInterfaces[NetworkCardIndex=0,DeviceIndex=0].InterfaceType": {
        because: "the first interface needs an address",
        fix: "use efa",
        allows: (type: unknown) => type !== "efa-only",
      },
      ...all("ElasticGpuSpecifications ElasticInferenceAccelerators", { because: "AWS has withdrawn that service" }),
      Operator: FOR_AWS,
    },
    ...sized.map((device) => all("Ebs.VolumeSize", "diskGiB", disk(device))),
    ...rootDevicesOf(pool).map((device) => all("Ebs.SnapshotId", "image", disk(device))),
    ...ownDevicesOf(pool).map((device) =>
      all("NoDevice VirtualName", { because: "nodes need that disk" }, disk(device)),
    ),
  );
}
