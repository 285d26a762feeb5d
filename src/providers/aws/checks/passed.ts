import type { RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { poolsOf, type RuleFinding, rule, withPaths } from "../../../core/checks/rule.ts";
import { CLASHES, clashes } from "../../../core/passthrough/clashes.ts";
import type { AwsPool } from "../fields.ts";
import { minorOfRelease } from "../passed/node-group.ts";
import { CLUSTER, LAUNCH_TEMPLATE, NODE_GROUP, SCALING_GROUP } from "../passed/requests.ts";
import {
  OF_CLUSTER,
  ofLaunchTemplate,
  ofNodeGroup,
  ofScalingGroup,
  ownDevicesOf,
  rootDevicesOf,
} from "../passed/reserved.ts";
import { mixOf } from "../passed/scaling-group.ts";
import type { AwsSpec } from "../spec.ts";

type Pool = AwsPool & { managed?: boolean };

const passedMembers = rule(CLASHES, function* (spec: AwsSpec) {
  if (spec.target === "eks") yield* clashes(CLUSTER, spec.aws.cluster, CLUSTER.field, OF_CLUSTER);
  for (const [pool, at] of poolsOf(spec) as [Pool, string][]) {
    if (!pool.aws) continue;
    const { launchTemplate, nodeGroup, scalingGroup } = pool.aws;
    const uses = ["os", "image", "spot", "managed"].map((field) => `${at}.${field}`);
    const found = [
      ...clashes(LAUNCH_TEMPLATE, launchTemplate, `${at}.aws.launchTemplate`, ofLaunchTemplate(pool, spec)),
      ...clashes(NODE_GROUP, nodeGroup, `${at}.aws.nodeGroup`, ofNodeGroup(pool)),
      ...clashes(SCALING_GROUP, scalingGroup, `${at}.aws.scalingGroup`, ofScalingGroup(pool)),
    ];
    yield* found.map((finding) => ({ ...finding, uses }));
  }
});

type Misfit = Omit<RuleFinding, "rule">;

function* groupMisfits({ managed, aws = {} }: Pool, at: string): Iterable<Misfit> {
  if (managed ? aws.scalingGroup : aws.nodeGroup) {
    yield {
      path: `${at}.aws.${managed ? "scalingGroup" : "nodeGroup"}`,
      underline: "key",
      message: managed
        ? "EKS makes a managed pool's Auto Scaling group itself"
        : "this pool is not a managed node group",
      fix: `write "managed: ${!managed}", or remove it`,
    };
  }
  const { SpotInstancePools, SpotAllocationStrategy } = mixOf(aws.scalingGroup);
  if (SpotInstancePools !== undefined && SpotAllocationStrategy !== "lowest-price") {
    const path = `${at}.aws.scalingGroup.MixedInstancesPolicy.InstancesDistribution`;
    const message = "Auto Scaling takes a number of spot pools only with the strategy lowest-price";
    yield { path: `${path}.SpotInstancePools`, uses: [`${path}.SpotAllocationStrategy`], message, fix: "remove it" };
  }
}

function* diskMisfits(pool: Pool, data: RequestLaunchTemplateData, at: string): Iterable<Misfit> {
  for (const [{ DeviceName = "", Ebs }, disk] of withPaths(
    data.BlockDeviceMappings ?? [],
    `${at}.BlockDeviceMappings`,
  )) {
    if (!Ebs) continue;
    const { VolumeType = "gp3", VolumeSize, SnapshotId, Iops, Throughput } = Ebs;
    const path = `${disk}.Ebs`;
    const uses = ["VolumeType", "VolumeSize", "SnapshotId", "Iops"].map((member) => `${path}.${member}`);
    const misfit = (message: string, fix: string, member = "") => ({ path: path + member, uses, message, fix });
    if (!ownDevicesOf(pool).includes(DeviceName) && !VolumeSize && !SnapshotId) {
      const fix = `add VolumeSize; or, if the root disk is meant, call it ${rootDevicesOf(pool)[0]}`;
      yield misfit(`${DeviceName} is a further disk, and has no size`, fix);
    }
    if (rootDevicesOf(pool).includes(DeviceName) && ["st1", "sc1"].includes(VolumeType)) {
      yield misfit(`no machine boots from a disk of the type ${VolumeType}`, "use gp3", ".VolumeType");
    }
    const isProvisioned = VolumeType.startsWith("io");
    if (isProvisioned && !Iops) yield misfit(`a disk of the type ${VolumeType} needs Iops`, "add Iops");
    if (Iops && !isProvisioned && VolumeType !== "gp3") {
      yield misfit(`a disk of the type ${VolumeType} takes no Iops`, "use gp3, io1 or io2", ".Iops");
    }
    if (Throughput && VolumeType !== "gp3") {
      yield misfit(`a disk of the type ${VolumeType} takes no Throughput`, "use gp3", ".Throughput");
    }
  }
}

function* launchMisfits(pool: Pool, at: string): Iterable<Misfit> {
  const data: RequestLaunchTemplateData = pool.aws?.launchTemplate ?? {};
  const path = `${at}.aws.launchTemplate`;
  yield* diskMisfits(pool, data, path);
  const isFurther = data.NetworkInterfaces?.some(
    ({ NetworkCardIndex, DeviceIndex }) => NetworkCardIndex || DeviceIndex,
  );
  if (isFurther && pool.subnets === "public") {
    const message = "EC2 gives no public address to a machine that starts with several interfaces";
    yield { path: `${path}.NetworkInterfaces`, message, fix: "use private subnets", seeAlso: `${at}.subnets` };
  }
  const inGroup = pool.aws?.nodeGroup?.capacityType === "CAPACITY_BLOCK";
  const inTemplate = data.InstanceMarketOptions?.MarketType === "capacity-block";
  const isWhole = inGroup && inTemplate && data.CapacityReservationSpecification?.CapacityReservationTarget;
  if (pool.managed && (inGroup || inTemplate) && !(isWhole && pool.machines.length === 1)) {
    yield {
      path: inGroup ? `${at}.aws.nodeGroup.capacityType` : `${path}.InstanceMarketOptions`,
      message: "a Capacity Block needs more settings than this pool gives",
      fix: "give one machine, the capacityType CAPACITY_BLOCK, the MarketType capacity-block and a CapacityReservationTarget",
    };
  }
}

/** A pinned release is for one version of Kubernetes. */
export function* releaseMisfits(spec: AwsSpec, version: string | undefined): Iterable<Misfit> {
  for (const [{ aws }, at] of poolsOf(spec) as [Pool, string][]) {
    const minor = minorOfRelease(aws?.nodeGroup?.releaseVersion);
    if (!minor || !version || `${version}.`.startsWith(`${minor}.`)) continue;
    const message = `this release has Kubernetes ${minor}, and the cluster is to run ${version}`;
    yield { path: `${at}.aws.nodeGroup.releaseVersion`, message, fix: `name a release of ${version}, or remove it` };
  }
}

const passedMisfits = rule(
  { "member-misfit": "Passed-through settings do not suit one another, the pool or the cluster's version" },
  function* (spec: AwsSpec) {
    const misfits = (poolsOf(spec) as [Pool, string][]).flatMap(([pool, at]) =>
      pool.aws ? [...groupMisfits(pool, at), ...launchMisfits(pool, at)] : [],
    );
    for (const misfit of [...misfits, ...releaseMisfits(spec, spec.version)])
      yield { rule: "member-misfit", ...misfit };
  },
);

export const PASSED_RULES = { passedMembers, passedMisfits };
