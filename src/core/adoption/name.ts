import { rule } from "../checks/rule.ts";
import { labelProblem } from "../spec/fields/kubernetes.ts";
import type { Spec } from "../spec/spec.ts";
import { problem } from "../util/error.ts";

// No cloud renames a cluster, so an adopted one keeps a name that Slipway would not give to a new one.

/** `mayAdopt` says whether the file has what `import` writes for a cluster that runs. */
export const clusterName = <S extends Spec>(mayAdopt: (spec: S) => boolean) =>
  rule(
    { "invalid-name": "The cluster's name is not a DNS label, and the file is not that of an adopted cluster" },
    function* (spec: S) {
      const fault = mayAdopt(spec) ? undefined : labelProblem(spec.name, "shop");
      if (fault) yield { ...fault, rule: "invalid-name", path: "name" };
    },
  );

export function requireNameOfNew(name: string): void {
  const fault = labelProblem(name, "shop");
  if (fault) throw problem("invalid-name", "name", `${fault.message} for a new cluster`, fault.fix);
}
