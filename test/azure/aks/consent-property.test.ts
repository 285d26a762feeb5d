import { expect, test } from "vitest";
import { dice, expectOnlyAgreedRisks, withOutages } from "../../support/consent-property.ts";
import { CLOUDS, hasTurn } from "../../support/sampling.ts";
import { CLUSTER, FOUR_LINES, useSubscription } from "./support.ts";

const account = await useSubscription();

test("nothing is disrupted, deleted or opened that the agreed plan lacked", { timeout: 600_000 }, async ({ skip }) => {
  skip(!hasTurn("aks", CLOUDS, "consent"));
  const kubernetes = await account.withKubernetes(withOutages);
  async function cloud() {
    const { tags, properties } = await account.read(CLUSTER);
    const pools = (await account.read(`${CLUSTER}/agentPools`)).value;
    const machines = await Promise.all(pools.map(async ({ id }) => (await account.read(`${id}/machines`)).value));
    const ranges = properties.apiServerAccessProfile?.authorizedIPRanges ?? [];
    return {
      machines: machines.flat().map(({ name }) => name),
      allowed: ranges.length > 0 ? ranges : ["0.0.0.0/0"],
      isProtected: tags["slipway-protect"] === "true",
    };
  }
  const seen = await expectOnlyAgreedRisks({ account, base: FOUR_LINES, kubernetes, cloud, ...dice(14, 16) });
  expect([...seen]).toEqual(expect.arrayContaining(["disruption", "done"]));
});
