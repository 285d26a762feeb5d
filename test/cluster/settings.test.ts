import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { deployment, localCluster, packagesFolder } from "../support/cluster.ts";
import { IS_FULL } from "../support/sampling.ts";

// One cluster, on a host that has a proxy with a password, a CA of its own, and containers that ignore strangers' ARP.

const [SUBNET, HOST, MIRROR, PROXY] = ["10.214.7.0/24", "10.214.7.1", 18543, 18128];
const ADMISSION = "/etc/kubernetes/extra/admission.yaml";
const PASSWORD = "pa55'word";
const host = mkdtempSync(join(tmpdir(), "slipway-host-"));

const kubernetes = {
  featureGates: { ContainerStopSignals: true },
  apiServer: { "admission-control-config-file": ADMISSION, "enable-admission-plugins": "DenyServiceExternalIPs" },
  controllerManager: { controllers: "-cronjob" },
  scheduler: { "kube-api-qps": 77 },
  files: { [ADMISSION]: "./admission.yaml" },
  kubeProxy: { metricsBindAddress: "0.0.0.0:10249" },
};
const kubelet = { evictionHard: { "memory.available": "150Mi" }, kubeReserved: { pid: 100 }, podPidsLimit: 777 };
const file = {
  network: { cidr: SUBNET },
  kubernetes,
  registries: { "registry.example.test": `https://${HOST}:${MIRROR}` },
  controlPlane: { labels: { "ingress-ready": true } },
  pools: [{ name: "web", min: 1, kubelet }],
};
const env = {
  HTTPS_PROXY: `http://me:${PASSWORD}@${HOST}:${PROXY}`,
  NO_PROXY: "10.214.7.2",
  NODE_EXTRA_CA_CERTS: join(host, "both.pem"),
  CONTAINERS_CONF: join(host, "containers.conf"),
};
const cluster = localCluster("tuned", file, { env });
const CONTROL_PLANE = "tuned-control-plane-1";
const [servers, tunnels] = [[], []];
let worker = "";

const admission = (enforce) => ({
  apiVersion: "apiserver.config.k8s.io/v1",
  kind: "AdmissionConfiguration",
  plugins: [
    {
      name: "PodSecurity",
      configuration: {
        apiVersion: "pod-security.admission.config.k8s.io/v1",
        kind: "PodSecurityConfiguration",
        defaults: { enforce },
        exemptions: { namespaces: ["kube-system"], usernames: ["only-in-the-file"] },
      },
    },
  ],
});

const inSystem = (...args) => cluster.get("--namespace=kube-system", ...args);
const commandOf = async (name) => (await inSystem(`pod/${name}-${CONTROL_PLANE}`)).spec.containers[0].command;
const kubeletOf = async (node) =>
  JSON.parse(await cluster.kubectl(["get", "--raw", `/api/v1/nodes/${node}/proxy/configz`])).kubeletconfig;
const onWorker = (script) => cluster.containers("exec", worker, "sh", "-c", script);
const privilegedPod = () => cluster.kubectl(["run", "root", "--image=a", "--privileged", "--dry-run=server"]);

beforeAll(async () => {
  await execa("openssl", [
    ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=company"],
    ...["-addext", `subjectAltName=IP:${HOST}`, "-keyout", join(host, "key.pem"), "-out", join(host, "cert.pem")],
  ]);
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(host, name), "utf8"));
  const packages = await packagesFolder();
  const trusted = process.env.NODE_EXTRA_CA_CERTS ? readFileSync(process.env.NODE_EXTRA_CA_CERTS, "utf8") : "";
  writeFileSync(env.NODE_EXTRA_CA_CERTS, trusted + cert + key);
  const sysctls = ["all", "default"].map((each) => `net.ipv4.conf.${each}.arp_ignore=2`);
  writeFileSync(env.CONTAINERS_CONF, `[containers]\ndefault_sysctls = ${JSON.stringify(sysctls)}\n`);
  cluster.write(admission("baseline"), "admission.yaml");
  await cluster.apply();
  worker = (await cluster.readyNodes()).find((name) => name !== CONTROL_PLANE);

  const mirror = createTlsServer({ key, cert }, ({ url }, response) => {
    const path = join(packages, url.replace(/\?.*/, "").replace(/manifests\/.*/, "manifests/1.37"));
    if (!existsSync(path)) return response.writeHead(404).end();
    const body = readFileSync(path);
    const headers = { "content-type": "application/vnd.oci.image.manifest.v1+json", "content-length": body.length };
    response.writeHead(200, headers).end(body);
  });
  const proxy = createServer().on("connect", ({ url, headers }, socket) => {
    tunnels.push([url, atob(headers["proxy-authorization"].split(" ")[1])]);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  servers.push(mirror.listen(MIRROR, HOST), proxy.listen(PROXY, HOST));
  await Promise.all(servers.map((server) => once(server, "listening")));
});
afterAll(async () => {
  for (const server of servers) server.close().closeAllConnections();
  await cluster.cleanUp();
  rmSync(host, { recursive: true });
});

test("flags, gates and files reach the control plane, beside kubeadm's own", async () => {
  await expect(privilegedPod()).rejects.toThrow('violates PodSecurity "baseline');
  expect(await commandOf("kube-apiserver")).toEqual(
    expect.arrayContaining([
      "--enable-admission-plugins=DenyServiceExternalIPs,NodeRestriction",
      "--feature-gates=ContainerStopSignals=true",
    ]),
  );
  expect((await commandOf("kube-controller-manager")).join(" ")).toContain("--controllers=-cronjob,*,bootstrapsigner");
  expect(await commandOf("kube-scheduler")).toContain("--kube-api-qps=77");
  expect((await cluster.get("nodes", "--selector=ingress-ready=true")).items).toHaveLength(1);
  expect(await cluster.json("plan")).toMatchObject({ changes: [], steps: [] });
});

test("a pool's kubelet has its settings and the other thresholds, on containerd 2", async () => {
  expect(await kubeletOf(worker)).toMatchObject({
    evictionHard: { "memory.available": "150Mi", "nodefs.available": "0%" },
    kubeReserved: { pid: "100" },
    podPidsLimit: 777,
    featureGates: kubernetes.featureGates,
  });
  expect((await kubeletOf(CONTROL_PLANE)).podPidsLimit).toBe(-1);
  expect((await cluster.get("node", worker)).status.nodeInfo.containerRuntimeVersion).toMatch(/^containerd:\/\/2\./);
});

test("a node pulls from the mirror under the host's CA, and all else through the host's proxy", async () => {
  await cluster.create(
    deployment("mirrored", { image: "registry.example.test/library/busybox:1.37" }),
    deployment("proxied", { image: "elsewhere.example.test/app:1" }),
  );
  await cluster.available("mirrored");
  await expect
    .poll(() => tunnels, { timeout: 60_000 })
    .toContainEqual(["elsewhere.example.test:443", `me:${PASSWORD}`]);
  await cluster.kubectl(["delete", "deployments", "--all", "--wait=false"]);

  const userData = "zcat /var/lib/cloud/seed/nocloud/user-data";
  const open = [
    await cluster.containers("inspect", worker, CONTROL_PLANE),
    await cluster.containers("exec", CONTROL_PLANE, "sh", "-c", `${userData}; cat /etc/kubernetes/manifests/*`),
    await onWorker(`${userData}; cat /etc/slipway/host/authorities.pem`),
  ];
  expect(open.join()).not.toMatch(/pa55|only-in-the-file|BEGIN PRIVATE KEY/);
  expect(await onWorker("stat -c %a /etc/slipway/host/proxy.env")).toBe("600");
});

test("kube-proxy and the labels change in place, and a setting that is taken out goes back", async () => {
  const metrics = (address) => onWorker(`curl -sm 3 http://${address}:10249/proxyMode || :`);
  expect(await metrics("$(hostname -i)")).toBe("iptables");
  kubernetes.kubeProxy = { mode: "nftables" };
  cluster.edit({ kubernetes, controlPlane: { labels: { edge: "a" } } });
  const { changes, steps } = await cluster.apply();
  expect([changes, steps.map(({ action }) => action)]).toEqual([[], ["relabel", "configure"]]);
  await expect.poll(() => metrics("127.0.0.1"), { timeout: 120_000, interval: 1000 }).toBe("nftables");
  expect(await metrics("$(hostname -i)")).toBe("");
  expect((await cluster.get("nodes", "--selector=edge=a,!ingress-ready")).items).toHaveLength(1);
});

const BAD = [
  ["apiServer", { "event-ttl": "soon" }, /kube-apiserver: Error: invalid argument "soon" for "--event-ttl"/],
  ...(IS_FULL ? [["scheduler", { "no-such": 1 }, /kube-scheduler: Error: unknown flag: --no-such/]] : []),
];

test.each(BAD)(
  "a bad flag of the %s stops in its own words, and the earlier file goes back",
  async (of, flag, said) => {
    cluster.edit({ kubernetes: { ...kubernetes, [of]: { ...kubernetes[of], ...flag } } });
    const [finding] = await cluster.refusal("apply", "--yes");
    expect(finding.rule).toBe("setting-refused");
    expect(finding.evidence.join("\n")).toMatch(said);
    cluster.edit({ kubernetes });
    await cluster.apply();
    await expect(privilegedPod()).rejects.toThrow("violates PodSecurity");
  },
);

test.runIf(IS_FULL)("an edit of a file's text replaces the control plane", async () => {
  cluster.write(admission("privileged"), "admission.yaml");
  expect((await cluster.apply()).steps).toMatchObject([{ action: "replace", risks: ["disruption"] }]);
  expect(await privilegedPod()).toContain("created");
});

test.runIf(IS_FULL).each([
  ["gate", { featureGates: { NoSuchGate: true } }, "unrecognized feature gate: NoSuchGate"],
  ["setting of kube-proxy", { kubeProxy: { nodePortAddresses: ["nowhere"] } }, "must be a valid CIDR"],
])("a bad %s says why, leaves a kube-proxy running, and the earlier file goes back", async (_, edit, said) => {
  cluster.edit({ kubernetes: { ...kubernetes, ...edit } });
  expect(JSON.stringify(await cluster.refusal("apply", "--yes"))).toContain(said);
  expect((await inSystem("daemonset/kube-proxy")).status.numberAvailable).toBeGreaterThan(0);
  cluster.edit({ kubernetes });
  await cluster.apply();
  expect(await cluster.readyNodes()).toEqual([CONTROL_PLANE, worker]);
});
