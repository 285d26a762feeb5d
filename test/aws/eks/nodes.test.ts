import { expect, test } from "vitest";
import { renderPlan } from "../../../src/cli/render-plan.ts";
import { paintFor } from "../../../src/cli/style.ts";
import { apply, plan, status } from "../../../src/index.ts";
import { sample } from "../../support/sampling.ts";
import { build, clients, fileOf, QUOTAS_UNREADABLE, REGION, refusal, small, useAccount } from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { standInKubernetes } from "../support/kubernetes.ts";

const account = useAccount();

const both = (more: object) =>
  small({
    pools: [
      { name: "managed", min: 1, max: 3, ...more },
      { name: "own", managed: false, min: 1, max: 3, ...more },
    ],
  });
const instances = async () => (await account.emulator.inventory(REGION))["ec2.instance"] ?? [];

async function kubernetes() {
  const cluster = standInKubernetes();
  account.emulator.setClusterEndpoint(await startEndpoint(cluster.serve));
  return cluster;
}

test("a pool that cannot change in place is replaced: new nodes Ready, then the old drained, then deleted", async () => {
  const cluster = await kubernetes();
  await apply(both({}));
  const old = await instances();
  cluster.isReady = (name) => old.includes(name);
  const drainedAt: Record<string, string[]> = {};
  account.emulator.afterWrite(({ action }) => {
    drainedAt[action] = cluster.drained.toSorted();
  });

  const edited = both({ machine: "m5.large" });
  await apply(edited, {
    onEvent(event) {
      if (event.type !== "progress" || !/0 of 1 nodes are Ready; .* cni plugin not initialized/.test(event.detail))
        return;
      drainedAt.waiting = [...cluster.drained];
      cluster.isReady = () => true;
    },
  });
  expect(drainedAt).toMatchObject({ waiting: [], DeleteNodegroup: old, DeleteAutoScalingGroup: old });
  expect((await instances()).map((id) => old.includes(id))).toEqual([false, false]);
  expect(await status(edited)).toMatchObject({ state: "ready", changes: [], steps: [] });
});

test.each(sample([{ desired: 1 }, { max: 1 }], 1))(
  "a pool shrunk by %j loses the very nodes that were drained",
  async (smaller) => {
    const cluster = await kubernetes();
    await apply(both({ desired: 3 }));
    const before = await instances();
    const { changes } = await apply(both(smaller));
    expect(changes.map(({ action }) => action)).toEqual(["update", "update"]);
    expect(cluster.drained).toHaveLength(4);
    expect(await instances()).toEqual(before.filter((id) => !cluster.drained.includes(id)));
    expect(await plan(both(smaller))).toMatchObject({ changes: [], steps: [] });
  },
);

test("the plan names a bare pod on the nodes that go, and on no others", async () => {
  const cluster = await kubernetes();
  await build(both({}));
  await plan(both({}));
  const items = [...cluster.nodes.values()].map(({ metadata }) => ({
    metadata: { namespace: "shop", name: `debug-${metadata.labels["slipway/pool"]}` },
    spec: { nodeName: metadata.name, containers: [] },
  }));
  cluster.served.set("/api/v1/pods", { items });
  expect(await plan(both({ labels: { a: "b" } }))).not.toHaveProperty("hurt");
  const planned = await plan(small({ pools: [{ name: "managed", min: 1, max: 3 }] }));
  expect(planned.hurt).toEqual([{ name: "Pod shop/debug-own", reason: "bare-pod" }]);
  expect(renderPlan(planned, paintFor(process.stdout))).toMatch(/nothing starts again: Pod shop\/debug-own/);
});

test("a shrink leaves the zones even, so that Auto Scaling has nothing to rebalance", async () => {
  await kubernetes();
  const sized = (desired: number) => fileOf({ pools: [{ name: "own", managed: false, min: 1, max: 12, desired }] });
  await apply(sized(12));
  for (const each of [3, 2, 1]) {
    await apply(sized(each * 3));
    const [group] = (await clients().autoscaling.describeAutoScalingGroups()).AutoScalingGroups ?? [];
    const zones = group?.Instances?.map(({ AvailabilityZone }) => AvailabilityZone?.at(-1));
    expect(zones?.sort().join("")).toBe([..."abc"].map((zone) => zone.repeat(each)).join(""));
  }
});

test("running nodes of our own group follow the file's labels, and keep other people's", async () => {
  const cluster = await kubernetes();
  const labelled = (labels: object) => small({ pools: [{ name: "own", managed: false, min: 1, labels }] });
  await apply(labelled({ old: "1", tier: "web" }));
  const [node] = cluster.nodes.values();
  Object.assign(node?.metadata.labels ?? {}, { theirs: "1" });

  await build(labelled({ tier: "api" }));
  await apply(labelled({ tier: "api" }));
  expect(node?.metadata.labels).toMatchObject({ tier: "api", theirs: "1" });
  expect(node?.metadata.labels).not.toHaveProperty("old");
  expect(await instances()).toEqual([node?.metadata.name]);
});

test("a launch that a quota forbids ends the wait at once, with AWS's reason", async () => {
  await kubernetes();
  account.emulator.setFaults({ ...QUOTAS_UNREADABLE, quotas: { vcpus: 0 } });
  expect(await refusal(apply(small({ pools: [{ name: "own", managed: false, min: 1 }] })))).toMatchObject({
    message: expect.stringMatching(/shop-pool-own cannot launch a machine: .*vCPU/i),
    fix: expect.stringContaining("Service Quotas"),
  });
});
