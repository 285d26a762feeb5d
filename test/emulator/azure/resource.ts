import { randomUUID } from "node:crypto";

export type Fields = Record<string, unknown>;

export interface Resource<Properties = Fields> {
  id: string;
  name: string;
  type: string;
  location?: string;
  tags?: Record<string, string>;
  etag?: string;
  eTag?: string;
  properties: Properties & { provisioningState?: string };
  [field: string]: unknown;
}

export const TYPES = {
  group: "Microsoft.Resources/resourceGroups",
  network: "Microsoft.Network/virtualNetworks",
  subnet: "Microsoft.Network/virtualNetworks/subnets",
  securityGroup: "Microsoft.Network/networkSecurityGroups",
  routeTable: "Microsoft.Network/routeTables",
  identity: "Microsoft.ManagedIdentity/userAssignedIdentities",
  federatedCredential: "Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials",
  roleAssignment: "Microsoft.Authorization/roleAssignments",
  workspace: "Microsoft.OperationalInsights/workspaces",
  collectionRule: "Microsoft.Insights/dataCollectionRules",
  collectionAssociation: "Microsoft.Insights/dataCollectionRuleAssociations",
  diagnosticSetting: "Microsoft.Insights/diagnosticSettings",
  vault: "Microsoft.KeyVault/vaults",
  diskEncryptionSet: "Microsoft.Compute/diskEncryptionSets",
  maintenance: "Microsoft.ContainerService/managedClusters/maintenanceConfigurations",
  cluster: "Microsoft.ContainerService/managedClusters",
  pool: "Microsoft.ContainerService/managedClusters/agentPools",
  machine: "Microsoft.ContainerService/managedClusters/agentPools/machines",
} as const;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Ids, names and most enumerations in Azure ignore case. */
export function same(a: unknown, b: unknown): boolean {
  return JSON.stringify(a)?.toLowerCase() === JSON.stringify(b)?.toLowerCase();
}

export function isWithin(id: string, scope: string): boolean {
  return `${id}/`.toLowerCase().startsWith(`${scope}/`.toLowerCase());
}

export const subscriptionOf = (id: string) => id.split("/").slice(0, 3).join("/");
export const groupOf = (id: string) => /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+/i.exec(id)?.[0];
export const parentOf = (id: string) => id.split("/").slice(0, -2).join("/");
export const nameOf = (id: string) => id.slice(id.lastIndexOf("/") + 1);

/** AKS and managed identities spell their ids so. */
export const withLowerCaseGroups = (id: string) => id.replace("/resourceGroups/", "/resourcegroups/");

/** Marks a change, on the kinds that have an ETag. */
export function touch(resource: Resource<object>): void {
  if (resource.etag !== undefined) resource.etag = `W/"${randomUUID()}"`;
  if (resource.eTag !== undefined) resource.eTag = randomUUID();
}

/** Lays `change` over `target`, object by object. Lists are replaced whole. */
export function merge(target: Fields, change: Fields): void {
  for (const [key, value] of Object.entries(change)) {
    const current = target[key];
    if (isFields(current) && isFields(value)) merge(current, value);
    else target[key] = structuredClone(value);
  }
}
