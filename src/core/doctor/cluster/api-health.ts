import type { AuthenticationV1TokenRequest, V1APIService, V1Lease, V1TokenReview } from "@kubernetes/client-node";
import { KubeError, unlessApiFails } from "../../kube/api.ts";
import { caught } from "../../util/error.ts";
import { type Diagnosis, type Evidence, type Problem, secondsSince } from "../diagnosis.ts";
import { complaintsOfComponent } from "../pod-logs.ts";
import { workloadsOf } from "../workloads.ts";

export const apiNotReady: Diagnosis = {
  id: "api-not-ready",
  link: "control-plane",
  description: "The API server answers, but one of the checks of its /readyz fails",
  async look(evidence) {
    const error = await evidence.text("/readyz").catch(caught(KubeError));
    if (typeof error === "string") return [];
    // One that is shutting down is being replaced, and an API that is dead has its own diagnosis.
    const failing = [...error.message.matchAll(/^\[-\](\S+) failed.*/gm)].filter(([, name]) => name !== "shutdown");
    const names = failing.map(([, name]) => name);
    if (names.length === 0) return [];
    // Only a check's own path gives the reason.
    const reason = await evidence.text(`/readyz/${names[0]}`).catch(caught(KubeError));
    return [
      {
        message: `the API server is not ready: it fails its check ${names.slice(0, 3).join(", ")}`,
        evidence: [
          ...failing.slice(0, 3).map(([line]) => line),
          ...(typeof reason === "string" ? [] : [reason.message.trim()]),
        ],
        fix: "deal with that check's cause, which kube-apiserver's log has in full",
        breaks: ["a control plane"],
        follows: ["a control plane"],
      },
    ];
  },
};

export const tokenRejected: Diagnosis = {
  id: "token-rejected",
  link: "control-plane",
  description:
    "The API server rejects a service account's token that it has just issued, so no controller and no pod can sign in",
  async look({ api, probing }) {
    if (probing.readOnly || probing.patient) return [];
    // It is for an audience that nothing accepts, and so grants nothing.
    const audiences = ["slipway-probe"];
    const ask = async <T>(path: string, spec: object) =>
      (await api).send<T>("POST", path, { spec }).catch(unlessApiFails);
    const path = "/api/v1/namespaces/default/serviceaccounts/default/token";
    const token = (await ask<AuthenticationV1TokenRequest>(path, { audiences, expirationSeconds: 600 }))?.status?.token;
    const review =
      token && (await ask<V1TokenReview>("/apis/authentication.k8s.io/v1/tokenreviews", { token, audiences }));
    if (!review || review.status?.authenticated) return [];
    return [
      {
        message: "the API server rejects the tokens that it issues to service accounts",
        evidence: review.status?.error ? [review.status.error] : [],
        fix: "its --service-account-key-file (sa.pub) has to match the signing key (sa.key), on every control plane",
        breaks: ["a control plane", "new pods", "services", "dns"],
      },
    ];
  },
};

const LEADERS = [
  ["kube-controller-manager", "no workload gets new pods, and no Service new endpoints"],
  ["kube-scheduler", "no new pod is scheduled"],
] as const;

/** Time for another to take over a lease that has run out. */
const TAKEOVER_SECONDS = 5;

/** Leaders lose their leases while the API is away, and need this long to start and be elected again. */
const RECOVERY_SECONDS = 40;

/** By its own small set of metrics, since the status of its pod lags. */
async function apiAgeOf({ text }: Evidence): Promise<number> {
  const metrics = await text("/metrics/slis").catch(unlessApiFails);
  return secondsSince(1000 * Number(/^process_start_time_seconds (\S+)/m.exec(metrics ?? "")?.[1] ?? 0));
}

export const leaderLost: Diagnosis = {
  id: "leader-lost",
  link: "control-plane",
  description: "No controller manager or no scheduler renews its leader's lease",
  async look(evidence) {
    const leases = await evidence.list<V1Lease>("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases");
    // By the API servers' own leases, since this machine's clock may differ from the cluster's.
    const ofServers = leases.filter(({ metadata }) => metadata?.name?.startsWith("apiserver-"));
    const now = ofServers.length > 0 ? Math.min(...ofServers.map(({ spec }) => secondsSince(spec?.renewTime))) : 0;
    const problems = LEADERS.map(async ([name, harm]): Promise<Problem[]> => {
      const spec = leases.find(({ metadata }) => metadata?.name === name)?.spec;
      if (!spec?.renewTime) return [];
      const idle = secondsSince(spec.renewTime) - now;
      if (idle <= Math.max(spec.leaseDurationSeconds ?? 0, 15) + TAKEOVER_SECONDS) return [];
      const starting = (await apiAgeOf(evidence)) - now < RECOVERY_SECONDS;
      return [
        {
          message: `no ${name} holds the leader's lease, so ${harm}`,
          evidence: [
            `${spec.holderIdentity || "nobody"} last renewed it ${Math.round(idle)} s ago`,
            ...(await complaintsOfComponent(evidence, name)),
          ],
          starting,
          fix: `see why ${name} does not run or does not reach the API, in its log`,
          breaks: ["a control plane", "new pods"],
          follows: ["a control plane"],
        },
      ];
    });
    return (await Promise.all(problems)).flat();
  },
};

export const apiServiceDown: Diagnosis = {
  id: "api-service-down",
  link: "add-ons",
  description: "An APIService is not available, so discovery fails and no namespace finishes deleting",
  async look(evidence) {
    const services = await evidence.list<V1APIService>("/apis/apiregistration.k8s.io/v1/apiservices");
    const problems = services.map(async ({ metadata, spec, status }): Promise<Problem[]> => {
      const down = status?.conditions?.find((each) => each.type === "Available" && each.status === "False");
      if (!down || !spec?.service) return [];
      const { namespace, name } = spec.service;
      const behind = (await workloadsOf(evidence)).find((each) => each.namespace === namespace && each.name === name);
      return [
        {
          message: `the APIService ${metadata?.name} is not available, so discovery fails and no namespace finishes deleting`,
          evidence: [`${down.reason}: ${down.message}`],
          fix: `bring back what serves ${namespace}/${name}, or run \`kubectl delete apiservice ${metadata?.name}\``,
          // Waiting brings no Service.
          starting: down.reason !== "ServiceNotFound" && secondsSince(down.lastTransitionTime) < 120,
          breaks: ["discovery"],
          follows: ["services", ...(behind ? [behind.part] : [])],
        },
      ];
    });
    return (await Promise.all(problems)).flat();
  },
};
