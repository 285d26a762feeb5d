import type { Draft } from "../draft.ts";
import { disksOf, spotMixOf } from "../machines.ts";
import type { Setting } from "../setting.ts";
import { sshOf } from "./access.ts";

// What a node group says that no plain field does, in the members of AWS's own requests.

function extraDisk(volume: Setting) {
  volume.skipIf({ volumeEncrypted: [true, false] });
  const Ebs = {
    VolumeSize: volume.get("volumeSize").scalar() ?? 80,
    VolumeType: volume.get("volumeType").unless("gp3"),
    Iops: volume.get("volumeIOPS"),
    Throughput: volume.get("volumeThroughput"),
    SnapshotId: volume.get("snapshotID"),
  };
  return volume.as({ DeviceName: volume.get("volumeName"), Ebs });
}

/** The device of the disk that `diskGiB` sizes. */
function deviceOf(group: Setting): string {
  const family = group.get("amiFamily").peek() ?? "";
  const device = /^bottlerocket/i.test(family) ? "/dev/xvdb" : /^windows/i.test(family) ? "/dev/sda1" : "/dev/xvda";
  group.skipIf({ volumeName: device });
  return device;
}

function launchTemplateOf(group: Setting): Draft {
  const on = (key: string, value: unknown) => (group.get(key).flag() ? group.get(key).as(value) : undefined);
  const reservation = group.get("capacityReservation");
  const root = {
    type: group.get("volumeType"),
    iops: group.get("volumeIOPS"),
    throughput: group.get("volumeThroughput"),
  };
  return {
    BlockDeviceMappings: [...disksOf(deviceOf(group), root), ...group.get("additionalVolumes").items().map(extraDisk)],
    EbsOptimized: on("ebsOptimized", true),
    Monitoring: on("enableDetailedMonitoring", { Enabled: true }),
    EnclaveOptions: on("enclaveEnabled", { Enabled: true }),
    NetworkInterfaces: on("efaEnabled", [{ DeviceIndex: 0, InterfaceType: "efa" }]),
    KeyName: sshOf(group).keyName,
    CreditSpecification: { CpuCredits: group.get("cpuCredits") },
    Placement: { GroupName: group.get("placement.groupName") },
    InstanceMarketOptions: { MarketType: group.get("instanceMarketOptions.marketType") },
    CapacityReservationSpecification: {
      CapacityReservationPreference: reservation.get("capacityReservationPreference"),
      CapacityReservationTarget: {
        CapacityReservationId: reservation.get("capacityReservationTarget.capacityReservationID"),
        CapacityReservationResourceGroupArn: reservation.get(
          "capacityReservationTarget.capacityReservationResourceGroupARN",
        ),
      },
    },
  };
}

/** EKS's name for a Windows image that `os` does not choose. */
export function otherWindowsOf(family: Setting): string | undefined {
  const [, year, edition = ""] = /^WindowsServer(20\d\d)(Core|Full)Container$/i.exec(family.peek() ?? "") ?? [];
  const type = `WINDOWS_${edition.toUpperCase()}_${year}_x86_64`;
  return year && !type.startsWith("WINDOWS_CORE_2022") ? type : undefined;
}

/** What the cluster says that no plain field does, in the members of CreateCluster. */
export function clusterMembersOf(cluster: Setting): Draft {
  const [vpc, remote] = [cluster.get("vpc"), cluster.get("remoteNetworkConfig")];
  const groups = [vpc.get("securityGroup"), ...vpc.get("controlPlaneSecurityGroupIDs").items()];
  if (remote.exists) {
    const message = "Slipway makes neither the role of hybrid nodes nor the routes to them, where eksctl does";
    remote.note(message, "make them yourself, and give the role an access entry of type HYBRID_LINUX");
  }
  const same = [
    "upgradePolicy",
    "zonalShiftConfig",
    "controlPlaneScalingConfig",
    "kubeSchedulerConfig",
    "kubeControllerManagerConfig",
  ];
  return {
    ...Object.fromEntries(same.map((key) => [key, cluster.get(key)])),
    kubeApiServerConfig: {
      eventTtl: cluster.get("kubeAPIServerConfig.eventTTL"),
      serviceNodePortRange: cluster.get("kubeAPIServerConfig.serviceNodePortRange"),
    },
    resourcesVpcConfig: { securityGroupIds: groups, controlPlaneEgressMode: vpc.get("controlPlaneEgressMode") },
    remoteNetworkConfig: {
      remoteNodeNetworks: remote.get("remoteNodeNetworks"),
      remotePodNetworks: remote.get("remotePodNetworks"),
    },
  };
}

/** `spot` says whether the pool as a whole is of spot machines. */
export function passedThrough(group: Setting, isManaged: boolean, isUpgraded: boolean): { spot?: boolean; aws: Draft } {
  const launchTemplate = launchTemplateOf(group);
  if (isManaged) {
    const release = group.get("releaseVersion");
    const unpinned = "nodes get the newest image, since the release that is pinned has an older Kubernetes";
    const nodeGroup = {
      amiType: otherWindowsOf(group.get("amiFamily")),
      releaseVersion: isUpgraded ? release.differs(unpinned, "pin another in aws.nodeGroup.releaseVersion") : release,
      nodeRepairConfig: group.get("nodeRepairConfig"),
    };
    return { aws: { launchTemplate, nodeGroup } };
  }
  const mix = group.get("instancesDistribution");
  const { spot, MixedInstancesPolicy } = spotMixOf({
    base: mix.get("onDemandBaseCapacity"),
    share: mix.get("onDemandPercentageAboveBaseCapacity"),
    strategy: mix.get("spotAllocationStrategy"),
    pools: mix.get("spotInstancePools"),
    price: mix.get("maxPrice"),
  });
  const scalingGroup = {
    MixedInstancesPolicy,
    CapacityRebalance: mix.get("capacityRebalance").flag() && !spot ? mix.get("capacityRebalance") : undefined,
    MaxInstanceLifetime: group.get("maxInstanceLifetime"),
    TargetGroupARNs: group.get("targetGroupARNs"),
    LoadBalancerNames: group.get("classicLoadBalancerNames"),
  };
  return { spot, aws: { launchTemplate, scalingGroup } };
}
