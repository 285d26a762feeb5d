import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { DEFAULT_VERSION } from "../../emulator/azure/aks/versions.ts";
import { startAzure } from "../../emulator/azure/index.ts";
import { refreshCatalogue } from "../../support/catalogue.ts";
import { workspace } from "../../support/cli.ts";
import { serveOnLoopback } from "../../support/loopback.ts";
import { inTerminal, SLIPWAY } from "../../support/terminal.ts";

const FILE = { apiVersion: "slipway/v1", name: "shop", target: "aks", region: "westeurope" };

let azure = {};
let space = {};
beforeAll(async () => {
  azure = await startAzure();
  space = workspace({ env: azure.env });
  space.env.SLIPWAY_CACHE = join(space.folder, "cache");
});
afterAll(async () => {
  space.remove();
  await azure.stop();
});

/** Items in the form of the Retail Prices API, with its look-alikes first. The amounts are made up. */
const MACHINE = {
  serviceName: "Virtual Machines",
  armSkuName: "Standard_D4s_v5",
  productName: "Virtual Machines Dsv5 Series",
};
const DISK = { serviceName: "Storage", productName: "Premium SSD Managed Disks", skuName: "P10 LRS" };
const ITEMS = [
  { ...MACHINE, meterName: "D4s v5", retailPrice: 900, priceType: "Reservation" },
  { ...MACHINE, meterName: "D4s v5 Spot", retailPrice: 0.03 },
  { ...MACHINE, meterName: "D4s v5 Low Priority", retailPrice: 0.04 },
  { ...MACHINE, meterName: "D4s v5", productName: "Dsv5 Series Cloud Services", retailPrice: 0.5 },
  { ...MACHINE, meterName: "D4s v5", productName: "Virtual Machines Dsv5 Series Windows", retailPrice: 0.4 },
  { ...MACHINE, meterName: "D4s v5", retailPrice: 0.2 },
  { ...DISK, meterName: "P10 LRS Disk Mount", retailPrice: 1 },
  { ...DISK, meterName: "P10 LRS Disk", retailPrice: 20 },
].map((item) => ({ priceType: "Consumption", armRegionName: "westeurope", ...item }));

function retailPrices(request, response) {
  const url = new URL(request.url, `http://${request.headers.host}`);
  const terms = [...url.searchParams.get("$filter").matchAll(/(\w+) eq '([^']*)'/g)];
  const all = ITEMS.filter((item) => terms.every(([, field, value]) => item[field] === value));
  const next = Number(url.searchParams.get("$skip")) + 2;
  url.searchParams.set("$skip", String(next));
  response.end(JSON.stringify({ Items: all.slice(next - 2, next), NextPageLink: next < all.length ? url.href : null }));
}

const costWith = async (env) =>
  JSON.parse((await space.slipway(["plan", "--json"], { env, reject: true })).stdout).estimate.cost;

test("prices come from the server that the variable names, and the catalogue has what that lacks", async () => {
  space.write({
    ...FILE,
    pools: [
      { name: "a", min: 1, max: 2 },
      { name: "w", os: "windows", min: 1 },
      { name: "s", spot: true, min: 1 },
    ],
  });
  const env = { SLIPWAY_AZURE_PRICES: await serveOnLoopback(retailPrices) };
  const byItem = async () =>
    Object.fromEntries((await costWith(env)).items.map(({ item, monthly }) => [item, monthly?.max]));
  // On a busy machine an answer can miss a plan's deadline.
  await expect.poll(byItem, { timeout: 60_000 }).toMatchObject({
    "pool a: Standard_D4s_v5": 292,
    "pool a: P10 disks": 40,
    "pool w: Standard_D4s_v5": 292,
    "pool s: Standard_D4s_v5": 21.9,
    "load balancer": 18.25,
  });
});

test("with another Resource Manager and no such variable, no price API is asked", async () => {
  const tunnels = [];
  // A request to any other host would end at this proxy.
  const proxy = await serveOnLoopback(
    () => {},
    (request, socket) => tunnels.push(request.url) && socket.destroy(),
  );
  space.write(FILE);
  const proxied = { HTTPS_PROXY: proxy, https_proxy: proxy, NO_PROXY: "127.0.0.1", no_proxy: "127.0.0.1" };
  expect(await costWith(proxied)).toEqual((await space.json("plan", "--offline")).estimate.cost);
  expect(tunnels).toEqual([]);
});

test("a replaced pool names the field that cannot change", async () => {
  space.write({ ...FILE, pools: [{ name: "a", min: 1 }] });
  await space.json("apply", "--yes", "--no-wait");
  space.write({ ...FILE, pools: [{ name: "a", min: 1, machine: "Standard_D8s_v5" }] });
  expect((await space.json("plan")).changes).toMatchObject([
    {
      action: "replace",
      reason: "pools[0].machine cannot change in place",
      edits: [{ field: "vmSize", from: "Standard_D4s_v5", to: "Standard_D8s_v5", replaces: true }],
      disruption: expect.stringContaining("nodes are replaced"),
    },
  ]);
});

test("the catalogue's script reads regions and sizes", async () => {
  const table = await refreshCatalogue(space.folder, ["azure", "westeurope"], azure.env);
  expect(table("azure-regions")).toMatchObject({
    source: "Azure's Locations API",
    rows: { westeurope: "1 2 3", chinanorth3: "1 2 3" },
  });
  expect(table("azure-sizes")).toMatchObject({
    source: "Azure's Resource SKUs API",
    rows: { Standard_D4ps_v5: "4 16384 arm64", Standard_B2s: "2 4096 burstable no-spot" },
  });
});

test("a new cluster's plan names the version that AKS gives it, and a list of it fits a terminal", async () => {
  const own = await startAzure();
  const here = workspace({ env: own.env });
  onTestFinished(() => own.stop().finally(here.remove));
  here.write(FILE);
  expect((await here.slipway(["plan"])).stdout).toContain(`Kubernetes ${DEFAULT_VERSION},`);

  await here.json("apply", "--yes", "--no-wait");
  const { text } = await inTerminal(here, `${SLIPWAY} list --target aks`).ended();
  expect(text).toMatch(/In subscription \S+:\nNAME .*\nshop +aks +ready +\S+ +group shop-rg, westeurope\n/);
});
