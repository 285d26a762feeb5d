import dns from "node:dns";
import { once } from "node:events";
import { readFile, stat, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { apply, destroy, plan } from "../../../src/index.ts";
import { sample } from "../../support/sampling.ts";
import { build, REGION, refusal, small, useAccount } from "../support/account.ts";
import { isValidToken, startEndpoint } from "../support/endpoint.ts";
import { standInKubernetes } from "../support/kubernetes.ts";

const account = useAccount();
const file = small();

type Endpoint = Awaited<ReturnType<typeof startEndpoint>>;

const BREAKAGES: Record<string, (good: Endpoint) => Promise<Endpoint>> = {
  async DNS(good) {
    const error = Object.assign(new Error("getaddrinfo ENOTFOUND localhost"), {
      code: "ENOTFOUND",
      syscall: "getaddrinfo",
    });
    // No resolver is asked: the emulator's own address needs none.
    const failing = (_host: string, _options: object, done: (error: Error) => void) => setImmediate(done, error);
    const lookup = vi.spyOn(dns, "lookup").mockImplementation(failing as unknown as typeof dns.lookup);
    onTestFinished(() => lookup.mockRestore());
    return { ...good, url: good.url.replace("127.0.0.1", "localhost") };
  },
  "the connection": async (good) => ({ ...good, url: "https://127.0.0.1:1" }),
  TLS: async (good) => ({ ...good, url: (await startEndpoint(() => {})).url }),
  authorisation: () => startEndpoint((_, response) => response.writeHead(403).end()),
};

test.each(sample(Object.entries(BREAKAGES), 2))(
  "when %s fails, apply says so, and the next apply continues",
  async (link, broken) => {
    const good = await startEndpoint(standInKubernetes().serve);
    await build(file);
    account.emulator.setClusterEndpoint(await broken(good));
    expect((await plan(file)).unseen).toEqual([expect.stringContaining(`${link} fails`)]);

    // Each try counts for seconds, so that the test need not sit out the wait.
    const now = performance.now.bind(performance);
    let skipped = 0;
    const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + skipped);
    const onEvent = ({ type }: { type: string }) => {
      if (type === "progress") skipped += 60_000;
    };
    expect(await refusal(apply(file, { onEvent }))).toMatchObject({
      message: expect.stringContaining(`${link} fails`),
      fix: expect.stringContaining("the next `slipway apply` continues"),
    });
    clock.mockRestore();

    account.emulator.setClusterEndpoint(good);
    expect(await apply(file)).toMatchObject({ changes: [], ready: { server: good.url } });
  },
);

test("a private endpoint is reached through HTTPS_PROXY, unless NO_PROXY names it", async () => {
  const endpoint = await startEndpoint(standInKubernetes().serve);
  const asked: string[] = [];
  let refusing = false;
  // Only the proxy knows the way: nothing listens where the cluster says it is.
  const proxy = createServer().on("connect", ({ url = "" }, socket) => {
    asked.push(url);
    if (refusing) return void socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    const upstream = connect(Number(new URL(endpoint.url).port), "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    for (const end of [socket, upstream]) end.on("error", () => {});
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  account.emulator.setClusterEndpoint({ ...endpoint, url: "https://127.0.0.1:1" });
  vi.stubEnv("NO_PROXY", undefined);
  vi.stubEnv("HTTPS_PROXY", `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`);

  const hidden = small({ access: { api: { public: false } } });
  expect((await apply(hidden)).ready?.server).toBe("https://127.0.0.1:1");
  expect(new Set(asked)).toEqual(new Set(["127.0.0.1:1"]));
  refusing = true;
  expect((await plan(hidden)).unseen).toEqual([expect.stringContaining("the proxy answers 407")]);
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  expect((await plan(hidden)).unseen).toEqual([expect.stringContaining("ECONNREFUSED")]);
});

test("the kubeconfig gets its token from Slipway: from any folder, with no PATH, under the profile in use", async () => {
  await account.save({ network: { zones: 2 } });
  await build(file);
  await writeFile(
    join(account.folder, "aws-credentials"),
    "[work]\naws_access_key_id=work\naws_secret_access_key=of-work\n",
  );
  const asWork = { AWS_PROFILE: "work", AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
  expect(await account.slipway(["kubeconfig"], asWork)).toMatchObject({ exitCode: 0 });

  const path = join(account.folder, "kubeconfig");
  const text = await readFile(path, "utf8");
  expect(text).not.toContain("of-work");
  expect((await stat(path)).mode & 0o777).toBe(0o600);
  const { command, args, env, apiVersion } = parse(text).users[0].user.exec;
  const { stdout } = await execa(command, args, {
    cwd: "/",
    extendEnv: false,
    env: {
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_ENDPOINT_URL: account.emulator.env.AWS_ENDPOINT_URL,
      ...Object.fromEntries(env.map(({ name, value }: Record<string, string>) => [name, value])),
    },
  });
  const credential = JSON.parse(String(stdout));
  expect(credential).toMatchObject({
    apiVersion,
    kind: "ExecCredential",
    status: { expirationTimestamp: expect.stringMatching(/Z$/) },
  });
  expect(isValidToken(credential.status.token, { secret: "of-work" })).toBe(true);
  expect(isValidToken(credential.status.token, { secret: "of-work", cluster: "shop-2" })).toBe(false);

  await destroy(file);
  expect(parse(await readFile(path, "utf8")).users).toEqual([]);
  expect(await account.emulator.inventory(REGION)).toEqual({});
});

test("a token is for the STS of the cluster's own partition", async () => {
  const { stdout } = await account.slipway(["token", "--cluster", "isolated", "--region", "us-iso-east-1"]);
  const url = Buffer.from(JSON.parse(stdout).status.token.slice("k8s-aws-v1.".length), "base64url").toString();
  expect(new URL(url).host).toBe("sts.us-iso-east-1.c2s.ic.gov");
  expect(account.emulator.calls).toEqual([]);
});

test("a token does not wait for the rest of Slipway to load", async () => {
  const env = { NODE_DEBUG: "module" };
  const { stderr } = await account.slipway(["token", "--cluster", "shop", "--region", REGION], env);
  expect(stderr).toMatch(/dist\/base-/);
  expect(stderr).not.toMatch(/dist\/(core-|main\.js)/);
});
