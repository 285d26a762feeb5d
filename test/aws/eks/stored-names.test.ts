import { expect, test } from "vitest";
import { build, clients, small, useAccount } from "../support/account.ts";

useAccount();

// A change here would make a newer Slipway replace the nodes of running clusters, or lose track of their tags.
test("what a pool stores in AWS stays the same", async () => {
  const pool = {
    name: "web",
    min: 1,
    machine: "m5.large",
    preBootstrap: "true",
    maxPods: 20,
    podsUseNodeRole: true,
    zones: ["eu-central-1a"],
  };
  await build(small({ tags: { team: "payments" }, pools: [pool] }));
  const { nodegroup } = await clients().eks.describeNodegroup({ clusterName: "shop", nodegroupName: "shop-pool-web" });
  expect(nodegroup?.tags).toMatchInlineSnapshot(`
    {
      "slipway-choice": "AL2023_x86_64_STANDARD /dev/xvda 29 eu-central-1a",
      "slipway-cluster": "shop",
      "slipway-keys": "7c579",
      "slipway-node-settings": "71e27fd10d@1.36",
      "slipway-resource": "shop-pool-web",
      "slipway-tags": "05952 b790b ca8b2",
      "slipway-target": "eks",
      "team": "payments",
    }
  `);
});
