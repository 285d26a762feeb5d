import { randomUUID } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:https";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { apply, check, destroy, exportCluster, importCluster, plan } from "../../../src/index.ts";
import { selfSigned } from "../../aws/support/endpoint.ts";
import { jobPod } from "../../aws/support/kubernetes.ts";
import { EVERY_FAULT, SCENARIO_PRINCIPAL, WORKSPACE } from "../../emulator/azure/index.ts";
import { ROLES } from "../../emulator/azure/kinds/role-definitions.ts";
import { killAfterEachWrite } from "../../support/interruptions.ts";
import { sample } from "../../support/sampling.ts";
import { THEIRS } from "../../support/walk/samples.ts";
import {
  build,
  CLUSTER,
  expectSettled,
  fileOf,
  findingsOf,
  GROUP,
  linesOf,
  NODE_GROUP,
  refusal,
  SECRET,
  useSubscription,
} from "./support.ts";

const subscription = await useSubscription();
const { emulator, read, put, pools } = subscription;

const SHOP = { target: "aks", name: "shop", region: "westeurope", resourceGroup: "shop-rg" };
const SMALL = { count: 2, vmSize: "Standard_D2s_v5" };

/** As `az aks create` makes one: with a system-assigned identity, certificates, and a network of AKS's. */
async function theirCluster(properties = {}, more = {}, envelope = { identity: { type: "SystemAssigned" } }) {
  await put(GROUP);
  const agentPoolProfiles = [{ name: "nodepool1", mode: "System", ...SMALL }];
  await put(CLUSTER, { ...envelope, properties: { dnsPrefix: "shop-dns", agentPoolProfiles, ...properties } });
  for (const [name, own] of Object.entries(more))
    await put(`${CLUSTER}/agentPools/${name}`, { location: undefined, properties: { ...SMALL, ...own } });
}

const imported = async () => parse((await importCluster(SHOP)).text);
const adopt = (fields, options = {}) => apply(fileOf(fields), { adopt: true, wait: false, ...options });

/** All that Azure shows of the cluster, but for what adoption writes. */
const settings = async () =>
  JSON.parse(
    JSON.stringify(await read(CLUSTER), (key, value) => (/^(tags|nodeLabels|eTag)$/.test(key) ? undefined : value)),
  );

async function theirsWithKeys() {
  const { network, controlPlane, azure, encryption } = await subscription.allTheirs();
  const [vnetSubnetID] = network.existing.subnetIds;
  const { clientId, principalId: objectId } = (await read(azure.kubeletIdentity)).properties;
  const properties = {
    agentPoolProfiles: [{ name: "nodepool1", mode: "System", ...SMALL, vnetSubnetID }],
    identityProfile: { kubeletidentity: { resourceId: azure.kubeletIdentity, clientId, objectId } },
    diskEncryptionSetID: encryption.disks,
    securityProfile: { azureKeyVaultKms: { enabled: true, keyId: encryption.secrets } },
    aadProfile: { managed: true, adminGroupObjectIDs: [THEIRS.people[1]] },
    apiServerAccessProfile: { enablePrivateCluster: true },
    networkProfile: { networkPlugin: "azure", networkPolicy: "calico" },
  };
  const identity = { type: "UserAssigned", userAssignedIdentities: { [controlPlane.role]: {} } };
  await theirCluster(
    properties,
    { web: { vnetSubnetID: THEIRS.azureSubnets[1], enableAutoScaling: true, minCount: 1, maxCount: 5 } },
    { identity },
  );
}

const CLUSTERS = {
  "the command line's default": () => theirCluster(),
  "own identities, keys and subnets, with a private API": theirsWithKeys,
  "kubenet and a service principal": () =>
    theirCluster(
      {
        networkProfile: { networkPlugin: "kubenet" },
        servicePrincipalProfile: { clientId: SCENARIO_PRINCIPAL.clientId, secret: SECRET },
      },
      {},
      {},
    ),
  "Windows, Mariner, spot and a channel": () =>
    theirCluster(
      { autoUpgradeProfile: { upgradeChannel: "stable" } },
      {
        win: { osType: "Windows" },
        old: { osSKU: "CBLMariner" },
        batch: { scaleSetPriority: "Spot", spotMaxPrice: 0.5 },
      },
    ),
  "node auto-provisioning, Container insights and NGINX": () =>
    theirCluster({
      networkProfile: { networkPlugin: "azure", networkPluginMode: "overlay", networkDataplane: "cilium" },
      nodeProvisioningProfile: { mode: "Auto", defaultNodePools: "Auto" },
      addonProfiles: { omsagent: { enabled: true, config: { logAnalyticsWorkspaceResourceID: WORKSPACE } } },
      ingressProfile: { webAppRouting: { enabled: true } },
    }),
  "a pod network of its own": () => theirCluster({ networkProfile: { networkPlugin: "none" } }),
};

test.each(sample(Object.keys(CLUSTERS), 2))(
  "a cluster with %s is adopted as it is, under every fault",
  async (name) => {
    await CLUSTERS[name]();
    const [before, calls] = [await settings(), emulator.calls.length];
    const fields = await imported();
    expect(emulator.calls.slice(calls).filter(({ writes }) => writes)).toEqual([]);
    expect((await check(fileOf(fields), { offline: true })).filter(({ severity }) => severity === "error")).toEqual([]);
    emulator.setFaults({ ...EVERY_FAULT, delayScale: 0.001 });
    expect(linesOf(await adopt(fields, { safeOnly: true }))).toEqual([]);
    emulator.skip(EVERY_FAULT.staleMs);
    await expectSettled(fileOf(fields));
    expect(await settings()).toEqual(before);
    expect(emulator.schemaViolations()).toEqual([]);
  },
);

test("the file is short, and without --adopt it is refused with the two commands", async () => {
  await theirCluster();
  const { text, findings } = await importCluster({ target: "aks", name: "shop" });
  expect(parse(text)).toEqual({
    ...{ apiVersion: "slipway/v1", name: "shop", id: expect.any(String), target: "aks", region: "westeurope" },
    ...{ version: expect.stringMatching(/^1\.\d+$/), protect: true },
    network: { cidr: "10.224.0.0/16", serviceCidr: "10.0.0.0/16" },
    pools: [{ name: "nodepool1", machine: "Standard_D2s_v5", min: 2 }],
    azure: { subscription: expect.any(String), dnsPrefix: "shop-dns" },
  });
  expect(findings.map(({ rule, path }) => `${rule} ${path}`)).toEqual([
    "import-choice access",
    "import-choice network.cidr",
  ]);
  const before = await emulator.inventory();
  expect(await refusal(build(fileOf()))).toMatchObject({
    rule: "not-adopted",
    fix: expect.stringMatching(/slipway import --target aks --name shop .*shop-rg.*slipway apply --adopt/),
  });
  const larger = { ...parse(text), pools: [{ name: "nodepool1", machine: "Standard_D4s_v5" }] };
  expect(await refusal(adopt(larger))).toMatchObject({ rule: "adoption-disrupts" });
  expect(await emulator.inventory()).toEqual(before);
  expect(await refusal(importCluster({ ...SHOP, region: "uksouth" }))).toMatchObject({ rule: "no-cluster" });
});

test("adoption survives a kill at each write, and what is half adopted cannot be destroyed", async () => {
  await theirCluster({ aadProfile: { managed: true, enableAzureRBAC: true } }, { web: {} });
  await put(`${CLUSTER}/maintenanceConfigurations/default`, {
    properties: { timeInWeek: [{ day: "Monday", hourSlots: [1, 2, 3, 4] }] },
  });
  const before = await settings();
  const flags = ["--target", "aks", "--name", "shop", "--region", "westeurope", "--resource-group", "shop-rg"];
  expect(await subscription.slipway(["import", ...flags, "--output", "imported.yaml"])).toMatchObject({ exitCode: 0 });
  const text = await readFile(join(subscription.folder, "imported.yaml"), "utf8");
  await writeFile(join(subscription.folder, "cluster.yaml"), text);

  emulator.setFaults({
    refuse: ({ action }) => (/^PATCH/.test(action) ? { code: "No", message: "No.", status: 400 } : undefined),
  });
  await expect(adopt(parse(text))).rejects.toThrow();
  emulator.setFaults({});
  expect(await refusal(destroy(fileOf({ ...parse(text), protect: false })))).toMatchObject({ rule: "not-adopted" });
  for (const name of ["nodepool1", "web"]) {
    const { properties } = await read(`${CLUSTER}/agentPools/${name}`);
    await put(`${CLUSTER}/agentPools/${name}`, {
      location: undefined,
      properties: { ...properties, tags: {}, nodeLabels: {} },
    });
  }

  expect(await killAfterEachWrite(subscription, "apply", "--adopt", "--no-wait")).toBeGreaterThanOrEqual(4);
  await expectSettled(fileOf(parse(text)));
  expect(await settings()).toEqual(before);
  expect(await refusal(destroy(fileOf(parse(text))))).toMatchObject({ rule: "protected" });
  expect(await refusal(importCluster(SHOP))).toMatchObject({ rule: "already-adopted" });
});

test("adoption takes no administrator, label or taint away that the file lacks", async () => {
  const aadProfile = { managed: true, adminGroupObjectIDs: [THEIRS.people[1]] };
  await theirCluster({ aadProfile }, { web: { nodeLabels: { tier: "web" }, nodeTaints: ["web=true:NoSchedule"] } });
  const { access: _, ...fields } = await imported();
  const pools = fields.pools.map((pool) => ({ ...pool, labels: undefined, taints: undefined }));
  expect(await refusal(adopt({ ...fields, pools }))).toMatchObject({
    rule: "adoption-disrupts",
    evidence: [
      `take ${THEIRS.people[1]} out of access.admins`,
      "take the label tier=web off the pool web",
      "take the taint web=true:NoSchedule off the pool web",
    ],
  });
});

test("a cluster with an underscore in its name, or a version that AKS has dropped, is adopted", async () => {
  const id = CLUSTER.replace(/shop$/, "My_Shop");
  await put(GROUP);
  const properties = { dnsPrefix: "shop", agentPoolProfiles: [{ name: "nodepool1", mode: "System", ...SMALL }] };
  await put(id, { identity: { type: "SystemAssigned" }, properties });
  await emulator.plant(id, { properties: { kubernetesVersion: "1.30", currentKubernetesVersion: "1.30.9" } });
  await emulator.plant(`${id}/agentPools/nodepool1`, {
    properties: { orchestratorVersion: "1.30", currentOrchestratorVersion: "1.30.9" },
  });
  const { text, findings } = await importCluster({ ...SHOP, name: "My_Shop" });
  expect(findings).toContainEqual(expect.objectContaining({ rule: "import-choice", path: "version" }));
  const fields = { ...parse(text), protect: false };
  await adopt(fields);
  await expectSettled(fileOf(fields));
  await destroy(fileOf(fields));
  expect((await read(id)).error).toBeDefined();
  expect(await refusal(plan(fileOf(fields)))).toMatchObject({ rule: "invalid-name" });
});

describe("an adopted cluster", () => {
  test("keeps workload identity, its default NodePools, and a role that its old owner gave", async () => {
    await theirCluster({
      networkProfile: { networkPlugin: "azure", networkPluginMode: "overlay", networkDataplane: "cilium" },
      nodeProvisioningProfile: { mode: "Auto", defaultNodePools: "Auto" },
      oidcIssuerProfile: { enabled: true },
      securityProfile: { workloadIdentity: { enabled: true } },
    });
    const principalId = (await read(CLUSTER)).properties.identityProfile.kubeletidentity.objectId;
    const roleDefinitionId = ROLES.find(({ roleName }) => roleName === "AcrPull").name;
    const theirs = await put(`${GROUP}/providers/Microsoft.Authorization/roleAssignments/${randomUUID()}`, {
      properties: { principalId, principalType: "ServicePrincipal", roleDefinitionId },
    });
    const fields = await imported();
    await adopt(fields);
    const { securityProfile: _, ...properties } = fields.azure.cluster.properties;
    const plain = { ...fields, azure: { ...fields.azure, cluster: { properties } } };
    const pools = [{ ...fields.pools[0], policies: ["AcrPull"] }];
    const withRoles = fileOf({ ...plain, pools, identities: [{ serviceAccount: "a/b", policies: ["Reader"] }] });
    await build(withRoles);
    expect(await findingsOf(withRoles)).toContain("warning role-given-already");
    await build(fileOf(plain));
    expect((await read(CLUSTER)).properties.securityProfile.workloadIdentity.enabled).toBe(true);
    expect((await read(theirs)).error).toBeUndefined();
    const { changes } = await plan(fileOf({ ...plain, azure: { ...plain.azure, cluster: undefined } }));
    expect(changes).toMatchObject([{ kind: "azure.aks-cluster", risks: ["disruption"] }]);
  });

  test("keeps its pools' systems and lack of zones through a replacement, and a pool that the file leaves out", async () => {
    const kubernetes = await subscription.withKubernetes();
    await theirCluster({}, { win: { osType: "Windows", osDiskType: "Managed" }, other: {} });
    const fields = await imported();
    fields.pools = fields.pools.filter(({ name }) => name !== "other");
    const warnings = [];
    await adopt(fields, { onEvent: ({ finding }) => finding && warnings.push(finding.rule) });
    expect(warnings).toEqual(expect.arrayContaining(["left-running", "old-owner"]));
    const larger = fileOf({ ...fields, pools: fields.pools.map((pool) => ({ ...pool, machine: "Standard_D4s_v5" })) });
    const pod = jobPod((await read(`${CLUSTER}/agentPools/win/machines`)).value[0].name);
    const matchExpressions = [{ key: "kubernetes.azure.com/agentpool", operator: "In", values: ["win"] }];
    const nodeAffinity = {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] },
    };
    kubernetes.served.set("/api/v1/pods", { items: [{ ...pod, spec: { ...pod.spec, affinity: { nodeAffinity } } }] });
    expect(await refusal(apply(larger))).toMatchObject({ rule: "group-selected" });
    kubernetes.served.delete("/api/v1/pods");
    await apply(larger);
    await expectSettled(larger);
    const found = Object.values(await pools()).map((each) => [
      each.osSKU,
      each.vmSize,
      each.availabilityZones,
      each.vnetSubnetID,
    ]);
    const made = emulator.calls.find(({ path, body }) => body && /agentPools\/win\w{3}$/.test(path));
    expect(made.body.properties.osDiskType).toBe("Managed");
    expect(found.sort()).toEqual([
      ["Ubuntu", "Standard_D2s_v5", undefined, undefined],
      ["Ubuntu", "Standard_D4s_v5", undefined, undefined],
      ["Windows2022", "Standard_D4s_v5", undefined, undefined],
    ]);
  });

  test("refuses what needs another sign-in, issuer or network, and an export", async () => {
    await theirCluster();
    const fields = await imported();
    await adopt(fields);
    for (const [edit, path, fix] of [
      [{ access: { admins: [THEIRS.people[1]] } }, "access.admins", "--enable-aad"],
      [{ access: { users: [{ principal: THEIRS.people[1], role: "view" }] } }, "access.users", "--enable-azure-rbac"],
      [{ identities: [{ serviceAccount: "a/b", policies: ["Reader"] }] }, "identities", "--enable-oidc-issuer"],
      [{ network: { ...fields.network, cidr: "10.9.0.0/16" } }, "network.cidr", "10.224.0.0/16"],
    ]) {
      const found = await refusal(plan(fileOf({ ...fields, ...edit })));
      expect(found).toMatchObject({ rule: "cannot-change", path, fix: expect.stringContaining(fix) });
    }
    const exported = exportCluster(fileOf(fields), { format: "terraform", import: true });
    expect(await refusal(exported)).toMatchObject({ rule: "export-format" });
  });

  test("without Entra is reached by its certificate, and destroy leaves its resource group", async () => {
    const kubernetes = await subscription.withKubernetes();
    const [own, client] = [await selfSigned("IP:127.0.0.1"), await selfSigned("DNS:masterclient")];
    const tls = { key: own.pem, cert: own.certificate, ca: client.certificate, requestCert: true };
    const server = createServer(tls, kubernetes.serve);
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => server.close().closeAllConnections());
    emulator.setClusterEndpoint({
      ...{ url: `https://127.0.0.1:${server.address().port}`, certificateAuthority: own.certificate },
      ...{ clientCertificate: client.certificate, clientKey: client.pem },
    });
    await put(GROUP);
    const before = await emulator.inventory();
    await theirCluster();
    const fields = { ...(await imported()), protect: false };
    expect((await adopt(fields, { wait: true })).ready).toBeDefined();
    await destroy(fileOf(fields));
    expect((await read(NODE_GROUP)).error).toBeDefined();
    expect(await emulator.inventory()).toEqual(before);
  });
});
