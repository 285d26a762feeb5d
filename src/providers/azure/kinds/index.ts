import { cluster } from "./cluster.ts";
import { federatedCredential, identity } from "./identity.ts";
import type { AzureKind } from "./kind.ts";
import { diagnosticSetting, workspace } from "./logs.ts";
import { maintenanceWindow } from "./maintenance.ts";
import { collectionLink, collectionRule } from "./monitoring.ts";
import { securityGroup, virtualNetwork } from "./network.ts";
import { note } from "./note.ts";
import { pool } from "./pool.ts";
import { resourceGroup } from "./resource-group.ts";
import { roleAssignment } from "./role-assignment.ts";

/** By name, so that the compiler can demand an export of each: see export/render.ts. */
export const AZURE = {
  resourceGroup,
  securityGroup,
  virtualNetwork,
  identity,
  federatedCredential,
  roleAssignment,
  cluster,
  pool,
  collectionRule,
  collectionLink,
  workspace,
  diagnosticSetting,
  maintenanceWindow,
};

export const AZURE_KINDS: AzureKind[] = [...Object.values(AZURE), note];
