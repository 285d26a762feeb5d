import type { Cidr } from "../../../core/util/cidr.ts";

/**
 * What the file leaves open about a local cluster. Each resource carries this in a label, as it was when the resource
 * was made, and the highest revision counts.
 */
export interface LocalFacts {
  /** Absent at first. An upgrade, a roll or an edit of the tags raises it. */
  revision?: number;
  /** Of the Kubernetes that a new control plane boots, exact: v1.34.3. */
  version: string;
  /** After an upgrade: the version that the cluster was made with. */
  firstVersion?: string;
  source: string;
  image: string;
  subnet: Cidr;
  isolated: boolean;
  /** Where the API is published. Absent: it is reached at its own address. */
  loopbackPort?: number;
  podCidr: Cidr;
  serviceCidr: Cidr;
  /** Absent: the default. */
  cni?: "default" | "none";
  tags: Record<string, string>;
  /** As the file last said, or as a new cluster has them. An earlier release recorded neither. */
  networkPolicy?: boolean;
  /** 0: no audit log is kept. */
  auditDays?: number;
  /** The last roll of each pool that has had one, and of the control planes. */
  rolls?: { pool: string; generation: number; image: string }[];
}

export const FACTS_LABEL = "slipway-site";

export const lastRoll = ({ rolls }: Pick<LocalFacts, "rolls">, pool: string) =>
  rolls?.find((each) => each.pool === pool);

/** On a node: the file's `local.mounts` and `local.registry` when it was made. */
export const LOCAL_LABEL = "slipway-local";

export const madeWith = ({
  props,
}: {
  props: { labels?: Record<string, string> };
}): { mounts?: object[]; registry?: number } => JSON.parse(props.labels?.[LOCAL_LABEL] ?? "{}");

/** On a control plane: the digest of the file's settings for Kubernetes that it was made with, if there were any. */
export const SETTINGS_LABEL = "slipway-settings";

/** On a node: the labels and taints that it was booted with. */
export const BOOTED_WITH_LABEL = "slipway-marks";
