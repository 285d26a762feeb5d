import { expect, test } from "vitest";
import { ACCOUNT, DELAYS } from "../../emulator/index.ts";
import {
  aws,
  createCluster,
  createRole,
  createTemplate,
  emulator,
  imageId,
  REGION,
  refusal,
  resetBeforeEach,
} from "./support.ts";

resetBeforeEach();

const { eks, autoscaling, ec2 } = aws;
const name = "shop";
const clusterName = name;

test("a cluster takes nine minutes, then hands out the endpoint that the test chose", async () => {
  const { request } = await createCluster({ name: "first" });
  emulator.setFaults({ delayScale: 1 });
  emulator.setClusterEndpoint({ url: "https://127.0.0.1:6443", certificateAuthority: "PEM" });
  await eks.createCluster({ ...request, name });
  expect((await eks.describeCluster({ name })).cluster).toMatchObject({ status: "CREATING", certificateAuthority: {} });
  expect(await refusal(eks.createAddon({ clusterName, addonName: "vpc-cni" }))).toMatch(/not in ACTIVE/);
  emulator.skip(DELAYS.createCluster * 1000);
  const { cluster } = await eks.describeCluster({ name });
  expect(cluster).toMatchObject({
    status: "ACTIVE",
    endpoint: "https://127.0.0.1:6443",
    certificateAuthority: { data: btoa("PEM") },
  });
  expect(() => emulator.setClusterEndpoint({ url: "https://example.com" })).toThrow(/loopback/);
});

test("a cluster's request is checked", async () => {
  const { request, pool, subnetIds } = await createCluster();
  const other = (changes: object) => refusal(eks.createCluster({ ...request, name: "other", ...changes }));
  expect(await other({ name })).toMatch(/^ResourceInUseException/);
  expect(await other({ version: "1.20" })).toMatch(/unsupported Kubernetes version/);
  expect(await other({ roleArn: pool.nodeRole })).toMatch(/Role could not be assumed/);
  expect(await other({ resourcesVpcConfig: { subnetIds: subnetIds.slice(1) } })).toMatch(/two different AZs/);
  expect(await other({ kubernetesNetworkConfig: { serviceIpv4Cidr: "10.0.128.0/20" } })).toMatch(/overlaps/);
});

test("updates come one kind a call, one at a time and one minor a step", async () => {
  await createCluster({ version: "1.34" });
  await eks.listClusters({});
  emulator.setFaults({ delayScale: 1 });
  const access = { resourcesVpcConfig: { endpointPrivateAccess: true } };
  const logging = { logging: { clusterLogging: [{ enabled: true, types: ["api" as const] }] } };
  expect(await refusal(eks.updateClusterConfig({ name, ...access, ...logging }))).toMatch(/Only one type of update/);
  expect(await refusal(eks.updateClusterVersion({ name, version: "1.36" }))).toMatch(/minor version/);
  const updateId = (await eks.updateClusterConfig({ name, ...access })).update?.id;
  expect(await refusal(eks.updateClusterConfig({ name, ...logging }))).toMatch(/^ResourceInUseException/);
  emulator.skip(DELAYS.updateClusterConfig * 1000);
  expect((await eks.describeUpdate({ name, updateId })).update?.status).toBe("Successful");
  expect((await eks.listUpdates({ name })).updateIds).toEqual([updateId]);
  expect((await eks.describeCluster({ name })).cluster?.resourcesVpcConfig?.endpointPrivateAccess).toBe(true);
});

test("access entries need the API mode, and the creator's role has one", async () => {
  emulator.setCaller(`arn:aws:sts::${ACCOUNT}:assumed-role/admin/ann`);
  const { pool } = await createCluster({ accessConfig: undefined });
  expect(await refusal(eks.listAccessEntries({ clusterName }))).toMatch(/authentication mode/);
  await eks.updateClusterConfig({ name, accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" } });
  expect((await eks.listAccessEntries({ clusterName })).accessEntries).toEqual([`arn:aws:iam::${ACCOUNT}:role/admin`]);
  const entry = { clusterName, principalArn: pool.nodeRole };
  await eks.createAccessEntry({ ...entry, type: "EC2_LINUX" });
  const policyArn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";
  expect(await refusal(eks.associateAccessPolicy({ ...entry, policyArn, accessScope: { type: "cluster" } }))).toMatch(
    /STANDARD/,
  );
  expect(await refusal(eks.createAccessEntry({ clusterName, principalArn: `${pool.nodeRole}x` }))).toMatch(
    /invalid principal/,
  );
});

test("a node group fails without a CNI, and CoreDNS is degraded without nodes", async () => {
  const { pool } = await createCluster({ bootstrapSelfManagedAddons: false });
  const dns = { clusterName, addonName: "coredns" };
  await eks.createAddon(dns);
  await eks.createNodegroup(pool);
  expect((await eks.describeNodegroup(pool)).nodegroup).toMatchObject({
    status: "CREATE_FAILED",
    health: { issues: [{ code: "NodeCreationFailure" }] },
  });
  expect((await eks.describeAddon(dns)).addon?.status).toBe("DEGRADED");
  await eks.deleteNodegroup(pool);
  await eks.createAddon({ clusterName, addonName: "vpc-cni" });
  await eks.createNodegroup(pool);
  expect((await eks.describeNodegroup(pool)).nodegroup?.status).toBe("ACTIVE");
  expect((await eks.describeAddon(dns)).addon?.status).toBe("ACTIVE");
});

test("a node group follows its Auto Scaling group, its template and the cluster's version", async () => {
  const { pool } = await createCluster();
  const id = await createTemplate({ MetadataOptions: { HttpTokens: "required" } });
  await eks.createNodegroup({
    ...pool,
    launchTemplate: { id },
    labels: { a: "1" },
    amiType: "BOTTLEROCKET_ARM_64",
    instanceTypes: ["m7g.large"],
  });
  const AutoScalingGroupName = (await eks.describeNodegroup(pool)).nodegroup?.resources?.autoScalingGroups?.[0]?.name;
  await autoscaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 1 });
  await eks.updateNodegroupConfig({
    ...pool,
    labels: { addOrUpdateLabels: { b: "2" }, removeLabels: ["a"] },
    scalingConfig: { maxSize: 5 },
  });
  await ec2.createLaunchTemplateVersion({ LaunchTemplateId: id, LaunchTemplateData: { EbsOptimized: true } });
  await eks.updateClusterVersion({ name, version: "1.36" });
  await eks.updateNodegroupVersion({ ...pool, launchTemplate: { id, version: "2" } });
  const { nodegroup } = await eks.describeNodegroup(pool);
  expect(nodegroup).toMatchObject({
    status: "ACTIVE",
    version: "1.36",
    launchTemplate: { version: "2" },
    scalingConfig: { desiredSize: 1, maxSize: 5 },
  });
  expect(nodegroup?.labels).toEqual({ b: "2" });
  expect((await eks.listAccessEntries({ clusterName })).accessEntries).toContain(pool.nodeRole);
});

test("a node group's launch template obeys EKS's rules", async () => {
  const { pool } = await createCluster();
  let count = 0;
  const using = async (data: object, changes = {}) =>
    refusal(
      eks.createNodegroup({ ...pool, launchTemplate: { id: await createTemplate(data, `try${count++}`) }, ...changes }),
    );
  expect(await using({ IamInstanceProfile: { Name: "x" } })).toMatch(/instance profile/);
  expect(await using({ UserData: btoa("#!/bin/sh") })).toMatch(/MIME/);
  expect(await using({ EbsOptimized: true }, { diskSize: 50 })).toMatch(/Disk size/);
  expect(await using({ ImageId: await imageId() }, { version: "1.35" })).toMatch(/custom AMIs/);
  expect(await using({ InstanceType: "m7g.large" })).toMatch(/not a valid instance type/);
});

test("Pod Identity wants a role that trusts pods, once for each service account", async () => {
  const { pool } = await createCluster();
  const request = { clusterName, namespace: "shop", serviceAccount: "api", tags: { a: "1" } };
  expect(await refusal(eks.createPodIdentityAssociation({ ...request, roleArn: pool.nodeRole }))).toMatch(
    /Trust policy/,
  );
  const roleArn = await createRole("api", "pods.eks.amazonaws.com");
  const resourceArn = (await eks.createPodIdentityAssociation({ ...request, roleArn })).association?.associationArn;
  expect(await refusal(eks.createPodIdentityAssociation({ ...request, roleArn }))).toMatch(/^ResourceInUseException/);
  await eks.tagResource({ resourceArn, tags: { b: "2" } });
  await eks.untagResource({ resourceArn, tagKeys: ["a"] });
  expect((await eks.listTagsForResource({ resourceArn })).tags).toEqual({ b: "2" });
});

test("deleting the node group and then the cluster removes all that EKS made", async () => {
  const { pool, SubnetId } = await createCluster();
  await eks.createNodegroup(pool);
  expect(await refusal(eks.deleteCluster({ name }))).toMatch(/nodegroups attached/);
  expect(await refusal(aws.iam.deleteRole({ RoleName: "node" }))).toMatch(/^DeleteConflict/);
  await eks.deleteNodegroup(pool);
  expect(await refusal(ec2.deleteSubnet({ SubnetId }))).toMatch(/^DependencyViolation/);
  await eks.deleteCluster({ name });
  expect(Object.keys(await emulator.inventory(REGION))).toEqual(["ec2.vpc", "ec2.subnet", "iam.role"]);
});
