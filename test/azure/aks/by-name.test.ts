import { expect, test } from "vitest";
import { destroy, list } from "../../../src/index.ts";
import { build, fileOf, refusal, refusing, SCOPE, useSubscription } from "./support.ts";

const subscription = await useSubscription();
const listed = async (where = {}) =>
  (await list({ target: "aks", ...where })).clusters.map((each) => `${each.name} ${each.state} ${each.resourceGroup}`);

test("clusters are listed, and destroyed by name in whichever group and region they are", async () => {
  await subscription.put(`${SCOPE}/resourceGroups/theirs`);
  await build(fileOf({ id: "first-id", region: "northeurope", azure: { resourceGroup: "team" } }));
  await build(fileOf({ protect: true }));
  expect(await listed()).toEqual(["shop ready shop-rg", "shop ready team"]);
  expect(await listed({ region: "northeurope" })).toEqual(["shop ready team"]);

  const shop = { name: "shop", target: "aks" };
  expect(await refusal(destroy(shop))).toMatchObject({ rule: "ambiguous-cluster" });
  expect(await refusal(destroy({ ...shop, resourceGroup: "shop-rg" }))).toMatchObject({ rule: "protected" });
  const gone = await subscription.slipway([
    "destroy",
    "--name",
    "shop",
    "--target",
    "aks",
    "--region",
    "northeurope",
    "-y",
  ]);
  expect(gone.stdout).toContain("Cluster shop is gone");
  expect(await listed()).toEqual(["shop ready shop-rg"]);
});

test("a cluster that got no further than its group is listed, and can be destroyed", async () => {
  subscription.emulator.setFaults(refusing(/^PUT managedClusters$/));
  await refusal(build(fileOf()));
  expect(await listed()).toEqual(["shop incomplete shop-rg"]);
  await destroy({ name: "shop", target: "aks" });
  expect(await listed()).toEqual([]);
});
