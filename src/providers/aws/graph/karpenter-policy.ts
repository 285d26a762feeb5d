import { kubernetesTag } from "../client/tags.ts";
import { iamPath } from "../kinds/iam/policy.ts";
import { EKS_CLUSTER_TAG, KARPENTER_NODE, NODE_CLASS_TAG, NODE_POOL_TAG, queueName } from "../kinds/karpenter/names.ts";
import type { AwsSpec } from "../spec.ts";
import { roleName } from "./builder.ts";
import { allow, of, type Statement } from "./statements.ts";

type Keys = Record<string, string>;

const under = (prefix: string, tags: Keys) =>
  Object.fromEntries(Object.entries(tags).map(([key, value]) => [`aws:${prefix}Tag/${key}`, value]));

/** Grants what the CloudFormation template of Karpenter 1.14's guide does. It acts only on what carries its tags. */
export function karpenterStatements({ name, region }: AwsSpec, arn: (rest: string) => string): Statement[] {
  const inEc2 = (...types: string[]) => types.map((type) => arn(`ec2:${region}:*:${type}/*`));
  const owned = { [kubernetesTag(name)]: "owned" };
  const named = { [EKS_CLUSTER_TAG]: name };
  const here = { "topology.kubernetes.io/region": region };
  const has = (tags: Keys, key: string) => ({
    StringEquals: under("Resource", tags),
    StringLike: under("Resource", { [key]: "*" }),
  });
  const sets = (tags: Keys, key: string) => ({
    StringEquals: under("Request", tags),
    StringLike: under("Request", { [key]: "*" }),
  });
  const [isNode, newNode] = [has(owned, NODE_POOL_TAG), sets({ ...owned, ...named }, NODE_POOL_TAG)];
  const isProfile = has({ ...owned, ...here }, NODE_CLASS_TAG);
  const newProfile = sets({ ...owned, ...named, ...here }, NODE_CLASS_TAG);

  const launch = ["RunInstances", "CreateFleet"];
  const create = [...launch, "CreateLaunchTemplate"];
  const made = inEc2("fleet", "instance", "volume", "network-interface", "launch-template", "spot-instances-request");
  const used = [
    ...["image", "snapshot"].map((type) => arn(`ec2:${region}::${type}/*`)),
    ...inEc2("security-group", "subnet", "capacity-reservation", "placement-group"),
  ];
  const profiles = [arn("iam::*:instance-profile/*")];
  const nodeRole = arn(`iam::*:role${iamPath({ region, cluster: name })}${roleName(name, region, KARPENTER_NODE)}`);
  const cluster = arn(`eks:${region}:*:cluster/${name}`);
  const described = [
    ...["CapacityReservations", "Images", "Instances", "InstanceStatus", "InstanceTypeOfferings", "InstanceTypes"],
    ...["LaunchTemplates", "PlacementGroups", "SecurityGroups", "SpotPriceHistory", "Subnets"],
  ];
  return [
    ...allow(of("ec2", ...launch), used),
    ...allow(of("ec2", ...launch), inEc2("launch-template"), isNode),
    ...allow(of("ec2", ...create), made, newNode),
    ...allow(["ec2:CreateTags"], made, {
      ...newNode,
      StringEquals: { ...newNode.StringEquals, "ec2:CreateAction": create },
    }),
    ...allow(["ec2:CreateTags"], inEc2("instance"), {
      ...isNode,
      StringEqualsIfExists: under("Request", named),
      "ForAllValues:StringEquals": { "aws:TagKeys": [EKS_CLUSTER_TAG, "karpenter.sh/nodeclaim", "Name"] },
    }),
    ...allow(of("ec2", "TerminateInstances", "DeleteLaunchTemplate"), inEc2("instance", "launch-template"), isNode),

    ...allow(["iam:PassRole"], [nodeRole], { StringLike: { "iam:PassedToService": "ec2.*" } }),
    ...allow(["iam:CreateInstanceProfile"], profiles, newProfile),
    ...allow(["iam:TagInstanceProfile"], profiles, {
      StringEquals: { ...isProfile.StringEquals, ...newProfile.StringEquals },
      StringLike: { ...isProfile.StringLike, ...newProfile.StringLike },
    }),
    ...allow(
      of("iam", "AddRoleToInstanceProfile", "RemoveRoleFromInstanceProfile", "DeleteInstanceProfile"),
      profiles,
      isProfile,
    ),
    ...allow(["iam:GetInstanceProfile"], profiles),

    ...allow(of("sqs", "DeleteMessage", "GetQueueUrl", "ReceiveMessage"), [arn(`sqs:${region}:*:${queueName(name)}`)]),
    ...allow(["eks:DescribeCluster"], [cluster]),
    ...allow(["arc-zonal-shift:GetManagedResource"], ["*"], {
      StringLike: { "arc-zonal-shift:ResourceIdentifier": cluster },
    }),
    ...allow(of("ec2", ...described.map((what) => `Describe${what}`)), ["*"], {
      StringEquals: { "aws:RequestedRegion": region },
    }),
    ...allow(["ssm:GetParameter"], [arn(`ssm:${region}::parameter/aws/service/*`)]),
    ...allow(["iam:ListInstanceProfiles", "pricing:GetProducts"]),
  ];
}
