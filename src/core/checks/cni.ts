import type { Addon } from "../addons/addon.ts";
import { bringsOwnCni, isChained, isNetworkPlugin } from "../addons/cni.ts";
import { isOwn, type Spec } from "../spec/spec.ts";
import type { Finding } from "../util/error.ts";
import { rule, withPaths } from "./rule.ts";

export const SECOND_CNI = "second-cni";

export const missingCni = rule(
  { "no-cni": "The file has `cni: none`, and no add-on has a chart or a manifest that could be the pod network" },
  function* (spec) {
    if (!bringsOwnCni(spec) || spec.addons.some(isOwn)) return;
    yield {
      rule: "no-cni",
      path: "network.cni",
      uses: ["addons[]"],
      message: "no add-on brings a pod network, so no node would become Ready",
      fix: "list your CNI's chart or manifest in addons, or remove this line",
    };
  },
);

/**
 * A network plugin beside the one that Slipway's own nodes start with. Only a warning for a cluster that runs, whose
 * first plugin may have been removed by hand, and for the rehearsal of a cloud's file.
 */
export function secondCni(spec: Spec, { isNew, read }: { isNew: boolean; read?: Addon[] }): Finding[] {
  if (!spec.controlPlane || bringsOwnCni(spec)) return [];
  const found = withPaths(spec.addons, "addons").find(([entry]) => isNetworkPlugin(entry, read) && !isChained(entry));
  if (!found) return [];
  const [{ name }, path] = found;
  return [
    {
      rule: SECOND_CNI,
      severity: isNew && !spec.rehearsal ? "error" : "warning",
      path,
      message: `${name} is a pod network, and the cluster starts with another; the two would fight over each node`,
      fix: isNew
        ? "add `network: { cni: none }`, or remove this add-on"
        : "remove this add-on; or remove the other plugin by hand, and then add `network: { cni: none }`",
    },
  ];
}
