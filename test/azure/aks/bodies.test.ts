import fc from "fast-check";
import { expect, test } from "vitest";
import { randomEdits } from "../../support/walk/random.ts";
import { build, expectSettled, FOUR_LINES, fileOf, useSubscription } from "./support.ts";

const subscription = await useSubscription();
const { emulator } = subscription;

const changeable = randomEdits("aks", /^(pools(?!\[\]\.version)|tags|protect|addons|identities)/);
// Not those that name what the subscription lacks.
const fixed = randomEdits(
  "aks",
  /^(?!pools|tags|protect|addons|identities|region|network\.existing|azure\.(subscription|servicePrincipal\.))/,
);

test("random valid files are built and edited with no call refused and no drift", async () => {
  const property = fc.asyncProperty(fixed, changeable, changeable, async (base, ...edits) => {
    const files = edits.map((edit) => fileOf(edit(base(FOUR_LINES))));
    await emulator.reset();
    await subscription.usersThings();
    await build(files[0]);
    await expectSettled(files[0]);
    await build(files[1]);
    expect(emulator.calls.filter(({ writes, error }) => writes && error)).toEqual([]);
    expect(emulator.schemaViolations()).toEqual([]);
  });
  await fc.assert(property, { seed: 5, numRuns: 20, endOnFailure: true });
});
