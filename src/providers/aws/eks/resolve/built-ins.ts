import type { Step } from "../../../../core/driver.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Finding } from "../../../../core/util/error.ts";
import { NotYet } from "../../../../core/util/wait.ts";
import { CORE_ADDONS } from "../../catalog/eks-addons.ts";
import type { Aws } from "../../client/aws.ts";
import { awaitAws } from "../../client/waiting.ts";
import { EKS_ADDONS } from "../../graph/addon-settings.ts";
import { addon, whyUnhealthy } from "../../kinds/eks/addon.ts";
import { identityFor } from "../addon-entries.ts";
import type { EksSpec } from "../fields.ts";
import type { Facts } from "../graph/facts.ts";
import { accountsOf, providedIn } from "../graph/provided.ts";
import { builtInsWithPodIdentity, toIrsa } from "../service-accounts.ts";
import { offersAddon } from "./versions.ts";

const HEALTH_MINUTES = 15;

/** The add-ons of EKS that get a role which EKS recommends. */
export const withRecommendedRoles = (spec: EksSpec, facts: Pick<Facts, "addonAccounts">): string[] =>
  providedIn(spec).filter((name) => {
    const { namespace, policies } = accountsOf(spec, facts, name);
    return Object.entries(policies).some(
      ([account, arns]) => arns.length > 0 && !identityFor(spec, namespace, account),
    );
  });

/** The add-ons that this region or network cannot have. */
export function builtInFindings(
  aws: Aws,
  spec: EksSpec,
  {
    version,
    podIdentity,
    observed,
    ...facts
  }: Pick<Facts, "podIdentity" | "addonAccounts"> & { version: string; observed: readonly Live[] },
): Promise<Finding[]> {
  return gather([...spec.addons.entries()], async ([index, { kind, name }]): Promise<Finding | undefined> => {
    if (kind !== "builtIn" && kind !== "provided") return undefined;
    const needsRole = (kind === "builtIn" ? builtInsWithPodIdentity(spec) : withRecommendedRoles(spec, facts)).includes(
      name,
    );
    const provided = EKS_ADDONS[name];
    const isNew = provided && !liveOf(observed, addon).some((live) => live.name === provided);
    const reason =
      (needsRole && !podIdentity && "it needs Pod Identity, which the region lacks or nodes cannot reach") ||
      (isNew && !(await offersAddon(aws, provided, version)) && `EKS does not offer ${provided} in ${spec.region}`);
    if (!reason) return undefined;
    const message = `this cluster cannot have the add-on ${name}: ${reason}`;
    const fix = needsRole && !podIdentity ? toIrsa(spec, name) : "remove it, or install it as a chart of your own";
    return { rule: "addon-unavailable", severity: "error", path: `addons[${index}]`, message, fix };
  });
}

/** Waits for each of EKS's own add-ons that the file asked for. */
export const builtInChecks = (aws: Aws, built: readonly Live[]): Step[] =>
  liveOf(built, addon)
    .filter(({ name }) => !CORE_ADDONS.includes(name))
    .map(({ name }) => ({
      action: "check",
      name: `EKS add-on ${name}`,
      risks: [],
      run: (work) =>
        awaitAws(work, HEALTH_MINUTES, async () => {
          const reason = await whyUnhealthy(aws, name);
          return reason ? new NotYet(`the add-on ${name} is not healthy: ${reason}`) : true;
        }),
    }));
