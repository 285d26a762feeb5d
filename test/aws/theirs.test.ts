import { KMS } from "@aws-sdk/client-kms";
import { describe, expect, test } from "vitest";
import { destroy, policy } from "../../src/index.ts";
import { EVERY_FAULT } from "../emulator/index.ts";
import { killAfterEachWrite } from "../support/interruptions.ts";
import { sampleTests } from "../support/sampling.ts";
import { actWith, findings } from "./checks/support.ts";
import { settings } from "./ec2/support.ts";
import { build, clients, expectSettled, fileOf, REGION, refusal, useAccount, where } from "./support/account.ts";
import { withTheirs } from "./support/theirs.ts";

// A team that may make no role, key or network still has a cluster.

const account = useAccount();

/** From here on the caller has the file's own policy, which has no such rights. */
async function start(target) {
  const fields = await withTheirs(target);
  const least = await policy(fileOf(fields));
  expect(JSON.stringify(least.policy)).not.toMatch(
    /iam:(Create|Attach|Put)Role|kms:(CreateKey|Tag|Schedule)|ec2:CreateVpc/,
  );
  await actWith(account.emulator, least.parts);
  const before = await account.emulator.inventory(REGION);
  async function expectNoTrace() {
    account.emulator.setFaults({});
    expect(await account.emulator.inventory(REGION)).toEqual(before);
    const { KeyMetadata } = await new KMS({ region: REGION }).describeKey({ KeyId: fields.encryption.disks });
    expect(KeyMetadata.KeyState).toBe("Enabled");
  }
  return { fields, expectNoTrace };
}

describe.each(["eks", "ec2"])("on %s, a cluster with only the user's roles, key and network", (target) => {
  sampleTests(1);

  test("is applied, edited and destroyed under every fault", async () => {
    const { fields, expectNoTrace } = await start(target);
    expect((await findings(fileOf(fields))).filter((line) => line.startsWith("error"))).toEqual([]);
    account.emulator.setFaults(EVERY_FAULT);
    await build(fileOf(fields));
    const edited = { ...fields, tags: { team: "a" }, pools: [...fields.pools, { ...fields.pools[0], name: "more" }] };
    account.emulator.skip(EVERY_FAULT.staleMs);
    await build(fileOf(edited));
    account.emulator.skip(EVERY_FAULT.staleMs);
    await expectSettled(fileOf(edited));

    const { secrets, disks } = fields.encryption;
    const isRefused = (more) => refusal(build(fileOf({ ...edited, ...more })));
    expect(await isRefused({ controlPlane: { ...fields.controlPlane, role: undefined } })).toMatchObject({
      rule: "cannot-change",
      path: "controlPlane.role",
    });
    if (target === "ec2") {
      expect(await isRefused({ encryption: { disks } })).toMatchObject({ path: "encryption.secrets" });
      account.emulator.setFaults({});
      expect((await settings()).keyArn).toBe(secrets);
      const { Volumes } = await clients().ec2.describeVolumes(where("tag:slipway-resource", "shop-etcd-1"));
      expect(Volumes).toMatchObject([{ KmsKeyId: disks }]);
      account.emulator.setFaults(EVERY_FAULT);
    } else {
      account.emulator.setFaults({});
      const { associations } = await clients().eks.listPodIdentityAssociations({ clusterName: "shop" });
      expect(associations.map(({ serviceAccount, ownerArn }) => [serviceAccount, Boolean(ownerArn)]).sort()).toEqual([
        ["api", false],
        ["aws-node", true],
        ["ebs-csi-controller-sa", true],
      ]);
      account.emulator.setFaults(EVERY_FAULT);
    }
    await destroy(fileOf(edited), { deleteVolumes: true });
    await expectNoTrace();
  });

  test("converges when apply and destroy are killed after each write, under every fault", async () => {
    const { fields, expectNoTrace } = await start(target);
    await account.save(fields);
    const faulty = { ...account, faults: EVERY_FAULT };
    await killAfterEachWrite(faulty, "apply", "--no-wait");
    account.emulator.skip(EVERY_FAULT.staleMs);
    await expectSettled(fileOf(fields));
    await killAfterEachWrite(faulty, "destroy", "--delete-volumes");
    await expectNoTrace();
  }, 1_200_000);
});
