import { defaultKept } from "../../../core/checks/default-kept.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { ANY_DOMAIN } from "../../../core/spec/fields/kubernetes.ts";
import { builtInOf } from "../../../core/spec/spec.ts";
import type { Finding } from "../../../core/util/error.ts";
import { addonRolePart, domainsOf } from "../graph/addon-settings.ts";
import { roleName } from "../graph/builder.ts";
import { RECORD_NAMES, WRITE_RECORDS } from "../graph/policies.ts";
import { inlinePolicy } from "../kinds/iam/inline-policy.ts";
import type { AwsSpec } from "../spec.ts";

/** The file, with an ExternalDNS that may write in every zone left as it is until the file names its domains. */
export function withKeptDomains<S extends AwsSpec>(
  spec: S,
  observed: readonly Live[],
): { spec: S; findings: Finding[] } {
  const entry = builtInOf(spec, "external-dns");
  const name = `${roleName(spec.name, spec.region, addonRolePart("external-dns"))}/external-dns`;
  const rights = JSON.stringify(
    liveOf(observed, inlinePolicy).find((live) => live.name === name)?.props.document ?? {},
  );
  const writesAnywhere = rights.includes(`"${WRITE_RECORDS}"`) && !rights.includes(RECORD_NAMES);
  if (!entry || domainsOf(spec) || !writesAnywhere) return { spec, findings: [] };
  const addons = spec.addons.map((each) => (each === entry ? { ...entry, domains: [ANY_DOMAIN] } : each));
  const [path, what] = [
    `addons[${spec.addons.indexOf(entry)}]`,
    "external-dns may write in every hosted zone of the account",
  ];
  return { spec: { ...spec, addons }, findings: [defaultKept(path, what, "domains: [example.com]", 'domains: ["*"]')] };
}
