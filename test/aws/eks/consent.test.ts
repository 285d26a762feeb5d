import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { apply, destroy, installAddons, isEmpty, plan, risksOf } from "../../../src/index.ts";
import { warningsOf } from "../../support/ownership.ts";
import { build, clients, refusal, small, useAccount } from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { standInKubernetes } from "../support/kubernetes.ts";
import { withObjects } from "../support/objects.ts";

const account = useAccount();
const web = { name: "web", min: 1 };
const fileWith = (more = {}) => small({ pools: [web], ...more });

/** `failing` decides which requests get a 503. */
async function kubernetes() {
  const nodes = standInKubernetes();
  const { objects, serve } = withObjects(nodes.serve);
  const cluster = { objects, nodes, metrics: "", failing: (_request) => false };
  account.emulator.setClusterEndpoint(
    await startEndpoint((request, response) => {
      if (cluster.failing(request)) return response.writeHead(503).end();
      if (request.url === "/metrics") return response.end(cluster.metrics);
      return serve(request, response);
    }),
  );
  return cluster;
}

const settings = (name, data = {}) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
const database = (image = "db:1", replicas = 1) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "db" },
  spec: { replicas, selector: { matchLabels: { app: "db" } }, template: { spec: { containers: [{ image }] } } },
});
const DATABASE = "/apis/apps/v1/namespaces/default/deployments/db";

async function addon(objects, more = {}) {
  const manifest = join(account.folder, "db.yaml");
  await writeFile(manifest, objects.map((each) => JSON.stringify(each)).join("\n---\n"));
  return { addons: [{ name: "db", manifest, ...more }] };
}

test("an add-on is removed only by a plan that saw it and listed it", async () => {
  const cluster = await kubernetes();
  await apply(fileWith(await addon([database()])));
  await account.save({ network: { zones: 2 }, pools: [web] });

  const failures = [true];
  cluster.failing = ({ url }) => url.includes("secrets") && failures.pop();
  const confirm = vi.fn(() => false);
  expect((await refusal(apply(fileWith(), { confirm })))?.rule).toBe("declined");
  expect(confirm.mock.calls[0][0].steps).toEqual([
    { action: "remove", name: "add-on db", risks: ["disruption", "deletion"] },
  ]);

  cluster.failing = () => true;
  const { exitCode, stdout } = await account.slipway(["plan", "--detailed-exitcode"]);
  expect([exitCode, stdout.includes("No changes"), stdout.includes("Not seen")]).toEqual([2, false, true]);
  expect((await refusal(apply(fileWith(), { safeOnly: true })))?.rule).toBe("not-safe");

  // The API is back by the time that the blind plan has been agreed.
  const agree = vi.fn(() => {
    cluster.failing = () => false;
    return true;
  });
  expect(await refusal(apply(fileWith(), { confirm: agree }))).toMatchObject({
    rule: "plan-changed",
    evidence: ["remove add-on db (disruption, deletion)"],
  });
  expect(isEmpty(agree.mock.calls[0][0])).toBe(false);
  expect(cluster.objects.has(DATABASE)).toBe(true);

  await apply(fileWith());
  expect(cluster.objects.has(DATABASE)).toBe(false);
});

test("an add-on that appears while the user is asked stays", async () => {
  const cluster = await kubernetes();
  await apply(fileWith(await addon([database()])));
  const [key, record] = [...cluster.objects].find(([path]) => path.includes("slipway-addon-db"));
  cluster.objects.delete(key);
  const confirm = () => Boolean(cluster.objects.set(key, record));
  const other = await addon([settings("other")], { name: "other" });
  expect((await refusal(installAddons(fileWith(other), { confirm })))?.rule).toBe("plan-changed");
  expect(cluster.objects.has(DATABASE)).toBe(true);
});

test("each edit has the risks of what it does, and the printed plan ends with them", async () => {
  await kubernetes();
  const installed = [database(), settings("a")];
  const ten = { name: "web", min: 3 };
  const own = { name: "own", min: 1, managed: false };
  await apply(fileWith({ pools: [ten, own], ...(await addon(installed)) }));
  const edits = [
    ["a larger pool", { pools: [{ ...ten, min: 4 }, own] }, []],
    ["another pool", { pools: [ten, own, { name: "more", min: 1 }] }, []],
    ["tags and labels", { tags: { a: "b" }, pools: [ten, own].map((each) => ({ ...each, labels: { a: "b" } })) }, []],
    ["a taint that evicts", { pools: [ten, { ...own, taints: ["a=b:NoExecute"] }] }, ["disruption"]],
    ["the same on a managed pool", { pools: [{ ...ten, taints: ["a=b:NoExecute"] }, own] }, ["disruption"]],
    ["a shrink to nothing", { pools: [{ ...ten, min: 0, max: 3, desired: 0 }, own] }, ["disruption"]],
    ["another machine", { pools: [{ ...ten, machine: "m6i.large" }, own] }, ["disruption"]],
    ["one pool fewer", { pools: [ten] }, ["disruption"]],
    ["an administrator", { access: { admins: ["arn:aws:iam::999999999999:role/other"] } }, ["exposure"]],
    ["no add-on", { addons: [] }, ["disruption", "deletion"]],
    ["settings", {}, [], [database(), settings("a", { b: "c" }), settings("new")]],
    ["more replicas", {}, [], [database("db:1", 2), settings("a")]],
    ["fewer replicas", {}, ["disruption"], [database("db:1", 0), settings("a")]],
    ["an image", {}, ["disruption"], [database("db:2"), settings("a")]],
    ["an object fewer", {}, ["deletion"], [database()]],
    ["another namespace", {}, ["disruption", "deletion"], installed, { namespace: "data" }],
  ];
  for (const [edit, more, risks, objects = installed, fields] of edits) {
    const planned = await plan(fileWith({ pools: [ten, own], ...(await addon(objects, fields)), ...more }));
    expect([isEmpty(planned), risksOf(planned)], edit).toEqual([false, risks]);
  }

  await account.save({ network: { zones: 2 }, pools: [ten, own] });
  expect((await account.slipway(["plan"])).stdout).toMatch(
    /Risks:\n[^$]*deletion: data may be lost\n +remove add-on db$/,
  );
  const before = account.writes().length;
  const { exitCode, stderr } = await account.slipway(["apply", "--yes", "--safe-only"]);
  expect([exitCode, stderr.includes("remove add-on db"), account.writes().length]).toEqual([1, true, before]);

  // Without a wait nothing is drained or removed, so only the new nodes are judged.
  const replaced = fileWith({ pools: [{ ...ten, machine: "m6i.large" }] });
  const { deferred } = await apply(replaced, { wait: false, safeOnly: true, plan: await plan(replaced) });
  expect(risksOf({ changes: deferred, steps: [] })).toEqual(["disruption"]);
});

test("one identity plans and another applies, but not once someone has changed the add-on", async () => {
  await kubernetes();
  await apply(fileWith(await addon([database()])));
  account.emulator.setCaller("arn:aws:iam::123456789012:user/reader");
  await account.save({ network: { zones: 2 }, pools: [web], ...(await addon([database()])) });
  expect((await account.slipway(["plan", "--detailed-exitcode"])).exitCode).toBe(0);
  const file = fileWith(await addon([database("db:2")]));
  const saved = await plan(file);
  account.emulator.setCaller("arn:aws:iam::123456789012:user/writer");
  await apply(file, { plan: saved });

  await apply(fileWith(await addon([database("db:3")])));
  await addon([database("db:2")]);
  expect((await refusal(apply(file, { plan: saved })))?.message).toContain("someone has changed an add-on");
  // Nor does a file without the add-on pass for the cluster's own.
  expect((await refusal(build(fileWith({ id: "7kq2m9xw4d" }))))?.evidence).toEqual([
    "remove add-on db (disruption, deletion)",
  ]);
});

test("--no-wait checks an upgrade for removed APIs, or says that it could not", async () => {
  const cluster = await kubernetes();
  await build(fileWith({ version: "1.34" }));
  cluster.metrics =
    'apiserver_requested_deprecated_apis{group="a.io",removed_release="1.35",resource="bs",version="v1beta1"} 1\n';
  const upgraded = fileWith({ version: "1.35" });
  expect((await refusal(build(upgraded)))?.rule).toBe("removed-api");
  expect((await clients().eks.describeCluster({ name: "shop" })).cluster.version).toBe("1.34");

  cluster.failing = () => true;
  const warnings = await warningsOf((options) => apply(upgraded, { ...options, wait: false }));
  expect(warnings.map(({ rule }) => rule)).toContain("upgrade-unchecked");
});

test("protect keeps the last pool, also one that has no nodes", async () => {
  await build(fileWith({ protect: true, pools: [{ name: "web", min: 0, max: 1 }] }));
  for (const more of [{}, { protect: false }]) {
    expect(await refusal(build(fileWith({ pools: [], ...more })))).toMatchObject({ rule: "protected", path: "pools" });
  }
});

test("an abort while the user is asked frees the lock at once", async () => {
  await build(fileWith());
  const stop = new AbortController();
  const confirm = () => new Promise(() => stop.abort(new Error("stopped")));
  await expect(destroy(fileWith(), { signal: stop.signal, confirm })).rejects.toThrow("stopped");
  expect((await destroy(fileWith())).changes.length).toBeGreaterThan(10);
});

test("the kubeconfig shows the cluster that an edit of the name or the region leaves behind", async () => {
  await kubernetes();
  const fields = { network: { zones: 2 }, pools: [web] };
  await account.save(fields);
  expect((await account.slipway(["apply", "--yes"])).exitCode).toBe(0);
  for (const [edit, command] of [
    [{ name: "store" }, ["plan"]],
    [{ region: "eu-west-1" }, ["status"]],
    [{ name: "store", region: "eu-west-1" }, ["destroy", "--yes"]],
  ]) {
    await account.save({ ...fields, ...edit });
    expect((await account.slipway(command)).stderr).toMatch(/slipway-eks-shop-eu-central-1-[^$]*orphaned-cluster/);
  }
});
