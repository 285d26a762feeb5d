import { expect, test } from "vitest";
import { dice, expectOnlyAgreedRisks, withOutages } from "../support/consent-property.ts";
import { CLOUDS, hasTurn } from "../support/sampling.ts";
import { standInKubeadm } from "./ec2/kubeadm.ts";
import { groupId, TINY } from "./ec2/support.ts";
import { clients, FOUR_LINES, REGION, tagsOf, useAccount, where } from "./support/account.ts";
import { startEndpoint } from "./support/endpoint.ts";
import { standInKubernetes } from "./support/kubernetes.ts";

const account = useAccount();
const machines = async () => (await account.emulator.inventory(REGION))["ec2.instance"];

test("on eks, nothing is disrupted, deleted or opened that the agreed plan lacked", { timeout: 600_000 }, async ({
  skip,
}) => {
  skip(!hasTurn("eks", CLOUDS, "consent"));
  const nodes = standInKubernetes();
  const kubernetes = { ...nodes, ...withOutages(nodes.serve) };
  account.emulator.setClusterEndpoint(await startEndpoint(kubernetes.serve));
  async function cloud() {
    const { cluster } = await clients().eks.describeCluster({ name: "shop" });
    const allowed = cluster.resourcesVpcConfig.publicAccessCidrs;
    return { machines: await machines(), allowed, isProtected: cluster.deletionProtection };
  }
  const base = { ...FOUR_LINES, network: { zones: 2 } };
  const seen = await expectOnlyAgreedRisks({ account, base, kubernetes, cloud, ...dice(12, 16) });
  expect([...seen]).toEqual(expect.arrayContaining(["disruption", "done"]));
});

test("nor on ec2", { timeout: 600_000 }, async ({ skip }) => {
  skip(!hasTurn("ec2", CLOUDS, "consent"));
  const nodes = await standInKubeadm(account.emulator);
  const kubernetes = Object.assign(nodes, withOutages(nodes.serve));
  async function cloud() {
    const { ec2, autoscaling } = clients();
    const { SecurityGroupRules } = await ec2.describeSecurityGroupRules(where("group-id", await groupId("shop-api")));
    const { Addresses } = await ec2.describeAddresses();
    const own = ["10.0.0.0/16", ...Addresses.map(({ PublicIp }) => `${PublicIp}/32`)];
    const { AutoScalingGroups } = await autoscaling.describeAutoScalingGroups();
    return {
      machines: await machines(),
      allowed: SecurityGroupRules.flatMap(({ IsEgress, CidrIpv4 }) =>
        IsEgress || own.includes(CidrIpv4) ? [] : (CidrIpv4 ?? []),
      ),
      isProtected: AutoScalingGroups.some(({ Tags }) => tagsOf(Tags)["slipway-protect"]),
    };
  }
  const base = { ...FOUR_LINES, ...TINY };
  const seen = await expectOnlyAgreedRisks({ account, base, kubernetes, cloud, boot: nodes.makeKeys, ...dice(13, 10) });
  expect([...seen]).toEqual(expect.arrayContaining(["disruption", "done"]));
});
