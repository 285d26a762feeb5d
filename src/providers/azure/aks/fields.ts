import {
  choice,
  compound,
  either,
  type Field,
  field,
  group,
  locating,
  nonEmptyList,
  part,
  passed,
  type SpecOf,
  section,
  type Type,
  text,
  withDefault,
} from "../../../core/spec/declare.ts";
import { DEFAULT_POD_CIDR } from "../../../core/spec/defaults.ts";
import { addons } from "../../../core/spec/fields/addons.ts";
import * as file from "../../../core/spec/fields/file.ts";
import * as identity from "../../../core/spec/fields/identity.ts";
import { kubelet } from "../../../core/spec/fields/kubelet.ts";
import * as net from "../../../core/spec/fields/network.ts";
import * as pool from "../../../core/spec/fields/pools.ts";
import { poolRollout, rollout } from "../../../core/spec/fields/rollout.ts";
import * as security from "../../../core/spec/fields/security.ts";
import { BUILT_IN_ADDONS } from "../../../core/spec/spec.ts";
import { shortHash } from "../../../core/util/names.ts";
import { rehearsalSettings } from "../../local-fields.ts";
import { AGENT_POOL, MANAGED_CLUSTER } from "../catalog/requests.ts";
import { maintenance } from "./maintenance-field.ts";

export const GUID = /^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$/;
const SOME_GUID = "00000000-0000-0000-0000-000000000000";
const guid = text("a GUID", SOME_GUID, GUID);
const MACHINE = "Standard_D4s_v5";
export const DISK_GIB = 128;

/** As much of the file as defaults depend on. */
type Written = { name: string; pools?: { mode?: string }[]; azure?: { networkPlugin?: string } };

const role = text("a role", "Reader");
const ownIdentity = text(
  "an identity's resource id",
  "/subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.ManagedIdentity/userAssignedIdentities/NAME",
);
const OWN_IDENTITY = { edit: "refused", rehearsal: "left out: identities" } as const;
const PASSED = { edit: "in place", rehearsal: "left out: what is passed through" } as const;

const POOL = section({
  name: pool.name,
  machines: pool.machines(pool.machineType(MACHINE), MACHINE),
  ...pool.SIZES,
  spot: pool.spot,
  os: pool.os(["ubuntu", "azurelinux", "windows"]),
  diskGiB: withDefault(pool.diskGiB, DISK_GIB),
  maxPods: pool.maxPods,
  zones: pool.zones("1"),
  ...pool.LABELS_AND_TAINTS,
  tags: pool.tags,
  policies: {
    ...pool.policies(role, "On aks, roles of the kubelet's identity, which all pools share."),
    edit: "in place" as const,
  },
  subnets: field(
    either(choice(["private", "public"]), nonEmptyList(text("a subnet's id", "/subscriptions/ID/.../subnets/NAME"))),
    "Where its nodes run.",
    {
      default: "private",
      note: "On aks, public gives each node a public address, and a list has one subnet of the existing network.",
      edit: "new nodes",
      rehearsal: "left out: the cloud's network",
    },
  ),
  kubelet,
  version: field(
    file.version.type as Type<string>,
    "Pins the pool to a Kubernetes version, which the cluster's upgrades then do not change.",
    {
      otherwise: "the cluster's",
      aliases: "orchestratorVersion",
      edit: "in place",
      rehearsal: "left out: pools' own versions",
    },
  ),
  azure: group("The pool's settings for Azure.", {
    agentPool: field(
      passed(AGENT_POOL, { properties: { osDiskType: "Managed" } }),
      "Members of AKS's AgentPool. `upgradeSettings`, `scaleDownMode` and `artifactStreamingProfile` change in place.",
      { ...PASSED, edit: "new nodes" },
    ),
  }),
  rollout: poolRollout,
  mode: field(choice(["system", "user"]), "Whether this is a system pool, which runs AKS's own pods, or a user pool.", {
    default: (_, { pools }: Written, path) =>
      path === "pools[0].mode" && !pools?.some(({ mode }) => mode === "system") ? "system" : "user",
    otherwise: "`system` for the first pool, unless another says so; else `user`",
    edit: "in place",
    rehearsal: "left out",
  }),
});

/** With the `azure` plugin, pods take addresses from the subnet. */
const podCidr: Field<string | undefined> = {
  ...net.podCidr,
  default: (_: never, { azure }: Written) => (azure?.networkPlugin === "azure" ? undefined : DEFAULT_POD_CIDR),
};

export const GROUP_NAME = /^[\w().\u00c0-\uffff-]{0,89}[\w()\u00c0-\uffff-]$/;
const groupName = text('up to 90 letters, digits and "-_.()", with no "." at the end', "shop-rg", GROUP_NAME);
const prefix = text(
  "up to 54 letters, digits and inner hyphens",
  "shop",
  /^[A-Za-z0-9](?:[A-Za-z0-9-]{0,52}[A-Za-z0-9])?$/,
);
const workspace = text(
  "a workspace's resource id",
  "/subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.OperationalInsights/workspaces/logs",
  /^\/subscriptions\/\S+\/[Ww]orkspaces\/[^\s/]+$/,
);
const variable = text("the name of an environment variable", "AKS_SP_SECRET", /^[A-Za-z_]\w*$/);

const servicePrincipal = compound({
  clientId: part(guid, "Its application id.", { required: true }),
  objectId: field(guid, "Its object id, which roles are assigned to.", net.ACCESS),
  secretEnv: field(variable, "The environment variable that holds its secret.", {
    ...net.ACCESS,
    required: true,
    aliases: "secret clientSecret password",
  }),
});

const PLACE = { edit: "another cluster", rehearsal: "left out" } as const;

const azure = group("Settings for Azure.", {
  subscription: locating(
    field(guid, "The subscription's id.", {
      ...PLACE,
      otherwise: "`AZURE_SUBSCRIPTION_ID`, else that of `az login`",
      aliases: "subscriptionId",
    }),
  ),
  resourceGroup: locating(
    field(groupName, "The resource group, which is made if it is missing.", {
      ...PLACE,
      default: (_, { name }: Written) => `${name}-rg`,
      otherwise: "the name and `-rg`",
      aliases: "resourceGroupName group rg",
    }),
  ),
  dnsPrefix: field(prefix, "The start of the API's host name.", {
    ...net.NETWORK,
    default: (_, { name }: Written) => (name.length <= 54 ? name : `${name.slice(0, 45)}-${shortHash(name, 8)}`),
    otherwise: "the name, shortened to fit",
  }),
  networkPlugin: field(
    choice(["overlay", "azure", "kubenet"]),
    "The pod network. With azure, pods take addresses from the nodes' subnet.",
    { ...net.NETWORK, default: "overlay" },
  ),
  logAnalyticsWorkspace: field(workspace, "Where container logs and metrics go, and the control plane's `logs`.", {
    edit: "in place",
    rehearsal: "left out",
  }),
  servicePrincipal: field(servicePrincipal, "An identity of your own for the cluster.", {
    ...net.ACCESS,
    otherwise: "a managed identity",
    edit: "refused",
  }),
  kubeletIdentity: field(ownIdentity, "An identity of your own for the nodes, which is never changed.", OWN_IDENTITY),
  tier: field(
    choice(["free", "standard", "premium"]),
    "The control plane's pricing tier. Standard has an SLA, and premium adds long-term support.",
    {
      otherwise: "free; a running cluster keeps its own",
      aliases: "skuTier sku",
      edit: "in place",
      rehearsal: "left out",
    },
  ),
  maintenance,
  cluster: field(
    passed(MANAGED_CLUSTER, { properties: { autoUpgradeProfile: { nodeOSUpgradeChannel: "SecurityPatch" } } }),
    "Members of AKS's ManagedCluster.",
    { ...PASSED, aliases: "autoScalerProfile autoUpgradeProfile addonProfiles nodeResourceGroup nodeOSUpgradeChannel" },
  ),
});

const LOG_TYPES = [
  ...[
    "audit",
    "kube-audit",
    "kube-audit-admin",
    "guard",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
  ],
  ...["cluster-autoscaler", "cloud-controller-manager"],
  ...["csi-azuredisk-controller", "csi-azurefile-controller", "csi-snapshot-controller"],
];

const encryption = security.encryption({
  secrets: security.secretsKey({
    example: `https://VAULT.vault.azure.net/keys/NAME/${"0".repeat(32)}`,
    note: "On aks, the URL of a version of a Key Vault key.",
    edit: "in place",
  }),
  disks: security.disksKey({
    example: "/subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.Compute/diskEncryptionSets/NAME",
    note: "On aks, the resource id of a disk encryption set.",
    edit: "refused",
  }),
});

export const fields = file.clusterFile(
  "aks",
  { aliases: "azure", adoptedNames: /^[a-z0-9](?:[a-z0-9_-]{0,61}[a-z0-9])?$/ },
  {
    region: { ...file.region("westeurope"), edit: "refused" },
    version: file.managedVersion,
    tags: file.tags,
    protect: file.protect,
    logs: security.logs(
      choice(LOG_TYPES),
      "On aks, audit is kube-audit. They go to `azure.logAnalyticsWorkspace`, or else `logs` makes a workspace.",
    ),
    encryption,
    network: net.network({
      cidr: withDefault(net.cidr, net.DEFAULT_CIDR),
      zones: { ...net.zones("1"), edit: "new nodes" as const, note: "On aks, those that the region has if absent." },
      nat: net.nat([], "refused"),
      podCidr,
      serviceCidr: net.serviceCidr,
      cni: net.cni,
      policy: security.networkPolicy("On aks, by Cilium, which cannot be removed later and rules out Windows pools."),
      existing: net.existing(
        compound({ subnetIds: { ...net.subnetIds, note: "On aks, the resource id of one subnet." } }),
      ),
    }),
    access: net.access(
      { public: "refused", publicKey: "refused" },
      {
        admins: identity.admins(text("an Entra group id", SOME_GUID), "Entra group ids on aks."),
        users: identity.users(
          text("a GUID", SOME_GUID),
          "On aks, the object id of an Entra user, group or service principal.",
          false,
        ),
      },
    ),
    // A spec has `controlPlane` only where its machines are Slipway's.
    managedControlPlane: {
      key: "controlPlane",
      ...pool.controlPlane({
        role: field(ownIdentity, "A role of your own for the control plane, which is never changed.", {
          ...OWN_IDENTITY,
          note: "On aks, a user-assigned identity.",
        }),
      }),
    },
    rollout,
    pools: pool.pools(POOL),
    addons: addons([...BUILT_IN_ADDONS, "karpenter"]),
    identities: identity.identities(role, "Azure roles on aks.", {}),
    azure,
    local: rehearsalSettings,
  },
);

export interface AksSpec extends SpecOf<typeof fields> {}
export type AksPool = AksSpec["pools"][number];
