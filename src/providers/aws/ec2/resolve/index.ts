import { DEFAULT_VERSION, withoutPatch } from "../../../../core/catalog/versions.ts";
import type { Resolved } from "../../../../core/driver.ts";
import type { Live } from "../../../../core/engine/observe.ts";
import { bootedWith, labelsAndTaintsPatch } from "../../../../core/kube/labels-and-taints.ts";
import { CONTROL_PLANE, isControlPlaneNode, type Node } from "../../../../core/kube/nodes.ts";
import { generationFor } from "../../../../core/plan/node-images.ts";
import { type Stage, versionAt } from "../../../../core/plan/upgrade-route.ts";
import { publicKeyOf } from "../../../../core/spec/public-key.ts";
import { together } from "../../../../core/util/concurrency.ts";
import { problem } from "../../../../core/util/error.ts";
import { policyWarnings } from "../../../../kubeadm/security.ts";
import type { Aws } from "../../client/aws.ts";
import { groupName } from "../../graph/facts.ts";
import { groupsIn } from "../../groups.ts";
import { generationsOf } from "../../images.ts";
import { scalingGroup } from "../../kinds/autoscaling/scaling-group.ts";
import { withFittedDefaults } from "../../resolve/defaults.ts";
import { SUBNETS } from "../../resolve/existing-network.ts";
import { missingGroups, nameClashes } from "../../resolve/findings.ts";
import { resolveLogGroup } from "../../resolve/log-group.ts";
import { type Needs, resolveNetwork } from "../../resolve/network.ts";
import { withOthersSettings } from "../../resolve/others-settings.ts";
import { poolZones } from "../../resolve/pool-subnets.ts";
import { fitPool, resolvedPools } from "../../resolve/pools.ts";
import { renamedFrom } from "../../resolve/renames.ts";
import { ec2Platform } from "../bootstrap/platform.ts";
import { settingsOf } from "../bootstrap/user-data.ts";
import { unfitForDedicated } from "../checks/tenancy.ts";
import type { Ec2Spec } from "../fields.ts";
import {
  controlPlaneSettingsOf,
  endpointServices,
  nodeSettingsOf,
  RANGES_TAG,
  VERSION_TAG,
  VITAL_SERVICES,
} from "../graph/facts.ts";
import { ec2Graph } from "../graph/index.ts";
import { clusterOf, securedClusterOf } from "../graph/machines.ts";
import { sendsAudit } from "../graph/security.ts";
import { unprotectLeaving } from "../guards.ts";
import { EC2_KINDS } from "../kinds.ts";
import { controlPlaneGenerations, controlPlaneOf, oldestControlPlane } from "../rolling.ts";
import { choose } from "./choice.ts";
import { fitControlPlane, isControlPlane } from "./control-plane.ts";
import { hostedZoneOf } from "./hosted-zone.ts";
import { otherCni } from "./own-cni.ts";
import { missingRelease } from "./release.ts";
import { keptDefaults, securityOf } from "./security.ts";
import { fixedFields, ignoredPatch, oldKeys, stored } from "./stored.ts";

const NEEDS: Omit<Needs, "services"> = {
  barred: [],
  vital: VITAL_SERVICES,
  without: {
    autoscaling: "no node is drained before it ends",
    elasticloadbalancing: "no Service gets a load balancer",
    logs: "the audit log stays on the control planes",
    ssmmessages: "Session Manager cannot connect",
  },
};

export function resolveEc2(aws: Aws, spec: Ec2Spec, observed: readonly Live[], stage?: Stage): Promise<Resolved> {
  const [podCidr, serviceCidr] = stored(observed, RANGES_TAG)?.split(" ") ?? [];
  const site = { barred: NEEDS.barred, leastZones: 1, ranges: { podCidr, serviceCidr } };
  return withFittedDefaults(aws, spec, observed, site, (fitted) => resolveFitted(aws, fitted, observed, stage));
}

async function resolveFitted(aws: Aws, spec: Ec2Spec, observed: readonly Live[], stage?: Stage): Promise<Resolved> {
  const security = securityOf(spec, observed);
  const [placement, { logGroup, findings: ofLogs }, publicKey, { zoneId, findings: ofZone }] = await together([
    resolveNetwork(aws, spec, observed, { ...NEEDS, services: endpointServices(security) }),
    resolveLogGroup(aws, spec.logs, observed, sendsAudit(security)),
    publicKeyOf(spec.access),
    hostedZoneOf(aws, spec, observed),
  ]);
  const { subnets = [], publicSubnets = [], controlPlaneSubnets = subnets } = placement.network.existing ?? {};
  if (controlPlaneSubnets === subnets && subnets.some(({ id }) => publicSubnets.some((each) => each.id === id))) {
    const message =
      "all of these subnets are public, where a control plane gets no public address and so cannot reach the internet";
    throw problem("public-subnets", SUBNETS, message, "add subnets whose route table leads to a NAT gateway");
  }
  const version = stage?.version ?? stored(observed, VERSION_TAG) ?? spec.version ?? DEFAULT_VERSION;
  const common = { version, publicKey, security, logGroup };
  const generation = generationFor(spec, CONTROL_PLANE, controlPlaneGenerations(observed));
  const nodeSettings = controlPlaneSettingsOf(spec, common, generation);
  const roll = versionAt(stage, "pools") !== undefined;
  // No kubelet may be newer than any API server.
  const ofNewNodes = roll ? version : (oldestControlPlane(observed) ?? version);
  const groups = groupsIn(observed).filter((group) => !isControlPlane(group));
  const renamed = renamedFrom(spec.name, spec.pools, groups);
  const [controlPlane, pools] = await together([
    fitControlPlane(aws, spec, observed, placement, nodeSettings),
    together(
      spec.pools.map((pool, index) =>
        fitPool(aws, pool, groups, {
          kind: scalingGroup,
          nodeSettings: nodeSettingsOf(spec, pool, publicKey),
          version: { ofNewNodes, roll },
          generation: generationFor(spec, pool.name, generationsOf(groupName(spec.name, pool.name), observed)),
          renamedFrom: renamed.get(pool.name),
          choose: () => choose(aws, pool, `pools[${index}]`, poolZones(pool, placement)),
        }),
      ),
    ),
  ]);

  const byName = new Map(pools.map((each) => [each.pool.name, each]));
  const graph = ec2Graph(spec, { ...common, network: placement.network, zoneId, controlPlane, pools: byName });
  const resources = withOthersSettings(aws, graph, observed);
  const members = controlPlaneOf(aws, spec, observed, nodeSettings);
  const lookedUp = await Promise.all([
    members?.machines.some(({ outdated }) => outdated) ? missingRelease(aws, spec, version) : [],
    nameClashes(aws, EC2_KINDS, resources, observed),
    missingGroups(aws, spec),
    oldKeys(aws, observed),
    otherCni(aws, spec, observed),
  ]);
  const ofPools = resolvedPools(pools, groups);
  return {
    ...ofPools,
    labelsAndTaintsFor: (node) => (isControlPlaneNode(node) ? ownLabels(spec, node) : ofPools.labelsAndTaintsFor(node)),
    resources,
    version,
    findings: [
      ...placement.findings,
      ...ofZone,
      ...ofLogs,
      ...keptDefaults(spec, security),
      ...(placement.existing?.dedicated ? unfitForDedicated(spec) : []),
      ...fixedFields(spec, observed),
      ...ignoredPatch(spec, version),
      ...lookedUp.flat(),
    ],
    preparations: unprotectLeaving(aws, spec, observed),
    async repairs(api, exact) {
      const { systemRepairs } = await import("../../../../kubeadm/system/repairs.ts");
      const cluster = securedClusterOf(spec, withoutPatch(exact), security);
      return systemRepairs(
        api,
        { platform: ec2Platform(cluster, "control plane"), cluster: settingsOf(cluster), nodeCount: 2 },
        exact,
      );
    },
    async settings(api) {
      const { kubeProxySteps } = await import("../../../../kubeadm/system/kube-proxy-settings.ts");
      return kubeProxySteps(api, spec, ec2Platform(clusterOf(spec, version), "control plane"));
    },
    warnings: policyWarnings(spec, spec.artifacts.source),
    controlPlane: members,
    pools: [{ name: CONTROL_PLANE, size: spec.controlPlane.count }, ...ofPools.pools],
  };
}

/** Nothing where the file neither has nor had any. */
function ownLabels({ controlPlane: { labels = {} } }: Ec2Spec, node: Node) {
  const marks = { wanted: { labels, taints: [] }, bootedWith: bootedWith(node) };
  return labelsAndTaintsPatch(node, marks.wanted, marks.bootedWith) && marks;
}
