import { readFileSync, rmSync, statSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { localCluster, VERSION } from "../support/cluster.ts";
import { ledgerObjects, startWriter, throughApi, throughService } from "../support/writer.ts";

const cluster = localCluster("t-upgrade", {
  version: "1.33",
  network: { cidr: "10.89.251.0/24" },
  controlPlane: { count: 3 },
  pools: [{ name: "general", min: 1 }],
});
const at = (last) => `10.89.251.${last}`;
const linesOf = ({ steps }) => steps.map(({ action, name }) => `${action} ${name}`);
const kubelets = async () => (await cluster.get("nodes")).items.map(({ status }) => status.nodeInfo.kubeletVersion);

const SYSTEM = ["--namespace", "kube-system"];
/** By object: what someone else has set on it. */
let edits = {};
async function expectEditsKept() {
  for (const [object, patch] of Object.entries(edits)) {
    expect.soft(await cluster.get(object, ...SYSTEM), object).toMatchObject(patch);
  }
}

beforeAll(async () => {
  await cluster.destroy();
  await cluster.apply();
  await cluster.create(...ledgerObjects());
  await cluster.available("ledger");
  const { data } = await cluster.get("configmap", "coredns", ...SYSTEM);
  const proxy = (await cluster.get("configmap", "kube-proxy", ...SYSTEM)).data["config.conf"];
  const kubelet = (await cluster.get("configmap", "kubelet-config", ...SYSTEM)).data.kubelet;
  const pod = (spec) => ({ template: { spec } });
  edits = {
    "configmap/coredns": { data: { Corefile: `${data.Corefile}# our own\n`, "extra.db": "; ours\n" } },
    "configmap/kube-proxy": { data: { "config.conf": `${proxy}\n# our own\n` } },
    "configmap/kubelet-config": { data: { kubelet: `${kubelet}podPidsLimit: 4096\n` } },
    "deployment/coredns": {
      spec: { replicas: 3, ...pod({ containers: [{ name: "coredns", resources: { limits: { memory: "300Mi" } } }] }) },
    },
    "daemonset/kube-proxy": { spec: pod({ terminationGracePeriodSeconds: 7 }) },
    "service/kube-dns": { metadata: { annotations: { ours: "yes" } } },
    "storageclass/standard": { metadata: { annotations: { "storageclass.kubernetes.io/is-default-class": "false" } } },
  };
  for (const [object, patch] of Object.entries(edits)) {
    await cluster.kubectl(["patch", object, ...SYSTEM, "--patch", JSON.stringify(patch)]);
  }
});
afterAll(() => cluster.cleanUp());

test("a file without a version keeps the running one, and none goes back", async () => {
  cluster.edit({ version: undefined });
  expect(await cluster.json("plan")).toMatchObject({ changes: [], steps: [] });
  await cluster.apply();
  await expectEditsKept();
  cluster.edit({ version: "1.32" });
  expect(await cluster.refusal("apply", "--yes")).toMatchObject([{ rule: "downgrade", path: "version" }]);
});

test("three control planes go from 1.33 to 1.34 under a client, are killed midway, and lose no write", async ({
  annotate,
}) => {
  cluster.edit({ version: "1.34" });
  expect(linesOf(await cluster.json("plan")).filter((line) => /^(back up|upgrade)/.test(line))).toEqual([
    "back up etcd",
    "upgrade control plane to 1.34.3",
    "upgrade add-ons to 1.34.3",
    "upgrade pool general to 1.34.3",
  ]);
  const api = startWriter(throughApi(readFileSync(cluster.env.KUBECONFIG, "utf8"), { localAddress: at(1) }));
  const service = startWriter(throughService([at(3), at(4)]));
  onTestFinished(() => Promise.all([api.abandon(), service.abandon()]));

  // At the worst moment: one member is new, one is old, and one is gone.
  const first = cluster.slipway(["apply", "--yes"]);
  for await (const line of first.iterable({ from: "stderr" })) {
    if (/done .* retire t-upgrade-control-plane-2/.test(line)) first.kill("SIGKILL");
  }
  const { signal, stderr } = await first;
  expect(signal, stderr).toBe("SIGKILL");
  const [, backup] = /before the upgrade is in (\S+),/.exec(stderr);
  expect(statSync(backup).mode & 0o777).toBe(0o600);
  rmSync(backup);
  expect(linesOf(await cluster.json("plan"))).toContain("replace t-upgrade-control-plane-1, because it runs 1.33.4");

  await cluster.apply();
  const seen = { api: await api.stop(), service: await service.stop() };
  await annotate(`While upgrading: ${JSON.stringify(seen)}`);
  expect(seen).toMatchObject({ api: { lost: [] }, service: { lost: [] } });
  expect(Math.min(seen.api.acknowledged, seen.service.acknowledged)).toBeGreaterThan(10);
});

test("all of it runs the new version, and there is nothing more to do", async () => {
  // These names are a format: under others, a newer Slipway would replace the nodes or forget the version.
  expect(await cluster.everything()).toEqual(
    expect.arrayContaining(["t-upgrade-general-0e15f-1", "t-upgrade-revision-1"]),
  );
  expect(await kubelets()).toEqual(Array(4).fill(VERSION));
  const { items } = await cluster.get("pods", "--namespace", "kube-system");
  const tags = items
    .filter(({ metadata }) => metadata.name.startsWith("kube-"))
    .filter(({ spec }) => spec.nodeName !== "t-upgrade-general-1")
    .map(({ spec }) => spec.containers[0].image.split(":")[1]);
  expect(new Set(tags)).toEqual(new Set([VERSION]));
  const { data } = await cluster.get("configmap", "kubeadm-config", "--namespace", "kube-system");
  expect(data.ClusterConfiguration).toContain(`kubernetesVersion: ${VERSION}`);
  expect((await cluster.get("nodes")).items.filter(({ spec }) => spec.unschedulable)).toEqual([]);
  expect(await cluster.json("plan")).toMatchObject({ changes: [], steps: [] });
});

test(
  "what others set on CoreDNS, kube-proxy, kubelets and the storage class has outlived the upgrade",
  expectEditsKept,
);
