import { expect, test, vi } from "vitest";
import { check } from "../../../src/index.ts";
import { BARRED_IN_ZONE, BARRED_SIZE, WORKSPACE } from "../../emulator/azure/index.ts";
import {
  build,
  CLUSTER,
  FILES,
  fileOf,
  findingsOf,
  GROUP,
  inSubnet,
  NODE_GROUP,
  POOL,
  refusal,
  refusing,
  SCOPE,
  STORY,
  useSubscription,
  withPool,
} from "./support.ts";

const subscription = await useSubscription();
const { emulator, put, read } = subscription;

const second = (pool) => fileOf({ pools: [{ name: "general" }, { name: "second", min: 1, ...pool }] });
const NETWORK_PARTS = `${SCOPE}/resourceGroups/net/providers/Microsoft.Network`;
const SUBNET = "network.existing.subnetIds[0]";

test.each(FILES)("%s passes, and check writes nothing", async (_, fields) => {
  expect(
    (await findingsOf(fileOf(fields))).filter(
      (line) => !/kubenet-retires|policy-not-enforced|aks-legacy-logs/.test(line),
    ),
  ).toEqual([]);
  expect(emulator.calls.filter(({ writes }) => writes)).toEqual([]);
});

test("40 cores under a quota of 4 are refused before anything is made", async () => {
  emulator.setFaults({ quotas: { vcpus: 4 } });
  expect(await refusal(build(withPool({ min: 10 })))).toMatchObject({
    rule: "azure-core-quota",
    path: "pools[0].min",
    message: expect.stringMatching(/40 more cores.* is 4, with 0 in use/),
  });
  expect(emulator.calls.filter(({ writes }) => writes)).toEqual([]);
});

test("the quota counts what is in use, the surge of a replacement, spot apart, and max as a warning", async () => {
  await build(fileOf());
  emulator.setFaults({ quotas: { vcpus: 12 } });
  const distinct = async (file) => [...new Set(await findingsOf(file))];
  expect(await distinct(withPool({ min: 3 }))).toEqual([]);
  expect(await distinct(withPool({ min: 4 }))).toEqual(["error azure-core-quota pools[0].min"]);
  expect(await distinct(withPool({ min: 2, max: 4 }))).toEqual(["warning azure-core-quota pools[0].max"]);
  const replaced = { min: 2, machine: "Standard_D4as_v5" };
  expect(await findingsOf(withPool(replaced))).toEqual([]);
  expect(await findingsOf(withPool({ ...replaced, rollout: { surge: 2 } }))).toEqual([
    "error azure-core-quota pools[0].min",
  ]);
  expect(await findingsOf(second({ spot: true, min: 3 }))).toEqual([]);
});

test("the monitoring add-on needs Microsoft.OperationsManagement", async () => {
  emulator.unregister("Microsoft.OperationsManagement");
  expect(await findingsOf(fileOf())).toEqual([]);
  expect(await check(fileOf({ azure: { logAnalyticsWorkspace: WORKSPACE } }))).toMatchObject([
    {
      rule: "azure-provider",
      path: "azure.logAnalyticsWorkspace",
      fix: expect.stringContaining("Microsoft.OperationsManagement"),
    },
  ]);
});

test("a size that is barred in the region or a zone is refused, and zones that nobody named leave that one out", async () => {
  expect(await check(second({ machine: BARRED_SIZE }))).toMatchObject([
    { rule: "azure-size", path: "pools[1].machine", message: expect.stringContaining("NotAvailableForSubscription") },
  ]);
  expect(await check(second({ machine: "Standard_D2_v3" }))).toMatchObject([
    { rule: "azure-size", fix: expect.stringContaining("Standard_D2s_v5") },
  ]);
  const { size: machine, zone } = BARRED_IN_ZONE;
  expect(await findingsOf(second({ machine, zones: [zone] }))).toEqual(["error azure-size pools[1].zones"]);
  await build(second({ machine }));
  expect((await subscription.pools()).second.availabilityZones).toEqual(["1", "2"]);
});

test.each([
  ["Contributor", /may not Microsoft.Authorization\/roleAssignments\/write on/],
  ["Reader", /resourceGroups\/write.*managedClusters\/write/],
])("a caller who is %s is told what is missing", async (role, message) => {
  emulator.setCallerRole(role);
  expect(await check(fileOf())).toMatchObject([{ rule: "azure-permission", message: expect.stringMatching(message) }]);
});

test("what may not be read is reported as not looked at, and does not stop apply", async () => {
  emulator.setFaults(refusing(/skus|usages|providers|permissions|kubernetesVersions/));
  expect(await findingsOf(fileOf({ version: "1.35" }))).toEqual(Array(4).fill("warning could-not-look"));
  await build(fileOf({ version: "1.35" }));
  expect((await read(POOL)).properties.availabilityZones).toEqual(["1", "2", "3"]);
});

test("other people's names are not taken over", async () => {
  await put(NODE_GROUP);
  await put(GROUP);
  await put(`${GROUP}/providers/Microsoft.Network/networkSecurityGroups/shop-nodes`);
  expect(await findingsOf(fileOf())).toEqual(["error name-clash name", "error name-clash name"]);

  await emulator.reset();
  await build(fileOf());
  const { vmSize, vnetSubnetID } = (await read(POOL)).properties;
  await put(`${CLUSTER}/agentPools/second`, {
    location: undefined,
    properties: { mode: "User", count: 1, vmSize, vnetSubnetID },
  });
  expect(await findingsOf(second({}))).toEqual(["error name-clash pools[1].name"]);
});

test.each([
  [{}, {}, {}, []],
  [{}, { location: "northeurope" }, {}, [`error azure-subnet ${SUBNET}`]],
  [{}, {}, { network: { serviceCidr: "10.8.0.0/20" } }, ["error azure-subnet network.serviceCidr"]],
  [{}, {}, { network: { podCidr: "10.8.0.0/16" } }, ["error azure-subnet network.podCidr"]],
  [{}, {}, { network: { serviceCidr: "10.8.16.0/20" } }, ["warning azure-subnet network.serviceCidr"]],
  [{}, { range: "172.30.0.0/16" }, {}, [`error azure-subnet ${SUBNET}`]],
  [{ applicationGatewayIPConfigurations: [{}] }, {}, {}, [`error azure-subnet ${SUBNET}`]],
  [
    { delegations: [{ name: "d", properties: { serviceName: "Microsoft.Web/serverFarms" } }] },
    {},
    {},
    [`error azure-subnet ${SUBNET}`],
  ],
  [{}, {}, { azure: { networkPlugin: "azure" }, pools: [{ name: "a", min: 9 }] }, [`error azure-subnet ${SUBNET}`]],
  [
    {},
    {},
    { azure: { networkPlugin: "azure" }, pools: [{ name: "a", min: 8, max: 9 }] },
    [`warning azure-subnet ${SUBNET}`],
  ],
])("a subnet with %j in a network with %j, for a file with %j, gives %j", async (subnet, network, fields, expected) => {
  expect(await findingsOf(fileOf(inSubnet(await subscription.usersSubnet(subnet, network), fields)))).toEqual(expected);
});

const outbound = (access, priority, destinationAddressPrefix, destinationPortRange = "*") => ({
  name: `rule-${priority}`,
  properties: {
    access,
    priority,
    direction: "Outbound",
    protocol: "*",
    sourceAddressPrefix: "*",
    destinationAddressPrefix,
    destinationPortRange,
  },
});

test.each([
  ["error", { securityRules: [outbound("Deny", 200, "Internet")] }],
  ["warning", { securityRules: [outbound("Deny", 200, "*"), outbound("Allow", 100, "AzureCloud", "443")] }],
  [undefined, { securityRules: [outbound("Deny", 200, "*"), outbound("Allow", 100, "Internet", "400-500")] }],
  [undefined, { securityRules: [outbound("Deny", 200, "*", "25")] }],
  ["error", { routes: [{ name: "sink", properties: { addressPrefix: "0.0.0.0/0", nextHopType: "None" } }] }],
])("the way out gives %s with %j", async (severity, properties) => {
  await subscription.usersSubnet();
  const field = properties.routes ? "routeTable" : "networkSecurityGroup";
  const id = await put(`${NETWORK_PARTS}/${field}s/out`, { properties });
  const file = fileOf(inSubnet(await subscription.usersSubnet({ [field]: { id } })));
  expect(await findingsOf(file)).toEqual(severity ? [`${severity} azure-subnet ${SUBNET}`] : []);
});

test.each([
  [inSubnet(`${NETWORK_PARTS}/virtualNetworks/no/subnets/no`), `error existing-network ${SUBNET}`],
  [{ azure: { logAnalyticsWorkspace: `${WORKSPACE}2` } }, "error unknown-workspace azure.logAnalyticsWorkspace"],
  [{ identities: [{ serviceAccount: "a/b", policies: ["Raeder"] }] }, "error unknown-role identities[0].policies[0]"],
  [{ version: "1.35.99" }, "error version-not-offered version"],
  [{ access: { api: { public: false } } }, "warning api-reach access.api.public"],
  [{ access: { api: { allow: ["8.8.8.8"] } } }, "warning api-reach access.api.allow"],
  [
    { azure: { servicePrincipal: { ...STORY.azure.servicePrincipal, objectId: undefined } } },
    "warning object-id-missing azure.servicePrincipal",
  ],
])("%j gives %s", async (fields, expected) => {
  expect(await findingsOf(fileOf(fields))).toEqual([expected]);
});

test("a secret that is not set is named before anything is made", async () => {
  vi.stubEnv("AKS_SP_SECRET", undefined);
  expect(await refusal(build(fileOf(STORY)))).toMatchObject({
    rule: "secret-missing",
    path: "azure.servicePrincipal.secretEnv",
  });
  expect(await emulator.inventory()).toEqual({});
});
