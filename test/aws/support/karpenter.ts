import { publicImage } from "../checks/support.ts";
import { clients, REGION } from "./account.ts";

const listOf = (tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

const ownedBy = (cluster) => ({
  [`kubernetes.io/cluster/${cluster}`]: "owned",
  "eks:eks-cluster-name": cluster,
  "karpenter.k8s.aws/ec2nodeclass": "default",
});

/** Makes a launch template and a machine, tagged as Karpenter 1.14 tags them. Returns the machine's id. */
export async function launchAsKarpenter({ cluster = "shop", subnetId, groupId, profile }, ec2 = clients().ec2) {
  const Tags = listOf({ ...ownedBy(cluster), "karpenter.sh/nodepool": "general" });
  const ImageId = await publicImage("eks/optimized-ami/1.35/amazon-linux-2023/x86_64/standard/recommended/image_id");
  await ec2.createLaunchTemplate({
    LaunchTemplateName: `karpenter.k8s.aws/${crypto.randomUUID()}`,
    LaunchTemplateData: { ImageId },
    TagSpecifications: [{ ResourceType: "launch-template", Tags }],
  });
  const { Instances } = await ec2.runInstances({
    ...{ ImageId, InstanceType: "m5.large", MinCount: 1, MaxCount: 1, SubnetId: subnetId },
    SecurityGroupIds: groupId && [groupId],
    IamInstanceProfile: profile && { Name: profile },
    TagSpecifications: [{ ResourceType: "instance", Tags }],
  });
  return Instances[0].InstanceId;
}

/** What Karpenter makes for an EC2NodeClass that has a `role`. */
export async function profileAsKarpenter(RoleName, cluster = "shop") {
  const { iam } = clients();
  const InstanceProfileName = `${cluster}_15263850527279910834`;
  const Tags = listOf({ ...ownedBy(cluster), "topology.kubernetes.io/region": REGION });
  await iam.createInstanceProfile({ InstanceProfileName, Path: `/karpenter/${REGION}/${cluster}/1b2c/`, Tags });
  await iam.addRoleToInstanceProfile({ InstanceProfileName, RoleName });
}

/** A Ready node that no pool made. */
export const strangerNode = (name, labels, kubeletVersion = "v1.35.0") => ({
  metadata: { name, labels },
  spec: { providerID: `aws:///zone/${name}` },
  status: { conditions: [{ type: "Ready", status: "True" }], nodeInfo: { kubeletVersion } },
});
