import { expect, test } from "vitest";
import { TARGETS } from "../../../src/providers/index.ts";
import { check, fileFor, specOf } from "./support.ts";

test.each(TARGETS)("the shortest file for %s has no findings and names no version", (target) => {
  expect(check(fileFor(target))).toEqual([]);
  expect(specOf(target)).not.toHaveProperty("version");
});

test("a local cluster is one control plane and two workers", () => {
  expect(specOf("local")).toStrictEqual({
    name: "shop",
    target: "local",
    tags: {},
    protect: false,
    addons: [],
    network: { cni: "default", nat: "single", podCidr: "10.244.0.0/16", serviceCidr: "172.20.0.0/16" },
    controlPlane: { count: 1 },
    pools: [{ name: "general", min: 2, max: 2, labels: {}, taints: [] }],
    artifacts: {},
  });
});

test("an ec2 cluster survives the loss of a zone and has no SSH", () => {
  const spec = specOf("ec2");
  expect(spec).toMatchObject({ controlPlane: { count: 3 }, network: { zones: 3, cidr: "10.0.0.0/16" } });
  expect(spec.access.ssh).toBeUndefined();
});

test("an empty list of pools means no workers", () => {
  expect(specOf("local", "pools: []").pools).toEqual([]);
});

test.each([
  ["min: 3", 3, 3],
  ["max: 5", 1, 5],
  ["max: 0", 0, 0],
  ["desired: 4", 4, 4],
  ["min: 1, desired: 4", 1, 4],
  ["max: 5, desired: 0", 0, 5],
])("a pool with %s runs from %i to %i", (sizes, min, max) => {
  expect(specOf("local", `pools: [{ name: a, ${sizes} }]`).pools[0]).toMatchObject({ min, max });
});

test("the default service range moves out of the way", () => {
  expect(check(fileFor("local", "network: { cidr: 172.16.0.0/12, podCidr: 10.0.0.0/8 }"))).toEqual([]);
});

test("an existing network has no range, zones or NAT of ours", () => {
  const existing = { vpcId: "vpc-0abc", subnetIds: ["subnet-0a", "subnet-0b"] };
  const { network } = specOf("eks", `network: { existing: ${JSON.stringify(existing)} }`);
  expect(network).toEqual({ existing, cni: "default", serviceCidr: "172.20.0.0/16" });
});

test("the first pool on aks is the system pool, unless another is", () => {
  const modes = (pools: string) => specOf("aks", `pools: ${pools}`).pools.map(({ mode }) => mode);
  expect(modes("[{ name: a }, { name: b }]")).toEqual(["system", "user"]);
  expect(modes("[{ name: a }, { name: b, mode: system }]")).toEqual(["user", "system"]);
});
