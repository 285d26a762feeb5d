import { z } from "zod";
import { TAGS } from "../kind.ts";

const text = z.string().optional();
const whole = z.int().optional();
const flag = z.boolean().optional();
const texts = z.array(z.string()).optional();
const part = <Shape extends z.ZodRawShape>(shape: Shape) => z.looseObject(shape).optional();

/** The fields that rules read, with their types on the wire. Others are stored unread. */
export const POOL = z.looseObject({
  count: whole,
  minCount: whole,
  maxCount: whole,
  enableAutoScaling: flag,
  vmSize: text,
  osDiskSizeGB: whole,
  osType: text,
  osSKU: text,
  enableFIPS: flag,
  maxPods: whole,
  type: text,
  mode: text,
  orchestratorVersion: text,
  currentOrchestratorVersion: text,
  nodeImageVersion: text,
  powerState: part({ code: text }),
  vnetSubnetID: text,
  availabilityZones: texts,
  scaleSetPriority: text,
  spotMaxPrice: z.number().optional(),
  nodeLabels: TAGS.optional(),
  nodeTaints: texts,
  tags: TAGS.optional(),
  upgradeSettings: part({ maxSurge: text, maxUnavailable: text, drainTimeoutInMinutes: whole }),
});
export type Pool = z.infer<typeof POOL>;

const CLUSTER = z.looseObject({
  kubernetesVersion: text,
  currentKubernetesVersion: text,
  dnsPrefix: text,
  nodeResourceGroup: text,
  enableRBAC: flag,
  disableLocalAccounts: flag,
  supportPlan: text,
  agentPoolProfiles: z.array(POOL.extend({ name: z.string() })).optional(),
  linuxProfile: part({ adminUsername: text, ssh: part({ publicKeys: z.array(z.looseObject({ keyData: text })) }) }),
  windowsProfile: part({ adminUsername: text, adminPassword: text }),
  servicePrincipalProfile: part({ clientId: text, secret: text }),
  addonProfiles: z.record(z.string(), z.looseObject({ enabled: flag, config: TAGS.optional() })).optional(),
  aadProfile: part({ managed: flag, enableAzureRBAC: flag, adminGroupObjectIDs: texts }),
  apiServerAccessProfile: part({ authorizedIPRanges: texts, enablePrivateCluster: flag }),
  oidcIssuerProfile: part({ enabled: flag }),
  securityProfile: part({
    workloadIdentity: part({ enabled: flag }),
    azureKeyVaultKms: part({ enabled: flag, keyId: text }),
  }),
  identityProfile: part({ kubeletidentity: part({ resourceId: text, clientId: text, objectId: text }) }),
  diskEncryptionSetID: text,
  nodeProvisioningProfile: part({ mode: text }),
  ingressProfile: part({ webAppRouting: part({ enabled: flag }) }),
  autoUpgradeProfile: part({}),
  networkProfile: part({
    networkPlugin: text,
    networkPluginMode: text,
    networkPolicy: text,
    networkDataplane: text,
    loadBalancerSku: text,
    loadBalancerProfile: part({}),
    podCidr: text,
    serviceCidr: text,
    dnsServiceIP: text,
  }),
});
export type Cluster = z.infer<typeof CLUSTER>;

export const CLUSTER_BODY = z.looseObject({
  sku: part({ name: text, tier: text }),
  identity: part({ type: text, userAssignedIdentities: z.record(z.string(), z.looseObject({})).optional() }),
  properties: CLUSTER,
});
export type ClusterBody = z.infer<typeof CLUSTER_BODY>;

export const POOL_BODY = z.looseObject({ properties: POOL });
