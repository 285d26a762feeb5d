import { expect, test } from "vitest";
import { parseClusterFile, plan } from "../../../src/index.ts";

const namesOf = async (fields) => {
  const file = parseClusterFile(
    JSON.stringify({ apiVersion: "slipway/v1", target: "local", ...fields }),
    "cluster.json",
  );
  return (await plan(file, { offline: true })).changes.map(({ kind, name }) => `${kind} ${name}`).sort();
};

// A change here makes the next apply replace the nodes of every running cluster, or lose its volumes.
test("a local cluster's resources keep their names from release to release", async () => {
  const pools = [
    { name: "web", min: 1 },
    { name: "batch", min: 1, maxPods: 20, preBootstrap: "echo hello" },
  ];
  expect(await namesOf({ name: "shop", protect: true, pools })).toMatchInlineSnapshot(`
    [
      "container.api-proxy shop-api",
      "container.balancer shop-balancer",
      "container.holder shop-protected.holder",
      "container.network slipway-shop",
      "container.node shop-batch-6f333-1",
      "container.node shop-control-plane-1",
      "container.node shop-web-1",
      "container.volume shop-batch-6f333-1.disk",
      "container.volume shop-claims",
      "container.volume shop-control-plane-1.disk",
      "container.volume shop-control-plane-1.etcd",
      "container.volume shop-keys",
      "container.volume shop-protected",
      "container.volume shop-shared",
      "container.volume shop-web-1.disk",
    ]
  `);
  expect(
    (await namesOf({ name: "a".repeat(63), pools: [] })).map((name) => name.replace(/a{50}/, "…")),
  ).toMatchInlineSnapshot(`
    [
      "container.api-proxy …aa-7d3e74-api",
      "container.balancer aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-7d3e74-balancer",
      "container.network slipway-…aaaaaaaaaaaaa",
      "container.node aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-7d3e74-control-plane-1",
      "container.volume aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-7d3e74-control-plane-1.disk",
      "container.volume aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-7d3e74-control-plane-1.etcd",
      "container.volume aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-7d3e74-claims",
      "container.volume aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-7d3e74-shared",
      "container.volume …a-7d3e74-keys",
    ]
  `);
});
