import { type Risk, risksWhere } from "../../../core/engine/kind.ts";
import type { Passed } from "../../../core/passthrough/model.ts";
import { MANAGED_CLUSTER } from "../catalog/requests.ts";
import { armBody, valueAt } from "./fields.ts";
import { passedMembers } from "./passed.ts";

// What AKS does with an edit of a member that `azure.cluster` passes.

const AUTOSCALER = {
  "balance-similar-node-groups": "false",
  "daemonset-eviction-for-empty-nodes": false,
  "daemonset-eviction-for-occupied-nodes": true,
  expander: "random",
  "ignore-daemonsets-utilization": false,
  "max-empty-bulk-delete": "10",
  "max-graceful-termination-sec": "600",
  "max-node-provision-time": "15m",
  "max-total-unready-percentage": "45",
  "new-pod-scale-up-delay": "0s",
  "ok-total-unready-count": "3",
  "scale-down-delay-after-add": "10m",
  "scale-down-delay-after-delete": "10s",
  "scale-down-delay-after-failure": "3m",
  "scale-down-unneeded-time": "10m",
  "scale-down-unready-time": "20m",
  "scale-down-utilization-threshold": "0.5",
  "scan-interval": "10s",
  "skip-nodes-with-local-storage": "false",
  "skip-nodes-with-system-pods": "true",
};

/** What guards the cluster or carries its traffic is not here, so it stays when its line is removed. */
const DEFAULTS: [name: RegExp, value: unknown][] = [
  ...Object.entries(AUTOSCALER).map(([name, value]): [RegExp, unknown] => [
    new RegExp(`\\.autoScalerProfile\\.${name}$`),
    value,
  ]),
  [/\.nodeOSUpgradeChannel$/, "NodeImage"],
  [/\.upgradeChannel$/, "none"],
  [/\.addonProfiles\.(?!azurepolicy)\w+\.enabled$/i, false],
  [/\.(keda|verticalPodAutoscaler|imageCleaner|costAnalysis|aiToolchainOperatorProfile)\.enabled$/, false],
  [/\.azureMonitorProfile\.metrics\.enabled$/, false],
  [/\.(fileCSIDriver|snapshotController)\.enabled$/, true],
  [/\.nodeProvisioningProfile\.defaultNodePools$/, "None"],
];

export const clusterDefault = (name: string): unknown => DEFAULTS.find(([pattern]) => pattern.test(name))?.[1];

const members = passedMembers(MANAGED_CLUSTER, "update", { defaultOf: clusterDefault });

const BALANCER = "networkProfile.loadBalancerProfile";
const WAYS_OUT = ["managedOutboundIPs", "outboundIPs", "outboundIPPrefixes"].map((way) => `${BALANCER}.${way}`);

export const clusterMembers = {
  ...members,
  /** A load balancer takes its addresses in one of three ways, so the file's puts an end to the others. */
  lay(body: Passed, given?: Passed, live?: object): Passed {
    const others = WAYS_OUT.filter((way) => !valueAt(given ?? {}, way));
    const ended = others.length < WAYS_OUT.length ? others.map((way) => [way, null]) : [];
    return members.lay(armBody(Object.fromEntries(ended), body), given, live);
  },
};

/** AKS takes these only as it makes the cluster. */
export const isFixedMember = (name: string): boolean =>
  /^extendedLocation|\.(nodeResourceGroup|privateDNSZone|dnsServiceIP|ipFamilies|networkMode|podCidrs|serviceCidrs)$/.test(
    name,
  );

/** AKS reimages the nodes for these, or their connections to the outside break. */
const DISRUPTIVE = /\.(networkProfile|httpProxyConfig|bootstrapProfile|serviceMeshProfile|windowsProfile)\.|Vnet/;
const GUARDS = /azurepolicy|defender|disableRunCommand|advancedNetworking\.security/i;

export function memberRisks(given?: Passed, live?: Passed): Risk[] {
  const edits = members.changes(given, live).filter(({ to }) => to !== undefined);
  const switchedOff = edits.filter(({ from, to }) => from === true && to === false);
  return risksWhere({
    disruption:
      switchedOff.some(({ name }) => name.endsWith(".enabled")) ||
      edits.some(({ name }) => DISRUPTIVE.test(name)) ||
      // AKS deletes those NodePools, and drains and deletes their nodes.
      edits.some(({ name, from }) => name.endsWith(".defaultNodePools") && from === "Auto"),
    exposure:
      switchedOff.some(({ name }) => GUARDS.test(name)) ||
      edits.some(({ name, to }) => /(networkPolicy|nodeOSUpgradeChannel)$/.test(name) && /^none$/i.test(`${to}`)),
  });
}
