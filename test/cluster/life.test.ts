import { mkdtempSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { actionsOf, deployment, localCluster, VERSION } from "../support/cluster.ts";
import { testHardening } from "../support/hardening.ts";

const AWKWARD = `it's "$(quoted)", 50%, größer`;
const general = { name: "general", min: 2, labels: { tier: "web", old: "yes" } };
const cluster = localCluster("t-life", { tags: { note: AWKWARD }, pools: [general] });
const kubeconfig = cluster.env.KUBECONFIG;
const OTHERS = `# my own notes
apiVersion: v1
kind: Config
clusters: [{ name: work, cluster: { server: "https://127.0.0.1:1" } }]
users: [{ name: work, user: { token: secret } }]
contexts: [{ name: work, context: { cluster: work, user: work } }]
`;

/** Without the counters, and without the interfaces that come and go. */
async function kernelSettings() {
  const { stdout } = await execa("sysctl", ["-a"], { reject: false });
  const moving =
    /^(fs\.(dentry|file|inode|aio)-(state|nr)|fs\.quota|kernel\.(random|ns_last_pid|pty\.nr|perf_)|vm\.stat)|_count|\.(podman|veth)/;
  return stdout.split("\n").filter((line) => !moving.test(line));
}

/** Podman, but that it follows a log for only a second. */
function folderOfRestlessPodman() {
  const folder = mkdtempSync(join(cluster.folder, "bin-"));
  const script = `#!/bin/sh
PATH=\${PATH#*:}
[ "$1 $2" = "logs --follow" ] && exec timeout 1 podman "$@"
exec podman "$@"
`;
  writeFileSync(join(folder, "podman"), script, { mode: 0o755 });
  return folder;
}

const podOf = async (app) =>
  (await cluster.get("pods", "--selector", `app=${app}`)).items.find((pod) => !pod.metadata.deletionTimestamp);

let before = {};
beforeAll(async () => {
  await cluster.destroy("--delete-volumes");
  writeFileSync(kubeconfig, OTHERS);
  before = { objects: await cluster.everything(), settings: await kernelSettings() };
});
afterAll(() => cluster.cleanUp());

// One cluster, from its first apply to its destroy. Each test goes on from the one before.
describe("a cluster of one control plane and two workers", () => {
  test("is not made without --yes where nobody can be asked", async () => {
    expect(await cluster.refusal("apply")).toMatchObject([{ rule: "needs-confirmation" }]);
    expect((await cluster.slipway(["plan", "--detailed-exitcode"])).exitCode).toBe(2);
    expect(await cluster.json("status")).toMatchObject({ state: "absent" });
    expect(await cluster.everything()).toEqual(before.objects);
  });

  test("comes up as planned, with every node Ready", async () => {
    const planned = await cluster.json("plan");
    expect(actionsOf(await cluster.json("plan", "--offline"))).toEqual(actionsOf(planned));
    expect((await cluster.apply()).changes).toEqual(planned.changes);
    expect(await cluster.readyNodes()).toEqual(["t-life-control-plane-1", "t-life-general-1", "t-life-general-2"]);
    expect(statSync(kubeconfig).mode & 0o777).toBe(0o600);
    expect(await cluster.json("status")).toMatchObject({
      state: "ready",
      api: { version: VERSION },
      pools: [{ ready: 1 }, { name: "general", size: 2, ready: 2 }],
      changes: [],
    });
  });

  test("has nothing more to do", async () => {
    expect(await cluster.json("plan", "--detailed-exitcode")).toMatchObject({ changes: [], steps: [], unseen: [] });
    expect(await cluster.apply()).toMatchObject({ changes: [], steps: [] });
  });

  test("serves a Deployment across nodes by its Service name", async () => {
    const { server, client } = await cluster.hello();
    expect([server, client].sort()).toEqual(["t-life-general-1", "t-life-general-2"]);
  });

  test("carries the tags as they were written", async () => {
    const [{ Config }] = JSON.parse(await cluster.containers("container", "inspect", "t-life-general-1"));
    expect(Config.Labels.note).toBe(AWKWARD);
  });

  test("keeps Secrets encrypted, keys from workers, and nodes from the outside", async () => {
    await cluster.kubectl(["create", "secret", "generic", "kept", "--from-literal", "word=open-sesame"]);
    await cluster.kubectl(["create", "configmap", "plain", "--from-literal", "word=in-the-clear"]);
    const inEtcd = (word) =>
      cluster.run("podman", ["exec", "t-life-control-plane-1", "grep", "-rq", word, "/var/lib/etcd"]);
    expect((await inEtcd("in-the-clear")).exitCode).toBe(0);
    expect((await inEtcd("open-sesame")).exitCode).toBe(1);
    const onWorker = (script) => cluster.containers("exec", "t-life-general-1", "sh", "-c", script);
    expect(await onWorker("grep -rl 'PRIVATE KEY' /slipway/shared /etc/kubernetes /var/lib/cloud/seed || true")).toBe(
      "",
    );
    expect(await onWorker("ip route show default")).toBe("");
  });

  testHardening(cluster, {
    controlPlane: "t-life-control-plane-1",
    workers: ["t-life-general-1", "t-life-general-2"],
  });

  test("writes a kubeconfig that works alone", async () => {
    await cluster.json("kubeconfig", "--output", "alone");
    expect(await cluster.kubectl(["--kubeconfig", "alone", "auth", "can-i", "*", "*"])).toBe("yes");
    const printed = (await cluster.slipway(["kubeconfig", "--output", "-"])).stdout;
    expect(parse(printed)).toEqual(parse(readFileSync(join(cluster.folder, "alone"), "utf8")));
  });

  test("loads the user's image, and refuses what is not one", async () => {
    const archive = join(cluster.folder, "files.tar");
    await cluster.containers("cp", "t-life-general-1:/usr/bin/busybox", join(cluster.folder, "busybox"));
    await execa("tar", ["-cf", archive, "busybox"], { cwd: cluster.folder });
    await cluster.containers("import", archive, "localhost/t-life-app:dev");
    const loaded = await cluster
      .json("load", "t-life-app:dev")
      .finally(() => cluster.containers("rmi", "localhost/t-life-app:dev"));
    expect(loaded.images).toContain("docker.io/library/t-life-app:dev");
    expect(loaded.nodes).toHaveLength(3);
    expect((await cluster.refusal("load", archive))[0].message).toContain("not an archive of a named image");
    expect((await cluster.refusal("load", "t-life-nothing:1"))[0].fix).toContain("podman images");
  });

  test("grows though the following of consoles breaks off, and a new node has the loaded image", async () => {
    cluster.edit({ pools: [{ ...general, min: 3 }] });
    const env = { PATH: `${folderOfRestlessPodman()}:${process.env.PATH}` };
    const grown = JSON.parse((await cluster.slipway(["apply", "--yes", "--json"], { env, reject: true })).stdout);
    expect(actionsOf(grown)).toEqual(["create t-life-general-3", "create t-life-general-3.disk"]);
    const own = { image: "t-life-app:dev", command: ["/busybox", "sleep", "inf"] };
    await cluster.create(deployment("own", own, { nodeSelector: { "kubernetes.io/hostname": "t-life-general-3" } }));
    await cluster.available("own");
    expect((await podOf("own")).status.phase).toBe("Running");
  });

  test("shrinks by draining, and a claim keeps what a user other than root wrote", async () => {
    const preference = {
      matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: ["t-life-general-3"] }],
    };
    await cluster.create(
      {
        apiVersion: "v1",
        kind: "PersistentVolumeClaim",
        metadata: { name: "data" },
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
      },
      deployment(
        "store",
        { volumeMounts: [{ name: "data", mountPath: "/data" }] },
        {
          securityContext: { runAsUser: 999, runAsGroup: 999 },
          volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
          affinity: {
            nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] },
          },
        },
      ),
    );
    await cluster.available("store");
    expect((await podOf("store")).spec.nodeName).toBe("t-life-general-3");
    await cluster.shell("store", "echo precious >/data/file");

    cluster.edit({ pools: [general] });
    expect(await cluster.apply("--no-wait")).toMatchObject({ changes: [], deferred: [{}, {}] });
    const result = await cluster.apply();
    expect(actionsOf(result)).toEqual(["delete t-life-general-3", "delete t-life-general-3.disk"]);
    expect(result.steps).toEqual([{ action: "drain", name: "t-life-general-3", risks: ["disruption"] }]);
    expect(result.hurt.filter(({ name }) => /own|store/.test(name))).toEqual([
      { name: "Deployment default/own", reason: "pinned" },
      { name: "Deployment default/own", reason: "single-replica" },
      { name: "Deployment default/store", reason: "single-replica" },
    ]);
    expect((await cluster.get("nodes")).items).toHaveLength(3);
    await cluster.available("store");
    expect(await cluster.shell("store", "cat /data/file")).toBe("precious");
  });

  test("names the budget that blocks a drain, and takes the node back if it is wanted after all", async () => {
    await cluster.create(deployment("pinned", {}, { nodeSelector: { "kubernetes.io/hostname": "t-life-general-2" } }), {
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "never" },
      spec: { minAvailable: 1, selector: { matchLabels: { app: "pinned" } } },
    });
    await cluster.available("pinned");
    const pod = (await podOf("pinned")).metadata.name;
    cluster.edit({ pools: [{ ...general, min: 1 }] });
    const applying = cluster.slipway(["apply", "--yes"]);
    for await (const line of applying.iterable({ from: "stderr" }))
      if (line.includes("budget never")) applying.kill("SIGINT");
    expect((await applying).stderr).toContain(`pod default/${pod} stays`);

    cluster.edit({ pools: [general] });
    expect((await cluster.apply()).steps).toEqual([{ action: "uncordon", name: "node t-life-general-2", risks: [] }]);
    expect((await cluster.get("node", "t-life-general-2")).spec.unschedulable).toBeUndefined();
    expect((await podOf("pinned")).metadata.name).toBe(pod);
    await cluster.kubectl(["delete", "pdb/never", "deployment/pinned", "deployment/own"]);
  });

  test("changes labels and taints in place, and leaves other people's", async () => {
    await cluster.kubectl(["label", "node", "t-life-general-1", "theirs=1"]);
    cluster.edit({ pools: [{ ...general, labels: { tier: "api" }, taints: ["calm=yes:PreferNoSchedule"] }] });
    expect(await cluster.apply()).toMatchObject({ changes: [], steps: [{ action: "relabel" }, { action: "relabel" }] });
    const { metadata, spec } = await cluster.get("node", "t-life-general-1");
    expect(metadata.labels).toMatchObject({ tier: "api", theirs: "1" });
    expect(metadata.labels.old).toBeUndefined();
    expect(spec.taints).toEqual([{ key: "calm", value: "yes", effect: "PreferNoSchedule" }]);

    cluster.edit({ pools: [{ ...general, labels: {} }] });
    await cluster.apply();
    const plain = await cluster.get("node", "t-life-general-1");
    expect([plain.metadata.labels.tier, plain.spec.taints]).toEqual([undefined, undefined]);
  });

  test("adds a pool with its labels, taints, maxPods and script, and replaces it when the script changes", async () => {
    const batch = { name: "batch", min: 1, maxPods: 20, labels: { kind: "007" }, taints: ["batch=true:NoSchedule"] };
    const withScript = async (text) => {
      cluster.edit({
        pools: [
          { ...general, labels: {} },
          { ...batch, preBootstrap: `cat >/etc/said <<'END'\n${text}\nEND\n` },
        ],
      });
      const result = await cluster.apply();
      const { items } = await cluster.get("nodes", "--selector", "slipway/pool=batch");
      expect(items).toHaveLength(1);
      expect(await cluster.containers("exec", items[0].metadata.name, "cat", "/etc/said")).toBe(text);
      return { result, node: items[0] };
    };
    const first = await withScript(AWKWARD);
    expect(first.node).toMatchObject({
      metadata: { labels: { kind: "007" } },
      spec: { taints: expect.arrayContaining([{ key: "batch", value: "true", effect: "NoSchedule" }]) },
      status: { capacity: { pods: "20" } },
    });
    const second = await withScript("another");
    expect(second.result.steps).toEqual([{ action: "drain", name: first.node.metadata.name, risks: ["disruption"] }]);
    cluster.edit({ pools: [{ ...general, labels: {} }] });
    await cluster.apply();
  });

  test("refuses an edit that would take a new cluster, at its line", async () => {
    cluster.edit({ network: { podCidr: "10.200.0.0/16" } });
    expect(await cluster.refusal("apply", "--yes")).toMatchObject([
      { rule: "cannot-change", path: "network.podCidr", line: expect.any(Number) },
    ]);
    cluster.edit({ network: undefined });
  });

  test("runs beside a second cluster, whose destroy leaves it alone", async () => {
    const ours = await cluster.everything();
    const second = localCluster("t-life-2", { pools: [] }, { env: { KUBECONFIG: kubeconfig } });
    try {
      await second.apply();
      await second.create(deployment("alone"));
      await second.available("alone");
      expect(await second.readyNodes()).toEqual(["t-life-2-control-plane-1"]);
      expect(await cluster.readyNodes()).toHaveLength(3);
    } finally {
      await second.cleanUp();
    }
    expect(await cluster.everything()).toEqual(ours);
  });

  test("comes back with its data after all of it was stopped", async () => {
    const names = ["t-life-api", "t-life-control-plane-1", "t-life-general-1", "t-life-general-2"];
    await cluster.containers("kill", ...names);
    await cluster.containers("wait", ...names);
    expect(await cluster.json("status")).toMatchObject({
      state: "unreachable",
      problem: "no control plane is running",
    });
    expect((await cluster.json("plan")).unseen).toHaveLength(1);
    expect(actionsOf(await cluster.apply())).toEqual(names.map((name) => `update ${name}`));
    await expect.poll(() => cluster.shell("store", "cat /data/file"), { timeout: 90_000 }).toBe("precious");
    expect((await cluster.get("secret", "kept")).data.word).toBe(btoa("open-sesame"));
    await expect
      .poll(() => cluster.shell("hello-client", "wget -qO- http://hello"), { timeout: 90_000 })
      .toContain("hello from");
  });

  test("mends a container and a network that were removed by hand", async () => {
    await cluster.containers("rm", "--force", "--time", "0", "t-life-general-2");
    expect(await cluster.json("status")).toMatchObject({ state: "degraded", changes: [{ name: "t-life-general-2" }] });
    await cluster.apply();
    // This takes every container with it.
    await cluster.containers("network", "rm", "--force", "--time", "0", "slipway-t-life");
    await cluster.apply();
    expect(await cluster.readyNodes()).toHaveLength(3);
    expect((await cluster.get("secret", "kept")).data.word).toBe(btoa("open-sesame"));
  });

  test("is protected until protect: false has been applied", async () => {
    cluster.edit({ protect: true });
    await cluster.apply("--no-wait");
    cluster.edit({ protect: false });
    expect(await cluster.refusal("destroy", "--yes")).toMatchObject([{ rule: "protected" }]);
    await cluster.apply("--no-wait");
  });

  test("has left the host's kernel settings as they were", async () => {
    expect(await kernelSettings()).toEqual(before.settings);
  });

  test("is destroyed from a file that no longer passes its checks, and leaves nothing", async () => {
    cluster.edit({ pools: [{ name: "general", mni: "many" }] });
    expect(actionsOf(await cluster.destroy("--delete-volumes"))).toContain("delete t-life-control-plane-1");
    expect(await cluster.everything()).toEqual(before.objects);
    const left = readFileSync(kubeconfig, "utf8");
    expect(left).toContain("# my own notes");
    expect(parse(left)).toEqual({ ...parse(OTHERS), "current-context": "" });
  });
});
