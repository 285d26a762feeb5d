import { fulfils } from "../../../../core/catalog/versions.ts";
import type { Driver } from "../../../../core/driver.ts";
import { liveOf } from "../../../../core/engine/observe.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { caught, failure, SlipwayError } from "../../../../core/util/error.ts";
import { get } from "../../client/arm.ts";
import type { Azure } from "../../client/azure.ts";
import { unlessStatus } from "../../client/errors.ts";
import { AKS_API, cluster, runningCluster } from "../../kinds/cluster.ts";
import { pool } from "../../kinds/pool.ts";
import type { AksSpec } from "../fields.ts";
import { supportPlanOf } from "../graph/cluster.ts";

interface Minor {
  version: string;
  isDefault?: boolean;
  capabilities?: { supportPlan?: string[] };
  patchVersions?: Record<string, unknown>;
}

async function minorsIn(azure: Azure): Promise<Minor[]> {
  const id = `/subscriptions/${azure.subscription}/providers/Microsoft.ContainerService/locations/${azure.region}/kubernetesVersions`;
  return (await get<{ values?: Minor[] }>(azure, { id, apiVersion: AKS_API }))?.values ?? [];
}

/** What a new cluster gets if its file names no version. It is only shown, so nothing fails for want of it. */
export async function defaultVersion(azure: Azure): Promise<string | undefined> {
  const minors = await minorsIn(azure).catch(caught(SlipwayError));
  return Array.isArray(minors) ? minors.find(({ isDefault }) => isDefault)?.version : undefined;
}

/** Undefined if AKS offers this minor or patch in the region, on the cluster's support plan. */
export async function whyNotOffered(azure: Azure, version: string, supportPlan = "KubernetesOfficial") {
  const values = await minorsIn(azure);
  const minors = values.filter(({ capabilities }) => capabilities?.supportPlan?.includes(supportPlan) ?? true);
  const minor = minors.find((each) => fulfils(version, each.version));
  const choices = minor
    ? [minor.version, ...Object.keys(minor.patchVersions ?? {})]
    : minors.map((each) => each.version).sort();
  if (values.length === 0 || choices.includes(version)) return undefined;
  const message = `AKS does not offer ${version} in ${azure.region}`;
  return { path: "version", message, fix: `use ${listOf(choices, "or")}` };
}

export const versionsOf = (azure: Azure): Driver<AksSpec>["versions"] => ({
  running({ pools: wanted }, observed) {
    const controlPlane = runningCluster(observed)?.props.kubernetesVersion;
    const pools = liveOf(observed, pool)
      .filter(({ name }) => wanted.some((each) => each.name === name && !each.version))
      .flatMap(({ name, props: { orchestratorVersion: version } }) => (version ? { name, version } : []));
    return controlPlane ? { controlPlane, pools } : undefined;
  },
  async offered(asked, spec, observed) {
    // AKS judges the version too, where the caller may not read its list.
    const problem = await whyNotOffered(
      azure,
      asked,
      supportPlanOf(spec) ?? liveOf(observed, cluster)[0]?.outputs.supportPlan,
    ).catch(unlessStatus(403));
    if (problem) throw failure({ rule: "version-not-offered", ...problem });
    return asked;
  },
});
