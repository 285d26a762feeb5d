import { afterAll, beforeAll, expect, test } from "vitest";
import { actionsOf, deployment, localCluster } from "../support/cluster.ts";

const cluster = localCluster("t-three", { controlPlane: { count: 3 }, pools: [{ name: "general", min: 2 }] });
const remember = (word) => cluster.kubectl(["create", "configmap", word, "--request-timeout", "10s"]);
const remembered = async () => (await cluster.get("configmaps")).items.map(({ metadata }) => metadata.name);

beforeAll(async () => {
  await cluster.destroy();
  await cluster.apply();
});
afterAll(() => cluster.cleanUp());

test("three control planes form one cluster", async () => {
  expect(await cluster.readyNodes()).toHaveLength(5);
  const first = await cluster.etcdOn("t-three-control-plane-1");
  expect(first.members).toEqual(["member-1", "member-2", "member-3"]);
  expect(await cluster.etcdOn("t-three-control-plane-3")).toEqual(first);
  await expect.poll(() => cluster.json("doctor"), { timeout: 60_000 }).toMatchObject({ findings: [] });
});

test("it keeps serving with a control plane stopped, and apply brings that one back", async () => {
  await cluster.hello();
  await remember("before");
  await cluster.containers("stop", "t-three-control-plane-1");

  // etcd may first have to elect a leader.
  await expect.poll(() => cluster.create(deployment("during")), { timeout: 60_000 }).toContain("during");
  await cluster.available("during");
  await expect
    .poll(() => cluster.shell("during", "wget -qO- http://hello"), { timeout: 90_000 })
    .toContain("hello from");
  expect(await cluster.json("status")).toMatchObject({
    state: "degraded",
    pools: [{ size: 3, ready: 2 }, { ready: 2 }],
  });

  expect((await cluster.refusal("doctor"))[0]).toMatchObject({ rule: "machine-stopped" });

  expect(actionsOf(await cluster.apply())).toEqual(["update t-three-control-plane-1"]);
  expect(await cluster.readyNodes()).toHaveLength(5);
  expect(await remembered()).toContain("before");
});

test("a control plane that has lost its etcd data rejoins, and starts no second cluster", async () => {
  const original = await cluster.etcdOn("t-three-control-plane-1");
  await cluster.containers("rm", "--force", "--time", "0", "t-three-control-plane-2");
  await cluster.containers("volume", "rm", "t-three-control-plane-2.etcd");
  await cluster.apply();
  expect(await cluster.etcdOn("t-three-control-plane-2")).toEqual(original);
  await remember("after");
  expect(await remembered()).toEqual(expect.arrayContaining(["before", "after"]));
});

test("all three come back together, with what they had acknowledged", async () => {
  const names = [1, 2, 3].map((number) => `t-three-control-plane-${number}`);
  await remember("last");
  await cluster.containers("kill", ...names);
  await cluster.containers("wait", ...names);
  await cluster.apply();
  expect(await remembered()).toContain("last");
});

test("a bad flag stops at the first control plane while the others serve, and the earlier file goes back", async () => {
  const names = [1, 2, 3].map((number) => `t-three-control-plane-${number}`);
  const ids = async () => (await cluster.containers("inspect", "--format", "{{.Id}}", ...names)).split("\n");
  const before = await ids();
  cluster.edit({ kubernetes: { apiServer: { "event-ttl": "soon" } } });
  const [finding] = await cluster.refusal("apply", "--yes");
  expect(finding).toMatchObject({ rule: "setting-refused", evidence: [expect.stringContaining("--event-ttl")] });
  expect((await ids()).filter((id) => before.includes(id))).toHaveLength(2);
  await remember("meanwhile");

  cluster.edit({ kubernetes: undefined });
  await cluster.apply();
  expect((await ids()).filter((id) => before.includes(id))).toHaveLength(2);
  expect(await cluster.json("status")).toMatchObject({ state: "ready" });
  expect(await remembered()).toContain("meanwhile");
});
