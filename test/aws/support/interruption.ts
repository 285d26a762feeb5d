import { expect, test } from "vitest";
import { destroy } from "../../../src/index.ts";
import type { CallName } from "../../emulator/calls.ts";
import { expectOneOfTwoToApply, killAfterEachWrite } from "../../support/interruptions.ts";
import { hasTurn, sample } from "../../support/sampling.ts";
import { build, expectSettled, type Fields, fileOf, REGION, refusal, type useAccount } from "./account.ts";

/**
 * What any target on AWS has to survive. `whole` has one of every kind. Runs are stopped after the writes that
 * `isStop` picks: by default all but the lock's.
 */
export function interruptionTests(
  account: ReturnType<typeof useAccount>,
  whole: Fields,
  { prepare = async () => {}, isStop = (call: CallName) => !account.isForLock(call) } = {},
) {
  const stops = () => account.emulator.calls.filter((call) => call.writes && isStop(call));
  const counts = async () =>
    Object.fromEntries(
      Object.entries(await account.emulator.inventory(REGION)).map(([kind, all]) => [kind, all.length]),
    );

  /** Starts from an account with only what the file expects, and returns its counts. */
  async function afresh() {
    await account.emulator.reset();
    await prepare();
    return counts();
  }

  let known: ReturnType<typeof measure> | undefined;
  /** The counts and the number of stops of an apply that nothing disturbs. */
  function undisturbed() {
    known ??= measure();
    return known;
  }

  async function measure() {
    await afresh();
    const before = stops().length;
    await build(fileOf(whole));
    return { made: await counts(), writes: stops().length - before };
  }

  const killAfterEachStop = (...args: string[]) =>
    killAfterEachWrite({ ...account, isForLock: (call) => !isStop(call) }, ...args);

  async function stopAfterWrite(nth: number): Promise<void> {
    const { emulator } = account;
    const before = stops().length;
    emulator.afterWrite(() => {
      if (stops().length - before < nth) return;
      emulator.setFaults({ refuse: ({ service }) => (service === "ssm" ? undefined : { code: "Gone", message: "" }) });
    });
    await refusal(build(fileOf(whole)));
    emulator.afterWrite(undefined);
    emulator.setFaults({});
  }

  test("apply and destroy, killed after each write in turn, converge with no duplicate and no orphan", async () => {
    const { made, writes } = await undisturbed();
    const empty = await afresh();

    await account.save(whole);
    expect(await killAfterEachStop("apply", "--no-wait")).toBe(writes);
    expect(await counts()).toEqual(made);
    await expectSettled(fileOf(whole));

    expect(await killAfterEachStop("destroy")).toBeGreaterThan(writes / 2);
    expect(await counts()).toEqual(empty);
  }, 1_200_000);

  test("whichever write an apply stops after, destroy removes all that it left", async () => {
    const { writes } = await undisturbed();
    const everyWrite = Array.from({ length: writes - 1 }, (_, index) => index + 1);
    for (const nth of sample(everyWrite, 3)) {
      const empty = await afresh();
      await stopAfterWrite(nth);
      await destroy(fileOf(whole));
      expect(await counts(), `after write ${nth}`).toEqual(empty);
    }
  }, 1_200_000);

  test("when the first reply to every kind of write is lost and reads lag, the same apply removes the duplicates", async () => {
    const { made } = await undisturbed();
    const empty = await afresh();
    const { emulator } = account;

    const isFirst = ({ action }: { action: string }) =>
      !emulator.calls.some((call) => call.action === action && call.fault);
    let vpcs = 0;
    const missedOnce = (action: string) => action === "CreateVpc" && ++vpcs === 1;
    emulator.setFaults({ lostReplies: 1, only: isFirst, staleMs: 600, missedOnce });
    await build(fileOf(whole));
    expect(vpcs).toBeGreaterThan(1);
    expect(await counts()).toEqual(made);
    await destroy(fileOf(whole));
    expect(await counts()).toEqual(empty);
  });

  test("of two applies at once, one works and the other says who holds the lock, even when lists lag", async (context) => {
    context.skip(!hasTurn(whole.target ?? "eks", ["eks", "ec2"], "two at once"));
    const { made } = await undisturbed();
    await afresh();
    const { emulator } = account;
    await account.save(whole);
    emulator.setFaults({ staleMs: 1000 });
    await expectOneOfTwoToApply(account, "CreateVpc");
    expect(await counts()).toEqual(made);
  });

  return { counts };
}
