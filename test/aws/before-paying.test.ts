import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { apply, check, destroy, writeKubeconfig } from "../../src/index.ts";
import { chartFiles, configMap, manifestOf, WITH_HELM, writeFiles } from "../support/addons.ts";
import { build, clients, REGION, refusal, small, useAccount } from "./support/account.ts";

const account = useAccount();
let folders = 0;

/** Writes the files into a new folder, and gives a path in it. */
function at(path, files = {}) {
  const folder = join(account.folder, `case-${folders++}`);
  writeFiles(folder, files);
  return join(folder, path);
}

const errorsOf = async (file) => (await check(file)).filter(({ severity }) => severity === "error");

async function expectStoppedEarly(file, finding) {
  expect(await errorsOf(file)).toMatchObject([finding]);
  expect(await refusal(apply(file, { confirm: () => true }))).toMatchObject(finding);
  expect(account.writes()).toEqual([]);
}

test.each([
  ["a folder", "config", { "config/a": "" }, "kubeconfig-unwritable"],
  ["below a file", "home/.kube/config", { home: "" }, "kubeconfig-unwritable"],
  ["broken", "config", { config: "clusters: [\n" }, "kubeconfig-unreadable"],
])("a kubeconfig that is %s stops apply before it makes anything", async (_, path, files, rule) => {
  vi.stubEnv("KUBECONFIG", at(path, files));
  await expectStoppedEarly(small(), { rule });
});

const chart = (objects, more = "", files = {}) => {
  const own = chartFiles("app", objects);
  return { ...own, "app/Chart.yaml": own["app/Chart.yaml"] + more, ...files };
};
const REQUIRED = configMap("a", { host: '{{ required "name a host" .Values.host }}' });
const OLD_JOB = { apiVersion: "batch/v1beta1", kind: "CronJob", metadata: { name: "a" } };

test.each([
  ["unbuilt dependencies", chart([], "dependencies: [{ name: part, version: 1.0.0 }]"), /helm dependency build/],
  ["a missing value", chart([REQUIRED]), /values/],
  ["values against its schema", chart([], "", { "app/values.schema.json": '{"required":["host"]}' }), /values/],
  ["another Kubernetes version", chart([], 'kubeVersion: "<1.30.0"'), /version of the chart/],
  ["an API that is gone", chart([OLD_JOB]), /batch\/v1$/],
])("a chart with %s does too", async (_, files, fix) => {
  vi.stubEnv("PATH", WITH_HELM.PATH);
  const file = small({ version: "1.35", addons: [{ name: "app", chart: at("app", files) }] });
  await expectStoppedEarly(file, { path: "addons[0]", fix: expect.stringMatching(fix) });
});

test("a chart that may find what it misses in the cluster is only warned of", async () => {
  vi.stubEnv("PATH", WITH_HELM.PATH);
  const asks = '{{ if not (.Capabilities.APIVersions.Has "a.test/v1") }}{{ fail "install a first" }}{{ end }}';
  const addons = [{ name: "app", chart: at("app", chart([], "", { "app/templates/a.yaml": asks })) }];
  expect(await check(small({ addons }))).toMatchObject([{ rule: "helm-failed", severity: "warning" }]);
});

const withPod = (pod) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "a" },
  spec: { template: pod },
});

test.each([
  [OLD_JOB, /no longer serves/],
  [configMap("a", { port: 80 }), /the key port/],
  [withPod({ metadata: { annotations: { scrape: true } } }), /the annotation scrape/],
  [withPod({ spec: { containers: [{ env: [{ name: "PORT", value: 80 }] }] } }), /the variable PORT/],
])("check finds what every cluster refuses in a manifest: %#", async (object, message) => {
  const addons = [{ name: "app", manifest: at("a.yaml", { "a.yaml": manifestOf(object) }) }];
  expect(await errorsOf(small({ addons }))).toMatchObject([
    { rule: "invalid-manifest", message: expect.stringMatching(message) },
  ]);
});

const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g me\r\n";

test.each([
  ["wrapped", KEY.replace(/.{72}/, "$&\n"), ["cut short"]],
  ["private", generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }), ["private key"]],
  ["in UTF-16", Buffer.from(`\uFEFF${KEY}`, "utf16le"), []],
])("a key file that is %s is judged as the key itself would be", async (_, content, messages) => {
  const ssh = { publicKey: at("key.pub", { "key.pub": content }), allow: ["8.8.8.8/32"] };
  const found = await errorsOf(small({ access: { ssh } }));
  expect(found.map(({ message }) => message)).toEqual(messages.map((part) => expect.stringContaining(part)));
});

test("with no usable home the kubeconfig is written, and with a broken kubeconfig destroy lists what it kept", async () => {
  const [broken, sound] = [at("config", { config: "" }), at("config", { config: "" })];
  vi.stubEnv("XDG_STATE_HOME", at("file/state", { file: "" }));
  await build(small());
  const Tags = [{ Key: "slipway-storage", Value: "shop" }];
  const TagSpecifications = [{ ResourceType: "volume", Tags }];
  const { VolumeId } = await clients().ec2.createVolume({ AvailabilityZone: `${REGION}a`, Size: 5, TagSpecifications });
  vi.stubEnv("KUBECONFIG", sound);
  const { context } = await writeKubeconfig(small());
  writeFileSync(broken, `${readFileSync(sound, "utf8")}users: [\n`);

  vi.stubEnv("KUBECONFIG", `${broken}:${sound}`);
  const events = [];
  const { kept } = await destroy(small(), { onEvent: (event) => events.push(event) });
  expect(kept.all).toMatchObject([{ name: expect.stringContaining(VolumeId) }, { kind: "aws.log-group" }]);
  expect(events.flatMap(({ finding }) => finding?.rule ?? [])).toEqual(["kubeconfig-entry-kept"]);
  expect(readFileSync(sound, "utf8")).not.toContain(context);
});
