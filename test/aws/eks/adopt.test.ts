import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { apply, destroy, importCluster, plan } from "../../../src/index.ts";
import { EVERY_FAULT } from "../../emulator/index.ts";
import { killAfterEachWrite } from "../../support/interruptions.ts";
import { actWith } from "../checks/support.ts";
import {
  build,
  clients,
  expectSettled,
  fileOf,
  linesOf,
  REGION,
  refusal,
  useAccount,
  where,
} from "../support/account.ts";
import { addWayOut, usersNetwork } from "../support/network.ts";
import { addTheirRole } from "../support/roles.ts";

const account = useAccount();
const clusterName = "shop";
const named = { target: "eks", name: clusterName, region: REGION };
const machines = async () => (await account.emulator.inventory(REGION))["ec2.instance"];
const described = async () => (await clients().eks.describeCluster({ name: clusterName })).cluster;
const imported = async () => parse((await importCluster(named)).text);
const adopt = (fields, options) => apply(fileOf(fields), { adopt: true, wait: false, ...options });

/** Its stacks pass these on. Only CloudFormation can set the ones that start with aws:. */
const OF_STACKS = { "alpha.eksctl.io/cluster-name": clusterName, "alpha.eksctl.io/eksctl-version": "0.190.0" };

/** As eksctl's stacks made one before access entries: in public and private subnets, and with no add-on of EKS. */
async function eksctlCluster(more = {}) {
  const { ec2, eks } = clients();
  const { vpcId, subnetIds } = await addWayOut(await usersNetwork());
  const { Subnets } = await ec2.describeSubnets(where("vpc-id", vpcId));
  const { GroupId } = await ec2.createSecurityGroup({ VpcId: vpcId, GroupName: "ControlPlane", Description: "-" });
  const { cluster } = await eks.createCluster({
    name: clusterName,
    version: "1.34",
    roleArn: await addTheirRole("arn:aws:iam::123456789012:role/eksctl-shop-cluster-ServiceRole", "eks"),
    resourcesVpcConfig: { subnetIds: Subnets.map(({ SubnetId }) => SubnetId), securityGroupIds: [GroupId] },
    tags: { ...OF_STACKS, Name: "eksctl-shop-cluster/ControlPlane", "karpenter.sh/discovery": clusterName },
    ...more,
  });
  const nodeRole = await addTheirRole("arn:aws:iam::123456789012:role/eksctl-shop-NodeInstanceRole", "ec2");
  const addGroup = (nodegroupName) =>
    eks.createNodegroup({
      ...{ clusterName, nodegroupName, nodeRole, subnets: subnetIds },
      labels: { "alpha.eksctl.io/nodegroup-name": nodegroupName, "node-role.kubernetes.io/worker": "true" },
      tags: { ...OF_STACKS, "alpha.eksctl.io/nodegroup-name": nodegroupName },
    });
  if (cluster.name === clusterName) await addGroup("ng-1");
  return { vpcId, addGroup, clusterGroup: cluster.resourcesVpcConfig.clusterSecurityGroupId };
}

test("eksctl's cluster keeps aws-auth, its subnets and its own add-ons, however often adoption is killed", async () => {
  const { eks } = clients();
  await eksctlCluster();
  const [before, running] = [await described(), await machines()];
  const { text, findings } = await importCluster(named);
  const fields = parse(text);
  expect(fields.tags).toBeUndefined();
  expect(findings).toContainEqual(
    expect.objectContaining({ rule: "not-imported", path: expect.stringContaining("node-role.kubernetes.io/worker") }),
  );

  const warnings = [];
  const { steps } = await plan(fileOf(fields), { onEvent: ({ finding }) => finding && warnings.push(finding) });
  expect(steps.map(({ action, name, risks }) => `${action} ${name} ${risks}`.trim())).toEqual([
    "protect cluster shop",
    "turn on access entries exposure",
    "adopt node group ng-1, as the pool ng-1",
    "adopt cluster shop",
  ]);
  expect(warnings.map(({ rule }) => rule)).toEqual(expect.arrayContaining(["default-kept", "not-adopted"]));
  const { message, evidence } = warnings.find(({ rule }) => rule === "old-owner");
  expect(message).toMatch(/^eksctl made/);
  expect(evidence.join("\n")).toMatch(/eksctl-shop-nodegroup-ng-1, eksctl-shop-cluster.*"Retain".*delete-stack/s);
  expect(await refusal(adopt(fields, { safeOnly: true }))).toMatchObject({ rule: "not-safe" });

  await writeFile(join(account.folder, "cluster.yaml"), text);
  expect(await killAfterEachWrite(account, "apply", "--adopt", "--no-wait")).toBeGreaterThan(5);
  await expectSettled(fileOf(fields));
  expect(await machines()).toEqual(running);
  expect(await described()).toMatchObject({
    deletionProtection: true,
    accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
    resourcesVpcConfig: before.resourcesVpcConfig,
    tags: before.tags,
  });
  expect((await eks.listAddons({ clusterName })).addons).toEqual([]);
  const { nodegroup } = await eks.describeNodegroup({ clusterName, nodegroupName: "ng-1" });
  expect(nodegroup.labels).toHaveProperty(["node-role.kubernetes.io/worker"]);
  expect(await refusal(importCluster(named))).toMatchObject({ rule: "cannot-adopt" });
}, 600_000);

test("after adoption under every fault, edits bring Slipway's own parts one by one", async () => {
  await eksctlCluster();
  const { protect: _, ...fields } = await imported();
  account.emulator.setFaults(EVERY_FAULT);
  await adopt(fields);
  account.emulator.setFaults({});
  account.emulator.skip(EVERY_FAULT.staleMs);
  await expectSettled(fileOf(fields));
  expect((await described()).deletionProtection).toBe(true);
  const planFor = (more) => plan(fileOf({ ...fields, ...more }));

  expect(await refusal(planFor({ network: { ...fields.network, policy: true } }))).toMatchObject({
    rule: "self-managed-addon",
  });
  expect((await planFor({ addons: ["coredns"] })).changes).toMatchObject([{ name: "coredns", risks: ["disruption"] }]);
  const identities = [{ serviceAccount: "shop/api", policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] }];
  expect(linesOf(await planFor({ identities }))).toContain("create aws.eks-addon eks-pod-identity-agent");
  // The CNI has no role of its own here, so that of a new pool's nodes has its policy.
  expect(linesOf(await planFor({ pools: [...fields.pools, { name: "new" }] })).join()).toContain(
    "AmazonEKS_CNI_Policy",
  );

  const guarded = fileOf({ ...fields, access: { ...fields.access, api: { allow: ["8.8.8.0/24"] } } });
  await build(guarded);
  await expectSettled(guarded);
  const { endpointPrivateAccess, securityGroupIds } = (await described()).resourcesVpcConfig;
  expect([endpointPrivateAccess, securityGroupIds.length]).toEqual([true, 2]);
});

test("a group that is not adopted counts in an upgrade and stops destroy, which leaves eksctl's own groups", async () => {
  const { ec2, eks } = clients();
  const { vpcId: VpcId, addGroup, clusterGroup } = await eksctlCluster();
  const addSecurityGroup = async (GroupName) => {
    const Tags = [{ Key: "kubernetes.io/cluster/shop", Value: "owned" }];
    const TagSpecifications = [{ ResourceType: "security-group", Tags }];
    return (await ec2.createSecurityGroup({ VpcId, GroupName, Description: "-", TagSpecifications })).GroupId;
  };
  const IpPermissions = [{ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId: clusterGroup }] }];
  await ec2.authorizeSecurityGroupIngress({ GroupId: await addSecurityGroup("SharedNode"), IpPermissions });
  await addSecurityGroup("k8s-elb-a1b2");
  const fields = { ...(await imported()), protect: false };
  await addGroup("later");
  const warnings = [];
  await adopt(fields, { onEvent: ({ finding }) => finding && warnings.push(finding) });
  expect(warnings.find(({ rule }) => rule === "left-running").evidence).toEqual(["the node group later"]);
  expect(await refusal(plan(fileOf({ ...fields, version: "1.36" })))).toMatchObject({ rule: "node-group-behind" });

  const start = account.writes().length;
  expect(await refusal(destroy(fileOf(fields)))).toMatchObject({ rule: "left-running" });
  expect(account.writes().slice(start)).toEqual([]);
  await eks.deleteNodegroup({ clusterName, nodegroupName: "later" });
  await destroy(fileOf(fields));
  const { SecurityGroups } = await ec2.describeSecurityGroups(where("vpc-id", VpcId));
  expect(
    SecurityGroups.flatMap(({ GroupId, GroupName }) => (GroupId === clusterGroup ? [] : GroupName)).sort(),
  ).toEqual(["ControlPlane", "SharedNode", "default"]);
});

test("an identity provider is named as left running, and a caller who may not list it can still import", async () => {
  const { eks } = clients();
  await eksctlCluster();
  const oidc = { identityProviderConfigName: "staff", issuerUrl: "https://id.example.com", clientId: "kubectl" };
  await eks.associateIdentityProviderConfig({ clusterName: "shop", oidc });
  const leftOut = async () =>
    (await importCluster(named)).findings.filter(({ path }) => /identity provider/.test(path));
  expect(await leftOut()).toMatchObject([{ rule: "not-imported", path: "the identity provider staff" }]);
  const warnings = [];
  await plan(fileOf(await imported()), { onEvent: ({ finding }) => finding && warnings.push(finding) });
  expect(warnings.find(({ rule }) => rule === "left-running").evidence).toEqual(["the identity provider staff"]);

  const Statement = [{ Effect: "Allow", NotAction: "eks:ListIdentityProviderConfigs", Resource: "*" }];
  await actWith(account.emulator, [{ Version: "2012-10-17", Statement }]);
  expect(await leftOut()).toMatchObject([{ fix: expect.stringContaining("allow eks:ListIdentityProviderConfigs") }]);
});

test("a pool that is behind is adopted at its version", async () => {
  await eksctlCluster();
  await clients().eks.updateClusterVersion({ name: clusterName, version: "1.35" });
  const [fields, running] = [await imported(), await machines()];
  await adopt(fields);
  expect(await machines()).toEqual(running);
  expect((await plan(fileOf({ ...fields, version: "1.35" }))).rolls).toMatchObject([{ pool: "ng-1" }]);
});

test("what cannot be imported is refused with the reason", async () => {
  await eksctlCluster({ name: "shop_" });
  expect(await refusal(importCluster({ ...named, name: "shop_" }))).toMatchObject({ rule: "cannot-adopt" });
  expect(await refusal(importCluster(named))).toMatchObject({ rule: "no-cluster", evidence: ["it has shop_"] });
  expect(await refusal(importCluster({ ...named, target: "ec2" }))).toMatchObject({ rule: "wrong-target" });
  for (const args of [[], ["--target", "eks"], ["eksctl.yaml", "--name", "shop"]]) {
    expect((await account.slipway(["import", ...args])).exitCode).toBe(64);
  }
});
