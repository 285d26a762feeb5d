import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { KubeError } from "../../../src/core/kube/api.ts";
import { drainer } from "../../../src/core/roll/drainer.ts";
import { unmark } from "../../../src/core/roll/marks.ts";
import { apiOf } from "../../emulator/kubernetes/api.ts";
import { replaceNodes } from "../../emulator/kubernetes/roll.ts";
import { IS_FULL } from "../../support/sampling.ts";
import { clusterOf, fewest, isOld, oldNodes, ready } from "./support.ts";

const web = { name: "web", replicas: 2 };
const failureOf = (roll) =>
  roll.then(
    () => expect.unreachable("the roll went through"),
    (error) => error.findings[0],
  );

/** How long the roll took, beyond the first machines' boot. */
async function secondsOf(cluster, options) {
  const start = cluster.clock.seconds();
  await replaceNodes(cluster, { bootSeconds: 0, ...options });
  return cluster.clock.seconds() - start;
}

describe("the pace", () => {
  test("is a quarter of each workload and at least one, and one pod of a StatefulSet", async () => {
    const cluster = await clusterOf(6, [
      web,
      { name: "api", replicas: 12 },
      { name: "db", kind: "StatefulSet", replicas: 8, startSeconds: 3 },
      { name: "other", kind: "CloneSet", replicas: 8 },
      { name: "guarded", replicas: 12, minAvailable: 10 },
    ]);
    await replaceNodes(cluster);
    expect(fewest(cluster)).toEqual({ web: 1, api: 9, db: 7, other: 6, guarded: 10 });
    expect(ready(cluster)).toEqual({ web: 2, api: 12, db: 8, other: 8, guarded: 12 });
  });

  test.each([
    ["50%", 6],
    ["2", 10],
    ["1%", 11],
  ])("follows a maxUnavailable of %s", async (maxUnavailable, least) => {
    const cluster = await clusterOf(3, [{ name: "api", replicas: 12 }]);
    await replaceNodes(cluster, { rollout: { maxUnavailable } });
    expect(fewest(cluster)).toEqual({ api: least });
  });

  test("takes two rounds for pairs, however many nodes they are on, and none for the trial", async () => {
    const pairs = Array.from({ length: 10 }, (_, at) => ({ name: `app${at}`, replicas: 2 }));
    expect(await secondsOf(await clusterOf(10, [...pairs, { name: "only", replicas: 1 }]))).toBeLessThan(3 * 12);
  });

  test("does not wait for a Job's next pod", async () => {
    const cluster = await clusterOf(2, [{ name: "report", kind: "Job", replicas: 4, startSeconds: 600 }]);
    expect(await secondsOf(cluster)).toBeLessThan(10);
  });

  test("moves each pod once, although the surge is smaller than the pool", async () => {
    const cluster = await clusterOf(6, [{ name: "api", replicas: 12 }]);
    let evictions = 0;
    const api = apiOf(cluster, (method) => (evictions += Number(method === "POST")));
    await replaceNodes(cluster, { api, rollout: { surge: "2" } });
    expect(evictions).toBe(12);
  });

  test("gives up on a pod that returns to its cordoned node", async () => {
    const cluster = await clusterOf(1, [{ name: "agent", replicas: 1, toleratesAll: true }]);
    await replaceNodes(cluster);
    expect([oldNodes(cluster), ready(cluster)]).toEqual([[], { agent: 1 }]);
  });

  test("lists the pods once, and then follows their changes", async () => {
    const cluster = await clusterOf(6, [{ name: "api", replicas: 12 }]);
    const reads = [];
    const api = apiOf(cluster, (_, url) => url.startsWith("/api/v1/pods?") && reads.push(url));
    const seconds = await secondsOf(cluster, { api });
    expect(reads.filter((url) => !url.includes("watch"))).toHaveLength(1);
    expect(reads.length).toBeLessThanOrEqual(seconds + 1);
  });
});

test("an API that fails every watch at once is asked again", async () => {
  const cluster = await clusterOf(2, [web]);
  let faults = 8;
  const api = apiOf(cluster, (_, url) => {
    if (url.includes("watch") && faults-- > 0) throw new KubeError(`no answer for ${url}`);
  });
  await replaceNodes(cluster, { api });
  expect([faults < 0, oldNodes(cluster), fewest(cluster)]).toEqual([true, [], { web: 1 }]);
});

describe("a workload that was sick before", () => {
  /** Only that many of its pods ever get Ready on the old nodes. */
  const sick = (app, healthy, onNew) => ({
    ...app,
    fate: (node) => (isOld(node) ? (healthy-- > 0 ? undefined : "crashes") : onNew?.()),
  });

  test.each(["crashes", "hangs"])("and whose every pod %s holds nothing up", async (fate) => {
    expect(await secondsOf(await clusterOf(3, [{ ...web, fate: () => fate }]))).toBeLessThan(10);
  });

  test("never has fewer Ready pods than it had, if it is a Deployment", async () => {
    const cluster = await clusterOf(3, [{ name: "web", replicas: 5, alone: "anti-affinity" }]);
    await replaceNodes(cluster, { rollout: { surge: "1" } });
    expect(fewest(cluster)).toEqual({ web: 3 });
    let started = 0;
    const flaky = await clusterOf(2, [sick(web, 1, () => (started++ === 0 ? "crashes" : undefined))]);
    await replaceNodes(flaky);
    expect([fewest(flaky), oldNodes(flaky)]).toEqual([{ web: 1 }, []]);
  });

  test("keeps its last Ready pod if no new one comes up", async () => {
    const cluster = await clusterOf(2, [sick(web, 1, () => "crashes")]);
    expect(await failureOf(replaceNodes(cluster))).toMatchObject({ rule: "pods-not-coming-up" });
    await cluster.clock.run(cluster.clock.sleep(60_000));
    expect([fewest(cluster), cluster.pods.items.size]).toEqual([{ web: 1 }, 2]);
  });

  test("goes one pod at a time otherwise", async () => {
    const db = {
      name: "db",
      kind: "StatefulSet",
      replicas: 4,
      fate: (_, pod) => (pod.metadata.name === "db-3" ? "hangs" : undefined),
    };
    const cluster = await clusterOf(2, [db]);
    await replaceNodes(cluster);
    expect([fewest(cluster), ready(cluster)]).toEqual([{ db: 2 }, { db: 3 }]);
  });

  test("but one that is only starting is waited for", async () => {
    const cluster = await clusterOf(2, [{ name: "db", kind: "CloneSet", replicas: 2, startSeconds: 40 }]);
    cluster.terminate([...cluster.pods.items.values()][0]);
    await replaceNodes(cluster, { bootSeconds: 5 });
    expect(fewest(cluster)).toEqual({ db: 1 });
  });
});

describe("a StatefulSet with a pod on a node that does not answer", () => {
  const db = { name: "db", kind: "StatefulSet", replicas: 3 };

  test.each(["old-0", "old-1", "old-2"])("gives up no other pod until the machine of %s has gone", async (name) => {
    const cluster = await clusterOf(3, [db]);
    cluster.loseNode(name);
    await replaceNodes(cluster, { endSeconds: 180 });
    expect([fewest(cluster), ready(cluster), oldNodes(cluster)]).toEqual([{ db: 2 }, { db: 3 }, []]);
  });

  test("does not hold up a roll in which that node is lost", async () => {
    const cluster = await clusterOf(3, [db]);
    const api = apiOf(cluster, (_, url) => url.endsWith("/db-0/eviction") && cluster.loseNode("old-0"));
    await replaceNodes(cluster, { api });
    expect([fewest(cluster), ready(cluster), oldNodes(cluster)]).toEqual([{ db: 2 }, { db: 3 }, []]);
  });
});

test.each(["1", "100%"])("with a surge of %s, pods follow the single pod that they must be beside", async (surge) => {
  const cluster = await clusterOf(3, [
    { name: "cache", replicas: 1 },
    { ...web, beside: "cache" },
  ]);
  await replaceNodes(cluster, { rollout: { surge } });
  expect([fewest(cluster).web, ready(cluster), oldNodes(cluster)]).toEqual([1, { cache: 1, web: 2 }, []]);
});

describe("where successors have nowhere to go", () => {
  describe.each(["0", "1", "2", "100%"])("with a surge of %s", (surge) => {
    test.each([
      ["full nodes", { replicas: 8 }, { maxPods: 2 }, 6],
      ["anti-affinity", { replicas: 4, alone: "anti-affinity" }, {}, 3],
      ["host ports", { replicas: 4, alone: "host port" }, {}, 3],
      ["a topology spread", { replicas: 12, spread: true }, {}, 9],
    ])("the roll gets past %s", async (_, app, node, least) => {
      const cluster = await clusterOf(4, [{ name: "web", ...app }], node);
      await replaceNodes(cluster, { rollout: { surge }, fresh: node });
      expect([oldNodes(cluster), ready(cluster)]).toEqual([[], { web: app.replicas }]);
      expect(fewest(cluster).web).toBeGreaterThanOrEqual(least);
    });
  });

  test("a surge of 0 empties a whole node, but keeps the pace while other nodes have room", async () => {
    const full = await clusterOf(2, [{ name: "web", replicas: 6 }], { maxPods: 3 });
    await replaceNodes(full, { rollout: { surge: "0" }, fresh: { maxPods: 3 } });
    const roomy = await clusterOf(2, [{ name: "web", replicas: 6 }]);
    await replaceNodes(roomy, { rollout: { surge: "0" } });
    expect([fewest(full), ready(full), fewest(roomy)]).toEqual([{ web: 3 }, { web: 6 }, { web: 5 }]);
  });

  test("a pool shrinks under a topology spread, but not below what anti-affinity needs", async () => {
    async function shrink(app) {
      const cluster = await clusterOf(6, [{ name: "web", ...app }]);
      const shed = [{ includes: ({ metadata }) => metadata.name > "old-2" }];
      const run = { emit() {}, signal: new AbortController().signal };
      const roll = drainer(apiOf(cluster), { pools: [] }, shed, run, cluster.clock);
      await cluster.clock.run(roll.drain(shed, { asOne: true }));
      for (const name of ["old-3", "old-4", "old-5"]) cluster.removeNode(name);
      await cluster.clock.run(roll.awaitWorkloads());
      return [fewest(cluster), ready(cluster)];
    }
    expect(await shrink({ replicas: 12, spread: true })).toEqual([{ web: 6 }, { web: 12 }]);
    const { fix } = await failureOf(shrink({ replicas: 6, alone: "anti-affinity" }));
    expect(fix).toContain("a node for each replica");
  });

  test("the last pool stays until the nodes that the cloud launches have taken its pods", async () => {
    const cluster = await clusterOf(2, [{ name: "web", replicas: 4 }]);
    const old = [{ includes: isOld }];
    const run = { emit() {}, signal: new AbortController().signal };
    const roll = drainer(apiOf(cluster), { pools: [], launchesOnDemand: true }, old, run, cluster.clock);
    cluster.clock.after(200_000, () => cluster.addNode("launched"));
    await cluster.clock.run(roll.drain(old, { asOne: true }));
    await cluster.clock.run(roll.awaitWorkloads());
    expect([fewest(cluster), ready(cluster)]).toEqual([{ web: 3 }, { web: 4 }]);
  });

  test("a pod on a local volume is given up, and named", async () => {
    const cluster = await clusterOf(2, [web, { name: "cache", replicas: 1, volumeOn: "old-0" }]);
    const notices = [];
    await replaceNodes(cluster, { emit: ({ message }) => notices.push(message) });
    expect([oldNodes(cluster), fewest(cluster).web]).toEqual([[], 1]);
    expect(notices).toContainEqual(expect.stringMatching(/^Deployment shop\/cache is short of pods/));
  });
});

describe.each(["1", "100%"])("with a surge of %s, the first wave is a trial", (surge) => {
  const crashing = { fate: (node) => (isOld(node) ? undefined : "crashes") };

  test.each([
    ["a taint", {}, { taints: ["gpu"] }, /has no node to run on: .* untolerated taint/],
    ["small nodes", {}, { maxPods: 0 }, /Too many pods/],
    ["a crash", crashing, {}, /does not start on new-\d: main keeps crashing/],
  ])("which stops at %s, however often it is run", async (_, app, fresh, cause) => {
    const cluster = await clusterOf(2, [
      { name: "web", replicas: 4, ...app },
      { name: "only", replicas: 1, ...app },
    ]);
    for (let runs = 0; runs < 3; runs++) {
      const finding = await failureOf(replaceNodes(cluster, { rollout: { surge }, fresh }));
      expect(finding).toMatchObject({ rule: "pods-not-coming-up", message: expect.stringMatching(cause) });
      await cluster.clock.run(cluster.clock.sleep(60_000));
    }
    expect(fewest(cluster)).toEqual({ web: 3, only: 1 });
    expect(oldNodes(cluster).map(({ spec }) => spec)).toEqual(Array(2).fill({ taints: [], unschedulable: false }));
  });
});

test("with a surge of 0, a failed trial costs one node", async () => {
  const cluster = await clusterOf(3, [{ name: "web", replicas: 3, alone: "host port" }]);
  await failureOf(replaceNodes(cluster, { rollout: { surge: "0" }, fresh: { maxPods: 0 } }));
  expect([oldNodes(cluster).length, fewest(cluster)]).toEqual([2, { web: 2 }]);
});

test("drainTimeout ends the wait for a budget, and names it", async () => {
  const cluster = await clusterOf(2, [{ ...web, minAvailable: 2 }]);
  const [start, details] = [cluster.clock.seconds(), new Set()];
  const options = { bootSeconds: 0, rollout: { drainTimeout: "1m30s" }, emit: ({ detail }) => details.add(detail) };
  expect(await failureOf(replaceNodes(cluster, options))).toMatchObject({
    rule: "timed-out",
    message: expect.stringMatching(/after 90 s.* budget web needs 2/),
  });
  expect(cluster.clock.seconds() - start).toBeCloseTo(90, -1);
  expect(details).toContainEqual(expect.stringMatching(/^0 of 2 nodes done; pod shop\/web-\d+ stays/));
});

test("a node that is wanted after all is as it was, with other people's cordon and taints", async () => {
  const cluster = await clusterOf(3, [{ ...web, minAvailable: 2, toleratesAll: true }], { taints: ["theirs"] });
  const [theirs] = oldNodes(cluster);
  theirs.spec.unschedulable = true;
  const shape = () =>
    oldNodes(cluster).map(({ metadata: { labels, annotations = {} }, spec }) =>
      JSON.stringify([labels, annotations, spec.taints, spec.unschedulable ?? false]),
    );
  const before = shape();
  const killed = new AbortController();
  cluster.clock.after(90_000, () => killed.abort());
  await expect(replaceNodes(cluster, { rollout: { surge: "1" }, signal: killed.signal })).rejects.toThrow();
  expect(shape()).not.toEqual(before);
  for (const node of oldNodes(cluster)) await unmark(apiOf(cluster), node);
  expect(shape()).toEqual(before);
});

test("whatever the workloads, the surge and the call at which a run dies, none loses more than its share", async () => {
  const app = fc.record({
    kind: fc.constantFrom("Deployment", "StatefulSet"),
    replicas: fc.integer({ min: 1, max: 9 }),
    startSeconds: fc.constantFrom(1, 12, 45, 150),
    stopSeconds: fc.constantFrom(0, 2, 30),
  });
  const roll = fc.record({
    nodes: fc.integer({ min: 2, max: 6 }),
    apps: fc.array(app, { minLength: 1, maxLength: 4 }),
    surge: fc.constantFrom("0", "1", "2", "100%"),
    deaths: fc.array(fc.nat(400), { maxLength: 3 }),
  });
  const property = fc.asyncProperty(roll, async ({ nodes, apps, surge, deaths }) => {
    const cluster = await clusterOf(
      nodes,
      apps.map((each, at) => ({ name: `app${at}`, ...each })),
    );
    await cluster.settle();
    for (let calls of deaths) {
      const api = apiOf(cluster, () => {
        if (calls-- <= 0) throw new KubeError("killed", 400);
      });
      await replaceNodes(cluster, { api, rollout: { surge } }).catch(({ message }) =>
        expect(message).toContain("killed"),
      );
    }
    await replaceNodes(cluster, { rollout: { surge } });
    expect(oldNodes(cluster)).toEqual([]);
    for (const { kind, replicas, fewest } of cluster.apps.values()) {
      expect(replicas - fewest).toBeLessThanOrEqual(kind === "Deployment" ? Math.max(1, Math.floor(replicas / 4)) : 1);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: IS_FULL ? 300 : 25 });
});
