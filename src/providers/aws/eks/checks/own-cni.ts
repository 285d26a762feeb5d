import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { valueAt } from "../../../../core/addons/values.ts";
import { poolsOf, rule, withPaths } from "../../../../core/checks/rule.ts";
import { eksEntry } from "../addon-entries.ts";
import type { EksSpec } from "../fields.ts";

/** The add-ons that the control plane calls, each with the value that puts it on its node's network. */
const CALLED: Record<string, [key: string, line: string] | undefined> = {
  "load-balancer-controller": ["hostNetwork", "hostNetwork: true"],
  "metrics-server": ["hostNetwork.enabled", "hostNetwork: { enabled: true }"],
};

export const ownCni = rule(
  {
    "needs-vpc-cni": "`cni: none` is combined with Auto Mode, a Windows pool or the add-on `vpc-cni`",
    "overlay-unreachable": "Warning: with `cni: none`, the control plane may not reach an add-on that it calls",
  },
  function* (spec: EksSpec) {
    if (!bringsOwnCni(spec)) return;
    const needy = [
      ...poolsOf(spec).flatMap(([{ os }, at]) => (os === "windows" ? [[`${at}.os`, "Windows nodes need"]] : [])),
      [spec.aws.autoMode ? "aws.autoMode" : undefined, "Auto Mode's nodes always run"],
      [eksEntry(spec, "vpc-cni")?.path, "this add-on is"],
    ];
    for (const [path, what] of needy) {
      if (!path) continue;
      const message = `${what} the VPC CNI, which \`cni: none\` leaves out`;
      yield { rule: "needs-vpc-cni", path, message, fix: "remove this, or `cni: none`", seeAlso: "network.cni" };
    }
    for (const [addon, path] of withPaths(spec.addons, "addons")) {
      const [key, line] = CALLED[addon.name] ?? [];
      if (addon.kind !== "builtIn" || !key || valueAt(addon.values, key) !== undefined) continue;
      yield {
        rule: "overlay-unreachable",
        severity: "warning",
        path,
        uses: ["network.cni"],
        message: `EKS's control plane calls ${addon.name}, and reaches only pods whose addresses are the VPC's`,
        fix: `if your CNI is an overlay, write \`values: { ${line} }\`; if not, write false there`,
      };
    }
  },
);
