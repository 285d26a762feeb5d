import fc from "fast-check";
import { expect, test } from "vitest";
import { sample } from "../../support/sampling.ts";
import { randomEdits } from "../../support/walk/random.ts";
import { build, expectSettled, FOUR_LINES, fileOf, useSubscription } from "./support.ts";

const subscription = await useSubscription();
const { emulator } = subscription;

const RUNS = 20;

const changeable = randomEdits("aks", /^(pools(?!\[\]\.version)|tags|protect|addons|identities)/);
// Not those that name what the subscription lacks, nor an identity whose roles its owner would have to give.
const fixed = randomEdits(
  "aks",
  /^(?!pools|tags|protect|addons|identities|region|controlPlane\.role|network\.existing|azure\.(subscription|servicePrincipal\.))/,
);

test("random valid files are built and edited with no call refused and no drift", async () => {
  const chosen = sample([...Array(RUNS).keys()], 4);
  let run = 0;
  const property = fc.asyncProperty(fixed, changeable, changeable, async (base, ...edits) => {
    const written = edits.map((edit) => edit(base(FOUR_LINES)));
    // A cluster that was made without Windows runs Cilium, and so can never get it.
    const [hadWindows, hasWindows] = written.map(({ pools }) => pools.some(({ os }) => os === "windows"));
    fc.pre(hadWindows || !hasWindows);
    // Karpenter cannot join the autoscaler, which any pool with a range has.
    fc.pre(written[0].addons?.includes("karpenter") || !written[1].addons?.includes("karpenter"));
    if (!chosen.includes(run++)) return;
    const files = written.map((fields) => fileOf(fields));
    await emulator.reset();
    await subscription.usersThings();
    await build(files[0]);
    await expectSettled(files[0]);
    await build(files[1]);
    expect(emulator.calls.filter(({ writes, error }) => writes && error)).toEqual([]);
    expect(emulator.schemaViolations()).toEqual([]);
  });
  await fc.assert(property, { seed: 5, numRuns: RUNS, endOnFailure: true });
});
