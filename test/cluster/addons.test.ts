import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { freeLoopbackPort } from "../../src/providers/local/runtime/host-network.ts";
import {
  chartFiles,
  configMap,
  HELM,
  manifestOf,
  packed,
  serveFolders,
  WITH_HELM,
  writeFiles,
} from "../support/addons.ts";
import { BIN } from "../support/cli.ts";
import { BUSYBOX, deployment, localCluster } from "../support/cluster.ts";

// One cluster, which is the rehearsal of a cloud file. Each test goes on from the one before.

const cluster = localCluster("t-addons-rehearsal", {}, { env: { ...WITH_HELM, SLIPWAY_ARTIFACTS: "packages" } });
const REHEARSAL = ["--local", "-f", "cloud/cluster.yaml"];
const pools = [
  { name: "web", machine: "m7g.large", min: 0, max: 9, labels: { tier: "web" }, taints: ["a=b:PreferNoSchedule"] },
];
const cloud = join(cluster.folder, "cloud");
const [apiPort, port] = [await freeLoopbackPort(), await freeLoopbackPort()];
const local = { apiPort, ports: [`${port}:10256`], mounts: [".:/cloud:ro"] };
let site = {};

const declare = (...addons) =>
  writeFiles(cloud, {
    "cluster.yaml": stringify({
      apiVersion: "slipway/v1",
      name: "t-addons",
      target: "eks",
      region: "us-east-2",
      pools,
      addons,
      local,
    }),
  });
const stepsOf = ({ steps }) =>
  steps.map(({ action, name }) => `${action} ${name}`).filter((step) => /add-on/.test(step));
const planned = async () => stepsOf(await cluster.json("plan", ...REHEARSAL));
async function apply(options) {
  const { stdout, stderr } = await cluster.slipway(["apply", "--yes", "--json", ...REHEARSAL], {
    reject: true,
    ...options,
  });
  return { steps: stepsOf(JSON.parse(stdout)), stderr };
}
const refusal = async () => (await cluster.refusal("apply", "--yes", ...REHEARSAL)).at(-1);
const names = async (kinds, namespace) =>
  (await cluster.get(kinds, "--namespace", namespace)).items
    .map(({ metadata }) => metadata.name)
    .filter((name) => name !== "kube-root-ca.crt");
const releases = async () =>
  JSON.parse((await cluster.run(HELM, ["list", "--all-namespaces", "--output=json"])).stdout);

const crd = (kind) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.example.com` },
  spec: {
    ...{ group: "example.com", scope: "Namespaced", names: { kind, plural: `${kind.toLowerCase()}s` } },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
});
const custom = (kind, name) => ({ apiVersion: "example.com/v1", kind, metadata: { name } });
const secret = (stringData) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "keys" }, stringData });
const namespace = (name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
const claim = (name) => ({
  ...{ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name } },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } },
});
const hook = (when, script) => ({
  ...{ apiVersion: "v1", kind: "Pod", metadata: { name: when, annotations: { "helm.sh/hook": when } } },
  spec: {
    restartPolicy: "Never",
    terminationGracePeriodSeconds: 0,
    containers: [{ name: "hook", image: BUSYBOX, command: ["sh", "-c", script] }],
  },
});

const extras = { name: "extras", manifest: "./extras", namespace: "extras" };
const app = { name: "app", chart: "./app", namespace: "app", values: { password: "first-s3cret" } };
const settings = configMap("settings", { password: "{{ .Values.password }}" });

beforeAll(async () => {
  site = await serveFolders(join(cluster.folder, "site"));
  await cluster.destroy();
});
afterAll(async () => {
  site.stop();
  await cluster.cleanUp();
});

test("a cloud file is rehearsed with its pools, a folder of manifests and a chart", async () => {
  writeFiles(cloud, {
    // In the order that kubectl could not apply.
    "extras/a.yaml": manifestOf(
      custom("Gadget", "ours"),
      custom("Widget", "ours"),
      configMap("far", {}, { namespace: "other" }),
    ),
    "extras/b/c.yml": manifestOf(
      deployment("worker"),
      claim("files"),
      configMap("dropped"),
      secret({ a: "1", b: "2" }),
      crd("Gadget"),
      crd("Widget"),
      namespace("other"),
    ),
    "extras/README.md": "Not a manifest.",
    ...chartFiles("app", [deployment("app"), settings, claim("first"), claim("second"), configMap("dropped")]),
  });
  // Helm takes this, though it is not valid YAML.
  writeFiles(cloud, { "app/templates/lax.yaml": `${manifestOf(claim("lax"))}  storageClassName: "stan\\\ndard"\n` });
  declare(extras, app, "autoscaler");
  // This helm notes its arguments.
  const spy = `#!/bin/sh\necho "$@" >>${cluster.folder}/arguments\nexec ${HELM} "$@"\n`;
  await cluster.run("sh", ["-c", "mkdir spy && cat >spy/helm && chmod +x spy/helm"], { input: spy });
  const { steps, stderr } = await apply({ env: { PATH: `${cluster.folder}/spy:${process.env.PATH}` } });

  expect(steps).toEqual(["install add-on extras", "install add-on app"]);
  expect(stderr).toContain("left out: the add-on autoscaler");
  const [node] = (await cluster.get("nodes", "--selector", "tier=web")).items;
  expect(node.spec.taints).toEqual([{ key: "a", value: "b", effect: "PreferNoSchedule" }]);
  expect((await cluster.get("deployments", "-A")).items.map(({ status }) => status.readyReplicas > 0)).toEqual([
    true,
    true,
    true,
  ]);
  expect(await names("gadgets,widgets", "extras")).toEqual(["ours", "ours"]);
  expect(await releases()).toMatchObject([{ name: "app", namespace: "app", status: "deployed" }]);
  expect((await cluster.get("configmap/settings", "-n", "app")).data.password).toBe("first-s3cret");
  const args = readFileSync(join(cluster.folder, "arguments"), "utf8");
  expect(args).toContain("upgrade app");
  expect(args + stderr).not.toContain("s3cret");
  expect(await planned()).toEqual([]);
});

test("the rehearsal has the file's ports, and its mounts on every node", async () => {
  expect(await cluster.kubectl(["config", "view"])).toContain(`server: https://127.0.0.1:${apiPort}`);
  // That is kube-proxy's port.
  expect(await (await fetch(`http://127.0.0.1:${port}/healthz`)).json()).toHaveProperty("lastUpdated");
  for (const node of await cluster.readyNodes()) {
    const input = "cat /cloud/extras/README.md; touch /cloud/new";
    expect(await cluster.slipway(["shell", node, ...REHEARSAL], { input })).toMatchObject({
      stdout: "Not a manifest.",
      stderr: expect.stringContaining("Read-only"),
    });
  }
});

test("a change prunes what left, but for claims, and for a CRD that has others' objects", async () => {
  const { uid } = (await cluster.get("configmap/dropped", "-n", "app")).metadata;
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "dropped", uid }];
  const owned = { ...claim("owned"), metadata: { name: "owned", namespace: "app", ownerReferences } };
  await cluster.create(custom("Widget", "theirs"), configMap("theirs"), owned);
  rmSync(join(cloud, "extras"), { recursive: true });
  writeFiles(cloud, {
    "extras/all.yaml": manifestOf(
      deployment("worker"),
      secret({ a: "1" }),
      configMap("theirs", { ours: "1" }, { namespace: "default" }),
    ),
    ...chartFiles("app", [deployment("app"), settings, claim("second"), hook("pre-delete", "true")]),
  });
  declare(extras, { ...app, values: { password: "second" } });
  const { steps, stderr } = await apply();

  expect(steps).toEqual(["update add-on extras", "update add-on app"]);
  expect(await names("configmaps,pvc,widgets", "extras")).toEqual(["files"]);
  expect(await names("configmaps,pvc", "app")).toEqual(["settings", "first", "lax", "owned", "second"]);
  expect((await cluster.get("secret/keys", "-n", "extras")).data).toEqual({ a: btoa("1") });
  expect(await names("crds", "default")).toEqual(["widgets.example.com"]);
  expect(await names("namespaces", "default")).not.toContain("other");
  expect(stderr).toContain("CustomResourceDefinition widgets.example.com (it still has Widget theirs)");
  expect((await cluster.get("configmap/settings", "-n", "app")).data.password).toBe("second");
});

test("an object that someone deleted is put back", async () => {
  await cluster.kubectl(["delete", "configmap/settings", "-n", "app"]);
  expect(stepsOf(await cluster.json("status", ...REHEARSAL))).toEqual(["repair add-on app"]);
  expect((await apply()).steps).toEqual(["repair add-on app"]);
  expect(await names("configmaps", "app")).toEqual(["settings"]);
});

test("a run that is killed inside Helm leaves a pending release, and the next one finishes", async () => {
  const slow = { name: "slow", chart: "./slow", namespace: "slow" };
  writeFiles(cloud, chartFiles("slow", [configMap("early"), hook("post-install", "sleep {{ .Values.seconds }}")]));
  declare(extras, { ...app, values: { password: "second" } }, { ...slow, values: { seconds: 600 } });
  const doomed = cluster.run(process.execPath, [BIN, "apply", "--yes", ...REHEARSAL], { detached: true });
  await vi.waitFor(async () => expect(await names("pods", "slow")).toEqual(["post-install"]), {
    timeout: 60_000,
    interval: 300,
  });
  process.kill(-doomed.pid, "SIGKILL");
  await doomed;
  expect((await cluster.get("secrets", "-n", "slow")).items[0].metadata.labels.status).toBe("pending-install");

  await cluster.kubectl(["delete", "pod/post-install", "-n", "slow"]);
  writeFiles(cloud, chartFiles("slow", [configMap("late")]));
  expect((await apply()).steps).toEqual(["update add-on slow"]);
  expect(await releases()).toMatchObject([{ name: "app" }, { name: "slow", status: "deployed" }]);
  expect(await names("configmaps", "slow")).toEqual(["late"]);
});

test("add-ons that leave the file are removed, without claims or namespaces in use", async () => {
  declare();
  const { steps, stderr } = await apply();
  expect(steps).toEqual(["remove add-on slow", "remove add-on app", "remove add-on extras"]);
  expect(await releases()).toEqual([]);
  expect(await names("deployments,configmaps,pvc", "extras")).toEqual(["files"]);
  expect(await names("deployments,configmaps,pvc,pods", "app")).toEqual([
    "first",
    "lax",
    "owned",
    "second",
    "pre-delete",
  ]);
  expect(await names("namespaces", "default")).not.toContain("slow");
  expect(await names("configmaps", "default")).toEqual(["theirs"]);
  expect(stderr).toContain("Namespace extras (it still has PersistentVolumeClaim files)");
  expect(await planned()).toEqual([]);
});

test("a manifest comes from a URL, and a repository's chart stays at the version that was installed", async () => {
  const publish = async (...versions) => {
    const entries = versions.map((version) => ({ name: "remote", version, urls: [`remote-${version}.tgz`] }));
    const archive = await packed(chartFiles("remote", [settings], versions[0]));
    const index = stringify({ apiVersion: "v1", entries: { remote: entries } });
    writeFiles(join(cluster.folder, "site"), {
      "index.yaml": index,
      [entries[0].urls[0]]: archive,
      "a.yaml": manifestOf(configMap("fetched")),
    });
  };
  const remote = (password) => ({ name: "remote", chart: "remote", repo: site.url, values: { password } });
  await publish("1.0.0");
  declare({ name: "fetched", manifest: `${site.url}/a.yaml` }, remote("a"));
  await apply();
  await publish("2.0.0", "1.0.0");
  declare({ name: "fetched", manifest: `${site.url}/a.yaml` }, remote("b"));
  expect((await apply()).steps).toEqual(["update add-on remote"]);
  expect(await releases()).toMatchObject([{ chart: "remote-1.0.0", revision: "2" }]);
  expect(await names("configmaps", "default")).toEqual(["fetched", "settings", "theirs"]);
});

test.each([
  [{ ...configMap("typo"), dat: {} }, "addon-refused", /ConfigMap typo.*dat/],
  [custom("Unknown", "what"), "addon-refused", /no kind Unknown/],
  [
    deployment("absent", { image: "absent:1", imagePullPolicy: "Never" }),
    "addon-unhealthy",
    /cannot pull the image absent:1/,
  ],
])("a bad add-on fails the apply with the reason, and stays in the plan: %#", async (object, rule, message) => {
  writeFiles(cloud, { "bad.yaml": manifestOf(object) });
  declare({ name: "bad", manifest: "bad.yaml" });
  expect(await refusal()).toMatchObject({ rule, path: "addons[0]", message: expect.stringMatching(message) });
  expect(await planned()).toEqual(["update add-on bad"]);
});

test("a release that someone else installed is left alone", async () => {
  await cluster.run(HELM, ["install", "slow", join(cloud, "slow")], { reject: true });
  declare({ name: "slow", chart: "./slow" });
  expect(await refusal()).toMatchObject({ rule: "name-taken", fix: expect.stringContaining("rename") });
  declare();
  await apply();
  expect(await releases()).toMatchObject([{ name: "slow", revision: "1" }]);
});

test("destroy needs only the name that list shows", async () => {
  const listed = async () => (await cluster.json("list")).clusters.map(({ name }) => name);
  expect(await listed()).toContain(cluster.name);
  await cluster.slipway(["destroy", "--name", cluster.name, "--yes", "--delete-volumes"], { cwd: "/", reject: true });
  expect(await listed()).not.toContain(cluster.name);
});
