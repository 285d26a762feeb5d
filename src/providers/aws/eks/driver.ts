import type { Driver } from "../../../core/driver.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { type ApiHooks, awaitApi } from "../../../core/kube/reach.ts";
import type { Implementation } from "../../../core/target.ts";
import { SlipwayError } from "../../../core/util/error.ts";
import type { Run } from "../../../core/util/events.ts";
import { awaitGroups } from "../await-groups.ts";
import { POD_IDENTITY_AGENT } from "../catalog/eks-addons.ts";
import { type Aws, openAws } from "../client/aws.ts";
import { examineAws } from "../diagnoses/evidence.ts";
import { awsDriver, commonReads } from "../driver.ts";
import { isGroup } from "../groups.ts";
import { rollablePools } from "../images.ts";
import { cluster } from "../kinds/eks/cluster.ts";
import { nodeGroup } from "../kinds/eks/node-group.ts";
import { EKS_KINDS } from "../kinds/index.ts";
import { KARPENTER_KINDS } from "../kinds/karpenter/made.ts";
import { regionOr } from "../list.ts";
import { likelyReads } from "../resolve/likely-reads.ts";
import { apiFixes, eksAccess } from "./access.ts";
import { awaitCompute } from "./await-compute.ts";
import { EKS_DIAGNOSES } from "./diagnoses/index.ts";
import { type EksSpec, mayAdopt } from "./fields.ts";
import { VITAL_SERVICES } from "./graph/facts.ts";
import { listEks } from "./list.ts";
import { requireOnlyOwnNodes } from "./resolve/adopted.ts";
import { builtInChecks } from "./resolve/built-ins.ts";
import { choose } from "./resolve/choice.ts";
import { karpenterInUse } from "./resolve/compute.ts";
import { withMethods } from "./resolve/identities.ts";
import { resolveEks } from "./resolve/index.ts";
import { offlineEks } from "./resolve/offline.ts";
import { listVersions, offeredVersion, offersAddon, runningOn, versionOf } from "./resolve/versions.ts";

function eksDriver(aws: Aws): Driver<EksSpec> {
  async function reachApi(built: readonly Live[], run: Run, hooks: ApiHooks) {
    const access = eksAccess(aws, built);
    await awaitApi(access, run, { ...hooks, fixes: apiFixes(aws, built) });
    return access;
  }
  return {
    ...awsDriver(aws, EKS_KINDS, async (observed) => eksAccess(aws, observed), KARPENTER_KINDS),
    resolve: (spec, observed, _, stage) => resolveEks(aws, spec, observed, stage),
    likelyReads: {
      ...commonReads(aws),
      resolve: (spec) => [...likelyReads(aws, spec), listVersions(aws), offersAddon(aws, POD_IDENTITY_AGENT)],
    },
    adoptable: async (spec) =>
      mayAdopt(spec) ? (await import("./adoption/index.ts")).adoptableEks(aws, spec, eksDriver) : undefined,
    requireDeletable: (observed) => requireOnlyOwnNodes(aws, observed),
    versions: { running: runningOn, offered: (asked) => offeredVersion(aws, asked) },
    rollable: (spec, observed) =>
      rollablePools(aws, spec.pools, observed, async (pool, at, zones) =>
        // For a pool of our own, the choice names the very image that EKS would give a managed one.
        choose(aws, { ...pool, managed: false }, at, { version: await versionOf(aws, spec, observed), zones }),
      ),
    isProtected: (observed) => liveOf(observed, cluster).some(({ props }) => props.protect),
    guards(observed) {
      const endpoint = liveOf(observed, cluster)[0]?.props.endpoint;
      return { api: endpoint && { public: endpoint.public, allow: endpoint.allow } };
    },
    fitAddons: async (spec, observed) => (await withMethods(aws, spec, observed)).spec,
    async requireRemovable(addon, built) {
      const findings = addon === "karpenter" ? await karpenterInUse(aws, built) : [];
      if (findings.length > 0) throw new SlipwayError(findings);
    },
    addonChecks: (built) => builtInChecks(aws, built),
    reachApi,
    async awaitCluster(built, run, hooks) {
      const access = await reachApi(built, run, hooks);
      await awaitGroups(aws, access, built, run);
      await awaitCompute(access, built, run);
      return access;
    },
    isPool: isGroup,
    doctor: {
      usualSeconds: nodeGroup.seconds,
      joiningKinds: [nodeGroup.name],
      examine: (observed) =>
        examineAws(aws, observed, {
          services: VITAL_SERVICES,
          isControlPlane: () => false,
          diagnoses: EKS_DIAGNOSES,
          apiFixes: apiFixes(aws, observed),
        }),
    },
  };
}

export const implementation: Implementation<EksSpec> = {
  open: async (locator) => eksDriver(await openAws(locator as EksSpec)),
  describe: async (cluster) => (await import("./adoption/index.ts")).describeEks(cluster),
  offline: offlineEks,
  list: ({ region }) => listEks(region),
  whereIs: async ({ region }) => ({ region: await regionOr(region) }),
};
