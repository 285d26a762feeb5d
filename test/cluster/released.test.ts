import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { WITH_HELM } from "../support/addons.ts";
import { localCluster } from "../support/cluster.ts";
import { expectBenchmarkPassed, tlsFailuresDuring } from "../support/hardening.ts";
import {
  destroyWithVolumes,
  expectSafeTakeover,
  liftProtection,
  releasedFile,
  releasedIn,
} from "../support/released.ts";

const file = releasedFile("local");
const cluster = localCluster(file.name, file, { env: WITH_HELM });
let [before, made, backup] = [[], {}, ""];

const containerIds = () => cluster.containers("ps", "--quiet", "--filter", `name=${file.name}-`);
const secretAndClaim = () => cluster.shell("app", "echo $word $(cat /data/note)");

beforeAll(async () => {
  const released = await releasedIn(cluster);
  before = await cluster.everything();
  made = await released("apply", "--yes");
  await cluster.shell("app", "echo kept > /data/note");
  await cluster.kubectl(["create", "configmap", "earlier"]);
  backup = (await released("backup")).path;
});
afterAll(() => cluster.cleanUp());

// One cluster. Each test goes on from the one before.
test("today's build takes over the released build's cluster, and its nodes and pods keep running", async () => {
  const running = async () => ({
    containers: (await containerIds()).split("\n"),
    pods: (await cluster.get("pods")).items.map(({ metadata }) => metadata.uid),
  });
  const { containers, pods } = await running();
  await expectSafeTakeover(cluster, made);
  expect(await running()).toEqual({ containers: expect.arrayContaining(containers), pods });
  expect(await secretAndClaim()).toBe("open-sesame kept");
});

test("what someone deletes from it is put back", async () => {
  const objects = ["configmap/kubelet-config", "clusterrolebinding/kubeadm:node-proxier", "storageclass/standard"];
  await cluster.kubectl(["delete", "--namespace=kube-system", ...objects]);
  expect((await cluster.apply()).steps.map(({ action }) => action)).toEqual(objects.map(() => "restore"));
  expect((await cluster.get("--namespace=kube-system", ...objects)).items).toHaveLength(objects.length);
});

test("it grows by a node that is Ready, with its pool's labels and taints", async () => {
  const old = await cluster.readyNodes();
  cluster.edit({ pools: file.pools.map((pool) => (pool.name === "batch" ? { ...pool, min: 2 } : pool)) });
  await cluster.apply();
  const nodes = await cluster.readyNodes();
  expect(nodes).toEqual(expect.arrayContaining(old));
  const added = nodes.filter((name) => !old.includes(name));
  expect(added).toHaveLength(1);
  const { metadata, spec, status } = await cluster.get("node", added[0]);
  expect(metadata.labels.tier).toBe("batch");
  expect(spec.taints).toContainEqual({ key: "dedicated", value: "batch", effect: "NoSchedule" });
  expect(status.capacity.pods).toBe("40");
});

test("it takes the hardening with a roll, and its kubelets can be reached at every step", async () => {
  const pools = ["control-plane", ...file.pools.map(({ name }) => name)];
  expect(await tlsFailuresDuring(cluster, () => cluster.json("roll", ...pools, "--yes"))).toEqual([]);
  const nodes = await cluster.readyNodes();
  const [controlPlane, worker] = [true, false].map((is) => nodes.find((name) => name.includes("control-plane") === is));
  // Verification starts by itself, some seconds after the last kubelet has its certificate.
  await vi.waitFor(() => expectBenchmarkPassed(cluster, controlPlane, worker), { timeout: 120_000, interval: 2000 });
  await cluster.available("app");
  expect(await secretAndClaim()).toBe("open-sesame kept");
});

test("it stays protected until protect is applied as false", () => liftProtection(cluster));

test("the released build's backup restores, and the claim keeps its data", async () => {
  await cluster.kubectl(["delete", "configmap", "earlier"]);
  await cluster.json("restore", backup, "--yes");
  expect((await cluster.get("configmap", "earlier")).metadata.name).toBe("earlier");
  await expect.poll(secretAndClaim, { timeout: 90_000, interval: 500 }).toBe("open-sesame kept");
});

test("destroy leaves nothing", async () => {
  await destroyWithVolumes(cluster);
  expect(await cluster.everything()).toEqual(before);
});
