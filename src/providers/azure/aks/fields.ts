import {
  choice,
  compound,
  type Field,
  field,
  group,
  locating,
  part,
  type SpecOf,
  section,
  text,
  withDefault,
} from "../../../core/spec/declare.ts";
import { DEFAULT_POD_CIDR } from "../../../core/spec/defaults.ts";
import { addons } from "../../../core/spec/fields/addons.ts";
import * as file from "../../../core/spec/fields/file.ts";
import * as identity from "../../../core/spec/fields/identity.ts";
import * as net from "../../../core/spec/fields/network.ts";
import * as pool from "../../../core/spec/fields/pools.ts";
import { poolRollout, rollout } from "../../../core/spec/fields/rollout.ts";
import { shortHash } from "../../../core/util/names.ts";
import { rehearsalSettings } from "../../local-fields.ts";

export const GUID = /^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$/;
const SOME_GUID = "00000000-0000-0000-0000-000000000000";
const guid = text("a GUID", SOME_GUID, GUID);
const MACHINE = "Standard_D4s_v5";

/** As much of the file as defaults depend on. */
type Written = { name: string; pools?: { mode?: string }[]; azure?: { networkPlugin?: string } };

const POOL = section({
  name: pool.name,
  machines: pool.machines(pool.machineType(MACHINE), MACHINE),
  ...pool.SIZES,
  spot: pool.spot,
  os: pool.os(["ubuntu", "azurelinux", "windows"]),
  diskGiB: withDefault(pool.diskGiB, 128),
  maxPods: pool.maxPods,
  zones: pool.zones("1"),
  ...pool.LABELS_AND_TAINTS,
  rollout: poolRollout,
  mode: field(choice(["system", "user"]), "Whether the cluster's own pods run here.", {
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

const groupName = text(
  'up to 90 letters, digits and "-_.()", with no "." at the end',
  "shop-rg",
  /^[\w().\u00c0-\uffff-]{0,89}[\w()\u00c0-\uffff-]$/,
);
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
  logAnalyticsWorkspace: field(workspace, "Where container logs and metrics go.", {
    edit: "in place",
    rehearsal: "left out",
  }),
  servicePrincipal: field(servicePrincipal, "An identity of your own for the cluster.", {
    ...net.ACCESS,
    otherwise: "a managed identity",
    edit: "refused",
  }),
});

export const fields = file.clusterFile(
  "aks",
  { aliases: "azure" },
  {
    region: { ...file.region("westeurope"), edit: "refused" },
    version: file.managedVersion,
    tags: file.tags,
    protect: file.protect,
    network: net.network({
      cidr: withDefault(net.cidr, net.DEFAULT_CIDR),
      zones: { ...net.zones("1"), edit: "new nodes" as const, note: "On aks, those that the region has if absent." },
      nat: net.nat([], "refused"),
      podCidr,
      serviceCidr: net.serviceCidr,
      existing: net.existing(
        compound({ subnetIds: { ...net.subnetIds, note: "On aks, the resource id of one subnet." } }),
      ),
    }),
    access: net.access(
      { public: "refused", publicKey: "refused" },
      { admins: identity.admins(text("an Entra group id", SOME_GUID), "Entra group ids on aks.") },
    ),
    rollout,
    pools: pool.pools(POOL),
    addons: addons(),
    identities: identity.identities(text("a role", "Reader"), "Azure roles on aks.", {}),
    azure,
    local: rehearsalSettings,
  },
);

export interface AksSpec extends SpecOf<typeof fields> {}
export type AksPool = AksSpec["pools"][number];
