import { randomUUID } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import tls from "node:tls";
import { execa } from "execa";
import { afterAll, beforeEach, onTestFinished, vi } from "vitest";
import { check, parseClusterFile } from "../../../src/index.ts";
import { startEndpoint } from "../../aws/support/endpoint.ts";
import { standInKubernetes, ZONE_LABEL } from "../../aws/support/kubernetes.ts";
import { AKS_SERVER_APP, CALLER, SUBSCRIPTION, startAzure, WORKSPACE } from "../../emulator/azure/index.ts";
import { ROLES } from "../../emulator/azure/kinds/role-definitions.ts";
import { BIN, type Fields, story } from "../../support/operations.ts";
import { THEIRS } from "../../support/walk/samples.ts";

export * from "../../support/operations.ts";

export const SECRET = "s3cr3t~of-the-principal";
export const SCOPE = `/subscriptions/${SUBSCRIPTION}`;
export const GROUP = `${SCOPE}/resourceGroups/shop-rg`;
export const NODE_GROUP = `${SCOPE}/resourceGroups/MC_shop-rg_shop_westeurope`;
export const CLUSTER = `${GROUP}/providers/Microsoft.ContainerService/managedClusters/shop`;
export const POOL = `${CLUSTER}/agentPools/general`;
export const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g";
const location = "westeurope";

export const FOUR_LINES = { apiVersion: "slipway/v1", name: "shop", target: "aks", region: location };
export const STORY = await story("5-aks-kubenet");

export const PRODUCTION = await story("7-aks-production");

/** What the production story leaves out. It needs `usersThings`. */
export const EXTRAS = {
  logs: { retentionDays: 60 },
  encryption: { secrets: THEIRS.vaultKey, disks: THEIRS.diskEncryptionSet },
  access: { users: [{ principal: THEIRS.people[1], role: "edit", namespaces: ["shop", "till"] }] },
  addons: ["karpenter", { name: "external-dns", domains: [THEIRS.zones[0]] }],
  azure: {
    kubeletIdentity: THEIRS.azureIdentities[1],
    maintenance: [
      {
        for: "upgrades",
        day: "Sunday",
        week: "First",
        start: "01:30",
        utcOffset: "+01:00",
        except: ["2027-12-20/2028-01-03"],
      },
      { for: "releases", day: "Saturday", start: "02:00" },
    ],
    cluster: {
      properties: {
        autoUpgradeProfile: { upgradeChannel: "patch" },
        addonProfiles: {
          azurepolicy: { enabled: true },
          azureKeyvaultSecretsProvider: { enabled: true, config: { enableSecretRotation: "true" } },
        },
        securityProfile: {
          imageCleaner: { enabled: true, intervalHours: 48 },
          defender: { logAnalyticsWorkspaceResourceId: WORKSPACE, securityMonitoring: { enabled: true } },
        },
        azureMonitorProfile: { metrics: { enabled: true } },
        workloadAutoScalerProfile: { keda: { enabled: true } },
        networkProfile: { loadBalancerProfile: { managedOutboundIPs: { count: 2 }, allocatedOutboundPorts: 4000 } },
      },
    },
  },
  pools: [
    { name: "general", kubelet: { podPidsLimit: 4096, cpuCFSQuota: false } },
    {
      ...{ name: "web", subnets: "public" },
      azure: {
        agentPool: {
          properties: {
            linuxOSConfig: { sysctls: { vmMaxMapCount: 262_144 } },
            upgradeSettings: { nodeSoakDurationInMinutes: 5 },
          },
        },
      },
    },
  ],
};

export const FILES: [string, Fields][] = [
  ["the four-line file", FOUR_LINES],
  ["the story", STORY],
  ["the story with ingress", { ...STORY, addons: ["ingress"], azure: { ...STORY.azure, servicePrincipal: undefined } }],
];

const textOf = (more: Fields) => JSON.stringify({ ...FOUR_LINES, ...more }, null, 1);

/** The four-line file, with more. */
export const fileOf = (more: Fields = {}) => parseClusterFile(textOf(more), "cluster.yaml");

export const withPool = (pool: Fields, more: Fields = {}) => fileOf({ pools: [{ name: "general", ...pool }], ...more });

/** What `check` finds, a line each. */
export const findingsOf = async (file) =>
  (await check(file)).map(({ severity, rule, path }) => [severity, rule, path].join(" ").trim());

/** What an API server checks of Entra's token, less the signature. */
export function isForAks(token: string): boolean {
  const { aud, oid } = JSON.parse(Buffer.from(token.split(".")[1] ?? "e30", "base64url").toString());
  return aud === AKS_SERVER_APP && oid === CALLER.objectId;
}

/** An empty subscription for each test of the file. This process and its children can reach no other. */
export async function useSubscription() {
  const azure = await startAzure();
  const folder = await mkdtemp(join(tmpdir(), "slipway-azure-"));
  // Node reads NODE_EXTRA_CA_CERTS only as it starts.
  const { createSecureContext } = tls;
  const trusting = createSecureContext({ ca: azure.certificate });
  tls.createSecureContext = (options) => (options?.ca || options?.cert ? createSecureContext(options) : trusting);

  beforeEach(async () => {
    vi.unstubAllEnvs();
    for (const name of Object.keys(process.env))
      if (/^AZURE|_proxy$|_CA_BUNDLE$|^ACTIONS_ID_/i.test(name)) vi.stubEnv(name, undefined);
    const env = {
      ...azure.env,
      AKS_SP_SECRET: SECRET,
      // Nothing listens there, so no look at a download site leaves this machine.
      HTTPS_PROXY: "http://127.0.0.1:1",
      NO_PROXY: "localhost,127.0.0.1,127.0.0.0/8",
      KUBECONFIG: join(folder, "kubeconfig"),
      XDG_STATE_HOME: join(folder, "state"),
      XDG_CACHE_HOME: join(folder, "cache"),
    };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    await azure.reset();
  });
  afterAll(async () => {
    tls.createSecureContext = createSecureContext;
    await azure.stop();
    await rm(folder, { recursive: true });
  });

  const read = async (id: string) => (await azure.arm("GET", id)).body;
  const isForLock = ({ action }) => /privateDnsZones|^PUT resourceGroups$/.test(action);

  async function machines() {
    const all = ((await read(`${CLUSTER}/agentPools`)).value ?? []).map(async ({ id, name: pool, properties }) =>
      (await read(`${id}/machines`)).value.map(({ name, zones }) => {
        const zone = zones ? `${location}-${zones[0]}` : "0";
        const labels = { ...properties.nodeLabels, "kubernetes.azure.com/agentpool": pool, [ZONE_LABEL]: zone };
        return { name, register: () => ({ metadata: { name, labels }, spec: {} }) };
      }),
    );
    return (await Promise.all(all)).flat();
  }

  return {
    emulator: azure,
    folder,
    read,
    isForLock,
    writes: () => azure.calls.filter((call) => call.writes && !isForLock(call)),
    counts: async () =>
      Object.fromEntries(
        Object.entries(await azure.inventory()).map(([type, ids]) => [type.replace(/.*\//, ""), ids.length]),
      ),
    pools: async () =>
      Object.fromEntries((await read(`${CLUSTER}/agentPools`)).value.map(({ name, properties }) => [name, properties])),
    save: (fields: Fields) => writeFile(join(folder, "cluster.yaml"), textOf(fields)),
    slipway: (args: string[], env = {}) =>
      execa(process.execPath, [BIN, ...args], { cwd: folder, env, reject: false, stdin: "ignore" }),
    /** Someone else's write, which has to succeed. */
    async put(id: string, body: Fields = {}) {
      const reply = await azure.arm("PUT", id, { location, ...body });
      if (reply.status >= 300) throw new Error(JSON.stringify(reply.body));
      return id;
    },
    /** A user's own network, in a group of its own. Returns its subnet's id. */
    async usersSubnet(subnet: Fields = {}, { range = "10.8.0.0/16", ...rest }: Fields = {}) {
      const group = await this.put(`${SCOPE}/resourceGroups/net`);
      const subnets = [{ name: "a", properties: { addressPrefix: range.replace("/16", "/24"), ...subnet } }];
      const properties = { addressSpace: { addressPrefixes: [range] }, subnets };
      return `${await this.put(`${group}/providers/Microsoft.Network/virtualNetworks/net`, { properties, ...rest })}/subnets/a`;
    },
    /** The identities, keys and zones that the walk's samples name. */
    async usersThings() {
      const zones = THEIRS.zones.map(
        (name) => `${SCOPE}/resourceGroups/logs/providers/Microsoft.Network/dnsZones/${name}`,
      );
      for (const id of [...THEIRS.azureIdentities, THEIRS.diskEncryptionSet, ...zones]) await this.put(id);
      await this.put(THEIRS.vault, { properties: { enableRbacAuthorization: true } });
    },
    /** A file with only the user's own identities, keys and network, whose owner has given the roles. */
    async allTheirs() {
      const subnet = await this.usersSubnet();
      await this.put(THEIRS.azureSubnets[1], { properties: { addressPrefix: "10.8.1.0/24" } });
      await this.usersThings();
      const [role, kubeletIdentity] = THEIRS.azureIdentities;
      const { principalId } = (await read(role)).properties;
      for (const [name, scope] of [
        ["Network Contributor", subnet.replace(/\/subnets.*/, "")],
        ["Managed Identity Operator", kubeletIdentity],
        ["Reader", THEIRS.diskEncryptionSet],
        ["Key Vault Crypto User", THEIRS.vault],
      ]) {
        const roleDefinitionId = ROLES.find(({ roleName }) => roleName === name).name;
        const properties = { principalId, principalType: "ServicePrincipal", roleDefinitionId };
        await this.put(`${scope}/providers/Microsoft.Authorization/roleAssignments/${randomUUID()}`, { properties });
      }
      return inSubnet(subnet, {
        controlPlane: { role },
        azure: { kubeletIdentity },
        encryption: { secrets: THEIRS.vaultKey, disks: THEIRS.diskEncryptionSet },
        access: { admins: [THEIRS.people[1]] },
        pools: [{ name: "general" }, { name: "web", min: 1, subnets: [THEIRS.azureSubnets[1]] }],
      });
    },
    /** Gives the cluster an API, with a node for each of its machines. */
    async withKubernetes(extend = (serve) => ({ serve })) {
      const kubernetes = standInKubernetes({ launched: machines });
      Object.assign(kubernetes, extend(kubernetes.serve));
      azure.setClusterEndpoint(await startEndpoint(kubernetes.serve, onTestFinished, isForAks));
      return kubernetes;
    },
  };
}

export const inSubnet = (id: string, more: Fields = {}) => ({
  ...more,
  network: { ...Object(more.network), existing: { subnetIds: [id] } },
});

/** Faults that answer these actions with this error. */
export const refusing = (action: RegExp, code = "AuthorizationFailed", status = 403, message = "Not allowed.") => ({
  refuse: (call) => (action.test(call.action) ? { code, message, status } : undefined),
});
