import { type Draft, fingerprintOf, textsBy } from "./draft.ts";
import type { Setting } from "./setting.ts";

// What eksctl and kOps both say of EC2's machines, in other words.

/** The mapping for the root disk, if it is not the gp3 that every node has. */
export function disksOf(DeviceName: string, root: Record<"type" | "iops" | "throughput", Setting>): Draft[] {
  const isProvisioned = /^io[12]$/.test(root.type.peek() ?? "");
  const Ebs = {
    VolumeType: root.type.unless("gp3"),
    // EC2 has no default for these types, and both tools take this.
    Iops: isProvisioned ? (root.iops.unless() ?? root.type.as(100)) : root.iops.unless(3000),
    Throughput: root.throughput.unless(125),
  };
  const from = [Ebs.VolumeType, root.iops.unless(3000), Ebs.Throughput].find(Boolean);
  return from ? [{ DeviceName: from.as(DeviceName), Ebs }] : [];
}

type Mix = Record<"base" | "share" | "strategy" | "pools" | "price", Setting>;

/** `spot` says it all where no machine is on demand. Auto Scaling's own default is that all are. */
export function spotMixOf(mix: Mix): { spot: boolean; MixedInstancesPolicy?: Draft } {
  if (!mix.share.unless(100)) {
    for (const setting of Object.values(mix)) setting.skip();
    return { spot: false };
  }
  const hasOtherStrategy = /^(price-)?capacity-optimized/.test(mix.strategy.peek() ?? "");
  const message = "the strategy chooses among all spot pools, since Auto Scaling takes a number only with lowest-price";
  const InstancesDistribution = {
    OnDemandBaseCapacity: mix.base.unless(0),
    OnDemandPercentageAboveBaseCapacity: mix.share.unless(0),
    // Auto Scaling takes a number of spot pools only with this strategy, which the other tools leave to it.
    SpotAllocationStrategy: mix.strategy.exists
      ? mix.strategy
      : mix.pools.exists
        ? mix.pools.as("lowest-price")
        : undefined,
    SpotInstancePools: hasOtherStrategy
      ? mix.pools.differs(message, "to keep the number, choose lowest-price")
      : mix.pools,
    SpotMaxPrice: mix.price.as(mix.price.text()),
  };
  return { spot: true, MixedInstancesPolicy: { InstancesDistribution } };
}

/** Slipway suspends this process itself for as long as it would do harm. The others stay unread. */
export function skipRebalancing(processes: Setting): void {
  for (const process of processes.items().filter((each) => each.peek() === "AZRebalance")) {
    const message = "AZRebalance is suspended only while Slipway replaces or removes nodes";
    process.differs(message, "to rule it out, give the pool one zone, or run `aws autoscaling suspend-processes`");
  }
}

/**
 * Whether a tag is of those that tie a group to its cluster, which Slipway writes itself. One with another name than
 * `cluster` is not kept, since the old cluster's autoscaler would find the new groups by it.
 */
export function isDiscoveryTag(key: string, value: Setting, cluster?: string): boolean {
  const name = /^k8s\.io\/cluster-autoscaler\/(.*)$/s.exec(key)?.[1];
  if (name === undefined) return key.startsWith("kubernetes.io/cluster/");
  if (/^node-template\/[^/]+\//.test(name)) return false;
  if (![cluster, "enabled", "node-template/label"].includes(name)) {
    const message = `groups have the tag k8s.io/cluster-autoscaler/ with the new cluster's name, and not with ${name}`;
    value.note(message, "if you run an autoscaler of your own, have it look for that tag", true);
  }
  return true;
}

/** Slipway writes the autoscaler's tags itself. Those stay that tell it of more than the pool's labels and taints. */
export function poolTagsOf(tags: Setting, labels: Draft, taints: unknown[], cluster?: string): Draft {
  const tainted = fingerprintOf(taints);
  return textsBy(tags, (key, value) => {
    const [, kind, name = ""] = /^k8s\.io\/cluster-autoscaler\/node-template\/([^/]+)\/(.*)$/s.exec(key) ?? [];
    if (kind === "label") return Object.hasOwn(labels, name);
    return kind === "taint"
      ? ["=", ":"].some((end) => tainted.includes(`"${name}${end}`))
      : isDiscoveryTag(key, value, cluster);
  });
}

export const OWN_LAYOUT = [
  "Slipway divides the VPC's range into subnets itself",
  "to keep your layout, make the VPC yourself and name it in network.existing",
] as const;

/** The default of `network.cidr`. */
export const USUAL_RANGE = "10.0.0.0/16";
