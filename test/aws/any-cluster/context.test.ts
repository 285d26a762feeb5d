import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { serveOnLoopback } from "../../support/loopback.ts";
import { inTerminal, SLIPWAY } from "../../support/terminal.ts";
import { kubeconfigOf, useOtherCluster } from "./support.ts";

const other = await useOtherCluster();
const { trusted, doctor } = other;
const V1 = "client.authentication.k8s.io/v1";

const write = (cluster, user) => other.space.write(kubeconfigOf(cluster, user), "kubeconfig");
const sent = (header) => [...new Set(other.requests.map(({ headers }) => headers[header]?.join()))];

/** Writes a plugin that notes how it was called, and prints this status. Returns its calls. */
function plugin(status, path = "plugin") {
  const log = join(other.space.folder, "calls");
  const script = `#!${process.execPath}
    const info = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
    require("fs").appendFileSync(${JSON.stringify(log)}, JSON.stringify({ info, args: process.argv.slice(2), team: process.env.TEAM }) + "\\n");
    console.log(JSON.stringify({ apiVersion: info.apiVersion, kind: "ExecCredential", status: ${JSON.stringify(status)} }));`;
  other.space.write(script, path);
  chmodSync(join(other.space.folder, path), 0o755);
  return () =>
    readFileSync(log, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
}

test("entries come from the first file that has them, and their paths start at that file's folder", async () => {
  const { space, certificate, pem, url } = other;
  for (const folder of ["a", "b"]) mkdirSync(join(space.folder, folder));
  const { contexts, clusters } = kubeconfigOf({ server: `${url}/`, "certificate-authority": "ca.pem" });
  space.write({ contexts, clusters }, "a/config");
  const user = { token: "stale", tokenFile: "token", "client-certificate": "me.pem", "client-key": "me.pem" };
  space.write(
    kubeconfigOf(
      { server: "https://127.0.0.1:1" },
      { ...user, as: "ann", "as-groups": ["dev", "ops"], "as-user-extra": { "a/b": ["c"] } },
    ),
    "b/config",
  );
  for (const [name, text] of [
    ["a/ca.pem", certificate],
    ["b/token", "from-file\n"],
    ["b/me.pem", pem],
  ])
    space.write(text, name);
  const env = { KUBECONFIG: "missing:a/config:b/config" };
  const { exitCode, stdout } = await space.slipway(["doctor", "--context", "theirs"], { env });
  expect(stdout).toMatch(/Does the API answer\? +yes/);
  // No machine can be seen, so nothing is said of them.
  expect(stdout).not.toContain("launched");
  expect(exitCode).toBe(0);
  expect(["authorization", "impersonate-user", "impersonate-group", "impersonate-extra-a%2fb"].map(sent)).toEqual([
    ["Bearer from-file"],
    ["ann"],
    ["dev,ops"],
    ["c"],
  ]);
  expect(other.requests.every(({ isCertified }) => isCertified)).toBe(true);
});

test("a plugin runs once, beside its kubeconfig, with its variables and the cluster's details", async () => {
  const calls = plugin({ token: "signed" });
  const exec = { apiVersion: V1, command: "./plugin", args: ["a b"], env: [{ name: "TEAM", value: "web" }] };
  const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "ours" } }];
  write({ ...trusted, extensions }, { exec: { ...exec, provideClusterInfo: true, interactiveMode: "IfAvailable" } });
  expect((await doctor()).errors).toEqual([]);
  expect(sent("authorization")).toEqual(["Bearer signed"]);
  const spec = { interactive: false, cluster: { ...trusted, config: { audience: "ours" } } };
  expect(calls()).toEqual([{ info: { apiVersion: V1, kind: "ExecCredential", spec }, args: ["a b"], team: "web" }]);
});

test("a plugin of v1beta1 may give a certificate, and is asked again once that has expired", async () => {
  const calls = plugin({
    clientCertificateData: other.certificate,
    clientKeyData: other.pem,
    expirationTimestamp: "2020-01-01T00:00:00Z",
  });
  write(trusted, { exec: { apiVersion: `${V1}beta1`, command: "./plugin" } });
  expect((await doctor()).errors).toEqual([]);
  expect(new Set(other.requests.map(({ isCertified }) => isCertified))).toEqual(new Set([true]));
  expect(calls().length).toBeGreaterThan(1);
});

test.each([
  [
    { command: "no-such-plugin", installHint: "Get it from your admin." },
    "no-such-plugin is not installed: Get it from your admin.",
  ],
  [
    { command: "sh", args: ["-c", "echo session expired >&2; exit 3", "hunter2"] },
    "fails (exit status 3): session expired",
  ],
  [{ command: "echo", args: ["hunter2"] }, "prints no ExecCredential"],
  [{ command: "echo", interactiveMode: "Always" }, "needs a terminal"],
  [{ command: "echo", apiVersion: `${V1}alpha1` }, "which kubectl has dropped too"],
])("a plugin that gives nothing is the cause, and its arguments are not shown: %j", async (exec, message) => {
  write(trusted, { exec: { apiVersion: V1, ...exec } });
  const { errors, stdout, stderr } = await doctor("--verbose");
  expect(errors).toMatchObject([{ message: expect.stringContaining(message) }]);
  expect(stdout + stderr).not.toContain("hunter2");
});

test("proxy-url leads to a server whose certificate is checked for tls-server-name", async () => {
  const tunnels = new Set();
  const proxy = await serveOnLoopback(undefined, (request, socket) => {
    tunnels.add(request.url);
    const onward = connect(new URL(other.url).port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const end of [socket, onward]) end.on("error", () => {});
    socket.pipe(onward).pipe(socket);
  });
  const cluster = { ...trusted, server: "https://127.0.0.2:1", "proxy-url": proxy };
  write({ ...cluster, "tls-server-name": "api.example.test" }, { token: "t" });
  expect((await doctor()).errors).toEqual([]);
  expect([...tunnels]).toEqual(["127.0.0.2:1"]);
  write({ ...cluster, "tls-server-name": "other.example.test" }, { token: "t" });
  expect((await doctor()).errors).toMatchObject([{ rule: "api-unreachable", message: expect.stringContaining("TLS") }]);
});

test("an unknown authority is refused unless the kubeconfig says otherwise, and plain HTTP gets no token", async () => {
  write({ server: other.url }, { token: "t" });
  expect((await doctor()).errors).toMatchObject([
    { message: expect.stringContaining("TLS"), fix: expect.not.stringContaining("slipway") },
  ]);
  write({ server: other.url, "insecure-skip-tls-verify": true }, { token: "t" });
  expect((await doctor()).errors).toEqual([]);

  const tokens = [];
  const plain = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    other.kubernetes.serve(request, response);
  });
  await once(plain.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => plain.close().closeAllConnections());
  write({ server: `http://127.0.0.1:${plain.address().port}` }, { token: "t" });
  expect((await doctor()).errors).toEqual([]);
  expect(new Set(tokens)).toEqual(new Set([undefined]));
});

test("a context that is missing or malformed is named, and flags that clash are wrong usage", async () => {
  other.space.write({ contexts: [{ name: "prod", context: {} }] }, "kubeconfig");
  expect((await doctor()).errors).toMatchObject([{ rule: "no-context", fix: "name one of prod" }]);
  write(trusted, { "client-key-data": ["hunter2"] });
  const { errors, stdout } = await doctor();
  expect(errors).toMatchObject([
    { rule: "context-unusable", message: expect.stringContaining("user.client-key-data") },
  ]);
  expect(stdout).not.toContain("hunter2");
  for (const flags of [
    ["--context", "a", "-f", "b"],
    ["--context", "a", "--name", "b"],
    ["--target", "eks"],
  ]) {
    expect((await other.space.slipway(["doctor", ...flags])).exitCode).toBe(64);
  }
});

test("nothing is written without consent, and a terminal is asked for it", async () => {
  write(trusted, { token: "t" });
  expect((await doctor()).stderr).toContain("no probe is started");
  await doctor("--yes", "--read-only");
  const terminal = inTerminal(other.space, `${SLIPWAY} doctor --context theirs`);
  await terminal.answer("[y/N]", "n\n");
  expect((await terminal.ended()).exitCode).toBe(0);
  expect(other.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});
