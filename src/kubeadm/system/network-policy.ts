import { ignoring, type KubeApi } from "../../core/kube/api.ts";
import { list } from "../../core/kube/list.ts";
import { listNodes } from "../../core/kube/nodes.ts";
import type { KubeObject } from "../../core/kube/objects.ts";
import { listOf } from "../../core/spec/words.ts";
import type { Finding } from "../../core/util/error.ts";
import { ENFORCER, LACKS_LABEL, OWN_LABEL } from "../bootstrap/enforcer.ts";

const ENFORCERS = /cilium|calico|canal|kube-router|antrea|kube-ovn|weave|network-polic/;

/** Whether the cluster has our enforcer, and whether it has one that the user installed. */
export async function enforcersIn(api: KubeApi) {
  const all = await list(api, "/apis/apps/v1/daemonsets", { keep: ({ metadata }: KubeObject) => metadata });
  const found = all.filter(({ name }) => ENFORCERS.test(name));
  const ours = found.some(({ labels }) => labels?.[OWN_LABEL]);
  return { ours, theirs: found.length > Number(ours) };
}

const NO_IMAGE = "use the upstream source, or a mirror that `slipway mirror` has filled again";

const LACKS: Record<string, [why: string, fix: string]> = {
  image: [`had no image of ${ENFORCER} from the source`, `${NO_IMAGE}, and replace them with \`slipway roll POOL\``],
  nfqueue: [
    "run on a kernel without nfqueue",
    "use a kernel with CONFIG_NFT_QUEUE (on WSL2, try `wsl --update`), and replace them with `slipway roll POOL`",
  ],
};

const MOST_NAMED = 5;

/** Warns of policies that have no effect. With the source `packages`, no edit of `network.policy` would help. */
export async function unenforcedPolicies(api: KubeApi, source: string): Promise<Finding[]> {
  const path = "/apis/networking.k8s.io/v1/networkpolicies?limit=1";
  const [policy] = (await api.get<{ items: KubeObject[] }>(path).catch(ignoring(404)))?.items ?? [];
  if (!policy) return [];
  const [{ ours, theirs }, nodes] = await Promise.all([enforcersIn(api), listNodes(api)]);
  const warning = (why: string, fix: string, evidence?: string[]): Finding => ({
    rule: "network-policy-unenforced",
    severity: "warning",
    path: "network.policy",
    message: `NetworkPolicies such as ${policy.metadata.namespace}/${policy.metadata.name} are not enforced${why}`,
    evidence,
    fix,
  });
  if (theirs) return [];
  if (source === "packages") return [warning(`: the packages source has no ${ENFORCER}`, `to try them, ${NO_IMAGE}`)];
  if (!ours) return [warning(" in this cluster", "add `network: { policy: true }`, and run `slipway apply`")];
  return Object.entries(LACKS).flatMap(([lack, [why, fix]]) => {
    const names = nodes.flatMap(({ metadata }) => (metadata.labels?.[LACKS_LABEL] === lack ? metadata.name : []));
    return names.length > 0 ? warning(` on nodes that ${why}`, fix, [listOf(names.slice(0, MOST_NAMED), "and")]) : [];
  });
}
