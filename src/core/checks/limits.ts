import type { Table } from "../catalog/table.ts";
import type { Access, CloudPool, Identity, Spec } from "../spec/spec.ts";
import type { Cidr } from "../util/cidr.ts";
import type { Finding } from "../util/error.ts";

type PoolOf<S extends Spec> = S["pools"][number];

/** The numbers and names that the common rules need of a target. None has a default, so none can be forgotten. */
export interface Limits<S extends Spec = Spec> {
  versions: Versions;
  /** Whether pools grow to their `max`, and start a node before the one that it replaces has gone. */
  scales: boolean;
  /** Present if CoreDNS is an add-on of the provider's, which takes `values`. */
  tunesDns?: true;
  nodeRange: { shortestPrefix: number; needs(spec: S, cidr: Cidr): Need[] };
  /** The other fields that decide whether pods use `network.podCidr`. Undefined if they do not use it. */
  podRangeUses(spec: S): string[] | undefined;
  /** Whether the cloud has a place for the system's pods that is no pool's. */
  runsPodsWithoutPools?(spec: S): boolean;
  servicePrefixes: readonly [shortest: number, longest: number];
  /** No range of the cluster may overlap these. */
  keptRanges: Cidr[];
  keptLabel(key: string, pool: PoolOf<S>): Objection | undefined;
  tagKeyFaults(spec: S): TagFault[];
}

export interface CloudLimits<S extends Spec = CloudSpec> extends Limits<S> {
  regions: Names;
  machines: Names;
  zones: {
    /** Empty for a region without zones, and undefined where they are not known. */
    of(region: string): string[] | undefined;
    /** Regions that are getting their first zones, so that the catalogue may be behind. */
    coming: string[];
    fault(zone: string, region: string): Fault | undefined;
  };
  quotas: { setBy: string; of(spec: S): Iterable<Quota> };
  /** The size of each system's image. A root disk cannot be smaller. */
  imageGiB: Record<string, number>;
  tags: { most: number; valueFaults: TagFault[]; longestValue: number; caseIgnoredBy: string };
  /** Whether the API's allow-list may have no range that is not on the internet, and which pass all the same. */
  reservedRanges: { refused: boolean; except: readonly Cidr[] };
  /** Present if the allow-list holds for a private endpoint too. */
  limitsPrivateApi?: true;
  /** Those beside `access`, each with its path. */
  allowLists(spec: S): [Cidr[], string][];
  leastRsaBits: number;
  /** What a new node withholds from pods, where Slipway sets that. Nodes that run may withhold less. */
  reserved?(pool: PoolOf<S>, machine: { cpu: number; memory: number }): { cpu: number; memory: number };
}

/** What the rules read of a cluster whose machines are rented in a region. */
export interface CloudSpec extends Spec {
  region: string;
  network: Spec["network"] & { existing?: { subnetIds: string[] } };
  access: Access;
  controlPlane?: { count: number; machine?: string };
  pools: (CloudPool & { os: string })[];
  identities?: Identity<unknown>[];
}

export interface Versions {
  table: Table;
  /** The service that offers them. Undefined for Kubernetes' own releases. */
  service: string | undefined;
  takesPatch: boolean;
  /** What the service gives a cluster that names no version, where that is not the newest. */
  usual?: string;
  /** Ends the warning that standard support is over. Undefined where that does not matter. */
  afterSupport: string | undefined;
  /** Present if the table's newest cannot be had. */
  newest?: string;
}

/** One list of the catalogue. */
export interface Names {
  what: string;
  table: Table;
  has(name: string): boolean;
  /** A better guess than the nearest name of the table. */
  meant?(name: string): string | undefined;
  /** What even a name that is newer than the catalogue looks like. */
  shape: RegExp;
  example: string;
}

/** `room` of the range's addresses can go to what `needs` counts. */
export interface Need {
  room: number;
  needs: number;
  forWhat: string;
  /** Otherwise the cluster comes up, and runs short later. */
  vital: boolean;
}

/** Over `quota`, an account may have had its limit raised. Over `most`, none has. */
export interface Quota {
  path: string;
  count: number;
  of: string;
  quota?: number;
  /** How else than by a raised quota one gets past it. */
  unless?: string;
  most?: number;
}

export type Fault = Pick<Finding, "message" | "fix"> & { severity?: "warning" };

export type TagFault = [test: RegExp, why: string, fix: string];

/** Why a pool cannot have a label. Where it only should not, `certain` is false. */
export type Objection = [why: string, certain: boolean];
