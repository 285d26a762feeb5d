import { parseArgs } from "node:util";
import { benchDelays } from "./delays.ts";
import { benchDoctor } from "./doctor.ts";
import { benchLarge } from "./large.ts";
import { benchLocal } from "./local.ts";
import { benchPeer } from "./peer.ts";
import { benchRoll } from "./roll.ts";
import { benchSimulatedRoll } from "./roll-simulated.ts";
import { benchRoundTrips } from "./round-trips.ts";
import { benchScale } from "./scale.ts";
import { CLOUDS } from "./site.ts";
import { benchToken } from "./token.ts";

const BENCHMARKS = {
  peer: benchPeer,
  delays: benchDelays,
  "round-trips": benchRoundTrips,
  scale: benchScale,
  local: benchLocal,
  roll: benchRoll,
  "roll-simulated": benchSimulatedRoll,
  doctor: benchDoctor,
  large: benchLarge,
  token: benchToken,
};

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string" }, target: { type: "string", multiple: true }, alone: { type: "boolean" } },
});
const rounds = values.rounds === undefined ? undefined : Number(values.rounds);
const targets = values.target && CLOUDS.filter((target) => values.target?.includes(target));
if (
  positionals.some((name) => !Object.hasOwn(BENCHMARKS, name)) ||
  targets?.length !== values.target?.length ||
  (rounds !== undefined && !(rounds >= 1))
) {
  const [names, clouds] = [Object.keys(BENCHMARKS).join("|"), CLOUDS.join("|")];
  process.stderr.write(`usage: npm run bench -- [${names}]... [--target ${clouds}]... [--rounds N] [--alone]\n`);
  process.exit(64);
}

for (const [name, bench] of Object.entries(BENCHMARKS)) {
  if (positionals.length === 0 || positionals.includes(name)) await bench({ rounds, targets, alone: values.alone });
}
