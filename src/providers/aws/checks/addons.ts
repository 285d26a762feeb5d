import { valueAt } from "../../../core/addons/values.ts";
import { rule, withPaths } from "../../../core/checks/rule.ts";
import type { BuiltInAddon } from "../../../core/spec/spec.ts";
import { STORAGE_TAG } from "../client/tags.ts";
import { domainsOf } from "../graph/addon-settings.ts";
import type { AwsSpec } from "../spec.ts";
import { policiesIn } from "./iam.ts";

const dnsDomains = rule(
  { "no-domains": "Warning: ExternalDNS is given no domain, and so may write no record" },
  function* (spec: AwsSpec) {
    if (domainsOf(spec)) return;
    const warning = { rule: "no-domains", severity: "warning", uses: ["addons[].domains", "dns"] } as const;
    for (const [{ kind, name }, path] of withPaths(spec.addons, "addons")) {
      if (kind !== "builtIn" || name !== "external-dns") continue;
      const message = "external-dns has no domains, so on a new cluster it is not allowed to write any DNS record";
      yield {
        ...warning,
        path,
        message,
        fix: 'write { name: external-dns, domains: [example.com] }; "*" is any domain',
      };
    }
    for (const [, path] of policiesIn(spec).filter(([policy]) => policy === "external-dns")) {
      const message = "this policy names no domain, so it lets ExternalDNS read zones and write no record";
      yield { ...warning, path, message, fix: 'write "external-dns on example.com", once for each domain; * is any' };
    }
  },
);

/** The values that a built-in's role, or `destroy`, relies on. */
const RELIED_ON: Partial<Record<BuiltInAddon, string[]>> = {
  storage: [
    `controller.extraVolumeTags.${STORAGE_TAG}`,
    "controller.k8sTagClusterId",
    "controller.serviceAccount.name",
  ],
  autoscaler: ["autoDiscovery.clusterName", "rbac.serviceAccount.name"],
  "external-dns": ["serviceAccount.name"],
  "load-balancer-controller": ["clusterName", "serviceAccount.name"],
  karpenter: ["settings.clusterName", "settings.interruptionQueue", "serviceAccount.name"],
};

const reservedValues = rule(
  { "reserved-addon-value": "A built-in add-on is given a value that its role, or `destroy`, relies on" },
  function* (spec: AwsSpec) {
    for (const [addon, at] of withPaths(spec.addons, "addons")) {
      if (addon.kind !== "builtIn") continue;
      for (const key of RELIED_ON[addon.name]?.filter((each) => valueAt(addon.values, each) !== undefined) ?? []) {
        const message = `Slipway sets ${key}, since the role of ${addon.name} and what it makes go by it`;
        const fix = "remove it, or list the chart as your own";
        yield { rule: "reserved-addon-value", path: `${at}.values.${key}`, underline: "key", message, fix };
      }
    }
  },
);

export const BUILT_IN_RULES = { dnsDomains, reservedValues };
