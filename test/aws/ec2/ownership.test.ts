import { SSMClient } from "@aws-sdk/client-ssm";
import { expect, onTestFinished, test, vi } from "vitest";
import { plan } from "../../../src/index.ts";
import { MINE, ownershipTests, THEIRS } from "../../support/ownership.ts";
import { build, FOUR_LINES, refusal, useAccount } from "../support/account.ts";
import { standInKubeadm } from "./kubeadm.ts";
import { TINY, tiny } from "./support.ts";

const account = useAccount();

ownershipTests(account, { ...FOUR_LINES, ...TINY });

test("plan reads no secret of a cluster that it refuses", async () => {
  const cluster = await standInKubeadm(account.emulator);
  await build(tiny({ id: MINE }));
  await cluster.makeKeys();
  const send = vi.spyOn(SSMClient.prototype, "send");
  onTestFinished(() => send.mockRestore());
  const decrypted = () => send.mock.calls.flatMap(([{ input }]) => (input.WithDecryption ? input.Name : []));

  for (const stranger of [tiny({ id: THEIRS }), tiny()]) {
    expect((await refusal(plan(stranger)))?.rule).toBe("wrong-cluster");
  }
  expect(decrypted()).toEqual([]);
  expect((await plan(tiny({ id: MINE }))).unseen).toEqual([]);
  expect(decrypted().filter((name) => name.endsWith("/keys/kubernetes-ca"))).toHaveLength(1);
});
