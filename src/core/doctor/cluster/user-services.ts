import type { V1EndpointSlice, V1ServicePort } from "@kubernetes/client-node";
import { groupBy } from "../../util/collections.ts";
import type { Diagnosis, Evidence, Problem } from "../diagnosis.ts";
import { endpointsIn, listensOn, readyIn, type Service, servicesOf, slicesOf } from "../services.ts";
import { type Workload, workloadsOf } from "../workloads.ts";

// Pods that are ready may still get no traffic. Their templates raise a suspicion, and the cluster has to confirm it.

const pairsOf = (labels: Record<string, string>) => Object.entries(labels).map((pair) => pair.join("="));

const mismatches = ({ selector }: Service, { podLabels }: Workload) =>
  Object.keys(selector).filter((key) => podLabels[key] !== selector[key]);

type Fault = Pick<Problem, "message" | "evidence">;

/** Asks the cluster whether it is so. */
type Suspicion = (evidence: Evidence, slices: V1EndpointSlice[]) => Promise<Fault | undefined>;

/** Operators keep Services that select nothing for now, so one counts only beside the workload that it was meant for. */
function ofSelector(service: Service, unserved: Workload[]): Suspicion[] {
  const keys = Object.keys(service.selector).length;
  const meant =
    unserved.find(({ name }) => name === service.name) ??
    unserved.find((each) => service.name.startsWith(each.name) || (keys > 1 && mismatches(service, each).length === 1));
  if (!meant) return [];
  const fault = {
    message: `has no endpoint: its selector fits no pod, and no Service leads to the ${meant.kind} ${meant.name}`,
    evidence: [
      `selector: ${pairsOf(service.selector).join(", ")}`,
      `pods' labels: ${pairsOf(meant.podLabels).join(", ")}`,
    ],
  };
  return [async (_, slices) => (endpointsIn(slices).length === 0 ? fault : undefined)];
}

function ofPort(
  { name = "", port, protocol = "TCP", targetPort = port }: V1ServicePort,
  backends: Workload[],
): Suspicion[] {
  const declared = backends.flatMap(({ ports }) => ports);
  if (declared.some((each) => [each.name, each.containerPort].includes(targetPort))) return [];
  const known = declared.map((each) => (each.name ? `${each.containerPort} (${each.name})` : each.containerPort));
  const faultOf = (why: string) => ({
    message: `leads port ${port} to the targetPort ${targetPort}, ${why}`,
    evidence: [`the ${backends[0]?.kind} ${backends[0]?.name} declares ${known.join(", ") || "no port"}`],
  });
  return [
    async (evidence, slices) => {
      const ready = readyIn(slices)[0]?.targetRef;
      if (!ready) return undefined;
      if (typeof targetPort === "string") {
        const isListed = slices.some(({ ports }) => ports?.some((each) => (each.name ?? "") === name));
        return isListed ? undefined : faultOf("a name that its pods give to no port");
      }
      // A pod may listen on ports that it does not declare.
      const isClosed = protocol === "TCP" && (await listensOn(evidence, ready, targetPort)) === false;
      return isClosed ? faultOf(`where the pod ${ready.name} refuses connections`) : undefined;
    },
  ];
}

/** Each Service without a workload is compared with them all. */
const MOST_UNSERVED = 100;

function suspicionsIn(services: Service[], workloads: Workload[]) {
  const labelled = workloads.flatMap((workload) => pairsOf(workload.podLabels).map((pair) => ({ pair, workload })));
  const byLabel = groupBy(labelled, ({ pair }) => pair);
  const backed = services.flatMap((service) => {
    const [fewest] = pairsOf(service.selector)
      .map((pair) => byLabel.get(pair) ?? [])
      .sort((a, b) => a.length - b.length);
    const backends = fewest?.map(({ workload }) => workload).filter((each) => mismatches(service, each).length === 0);
    return backends ? { service, backends } : [];
  });
  const served = new Set(backed.flatMap(({ backends }) => backends));
  const unserved = workloads.filter((each) => each.ready > 0 && !served.has(each)).slice(0, MOST_UNSERVED);
  return backed.flatMap(({ service, backends }) => {
    const ports = service.clusterIP === "None" ? [] : service.ports;
    const suspicions =
      backends.length === 0 ? ofSelector(service, unserved) : ports.flatMap((port) => ofPort(port, backends));
    return suspicions.map((suspicion) => ({ service, suspicion }));
  });
}

/** Each costs a request or two. */
const MOST = 20;

export const serviceUnbacked: Diagnosis = {
  id: "service-unbacked",
  link: "workloads",
  description:
    "A Service of yours leads nowhere: its selector misses its workload, or its targetPort is wrong (a warning)",
  async look(evidence) {
    const [services, workloads] = await Promise.all([servicesOf(evidence), workloadsOf(evidence)]);
    const workloadsIn = groupBy(workloads, ({ namespace }) => namespace);
    // The cluster's DNS has a diagnosis of its own.
    const own = services.filter(({ name }) => name !== "kube-dns");
    const suspected = [...groupBy(own, ({ namespace }) => namespace)].flatMap(([namespace, inIt]) =>
      suspicionsIn(inIt, workloadsIn.get(namespace) ?? []),
    );
    const problems = suspected.slice(0, MOST).map(async ({ service, suspicion }): Promise<Problem[]> => {
      const { namespace, name } = service;
      const fault = await suspicion(evidence, await slicesOf(evidence, service));
      if (!fault) return [];
      return [
        {
          ...fault,
          severity: "warning",
          message: `the Service ${namespace}/${name} ${fault.message}`,
          fix: `make it agree with its pods: \`kubectl -n ${namespace} edit service ${name}\``,
          follows: ["services", "a control plane"],
        },
      ];
    });
    return (await Promise.all(problems)).flat();
  },
};
