import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { contains, nthAddress } from "../../../src/core/util/cidr.ts";
import { parseClusterFile, plan, rehearsalOf } from "../../../src/index.ts";
import * as addresses from "../../../src/providers/local/graph/addresses.ts";
import { workspace } from "../../support/cli.ts";

const fileOf = (fields) =>
  parseClusterFile(
    JSON.stringify({ apiVersion: "slipway/v1", name: "shop", target: "local", ...fields }),
    "cluster.yaml",
  );
const namesIn = async (file) => (await plan(file, { offline: true })).changes.map(({ name }) => name);

const EVERYTHING = { ports: ["8080:30080", "0.0.0.0:80:80"], mounts: ["./src:/src:ro"], registry: 5001, apiPort: 6443 };

test.each([
  ["ec2", "eu-central-1"],
  ["eks", "eu-central-1"],
  ["aks", "westeurope"],
])("on %s, `local` is for the rehearsal alone", async (target, region) => {
  const file = fileOf({ target, region, local: EVERYTHING });
  expect(await namesIn(file)).toEqual(await namesIn(fileOf({ target, region })));
  expect(rehearsalOf(file).spec.local).toEqual(fileOf({ local: EVERYTHING }).spec.local);
  const parts = ["port.8080", "port.80", "port.5001", "port.6443", "registry"];
  expect(await namesIn(rehearsalOf(file))).toEqual(
    expect.arrayContaining(parts.map((part) => `shop-rehearsal-${part}`)),
  );
});

test("of all that `local` says, only mounts take new nodes", async () => {
  const workers = async (local) => (await namesIn(fileOf({ local }))).filter((name) => name.includes("general"));
  expect(await workers({ ...EVERYTHING, mounts: [] })).toEqual(await workers(undefined));
  expect(await workers(EVERYTHING)).not.toEqual(await workers(undefined));
});

test.each([
  ["ports", "8080", "HOST_PORT:NODE_PORT"],
  ["ports", "8080:65536", "HOST_PORT:NODE_PORT"],
  ["ports", "0:80", "HOST_PORT:NODE_PORT"],
  ["ports", "1.2.3:80:80", "HOST_PORT:NODE_PORT"],
  ["ports", "53:53/udp", "a TCP port"],
  ["mounts", "./src", "HOST_PATH:NODE_PATH"],
  ["mounts", "./src:src", "HOST_PATH:NODE_PATH"],
  ["mounts", "./src:/src:z", "HOST_PATH:NODE_PATH"],
  ["mounts", "./src:/", "needs for itself"],
  ["mounts", "./src:/var/lib", "needs for itself"],
  ["mounts", "./src:/mnt/../slipway/disk/", "needs for itself"],
])("%s refuses %s", (key, value, words) => {
  const { findings } = fileOf({ local: { [key]: [value] } });
  expect(findings).toMatchObject([{ path: `local.${key}[0]`, message: expect.stringContaining(words) }]);
});

test("in any subnet, no two of the cluster's own, its Services and its guests are given one address", () => {
  fc.assert(
    fc.property(fc.integer({ min: 8, max: 28 }), (prefix) => {
      const subnet = `10.0.0.0/${prefix}`;
      const workers = prefix <= 24 ? addresses.workerAddresses(subnet, [], 150) : [];
      const own = [...Array.from({ length: 10 }, (_, index) => nthAddress(subnet, index)), ...workers];
      const all = [...own, ...addresses.serviceAddresses(subnet)];
      expect(all.length).toBeGreaterThan(own.length);
      expect(new Set(all).size).toBe(all.length);
      expect(contains(subnet, addresses.guestRange(subnet))).toBe(true);
      expect(all.filter((address) => contains(addresses.guestRange(subnet), address))).toEqual([]);
    }),
    { seed: 18, numRuns: 40 },
  );
});

describe("without a file", () => {
  const space = workspace();
  afterAll(space.remove);

  test.each([
    ["destroy --target eks", 64, "need --name"],
    ["destroy --name shop -f other.yaml", 64, "cannot be used with"],
    ["destroy --name shop --region eu-central-1", 1, "has no regions"],
    ["destroy --name Shop_1", 1, "Shop_1"],
    ["list --target gke", 64, "local, ec2, eks, aks"],
  ])("%s is refused", async (line, status, words) => {
    const { exitCode, stderr } = await space.slipway(line.split(" "));
    expect({ exitCode, stderr }).toEqual({ exitCode: status, stderr: expect.stringContaining(words) });
  });

  test.each(["stop", "start", "shell general-1"])("%s is not for a cloud's cluster", async (line) => {
    space.write({ apiVersion: "slipway/v1", name: "shop", target: "eks", region: "eu-central-1" });
    expect(await space.refusal(...line.split(" "))).toMatchObject([{ rule: "local-only" }]);
  });
});
