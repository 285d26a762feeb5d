import type { Draft } from "./draft.ts";
import type { Setting } from "./setting.ts";

// What eksctl and kOps both say of EC2's machines, in other words.

/** The mapping for the root disk, if it is not the gp3 that every node has. */
export function disksOf(DeviceName: string, root: Record<"type" | "iops" | "throughput", Setting>): Draft[] {
  const unless = (setting: Setting, usual: string) =>
    setting.exists && setting.text() !== usual ? setting : undefined;
  const Ebs = {
    VolumeType: unless(root.type, "gp3"),
    Iops: unless(root.iops, "3000"),
    Throughput: unless(root.throughput, "125"),
  };
  const from = Object.values(Ebs).find(Boolean);
  return from ? [{ DeviceName: from.as(DeviceName), Ebs }] : [];
}

type Mix = Record<"base" | "share" | "strategy" | "pools" | "price", Setting>;

/** `spot` says it all where no machine is on demand. Auto Scaling's own default is that all are. */
export function spotMixOf(mix: Mix): { spot: boolean; MixedInstancesPolicy?: Draft } {
  const [base = 0, share = 100] = [mix.base.scalar(), mix.share.scalar()];
  if (share === 100) {
    for (const setting of Object.values(mix)) setting.skip();
    return { spot: false };
  }
  const isMixed = base !== 0 || share !== 0;
  const InstancesDistribution = {
    ...(isMixed && { OnDemandBaseCapacity: mix.base, OnDemandPercentageAboveBaseCapacity: mix.share }),
    // Auto Scaling takes a number of pools only with this strategy, which the other tools leave to it.
    SpotAllocationStrategy: mix.strategy.exists
      ? mix.strategy
      : mix.pools.exists
        ? mix.pools.as("lowest-price")
        : undefined,
    SpotInstancePools: mix.pools,
    SpotMaxPrice: mix.price.as(mix.price.text()),
  };
  return { spot: true, MixedInstancesPolicy: { InstancesDistribution } };
}
