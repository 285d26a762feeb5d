import { withPaths } from "../../../core/checks/rule.ts";
import type { AddonSettings, Spec } from "../../../core/spec/spec.ts";
import { EKS_ADDONS } from "../graph/addon-settings.ts";
import type { EksSpec } from "./fields.ts";

/** An entry of `addons` that EKS installs. */
export interface EksEntry extends AddonSettings {
  /** EKS's name for it, which a built-in's may differ from. */
  name: string;
  path: string;
  isBuiltIn: boolean;
}

export const eksEntries = ({ addons }: Pick<Spec, "addons">): EksEntry[] =>
  withPaths(addons, "addons").flatMap(([entry, path]) => {
    if (entry.kind !== "provided" && entry.kind !== "builtIn") return [];
    const name = entry.kind === "provided" ? entry.name : EKS_ADDONS[entry.name];
    return name
      ? { name, path, isBuiltIn: entry.kind === "builtIn", values: entry.values, version: entry.version }
      : [];
  });

export const eksEntry = (spec: Pick<Spec, "addons">, name: string): EksEntry | undefined =>
  eksEntries(spec).find((entry) => entry.name === name);

/** The file's identity for one of an add-on's service accounts. It takes the place of the role that EKS recommends. */
export const identityFor = ({ identities }: EksSpec, namespace: string, serviceAccount: string) =>
  identities.find((each) => each.namespace === namespace && each.serviceAccount === serviceAccount);
