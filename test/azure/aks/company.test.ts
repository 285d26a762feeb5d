import { expect, test } from "vitest";
import { acquireLock } from "../../../src/core/engine/lock.ts";
import { attempt } from "../../../src/core/util/scope.ts";
import { apply, check, destroy, exportCluster, plan } from "../../../src/index.ts";
import { openAzure } from "../../../src/providers/azure/client/azure.ts";
import { AzureError } from "../../../src/providers/azure/client/errors.ts";
import { zoneLeases } from "../../../src/providers/azure/client/leases.ts";
import { CORP, LANDING_ZONE } from "../../emulator/azure/index.ts";
import {
  build,
  CLUSTER,
  expectSettled,
  fileOf,
  findingsOf,
  GROUP,
  inSubnet,
  refusal,
  refusing,
  SCOPE,
  useSubscription,
  withPool,
} from "./support.ts";

const subscription = await useSubscription();
const { emulator, put, read } = subscription;
const GUARD = `${GROUP}/providers/Microsoft.Network/networkSecurityGroups/shop-nodes`;
const ZONE = `${GROUP}/providers/Microsoft.Network/privateDnsZones/shop.lock.slipway.internal`;
const writes = () => emulator.calls.filter((call) => call.writes);

test("the four-line file is built in Microsoft's standard landing zone, with every other port left to AKS", async () => {
  emulator.assignPolicies(...LANDING_ZONE);
  expect(await findingsOf(fileOf())).toEqual([]);
  await build(fileOf());
  await expectSettled(fileOf());
  expect((await read(GUARD)).properties.securityRules.slice(-2)).toMatchObject([
    { properties: { sourceAddressPrefixes: ["10.0.0.0/16", "10.244.0.0/16"], destinationPortRange: "*" } },
    { properties: { sourceAddressPrefix: "*", destinationPortRanges: ["0-21", "23-3388", "3390-65535"] } },
  ]);
});

test("a cluster whose group admits every port keeps that, since a Service may use 22", async () => {
  await build(fileOf());
  const [closed, , { name, properties }] = (await read(GUARD)).properties.securityRules;
  const open = { name, properties: { ...properties, destinationPortRanges: undefined, destinationPortRange: "*" } };
  await emulator.plant(GUARD, { properties: { securityRules: [closed, open] } });
  await expectSettled(fileOf());
  await build(fileOf({ tags: { team: "a" } }));
  expect((await read(GUARD)).properties.securityRules).toEqual([closed, open]);
});

test("check names a policy that will deny the cluster, once, and the field that meets it", async () => {
  const owned = { name: "Require-Owner", path: "tags[owner]", denies: ({ tags }) => !tags?.owner };
  emulator.assignPolicies(CORP, owned);
  expect((await findingsOf(fileOf())).sort()).toEqual([
    "warning azure-policy access.api.public",
    "warning azure-policy tags",
  ]);
  const met = fileOf({ tags: { owner: "a" }, access: { api: { public: false } } });
  expect(await findingsOf(met)).toEqual(["warning api-reach access.api.public"]);
  expect(writes()).toEqual([]);
});

test("a new subscription is registered as a step of the plan, and not before a yes", async () => {
  for (const name of ["Network", "ContainerService"]) emulator.unregister(`Microsoft.${name}`);
  expect(await findingsOf(fileOf())).toEqual(Array(2).fill("warning azure-provider target"));
  expect((await plan(fileOf())).steps).toMatchObject([
    { action: "register", name: "the subscription for Microsoft.ContainerService and Microsoft.Network", risks: [] },
  ]);
  await refusal(apply(fileOf(), { wait: false, confirm: async () => false }));
  expect(writes()).toEqual([]);

  await build(fileOf());
  expect(await plan(fileOf())).toMatchObject({ changes: [], steps: [] });
  expect((await read(`${ZONE}/TXT`)).value.map(({ name }) => name)).toContain("lease-1");
});

test("of two runs that begin in such a subscription, one builds", async () => {
  emulator.unregister("Microsoft.Network");
  const rivalFirst = () => build(fileOf()).then(() => true);
  expect(await refusal(apply(fileOf({ protect: true }), { wait: false, confirm: rivalFirst }))).toMatchObject({
    rule: expect.stringMatching(/^lock/),
  });
  await expectSettled(fileOf());
});

test("a caller who may not register a provider is told who may", async () => {
  emulator.unregister("Microsoft.ContainerService");
  emulator.setCallerRole("Reader");
  expect(await findingsOf(fileOf())).toContain("error azure-provider target");
});

test("under a CanNotDelete lock apply goes on working, and what would delete is refused before it begins", async () => {
  await build(fileOf());
  await put(`${GROUP}/providers/Microsoft.Authorization/locks/keep`, { properties: { level: "CanNotDelete" } });
  for (const min of [3, 6]) await build(withPool({ min }));
  await expectSettled(withPool({ min: 6 }));

  const before = subscription.writes().length;
  const named = { rule: "azure-lock", fix: expect.stringContaining("az lock delete") };
  expect(await check(withPool({ machine: "Standard_E4s_v5" }))).toMatchObject([named]);
  expect(await refusal(destroy(fileOf()))).toMatchObject(named);
  expect(subscription.writes()).toHaveLength(before);

  await emulator.arm("DELETE", `${GROUP}/providers/Microsoft.Authorization/locks/keep`);
  await destroy(fileOf());
  expect(await emulator.inventory()).toEqual({});
});

test("what Azure denies just after making it is asked for again", async () => {
  const lagging = new Map();
  emulator.afterWrite(
    ({ action, status }) => void (action.startsWith("PUT") && status !== 200 && lagging.set(action.slice(4), 2)),
  );
  const deny = (type, code) => {
    const left = lagging.get(type);
    return left && lagging.set(type, left - 1) ? { code, message: "Not found.", status: 404 } : undefined;
  };
  emulator.setFaults({
    refuse: ({ action }) =>
      action === "PUT privateDnsZones"
        ? deny("resourceGroups", "ResourceGroupNotFound")
        : action.startsWith("GET") && !/resourceGroups|roleAssignments|TXT/.test(action)
          ? deny(action.slice(4), "ResourceNotFound")
          : undefined,
  });
  await build(fileOf());
  expect(emulator.calls.filter(({ fault }) => fault === "refused").length).toBeGreaterThan(8);
  emulator.setFaults({});
  await expectSettled(fileOf());
});

test("a lease that goes with its group is not lost, although the zone is still shown", async () => {
  await build(fileOf());
  const signal = new AbortController().signal;
  const lock = await acquireLock(zoneLeases(await openAzure(fileOf().locator, { signal, emit() {} })), "destroy");
  await emulator.plant(GROUP, { properties: { provisioningState: "Deleting" } });
  await emulator.arm("DELETE", `${ZONE}/TXT/lease-2`);
  // Each write of a destroy first verifies the lease.
  expect(await lock.guard(() => attempt({ writes: true }, async () => "written"))).toBe("written");
  await lock.release({ erase: false });
});

test.each([{ min: 2 }, { min: 1, max: 3 }])("a stopped pool of %j is started, and is then no drift", async (sizes) => {
  const file = fileOf({ pools: [{ name: "general" }, { name: "batch", ...sizes }] });
  await build(file);
  const id = `${CLUSTER}/agentPools/batch`;
  await put(id, {
    location: undefined,
    properties: { ...(await read(id)).properties, nodeImageVersion: undefined, powerState: { code: "Stopped" } },
  });
  expect((await plan(file)).steps).toMatchObject([{ action: "start", name: "pool batch" }]);
  await build(file);
  expect((await read(id)).properties).toMatchObject({ count: sizes.min, powerState: { code: "Running" } });
  expect(await plan(file)).toMatchObject({ changes: [], steps: [] });
});

test("an update sends back neither a node image nor what is read-only", async () => {
  await build(fileOf());
  await build(fileOf({ tags: { team: "a" } }));
  const sent = writes().filter(({ action }) => action.startsWith("PUT managedClusters"));
  expect(sent.length).toBeGreaterThan(2);
  expect(JSON.stringify(sent.map(({ body }) => body))).not.toMatch(
    /nodeImageVersion|provisioningState|current\w+Version/,
  );
});

test("a pool that names no machine gets one that has quota, and keeps it", async () => {
  emulator.setCoreLimits({ standardDSv5Family: 0 });
  expect(await check(fileOf())).toMatchObject([
    { rule: "default-fitted", fix: expect.stringContaining("Standard_D4as_v5") },
  ]);
  expect(await check(withPool({ machine: "Standard_D4s_v5" }))).toMatchObject([
    { rule: "azure-core-quota", fix: expect.stringContaining("general Standard_D4as_v5, ") },
  ]);
  await build(fileOf());
  emulator.setCoreLimits({ standardDSv5Family: 100 });
  await expectSettled(fileOf());
  expect((await subscription.pools()).general.vmSize).toBe("Standard_D4as_v5");
  // A later export would go back to the default.
  expect(await refusal(exportCluster(fileOf(), { format: "terraform", import: true }))).toMatchObject({
    rule: "default-fitted",
    fix: expect.stringContaining("machine: Standard_D4as_v5"),
  });
});

test("the four cores of a trial subscription are shared by two nodes", async () => {
  emulator.setCoreLimits({ cores: 4 });
  expect(await check(fileOf())).toMatchObject([
    { severity: "warning", fix: expect.stringContaining("Standard_D2s_v5") },
  ]);
});

test("ten cores in a region are shared by two pools, and a named machine is answered with a smaller one", async () => {
  emulator.setCoreLimits({ cores: 10 });
  expect(await check(fileOf({ pools: [{ name: "a" }, { name: "b" }] }))).toMatchObject(
    Array(2).fill({ severity: "warning", fix: expect.stringContaining("Standard_D2s_v5") }),
  );
  expect(await check(withPool({ machine: "Standard_D16s_v5", min: 2 }))).toMatchObject([
    { rule: "azure-core-quota", fix: expect.stringContaining("general Standard_D4s_v5, ") },
  ]);
});

test("a Service range that the file leaves out makes way for the network's, and is kept", async () => {
  const file = fileOf(inSubnet(await subscription.usersSubnet({}, { range: "172.20.0.0/16" })));
  expect(await findingsOf(file)).toEqual(["warning default-fitted network.serviceCidr"]);
  await build(file);
  expect((await read(CLUSTER)).properties.networkProfile.serviceCidr).toBe("172.21.0.0/16");
  expect(await findingsOf(file)).toEqual(["warning default-fitted network.serviceCidr"]);
  await expectSettled(file);
});

const route = (name, addressPrefix, nextHopType = "VirtualAppliance") => ({
  name,
  properties: { addressPrefix, nextHopType },
});
const NODE_ROUTE = route("aks-pool-1-vmss000000____102440024", "10.244.0.0/24");
const KUBENET = { azure: { networkPlugin: "kubenet" } };
const AT_SUBNET = "azure-subnet network.existing.subnetIds[0]";

test.each([
  ["aks-agentpool-123-routetable", [], KUBENET, `error ${AT_SUBNET}`],
  ["own", [NODE_ROUTE], KUBENET, `warning ${AT_SUBNET}`],
  ["own", [NODE_ROUTE], {}, "warning azure-subnet network.podCidr"],
  ["own", [route("sink", "0.0.0.0/0", "None"), route("azure", "AzureCloud", "Internet")], {}, `warning ${AT_SUBNET}`],
  ["own", [route("sink", "0.0.0.0/0", "None"), route("hub", "10.0.0.0/8")], {}, `error ${AT_SUBNET}`],
])("the table %s with %j, for a file with %j, gives %s", async (name, routes, fields, expected) => {
  await subscription.usersSubnet();
  const id = await put(`${SCOPE}/resourceGroups/net/providers/Microsoft.Network/routeTables/${name}`, {
    properties: { routes },
  });
  const found = await findingsOf(fileOf(inSubnet(await subscription.usersSubnet({ routeTable: { id } }), fields)));
  expect(found.filter((line) => !/kubenet-retires|policy-not-enforced/.test(line))).toEqual([expected]);
});

test.each([
  [{ dhcpOptions: { dnsServers: ["10.1.0.4"] } }, { access: { api: { public: false } } }, `warning ${AT_SUBNET}`],
  [
    {
      virtualNetworkPeerings: [
        { properties: { remoteAddressSpace: { addressPrefixes: ["172.16.0.0/12", "10.0.0.0/8", "192.168.0.0/16"] } } },
      ],
    },
    {},
    "warning azure-subnet network.serviceCidr",
  ],
])("a network with %j, for a file with %j, gives %s", async (properties, fields, expected) => {
  const id = await subscription.usersSubnet();
  await emulator.plant(id.replace("/subnets/a", ""), { properties });
  const found = await findingsOf(fileOf(inSubnet(id, fields)));
  expect(found).toContain(expected);
  expect(found.filter((line) => line.startsWith("error"))).toEqual([]);
});

test("a caller who may read only the subnet is warned, and not stopped", async () => {
  await subscription.usersSubnet();
  const table = await put(`${SCOPE}/resourceGroups/net/providers/Microsoft.Network/routeTables/hub`);
  const file = fileOf(inSubnet(await subscription.usersSubnet({ routeTable: { id: table } })));
  emulator.setFaults(refusing(/^GET (routeTables|virtualNetworks)$/));
  expect(await findingsOf(file)).toEqual(["warning could-not-look"]);
});

test.each([
  ["AvailabilityZoneNotSupported", "The zone(s) '1' for resource 'general' is not supported.", "`zones`"],
  ["BadRequest", "The VM size of AgentPoolProfile:general is not allowed. See https://aka.ms/cpu-quota", "list-skus"],
  ["ReadOnlyDisabledSubscription", "The subscription is disabled.", "reactivate"],
  ["RequestDisallowedByAzure", "The selected region is currently not accepting new customers.", "another region"],
  ["RequestDisallowedByAzure", "You tried to create resources without authenticating through MFA.", "second factor"],
])("%s (%s) is answered with a step that works", (code, message, step) => {
  expect(new AzureError({ code, message }, 400).findings[0].fix).toContain(step);
});
