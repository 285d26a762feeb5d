import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import type { Resource } from "../../../../core/engine/resource.ts";
import type { Finding } from "../../../../core/util/error.ts";
import { POD_IDENTITY_AGENT } from "../../catalog/eks-addons.ts";
import type { Aws } from "../../client/aws.ts";
import { roleName } from "../../graph/builder.ts";
import { addon } from "../../kinds/eks/addon.ts";
import { role } from "../../kinds/iam/role.ts";
import { defaultFitted, isLeftOut } from "../../resolve/defaults.ts";
import type { EksSpec } from "../fields.ts";
import { identityPart, usesIrsa } from "../service-accounts.ts";
import { offersAddon } from "./versions.ts";

const pathOf = (index: number) => `identities[${index}].method`;

/** An identity that names no method takes IRSA where the region has no other, and keeps it while its pods rely on it. */
export async function withMethods(aws: Aws, spec: EksSpec, observed: readonly Live[]) {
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

/** EKS only annotates the service account, which changes nothing for a pod that runs. */
export const restartsDue = (graph: Resource[], observed: readonly Live[]): Finding[] =>
  liveOf(observed, addon).flatMap(({ name, props: live }) => {
    const wanted = graph.find((each) => each.kind === addon.name && each.name === name)?.props.irsaRole;
    const isSame = typeof wanted === "string" ? wanted === live.irsaRole : live.irsaRole?.includes(":role/slipway/");
    if (!wanted || isSame) return [];
    return {
      rule: "addon-needs-restart",
      severity: "warning",
      path: "identities",
      message: `the pods of the add-on ${name} take their role by IRSA only when they next start, and may lose their present role before then`,
      fix: "right after `slipway apply`, restart them with `kubectl rollout restart`",
    };
  });
