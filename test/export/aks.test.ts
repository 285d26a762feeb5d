import { join } from "node:path";
import { expect, test } from "vitest";
import { exportCluster, installAddons, plan } from "../../src/index.ts";
import { withObjects } from "../aws/support/objects.ts";
import {
  build,
  CLUSTER,
  EXTRAS,
  fileOf,
  linesOf,
  POOL,
  PRODUCTION,
  SECRET,
  STORY,
  useSubscription,
} from "../azure/aks/support.ts";
import { WORKSPACE } from "../emulator/azure/index.ts";
import { IS_FULL, sample } from "../support/sampling.ts";
import { cloudFor } from "./support/azurerm.ts";
import { guardsTripped, liftGuard } from "./support/guard.ts";
import { scratch, tofuIn, writeAll } from "./support/tofu.ts";

const subscription = await useSubscription();
const root = scratch();

const EVERYTHING = {
  tags: { team: "a" },
  azure: { logAnalyticsWorkspace: WORKSPACE },
  pools: [
    { name: "general", min: 1, max: 3 },
    { name: "batch", spot: true },
    { name: "web", os: "azurelinux", maxPods: 60, taints: ["a=b:NoSchedule"] },
  ],
  identities: [{ serviceAccount: "shop/api", policies: ["Reader"] }],
};

async function tofuFor(name, file, options = {}) {
  const output = join(root, name);
  await exportCluster(file, { format: "terraform", output, ...options });
  writeAll(output, {
    "terraform.tfvars.json": JSON.stringify({ client_secret: SECRET, windows_password: "A-long-enough-Secret-1" }),
  });
  const tofu = tofuIn(output, await cloudFor(subscription.emulator, output));
  tofu.linkProviders();
  return tofu;
}

test("tofu apply builds the aks cluster that Slipway would, and guards it", async () => {
  const file = fileOf(EVERYTHING);
  const tofu = await tofuFor("new", file);
  await tofu(["apply", "-auto-approve"]);
  expect(linesOf(await plan(file))).toEqual([]);
  const pool = await subscription.read(POOL);
  const upgradeSettings = { maxSurge: "33%", drainTimeoutInMinutes: 45 };
  await subscription.put(POOL, { location: undefined, properties: { ...pool.properties, upgradeSettings } });
  const cluster = await subscription.read(CLUSTER);
  const addonProfiles = { ...cluster.properties.addonProfiles, azurepolicy: { enabled: true } };
  await subscription.put(CLUSTER, { ...cluster, properties: { ...cluster.properties, addonProfiles } });
  expect((await tofu(["plan"])).all).toContain("No changes.");

  const [output, guard] = [join(root, "new"), "azurerm_kubernetes_cluster.main"];
  const edit = (more) => exportCluster(fileOf({ ...EVERYTHING, ...more }), { format: "terraform", output });
  expect(await guardsTripped(tofu, "-destroy")).toContain(guard);
  await liftGuard(await edit({ protect: true }), output);
  expect(await guardsTripped(tofu, "-destroy")).toEqual([guard]);
  await liftGuard(await edit({}), output);
  expect(await guardsTripped(tofu, "-destroy")).toEqual([]);

  const [first, batch, web] = EVERYTHING.pools;
  const renamed = { pools: [{ ...first, name: "main" }, batch, web] };
  const edits = [
    [renamed, guard],
    [
      {
        pools: [
          { name: "other", mode: "system" },
          { ...first, mode: "system" },
        ],
      },
      guard,
    ],
    [{ azure: { ...EVERYTHING.azure, resourceGroup: "other" } }, "azurerm_virtual_network.network"],
    [{ network: { cidr: "10.77.0.0/16" } }, "terraform_data.guard"],
  ];
  for (const [more, tripped] of sample(edits, 1)) {
    await edit(more);
    expect(await guardsTripped(tofu), JSON.stringify(more)).toContain(tripped);
  }

  // The README's way to rename the first pool.
  await subscription.put(`${CLUSTER}/agentPools/main`, { location: undefined, properties: pool.properties });
  await subscription.emulator.arm("DELETE", POOL);
  await edit(renamed);
  expect((await tofu(["plan"])).all).toMatch(/ 0 to destroy/);
});

const PRODUCTIONS = [
  ["story", async () => PRODUCTION],
  ["theirs", () => subscription.allTheirs()],
  ["extras", () => subscription.usersThings().then(() => EXTRAS)],
];

test.for(sample(PRODUCTIONS, 1))(
  "tofu apply leaves nothing to plan of a production cluster: %s",
  async ([name, prepare]) => {
    const file = fileOf(await prepare());
    const tofu = await tofuFor(`production-${name}`, file);
    const groups = name === "extras" ? ["-var=key_vault_group=logs", "-var=dns_zones_group=logs"] : [];
    await tofu(["apply", "-auto-approve", ...groups]);
    expect(linesOf(await plan(file))).toEqual([]);
    expect((await tofu(["plan", ...groups])).all).toContain("No changes.");
  },
);

test.runIf(IS_FULL)("a second tofu apply upgrades every pool, and leaves the autoscaler's sizes", async () => {
  const pools = (min) => [
    { name: "general", min, max: 5 },
    { name: "web", min, max: 9 },
    { name: "batch", spot: true },
  ];
  const tofu = await tofuFor("second", fileOf({ version: "1.34", pools: pools(1) }));
  await tofu(["apply", "-auto-approve"]);
  for (const name of ["general", "web"])
    await subscription.emulator.plant(`${CLUSTER}/agentPools/${name}`, { properties: { count: 4 } });
  const edited = fileOf({ version: "1.35", pools: pools(2), tags: { team: "b" } });
  await exportCluster(edited, { format: "terraform", output: join(root, "second") });
  await tofu(["apply", "-auto-approve"]);
  const upgraded = (count) => ({ count, orchestratorVersion: "1.35" });
  expect(await subscription.pools()).toMatchObject({ general: upgraded(4), web: upgraded(4), batch: upgraded(2) });
  expect((await tofu(["plan"])).all).toContain("No changes.");
});

test.for(
  sample(
    Object.entries({
      windows: { ...EVERYTHING, pools: [...EVERYTHING.pools, { name: "win", os: "windows" }] },
      story: STORY,
    }),
    1,
  ),
)("--import takes a running aks cluster over without rebuilding it (%#)", async ([name, fields]) => {
  const file = fileOf(fields);
  await build(file);
  const { all } = await (await tofuFor(name, file, { import: true }))(["plan"]);
  expect(all).toMatch(/Plan: \d+ to import, 0 to add, \d+ to change, 0 to destroy/);
  // The provider changes these in place, by giving the cluster new nodes.
  expect(all).not.toMatch(/^ +[-+~] (client_secret|admin_password|vm_size|os_\w+|max_pods|zones|fips_enabled) /m);
});

test("`addons` finishes a cluster that another engine manages, and changes nothing in the cloud", async () => {
  const { objects } = await subscription.withKubernetes(withObjects);
  await build(fileOf());
  const cluster = await subscription.read(CLUSTER);
  await subscription.put(CLUSTER, { ...cluster, tags: { ...cluster.tags, "slipway-managed-by": "arm" } });
  writeAll(subscription.folder, { "extras.yaml": "{ apiVersion: v1, kind: ConfigMap, metadata: { name: extras } }" });
  const before = subscription.writes().length;
  await installAddons(fileOf({ addons: [{ name: "extras", manifest: join(subscription.folder, "extras.yaml") }] }));
  expect([...objects.keys()]).toContain("/api/v1/namespaces/default/configmaps/extras");
  expect(subscription.writes()).toHaveLength(before);
});
