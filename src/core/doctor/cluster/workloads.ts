import type { V1Secret } from "@kubernetes/client-node";
import { ADDON_MARK, ADDON_RECORDS, HELM_RELEASE_MARK } from "../../addons/records.ts";
import { ignoring, isForbidden } from "../../kube/api.ts";
import { isSelfContained } from "../../kube/provisioned.ts";
import { COREDNS, type Diagnosis, type Evidence, KUBE_PROXY, type Problem, reinstalling } from "../diagnosis.ts";
import { named, troubleOf, type Workload, workloadsIn, workloadsOf } from "../workloads.ts";

const releaseOf = ({ marks }: Workload) => marks[HELM_RELEASE_MARK];

/** Tells the cluster's workloads from the user's. Those of a chart have only Helm's mark, so the records are asked. */
async function addonTest({ list }: Evidence, workloads: Workload[]): Promise<(workload: Workload) => boolean> {
  const isMarked = ({ namespace, marks }: Workload) => namespace.startsWith("kube-") || ADDON_MARK in marks;
  const records = workloads.some((each) => releaseOf(each) && !isMarked(each))
    ? ((await list<V1Secret>(ADDON_RECORDS).catch(ignoring(403))) ?? [])
    : [];
  const addons = records.flatMap(({ metadata }) => metadata?.labels?.[ADDON_MARK] ?? []);
  return (workload) => isMarked(workload) || addons.includes(releaseOf(workload) ?? "");
}

/** These have diagnoses of their own. */
const isCore = ({ part }: Workload) => part === COREDNS || part === KUBE_PROXY;

/** Each costs a request or two, and a cluster's own workloads may be many. */
const MOST = 10;

async function troublesOf(evidence: Evidence, whose: "add-ons" | "user"): Promise<Problem[]> {
  // With no node at all nothing can run, and the pools may be meant to be empty.
  if ((await evidence.nodes().catch(ignoring(403)))?.length === 0) return [];
  // Who may not see the whole cluster still learns of their own namespace.
  const inOwnNamespace = (error: unknown) =>
    whose === "user" && evidence.namespace && isForbidden(error)
      ? workloadsIn(evidence, evidence.namespace)
      : Promise.reject(error);
  const short = (await workloadsOf(evidence).catch(inOwnNamespace))
    .map((each) => ({ ...each, wanted: Math.max(each.wanted, each.ready + each.unavailable) }))
    .filter((each) => each.ready < each.wanted && !isCore(each));
  const isAddon = await addonTest(evidence, short);
  const picked = short.filter((each) => isAddon(each) === (whose === "add-ons"));
  const troubles = picked.slice(0, MOST).map(async (workload) => {
    const trouble = await troubleOf(evidence, workload);
    return trouble ? named(`${workload.kind} ${workload.namespace}/${workload.name}`, trouble) : [];
  });
  return (await Promise.all(troubles)).flat();
}

/** What CoreDNS says before it exits on its configuration. */
const BAD_SETTINGS: [sign: RegExp, message: string, fix: string][] = [
  [
    /Loop .* detected/,
    "CoreDNS exits because it forwards questions to itself",
    "the Corefile's `forward`, or the nodes' resolv.conf that the kubelet's resolvConf names, has a loopback address or CoreDNS's own: name a real resolver, and restart the pods",
  ],
  [
    /Corefile:\d+|^plugin\/\w+: /,
    "CoreDNS exits on its Corefile",
    "correct it with `kubectl -n kube-system edit configmap coredns`, and restart the pods",
  ],
];

export const dnsDown: Diagnosis = {
  id: "dns-down",
  link: "services",
  description: "CoreDNS is missing, scaled to zero, cannot be placed or crashes, as on a bad Corefile",
  async look(evidence): Promise<Problem[]> {
    if ((await evidence.nodes()).every(isSelfContained)) return [];
    const dns = (await workloadsOf(evidence)).find(({ part }) => part === COREDNS);
    if (!dns) {
      // Others' clusters may have another DNS, which the probes then test.
      if (evidence.namespace || evidence.observed.length === 0) return [];
      const fix = reinstalling(evidence, "coredns");
      return [
        { message: "there is no Deployment kube-system/coredns", fix, breaks: ["dns"], follows: ["a control plane"] },
      ];
    }
    if (dns.wanted === 0) {
      const fix = "run `kubectl -n kube-system scale deployment coredns --replicas 2`";
      return [{ message: "CoreDNS is scaled to zero", fix, breaks: ["dns"], lasting: true }];
    }
    const trouble = await troubleOf(evidence, dns);
    // One replica is enough, unless the next is about to go the same way.
    if (!trouble || (dns.ready > 0 && trouble.starting)) return [];
    const problem: Problem = { ...named("CoreDNS", trouble), breaks: [dns.part, "dns"] };
    const [, message, fix] = BAD_SETTINGS.find(([sign]) => trouble.evidence?.some((line) => sign.test(line))) ?? [];
    if (message && fix) return [{ ...problem, message, fix, starting: false, lasting: true, follows: [] }];
    return [dns.ready > 0 ? { ...problem, severity: "warning" } : problem];
  },
};

export const addonDown: Diagnosis = {
  id: "addon-down",
  link: "add-ons",
  description: "An add-on or a system workload crashes, cannot pull its image or cannot be placed",
  look: (evidence) => troublesOf(evidence, "add-ons"),
};

export const workloadDown: Diagnosis = {
  id: "workload-down",
  link: "workloads",
  description: "One of your own workloads crashes, cannot pull its image or cannot be placed (a warning)",
  look: async (evidence) =>
    (await troublesOf(evidence, "user"))
      .filter(({ starting, complained }) => !starting || complained)
      .map((problem) => ({ ...problem, severity: "warning" })),
};
