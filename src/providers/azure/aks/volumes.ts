import type { V1ObjectMeta, V1Pod } from "@kubernetes/client-node";
import type { Step, Volumes } from "../../../core/driver.ts";
import type { Live } from "../../../core/engine/observe.ts";
import { ignoring, KubeError, kubeApi } from "../../../core/kube/api.ts";
import { cordon } from "../../../core/kube/drain.ts";
import { list } from "../../../core/kube/list.ts";
import { listNodes } from "../../../core/kube/nodes.ts";
import { listOf } from "../../../core/spec/words.ts";
import { caught, failure, SlipwayError } from "../../../core/util/error.ts";
import type { Work } from "../../../core/util/events.ts";
import { NotYet, retry, waitUntil } from "../../../core/util/wait.ts";
import { carryOut } from "../client/arm.ts";
import type { Azure } from "../client/azure.ts";
import { AzureError, azureRetrySeconds, unlessStatus } from "../client/errors.ts";
import { clusterAddress, runningCluster, whenIdle } from "../kinds/cluster.ts";
import { idKey } from "../kinds/kind.ts";
import { addedTo, type Member, movableTypeOf } from "../kinds/node-group.ts";
import { resourceGroup } from "../kinds/resource-group.ts";
import {
  deleteKept,
  hasVolumesGroup,
  isAttached,
  isFrom,
  isInUse,
  move,
  type Owner,
  prepareToKeep,
  readVolumesGroup,
  volumesGroupOf,
} from "../kinds/volumes-group.ts";
import { aksAccess } from "./access.ts";

/** Kubernetes gives a node six minutes to unmount a volume before it detaches it by force. */
const DETACH_SECONDS = 600;

const attachedIn = async (azure: Azure, nodeGroup: string) =>
  (await addedTo(azure, nodeGroup)).lasting.filter(isAttached).map(({ name }) => name);

async function stop(azure: Azure, work: Work): Promise<void> {
  work.progress("stopping the cluster, to detach its disks");
  await carryOut(azure, "POST", clusterAddress(azure, "/stop"), {}, work);
  await whenIdle(azure, work, { poolsToo: true });
}

/** Ends the pods that have claims, and leaves their successors no node. `apply` lifts the cordons. */
async function endPods(azure: Azure, observed: readonly Live[], nodeGroup: string, work: Work): Promise<void> {
  const api = kubeApi(await aksAccess(azure, observed), work.signal);
  await waitUntil(work, DETACH_SECONDS, async () => {
    const attached = await attachedIn(azure, nodeGroup);
    if (attached.length === 0) return true;
    const users = await list<V1Pod, V1ObjectMeta>(api, "/api/v1/pods", {
      keep: ({ metadata, spec }) =>
        spec?.nodeName && spec.volumes?.some((each) => each.persistentVolumeClaim) ? metadata : undefined,
    });
    const nodes = await listNodes(api);
    if (users.length === 0 && !nodes.some(({ status }) => status?.volumesAttached?.length))
      throw new KubeError("no pod uses them");
    // Each time anew, since an autoscaler answers with more nodes.
    for (const node of nodes) if (!node.spec?.unschedulable) await cordon(api, node);
    for (const { namespace, name } of users)
      await api.send("DELETE", `/api/v1/namespaces/${namespace}/pods/${name}`).catch(ignoring(404));
    return new NotYet(`waiting for ${attached.join(", ")} to be detached`);
  });
}

/**
 * Only a detached disk can be moved. Stopping the cluster detaches them all, and needs no Kubernetes API. But AKS
 * refuses to stop one with node auto-provisioning, or with a webhook that matches everything.
 */
async function detachDisks(azure: Azure, observed: readonly Live[], nodeGroup: string, work: Work): Promise<void> {
  const refusal = await retry(work, azureRetrySeconds, async () => {
    await whenIdle(azure, work, { poolsToo: true });
    if ((await attachedIn(azure, nodeGroup)).length > 0) await stop(azure, work);
  }).catch(caught(AzureError));
  if (!refusal) return;
  const error = await endPods(azure, observed, nodeGroup, work).catch(caught(SlipwayError));
  if (!error) return;
  const disks = (await attachedIn(azure, nodeGroup)).join(", ");
  throw failure({
    rule: "volumes-at-risk",
    message: `the cluster was not deleted, since ${disks} cannot be moved while attached. AKS does not stop it: ${refusal.reply}. Nor could Kubernetes detach them: ${error.message}`,
    fix: "remove what AKS objects to, or detach the disks by scaling the workloads that use them to zero, and run the same command again; only `slipway destroy --delete-volumes` loses them",
  });
}

const namesOf = (members: Member[]) =>
  listOf(
    members.map(({ name }) => name),
    "and",
  );

const asVolume = (member: Member) => ({ kind: movableTypeOf(member)?.kind ?? member.type, name: member.name });

const notDeleted = (why: string, fix: string) =>
  failure({ rule: "volumes-at-risk", message: `the cluster was not deleted, since ${why}`, fix });

const OR_LOSE = "and run the same command again; or run `slipway destroy --delete-volumes` to lose them";

function whyUnmovable(member: Member): string | undefined {
  if (!movableTypeOf(member)) return `is of the type ${member.type}, which Slipway does not move`;
  if (member.properties.incremental) return "is an incremental snapshot, which Azure cannot move";
  return isInUse(member) && !isAttached(member) ? "is an address in use, by a Service or otherwise" : undefined;
}

function refuseUnmovable(members: Member[], nodeGroup: string): void {
  const reasons = members.filter(whyUnmovable).map((each) => `${each.name} ${whyUnmovable(each)}`);
  if (reasons.length === 0) return;
  throw notDeleted(
    `what is in the group ${nodeGroup} would go with it: ${reasons.join("; ")}`,
    `free an address by deleting its Service, move or copy the others to another group, ${OR_LOSE}`,
  );
}

/** Fails if something that the plan did not name would go with the cluster. */
function refuseNewcomers(going: Member[], named: readonly { id: string }[], nodeGroup: string): void {
  const ids = new Set(named.map(({ id }) => idKey(id)));
  const newcomers = going.filter(({ id }) => !ids.has(idKey(id)));
  if (newcomers.length === 0) return;
  throw notDeleted(
    `${namesOf(newcomers)} came into the group ${nodeGroup} after the plan was made`,
    "run the same command again, for a plan that names them",
  );
}

/** Returns only once the node resource group holds nothing that should last. */
async function keep(azure: Azure, observed: readonly Live[], nodeGroup: string, owner: Owner, work: Work) {
  const look = async () => {
    const { lasting, disposable } = await addedTo(azure, nodeGroup);
    refuseUnmovable(lasting, nodeGroup);
    refuseNewcomers(disposable, observed, nodeGroup);
    return lasting;
  };
  if ((await look()).length === 0) return;
  const error = await retry(work, azureRetrySeconds, async () => {
    // Before the stop too, so that a caller who may not do this leaves the cluster running.
    await prepareToKeep(azure, await look(), owner);
    await detachDisks(azure, observed, nodeGroup, work);
    const members = await look();
    await prepareToKeep(azure, members, owner);
    await move(azure, members, nodeGroup, volumesGroupOf(azure), work);
  }).catch(caught(AzureError));
  const left = await look();
  if (left.length === 0) return;
  throw notDeleted(
    `${namesOf(left)} would go with it, and could not be moved${error ? `; ${error.message}` : ""}`,
    `deal with that cause or move them out of the group ${nodeGroup} with \`az resource move\`, ${OR_LOSE}`,
  );
}

/** What is in the node resource group, and the step that has to come before the cluster is deleted. */
async function inNodeGroup(
  azure: Azure,
  observed: readonly Live[],
  nodeGroup: string,
  owner: Owner,
  fate: "keep" | "delete",
): Promise<Pick<Volumes, "all" | "before">> {
  const added = await addedTo(azure, nodeGroup).catch(caught(AzureError));
  if (added instanceof AzureError) {
    unlessStatus(403)(added);
    if (fate === "delete")
      return {
        all: [{ kind: resourceGroup.name, name: `${nodeGroup} and all that it holds, which cannot be listed` }],
      };
    throw notDeleted(
      `volumes in the group ${nodeGroup} would go with it, and cannot be listed; ${added.message}`,
      "ask for Contributor on that group, or have someone who has it run the same command",
    );
  }
  const { lasting } = added;
  const all = lasting.map(asVolume);
  if (fate === "delete") {
    const run = async () =>
      refuseNewcomers(Object.values(await addedTo(azure, nodeGroup)).flat(), [...observed, ...lasting], nodeGroup);
    return { all, before: [{ action: "check", name: `that nothing new is in the resource group ${nodeGroup}`, run }] };
  }
  refuseUnmovable(lasting, nodeGroup);
  // Also if there are none now: a claim may get its disk while the user is asked.
  const step: Step = {
    action: "keep",
    name: `${lasting.length > 0 ? namesOf(lasting) : "any volumes"} in the resource group ${volumesGroupOf(azure)}`,
    // Disks are detached by stopping what uses them.
    risks: ["disruption"],
    run: (work) => keep(azure, observed, nodeGroup, owner, work),
  };
  return { all, before: [step] };
}

/** Those in the node resource group, and those that an earlier destroy of this cluster has moved. */
export async function volumesOf(
  azure: Azure,
  observed: readonly Live[],
  fate: "keep" | "delete",
  id?: string,
): Promise<Volumes> {
  const running = runningCluster(observed)?.outputs;
  const owner = { id, uid: running?.uid };
  const group = (await readVolumesGroup(azure, owner)) ?? { kept: [], holdsNoMore: false };
  const { all = [], before } = running
    ? await inNodeGroup(azure, observed, running.nodeResourceGroup, owner, fate)
    : {};
  const emptied =
    fate === "delete" && group.holdsNoMore ? [{ kind: resourceGroup.name, name: volumesGroupOf(azure) }] : [];
  const moved = [...group.kept.map(asVolume), ...emptied];
  const deletion: Step = {
    action: "delete",
    name: `what was kept in the resource group ${volumesGroupOf(azure)}`,
    risks: ["deletion"],
    run: (work) => retry(work, azureRetrySeconds, () => deleteKept(azure, group, work)),
  };
  return {
    all: [...all, ...moved],
    keptIn: `the resource group ${volumesGroupOf(azure)}`,
    before,
    after: fate === "delete" && moved.length > 0 ? [deletion] : [],
  };
}

/** A claim knows its volume by an id that has the group in it, so what an interrupted destroy moved has to come back. */
export async function returnVolumes(azure: Azure, observed: readonly Live[]): Promise<Step[]> {
  const running = runningCluster(observed)?.outputs;
  if (!running || !(await hasVolumesGroup(azure))) return [];
  const { nodeResourceGroup: nodeGroup, uid } = running;
  const away = async (work?: Work) =>
    (await readVolumesGroup(azure, { uid }, work))?.kept.filter((each) => isFrom(each, { uid })) ?? [];
  const members = await away();
  if (members.length === 0) return [];
  const run = (work: Work) =>
    retry(work, azureRetrySeconds, async () => move(azure, await away(work), volumesGroupOf(azure), nodeGroup, work));
  return [{ action: "move", name: `${namesOf(members)} back to the resource group ${nodeGroup}`, run }];
}
