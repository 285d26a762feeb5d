import { expect, test } from "vitest";
import { apply } from "../../../src/index.ts";
import { sample } from "../../support/sampling.ts";
import { build, clients, expectSettled, fileOf, small, story, tagsOf, useAccount, where } from "../support/account.ts";

const account = useAccount();
const OURS = where("tag:slipway-cluster", "shop");

async function templateOf(name: string, region?: string) {
  const { LaunchTemplateVersions } = await clients(region).ec2.describeLaunchTemplateVersions({
    LaunchTemplateName: name,
    Versions: ["$Latest"],
  });
  const data = LaunchTemplateVersions?.[0]?.LaunchTemplateData ?? {};
  return { ...data, text: Buffer.from(data.UserData ?? "", "base64").toString() };
}

const policiesOf = async (RoleName: string) =>
  (await clients().iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies?.map(
    ({ PolicyName }) => PolicyName,
  ).sort();

test("four lines give private nodes, IMDSv2, encrypted disks, no open port, and roles with no more than they need", async () => {
  await build(fileOf());
  const { ec2, eks } = clients();
  const { Subnets = [] } = await ec2.describeSubnets(OURS);
  const withRole = (role: string) => Subnets.filter(({ Tags }) => tagsOf(Tags)[`kubernetes.io/role/${role}`] === "1");
  expect(
    withRole("internal-elb")
      .map(({ CidrBlock }) => CidrBlock)
      .sort(),
  ).toEqual(["10.0.0.0/18", "10.0.128.0/18", "10.0.64.0/18"]);
  expect(
    withRole("elb")
      .map(({ CidrBlock }) => CidrBlock)
      .sort(),
  ).toEqual(["10.0.192.0/20", "10.0.208.0/20", "10.0.224.0/20"]);

  const { nodegroup } = await eks.describeNodegroup({ clusterName: "shop", nodegroupName: "shop-pool-general" });
  expect(nodegroup?.subnets?.toSorted()).toEqual(
    withRole("internal-elb")
      .map(({ SubnetId }) => SubnetId)
      .sort(),
  );
  expect(await templateOf("shop-pool-general")).toMatchObject({
    MetadataOptions: { HttpTokens: "required", HttpPutResponseHopLimit: 1 },
    BlockDeviceMappings: [{ Ebs: { Encrypted: true, VolumeSize: 50 } }],
  });
  const { SecurityGroups = [] } = await ec2.describeSecurityGroups(OURS);
  expect(SecurityGroups.flatMap(({ IpPermissions = [] }) => IpPermissions)).toMatchObject([
    { FromPort: 443, IpRanges: [{ CidrIp: "10.0.0.0/16" }] },
  ]);
  expect((await eks.describeCluster({ name: "shop" })).cluster).toMatchObject({
    accessConfig: { authenticationMode: "API" },
    resourcesVpcConfig: { endpointPrivateAccess: true, endpointPublicAccess: true },
  });
  expect(await policiesOf("shop-eu-central-1-node")).toEqual([
    "AmazonEC2ContainerRegistryPullOnly",
    "AmazonEKSWorkerNodePolicy",
  ]);
  expect(await policiesOf("shop-eu-central-1-cni")).toEqual(["AmazonEKS_CNI_Policy"]);
});

test("the network is built during the control plane's wait, and the CNI before any node", async () => {
  account.emulator.setFaults({ delayScale: 0.005 });
  const order: string[] = [];
  await apply(small(), { wait: false, onEvent: (event) => "id" in event && order.push(`${event.type} ${event.id}`) });
  const at = (line: string) => order.indexOf(line);
  expect(at("started create aws.eks-cluster/shop")).toBeLessThan(at("finished create aws.nat-gateway/shop-nat-a"));
  expect(at("started create aws.nat-gateway/shop-nat-a")).toBeLessThan(at("finished create aws.eks-cluster/shop"));
  expect(at("finished create aws.eks-addon/vpc-cni")).toBeGreaterThan(0);
  expect(at("finished create aws.eks-addon/vpc-cni")).toBeLessThan(
    at("started create aws.eks-node-group/shop-pool-general"),
  );
});

test("images follow the system, the architecture and the GPU", async () => {
  const kinds = {
    arm: { machine: "m6g.large" },
    gpu: { machine: "g4dn.xlarge" },
    rocket: { os: "bottlerocket", machine: "g5g.xlarge" },
    windows: { os: "windows", machine: "m5.large" },
  };
  const pools = Object.entries(kinds).flatMap(([name, pool]) => [
    { name, min: 0, max: 1, ...pool },
    { name: `own-${name}`, min: 0, max: 1, managed: false, ...pool },
  ]);
  const file = fileOf({ version: "1.35", region: "us-west-2", pools: [{ name: "general", min: 1 }, ...pools] });
  await build(file);
  await expectSettled(file);
  const { ec2, eks } = clients("us-west-2");
  const chosen = async (name: string) => [
    (await eks.describeNodegroup({ clusterName: "shop", nodegroupName: `shop-pool-${name}` })).nodegroup?.amiType,
    (await ec2.describeImages({ ImageIds: [(await templateOf(`shop-pool-own-${name}`, "us-west-2")).ImageId ?? ""] }))
      .Images?.[0]?.Name,
  ];
  expect(await Promise.all(Object.keys(kinds).map(chosen))).toEqual([
    ["AL2023_ARM_64_STANDARD", expect.stringContaining("al2023-arm64-standard-1.35")],
    ["AL2023_x86_64_NVIDIA", expect.stringContaining("al2023-x86_64-nvidia-1.35")],
    ["BOTTLEROCKET_ARM_64_NVIDIA", expect.stringContaining("k8s-1.35-nvidia-aarch64")],
    ["WINDOWS_CORE_2022_x86_64", expect.stringContaining("2022-English-Core-EKS_Optimized-1.35")],
  ]);
  const { addon } = await eks.describeAddon({ clusterName: "shop", addonName: "vpc-cni" });
  expect(JSON.parse(addon?.configurationValues ?? "")).toEqual({
    enableNetworkPolicy: "true",
    enableWindowsIpam: "true",
  });
  const principalArn = "arn:aws:iam::123456789012:role/slipway/us-west-2/shop/shop-us-west-2-own-windows-node";
  expect((await eks.describeAccessEntry({ clusterName: "shop", principalArn })).accessEntry?.type).toBe("EC2_WINDOWS");
});

test("every field of a pool reaches AWS, and the boundary every role", async () => {
  const { ec2, eks, iam, autoscaling } = clients();
  const PolicyDocument = JSON.stringify({
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Action: "*", Resource: "*" }],
  });
  const permissionsBoundary = (await iam.createPolicy({ PolicyName: "boundary", PolicyDocument })).Policy?.Arn;
  const image = (await ec2.describeImages(where("name", "amazon-eks-node-al2023-x86_64-standard-1.36-*"))).Images?.[0]
    ?.ImageId;
  const pool = {
    ...{ machine: ["m5.large", "m5a.large"], min: 1, max: 4, desired: 2, spot: true, image, diskGiB: 80, maxPods: 110 },
    ...{
      zones: ["eu-central-1b"],
      labels: { tier: "web" },
      taints: ["dedicated=web:PreferNoSchedule"],
      preBootstrap: "echo hello",
    },
  };
  const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBQ1Zm6vS2Vo8qgP0bqH0mC9J1mYq7c5n3y1cX0kq0aB ada@home";
  const file = small({
    aws: { permissionsBoundary },
    access: { ssh: { publicKey } },
    pools: [
      { name: "a", ...pool },
      { name: "b", managed: false, ...pool },
    ],
  });
  await build(file);
  await expectSettled(file);

  const subnet = (await ec2.describeSubnets(where("tag:slipway-resource", "shop-private-b"))).Subnets?.[0]?.SubnetId;
  expect((await eks.describeNodegroup({ clusterName: "shop", nodegroupName: "shop-pool-a" })).nodegroup).toMatchObject({
    ...{
      amiType: "CUSTOM",
      capacityType: "SPOT",
      instanceTypes: pool.machine,
      subnets: [subnet],
      labels: { tier: "web" },
    },
    scalingConfig: { minSize: 1, maxSize: 4, desiredSize: 2 },
    taints: [{ key: "dedicated", value: "web", effect: "PREFER_NO_SCHEDULE" }],
  });
  expect(
    (await autoscaling.describeAutoScalingGroups({ AutoScalingGroupNames: ["shop-pool-b"] })).AutoScalingGroups?.[0],
  ).toMatchObject({
    ...{ MinSize: 1, MaxSize: 4, DesiredCapacity: 2, VPCZoneIdentifier: subnet },
    MixedInstancesPolicy: {
      InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: 0 },
      LaunchTemplate: { Overrides: pool.machine.map((InstanceType) => ({ InstanceType })) },
    },
  });
  const { cluster } = await eks.describeCluster({ name: "shop" });
  for (const name of ["shop-pool-a", "shop-pool-b"]) {
    const template = await templateOf(name);
    expect(template).toMatchObject({
      ImageId: image,
      KeyName: expect.stringMatching(/^shop-ssh-/),
      BlockDeviceMappings: [{ Ebs: { VolumeSize: 80 } }],
    });
    for (const part of ["echo hello", "maxPods: 110", cluster?.endpoint, cluster?.certificateAuthority?.data])
      expect(template.text).toContain(part);
  }
  const { addon } = await eks.describeAddon({ clusterName: "shop", addonName: "vpc-cni" });
  expect(JSON.parse(addon?.configurationValues ?? "")).toEqual({
    enableNetworkPolicy: "true",
    env: { ENABLE_PREFIX_DELEGATION: "true" },
  });
  const { Roles = [] } = await iam.listRoles({ PathPrefix: "/slipway/" });
  const boundaries = Roles.map(
    async ({ RoleName }) => (await iam.getRole({ RoleName })).Role?.PermissionsBoundary?.PermissionsBoundaryArn,
  );
  expect(await Promise.all(boundaries)).toEqual(Array(4).fill(permissionsBoundary));
});

test.each(
  sample(
    [
      ["cn-north-1", "aws-cn"],
      ["us-gov-west-1", "aws-us-gov"],
      ["us-isob-east-1", "aws-iso-b"],
      ["eu-isoe-west-1", "aws-iso-e"],
      ["us-isof-south-1", "aws-iso-f"],
      ["eusc-de-east-1", "aws-eusc"],
    ],
    1,
  ),
)("in %s, everything is in the partition %s", async (region, partition) => {
  const file = fileOf({
    region,
    network: { zones: 2, nat: "none" },
    pools: [{ name: "general", machine: "m5.large", min: 1 }],
  });
  await build(file);
  await expectSettled(file);
  const { ec2, iam } = clients(region);
  const { AttachedPolicies = [] } = await iam.listAttachedRolePolicies({ RoleName: `shop-${region}-node` });
  expect(AttachedPolicies.map(({ PolicyArn }) => PolicyArn?.split(":")[1])).toEqual([partition, partition]);
  expect((await ec2.describeVpcEndpoints(OURS)).VpcEndpoints).toHaveLength(6);
});

test("the isolated story has no way to the internet", async () => {
  const isolated = await story("4-isolated-region");
  await build(fileOf(isolated));
  const made = Object.keys(await account.emulator.inventory(isolated.region));
  expect(made).toContain("ec2.vpc-endpoint");
  expect(made.filter((kind) => /gateway|elastic/.test(kind))).toEqual([]);
  const { cluster } = await clients(isolated.region).eks.describeCluster({ name: "isolated" });
  expect(cluster?.resourcesVpcConfig).toMatchObject({ endpointPublicAccess: false, endpointPrivateAccess: true });
});

test("zones that cannot host EKS are passed over, and the longest names fit", async () => {
  const name = "a-very-long-name-".padEnd(63, "x");
  const file = fileOf({
    name,
    region: "us-east-1",
    network: { zones: 5 },
    pools: [
      { name, min: 1 },
      { name: `${name.slice(1)}y`.replace(/^-/, "b"), managed: false, min: 1 },
    ],
  });
  await build(file);
  await expectSettled(file);
  const { Subnets = [] } = await clients("us-east-1").ec2.describeSubnets(where("tag:slipway-cluster", name));
  expect(Subnets).toHaveLength(10);
  expect(Subnets.map(({ AvailabilityZoneId }) => AvailabilityZoneId)).not.toContain("use1-az3");
});
