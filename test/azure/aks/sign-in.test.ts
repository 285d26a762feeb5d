import { once } from "node:events";
import { chmod, mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createServer as tlsServer } from "node:https";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { check, execCredential, init, plan } from "../../../src/index.ts";
import { selfSigned } from "../../aws/support/endpoint.ts";
import { AKS_SERVER_APP, CALLER, SUBSCRIPTION } from "../../emulator/azure/index.ts";
import { build, fileOf, findingsOf, isForAks, refusal, useSubscription } from "./support.ts";

const subscription = await useSubscription();
const { emulator, folder } = subscription;
const AZ_AUDIENCE = "https://management.core.windows.net/";
const RUN_OUT = "AADSTS700024: Client assertion is not within its valid time range.";

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** An `az` whose cache has tokens for these audiences, and whose federated assertion has run out. Returns its log. */
async function azWith(audiences, { cloud = "AzureCloud", error = RUN_OUT } = {}) {
  const [bin, log] = [join(folder, "bin"), join(folder, "az.log")];
  const reply = (audience) => ({ accessToken: emulator.token(audience), expires_on: Date.now() / 1000 + 3600 });
  const script = `#!/bin/sh
echo "$*" >>${log}
case "$* " in
"account show"*) echo '${JSON.stringify({ id: SUBSCRIPTION, environmentName: cloud })}' ;;
${audiences.map((each) => `*"--resource ${each} "*) echo '${JSON.stringify(reply(each))}' ;;`).join("\n")}
*) echo "ERROR: ${error}" >&2; exit 1 ;;
esac`;
  await mkdir(bin, { recursive: true });
  await Promise.all([writeFile(join(bin, "az"), script, { mode: 0o755 }), writeFile(log, "")]);
  vi.stubEnv("PATH", bin + delimiter + process.env.PATH);
  vi.stubEnv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential");
  for (const name of ["SUBSCRIPTION_ID", "CLIENT_SECRET", "CLIENT_ID", "TENANT_ID"])
    vi.stubEnv(`AZURE_${name}`, undefined);
  return () => readFile(log, "utf8");
}

test("`az login` gives the subscription, and the token that it has in its cache", async () => {
  const log = await azWith([AZ_AUDIENCE, AKS_SERVER_APP]);
  expect(await findingsOf(fileOf())).toEqual([]);
  expect((await plan(fileOf())).place).toContain(SUBSCRIPTION);
  expect(await log()).toContain(`--resource ${AKS_SERVER_APP} --subscription ${SUBSCRIPTION}`);

  const path = join(folder, "new.yaml");
  await init(path, { target: "aks" });
  const text = await readFile(path, "utf8");
  expect(text).toContain(`azure: { subscription: ${SUBSCRIPTION} }`);
  expect(text).not.toMatch(/machine:|westeurope/);
});

test("whoever ran `az login` comes before the machine's identity, also once that sign-in has lapsed", async () => {
  const asked = [];
  const machine = await listening(
    createServer((request, reply) => reply.writeHead(400).end(void asked.push(request.url))),
  );
  for (const [audiences, expected] of [
    [[AZ_AUDIENCE, AKS_SERVER_APP], []],
    [[], ["error azure-credentials"]],
  ]) {
    await azWith(audiences);
    // With these the SDK's managed identity asks this server, and no metadata address.
    vi.stubEnv("IDENTITY_ENDPOINT", `http://${machine}`);
    vi.stubEnv("IDENTITY_HEADER", "none");
    vi.stubEnv("AZURE_POD_IDENTITY_AUTHORITY_HOST", `http://${machine}`);
    vi.stubEnv("AZURE_TOKEN_CREDENTIALS", undefined);
    expect(await findingsOf(fileOf())).toEqual(expected);
  }
  expect(asked).toEqual([]);
});

test("a token for Kubernetes that cannot be had stops apply before anything is made", async () => {
  await azWith([AZ_AUDIENCE]);
  expect(await refusal(build(fileOf()))).toMatchObject({
    rule: "azure-kubernetes-token",
    fix: expect.stringContaining("id-token: write"),
  });
  expect(await emulator.inventory()).toEqual({});
});

test.each([
  [700211, "issuer"],
  [700212, "audience"],
  [700213, "subject"],
])("AADSTS%i is put down to the federated credential's %s", async (code, part) => {
  await azWith([], {
    error: `AADSTS${code}: No matching federated identity record found for presented assertion ${part}.`,
  });
  expect(await check(fileOf())).toMatchObject([{ fix: expect.stringContaining(`for the ${part} in this message`) }]);
});

/** The service of a CI job that hands out assertions. Its certificate is in the Azure CLI's bundle. */
async function jobService(answer) {
  const { pem: key, certificate: cert } = await selfSigned("IP:127.0.0.1");
  const host = await listening(
    tlsServer({ key, cert }, (request, reply) => reply.end(JSON.stringify(answer(request)))),
  );
  const bundle = join(folder, `${host}.pem`);
  await writeFile(bundle, cert);
  vi.stubEnv("REQUESTS_CA_BUNDLE", bundle);
  return `https://${host}`;
}

test("a job of GitHub Actions gets a new assertion where az's has run out", async () => {
  await azWith([AZ_AUDIENCE]);
  const isRight = ({ url, headers }) =>
    headers.authorization === "Bearer job" && url === "/?v=2&audience=api%3A%2F%2FAzureADTokenExchange";
  const service = await jobService((request) => ({ value: isRight(request) ? CALLER.assertion : "another" }));
  vi.stubEnv("ACTIONS_ID_TOKEN_REQUEST_URL", `${service}/?v=2`);
  vi.stubEnv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job");
  expect(await findingsOf(fileOf())).toEqual([]);
});

test("so does one of Azure Pipelines", async () => {
  await azWith([AZ_AUDIENCE]);
  vi.stubEnv("SYSTEM_OIDCREQUESTURI", await jobService(() => ({ oidcToken: CALLER.assertion })));
  vi.stubEnv("SYSTEM_ACCESSTOKEN", "job");
  vi.stubEnv("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID", "connection");
  expect(await findingsOf(fileOf())).toEqual([]);
});

test("a region of another cloud than az's is named as such", async () => {
  await azWith([], { cloud: "AzureUSGovernment" });
  expect(await check(fileOf())).toMatchObject([
    { path: "region", message: expect.stringContaining("AzureUSGovernment") },
  ]);
});

test("kubectl's plugin asks az for the cluster's subscription", async () => {
  const log = await azWith([AKS_SERVER_APP]);
  vi.stubEnv("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION);
  const { status } = await execCredential({ cluster: "shop", region: "westeurope", target: "aks" });
  expect(isForAks(status.token)).toBe(true);
  expect(await log()).toContain(`--subscription ${SUBSCRIPTION}`);
});

test("kubectl's plugin keeps its token in a private file, for as long as it is good and the caller is the same", async () => {
  const log = await azWith([AKS_SERVER_APP]);
  const [state, config] = [join(folder, "kept"), join(folder, "az")];
  vi.stubEnv("XDG_STATE_HOME", state);
  vi.stubEnv("AZURE_CONFIG_DIR", config);
  async function asksAz() {
    const before = await log();
    const { status } = await execCredential({ cluster: "shop", region: "westeurope", target: "aks" }, { cache: true });
    expect(isForAks(status.token)).toBe(true);
    return (await log()) !== before;
  }
  expect([await asksAz(), await asksAz()]).toEqual([true, false]);
  const kept = join(state, "slipway/credentials");
  const file = join(kept, `${await readdir(kept)}`);
  const modes = () => Promise.all([kept, file].map(async (path) => (await stat(path)).mode & 0o777));
  expect(await modes()).toEqual([0o700, 0o600]);

  await mkdir(config);
  for (const change of [
    () => writeFile(join(config, "azureProfile.json"), "{}"),
    () => vi.stubEnv("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION),
    () => chmod(file, 0o644),
    () => writeFile(file, "{"),
  ]) {
    await change();
    expect([await asksAz(), await asksAz(), await modes()]).toEqual([true, false, [0o700, 0o600]]);
  }
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 59 * 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await asksAz()).toBe(true);
  // No folder can be made below a file.
  vi.stubEnv("XDG_STATE_HOME", file);
  expect(await asksAz()).toBe(true);
});

test("sign-in and Resource Manager go through HTTPS_PROXY, and trust REQUESTS_CA_BUNDLE", async () => {
  await subscription.save({});
  const findings = async (env) =>
    JSON.parse((await subscription.slipway(["check", "--json"], { NODE_EXTRA_CA_CERTS: undefined, ...env })).stdout)
      .findings;
  let tunnels = 0;
  const proxy = createServer().on("connect", (_, socket) => {
    tunnels++;
    const onward = connect(Number(new URL(emulator.env.AZURE_AUTHORITY_HOST).port), "127.0.0.1", () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(onward).pipe(socket);
    });
    for (const each of [socket, onward]) each.on("error", () => {});
  });
  const REQUESTS_CA_BUNDLE = emulator.env.NODE_EXTRA_CA_CERTS;
  expect(await findings({ REQUESTS_CA_BUNDLE, HTTPS_PROXY: await listening(proxy), NO_PROXY: "" })).toEqual([]);
  expect(tunnels).toBeGreaterThan(1);
  expect(await findings({})).toMatchObject([{ fix: expect.stringContaining("REQUESTS_CA_BUNDLE") }]);
  expect(await findings({ REQUESTS_CA_BUNDLE: join(folder, "none.pem") })).toMatchObject([{ rule: "ca-bundle" }]);
});
