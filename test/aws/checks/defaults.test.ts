import { expect, test } from "vitest";
import { check, exportCluster } from "../../../src/index.ts";
import { machines, TINY } from "../ec2/support.ts";
import { build, clients, expectSettled, fileOf, refusal, small, useAccount } from "../support/account.ts";
import { addWayOut, mainTable, usersNetwork } from "../support/network.ts";
import { findings } from "./support.ts";

const account = useAccount();

test.each(["eks", "ec2"])(
  "on %s, the four lines suit a region of two zones, and a count that is asked for does not",
  async (target) => {
    const region = "us-west-1";
    expect(await check(fileOf({ target, region }), { offline: true })).toEqual([]);
    expect(await findings(fileOf({ target, region }))).toEqual([
      expect.stringMatching(/^warning default-fitted network.zones: .* is 2 here/),
    ]);
    expect(await refusal(build(fileOf({ target, region, network: { zones: 3 } })))).toMatchObject({
      rule: "too-few-zones",
      fix: "set network.zones to 2",
    });
  },
);

test("on the free plan a silent file gets a machine that launches, and keeps it on a paid one", async () => {
  account.emulator.setFaults({ freePlan: true });
  expect(await check(small({ pools: [{ name: "a", machine: "m6i.large" }] }))).toMatchObject([
    { rule: "free-plan", path: "pools[0].machine", fix: expect.stringMatching(/^use m7i-flex.large/) },
  ]);
  const file = fileOf({ ...TINY, controlPlane: { count: 1 }, pools: [{ name: "a", min: 1 }] });
  await build(file);
  expect((await machines()).map(({ InstanceType }) => InstanceType)).toEqual(["c7i-flex.large", "c7i-flex.large"]);

  account.emulator.setFaults({});
  await expectSettled(file);
  expect(account.emulator.calls.filter(({ service }) => service === "freetier")).toHaveLength(2);
  // An export would go back to the default.
  expect(await refusal(exportCluster(file, { format: "terraform", import: true }))).toMatchObject({
    rule: "default-fitted",
    fix: "add `machine: c7i-flex.large` there to end this warning",
  });
});

test("a machine that the zones lack is answered with some that they offer", async () => {
  const on = (machine) =>
    check(fileOf({ region: "us-west-1", network: { zones: 2 }, pools: [{ name: "a", machine }] }));
  const [{ rule, fix }] = await on("x2iezn.2xlarge");
  expect(rule).toMatch(/machine/);
  expect(await on(/^use ([\w.-]+?),? /.exec(fix)[1])).toEqual([]);
});

test("the default Service range moves aside for a peered network and stays there, and a written one is warned of", async () => {
  const { ec2, eks } = clients();
  const existing = await addWayOut(await usersNetwork());
  const { vpcId: PeerVpcId } = await usersNetwork({ cidr: "172.20" });
  const { VpcPeeringConnectionId } = (await ec2.createVpcPeeringConnection({ VpcId: existing.vpcId, PeerVpcId }))
    .VpcPeeringConnection;
  const route = { RouteTableId: await mainTable(existing.vpcId), DestinationCidrBlock: "172.20.0.0/16" };
  await ec2.createRoute({ ...route, VpcPeeringConnectionId });
  expect(await check(fileOf({ network: { existing, serviceCidr: "172.20.0.0/16" } }))).toMatchObject([
    { rule: "range-hides-network", severity: "warning", fix: expect.stringContaining("172.21.0.0/16") },
  ]);

  const file = fileOf({ network: { existing } });
  await build(file);
  expect((await eks.describeCluster({ name: "shop" })).cluster.kubernetesNetworkConfig.serviceIpv4Cidr).toBe(
    "172.21.0.0/16",
  );
  await ec2.deleteRoute(route);
  await expectSettled(file);
});

test("on ec2, the default pod range moves aside for the VPC's own", async () => {
  const existing = await addWayOut(await usersNetwork({ cidr: "10.244" }));
  const found = await findings(fileOf({ target: "ec2", network: { existing }, access: { api: { public: false } } }));
  expect(found.filter((line) => !line.includes("api-reach"))).toEqual([
    expect.stringMatching(/^warning default-fitted network.podCidr: .* 172.21.0.0\/16 here/),
  ]);
});

test("a new account's quota of vCPUs is answered with an edit that has room", async () => {
  account.emulator.setFaults({ quotas: { vcpus: 8 } });
  expect(await check(fileOf({ target: "ec2" }))).toMatchObject([
    { rule: "vcpu-quota", fix: expect.stringMatching(/, or set controlPlane.count to 1$/) },
  ]);
  expect(await findings(fileOf({ target: "ec2", controlPlane: { count: 1 } }))).toEqual([]);
});
