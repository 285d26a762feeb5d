import { FEW, ignoring, type KubeApi } from "../kube/api.ts";
import { evict } from "../kube/drain.ts";
import { isControlPlaneNode, type Node, nodePath, whyNotReady } from "../kube/nodes.ts";
import { groupBy } from "../util/collections.ts";
import { gather } from "../util/concurrency.ts";
import { isolate } from "./isolate.ts";
import { marksOf, marksPatch } from "./marks.ts";
import { type Drain, leavesNoWorker, nextStep, type Situation, type Step } from "./next-step.ts";
import { counts } from "./pace.ts";
import { nameOf, type Pod } from "./pod.ts";
import type { RolloutSpec } from "./rollout.ts";
import { BUDGET_FIX, type Wait } from "./stall.ts";
import type { View } from "./view.ts";
import { type Workload, workloadsOf } from "./workloads.ts";

/** A pod that lands on a node this long after its cordon does not heed cordons. */
const LATE_MS = 5000;
/** Such a pod comes back for as long as the node is there, so it gets only so many chances to go elsewhere. */
const RETURNS = 2;

interface Tracked extends Drain {
  since: number;
  /** By owner. */
  returns: Map<string | undefined, number>;
}

/** What one process remembers of a roll between its looks at the cluster, and the writes that follow from each. */
export class Roll {
  /** By name. */
  readonly drains = new Map<string, Tracked>();
  readonly emptied = new Set<string>();
  workloads: ReadonlyMap<string, Workload> = new Map();
  private readonly refusals = new Map<string, number>();
  /** Pods that will end with their node. */
  private readonly abandoned = new Set<string>();

  constructor(
    private readonly api: KubeApi,
    private readonly spec: RolloutSpec,
    private readonly isLeaving: (node: Node) => boolean,
    private readonly notice: (message: string) => void,
  ) {}

  add(node: Node, now: number, how: Pick<Drain, "noRoom" | "asOne">): void {
    const moving = marksOf(node).moving ?? {};
    this.drains.set(node.metadata.name, { ...how, node, moving, pods: [], since: now, returns: new Map() });
  }

  finish(name: string): void {
    this.drains.delete(name);
    this.emptied.add(name);
  }

  decide(seen: View): Step & Situation {
    const { now, nodes } = seen;
    const { drains, emptied, abandoned } = this;
    const alive = new Set(nodes.flatMap((node) => (whyNotReady(node) ? [] : node.metadata.name)));
    // Only a kubelet can confirm that a pod has ended.
    const isStuck = ({ isEnding, node }: Pod) => isEnding && !alive.has(node ?? "");
    // A StatefulSet creates no replacement pod while such a pod is there, so it still counts against its workload.
    const view = { ...seen, pods: seen.pods.filter((pod) => !isStuck(pod) || pod.owner?.startsWith("StatefulSet ")) };
    const others = nodes.filter(({ metadata }) => !drains.has(metadata.name) && !emptied.has(metadata.name));
    const byFate = groupBy(others, (node) => this.isLeaving(node));
    const staying = byFate.get(false) ?? [];
    const promised = [
      ...nodes.map((node) => marksOf(node).moving ?? {}),
      ...[...drains.values()].map(({ moving }) => moving),
    ];
    this.workloads = workloadsOf(view, this.workloads, new Set(staying.map(({ metadata }) => metadata.name)), promised);

    const byName = new Map(nodes.map((node) => [node.metadata.name, node]));
    const movable = view.pods.filter(
      (pod) => pod.role !== "resident" && drains.has(pod.node ?? "") && !isStuck(pod) && !abandoned.has(nameOf(pod)),
    );
    const podsOn = groupBy(movable, ({ node }) => node);
    for (const [name, drain] of drains) {
      const isKept = (pod: Pod) => isLate(pod, drain, now) && (drain.returns.get(pod.owner) ?? 0) >= RETURNS;
      drain.node = byName.get(name) ?? { metadata: { name } };
      drain.pods = byName.has(name) ? (podsOn.get(name) ?? []).filter((pod) => pod.isEnding || !isKept(pod)) : [];
      drain.emptySince = drain.pods.length > 0 ? undefined : (drain.emptySince ?? now);
    }
    for (const { key, target, pods } of this.workloads.values()) {
      for (const { node } of pods) {
        const moving = drains.get(node ?? "")?.moving;
        if (moving) moving[key] ??= [target, pods.filter((pod) => pod.node === node).length];
      }
    }

    const situation: Situation = {
      ...{ view, spec: this.spec, workloads: this.workloads, drains: [...drains.values()], staying },
      waiting: byFate.get(true) ?? [],
      emptied: nodes.filter(({ metadata }) => emptied.has(metadata.name)),
      refusedAt: (pod) => this.refusals.get(nameOf(pod)) ?? 0,
    };
    return { ...situation, ...nextStep(situation) };
  }

  /** Gives undefined if someone else changed a node first. Else: how many pods went, and which the API held back. */
  async carryOut(step: Step & Situation): Promise<{ moved: number; refused: Wait[] } | undefined> {
    const patches = step.marks.flatMap(([node, marks]) => {
      const patch = marksPatch(node, marks);
      return patch ? { node, patch } : [];
    });
    const send = ({ node, patch }: (typeof patches)[number]) =>
      this.api
        .send("PATCH", nodePath(node), patch)
        .then(() => true, ignoring(404))
        .then(() => true, ignoring(409));
    if ((await gather(patches, send, FEW)).length < patches.length) return undefined;

    const noWorkerStays =
      leavesNoWorker([...step.staying, ...step.waiting], this.spec) &&
      !step.drains.every(({ node }) => isControlPlaneNode(node));
    let moved = 0;
    const refused = await gather(
      step.evictions,
      async ({ pods, isolates }) => {
        for (const pod of pods) {
          const refusal = await this.move(pod, step.view.now, isolates && counts(pod), noWorkerStays);
          if (refusal) return refusal;
          moved++;
        }
        return undefined;
      },
      FEW,
    );
    return { moved, refused };
  }

  private async move(
    pod: Pod,
    now: number,
    isolates: boolean | undefined,
    noWorkerStays: boolean,
  ): Promise<Wait | undefined> {
    const drain = this.drains.get(pod.node ?? "") as Tracked;
    if (isolates) {
      await isolate(this.api, pod, pod.owner?.split("/")[1] ?? "");
      pod.isIsolated = true;
      return undefined;
    }
    const refusal = await evict(this.api, pod);
    const isBudget = refusal?.status === 429;
    if (isBudget && noWorkerStays && pod.namespace === "kube-system") {
      // With no worker, the budgets of the cluster's own add-ons can never be met.
      this.abandoned.add(nameOf(pod));
    } else if (refusal) {
      this.refusals.set(nameOf(pod), now);
      return {
        reason: `pod ${nameOf(pod)} stays: ${refusal.message}`,
        fix: isBudget ? BUDGET_FIX : "deal with that cause",
      };
    }
    [pod.isEnding, drain.hasEvicted] = [true, true];
    if (isLate(pod, drain, now)) drain.returns.set(pod.owner, (drain.returns.get(pod.owner) ?? 0) + 1);
    if (pod.role === "bare") this.notice(`No controller will start the pod ${nameOf(pod)} of ${pod.node} again.`);
    return undefined;
  }
}

const isLate = (pod: Pod, { since }: Tracked, now: number) => (pod.scheduledAt ?? now) > since + LATE_MS;
