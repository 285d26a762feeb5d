import { KMS } from "@aws-sdk/client-kms";
import { SSM } from "@aws-sdk/client-ssm";
import { execa } from "execa";
import { expect, test } from "vitest";
import { destroy, doctor, execCredential, kubeconfig, plan, policy, status } from "../../../src/index.ts";
import { nodeParameters } from "../../../src/providers/aws/ec2/bootstrap/contract.ts";
import { addZone, allClients, tiny } from "../ec2/support.ts";
import { build, clients, REGION, useAccount, where } from "../support/account.ts";
import { addWayOut, usersNetwork } from "../support/network.ts";
import { actWith, deniedCalls, findings, leastRole, SSH } from "./support.ts";

const account = useAccount();

/** Stores a CA as a control plane would, in its role. */
async function bootKeys() {
  const ssm = new SSM({
    region: REGION,
    credentials: await account.emulator.credentialsOf(`shop-${REGION}-control-plane`),
  });
  const { settings, caPair, caCertificate } = nodeParameters("/slipway/shop/nodes");
  const KeyId = JSON.parse((await ssm.getParameter({ Name: settings })).Parameter.Value).keyArn;
  const { stdout: pair } =
    await execa`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=kubernetes -keyout -`;
  const common = { Type: "SecureString", KeyId, Tags: [{ Key: "slipway-cluster", Value: "shop" }] };
  await ssm.putParameter({ ...common, Name: caPair, Value: pair });
  await ssm.putParameter({ ...common, Name: caCertificate, Value: pair.slice(pair.indexOf("-----BEGIN CERT")) });
}

test("its policy is enough for every command on an ec2 cluster, and for nobody else's records", async () => {
  const { emulator } = account;
  const HostedZoneId = await addZone({ private: true });
  const fileWith = (more = {}) =>
    tiny({ access: { ssh: SSH }, dns: { zone: "example.com", private: true }, tags: { team: "a" }, ...more });
  const file = fileWith();
  await actWith(emulator, (await policy(file)).parts);
  const before = await emulator.inventory(REGION);

  expect(await findings(file)).toEqual([]);
  expect((await plan(file)).changes).not.toEqual([]);
  await build(file);
  const edited = fileWith({
    tags: { owner: "b" },
    pools: [{ name: "web", min: 2, diskGiB: 60 }],
    access: { ssh: { ...SSH, allow: ["10.1.0.0/16"] } },
  });
  expect(await findings(edited)).toEqual([]);
  await build(edited);
  await Promise.all([status(edited), doctor(edited)]);
  await bootKeys();
  expect((await kubeconfig(edited)).text).toContain("certificate-authority-data");
  expect((await execCredential({ cluster: "shop", region: REGION, target: "ec2" })).status).toHaveProperty(
    "clientKeyData",
  );
  expect(deniedCalls(emulator)).toEqual([]);

  const ResourceRecordSet = { Name: "www.example.com", Type: "A", TTL: 1, ResourceRecords: [{ Value: "10.0.0.1" }] };
  const ChangeBatch = { Changes: [{ Action: "UPSERT", ResourceRecordSet }] };
  await expect(allClients().route53.changeResourceRecordSets({ HostedZoneId, ChangeBatch })).rejects.toThrow(
    "is not authorized",
  );

  // A later version of the template could name any role of the account.
  const { autoscaling } = clients();
  const { AutoScalingGroups } = await autoscaling.describeAutoScalingGroups({});
  const { AutoScalingGroupName, LaunchTemplate } = AutoScalingGroups.find((group) => group.LaunchTemplate);
  const newest = { LaunchTemplateId: LaunchTemplate.LaunchTemplateId, Version: "$Latest" };
  await expect(autoscaling.updateAutoScalingGroup({ AutoScalingGroupName, LaunchTemplate: newest })).rejects.toThrow(
    "is not authorized",
  );

  await destroy(edited);
  expect(await emulator.inventory(REGION)).toEqual(before);
});

test("its policy makes and removes an ec2 cluster in an existing network", async () => {
  const file = tiny({
    network: { existing: await addWayOut(await usersNetwork()) },
    access: { api: { public: false } },
  });
  await actWith(account.emulator, (await policy(file)).parts);
  await build(file);
  await destroy(file);
  expect(deniedCalls(account.emulator)).toEqual([]);
});

test("its policy gives control planes the user's groups and takes them away, and leaves the groups of others", async () => {
  const { ec2 } = clients();
  const existing = await addWayOut(await usersNetwork());
  const addGroup = async (GroupName) =>
    (await ec2.createSecurityGroup({ VpcId: existing.vpcId, GroupName, Description: GroupName })).GroupId;
  const [first, second, others] = [await addGroup("first"), await addGroup("second"), await addGroup("others")];
  const fileWith = (...securityGroups) =>
    tiny({ network: { existing }, access: { api: { public: false } }, controlPlane: { count: 1, securityGroups } });
  const fixedInterface = async () => {
    const { NetworkInterfaces } = await ec2.describeNetworkInterfaces(
      where("tag:slipway-resource", "*control-plane-1"),
    );
    const [{ NetworkInterfaceId, Groups }] = NetworkInterfaces;
    return { NetworkInterfaceId, Groups: Groups.map(({ GroupId }) => GroupId) };
  };
  const attached = async () => {
    const { Groups } = await fixedInterface();
    return [first, second, others].filter((id) => Groups.includes(id));
  };
  expect(await findings(fileWith("sg-0123"))).toContainEqual(
    expect.stringContaining("error unknown-security-group controlPlane.securityGroups[0]"),
  );

  const withLeastPolicy = await leastRole(account.emulator, fileWith(first, second));
  await withLeastPolicy(() => build(fileWith(first)));
  expect(await attached()).toEqual([first]);
  expect((await plan(fileWith(second))).changes).toMatchObject([
    { action: "update", kind: "aws.network-interface", risks: ["exposure"] },
  ]);
  await withLeastPolicy(() => build(fileWith(second)));
  expect(await attached()).toEqual([second]);
  expect(deniedCalls(account.emulator)).toEqual([]);

  const { NetworkInterfaceId, Groups } = await fixedInterface();
  await ec2.modifyNetworkInterfaceAttribute({ NetworkInterfaceId, Groups: [...Groups, others] });
  await build(fileWith());
  expect(await attached()).toEqual([others]);
  expect((await plan(fileWith())).changes).toEqual([]);
});

test("its policy tags no key of another region, and the tagging of new keys can go once the cluster exists", async () => {
  const { emulator } = account;
  const claim = async (region) => {
    const { KeyId } = (await new KMS({ region }).createKey()).KeyMetadata;
    return () => new KMS({ region }).tagResource({ KeyId, Tags: [{ TagKey: "slipway-cluster", TagValue: "shop" }] });
  };
  const [claimHere, claimElsewhere] = [await claim(REGION), await claim("eu-west-1")];
  const file = tiny({ tags: { team: "a" } });
  const withLeastPolicy = await leastRole(emulator, file);
  await expect(withLeastPolicy(claimElsewhere)).rejects.toThrow("is not authorized");
  await withLeastPolicy(() => build(file));

  const parts = (await policy(file)).parts.map((part) => ({
    ...part,
    Statement: part.Statement.filter((each) => !JSON.stringify(each).includes("kms:ResourceAliases")),
  }));
  await actWith(emulator, parts);
  await expect(claimHere()).rejects.toThrow("is not authorized");
  const edited = tiny({ tags: { owner: "b" } });
  await build(edited);
  await destroy(edited);
  expect(deniedCalls(emulator)).toEqual(["TagResource", "TagResource"]);
});
