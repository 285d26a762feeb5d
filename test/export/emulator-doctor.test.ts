import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { kubeconfigOf } from "../aws/any-cluster/support.ts";
import { closeGroup, meanwhile, serving } from "../aws/doctor/support.ts";
import { clients, REGION, useAccount } from "../aws/support/account.ts";
import { startEndpoint } from "../aws/support/endpoint.ts";
import { standInKubernetes } from "../aws/support/kubernetes.ts";
import { BIN } from "../support/cli.ts";
import { scratch, tofuIn, writeAll } from "./support/tofu.ts";

// OpenTofu makes one cluster, which has none of Slipway's tags. Each test goes on from the one before.

const account = useAccount({ shared: true });
const root = scratch();
const ROLE = "arn:aws:iam::123456789012:role/theirs-nodes";
const ARN = `arn:aws:eks:${REGION}:123456789012:cluster/shop`;
const BY_NAME = ["--target", "eks", "--name", "shop", "--region", REGION];
const BY_CONTEXT = ["--context", "theirs"];

async function launched() {
  const { AutoScalingGroups } = await clients().autoscaling.describeAutoScalingGroups({});
  return AutoScalingGroups.flatMap(({ Instances }) => Instances).map(({ InstanceId: name }) => ({
    name,
    register: () => ({ metadata: { name }, spec: { providerID: `aws:///zone/${name}` } }),
  }));
}
const kubernetes = standInKubernetes({ launched });
const nobodyJoins = () => meanwhile(kubernetes, { hasJoined: () => false });
let [trusted, stopEndpoint] = [{}, () => {}];

/** As `aws eks update-kubeconfig` names it. */
function writeContext(cluster = trusted, env = []) {
  const args = [BIN, "token", "--cluster", "shop", "--region", REGION];
  const exec = { apiVersion: "client.authentication.k8s.io/v1", command: process.execPath, args, env };
  writeFileSync(process.env.KUBECONFIG, JSON.stringify(kubeconfigOf(cluster, { exec }, { clusterName: ARN })));
}

async function findingsOf(flags, env = {}) {
  const { stdout } = await account.slipway(["doctor", "--json", "--read-only", ...flags], env);
  expect(stdout).not.toContain("slipway apply");
  return JSON.parse(stdout).findings;
}
const errorsOf = async (...args) => (await findingsOf(...args)).filter(({ severity }) => severity === "error");

beforeAll(async () => {
  const endpoint = await startEndpoint(kubernetes.serve, (stop) => (stopEndpoint = stop));
  account.emulator.setClusterEndpoint(endpoint);
  trusted = { server: endpoint.url, "certificate-authority-data": btoa(endpoint.certificateAuthority) };
  writeAll(root, { "main.tf": readFileSync(new URL("support/foreign-eks.tf", import.meta.url)) });
  const tofu = tofuIn(root, account.emulator);
  tofu.linkProviders();
  await tofu(["apply", "-auto-approve"]);
});
afterAll(() => stopEndpoint());

test("nodes without an access entry get that cause, by the cluster's name and by its context", async () => {
  nobodyJoins();
  writeContext();
  const start = account.emulator.calls.length;
  for (const flags of [BY_NAME, BY_CONTEXT]) {
    expect(await errorsOf(flags)).toMatchObject([
      {
        rule: "access-entry-missing",
        message: expect.stringContaining("theirs-nodes has no access entry, and there is no ConfigMap aws-auth"),
        fix: expect.stringContaining(`--principal-arn ${ROLE} --type EC2_LINUX`),
      },
    ]);
  }
  expect(account.emulator.calls.slice(start).filter(({ writes }) => writes)).toEqual([]);
});

test("aws-auth may let them in instead, but only into system:nodes", async () => {
  const mapping = (groups) => ({
    "/api/v1/namespaces/kube-system/configmaps/aws-auth": {
      data: { mapRoles: `- rolearn: ${ROLE}\n  groups: [${groups}]` },
    },
  });
  serving(kubernetes, mapping("system:bootstrappers, system:nodes"));
  expect(await errorsOf(BY_NAME)).toEqual([]);
  serving(kubernetes, mapping("system:bootstrappers"));
  expect(await errorsOf(BY_NAME)).toMatchObject([{ message: expect.stringContaining("not put it in system:nodes") }]);
});

test("with the entry it is healthy, and a node on no machine of the account is examined too", async () => {
  await clients().eks.createAccessEntry({ clusterName: "shop", principalArn: ROLE, type: "EC2_LINUX" });
  expect(await errorsOf(BY_CONTEXT)).toEqual([]);
  const conditions = [{ type: "Ready", status: "Unknown", message: "Kubelet stopped posting node status." }];
  meanwhile(kubernetes, { strangers: [{ metadata: { name: "fargate-1" }, spec: {}, status: { conditions } }] });
  expect(await errorsOf(BY_CONTEXT)).toMatchObject([{ message: expect.stringContaining("fargate-1") }]);
});

test("a closed security group is found, also while the API is dead", async () => {
  const { cluster } = await clients().eks.describeCluster({ name: "shop" });
  await closeGroup({ GroupIds: [cluster.resourcesVpcConfig.clusterSecurityGroupId] });
  nobodyJoins();
  expect(await errorsOf(BY_NAME)).toMatchObject([{ rule: "eks-security-group" }]);
  writeContext({ ...trusted, server: "https://127.0.0.1:1" });
  expect((await errorsOf(BY_CONTEXT)).map(({ rule }) => rule)).toEqual(["api-unreachable", "eks-security-group"]);
});

test("a context's own profile is used, and without credentials Kubernetes alone is examined", async () => {
  const withoutKeys = { AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "", AWS_EC2_METADATA_DISABLED: "true" };
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: key } = process.env;
  writeFileSync(
    process.env.AWS_SHARED_CREDENTIALS_FILE,
    `[team]\naws_access_key_id=${id}\naws_secret_access_key=${key}\n`,
  );
  const blindness = async () =>
    (await findingsOf(BY_CONTEXT, withoutKeys)).filter(({ message }) => message.includes("Amazon EKS"));
  writeContext(trusted, [{ name: "AWS_PROFILE", value: "team" }]);
  expect(await blindness()).toEqual([]);
  writeContext(trusted, [
    { name: "AWS_ACCESS_KEY_ID", value: id },
    { name: "AWS_SECRET_ACCESS_KEY", value: key },
  ]);
  expect(await blindness()).toMatchObject([
    { severity: "warning", message: expect.stringContaining("no AWS credentials") },
  ]);
  expect(await errorsOf(BY_CONTEXT, withoutKeys)).toEqual([]);
});

test("a right that is lacking is reported, and so is a name that the account does not have", async () => {
  const denied = { code: "AccessDeniedException", message: "denied", status: 403 };
  account.emulator.setFaults({ refuse: ({ action }) => (action === "ListAddons" ? denied : undefined) });
  onTestFinished(() => account.emulator.setFaults({}));
  expect(await findingsOf(BY_NAME)).toContainEqual(
    expect.objectContaining({ rule: "could-not-look", fix: expect.stringContaining("eks:ListAddons") }),
  );
  expect(await errorsOf(BY_NAME.with(3, "shoop"))).toMatchObject([{ rule: "no-cluster", evidence: ["it has shop"] }]);
});
