import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { localCluster, VERSION } from "../support/cluster.ts";
import { IS_FULL } from "../support/sampling.ts";
import { client, DEPLOYMENTS, STATEFUL_SET, shop } from "../support/shop.ts";

const pool = { name: "general", min: 6 };
const cluster = localCluster("t-roll", { version: IS_FULL ? "1.33" : undefined, pools: [pool] });
const SIZES = { ...Object.fromEntries(DEPLOYMENTS.map((name) => [name, 2])), [STATEFUL_SET]: 3, client: 2 };

const workers = async () => (await cluster.get("nodes", "--selector", "slipway/pool")).items;
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);
const isServing = ({ metadata, status }) =>
  !metadata.deletionTimestamp && status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
const countsOf = (pods) =>
  Object.fromEntries(
    Object.keys(SIZES).map((app) => [
      app,
      pods.filter((pod) => pod.metadata.labels.app === app && isServing(pod)).length,
    ]),
  );
const readyCounts = async () => countsOf((await cluster.get("pods")).items);

/** Sees every change to a pod. `stop` gives the fewest Ready pods that each workload had at any instant. */
async function watchPods() {
  const list = JSON.parse(await cluster.kubectl(["get", "--raw", "/api/v1/namespaces/default/pods"]));
  const pods = new Map(list.items.map((pod) => [pod.metadata.uid, pod]));
  const fewest = countsOf(list.items);
  let [version, isWatching] = [list.metadata.resourceVersion, true];
  const watching = (async () => {
    while (isWatching) {
      const path = `/api/v1/namespaces/default/pods?watch=1&timeoutSeconds=3&resourceVersion=${version}`;
      // The API is away while an upgrade replaces the control plane.
      const lines = await cluster.kubectl(["get", "--raw", path]).catch(() => sleep(1000, ""));
      for (const { type, object } of lines.split("\n").filter(Boolean).map(JSON.parse)) {
        // A new API server knows no earlier changes. From 0, it starts with the pods as they are.
        version = type === "ERROR" ? "0" : object.metadata.resourceVersion;
        if (type === "DELETED") pods.delete(object.metadata.uid);
        else if (type !== "ERROR") pods.set(object.metadata.uid, object);
        for (const [app, count] of Object.entries(countsOf([...pods.values()])))
          fewest[app] = Math.min(fewest[app], count);
      }
    }
  })();
  return async () => {
    isWatching = false;
    await watching;
    return fewest;
  };
}

/** Applies the file, is killed once the first pods are on their way, and applies it again. */
async function expectNoOutage(annotate) {
  const old = namesOf(await workers());
  await cluster.shell("client", "rm /calls/*");
  const stopWatching = await watchPods();
  try {
    const first = cluster.slipway(["apply", "--yes"]);
    for await (const line of first.iterable({ from: "stderr" })) {
      if (/of 6 nodes done; waiting for \w+ default\//.test(line)) first.kill("SIGKILL");
    }
    const { signal, stderr } = await first;
    expect(signal, stderr).toBe("SIGKILL");
    await cluster.apply();
    expect(await readyCounts()).toEqual(SIZES);
  } finally {
    const oneShort = Object.fromEntries(Object.entries(SIZES).map(([app, size]) => [app, size - 1]));
    expect.soft(await stopWatching()).toEqual(oneShort);
  }
  const calls = (await cluster.shell("client", "cat /calls/*")).split("\n");
  await annotate(`${calls.length} calls`);
  expect(calls.filter((outcome) => outcome !== "ok")).toEqual([]);
  expect(calls.length).toBeGreaterThan(100);

  const nodes = await workers();
  expect(namesOf(nodes).filter((name) => !old.includes(name))).toEqual(namesOf(nodes));
  expect(nodes.map(({ spec }) => spec.taints ?? [])).toEqual(Array(6).fill([]));
  expect(await cluster.json("plan")).toMatchObject({ changes: [], steps: [] });
}

beforeAll(async () => {
  await cluster.destroy("--delete-volumes");
  await cluster.apply();
  await cluster.create(...shop(), ...client());
  await vi.waitFor(async () => expect(await readyCounts()).toEqual(SIZES), { timeout: 240_000, interval: 2000 });
});
afterAll(() => cluster.cleanUp());

test("a renamed pool is planned as a roll within its surge", async () => {
  cluster.edit({ pools: [{ ...pool, name: "renamed", rollout: { surge: 2 } }] });
  expect((await cluster.json("plan")).rolls).toEqual([{ pool: "renamed", from: 6, to: 6, surge: 2 }]);
});

test("six workers are replaced, with a kill midway, and no request is lost", async ({ annotate }) => {
  cluster.edit({ pools: [{ ...pool, maxPods: 50 }] });
  await expectNoOutage(annotate);
});

test.runIf(IS_FULL)("they are upgraded, with a kill midway, and no request is lost", async ({ annotate }) => {
  cluster.edit({ version: "1.34" });
  await expectNoOutage(annotate);
  expect((await workers()).map(({ status }) => status.nodeInfo.kubeletVersion)).toEqual(Array(6).fill(VERSION));
});
