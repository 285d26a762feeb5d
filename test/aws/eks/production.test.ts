import { expect, test } from "vitest";
import { EVERY_FAULT } from "../../emulator/index.ts";
import { AUTO_MODE } from "../../support/auto-mode.ts";
import { killAfterEachWrite } from "../../support/interruptions.ts";
import { hasTurn, sample } from "../../support/sampling.ts";
import { build, expectSettled, fileOf, REGION, story, useAccount } from "../support/account.ts";

const account = useAccount();

const FILES = [
  ["the story of production", await story("6-eks-production")],
  ["Auto Mode with Fargate", AUTO_MODE],
];

const counts = async () =>
  Object.entries(await account.emulator.inventory(REGION)).map(([kind, all]) => `${all.length} ${kind}`);

test.runIf(hasTurn("eks", ["eks", "aks"], "production is killed")).each(sample(FILES, 1))(
  "%s, killed after each write and under every fault, has no duplicate and no orphan",
  async (_, fields) => {
    const { emulator } = account;
    await build(fileOf(fields));
    const undisturbed = await counts();
    await emulator.reset();

    const faulty = { ...account, faults: EVERY_FAULT };
    await account.save(fields);
    expect(await killAfterEachWrite(faulty, "apply", "--no-wait")).toBeGreaterThan(30);
    emulator.skip(EVERY_FAULT.staleMs);
    expect(await counts()).toEqual(undisturbed);
    await expectSettled(fileOf(fields));

    expect(await killAfterEachWrite(faulty, "destroy", "--delete-volumes")).toBeGreaterThan(15);
    expect(await counts()).toEqual([]);
  },
  3_600_000,
);
