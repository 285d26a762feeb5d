import { DEFAULT_KEPT } from "../../../../core/checks/default-kept.ts";
import type { Checks } from "../../../../core/checks/rule.ts";
import type { AksSpec } from "../fields.ts";
import { limits } from "./limits.ts";
import { PASSED_RULES } from "./passed.ts";
import { AKS_POOL_RULES } from "./pools.ts";
import { SECURITY_RULES } from "./security.ts";
import { SETTING_RULES } from "./settings.ts";
import { UPGRADE_RULES } from "./upgrades.ts";

export const checks: Checks<AksSpec> = {
  limits,
  rules: [AKS_POOL_RULES, PASSED_RULES, SECURITY_RULES, SETTING_RULES, UPGRADE_RULES],
  accountRules: async () => (await import("../../checks/account/index.ts")).AZURE_RULES,
  lookUpRules: {
    ...DEFAULT_KEPT,
    "default-fitted":
      "Warning: a field that the file leaves out has another value than its default, to suit the account or the running cluster",
  },
  doctor: {
    shows: [],
    diagnoses: async () => (await import("../../diagnoses/index.ts")).AZURE_DIAGNOSES,
    networkPlugin: "azure-cns",
  },
};
