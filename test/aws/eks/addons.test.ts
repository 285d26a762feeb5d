import { expect, test } from "vitest";
import { destroy } from "../../../src/index.ts";
import { sample } from "../../support/sampling.ts";
import { build, clients, expectSettled, linesOf, REGION, refusal, small, useAccount } from "../support/account.ts";

const account = useAccount();

const clusterName = "shop";

test("a CNI that was deleted and left its association is made again, though the association lingers", async () => {
  await build(small());
  const { eks } = clients();
  await eks.deleteAddon({ clusterName, addonName: "vpc-cni", preserve: true });
  expect((await eks.listPodIdentityAssociations({ clusterName })).associations).toHaveLength(1);

  const lingering = [{ code: "InvalidParameterException", message: "Pod Identity association already exists" }];
  account.emulator.setFaults({ refuse: ({ action }) => (action === "CreateAddon" ? lingering.pop() : undefined) });
  expect(linesOf(await build(small()))).toEqual(["create aws.eks-addon vpc-cni"]);
  await expectSettled(small());
});

test("an add-on whose update failed is updated again", async () => {
  await build(small());
  account.emulator.setFaults({ failing: { addonUpdate: { code: "AdmissionRequestDenied", message: "by a webhook" } } });
  await clients().eks.updateAddon({ clusterName, addonName: "vpc-cni" });
  expect((await refusal(build(small())))?.message).toContain("by a webhook");
  account.emulator.setFaults({});
  expect(linesOf(await build(small()))).toEqual(["update aws.eks-addon vpc-cni"]);
  await expectSettled(small());
});

test.each(sample(["DeleteAddon", "DeleteNodegroup", "DeleteCluster"], 1))(
  "%s is not sent to what is being deleted",
  async (call) => {
    const { emulator } = account;
    await build(small());
    const stop = new AbortController();
    // Only the delete in question is slow, until the next run has begun to wait for it.
    emulator.setFaults({
      refuse({ action }) {
        if (action === call) emulator.setFaults({ delayScale: 1 });
        return undefined;
      },
    });
    emulator.afterWrite(({ action }) => void (action === call && stop.abort(new Error("stopped"))));
    await expect(destroy(small(), { signal: stop.signal })).rejects.toThrow("stopped");
    emulator.setFaults({});

    await destroy(small(), {
      onEvent(event) {
        const isWaiting = event.type === "progress" && event.detail.endsWith("DELETING");
        if (isWaiting) setTimeout(() => emulator.skip(200_000), 500);
      },
    });
    expect(account.writes().filter(({ action }) => action === call)).toHaveLength(call === "DeleteAddon" ? 4 : 1);
    expect(await emulator.inventory(REGION)).toEqual({});
  },
);
