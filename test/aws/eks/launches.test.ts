import { expect, test } from "vitest";
import { sample } from "../../support/sampling.ts";
import {
  build,
  clients,
  expectSettled,
  QUOTAS_UNREADABLE,
  refusal,
  small,
  useAccount,
  where,
} from "../support/account.ts";

const account = useAccount();

const groups = async () => (await clients().eks.listNodegroups({ clusterName: "shop" })).nodegroups;
const pool = (more: object) => small({ pools: [{ name: "general", min: 2, machine: "m5.large", ...more }] });

test("a group that never came up goes before its successor, which needs its quota", async () => {
  account.emulator.setFaults({ ...QUOTAS_UNREADABLE, quotas: { vcpus: 2 } });
  for (const _ of [1, 2]) await refusal(build(pool({})));
  expect(await groups()).toHaveLength(1);
  account.emulator.setFaults({ quotas: { vcpus: 4 } });
  await build(pool({}));
  await expectSettled(pool({}));
});

test("a working group outlasts any number of failed successors", async () => {
  await build(pool({}));
  account.emulator.setFaults({ ...QUOTAS_UNREADABLE, quotas: { vcpus: 4 } });
  for (const _ of [1, 2]) await refusal(build(pool({ diskGiB: 60 })));
  expect(await groups()).toEqual(["shop-pool-general", expect.any(String)]);
});

test.each(
  sample(
    [
      ["InvalidParameterCombination", "The specified instance type is not eligible for Free Tier.", "paid plan"],
      ["Client.InvalidKMSKey.InvalidState", "The KMS key provided is in an incorrect state.", "that cause"],
    ],
    1,
  ),
)("a managed pool's launch that fails with %s ends the wait before EKS gives up", async (code, message, fix) => {
  const { emulator } = account;
  emulator.setFaults({
    refuse({ action }) {
      if (action === "CreateNodegroup") emulator.setFaults({ delayScale: 10, failing: { launch: { code, message } } });
      return undefined;
    },
  });
  expect(await refusal(build(pool({})))).toMatchObject({
    message: expect.stringContaining(`cannot launch a machine: ${message}`),
    fix: expect.stringContaining(fix),
  });
  emulator.setFaults({});
  await build(pool({ machine: "t3.small" }));
  await expectSettled(pool({ machine: "t3.small" }));
});

test("EKS's copy of a launch template is not ours, even with our tags", async () => {
  await build(small());
  const { ec2 } = clients();
  const tagged = async (key: string) => (await ec2.describeLaunchTemplates(where("tag-key", key))).LaunchTemplates?.[0];
  const [ours, copy] = [await tagged("slipway-resource"), await tagged("eks:nodegroup-name")];
  await ec2.createTags({ Resources: [copy?.LaunchTemplateId ?? ""], Tags: ours?.Tags });
  await expectSettled(small());
});

// The first is AWS's default.
test.each([
  [false, "lowest-price"],
  [true, "price-capacity-optimized"],
])("with spot: %s, the spot strategy is %s", async (spot, strategy) => {
  await build(pool({ managed: false, spot }));
  const [group] = (await clients().autoscaling.describeAutoScalingGroups()).AutoScalingGroups ?? [];
  expect(group?.MixedInstancesPolicy?.InstancesDistribution?.SpotAllocationStrategy).toBe(strategy);
});
