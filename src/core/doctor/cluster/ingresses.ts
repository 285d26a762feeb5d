import type { V1Ingress, V1IngressClass, V1IngressServiceBackend } from "@kubernetes/client-node";
import { list } from "../../kube/list.ts";
import { type Diagnosis, type Problem, secondsSince } from "../diagnosis.ts";
import { type Service, servicesOf } from "../services.ts";

const NETWORKING = "/apis/networking.k8s.io/v1";

/** Time for the rest of a chart to be made. */
const INSTALLING_SECONDS = 10;

const MOST = 10;

function ingressOf({ metadata = {}, spec, status }: V1Ingress) {
  const { namespace, name, creationTimestamp, deletionTimestamp } = metadata;
  if (deletionTimestamp || secondsSince(creationTimestamp) < INSTALLING_SECONDS) return undefined;
  const routed = spec?.rules?.flatMap(({ http }) => http?.paths.map(({ backend }) => backend) ?? []) ?? [];
  return {
    ...{ namespace, name },
    // Some controllers go by the name alone, and need no IngressClass.
    awaitedClass: status?.loadBalancer?.ingress?.length ? undefined : spec?.ingressClassName,
    isNginx: /nginx/.test(spec?.ingressClassName ?? metadata.annotations?.["kubernetes.io/ingress.class"] ?? ""),
    backends: [spec?.defaultBackend, ...routed].flatMap((backend) => backend?.service ?? []),
  };
}

function whyNoBackend(
  { name, port }: V1IngressServiceBackend,
  isNginx: boolean,
  service?: Service,
): string | undefined {
  // AWS's load balancer controller takes this for an action that an annotation describes.
  if (port?.name === "use-annotation") return undefined;
  if (!service) return `leads to the Service ${name}, which does not exist`;
  const { ports, clusterIP } = service;
  const wanted = port?.name || port?.number;
  // ingress-nginx takes a targetPort too. An ExternalName is called on whatever port the Ingress names.
  const isKnown = ports.some((each) => [each.name, each.port, isNginx && each.targetPort].includes(wanted));
  if (isKnown || !clusterIP || ports.length === 0) return undefined;
  return `leads to port ${wanted} of the Service ${name}, which has only ${ports.map((each) => each.port).join(", ")}`;
}

export const ingressUnbacked: Diagnosis = {
  id: "ingress-unbacked",
  link: "workloads",
  description: "An Ingress names a class, a Service or a port that does not exist (a warning)",
  async look(evidence) {
    const ingresses = await list(await evidence.api, `${NETWORKING}/ingresses`, { keep: ingressOf });
    if (ingresses.length === 0) return [];
    const [services, classes] = await Promise.all([
      servicesOf(evidence),
      evidence.list<V1IngressClass>(`${NETWORKING}/ingressclasses`),
    ]);
    const byName = new Map(services.map((each) => [`${each.namespace}/${each.name}`, each]));
    const problems = ingresses.flatMap(({ namespace, name, awaitedClass, isNginx, backends }): Problem[] => {
      const why =
        awaitedClass && !classes.some(({ metadata }) => metadata?.name === awaitedClass)
          ? `has no address, and there is no IngressClass ${awaitedClass}`
          : backends.map((each) => whyNoBackend(each, isNginx, byName.get(`${namespace}/${each.name}`))).find(Boolean);
      const fix = `make what it names, or correct it with \`kubectl -n ${namespace} edit ingress ${name}\``;
      return why ? [{ severity: "warning", message: `the Ingress ${namespace}/${name} ${why}`, fix }] : [];
    });
    return problems.slice(0, MOST);
  },
};
