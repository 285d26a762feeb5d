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

/** Gives the fault if the cluster confirms it. */
type Suspicion = (evidence: Evidence, slices: V1EndpointSlice[]) => Promise<Fault | undefined>;

/** A label that the template lacks may be a role, which an operator gives later. Another component is another workload. */
function isNearMiss(service: Service, workload: Workload): boolean {
  const [key = "", other] = mismatches(service, workload);
  const isRelated = Object.keys(service.selector).length > 1 || service.name.startsWith(workload.name);
  return isRelated && !other && key in workload.podLabels && !key.endsWith("component");
}

/** Operators keep Services that select nothing for now, so one counts only beside the workload that it was meant for. */
function selectorSuspicions(service: Service, unserved: Workload[]): Suspicion[] {
  const names = [service.name, service.name.replace(/-(svc|service)$/, "")];
  const meant = unserved.find(({ name }) => names.includes(name)) ?? unserved.find((each) => isNearMiss(service, each));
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

function portSuspicions(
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
      // With publishNotReadyAddresses, a pod that is starting counts as ready, but not as serving.
      const ready = readyIn(slices).find(({ conditions }) => conditions?.serving !== false)?.targetRef;
      if (!ready) return undefined;
      if (typeof targetPort === "string") {
        const isListed = slices.some(({ ports }) => ports?.some((each) => (each.name ?? "") === name));
        return isListed ? undefined : faultOf("a name that its pods give to no port");
      }
      // A pod may listen on ports that it does not declare.
      if (protocol !== "TCP" || (await listensOn(evidence, ready, targetPort)) !== false) return undefined;
      // Port forwarding reaches only localhost. A pod that refuses its declared port too binds to its own address.
      const control = declared.find((each) => (each.protocol ?? "TCP") === "TCP");
      if (control && !(await listensOn(evidence, ready, control.containerPort))) return undefined;
      return faultOf(`where the pod ${ready.name} refuses connections${control ? "" : ", at least on localhost"}`);
    },
  ];
}

/** Each Service without a workload is compared with so many workloads without a Service. */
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
    // Istio's gateways open a port only once a Gateway asks for it.
    const ports = service.clusterIP === "None" || "istio" in service.selector ? [] : service.ports;
    const suspicions =
      backends.length === 0
        ? selectorSuspicions(service, unserved)
        : ports.flatMap((port) => portSuspicions(port, backends));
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
