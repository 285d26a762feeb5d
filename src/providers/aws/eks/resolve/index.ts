import { requireNameOfNew } from "../../../../core/adoption/name.ts";
import type { Resolved } from "../../../../core/driver.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { generationFor } from "../../../../core/plan/node-images.ts";
import { isOlder, type Stage, versionAt } from "../../../../core/plan/upgrade-route.ts";
import { publicKeyOf } from "../../../../core/spec/public-key.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { together } from "../../../../core/util/concurrency.ts";
import { type Finding, problem } from "../../../../core/util/error.ts";
import { POD_IDENTITY_AGENT } from "../../catalog/eks-addons.ts";
import { BARRED_ZONES } from "../../catalog/index.ts";
import { releaseMisfits } from "../../checks/passed.ts";
import type { Aws } from "../../client/aws.ts";
import { groupName } from "../../graph/facts.ts";
import { groupsIn } from "../../groups.ts";
import { generationsOf } from "../../images.ts";
import { scalingGroup } from "../../kinds/autoscaling/scaling-group.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import { nodeGroup } from "../../kinds/eks/node-group.ts";
import { EKS_KINDS } from "../../kinds/index.ts";
import { withFittedDefaults } from "../../resolve/defaults.ts";
import { SUBNETS } from "../../resolve/existing-network.ts";
import { missingGroups, nameClashes } from "../../resolve/findings.ts";
import { type Needs, resolveNetwork } from "../../resolve/network.ts";
import { withOthersSettings } from "../../resolve/others-settings.ts";
import { CONTROL_PLANE_SUBNETS, controlPlaneZones, poolZones } from "../../resolve/pool-subnets.ts";
import { fitPool, resolvedPools } from "../../resolve/pools.ts";
import { renamedFrom } from "../../resolve/renames.ts";
import type { EksSpec } from "../fields.ts";
import { ENDPOINT_SERVICES, nodeSettingsOf, POD_IDENTITY_SERVICE, VITAL_SERVICES } from "../graph/facts.ts";
import { eksGraph } from "../graph/index.ts";
import { builtInsWithPodIdentity, usesIrsa } from "../service-accounts.ts";
import { accessFacts } from "./access.ts";
import { adoptedCluster, adoptedFacts, adoptedFindings, lessAdoptedRoles } from "./adopted.ts";
import { builtInFindings, withRecommendedRoles } from "./built-ins.ts";
import { choose } from "./choice.ts";
import { computeFindings, tagsSessions } from "./compute.ts";
import { restartsDue, withMethods } from "./identities.ts";
import { keptImages, newImages, withImagesDue } from "./own-images.ts";
import { passedFindings } from "./passed.ts";
import { askAboutAddons } from "./provided.ts";
import { keepingHops, securityOf } from "./security.ts";
import { upgradeObstacles } from "./upgrade.ts";
import { offersAddon, runningVersion, versionOf, withAddonsFor } from "./versions.ts";

export async function resolveEks(
  aws: Aws,
  given: EksSpec,
  observed: readonly Live[],
  stage?: Stage,
): Promise<Resolved> {
  if (!adoptedCluster(observed)) requireNameOfNew(given.name);
  const { spec, findings } = await withMethods(aws, given, observed);
  const serviceCidr = liveOf(observed, cluster).find(({ broken }) => !broken)?.props.serviceCidr;
  const site = { barred: NEEDS.barred, leastZones: 2, ranges: { serviceCidr } };
  const resolved = await withFittedDefaults(aws, spec, observed, site, (fitted) =>
    resolveFitted(aws, fitted, observed, stage),
  );
  return { ...resolved, findings: [...findings, ...resolved.findings] };
}

async function resolveFitted(aws: Aws, written: EksSpec, observed: readonly Live[], stage?: Stage): Promise<Resolved> {
  const [version, { network, zones, unseen, unreachable, findings }, access, security, publicKey] = await together([
    stage?.version ?? versionOf(aws, written, observed),
    networkOf(aws, written, observed),
    accessFacts(aws, written, observed),
    securityOf(aws, written, observed),
    publicKeyOf(written.access),
  ]);
  const { spec: file, findings: ofHops } = keepingHops(written, observed, publicKey);
  findings.push(...security.findings, ...ofHops, ...passedFindings(file, observed));
  const diskKey = file.encryption.disks;
  const groups = groupsIn(observed);
  const running = runningVersion(observed) ?? version;
  const site = { groups, publicKey, diskKey, running, final: file.version ?? running };
  const [misfit] = file.version ? [] : releaseMisfits(file, site.final);
  if (misfit) throw problem("member-misfit", misfit.path, misfit.message, misfit.fix);
  const images = await newImages(aws, file, site);
  const spec = withImagesDue(file, images, versionAt(stage, "pools") ?? running, site);
  const renamed = renamedFrom(spec.name, spec.pools, groups);
  const reachable = !unreachable.includes(POD_IDENTITY_SERVICE);
  const isSeen = !unseen.includes(POD_IDENTITY_SERVICE);
  const asked = await askAboutAddons(aws, spec, { version, moves: !!versionAt(stage, "add-ons"), observed });
  const addonFacts = lessAdoptedRoles(asked.facts, observed);
  const isNeeded =
    withRecommendedRoles(spec, addonFacts).length > 0 ||
    !spec.identities.every(usesIrsa) ||
    builtInsWithPodIdentity(spec).length > 0;
  const hasAgent = observed.some(({ name }) => name === POD_IDENTITY_AGENT);
  const [podIdentity, pools] = await together([
    (isNeeded || isSeen) && ((hasAgent && version === running) || offersAddon(aws, POD_IDENTITY_AGENT, version)),
    together(
      spec.pools.map((pool, index) =>
        fitPool(aws, pool, groups, {
          kind: pool.managed ? nodeGroup : scalingGroup,
          nodeSettings: nodeSettingsOf(pool, publicKey, diskKey),
          version: pool.image ? undefined : { ofNewNodes: version, roll: versionAt(stage, "pools") !== undefined },
          generation: generationFor(spec, pool.name, generationsOf(groupName(spec.name, pool.name), observed)),
          renamedFrom: renamed.get(pool.name),
          choose: () => choose(aws, pool, `pools[${index}]`, { version, zones: poolZones(pool, { network, zones }) }),
        }),
      ),
    ),
  ]);
  const unserved = spec.identities.findIndex((identity) => !usesIrsa(identity));
  if (!podIdentity && unserved >= 0) {
    const message = `EKS has no Pod Identity in ${spec.region}`;
    throw problem("no-pod-identity", `identities[${unserved}]`, message, 'write "method: irsa"');
  }
  if (!reachable && unserved >= 0) findings.push(CUT_OFF_IDENTITIES);
  const hopesForPodIdentity = podIdentity && !isSeen;
  // A new cluster is told of all that cannot be seen.
  const getsAgent = observed.length > 0 && !hasAgent;
  if (hopesForPodIdentity && reachable && getsAgent) findings.push(UNSEEN_POD_IDENTITY);

  const byName = new Map(pools.map((each) => [each.pool.name, each]));
  const adopted = await adoptedFacts(
    aws,
    spec,
    observed,
    addonFacts,
    pools.map(({ current }) => current),
  );
  const graph = withOthersSettings(
    aws,
    eksGraph(spec, {
      network,
      version,
      podIdentity: podIdentity && isSeen,
      hopesForPodIdentity,
      tagsSessions: tagsSessions(aws, observed),
      adopted,
      ...access,
      ...addonFacts,
      ...security.facts,
      publicKey,
      pools: byName,
    }),
    observed,
  );
  const resources = versionAt(stage, "add-ons") ? await withAddonsFor(aws, version, graph, observed) : graph;
  const lookedUp = await Promise.all([
    isOlder(running, version) ? upgradeObstacles(aws, file, images, version, adopted) : [],
    nameClashes(aws, EKS_KINDS, resources, observed),
    missingGroups(aws, spec, adopted !== undefined),
    computeFindings(aws, spec, network, observed),
    builtInFindings(aws, spec, { version, podIdentity: podIdentity && reachable, observed, ...addonFacts }),
    asked.findingsFor(resources),
    restartsDue(resources, observed),
    adopted ? adoptedFindings(aws, { spec, adopted, graph, observed }, byName, isOlder(running, version)) : [],
  ]);
  return {
    resources,
    version,
    findings: [...findings, ...lookedUp.flat(), ...(stage ? keptImages(file, images, version) : [])],
    preparations: [],
    launchesOnDemand: spec.aws.autoMode,
    groupLabels: ["eks.amazonaws.com/nodegroup"],
    ...resolvedPools(pools, groups),
  };
}

const CUT_OFF_IDENTITIES: Finding = {
  rule: "no-pod-identity",
  severity: "error",
  path: "identities",
  message: `nodes cannot reach ${POD_IDENTITY_SERVICE}, which gives pods their credentials`,
  fix: 'give them a NAT gateway or that VPC endpoint, or write "method: irsa"',
};

const UNSEEN_POD_IDENTITY: Finding = {
  rule: "no-pod-identity",
  severity: "warning",
  path: SUBNETS,
  message: `no way from the nodes to ${POD_IDENTITY_SERVICE} can be seen from here, and identities and add-ons get their credentials from it`,
  fix: "make sure that an endpoint in a hub or of the VPC's owner, or a proxy, serves it",
};

const NEEDS: Needs = {
  barred: BARRED_ZONES.map(({ id }) => id),
  services: ENDPOINT_SERVICES,
  vital: VITAL_SERVICES,
  without: { [POD_IDENTITY_SERVICE]: "their own role gets the CNI's policy" },
};

async function networkOf(aws: Aws, spec: EksSpec, observed: readonly Live[]) {
  const { existing, ...site } = await resolveNetwork(aws, spec, observed, NEEDS);
  if (!existing) return site;
  const refuse = (path: string, message: string, fix: string) => problem("existing-network", path, message, fix);
  if (existing.dedicated)
    throw refuse("network.existing.vpcId", "EKS cannot run in a VPC with dedicated tenancy", "use another VPC");
  const [zones, isApart] = [controlPlaneZones(site), site.network.existing?.controlPlaneSubnets];
  const path = isApart ? CONTROL_PLANE_SUBNETS : SUBNETS;
  // An adopted control plane stays in its subnets, unless the file names some for it.
  if (!isApart && adoptedCluster(observed)) return site;
  if (zones.length < 2) {
    const message = `EKS needs two zones, and the subnets that can hold ${isApart ? "the control plane" : "nodes"} are in ${zones[0] ?? "none that it supports"}`;
    throw refuse(path, message, "add a private subnet in another zone");
  }
  const running = liveOf(observed, cluster).find(({ broken, props }) => !broken && props.vpcId === existing.vpcId);
  refuseOtherZones(running?.props.subnetIds?.map(existing.zoneOf) ?? [], zones, path);
  return site;
}

/** A subnet that has been deleted has no zone to tell, and then only EKS can judge. */
function refuseOtherZones(running: (string | undefined)[], wanted: string[], path: string): void {
  if (running.length === 0 || running.includes(undefined)) return;
  const [from, to] = [running, wanted].map((zones) => listOf([...new Set(zones.map(String))].sort(), "and"));
  if (from === to) return;
  const message = `${path} cannot change its zones from ${from} to ${to}: EKS fixes them when it makes a cluster`;
  throw problem("cannot-change", path, message, `name subnets in each of ${from}, and in no other zone`);
}
