import type { V1Pod, V1SubjectAccessReview } from "@kubernetes/client-node";
import { ignoring, unlessApiFails } from "../../kube/api.ts";
import { isEnding } from "../../kube/pods.ts";
import { remembered } from "../../util/collections.ts";
import {
  COREDNS,
  type Diagnosis,
  type Evidence,
  KUBE_PROXY,
  type Part,
  type Problem,
  secondsSince,
} from "../diagnosis.ts";
import { someOf } from "../evidence.ts";
import { logOf } from "../pod-logs.ts";
import { workloadsOf } from "../workloads.ts";

// The pods of kube-system may run, and be ready, long after they have stopped doing their job.

const SYSTEM = "/api/v1/namespaces/kube-system";
const MOST_LOGS = 16;
const LOG_SECONDS = 60;

/** The last minute's log of one running pod of each system workload, each line after its time. */
const systemLogsOf = remembered(async (evidence: Evidence) => {
  const pods = await someOf<V1Pod>(
    evidence,
    `${SYSTEM}/pods`,
    { fieldSelector: "status.phase=Running" },
    { most: 200 },
  );
  const nameOf = ({ metadata }: V1Pod) =>
    metadata?.labels?.["k8s-app"] ?? metadata?.labels?.component ?? metadata?.generateName ?? metadata?.name;
  const each = [...new Map(pods.filter((pod) => !isEnding(pod)).map((pod) => [nameOf(pod), pod])).values()];
  const query = { sinceSeconds: `${LOG_SECONDS}`, tailLines: "100", timestamps: "true" };
  return Promise.all(
    each.slice(0, MOST_LOGS).map(async (pod) => ({
      pod,
      lines: await logOf(evidence, pod, { ...query, container: pod.spec?.containers[0]?.name ?? "" }),
    })),
  );
});

interface Right {
  user: string;
  verb: string;
  resource: string;
  group: string;
  namespace?: string;
}

const FORBIDDEN =
  /User "([^"]+)" cannot (\w+) resource "([^"]+)" in API group "([^"]*)"(?: in the namespace "([^"]+)")?/;

/** Asks the API, as `kubectl auth can-i` does. A review changes nothing. */
async function isDenied({ api }: Evidence, { user, resource: full, ...attributes }: Right): Promise<boolean> {
  const [resource, subresource] = full.split("/");
  const home = /^system:serviceaccount:([^:]+):/.exec(user)?.[1];
  const groups = [
    "system:authenticated",
    ...(home ? ["system:serviceaccounts", `system:serviceaccounts:${home}`] : []),
  ];
  const spec = { user, groups, resourceAttributes: { ...attributes, resource, subresource } };
  const review = await (await api)
    .send<V1SubjectAccessReview>("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })
    .catch(unlessApiFails);
  return review?.status?.allowed === false;
}

/** What each breaks once its watch of Services ends, and the binding with which kubeadm and the clouds prevent that. */
const WATCHERS = [
  { part: KUBE_PROXY, breaks: "services", role: "system:node-proxier" },
  { part: COREDNS, breaks: "dns", role: "system:coredns" },
] as const;

export const rightMissing: Diagnosis = {
  id: "system-forbidden",
  link: "services",
  description:
    "RBAC forbids kube-proxy or CoreDNS to follow Services. A warning where another system pod logs a refusal that still holds",
  async look(evidence) {
    const workloads = await workloadsOf(evidence);
    const ofWatchers = WATCHERS.map(async ({ part, breaks, role }): Promise<Problem[]> => {
      const { name, account } = workloads.find((each) => each.part === part && each.wanted > 0) ?? {};
      // Such a one signs in with a file of its node.
      if (!account || account === "default") return [];
      const user = `system:serviceaccount:kube-system:${account}`;
      const rights = [
        { user, verb: "list", resource: "services", group: "" },
        { user, verb: "list", resource: "endpointslices", group: "discovery.k8s.io" },
      ];
      const denied = await Promise.all(rights.map((right) => isDenied(evidence, right)));
      const { resource } = rights.find((_, index) => denied[index]) ?? {};
      if (!resource) return [];
      return [
        {
          message: `${name} is forbidden to list ${resource}, so it learns of no change to a Service`,
          evidence: [`RBAC does not allow it to ${user}`],
          fix: `restore the ClusterRole ${role}, and the ClusterRoleBinding that gives it to that account; \`slipway apply\` puts back what kubeadm made`,
          breaks: [breaks, part],
        },
      ];
    });
    const ofOthers = (await systemLogsOf(evidence)).map(async ({ pod, lines }): Promise<Problem[]> => {
      const line = lines.map((each) => each.replace(/\\+"/g, '"')).findLast((each) => FORBIDDEN.test(each));
      const [said, user = "", verb = "", resource = "", group = "", namespace] = FORBIDDEN.exec(line ?? "") ?? [];
      // Only a refusal of a list is sure to name no one object, which a review would have to name too.
      const isOwn = /^system:(serviceaccount:kube-system:|kube-)/.test(user) && !/:(kube-proxy|coredns)$/.test(user);
      if (!said || !isOwn || !/^(list|watch|create)$/.test(verb) || /^(configmaps|secrets)$/.test(resource)) return [];
      if (!(await isDenied(evidence, { user, verb, resource, group, namespace }))) return [];
      const fix = "give that user the right again, in its Role or ClusterRole and their binding";
      return [
        {
          severity: "warning",
          message: `kube-system/${pod.metadata?.name} is forbidden to ${verb} ${resource}`,
          evidence: [said],
          fix,
        },
      ];
    });
    return (await Promise.all([...ofWatchers, ...ofOthers])).flat();
  },
};

/** What no healthy component logs again and again. */
const GRAVE =
  /x509: |Unauthorized|no space left|too many open files|read-only file system|connection refused|no route to host|i\/o timeout|no such host|failed calling webhook|Failed to (list|watch|execute|sync)|Sync failed|permission denied/i;

/**
 * CoreDNS logs each query that its upstream leaves unanswered, and the API server each client that is a stranger. The
 * controller manager goes on watching a custom resource whose definition has been deleted.
 */
const HARMLESS = /plugin\/errors|TLS handshake error|forbidden|PartialObjectMetadata: the server could not find/;

/** Clients try again within this long, so a fault that lasts has a line that is newer. */
const FRESH_SECONDS = 15;

export const systemErrors: Diagnosis = {
  id: "system-pod-errors",
  link: "upkeep",
  description: "A running pod of kube-system keeps logging a grave error, and no other finding explains it (a warning)",
  look: async (evidence) =>
    (await systemLogsOf(evidence)).flatMap(({ pod, lines }): Problem[] => {
      const grave = lines.filter((line) => GRAVE.test(line) && !HARMLESS.test(line));
      const ages = grave.map((line) => secondsSince(line.split(" ")[0]));
      const lastStart = Math.min(
        ...(pod.status?.containerStatuses ?? []).map(({ state }) => secondsSince(state?.running?.startedAt)),
      );
      const goesOn =
        grave.length >= 3 && Math.min(...ages) < FRESH_SECONDS && Math.max(...ages) - Math.min(...ages) > FRESH_SECONDS;
      if (!goesOn || lastStart < FRESH_SECONDS * 2) return [];
      const anything: Part[] = [
        "a node",
        "a control plane",
        "api",
        "admission",
        "services",
        "dns",
        "discovery",
        "new pods",
      ];
      return [
        {
          severity: "warning",
          message: `kube-system/${pod.metadata?.name} runs, but keeps logging errors, whose cause is not known`,
          evidence: grave.slice(-2).map((line) => line.replace(/^\S+ /, "")),
          fix: `see \`kubectl -n kube-system logs ${pod.metadata?.name}\``,
          follows: anything,
        },
      ];
    }),
};

export const partMissing: Diagnosis = {
  id: "system-object-missing",
  link: "services",
  description:
    "A ConfigMap or ServiceAccount that a workload of kube-system needs is gone, so its next pod cannot start",
  async look(evidence) {
    const system = (await workloadsOf(evidence)).filter(
      ({ namespace, wanted }) => namespace === "kube-system" && wanted > 0,
    );
    const problems = system.slice(0, 30).flatMap(({ kind, name, part, account, configMaps, ready }) =>
      [...(account ? [["ServiceAccount", account]] : []), ...configMaps.map((map) => ["ConfigMap", map])].map(
        async ([type = "", needed]): Promise<Problem[]> => {
          if (await evidence.get(`${SYSTEM}/${type.toLowerCase()}s/${needed}`).catch(ignoring(404))) return [];
          return [
            {
              message: `the ${type} kube-system/${needed} is missing, so ${ready > 0 ? "no further pod" : "no pod"} of the ${kind} ${name} can start`,
              fix: "make it again; `slipway apply` puts back what kubeadm or an add-on made",
              breaks: [part, ...WATCHERS.flatMap((each) => (each.part === part ? each.breaks : []))],
              follows: [part],
            },
          ];
        },
      ),
    );
    return (await Promise.all(problems)).flat();
  },
};
