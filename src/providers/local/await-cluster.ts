import { awaitProbes } from "../../core/doctor/probes/await.ts";
import { type Live, liveOf } from "../../core/engine/observe.ts";
import { type Access, type KubeApi, kubeApi } from "../../core/kube/api.ts";
import { hasReported, type Node, nodePath, sharedNodeList, whyNotReady } from "../../core/kube/nodes.ts";
import type { ApiHooks } from "../../core/kube/reach.ts";
import { taskGroup } from "../../core/util/concurrency.ts";
import { failure, messageOf, SlipwayError } from "../../core/util/error.ts";
import { type Run, task, type Work } from "../../core/util/events.ts";
import { NotYet, waitUntil } from "../../core/util/wait.ts";
import { BOOTING, type BootState, refusedSetting } from "../../kubeadm/bootstrap/console.ts";
import { localAccess } from "./access.ts";
import type { ContainerOutputs } from "./kinds/container.ts";
import { node } from "./kinds/node.ts";
import { isControlPlane } from "./observed.ts";
import { bootStateOf, followBoot, lastWordsOf } from "./runtime/node-console.ts";
import type { Runtime } from "./runtime/runtime.ts";

const BOOT_SECONDS = 1200;

type NodeContainer = Live<object, ContainerOutputs>;

/** Follows a node's console to the end of its bootstrap. */
async function awaitBoot(runtime: Runtime, { name, outputs }: NodeContainer, work: Work): Promise<void> {
  // Long ago, and the log may have been rotated since.
  if (Date.now() - outputs.startedAt > BOOT_SECONDS * 1000) return;
  const ended = new AbortController();
  const deadline = setTimeout(() => ended.abort(), BOOT_SECONDS * 1000);
  let state = BOOTING as BootState;
  await followBoot(runtime, { name, ...outputs }, AbortSignal.any([work.signal, ended.signal]), (next) => {
    if (ended.signal.aborted) return;
    state = next;
    if (next.stage !== "working") ended.abort();
    // Steps that are over by the time they are read are not worth a line.
    else setTimeout(() => state === next && !ended.signal.aborted && work.progress(next.step), 20);
  }).catch(() => {});
  clearTimeout(deadline);
  work.signal.throwIfAborted();
  if (state.stage === "done") return;
  const refusal = refusedSetting(state);
  if (refusal) throw failure({ ...refusal, rule: "setting-refused", message: `node ${name} ${refusal.message}` });
  if (state.stage === "failed") throw nodeFailure(runtime, name, `failed while ${state.step}`, state.evidence);
  const words = await lastWordsOf(runtime, name);
  if (!ended.signal.aborted) throw nodeFailure(runtime, name, `stopped while ${state.step}`, words);
  throw nodeFailure(runtime, name, `is still ${state.step} after ${BOOT_SECONDS} s`, words, "timed-out");
}

function nodeFailure({ program }: Runtime, name: string, what: string, evidence: string[], rule = "node-failed") {
  return failure({
    rule,
    message: `node ${name} ${what}`,
    evidence,
    fix: `the node is kept: look inside with \`${program} exec -it ${name} bash\`; \`slipway apply\` tries again`,
  });
}

/**
 * A worker that was made again while the API was down finds the Node of the one before it. That counts as alive for a
 * minute, and nobody may join under its name meanwhile.
 */
async function forgetPredecessor(runtime: Runtime, api: KubeApi, { name, outputs }: NodeContainer, nodes: Node[]) {
  const found = nodes.find(({ metadata }) => metadata.name === name);
  if (!found || hasReported(found, outputs.startedAt)) return;
  const boot = await bootStateOf(runtime, name);
  if (boot.stage !== "working" || !boot.step.startsWith("joining")) return;
  await api.send("DELETE", nodePath(found), { preconditions: { resourceVersion: found.metadata.resourceVersion } });
}

const READY_SECONDS = 240;

/** Sees each node through its boot, to Ready, and then pods at work on them. The first that fails ends the wait. */
export async function awaitLocalCluster(
  runtime: Runtime,
  built: readonly Live[],
  outer: Run,
  hooks: ApiHooks,
): Promise<Access> {
  const { signal, all } = taskGroup(outer.signal);
  const run = { ...outer, signal };

  // The API answers once any control plane has booted. Workers may have booted long before.
  let controlPlaneBooted = () => {};
  const connection = new Promise<void>((resolve, reject) => {
    controlPlaneBooted = resolve;
    run.signal.addEventListener("abort", () => reject(run.signal.reason));
  }).then(async () => {
    const access = await localAccess(runtime, built);
    await hooks.onAccess(access);
    const api = kubeApi(access, run.signal);
    return { access, api, nodes: sharedNodeList(api) };
  });

  // `beforeNodes` may hand images to the nodes, so all of them have to have booted.
  const boots: Promise<void>[] = [];
  let prepared: Promise<void> | undefined;
  async function prepare(access: Access) {
    if (!hooks.beforeNodes) return;
    await Promise.all(boots);
    await hooks.beforeNodes(access);
  }

  async function awaitNode(container: NodeContainer, work: Work) {
    const { name, outputs } = container;
    const boot = awaitBoot(runtime, container, work);
    boots.push(boot);
    // If this fails, the worker only joins later.
    connection
      .then(async ({ api, nodes }) => forgetPredecessor(runtime, api, container, await nodes()))
      .catch(() => {});
    await boot;
    if (isControlPlane(container)) controlPlaneBooted();
    const { access, nodes } = await connection;
    prepared ??= prepare(access);
    await prepared;
    try {
      await waitUntil(work, READY_SECONDS, async () => {
        const find = async () => (await nodes()).find(({ metadata }) => metadata.name === name);
        const reason = await find().then((found) => whyNotReady(found, outputs.startedAt), messageOf);
        return reason ? new NotYet(reason) : true;
      });
    } catch (error) {
      if (!(error instanceof SlipwayError) || work.signal.aborted) throw error;
      throw nodeFailure(runtime, name, error.message, await lastWordsOf(runtime, name), error.code);
    }
  }

  const waits = liveOf(built, node).map((container) =>
    task(run, { id: `node ${container.name}`, title: `node ${container.name}` }, (work) => awaitNode(container, work)),
  );
  await all<unknown>([connection, ...waits]);
  const { access } = await connection;
  await awaitProbes(access, run, READY_SECONDS, ({ metadata }) =>
    liveOf(built, node).some(({ name }) => name === metadata.name),
  );
  return access;
}
