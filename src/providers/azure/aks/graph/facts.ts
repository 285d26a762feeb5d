import type { Sizing } from "../../../../core/plan/pool-size.ts";
import { hasAddon } from "../../../../core/spec/spec.ts";
import { fit } from "../../../../core/util/names.ts";
import type { ClusterProps, Pin, Tier } from "../../kinds/cluster-props.ts";
import { valueAt } from "../../kinds/fields.ts";
import type { Inherited } from "../../kinds/kind.ts";
import type { PrincipalType } from "../../kinds/role-assignment.ts";
import type { AksPool, AksSpec } from "../fields.ts";

/** On the cluster: what the file switched on. What leaves the file is switched off, and what others switched on stays. */
export const FEATURES_TAG = "slipway-features";

export const SUBNET_PATH = "network.existing.subnetIds[0]";

export type Feature = "ingress" | "logs" | "identities" | "karpenter" | "audit" | "key";

/** Starts the name of each assignment that makes a caller an administrator. */
export const adminPrefix = (cluster: string): string => `${cluster}-admin-`;

/** A team with its own identity may have no right to assign roles. Its callers then get in through `access.admins`. */
export const mayGoByGroup = ({ managedControlPlane, access }: AksSpec): boolean =>
  managedControlPlane.role !== undefined && access.admins.length > 0;

export interface PoolFacts extends Partial<Sizing> {
  zones: string[];
  size: number;
  /** Above the file's while a shrink is still to come. */
  max: number;
  /** Whether it is a system pool now. An export cannot know. */
  isSystem?: boolean;
  /** AKS's default, once `maxPods` has left the file. */
  maxPods?: number;
  inherited?: Inherited;
  generation?: number;
  /** In an adopted cluster a pool keeps its release of the system, such as Windows2022. */
  osSKU?: string;
  /** `subnets: public` has left the file. */
  wasPublic?: boolean;
  /** The ids of the pools that it has, or takes over from. */
  present?: string[];
  /** The newest version among its own. */
  version?: string;
}

export interface IdentityIds {
  clientId: string;
  principalId: string;
}

/** How an adopted cluster differs from one of Slipway's making. No field says these, and they stay. */
export interface AdoptedForm {
  signIn: "Azure's roles" | "Entra" | "certificates";
  hasSystemIdentity: boolean;
  /** It runs a CNI that no add-on of the file need bring. */
  hasOwnCni: boolean;
  /** Its network lies in the node resource group, and goes with the cluster. */
  inAksNetwork: boolean;
  /** Node auto-provisioning is on, and its nodes may be those of AKS's default NodePools. */
  provisionsNodes: boolean;
}

export const hasAzureRoles = (adopted?: AdoptedForm): boolean => !adopted || adopted.signIn === "Azure's roles";

/** The nodes' subnet in a network that AKS makes. */
export const AKS_SUBNET = "10.224.0.0/16";

/** What a running cluster keeps where its file is silent. */
export interface Kept {
  tier?: Tier;
  nodeGroup: string;
  hasCilium: boolean;
  logTypes?: string[];
  /** Present if it has a workspace of Slipway's making. */
  retentionDays?: number;
  adopted?: AdoptedForm;
}

/** What the graph needs beside the file: from the subscription, or guessed when offline. */
export interface Facts {
  /** The group is missing, or Slipway made it. */
  ownsGroup: boolean;
  /** Absent: AKS's default, and then whatever runs. No pool may pass `ceiling` yet. */
  versions: { controlPlane?: string; pools?: string; ceiling?: string };
  /** Absent for a new cluster. */
  kept?: Kept;
  /** Of the identity in `controlPlane.role`, where it is still to get its role on Slipway's network. */
  ownPrincipal?: string;
  kubelet?: IdentityIds;
  vaultId?: string;
  /** The ids of the zones of external-dns, by domain. */
  dnsZones: Map<string, string>;
  publicKey?: string;
  /** Those who have run `apply`. */
  callers: { objectId: string; type: PrincipalType }[];
  /** What the file had switched on at the last `apply`. */
  earlierFeatures: string[];
  outboundType: ClusterProps["networkProfile.outboundType"];
  /** The parts of an existing network on which the cluster's identity is to be given its role. */
  networkScopes: string[];
  /** Its security group admits every port, as the first release's did. Services may be using 22 or 3389. */
  keepsAllPortsOpen?: boolean;
  /** Of Slipway's own virtual network, if that exists. */
  networkName?: string;
  workspaceLocation?: string;
  inheritedByRule?: Inherited;
  /** The ids of roles that the file names, and that are not in the built-in table. */
  roleIds: Map<string, string>;
  pools: Map<string, PoolFacts>;
}

/** AKS does not let a size be set beside its autoscaler, so `desired` pins a pool unless the add-on is asked for. */
export const autoscales = (spec: AksSpec, { min, max, desired }: AksPool): boolean =>
  min < max && (desired === undefined || hasAddon(spec, "autoscaler"));

/** A private cluster links a DNS zone to the whole virtual network, which a role on the subnet does not allow. */
const networkScope = ({ access }: AksSpec, subnetId: string): string =>
  access.api.public ? subnetId : subnetId.replace(/\/subnets\/[^/]+$/i, "");

export const subnetOf = ({ subnets }: AksPool): string | undefined => (Array.isArray(subnets) ? subnets[0] : undefined);

/** Where an existing network has to admit the cluster's identity. That of the cluster's own subnet comes first. */
export function networkScopesOf(spec: AksSpec): string[] {
  const ofPools = spec.pools.flatMap((pool) => [subnetOf(pool), valueAt(pool.azure.agentPool ?? {}, "podSubnetID")]);
  const ofApi = valueAt(spec.azure.cluster ?? {}, "apiServerAccessProfile.subnetId");
  const ids = spec.network.existing ? [spec.network.existing.subnetIds[0], ...ofPools, ofApi] : [];
  const scopes = ids.flatMap((id) => (typeof id === "string" ? networkScope(spec, id) : []));
  return scopes.filter(
    (scope, index) => scopes.findIndex((each) => each.toLowerCase() === scope.toLowerCase()) === index,
  );
}

export const VAULT_TYPE = "Microsoft.KeyVault/vaults";
export const DNS_ZONE_TYPE = "Microsoft.Network/dnsZones";

/** The vault's name in a key's URL. */
export const vaultOf = (key: string): string => key.replace(/^https:\/\/|\..*/gi, "").toLowerCase();

/** The id of the resource group that a resource lies in. */
export const groupIdIn = (id: string): string => id.split("/", 5).join("/");
export const groupIn = (id: string): string => id.split("/")[4] ?? "";

/** The zones that the file names. Else those that the pool runs in, and for a new one those that have its machine. */
export function zonesFor({ network }: AksSpec, pool: AksPool, offered: string[], running?: string[]): string[] {
  const asked = pool.zones ?? network.zones;
  if (Array.isArray(asked)) return asked;
  return running && running.length === (asked ?? running.length) ? running : offered.toSorted().slice(0, asked);
}

export const pinsOf = (
  { network }: AksSpec,
  { maxPods, subnets, zones = network.zones }: Pick<AksPool, "maxPods" | "subnets"> & { zones?: number | string[] },
): Pin[] => [
  ...(maxPods === undefined ? [] : (["maxPods"] as const)),
  ...(zones === undefined ? [] : (["zones"] as const)),
  ...(subnets === "private" ? [] : ([subnets === "public" ? "public" : "subnets"] as const)),
];

/** Where AKS keeps the nodes and what Kubernetes makes. By default AKS's own pattern, which it does not shorten. */
export const nodeGroupOf = ({ azure, name, region }: AksSpec): string =>
  (valueAt(azure.cluster ?? {}, "nodeResourceGroup") as string | undefined) ??
  fit(`MC_${azure.resourceGroup}_${name}_${region}`, 80);
