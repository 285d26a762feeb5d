import { forNewNodes } from "../../../../core/spec/defaults.ts";
import { shortHash } from "../../../../core/util/names.ts";
import { fixedAtBoot, type NetworkFacts, type PoolFacts } from "../../graph/facts.ts";
import type { Retention } from "../../kinds/logs/log-group.ts";
import { type EksSpec, POOL } from "../fields.ts";

export type EksPool = EksSpec["pools"][number];

export interface AddonAccounts {
  namespace: string;
  /** The ARNs that EKS recommends, by service account. */
  policies: Record<string, string[]>;
}

/** What a cluster that another tool made keeps. */
export interface Adopted {
  /** The control plane's. */
  subnetIds: string[];
  /** The security group that EKS made. */
  clusterGroup: string;
  /** The security groups that carry Kubernetes' tag for the cluster. */
  taggedGroups: string[];
  hasPrivateEndpoint: boolean;
  /** Whether Slipway's firewall is on that endpoint. */
  opensApi: boolean;
  /** The add-ons of EKS that it has. A core add-on that is not among them is self-managed. */
  addons: string[];
  /** Whether the file asks for a Pod Identity that the cluster did not have. */
  needsAgent: boolean;
  /** By name: the adopted node groups that are as the file says. */
  groups: Map<string, { templateId?: string; subnetIds?: string[] }>;
}

/**
 * Controllers open a load balancer's ports in the one group of a node that has the cluster's tag, and give up where it
 * has two. So a group that another tool tagged stays in the place of EKS's.
 */
export const joinsClusterGroup = ({ securityGroups }: EksPool, adopted?: Adopted): boolean =>
  !securityGroups.some((id) => adopted?.taggedGroups.includes(id));

/** All that the graph needs beside the file. */
export interface Facts {
  network: NetworkFacts;
  /** Absent: EKS's default. */
  version?: string;
  /** Whether the region has Pod Identity, and nodes can reach it. */
  podIdentity: boolean;
  /** The file counts on Pod Identity, though no way to it can be seen. The CNI must not, so only the agent is added. */
  hopesForPodIdentity?: boolean;
  /** Those who have applied the file and got their access that way. Absent: EKS admits whoever creates the cluster. */
  callers?: string[];
  /** By principal: the names of the access entries that exist. */
  entryNames?: Record<string, string>;
  /** The ARN of a provider that others made for the cluster's issuer. */
  theirProvider?: string;
  hasCniRole?: boolean;
  adopted?: Adopted;
  /** By the name of an add-on of EKS. Absent: as the catalogue has them. */
  addonAccounts?: Record<string, AddonAccounts>;
  /** The add-ons whose `version` in the file is for a later stage of the upgrade. */
  laterVersions?: string[];
  logTypes: string[];
  /** Absent: the cluster has no log group of its own. */
  logGroup?: Retention;
  /** Absent: the VPC CNI is told nothing, and so enforces nothing. */
  networkPolicy?: boolean;
  /** The control plane's role has been trusted for Auto Mode. */
  tagsSessions?: boolean;
  publicKey?: string;
  pools: Map<string, PoolFacts>;
}

export const DEFAULT_LOG_TYPES = ["audit", "authenticator"];

/** Without these no node joins. */
export const VITAL_SERVICES = ["ec2", "ecr.api", "ecr.dkr", "s3"];
export const POD_IDENTITY_SERVICE = "eks-auth";
/** What nodes with no way to the internet get endpoints for. */
export const ENDPOINT_SERVICES = [...VITAL_SERVICES, "sts", POD_IDENTITY_SERVICE];

export const ROOT_DEVICES = { al2023: "/dev/xvda", bottlerocket: "/dev/xvda", windows: "/dev/sda1" } as const;

/** On the access entry of a caller, which stays when someone else applies. */
export const CALLER_TAG = "slipway-caller";

/** EKS tells a node about its cluster, its labels and its taints only if it also chose the image. */
export const joinsByItself = (pool: EksPool): boolean => !pool.managed || pool.image !== undefined;

/** EC2 cannot give a Windows machine every kind of key, and no SSH server runs there. */
export const takesSsh = (pool: EksPool): boolean => pool.os !== "windows";

/**
 * Stands for those fields of the file that only a new node can take. It is made from the file alone, so that neither
 * a newer image nor a newer Slipway replaces nodes.
 */
export function nodeSettingsOf(pool: EksPool, publicKey: string | undefined, diskKey: string | undefined): string {
  const { labels, taints } = pool;
  const settings = forNewNodes(POOL, pool, {
    ...fixedAtBoot(pool),
    publicKey: takesSsh(pool) ? publicKey : undefined,
    // These are in user data, and a managed group cannot take new user data without new nodes.
    marks: pool.managed && joinsByItself(pool) ? [Object.entries(labels).sort(), taints] : undefined,
    // The other kind of group is another resource anyway.
    managed: undefined,
    // The pools of the first release let pods through, and have to keep their hash.
    podsUseNodeRole: pool.podsUseNodeRole ? undefined : false,
    diskKey,
  });
  return shortHash(JSON.stringify(settings), 10);
}
