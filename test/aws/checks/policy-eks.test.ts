import { expect, test } from "vitest";
import { apply, destroy, doctor, kubeconfig, plan, policy, status } from "../../../src/index.ts";
import { sample } from "../../support/sampling.ts";
import { build, clients, fileOf, REGION, refusal, small, story, useAccount } from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { standInKubernetes } from "../support/kubernetes.ts";
import { addWayOut, usersNetwork } from "../support/network.ts";
import { actWith, deniedCalls, document, findings, leastRole, SSH } from "./support.ts";

const account = useAccount();

test("its policy is enough for every command on an eks cluster, and for nobody else's things", async () => {
  const { emulator } = account;
  emulator.setClusterEndpoint(await startEndpoint(standInKubernetes().serve));
  const PolicyDocument = document({ Effect: "Allow", Action: "*", Resource: "*" });
  const permissionsBoundary = (await clients().iam.createPolicy({ PolicyName: "cap", PolicyDocument })).Policy.Arn;
  const theirs = (await usersNetwork()).subnetIds[0];
  const fileWith = (more = {}, pool = {}) =>
    small({
      aws: { account: "123456789012", permissionsBoundary },
      access: { ssh: SSH },
      identities: [{ serviceAccount: "shop/api", policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] }],
      pools: [
        { name: "managed", min: 2, ...pool },
        { name: "own", managed: false, min: 2, ...pool },
      ],
      tags: { team: "a" },
      ...more,
    });
  const file = fileWith();
  await actWith(emulator, (await policy(file)).parts);
  const before = await emulator.inventory(REGION);

  expect(await findings(file)).toEqual([]);
  expect((await plan(file)).changes).not.toEqual([]);
  await apply(file);
  await apply(
    fileWith(
      {
        tags: { owner: "b" },
        network: { zones: 2, nat: "perZone" },
        access: { ssh: { ...SSH, allow: ["10.1.0.0/16"] } },
      },
      { min: 1 },
    ),
  );
  const replaced = fileWith({ access: { ssh: SSH, api: { allow: ["0.0.0.0/0"] } } }, { min: 1, diskGiB: 60 });
  expect(await findings(replaced)).toEqual([]);
  await apply(replaced);
  await Promise.all([status(replaced), doctor(replaced), kubeconfig(replaced)]);
  expect(deniedCalls(emulator)).toEqual([]);

  const { ec2, iam } = clients();
  const RoleName = `shop-${REGION}-node`;
  for (const attempt of [
    () => ec2.deleteSubnet({ SubnetId: theirs }),
    () => ec2.createTags({ Resources: [theirs], Tags: [{ Key: "slipway-cluster", Value: "shop" }] }),
    () => iam.attachRolePolicy({ RoleName, PolicyArn: "arn:aws:iam::aws:policy/AdministratorAccess" }),
    () => iam.deleteRolePermissionsBoundary({ RoleName }),
  ]) {
    await expect(attempt()).rejects.toThrow("is not authorized");
  }
  expect(await refusal(build(small({ name: "other" })))).toMatchObject({
    message: expect.stringContaining("not authorized"),
  });

  await destroy(replaced);
  expect(await emulator.inventory(REGION)).toEqual(before);
});

test.each(
  sample(
    [
      ["an existing network", async () => ({ network: { existing: await addWayOut(await usersNetwork()) } })],
      ["an isolated partition", () => story("4-isolated-region")],
    ],
    1,
  ),
)("its policy makes and removes an eks cluster in %s", async (_, fieldsOf) => {
  const { region = REGION, ...fields } = await fieldsOf();
  const file = fileOf({ region, ...fields });
  await actWith(account.emulator, (await policy(file)).parts, region);
  const before = await account.emulator.inventory(region);
  await build(file);
  await destroy(file);
  expect(deniedCalls(account.emulator)).toEqual([]);
  expect(await account.emulator.inventory(region)).toEqual(before);
});

test("of detached interfaces, its policy deletes only those that the cluster's controllers left", async () => {
  const { ec2 } = clients();
  const [SubnetId] = (await usersNetwork()).subnetIds;
  const withLeastPolicy = await leastRole(account.emulator, small());
  async function deletion(tags) {
    const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
    const TagSpecifications = [{ ResourceType: "network-interface", Tags }];
    const { NetworkInterfaceId } = (await ec2.createNetworkInterface({ SubnetId, TagSpecifications })).NetworkInterface;
    return withLeastPolicy(() => clients().ec2.deleteNetworkInterface({ NetworkInterfaceId }));
  }
  const byCni = { "node.k8s.amazonaws.com/instance_id": "i-0gone" };
  const ofCluster = (name) => ({ ...byCni, "cluster.k8s.amazonaws.com/name": name });

  for (const tags of [ofCluster("shop"), byCni, { "kubernetes.io/cluster/shop": "owned" }]) await deletion(tags);
  for (const tags of [ofCluster("other"), { Name: "standby" }]) {
    await expect(deletion(tags)).rejects.toThrow("is not authorized");
  }
  expect((await ec2.describeNetworkInterfaces()).NetworkInterfaces).toHaveLength(2);
});
