import { expect, test } from "vitest";
import { destroy, plan } from "../../../src/index.ts";
import { build, expectSettled, REGION, refusal, useAccount } from "../support/account.ts";
import { addSubnet, addWayOut, usersNetwork } from "../support/network.ts";
import { addZone, allClients, machines, NODES, settings, tiny } from "./support.ts";

const account = useAccount();

const inventory = () => account.emulator.inventory(REGION);

test("two clusters share an account and a zone, whatever their names, and the end of one leaves the other", async () => {
  await addZone();
  const dns = { zone: "example.com" };
  const other = tiny({ name: `internal-shop-${"x".repeat(49)}`, dns });
  await build(other);
  const before = await inventory();
  await build(tiny({ dns }));
  await destroy(tiny({ dns }));
  expect(await inventory()).toEqual(before);
  await expectSettled(other);
});

test("a plan goes through no list of the account's keys, parameters or zones", async () => {
  await addZone();
  const file = tiny({ dns: { zone: "example.com" } });
  await build(file);
  const before = account.emulator.calls.length;
  await plan(file);
  const asked = account.emulator.calls.slice(before).map(({ action }) => action);
  expect(asked).toContain("DescribeKey");
  expect(asked.filter((action) => /^(ListKeys|ListAliases|DescribeParameters|ListHostedZones)$/.test(action))).toEqual(
    [],
  );
});

test("names that others hold are errors before anything is made, and destroy leaves what holds them", async () => {
  const { elb, kms, ssm, route53 } = allClients();
  const { vpcId, subnetIds } = await usersNetwork();
  await elb.createLoadBalancer({ Name: "shop-api", Type: "network", Scheme: "internal", Subnets: subnetIds });
  await elb.createTargetGroup({ Name: "shop-api", VpcId: vpcId, Protocol: "TCP", Port: 6443, TargetType: "ip" });
  await kms.createAlias({ AliasName: "alias/slipway/shop", TargetKeyId: (await kms.createKey()).KeyMetadata?.KeyId });
  await ssm.putParameter({ Name: `${NODES}/settings`, Value: "{}", Type: "String" });
  const ResourceRecordSet = {
    Name: "shop.example.com",
    Type: "CNAME",
    TTL: 60,
    ResourceRecords: [{ Value: "example.com" }],
  };
  await route53.changeResourceRecordSets({
    HostedZoneId: await addZone(),
    ChangeBatch: { Changes: [{ Action: "CREATE", ResourceRecordSet }] },
  });
  const before = await inventory();

  const file = tiny({ dns: { zone: "example.com" } });
  const { findings } = await build(file).catch((error) => error);
  expect(findings.flatMap(({ rule, message }) => (rule === "name-clash" ? message.split(" ")[0] : [])).sort()).toEqual([
    "aws.dns-record",
    "aws.kms-alias",
    "aws.load-balancer",
    "aws.parameter",
    "aws.target-group",
  ]);
  await destroy(file);
  expect(await inventory()).toEqual(before);
});

test("the API's name moves to a private zone and the API itself goes private, with no machine replaced and no record left", async () => {
  const { route53 } = allClients();
  const [HostedZoneId] = [await addZone(), await addZone({ zone: "corp.example", private: true })];
  const before = await inventory();
  await build(tiny({ dns: { zone: "example.com" } }));
  const { ResourceRecordSets } = await route53.listResourceRecordSets({ HostedZoneId });
  expect(ResourceRecordSets?.find(({ Type }) => Type === "A")).toMatchObject({
    Name: "shop.example.com.",
    AliasTarget: { DNSName: expect.stringContaining((await settings()).apiNames[0]) },
  });

  const moved = tiny({ dns: { zone: "corp.example", private: true } });
  await build(moved);
  const [{ VpcId }] = await machines();
  expect(await inventory()).toMatchObject({
    "route53.record": ["_slipway.shop.corp.example. TXT", "shop.corp.example. A"],
    "route53.vpc": expect.arrayContaining([`corp.example./${VpcId}`]),
  });
  await expectSettled(moved);

  const hidden = tiny({ dns: { zone: "corp.example", private: true }, access: { api: { public: false } } });
  const running = await machines();
  await build(hidden);
  await expectSettled(hidden);
  const [balancer] = (await allClients().elb.describeLoadBalancers()).LoadBalancers;
  expect(balancer.Scheme).toBe("internal");
  expect((await settings()).apiNames).toEqual([balancer.DNSName, "shop.corp.example"]);
  expect(await machines()).toEqual(running);

  // A file that no longer names the zone.
  await destroy(tiny());
  expect(await inventory()).toEqual(before);
});

test("a hosted zone that is missing, or of the other kind, is a finding, with nothing made", async () => {
  await addZone({ zone: "corp.example", private: true });
  const before = await inventory();
  const cases = [
    [{ dns: { zone: "example.com" } }, { rule: "no-hosted-zone", path: "dns.zone" }],
    [
      { dns: { zone: "corp.example" } },
      { rule: "no-hosted-zone", fix: expect.stringContaining("dns.private to true") },
    ],
  ];
  for (const [fields, finding] of cases) expect(await refusal(build(tiny(fields)))).toMatchObject(finding);
  expect(await inventory()).toEqual(before);
});

test("in a network of the user's, a public API needs a public subnet, and the network is left as it was", async () => {
  const { ec2, elb } = allClients();
  const existing = await addWayOut(await usersNetwork());
  expect(await refusal(plan(tiny({ network: { existing } })))).toMatchObject({ path: "network.existing.subnetIds" });

  const SubnetId = await addSubnet(existing.vpcId, "10.8.9.0/24", "b");
  const RouteTableId = (await ec2.createRouteTable({ VpcId: existing.vpcId })).RouteTable?.RouteTableId;
  const [GatewayId] = (await inventory())["ec2.internet-gateway"];
  await ec2.createRoute({ RouteTableId, GatewayId, DestinationCidrBlock: "0.0.0.0/0" });
  await ec2.associateRouteTable({ RouteTableId, SubnetId });
  const dns = { zone: "corp.example", private: true };
  await addZone({ ...dns, vpcId: existing.vpcId });
  const before = await inventory();

  const file = tiny({ dns, network: { existing: { ...existing, subnetIds: [...existing.subnetIds, SubnetId] } } });
  await build(file);
  await expectSettled(file);
  expect((await elb.describeLoadBalancers()).LoadBalancers).toMatchObject([{ AvailabilityZones: [{ SubnetId }] }]);
  expect(await machines("control-plane")).toMatchObject([{ SubnetId: existing.subnetIds[1] }]);
  await destroy(file);
  expect(await inventory()).toEqual(before);
});

test("a cluster with no way to the internet, in another partition, has an internal load balancer and endpoints", async () => {
  const region = "cn-north-1";
  const file = tiny({
    ...{ region, network: { zones: 1, nat: "none" }, access: { api: { public: false } } },
    artifacts: { source: "https://mirror.corp.example/kubernetes" },
  });
  await build(file);
  await expectSettled(file);
  expect((await allClients(region).elb.describeLoadBalancers()).LoadBalancers).toMatchObject([{ Scheme: "internal" }]);
  const made = await account.emulator.inventory(region);
  expect([made["ec2.internet-gateway"], made["ec2.vpc-endpoint"].length]).toEqual([undefined, 10]);
  await destroy(file);
  expect(await account.emulator.inventory(region)).toEqual({});
});
