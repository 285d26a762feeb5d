import type { Call } from "../test/emulator/calls.ts";
import { against, table } from "./measure.ts";
import { namesIn, roundsOf } from "./rounds.ts";
import { fileOf } from "./scale.ts";
import { atSite, type Choices, CLOUDS, type Site } from "./site.ts";

const POOLS = 10;
const GOAL = 4;
const HOLD_MS = 1000;

async function measureAt(site: Site): Promise<void> {
  await site.write({ ...fileOf(site.target, POOLS), id: "7kq2m9xw4d" });
  const measured: { work: string; rounds: Call[][] }[] = [];
  async function measure(state: string) {
    // moto loads each service at its first call, which would end a round early, and the prices are fetched once a day.
    await site.slipway("check");
    await site.slipway("plan");
    for (const command of ["check", "plan"]) {
      const rounds = await roundsOf(site.cloud, HOLD_MS, () => site.slipway(command));
      measured.push({ work: `\`${command}\`, ${state}`, rounds });
    }
  }
  await measure("empty account");
  await site.slipway("apply", "--yes", "--no-wait");
  await measure("finished cluster");
  table(
    `${site.target}: calls that follow one another, with ${POOLS} pools`,
    ["Work", "Round trips", "Goal", "Calls", "Each round's calls"],
    measured.map(({ work, rounds }) => [
      work,
      ...against(`${rounds.length}`, `${GOAL}`, rounds.length <= GOAL),
      rounds.flat().length,
      rounds.map((round, index) => `(${index + 1}) ${namesIn(round)}`).join("<br>"),
    ]),
  );
}

/** How many round trips `check` and `plan` wait for, which decides their time where the cloud is far away. */
export async function benchRoundTrips({ targets = CLOUDS }: Choices): Promise<void> {
  for (const target of targets) await atSite(target, measureAt);
}
