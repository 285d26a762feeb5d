import { expect, test } from "vitest";
import { apply, destroy, plan, status } from "../../../src/index.ts";
import { deniedCalls, leastRole } from "../checks/support.ts";
import { build, clients, expectSettled, fileOf, linesOf, REGION, refusal, useAccount } from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { strangerNode } from "../support/karpenter.ts";
import { standInKubernetes } from "../support/kubernetes.ts";
import { addSubnet, addWayOut, mainTable, usersNetwork } from "../support/network.ts";

const account = useAccount();
const DNS = { namespace: "kube-system", labels: { "k8s-app": "kube-dns" } };
const clusterName = "shop";

test("a cluster with only Fargate runs CoreDNS there, and profiles are replaced and deleted one at a time", async () => {
  const { emulator } = account;
  const { eks } = clients();
  const kubernetes = standInKubernetes();
  emulator.setClusterEndpoint(await startEndpoint(kubernetes.serve));
  const network = await addWayOut(await usersNetwork());
  const third = await addSubnet(network.vpcId, "10.8.2.0/24", "b");
  const wider = { ...network, subnetIds: [...network.subnetIds, third] };
  const fileWith = (selector, existing = network) =>
    fileOf({ network: { existing }, pools: [], aws: { fargate: [DNS, selector] } });
  const file = fileWith({ namespace: "jobs" });
  const asDeployer = await leastRole(emulator, fileWith({ namespace: "jobs" }, wider));
  const before = await emulator.inventory(REGION);

  await asDeployer(() => apply(file));
  const writes = account.writes().map(({ action }) => action);
  expect(writes.lastIndexOf("CreateFargateProfile")).toBeLessThan(writes.lastIndexOf("CreateAddon"));
  const { addon } = await eks.describeAddon({ clusterName, addonName: "coredns" });
  expect(JSON.parse(addon.configurationValues)).toEqual({ computeType: "Fargate" });
  kubernetes.strangers.push(strangerNode("fargate-ip-10-8-0-9", { "eks.amazonaws.com/compute-type": "fargate" }));
  expect(await status(file)).toMatchObject({ state: "ready", nodes: [{ pool: "virtual/fargate", ready: true }] });

  // An edit of one selector leaves the other's pods alone.
  const labelled = { namespace: "jobs", labels: { size: "small" } };
  expect((await asDeployer(() => plan(fileWith(labelled)))).changes).toMatchObject([
    { action: "create", name: expect.stringContaining("shop-fargate-jobs-"), risks: [] },
    { action: "delete", name: expect.stringContaining("shop-fargate-jobs-"), risks: ["disruption"] },
  ]);

  emulator.setFaults({ delayScale: 0.002 });
  const moved = fileWith({ namespace: "jobs" }, wider);
  expect(linesOf(await asDeployer(() => build(moved))).filter((line) => line.startsWith("replace"))).toHaveLength(2);
  await asDeployer(() => expectSettled(moved));
  await asDeployer(() => destroy(moved));
  expect(deniedCalls(emulator)).toEqual([]);
  expect(await emulator.inventory(REGION)).toEqual(before);
});

test("subnets that are all public are refused before anything is made", async () => {
  const { ec2 } = clients();
  const existing = await usersNetwork();
  const { InternetGatewayId } = (await ec2.createInternetGateway()).InternetGateway;
  await ec2.attachInternetGateway({ VpcId: existing.vpcId, InternetGatewayId });
  const RouteTableId = await mainTable(existing.vpcId);
  await ec2.createRoute({ RouteTableId, GatewayId: InternetGatewayId, DestinationCidrBlock: "0.0.0.0/0" });
  for (const SubnetId of existing.subnetIds)
    await ec2.modifySubnetAttribute({ SubnetId, MapPublicIpOnLaunch: { Value: true } });
  const file = fileOf({ network: { existing }, aws: { fargate: [{ namespace: "jobs" }] } });
  expect(await refusal(plan(file))).toMatchObject({ rule: "fargate-subnets" });
});
