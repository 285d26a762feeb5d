import type { Model, Passed } from "../../../core/passthrough/model.ts";
import scaling from "../catalog/data/auto-scaling-requests.json" with { type: "json" };
import ec2 from "../catalog/data/ec2-requests.json" with { type: "json" };
import eks from "../catalog/data/eks-requests.json" with { type: "json" };

/** A request of AWS's whose members a file passes through. */
export interface Request extends Model {
  /** Its field, in the file or in a pool. */
  field: string;
  /** What an update sends to take a member back. One that is neither here nor `omitted` stays when it is removed. */
  defaults?: Passed;
  /** The members that an update takes back by leaving them out. */
  omitted?: RegExp;
  /** The members that only new nodes can take. */
  atBoot?: string[];
}

export const CLUSTER: Request = {
  table: eks,
  root: "CreateClusterRequest",
  field: "aws.cluster",
  defaults: {
    upgradePolicy: { supportType: "EXTENDED" },
    zonalShiftConfig: { enabled: false },
    remoteNetworkConfig: { remoteNodeNetworks: [], remotePodNetworks: [] },
    controlPlaneScalingConfig: { tier: "standard" },
  },
};

export const NODE_GROUP: Request = {
  table: eks,
  root: "CreateNodegroupRequest",
  field: "aws.nodeGroup",
  defaults: {
    nodeRepairConfig: { enabled: false },
    updateConfig: { maxUnavailable: 1, updateStrategy: "DEFAULT" },
    warmPoolConfig: { enabled: false, minSize: 0, poolState: "STOPPED", reuseOnScaleIn: false },
  },
  omitted: /^(nodeRepairConfig|updateConfig)\./,
  atBoot: ["amiType", "capacityType", "releaseVersion"],
};

export const LAUNCH_TEMPLATE: Request = { table: ec2, root: "RequestLaunchTemplateData", field: "aws.launchTemplate" };

export const SCALING_GROUP: Request = {
  table: scaling,
  root: "CreateAutoScalingGroupType",
  field: "aws.scalingGroup",
  defaults: {
    ...{ DefaultCooldown: 300, HealthCheckType: "EC2", HealthCheckGracePeriod: 0, TerminationPolicies: ["Default"] },
    ...{ NewInstancesProtectedFromScaleIn: false, CapacityRebalance: false, MaxInstanceLifetime: 0 },
    ...{ DefaultInstanceWarmup: -1, LoadBalancerNames: [], TargetGroupARNs: [] },
    InstanceMaintenancePolicy: { MinHealthyPercentage: -1, MaxHealthyPercentage: -1 },
    AvailabilityZoneDistribution: { CapacityDistributionStrategy: "balanced-best-effort" },
    AvailabilityZoneImpairmentPolicy: { ZonalShiftEnabled: false, ImpairedZoneHealthCheckBehavior: "ReplaceUnhealthy" },
    MixedInstancesPolicy: {
      InstancesDistribution: { OnDemandAllocationStrategy: "prioritized", OnDemandBaseCapacity: 0, SpotMaxPrice: "" },
    },
  },
  omitted: /\.(OnDemandPercentageAboveBaseCapacity|SpotAllocationStrategy|SpotInstancePools)$/,
  atBoot: ["CapacityReservationSpecification", "PlacementGroup"],
};

/** A pool's section `aws`. */
export interface PassedByPool {
  launchTemplate?: Passed;
  nodeGroup?: Passed;
  scalingGroup?: Passed;
}

export const membersNamed = (given: object = {}, names: readonly string[] = []): Passed =>
  Object.fromEntries(Object.entries(given).filter(([name, value]) => names.includes(name) && value !== undefined));
