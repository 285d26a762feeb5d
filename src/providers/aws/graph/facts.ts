import type { AMITypes } from "@aws-sdk/client-eks";
import type { Input, Resource } from "../../../core/engine/resource.ts";
import { unlessEmpty } from "../../../core/export/words.ts";
import { fingerprintOf } from "../../../core/passthrough/members.ts";
import type { Cidr } from "../../../core/util/cidr.ts";
import type { AwsPool } from "../fields.ts";
import type { Sizes } from "../kinds/autoscaling/machines.ts";
import { LAUNCH_TEMPLATE, membersNamed, NODE_GROUP, SCALING_GROUP } from "../passed/requests.ts";
import { resourceName } from "./builder.ts";

/** What the file leaves open about a pool. It is looked up once, and kept for as long as the pool's nodes are. */
export interface Choice {
  /** For an EKS-managed image. Otherwise there is an `image`. */
  amiType?: AMITypes;
  image?: string;
  rootDevice: string;
  /** Those of the pool's zones that offer its machines. */
  zones: string[];
  /** How many pods the smallest of its machines has single addresses for. */
  podAddresses: number;
}

export interface PoolFacts {
  choice: Choice;
  /** With the Kubernetes version. Absent: as the file alone gives them. */
  nodeSettings?: string;
  sizes: Sizes & { initialSize: number };
}

/** Where a cluster's machines go. */
export interface Network {
  vpcId: Input<string>;
  cidrs: Cidr[];
  subnets: { id: Input<string>; zone: string; isPublic?: boolean }[];
  /** Those that pools name by their ids, where the account has told their zones. */
  namedSubnets?: Network["subnets"];
  /** Absent: the control plane is in `subnets`. */
  controlPlaneSubnets?: Network["subnets"];
  /** Those that lead to an internet gateway. */
  publicSubnets: Network["subnets"];
  /** What has to be ready before a machine can boot in it. */
  wayOut: Resource[];
  /** What has to be ready before anything in it can face the internet. */
  wayIn?: Resource[];
}

/** Where a pool may run, before its zones and machines narrow that. */
export function subnetsFor(
  { subnets: wanted }: Pick<AwsPool, "subnets">,
  network: Omit<Network, "wayOut">,
): Network["subnets"] {
  if (!Array.isArray(wanted)) return wanted === "public" ? network.publicSubnets : network.subnets;
  return wanted.map((id) => network.namedSubnets?.find((subnet) => subnet.id === id) ?? { id, zone: "" });
}

/** A service's full name, and those of the network's zones that offer it. */
export interface EndpointService {
  service: string;
  zones: string[];
}

export type NetworkFacts =
  | { existing: Omit<Network, "wayOut"> }
  | { existing?: undefined; zones: string[]; endpoints: Record<string, EndpointService> };

export const CHOICE_TAG = "slipway-choice";

export const writeChoice = ({ amiType, image, rootDevice, podAddresses, zones }: Choice): string =>
  [amiType ?? image, rootDevice, podAddresses, ...zones].join(" ");

export function readChoice(text: string): Choice {
  const [source = "", rootDevice = "", podAddresses, ...zones] = text.split(" ");
  const image = source.startsWith("ami-") ? { image: source } : { amiType: source as AMITypes };
  return { ...image, rootDevice, podAddresses: Number(podAddresses), zones };
}

export const groupName = (cluster: string, pool: string): string => resourceName(cluster, `pool-${pool}`);

/** What running pools carry the hash of, so it stays as it is. Later fields enter by their declaration. */
export const fixedAtBoot = (pool: AwsPool) => {
  const { machines, spot, os, image, diskGiB, maxPods, preBootstrap } = pool;
  return {
    machines,
    spot,
    os,
    image,
    diskGiB,
    maxPods,
    preBootstrap,
    zones: pool.zones?.toSorted(),
    securityGroups: pool.securityGroups.toSorted(),
    // A running node cannot take another role, but its role can take other policies.
    policies: pool.policies.length > 0 || undefined,
    subnets: pool.subnets === "private" ? undefined : [pool.subnets].flat().sort(),
    aws: unlessEmpty([
      ...fingerprintOf(LAUNCH_TEMPLATE, pool.aws?.launchTemplate),
      ...fingerprintOf(NODE_GROUP, membersNamed(pool.aws?.nodeGroup, NODE_GROUP.atBoot)),
      ...fingerprintOf(SCALING_GROUP, membersNamed(pool.aws?.scalingGroup, SCALING_GROUP.atBoot)),
    ]),
  };
};
