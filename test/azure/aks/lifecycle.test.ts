import { readFile } from "node:fs/promises";
import { execa } from "execa";
import { describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { apply, destroy, kubeconfig, plan, status } from "../../../src/index.ts";
import { EVERY_FAULT } from "../../emulator/azure/index.ts";
import { sample } from "../../support/sampling.ts";
import {
  build,
  CLUSTER,
  expectSettled,
  FILES,
  fileOf,
  isForAks,
  linesOf,
  refusal,
  SECRET,
  STORY,
  useSubscription,
  withPool,
} from "./support.ts";

const subscription = await useSubscription();
const { emulator } = subscription;

describe.each([
  ["no faults", {}],
  ["every fault", { ...EVERY_FAULT, delayScale: 0.001 }],
])("with %s", (title, faults) => {
  test.each(sample(FILES, 1, title))("%s is applied, edited and destroyed without a trace", async (_, fields) => {
    emulator.setFaults(faults);
    const first = await plan(fileOf(fields));
    expect(first.changes).toHaveLength((await plan(fileOf(fields), { offline: true })).changes.length);
    expect(linesOf(await build(fileOf(fields)))).toEqual(linesOf(first));
    emulator.skip(EVERY_FAULT.staleMs);
    await expectSettled(fileOf(fields));

    const pools = (fields.pools ?? [{ name: "general", min: 2 }]).map((pool) => ({
      ...pool,
      max: 6,
      labels: { tier: "web" },
    }));
    const edited = fileOf({
      ...fields,
      tags: { team: "payments" },
      access: { api: { allow: ["8.8.8.0/24"] } },
      pools: [...pools, { name: "spot", spot: true, min: 1 }],
    });
    const planned = await plan(edited);
    expect(planned.changes.filter(({ action }) => action === "replace")).toEqual([]);
    expect(linesOf(await build(edited))).toEqual(linesOf(planned));
    emulator.skip(EVERY_FAULT.staleMs);
    await expectSettled(edited);

    await destroy(edited);
    expect(await emulator.inventory()).toEqual({});
  });
});

test("apply waits for the nodes, status sees them, and the kubeconfig needs neither the Azure CLI nor kubelogin", async () => {
  const kubernetes = await subscription.withKubernetes();
  expect(await status(fileOf())).toMatchObject({ state: "absent" });
  kubernetes.hasJoined = () => false;
  const onEvent = ({ detail }) => {
    if (detail?.startsWith("0 of 2 nodes of general are Ready")) kubernetes.hasJoined = () => true;
  };
  const { ready } = await apply(fileOf(), { onEvent });
  expect(await status(fileOf())).toMatchObject({
    state: "ready",
    pools: [{ name: "general", size: 2, ready: 2 }],
    changes: [],
  });

  await subscription.save({});
  const { stdout: text } = await subscription.slipway(["kubeconfig", "--output", "-"]);
  const { command, args } = parse(text).users[0].user.exec;
  expect(isForAks(JSON.parse((await execa(command, args)).stdout).status.token)).toBe(true);
  expect(text + (await kubeconfig(fileOf())).text).not.toContain(emulator.env.AZURE_CLIENT_SECRET);

  await destroy(fileOf());
  expect(await readFile(ready.kubeconfig, "utf8")).not.toContain(ready.context);
});

test("the only system pool is replaced create-first at its live size, and drained before it goes", async () => {
  const kubernetes = await subscription.withKubernetes();
  const file = (machine) => withPool({ machine, min: 1, max: 5 });
  await apply(file("Standard_D4s_v5"));
  const { general } = await subscription.pools();
  // The autoscaler adds two nodes, and keeps them.
  for (const change of [{ minCount: 3 }, { count: 3 }])
    await subscription.put(`${CLUSTER}/agentPools/general`, {
      location: undefined,
      properties: { ...general, ...change },
    });

  expect((await build(file("Standard_D8s_v5"))).deferred).toMatchObject([{ action: "delete", name: "general" }]);
  expect(Object.values(await subscription.pools())).toMatchObject([{ count: 3 }, { count: 3, mode: "System" }]);
  let drainedBeforeDelete = [];
  emulator.afterWrite(({ action }) => {
    if (action === "DELETE managedClusters/agentPools") drainedBeforeDelete = [...kubernetes.drained];
  });
  await apply(file("Standard_D8s_v5"));
  expect(drainedBeforeDelete).toEqual(Array(3).fill(expect.stringMatching(/^aks-general-/)));
  expect(Object.values(await subscription.pools())).toMatchObject([{ vmSize: "Standard_D8s_v5", count: 3 }]);
  await expectSettled(file("Standard_D8s_v5"));

  await apply(file("Standard_D4s_v5"));
  expect(Object.keys(await subscription.pools())).toEqual(["general"]);
});

test.each([
  ["a fixed pool", { min: 3 }, { min: 1 }, { count: 1, enableAutoScaling: false }],
  ["an autoscaled pool", { min: 3, max: 5 }, { min: 1, max: 2 }, { count: 2, minCount: 1, maxCount: 2 }],
  ["a pool that stops scaling", { min: 3, max: 5 }, { desired: 2 }, { count: 2, enableAutoScaling: false }],
])("%s shrinks only in a full apply", async (_, before, after, expected) => {
  await subscription.withKubernetes();
  await build(withPool(before));
  expect((await build(withPool(after))).deferred).toHaveLength(1);
  expect((await subscription.pools()).general.count).toBe(3);
  await apply(withPool(after));
  expect((await subscription.pools()).general).toMatchObject(expected);
  await expectSettled(withPool(after));
});

test.each([
  ["a higher minimum", { min: 1, max: 5 }, { min: 3, max: 5 }],
  ["a pool that starts scaling", { min: 1 }, { min: 3, max: 5 }],
  ["a pool that stops scaling", { min: 1, max: 5 }, { desired: 3 }],
])("%s grows, though AKS takes no count beside its autoscaler", async (_, before, after) => {
  await build(withPool(before));
  await build(withPool(after));
  expect((await subscription.pools()).general.count).toBe(3);
  await expectSettled(withPool(after));
});

test("the service principal's secret goes to Azure once, and nowhere else, even if Azure repeats it", async () => {
  await subscription.save(STORY);
  emulator.setFaults({ failing: { launch: { code: "BadRequest", message: `The secret ${SECRET} is wrong.` } } });
  const failed = await subscription.slipway(["apply", "--yes", "--no-wait"]);
  expect(failed.stderr).toContain("BadRequest: The secret (secret) is wrong.");
  await emulator.reset();

  const events = [];
  const result = await apply(fileOf(STORY), { wait: false, onEvent: (event) => events.push(event) });
  vi.stubEnv("AKS_SP_SECRET", undefined);
  await build(fileOf({ ...STORY, tags: { team: "other" } }));
  expect(JSON.stringify([result, events, failed.stdout, failed.stderr])).not.toContain(SECRET);
  expect(emulator.calls.filter(({ body }) => JSON.stringify(body ?? "").includes(SECRET))).toHaveLength(1);
});

test.each(["usgovvirginia", "chinanorth3"])("a cluster in %s signs in for that cloud", async (region) => {
  await build(fileOf({ region }));
  expect((await subscription.read(CLUSTER)).location).toBe(region);
  await destroy(fileOf({ region }));
  expect(await emulator.inventory()).toEqual({});
});

test("a protected cluster is not destroyed until protect is applied as false", async () => {
  await build(fileOf({ protect: true }));
  expect(await refusal(destroy(fileOf()))).toMatchObject({ rule: "protected" });
  await build(fileOf({ protect: false }));
  await destroy(fileOf());
  expect(await emulator.inventory()).toEqual({});
});
