import { afterAll, expect, test } from "vitest";
import { manifestOf, writeFiles } from "../support/addons.ts";
import { deployment, localCluster } from "../support/cluster.ts";
import { plugin } from "../support/network-plugin.ts";

const cluster = localCluster("t-own-cni", {
  network: { cni: "none" },
  pools: [{ name: "web", min: 1 }],
  addons: [
    { name: "app", manifest: "./app.yaml" },
    { name: "net", manifest: "./net.yaml" },
  ],
});
afterAll(() => cluster.cleanUp());

test("a CNI among the add-ons goes in before nodes are waited for, and is the only one", async () => {
  writeFiles(cluster.folder, { "app.yaml": manifestOf(deployment("app")), "net.yaml": manifestOf(plugin) });
  await cluster.apply();

  for (const node of await cluster.readyNodes()) {
    expect(await cluster.containers("exec", node, "ls", "/etc/cni/net.d")).toBe("own.conflist");
  }
  const [{ status }] = (await cluster.get("pods", "--selector", "app=app")).items;
  expect(status.podIP.split(".")[2]).toBe(status.hostIP.split(".")[3]);
  expect(await cluster.json("plan")).toMatchObject({ changes: [], steps: [] });

  cluster.edit({ network: {} });
  expect(await cluster.refusal("plan")).toMatchObject([{ rule: "cannot-change", path: "network.cni" }]);
});
