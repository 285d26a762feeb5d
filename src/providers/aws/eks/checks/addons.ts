import { repeats, rule } from "../../../../core/checks/rule.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { KNOWN_EKS_ADDONS, knownAddon } from "../../catalog/eks-addons.ts";
import { eksEntries, eksEntry, identityFor } from "../addon-entries.ts";
import type { EksSpec } from "../fields.ts";
import { hasNoRights } from "../service-accounts.ts";

const eksAddons = rule(
  {
    "duplicate-add-on": "`storage` and EKS's `aws-ebs-csi-driver` are both listed, and they are the same add-on",
    "unknown-add-on": "Warning: an add-on has no chart or manifest, and is none of EKS's that Slipway knows",
    "addon-needs-another": "Warning: EKS cannot install an add-on before another that the file does not list",
    "broad-addon-role": "Warning: the role that EKS recommends for an add-on has full access to a service",
    "reserved-key": "`values` for an add-on of EKS hold a map called `$ref`",
  },
  function* (spec: EksSpec) {
    const entries = eksEntries(spec);
    for (const { item, path, first } of repeats(
      entries.map((entry) => [entry, entry.path]),
      ({ name }) => name,
    )) {
      if (item.isBuiltIn === eksEntry(spec, item.name)?.isBuiltIn) continue;
      const message = `storage is EKS's ${item.name}, so that add-on is listed twice`;
      yield {
        rule: "duplicate-add-on",
        path,
        message,
        fix: "keep storage, which takes the same values",
        seeAlso: first,
      };
    }
    for (const { name, path, values = {} } of entries) {
      const { needs, roles = {}, namespace = "kube-system" } = knownAddon(name);
      const warning = { severity: "warning", path } as const;
      // The graph would take it for a reference to a resource.
      if (/"\$ref":(?:[[{]|null)/.test(JSON.stringify(values))) {
        yield { rule: "reserved-key", path: `${path}.values`, message: '"$ref" can hold only text', fix: "remove it" };
      }
      if (!KNOWN_EKS_ADDONS.includes(name) && !name.includes("_")) {
        const message = `${name} has no chart or manifest, so it must be an add-on of EKS, and Slipway knows none of that name`;
        yield {
          ...warning,
          rule: "unknown-add-on",
          uses: [`${path}.name`],
          message,
          fix: "if it is your own, give it a chart or a manifest",
        };
      }
      if (needs && !eksEntry(spec, needs)) {
        const message = `EKS can install ${name} only where ${needs} runs, and your own add-ons go in after EKS's`;
        yield {
          ...warning,
          rule: "addon-needs-another",
          uses: ["addons[]"],
          message,
          fix: `list ${needs} by its name alone, unless the cluster has it`,
        };
      }
      for (const [account, policies] of Object.entries(roles === "unknown" ? {} : roles)) {
        const broad = policies.filter((policy) => policy.endsWith("FullAccess"));
        const identity = identityFor(spec, namespace, account);
        if (broad.length === 0 || (identity && !hasNoRights(identity))) continue;
        const message = `${name} gets ${listOf(broad, "and")}, as EKS recommends, which gives it full access to that service in the whole account`;
        const fix = `to grant less, list ${namespace}/${account} in identities with policies of your own`;
        yield { ...warning, rule: "broad-addon-role", uses: ["identities"], message, fix };
      }
    }
  },
);

export const ADDON_RULES = { eksAddons };
