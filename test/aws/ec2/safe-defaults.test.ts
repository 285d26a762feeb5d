import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { expect, test } from "vitest";
import { apply, destroy, plan } from "../../../src/index.ts";
import { findings } from "../checks/support.ts";
import { build, clients, expectSettled, REGION, useAccount } from "../support/account.ts";
import { standInKubeadm } from "./kubeadm.ts";
import { machines, tiny } from "./support.ts";

const account = useAccount();

const retentions = async () =>
  (await new CloudWatchLogs({ region: REGION }).describeLogGroups({})).logGroups.map((each) => each.retentionInDays);
const controlPlane = async () => (await machines("control-plane"))[0].InstanceId;
const warnings = async (file) => (await findings(file)).filter((line) => line.includes("default-kept"));

test("a new cluster has a log group, whose retention changes without new machines, and which outlives it", async () => {
  const cluster = await standInKubeadm(account.emulator);
  await build(tiny());
  await cluster.makeKeys();
  expect([await retentions(), await warnings(tiny())]).toEqual([[30], []]);
  await expectSettled(tiny({ logs: { types: ["audit"] }, network: { zones: 1, policy: true } }));

  const first = await controlPlane();
  await apply(tiny({ logs: { retentionDays: 365 } }));
  expect([await retentions(), await controlPlane()]).toEqual([[365], first]);
  await expectSettled(tiny());
  expect((await destroy(tiny())).kept.all).toEqual([{ kind: "aws.log-group", name: "/slipway/shop/audit" }]);
});

test("a cluster without a record keeps what it has, is told the lines, and logs on new control planes", async () => {
  const cluster = await standInKubeadm(account.emulator);
  await build(tiny({ logs: { types: [] }, network: { zones: 1, policy: false } }));
  await cluster.makeKeys();
  await expectSettled(tiny());
  expect([await retentions(), await warnings(tiny())]).toEqual([[], []]);

  // As the earlier release left its volumes.
  const { ec2 } = clients();
  const Resources = (await ec2.describeVolumes()).Volumes.map(({ VolumeId }) => VolumeId);
  await ec2.deleteTags({ Resources, Tags: [{ Key: "slipway-security" }] });
  expect(await warnings(tiny())).toEqual([
    expect.stringMatching(/^warning default-kept logs.types/),
    expect.stringMatching(/^warning default-kept network.policy/),
  ]);
  expect((await plan(tiny())).changes.map(({ kind }) => kind)).not.toContain("aws.log-group");

  const first = await controlPlane();
  await apply(tiny({ logs: { types: ["audit"] }, network: { zones: 1, policy: false } }));
  expect(await controlPlane()).not.toBe(first);
  expect([await retentions(), await warnings(tiny())]).toEqual([[30], []]);
  expect(await plan(tiny())).toMatchObject({ changes: [], steps: [] });
});
