// Runs the checks and tests that this machine can, and names the rest. With --full, nothing is sampled.
import { randomInt } from "node:crypto";
import { readdirSync } from "node:fs";
import { execa } from "execa";
import { NEEDS } from "./test-needs.ts";

const CHECKS = ["lint:code", "lint:shell", "typecheck"];
/** Files of test/cluster that only --full runs. */
const SLOWEST = [
  "patching",
  "aks-endpoint",
  "eks-endpoint",
  "ec2-boot",
  "ec2-own-cni",
  "git-install",
  "open-network",
  "rehearsal",
  "three-control-planes",
];
/** The seed picks one of these groups, which take about as long as each other. */
const IN_TURN = [["upgrade"], ["backup", "released"]];

const isFull = process.argv.includes("--full");
const seed = process.env.SLIPWAY_TEST_SEED || String(randomInt(1_000_000));
const say = (line: string) => process.stdout.write(`==> ${line}\n`);

const files = readdirSync("test", { recursive: true })
  .map((path) => `test/${path}`)
  .filter((path) => path.endsWith(".test.ts") && !path.startsWith("test/real/"));
const resting = IN_TURN.filter((_, turn) => turn !== Number(seed) % IN_TURN.length).flat();
const skipped = (isFull ? [] : [...SLOWEST, ...resting]).map((name) => `test/cluster/${name}.test.ts`);
const wanted = [...CHECKS, ...files.filter((path) => !skipped.includes(path))];
const unmet = NEEDS.filter(({ isMet }) => !isMet);
const possible = wanted.filter((part) => !unmet.some(({ of }) => of.test(part)));

const failed: string[] = [];

async function run(name: string, program: string, args: string[]): Promise<void> {
  const env = { SLIPWAY_TEST_SKIP_BUILD: "1", SLIPWAY_TEST_SAMPLE: isFull ? "" : seed };
  // Through a pipe, so that two runs do not redraw the same terminal.
  const output = ["inherit", "pipe"] as const;
  const result = await execa(program, args, { env, reject: false, stdin: "ignore", stdout: output, stderr: output });
  if (result.failed) failed.push(name);
}

async function runTests(name: string, paths: string[]): Promise<void> {
  if (paths.length > 0) await run(name, "vitest", ["run", ...paths]);
}

const tests = possible.filter((part) => !CHECKS.includes(part));
const clusters = tests.filter((path) => path.startsWith("test/cluster/"));
const others = tests.filter((path) => !clusters.includes(path));

async function runChecksAndOthers(): Promise<void> {
  for (const check of CHECKS) if (possible.includes(check)) await run(check, "npm", ["run", "-s", check]);
  await runTests("the tests without containers", others);
}

function saySeed(): void {
  if (isFull) return;
  say(`Sweeps and slow clusters are sampled: SLIPWAY_TEST_SEED=${seed} repeats this sample, and test:full runs all.`);
}

/** A suite by its folder if all of it is among the parts, and otherwise file by file. */
function namesOf(parts: string[]): string {
  const names = parts.map((part) => {
    const suite = `${part.split("/", 2).join("/")}/`;
    const inSuite = wanted.filter((path) => path.startsWith(suite));
    return inSuite.length > 0 && inSuite.every((path) => parts.includes(path)) ? suite : part;
  });
  return [...new Set(names)].join(", ");
}

saySeed();
// Clusters run one at a time and often wait, so other work runs beside them.
await Promise.all([runTests("the tests with containers", clusters), runChecksAndOthers()]);
saySeed();

if (failed.length > 0) say(`Failed: ${failed.join(", ")}`);
for (const step of new Set(unmet.map((need) => need.step))) {
  const parts = wanted.filter((part) => unmet.some((need) => need.step === step && need.of.test(part)));
  if (parts.length > 0) say(`Left out: ${namesOf(parts)}\n    To add that, ${step}.`);
}
const isShortInCi = process.env.CI === "true" && possible.length < wanted.length;
if (isShortInCi) say("Under CI=true, what is left out is a failure.");
if (failed.length > 0 || isShortInCi) process.exitCode = 1;
