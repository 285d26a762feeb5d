import { KUBE_PROXY_FIELDS } from "../core/catalog/kube-proxy.ts";
import { minorOf } from "../core/catalog/versions.ts";
import { misfits } from "../core/checks/model.ts";
import { type Rules, rule } from "../core/checks/rule.ts";
import { childPath } from "../core/spec/path.ts";
import type { Component, Spec } from "../core/spec/spec.ts";

/** Which flags, why not, and for which of their values if not for all. */
type Refusal = [flags: RegExp, reason: string, refuses?: (value: string, spec: Spec) => boolean];

const isFalse = (value: string) => /^(0|f|false)$/i.test(value);
const listed = (value: string, pattern: RegExp) => value.split(",").some((item) => pattern.test(item.trim()));

const REACHED = "Slipway and the nodes reach it by this";
const KEYS = "the cluster's own keys are behind it";

const OF_ALL: Refusal[] = [
  [/^(secure-port|tls-cert-file|tls-private-key-file|client-ca-file)$/, REACHED],
  [/^(version|help|write-config-to)$/, "the program would end at once"],
];

const OF_CLIENTS: Refusal[] = [
  [/^(master|(auth\w+-)?kubeconfig)$/, "it reaches the API by this"],
  [/^bind-address$/, "its probes ask for it on the loopback", (value) => !/^(0\.0\.0\.0|127\.0\.0\.1)$/.test(value)],
  [
    /^leader-elect$/,
    "each of several control planes would then act as the only one",
    (value, { controlPlane }) => isFalse(value) && controlPlane?.count !== 1,
  ],
];

const VITAL_CONTROLLERS =
  /^-(csrsigning|certificatesigningrequest-signing|serviceaccount(-token)?|daemonset|deployment|replicaset|endpointslice|node-?ipam|node-?lifecycle|clusterrole-aggregation|root-ca-cert(ificate)?-publisher)(-controller)?$/;

const REFUSED: Record<Component, Refusal[]> = {
  apiServer: [
    [/^advertise-address$/, REACHED],
    [/^bind-address$/, REACHED, (value) => value !== "0.0.0.0"],
    [/^(etcd-(servers.*|cafile|certfile|keyfile|prefix)|storage-backend)$/, "the cluster's data lies behind it"],
    [/^(encryption-provider-config|service-account-(signing-)?key-file|kubelet-client-(certificate|key))$/, KEYS],
    [/^anonymous-auth$/, "its own probes are anonymous. Others already get nothing but health and version", isFalse],
    [/^enable-bootstrap-token-auth$/, "nodes join with such a token", isFalse],
    [/^allow-privileged$/, "kube-proxy is privileged", isFalse],
    [
      /^authorization-mode$/,
      "Slipway and the kubelets have their rights from RBAC and Node",
      (value) => !listed(value, /^RBAC$/) || !listed(value, /^Node$/),
    ],
    [
      /^runtime-config$/,
      "the cluster runs on the stable APIs",
      (value) => listed(value, /^(api\/(all|ga)|((api|apps|policy|(rbac|cert|coord|disc|auth)[\w.]+)\/)?v1)=false$/),
    ],
    [/^disable-admission-plugins$/, "the cluster relies on it", (value) => listed(value, /^ServiceAccount$/)],
  ],
  controllerManager: [
    ...OF_CLIENTS,
    [/^(cluster-signing-.*-file|root-ca-file|service-account-private-key-file)$/, KEYS],
    [/^(allocate-node-cidrs|cloud-provider)$/, "the nodes' network relies on it"],
    [/^controllers$/, "the cluster cannot come up without one of these", (value) => listed(value, VITAL_CONTROLLERS)],
  ],
  scheduler: OF_CLIENTS,
};

const SET_BY_FIELDS = new Map([
  ["feature-gates", "kubernetes.featureGates"],
  ["service-cluster-ip-range", "network.serviceCidr"],
  ["cluster-cidr", "network.podCidr"],
]);

const NAMES_A_FILE = /(^|-)(config|file)$/;
/** What kubeadm mounts into these programs anyway. */
const MOUNTED = /^\/(etc\/kubernetes\/pki|etc\/ssl\/certs|etc\/pki|usr\/share\/ca-certificates)\//;

const flags = rule(
  {
    "reserved-flag":
      "A component is given a flag that another field sets, or that would cut Slipway or the nodes off from the API",
    "flag-file-missing": "A flag names a file that is not among `kubernetes.files`",
  },
  function* (spec) {
    const { files = {}, ...settings } = spec.kubernetes ?? {};
    for (const [component, own] of Object.entries(REFUSED)) {
      for (const [name, value] of Object.entries(settings[component as Component] ?? {})) {
        const path = childPath(`kubernetes.${component}`, name);
        const field = SET_BY_FIELDS.get(name);
        const [, reason, byValue] =
          [...OF_ALL, ...own].find(([names, , refuses]) => names.test(name) && (refuses?.(value, spec) ?? true)) ?? [];
        if (field) {
          yield { rule: "reserved-flag", path, message: `${field} sets this flag`, fix: `write ${field} instead` };
        } else if (reason) {
          const message = `--${name} cannot ${byValue ? "have this value" : "be changed"}: ${reason}`;
          yield { rule: "reserved-flag", path, message, fix: "remove it" };
        } else if (NAMES_A_FILE.test(name) && value.startsWith("/") && !files[value] && !MOUNTED.test(value)) {
          const fix = `add "${value}: ./PATH" under kubernetes.files`;
          const message = "the program would find no such file";
          yield { rule: "flag-file-missing", path, uses: ["kubernetes.files"], message, fix };
        }
      }
    }
  },
);

const KEPT_BY_THE_NODE = {
  clusterCIDR: "network.podCidr sets it",
  hostnameOverride: "each node has its own name",
  "clientConnection.kubeconfig": "kube-proxy reaches the API by it",
  "conntrack.maxPerCore": "the connection table is the machine's",
  "conntrack.min": "the connection table is the machine's",
};

const kubeProxy = rule(
  {
    "invalid-kube-proxy-setting":
      "`kubernetes.kubeProxy` has a setting that kube-proxy does not know, or that each node sets for itself",
  },
  function* ({ kubernetes: { kubeProxy: settings = {} } = {} }) {
    const [rule, at] = ["invalid-kube-proxy-setting", "kubernetes.kubeProxy"] as const;
    for (const each of misfits(settings, KUBE_PROXY_FIELDS, at, "KubeProxyConfiguration")) yield { rule, ...each };
    for (const [name, reason] of Object.entries(KEPT_BY_THE_NODE)) {
      if (name.split(".").reduce<unknown>((inner, key) => Object(inner)[key], settings) === undefined) continue;
      yield { rule, path: `${at}.${name}`, message: `${name} cannot be changed: ${reason}`, fix: "remove it" };
    }
  },
);

const mirrors = rule(
  {
    "mirror-on-loopback":
      "Warning: a mirror in `registries` has a loopback address, where a node would find itself and not this machine",
  },
  function* ({ registries = {} }) {
    for (const [registry, urls] of Object.entries(registries)) {
      if (![urls].flat().some((url) => /^(localhost|127\.[\d.]+)$/.test(new URL(url).hostname))) continue;
      yield {
        rule: "mirror-on-loopback",
        severity: "warning",
        path: childPath("registries", registry),
        message: "a node would look for this mirror on itself",
        fix: "name an address that the nodes reach, unless each of them runs the mirror",
      };
    }
  },
);

/** `scripts/hardening.sh` goes by the same version. Only the one before it is still supported. */
const FIRST_MINOR_WITH_ANONYMOUS_LIMIT = 32;

const anonymous = rule(
  { "anonymous-requests": "Warning: anonymous requests cannot be limited to health, version and `cluster-info`" },
  function* ({ version, kubernetes }) {
    const warning = (path: string, why: string, fix: string) => ({
      rule: "anonymous-requests" as const,
      severity: "warning" as const,
      path,
      message: `${why}, so anonymous requests get whatever RBAC grants them, as under kubeadm`,
      fix,
    });
    const names = Object.keys(kubernetes?.apiServer ?? {});
    // With one of these, the file itself says what anonymous requests may do.
    if (names.includes("authentication-config") || names.includes("anonymous-auth")) return;
    const flag = names.find((name) => name.startsWith("oidc-"));
    if (flag) {
      const fix = "to limit them, use an authentication-config with `jwt` and `anonymous` in place of such flags";
      yield warning(childPath("kubernetes.apiServer", flag), `--${flag} excludes --authentication-config`, fix);
    } else if (version && minorOf(version) === FIRST_MINOR_WITH_ANONYMOUS_LIMIT - 1) {
      const fix = `use 1.${FIRST_MINOR_WITH_ANONYMOUS_LIMIT} or newer`;
      yield warning("version", `Kubernetes ${version} cannot limit them to some paths`, fix);
    }
  },
);

/** For every target whose control plane Slipway makes. */
export const KUBEADM_RULES: Rules = { anonymous, flags, kubeProxy, mirrors };
