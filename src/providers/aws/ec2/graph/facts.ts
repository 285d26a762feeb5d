import { CONTROL_PLANE } from "../../../../core/kube/nodes.ts";
import { forNewNodes } from "../../../../core/spec/defaults.ts";
import { shortHash } from "../../../../core/util/names.ts";
import { controlPlaneDigest, workerDigest } from "../../../../kubeadm/bootstrap/own-settings.ts";
import { resourceName } from "../../graph/builder.ts";
import { type Choice, fixedAtBoot, type NetworkFacts, type PoolFacts } from "../../graph/facts.ts";
import { nodeSettingsFrom } from "../../kinds/autoscaling/machines.ts";
import type { Retention } from "../../kinds/logs/log-group.ts";
import { CONTROL_PLANE_FIELDS, type Ec2Spec, POOL } from "../fields.ts";
import { type Security, sendsAudit } from "./security.ts";

export type Ec2Pool = Ec2Spec["pools"][number];

/** Where one control plane lives. It stays there for as long as its volume and its interface do. */
export interface Member {
  zone: string;
  /** In the user's network. Absent: the zone's first. */
  subnetId?: string;
  /** The one that etcd knows it by, if it has had one. */
  address?: string;
}

export interface Ec2PoolFacts extends PoolFacts {
  /** Absent: the control plane's. */
  version?: string;
}

/** All that the graph needs beside the file. */
export interface Facts {
  network: NetworkFacts;
  /** Of the control plane: a minor version or an exact one. */
  version: string;
  publicKey?: string;
  /** The id of the hosted zone, if the file has `dns`. */
  zoneId?: string;
  security: Security;
  /** Absent: the cluster has no log group of its own. */
  logGroup?: Retention;
  controlPlane: { choice: Choice; members: Member[]; generation?: number };
  pools: Map<string, Ec2PoolFacts>;
}

/** Without these no node joins. */
export const VITAL_SERVICES = ["ssm", "ec2"];
/** What nodes with no way to the internet get endpoints for. */
export const endpointServices = (security: Security) => [
  ...VITAL_SERVICES,
  ...["autoscaling", "elasticloadbalancing", "ssmmessages", "sts", "ecr.api", "ecr.dkr", "s3"],
  ...(sendsAudit(security) ? ["logs"] : []),
];

export const ROOT_DEVICES = { al2023: "/dev/xvda", ubuntu: "/dev/sda1", debian: "/dev/xvda" } as const;

// These are on the etcd volumes, which last as long as the cluster does.
export const VERSION_TAG = "slipway-version";
export const RANGES_TAG = "slipway-ranges";
export const THEIRS_TAG = "slipway-theirs";
/** On a control plane's group: the settings for which its image was chosen. */
export const CHOSEN_FOR_TAG = "slipway-chosen-for";

/** The user's own role and keys that a cluster has for good, by their paths in the file. */
export const theirsOf = ({ controlPlane, encryption }: Ec2Spec) => ({
  "controlPlane.role": controlPlane.role,
  "encryption.secrets": encryption.secrets,
  "encryption.disks": encryption.disks,
});

/** A tag has no room for three ARNs. */
export const theirMark = (path: string, arn: string): string => `${path}=${shortHash(arn, 10)}`;

export const theirsOnRecord = (spec: Ec2Spec): string =>
  Object.entries(theirsOf(spec))
    .flatMap(([path, arn]) => (arn ? theirMark(path, arn) : []))
    .join(" ");

/** Of its group, its launch template and its interface. */
export const memberName = (cluster: string, index: number): string =>
  resourceName(cluster, `${CONTROL_PLANE}-${index + 1}`);
export const etcdName = (cluster: string, index: number): string => resourceName(cluster, `etcd-${index + 1}`);

export const apiName = ({ name, dns }: Ec2Spec): string | undefined => dns && `${name}.${dns.zone}`.toLowerCase();

// Each stands for what only a new node can take. They are made from the file alone, so that neither a newer image nor
// a newer Slipway replaces nodes.

export const nodeSettingsOf = (spec: Ec2Spec, pool: Ec2Pool, publicKey: string | undefined): string =>
  shortHash(JSON.stringify(forNewNodes(POOL, pool, { ...fixedAtBoot(pool), publicKey, own: workerDigest(spec) })), 10);

export function controlPlaneSettingsOf(
  spec: Ec2Spec,
  { version, publicKey, security: { audit } }: Pick<Facts, "version" | "publicKey" | "security">,
  generation = 0,
): string {
  const { machine, diskGiB } = spec.controlPlane;
  const settings = forNewNodes(CONTROL_PLANE_FIELDS, spec.controlPlane, {
    machine,
    diskGiB,
    publicKey,
    own: controlPlaneDigest(spec),
    audit: audit === "always" ? undefined : audit,
  });
  return nodeSettingsFrom(shortHash(JSON.stringify(settings), 10), version, generation);
}

/** On the API's security group while its rules are a private endpoint's allow-list, and not the default ranges. */
export const PRIVATE_LIST_TAG = "slipway-private-allow";
