import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { clients, REGION, useAccount } from "../aws/support/account.ts";
import { endpointOf } from "../aws/support/endpoint.ts";
import { deployment, localCluster } from "../support/cluster.ts";

// The account's dead proxy is not for the way to these containers.
const env = { NO_PROXY: "localhost,127.0.0.0/8,10.0.0.0/8" };
const local = localCluster("t-eks", { pools: [{ name: "general", min: 2 }] }, { env });

beforeAll(async () => {
  await local.destroy();
  await local.apply();
});
afterAll(() => local.cleanUp());

const account = useAccount();

test("with a real cluster behind the endpoint, apply runs to its end, kubectl works, and a replaced pool is drained", async () => {
  account.emulator.setClusterEndpoint(await endpointOf(local));
  const apply = async (pool) => {
    await account.save({ pools: [{ name: "general", managed: false, min: 1, labels: { tier: "web" }, ...pool }] });
    const { exitCode, stdout, stderr } = await account.slipway(["apply", "--yes"]);
    expect(exitCode, stderr).toBe(0);
    return stdout;
  };
  expect(await apply({})).toContain("Cluster shop is ready");

  const context = `slipway-eks-shop-${REGION}-123456789012`;
  const throughEks = ["--kubeconfig", join(account.folder, "kubeconfig"), "--context", context];
  const labelled = await local.kubectl([...throughEks, "get", "nodes", "--selector", "tier=web", "--output", "name"]);
  expect(labelled.split("\n")).toEqual(["node/t-eks-general-1", "node/t-eks-general-2"]);

  // The node with the pod stands for the pool's instance, and the other for the one that replaces it.
  await local.create(deployment("web"));
  await local.available("web");
  const nodeOfPod = async () => (await local.get("pods", "--selector", "app=web")).items[0].spec.nodeName;
  const old = await nodeOfPod();
  const instances = async () => (await account.emulator.inventory(REGION))["ec2.instance"];
  const standFor = (node, id) =>
    local.kubectl(["patch", "node", node, "--patch", JSON.stringify({ spec: { providerID: `aws:///zone/${id}` } })]);
  const [instance] = await instances();
  await standFor(old, instance);

  const replacing = apply({ machine: "m5.large" });
  await expect.poll(instances, { timeout: 120_000, interval: 500 }).toHaveLength(2);
  await standFor(
    `t-eks-general-${old.endsWith("1") ? 2 : 1}`,
    (await instances()).find((id) => id !== instance),
  );
  await replacing;
  await local.available("web");
  expect(await nodeOfPod()).not.toBe(old);
  expect((await clients().autoscaling.describeAutoScalingGroups()).AutoScalingGroups).toHaveLength(1);
  expect((await account.slipway(["destroy", "--yes"])).exitCode).toBe(0);
  expect(await account.emulator.inventory(REGION)).toEqual({});
});
