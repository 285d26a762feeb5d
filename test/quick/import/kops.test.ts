// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are variables that a template was to fill in.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check } from "../spec/support.ts";
import { errorsOf, kops, masters, useImport } from "./support.ts";

const { imported, space } = useImport();

const KEY = "arn:aws:kms:eu-central-1:123456789012:key/d1d8717f-10de-4620-b42b-a52088a5704a";
const AUDIT = "/srv/kubernetes/kube-apiserver/audit.yaml";
const inZone = (spec) => [{ ...kops(spec)[0], metadata: { name: "shop.example.com" } }];
const hook = (more) => ({ name: "tune", manifest: "Type=oneshot\nExecStart=/bin/true\n", ...more });

async function whole(theirs) {
  const { text, file, of } = await imported(theirs);
  expect([...of("not-imported"), ...errorsOf(text)]).toEqual([]);
  return file;
}

test("hooks and file assets become a script that writes them as they are, and starts the units", async () => {
  const content = "it's $HOME, `id` and ${NAME}";
  const fileAssets = [
    { name: "a", path: "/opt/a b/c", content: "the cluster's" },
    { name: "coded", isBase64: true, content: btoa("plain"), mode: "0755" },
  ];
  const hooks = [hook({ before: ["kubelet.service"] }), { name: "apt-daily.timer", disabled: true }];
  const { pools } = await whole(kops({ fileAssets, hooks }, { fileAssets: [{ path: "/opt/a b/c", content }] }));

  const script = pools[0].preBootstrap.replace(/'\/(?=opt|srv|etc)/g, `'${space.folder}/`);
  const calls = execFileSync("bash", ["-ec", `systemctl() { echo "$*"; }\n${script}`], { encoding: "utf8" });
  const [written, coded, unit] = ["opt/a b/c", "srv/kubernetes/assets/coded", "etc/systemd/system/tune.service"].map(
    (path) => [readFileSync(join(space.folder, path), "utf8"), statSync(join(space.folder, path)).mode & 0o777],
  );
  expect([written, coded]).toEqual([
    [content, 0o440],
    ["plain", 0o755],
  ]);
  expect(unit[0]).toBe("[Unit]\nBefore=kubelet.service\n[Service]\nType=oneshot\nExecStart=/bin/true\n");
  expect(calls.trim().split("\n")).toEqual([
    "daemon-reload",
    "add-wants multi-user.target tune.service",
    "restart --no-block tune.service",
    "disable --now apt-daily.timer",
  ]);
});

test("a hook reaches only the machines of its roles", async () => {
  const { pools, controlPlane } = await whole(kops({ hooks: [hook({ roles: ["Master", "Bastion"] })] }));
  expect([pools[0].preBootstrap, controlPlane.preBootstrap]).toEqual([undefined, expect.stringContaining("tune")]);
});

test("a file that a flag names, and one that this names, go to kubernetes.files", async () => {
  const content = "apiVersion: audit.k8s.io/v1beta1\n# See /opt/a/b and $(this).\n";
  const fileAssets = [
    { name: "audit", path: AUDIT, roles: ["ControlPlane"], content },
    { name: "other", path: "/opt/a/b", roles: ["Master"], content: "b" },
  ];
  const { kubernetes, controlPlane } = await whole(kops({ fileAssets, kubeAPIServer: { auditPolicyFile: AUDIT } }));
  expect(kubernetes).toEqual({
    apiServer: { "audit-policy-file": AUDIT },
    files: { [AUDIT]: { content: content.replace("v1beta1", "v1") }, "/opt/a/b": { content: "b" } },
  });
  expect(controlPlane.preBootstrap).toBeUndefined();
});

test("an error beside a file's text does not show that text", async () => {
  const { text } = await imported(kops({}));
  const errors = check(`${text}kubernetes:\n  files:\n    /nowhere: { content: hunter2 }\n`);
  expect(errors).toContainEqual(expect.objectContaining({ severity: "error" }));
  expect(JSON.stringify(errors)).not.toContain("hunter2");
});

test.each([
  [
    "Docker's mirror",
    kops({ docker: { registryMirrors: ["https://m.example.com"], logDriver: "json-file" } }),
    { registries: { "docker.io": ["https://m.example.com"] } },
  ],
  ["etcd's key", kops({ etcdClusters: [{ etcdMembers: [{ kmsKeyId: KEY }] }] }), { encryption: { disks: KEY } }],
  [
    "a security group in the place of kOps's",
    kops({}, { securityGroupOverride: "sg-0a", additionalSecurityGroups: ["sg-0b"] }),
    { pools: [{ securityGroups: ["sg-0a", "sg-0b"] }] },
  ],
  [
    "dns-controller for Ingresses",
    inZone({ externalDns: { watchIngress: true } }),
    { addons: ["storage", { name: "external-dns", values: { extraArgs: ["--compatibility=kops-dns-controller"] } }] },
  ],
  [
    "ExternalDNS that leaves Ingresses alone",
    inZone({ externalDns: { provider: "external-dns", watchIngress: false } }),
    { addons: ["storage", { values: { sources: ["service"] } }] },
  ],
  [
    "an API that has only the addresses of private control planes",
    masters({ api: { dns: {} }, kubernetesApiAccess: ["0.0.0.0/0"] }, { subnets: ["a"] }),
    { access: { api: { public: false } } },
  ],
  [
    "an audit log in a folder that is not mounted",
    kops({ kubeAPIServer: { auditLogPath: "/var/log/a.log" } }),
    { kubernetes: { apiServer: { "audit-log-path": "/var/log/kubernetes/audit/a.log" } } },
  ],
  [
    "a kubelet that leaves the kernel's settings alone",
    kops({ kubelet: { protectKernelDefaults: true } }),
    { pools: [{ preBootstrap: expect.stringContaining("kernel.panic=10") }] },
  ],
  [
    "the range of node ports that is open",
    kops({ nodePortAccess: ["10.9.0.0/24"], kubeAPIServer: { serviceNodePortRange: "20000-22767" } }),
    { pools: [{ ingress: Array(2).fill({ port: 20_000, toPort: 22_767 }) }] },
  ],
])("%s comes over", async (_, theirs, ours) => {
  expect(await whole(theirs)).toMatchObject(ours);
});

test("the name in kOps's own certificate is not asked of kubeadm's", async () => {
  const file = await whole(kops({ kubeAPIServer: { requestheaderAllowedNames: ["aggregator"] } }));
  expect(file.kubernetes).toBeUndefined();
});

test.each([
  ["hooks[0]", { hooks: [hook({ requires: ["docker.service"] })] }, "tune"],
  ["hooks[0]", { hooks: [{ execContainer: { image: "busybox" } }] }, "busybox"],
  ["hooks[0]", { hooks: [hook({ name: "a; reboot" })] }, "reboot"],
  ["hooks[0]", { hooks: [hook({ roles: ["Master"], manifest: "ExecStart=/usr/bin/apt-get update" })] }, "apt-get"],
  ["fileAssets[0]", { fileAssets: [{ name: "a", content: "password: hunter2" }] }, "hunter2"],
  ["fileAssets[0]", { fileAssets: [{ name: "a", isBase64: true, content: "/wA" }] }, "assets/a"],
  ["fileAssets[0]", { fileAssets: [{ path: "/etc/containerd/config.toml", content: "a" }] }, "config.toml"],
  ["kubeControllerManager.eventBurst", { kubeControllerManager: { eventBurst: 40 } }, "event-burst"],
  ["kubelet.max-pods", { kubelet: { "max-pods": 47 } }, "maxPods"],
  ["kubelet.clusterDNS", { kubelet: { clusterDNS: "169.254.20.10" } }, "169.254"],
  ["docker.logDriver", { docker: { logDriver: "awslogs" } }, "awslogs"],
])("%s is reported, and not written: %j", async (path, spec, unwanted) => {
  const { text, of } = await imported(kops(spec));
  expect(of("not-imported")).toMatchObject([{ path: `[0].spec.${path}` }]);
  expect(text).not.toContain(unwanted);
  expect(errorsOf(text)).toEqual([]);
});

test.each([
  ["updatePolicy", kops({ updatePolicy: "external" })],
  ["kubelet", kops({ kubelet: { podPidsLimit: 99 } })],
  ["cloudConfig", kops({})],
  ["cloudConfig.awsEBSCSIDriver", kops({ cloudConfig: { awsEBSCSIDriver: { managed: false } } })],
  ["cloudConfig.awsEBSCSIDriver.version", kops({ cloudConfig: { awsEBSCSIDriver: { version: "v1.25.0" } } })],
  ["externalDns", inZone({})],
])("the choice about %s is told", async (path, theirs) => {
  const { of } = await imported(theirs);
  expect(of("import-choice").map((each) => each.path)).toContain(`[0].spec.${path}`);
});

test.each(["CLUSTER_VERSION", "$version"])("the version %s is a line to edit", async (kubernetesVersion) => {
  const { of } = await imported(kops({ kubernetesVersion }));
  expect([...of("not-imported"), ...of("needs-value")]).toMatchObject([{ rule: "needs-value", path: "version" }]);
});

test("a template that brings in whole blocks is to be filled in first", async () => {
  const text = "apiVersion: kops/v1alpha2\nkind: Cluster\nspec:\n  subnets:\n${subnets}\n  channel: stable\n";
  await expect(imported(text)).rejects.toMatchObject({ code: "not-importable" });
});

/** What a script asks of systemd, and when it writes a file. */
function systemdCalls(script: string): string[] {
  const moved = script.replaceAll("'/etc", `'${mkdtempSync(join(space.folder, "node"))}`);
  const stub = `printf() { echo written >&3; }; systemctl() { echo "$*" >&3; }; exec 3>&1`;
  return execFileSync("bash", ["-ec", `${stub}\n${moved}`], { encoding: "utf8" })
    .trim()
    .split("\n");
}

test("as with kOps, a hook may need a later one, and the node waits for neither", async () => {
  const { pools } = await whole(kops({ hooks: [hook({ requires: ["later.service"] }), hook({ name: "later" })] }));
  const calls = systemdCalls(pools[0].preBootstrap).filter((call) => /^(written|restart)/.test(call));
  expect(calls).toEqual(["written", "written", "restart --no-block tune.service", "restart --no-block later.service"]);
});

test("a hook without a name is numbered among those of its role", async () => {
  const hooks = [hook({ name: undefined, roles: ["Master"] }), hook({ name: undefined })];
  const { pools } = await whole(kops({ hooks }));
  expect(pools[0].preBootstrap).toContain("/kops-hook-0.service");
});

const tokensAt = (path) =>
  kops({ fileAssets: [{ name: "a", path, content: "hunter2,admin,1" }], kubeAPIServer: { tokenAuthFile: path } });

test("a file that a flag names stays out of user data, though it has no roles and does not look secret", async () => {
  const { pools, kubernetes } = await whole(tokensAt("/srv/kubernetes/tokens.csv"));
  expect(JSON.stringify(pools)).not.toContain("hunter2");
  expect(JSON.stringify(kubernetes.files)).toContain("hunter2");

  const { text, of } = await imported(tokensAt("/var/lib/tokens.csv"));
  expect(text).not.toContain("hunter2");
  expect(of("not-imported")).toContainEqual(expect.objectContaining({ path: "[0].spec.fileAssets[0]" }));
});

test("a certificate that a flag names still reaches the pools", async () => {
  const [path, content] = ["/etc/ssl/idp.crt", "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n"];
  const { pools } = await whole(kops({ fileAssets: [{ path, content }], kubeAPIServer: { oidcCAFile: path } }));
  expect(pools[0].preBootstrap).toContain(content);
});

test("a variable in the place of base64 does not become an empty file", async () => {
  const { file, of } = await imported(kops({ fileAssets: [{ name: "a", isBase64: true, content: "{{ .x }}" }] }));
  expect(file.pools[0].preBootstrap).toBeUndefined();
  expect(of("not-imported")).toMatchObject([{ path: "[0].spec.fileAssets[0]" }]);
});

test("a slip beside a file's text offers no empty list of fields", async () => {
  const { text } = await imported(kops({}));
  const errors = check(`${text}kubernetes:\n  files:\n    /opt/a/b: { content: a, mode: b }\n`);
  expect(errors).toContainEqual(expect.objectContaining({ rule: "unknown-key", fix: "remove it" }));
});
