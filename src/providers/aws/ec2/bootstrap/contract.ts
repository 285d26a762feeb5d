import type { OwnSettings } from "../../../../kubeadm/bootstrap/own-settings.ts";
import { DRAIN_HOOK_NAME } from "../../kinds/autoscaling/drain-hook.ts";

// What a node on EC2 expects of the resources around it. Running clusters rely on all of it.

/** What a node needs to know before any resource exists. */
export interface Ec2Cluster {
  name: string;
  region: string;
  /** The partition's domain, such as amazonaws.com. */
  dnsSuffix: string;
  /** The path of `nodeParameters`. */
  parameters: string;
  /** A minor version, whose patch the first control plane settles for all nodes, or an exact one. */
  version: string;
  /** "upstream", or the URL of a mirror. */
  source: string;
  podCidr: string;
  serviceCidr: string;
  /** The pod network is among the user's add-ons, so there is no flannel. */
  hasOwnCni?: boolean;
  own: OwnSettings;
  /** How long control planes keep their audit log on disk. Absent: they keep none. */
  auditDays?: number;
  /** Where they send it. */
  logGroup?: string;
  networkPolicy?: boolean;
}

/** Where a cluster's SSM parameters lie, below a path of its own such as /slipway/shop/nodes. */
export const nodeParameters = (path: string) => ({
  /** A String with the JSON of `NodeSurroundings`, written by Slipway. Nodes copy its tags, but for its name. */
  settings: `${path}/settings`,
  /** Written by control planes, and read by workers too: the join token, `ca.crt` and the exact version. */
  shared: `${path}/shared/`,
  /** For control planes and admins only. */
  keys: `${path}/keys/`,
  /** The PEM of the cluster CA's certificate. */
  caCertificate: `${path}/shared/ca.crt`,
  /** The PEM of the cluster CA's key (PKCS #8, P-256), and then of its certificate. */
  caPair: `${path}/keys/kubernetes-ca`,
});

/** Below that path: the pieces of files that Slipway stores for nodes to fetch at their first boot. */
export const BOOT_FOLDERS = { shared: "shared/boot", private: "keys/boot" };

/** All that is known only once resources exist. User data holds none of it, and so no reference. */
export interface NodeSurroundings {
  /** The KMS key of every parameter that nodes write. */
  keyArn: string;
  /** The names under which clients reach the API: the load balancer's, and the one in Route 53. */
  apiNames: string[];
  /** The name of the bucket for `BACKUP_OBJECTS`. */
  bucket: string;
  /** By member. The address is that of the machine's first interface, and the volume is for etcd. */
  controlPlanes: { address: string; volumeId: string }[];
}

/** Control planes write their backups below the first, and read the snapshot that they are to restore from the second. */
export const BACKUP_OBJECTS = { scheduled: "backups/", seed: "restore/snapshot.db" };

/** Each pool's group has a termination hook of this name, which the node completes once it is drained. */
export const DRAIN_HOOK = { name: DRAIN_HOOK_NAME, seconds: 600 };

/** The calls that the scripts make. The cloud controller and Session Manager's agent need more. */
export const NODE_ACTIONS = {
  /** On `settings` and `shared`. The latter also takes kms:Decrypt. */
  worker: ["ssm:GetParameter", "autoscaling:DescribeAutoScalingInstances", "autoscaling:CompleteLifecycleAction"],
  /** Writes go to `shared` and `keys`, and take kms:Encrypt. */
  controlPlane: [
    ...["ssm:GetParameter", "ssm:PutParameter", "ssm:AddTagsToResource", "ssm:ListTagsForResource"],
    ...["ec2:AttachVolume"],
  ],
};

/** A cluster's leases lie beside this path, in `lock`. */
export const nodesPath = (cluster: string): string => `/slipway/${cluster}/nodes`;

/** Records have no tags and cannot be searched for, so each zone that has one of ours is noted here, by its id. */
export const zonesPath = (cluster: string): string => `/slipway/${cluster}/dns`;
