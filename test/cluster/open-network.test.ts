import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { serveFolders, standInCharts, WITH_HELM, writeFiles } from "../support/addons.ts";
import { ROOT, workspace } from "../support/cli.ts";
import { deployment, localCluster } from "../support/cluster.ts";
import { dockerIn, HOST, hostWithOutside, networkNamespace, OUTSIDE } from "../support/sandbox.ts";

// A mirror takes the same code as upstream. The open kind of network changes its host, so here it gets one of its own.

const preBootstrap = `mkdir -p /etc/containerd/certs.d/registry.test
echo '[host."http://registry.test"]' >/etc/containerd/certs.d/registry.test/hosts.toml
`;
const fields = { artifacts: { source: `http://${OUTSIDE}` }, pools: [{ name: "general", min: 2, preBootstrap }] };

// The test of everyday use takes the machine's Docker, which on Debian 12 is 20.10.
const WITH_CURRENT_DOCKER = `${join(ROOT, ".tools/docker/bin")}:${WITH_HELM.PATH}`;

const collector = workspace({ env: WITH_HELM });
const mirror = join(collector.folder, "mirror");

// What `slipway mirror` collects from packages, and then from a source that has a stand-in for a built-in add-on too.
beforeAll(async () => {
  const file = { apiVersion: "slipway/v1", name: "t-open", target: "local", ...fields };
  collector.write(file);
  await collector.json("mirror", "--from", "packages", "--output", mirror);

  const more = join(collector.folder, "more");
  const withAddon = { ...file, addons: ["metrics-server"] };
  writeFiles(more, await standInCharts(withAddon, (name) => [deployment(name, { image: "nowhere.test/addon:1.37" })]));
  mkdirSync(join(more, "v2"));
  symlinkSync(join(mirror, "v2/library/busybox"), join(more, "v2/addon"));
  const source = await serveFolders(more, mirror);
  collector.write(withAddon);
  await collector.json("mirror", "--from", source.url, "--output", mirror).finally(source.stop);
});
afterAll(collector.remove);

describe.each(["podman", "docker"])("under %s, from a mirror", (runtime) => {
  const undo = [];
  let host = {};
  let cluster = {};
  let before = [];

  beforeAll(async () => {
    host = await hostWithOutside(mirror);
    const cache = mkdtempSync(join(tmpdir(), "slipway-test-"));
    const resolver = join(cache, "containers.conf");
    writeFileSync(resolver, `[containers]\ndns_servers = ["${OUTSIDE}"]\n`);
    const docker = runtime === "docker" ? await dockerIn(host, WITH_CURRENT_DOCKER) : undefined;
    cluster = localCluster("t-open", fields, {
      runtime,
      prefix: host.prefix,
      env: { ...WITH_HELM, SLIPWAY_CACHE: cache, CONTAINERS_CONF: resolver, ...docker?.env },
    });
    undo.push(
      () => cluster.cleanUp(),
      removeImages,
      () => docker?.stop(),
      host.stop,
      () => rmSync(cache, { recursive: true }),
    );
    await cluster.destroy();
    await removeImages();
    before = await cluster.everything();
  });
  afterAll(async () => {
    for (const step of undo) await step();
  });

  async function removeImages() {
    const run = (...args) => cluster.run(runtime, args, { cwd: "/" });
    const images = (await run("images", "--format", "{{.Repository}}:{{.Tag}}")).stdout.split("\n");
    for (const image of images.filter((name) => /slipway\/node:.*-mirror-/.test(name))) await run("rmi", image);
  }

  test("a cluster comes up, showing its downloads, with its API on the loopback alone", async () => {
    const { stdout, stderr } = await cluster.slipway(["apply", "--yes", "--json"], { reject: true });
    expect(stderr).toMatch(/\d+ MB downloaded/);
    const { server } = JSON.parse(stdout).ready;
    expect(server).toMatch(/^https:\/\/127\.0\.0\.1:\d+$/);
    expect(await cluster.containers("port", "t-open-api")).toBe(`6443/tcp -> ${new URL(server).host}`);
    const nodes = await cluster.hello();
    expect(nodes.server).not.toBe(nodes.client);
  });

  test("nodes pull the user's images, and pods reach the outside by name", async () => {
    await cluster.create(deployment("pulled", { image: "registry.test/team/app:1" }));
    await cluster.available("pulled");
    expect(await cluster.shell("pulled", "wget -T 3 -qO- http://outside.test./caller")).toBe(HOST);
  });

  test("a stopped cluster comes back at the same address", async () => {
    const { server } = (await cluster.json("status")).api;
    await cluster.containers(
      "stop",
      ...(await cluster.containers("ps", "--quiet", "--filter", "label=slipway-cluster=t-open")).split("\n"),
    );
    expect((await cluster.apply()).ready.server).toBe(server);
  });

  test("with nat: none, an add-on comes from the mirror alone, and pods reach each other and nothing else", async () => {
    const onNode = (script) => cluster.containers("exec", "t-open-control-plane-1", "sh", "-c", script);
    await onNode("mkdir /tmp/hostpath_pv/one && echo precious >/tmp/hostpath_pv/one/file");
    expect((await cluster.destroy()).kept.all).toMatchObject([{ name: "t-open-claims" }]);
    cluster.edit({ network: { nat: "none" }, pools: [{ name: "general", min: 2 }], addons: ["metrics-server"] });
    await cluster.apply();
    expect((await cluster.get("deployment/metrics-server", "-n", "kube-system")).status.readyReplicas).toBe(1);
    await cluster.hello();
    expect(await cluster.shell("hello-client", `wget -T 3 -qO- http://${OUTSIDE}/caller 2>&1 || true`)).toMatch(
      /unreachable|timed out/,
    );
    expect(await onNode("cat /tmp/hostpath_pv/one/file && rm /tmp/hostpath_pv/one/file")).toBe("precious");
    await cluster.destroy();
    expect(await cluster.everything()).toEqual(before);
  });
});

test("with no source named and upstream out of reach, packages are used, and it says so", async () => {
  const nowhere = await networkNamespace();
  const space = workspace({ prefix: nowhere.prefix, env: { SLIPWAY_RUNTIME: "podman" } });
  space.write({ apiVersion: "slipway/v1", name: "t-fallback", target: "local" });
  const { stderr, exitCode } = await space.slipway(["plan"]).finally(nowhere.stop).finally(space.remove);
  expect(stderr).toContain("Upstream is out of reach");
  expect(exitCode).toBe(0);
});
