import { describe, expect, test } from "vitest";
import { apply, destroy, plan } from "../../../src/index.ts";
import { EVERY_FAULT, WORKSPACE } from "../../emulator/azure/index.ts";
import { killAfterEachWrite } from "../../support/interruptions.ts";
import { hasTurn, sample } from "../../support/sampling.ts";
import { THEIRS } from "../../support/walk/samples.ts";
import {
  build,
  CLUSTER,
  EXTRAS,
  expectSettled,
  fileOf,
  findingsOf,
  GROUP,
  inSubnet,
  linesOf,
  PRODUCTION,
  refusal,
  refusing,
  SCOPE,
  useSubscription,
  withPool,
} from "./support.ts";

const subscription = await useSubscription();
const { emulator, read, counts, writes } = subscription;

const settings = async () => (await read(CLUSTER)).properties;
const changeOf = async (file, kind) => (await plan(file)).changes.find((each) => each.kind === `azure.${kind}`);

/** Each role assignment in the cluster's group and in the user's, as its role's GUID and the end of its scope. */
async function grants() {
  const lists = [GROUP, `${SCOPE}/resourceGroups/logs`].map((group) =>
    read(`${group}/providers/Microsoft.Authorization/roleAssignments`),
  );
  return (await Promise.all(lists))
    .flatMap(({ value = [] }) => value.map(({ properties }) => properties))
    .filter(({ description }) => description)
    .map(
      ({ roleDefinitionId, scope }) => `${roleDefinitionId.slice(-36, -28)} ${scope.split("/").slice(-2).join("/")}`,
    );
}

const CLUSTERS = [
  ["the production story", async () => PRODUCTION],
  ["a cluster of only the user's own things", () => subscription.allTheirs()],
  ["a cluster with every other field", () => subscription.usersThings().then(() => EXTRAS)],
];

test.each(sample(CLUSTERS, 1, "faults"))(
  "%s is applied, edited and destroyed under every fault",
  async (_, prepare) => {
    const fields = await prepare();
    const before = await emulator.inventory();
    emulator.setFaults({ ...EVERY_FAULT, delayScale: 0.001 });
    const edited = { ...fields, tags: { team: "payments" }, logs: { types: ["guard"] } };
    for (const file of [fileOf(fields), fileOf(edited)]) {
      const planned = await plan(file);
      expect(linesOf(await build(file))).toEqual(linesOf(planned));
      emulator.skip(EVERY_FAULT.staleMs);
      await expectSettled(file);
    }
    await destroy(fileOf(edited));
    expect(await emulator.inventory()).toEqual(before);
    expect(emulator.schemaViolations()).toEqual([]);
  },
);

test.runIf(hasTurn("aks", ["eks", "aks"], "production is killed")).each(sample(CLUSTERS, 1, "killed"))(
  "%s converges after a kill at each write",
  async (_, prepare) => {
    await build(fileOf(await prepare()));
    const undisturbed = await counts();
    await emulator.reset();
    const fields = await prepare();
    const before = await emulator.inventory();
    await subscription.save(fields);
    await killAfterEachWrite(subscription, "apply", "--no-wait");
    expect(await counts()).toEqual(undisturbed);
    await expectSettled(fileOf(fields));
    await killAfterEachWrite(subscription, "destroy");
    expect(await emulator.inventory()).toEqual(before);
  },
);

test("the production story reaches Azure as it is written, and its plan has the tier's price", async () => {
  const planned = await plan(fileOf(PRODUCTION));
  expect(JSON.stringify(planned.estimate)).toContain("control plane: Standard tier");
  expect(planned.changes).toContainEqual(expect.objectContaining({ reason: expect.stringContaining("Windows") }));
  await build(fileOf(PRODUCTION));
  const id = CLUSTER.replaceAll("shop", "prod");
  const { sku, properties } = await read(id);
  expect(sku.tier).toBe("Standard");
  expect(properties).toMatchObject({
    ...PRODUCTION.azure.cluster.properties,
    networkProfile: { networkDataplane: "cilium" },
    agentPoolProfiles: [{ name: "system" }, { osDiskType: "Managed", tags: { "cost-centre": "shop" } }],
  });
  const { value } = await read(`${SCOPE}/providers/Microsoft.Authorization/roleAssignments?$filter=atScope()`);
  expect(value.map(({ properties }) => properties.principalId)).toContain(
    properties.identityProfile.kubeletidentity.objectId,
  );
  const disk = await subscription.put(`${SCOPE}/resourceGroups/prod-nodes/providers/Microsoft.Compute/disks/pvc-1`);
  await destroy(fileOf(PRODUCTION));
  expect((await read(disk.replace("prod-nodes", "prod-rg-volumes"))).name).toBe("pvc-1");
});

describe("identities and keys", () => {
  test("a team that may make neither identities nor role assignments gets a cluster", async () => {
    const file = fileOf(await subscription.allTheirs());
    emulator.setCallerRole("Contributor");
    emulator.setFaults(refusing(/^(PUT|DELETE) (roleAssignments|userAssignedIdentities)/));
    expect(await findingsOf(file)).toEqual([]);
    await build(file);
    await expectSettled(file);
    await destroy(file);
    expect(writes().filter(({ error }) => error)).toEqual([]);
  });

  test("check names each role that the user's identity lacks", async () => {
    const subnet = await subscription.usersSubnet();
    await subscription.usersThings();
    const [role, kubeletIdentity] = THEIRS.azureIdentities;
    expect(await findingsOf(fileOf(inSubnet(subnet, { controlPlane: { role }, azure: { kubeletIdentity } })))).toEqual([
      "error identity-lacks-role network.existing.subnetIds[0]",
      "error identity-lacks-role azure.kubeletIdentity",
    ]);
  });

  test("users get their roles by namespace, and external-dns only the zone of its domain", async () => {
    await subscription.usersThings();
    await build(fileOf(EXTRAS));
    expect(await grants()).toEqual(
      expect.arrayContaining([
        "4abbcc35 managedClusters/shop",
        "a7ffa36f namespaces/shop",
        "a7ffa36f namespaces/till",
        "befefa01 dnsZones/example.com",
        "12338af0 vaults/theirs",
      ]),
    );
    expect((await grants()).filter((each) => /^(befefa01|a7ffa36f)/.test(each))).toHaveLength(3);
    await build(fileOf({ ...EXTRAS, access: {} }));
    expect((await grants()).join()).not.toMatch(/4abbcc35|a7ffa36f/);
    expect(await refusal(plan(fileOf({ ...EXTRAS, encryption: { disks: EXTRAS.encryption.disks } })))).toMatchObject({
      path: "encryption.secrets",
      fix: expect.stringContaining("--disable-azure-keyvault-kms"),
    });
  });
});

describe("better defaults leave a running cluster alone", () => {
  test("Cilium comes only when it is asked for, and then stays", async () => {
    await build(fileOf({ network: { policy: false } }));
    expect(await findingsOf(fileOf())).toEqual(["warning default-kept network.policy"]);
    await expectSettled(fileOf());
    const enforcing = fileOf({ network: { policy: true } });
    expect(await changeOf(enforcing, "aks-cluster")).toMatchObject({ action: "update", risks: ["disruption"] });
    await build(enforcing);
    await expectSettled(fileOf());
    expect(await refusal(plan(fileOf({ network: { policy: false } })))).toMatchObject({ rule: "cannot-change" });
    const pools = [{ name: "general" }, { name: "win", os: "windows" }];
    expect(await refusal(plan(fileOf({ pools })))).toMatchObject({ rule: "cannot-change", path: "pools[1].os" });
  });

  test("a new cluster with a workspace keeps an audit log there, and one that ran without is warned", async () => {
    const azure = { logAnalyticsWorkspace: WORKSPACE };
    await build(fileOf({ azure }));
    const { properties } = await read(`${CLUSTER}/providers/Microsoft.Insights/diagnosticSettings/slipway`);
    expect(properties.logs.filter(({ enabled }) => enabled)).toEqual([{ category: "kube-audit", enabled: true }]);
    const without = fileOf({ azure, logs: { types: [] } });
    expect(await changeOf(without, "diagnostic-setting")).toMatchObject({ action: "delete", risks: ["exposure"] });
    await build(without);
    await expectSettled(fileOf({ azure }));
    expect(await findingsOf(fileOf({ azure }))).toEqual(["warning default-kept logs"]);
  });

  test("a silent file keeps the tier, the logs and their retention", async () => {
    await build(fileOf({ azure: { tier: "premium" }, logs: { types: ["guard"], retentionDays: 90 } }));
    expect((await settings()).supportPlan).toBe("AKSLongTermSupport");
    await expectSettled(fileOf());
    expect(await changeOf(fileOf({ logs: { retentionDays: 30 } }), "log-workspace")).toMatchObject({
      risks: ["deletion"],
    });
  });
});

test("for kubenet to overlay, the error gives Microsoft's migration, after which the file is taken", async () => {
  await build(fileOf({ azure: { networkPlugin: "kubenet" } }));
  expect((await refusal(plan(fileOf()))).fix).toContain(
    "az aks update --resource-group 'shop-rg' --name shop --network-plugin azure --network-plugin-mode overlay",
  );
  const cluster = await read(CLUSTER);
  Object.assign(cluster.properties.networkProfile, { networkPlugin: "azure", networkPluginMode: "overlay" });
  await subscription.put(CLUSTER, cluster);
  expect(linesOf(await build(fileOf()))).toEqual(["delete azure.role-assignment shop-security-group"]);
  expect((await refusal(plan(fileOf({ azure: { networkPlugin: "kubenet" } })))).fix).toContain(
    "networkPlugin: overlay",
  );
});

test("a window that someone else set stays, and the file's goes when it leaves the file", async () => {
  const windows = `${CLUSTER}/maintenanceConfigurations`;
  await build(fileOf({ azure: { maintenance: [{ for: "nodeOS", start: "02:00" }] } }));
  await subscription.put(`${windows}/default`, { properties: { timeInWeek: [{ day: "Monday", hourSlots: [1] }] } });
  await build(fileOf());
  expect((await read(windows)).value.map(({ name }) => name)).toEqual(["default"]);
});

test("a pool with a version of its own stays behind in an upgrade, until that is raised", async () => {
  const at = (version, own) => fileOf({ version, pools: [{ name: "general" }, { name: "old", version: own }] });
  const versions = async () => Object.values(await subscription.pools()).map((pool) => pool.orchestratorVersion);
  await build(at("1.34", "1.34"));
  await build(at("1.35", "1.34"));
  expect(await versions()).toEqual(["1.35", "1.34"]);
  await expectSettled(at("1.35", "1.34"));
  await build(at("1.36", "1.36"));
  expect(await versions()).toEqual(["1.36", "1.36"]);
  expect(await refusal(plan(at("1.36", "1.35")))).toMatchObject({ path: "pools[1].version" });
});

describe("passed members", () => {
  const passing = (properties) => fileOf({ azure: { cluster: { properties } } });
  const editsOf = async (file, kind) =>
    (await changeOf(file, kind)).edits.map(({ field, from, to }) => `${field}: ${from} -> ${to}`);

  test("of the cluster: drift is put back, and a removed one gets its default or is said to stay", async () => {
    const given = {
      nodeResourceGroup: "nodes",
      autoScalerProfile: { "scan-interval": "30s" },
      addonProfiles: { azureKeyvaultSecretsProvider: { enabled: true } },
    };
    await build(passing(given));
    await emulator.plant(CLUSTER, {
      properties: { autoScalerProfile: { "scan-interval": "5s", expander: "priority" } },
    });
    expect(await editsOf(passing(given), "aks-cluster")).toEqual([
      "properties.autoScalerProfile.scan-interval: 5s -> 30s",
    ]);
    expect(await refusal(plan(passing({ nodeResourceGroup: "others" })))).toMatchObject({
      rule: "cannot-change",
      path: "azure.cluster.properties.nodeResourceGroup",
    });
    expect((await editsOf(fileOf(), "aks-cluster")).sort()).toEqual([
      "properties.addonProfiles.azureKeyvaultSecretsProvider.enabled: true -> false",
      "properties.autoScalerProfile.scan-interval: 5s -> 10s",
      "properties.nodeResourceGroup: nodes -> (no longer in the file, and stays as it is)",
    ]);
    expect((await changeOf(fileOf(), "aks-cluster")).risks).toEqual(["disruption"]);
    await build(fileOf());
    await expectSettled(fileOf());
    expect((await settings()).autoScalerProfile).toEqual({ "scan-interval": "10s", expander: "priority" });
  });

  test("outbound addresses of the user's take the place of AKS's, and the cluster's identity may use them", async () => {
    await build(fileOf());
    const id = await subscription.put(`${SCOPE}/resourceGroups/logs/providers/Microsoft.Network/publicIPAddresses/out`);
    const file = passing({ networkProfile: { loadBalancerProfile: { outboundIPs: { publicIPs: [{ id }] } } } });
    await build(file);
    await expectSettled(file);
    expect(Object.keys((await settings()).networkProfile.loadBalancerProfile)).toEqual([
      "backendPoolType",
      "outboundIPs",
    ]);
    expect(await grants()).toContainEqual(expect.stringContaining("publicIPAddresses/out"));
    await destroy(file);
    expect([await grants(), (await read(id)).name]).toEqual([[], "out"]);
  });

  test("a private cluster may write into the user's DNS zone", async () => {
    const privateDNSZone = await subscription.put(
      `${SCOPE}/resourceGroups/logs/providers/Microsoft.Network/privateDnsZones/privatelink.westeurope.azmk8s.io`,
      { location: "global" },
    );
    const cluster = { properties: { apiServerAccessProfile: { privateDNSZone } } };
    await build(fileOf({ access: { api: { public: false } }, azure: { cluster } }));
    expect(await grants()).toContain("b12aa53e privateDnsZones/privatelink.westeurope.azmk8s.io");
  });

  test("of a pool: some change in place, and a removed one is not inherited by the new nodes", async () => {
    await subscription.withKubernetes();
    const pool = (properties, kubelet) => withPool({ azure: { agentPool: { properties } }, kubelet });
    const kubelet = { containerLogMaxSize: "1Gi", podPidsLimit: 4096 };
    await apply(pool({ enableEncryptionAtHost: true }, kubelet));
    expect((await subscription.pools()).general.kubeletConfig).toEqual({
      containerLogMaxSizeMB: 1024,
      podMaxPids: 4096,
    });
    const soaking = pool({ enableEncryptionAtHost: true, upgradeSettings: { nodeSoakDurationInMinutes: 5 } }, kubelet);
    expect(linesOf(await apply(soaking))).toEqual(["update azure.aks-pool general"]);

    const plain = withPool({ subnets: "public" });
    expect(await changeOf(plain, "aks-pool")).toMatchObject({ action: "replace", risks: ["disruption"] });
    await apply(plain);
    const [successor, ...others] = Object.values(await subscription.pools());
    expect([others, successor.kubeletConfig]).toEqual([[], undefined]);
    expect(successor).toMatchObject({ enableEncryptionAtHost: false, enableNodePublicIP: true });
    expect(successor.upgradeSettings.nodeSoakDurationInMinutes).toBeUndefined();
    await apply(fileOf());
    expect(Object.values(await subscription.pools())).toMatchObject([{ enableNodePublicIP: false }]);
    await expectSettled(fileOf());
  });
});

test("karpenter takes the autoscaler's place in two steps", async () => {
  await build(fileOf({ pools: [{ name: "general", min: 1, max: 3 }], addons: ["autoscaler"] }));
  const fixed = { pools: [{ name: "general", min: 1 }] };
  const file = fileOf({ ...fixed, addons: ["karpenter"] });
  expect(await refusal(plan(file))).toMatchObject({ rule: "cannot-change", path: "addons" });
  await build(fileOf(fixed));
  await build(file);
  expect((await settings()).nodeProvisioningProfile.mode).toBe("Auto");
});
