import { SSM } from "@aws-sdk/client-ssm";
import { walkTests } from "../../support/walk/on-emulator.ts";
import { THEIRS } from "../../support/walk/samples.ts";
import { addZone, machines } from "../ec2/support.ts";
import { clients, REGION, tagsOf, useAccount } from "./account.ts";
import { addSubnet, addWayOut, usersNetwork } from "./network.ts";
import { addTheirKey, addTheirRole } from "./roles.ts";

const IMAGES = {
  ec2: "ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64",
  eks: "eks/optimized-ami/1.35/amazon-linux-2023/x86_64/standard/recommended/image_id",
};

/** Makes what the files expect the account to have, and gives them with the real ids. */
async function inAccount(run) {
  const { ec2, iam } = clients();
  let text = JSON.stringify(run);
  const name = (stands, real) => {
    for (const [index, each] of stands.entries()) text = text.replaceAll(each, real[index]);
  };
  if (text.includes(THEIRS.vpc)) {
    const { vpcId, subnetIds } = await addWayOut(await usersNetwork());
    const third = await addSubnet(vpcId, "10.8.2.0/24", "b");
    const { GroupId } = await ec2.createSecurityGroup({ VpcId: vpcId, GroupName: "theirs", Description: "theirs" });
    name([THEIRS.vpc, ...THEIRS.subnets, THEIRS.securityGroup], [vpcId, ...subnetIds, third, GroupId]);
    if (text.includes(THEIRS.controlPlaneSubnets[0])) {
      name(THEIRS.controlPlaneSubnets, [
        await addSubnet(vpcId, "10.8.3.0/28", "a"),
        await addSubnet(vpcId, "10.8.3.16/28", "b"),
      ]);
    }
  }
  if (text.includes(THEIRS.otherVpc)) {
    const { vpcId, subnetIds } = await addWayOut(await usersNetwork({ cidr: "10.9" }));
    name([THEIRS.otherVpc, ...THEIRS.otherSubnets], [vpcId, ...subnetIds]);
  }
  if (text.includes(THEIRS.image)) {
    const { Parameter } = await new SSM({ region: REGION }).getParameter({
      Name: `/aws/service/${IMAGES[run.before.target]}`,
    });
    name([THEIRS.image], [Parameter.Value]);
  }
  if (text.includes(THEIRS.boundary)) {
    const Statement = [{ Effect: "Allow", Action: "*", Resource: "*" }];
    const PolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    await iam.createPolicy({ PolicyName: "boundary", PolicyDocument });
  }
  if (text.includes(THEIRS.admin)) await iam.createUser({ UserName: "ada" });
  if (text.includes(THEIRS.clusterRole)) await addTheirRole(THEIRS.clusterRole, run.before.target);
  for (const arn of THEIRS.keys.filter((each) => text.includes(each))) name([arn], [await addTheirKey()]);
  for (const arn of THEIRS.nodeRoles.filter((each) => text.includes(each))) await addTheirRole(arn, "ec2");
  for (const arn of [THEIRS.podRole, `${THEIRS.podRole}-before`].filter((each) => text.includes(each))) {
    await addTheirRole(arn, "pods.eks");
  }
  for (const zone of THEIRS.zones.filter((each) => text.includes(`"${each}"`))) {
    await addZone({ zone });
    if (run.after.dns.private) await addZone({ zone, private: true });
  }
  return JSON.parse(text);
}

/** The newest version of a template counts, also where its group is held to an older one. */
async function launches() {
  const { ec2, autoscaling } = clients();
  const all = (await machines()).map(async ({ InstanceId, Tags }) => {
    const { "slipway-group": group, "aws:autoscaling:groupName": scaledBy } = tagsOf(Tags);
    const { LaunchTemplateVersions } = await ec2.describeLaunchTemplateVersions({
      LaunchTemplateName: group,
      Versions: ["$Latest"],
    });
    const { TagSpecifications: _, ...template } = LaunchTemplateVersions[0].LaunchTemplateData;
    const { AutoScalingGroups } = await autoscaling.describeAutoScalingGroups({ AutoScalingGroupNames: [scaledBy] });
    const [{ MixedInstancesPolicy: mix, VPCZoneIdentifier }] = AutoScalingGroups;
    const boots = [template, mix?.LaunchTemplate.Overrides, mix?.InstancesDistribution, VPCZoneIdentifier];
    return [InstanceId, { group, boots: JSON.stringify(boots) }];
  });
  return new Map(await Promise.all(all));
}

export function walkOnAws(target, count): void {
  const account = useAccount({ shared: true });
  const reset = () => account.emulator.reset();
  walkTests(target, count, { reset, prepare: inAccount, writes: account.writes, machines: launches });
}
