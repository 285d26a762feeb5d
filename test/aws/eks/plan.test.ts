import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { plan } from "../../../src/index.ts";
import { refreshCatalogue } from "../../support/catalogue.ts";
import { serveOnLoopback } from "../../support/loopback.ts";
import { build, clients, small, useAccount } from "../support/account.ts";

const account = useAccount();

beforeEach(() => void vi.stubEnv("SLIPWAY_CACHE", mkdtempSync(join(account.folder, "cache-"))));

const DENIED = { code: "AccessDeniedException", message: "no" };
const refusePrices = ({ service }) => (service === "pricing" ? DENIED : undefined);

const priceCalls = () => account.emulator.calls.filter(({ service }) => service === "pricing").length;
const costOf = async (file) => (await plan(file)).estimate.cost;
const isLive = ({ source }) => source === "AWS Price List API";

/** On a busy machine some answers miss a plan's deadline. Those that came are kept, so a later plan has them all. */
const liveCostOf = (file) =>
  vi.waitUntil(() => costOf(file).then((cost) => cost.complete && cost.prices.every(isLive) && cost), {
    timeout: 60_000,
  });

test("prices come from the price list, whose look-alikes are passed over, and then from the cache", async () => {
  account.emulator.setFaults({ pageSize: 2 });
  const pools = [
    { name: "a", machine: "m5.large", min: 1, max: 3 },
    { name: "w", machine: "m5.large", os: "windows", min: 1 },
  ];
  const cost = await liveCostOf(small({ pools }));
  expect(Object.fromEntries(cost.items.map(({ item, monthly }) => [item, monthly.max]))).toEqual({
    "EKS control plane": 73,
    "control-plane logs": 12,
    "NAT gateways": 36.5,
    "public addresses": 3.65,
    "pool a: m5.large": 175.2,
    "pool a: disks": 15,
    "pool w: m5.large": 116.8,
    "pool w: disks": 5,
  });
  expect(cost.prices).toEqual([{ source: "AWS Price List API", date: expect.stringMatching(/^\d{4}-/) }]);

  account.emulator.setFaults({ refuse: refusePrices });
  expect(await costOf(small({ pools }))).toEqual(cost);
  expect(account.emulator.calls.filter(({ error }) => error === DENIED.code)).toEqual([]);
  account.emulator.setFaults({});

  writeFileSync(join(process.env.SLIPWAY_CACHE, "prices/aws-eu-central-1.json"), '{"prices": [');
  expect((await liveCostOf(small({ pools }))).items).toEqual(cost.items);
});

test("a spot pool has its market's price, or else says that it is the on-demand price", async () => {
  const file = small({ pools: [{ name: "a", machine: "m5.large", spot: true, min: 100 }] });
  const machines = async () => (await costOf(file)).items.find(({ item }) => item === "pool a: m5.large");
  account.emulator.setFaults({ refuse: ({ action }) => (action === "DescribeSpotPriceHistory" ? DENIED : undefined) });
  expect((await machines()).note).toContain("the on-demand price");
  account.emulator.setFaults({});
  // moto asks a thousandth of a cent an hour for any machine.
  await expect
    .poll(machines, { timeout: 60_000 })
    .toMatchObject({ monthly: { min: 0.73 }, note: "at today's spot price, which changes" });
});

test("a first plan names the version that EKS chooses, and asks for many prices without a warning of Node's", async () => {
  const machines = ["m5", "m6i", "c5", "c6i", "r5", "r6i", "t3", "t3a"].map((family) => `${family}.large`);
  await account.save({
    network: { zones: 2 },
    pools: machines.map((machine, index) => ({ name: `p${index}`, machine })),
  });
  const { stdout, stderr } = await account.slipway(["plan"], { SLIPWAY_CACHE: process.env.SLIPWAY_CACHE });
  expect(stdout).toMatch(/Cluster +Kubernetes 1\.\d+,/);
  expect(stderr).not.toContain("MaxListeners");
});

test("a price list that refuses, or never answers, leaves the catalogue's prices", async () => {
  const offline = (await plan(small(), { offline: true })).estimate.cost;
  expect(offline.prices.some(isLive)).toBe(false);
  account.emulator.setFaults({ refuse: refusePrices });
  expect(await costOf(small())).toEqual(offline);

  vi.stubEnv("AWS_ENDPOINT_URL_PRICING", await serveOnLoopback(() => {}));
  expect(await costOf(small())).toEqual(offline);
});

test("a plan shows old and new values and why nodes are replaced, and nothing of a script", async () => {
  const pools = (more, size) => [
    { name: "a", min: 1, ...more },
    { name: "b", min: 1, max: size, managed: false },
  ];
  await build(small({ tags: { team: "shop", old: "1" }, pools: pools({ preBootstrap: "login hunter2" }, 2) }));
  expect(priceCalls()).toBe(0);
  const { Vpcs } = await clients().ec2.describeVpcs({ Filters: [{ Name: "tag:team", Values: ["shop"] }] });
  await clients().ec2.createTags({ Resources: [Vpcs[0].VpcId], Tags: [{ Key: "auditor", Value: "x" }] });

  const edited = {
    network: { zones: 2 },
    tags: { team: "search" },
    pools: pools({ machine: "m5.large", preBootstrap: "login hunter3" }, 4),
  };
  const planned = await plan(small(edited));
  const change = (kind, name) => planned.changes.find((each) => each.kind === kind && each.name === name);
  expect(change("aws.vpc", "shop").edits).toEqual([
    { field: "tags.team", from: "shop", to: "search" },
    { field: "tags.old", from: "1", to: null },
  ]);
  expect(change("aws.auto-scaling-group", "shop-pool-b")).not.toHaveProperty("disruption");
  expect(change("aws.auto-scaling-group", "shop-pool-b").edits).toContainEqual({ field: "max", from: 2, to: 4 });
  expect(change("aws.eks-node-group", "shop-pool-a")).toMatchObject({
    action: "replace",
    reason: "new nodes are needed to change machines and userData",
    disruption: expect.stringContaining("nodes are replaced"),
  });

  await account.save(edited);
  const { stdout } = await account.slipway(["plan"]);
  expect(stdout).toContain('machines: ["t3.medium"] -> ["m5.large"]');
  expect(stdout).toMatch(/userData: "\d+ bytes, digest \w+" -> "\d+ bytes, digest \w+"/);
  expect(stdout + JSON.stringify(planned)).not.toContain("hunter");
});

test("the catalogue's script reads machines, zones and versions, and keeps what the account cannot see", async () => {
  const table = await refreshCatalogue(account.folder, ["aws", "us-east-1"]);
  expect(table("ec2-machines")).toMatchObject({
    source: "EC2's DescribeInstanceTypes",
    rows: { "t2.medium": "2 4096 3 6 xen burstable", "g5g.xlarge": "4 8192 4 15 arm64 gpu nvidia" },
  });
  expect(table("aws-regions").rows).toMatchObject({ "ca-central-1": "aws a b d", "us-iso-east-1": "aws-iso" });
  expect(table("eks-versions").rows["1.35"]).toBe("2027-03-27 2028-03-27");
  expect(account.writes()).toEqual([]);
});
