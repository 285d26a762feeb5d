import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { destroy, doctor, restore, status, userData } from "../../../src/index.ts";
import { KEY_NAMES, writeBackup } from "../../../src/kubeadm/backup/file.ts";
import { ROOT } from "../../support/cli.ts";
import { leastRole } from "../checks/support.ts";
import { build, expectSettled, linesOf, REGION, refusal, useAccount } from "../support/account.ts";
import { allClients, TINY, tiny } from "./support.ts";

const account = useAccount();
const Bucket = `slipway-shop-${REGION}-123456789012`;
const Key = "backups/1a2b3c4d/hour-09.tar.gz";
const s3 = () => new S3({ region: REGION });
const buckets = async () => ((await s3().listBuckets({})).Buckets ?? []).map(({ Name }) => Name);
const instances = async () => (await account.emulator.inventory(REGION))["ec2.instance"];

async function scheduledBackup(more = {}) {
  const path = join(account.folder, crypto.randomUUID());
  const backup = {
    ...{ format: 1, cluster: `slipway-ec2-shop-${REGION}-123456789012`, takenAt: "2027-01-02T09:17:00Z" },
    ...{ version: "1.34.3", podCidr: "10.244.0.0/16", serviceCidr: "172.20.0.0/16", ...more },
    keys: Object.fromEntries(KEY_NAMES.map((name) => [name, `key of ${name}\n-----BEGIN CERTIFICATE of ${name}\n`])),
  };
  await writeBackup(path, backup, (snapshot) => writeFile(snapshot, "etcd's data"));
  await s3().putObject({ Bucket, Key, Body: await readFile(path) });
  return `s3://${Bucket}/${Key}`;
}

test("the bucket is private and encrypted, goes with the cluster while empty, and else stays for the next", async () => {
  await build(tiny());
  const { PublicAccessBlockConfiguration } = await s3().getPublicAccessBlock({ Bucket });
  expect(Object.values(PublicAccessBlockConfiguration)).toEqual([true, true, true, true]);
  expect(JSON.stringify(await s3().getBucketEncryption({ Bucket }))).toContain("AES256");
  expect(JSON.parse((await s3().getBucketPolicy({ Bucket })).Policy).Statement).toMatchObject([
    { Effect: "Deny", Condition: { Bool: { "aws:SecureTransport": "false" } } },
    { Effect: "Deny", Resource: `arn:aws:s3:::${Bucket}/backups/*` },
  ]);
  await destroy(tiny());
  expect(await buckets()).toEqual([]);

  await build(tiny());
  await scheduledBackup();
  await expect(s3().getObject({ Bucket, Key })).rejects.toMatchObject({ name: "AccessDenied" });
  const gone = await destroy(tiny());
  expect(linesOf(gone)).not.toContain("delete aws.bucket backups");
  expect(gone.kept.all).toEqual([
    { kind: "aws.log-group", name: "/slipway/shop/audit" },
    { kind: "aws.bucket", name: Bucket },
  ]);
  expect(await status(tiny())).toMatchObject({ state: "absent" });
  expect(linesOf(await build(tiny()))).toContain("create aws.bucket backups");
  await expectSettled(tiny());
  expect((await s3().listObjectsV2({ Bucket })).Contents).toMatchObject([{ Key }]);

  await account.save(TINY);
  const { stdout } = await account.slipway(["destroy", "--yes", "--delete-volumes"]);
  expect(stdout).toContain(`The backups in ${Bucket} hold the cluster's keys`);
  expect(stdout).not.toContain("--delete-volumes");
});

test("restore refuses another account's backup, and otherwise seeds the successors of all machines", async () => {
  const file = tiny({ version: "1.34" });
  await build(file);
  const old = await instances();
  const theirs = await scheduledBackup({ cluster: `slipway-ec2-shop-${REGION}-111122223333` });
  expect(await refusal(restore(file, theirs))).toMatchObject({ rule: "backup-of-another-cluster" });
  expect(await refusal(restore(file, `${theirs}.nothing`))).toMatchObject({ rule: "file-not-found" });
  expect(await instances()).toEqual(old);

  // Secrets of that tier would take kms:GenerateDataKey.
  await allClients().ssm.updateServiceSetting({
    SettingId: "/ssm/parameter-store/default-parameter-tier",
    SettingValue: "Advanced",
  });
  // No machine boots here, so this goes as far as the wait for them.
  const stop = new AbortController();
  const onEvent = ({ type, id }) => type === "finished" && id === "reseed" && stop.abort(new Error("seeded"));
  const [ours, withLeastPolicy] = [await scheduledBackup(), await leastRole(account.emulator, file)];
  await expect(withLeastPolicy(() => restore(file, ours, { signal: stop.signal, onEvent }))).rejects.toThrow("seeded");
  const stored = async (name) =>
    (await allClients().ssm.getParameter({ Name: `/slipway/shop/nodes/${name}`, WithDecryption: true })).Parameter;
  expect(await stored("keys/encryption-key")).toMatchObject({
    Type: "SecureString",
    Value: expect.stringMatching(/^key of enc/),
  });
  expect((await stored("shared/ca.crt")).Value).toBe("-----BEGIN CERTIFICATE of kubernetes-ca\n");
  expect((await stored("keys/restore-1")).Value).toMatch(/^[\w-]{36}$/);
  expect(await (await s3().getObject({ Bucket, Key: "restore/snapshot.db" })).Body.transformToString()).toBe(
    "etcd's data",
  );
  expect((await s3().getObjectTagging({ Bucket, Key })).TagSet).toEqual([]);
  expect(((await instances()) ?? []).filter((id) => old.includes(id))).toEqual([]);
  await destroy(file);
  expect((await account.emulator.inventory(REGION))["ssm.parameter"]).toBeUndefined();
});

test("restore goes by the ranges that the cluster keeps, where the file leaves them out", async () => {
  const ranges = { podCidr: "172.21.0.0/16", serviceCidr: "172.22.0.0/16" };
  await build(tiny({ version: "1.34", network: { zones: 1, ...ranges } }));
  const declined = async (more) =>
    refusal(restore(tiny({ version: "1.34" }), await scheduledBackup(more), { confirm: async () => false }));
  expect(await declined(ranges)).toMatchObject({ rule: "declined" });
  expect(await declined({})).toMatchObject({ rule: "backup-of-another-network" });
});

test("restore's plan names each volume whose data is gone, and a protected cluster demands its name", async () => {
  const file = tiny({ version: "1.34", protect: true });
  await build(file);
  const disk = async () => (await allClients().ec2.createVolume({ AvailabilityZone: `${REGION}a`, Size: 1 })).VolumeId;
  const [present, deleted] = [await disk(), await disk()];
  await allClients().ec2.deleteVolume({ VolumeId: deleted });
  const backup = await scheduledBackup({
    volumes: [
      { name: "pv-1", claim: "shop/orders", ebsVolume: present },
      { name: "pv-2", claim: "shop/carts", ebsVolume: deleted },
      { name: "pv-3", path: "/mnt/scratch" },
      { name: "pv-4", claim: "shop/on-nfs" },
    ],
  });
  expect(await refusal(restore(file, backup))).toMatchObject({ rule: "protected" });
  expect(await refusal(restore(tiny({ version: "1.34" }), backup))).toMatchObject({ rule: "protected" });
  expect(await refusal(restore(file, backup, { confirmName: "other" }))).toMatchObject({ rule: "protected" });

  const confirm = vi.fn((_plan) => false);
  const withLeastPolicy = await leastRole(account.emulator, file);
  expect(await refusal(withLeastPolicy(() => restore(file, backup, { confirmName: "shop", confirm })))).toMatchObject({
    rule: "declined",
  });
  const [[{ steps }]] = confirm.mock.calls;
  expect(steps.flatMap(({ risks }) => risks)).toEqual(["deletion", "disruption"]);
  expect(steps.map(({ name }) => name).filter((name) => name.startsWith("volume"))).toEqual([
    "volume pv-2 of shop/carts without its data, which is gone",
    "volume pv-3 without its data, which is gone",
  ]);
});

test("etcd's leader uploads a backup in the control planes' role, and can fetch a snapshot but no backup", async () => {
  await build(tiny());
  const { accessKeyId, secretAccessKey, sessionToken } = await account.emulator.credentialsOf(
    `shop-${REGION}-control-plane`,
  );
  await s3().putObject({ Bucket, Key: "restore/snapshot.db", Body: "seed" });
  await writeFile(join(account.folder, "ca.crt"), "a CA");
  const env = {
    ...{ REGION, BUCKET: Bucket, STATE: account.folder, PKI: account.folder, PARAMETERS: "/slipway/shop/nodes" },
    KEY_ARN: `arn:aws:kms:${REGION}:123456789012:key/1`,
    ROLE: JSON.stringify({ AccessKeyId: accessKeyId, SecretAccessKey: secretAccessKey, Token: sessionToken }),
  };
  // The node's own scripts, less the machine and etcd. The real `write_backup` runs in test/cluster/backup.test.ts.
  const onNode = (command) =>
    execa(
      "bash",
      [
        "-euo",
        "pipefail",
        "-c",
        `source aws.sh; source control-plane.sh
      retry() { "\${@:3}"; }
      metadata() { echo "$ROLE"; }
      etcd_call() { echo "{\\"leader\\": \\"1\\", \\"header\\": {\\"member_id\\": \\"$MEMBER\\"}}"; }
      write_backup() { printf %s "$1" >"$STATE/backup.tar.gz"; }
      ${command}`,
      ],
      { cwd: join(ROOT, "src/providers/aws/ec2/bootstrap/scripts"), env },
    );
  const uploaded = async () => (await s3().listObjectsV2({ Bucket, Prefix: "backups/" })).Contents ?? [];

  await onNode("MEMBER=2 back_up");
  expect(await uploaded()).toEqual([]);
  await onNode("MEMBER=1 back_up");
  const [{ Key }] = await uploaded();
  expect(Key).toMatch(/^backups\/\w{8}\/(hour|day)-\d\d\.tar\.gz$/);
  expect(await readFile(join(account.folder, "backup.tar.gz"), "utf8")).toBe(`slipway-ec2-shop-${REGION}-123456789012`);
  expect((await onNode("fetch_snapshot -")).stdout).toBe("seed");
  await expect(onNode(`s3 ${Key}`)).rejects.toThrow("AccessDenied");
});

test.each(["1.32", "1.33", "1.34"])(
  "the API server of %s is not given --cloud-provider, on which it exits from 1.33",
  async (version) => {
    const [{ text }] = await userData(tiny({ version }), { pool: "control-plane" });
    const files = parse(text).write_files;
    const documents = JSON.parse(files.find(({ path }) => path.endsWith("kubeadm.json")).content);
    const { apiServer, controllerManager } = documents.find(({ kind }) => kind === "ClusterConfiguration");
    expect(controllerManager.extraArgs).toContainEqual({ name: "cloud-provider", value: "external" });
    expect(apiServer.extraArgs.filter(({ name }) => name.startsWith("cloud-"))).toEqual([]);
  },
);

test("status and doctor report a scheduled backup that is overdue", async () => {
  await build(tiny());
  expect((await status(tiny())).backupOverdue).toBeUndefined();
  const start = Date.now();
  const now = vi.spyOn(Date, "now").mockReturnValue(start + 3 * 3_600_000);
  onTestFinished(() => now.mockRestore());
  expect((await status(tiny())).backupOverdue).toMatch(/never had one/);
  // S3 keeps whole seconds.
  await expect.poll(() => scheduledBackup().then(async () => (await status(tiny())).backupOverdue)).toMatch(/last was/);
  expect((await doctor(tiny())).findings).toContainEqual(expect.objectContaining({ rule: "backup-overdue" }));
  now.mockReturnValue(start + 2 * 3_600_000);
  expect((await status(tiny())).backupOverdue).toBeUndefined();
});
