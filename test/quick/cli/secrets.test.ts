import { beforeEach, expect, test, vi } from "vitest";
import { helm } from "../../../src/core/addons/helm/program.ts";
import { check, parseClusterFile } from "../../../src/index.ts";
import { chartFiles, configMap, WITH_HELM, writeFiles } from "../../support/addons.ts";
import { workspace } from "../../support/cli.ts";
import { serveOnLoopback } from "../../support/loopback.ts";

const LOCAL = "apiVersion: slipway/v1\nname: shop\ntarget: local\n";
const CHART = `${LOCAL}addons:\n  - name: app\n    chart: ./app\n`;
const POOL = `${LOCAL}pools:\n  - name: web\n`;
const FILES = `${LOCAL}kubernetes:\n  files:`;
const PASSWORDS = ["hush#hush", "hush?hush", "hush/hush", "hush@hush", "hush hush", "hush%hush", "12/hush", "a@hush#b"];

const findingsOf = (text) => check(parseClusterFile(text, "cluster.yaml"), { offline: true });

let space = {};
beforeEach(() => {
  space = workspace();
  return space.remove;
});

test.each([
  `${CHART}    values:\n      db: hush\n    namespace: Bad_Name`,
  `${CHART}    values: { db: hush, list: [hush] }\n    colour: red`,
  `${CHART}    values:\n      db: hush\n     other: hush`,
  `${CHART}    values:\n      db: hush\n    other: hush`,
  `${CHART}    values:\n      db: hush\n\tname: hush`,
  `${CHART}    values:\n      db: hush\n      db: hush`,
  `${CHART}    values:\n      db: "hush\n      name: hush`,
  `${CHART}    values:\n      db: *hush`,
  `${CHART}    values:\n      db: !hush`,
  `${CHART}    values:\n      db: |hush`,
  `${CHART}    values:\n      db: hush: hush`,
  `${CHART}    values:\n      db: |\n        hush: hush\n    colour: red`,
  `${CHART}    values: { db: hush}hush, name: hush }`,
  `${CHART}    values: db=hush`,
  `${POOL}    preBootstrap: "hush\\0"`,
  ...PASSWORDS.map((password) => `${LOCAL}version: https://me:${password}@example.com`),
  `${CHART}    repo: https://me:hush/hush@example.com`,
  `${CHART}    valeus: { db: hush }`,
  `x-db: &db hush\ncolour: red\n${CHART}    values: { db: *db }`,
  `${POOL}    preBootstrap: |\n      login hush\n    min: many`,
  `${POOL}    preBootstrap: |\n      login\nhush hush\n    min: 1`,
  `${POOL}    preBootstrap: yum install hush`,
  ...["{ contents: hush }", "{ content: [hush] }", "|\n      hush,admin,1"].map(
    (value) => `${LOCAL}kubernetes:\n  files:\n    /opt/a/b: ${value}`,
  ),
  ...[
    " |\n    hush,admin,1\n    hush,bob,2",
    "\n    hush,admin,1",
    " [hush]",
    " { /opt/a/b: hush hush, /opt/a/c: [hush] }",
    "\n    /opt/a/b: hush,admin,1",
    "\n    /opt/a/b: /hush+hush/hush=",
    "\n    /opt/a/b:\n    hush,admin,1\n    hush,bob,2",
    "\n    /opt/a/b:\n      hush,admin,1\n      hush,bob,2",
    "\n    /opt/a/b: |\n    hush,admin,1\n    hush,bob,2",
    "\n    /opt/a/b: |\n      hush,admin,1\ncolour: red",
    "\n    /opt/a/b:\n      apiVersion: v1\n      key: hush\n      kind: x",
    "\n    /opt/a/b:\n      content: |\napiVersion: v1\nkey: hush\nkind: hush",
    "\n    /opt/a/b:\n      content: |\n        a: b\n  name: x\n  key: hush\n  kind: hush",
  ].map((files) => `${FILES}${files}`),
  '{"apiVersion":"slipway/v1","name":"shop","target":"local","addons":[{"values":{"a":"hush"},"name":"app" "chart":"./a"}]}',
  "apiVersion: v1\nkind: Secret\nstringData:\n  db: hush\ntype: Opaque",
  "apiVersion: v1\nusers:\n- user:\n    token: hush\nkind: Config",
  `${LOCAL}addons:\n  - { name: a, manifest: "https://example.com/a?sig=hush", colour: red }`,
  ...PASSWORDS.map((password) => `${LOCAL}artifacts:\n  source: https://me:${password}@example.com\ncolour: red`),
])("no finding repeats a secret of %j", async (text) => {
  const findings = await findingsOf(text);
  expect(findings.some(({ excerpt }) => excerpt)).toBe(true);
  expect(JSON.stringify(findings)).not.toContain("hush");
});

test("an excerpt keeps the keys of values, and all that is around them", async () => {
  const excerptOf = async (text) => (await findingsOf(text))[0].excerpt.map(({ text }) => text);
  expect(await excerptOf(`${CHART}    values:\n      db: hush\n    namespace: Bad_Name`)).toEqual([
    "      db: ****",
    "    namespace: Bad_Name",
  ]);
  const json = (values) =>
    `{"apiVersion":"slipway/v1","addons":[{"name":"a","repo":"http://a:80","chart":"a","values":${values}}],"name":"me@shop","target":"local"}`;
  expect(await excerptOf(json('{"a":"hush"}'))).toEqual([json("************")]);
});

test.each(["/opt/a/b: ./missing", "/opt/a/b: missing.yaml", "admission.yaml: ../a/b"])(
  "an excerpt of kubernetes.files keeps the paths of %j, and the field that follows",
  async (entry) => {
    const [{ excerpt }] = await findingsOf(`${FILES}\n    ${entry}\n  featureGates: [a]`);
    expect((await findingsOf(`${FILES}\n    ${entry}`))[0].excerpt.at(-1).text).toBe(`    ${entry}`);
    expect(JSON.stringify(excerpt)).not.toContain("*");
  },
);

test.each(PASSWORDS)("the proxy's password %j is not printed", async (password) => {
  const proxy = await serveOnLoopback(
    (_, response) => response.writeHead(403).end(),
    (_, socket) => {
      socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
      socket.once("data", () => socket.end("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n"));
    },
  );
  space.write(LOCAL);
  const env = { http_proxy: proxy.replace("//", `//me:${password}@`), no_proxy: "", NO_PROXY: "" };
  const mirror = await serveOnLoopback((_, response) => response.writeHead(403).end());
  const { exitCode, stderr } = await space.slipway(["mirror", "-v", "-o", "out", "--from", mirror], { env });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/http_proxy is not a valid URL|403/)]);
  expect(stderr).not.toContain("hush");
});

test.each([
  ["eks", "HTTPS_PROXY"],
  ["eks", "AWS_ENDPOINT_URL"],
  ["aks", "HTTPS_PROXY"],
  ["aks", "AZURE_RESOURCE_MANAGER_ENDPOINT"],
])("on %s, a password in %s is not printed", async (target, variable) => {
  space.write({
    apiVersion: "slipway/v1",
    name: "shop",
    target,
    region: target === "eks" ? "us-east-1" : "westeurope",
  });
  const here = "https://127.0.0.1:1";
  const env = {
    ...{ AWS_PROFILE: "", AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "b", AWS_EC2_METADATA_DISABLED: "true" },
    ...{
      AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential",
      AZURE_TENANT_ID: "a",
      AZURE_CLIENT_ID: "a",
      AZURE_CLIENT_SECRET: "b",
    },
    ...{ AWS_ENDPOINT_URL: here, AZURE_AUTHORITY_HOST: here, AZURE_RESOURCE_MANAGER_ENDPOINT: here },
    ...{ https_proxy: "", npm_config_https_proxy: "", no_proxy: "", NO_PROXY: "", AWS_MAX_ATTEMPTS: "1" },
    [variable]: "https://me:hush#hush@127.0.0.1:1",
  };
  const { stdout, stderr } = await space.slipway(["status", "--json", "--verbose"], { env });
  expect(JSON.parse(stdout).findings).toMatchObject([{ fix: expect.not.stringContaining("a bug") }]);
  expect(stdout + stderr).not.toContain("hush");
});

test("wrong usage repeats no password", async () => {
  const { stdout, stderr } = await space.slipway(["plan", "--json", "--form=https://me:hush#hush@example.com"]);
  expect([stdout, stderr]).toEqual(Array(2).fill(expect.stringContaining("--form=https://************@example.com")));
});

test.each(['{{ fail (print "bad " .Values.db) }}', "{{ fail (print `bad ` (b64enc .Values.db)) }}"])(
  "Helm's error from %s repeats no value",
  async (template) => {
    vi.stubEnv("PATH", WITH_HELM.PATH);
    writeFiles(space.folder, { ...chartFiles("app", [configMap("a")]), "app/templates/bad.yaml": template });
    const call = { about: { name: "app" }, values: { db: "hush-hush" } };
    const failing = helm(["template", `${space.folder}/app`], call, { signal: new AbortController().signal });
    await expect(failing).rejects.toThrow(/bad\.yaml.*: bad \*+$/);
  },
);
