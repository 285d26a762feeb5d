import { POOL_SIZES, poolsOf, rule } from "../../../../core/checks/rule.ts";
import { type BuiltInAddon, hasAddon, initialSize } from "../../../../core/spec/spec.ts";
import { sum } from "../../../../core/util/collections.ts";
import { ec2Machine, podsOn } from "../../catalog/index.ts";
import { DAEMON_PODS } from "../../checks/machines.ts";
import type { EksSpec } from "../fields.ts";
import type { EksPool } from "../graph/facts.ts";

/** The CNI, kube-proxy and the Pod Identity agent. */
const ON_EVERY_NODE = 3;
const COREDNS = 2;

/** The replicas of each add-on's Deployments. `storage` has a pod on every node as well. */
const REPLICAS: Record<BuiltInAddon, number> = {
  "metrics-server": 2,
  storage: 2,
  autoscaler: 1,
  "external-dns": 1,
  dashboard: 1,
  ingress: 2,
  "load-balancer-controller": 2,
  karpenter: 2,
};

/** Without a limit for a machine that the catalogue lacks. */
function placesOn({ machines, maxPods }: EksPool): number {
  const each = machines.map(ec2Machine).map((machine) => (machine ? podsOn(machine) : Number.POSITIVE_INFINITY));
  return maxPods ?? Math.min(...each);
}

export const podSlots = rule(
  { "too-few-pods": "Warning: the pools have no room for the pods of CoreDNS and the built-in add-ons" },
  function* (spec: EksSpec) {
    const scales = hasAddon(spec, "autoscaler");
    const nodesOf = (pool: EksPool) => (scales ? pool.max : initialSize(pool));
    // Some of these pods tolerate some taints, so every Linux pool counts.
    const hosts = poolsOf(spec).filter(([pool]) => pool.os !== "windows" && nodesOf(pool) > 0);
    const [first] = hosts;
    // Other rules speak of a cluster without nodes, and of a node that has no room at all.
    if (!first || spec.aws.autoMode || hosts.some(([pool]) => placesOn(pool) <= DAEMON_PODS)) return;
    const daemons = ON_EVERY_NODE + Number(hasAddon(spec, "storage"));
    const room = sum(hosts.map(([pool]) => nodesOf(pool) * (placesOn(pool) - daemons)));
    const needed = COREDNS + sum(spec.addons.map((addon) => (addon.kind === "builtIn" ? REPLICAS[addon.name] : 0)));
    if (needed <= room) return;
    yield {
      rule: "too-few-pods",
      severity: "warning",
      path: `${first[1]}.machine`,
      uses: [...POOL_SIZES, "pools[].machine", "pools[].maxPods", "pools[].os", "addons"],
      message: `CoreDNS and the add-ons run ${needed} pods, and beside the ${daemons} that each node runs the pools have room for ${room}, so \`apply\` would wait for pods that cannot be placed`,
      fix: "use more nodes or a larger machine, or raise maxPods",
    };
  },
);
