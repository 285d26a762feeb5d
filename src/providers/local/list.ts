import { type Live, liveOf, observe } from "../../core/engine/observe.ts";
import { CLUSTER_TAG } from "../../core/engine/tags.ts";
import { KubeError, kubeApi } from "../../core/kube/api.ts";
import { listNodes, whyNotReady } from "../../core/kube/nodes.ts";
import type { Listed } from "../../core/target.ts";
import { gather } from "../../core/util/concurrency.ts";
import { caught } from "../../core/util/error.ts";
import type { Run } from "../../core/util/events.ts";
import { localAccess } from "./access.ts";
import { containersIn } from "./containers.ts";
import { LOCAL_KINDS } from "./kinds/index.ts";
import { node } from "./kinds/node.ts";
import { isUp, placeOf, recordedFacts } from "./observed.ts";
import { type Runtime, usableRuntimes } from "./runtime/runtime.ts";

/** One may still have only its network, and `network prune` takes that of one that is stopped. */
function namesIn(runtime: Runtime): Promise<string[]> {
  const format = runtime.program === "podman" ? undefined : `{{.Label "${CLUSTER_TAG}"}}`;
  return gather(["network", "volume"], async (type) => {
    const listing = [type, "ls", "--filter", `label=${CLUSTER_TAG}`, "--format"];
    if (format) return (await runtime.run([...listing, format])).split("\n").filter(Boolean);
    const all = JSON.parse((await runtime.run([...listing, "json"])) || "[]");
    return all.map(({ labels, Labels = labels }: Record<string, Record<string, string>>) => Labels?.[CLUSTER_TAG]);
  });
}

async function stateOf(runtime: Runtime, observed: readonly Live[], { signal }: Run): Promise<Listed["state"]> {
  const nodes = liveOf(observed, node);
  if (nodes.length === 0) return "incomplete";
  if (!nodes.some(isUp)) return "stopped";
  const registered = await localAccess(runtime, observed)
    .then((access) => listNodes(kubeApi(access, signal)))
    .catch(caught(KubeError));
  if (registered instanceof KubeError) return "unreachable";
  const isReady = ({ name }: Live) => !whyNotReady(registered.find(({ metadata }) => metadata.name === name));
  const isWhole = registered.length === nodes.length && nodes.every(isReady);
  return isWhole && containersIn(observed).every(({ props }) => props.state === "running") ? "ready" : "degraded";
}

/** Those of every runtime that works. Kept claims are no cluster. */
export async function listLocal(run: Run): Promise<Listed[]> {
  const runtimes = await gather(await usableRuntimes(""), async (runtime) =>
    [...new Set(await namesIn(runtime))].map((cluster) => ({ ...runtime, cluster })),
  );
  return gather(runtimes, async (runtime) => {
    const observed = await observe({ client: runtime, kinds: LOCAL_KINDS });
    if (observed.length === 0) return undefined;
    const version = recordedFacts(observed)?.version.slice(1);
    return { name: runtime.cluster, state: await stateOf(runtime, observed, run), version, place: placeOf(runtime) };
  });
}
