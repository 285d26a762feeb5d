import { dashboard } from "../../../core/addons/recipes.ts";
import { CLOUD_STARTER_LINES, type TargetDefinition } from "../../../core/target.ts";
import { checks } from "./checks/index.ts";
import { externalDns } from "./external-dns.ts";
import { type AksSpec, fields, GUID } from "./fields.ts";
import { locateAks } from "./locate.ts";

export const aks: TargetDefinition<AksSpec> = {
  name: "aks",
  title: "Azure Kubernetes Service",
  fields,
  checks,
  builtIns: {
    "metrics-server": undefined,
    storage: undefined,
    autoscaler: undefined,
    "external-dns": externalDns,
    dashboard,
    ingress: undefined,
  },
  // It names no machine, so that `apply` chooses one for which the subscription has quota.
  starter: {
    // New subscriptions are reported to be refused in westeurope.
    region: () => process.env.AZURE_DEFAULTS_LOCATION || "swedencentral",
    lines: CLOUD_STARTER_LINES,
    account: {
      async find() {
        const id = process.env.AZURE_SUBSCRIPTION_ID || (await (await import("../client/az.ts")).azAccount())?.id;
        return id && GUID.test(id) ? id : undefined;
      },
      line: (id) => `azure: { subscription: ${id} } # the cluster stays here when az is set to another`,
    },
  },
  exports: {
    formats: ["terraform", "arm"],
    render: async (...args) => (await import("../export/render.ts")).renderAzure(...args),
  },
  placeInContext: ".+-[0-9a-f]{8}",
  foreign: { locate: locateAks, open: async (...args) => (await import("./foreign.ts")).openForeignAks(...args) },
  load: async () => (await import("./driver.ts")).implementation,
};
