import { awaitProbes } from "../../core/doctor/probes/await.ts";
import type { Live } from "../../core/engine/observe.ts";
import { type Access, kubeApi } from "../../core/kube/api.ts";
import { type Node, POOL_LABEL, sharedNodeList, whyNotReady } from "../../core/kube/nodes.ts";
import { despiteApiFailures } from "../../core/kube/reach.ts";
import { taskGroup } from "../../core/util/concurrency.ts";
import { type Run, task, type Work } from "../../core/util/events.ts";
import { NotYet } from "../../core/util/wait.ts";
import type { Aws } from "./client/aws.ts";
import { awaitAws } from "./client/waiting.ts";
import { groupName } from "./graph/facts.ts";
import { type Group, groupsIn, runsOn } from "./groups.ts";
import { describeScalingGroup, launchFailure, outputsOf } from "./kinds/autoscaling/machines.ts";

/** Windows takes most of this. */
const JOIN_MINUTES = 20;
const DNS_MINUTES = 5;

/** Sees each group Ready at its size, and DNS up. The first that fails ends the wait. */
export async function awaitGroups(
  aws: Aws,
  access: Access,
  built: readonly Live[],
  outer: Run,
  whyUnfinished?: (node: Node, group: Group) => string | undefined,
): Promise<void> {
  const { signal, all } = taskGroup(outer.signal);
  const run = { ...outer, signal };
  const api = kubeApi(access, signal);
  const nodes = sharedNodeList(api);
  // A label also fits the nodes of the pool's former machines, which a restored cluster still calls Ready.
  const membersOf = async ({ name }: Group, instanceIds: string[]) =>
    (await nodes()).filter((node) => {
      const pool = node.metadata.labels?.[POOL_LABEL];
      return pool && !node.spec?.providerID ? groupName(aws.cluster, pool) === name : runsOn(node, instanceIds);
    });

  const members = await all(
    groupsIn(built).map((group) =>
      task(run, { id: `nodes ${group.name}`, title: `nodes of ${group.name}` }, (work) =>
        awaitNodes(
          aws,
          group,
          (instanceIds) => membersOf(group, instanceIds),
          (node) => whyNotReady(node) ?? whyUnfinished?.(node, group),
          work,
        ),
      ),
    ),
  );
  const awaited = new Set(members.flat().map(({ metadata }) => metadata.name));
  if (awaited.size === 0) return;

  await awaitProbes(access, run, DNS_MINUTES * 60, ({ metadata }) => awaited.has(metadata.name));
}

/** Returns the group's nodes. */
function awaitNodes(
  aws: Aws,
  { outputs }: Group,
  members: (instanceIds: string[]) => Promise<Node[]>,
  whyNot: (node: Node) => string | undefined,
  work: Work,
): Promise<Node[]> {
  const probe = async () => {
    const group = await describeScalingGroup(aws, outputs.scalingGroup);
    const { instanceIds } = outputsOf(group);
    const nodes = await members(instanceIds);
    const size = group?.DesiredCapacity ?? 0;
    const ready = nodes.filter((node) => !whyNot(node)).length;
    if (ready >= size) return size > 0 ? nodes : [];

    const waiting = (why: string) => new NotYet(`${ready} of ${size} nodes are Ready; ${why}`);
    if (instanceIds.length < size) {
      return waiting((await launchFailure(aws, outputs.scalingGroup)) ?? "Auto Scaling is launching machines");
    }
    const unwell = nodes.find(whyNot);
    if (unwell) return waiting(`${unwell.metadata.name}: ${whyNot(unwell)}`);
    const silent = instanceIds.find((id) => !nodes.some((node) => runsOn(node, [id])));
    return waiting(
      `${silent} has not joined; \`aws ec2 get-console-output --region ${aws.region} --latest --instance-id ${silent}\` shows its boot`,
    );
  };
  return awaitAws(work, JOIN_MINUTES, despiteApiFailures(probe));
}
