import { dashboard } from "../../../core/addons/recipes.ts";
import type { TargetDefinition } from "../../../core/target.ts";
import { balancerController } from "../balancer-controller.ts";
import { autoscaler } from "../built-ins.ts";
import { ON_AWS } from "../target.ts";
import { ingressOnEks, policySwitch, storage } from "./auto-mode.ts";
import { checks } from "./checks/index.ts";
import { type EksSpec, fields } from "./fields.ts";
import { irsaAccounts, withIrsa } from "./irsa.ts";
import { karpenter } from "./karpenter.ts";
import { locateEks } from "./locate.ts";

export const eks: TargetDefinition<EksSpec> = {
  ...ON_AWS,
  name: "eks",
  title: "Amazon EKS",
  fields,
  checks,
  builtIns: {
    "metrics-server": undefined,
    storage,
    autoscaler: withIrsa("autoscaler", autoscaler),
    "external-dns": undefined,
    dashboard,
    ingress: ingressOnEks,
    karpenter: withIrsa("karpenter", karpenter),
    "load-balancer-controller": withIrsa("load-balancer-controller", balancerController),
  },
  tunedByProvider: ["metrics-server", "storage", "external-dns"],
  impliedAddons: (spec) => [...policySwitch(spec), ...irsaAccounts(spec)],
  foreign: { locate: locateEks, open: async (where) => (await import("./foreign.ts")).openForeignEks(where) },
  load: async () => (await import("./driver.ts")).implementation,
};
