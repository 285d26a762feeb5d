import type {
  AccessEntry,
  Addon,
  AssociatedAccessPolicy,
  Cluster,
  FargateProfile,
  Nodegroup,
  PodIdentityAssociation,
  Update,
} from "@aws-sdk/client-eks";
import { type Aws, stateOf } from "../aws.ts";
import { fail } from "../error.ts";

export interface StoredNodegroup {
  nodegroup: Nodegroup;
  /** The name of the launch template and the instance profile that EKS makes for the group. */
  ownName: string;
  groupName: string;
  updates: Update[];
}

export interface StoredCluster {
  name: string;
  cluster: Cluster;
  updates: Update[];
  interfaceIds: string[];
  /** Add-ons that run in the cluster without EKS managing them. */
  selfManaged: Set<string>;
  nodegroups: Map<string, StoredNodegroup>;
  addons: Map<string, { addon: Addon; updates: Update[] }>;
  accessEntries: Map<string, { entry: AccessEntry; policies: Map<string, AssociatedAccessPolicy> }>;
  fargateProfiles: Map<string, FargateProfile>;
  /** EKS takes one OIDC provider for a cluster. */
  identityProvider?: string;
  podIdentities: Map<string, PodIdentityAssociation>;
}

export const clusters = stateOf("region", () => new Map<string, StoredCluster>());

export function invalid(message: string): never {
  fail("InvalidParameterException", message);
}

export function badRequest(message: string): never {
  fail("InvalidRequestException", message);
}

export function inUse(message: string): never {
  fail("ResourceInUseException", message, 409);
}

export function missing(message: string): never {
  fail("ResourceNotFoundException", message, 404);
}

export function clusterNamed(aws: Aws, name = ""): StoredCluster {
  return clusters(aws).get(name) ?? missing(`No cluster found for name: ${name}.`);
}

/** Nothing can be made in a cluster that is still coming or already going. */
export function runningCluster(aws: Aws, name: string | undefined): StoredCluster {
  const stored = clusterNamed(aws, name);
  const { status } = stored.cluster;
  return status === "ACTIVE" || status === "UPDATING"
    ? stored
    : badRequest(`Cluster '${name}' is not in ACTIVE status`);
}

export function nodegroupNamed(stored: StoredCluster, name = ""): StoredNodegroup {
  return stored.nodegroups.get(name) ?? missing(`No node group found for name: ${name}.`);
}

export function addonNamed(stored: StoredCluster, name = "") {
  return stored.addons.get(name) ?? missing(`No addon: ${name} found in cluster: ${stored.name}`);
}
