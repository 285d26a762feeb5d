import type { Driver, Resolved, Step } from "../driver.ts";
import { risksWhere } from "../engine/kind.ts";
import type { Live } from "../engine/observe.ts";
import { apiRetrySeconds, type KubeApi } from "../kube/api.ts";
import { forgetNode } from "../kube/drain.ts";
import { labelsAndTaintsPatch, slotOf } from "../kube/labels-and-taints.ts";
import {
  addressOf,
  CONTROL_PLANE_LABEL,
  isControlPlaneNode,
  listNodes,
  type Node,
  nodePath,
  poolOf,
} from "../kube/nodes.ts";
import { isMarked, unmark } from "../roll/marks.ts";
import type { Taint } from "../spec/spec.ts";
import { quietly, type Run } from "../util/events.ts";
import { retry } from "../util/wait.ts";
import { type Plan, requireListed } from "./consent.ts";
import { asPlanned, runSteps } from "./steps.ts";

/** What brings the Node objects in line with the file and with the machines that exist. */
export async function nodeSteps(
  api: KubeApi,
  driver: Driver,
  resolved: Resolved,
  machines: readonly Live[],
): Promise<Step[]> {
  const hosts = machines.flatMap((live) => driver.nodesOn(live) ?? []);
  return (await listNodes(api)).flatMap((node): Step[] => {
    const name = `node ${node.metadata.name}`;
    const marks = resolved.labelsAndTaintsFor(node);
    const isMember = resolved.controlPlane?.machines.some(({ address }) => address === addressOf(node));
    const giveRole = () => api.send("PATCH", nodePath(node), { metadata: { labels: { [CONTROL_PLANE_LABEL]: "" } } });
    const role =
      isMember && !isControlPlaneNode(node) ? [{ action: "restore", name: `role of ${name}`, run: giveRole }] : [];
    // A control plane's successor takes over its Node.
    const mayGo = isControlPlaneNode(node) ? !marks : poolOf(node);
    if (!driver.forgetsNodes && mayGo && !hosts.some((host) => host.includes(node))) {
      return [{ action: "forget", name, run: () => forgetNode(api, node) }];
    }
    if (!marks) return role;
    const relabel = async () => {
      const patch = labelsAndTaintsPatch(await api.get<Node>(nodePath(node)), marks.wanted, marks.bootedWith);
      if (patch) await api.send("PATCH", nodePath(node), patch);
    };
    const has = (taint: Taint) =>
      node.spec?.taints?.some((each) => slotOf(each) === slotOf(taint) && (each.value ?? "") === (taint.value ?? ""));
    const risks = risksWhere({
      disruption: marks.wanted.taints.some((taint) => taint.effect === "NoExecute" && !has(taint)),
    });
    return [
      ...role,
      ...(labelsAndTaintsPatch(node, marks.wanted, marks.bootedWith)
        ? [{ action: "relabel", name, risks, run: relabel }]
        : []),
      ...(isMarked(node) ? [{ action: "uncordon", name, run: () => unmark(api, node) }] : []),
    ];
  });
}

export async function syncNodes(
  { driver, run, agreed }: { driver: Driver; run: Run; agreed: Plan },
  api: KubeApi,
  resolved: Resolved,
  machines: Live[],
) {
  const steps = await retry(quietly(run), apiRetrySeconds, () => nodeSteps(api, driver, resolved, machines));
  requireListed(agreed, steps.map(asPlanned));
  await runSteps(steps, run);
}

/** Those of the resources to delete that have pods to move. */
export const toDrain = (driver: Driver, toDelete: readonly Live[]): Live[] =>
  toDelete.filter((live) => driver.nodesOn(live)?.running);
