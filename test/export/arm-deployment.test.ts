import { expect, test } from "vitest";
import { plan } from "../../src/index.ts";
import {
  CLUSTER,
  EXTRAS,
  FOUR_LINES,
  fileOf,
  GROUP,
  linesOf,
  PRODUCTION,
  useSubscription,
} from "../azure/aks/support.ts";
import { LANDING_ZONE } from "../emulator/azure/index.ts";
import { deploy } from "./support/arm.ts";
import { exported } from "./support/files.ts";

const subscription = await useSubscription();
const { emulator, put, read, pools } = subscription;

/** As the README's command does, whose query gives these three fields of each pool. */
async function exportAndDeploy(fields) {
  const { files, deploy: command } = await exported({ ...FOUR_LINES, ...fields }, "arm");
  const profiles = (await read(CLUSTER)).properties?.agentPoolProfiles ?? [];
  const runningPools = profiles.map(({ name, count, enableAutoScaling }) => ({ name, count, enableAutoScaling }));
  await put(GROUP);
  await deploy(
    emulator,
    GROUP,
    JSON.parse(files["azuredeploy.json"]),
    command.includes("runningPools=") ? { runningPools, keyVaultGroup: "logs", dnsZonesGroup: "logs" } : {},
  );
}

const column = async (field) => Object.values(await pools()).map((pool) => pool[field]);

test("a second deployment upgrades every pool, and leaves the autoscaler's sizes", async () => {
  emulator.assignPolicies(...LANDING_ZONE);
  const scaled = [
    { name: "general", min: 1, max: 5 },
    { name: "web", min: 2, max: 9 },
    { name: "batch", spot: true },
  ];
  await exportAndDeploy({ version: "1.34", pools: scaled });
  expect(await column("count")).toEqual([1, 2, 2]);
  await emulator.plant(`${CLUSTER}/agentPools/general`, { properties: { count: 4 } });
  await emulator.plant(`${CLUSTER}/agentPools/web`, { properties: { count: 7 } });

  const edited = { version: "1.35", pools: [...scaled, { name: "late", min: 3, max: 4 }] };
  await exportAndDeploy(edited);
  expect(await column("orchestratorVersion")).toEqual(Array(4).fill("1.35"));
  expect(await column("count")).toEqual([4, 7, 2, 3]);
  expect(linesOf(await plan(fileOf(edited))).filter((line) => !line.includes("resource-group"))).toEqual([]);
});

test("a pool that starts to scale keeps its nodes", async () => {
  await exportAndDeploy({
    pools: [
      { name: "general", min: 3 },
      { name: "web", min: 5 },
    ],
  });
  await exportAndDeploy({
    pools: [
      { name: "general", min: 1, max: 5 },
      { name: "web", min: 1, max: 9 },
    ],
  });
  expect(await column("count")).toEqual([3, 5]);
});

test("a second deployment leaves kubenet its routes", async () => {
  const fields = { azure: { networkPlugin: "kubenet" } };
  await exportAndDeploy(fields);
  const table = `${GROUP}/providers/Microsoft.Network/routeTables/shop-routes`;
  const routes = [{ name: "aks-general-1-vmss000000", properties: { addressPrefix: "10.244.0.0/24" } }];
  await emulator.plant(table, { properties: { routes } });
  await exportAndDeploy(fields);
  expect((await read(table)).properties.routes).toEqual(routes);
});

test.for([
  ["the story", async () => ({ ...PRODUCTION, name: "shop" })],
  ["the user's own things", () => subscription.allTheirs()],
  ["every other field", () => subscription.usersThings().then(() => EXTRAS)],
])("two deployments leave nothing to plan of a production cluster: %s", async ([, prepare]) => {
  const fields = await prepare();
  await exportAndDeploy(fields);
  await exportAndDeploy(fields);
  expect(linesOf(await plan(fileOf(fields)))).toEqual([]);
});

test("a later deployment does not move a cluster to Cilium unasked", async () => {
  const dataplane = async () => (await read(CLUSTER)).properties.networkProfile.networkDataplane;
  await exportAndDeploy({ network: { policy: false } });
  await exportAndDeploy({});
  expect(await dataplane()).toBe("azure");
  await exportAndDeploy({ network: { policy: true } });
  expect(await dataplane()).toBe("cilium");
});
