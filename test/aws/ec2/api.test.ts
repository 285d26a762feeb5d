import { expect, test } from "vitest";
import { check, destroy, plan } from "../../../src/index.ts";
import { build, expectSettled, REGION, useAccount, where } from "../support/account.ts";
import { allClients, tiny } from "./support.ts";

const account = useAccount();

const withApi = (api) => tiny({ access: { api } });
const certificateOf = (id) => `arn:aws:acm:${REGION}:123456789012:certificate/${id}`;
const risksOf = async (file) => [...new Set((await plan(file)).changes.flatMap(({ risks }) => risks))];

async function admitted() {
  const { SecurityGroups } = await allClients().ec2.describeSecurityGroups(where("group-name", "shop-api"));
  return SecurityGroups[0].IpPermissions.flatMap(({ FromPort, IpRanges }) =>
    IpRanges.map(({ CidrIp }) => `${FromPort} ${CidrIp}`),
  ).sort();
}

async function listeners() {
  const { elb } = allClients();
  const [{ LoadBalancerArn }] = (await elb.describeLoadBalancers({})).LoadBalancers;
  return (await elb.describeListeners({ LoadBalancerArn })).Listeners.toSorted((a, b) => a.Port - b.Port);
}

test("a certificate adds port 443 for the same addresses, changes in place, and leaves nothing behind", async () => {
  const { elb } = allClients();
  const allow = ["8.8.8.0/24"];
  await build(withApi({ allow, certificate: certificateOf("a") }));
  const [first, plain] = await listeners();
  expect([first, plain]).toMatchObject([
    {
      Port: 443,
      Protocol: "TLS",
      Certificates: [{ CertificateArn: certificateOf("a") }],
      SslPolicy: expect.stringContaining("TLS13-1-2"),
    },
    { Port: 6443, Protocol: "TCP" },
  ]);
  const { TargetGroupArn } = first.DefaultActions[0];
  const { TargetGroups } = await elb.describeTargetGroups({ TargetGroupArns: [TargetGroupArn] });
  expect(TargetGroups).toMatchObject([{ Protocol: "TLS", Port: 6443 }]);
  expect((await elb.describeTargetHealth({ TargetGroupArn })).TargetHealthDescriptions).toHaveLength(1);

  // The allow-list is left out, and so kept.
  const renewed = withApi({ certificate: certificateOf("b") });
  expect(await risksOf(renewed)).toEqual([]);
  await build(renewed);
  await expectSettled(renewed);
  const Certificates = [{ CertificateArn: certificateOf("b") }];
  expect((await listeners())[0]).toMatchObject({ ListenerArn: first.ListenerArn, Certificates });
  expect(await admitted()).toEqual(["443 8.8.8.0/24", "6443 8.8.8.0/24"]);

  expect(await risksOf(tiny())).toEqual(["disruption"]);
  await build(tiny());
  await expectSettled(tiny());
  expect([await listeners(), await admitted()]).toMatchObject([[{ Port: 6443 }], ["6443 8.8.8.0/24"]]);
  expect((await elb.describeTargetGroups({})).TargetGroups).toHaveLength(1);

  await build(renewed);
  await destroy(tiny());
  expect((await elb.describeTargetGroups({})).TargetGroups).toEqual([]);
  expect((await account.emulator.inventory(REGION))["ssm.parameter"] ?? []).not.toContainEqual(
    expect.stringContaining("tls"),
  );
});

test("a private API admits only its allow-list, which a silent file keeps and a wider one puts at risk", async () => {
  await build(withApi({ public: false, allow: ["10.9.0.0/24"] }));
  expect(await admitted()).toEqual(["6443 10.9.0.0/24"]);
  for (const silent of [withApi({ public: false }), tiny()]) {
    await expectSettled(silent);
    expect(await check(silent)).toContainEqual(
      expect.objectContaining({ rule: "guard-kept", path: "access.api.allow" }),
    );
  }
  expect(await risksOf(withApi({ public: false, allow: ["10.0.0.0/8"] }))).toEqual(["exposure"]);

  // By way of a public API, the private one is back at its default.
  await build(withApi({ public: true, allow: ["8.8.8.0/24"] }));
  await build(withApi({ public: false }));
  await expectSettled(withApi({ public: false }));
  expect(await admitted()).toContain("6443 192.168.0.0/16");
});

test("a rule that a private API without a list has lost is restored, and the rest are not taken for a list", async () => {
  const file = withApi({ public: false });
  await build(file);
  const { ec2 } = allClients();
  const all = await admitted();
  const [{ GroupId }] = (await ec2.describeSecurityGroups(where("group-name", "shop-api"))).SecurityGroups;
  const IpPermissions = [{ IpProtocol: "tcp", FromPort: 6443, ToPort: 6443, IpRanges: [{ CidrIp: "192.168.0.0/16" }] }];
  await ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions });
  await build(file);
  expect(await admitted()).toEqual(all);
});
