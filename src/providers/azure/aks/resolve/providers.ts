import type { Step } from "../../../../core/driver.ts";
import type { Intent } from "../../../../core/engine/diff.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Work } from "../../../../core/util/events.ts";
import type { Azure } from "../../client/azure.ts";
import { awaitsPlace, placeLease } from "../../client/leases.ts";
import { NETWORK_PROVIDER, register, registrationOf } from "../../client/providers.ts";
import { cluster } from "../../kinds/cluster.ts";
import type { AksSpec } from "../fields.ts";
import { identitiesOf } from "../graph/identity-names.ts";

function neededBy(spec: AksSpec) {
  const { servicePrincipal, logAnalyticsWorkspace } = spec.azure;
  const needs = (path: string, ...names: string[]) => names.map((name) => ({ path, namespace: `Microsoft.${name}` }));
  return [
    ...needs("target", "ContainerService", "Compute", "Network"),
    ...(!servicePrincipal || identitiesOf(spec).length > 0 ? needs("target", "ManagedIdentity") : []),
    ...(logAnalyticsWorkspace
      ? needs("azure.logAnalyticsWorkspace", "OperationsManagement", "OperationalInsights", "Insights")
      : spec.logs
        ? needs("logs", "OperationalInsights", "Insights")
        : []),
  ];
}

export const statesOfProviders = (azure: Azure, spec: AksSpec) =>
  Promise.all(neededBy(spec).map(async (each) => ({ ...each, state: await registrationOf(azure, each.namespace) })));

/** The resource providers that these changes need and the subscription lacks, each with the field that needs it. */
export async function missingProviders(azure: Azure, spec: AksSpec, intents: readonly Intent[]) {
  const { action = "keep" } = intents.find(({ resource }) => resource.kind === cluster.name) ?? {};
  if (action === "keep") return [];
  const all = await statesOfProviders(azure, spec);
  // A killed run may have left one under way. Under a cluster that runs, its region is through.
  return all.filter(({ state }) => state && state !== "Registered" && (state !== "Registering" || action === "create"));
}

export async function registrations(azure: Azure, spec: AksSpec, intents: readonly Intent[]): Promise<Step[]> {
  const missing = (await missingProviders(azure, spec, intents)).map(({ namespace }) => namespace);
  const namespaces = [...new Set([...missing, ...(awaitsPlace(azure) ? [NETWORK_PROVIDER] : [])])];
  const run = async (work: Work) => {
    await gather(namespaces, (namespace) => register(azure, namespace, work));
    await placeLease(azure, work);
  };
  return namespaces.length > 0
    ? [{ action: "register", name: `the subscription for ${listOf(namespaces, "and")}`, run }]
    : [];
}
