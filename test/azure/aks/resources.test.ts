import { expect, test } from "vitest";
import { apply, destroy, plan } from "../../../src/index.ts";
import { CALLER, SCENARIO_PRINCIPAL, WORKSPACE } from "../../emulator/azure/index.ts";
import {
  build,
  CLUSTER,
  expectSettled,
  fileOf,
  GROUP,
  inSubnet,
  KEY,
  linesOf,
  POOL,
  refusal,
  SCOPE,
  STORY,
  useSubscription,
  withPool,
} from "./support.ts";

const subscription = await useSubscription();
const { emulator, read, put, counts } = subscription;

const ADMINS = "33333333-3333-3333-3333-333333333333";
const NETWORK_CONTRIBUTOR = "4d97b98b-1d4f-4787-a291-c67834d212e7";
const assignments = async () =>
  (await read(`${SCOPE}/providers/Microsoft.Authorization/roleAssignments`)).value.map(({ properties }) => properties);
const settings = async () => (await read(CLUSTER)).properties;

const WHOLE = {
  tags: { team: "payments" },
  access: {
    api: { allow: ["8.8.8.0/24"] },
    ssh: { publicKey: `${KEY} me@host`, allow: ["10.9.0.0/16"] },
    admins: [ADMINS],
  },
  azure: { logAnalyticsWorkspace: WORKSPACE },
  addons: ["ingress", "metrics-server", "storage", "autoscaler"],
  identities: [
    {
      serviceAccount: "shop/api",
      policies: ["Storage Blob Data Reader", `Monitoring Metrics Publisher on ${WORKSPACE}`],
    },
  ],
  pools: [
    { name: "general", min: 1, max: 3, desired: 2, os: "azurelinux", maxPods: 50 },
    { name: "spot", spot: true, min: 0, max: 4, zones: ["2"], labels: { tier: "batch" }, taints: ["batch:NoSchedule"] },
    { name: "win", os: "windows", min: 1 },
  ],
};

test("four lines give a safe cluster, whose caller is an administrator", async () => {
  await build(fileOf());
  expect(await settings()).toMatchObject({
    disableLocalAccounts: true,
    aadProfile: { managed: true, enableAzureRBAC: true },
    networkProfile: { networkPlugin: "azure", networkPluginMode: "overlay" },
    agentPoolProfiles: [{ mode: "System", count: 2, enableAutoScaling: false, availabilityZones: ["1", "2", "3"] }],
  });
  expect(await assignments()).toContainEqual(
    expect.objectContaining({ principalId: CALLER.objectId, roleDefinitionId: expect.stringContaining("b1ff04bb") }),
  );
  const { securityRules } = (await read(`${GROUP}/providers/Microsoft.Network/networkSecurityGroups/shop-nodes`))
    .properties;
  expect(securityRules[0].properties).toMatchObject({
    access: "Deny",
    destinationPortRange: "22",
    sourceAddressPrefix: "*",
  });
});

test("every field reaches Azure, and what leaves the file is taken away", async () => {
  await build(fileOf(WHOLE));
  await expectSettled(fileOf(WHOLE));
  const { oidcIssuerProfile, ...rest } = await settings();
  expect(rest).toMatchObject({
    aadProfile: { adminGroupObjectIDs: [ADMINS] },
    apiServerAccessProfile: { authorizedIPRanges: ["8.8.8.0/24"] },
    linuxProfile: { ssh: { publicKeys: [{ keyData: KEY }] } },
    securityProfile: { workloadIdentity: { enabled: true } },
    ingressProfile: { webAppRouting: { enabled: true }, gatewayAPI: { installation: "Standard" } },
  });
  expect(await subscription.pools()).toMatchObject({
    general: { osSKU: "AzureLinux", maxPods: 50, count: 2, minCount: 1, maxCount: 3, tags: { team: "payments" } },
    spot: {
      mode: "User",
      scaleSetPriority: "Spot",
      count: 0,
      availabilityZones: ["2"],
      nodeLabels: { tier: "batch" },
      nodeTaints: expect.arrayContaining(["batch=:NoSchedule"]),
    },
    win: { osType: "Windows", osSKU: "Windows2025" },
  });
  const [credential] = (await emulator.inventory())[
    "Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials"
  ];
  expect((await read(credential)).properties).toMatchObject({
    issuer: oidcIssuerProfile.issuerURL,
    subject: "system:serviceaccount:shop:api",
  });
  expect(await counts()).toMatchObject({
    dataCollectionRules: 1,
    dataCollectionRuleAssociations: 1,
    roleAssignments: 4,
  });

  // Silence would keep the allow-list.
  const bare = fileOf({
    access: { api: { allow: ["0.0.0.0/0"] } },
    pools: WHOLE.pools.map(({ labels, taints, ...pool }) => pool),
  });
  await build(bare);
  await expectSettled(bare);
  const after = await settings();
  expect(after).toMatchObject({
    securityProfile: { workloadIdentity: { enabled: false } },
    ingressProfile: { webAppRouting: { enabled: false } },
  });
  expect(Object.values(after.addonProfiles)).toMatchObject([{ enabled: false }]);
  expect(after.apiServerAccessProfile?.authorizedIPRanges ?? []).toEqual([]);
  expect((await read(CLUSTER)).tags).not.toHaveProperty("team");
  expect((await subscription.pools()).spot.nodeTaints).toEqual([
    "kubernetes.azure.com/scalesetpriority=spot:NoSchedule",
  ]);
  expect(Object.keys(await counts()).filter((type) => /dataCollection|federated/.test(type))).toEqual([]);
  expect(await counts()).toMatchObject({ roleAssignments: 2 });
});

test("logs move to a workspace in another region, and apply says how a service account gets its identity", async () => {
  await subscription.withKubernetes();
  const file = (logAnalyticsWorkspace) => fileOf({ azure: { logAnalyticsWorkspace }, identities: WHOLE.identities });
  await build(file(WORKSPACE));
  const other = await put(`${WORKSPACE}-north`, { location: "northeurope" });
  const notices = [];
  await apply(file(other), { onEvent: ({ type, message }) => type === "notice" && notices.push(message) });
  await expectSettled(file(other));
  expect((await read(`${GROUP}/providers/Microsoft.Insights/dataCollectionRules/shop-logs`)).location).toBe(
    "northeurope",
  );
  const { clientId } = (
    await read(`${GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/shop-shop-api-737a40`)
  ).properties;
  expect(notices).toContainEqual(expect.stringMatching(`shop/api .*client-id: ${clientId}`));
});

// A change here would make a newer Slipway lose track of running clusters.
test("what a cluster stores in Azure stays the same", async () => {
  await build(fileOf({ ...WHOLE, protect: true, pools: undefined }));
  const ids = Object.values(await emulator.inventory())
    .flat()
    .filter((id) => !/roleAssignments|\/MC_.*\//.test(id));
  expect({
    ids: ids.map((id) => id.replace(/.*\/(?=[^/]+\/[^/]+$)/, "")).sort(),
    tags: (await read(CLUSTER)).tags,
    assignments: (await assignments()).flatMap(({ description }) => description ?? []).sort(),
  }).toMatchInlineSnapshot(`
    {
      "assignments": [
        "slipway-cluster=/subscriptions/00000000-0000-0000-0000-000000000000/resourcegroups/shop-rg/shop slipway-resource=shop-admin-dddddddd-0000-0000-0000-000000000000",
        "slipway-cluster=/subscriptions/00000000-0000-0000-0000-000000000000/resourcegroups/shop-rg/shop slipway-resource=shop-network",
        "slipway-cluster=/subscriptions/00000000-0000-0000-0000-000000000000/resourcegroups/shop-rg/shop slipway-resource=shop-shop-api-737a40-3c8017",
        "slipway-cluster=/subscriptions/00000000-0000-0000-0000-000000000000/resourcegroups/shop-rg/shop slipway-resource=shop-shop-api-737a40-8d87c8",
      ],
      "ids": [
        "TXT/kind-65953c2d42892566",
        "TXT/lease-1",
        "TXT/region",
        "TXT/scope-1687596e19ab97ad",
        "agentPools/general",
        "dataCollectionRuleAssociations/ContainerInsightsExtension",
        "dataCollectionRules/shop-logs",
        "diagnosticSettings/slipway",
        "federatedIdentityCredentials/shop-shop-api-737a40",
        "managedClusters/shop",
        "networkSecurityGroups/shop-nodes",
        "privateDnsZones/shop.lock.slipway.internal",
        "resourceGroups/MC_shop-rg_shop_westeurope",
        "resourceGroups/shop-rg",
        "subnets/nodes",
        "userAssignedIdentities/shop-cluster",
        "userAssignedIdentities/shop-shop-api-737a40",
        "virtualNetworks/shop-network",
      ],
      "tags": {
        "slipway-cluster": "shop",
        "slipway-features": "ingress logs identities audit",
        "slipway-protect": "true",
        "slipway-resource": "shop",
        "slipway-tags": "11425 c4795 ca8b2",
        "slipway-target": "aks",
        "team": "payments",
      },
    }
  `);
});

test("what others set on the cluster, a pool and the network is no drift, and outlives an update", async () => {
  const file = (team) => withPool({ min: 1, max: 5 }, { tags: { team }, azure: { networkPlugin: "kubenet" } });
  await build(file("a"));
  const theirs = {
    sku: { tier: "Standard" },
    tags: { owner: "finance" },
    properties: {
      autoUpgradeProfile: { upgradeChannel: "patch" },
      ingressProfile: { webAppRouting: { enabled: true } },
    },
  };
  const theirsOnPool = { properties: { count: 4, upgradeSettings: { maxSurge: "33%" } } };
  await emulator.plant(CLUSTER, theirs);
  await emulator.plant(POOL, theirsOnPool);
  const guard = `${GROUP}/providers/Microsoft.Network/networkSecurityGroups/shop-nodes`;
  const { securityRules } = (await read(guard)).properties;
  await emulator.plant(guard, {
    properties: { securityRules: [...securityRules, { ...securityRules[0], name: "theirs" }] },
  });
  await put(`${CLUSTER}/agentPools/theirs`, {
    location: undefined,
    properties: {
      mode: "User",
      count: 1,
      vmSize: "Standard_D4s_v5",
      vnetSubnetID: (await read(POOL)).properties.vnetSubnetID,
    },
  });
  await expectSettled(file("a"));

  await build(file("b"));
  expect(await read(CLUSTER)).toMatchObject(theirs);
  expect(await read(POOL)).toMatchObject(theirsOnPool);
  expect(Object.keys(await subscription.pools())).toContain("theirs");
  expect((await read(guard)).properties.securityRules).toHaveLength(4);
  expect(
    (await read(`${GROUP}/providers/Microsoft.Network/virtualNetworks/shop-network/subnets/nodes`)).properties
      .routeTable,
  ).toBeDefined();
});

test("an edit that would replace the cluster is refused, and names its field", async () => {
  await build(fileOf());
  const since = subscription.writes().length;
  const edits = {
    region: { region: "northeurope" },
    "network.cidr": { network: { cidr: "10.1.0.0/16" } },
    "network.podCidr": { network: { podCidr: "10.200.0.0/16" } },
    "network.serviceCidr": { network: { serviceCidr: "10.96.0.0/16" } },
    "network.existing.subnetIds[0]": inSubnet(await subscription.usersSubnet()),
    "azure.dnsPrefix": { azure: { dnsPrefix: "other" } },
    "azure.networkPlugin": { azure: { networkPlugin: "azure" } },
    "azure.servicePrincipal": { azure: { servicePrincipal: STORY.azure.servicePrincipal } },
    "access.api.public": { access: { api: { public: false } } },
    "access.ssh.publicKey": { access: { ssh: { publicKey: KEY } } },
  };
  for (const [path, edit] of Object.entries(edits))
    expect(await refusal(build(fileOf(edit)))).toMatchObject({ rule: "cannot-change", path });
  expect(subscription.writes()).toHaveLength(since);
});

test("two pools can swap the system role", async () => {
  const file = (first, second) =>
    fileOf({
      pools: [
        { name: "a", mode: first },
        { name: "b", mode: second },
      ],
    });
  await build(file("system", "user"));
  await build(file("user", "system"));
  expect(await subscription.pools()).toMatchObject({ a: { mode: "User" }, b: { mode: "System" } });
});

test("on an existing subnet the role comes before the cluster and goes after it, and the network is left as it was", async () => {
  await subscription.usersSubnet();
  const routes = [{ name: "out", properties: { addressPrefix: "0.0.0.0/0", nextHopType: "VirtualAppliance" } }];
  const table = await put(`${SCOPE}/resourceGroups/net/providers/Microsoft.Network/routeTables/out`, {
    properties: { routes },
  });
  const subnet = await subscription.usersSubnet({ routeTable: { id: table } });
  const before = await emulator.inventory();
  const file = fileOf(inSubnet(subnet, { azure: { networkPlugin: "kubenet" } }));
  await build(file);
  await expectSettled(file);
  expect((await settings()).networkProfile.outboundType).toBe("userDefinedRouting");
  await destroy(file);
  const order = subscription
    .writes()
    .filter(({ action, path }) => action.endsWith("managedClusters") || path.includes("/net/"));
  expect(order.map(({ action }) => action)).toEqual([
    ...["PUT roleAssignments", "PUT roleAssignments", "PUT managedClusters"],
    ...["DELETE managedClusters", "DELETE roleAssignments", "DELETE roleAssignments"],
  ]);
  expect(await emulator.inventory()).toEqual(before);
});

test("a role that someone else gave the service principal is used, and stays", async () => {
  const subnet = await subscription.usersSubnet();
  const properties = {
    principalId: SCENARIO_PRINCIPAL.objectId,
    roleDefinitionId: `/providers/Microsoft.Authorization/roleDefinitions/${NETWORK_CONTRIBUTOR}`,
  };
  await put(`${subnet}/providers/Microsoft.Authorization/roleAssignments/${ADMINS}`, { properties });
  const before = await emulator.inventory();
  const file = fileOf({ ...STORY, ...inSubnet(subnet) });
  await build(file);
  await expectSettled(file);
  await destroy(file);
  expect(await emulator.inventory()).toEqual(before);
});

test("a group that was there is neither tagged nor deleted, and two clusters can share it", async () => {
  await put(GROUP, { location: "northeurope" });
  const [before, other] = [await read(GROUP), fileOf({ name: "other", azure: { resourceGroup: "SHOP-RG" } })];
  await Promise.all([build(fileOf()), build(other)]);
  await destroy(fileOf());
  await expectSettled(other);
  await destroy(other);
  expect(await read(GROUP)).toEqual(before);
  expect(await counts()).toEqual({ resourceGroups: 1 });
});

test("what monitoring put in the group from the portal keeps the group, and is named, even with the cluster's tags", async () => {
  await build(fileOf());
  const properties = { destinations: {}, dataFlows: [] };
  const rule = await put(`${GROUP}/providers/Microsoft.Insights/dataCollectionRules/MSProm-shop`, {
    tags: (await read(CLUSTER)).tags,
    properties,
  });
  const warnings = [];
  await destroy(fileOf(), { onEvent: ({ finding }) => finding && warnings.push(finding) });
  expect(warnings).toMatchObject([{ rule: "group-kept", message: expect.stringContaining("MSProm-shop") }]);
  expect(await counts()).toEqual({ resourceGroups: 1, dataCollectionRules: 1 });

  await emulator.arm("DELETE", rule);
  await destroy(fileOf());
  expect(await counts()).toEqual({});
});

test("a cluster that an export handed to another tool can be planned, but not applied or destroyed", async () => {
  await build(fileOf());
  await emulator.arm("DELETE", (await emulator.inventory())["Microsoft.Network/privateDnsZones"][0]);
  await emulator.plant(CLUSTER, { tags: { "slipway-managed-by": "terraform" } });
  const before = await emulator.inventory();
  expect(linesOf(await plan(fileOf()))).toEqual([]);
  for (const operation of [apply, destroy])
    expect(await refusal(operation(fileOf()))).toMatchObject({ rule: "managed-elsewhere" });
  expect(await emulator.inventory()).toEqual(before);
});
