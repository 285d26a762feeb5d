import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { declaredAddons } from "../../../src/core/addons/declared.ts";
import { check, parseClusterFile, plan, rehearsalOf } from "../../../src/index.ts";
import { ROOT, workspace } from "../../support/cli.ts";

const STORIES = join(ROOT, "test/fixtures/scenarios");
const space = workspace();
afterAll(space.remove);

const fileOf = (fields) =>
  parseClusterFile(
    JSON.stringify({ apiVersion: "slipway/v1", name: "shop", target: "eks", region: "us-east-2", ...fields }),
    "cluster.yaml",
  );
const story = (name) => parseClusterFile(readFileSync(join(STORIES, name), "utf8"), name);

test.each(readdirSync(STORIES))("%s has a rehearsal, in containers of its own name", async (name) => {
  const { spec } = story(name);
  const planned = await space.json("plan", "--offline", "--local", "-f", join(STORIES, name));
  expect(planned).toMatchObject({ cluster: `${spec.name}-rehearsal`, target: "local", rehearsal: { of: spec.target } });
  const names = planned.changes.map((change) => change.name);
  expect(names.filter((each) => !each.includes(planned.cluster))).toEqual([]);
  for (const pool of spec.pools) expect(names.join()).toContain(`${planned.cluster}-${pool.name}-`);
});

test("a rehearsal says what it scaled and left out, and keeps the add-ons that need no cloud", async () => {
  const said = async (name) =>
    (await space.slipway(["plan", "--offline", "--local", "-f", join(STORIES, name)])).stdout;
  expect(await said("3-kubeadm-ha.yaml")).toMatch(
    /control plane has 1 node instead of 3\n.*batch has 1 node instead of 0\n.*spot/,
  );
  expect(await said("4-isolated-region.yaml")).toContain("left out: Windows; the pool windows runs Linux");
  const { steps, rehearsal } = await plan(rehearsalOf(story("1-kubeadm-dedicated.yaml")), { offline: true });
  expect(steps.map(({ name }) => name)).toEqual(["add-on metrics-server", "add-on dashboard"]);
  expect(rehearsal.differences.join()).toMatch(/add-on external-dns.*add-on autoscaler/);
});

test("a rehearsal leaves out Karpenter, and the NodePools of a manifest", async () => {
  const addons = ["karpenter", { name: "nodepool", manifest: join(ROOT, "examples/manifests/nodepool.yaml") }];
  const file = fileOf({ addons });
  const read = ({ spec }) => declaredAddons(spec, { progress() {}, signal: new AbortController().signal }, false);
  expect(await read(file)).toMatchObject({ all: [{ name: "karpenter" }, { objects: [{ kind: "NodePool" }] }] });
  expect(await read(rehearsalOf(file))).toMatchObject({
    all: [{ name: "nodepool", objects: [] }],
    findings: [{ rule: "nodepool-left-out", message: expect.stringContaining("NodePool general") }],
  });
});

test("any cloud file's rehearsal passes its checks, with the same labels and taints on few nodes", () => {
  const word = fc.stringMatching(/^[a-z]{1,8}$/);
  const pool = fc.record({
    name: word,
    min: fc.nat(40),
    labels: fc.dictionary(word, word),
    taints: fc.array(
      word.map((key) => `${key}:NoSchedule`),
      { maxLength: 1 },
    ),
  });
  const files = fc.record({
    name: fc.stringMatching(/^[a-z]{1,63}$/),
    target: fc.constantFrom("ec2", "eks", "aks"),
    pools: fc.uniqueArray(pool, { maxLength: 8, selector: ({ name }) => name }),
  });
  const holds = async ({ pools, ...fields }) => {
    const file = fileOf({ ...fields, pools: [{ name: "system1" }, ...pools.map((each) => ({ ...each, max: 50 }))] });
    const rehearsal = rehearsalOf(file);
    expect((await check(rehearsal, { offline: true })).filter(({ severity }) => severity === "error")).toEqual([]);
    const marks = ({ spec }) => spec.pools.map(({ name, labels, taints }) => ({ name, labels, taints }));
    expect(marks(rehearsal)).toEqual(marks(file));
    expect(rehearsal.spec.pools.every(({ min }) => min === 1 || min === 2)).toBe(true);
    expect(rehearsal.locator.name).toMatch(/^[a-z0-9-]{1,63}$/);
    expect(rehearsal.locator.name).not.toBe(file.locator.name);
  };
  return fc.assert(fc.asyncProperty(files, holds), { seed: 7, numRuns: 40 });
});

test("a broken or protected file still locates its rehearsal, and no fix points at the cluster in the cloud", () => {
  const { locator, locate } = rehearsalOf(fileOf({ protect: true, pools: "many" }));
  expect(locator).toEqual({ name: "shop-rehearsal", target: "local", protect: false, rehearsal: expect.anything() });
  const { fix } = locate({ fix: "run `slipway destroy` and then `slipway apply --yes`" });
  expect(fix).toBe("run `slipway destroy --local` and then `slipway apply --local --yes`");
});
