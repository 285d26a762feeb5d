import { ADOPTED_TAG, CLUSTER_TAG, dropped, retagged, type Tags } from "../../../core/engine/tags.ts";
import type { Aws } from "./aws.ts";

export * from "../../../core/engine/tags.ts";

export type TagList = { Key?: string; Value?: string }[];

/** The key by which Kubernetes' controllers know what is a cluster's. */
export const kubernetesTag = (cluster: string): string => `kubernetes.io/cluster/${cluster}`;

/** The cloud controller still reads this older one, whose value is the cluster's name. */
export const LEGACY_CLUSTER_TAG = "KubernetesCluster";

/** Whether the cloud controller takes it for this cluster's. */
export function isTaggedFor(cluster: string, list: TagList | undefined): boolean {
  const tags = fromList(list);
  return kubernetesTag(cluster) in tags || tags[LEGACY_CLUSTER_TAG] === cluster;
}

/** The AWS Load Balancer Controller's own, with the cluster's name. */
export const BALANCER_CONTROLLER_TAG = "elbv2.k8s.aws/cluster";

/** The VPC CNI makes each interface with its node's id, and with the cluster's name if it has been told that. */
export const VPC_CNI_TAGS = { node: "node.k8s.amazonaws.com/instance_id", cluster: "cluster.k8s.amazonaws.com/name" };

// GuardDuty and Firewall Manager set these to "true" on what they make.
export const GUARD_DUTY_TAG = "GuardDutyManaged";
export const FIREWALL_MANAGER_TAG = "FMManaged";

/** On each volume and snapshot that `storage` makes, with the cluster's name. Its role reaches no others. */
export const STORAGE_TAG = "slipway-storage";

/** On what `destroy` kept. It holds the cluster's name, and on a volume its id too. */
export const KEPT_TAG = "slipway-kept-from";

/** On a launch template whose disks have the file's key. Without it, a key there is someone else's, and stays. */
export const DISK_KEY_TAG = "slipway-disk-key";

/** On the etcd volumes of a protected cluster. */
export const PROTECT_TAG = "slipway-protect";

/** "none", on what lasts as long as a cluster whose pod network is the user's own. */
export const CNI_TAG = "slipway-cni";

export const isAdopted = (tags: Tags = {}): boolean => ADOPTED_TAG in tags;

/** Those that neither Slipway nor AWS set. */
export function othersTags(tags: Tags = {}): Tags {
  const ours = dropped({}, tags);
  return Object.fromEntries(
    Object.entries(tags).filter(([key]) => !ours.includes(key) && !/^(slipway-|aws:)/.test(key)),
  );
}

export const fromList = (list: TagList = []): Tags =>
  Object.fromEntries(list.map(({ Key = "", Value = "" }) => [Key, Value]));

export const toList = (tags: Tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

/** Whether it has none of the tags that Slipway, EKS or Kubernetes put on what is this cluster's. */
export function isForeign({ cluster }: Aws, list: TagList | undefined): boolean {
  const tags = fromList(list);
  return !(kubernetesTag(cluster) in tags || [tags[CLUSTER_TAG], tags["eks:cluster-name"]].includes(cluster));
}

/** The filter for one list call of EC2 or Auto Scaling. */
export const ofCluster = ({ cluster }: Aws) => ({ Filters: [{ Name: `tag:${CLUSTER_TAG}`, Values: [cluster] }] });

export interface Tagger {
  set(tags: Tags): Promise<unknown>;
  remove(keys: string[]): Promise<unknown>;
}

/** Removes first: were the record rewritten before a kill, the old keys would pass for someone else's. */
export async function retag(tagger: Tagger, wanted: Tags, live: Tags): Promise<void> {
  const next = retagged(wanted, live);
  const gone = Object.keys(live).filter((key) => !Object.hasOwn(next, key));
  const set = Object.entries(next).filter(([key, value]) => live[key] !== value);
  if (gone.length > 0) await tagger.remove(gone);
  if (set.length > 0) await tagger.set(Object.fromEntries(set));
}

/** Many resources' tags as one set, which matches what is wanted only if each of them does. */
export function summaryOf(sets: Tags[]): Tags | undefined {
  if (sets.length === 0) return undefined;
  const valuesOf = (key: string) => [...new Set(sets.map((tags) => tags[key] ?? "(absent)"))].join(" or ");
  return Object.fromEntries(sets.flatMap(Object.keys).map((key) => [key, valuesOf(key)]));
}
