import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { apply, check, destroy, isEmpty, plan } from "../../src/index.ts";
import { clients, fileOf, linesOf, REGION, refusal, small, useAccount } from "../aws/support/account.ts";
import { startEndpoint } from "../aws/support/endpoint.ts";
import { standInKubernetes } from "../aws/support/kubernetes.ts";
import { addWayOut, usersNetwork } from "../aws/support/network.ts";
import { addTheirKey } from "../aws/support/roles.ts";
import { scratch, tofuIn, writeAll } from "./support/tofu.ts";

// OpenTofu makes one cluster, which is imported and adopted. Each test goes on from the one before.

const account = useAccount({ shared: true });
const root = scratch();
const kubernetes = standInKubernetes();
const clusterName = "shop";
const role = (name) => `arn:aws:iam::123456789012:role/theirs-${name}`;
const person = (name) => `arn:aws:iam::210987654321:role/${name}`;
const inventory = () => account.emulator.inventory(REGION);
const machines = async () => (await inventory())["ec2.instance"];
const withPool = (name, edit) => ({
  ...fields,
  pools: fields.pools.map((pool) => (pool.name === name ? { ...pool, ...edit } : pool)),
});
let [fields, network, tofu, before, stopEndpoint] = [];

async function access() {
  const { eks } = clients();
  const { accessEntries } = await eks.listAccessEntries({ clusterName });
  const rightsOf = async (principalArn) => [
    principalArn,
    (await eks.listAssociatedAccessPolicies({ clusterName, principalArn })).associatedAccessPolicies,
  ];
  return Object.fromEntries(await Promise.all(accessEntries.map(rightsOf)));
}

beforeAll(async () => {
  account.emulator.setClusterEndpoint(await startEndpoint(kubernetes.serve, (stop) => (stopEndpoint = stop)));
  network = await addWayOut(await usersNetwork());
  const variables = { vpc_id: network.vpcId, subnet_ids: network.subnetIds, key_arn: await addTheirKey() };
  writeAll(root, {
    "main.tf": readFileSync(new URL("support/running-eks.tf", import.meta.url)),
    "terraform.tfvars.json": JSON.stringify(variables),
  });
  tofu = tofuIn(root, account.emulator);
  tofu.linkProviders();
  await tofu(["apply", "-auto-approve"]);
  before = await inventory();
}, 300_000);
afterAll(() => stopEndpoint());

test("import writes a file that passes check, says what it lacks, and writes nothing in the cloud", async () => {
  const start = account.emulator.calls.length;
  const run = await account.slipway(["import", "--target", "eks", "--name", "shop", "--region", REGION, "--json"]);
  expect(run.exitCode, run.stdout).toBe(0);
  expect(account.emulator.calls.slice(start).filter(({ writes }) => writes)).toEqual([]);
  const { text, findings } = JSON.parse(run.stdout);
  expect(readFileSync(join(account.folder, "cluster.yaml"), "utf8")).toBe(text);
  fields = parse(text);
  expect(fields).toMatchObject({
    version: "1.35",
    protect: true,
    logs: { types: ["api"] },
    encryption: { secrets: expect.stringContaining(":key/") },
    network: { existing: { vpcId: network.vpcId } },
    controlPlane: { role: role("cluster") },
    access: { admins: [person("ada")], users: [{ principal: person("bob"), role: "view", namespaces: ["shop"] }] },
    identities: [{ serviceAccount: "shop/api", role: role("api") }],
  });
  expect(fields.tags).toEqual({ team: "payments" });
  expect(fields.addons).toContainEqual({ name: "vpc-cni", values: { env: { WARM_IP_TARGET: "2" } } });
  expect(fields.pools).toEqual([
    {
      ...{ name: "jobs", machine: expect.arrayContaining(["m6i.large", "m5.large"]), min: 1, spot: true, diskGiB: 20 },
      ...{ subnets: [network.subnetIds[0]], taints: ["jobs:NoExecute"], role: role("nodes") },
    },
    {
      ...{ name: "web", machine: "m6i.large", min: 1, max: 4, diskGiB: 80, labels: { tier: "web" }, maxPods: 25 },
      ...{ role: role("nodes"), podsUseNodeRole: true, securityGroups: [expect.stringMatching(/^sg-/)] },
      preBootstrap: expect.stringMatching(/^#!\/bin\/bash\necho "\$\{HOSTNAME\}" >\/etc\/motd\n$/),
      aws: { launchTemplate: { BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { Throughput: 250 } }] } },
    },
  ]);
  expect(findings.flatMap(({ rule, path }) => (rule === "import-choice" ? [] : path))).toEqual([
    `the access entry of ${person("eve")}`,
    expect.stringContaining("the user data (spec.containerd) of the node group Web_"),
  ]);
  expect((await check(fileOf(fields), { offline: true })).filter(({ severity }) => severity === "error")).toEqual([]);
});

test("without --adopt, with another file, or with an edit that would move pods, nothing is changed", async () => {
  const start = account.writes().length;
  const fix = expect.stringMatching(/`slipway import --target eks --name shop --region eu-central-1`.*--adopt/);
  expect(await refusal(apply(fileOf(fields)))).toMatchObject({ rule: "not-adopted", fix });
  expect(await refusal(apply(small(), { adopt: true }))).toMatchObject({ rule: "name-clash", fix });
  const edits = [
    withPool("web", { machine: "m6i.xlarge" }),
    withPool("web", { max: 1 }),
    withPool("web", { ingress: [{ port: 80, from: ["10.0.0.0/8"] }] }),
    { ...fields, version: "1.36" },
    { ...fields, addons: [...fields.addons, "kube-proxy"] },
  ];
  for (const edited of edits) {
    expect(await refusal(apply(fileOf(edited), { adopt: true }))).toMatchObject({ rule: "adoption-disrupts" });
  }
  expect(await refusal(apply(fileOf(fields), { adopt: true, confirm: () => false }))).toMatchObject({
    rule: "declined",
  });
  expect((await destroy(fileOf(fields), { deleteVolumes: true })).changes).toEqual([]);
  expect(account.writes().slice(start)).toEqual([]);
});

test("adoption is the plan, moves no pod, takes no access away, and leaves an empty plan", async () => {
  const { eks } = clients();
  const [rights, start, warnings] = [await access(), account.writes().length, []];
  const planned = await plan(fileOf(fields), { onEvent: ({ finding }) => finding && warnings.push(finding) });
  expect([...planned.changes, ...planned.steps].flatMap(({ risks }) => risks)).toEqual([]);
  const done = await apply(fileOf(fields), { adopt: true, plan: planned });
  expect(done.steps.at(-1)).toMatchObject({ action: "adopt", name: "cluster shop" });

  expect(await machines()).toEqual(before["ec2.instance"]);
  expect(kubernetes.drained).toEqual([]);
  expect(await access()).toMatchObject(rights);
  const actions = account
    .writes()
    .slice(start)
    .map(({ action }) => action);
  expect(actions.filter((action) => /^(Delete|Untag|Disassociate|Terminate)|Addon|Role/.test(action))).toEqual([]);
  expect((await eks.describeCluster({ name: clusterName })).cluster).toMatchObject({
    deletionProtection: true,
    accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
    resourcesVpcConfig: { endpointPrivateAccess: false, securityGroupIds: [] },
  });
  const next = await plan(fileOf(fields));
  expect(isEmpty(next), linesOf(next).join("\n")).toBe(true);

  // The blocks that it prints make OpenTofu forget, and delete nothing.
  const { message, evidence } = warnings.find(({ rule }) => rule === "old-owner");
  expect(message).toContain("its tag ManagedBy");
  const hcl = readFileSync(join(root, "main.tf"), "utf8");
  const removed = evidence.join("\n").match(/^removed \{\n.*\n.*\n\}$/gm);
  const letGo = (_, type, name) => removed.find((block) => block.includes(`${type}.`)).replace("NAME", name);
  writeAll(root, { "main.tf": hcl.replace(/^resource "(aws_eks_\w+)" "(\w+)" \{.*?^\}/gms, letGo) });
  expect((await tofu(["apply", "-auto-approve"])).stdout).toContain("0 destroyed");
  expect((await tofu(["state", "list"])).stdout).not.toContain("aws_eks_");
});

test("a pool is replaced by the ordinary roll, and keeps its groups, role, hops and size", async () => {
  const { ec2, eks } = clients();
  fields = withPool("web", { machine: "m6i.xlarge" });
  const { rolls } = await apply(fileOf(fields));
  expect(rolls).toMatchObject([{ pool: "web", from: 2, to: 2 }]);
  expect(kubernetes.drained).toHaveLength(2);
  const { nodegroups } = await eks.listNodegroups({ clusterName });
  expect(nodegroups).toEqual(["jobs", expect.stringMatching(/^shop-pool-web/)]);
  const { nodegroup } = await eks.describeNodegroup({ clusterName, nodegroupName: nodegroups[1] });
  expect(nodegroup).toMatchObject({
    nodeRole: role("nodes"),
    labels: { tier: "web" },
    scalingConfig: { desiredSize: 2 },
  });
  const { id, version } = nodegroup.launchTemplate;
  const { LaunchTemplateVersions } = await ec2.describeLaunchTemplateVersions({
    LaunchTemplateId: id,
    Versions: [version],
  });
  expect(LaunchTemplateVersions[0].LaunchTemplateData).toMatchObject({
    SecurityGroupIds: expect.arrayContaining(fields.pools[1].securityGroups),
    MetadataOptions: { HttpPutResponseHopLimit: 2 },
  });
  const { clusterSecurityGroupId } = (await eks.describeCluster({ name: clusterName })).cluster.resourcesVpcConfig;
  expect(LaunchTemplateVersions[0].LaunchTemplateData.SecurityGroupIds).not.toContain(clusterSecurityGroupId);
  expect(isEmpty(await plan(fileOf(fields)))).toBe(true);
});

test("it is upgraded, and its self-managed kube-proxy stays so", async () => {
  const { eks } = clients();
  const warnings = [];
  fields = { ...fields, version: "1.36" };
  await apply(fileOf(fields), { onEvent: ({ finding }) => finding && warnings.push(finding.rule) });
  expect(warnings).toEqual(expect.arrayContaining(["self-managed-addon", "adopted-pool-replaced"]));
  for (const nodegroupName of (await eks.listNodegroups({ clusterName })).nodegroups) {
    expect((await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup.version).toBe("1.36");
  }
  expect((await eks.listAddons({ clusterName })).addons.sort()).toEqual(["aws-ebs-csi-driver", "coredns", "vpc-cni"]);
  expect(isEmpty(await plan(fileOf(fields)))).toBe(true);
});

test("destroy needs protect lifted, and leaves the network, groups, template, roles and key", async () => {
  expect(await refusal(destroy(fileOf(fields)))).toMatchObject({ rule: "protected" });
  const file = fileOf({ ...fields, protect: false });
  await apply(file);
  await destroy(file, { deleteVolumes: true });
  expect((await clients().eks.listClusters({})).clusters).toEqual([]);
  const after = await inventory();
  for (const kind of Object.keys(before).filter((each) => /vpc|subnet|gateway|route|role|key|log/.test(each))) {
    expect(after[kind], kind).toEqual(before[kind]);
  }
  // OpenTofu misses nothing of what it still has.
  await tofu(["plan", "-detailed-exitcode"]);
});
