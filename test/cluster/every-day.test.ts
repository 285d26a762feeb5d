import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { obtainRegistryImage } from "../../src/kubeadm/artifacts/registry-image.ts";
import { ARCHITECTURE } from "../../src/kubeadm/artifacts/release.ts";
import { createArguments } from "../../src/providers/local/kinds/container.ts";
import { launchOptions } from "../../src/providers/local/runtime/podman-host.ts";
import { actionsOf, deployment, localCluster } from "../support/cluster.ts";
import { IS_FULL } from "../support/sampling.ts";
import { dockerIn, networkNamespace } from "../support/sandbox.ts";
import { followTutorial } from "../support/tutorial.ts";

const NAME = "t-day";
const [CONTROL_PLANE, NETWORK] = [`${NAME}-control-plane-1`, `slipway-${NAME}`];
const FILE = { apiVersion: "slipway/v1", target: "local", artifacts: { source: "packages" } };
const PORTS = { api: 6443, registry: 5001, tutorial: 8080, nodePort: 8081, hostPort: 8082 };
const SOON = { timeout: 60_000, interval: 300 };

const serving = (name, word, container = {}) =>
  deployment(name, { command: ["sh", "-c", `echo ${word} >/index.html; httpd -f -p 8080 -h /`], ...container });
const service = (name, spec) => ({ apiVersion: "v1", kind: "Service", metadata: { name }, spec });
const balanced = (name, app, more = {}) =>
  service(name, { type: "LoadBalancer", selector: { app }, ports: [{ port: 5678, targetPort: 8080 }], ...more });

// The tutorial makes the cluster, on a host whose ports are all free. Each test goes on from the one before.
// Podman can publish no port of an isolated cluster, and Docker can.
describe.each(IS_FULL ? ["podman", "docker"] : ["podman"])("an isolated cluster under %s", (runtime) => {
  let [cluster, host, docker, tutorial, local] = [];

  const curl = async (address) => (await cluster.run("curl", ["-sSm5", "--noproxy", "*", `http://${address}`])).stdout;
  const addressOf = async (name) => (await cluster.get("service", name)).status.loadBalancer.ingress?.[0].ip;
  const inspect = (name, format) => cluster.containers("container", "inspect", "--format", format, name);
  const listed = async () => (await cluster.json("list")).clusters.find(({ name }) => name === NAME);
  const ours = async () => (await cluster.everything()).filter((name) => /t-day|t-guest/.test(name));
  const nodeIds = async () => Promise.all((await cluster.readyNodes()).map((name) => inspect(name, "{{.Id}}")));

  /** An image of the runtime that has only BusyBox. */
  async function makeImage(name) {
    await cluster.containers("cp", `${CONTROL_PLANE}:/usr/bin/busybox`, join(cluster.folder, "busybox"));
    await execa("tar", ["-cf", "files.tar", "busybox"], { cwd: cluster.folder });
    await cluster.containers("import", "files.tar", name);
    onTestFinished(() => cluster.containers("rmi", name));
  }

  /** Someone else's container on the cluster's network. Returns its address. */
  async function addGuest(...flags) {
    const image = await inspect(CONTROL_PLANE, "{{.Config.Image}}");
    const create = [
      ...createArguments({ program: runtime, architecture: ARCHITECTURE }),
      "--name",
      "t-guest",
      "--network",
      NETWORK,
      ...flags,
    ];
    await cluster.containers(...create, "--entrypoint=sleep", "--stop-signal=KILL", image, "inf");
    onTestFinished(() => cluster.containers("rm", "--force", "t-guest"));
    await cluster.run(runtime, ["start", "t-guest"], {
      ...(await launchOptions({ program: runtime }, true)),
      reject: true,
    });
    return inspect("t-guest", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}");
  }

  beforeAll(async () => {
    host = await networkNamespace();
    if (runtime === "docker") docker = await dockerIn(host);
    cluster = localCluster(NAME, {}, { runtime, prefix: host.prefix, env: docker?.env });
    // That host reaches no package, so both of these fill the cache for it.
    const work = { progress() {}, signal: new AbortController().signal };
    [tutorial] = await Promise.all([followTutorial(cluster), obtainRegistryImage("packages", work)]);
  });
  afterAll(async () => {
    await cluster.cleanUp();
    await docker?.stop();
    host.stop();
  });

  test("the tutorial leads from an empty folder to a page at localhost", async () => {
    const made = tutorial.next();
    await made.finally(() => cluster.edit(parse(readFileSync(join(tutorial.folder, "cluster.yaml"), "utf8"))));
    expect((await made).match(/^t-day-\S+ +Ready /gm)).toHaveLength(2);
    await tutorial.next();
    expect(await tutorial.next()).toMatch(/^Hello from hello-\S+$/m);
  });

  test("shell passes on input and the exit status, and has kubectl on a control plane", async () => {
    const [piped, named, unknown] = await Promise.all([
      cluster.slipway(["shell", `${NAME}-general-1`], { input: "hostname; exit 7" }),
      cluster.slipway(["shell", "--name", NAME, "control-plane-1", "--", "kubectl", "get", "services"]),
      cluster.refusal("shell", "nowhere"),
    ]);
    expect(piped).toMatchObject({ stdout: `${NAME}-general-1`, exitCode: 7 });
    expect(named.stdout).toContain("hello");
    expect(unknown).toMatchObject([{ rule: "no-such-node", fix: expect.stringContaining(CONTROL_PLANE) }]);
  });

  test("Services of type LoadBalancer get addresses that answer, each on the same port", async () => {
    await cluster.create(
      serving("one", "first", { ports: [{ containerPort: 8080, hostPort: 8081 }] }),
      serving("two", "second"),
      balanced("a", "one"),
      balanced("b", "two", { externalTrafficPolicy: "Local" }),
      balanced("closed", "two", { loadBalancerSourceRanges: ["203.0.113.0/24"], ports: [{ port: 8080 }] }),
      balanced("theirs", "two", { loadBalancerClass: "example.com/other" }),
      service("by-node", { type: "NodePort", selector: { app: "two" }, ports: [{ port: 8080, nodePort: 30080 }] }),
    );
    for (const name of ["a", "b", "closed"]) await expect.poll(() => addressOf(name), SOON).toBeDefined();
    const [a, b, closed] = await Promise.all(["a", "b", "closed"].map(addressOf));
    await expect.poll(() => curl(`${a}:5678`), SOON).toBe("first");
    await expect.poll(() => curl(`${b}:5678`), SOON).toBe("second");
    expect(await cluster.shell("one", `wget -qO- http://${b}:5678`)).toBe("second");
    expect(await curl(`${closed}:8080`)).toBe("");
    expect(await addressOf("theirs")).toBeUndefined();
  });

  test("ports, a registry and the API's port are added without a risk or a new node", async () => {
    const nodes = await nodeIds();
    const ports = [`${PORTS.tutorial}:80`, `${PORTS.nodePort}:30080`, `${PORTS.hostPort}:8081`];
    local = { ports, registry: PORTS.registry, apiPort: PORTS.api };
    cluster.edit({ local, protect: true, tags: { team: "web" } });
    expect((await cluster.apply("--safe-only")).ready.server).toBe(`https://127.0.0.1:${PORTS.api}`);
    expect(await nodeIds()).toEqual(nodes);
    for (const [use, word] of Object.entries({ nodePort: "second", hostPort: "first" })) {
      const answers = await Promise.all([1, 2, 3, 4].map(() => curl(`127.0.0.1:${PORTS[use]}`)));
      expect(answers, use).toEqual([word, word, word, word]);
    }
    expect(await listed()).toMatchObject({ name: NAME, target: "local", state: "ready" });
  });

  test("a port beyond the loopback and the loss of the registry are risks, and what cannot be had is named", async () => {
    onTestFinished(() => cluster.edit({ local }));
    cluster.edit({ local: { ...local, registry: undefined, ports: [...local.ports, "0.0.0.0:80:80"] } });
    const other = { registry: PORTS.hostPort, mounts: ["./absent:/src"] };
    cluster.write({ ...FILE, name: "t-other", local: other }, "other.yaml");
    const [plan, refusal] = await Promise.all([cluster.json("plan"), cluster.refusal("plan", "-f", "other.yaml")]);
    expect(Object.fromEntries(plan.changes.map(({ action, name, risks }) => [`${action} ${name}`, risks]))).toEqual({
      "create t-day-port.80": ["exposure"],
      "delete t-day-port.5001": ["disruption"],
      "delete t-day-registry": ["disruption"],
      "delete t-day-registry.data": ["deletion"],
    });
    expect(refusal).toMatchObject([
      { rule: "port-in-use", path: "local.registry" },
      { rule: "mount-unusable", path: "local.mounts[0]" },
    ]);
  });

  test("nodes pull what was pushed to the registry that the ConfigMap names", async () => {
    const { data } = await cluster.get("configmap", "local-registry-hosting", "--namespace", "kube-public");
    const image = `${parse(data["localRegistryHosting.v1"]).host}/pushed:1`;
    expect(image).toBe(`localhost:${PORTS.registry}/pushed:1`);
    await makeImage(image);
    await cluster.containers("push", ...(runtime === "podman" ? ["--tls-verify=false"] : []), image);
    await cluster.create(deployment("pushed", { image, command: ["/busybox", "sleep", "inf"] }));
    await cluster.available("pushed");
  });

  test("load takes several images", async () => {
    const images = ["localhost/t-day-a:1", "localhost/t-day-b:1"];
    for (const image of images) await makeImage(image);
    expect((await cluster.json("load", ...images)).images).toEqual(expect.arrayContaining(images));
  });

  test("a volume prune neither lifts protect nor loses the revision", async () => {
    const all = await ours();
    expect(all).toEqual(expect.arrayContaining([`${NAME}-protected`, `${NAME}-revision-1`]));
    const named = runtime === "docker" ? ["--all"] : [];
    await cluster.containers("volume", "prune", "--force", ...named, "--filter", `label=slipway-cluster=${NAME}`);
    expect(await ours()).toEqual(all);
    expect(await cluster.refusal("destroy", "--name", NAME, "--yes")).toMatchObject([{ rule: "protected" }]);
  });

  test("stop and start bring back the ports, the addresses and the registry's images", async () => {
    const address = await addressOf("b");
    await cluster.containers("stop", `${NAME}-api`);
    // 137 is that of a container that had to be killed.
    expect(await inspect(`${NAME}-api`, "{{.State.ExitCode}}")).not.toBe("137");
    await tutorial.next();
    expect(await listed()).toMatchObject({ state: "stopped" });
    await tutorial.next();
    await expect.poll(() => curl(`127.0.0.1:${PORTS.hostPort}`), SOON).toBe("first");
    await expect.poll(() => curl(`${address}:5678`), SOON).toBe("second");
    expect(await curl(`127.0.0.1:${PORTS.registry}/v2/_catalog`)).toContain("pushed");
  });

  test.runIf(runtime === "docker")("it comes back by itself after the daemon restarts", async () => {
    await docker.restart();
    await expect.poll(async () => (await listed()).state, { ...SOON, timeout: 180_000 }).toBe("ready");
    await expect.poll(() => curl(`127.0.0.1:${PORTS.nodePort}`), { ...SOON, timeout: 180_000 }).toBe("second");
  });

  test("a container that holds a later control plane's address is named before anything changes", async () => {
    const first = await inspect(CONTROL_PLANE, "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}");
    await addGuest("--ip", first.replace(/3$/, "4"));
    cluster.edit({ controlPlane: { count: 3 } });
    onTestFinished(() => cluster.edit({ controlPlane: undefined }));
    const errors = (await cluster.refusal("apply", "--yes")).filter(({ severity }) => severity === "error");
    expect(errors).toMatchObject([{ rule: "address-taken", message: expect.stringContaining("t-guest") }]);
  });

  test.runIf(IS_FULL && runtime === "podman")(
    "mounts take new nodes, which the ports and the registry follow",
    async () => {
      writeFileSync(join(tutorial.folder, "note"), "mounted");
      cluster.edit({ local: { ...local, mounts: [`./${NAME}:/code`] } });
      await cluster.apply();
      for (const node of await cluster.readyNodes()) {
        expect(await cluster.containers("exec", node, "cat", "/code/note")).toBe("mounted");
      }
      await cluster.available("pushed");
      await expect.poll(() => curl(`127.0.0.1:${PORTS.hostPort}`), SOON).toBe("first");
    },
  );

  test.runIf(IS_FULL && runtime === "podman")(
    "it grows to three control planes beside a guest, and the proxy goes last",
    async () => {
      await addGuest();
      cluster.edit({ controlPlane: { count: 3 } });
      const { stdout, stderr } = await cluster.slipway(["apply", "--yes", "--json"], { reject: true });
      expect(actionsOf(JSON.parse(stdout))).toContain(`replace ${NAME}-api`);
      const done = stderr.split("\n").filter((line) => /^done .*container\.(node|api-proxy)/.test(line));
      expect(done.slice(0, 2).join()).not.toContain("api-proxy");
      expect(await cluster.readyNodes()).toHaveLength(4);
    },
  );

  test("destroy names a guest instead of deleting it", async () => {
    cluster.edit({ protect: false });
    await cluster.apply("--no-wait");
    expect(Number((await addGuest()).split(".")[3])).toBeGreaterThanOrEqual(224);
    const [finding] = await cluster.refusal("destroy", "--name", NAME, "--yes");
    expect(finding).toMatchObject({ rule: "network-in-use", message: expect.stringContaining("t-guest") });
    await cluster.containers(...finding.fix.split("`")[1].split(" ").slice(1));
    await tutorial.next();
    expect(tutorial.left).toEqual([]);
    expect(await listed()).toBeUndefined();
    expect(await ours()).toEqual(["t-guest"]);
  });
});
