import type { NodeFile } from "./cloud-config.ts";
import type { OwnSettings } from "./own-settings.ts";

// What the CIS Kubernetes Benchmark asks for beyond kubeadm's defaults. `scripts/hardening.sh` has the rest.

const PKI = "/etc/kubernetes/pki";
const AUDIT_POLICY = `${PKI}/audit-policy.json`;
const AUTHENTICATION = `${PKI}/authentication.json`;
export const AUDIT_FOLDER = "/var/log/kubernetes/audit";
const AUDIT_LOG = `${AUDIT_FOLDER}/audit.log`;

export const auditLogOf = ({ kubernetes }: OwnSettings): string =>
  kubernetes?.apiServer?.["audit-log-path"] ?? AUDIT_LOG;

/** For load balancers, the kubelet's probes, the boot script and `kubeadm join`. */
const ANONYMOUS_PATHS = [
  ...["/livez", "/readyz", "/healthz", "/version"],
  "/api/v1/namespaces/kube-public/configmaps/cluster-info",
];

/** The API server refuses each of these beside a file that limits anonymous requests. */
const excludesAnonymousLimit = (flag: string): boolean => /^(oidc-.*|anonymous-auth|authentication-config)$/.test(flag);

/** At most eleven files of 100 MB, of which ten are compressed. */
const auditFlags = (days: number) => ({
  "audit-policy-file": AUDIT_POLICY,
  "audit-log-path": AUDIT_LOG,
  "audit-log-maxage": String(days),
  "audit-log-maxbackup": "10",
  "audit-log-maxsize": "100",
  "audit-log-compress": "true",
});

/** `theirs` are the names of the file's own flags for the API server. */
export function hardenedFlags(auditDays: number | undefined, theirs: readonly string[] = []) {
  const profiling = "false";
  return {
    apiServer: {
      profiling,
      "service-account-extend-token-expiration": "false",
      "kubelet-certificate-authority": `${PKI}/ca.crt`,
      ...(!theirs.some(excludesAnonymousLimit) && { "authentication-config": AUTHENTICATION }),
      ...(auditDays !== undefined && auditFlags(auditDays)),
    },
    controllerManager: {
      profiling,
      // kubeadm's list, less the controller whose job `scripts/approver.sh` does.
      controllers: "*,bootstrapsigner,tokencleaner,-certificatesigningrequest-approving-controller",
    },
    scheduler: { profiling },
  };
}

const OWN_USERS = ["system:apiserver", "system:kube-controller-manager", "system:kube-scheduler"];
const OWN_GROUPS = ["system:nodes", "system:serviceaccounts:kube-system"];
const READS = ["get", "list", "watch"];

/** The first rule that matches counts. Only changes to RBAC are logged with their bodies, since any other may hold a secret. */
const auditPolicy = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    {
      level: "Metadata",
      resources: [{ group: "", resources: ["secrets", "pods/exec", "pods/attach", "pods/portforward", "nodes/proxy"] }],
    },
    { level: "None", nonResourceURLs: ["/livez*", "/readyz*", "/healthz*", "/version"] },
    { level: "None", verbs: READS, users: OWN_USERS },
    { level: "None", verbs: READS, userGroups: OWN_GROUPS },
    {
      level: "None",
      verbs: ["get", "update"],
      namespaces: ["kube-system", "kube-node-lease"],
      resources: [{ group: "coordination.k8s.io" }],
    },
    { level: "Metadata", verbs: READS },
    { level: "Metadata", users: OWN_USERS },
    { level: "Request", resources: [{ group: "rbac.authorization.k8s.io" }] },
    { level: "Metadata" },
  ],
};

const authentication = {
  apiVersion: "apiserver.config.k8s.io/v1",
  kind: "AuthenticationConfiguration",
  anonymous: { enabled: true, conditions: ANONYMOUS_PATHS.map((path) => ({ path })) },
};

export const apiServerPolicies: NodeFile[] = [
  { path: AUDIT_POLICY, content: JSON.stringify(auditPolicy) },
  { path: AUTHENTICATION, content: JSON.stringify(authentication) },
];

/**
 * By default a kubelet takes 45 s to give up on a control plane that has fallen silent, which is about as long as its
 * Node may go unheard. This lies outside the node image, so that a cluster's later nodes have it too.
 */
export const kubeletDropIn: NodeFile = {
  path: "/etc/systemd/system/kubelet.service.d/slipway.conf",
  content: `[Service]
Environment=HTTP2_READ_IDLE_TIMEOUT_SECONDS=10 HTTP2_PING_TIMEOUT_SECONDS=5
ExecStartPre=chmod 600 /var/lib/kubelet/config.yaml /etc/systemd/system/kubelet.service
`,
};
