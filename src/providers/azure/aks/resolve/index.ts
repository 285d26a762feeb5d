import { requireNameOfNew } from "../../../../core/adoption/name.ts";
import type { Resolved } from "../../../../core/driver.ts";
import { diff } from "../../../../core/engine/diff.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { keyOf, type Resource } from "../../../../core/engine/resource.ts";
import { NO_LABELS_OR_TAINTS } from "../../../../core/kube/labels-and-taints.ts";
import { type Stage, versionAt } from "../../../../core/plan/upgrade-route.ts";
import { publicKeyOf } from "../../../../core/spec/public-key.ts";
import type { Finding } from "../../../../core/util/error.ts";
import { readAhead } from "../../../../core/util/look.ts";
import { LEAST_RSA_BITS } from "../../catalog/index.ts";
import type { Azure } from "../../client/azure.ts";
import { cluster, runningCluster } from "../../kinds/cluster.ts";
import { AZURE_KINDS } from "../../kinds/index.ts";
import { inheritedByRule } from "../../kinds/inherited.ts";
import { pool, runsIn } from "../../kinds/pool.ts";
import { zoneLabel } from "../../kinds/pool-operations.ts";
import { getGroup, wasMadeFor } from "../../kinds/resource-group.ts";
import type { AksSpec } from "../fields.ts";
import { autoscales, type Facts, FEATURES_TAG } from "../graph/facts.ts";
import { aksGraph } from "../graph/index.ts";
import { returnVolumes } from "../volumes.ts";
import { fitDefaults } from "./defaults.ts";
import { givenByOthers, without } from "./given-roles.ts";
import { adoptedForm, keptBy, keptDefaults } from "./kept.ts";
import { callersOf, networkFacts, ownPrincipal, roleIds, workspaceLocation } from "./look-ups.ts";
import { dnsZoneIds, identityIds, vaultId } from "./own-things.ts";
import { keptSettings, poolFacts, shrinkOf } from "./pools.ts";
import { starts } from "./power.ts";
import { registrations, statesOfProviders } from "./providers.ts";
import { refuseEdits } from "./refusals.ts";
import { defaultVersion } from "./versions.ts";

async function factsOf(azure: Azure, spec: AksSpec, observed: readonly Live[], stage?: Stage): Promise<Facts> {
  const running = runningCluster(observed);
  const [group, network, callers, publicKey, workspace, roles, pools, principal, kubelet, vault, dnsZones] =
    await Promise.all([
      getGroup(azure),
      networkFacts(azure, spec, observed),
      callersOf(azure, spec, observed),
      publicKeyOf(spec.access, LEAST_RSA_BITS),
      workspaceLocation(azure, spec),
      roleIds(azure, spec),
      Promise.all(spec.pools.map(async (each) => [each.name, await poolFacts(azure, spec, each, observed)] as const)),
      ownPrincipal(azure, spec),
      identityIds(azure, spec.azure.kubeletIdentity, "azure.kubeletIdentity"),
      vaultId(azure, spec),
      dnsZoneIds(azure, spec),
    ]);
  const ofPools = versionAt(stage, "pools");
  return {
    ownsGroup: !group || wasMadeFor(azure, group),
    // Where none is sent, a pool keeps its version, and a new one gets the control plane's.
    versions: running
      ? {
          controlPlane: versionAt(stage, "control plane"),
          pools: ofPools,
          ceiling: ofPools ?? running.props.kubernetesVersion,
        }
      : { controlPlane: spec.version, pools: spec.version },
    earlierFeatures: running?.props.tags?.[FEATURES_TAG]?.split(" ") ?? [],
    kept: keptBy(observed),
    ownPrincipal: principal,
    kubelet,
    vaultId: vault,
    dnsZones,
    ...network,
    callers,
    publicKey,
    workspaceLocation: workspace,
    inheritedByRule: inheritedByRule(observed, spec.azure.logAnalyticsWorkspace),
    roleIds: roles,
    pools: new Map(pools),
  };
}

const leftFailed = (resource: Resource): Resource =>
  resource.kind === cluster.name
    ? { ...resource, props: { ...resource.props, provisioningState: "Failed" } }
    : resource;

const STILL_FAILED: Finding = {
  rule: "aks-still-failed",
  severity: "warning",
  message: "the cluster is Failed, and stays so until its failed pool has gone",
  fix: "after this apply, run `slipway apply` once more",
};

const KEY_STAYS: Finding = {
  rule: "aks-setting-kept",
  severity: "warning",
  message: "the nodes keep an SSH key that the file does not give, since AKS cannot remove a key",
  fix: "to retire that key, put another in its place with `az aks update --ssh-key-value`",
};

export async function resolveAks(
  azure: Azure,
  written: AksSpec,
  observed: readonly Live[],
  stage?: Stage,
): Promise<Resolved> {
  if (!adoptedForm(observed)) requireNameOfNew(written.name);
  if (!runningCluster(observed)) readAhead(() => [statesOfProviders(azure, written)]);
  const { spec, findings: choices } = await fitDefaults(azure, written, observed);
  refuseEdits(spec, observed);
  const [facts, returns, version] = await Promise.all([
    factsOf(azure, spec, observed, stage),
    returnVolumes(azure, observed),
    observed.length === 0 ? (spec.version ?? defaultVersion(azure)) : undefined,
  ]);
  const { intents } = diff(AZURE_KINDS, aksGraph(spec, facts), observed);
  const pools = new Map(facts.pools);
  const shrinks = intents.flatMap((intent) => {
    const sizes = facts.pools.get(intent.resource.name);
    const found = sizes && shrinkOf(intent, sizes);
    if (found) pools.set(intent.resource.name, found.held);
    return found?.shrink ?? [];
  });
  const kept = new Set(
    intents.flatMap((intent) => (intent.action === "keep" || intent.action === "update" ? intent.live.id : [])),
  );
  const leaving = liveOf(observed, pool).filter(({ id }) => !kept.has(id));
  const running = runningCluster(observed);
  const graph = aksGraph(spec, { ...facts, pools });
  const given = running ? await givenByOthers(azure, graph, observed) : [];
  const resources = without(
    graph,
    given.map(({ key }) => key),
  );
  // Sending a Failed cluster again retries all its pools, so it would fail on one that the file has given up.
  const isHeldUp =
    leaving.some(({ outputs }) => outputs.failure) && liveOf(observed, cluster).some(({ outputs }) => outputs.failure);
  return {
    resources: isHeldUp ? resources.map(leftFailed) : resources,
    spec,
    version,
    findings: [
      ...choices,
      ...given.flatMap(({ findings }) => findings),
      ...(isHeldUp ? [STILL_FAILED] : []),
      ...keptSettings(spec, observed),
      ...keptDefaults(spec, facts, observed),
      ...(running?.props["linuxProfile.ssh.publicKeys"]?.length && !spec.access.ssh ? [KEY_STAYS] : []),
    ],
    preparations: [...(await registrations(azure, spec, intents)), ...returns, ...starts(azure, intents, observed)],
    shrinks,
    groupLabels: ["kubernetes.azure.com/agentpool", "agentpool"],
    pools: [...facts.pools].map(([name, { size, present, zones }]) => ({
      ...{ name, size, present },
      scalesItself: spec.pools.some((each) => each.name === name && autoscales(spec, each)),
      wanted: [keyOf({ kind: pool.name, name })],
      zones: zones.map((zone) => zoneLabel(azure, zone)),
    })),
    // AKS keeps labels and taints itself.
    labelsAndTaintsFor: (node) =>
      leaving.some((each) => runsIn(node, each))
        ? undefined
        : { wanted: NO_LABELS_OR_TAINTS, bootedWith: NO_LABELS_OR_TAINTS },
  };
}
