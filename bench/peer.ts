import { against, seconds, table } from "./measure.ts";
import { atSite, type Choices, CLOUDS, hasPeer, medianUsage, type Site, type Usage } from "./site.ts";

interface Stage {
  name: string;
  slipway: string[];
  tofu: string[];
  /** OpenTofu sleeps between polls, which would hide in a real cloud's waits, so where it polls only CPU time counts. */
  figure: "wall" | "cpu";
  goal: number;
}

/** A cluster's life. A plan of a finished cluster must be empty, or its command fails. */
const LIFE: Stage[] = [
  {
    name: "`check --offline`, `validate`",
    slipway: ["check", "--offline"],
    tofu: ["validate"],
    figure: "wall",
    goal: 20,
  },
  { name: "`plan`, empty account", slipway: ["plan"], tofu: ["plan"], figure: "wall", goal: 5 },
  {
    name: "`apply`",
    slipway: ["apply", "--yes", "--no-wait"],
    tofu: ["apply", "-auto-approve"],
    figure: "cpu",
    goal: 8,
  },
  {
    name: "`plan`, finished cluster",
    slipway: ["plan"],
    tofu: ["plan"],
    figure: "wall",
    goal: 5,
  },
  { name: "`destroy`", slipway: ["destroy", "--yes"], tofu: ["destroy", "-auto-approve"], figure: "cpu", goal: 8 },
];
const MEMORY_GOAL = 5;

async function live(site: Site, tool: "slipway" | "tofu"): Promise<Usage[]> {
  await site.cloud.reset();
  const used: Usage[] = [];
  for (const stage of LIFE) used.push(await site[tool](...stage[tool]));
  return used;
}

function row(name: string, ours: number, theirs: number, show: (value: number) => string, goal: number) {
  const ratio = theirs / ours;
  return [name, show(ours), show(theirs), ...against(`${ratio.toFixed(1)}x`, `${goal}x`, ratio >= goal)];
}

async function compare(site: Site, rounds: number): Promise<void> {
  await site.initTofu();
  // moto loads each service at its first call, and Slipway fills its code cache.
  await live(site, "slipway");
  const lives: { slipway: Usage[]; tofu: Usage[] }[] = [];
  while (lives.length < rounds) lives.push({ slipway: await live(site, "slipway"), tofu: await live(site, "tofu") });

  const stages = LIFE.map((stage, index) => {
    const typical = (tool: "slipway" | "tofu") => medianUsage(lives.flatMap((life) => life[tool][index] ?? []));
    return { ...stage, ours: typical("slipway"), theirs: typical("tofu") };
  });
  const peak = (side: "ours" | "theirs") => Math.max(...stages.map((stage) => stage[side].megabytes));
  table(
    site.target,
    ["Work", "Slipway", "OpenTofu", "Ratio", "Goal", "Requests: Slipway, OpenTofu"],
    [
      ...stages.map(({ name, figure, goal, ours, theirs }) => [
        ...row(figure === "cpu" ? `${name}, CPU` : name, ours[figure], theirs[figure], seconds, goal),
        `${ours.requests}, ${theirs.requests}`,
      ]),
      [...row("Peak memory", peak("ours"), peak("theirs"), (value) => `${value.toFixed(0)} MB`, MEMORY_GOAL), ""],
    ],
  );
}

/** Slipway and OpenTofu in turns, on one emulator without delays. */
export async function benchPeer({ rounds = 1, targets = CLOUDS }: Choices): Promise<void> {
  for (const target of targets.filter(hasPeer)) await atSite(target, (site) => compare(site, rounds));
}
