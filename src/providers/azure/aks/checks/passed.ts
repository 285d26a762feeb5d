import { poolsOf, rule } from "../../../../core/checks/rule.ts";
import { CLASHES, clashes, type Reserved } from "../../../../core/passthrough/clashes.ts";
import { MOST_NOTED } from "../../../../core/passthrough/compare.ts";
import { leavesOf } from "../../../../core/passthrough/members.ts";
import { childPath } from "../../../../core/spec/path.ts";
import { hasAddon } from "../../../../core/spec/spec.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { AGENT_POOL, MANAGED_CLUSTER } from "../../catalog/requests.ts";
import { alike, valueAt } from "../../kinds/fields.ts";
import { type AksPool, type AksSpec, GROUP_NAME } from "../fields.ts";
import { AKS_SUBNET } from "../graph/facts.ts";
import { identitiesOf } from "../graph/identity-names.ts";
import { KUBELET_ON_AKS, megabytesOf } from "../kubelet.ts";

const inProperties = (reserved: Reserved): Reserved =>
  Object.fromEntries(Object.entries(reserved).map(([name, each]) => [`properties.${name}`, each]));

const SIGN_IN = { because: "Slipway signs in through Entra with Azure's roles, and leaves no other way in" };
const LONGEST_NODE_GROUP = 80;

/** The members of a cluster that no file passes. */
export const NEVER_OF_A_CLUSTER: Reserved = {
  location: "region",
  tags: "tags",
  sku: "azure.tier",
  identity: "controlPlane.role",
  kind: { because: "AKS Automatic makes its own pools and network" },
  ...inProperties({
    kubernetesVersion: "version",
    dnsPrefix: "azure.dnsPrefix",
    fqdnSubdomain: "azure.dnsPrefix",
    supportPlan: "azure.tier",
    agentPoolProfiles: "pools",
    hostedSystemProfile: "pools",
    linuxProfile: "access.ssh",
    servicePrincipalProfile: "azure.servicePrincipal",
    identityProfile: "azure.kubeletIdentity",
    diskEncryptionSetID: "encryption.disks",
    "securityProfile.azureKeyVaultKms.enabled": "encryption.secrets",
    "securityProfile.azureKeyVaultKms.keyId": "encryption.secrets",
    enableRBAC: SIGN_IN,
    disableLocalAccounts: SIGN_IN,
    "aadProfile.adminGroupObjectIDs": "access.admins",
    ...Object.fromEntries(
      ["managed", "enableAzureRBAC", "clientAppID", "serverAppID", "serverAppSecret", "tenantID"].map((name) => [
        `aadProfile.${name}`,
        SIGN_IN,
      ]),
    ),
    oidcIssuerProfile: { because: "every new cluster has the issuer, which identities need" },
    publicNetworkAccess: "access.api.public",
    "apiServerAccessProfile.authorizedIPRanges": "access.api.allow",
    "apiServerAccessProfile.enablePrivateCluster": "access.api.public",
    "windowsProfile.adminUsername": { because: "Slipway makes the Windows account, for a file with a Windows pool" },
    "windowsProfile.adminPassword": { because: "a secret in the file would reach plans and exports" },
    "ingressProfile.webAppRouting.enabled": "addons",
    "nodeProvisioningProfile.mode": "addons",
    "networkProfile.networkPlugin": "azure.networkPlugin",
    "networkProfile.networkPluginMode": "azure.networkPlugin",
    "networkProfile.networkDataplane": "network.policy",
    "networkProfile.podCidr": "network.podCidr",
    "networkProfile.serviceCidr": "network.serviceCidr",
    "networkProfile.loadBalancerSku": { because: "Azure has retired the other one" },
  }),
};

function ofTheWayOut({ azure, network }: AksSpec): Reserved {
  const balancer = "networkProfile.loadBalancerProfile";
  const besides = (...ways: string[]) => {
    const other = ways.find((way) => valueAt(azure.cluster ?? {}, `${balancer}.${way}`));
    const because = `a load balancer takes its addresses in one way, and the file has ${other}`;
    return other ? { because, fix: "keep one of the two" } : undefined;
  };
  // Only an adopted cluster runs in a network that AKS made, and its file has that network's range.
  const mayBeOfAks = !network.existing && network.cidr === AKS_SUBNET;
  const fix = "remove it, and name a subnet with a NAT gateway or a route table in network.existing";
  const managed = { because: "AKS makes a NAT gateway only in a network that it has made itself", fix };
  const isManaged = valueAt(azure.cluster ?? {}, "networkProfile.outboundType") === "managedNATGateway";
  return {
    [`${balancer}.outboundIPs`]: besides("managedOutboundIPs.count"),
    [`${balancer}.outboundIPPrefixes`]: besides("managedOutboundIPs.count", "outboundIPs"),
    "networkProfile.natGatewayProfile.managedOutboundIPProfile": mayBeOfAks ? undefined : managed,
    "networkProfile.outboundType": isManaged
      ? { ...managed, allows: () => mayBeOfAks }
      : {
          because: "Slipway's own network has neither a NAT gateway nor a route table",
          fix,
          allows: (type) => network.existing !== undefined || !`${type}`.startsWith("user"),
        },
  };
}

function ofTheCluster(spec: AksSpec): Reserved {
  const { azure, network, version, pools, encryption } = spec;
  const addons = Object.keys(valueAt(azure.cluster ?? {}, "addonProfiles") ?? {});
  const ifListed = (name: "ingress" | "storage") => (hasAddon(spec, name) ? "addons" : undefined);
  const pinned = [version, ...pools.map((pool) => pool.version)];
  const dualStack = network.existing
    ? undefined
    : { because: "Slipway's own network has only IPv4", fix: "use network.existing" };
  return {
    ...NEVER_OF_A_CLUSTER,
    ...inProperties({
      ...ofTheWayOut(spec),
      "securityProfile.azureKeyVaultKms": encryption.secrets ? undefined : "encryption.secrets",
      "securityProfile.workloadIdentity": identitiesOf(spec).length > 0 ? "identities" : undefined,
      ...Object.fromEntries(
        addons
          .filter((name) => alike(name, "omsagent"))
          .map((name) => [`addonProfiles.${name}`, "azure.logAnalyticsWorkspace"]),
      ),
      "ingressProfile.webAppRouting.nginx": ifListed("ingress"),
      "ingressProfile.webAppRouting.gatewayAPIImplementations": ifListed("ingress"),
      "ingressProfile.gatewayAPI": ifListed("ingress"),
      "storageProfile.diskCSIDriver": ifListed("storage"),
      "networkProfile.podCidrs": dualStack,
      "networkProfile.serviceCidrs": dualStack,
      "networkProfile.ipFamilies": dualStack,
      "networkProfile.networkPolicy": {
        because: "the field network.policy asks for Cilium, and has to agree with another engine",
        fix: "remove this or network.policy",
        allows: (engine) => engine !== "cilium" && (network.policy ?? engine !== "none") === (engine !== "none"),
      },
      nodeResourceGroup: {
        because: `AKS has to make a new group of this name, which has at most ${LONGEST_NODE_GROUP} letters, digits and "-_.()"`,
        fix: "choose such a name, other than the cluster's own group's",
        allows: (name) =>
          GROUP_NAME.test(`${name}`) && `${name}`.length <= LONGEST_NODE_GROUP && !alike(name, azure.resourceGroup),
      },
      "nodeResourceGroupProfile.restrictionLevel": {
        because: "`destroy` could not move the volumes out of a group that is locked down",
        allows: (level) => level === "Unrestricted",
      },
      "autoUpgradeProfile.upgradeChannel": {
        because:
          "AKS would upgrade the cluster past the version that the file gives, and `apply` would then refuse the file",
        fix: "remove `version`; or give only its minor, and use the channel patch",
        allows: (channel) =>
          /^(none|node-image)$/.test(`${channel}`) ||
          pinned.every((each) => !each || (channel === "patch" && each.split(".").length === 2)),
      },
    }),
  };
}

const ON_SCALE_SETS = { because: "Slipway rolls and resizes only pools that are scale sets" };

export function reservedInAPool({ spot, os, subnets }: Pick<AksPool, "spot" | "os" | "subnets">): Reserved {
  const onlyForSpot = spot ? undefined : "spot";
  return inProperties({
    count: "desired",
    minCount: "min",
    maxCount: "max",
    enableAutoScaling: "max",
    vmSize: "machine",
    osType: "os",
    osSKU: "os",
    enableFIPS: os === "windows" ? "os" : undefined,
    osDiskSizeGB: "diskGiB",
    maxPods: "maxPods",
    mode: "mode",
    availabilityZones: "zones",
    vnetSubnetID: "subnets",
    enableNodePublicIP: "subnets",
    nodePublicIPPrefixID:
      subnets === "public"
        ? undefined
        : { because: "the nodes have no public addresses", fix: 'add "subnets: public"' },
    orchestratorVersion: "version",
    scaleSetPriority: "spot",
    scaleSetEvictionPolicy: onlyForSpot,
    spotMaxPrice: onlyForSpot,
    nodeLabels: "labels",
    nodeTaints: "taints",
    tags: "tags",
    kubeletConfig: "kubelet",
    "upgradeSettings.maxSurge": "rollout.surge",
    "upgradeSettings.maxUnavailable": "rollout.surge",
    "upgradeSettings.drainTimeoutInMinutes": "rollout.drainTimeout",
    type: ON_SCALE_SETS,
    gatewayProfile: ON_SCALE_SETS,
    virtualMachinesProfile: ON_SCALE_SETS,
    virtualMachineNodesStatus: ON_SCALE_SETS,
    powerState: { because: "`apply` starts a stopped pool", fix: 'write "max: 0" for a pool without nodes' },
    nodeImageVersion: { because: "AKS takes it as a rollback, and `roll` brings the newest image" },
    creationData: { because: "a snapshot fixes the pool's version, which upgrades have to change" },
  });
}

const passedMembers = rule(
  {
    ...CLASHES,
    "too-many-members":
      "The file passes through more settings than Slipway can record in the tag by which it notices their removal",
  },
  function* (spec: AksSpec) {
    const all = [
      {
        model: MANAGED_CLUSTER,
        given: spec.azure.cluster,
        path: "azure.cluster",
        reserved: () => ofTheCluster(spec),
        more: {},
      },
      ...poolsOf(spec).map(([pool, at]) => ({
        ...{ model: AGENT_POOL, given: pool.azure.agentPool, path: `${at}.azure.agentPool` },
        ...{ reserved: () => reservedInAPool(pool), more: pool.kubelet ?? {} },
      })),
    ];
    for (const { model, given, path, reserved, more } of all) {
      if (!given) continue;
      yield* clashes(model, given, path, reserved());
      const count = leavesOf(model, given).length + Object.keys(more).length;
      if (count <= MOST_NOTED) continue;
      const message = `Slipway keeps track of ${MOST_NOTED} members, and this has ${count}`;
      yield {
        rule: "too-many-members",
        path,
        underline: "key",
        message,
        fix: "remove those that are at their defaults",
      };
    }
  },
);

const ON_WINDOWS = /^(imageGC|containerLog)/;

const aksKubelet = rule(
  { "aks-kubelet-setting": "A pool's `kubelet` has a field or a value that AKS does not offer" },
  function* (spec: AksSpec) {
    for (const [{ kubelet = {}, os }, at] of poolsOf(spec)) {
      const offered = Object.keys(KUBELET_ON_AKS).filter((name) => os !== "windows" || ON_WINDOWS.test(name));
      for (const [name, value] of Object.entries(kubelet)) {
        const finding = { rule: "aks-kubelet-setting", path: childPath(`${at}.kubelet`, name) } as const;
        if (!offered.includes(name)) {
          const message = `AKS does not let ${os === "windows" ? "a Windows pool" : "a pool"} set ${name}`;
          yield { ...finding, underline: "key", message, fix: `remove it; AKS offers ${listOf(offered, "and")}` };
        } else if (name === "containerLogMaxSize" && !megabytesOf(value)) {
          yield { ...finding, message: "AKS takes this size in whole megabytes", fix: "write a value such as 50Mi" };
        }
      }
    }
  },
);

export const PASSED_RULES = { aksKubelet, passedMembers };
