import { apiEnvironment } from "./kubeadm-config.ts";

/** A controller that runs on the host's network of each node that it is meant for, before anything else can. */
interface Agent {
  name: string;
  /** By API group, then by resource: the verbs that it may use. */
  rights: Record<string, Record<string, string>>;
  container: { env?: object[]; [field: string]: unknown };
  pod: object;
}

const namespace = "kube-system";
const RBAC = "rbac.authorization.k8s.io";

export function roleBinding(name: string, kind: "Role" | "ClusterRole", role: string): object {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: `${kind}Binding`,
    metadata: { name, ...(kind === "Role" && { namespace }) },
    roleRef: { apiGroup: RBAC, kind, name: role },
    subjects: [{ kind: "ServiceAccount", name, namespace }],
  };
}

/** Its account, rights and DaemonSet. It calls the API directly, since Services do not work yet when it starts. */
export function agentObjects({ name, rights, container, pod }: Agent, apiAddress: string): object[] {
  const labels = { "k8s-app": name };
  const rules = Object.entries(rights).flatMap(([group, resources]) =>
    Object.entries(resources).map(([resource, verbs]) => ({
      apiGroups: [group],
      resources: [resource],
      verbs: verbs.split(" "),
    })),
  );
  const env = [...apiEnvironment(apiAddress), ...(container.env ?? [])];
  const spec = {
    serviceAccountName: name,
    hostNetwork: true,
    priorityClassName: "system-node-critical",
    tolerations: [{ operator: "Exists" }],
    containers: [{ name, ...container, env }],
    ...pod,
  };
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } },
    { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", metadata: { name }, rules },
    roleBinding(name, "ClusterRole", name),
    {
      apiVersion: "apps/v1",
      kind: "DaemonSet",
      metadata: { name, namespace },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    },
  ];
}

export const fromPod = (name: string, fieldPath: string) => ({ name, valueFrom: { fieldRef: { fieldPath } } });
