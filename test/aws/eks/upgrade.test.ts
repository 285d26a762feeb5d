import { expect, test } from "vitest";
import { apply, check, destroy, plan } from "../../../src/index.ts";
import { build, clients, linesOf, REGION, refusal, small, useAccount } from "../support/account.ts";
import { startEndpoint } from "../support/endpoint.ts";
import { jobPod, standInKubernetes } from "../support/kubernetes.ts";

const account = useAccount();
const clusterName = "shop";
const managed = { name: "managed", min: 1 };
const both = [managed, { name: "own", managed: false, min: 1 }];
const at = (version, pools = [managed]) => small({ version, pools });
const stepsOf = ({ steps }) => steps.map(({ action, name }) => `${action} ${name}`);
const instances = async () => (await account.emulator.inventory(REGION))["ec2.instance"] ?? [];
const versionNow = async () => (await clients().eks.describeCluster({ name: clusterName })).cluster.version;

/** With `budget` set, each node has one pod of that namespace, which the API will not evict. */
async function kubernetes() {
  const cluster = Object.assign(standInKubernetes(), { budget: undefined, evictions: 0 });
  account.emulator.setClusterEndpoint(
    await startEndpoint((request, response) => {
      const { namespace, name } = cluster.budget ?? {};
      const isEviction = request.url.endsWith("/eviction");
      cluster.evictions += Number(isEviction);
      if (name && request.url.startsWith("/api/v1/pods?fieldSelector")) {
        const items = [...cluster.nodes.keys()].map((node, at) => jobPod(node, { namespace, name: `${name}-${at}` }));
        return response.end(JSON.stringify({ items }));
      }
      if (!name || !isEviction) return cluster.serve(request, response);
      const causes = [{ message: `The disruption budget ${name} needs 1 healthy pods and has 1 currently` }];
      const refused = {
        message: "Cannot evict pod as it would violate the pod's disruption budget.",
        details: { causes },
      };
      return response.writeHead(429, { "content-type": "application/json" }).end(JSON.stringify(refused));
    }),
  );
  return cluster;
}

/** Runs `operation` until `arm` stops it. */
async function interrupted(operation, arm) {
  const stop = new AbortController();
  const options = { signal: stop.signal, ...arm(() => stop.abort(new Error("stopped"))) };
  await expect(operation(options)).rejects.toThrow("stopped");
}

test("two minor versions are two rounds of control plane, add-ons and pools, however often the run is cut", async () => {
  const cluster = await kubernetes();
  await build(at("1.34", both));
  const old = await instances();
  const file = at("1.36", both);
  const planned = await plan(file);
  expect(stepsOf(planned).filter((line) => line.startsWith("upgrade"))).toEqual(
    ["1.35", "1.36"].flatMap((version) =>
      ["control plane", "add-ons", "pool managed", "pool own"].map((part) => `upgrade ${part} to ${version}`),
    ),
  );
  expect(linesOf(planned)).toContain("update aws.eks-cluster shop");
  expect(planned.changes.find(({ kind }) => kind === "aws.eks-node-group")).toMatchObject({
    reason: "new nodes are needed to change version",
    edits: [{ field: "version", from: "1.34", to: "1.36" }],
  });

  const since = account.writes().length;
  const ORDER = ["UpdateClusterVersion", "UpdateAddon", "CreateNodegroup", "DeleteNodegroup"];
  for (const last of ORDER) {
    await interrupted(
      (options) => apply(file, options),
      (stop) => account.emulator.afterWrite(({ action }) => void (action === last && stop())),
    );
  }
  account.emulator.afterWrite(() => {});
  await apply(file);

  const done = account
    .writes()
    .slice(since)
    .filter(({ action, error }) => ORDER.includes(action) && !error);
  expect(done.map(({ action }) => action).filter((action, index, all) => action !== all[index - 1])).toEqual([
    ...ORDER,
    ...ORDER,
  ]);
  expect(await versionNow()).toBe("1.36");
  const { eks } = clients();
  expect((await eks.describeAddon({ clusterName, addonName: "kube-proxy" })).addon.addonVersion).toMatch(/^v1\.36\./);
  expect((await eks.describeAddon({ clusterName, addonName: "vpc-cni" })).addon.addonVersion).toMatch(/^v1\.23\./);
  const [nodegroupName, ...others] = (await eks.listNodegroups({ clusterName })).nodegroups;
  expect([(await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup.version, others]).toEqual([
    "1.36",
    [],
  ]);
  expect(cluster.drained).toHaveLength(4);
  expect((await instances()).map((id) => old.includes(id))).toEqual([false, false]);
  expect(await plan(file)).toMatchObject({ changes: [], steps: [] });
});

test("a downgrade, a removed API, an old kubelet and a full quota each stop an upgrade before it begins", async () => {
  const cluster = await kubernetes();
  await apply(at("1.34"));
  const since = account.writes().length;
  expect(await refusal(apply(at("1.33")))).toMatchObject({ rule: "downgrade", path: "version" });
  expect(await refusal(apply(at("1.37")))).toMatchObject({ rule: "version-not-offered" });

  const series = (resource, release) =>
    `apiserver_requested_deprecated_apis{group="example.k8s.io",removed_release="${release}",resource="${resource}",subresource="",version="v1beta1"} 1\n`;
  cluster.served.set("/metrics", series("endpoints", "") + series("widgets", "1.36"));
  expect(await refusal(apply(at("1.36")))).toMatchObject({
    rule: "removed-api",
    message: "a client has asked for widgets of example.k8s.io/v1beta1, which 1.36 removes",
  });
  expect(await check(at("1.36"))).toContainEqual(expect.objectContaining({ rule: "removed-api" }));
  expect(stepsOf(await plan(at("1.35")))).toContain("upgrade control plane to 1.35");
  expect(stepsOf(await plan(at("1.36"), { ignoreRemovedApis: true }))).toContain("upgrade control plane to 1.36");

  cluster.strangers.push({ metadata: { name: "theirs" }, status: { nodeInfo: { kubeletVersion: "v1.31.2" } } });
  expect(await refusal(apply(at("1.35")))).toMatchObject({ rule: "version-skew", evidence: ["theirs runs v1.31.2"] });
  cluster.strangers.pop();

  account.emulator.setFaults({ quotas: { vcpus: 3 } });
  expect(await refusal(apply(at("1.35")))).toMatchObject({ rule: "vcpu-quota" });
  expect(account.writes()).toHaveLength(since);
});

test("a file without a version rolls nothing, even after the control plane was upgraded by other means", async () => {
  await build(at("1.34"));
  await clients().eks.updateClusterVersion({ name: clusterName, version: "1.35" });
  await expect.poll(versionNow).toBe("1.35");
  const warnings = [];
  const onEvent = ({ finding }) => warnings.push(finding?.rule);
  expect(await plan(at(undefined), { onEvent })).toMatchObject({ changes: [], steps: [] });
  expect(warnings).toContain("pools-behind");
  expect(stepsOf(await plan(at("1.35")))).toContain("upgrade pool managed to 1.35");
});

test("a budget that blocks an upgrade is named with its pod, and the old nodes stay", async () => {
  const cluster = await kubernetes();
  await build(at("1.34"));
  const old = await instances();
  // Without drains, old nodes stay, and so the second version has to wait.
  expect((await build(at("1.36"))).deferred).toContainEqual(
    expect.objectContaining({ action: "delete", name: "shop-pool-managed" }),
  );
  expect(await versionNow()).toBe("1.35");

  cluster.budget = { namespace: "shop", name: "db" };
  const tight = { metadata: cluster.budget, status: { expectedPods: 1, desiredHealthy: 1 } };
  cluster.served.set("/apis/policy/v1/poddisruptionbudgets", { items: [tight] });
  const said = [];
  await interrupted(
    (options) => apply(at("1.36"), options),
    (stop) => ({
      onEvent({ detail, finding }) {
        said.push(detail ?? finding?.message);
        if (detail?.includes("stays")) stop();
      },
    }),
  );
  expect(said).toContainEqual(expect.stringContaining("the disruption budget shop/db lets none"));
  expect(said).toContainEqual(expect.stringMatching(/nodes done; pod shop\/db-\d stays: .* budget db needs/));
  expect(await instances()).toEqual(expect.arrayContaining(old));
  expect(await versionNow()).toBe("1.35");
});

test("the EBS add-on's disruption budget holds up neither destroy nor the removal of the last pool", async () => {
  const cluster = await kubernetes();
  cluster.budget = { namespace: "kube-system", name: "ebs-csi-controller" };
  await build(small({ pools: [managed], addons: ["storage"] }));
  const { eks } = clients();
  let addonsLeft = ["aws-ebs-csi-driver"];
  account.emulator.afterWrite(async ({ action }) => {
    if (action === "DeleteNodegroup") addonsLeft = (await eks.listAddons({ clusterName })).addons;
  });
  await destroy(small());
  expect(addonsLeft).not.toContain("aws-ebs-csi-driver");
  expect(cluster.evictions).toBe(0);

  await build(at(undefined));
  await apply(at(undefined, []));
  expect([cluster.evictions, await instances()]).toEqual([1, []]);
});

const imageFor = async (version) => {
  const Filters = [{ Name: "name", Values: [`amazon-eks-node-al2023-x86_64-standard-${version}-*`] }];
  return (await clients().ec2.describeImages({ Filters })).Images[0].ImageId;
};

test("an image that is edited along with the version waits for the control plane", async () => {
  await kubernetes();
  const onImage = async (version, image = version) => at(version, [{ ...managed, image: await imageFor(image) }]);
  expect(await refusal(build(await onImage("1.34", "1.35")))).toMatchObject({ rule: "image-too-new" });
  await build(await onImage("1.34"));
  const since = account.writes().length;
  for (const image of ["1.34", "1.36"]) {
    const refused = await refusal(apply(await onImage("1.36", image)));
    expect(refused).toMatchObject({ rule: "node-group-behind", path: "pools[0].image" });
  }

  const file = await onImage("1.35");
  await apply(file);
  const ORDER = ["UpdateClusterVersion", "CreateLaunchTemplateVersion", "CreateNodegroup", "DeleteNodegroup"];
  const actions = account.writes().map(({ action }) => action);
  expect(actions.slice(since).filter((action) => ORDER.includes(action))).toEqual(ORDER);
  expect(await plan(file)).toMatchObject({ changes: [], steps: [] });
});

test("EKS's upgrade insights stop an upgrade, unless they are of a later version or overruled", async () => {
  await build(at("1.34"));
  const insight = (name, kubernetesVersion) => ({
    ...{ id: "1", name, kubernetesVersion, category: "UPGRADE_READINESS" },
    insightStatus: { status: "ERROR", reason: "It was found." },
  });
  account.emulator.setInsights([
    insight("Cluster health issues", "1.35"),
    insight("EKS add-on version compatibility", "1.35"),
    insight("Deprecated APIs removed in Kubernetes v1.36", "1.36"),
  ]);
  const ignore = ["upgrade-insight"];
  expect(await refusal(plan(at("1.35")))).toMatchObject({ message: expect.stringContaining("Cluster health issues") });
  await plan(at("1.35"), { ignore });
  expect(await refusal(plan(at("1.36"), { ignore }))).toMatchObject({ rule: "removed-api" });
  await plan(at("1.36"), { ignore, ignoreRemovedApis: true });
});
