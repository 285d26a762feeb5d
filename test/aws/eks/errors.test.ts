import { expect, test } from "vitest";
import { check, destroy, plan } from "../../../src/index.ts";
import { sample } from "../../support/sampling.ts";
import {
  build,
  expectSettled,
  linesOf,
  QUOTAS_UNREADABLE,
  REGION,
  refusal,
  small,
  useAccount,
} from "../support/account.ts";

const account = useAccount();

test("plan and check write nothing, and the plan names the account and the region", async () => {
  await account.save({});
  const planned = await account.slipway(["plan", "--detailed-exitcode"]);
  expect(planned).toMatchObject({
    exitCode: 2,
    stderr: "",
    stdout: expect.stringContaining("account 123456789012, eu-central-1"),
  });
  expect((await account.slipway(["check"])).exitCode).toBe(0);
  expect(account.emulator.calls.filter(({ writes }) => writes)).toEqual([]);
});

test("the offline plan needs no account, and lacks only the caller's access", async () => {
  const offline = linesOf(await plan(small(), { offline: true }));
  expect(account.emulator.calls).toEqual([]);
  expect(offline).toEqual(linesOf(await plan(small())).filter((line) => !line.includes("shop-admin-")));
});

test.each([
  [
    "missing",
    "valid",
    { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined },
    "no AWS credentials were found",
  ],
  ["expired", "expired", {}, "the AWS credentials have expired"],
  ["invalid", "invalid", {}, "AWS does not accept these credentials in eu-central-1"],
] as const)("%s credentials get one clear line", async (_, state, env, line) => {
  await account.save({});
  account.emulator.setCredentials(state);
  const { exitCode, stderr } = await account.slipway(["apply", "--yes"], env);
  expect(exitCode).toBe(1);
  expect(stderr.trim().split("\n")).toEqual([
    expect.stringContaining(line),
    expect.stringMatching(/fix: .*AWS_ACCESS_KEY_ID/),
  ]);
});

test("credentials of another account are refused before any other call", async () => {
  for (const operation of [build, destroy]) {
    expect(await refusal(operation(small({ aws: { account: "111122223333" } })))).toMatchObject({
      rule: "wrong-account",
      path: "aws.account",
    });
  }
  expect(new Set(account.emulator.calls.map(({ action }) => action))).toEqual(new Set(["GetCallerIdentity"]));
});

test("protect is kept in the cloud until it is applied as false", async () => {
  await build(small({ protect: true }));
  expect(await refusal(destroy(small()))).toMatchObject({ rule: "protected" });
  expect(linesOf(await build(small({ protect: false })))).toEqual(["update aws.eks-cluster shop"]);
  await destroy(small());
  expect(await account.emulator.inventory(REGION)).toEqual({});
});

test("a file that names its version does without the list of versions", async () => {
  const denial = { code: "AccessDeniedException", message: "not authorized", status: 403 };
  account.emulator.setFaults({ refuse: ({ action }) => (action === "DescribeClusterVersions" ? denial : undefined) });
  expect(linesOf(await plan(small({ version: "1.35" })))).toContain("create aws.eks-cluster shop");
  expect((await refusal(plan(small())))?.fix).toContain("eks:DescribeClusterVersions");
});

test("a denied call fails at once, naming the resource, the call, AWS's message and the fix", async () => {
  const denial = { code: "AccessDenied", message: "explicit deny in a service control policy", status: 403 };
  account.emulator.setFaults({ refuse: ({ action }) => (action === "CreateRole" ? denial : undefined) });
  expect(await refusal(build(small()))).toMatchObject({
    message: expect.stringMatching(
      /^cannot create aws.role shop-eu-central-1-[\w-]+: iam:CreateRole failed with AccessDenied: explicit deny/,
    ),
    fix: expect.stringContaining("aws.permissionsBoundary"),
  });
  // Once for each of the three roles.
  expect(account.writes().filter(({ action }) => action === "CreateRole")).toHaveLength(3);
});

test.each(
  sample(
    [
      [
        "publicAddresses",
        /aws.elastic-ip shop-nat-a: ec2:AllocateAddress failed with AddressLimitExceeded/,
        /Elastic IP/,
      ],
      ["roles", /iam:CreateRole failed with LimitExceededException/, /Service Quotas/],
      ["networks", /LimitExceeded/, /Service Quotas/],
      ["vcpus", /aws.eks-node-group shop-pool-general: AWS reports: AsgInstanceLaunchFailures/, /Service Quotas/],
    ] as const,
    2,
  ),
)("a spent quota of %s is named, and the next apply continues", async (quota, message, fix) => {
  account.emulator.setFaults({ ...QUOTAS_UNREADABLE, quotas: { [quota]: 0 } });
  expect(await refusal(build(small()))).toMatchObject({
    message: expect.stringMatching(message),
    fix: expect.stringMatching(fix),
  });
  account.emulator.setFaults({});
  await build(small());
  await expectSettled(small());
});

test.each([
  [{ pools: [{ name: "a", machine: "m99.large" }] }, "unknown-machine", "pools[0].machine"],
  [{ pools: [{ name: "a", machine: ["m5.large", "m6g.large"] }] }, "mixed-architectures", "pools[0].machine"],
  [{ pools: [{ name: "a", image: "ami-0abc" }] }, "no-image", "pools[0].image"],
  [{ pools: [{ name: "a", zones: ["eu-central-1z"] }] }, "machine-not-offered", "pools[0].zones[0]"],
  [{ pools: [{ name: "a", securityGroups: ["sg-0abc"] }] }, "unknown-security-group", "pools[0].securityGroups[0]"],
  [{ pools: [{ name: "a" }, { name: "b", os: "windows", maxPods: 20 }] }, "managed-pool", "pools[1].maxPods"],
  [{ network: { zones: ["eu-central-1a", "eu-central-1z"] } }, "zone-unusable", "network.zones[1]"],
  [{ pools: [{ name: "a", machine: ["t3.medium", "t2.medium"], maxPods: 18 }] }, "too-many-pods", "pools[0].maxPods"],
  [{ network: { zones: 5 } }, "too-few-zones", "network.zones"],
  [{ version: "1.50" }, "version-not-offered", "version"],
  [{ access: { ssh: { publicKey: "./no-such-key.pub" } } }, "ssh-key", "access.ssh.publicKey"],
])("check finds %j before anything is made", async (fields, rule, path) => {
  expect((await check(small(fields))).filter(({ severity }) => severity === "error")).toMatchObject([{ rule, path }]);
});
