import { expect, test } from "vitest";
import { apply, destroy, installAddons, plan, policy } from "../../../src/index.ts";
import { sample } from "../../support/sampling.ts";
import { actWith, deniedCalls, findings } from "../checks/support.ts";
import {
  build,
  clients,
  expectSettled,
  linesOf,
  REGION,
  refusal,
  small,
  tagsOf,
  useAccount,
} from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { standInKubernetes } from "../support/kubernetes.ts";
import { withObjects } from "../support/objects.ts";
import { addTheirRole } from "../support/roles.ts";

const account = useAccount();
const clusterName = "shop";
const DEVELOPERS = "arn:aws:iam::210987654321:role/developers";
const SEND = { Effect: "Allow", Action: "sqs:SendMessage", Resource: "arn:aws:sqs:eu-central-1:123456789012:orders" };
const SSM_CORE = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore";

const parsed = (encoded) => JSON.parse(decodeURIComponent(encoded));
const risksOf = async (file) => (await plan(file)).changes.flatMap(({ risks }) => risks);

async function rightsOf(principalArn) {
  const { eks } = clients();
  const { accessEntry } = await eks.describeAccessEntry({ clusterName, principalArn });
  const { associatedAccessPolicies } = await eks.listAssociatedAccessPolicies({ clusterName, principalArn });
  const policies = associatedAccessPolicies.map(
    ({ policyArn, accessScope }) => `${policyArn.split("/").at(-1)} in ${accessScope.namespaces.join() || "all"}`,
  );
  return [...policies, ...accessEntry.kubernetesGroups].sort();
}

test("a user gets just what the file says, widening is a risk, and an administrator can become a user", async () => {
  const fileWith = (access) => small({ access, pools: [{ name: "web", min: 1 }] });
  const as = (...rows) => fileWith({ users: rows.map((row) => ({ principal: DEVELOPERS, ...row })) });
  await build(fileWith({ admins: [DEVELOPERS] }));

  const developers = as({ role: "view" }, { role: "edit", namespaces: ["shop", "till"] }, { groups: ["on-call"] });
  await build(developers);
  expect(await rightsOf(DEVELOPERS)).toEqual([
    "AmazonEKSEditPolicy in shop,till",
    "AmazonEKSViewPolicy in all",
    "on-call",
  ]);
  await expectSettled(developers);

  const narrow = as({ role: "edit", namespaces: ["shop"] });
  expect(await risksOf(narrow)).toEqual([]);
  const entry = { clusterName, principalArn: DEVELOPERS };
  await clients().eks.updateAccessEntry({ ...entry, username: "developer", kubernetesGroups: ["on-call"] });
  await build(narrow);
  expect((await clients().eks.describeAccessEntry(entry)).accessEntry.username).toBe("developer");
  expect(await rightsOf(DEVELOPERS)).toEqual(["AmazonEKSEditPolicy in shop"]);
  expect(await risksOf(as({ role: "edit" }))).toEqual(["exposure"]);
  expect(await risksOf(as({ role: "edit", namespaces: ["shop"], groups: ["ops"] }))).toEqual(["exposure"]);

  await build(fileWith({}));
  await expect(rightsOf(DEVELOPERS)).rejects.toThrow("could not be found");
});

test("with IRSA a role trusts one service account, which names it, all under the least policy", async () => {
  const { emulator } = account;
  const { serve, objects } = withObjects(standInKubernetes().serve);
  emulator.setClusterEndpoint(await startEndpoint(serve));
  const { iam, eks } = clients();
  const identities = [{ serviceAccount: "shop/api", method: "irsa", policies: [SEND, "cert-manager", SSM_CORE] }];
  const file = small({ identities });
  await actWith(emulator, (await policy(file)).parts);
  const before = await emulator.inventory(REGION);
  await apply(file);
  expect(await plan(file)).toMatchObject({ changes: [], steps: [] });

  const issuer = (await eks.describeCluster({ name: clusterName })).cluster.identity.oidc.issuer.slice(8);
  const RoleName = `shop-${REGION}-pod-shop.api`;
  const { Role } = await iam.getRole({ RoleName });
  expect(parsed(Role.AssumeRolePolicyDocument).Statement).toEqual([
    {
      Effect: "Allow",
      Principal: { Federated: `arn:aws:iam::123456789012:oidc-provider/${issuer}` },
      Action: ["sts:AssumeRoleWithWebIdentity"],
      Condition: {
        StringEquals: { [`${issuer}:sub`]: "system:serviceaccount:shop:api", [`${issuer}:aud`]: "sts.amazonaws.com" },
      },
    },
  ]);
  expect((await iam.listRolePolicies({ RoleName })).PolicyNames.sort()).toEqual(["cert-manager", "statements"]);
  expect(parsed((await iam.getRolePolicy({ RoleName, PolicyName: "statements" })).PolicyDocument).Statement).toEqual([
    SEND,
  ]);
  expect(objects.get("/api/v1/namespaces/shop/serviceaccounts/api").metadata.annotations).toMatchObject({
    "eks.amazonaws.com/role-arn": Role.Arn,
  });

  // The provider is found by the cluster's note, although this file does not ask for one.
  await destroy(small());
  expect(deniedCalls(emulator)).toEqual([]);
  expect(await emulator.inventory(REGION)).toEqual(before);
});

test("in a region without Pod Identity an identity takes IRSA, and keeps it when the region catches up", async () => {
  const { emulator } = account;
  const { serve, objects } = withObjects(standInKubernetes().serve);
  emulator.setClusterEndpoint(await startEndpoint(serve));
  emulator.setFaults({ absentAddons: ["eks-pod-identity-agent"] });
  const theirs = await addTheirRole("arn:aws:iam::123456789012:role/platform/jobs", "pods.eks");
  const ofJobs = { serviceAccount: "shop/jobs", method: "irsa", role: theirs };
  const fileWith = (more = {}) =>
    small({ identities: [{ serviceAccount: "shop/api", policies: ["image-builder"], ...more }, ofJobs] });
  expect(await refusal(plan(fileWith({ method: "podIdentity" })))).toMatchObject({ rule: "no-pod-identity" });
  await apply(fileWith());
  expect(await plan(fileWith())).toMatchObject({ changes: [], steps: [] });
  expect((await installAddons(fileWith())).steps).toEqual([]);

  const RoleName = `shop-${REGION}-pod-shop.api`;
  const roleOf = (name) =>
    objects.get(`/api/v1/namespaces/shop/serviceaccounts/${name}`).metadata.annotations["eks.amazonaws.com/role-arn"];
  expect([roleOf("api"), roleOf("jobs")]).toEqual([expect.stringContaining(RoleName), theirs]);
  expect((await clients().iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies).toMatchObject([
    { PolicyName: "AmazonEC2ContainerRegistryPowerUser" },
  ]);

  emulator.setFaults({});
  expect(await findings(fileWith())).toContainEqual(expect.stringMatching(/^warning default-fitted identities/));
  expect(linesOf(await plan(fileWith())).join()).not.toContain("shop.api");
  expect(linesOf(await plan(fileWith({ method: "podIdentity" })))).toContain(`update aws.role ${RoleName}`);
});

test("a provider that someone else made for the cluster is used, and outlives it", async () => {
  const { iam, eks } = clients();
  await build(small({ pools: [] }));
  const Url = (await eks.describeCluster({ name: clusterName })).cluster.identity.oidc.issuer;
  const { OpenIDConnectProviderArn } = await iam.createOpenIDConnectProvider({
    Url,
    ClientIDList: ["sts.amazonaws.com"],
  });
  const file = small({ pools: [], identities: [{ serviceAccount: "shop/api", method: "irsa", policies: [SEND] }] });
  expect(linesOf(await build(file)).map((line) => line.split(" ")[1])).toEqual(["aws.inline-policy", "aws.role"]);
  await expectSettled(file);
  await destroy(file);
  expect((await account.emulator.inventory(REGION))["iam.oidc-provider"]).toEqual([OpenIDConnectProviderArn]);
});

test.each(sample(["eks", "ec2"], 1))("on %s, a pool's policies and tags reach that pool alone", async (target) => {
  const pools = [
    { name: "plain", min: 1 },
    { name: "ops", min: 1, policies: [SSM_CORE, SEND], tags: { team: "ops", shift: "night" } },
  ];
  const file = small({
    target,
    pools,
    tags: { team: "shop" },
    ...(target === "ec2" && { controlPlane: { count: 1 } }),
  });
  await build(file);
  await expectSettled(file);
  const policies = (await account.emulator.inventory(REGION))["iam.role-policy"];
  expect(policies.filter((name) => /SSMManaged|statements/.test(name))).toEqual([
    `shop-${REGION}-node.ops/AmazonSSMManagedInstanceCore`,
    `shop-${REGION}-node.ops/statements`,
  ]);
  const { Reservations } = await clients().ec2.describeInstances({});
  const tags = Reservations.flatMap(({ Instances }) => Instances.map(({ Tags }) => tagsOf(Tags)));
  const of = (pool) => tags.find((each) => each["slipway-group"] === `shop-pool-${pool}`);
  expect([of("ops").team, of("ops").shift, of("plain").team, of("plain").shift]).toEqual([
    "ops",
    "night",
    "shop",
    undefined,
  ]);
});

test("a team that may make no role has a cluster with its own, which stay as they are", async () => {
  const { emulator } = account;
  const [forEks, forNodes] = [
    await addTheirRole("arn:aws:iam::123456789012:role/platform/eks", "eks"),
    await addTheirRole("arn:aws:iam::123456789012:role/platform/nodes", "ec2"),
  ];
  const fileWith = (role, ofNodes = forNodes) =>
    small({ controlPlane: { role }, pools: ["a", "b"].map((name) => ({ name, min: 1, role: ofNodes })) });
  expect((await findings(fileWith(forNodes, `${forNodes}-typo`))).sort()).toEqual([
    expect.stringMatching(/^error role-trust controlPlane.role: eks.amazonaws.com may not/),
    expect.stringMatching(/^error unknown-arn pools\[0\].role/),
    expect.stringMatching(/^error unknown-arn pools\[1\].role/),
  ]);

  const file = fileWith(forEks);
  const { parts } = await policy(file);
  expect(JSON.stringify(parts)).not.toMatch(/iam:(CreateRole|AttachRolePolicy|PutRolePolicy)/);
  await actWith(emulator, parts);
  const before = await emulator.inventory(REGION);
  expect(await findings(file)).toEqual([]);
  await build(file);
  await expectSettled(file);
  expect(await refusal(build(fileWith(undefined)))).toMatchObject({ rule: "cannot-change", path: "controlPlane.role" });
  await destroy(file);
  expect(await emulator.inventory(REGION)).toEqual(before);
});
