import { freePlan } from "./free-plan.ts";
import { images } from "./images.ts";
import { diskKey, secretsKey } from "./keys.ts";
import { apiReach, freeAddresses } from "./network.ts";
import { permissions } from "./permissions.ts";
import { publicAccess } from "./public-access.ts";
import { diskQuota, natQuota, sizeQuotas } from "./quotas.ts";
import { missingArns } from "./references.ts";
import { regionalQuotas } from "./regional-quotas.ts";
import { roleTrust } from "./roles.ts";
import type { AwsRule } from "./situation.ts";
import { vcpuQuota } from "./vcpu-quota.ts";
import { deadNat, dhcpOptions, networkAcls, vpcEncryption } from "./vpc-settings.ts";

export const AWS_RULES: AwsRule[] = [
  permissions,
  vcpuQuota,
  regionalQuotas,
  natQuota,
  diskQuota,
  sizeQuotas,
  images,
  diskKey,
  secretsKey,
  missingArns,
  roleTrust,
  freeAddresses,
  apiReach,
  freePlan,
  publicAccess,
  dhcpOptions,
  networkAcls,
  deadNat,
  vpcEncryption,
];
