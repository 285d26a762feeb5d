import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { type Access, kubeApi } from "../../../core/kube/api.ts";
import { probeCoreDns } from "../../../core/kube/pods.ts";
import { complaintOf, listProvisioning } from "../../../core/kube/provisioned.ts";
import { despiteApiFailures } from "../../../core/kube/reach.ts";
import { type Run, task } from "../../../core/util/events.ts";
import { NotYet } from "../../../core/util/wait.ts";
import { awaitAws } from "../client/waiting.ts";
import { addon } from "../kinds/eks/addon.ts";
import { NODE_POOLS } from "../kinds/eks/auto-mode.ts";
import { cluster } from "../kinds/eks/cluster.ts";
import { ON_FARGATE } from "./compute.ts";

const MINUTES = 10;

/** Auto Mode has no node until a pod needs one, and a probe would buy one. So it is ready when its NodePools are. */
export async function awaitCompute(access: Access, built: readonly Live[], run: Run): Promise<void> {
  const api = kubeApi(access, run.signal);
  const wait = (title: string, probe: () => Promise<true | NotYet>) =>
    task(run, { id: title, title }, (work) => awaitAws(work, MINUTES, probe));

  async function nodePoolsReady() {
    const builtIn = (await listProvisioning(api, "nodepools")).filter(({ metadata }) =>
      NODE_POOLS.includes(metadata.name),
    );
    const [complaint] = builtIn.flatMap((pool) => complaintOf(pool, "Ready") ?? []);
    return complaint
      ? new NotYet(`a NodePool is not ready: ${complaint}`, "see `kubectl describe nodeclass default`")
      : true;
  }
  if (liveOf(built, cluster)[0]?.props.autoMode)
    await wait("Auto Mode's NodePools", despiteApiFailures(nodePoolsReady));

  const dns = liveOf(built, addon).find(({ name }) => name === "coredns");
  if (dns?.props.configuration?.computeType === ON_FARGATE.computeType)
    await wait("CoreDNS on Fargate", probeCoreDns(api));
}
