import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { endpointOf } from "../aws/support/endpoint.ts";
import { isForAks, useSubscription } from "../azure/aks/support.ts";
import { deployment, localCluster } from "../support/cluster.ts";

// The subscription's dead proxy is not for the way to these containers.
const env = { NO_PROXY: "localhost,127.0.0.0/8,10.0.0.0/8" };
const local = localCluster("t-aks", { pools: [{ name: "general", min: 2 }] }, { env });

beforeAll(async () => {
  await local.destroy();
  await local.apply();
  // This takes kubectl from the cache, before the subscription puts an empty one in its place.
  await local.get("nodes");
});
afterAll(() => local.cleanUp());

const subscription = await useSubscription();

test("with a real cluster behind the endpoint, apply runs to its end, kubectl works, and a replaced pool is drained", async () => {
  const aliases = new Map();
  subscription.emulator.setClusterEndpoint(await endpointOf(local, isForAks, aliases));
  const apply = async (pool) => {
    await subscription.save({ pools: [{ name: "general", min: 1, ...pool }] });
    const { exitCode, stdout, stderr } = await subscription.slipway(["apply", "--yes"]);
    expect(exitCode, stderr).toBe(0);
    return stdout;
  };
  expect(await apply({})).toContain("Cluster shop is ready");
  const throughAks = [
    "--kubeconfig",
    join(subscription.folder, "kubeconfig"),
    "--context",
    "slipway-aks-shop-shop-rg-00000000",
  ];
  expect(await local.kubectl([...throughAks, "get", "nodes", "--output", "name"])).toContain("node/t-aks-general-1");

  // The node with the pod stands for the old pool's machine, and the other for the new pool's.
  await local.create(deployment("web"));
  await local.available("web");
  const nodeOfPod = async () => (await local.get("pods", "--selector", "app=web")).items[0].spec.nodeName;
  const old = await nodeOfPod();
  async function label(node, pool) {
    aliases.set(node, `aks-${pool}-10000000-vmss000000`);
    await local.kubectl(["label", "node", node, `kubernetes.azure.com/agentpool=${pool}`]);
  }
  await label(old, "general");
  subscription.emulator.afterWrite(async ({ action, path }) => {
    const pool = path.split("/").at(-1);
    if (action === "PUT managedClusters/agentPools" && pool !== "general")
      await label(`t-aks-general-${old.endsWith("1") ? 2 : 1}`, pool);
  });

  await apply({ machine: "Standard_D8s_v5" });
  await local.available("web");
  expect(await nodeOfPod()).not.toBe(old);
  expect(Object.values(await subscription.pools())).toMatchObject([{ vmSize: "Standard_D8s_v5" }]);
  expect((await subscription.slipway(["destroy", "--yes"])).exitCode).toBe(0);
  expect(await subscription.counts()).toEqual({});
});
