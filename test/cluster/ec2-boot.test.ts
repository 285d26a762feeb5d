import { chmodSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { S3 } from "@aws-sdk/client-s3";
import { execa } from "execa";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { withoutPatch } from "../../src/core/catalog/versions.ts";
import { quantity } from "../../src/core/kube/requests.ts";
import { layout, upstreamRelease } from "../../src/kubeadm/artifacts/release.ts";
import { BOOT_SCRIPT } from "../../src/kubeadm/bootstrap/user-data.ts";
import { reservedOn } from "../../src/providers/aws/ec2/bootstrap/reserved.ts";
import { clients, REGION, useAccount } from "../aws/support/account.ts";
import { deployment, packagesFolder, VERSION } from "../support/cluster.ts";
import { FIRST_VERSION } from "../support/ec2/mirror.ts";
import { liveRegion, URLS, VPC } from "../support/ec2/region.ts";
import { CLIENT, SERVING, verdictOn } from "../support/hardening.ts";
import { IS_FULL } from "../support/sampling.ts";
import { startWriter, throughApi } from "../support/writer.ts";

// The launch templates' own user data boots in containers, whose calls to the emulator are held to their roles.

const ADMISSION = "/etc/kubernetes/extra/admission.yaml";
const admission = "apiVersion: apiserver.config.k8s.io/v1\nkind: AdmissionConfiguration # {{größer}}";

const file = {
  target: "ec2",
  version: withoutPatch(FIRST_VERSION),
  tags: { team: "payments" },
  network: { cidr: VPC, zones: 3 },
  artifacts: { source: URLS.mirror },
  controlPlane: { count: 3, labels: { edge: "a" } },
  kubernetes: { apiServer: { "admission-control-config-file": ADMISSION }, files: { [ADMISSION]: "./admission.yaml" } },
  pools: [
    { name: "web", min: 1, max: 3, desired: 2, labels: { tier: "web" }, preBootstrap: `echo '$(id) "größer"' >/said` },
  ],
};

const account = useAccount({ shared: true });
const patiently = { timeout: 240_000, interval: 1000 };
let [region, writer, etcd] = [];

async function slipway(...args) {
  const { exitCode, stdout, stderr } = await account.slipway(args);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}
const kubectl = async (args, options) =>
  (
    await execa(
      join(account.folder, "kubectl"),
      ["--cache-dir", account.folder, "--request-timeout=20s", ...args],
      options,
    )
  ).stdout;

const get = async (...args) => JSON.parse(await kubectl(["get", ...args, "--output=json"]));
const renewedAt = async (id) => Date.parse((await get("--namespace=kube-node-lease", "lease", id)).spec.renewTime);

const ofGroup = (part) => [...region.machines.values()].filter(({ group }) => group.includes(part));
const controlPlane = (number) => ofGroup(`control-plane-${number}`)[0];
const workers = () => ofGroup("-web");
const boots = async ({ id }) => (await region.console(id)).match(/slipway: done/g)?.length ?? 0;

/** Every machine has booted and is a Ready node, and no other node is left. */
async function expectWhole(count) {
  const state = async () => {
    const nodes = JSON.parse(await kubectl(["get", "nodes", "--output=json"])).items;
    const isReady = ({ status }) => status.conditions.some(({ type, status }) => type === "Ready" && status === "True");
    const strangers = nodes.filter((node) => !isReady(node) || !region.machines.has(node.metadata.name));
    const booted = await Promise.all([...region.machines.values()].map(boots));
    return { nodes: nodes.length, strangers: strangers.length, booted: booted.filter(Boolean).length };
  };
  await expect.poll(state, { ...patiently, interval: 3000 }).toEqual({ nodes: count, strangers: 0, booted: count });
}

/** What one member says of its cluster. */
async function etcdOn(number) {
  const list = `${BOOT_SCRIPT} etcd_call 127.0.0.1 cluster/member/list '{"linearizable": true}'`;
  const { header, members } = JSON.parse(await region.shell(controlPlane(number).id, list));
  return { cluster: header.cluster_id, members: Object.fromEntries(members.map(({ name, ID }) => [name, ID])) };
}

async function replace(number) {
  const { id } = controlPlane(number);
  await clients().ec2.terminateInstances({ InstanceIds: [id] });
  await expect.poll(() => controlPlane(number)?.id ?? id, patiently).not.toBe(id);
}

beforeAll(async () => {
  copyFileSync(join(await packagesFolder(), layout.binary(VERSION, "kubectl")), join(account.folder, "kubectl"));
  chmodSync(join(account.folder, "kubectl"), 0o755);
  region = await liveRegion(account.emulator, REGION);
  writeFileSync(join(account.folder, "admission.yaml"), admission);
  await account.save(file);
});
afterEach(async ({ task }) => {
  if (task.result?.state === "fail") {
    for (const { id, group } of region.machines.values())
      process.stderr.write(`${group}:\n${(await region.console(id)).slice(-2500)}\n`);
  }
  region.outage.ofAws = false;
  expect(region.problems.splice(0)).toEqual([]);
});
afterAll(async () => {
  await writer?.abandon();
  await region?.stop();
});

test("three control planes and two workers become Ready, though a download arrives damaged", async () => {
  region.mirror.damaged.add(layout.binary(FIRST_VERSION, "kubelet"));
  expect(await slipway("apply", "--yes")).toContain("Cluster shop is ready");
  expect(region.mirror.damaged.size).toBe(0);
  await expectWhole(5);
  expect(await kubectl(["get", "nodes", "--selector=tier=web", "--output=name"])).toContain(workers()[0].id);
  expect(await region.shell(controlPlane(2).id, `cat ${ADMISSION}`)).toBe(admission);
  expect(await kubectl(["get", "nodes", "--selector=edge=a", "--output=name"])).toContain(controlPlane(2).id);
  expect(await region.shell(workers()[0].id, "cat /said")).toBe('$(id) "größer"');
  expect(account.emulator.calls.filter(({ error }) => /Denied|Unauthorized/.test(error))).toEqual([]);

  etcd = await etcdOn(1);
  expect(Object.keys(etcd.members).sort()).toEqual(["member-1", "member-2", "member-3"]);
  const kubeconfig = parse(readFileSync(process.env.KUBECONFIG, "utf8"));
  const { command, args } = kubeconfig.users[0].user.exec;
  const { status } = JSON.parse((await execa(command, args)).stdout);
  kubeconfig.users[0].user = {
    "client-certificate-data": btoa(status.clientCertificateData),
    "client-key-data": btoa(status.clientKeyData),
  };
  writer = startWriter(throughApi(stringify(kubeconfig), { agent: false }));
});

test("a worker is denied the CA's key, and its pods cannot reach the metadata service", async () => {
  const { id } = workers()[0];
  expect(await region.shell(id, `${BOOT_SCRIPT} look_up ca.crt`)).toContain("BEGIN CERTIFICATE");
  expect(await region.shell(id, `${BOOT_SCRIPT} look_up kubernetes-ca || true`)).toContain("AccessDenied");

  await kubectl(["apply", "-f", "-"], { input: JSON.stringify(deployment("app")) });
  await kubectl(["rollout", "status", "--request-timeout=0", "--timeout=120s", "deployment/app"]);
  const ask = (url) =>
    kubectl(["exec", "deployment/app", "--", "sh", "-c", `timeout 2 wget -qO- ${url} 2>&1; echo "=$?"`]);
  expect(await ask(`${URLS.mirror}/${layout.stable(file.version)}`)).toBe(`${FIRST_VERSION}=0`);
  expect(await ask(`${URLS.metadata}/latest/meta-data/`)).toMatch(/=143$/);
});

test("machines run containerd 2, keep etcd on its volume, reserve room and hold up a shutdown", async () => {
  const { id } = workers()[0];
  const { status } = await get("node", id);
  expect(status.nodeInfo.containerRuntimeVersion).toMatch(/^containerd:\/\/2\./);
  expect(await region.shell(controlPlane(1).id, "findmnt -no FSTYPE,MAJ:MIN /var/lib/etcd")).toMatch(/^ext4 +7:/);
  const [capacity, allocatable] = [status.capacity, status.allocatable].map(({ cpu, memory }) => ({
    cpu: quantity(cpu),
    memory: quantity(memory),
  }));
  // What a roll counts on.
  const reserved = reservedOn({}, capacity);
  expect(capacity.memory - allocatable.memory).toBe(reserved.memory);
  expect(capacity.cpu - allocatable.cpu).toBeCloseTo(reserved.cpu, 4);
  expect(await region.shell(id, "systemd-inhibit --list")).toMatch(/kubelet.*shutdown.*delay/);
});

test("control planes send their audit logs away, and lose no line to a rotation", async () => {
  const sent = async () => {
    const logs = new CloudWatchLogs({ region: REGION });
    const { events } = await logs.filterLogEvents({ logGroupName: "/slipway/shop/audit", filterPattern: "traced" });
    return events.flatMap(({ message }) => /traced-\w+/.exec(message) ?? []);
  };
  await kubectl(["create", "configmap", "traced-request"]);
  await expect.poll(sent, patiently).toContain("traced-request");
  const rotate = `cd /var/log/kubernetes/audit && echo traced-before >>audit.log && mv audit.log old && echo traced-after >audit.log`;
  await region.shell(controlPlane(1).id, rotate);
  await expect.poll(sent, patiently).toEqual(expect.arrayContaining(["traced-before", "traced-after"]));
});

test("a join token cannot take a control plane's name, nor a kubelet another machine's address", async () => {
  const [worker, other] = workers();
  const shell = (script) => region.shell(worker.id, script);
  const ask = (request) => verdictOn({ get, shell }, request);
  expect(await ask({ signerName: CLIENT, name: other.id })).toBe(`the Node ${other.id} is alive`);
  expect(await ask({ signerName: SERVING, name: worker.id, names: `IP:${other.address}` })).toContain("not of");
  const isControlPlane = (id) => `${BOOT_SCRIPT} is_control_plane ${id} "$(${BOOT_SCRIPT} names_of_machine ${id})"`;
  const judge = `${isControlPlane(controlPlane(2).id)} && ! ${isControlPlane(worker.id)} && echo right`;
  expect(await region.shell(controlPlane(1).id, judge)).toBe("right");
});

test("with a mirror that lacks the enforcer, no pod fails, and doctor says that policies have no effect", async () => {
  const policy = { kind: "NetworkPolicy", metadata: { name: "shut" }, spec: { podSelector: {} } };
  await kubectl(["create", "-f", "-"], { input: JSON.stringify({ apiVersion: "networking.k8s.io/v1", ...policy }) });
  const { status } = await get("--namespace=kube-system", "daemonset", "kube-network-policies");
  expect(status.desiredNumberScheduled).toBe(0);
  expect(JSON.parse(await slipway("doctor", "--read-only", "--json")).findings).toContainEqual(
    expect.objectContaining({ rule: "network-policy-unenforced", message: expect.stringContaining("no image") }),
  );
  await kubectl(["delete", "networkpolicy", "shut"]);
});

test("a worker stays Ready when the control plane that it uses falls silent", async ({ annotate }) => {
  const { id } = workers()[0];
  const peers = await region.shell(id, "ss -Htnp dport = :6443 | grep kubelet");
  const silent = [1, 2, 3].map(controlPlane).filter(({ address }) => peers.includes(`${address}:6443`))[0].id;
  const readySince = async () => (await get("node", id)).status.conditions.find(({ type }) => type === "Ready");
  const { lastTransitionTime } = await readySince();

  const drop = (how) =>
    region.shell(silent, `iptables ${how} INPUT -i eth0 -j DROP; iptables ${how} OUTPUT -o eth0 -j DROP`);
  await drop("-I");
  const since = Date.now();
  await expect.poll(() => renewedAt(id), patiently).toBeGreaterThan(since);
  await annotate(`the kubelet was heard from again after ${Math.round((Date.now() - since) / 1000)} s`);
  await drop("-D");
  await expect.poll(readySince, patiently).toMatchObject({ status: "True" });
  expect(await readySince()).toMatchObject({ lastTransitionTime });
  await expectWhole(5);
});

test("from upstream, a node would ask kubeadm for the images of its release", async () => {
  const release = JSON.parse(await region.shell(workers()[0].id, `${BOOT_SCRIPT} upstream_release ${FIRST_VERSION}`));
  const { base: _, ...expected } = upstreamRelease(FIRST_VERSION);
  // The kubelet pulls the enforcer's when it needs it.
  expect(release).toEqual({ ...expected, images: { ...expected.images, enforcer: undefined } });
});

test("a node takes from the mirror what a system pod cannot pull, as in an upgrade", async () => {
  const { id } = workers()[0];
  const image = await region.shell(id, `jq -r '.images["kube-scheduler"]' /etc/slipway/release.json`);
  const inSystem = (...args) => kubectl(["--namespace=kube-system", ...args]);
  const overrides = JSON.stringify({ spec: { nodeName: id, terminationGracePeriodSeconds: 0 } });
  await inSystem("run", "newer", `--image=${image}`, `--overrides=${overrides}`);
  await expect.poll(() => inSystem("get", "pod", "newer"), patiently).toMatch(/ErrImagePull|ImagePullBackOff/);
  // What the timer does every minute.
  await region.shell(id, "systemctl start --wait slipway-import-missing-images");
  await expect.poll(() => region.shell(id, "ctr --namespace k8s.io images ls -q"), patiently).toContain(image);
  await inSystem("delete", "pod", "newer", "--wait=false");
});

test.runIf(IS_FULL)("an upgrade replaces every machine, and keeps etcd's members", async () => {
  await account.save({ ...file, version: withoutPatch(VERSION) });
  await slipway("apply", "--yes");
  await expectWhole(5);
  expect((await get("nodes")).items.map(({ status }) => status.nodeInfo.kubeletVersion)).toEqual(
    Array(5).fill(VERSION),
  );
  expect(await etcdOn(1)).toEqual(etcd);
});

test("a control plane that is replaced keeps its volume, and so its place in etcd", async () => {
  await replace(1);
  await expectWhole(5);
  expect(await etcdOn(1)).toEqual(etcd);
});

test("one that is replaced with an empty volume is added again, and starts no second cluster", async () => {
  const { ec2, autoscaling } = clients();
  const { id, group } = controlPlane(2);
  const attached = (await ec2.describeVolumes()).Volumes.find(
    ({ Attachments: [to] }) => to?.InstanceId === id && to.Device === "/dev/sdf",
  );
  await autoscaling.updateAutoScalingGroup({ AutoScalingGroupName: group, MinSize: 0, DesiredCapacity: 0 });
  await expect.poll(() => region.machines.has(id), patiently).toBe(false);
  await ec2.deleteVolume({ VolumeId: attached.VolumeId });
  await slipway("apply", "--yes");
  await expectWhole(5);

  const now = await etcdOn(2);
  expect(now).toEqual({ ...etcd, members: { ...etcd.members, "member-2": expect.any(String) } });
  expect(now.members["member-2"]).not.toBe(etcd.members["member-2"]);
  etcd = now;
});

test("all three and a worker lose power together, and come back by themselves while AWS is out of reach", async () => {
  const [all, [worker]] = [[1, 2, 3].map(controlPlane), workers()];
  region.outage.ofAws = true;
  await region.restart([...all, worker].map(({ id }) => id));
  const since = Date.now();
  for (const { id } of [...all, worker]) {
    await expect.poll(() => renewedAt(id), patiently).toBeGreaterThan(since);
  }
  expect(await boots(worker)).toBe(2);
  region.outage.ofAws = false;
  await expect.poll(() => Promise.all(all.map(boots)), patiently).toEqual([2, 2, 2]);
  for (const number of [1, 2, 3]) expect(await etcdOn(number)).toEqual(etcd);
});

test("a worker says why its boot fails, tries again, and joins after every earlier token has expired", async () => {
  const tokens = await kubectl([
    "--namespace=kube-system",
    "get",
    "secrets",
    "--field-selector=type=bootstrap.kubernetes.io/token",
    "--output=name",
  ]);
  const expired = JSON.stringify({ stringData: { expiration: "2020-01-01T00:00:00Z" } });
  await kubectl(["--namespace=kube-system", "patch", ...tokens.split("\n"), "--patch", expired], { reject: false });

  const before = workers();
  const checksum = `${layout.binary(VERSION, "kubeadm")}.sha256`;
  region.mirror.missing.add(checksum);
  await clients().autoscaling.setDesiredCapacity({ AutoScalingGroupName: before[0].group, DesiredCapacity: 3 });
  const newcomer = () => workers().find((each) => !before.includes(each));
  await expect.poll(() => region.console(newcomer().id), patiently).toContain("slipway: failed");
  const { id } = newcomer();
  account.emulator.setConsole(id, await region.console(id));
  const [cause] = JSON.parse((await account.slipway(["doctor", "--json"])).stdout).findings;
  expect(cause.message).toContain("downloading Kubernetes");
  expect(cause.evidence.join()).toContain(`could not download ${URLS.mirror}/${checksum}`);

  region.mirror.missing.clear();
  await region.shell(
    id,
    "systemctl start --no-block $(systemctl list-timers --output json 'run-*' | jq -r '.[].activates')",
  );
  await expect.poll(() => region.shell(id, "pgrep -af 'kubeadm join'"), patiently).toContain("join");
  // What the timer does every twenty minutes.
  await region.shell(
    controlPlane(3).id,
    "systemctl is-active slipway-publish-join-token.timer; systemctl start slipway-publish-join-token",
  );
  await expectWhole(6);
});

test("a spot notice and a scale-in each drain their node", async () => {
  const nodeOfApp = () => kubectl(["get", "pods", "--selector=app=app", "--output=jsonpath={.items[*].spec.nodeName}"]);
  const expectMovedFrom = (id) => expect.poll(nodeOfApp, patiently).toMatch(new RegExp(`^(?!${id})i-\\w+$`));

  const first = await nodeOfApp();
  region.machines.get(first).spotNotice = new Date(Date.now() + 120_000).toISOString();
  await expectMovedFrom(first);

  const second = await nodeOfApp();
  // Without delays, the hook would time out at once.
  account.emulator.setFaults({ delayScale: 1 });
  await clients().autoscaling.terminateInstanceInAutoScalingGroup({
    InstanceId: second,
    ShouldDecrementDesiredCapacity: true,
  });
  await expect.poll(() => region.machines.has(second), patiently).toBe(false);
  account.emulator.setFaults({});
  await expectMovedFrom(second);
  expect(account.emulator.calls.filter(({ action }) => action === "CompleteLifecycleAction")).toMatchObject([
    { status: 200 },
  ]);
  await expectWhole(5);
});

test("a certificate that is about to expire renews itself", async () => {
  const { id } = controlPlane(1);
  const daysLeft = async () => {
    const end = await region.shell(
      id,
      "openssl s_client -connect 127.0.0.1:6443 </dev/null 2>/dev/null | openssl x509 -noout -enddate",
    );
    return Math.round((Date.parse(end.split("=")[1]) - Date.now()) / 86_400_000);
  };
  await region.shell(
    id,
    `systemctl is-active slipway-tend-certificates.timer && systemctl stop slipway-tend-certificates.timer
    cd /etc/kubernetes/pki && openssl x509 -in apiserver.crt -CA ca.crt -CAkey ca.key -days 30 -out short && mv short apiserver.crt`,
  );
  await expect.poll(daysLeft, patiently).toBe(30);
  await region.shell(id, `${BOOT_SCRIPT} tend_certificates`);
  await expect.poll(daysLeft, patiently).toBe(365);
});

test("no acknowledged write was lost", async ({ annotate }) => {
  await expect.poll(() => kubectl(["get", "--raw", "/readyz"]), patiently).toBe("ok");
  const { acknowledged, lost, longestGapSeconds } = await writer.stop();
  await annotate(`${acknowledged} writes, and at most ${longestGapSeconds} s between two`);
  expect(acknowledged).toBeGreaterThan(50);
  expect(lost).toEqual([]);
});

test("the backup that a control plane puts in the bucket restores the cluster", async () => {
  await kubectl(["create", "secret", "generic", "precious", "--from-literal=word=größer"]);
  for (const number of [1, 2, 3]) await region.shell(controlPlane(number).id, "systemctl start --wait slipway-back-up");
  await kubectl(["delete", "secret", "precious"]);

  const s3 = new S3({ region: REGION, forcePathStyle: true });
  const [{ Name: Bucket }] = (await s3.listBuckets({})).Buckets;
  const { Contents: objects } = await s3.listObjectsV2({ Bucket });
  await slipway(
    "restore",
    "--yes",
    `s3://${Bucket}/${objects.sort((a, b) => a.LastModified - b.LastModified).at(-1).Key}`,
  );
  const ready = (await kubectl(["get", "nodes"])).match(/^\S+(?= +Ready )/gm);
  expect(ready).toEqual(expect.arrayContaining([...region.machines.keys()]));
  expect(await kubectl(["get", "secret", "precious", "--template={{.data.word | base64decode}}"])).toBe("größer");
  for (const { Key } of (await s3.listObjectsV2({ Bucket })).Contents) await s3.deleteObject({ Bucket, Key });
});

test("destroy leaves nothing", async () => {
  await slipway("destroy", "--yes");
  expect(await account.emulator.inventory(REGION)).toEqual({});
});
