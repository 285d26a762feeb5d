import type { Driver } from "../driver.ts";
import { removalsOf } from "../engine/converge.ts";
import type { KubeApi } from "../kube/api.ts";
import { isControlPlaneNode, listNodes, type Node, poolOf } from "../kube/nodes.ts";
import { poolsBehind } from "../plan/upgrade-route.ts";
import type { Hurt } from "../roll/hurt.ts";
import { leaversOf, nodesOfMachines } from "../surge/shrink.ts";
import { zonalVolumes } from "../surge/volumes.ts";
import { toDrain } from "./node-steps.ts";
import type { Observation } from "./observe-and-diff.ts";

/** What is hurt on all the nodes that this run will empty, whatever it does that for. */
export async function hurtBy(driver: Driver, found: Observation, api: KubeApi): Promise<Hurt[]> {
  const { upgrade, resolved } = found;
  const { shrinks = [], controlPlane } = resolved;
  const going = toDrain(driver, removalsOf(driver.cloud, found.diff).late).flatMap(
    (live) => driver.nodesOn(live) ?? [],
  );
  const retiring = controlPlane?.machines.flatMap(({ outdated, address }) => (outdated ? address : [])) ?? [];
  if (!upgrade && going.length + shrinks.length + retiring.length === 0) return [];

  const [nodes, volumes] = shrinks.length > 0 ? await Promise.all([listNodes(api), zonalVolumes(api)]) : [[], []];
  const sets = [...going, ...shrinks.map((each) => nodesOfMachines(driver, leaversOf(driver, each, nodes, volumes)))];
  const behind = upgrade ? poolsBehind(upgrade.running, upgrade.version) : [];
  const upgradesControlPlane = upgrade?.route.some(({ part }) => part === "control plane");
  const isReplaced = (node: Node) =>
    isControlPlaneNode(node)
      ? upgradesControlPlane || node.status?.addresses?.some(({ address }) => retiring.includes(address))
      : behind.includes(poolOf(node) ?? "");
  const { hurtOn } = await import("../roll/hurt.ts");
  return hurtOn(api, (node) => isReplaced(node) || sets.some((set) => set.includes(node)));
}
