import { parse } from "yaml";

// The 65 automated checks of the CIS Kubernetes Benchmark 1.12, by their numbers, and in our own words.

const K = "/etc/kubernetes";

const isPrivate = (path) => (node) => node.files(path).every(({ mode }) => (mode & 0o177) === 0);
const belongsTo = (owner, path) => (node) => node.files(path).every((file) => file.owner === `${owner}:${owner}`);
/** The benchmark checks a file's mode, and under the next number its owner. */
const rootsOnly = (section, number, path) => ({
  [`${section}.${number}`]: isPrivate(path),
  [`${section}.${number + 1}`]: belongsTo("root", path),
});

const flagsOf = (program) => (holds) => (node) => holds(node.flags(program));
const [api, manager, scheduler, etcd] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"].map(
  flagsOf,
);
const given =
  (...names) =>
  (flags) =>
    names.every((name) => flags[name]);
const is = (name, value) => (flags) => flags[name] === value;
const isNot = (name, value) => (flags) => flags[name] !== value;
const lists = (name, item) => (flags) => (flags[name] ?? "").split(",").includes(item);
const omits = (name, item) => (flags) => !lists(name, item)(flags);
const atLeast = (name, least) => (flags) => Number(flags[name]) >= least;

export const CONTROL_PLANE_CHECKS = {
  ...rootsOnly("1.1", 1, `${K}/manifests/kube-apiserver.yaml`),
  ...rootsOnly("1.1", 3, `${K}/manifests/kube-controller-manager.yaml`),
  ...rootsOnly("1.1", 5, `${K}/manifests/kube-scheduler.yaml`),
  ...rootsOnly("1.1", 7, `${K}/manifests/etcd.yaml`),
  "1.1.11": (node) => node.files("/var/lib/etcd$")[0].mode === 0o700,
  "1.1.12": belongsTo("etcd", "/var/lib/etcd$"),
  ...rootsOnly("1.1", 13, `${K}/(super-)?admin.conf`),
  ...rootsOnly("1.1", 15, `${K}/scheduler.conf`),
  ...rootsOnly("1.1", 17, `${K}/controller-manager.conf`),
  "1.1.19": belongsTo("root", `${K}/pki`),
  "1.2.2": api(is("token-auth-file", undefined)),
  "1.2.4": api(given("kubelet-client-certificate", "kubelet-client-key")),
  "1.2.5": api(given("kubelet-certificate-authority")),
  "1.2.6": api(omits("authorization-mode", "AlwaysAllow")),
  "1.2.7": api(lists("authorization-mode", "Node")),
  "1.2.8": api(lists("authorization-mode", "RBAC")),
  "1.2.10": api(omits("enable-admission-plugins", "AlwaysAdmit")),
  "1.2.12": api(omits("disable-admission-plugins", "ServiceAccount")),
  "1.2.13": api(omits("disable-admission-plugins", "NamespaceLifecycle")),
  "1.2.14": api(lists("enable-admission-plugins", "NodeRestriction")),
  "1.2.15": api(is("profiling", "false")),
  "1.2.16": api(given("audit-log-path")),
  "1.2.17": api(atLeast("audit-log-maxage", 30)),
  "1.2.18": api(atLeast("audit-log-maxbackup", 10)),
  "1.2.19": api(atLeast("audit-log-maxsize", 100)),
  "1.2.21": api(isNot("service-account-lookup", "false")),
  "1.2.22": api(given("service-account-key-file")),
  "1.2.23": api(given("etcd-certfile", "etcd-keyfile")),
  "1.2.24": api(given("tls-cert-file", "tls-private-key-file")),
  "1.2.25": api(given("client-ca-file")),
  "1.2.26": api(given("etcd-cafile")),
  "1.2.30": api(is("service-account-extend-token-expiration", "false")),
  "1.3.2": manager(is("profiling", "false")),
  "1.3.3": manager(is("use-service-account-credentials", "true")),
  "1.3.4": manager(given("service-account-private-key-file")),
  "1.3.5": manager(given("root-ca-file")),
  "1.3.6": manager(omits("feature-gates", "RotateKubeletServerCertificate=false")),
  "1.3.7": manager(is("bind-address", "127.0.0.1")),
  "1.4.1": scheduler(is("profiling", "false")),
  "1.4.2": scheduler(is("bind-address", "127.0.0.1")),
  "2.1": etcd(given("cert-file", "key-file")),
  "2.2": etcd(is("client-cert-auth", "true")),
  "2.3": etcd(isNot("auto-tls", "true")),
  "2.4": etcd(given("peer-cert-file", "peer-key-file")),
  "2.5": etcd(is("peer-client-cert-auth", "true")),
  "2.6": etcd(isNot("peer-auto-tls", "true")),
};

export const NODE_CHECKS = {
  ...rootsOnly("4.1", 1, "/etc/systemd/system/kubelet.service$"),
  ...rootsOnly("4.1", 5, `${K}/kubelet.conf`),
  ...rootsOnly("4.1", 9, "/var/lib/kubelet/config.yaml"),
  "4.2.1": ({ kubelet }) => kubelet.authentication.anonymous.enabled === false,
  "4.2.2": ({ kubelet }) => kubelet.authorization.mode === "Webhook",
  "4.2.3": ({ kubelet }) => Boolean(kubelet.authentication.x509.clientCAFile),
  "4.2.6": ({ kubelet }) => kubelet.makeIPTablesUtilChains === true,
  "4.2.10": ({ kubelet }) => kubelet.rotateCertificates === true,
  "4.3.1": ({ kubeProxy }) => /^(127\.0\.0\.1|$)/.test(kubeProxy.metricsBindAddress),
};

const LOOK = `ps -eo args --width 20000; find ${K} /var/lib/kubelet/config.yaml /etc/systemd/system/kubelet.service -printf '%p %m %u:%g\\n'
  test ! -d /var/lib/etcd || stat -c '%n %a %U:%G' /var/lib/etcd`;

/** The numbers of the checks that a node of a local cluster fails. */
export async function failedChecks(cluster, name, checks) {
  const seen = await cluster.containers("exec", name, "sh", "-c", LOOK);
  const configz = await cluster.kubectl(["get", "--raw", `/api/v1/nodes/${name}/proxy/configz`]);
  const proxy = await cluster.get("configmap", "kube-proxy", "--namespace=kube-system");
  function linesOf(start) {
    const found = seen.split("\n").filter((line) => new RegExp(`^${start}`).test(line.split(" ")[0]));
    if (found.length === 0) throw new Error(`${name} has no ${start}`);
    return found.map((line) => line.split(" "));
  }
  const node = {
    files: (path) => linesOf(path).map(([, mode, owner]) => ({ mode: Number.parseInt(mode, 8), owner })),
    flags: (program) =>
      Object.fromEntries(linesOf(`${program}$`)[0].map((word) => /^--(.*?)=(.*)/.exec(word)?.slice(1) ?? [])),
    kubelet: JSON.parse(configz).kubeletconfig,
    kubeProxy: parse(proxy.data["config.conf"]),
  };
  return Object.keys(checks).filter((number) => !checks[number](node));
}
