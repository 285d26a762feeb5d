import { expect, test, vi } from "vitest";
import { cloudWorkspace, destroyWithVolumes, expectSafeTakeover, liftProtection } from "../support/released.ts";
import { hasTurn } from "../support/sampling.ts";
import { actWith, document } from "./checks/support.ts";
import { standInKubeadm } from "./ec2/kubeadm.ts";
import { addZone, machines } from "./ec2/support.ts";
import { clients, REGION, useAccount } from "./support/account.ts";
import { startEndpoint } from "./support/endpoint.ts";
import { standInKubernetes } from "./support/kubernetes.ts";
import { withObjects } from "./support/objects.ts";

const account = useAccount();
const TIMEOUT = 400_000;
const testOn = (target) => test.runIf(hasTurn(target, ["ec2", "eks"], "released"));

const instanceIds = async () => (await machines()).map(({ InstanceId }) => InstanceId).sort();

/** A workspace in which both builds have only the policy that the released one prints. */
async function withReleasedPolicy(target) {
  const space = await cloudWorkspace(target);
  await actWith(account.emulator, (await space.released("policy")).parts);
  await expect(clients().iam.createUser({ UserName: "stranger" })).rejects.toThrow("is not authorized");
  space.env.AWS_ACCESS_KEY_ID = process.env.AWS_ACCESS_KEY_ID;
  space.env.AWS_SESSION_TOKEN = process.env.AWS_SESSION_TOKEN;
  // The stand-ins in this process look at the account too.
  vi.stubEnv("AWS_ACCESS_KEY_ID", account.emulator.env.AWS_ACCESS_KEY_ID);
  return space;
}

/** Asks the account and the cluster too, since a plan could keep quiet about what `apply` does. */
async function takeOver(space, kubernetes, ...made) {
  const [instances, objects] = [await instanceIds(), [...kubernetes.objects.keys()]];
  await expectSafeTakeover(space, ...made);
  await liftProtection(space);
  expect(await instanceIds()).toEqual(instances);
  expect([...kubernetes.objects.keys()]).toEqual(expect.arrayContaining(objects));
  expect(kubernetes.drained).toEqual([]);
}

testOn("ec2")(
  "with the released policy, today's build takes over, restores and destroys a released ec2 cluster",
  async () => {
    await addZone();
    const kubernetes = await standInKubeadm(account.emulator);
    Object.assign(kubernetes, withObjects(kubernetes.serve));
    for (const [path, object] of kubernetes.served) kubernetes.objects.set(path, object);
    kubernetes.apiServers.push({ spec: { containers: [{ command: ["kube-apiserver"] }] } });
    const space = await withReleasedPolicy("ec2");
    const before = await account.emulator.inventory(REGION);

    const built = await space.released("apply", "--yes", "--no-wait");
    await kubernetes.makeKeys();
    const finished = await space.released("apply", "--yes");
    const backup = await space.released("backup");
    await takeOver(space, kubernetes, built, finished);

    const old = await instanceIds();
    expect(await space.json("restore", backup.path, "--yes")).toMatchObject({ takenAt: backup.takenAt });
    expect((await instanceIds()).filter((id) => !old.includes(id))).toHaveLength(old.length);

    // The restored snapshot lies in the backups' bucket, which stays while it holds anything, and is then named.
    const { kept } = await destroyWithVolumes(space);
    const { "s3.bucket": buckets = [], ...rest } = await account.emulator.inventory(REGION);
    expect(rest).toEqual(before);
    expect(buckets).toEqual(kept?.all.map(({ name }) => name) ?? []);
  },
  TIMEOUT,
);

testOn("eks")(
  "with the released policy, today's build takes over and destroys a released eks cluster",
  async () => {
    const AssumeRolePolicyDocument = document({ Effect: "Allow", Action: "sts:AssumeRole", Principal: { AWS: "*" } });
    await clients().iam.createRole({ RoleName: "operators", AssumeRolePolicyDocument });
    const kubernetes = standInKubernetes();
    Object.assign(kubernetes, withObjects(kubernetes.serve));
    account.emulator.setClusterEndpoint(await startEndpoint(kubernetes.serve));
    const space = await withReleasedPolicy("eks");
    const before = await account.emulator.inventory(REGION);

    await takeOver(space, kubernetes, await space.released("apply", "--yes"));

    await destroyWithVolumes(space);
    expect(await account.emulator.inventory(REGION)).toEqual(before);
  },
  TIMEOUT,
);
