import { randomBytes } from "node:crypto";
import type { V1Job, V1ObjectMeta, V1Pod, V1Service } from "@kubernetes/client-node";
import { KubeError, kubeApi, unlessApiFails } from "../../kube/api.ts";
import { isControlPlaneNode } from "../../kube/nodes.ts";
import { PROBE_LABEL } from "../../kube/pods.ts";
import { remembered } from "../../util/collections.ts";
import { together } from "../../util/concurrency.ts";
import { caught, failure } from "../../util/error.ts";
import { cleaningUp } from "../../util/scope.ts";
import type { Evidence } from "../diagnosis.ts";
import { insideOf } from "../inside.ts";
import { API_CLIENT, whyNoApi } from "./api-client.ts";
import { idleController } from "./controllers.ts";
import { tryCorefile } from "./corefile.ts";
import { follow, stateOf } from "./follow.ts";
import { corefileOf, deploymentOf, localServiceOf, NAMESPACE, ownerOf, podOf, serviceOf } from "./objects.ts";
import { type Answers, interview, type Question, questionsOf } from "./questions.ts";
import { isLinuxMachine, type Site, sitesOf } from "./sites.ts";
import { JOBS, PODS, removeProbes, SERVICES, sweep, thisMaker } from "./sweep.ts";

/** One probe pod, and what came of it. */
export interface Probe extends Site {
  /** As it was last seen. */
  pod: V1Pod;
  /** Its Warning events, if it did not start. */
  complaints: string[];
  /** Absent if it did not start. */
  answers?: Answers;
}

export interface Probing {
  probes: Probe[];
  /** What the API would not make. */
  refusals: { what: "pod" | "Service"; error: KubeError }[];
  /** The addresses that Kubernetes had given the new Service in the end, if a question failed. */
  endpoints?: number;
  /** What CoreDNS said when it exited on the cluster's Corefile. */
  corefileError?: string;
  /** Why a pod on this node did not get through to the API. */
  apiError?: { node: Site["node"]; reason: string };
  /** The kind whose controller took no notice of a new one. */
  idle?: string;
}

async function probe(evidence: Evidence, run: string, sites: Required<Site>[]): Promise<Probing> {
  const api = await evidence.api;
  const refusals: Probing["refusals"] = [];
  async function create<T>(what: "pod" | "Service", path: string, object: T): Promise<T | undefined> {
    const made = await api.send<T>("POST", path, object as object).catch(caught(KubeError));
    if (!(made instanceof KubeError)) return made;
    if (made.status === undefined) throw made;
    refusals.push({ what, error: made });
    return undefined;
  }
  const [first] = sites as [Required<Site>];
  // Without its owner a probe still ends at its deadline, and a later run removes it.
  const job = await api.send<V1Job>("POST", JOBS, ownerOf(run, thisMaker(), first.image)).catch(unlessApiFails);
  const owner: V1ObjectMeta | undefined = job?.metadata;
  const [service, localService] = await together([
    create<V1Service>("Service", SERVICES, serviceOf(run, sites.length, owner)),
    evidence.probing.patient
      ? undefined
      : api.send<V1Service>("POST", SERVICES, localServiceOf(run, sites.length, owner)).catch(unlessApiFails),
  ]);
  const questions = await questionsOf(evidence, sites, service, localService);
  const podFor = (index: number, { node, image }: Required<Site>, corefile: string) =>
    podOf(run, { index, node: node.metadata.name, image, corefile }, owner);

  const starting = sites.map(async (site, index) => {
    const made = await create("pod", PODS, podFor(index, site, corefileOf(questions[index] as Question[])));
    // Such a scheduler may start a machine for each pod.
    const scheduler = made?.spec?.schedulerName ?? "default-scheduler";
    if (scheduler === "default-scheduler") return made && follow(evidence, made);
    refusals.push({ what: "pod", error: new KubeError(`a webhook gives it to the scheduler ${scheduler}`, 403) });
    return undefined;
  });
  const trial = (corefile: string, image = first.image) =>
    api.send<V1Pod>("POST", PODS, podFor(sites.length, { ...first, image }, corefile));
  async function callApi(): Promise<Probing["apiError"]> {
    const site = sites.find(({ node }) => !isControlPlaneNode(node)) ?? first;
    if (!/coredns/.test(site.image)) return undefined;
    const pod = podFor(sites.length + 1, site, API_CLIENT);
    const withToken = { ...pod, spec: { ...pod.spec, automountServiceAccountToken: true } };
    const reason = await whyNoApi(evidence, await api.send<V1Pod>("POST", PODS, withToken));
    return reason ? { node: site.node, reason } : undefined;
  }
  const asking = together(starting).then((started) => {
    const isUp = (index: number) => !!started[index] && !!stateOf(started[index].pod)?.running;
    return together(
      sites.map(async (site, index): Promise<Probe[]> => {
        const seen = started[index];
        const own = (questions[index] as Question[]).filter(({ peer }) => peer === undefined || isUp(peer));
        return seen
          ? [{ ...site, ...seen, answers: isUp(index) ? await interview(evidence, seen.pod, own) : undefined }]
          : [];
      }),
    );
  });
  const [found, corefileError, apiError, idle] = await together([
    asking,
    evidence.probing.patient ? undefined : tryCorefile(evidence, trial).catch(unlessApiFails),
    evidence.probing.patient ? undefined : callApi().catch(unlessApiFails),
    evidence.probing.patient || !owner
      ? undefined
      : idleController(evidence, deploymentOf(run, first.image, owner)).catch(unlessApiFails),
  ]);

  return confirmed(evidence, run, { probes: found.flat(), refusals, corefileError, apiError, idle });
}

/** A probe that a drain has ended meanwhile proves nothing, and neither do questions to it. */
async function confirmed(evidence: Evidence, run: string, probing: Probing): Promise<Probing> {
  const { probes } = probing;
  const failed = probes.some(
    ({ answers }) => answers?.logs || answers?.streams || answers?.replies.some((each) => !each.ok),
  );
  if (!failed) return probing;
  const slices = `/apis/discovery.k8s.io/v1/namespaces/${NAMESPACE}/endpointslices?labelSelector=kubernetes.io/service-name%3D${run}`;
  const [left, endpoints] = await Promise.all([
    evidence.list<V1Pod>(`${PODS}?labelSelector=${PROBE_LABEL}%3D${run}`),
    evidence.list<{ endpoints?: unknown[] }>(slices).catch(unlessApiFails),
  ]);
  const stayed = probes.filter(({ pod }) =>
    left.some(({ metadata }) => metadata?.uid === pod.metadata?.uid && !metadata?.deletionTimestamp),
  );
  for (const { answers } of stayed) {
    if (answers)
      answers.replies = answers.replies.filter(
        ({ peer }) => peer === undefined || stayed.some(({ pod }) => pod.metadata?.name === `${run}-${peer}`),
      );
  }
  return {
    ...probing,
    probes: stayed,
    endpoints: endpoints?.flatMap((slice) => slice.endpoints ?? []).length,
  };
}

const notTested = (message: string, fix: string) => failure({ rule: "could-not-look", message, fix });

/** Starts the probes, questions them and removes them, once for each look. */
export const probingOf = remembered(async (evidence: Evidence): Promise<Probing> => {
  if (evidence.probing.readOnly || !evidence.access) {
    throw notTested(
      "no probe was started, so it is not tested whether new pods start, reach one another, Services and DNS, and give logs and exec",
      "run `slipway doctor` without --read-only",
    );
  }
  // A new pod may mend what is to be found: a network plugin turns forwarding on again.
  const [sites] = await Promise.all([sitesOf(evidence), Promise.allSettled(evidence.running.map(insideOf))]);
  if (sites.length === 0) {
    const nodes = await evidence.nodes();
    // Other nodes that take no probe have findings of their own.
    if (nodes.length === 0 || nodes.some(isLinuxMachine)) return { probes: [], refusals: [] };
    throw notTested(
      "only Linux machines take probes, so it is not tested whether new pods start, and reach one another, Services and DNS",
      "start a pod of your own on these virtual or Windows nodes, and resolve a Service from it",
    );
  }
  const usable = sites.filter((site): site is Required<Site> => !!site.image);
  if (usable.length === 0) {
    throw notTested(
      "the cluster has no CoreDNS or pause image to probe with",
      "name a CoreDNS image with --probe-image",
    );
  }
  const run = `slipway-probe-${randomBytes(4).toString("hex")}`;
  const access = await evidence.access;
  try {
    // Two on a lone node, since not every network lets a pod reach itself through a Service.
    const [probing] = await together([
      probe(evidence, run, usable.length > 1 ? usable : [...usable, ...usable]),
      sweep(await evidence.api),
    ]);
    return probing;
  } finally {
    await cleaningUp(() => removeProbes(kubeApi(access, new AbortController().signal), run)).catch(() => {});
  }
});
