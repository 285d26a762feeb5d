import { against, BIN, inCheckout, seconds, table } from "./measure.ts";
import { atSite, type Choices, medianUsage, type Site, type Usage } from "./site.ts";

const GOAL = 4;

/** Medians of the commands, which take turns. Each has run once before, and so has what it keeps. */
async function inTurns({ run }: Site, commands: string[][], rounds: number): Promise<Usage[]> {
  const all = commands.map((): Usage[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, command] of commands.entries()) all[index]?.push(await run(command));
  }
  return all.map((each) => medianUsage(each.slice(1)));
}

const token = (...flags: string[]) => [process.execPath, BIN, "token", "--cluster", "bench", ...flags];

/** What each kubectl call waits for, beside the AWS CLI. ec2 gives its last credential again by the same code as aks. */
export async function benchToken({ rounds = 9 }: Choices): Promise<void> {
  const region = ["--region", "us-east-2"];
  const getToken = [inCheckout(".tools/awscli/bin/aws"), "eks", "get-token", "--cluster-name", "bench", ...region];
  const [eks, peer] = await atSite("eks", (site) => inTurns(site, [token(...region), getToken], rounds));
  const [aks] = await atSite("aks", (site) => inTurns(site, [token("--region=westeurope", "--target=aks")], rounds));
  const row = (name: string, { cpu, wall, requests }: Usage) => {
    const ratio = (peer as Usage).cpu / cpu;
    return [name, seconds(cpu), seconds(wall), requests, ...against(`${ratio.toFixed(1)}x`, `${GOAL}x`, ratio >= GOAL)];
  };
  table(
    "The token for kubectl",
    ["Command", "CPU", "Time", "Requests", "Ratio of CPU", "Goal"],
    [
      [...row("`aws eks get-token`", peer as Usage).slice(0, 4), "", ""],
      row("`slipway token` on eks", eks as Usage),
      row("`slipway token` on aks, from its cache", aks as Usage),
    ],
  );
}
