import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { examine as examineWith } from "../../src/core/doctor/examine.ts";
import { observe } from "../../src/core/engine/observe.ts";
import { implementation } from "../../src/providers/local/driver.ts";
import { ROOT } from "../support/cli.ts";
import { deployment, localCluster } from "../support/cluster.ts";
import { FAULTS } from "../support/faults.ts";
import { IS_FULL, sample, sampleTests } from "../support/sampling.ts";

// Faults are planted in one real cluster and mended in turn. The last few are left, since mending them is slow.

const pools = (min, ...more) => ({ pools: [{ name: "general", min }, ...more] });
const cluster = localCluster("t-doctor", pools(2));
const [CONTROL_PLANE, WORKER, OTHER, NEWCOMER] = ["control-plane-1", "general-1", "general-2", "general-3"].map(
  (part) => `t-doctor-${part}`,
);

const on = (node, script) => cluster.containers("exec", node, "bash", "-ec", script);
const system = (...args) => cluster.kubectl(["--namespace", "kube-system", ...args]);
const errorsIn = (findings) => findings.filter(({ severity }) => severity === "error");
const PATIENTLY = { timeout: 120_000, interval: 200 };

async function examine() {
  const { stdout, exitCode } = await cluster.slipway(["doctor", "--json"]);
  const report = JSON.parse(stdout);
  expect(exitCode).toBe(errorsIn(report.findings).length > 0 ? 1 : 0);
  return report;
}

const errors = async () => errorsIn((await examine()).findings);

/** The rules found with no way into the nodes, as on ec2: by their consoles and the API alone. */
async function rulesFromOutside() {
  vi.stubEnv("SLIPWAY_RUNTIME", "podman");
  const driver = await implementation.open({ name: cluster.name });
  const { signal } = new AbortController();
  const observed = await observe(driver.cloud);
  const { machines, apiFixes } = await driver.doctor.examine(observed, signal);
  const shut = { machines: machines.map(({ run: _, ...machine }) => machine), apiFixes, diagnoses: [] };
  const { findings } = await examineWith({ ...driver, doctor: { examine: async () => shut } }, observed, signal, {
    readOnly: true,
  });
  return findings.map(({ rule }) => rule);
}

const expectFromOutside = (rule) => expect.poll(async () => (await rulesFromOutside())[0], PATIENTLY).toBe(rule);

/** The planted cause is the one error: none of its consequences is listed. */
const expectCause = (rule, message, evidence) =>
  expect.poll(errors, PATIENTLY).toMatchObject([
    {
      rule,
      message: expect.stringMatching(message),
      ...(evidence && { evidence: expect.arrayContaining([expect.stringMatching(evidence)]) }),
    },
  ]);

/** Follows the fix: runs the command that it quotes first. */
const followFix = async (node) => on(node, /`(.*?)`/.exec((await errors())[0].fix)[1]);

const stoppedApply = async () => (await cluster.refusal("apply", "--yes", "--diagnose-after", "0"))[0];

beforeAll(async () => {
  await cluster.destroy();
  // Looking from the first second on, so nothing of a normal start may be taken for a fault.
  await cluster.apply("--diagnose-after", "0");
});
afterAll(() => cluster.cleanUp());

test("a healthy cluster has no error, and every diagnosis could look", async () => {
  const { findings, checks } = await examine();
  expect(errorsIn(findings)).toEqual([]);
  expect(checks.filter(({ outcome }) => outcome === "could not look")).toEqual([]);
  expect((await cluster.slipway(["doctor"])).stdout).toMatch(/Does the API answer\? +yes/);
});

const leftovers = async () => (await cluster.get("pods,services,jobs", "--selector=slipway/probe")).items;

test("probes meet the restricted level, and what a killed run leaves goes with the next", async () => {
  await cluster.kubectl(["label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted"]);
  const killed = cluster.slipway(["doctor"]);
  await cluster.kubectl(["wait", "--for=create", "pod", "--selector=slipway/probe"]);
  killed.kill("SIGKILL");
  await killed;
  expect((await examine()).findings).toEqual([]);
  expect(await leftovers()).toEqual([]);
  await cluster.kubectl(["label", "namespace", "default", "pod-security.kubernetes.io/enforce-"]);
});

test("a node's file that was changed by hand is quoted without its password, until it is put back", async () => {
  const file = "/etc/containerd/config.toml";
  await on(WORKER, `cp ${file} /root/kept; echo 'registry.configs.a.auth.password = "open-sesame"' >>${file}`);
  const findings = async () => (await cluster.json("doctor", "--read-only")).findings;
  const edited = (await findings()).find(({ rule }) => rule === "node-edited");
  expect(edited).toMatchObject({ severity: "warning", message: expect.stringMatching(`${WORKER} .* in ${file}`) });
  expect(edited.evidence[0]).toBe(`added to ${file}: registry.configs.a.auth.password = "[secret]"`);
  await on(WORKER, `cp /root/kept ${file}`);
  expect((await findings()).map(({ rule }) => rule)).toEqual(["could-not-look"]);
});

describe("faults that operators meet", () => {
  const shell = (script) =>
    cluster.run("bash", ["-c", `. "$0"; PATH=$T:$PATH; ${script}`, `${ROOT}/test/support/faults.sh`], {
      env: { CP: CONTROL_PLANE, W1: WORKER, W2: OTHER, T: cluster.folder },
    });
  const said = async () =>
    (await examine()).findings.map(({ message, evidence, fix }) => [message, evidence, fix].join(" ")).join("\n");
  // The scripts use the kubectl that this puts into the folder.
  beforeAll(() => cluster.get("nodes"));

  test.each(sample(FAULTS, 2, "faults"))("$name", async ({ plant, cause, undo }) => {
    await shell(plant);
    await expect.poll(said, PATIENTLY).toMatch(cause);
    await shell(undo);
    await expect.poll(said, PATIENTLY).toBe("");
  });
});

describe("planted, named and mended", () => {
  sampleTests(1);
  afterEach(async ({ task }) => {
    if (task.result?.state !== "skip") await expect.poll(errors, PATIENTLY).toEqual([]);
  });

  test.each([
    ["containerd", "runtime-down"],
    ["kubelet", "kubelet-down"],
  ])("a dead %s", async (unit, rule) => {
    await on(WORKER, `systemctl stop ${unit}`);
    await expectCause(rule, WORKER);
    await followFix(WORKER);
  });

  test("runtime case, ec2 and local: containerd is not really using the systemd cgroup driver", async () => {
    const set = (value) =>
      on(
        WORKER,
        `sed -i 's/SystemdCgroup = .*/SystemdCgroup = ${value}/' /etc/containerd/config.toml; systemctl restart containerd`,
      );
    await set(false);
    await expectCause("cgroup-driver", "containerd with the cgroupfs cgroup driver, and the kubelet with systemd");
    await set(true);
  });

  test("a missing CNI configuration", async () => {
    await on(WORKER, "rm /etc/cni/net.d/*");
    await expectCause("cni-down", `${WORKER} has no pod network`, "/etc/cni/net.d is empty");
    await followFix(WORKER);
  });

  test("a blocked route to the API", async () => {
    const api = await cluster.containers("exec", "t-doctor-api", "hostname", "-i");
    await on(WORKER, `ip route add prohibit ${api}`);
    await expectCause("api-blocked", `${WORKER} cannot reach the API at https://${api}`, "curl");
    await on(WORKER, `ip route del prohibit ${api}`);
  });

  test("CoreDNS scaled to zero, which also stops apply, and then a bad Corefile", async () => {
    await system("scale", "deployment/coredns", "--replicas=0");
    await system("wait", "--for=delete", "pod", "--selector=k8s-app=kube-dns");
    await expectCause("dns-down", "scaled to zero");
    expect(await stoppedApply()).toMatchObject({ rule: "dns-down" });

    const { Corefile } = (await cluster.get("--namespace=kube-system", "configmap/coredns")).data;
    const write = (text) =>
      system("patch", "configmap/coredns", "--patch", JSON.stringify({ data: { Corefile: text } }));
    await write(Corefile.replace("errors", "errrors"));
    await system("scale", "deployment/coredns", "--replicas=2");
    await expectCause("dns-down", "exits on its Corefile", "errrors");
    await write(Corefile);
    await system("delete", "pod", "--selector=k8s-app=kube-dns");
    await system("rollout", "status", "deployment/coredns");
  });

  test("kube-proxy gone", async () => {
    await system("delete", "daemonset/kube-proxy");
    await expectCause("kube-proxy-down", "kube-proxy is gone");
    await followFix(CONTROL_PLANE);
    await system("rollout", "status", "daemonset/kube-proxy");
  });

  test.each([
    ["crash-looping", { command: ["sh", "-c", "echo no licence; exit 3"] }, "exited with status 3", "no licence"],
    ["unpullable", { image: "127.0.0.1:1/none:1" }, "cannot pull the image 127.0.0.1:1/none:1", "none:1"],
  ])("an add-on that is %s", async (name, container, message, evidence) => {
    const object = deployment(name, container);
    await cluster.create({ ...object, metadata: { name, namespace: "kube-system" } });
    await expectCause("addon-down", `kube-system/${name} .*${message}`, evidence);
    await system("delete", "deployment", name);
  });

  test("a webhook that blocks everything", async () => {
    const rules = [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"] }];
    const clientConfig = { service: { namespace: "default", name: "gone" } };
    await cluster.create({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: "guard" },
      webhooks: [{ name: "all.guard.test", admissionReviewVersions: ["v1"], sideEffects: "None", rules, clientConfig }],
    });
    await expectCause("webhook-down", "all.guard.test .* everything", "default/gone");
    await cluster.kubectl(/`kubectl (.*)`/.exec((await errors())[0].fix)[1].split(" "));
  });

  test("etcd out of space", async () => {
    const etcd = (path, body) =>
      on(
        CONTROL_PLANE,
        `cd /etc/kubernetes/pki/etcd; curl -fsS --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key https://127.0.0.1:2379/v3/maintenance/${path} --data '${JSON.stringify(body)}'`,
      );
    const alarm = { alarm: "NOSPACE", memberID: JSON.parse(await etcd("status", {})).header.member_id };
    await etcd("alarm", { ...alarm, action: "ACTIVATE" });
    await expectCause("etcd-full", "out of space", "NOSPACE");
    await expectFromOutside("etcd-full");
    await etcd("alarm", { ...alarm, action: "DEACTIVATE" });
  });

  test("a certificate that is about to expire, and one that has", async () => {
    const pki = (script) => on(CONTROL_PLANE, `cd /etc/kubernetes/pki; ${script}`);
    const sign = (days) =>
      pki(`openssl x509 -in /tmp/good.crt -CA ca.crt -CAkey ca.key -days ${days} -out new; mv new apiserver.crt`);
    await pki("cp apiserver.crt /tmp/good.crt");
    await sign(10);
    expect((await examine()).findings).toContainEqual(
      expect.objectContaining({ rule: "certificate-expiring", severity: "warning" }),
    );
    await expect.poll(rulesFromOutside, PATIENTLY).toContain("certificate-expiring");
    await sign(0);
    await expectCause("certificate-expired", CONTROL_PLANE, "apiserver.crt");
    await expectFromOutside("certificate-expired");
    await pki("cp /tmp/good.crt new; mv new apiserver.crt");
  });

  test("a bad join token, which stops apply, and then a bad CA", async () => {
    const publish = (edit) => on(CONTROL_PLANE, `sed -E "${edit}" /tmp/join >/slipway/shared/join`);
    await on(CONTROL_PLANE, "cp /slipway/shared/join /tmp/join");
    await publish("s/[a-z0-9]{6}\\.[a-z0-9]{16}/abcdef.0123456789abcdef/");
    cluster.edit(pools(3));
    const stop = await stoppedApply();
    expect(stop).toMatchObject({ rule: "join-refused", message: expect.stringMatching(`${NEWCOMER} .* join token`) });
    expect(JSON.stringify(stop)).not.toContain("0123456789abcdef");

    await publish("s|(authority-data: )[^}]*|\\1$(base64 -w0 /etc/kubernetes/pki/etcd/ca.crt)|");
    await expectCause("join-refused", `${NEWCOMER} has a CA that is not the API's`);
    await cluster.containers("rm", "--force", "--time", "0", NEWCOMER);
    await expectCause("machine-stopped", `${NEWCOMER} .* missing`);
    await publish("");
    cluster.edit(pools(2));
    await cluster.apply();
  });

  test("a failed preBootstrap", async () => {
    cluster.edit(pools(2, { name: "odd", min: 1, preBootstrap: "echo no such package; exit 4" }));
    await cluster.refusal("apply", "--yes");
    await expectCause("node-failed", "failed while running preBootstrap", "no such package");
    // The node that is to go is no reason to stop.
    cluster.edit(pools(2));
    await cluster.apply("--diagnose-after", "0");
  });

  test("a paused node, and the container in front of the API", async () => {
    for (const [name, rule] of [
      [WORKER, "machine-stopped"],
      ["t-doctor-api", "api-proxy-stopped"],
    ]) {
      await cluster.containers("pause", name);
      await expectCause(rule, "paused");
      await cluster.containers("unpause", name);
    }
  });
});

describe.runIf(IS_FULL)("planted and left", () => {
  const MANIFESTS = "/etc/kubernetes/manifests";
  const end = (program) => `kill -9 $(pidof ${program}) || :`;
  const addFlag = (program, flag) =>
    on(
      CONTROL_PLANE,
      `sed 's/- ${program}$/&\\n    - ${flag}/' ${MANIFESTS}/${program}.yaml >/etc/new; mv /etc/new ${MANIFESTS}/${program}.yaml; ${end(program)}`,
    );

  test("a scheduler that crashes, seen through the API alone", async () => {
    await addFlag("kube-scheduler", "--hurry");
    await expectFromOutside("control-plane-down");
  });

  test("a bad API server flag, with the API dead", async () => {
    await addFlag("kube-apiserver", "--cloud-provider=aws");
    await expectCause("control-plane-down", "kube-apiserver exiting on a bad flag", "unknown flag: --cloud-provider");
  });

  test("an etcd member down, which is the earlier link", async () => {
    await on(CONTROL_PLANE, `rm ${MANIFESTS}/etcd.yaml; ${end("etcd")}`);
    await expectCause("etcd-down", "etcd.yaml is missing");
  });

  test("a stopped control plane", async () => {
    await cluster.containers("stop", "--time", "0", CONTROL_PLANE);
    await expectCause("machine-stopped", `${CONTROL_PLANE} is not running`);
  });
});
