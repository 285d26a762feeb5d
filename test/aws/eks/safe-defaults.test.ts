import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { expect, test } from "vitest";
import { destroy, plan, policy } from "../../../src/index.ts";
import { actWith, findings } from "../checks/support.ts";
import { build, clients, expectSettled, linesOf, REGION, refusal, small, useAccount } from "../support/account.ts";
import { addTheirKey } from "../support/roles.ts";

const account = useAccount();

const logGroupName = "/aws/eks/shop/cluster";
const logs = () => new CloudWatchLogs({ region: REGION });
const retentions = async () => (await logs().describeLogGroups({})).logGroups.map((each) => each.retentionInDays);
const described = async () => (await clients().eks.describeCluster({ name: "shop" })).cluster;
const logTypes = async () => (await described()).logging.clusterLogging.find(({ enabled }) => enabled)?.types ?? [];

async function cniSettings() {
  const { addon } = await clients().eks.describeAddon({ clusterName: "shop", addonName: "vpc-cni" });
  return JSON.parse(addon.configurationValues);
}

async function template(pool = "web") {
  const request = { LaunchTemplateName: `shop-pool-${pool}`, Versions: ["$Latest"] };
  return (await clients().ec2.describeLaunchTemplateVersions(request)).LaunchTemplateVersions[0].LaunchTemplateData;
}
const hops = async (pool?) => (await template(pool)).MetadataOptions.HttpPutResponseHopLimit;

const withPool = (pool = {}, more = {}) => small({ pools: [{ name: "web", min: 1, ...pool }], ...more });
const risksOf = async (file) =>
  (await plan(file)).changes.flatMap(({ kind, risks }) => risks.map((risk) => `${risk} ${kind}`));

test("a new cluster logs and enforces NetworkPolicy, to loosen either is a risk, and its logs outlive it", async () => {
  const first = withPool({}, { id: "first" });
  await actWith(account.emulator, (await policy(first)).parts);
  await build(first);
  expect(await logTypes()).toEqual(["audit", "authenticator"]);
  expect(await retentions()).toEqual([30]);
  expect(await cniSettings()).toEqual({ enableNetworkPolicy: "true" });
  expect(await findings(first)).toEqual([]);

  const edited = (more) => withPool({}, { id: "first", ...more });
  expect(
    await risksOf(edited({ logs: { types: ["api"], retentionDays: 7 }, network: { zones: 2, policy: false } })),
  ).toEqual(expect.arrayContaining(["exposure aws.eks-cluster", "deletion aws.log-group", "exposure aws.eks-addon"]));
  const longer = edited({ logs: { types: ["api", "audit", "authenticator"], retentionDays: 365 } });
  expect(await risksOf(longer)).toEqual([]);
  await build(longer);
  // Silence shortens nothing, and logs that end leave their group.
  await expectSettled(first);
  await build(edited({ logs: { types: [] } }));
  expect([await logTypes(), await retentions()]).toEqual([[], [365]]);
  await build(longer);

  const kept = { kind: "aws.log-group", name: logGroupName };
  expect((await destroy(first)).kept.all).toEqual([kept]);
  const second = (more = {}) => withPool({}, { id: "second", ...more });
  expect((await destroy(second(), { deleteVolumes: true })).changes).toEqual([]);
  expect(await risksOf(second({ logs: { retentionDays: 30 } }))).toEqual(["deletion aws.log-group"]);
  await build(second());
  await expectSettled(second());
  expect(await retentions()).toEqual([365]);

  await destroy(second());
  expect((await destroy(second(), { deleteVolumes: true })).changes).toMatchObject([{ action: "delete", ...kept }]);
  expect(await retentions()).toEqual([]);
});

test("a running cluster whose file is silent keeps what it has, also through new nodes, and is told the lines", async () => {
  await build(withPool({ podsUseNodeRole: true }, { logs: { types: [] }, network: { zones: 2, policy: false } }));
  await expectSettled(withPool());
  expect(await findings(withPool())).toEqual([
    expect.stringMatching(/^warning default-kept logs.types/),
    expect.stringMatching(/^warning default-kept network.policy/),
    expect.stringMatching(/^warning default-kept pools\[0\].podsUseNodeRole/),
  ]);

  await build(
    small({
      pools: [
        { name: "renamed", min: 1, diskGiB: 60 },
        { name: "new", machine: "m5.large", min: 1 },
      ],
    }),
  );
  expect([await hops("renamed"), await hops("new")]).toEqual([2, 1]);
  await build(withPool({ diskGiB: 70 }));
  expect(await hops()).toBe(2);

  const taken = withPool(
    { diskGiB: 70, podsUseNodeRole: false },
    { logs: { retentionDays: 30 }, network: { zones: 2, policy: true } },
  );
  expect(linesOf(await plan(taken))).toContain("replace aws.eks-node-group shop-pool-web");
  await build(taken);
  expect([await hops(), await logTypes(), await retentions()]).toEqual([1, ["audit", "authenticator"], [30]]);
  expect(await cniSettings()).toEqual({ enableNetworkPolicy: "true" });
  expect(await risksOf(withPool({ diskGiB: 70, podsUseNodeRole: true }))).toContain("exposure aws.launch-template");
});

test("someone else's log group is written to and never changed, and credentials without logs still make a cluster", async () => {
  await logs().createLogGroup({ logGroupName });
  const file = small({ pools: [] });
  expect(await findings(file)).toEqual([expect.stringMatching(/^warning log-group .* for ever/)]);
  expect(linesOf(await plan(file)).join()).not.toContain("log-group");
  await destroy(file, { deleteVolumes: true });
  expect(await retentions()).toEqual([undefined]);

  const denied = { code: "AccessDeniedException", message: "not authorized", status: 400 };
  account.emulator.setFaults({ refuse: ({ service }) => (service === "logs" ? denied : undefined) });
  expect(await findings(file)).toEqual([expect.stringMatching(/^warning log-group .* may not read/)]);
  await build(file);
  expect(await logTypes()).toContain("audit");
  await destroy(file, { deleteVolumes: true });
});

test("keys of the user's own are added to a running cluster, and the one for secrets is for good", async () => {
  const [key, closed] = [await addTheirKey(), await addTheirKey(["kms:Decrypt", "kms:GenerateDataKey*"])];
  const withKeys = (encryption) => withPool({}, { encryption });
  await build(withPool());
  expect(await findings(withKeys({ disks: closed, secrets: `${key.slice(0, -4)}0000` }))).toEqual([
    expect.stringMatching(/^error disk-key encryption.disks: .* Auto Scaling may not use/),
    expect.stringMatching(/^error secrets-key encryption.secrets: this key does not exist/),
  ]);

  const diskKey = async () => (await template()).BlockDeviceMappings[0].Ebs.KmsKeyId;
  await build(withKeys({ secrets: key, disks: key }));
  expect([(await described()).encryptionConfig[0].provider.keyArn, await diskKey()]).toEqual([key, key]);
  expect(await refusal(build(withKeys({ secrets: closed })))).toMatchObject({ rule: "cannot-change" });
  expect(await findings(withPool())).toEqual([expect.stringMatching(/^warning key-kept/)]);
  await build(withPool());
  expect(await diskKey()).toBeUndefined();
});
