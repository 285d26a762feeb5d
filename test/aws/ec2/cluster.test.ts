import { X509Certificate } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { apply, plan, status } from "../../../src/index.ts";
import { ROOT } from "../../support/cli.ts";
import { serveOnLoopback } from "../../support/loopback.ts";
import { watchRoll } from "../../support/rolls.ts";
import { hasTurn, IS_FULL } from "../../support/sampling.ts";
import { build, expectSettled, QUOTAS_UNREADABLE, REGION, refusal, tagsOf, useAccount } from "../support/account.ts";
import { selfSigned } from "../support/endpoint.ts";
import { systemWorkload } from "../support/kubernetes.ts";
import { standInKubeadm } from "./kubeadm.ts";
import { allClients, machines, putAsNode, settings, TINY, tiny } from "./support.ts";

const account = useAccount();

const THREE = { network: { zones: 3 }, controlPlane: { count: 3 } };

async function running(fields = {}) {
  const cluster = await standInKubeadm(account.emulator);
  await build(tiny(fields));
  await cluster.makeKeys();
  return cluster;
}

/** A line for each launch and each end of a machine from now on. */
async function follow() {
  const story: string[] = [];
  const seen = new Map((await machines()).map((machine) => [machine.InstanceId, machine]));
  account.emulator.afterWrite(async ({ service }) => {
    if (service !== "autoscaling") return;
    const now = new Map((await machines()).map((machine) => [machine.InstanceId, machine]));
    const tell = (what, { Tags }) => story.push(`${what} ${tagsOf(Tags)["slipway-group"].replace("shop-", "")}`);
    for (const [id, machine] of seen) if (!now.has(id) && seen.delete(id)) tell("end", machine);
    for (const [id, machine] of now) if (!seen.has(id) && seen.set(id, machine)) tell("launch", machine);
  });
  return story;
}

const ONE_AT_A_TIME = [3, 2, 1].flatMap((member) => [`end control-plane-${member}`, `launch control-plane-${member}`]);

const testInTurn = (edit) => test.runIf(hasTurn(edit, ["machine", "script"], "control planes are replaced"));

test("apply writes a kubeconfig that holds no credential, and its plugin signs an hour's certificate", async () => {
  const cluster = await standInKubeadm(account.emulator);
  await build(tiny());
  expect(await status(tiny())).toMatchObject({
    state: "unreachable",
    problem: expect.stringContaining("keys"),
    version: "1.36",
    pools: [{ name: "control-plane", size: 1 }, { size: 1 }],
  });
  await cluster.makeKeys();
  await account.save(TINY);
  const { exitCode, stderr } = await account.slipway(["apply", "--yes"]);
  expect(exitCode, stderr).toBe(0);
  expect(await status(tiny())).toMatchObject({
    state: "ready",
    pools: [
      { name: "control-plane", ready: 1 },
      { name: "web", ready: 1 },
    ],
  });

  // The stand-in has none of the boot script's objects, which count as lost once the script says that it made them.
  await putAsNode({ "keys/configured": "v1.36.0" });
  const { state, steps } = await status(tiny());
  expect(state).toBe("degraded");
  expect(steps.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["flannel", "aws-cloud-controller-manager"].map((name) => `DaemonSet kube-system/${name}`)),
  );

  const text = await readFile(process.env.KUBECONFIG, "utf8");
  expect(text).toBe(`${(await account.slipway(["kubeconfig", "--output", "-"])).stdout}\n`);
  const { clusters, users } = parse(text);
  expect(clusters[0].cluster.server).toBe(`https://${cluster.host}:6443`);
  expect(Object.keys(users[0].user)).toEqual(["exec"]);
  const { command, args } = users[0].user.exec;
  const credential = JSON.parse((await execa(command, args)).stdout).status;
  const certificate = new X509Certificate(credential.clientCertificateData);
  const authority = new X509Certificate(cluster.certificateAuthority);
  expect([certificate.checkIssued(authority), certificate.verify(authority.publicKey), certificate.ca]).toEqual([
    true,
    true,
    false,
  ]);
  expect(certificate.subject).toMatch(/^O=kubeadm:cluster-admins\nCN=arn:aws:/);
  expect(Date.parse(certificate.validTo) - Date.parse(certificate.validFrom)).toBe(65 * 60_000);
  expect(Date.parse(credential.expirationTimestamp)).toBeLessThan(Date.parse(certificate.validTo));

  async function callsFor(flags, env = {}) {
    const before = account.emulator.calls.length;
    await execa(command, flags, { env });
    return account.emulator.calls.length - before;
  }
  expect(await callsFor(args)).toBe(0);
  await writeFile(process.env.AWS_CONFIG_FILE, "[default]\noutput = json\n");
  expect([await callsFor(args), await callsFor(args, { AWS_SECRET_ACCESS_KEY: "another's" })]).toEqual([2, 2]);
  expect([await callsFor(args), await callsFor(args)]).toEqual([2, 0]);

  // A cluster that is made again under its name has another authority, which would refuse the last certificate.
  const { certificate: Value } = await selfSigned("IP:127.0.0.1");
  const Name = "/slipway/shop/nodes/shared/ca.crt";
  await allClients().ssm.putParameter({ Name, Value, Type: "SecureString", Overwrite: true });
  const { stdout } = await account.slipway(["kubeconfig", "--output", "-"]);
  expect(await callsFor(parse(stdout).users[0].user.exec.args)).toBe(2);
});

test("`cni: none` is refused until another plugin has taken flannel's place", async () => {
  const { served } = await running();
  const withDaemons = (...names) =>
    served.set("/apis/apps/v1/daemonsets", { items: names.map((name) => systemWorkload(name)) });
  const addons = [{ name: "net", manifest: join(ROOT, "examples/hello.yaml") }];
  const file = tiny({ network: { ...TINY.network, cni: "none" }, addons });
  withDaemons("flannel", "cilium");
  expect(await refusal(plan(file))).toMatchObject({ rule: "cannot-change", path: "network.cni" });

  withDaemons("cilium");
  const { changes } = await build(file);
  expect(changes.filter(({ risks }) => risks.includes("disruption"))).toEqual([]);
  expect(await refusal(plan(tiny()))).toMatchObject({ rule: "cannot-change", path: "network.cni" });
});

test("a control plane that cannot launch ends the wait at once, with AWS's reason", async () => {
  const launch = { code: "VcpuLimitExceeded", message: "You have requested more vCPU capacity than your limit." };
  account.emulator.setFaults({ ...QUOTAS_UNREADABLE, failing: { launch } });
  expect((await refusal(apply(tiny())))?.message).toMatch(/shop-control-plane-1 cannot launch.*vCPU/);
});

testInTurn("machine")(
  "another machine replaces control planes one at a time, each drained first, on the same addresses and disks",
  async () => {
    const cluster = await running(THREE);
    const [before, old] = [await settings(), await machines("control-plane")];
    const file = tiny({ ...THREE, controlPlane: { count: 3, machine: "m7g.large" } });
    const story = await follow();
    await build(file);
    expect(story).toEqual([]);
    expect((await plan(file)).steps.map(({ action }) => action)).toEqual(["replace", "replace", "replace"]);

    await apply(file);
    expect(story).toEqual(ONE_AT_A_TIME);
    expect(cluster.drained.toSorted()).toEqual(old.map(({ InstanceId }) => InstanceId).sort());
    expect((await machines("control-plane")).map(({ InstanceType }) => InstanceType)).toEqual(
      Array(3).fill("m7g.large"),
    );
    expect(await settings()).toEqual(before);
    expect(await plan(file)).toMatchObject({ changes: [], steps: [] });
  },
);

testInTurn("script")(
  "the control planes' script replaces them one at a time, and their tags replace nothing",
  async () => {
    await running(THREE);
    const fileWith = (more) => tiny({ ...THREE, controlPlane: { count: 3, tags: { team: "api" }, ...more } });
    const story = await follow();
    await apply(fileWith({}));
    expect(story).toEqual([]);
    const teamsOf = async (part) => (await machines(part)).map(({ Tags }) => tagsOf(Tags).team);
    expect([await teamsOf("control-plane"), await teamsOf("pool")]).toEqual([["api", "api", "api"], [undefined]]);

    const file = fileWith({ preBootstrap: "echo ready" });
    await apply(file);
    expect(story).toEqual(ONE_AT_A_TIME);
    expect(await teamsOf("control-plane")).toEqual(["api", "api", "api"]);
    expect(await plan(file)).toMatchObject({ changes: [], steps: [] });
  },
);

test("a flag that the scheduler refuses stops at the first control plane, Ready as it is, and the earlier file goes back", async () => {
  const cluster = await running(THREE);
  const story = await follow();
  const known = (await machines()).map(({ InstanceId }) => InstanceId);
  const said = "kube-scheduler: Error: unknown flag: --no-such";
  cluster.hasJoined = (name) => {
    if (known.includes(name) || cluster.unmarked.length > 0) return true;
    cluster.unmarked.push(name);
    account.emulator.setConsole(name, `slipway: | ${said}\nslipway: failed: waiting for the controllers\n`);
    return true;
  };
  const bad = tiny({ ...THREE, kubernetes: { scheduler: { "no-such": 1 } } });
  expect(await refusal(apply(bad, { diagnoseAfter: 0 }))).toMatchObject({ rule: "setting-refused", evidence: [said] });
  const once = ONE_AT_A_TIME.slice(0, 2);
  expect(story).toEqual(once);

  await apply(tiny(THREE));
  expect(story).toEqual([...once, ...once]);
  expect(await plan(tiny(THREE))).toMatchObject({ changes: [], steps: [] });
});

test("an upgrade takes the control planes and then the pools, and one that is stopped is finished by the next run", async () => {
  const cluster = await running({ ...THREE, version: "1.35" });
  cluster.served.set("/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy", {
    spec: { template: { spec: { containers: [{ image: "kube-proxy:v1.36.0" }] } } },
  });
  cluster.served.set("/apis/apps/v1/namespaces/kube-system/deployments/coredns", { status: { availableReplicas: 2 } });
  const file = tiny({ ...THREE, version: "1.36" });
  const story = await follow();
  await build(file);
  expect(story).toEqual([]);

  const stop = new AbortController();
  const onEvent = () => void (story.length > 0 && stop.abort(new Error("stopped")));
  await expect(apply(file, { signal: stop.signal, onEvent })).rejects.toThrow("stopped");
  await apply(file);
  expect(story).toEqual([...ONE_AT_A_TIME, "launch pool-web", "end pool-web"]);
  const { AutoScalingGroups } = await allClients().autoscaling.describeAutoScalingGroups();
  expect(tagsOf(AutoScalingGroups?.at(-1)?.Tags)["slipway-node-settings"]).toMatch(/@1\.36$/);
  expect(await plan(tiny(THREE))).toMatchObject({ changes: [], steps: [] });
});

test("a new script replaces a pool create-first, and touches no control plane", async () => {
  const cluster = await running();
  const [{ InstanceId }] = await machines("pool-web");
  const story = await follow();
  await apply(tiny({ pools: [{ name: "web", min: 1, preBootstrap: "true" }] }));
  expect([story, cluster.drained]).toEqual([["launch pool-web", "end pool-web"], [InstanceId]]);
});

test.runIf(IS_FULL)("a machine that waits for its drain hook counts against the surge", async () => {
  const pool = { name: "web", min: 2, rollout: { surge: 1 } };
  await running({ pools: [pool] });
  const roll = await watchRoll(account.emulator, async () =>
    (await machines("pool-web")).map(({ InstanceId }) => ({ id: InstanceId })),
  );
  account.emulator.setFaults({ delayScale: 0.002 });
  await apply(tiny({ pools: [{ ...pool, preBootstrap: "true" }] }));
  expect(await roll.end()).toMatchObject({ most: 3, size: 2, kept: [] });
});

test("control planes are added, and go with their disks only once etcd has let them", async () => {
  const one = { network: THREE.network };
  const cluster = await running(one);
  const [first] = (await settings()).controlPlanes;
  const grown = tiny({ ...THREE, controlPlane: { count: 3, diskGiB: 60 } });
  await apply(grown);
  const [, ...added] = (await settings()).controlPlanes;
  expect(new Set((await machines("control-plane")).map(({ SubnetId }) => SubnetId)).size).toBe(3);

  const shrunk = tiny({ ...one, controlPlane: { count: 1, diskGiB: 60 } });
  const volumes = async () => (await account.emulator.inventory(REGION))["ec2.volume"];
  await build(shrunk);
  expect(await volumes()).toEqual(expect.arrayContaining(added.map(({ volumeId }) => volumeId)));
  let removedAtFirstDelete: string[] | undefined;
  account.emulator.afterWrite(({ action }) => {
    if (action.startsWith("Delete") && action !== "DeleteParameter") removedAtFirstDelete ??= [...cluster.removed];
  });
  await apply(shrunk);
  expect(removedAtFirstDelete?.sort()).toEqual(added.map(({ address }) => address).sort());
  expect((await settings()).controlPlanes).toEqual([first]);
  expect(await volumes()).not.toContain(added[0].volumeId);
  await expectSettled(shrunk);
});

test("a version that the source lacks is refused before any machine is ended", async () => {
  const files = new Map([["/release/stable-1.36.txt", "v1.36.2"]]);
  const source = await serveOnLoopback(({ url }, response) =>
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url)),
  );
  const at = (version) => tiny({ version, artifacts: { source } });
  await build(at("1.34"));
  const since = account.writes().length;
  for (const [version, missing] of [
    ["1.35.99", "v1.35.99/slipway.json"],
    ["1.35", "stable-1.35.txt"],
    ["1.36", "v1.36.2/slipway.json"],
  ]) {
    const message = expect.stringContaining(missing);
    expect(await refusal(apply(at(version)))).toMatchObject({ rule: "version-not-offered", message });
  }
  expect(account.writes()).toHaveLength(since);
  files.set("/release/v1.35.99/slipway.json", "{}");
  expect((await plan(at("1.35.99"))).steps).toContainEqual(expect.objectContaining({ action: "upgrade" }));
});
