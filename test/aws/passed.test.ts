import { beforeAll, describe, expect, test } from "vitest";
import { destroy, plan } from "../../src/index.ts";
import { build, clients, expectSettled, REGION, refusal, small, tagsOf, useAccount, where } from "./support/account.ts";

const account = useAccount({ shared: true });

const editsIn = ({ changes }) =>
  Object.fromEntries(changes.flatMap(({ edits = [] }) => edits.map(({ field, from, to }) => [field, [from, to]])));
const callsSince = (count, action) =>
  account
    .writes()
    .slice(count)
    .filter((call) => call.action === action);

const cluster = async () => (await clients().eks.describeCluster({ name: "shop" })).cluster;

async function nodeGroups() {
  const { eks } = clients();
  const { nodegroups } = await eks.listNodegroups({ clusterName: "shop" });
  const all = nodegroups.map((nodegroupName) => eks.describeNodegroup({ clusterName: "shop", nodegroupName }));
  return (await Promise.all(all)).map(({ nodegroup }) => nodegroup).sort((a, b) => b.createdAt - a.createdAt);
}

async function scalingGroups() {
  const { AutoScalingGroups } = await clients().autoscaling.describeAutoScalingGroups(
    where("tag:slipway-resource", "shop-pool-own"),
  );
  return AutoScalingGroups.sort((a, b) => b.CreatedTime - a.CreatedTime);
}

async function template(pool) {
  const request = { LaunchTemplateName: `shop-pool-${pool}`, Versions: ["$Latest"] };
  return (await clients().ec2.describeLaunchTemplateVersions(request)).LaunchTemplateVersions[0].LaunchTemplateData;
}

const TARGET_GROUPS = ["a", "b", "theirs"].map(
  (name) => `arn:aws:elasticloadbalancing:${REGION}:123456789012:targetgroup/${name}/1`,
);

describe("on eks", () => {
  const file = ({ ofCluster, nodeGroup, scalingGroup, launchTemplate } = {}) =>
    small({
      version: "1.35",
      aws: { cluster: ofCluster },
      pools: [
        { name: "managed", min: 0, max: 2, os: "bottlerocket", aws: { nodeGroup, launchTemplate } },
        { name: "own", managed: false, spot: true, min: 1, max: 4, aws: { scalingGroup } },
      ],
    });
  const mix = (InstancesDistribution) => ({ MixedInstancesPolicy: { InstancesDistribution } });
  const FIRST = {
    ofCluster: {
      upgradePolicy: { supportType: "STANDARD" },
      accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
      kubeApiServerConfig: { eventTtl: "30m" },
    },
    nodeGroup: { nodeRepairConfig: { enabled: true, maxParallelNodesRepairedCount: 1 } },
    scalingGroup: {
      ...mix({ OnDemandPercentageAboveBaseCapacity: 25, SpotAllocationStrategy: "lowest-price", SpotInstancePools: 3 }),
      MaxInstanceLifetime: 604_800,
      TargetGroupARNs: [TARGET_GROUPS[0]],
    },
    launchTemplate: {
      Monitoring: { Enabled: true },
      Placement: { Tenancy: "dedicated" },
      BlockDeviceMappings: [
        { DeviceName: "/dev/xvda", Ebs: { VolumeSize: 8 } },
        { DeviceName: "/dev/xvdb", Ebs: { VolumeType: "io2", Iops: 5000 } },
        { DeviceName: "/dev/sdf", Ebs: { VolumeSize: 100 } },
      ],
      NetworkInterfaces: [{ InterfaceType: "efa" }, { NetworkCardIndex: 1, InterfaceType: "efa-only" }],
    },
  };
  beforeAll(() => build(file(FIRST)));

  test("each member reaches its request, beside Slipway's own", async () => {
    await expectSettled(file(FIRST));
    expect(await cluster()).toMatchObject(FIRST.ofCluster);
    expect(await nodeGroups()).toMatchObject([FIRST.nodeGroup]);
    expect(await scalingGroups()).toMatchObject([FIRST.scalingGroup]);
    const data = await template("managed");
    const guarded = { Encrypted: true, DeleteOnTermination: true };
    expect(data.BlockDeviceMappings.map(({ Ebs }) => Ebs)).toEqual([
      { ...guarded, VolumeType: "gp3", VolumeSize: 8 },
      { ...guarded, VolumeType: "io2", VolumeSize: 50, Iops: 5000 },
      { ...guarded, VolumeType: "gp3", VolumeSize: 100 },
    ]);
    expect(data.NetworkInterfaces.map(({ Groups }) => Groups.length)).toEqual([2, 2]);

    const GroupId = data.NetworkInterfaces[0].Groups[1];
    const { SecurityGroupRules } = await clients().ec2.describeSecurityGroupRules(where("group-id", GroupId));
    const toItself = SecurityGroupRules.filter((rule) => rule.ReferencedGroupInfo?.GroupId === GroupId);
    expect(toItself.map(({ IsEgress, IpProtocol }) => [IsEgress, IpProtocol]).sort()).toEqual([
      [false, "-1"],
      [true, "-1"],
    ]);
  });

  test("only drift in given members shows, and it is put right", async () => {
    const { eks, autoscaling } = clients();
    const [{ AutoScalingGroupName }] = await scalingGroups();
    await autoscaling.updateAutoScalingGroup({ AutoScalingGroupName, DefaultCooldown: 77 });
    await autoscaling.attachLoadBalancerTargetGroups({ AutoScalingGroupName, TargetGroupARNs: [TARGET_GROUPS[2]] });
    await expectSettled(file(FIRST));

    await autoscaling.updateAutoScalingGroup({ AutoScalingGroupName, MaxInstanceLifetime: 86_400 });
    await eks.updateClusterConfig({ name: "shop", upgradePolicy: { supportType: "EXTENDED" } });
    expect(editsIn(await build(file(FIRST)))).toEqual({
      "aws.cluster.upgradePolicy.supportType": ["EXTENDED", "STANDARD"],
      "aws.scalingGroup.MaxInstanceLifetime": [86_400, 604_800],
    });
    await expectSettled(file(FIRST));
  });

  test("edits are made in place, one kind of update a call", async () => {
    const edited = {
      ...FIRST,
      ofCluster: {
        ...FIRST.ofCluster,
        zonalShiftConfig: { enabled: true },
        controlPlaneScalingConfig: { tier: "tier-xl" },
      },
      nodeGroup: { nodeRepairConfig: { enabled: true }, updateConfig: { maxUnavailablePercentage: 50 } },
      scalingGroup: { ...mix({ OnDemandPercentageAboveBaseCapacity: 50 }), TargetGroupARNs: [TARGET_GROUPS[1]] },
    };
    const written = account.writes().length;
    const { changes } = await build(file(edited));
    expect(Object.fromEntries(changes.map(({ action, name, risks }) => [`${action} ${name}`, risks]))).toEqual({
      "update shop": [],
      "update shop-pool-managed": [],
      "update shop-pool-own": ["disruption"],
    });
    expect(callsSince(written, "UpdateClusterConfig")).toHaveLength(2);
    await expectSettled(file(edited));
    const [[group], [{ nodeRepairConfig, updateConfig }]] = [await scalingGroups(), await nodeGroups()];
    expect({ nodeRepairConfig, updateConfig }).toEqual(edited.nodeGroup);
    expect(group).toMatchObject({ DefaultCooldown: 77, TargetGroupARNs: [TARGET_GROUPS[2], TARGET_GROUPS[1]] });
    expect(group.MaxInstanceLifetime).toBeUndefined();
    expect(group.MixedInstancesPolicy.InstancesDistribution.SpotAllocationStrategy).toBe("price-capacity-optimized");
  });

  test("a removed member goes back to its default, or the plan says that it stays", async () => {
    const bare = file({ launchTemplate: FIRST.launchTemplate });
    const warnings = [];
    await plan(bare, { onEvent: ({ finding }) => finding?.rule === "member-stays" && warnings.push(finding.message) });
    expect(warnings).toEqual([
      expect.stringMatching(/authenticationMode .* stays at "API_AND_CONFIG_MAP"/),
      expect.stringMatching(/eventTtl .* stays at "30m"/),
    ]);
    await build(bare);
    await expectSettled(bare);
    expect(await cluster()).toMatchObject({
      upgradePolicy: { supportType: "EXTENDED" },
      zonalShiftConfig: { enabled: false },
      controlPlaneScalingConfig: { tier: "standard" },
    });
    expect(await nodeGroups()).toMatchObject([
      { nodeRepairConfig: { enabled: false }, updateConfig: { maxUnavailable: 1 } },
    ]);
    const [group] = await scalingGroups();
    expect(group).toMatchObject({
      TargetGroupARNs: [TARGET_GROUPS[2]],
      ...mix({ OnDemandPercentageAboveBaseCapacity: 0 }),
    });
    expect(tagsOf(group.Tags)).not.toHaveProperty("slipway-passed");
  });

  test("a step that EKS takes in one direction is not taken back", async () => {
    const withMode = (authenticationMode) =>
      file({ launchTemplate: FIRST.launchTemplate, ofCluster: { accessConfig: { authenticationMode } } });
    await build(withMode("API"));
    expect(await refusal(build(withMode("API_AND_CONFIG_MAP")))).toMatchObject({
      path: "aws.cluster.accessConfig.authenticationMode",
    });
  });

  test("the order of members is no edit, and a template's and a release's edit takes new nodes", async () => {
    const { BlockDeviceMappings, ...rest } = FIRST.launchTemplate;
    const reordered = { BlockDeviceMappings: BlockDeviceMappings.toReversed(), ...rest };
    expect(editsIn(await plan(file({ launchTemplate: reordered })))).toEqual({});
    const pinned = file({ nodeGroup: { releaseVersion: "1.59.0-0a1b2c3d" } });
    const { changes } = await build(pinned);
    expect(changes.find(({ action }) => action === "replace")).toMatchObject({
      name: "shop-pool-managed",
      reason: expect.stringMatching(/aws\.nodeGroup\.releaseVersion.*aws\.launchTemplate\.Monitoring/),
    });
    await expectSettled(pinned);
    expect(await nodeGroups()).toMatchObject([{ releaseVersion: "1.59.0-0a1b2c3d" }]);
    const data = await template("managed");
    expect(Object.keys(data).filter((member) => member in FIRST.launchTemplate)).toEqual(["BlockDeviceMappings"]);
    expect(data.BlockDeviceMappings.map(({ Ebs }) => [Ebs.VolumeType, Ebs.VolumeSize, Ebs.Iops])).toEqual([
      ["gp3", undefined, undefined],
      ["gp3", 50, undefined],
    ]);
    expect(data.SecurityGroupIds).toHaveLength(2);
  });

  test("nothing is left after destroy", async () => {
    await destroy(file(), { deleteVolumes: true });
    expect(await account.emulator.inventory(REGION)).toEqual({});
  });
});
