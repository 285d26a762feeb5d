import { afterAll, expect, test } from "vitest";
import { manifestOf, writeFiles } from "../support/addons.ts";
import { BUSYBOX, deployment, localCluster } from "../support/cluster.ts";

const cluster = localCluster("t-own-cni", {
  network: { cni: "none" },
  pools: [{ name: "web", min: 1 }],
  addons: [
    { name: "app", manifest: "./app.yaml" },
    { name: "net", manifest: "./net.yaml" },
  ],
});
afterAll(() => cluster.cleanUp());

/** Each node hands out the /24 that ends as its own address does, which is not the range that Kubernetes gave it. */
const ipam = { type: "host-local", subnet: "10.244.NUMBER.0/24", routes: [{ dst: "0.0.0.0/0" }] };
const CONFIGURATION = JSON.stringify({ cniVersion: "1.0.0", name: "own", plugins: [{ type: "ptp", ipam }] });
const SCRIPT = `echo '${CONFIGURATION}' | sed "s/NUMBER/$(echo $IP | cut -d. -f4)/" >/cni/new && mv /cni/new /cni/own.conflist; sleep inf`;

const plugin = {
  ...deployment(
    "net",
    {
      image: BUSYBOX,
      command: ["sh", "-c", SCRIPT],
      env: [{ name: "IP", valueFrom: { fieldRef: { fieldPath: "status.hostIP" } } }],
      volumeMounts: [{ name: "cni", mountPath: "/cni" }],
    },
    {
      hostNetwork: true,
      tolerations: [{ operator: "Exists" }],
      volumes: [{ name: "cni", hostPath: { path: "/etc/cni/net.d" } }],
    },
  ),
  kind: "DaemonSet",
};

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
