import type { Draft } from "../draft.ts";
import { disksOf, skipRebalancing, spotMixOf } from "../machines.ts";
import type { Setting } from "../setting.ts";

// What an InstanceGroup says that no plain field does, in the members of AWS's own requests.

export const rootOf = (spec: Setting, key: string): Setting => spec.either(`rootVolume${key}`, `rootVolume.${key}`);

function extraDisk(volume: Setting) {
  volume.skipIf({ encrypted: [true, false], deleteOnTermination: true });
  const Ebs = {
    VolumeSize: volume.get("size"),
    VolumeType: volume.get("type").unless("gp3"),
    Iops: volume.get("iops"),
    Throughput: volume.get("throughput"),
  };
  return volume.as({ DeviceName: volume.get("device"), Ebs });
}

/** Of a time such as 48h0m0s. Any other text stays unread. */
function secondsOf(time: Setting): unknown {
  const [whole, hours = 0, minutes = 0, seconds = 0] =
    /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(time.peek() ?? "") ?? [];
  return whole ? time.as(Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) : undefined;
}

/** `spot` says whether the pool has spot machines. `device` is that of the root disk. */
export function passedThrough(spec: Setting, cluster: Setting, device: string): { spot: boolean; aws: Draft } {
  const [mix, price] = [spec.get("mixedInstancesPolicy"), spec.get("maxPrice")];
  mix.skipIf({ onDemandAllocationStrategy: "prioritized" });
  const { spot, MixedInstancesPolicy } = spotMixOf({
    base: mix.get("onDemandBase"),
    // Without a mix, a price makes every machine a spot one.
    share: mix.exists || !price.exists ? mix.get("onDemandAboveBase") : price.part("0"),
    strategy: mix.get("spotAllocationStrategy"),
    pools: mix.get("spotInstancePools"),
    price,
  });
  skipRebalancing(spec.get("suspendProcesses"));
  const root = { type: rootOf(spec, "Type"), iops: rootOf(spec, "Iops"), throughput: rootOf(spec, "Throughput") };
  const on = (setting: Setting, value: unknown) => (setting.flag() ? setting.as(value) : undefined);
  const balancers = (key: string) =>
    spec
      .get("externalLoadBalancers")
      .items()
      .map((each) => each.get(key));
  const launchTemplate = {
    BlockDeviceMappings: [...disksOf(device, root), ...spec.get("volumes").items().map(extraDisk)],
    EbsOptimized: on(rootOf(spec, "Optimization"), true),
    Monitoring: on(spec.get("detailedInstanceMonitoring"), { Enabled: true }),
    CreditSpecification: { CpuCredits: spec.get("cpuCredits") },
    KeyName: cluster.get("sshKeyName"),
  };
  const scalingGroup = {
    MixedInstancesPolicy,
    CapacityRebalance: spec.get("capacityRebalance").unless(spot),
    MaxInstanceLifetime: secondsOf(spec.get("maxInstanceLifetime")),
    TargetGroupARNs: balancers("targetGroupArn"),
    LoadBalancerNames: balancers("loadBalancerName"),
  };
  return { spot, aws: { launchTemplate, scalingGroup } };
}
