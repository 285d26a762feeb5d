import type { V1Namespace, V1ObjectMeta } from "@kubernetes/client-node";
import { list, ONLY_METADATA } from "../../kube/list.ts";
import { type Diagnosis, type Problem, secondsSince } from "../diagnosis.ts";
import { someOf } from "../evidence.ts";

/** Its pods have 30 s to end, unless they ask for more. */
const DELETING_SECONDS = 60;

export const namespaceStuck: Diagnosis = {
  id: "namespace-stuck",
  link: "workloads",
  description: "A namespace does not finish deleting (a warning)",
  async look(evidence) {
    const ending = await list<V1Namespace>(await evidence.api, "/api/v1/namespaces", {
      fieldSelector: "status.phase=Terminating",
    });
    return ending.slice(0, 5).flatMap(({ metadata, status }): Problem[] => {
      const obstacles = status?.conditions?.filter((each) => each.status === "True") ?? [];
      // Pods end by themselves. A finalizer waits for a controller, which may have gone.
      const isOnlyWaiting =
        obstacles.every(({ type }) => type === "NamespaceContentRemaining") ||
        obstacles.some(({ message }) => /\bpods\. /.test(message ?? ""));
      if (isOnlyWaiting && secondsSince(metadata?.deletionTimestamp) < DELETING_SECONDS) return [];
      return [
        {
          severity: "warning",
          message: `the namespace ${metadata?.name} does not finish deleting`,
          evidence: obstacles.map(({ reason, message }) => `${reason}: ${message}`),
          fix: "bring back the controller that should remove that finalizer, or remove it from the objects by hand",
          follows: ["discovery", "a control plane"],
        },
      ];
    });
  },
};

const KINDS = [
  {
    kind: "crd",
    path: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    seconds: 15,
    fix: "no new object of its kind can be made until the old ones have gone: bring back their operator, or remove their finalizers by hand",
  },
  {
    kind: "pvc",
    path: "/api/v1/persistentvolumeclaims",
    seconds: DELETING_SECONDS,
    fix: "no new pod can use it, and it stays while an old one does: `kubectl describe pvc` lists those under Used By",
  },
  {
    kind: "pv",
    path: "/api/v1/persistentvolumes",
    // Kubernetes waits six minutes before it detaches a volume by force.
    seconds: 600,
    fix: "it stays while a claim is bound to it, or until its storage driver has detached and removed it",
  },
];

export const deletionStuck: Diagnosis = {
  id: "deletion-stuck",
  link: "workloads",
  description: "A custom resource definition, a claim or a volume does not finish deleting (a warning)",
  async look(evidence) {
    const problems = KINDS.map(async ({ kind, path, seconds, fix }) => {
      const fits = ({ metadata: { deletionTimestamp } }: { metadata: V1ObjectMeta }) =>
        !!deletionTimestamp && secondsSince(deletionTimestamp) > seconds;
      const stuck = await someOf(evidence, path, {}, { most: 3, pages: 4, fits, accept: ONLY_METADATA });
      return stuck.map(
        ({ metadata: { namespace, name, finalizers = [] } }): Problem => ({
          severity: "warning",
          message: `the ${kind} ${namespace ? `${namespace}/` : ""}${name} does not finish deleting`,
          evidence: [`finalizers: ${finalizers.join(", ")}`],
          fix,
          follows: ["a control plane"],
        }),
      );
    });
    return (await Promise.all(problems)).flat();
  },
};
