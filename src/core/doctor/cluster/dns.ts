import type { V1ConfigMap, V1Service } from "@kubernetes/client-node";
import { ignoring, unlessApiFails } from "../../kube/api.ts";
import { isPodReady, selects } from "../../kube/pods.ts";
import { caught, SlipwayError } from "../../util/error.ts";
import { type Diagnosis, type Evidence, type Problem, reinstalling, secondsSince } from "../diagnosis.ts";
import { logOf } from "../pod-logs.ts";
import { COREFILE, editedAt } from "../probes/corefile.ts";
import { probingOf } from "../probes/run.ts";
import { dnsPodsOf } from "../probes/sites.ts";
import { readyIn, slicesOf } from "../services.ts";

export const DNS_SERVICE = "/api/v1/namespaces/kube-system/services/kube-dns";

/** Time for a pod that has become ready to be listed. */
const LISTING_SECONDS = 10;

export const dnsServiceDown: Diagnosis = {
  id: "dns-service-down",
  link: "services",
  description: "CoreDNS is ready, but the Service kube-dns is missing, has no endpoint or leads to another port",
  async look(evidence): Promise<Problem[]> {
    const ready = (await dnsPodsOf(evidence)).filter(isPodReady);
    if (ready.length === 0) return [];
    const service = await evidence.get<V1Service>(DNS_SERVICE).catch(ignoring(404));
    if (!service)
      return [
        {
          message: "there is no Service kube-system/kube-dns",
          fix: reinstalling(evidence, "coredns"),
          breaks: ["dns"],
        },
      ];
    const fault = (message: string, line: string): Problem[] => [
      {
        message: `the Service kube-dns ${message}`,
        evidence: [line],
        fix: "correct it with `kubectl -n kube-system edit service kube-dns`",
        breaks: ["dns"],
      },
    ];
    const { selector = {}, ports = [] } = service.spec ?? {};
    if (readyIn(await slicesOf(evidence, { namespace: "kube-system", name: "kube-dns" })).length === 0) {
      if (!service.spec?.selector || !ready.some((pod) => selects({ matchLabels: selector }, pod))) {
        return fault(
          "has no endpoint: its selector fits none of CoreDNS's pods",
          `selector: ${JSON.stringify(selector)}`,
        );
      }
      const since = ready.map(
        ({ status }) => status?.conditions?.find(({ type }) => type === "Ready")?.lastTransitionTime,
      );
      return [
        {
          message: "the Service kube-dns has no endpoint, though CoreDNS is ready",
          fix: "see kube-controller-manager's log, which keeps the EndpointSlices",
          starting: since.every((time) => secondsSince(time) < LISTING_SECONDS),
          breaks: ["dns"],
          follows: ["a control plane"],
        },
      ];
    }
    const served = ready.flatMap(({ spec }) => spec?.containers.flatMap(({ ports = [] }) => ports) ?? []);
    const target = ports.find(({ port, protocol }) => port === 53 && protocol === "UDP")?.targetPort;
    const isServed = served.some(({ name, containerPort }) => [name, containerPort].includes(target));
    // A pod need not declare its ports.
    if (target !== undefined && (isServed || target === 53 || served.length === 0)) return [];
    const described = ports.map(({ port, protocol, targetPort }) => `${port}/${protocol} to ${targetPort}`);
    return fault("does not lead UDP port 53 to a port of CoreDNS", `ports: ${described.join(", ")}`);
  },
};

/** The line may be of a Corefile that has been corrected since. */
async function isOfPresentCorefile({ get }: Evidence, line: string): Promise<boolean> {
  const map = await get<V1ConfigMap>(COREFILE).catch(unlessApiFails);
  return !map || Date.parse(line.split(" ")[0] ?? "") > editedAt(map);
}

export const corefileBad: Diagnosis = {
  id: "corefile-bad",
  link: "services",
  description: "CoreDNS runs on an old Corefile, and will exit on the present one when it next starts",
  async look(evidence) {
    const [pod] = (await dnsPodsOf(evidence)).filter(isPodReady);
    if (!pod) return [];
    const [probing, log] = await Promise.all([
      probingOf(evidence).catch(caught(SlipwayError)),
      logOf(evidence, pod, { tailLines: "200", timestamps: "true" }),
    ]);
    const lastReload = log.findLast((line) => /reload failed|Reloading complete/.test(line));
    // A probe's trial ends at the kubernetes plugin, so only the log tells of later ones, such as forward.
    const untried = probing instanceof SlipwayError ? /reload failed/ : /reload failed.* plugin\//;
    const logged = untried.test(lastReload ?? "") ? lastReload : undefined;
    const tried = probing instanceof SlipwayError ? undefined : probing.corefileError;
    const said = tried ?? (logged && (await isOfPresentCorefile(evidence, logged)) && logged.replace(/^\S+ /, ""));
    if (!said) return [];
    return [
      {
        severity: tried ? "error" : "warning",
        message: "CoreDNS cannot load its Corefile: it runs on the old one, and DNS ends when its pods restart",
        evidence: [said],
        fix: "correct it with `kubectl -n kube-system edit configmap coredns`",
        follows: ["dns"],
      },
    ];
  },
};
