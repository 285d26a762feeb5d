import { expect, vi } from "vitest";
import { IS_FULL, seededDice } from "./sampling.ts";

const THROTTLED = { code: "Throttling", message: "Rate exceeded", status: 400 };

/**
 * Runs the command again and again. Each run gets one write through, and is killed before it hears the reply.
 * So every write in turn is the last of a run, and every state between two writes is the start of one.
 * In a sample, each run first makes some writes undisturbed. Returns how many writes all the runs made.
 * `account.faults` strike as well.
 */
export async function killAfterEachWrite(account, ...args: string[]): Promise<number> {
  const { emulator } = account;
  const dice = seededDice();
  let writes = 0;
  for (let kills = 0; ; kills++) {
    // Strides grow, so that a short command is still killed and a long one is killed only a few times.
    const freeUntil = writes + (IS_FULL ? 0 : Math.floor(dice.roll(args.join()) * 4 * (kills + 1)));
    let admitted: number | undefined;
    const hasFailed = (since: number) =>
      emulator.calls.slice(since).some((call) => call.writes && call.error && call.fault !== "refused");
    emulator.setFaults({
      ...account.faults,
      refuse(call) {
        if (!call.writes || account.isForLock(call) || writes < freeUntil) return undefined;
        if (admitted !== undefined && !hasFailed(admitted)) return THROTTLED;
        admitted = emulator.calls.length;
        return undefined;
      },
    });
    const run = account.slipway([...args, "--yes"]);
    emulator.afterWrite(async (call) => {
      if (!account.isForLock(call) && ++writes > freeUntil && run.kill("SIGKILL")) await run;
    });
    const { signal, exitCode, stderr } = await run;
    if (signal === "SIGKILL" && kills < 200) continue;
    emulator.afterWrite(undefined);
    emulator.setFaults({});
    expect(exitCode, stderr).toBe(0);
    return writes;
  }
}

/** Starts two applies at once. `firstWrite` is an action that the winner has to take. */
export async function expectOneOfTwoToApply(account, firstWrite: string): Promise<void> {
  vi.stubEnv("USER", "ada");
  const runs = [1, 2].map(() => account.slipway(["apply", "--yes", "--no-wait"]));
  // The winner cannot finish before the loser has.
  account.emulator.afterWrite(async ({ action }) => {
    if (action === firstWrite) await Promise.race(runs);
  });
  const results = await Promise.all(runs);
  expect(results.map(({ exitCode }) => exitCode).sort()).toEqual([0, 1]);
  const winner = runs[results.findIndex(({ exitCode }) => exitCode === 0)];
  expect(results.find(({ exitCode }) => exitCode === 1)?.stderr).toMatch(
    new RegExp(`ada on .* holds the lock on this cluster: apply, process ${winner?.pid}`),
  );
}
