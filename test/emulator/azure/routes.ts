import { clusters } from "./aks/clusters.ts";
import { maintenanceConfigurations } from "./aks/maintenance.ts";
import { machines, pools, upgradeProfile } from "./aks/pools.ts";
import { kubernetesVersions, poolVersions } from "./aks/versions.ts";
import { type Handler, type Kind, plainKind } from "./kind.ts";
import { skus, usages } from "./kinds/compute.ts";
import { groups, listResources } from "./kinds/groups.ts";
import { federatedCredentials, identities } from "./kinds/identities.ts";
import { locks } from "./kinds/locks.ts";
import { collectionAssociations, collectionRules, diagnosticSettings, workspaces } from "./kinds/monitoring.ts";
import { moveResources } from "./kinds/moves.ts";
import { networks, routeTables, securityGroups } from "./kinds/networks.ts";
import { policyRestrictions } from "./kinds/policies.ts";
import { privateZones, textRecords } from "./kinds/private-zones.ts";
import { permissions, roleAssignments } from "./kinds/role-assignments.ts";
import { roleDefinitions } from "./kinds/role-definitions.ts";
import { subnets } from "./kinds/subnets.ts";
import { locations, providers, register, subscriptions } from "./kinds/subscription.ts";
import { operationResult, operationStatus } from "./operations.ts";
import { TYPES } from "./resource.ts";

/** Each kind is only ever given resources of its own type. */
export const KINDS = [
  groups,
  networks,
  subnets,
  securityGroups,
  routeTables,
  privateZones,
  textRecords,
  identities,
  federatedCredentials,
  roleAssignments,
  workspaces,
  collectionRules,
  collectionAssociations,
  clusters,
  pools,
  machines,
  maintenanceConfigurations,
  diagnosticSettings,
  locks,
  plainKind(TYPES.vault),
  plainKind(TYPES.diskEncryptionSet),
  plainKind("Microsoft.Network/dnsZones"),
  plainKind("Microsoft.Compute/disks"),
  plainKind("Microsoft.Compute/snapshots"),
  plainKind("Microsoft.Network/loadBalancers"),
  plainKind("Microsoft.Network/publicIPAddresses"),
  plainKind("Microsoft.Storage/storageAccounts"),
  plainKind("Microsoft.StorageCache/amlFilesystems"),
] as Kind[];

/** Matched against the method and the full type, as in `GET Microsoft.Compute/skus`. */
export const HANDLERS: [RegExp, Handler][] = [
  [/^GET Microsoft.Resources\/subscriptions$/i, subscriptions],
  [/^GET Microsoft.Resources\/locations$/i, locations],
  [/^GET Microsoft.Resources\/providers$/i, providers],
  [/^POST [^/]+\/register$/i, register],
  [/^GET Microsoft.Resources\/(resourceGroups\/)?resources$/i, listResources],
  [/^POST Microsoft.Resources\/resourceGroups\/moveResources$/i, moveResources],
  [/^GET Microsoft.Authorization\/roleDefinitions$/i, roleDefinitions],
  [/^GET Microsoft.Authorization\/permissions$/i, permissions],
  [/^POST Microsoft.PolicyInsights\/checkPolicyRestrictions$/i, policyRestrictions],
  [/^GET Microsoft.Compute\/skus$/i, skus],
  [/^GET Microsoft.Compute\/locations\/usages$/i, usages],
  [/^GET Microsoft.ContainerService\/locations\/kubernetesVersions$/i, kubernetesVersions],
  [/^GET Microsoft.ContainerService\/managedClusters\/agentPools\/upgradeProfiles$/i, upgradeProfile],
  [/^GET .*\/managedClusters\/availableAgentPoolVersions$/i, poolVersions],
  [/^GET .*\/locations\/operations$/i, operationStatus],
  [/^GET .*\/operationresults$/i, operationResult],
];
