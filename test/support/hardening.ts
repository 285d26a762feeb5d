import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { BOOT_SCRIPT } from "../../src/kubeadm/bootstrap/user-data.ts";
import { CONTROL_PLANE_CHECKS, failedChecks, NODE_CHECKS } from "./benchmark.ts";

export const SERVING = "kubernetes.io/kubelet-serving";
export const CLIENT = "kubernetes.io/kube-apiserver-client-kubelet";
const patiently = { timeout: 90_000, interval: 500 };

/** Asks for a certificate from a node, as its kubelet or with the join token that it can read. Returns the verdict. */
export async function verdictOn({ get, shell }, { signerName, name, names }) {
  const signIn =
    signerName === CLIENT
      ? `-H "Authorization: Bearer $(${BOOT_SCRIPT} get_secret join | grep -oP 'token: "\\K[^"]+')"`
      : "--cert /var/lib/kubelet/pki/kubelet-client-current.pem";
  const spec = { signerName, usages: ["digital signature", signerName === CLIENT ? "client auth" : "server auth"] };
  const script = `openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout /dev/null \
      -subj /O=system:nodes/CN=system:node:${name} ${names ? `-addext subjectAltName=${names}` : ""} 2>/dev/null |
    jq -Rs '{metadata: {generateName: "test-"}, spec: (${JSON.stringify(spec)} + {request: @base64})}' |
    curl -fsS --cacert /etc/kubernetes/pki/ca.crt ${signIn} --json @- \
      "$(grep -o 'https://.*' /etc/kubernetes/kubelet.conf)/apis/certificates.k8s.io/v1/certificatesigningrequests"`;
  const { metadata } = JSON.parse(await shell(script));
  const look = async () => (await get("csr", metadata.name)).status.conditions;
  await expect.poll(look, patiently).toBeDefined();
  return (await look()).map(({ type, message }) => message ?? type).join();
}

export async function expectBenchmarkPassed(cluster, controlPlane, worker) {
  const all = { ...CONTROL_PLANE_CHECKS, ...NODE_CHECKS };
  expect(Object.keys(all)).toHaveLength(65);
  expect(await failedChecks(cluster, controlPlane, all)).toEqual([]);
  expect(await failedChecks(cluster, worker, NODE_CHECKS)).toEqual([]);
}

/** Calls every Ready kubelet through the API, as logs and exec do, until `work` ends. Returns each failure of TLS. */
export async function tlsFailuresDuring(cluster, work) {
  const failures = [];
  let [isOver, answers] = [false, 0];
  const ask = (node) =>
    cluster.kubectl(["get", "--request-timeout=5s", "--raw", `/api/v1/nodes/${node}/proxy/healthz`]).then(
      () => answers++,
      ({ stderr }) => /x509|tls:/.test(stderr) && failures.push(`${node}: ${stderr}`),
    );
  const asking = (async () => {
    for (; !isOver; await sleep(1000)) for (const node of await cluster.readyNodes().catch(() => [])) await ask(node);
  })();
  await work().finally(() => {
    isOver = true;
    return asking;
  });
  expect(answers).toBeGreaterThan(0);
  return failures;
}

/** For a new local cluster with two workers, whose file says nothing of these things. */
export function testHardening(cluster, { controlPlane, workers: [worker, other] }) {
  const on = (node, script) => cluster.containers("exec", node, "bash", "-ec", script);
  const fromWorker = { get: cluster.get, shell: (script) => on(worker, script) };

  test("passes every automated check of the CIS benchmark", () => expectBenchmarkPassed(cluster, controlPlane, worker));

  test("answers anonymous requests on five paths only", async () => {
    const open = ["livez", "readyz", "healthz", "version", "api/v1/namespaces/kube-public/configmaps/cluster-info"];
    const closed = ["", "api", "metrics", "readyz/etcd", "api/v1/namespaces/kube-public/configmaps"];
    const urls = [...open, ...closed].map((path) => `-o /dev/null https://127.0.0.1:6443/${path}`).join(" ");
    const codes = await on(controlPlane, `curl -s --cacert /etc/kubernetes/pki/ca.crt -w '%{http_code}\\n' ${urls}`);
    expect(codes.split("\n")).toEqual([...open.map(() => "200"), ...closed.map(() => "401")]);
  });

  test("says that a NetworkPolicy has no effect, since the packages source has no enforcer", async () => {
    const spec = { podSelector: { matchLabels: { app: "none" } } };
    await cluster.create({
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { name: "shut" },
      spec,
    });
    for (const command of [
      ["apply", "--yes"],
      ["doctor", "--read-only"],
    ]) {
      const { exitCode, stdout, stderr } = await cluster.slipway(command);
      expect(exitCode, stderr).toBe(0);
      expect(stdout + stderr).toContain("NetworkPolicies such as default/shut are not enforced");
    }
    await cluster.kubectl(["delete", "networkpolicy", "shut"]);
  });

  test("logs who touched a Secret, but not what it holds", async () => {
    const stringData = { word: "not-for-the-log" };
    await cluster.create({ apiVersion: "v1", kind: "Secret", metadata: { name: "audited" }, stringData });
    await cluster.get("secret", "audited");
    const log = await on(controlPlane, "grep audited /var/log/kubernetes/audit/audit.log");
    const verbs = log.split("\n").map((line) => JSON.parse(line).verb);
    expect(verbs).toEqual(expect.arrayContaining(["create", "get"]));
    for (const text of [stringData.word, btoa(stringData.word)]) expect(log).not.toContain(text);
  });

  test("gives a kubelet a serving certificate only for its own name and address", async () => {
    const [own, others] = await Promise.all([worker, other].map((node) => on(node, "hostname -i")));
    const ask = (names) => verdictOn(fromWorker, { signerName: SERVING, name: worker, names });
    const foreign = `it has a name or an address that is not of ${worker}`;
    expect(
      await Promise.all([
        ask(`DNS:${worker},IP:${own}`),
        ask(`DNS:${worker},IP:${own},IP:${others}`),
        ask(`DNS:${worker},DNS:kubernetes.default.svc`),
      ]),
    ).toEqual(["Approved", foreign, foreign]);
  });

  test("renews a kubelet's serving certificate", async () => {
    const served = `openssl s_client -connect $(hostname -i):10250 -CAfile /etc/kubernetes/pki/ca.crt -verify_return_error </dev/null 2>/dev/null |
      openssl x509 -noout -serial || :`;
    const before = await on(other, served);
    expect(before).toMatch(/^serial=/);
    await on(other, "rm /var/lib/kubelet/pki/kubelet-server-current.pem && systemctl restart kubelet");
    await expect.poll(() => on(other, served), patiently).toMatch(new RegExp(`^(?!${before}$)serial=`));
  });

  test("lets a join token take neither a living Node's name nor a control plane's", async () => {
    const absent = controlPlane.replace(/1$/, "2");
    const ask = (name) => verdictOn(fromWorker, { signerName: CLIENT, name });
    expect(await Promise.all([other, controlPlane, absent, "newcomer-1"].map(ask))).toEqual([
      `the Node ${other} is alive`,
      `the Node ${controlPlane} is alive`,
      `${absent} is a control plane`,
      "Approved",
    ]);
  });
}
