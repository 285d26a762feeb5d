import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { POD_IDENTITY_AGENT } from "../../catalog/eks-addons.ts";
import type { Aws } from "../../client/aws.ts";
import { roleName } from "../../graph/builder.ts";
import { role } from "../../kinds/iam/role.ts";
import { defaultFitted, isLeftOut } from "../../resolve/defaults.ts";
import type { EksSpec } from "../fields.ts";
import { identityPart, usesIrsa } from "../service-accounts.ts";
import { offersAddon } from "./versions.ts";

/** An identity that names no method takes IRSA where the region has no other, and keeps it while its pods rely on it. */
export async function withMethods(aws: Aws, spec: EksSpec, observed: readonly Live[]) {
  const pathOf = (index: number) => `identities[${index}].method`;
  const open = spec.identities.filter((identity, index) => !usesIrsa(identity) && isLeftOut(spec, pathOf(index)));
  const isLacking = open.length > 0 && !(await offersAddon(aws, POD_IDENTITY_AGENT));
  const federated = liveOf(observed, role)
    .filter(({ props }) => JSON.stringify(props.trust).includes("sts:AssumeRoleWithWebIdentity"))
    .map(({ name }) => name);
  const fitted = open.filter(
    (each) => isLacking || federated.includes(roleName(spec.name, spec.region, identityPart(each))),
  );
  const why = isLacking ? `EKS has no Pod Identity in ${spec.region}` : "the cluster has that";
  const identities = spec.identities.map((each) =>
    fitted.includes(each) ? { ...each, method: "irsa" as const } : each,
  );
  return {
    spec: { ...spec, identities },
    findings: fitted.map((each) => defaultFitted({ path: pathOf(spec.identities.indexOf(each)), value: "irsa", why })),
  };
}
