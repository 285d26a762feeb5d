import { groupBy } from "../src/core/util/collections.ts";
import type { Call } from "../test/emulator/calls.ts";
import type { Controls } from "../test/emulator/controls.ts";

/**
 * The calls of `work`, by round trip. Replies are held until no call has been answered for `holdMs`, and then all go
 * out together. The number of rounds is the longest chain of calls. A hold that is too short can only count more.
 */
export async function roundsOf(cloud: Controls, holdMs: number, work: () => Promise<unknown>): Promise<Call[][]> {
  const rounds: Call[][] = [];
  let held: { call: Call; release(): void }[] = [];
  let timer: NodeJS.Timeout | undefined;
  function releaseAll() {
    rounds.push(held.map(({ call }) => call));
    for (const { release } of held) release();
    held = [];
  }
  cloud.beforeReply(
    (call) =>
      new Promise((release) => {
        held.push({ call, release });
        clearTimeout(timer);
        timer = setTimeout(releaseAll, holdMs);
      }),
  );
  await work();
  cloud.beforeReply(undefined);
  return rounds;
}

export const namesIn = (round: Call[]): string =>
  [...groupBy(round, ({ service, action }) => `${service}:${action}`)]
    .map(([name, { length }]) => (length > 1 ? `${name} ×${length}` : name))
    .join(", ");
