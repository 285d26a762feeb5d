import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { builtInAddons } from "../../../src/core/addons/declared.ts";
import { legacyOf } from "../../../src/core/addons/legacy.ts";
import { quantity } from "../../../src/core/kube/requests.ts";
import { placeIn } from "../../../src/core/room/places.ts";
import { check, parseClusterFile, userData } from "../../../src/index.ts";
import { reservedOn } from "../../../src/providers/aws/ec2/bootstrap/reserved.ts";
import machineScript from "../../../src/providers/aws/ec2/bootstrap/scripts/machine.sh?raw";
import { filesOf } from "./support.ts";

const MIB = 2 ** 20;
const ON_EC2 = { target: "ec2", region: "eu-central-1" };

const fileOf = (fields) =>
  parseClusterFile(JSON.stringify({ apiVersion: "slipway/v1", name: "shop", target: "local", ...fields }), "a.json");

const controlPlaneFiles = async (fields) => (await filesOf([(await userData(fileOf(fields)))[0].text]))[0];

async function apiServerWith(apiServer, more = {}) {
  const files = await controlPlaneFiles({ kubernetes: { apiServer }, ...more });
  const { extraArgs, extraVolumes } = JSON.parse(files["/etc/slipway/kubeadm.json"])[1].apiServer;
  const flags = Object.fromEntries(extraArgs.map(({ name, value }) => [name, value]));
  expect(Object.keys(flags)).toHaveLength(extraArgs.length);
  return { flags, folders: extraVolumes.map(({ mountPath }) => mountPath) };
}

test("the file's oidc flags take the place of the limit on anonymous requests, and of nothing else", async () => {
  const { "authentication-config": limit, ...usual } = (await apiServerWith({})).flags;
  expect(limit).toBeDefined();
  const oidc = { "oidc-issuer-url": "https://id.example.com", "oidc-client-id": "shop" };
  expect((await apiServerWith(oidc)).flags).toEqual({ ...usual, ...oidc });
});

const allowing = (...paths) => ({ anonymous: { enabled: true, conditions: paths.map((path) => ({ path })) } });

test.each([
  [{ jwt: [] }, ["warning anonymous-requests"]],
  [allowing("/livez", "/readyz", "/version"), []],
  [allowing("/livez"), ["error reserved-flag"]],
  [{ anonymous: { enabled: false } }, ["error reserved-flag"]],
])("the file's own authentication-config with %j gives %j", async (config, expected) => {
  const folder = mkdtempSync(join(tmpdir(), "slipway-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [source, path] = [join(folder, "auth.json"), "/etc/kubernetes/extra/auth.json"];
  writeFileSync(source, JSON.stringify(config));
  const file = fileOf({ kubernetes: { apiServer: { "authentication-config": path }, files: { [path]: source } } });
  const findings = await check(file, { offline: true });
  expect(findings.map(({ severity, rule }) => `${severity} ${rule}`)).toEqual(expected);
});

test("the file's audit flags win one by one, and the log stays capped", async () => {
  const own = { "audit-log-path": "/var/log/mine/api.log", "audit-log-maxage": "7" };
  const { flags, folders } = await apiServerWith(own);
  expect(flags).toMatchObject({ ...own, "audit-log-maxbackup": "10", "audit-log-maxsize": "100" });
  expect(folders).toContain("/var/log/mine");
  expect(Object.keys((await apiServerWith({}, { logs: { types: [] } })).flags).join()).not.toContain("audit");
});

test.each([
  [{}, true],
  [{ network: { policy: false } }, false],
  [{ artifacts: { source: "packages" } }, false],
])("with %j, a new cluster gets the enforcer: %s", async (fields, isThere) => {
  const manifests = parseAllDocuments((await controlPlaneFiles(fields))["/etc/slipway/manifests.yaml"]);
  const names = manifests.map((each) => `${each.get("kind")} ${each.getIn(["metadata", "name"])}`);
  expect(names.includes("DaemonSet kube-network-policies")).toBe(isThere);
});

test("metrics-server verifies kubelets from when an API server does", async () => {
  const { spec } = fileOf({ addons: ["metrics-server"] });
  async function valuesBeside(...command) {
    const api = { get: async () => ({ metadata: {}, items: [{ spec: { containers: [{ command }] } }] }) };
    return JSON.stringify(builtInAddons(spec, "1.34", await legacyOf(spec, api)));
  }
  expect(await valuesBeside("kube-apiserver")).toContain("--kubelet-insecure-tls");
  expect(await valuesBeside("kube-apiserver", "--kubelet-certificate-authority=ca.crt")).not.toContain("insecure");
});

test("a roll counts what a new node on ec2 reserves, where the running ones reserve less", () => {
  const { spec } = fileOf({ ...ON_EC2, pools: [{ name: "web", machine: "m5.large" }] });
  const old = {
    metadata: { labels: { "node.kubernetes.io/instance-type": "m5.large" } },
    status: { capacity: { cpu: "2", memory: "7800Mi" }, allocatable: { cpu: "1930m", memory: "7444Mi" } },
  };
  expect(placeIn(spec.pools[0], 1, spec, [old]).free).toMatchObject({ cpu: 1.93, memory: (7800 - 1465 - 100) * MIB });
});

test("a node on ec2 reserves what a roll counts on, and never over a quarter of its memory", async () => {
  const folder = mkdtempSync(join(tmpdir(), "slipway-reserved-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const script = machineScript
    .replace("/etc/slipway/patches", folder)
    .replace("/proc/meminfo", join(folder, "meminfo"));
  const patch = join(folder, "kubeletconfiguration+merge.json");
  const machines = fc.record({
    cpu: fc.constantFrom(1, 2, 3, 4, 8, 96),
    mebibytes: fc.oneof(fc.integer({ min: 400, max: 9000 }), fc.constant(2 ** 20)),
    maxPods: fc.option(fc.integer({ min: 4, max: 250 }), { nil: undefined }),
  });
  for (const { cpu, mebibytes, maxPods } of fc.sample(machines, { seed: 18, numRuns: 15 })) {
    writeFileSync(patch, JSON.stringify({ maxPods }));
    writeFileSync(join(folder, "meminfo"), `MemTotal: ${mebibytes * 1024} kB\n`);
    await execa("bash", { input: `${script}\nnproc() { echo ${cpu}; }\nfit_kubelet`, env: { STATE: folder } });
    const { kubeReserved, shutdownGracePeriod } = JSON.parse(readFileSync(patch, "utf8"));
    const counted = reservedOn({ maxPods }, { cpu, memory: mebibytes * MIB });
    expect(quantity(kubeReserved.cpu)).toBeCloseTo(counted.cpu, 6);
    expect(quantity(kubeReserved.memory) + 100 * MIB).toBe(counted.memory);
    expect(quantity(kubeReserved.memory)).toBeLessThanOrEqual((mebibytes * MIB) / 4);
    expect(shutdownGracePeriod).toBe("30s");
  }
});
