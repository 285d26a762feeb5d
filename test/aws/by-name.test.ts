import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { destroy, list } from "../../src/index.ts";
import { build, clients, FOUR_LINES, REGION, refusal, small, useAccount } from "./support/account.ts";

const account = useAccount();
const statesOn = async (target, region = REGION) =>
  (await list({ target, region })).clusters.map(({ name, state }) => `${name} ${state}`);

test("clusters are listed by target and region, and destroyed by name whatever their id, unless protected", async () => {
  const before = await account.emulator.inventory(REGION);
  const own = { name: "own", target: "ec2", id: "second-id", controlPlane: { count: 1 } };
  await Promise.all([build(small({ id: "first-id", protect: true })), build(small(own))]);
  expect(
    JSON.parse((await account.slipway(["list", "--target", "eks", "--region", REGION, "--json"])).stdout),
  ).toMatchObject({
    clusters: [{ name: "shop", target: "eks", state: "ready", region: REGION }],
  });
  expect(await statesOn("ec2")).toEqual(["own ready"]);
  expect(await statesOn("eks", "eu-west-1")).toEqual([]);

  expect(await refusal(destroy({ name: "shop", target: "eks", region: REGION }))).toMatchObject({ rule: "protected" });
  await build(small({ id: "first-id", protect: false }));
  await destroy({ name: "shop", target: "eks", region: REGION });
  const gone = await account.slipway(["destroy", "--name", "own", "--target", "ec2", "--yes"], { AWS_REGION: REGION });
  expect(gone.stdout).toContain("Cluster own is gone");
  expect([await statesOn("eks"), await statesOn("ec2")]).toEqual([[], []]);
  expect(await account.emulator.inventory(REGION)).toEqual(before);
});

test("destroy names the command that deletes what it kept, for the same file", async () => {
  const file = { ...FOUR_LINES, network: { zones: 2 } };
  await writeFile(join(account.folder, "other.yaml"), JSON.stringify(file));
  await account.slipway(["apply", "--yes", "--no-wait", "-f", "other.yaml"]);
  const { stdout } = await account.slipway(["destroy", "--yes", "-f", "other.yaml"]);
  const [, advised] = /aws\.log-group.*`slipway (.*)` deletes them/s.exec(stdout);
  expect(advised).toBe("destroy --delete-volumes -f other.yaml");
  expect((await account.slipway([...advised.split(" "), "--yes"])).stdout).toContain("1 resource deleted");
});

test("a cluster that got no further than its network is listed, and other people's networks are not", async () => {
  await clients().ec2.createVpc({ CidrBlock: "10.9.0.0/16" });
  const denied = { code: "AccessDeniedException", message: "not authorized", status: 403 };
  account.emulator.setFaults({ refuse: ({ action }) => (action === "CreateCluster" ? denied : undefined) });
  await refusal(build(small()));
  expect(await statesOn("eks")).toEqual(["shop incomplete"]);
});
