import { expect, test } from "vitest";
import { parse } from "yaml";
import { errorsOf, kops, useImport } from "./support.ts";

const { imported } = useImport();

async function whole(theirs) {
  const { text, file, of } = await imported(theirs);
  expect([...of("not-imported"), ...of("needs-value"), ...errorsOf(text)]).toEqual([]);
  return { ...file, addon: (name) => file.addons.find((each) => each.name === name) };
}

const withCache = (cache, more = {}) => kops({ kubeDNS: { nodeLocalDNS: { enabled: true, ...cache } }, ...more });

test.each([
  [undefined, "100.64.0.0/13", "100.64.0.10"],
  ["10.96.0.0/16", "10.96.0.0/16", "10.96.0.10"],
])("with the Services at %s, NodeLocal DNS answers at CoreDNS's address", async (given, range, dnsServer) => {
  const more = { serviceClusterIPRange: given, kubelet: { clusterDNS: "169.254.20.10" } };
  const { network, pools, addon } = await whole(withCache({ memoryRequest: "256Mi" }, more));
  expect([network.serviceCidr, pools[0].kubelet]).toEqual([range, undefined]);
  expect(addon("node-local-dns").values).toMatchObject({
    config: { localDns: "169.254.20.10", dnsServer, bindIp: true },
    resources: { requests: { memory: "256Mi" }, limits: null },
  });
});

test("node-problem-detector, the snapshot controller and cert-manager's settings come over as charts", async () => {
  const { addon } = await whole(
    kops({
      nodeProblemDetector: { enabled: true, cpuRequest: "10m", memoryLimit: "80Mi" },
      snapshotController: { enabled: true },
      certManager: { enabled: true, nameservers: ["1.1.1.1"], featureGates: { A: true, B: false } },
    }),
  );
  expect(addon("node-problem-detector").values.resources).toEqual({
    requests: { cpu: "10m" },
    limits: { memory: "80Mi" },
  });
  expect(addon("snapshot-controller")).toMatchObject({ chart: "snapshot-controller", namespace: "kube-system" });
  expect(addon("cert-manager").values).toMatchObject({
    podDnsPolicy: "None",
    podDnsConfig: { nameservers: ["1.1.1.1"] },
    featureGates: "A=true,B=false",
  });
});

test("the priority expander knows each pool's group, also once that has been replaced", async () => {
  const [cluster, nodes] = kops({ clusterAutoscaler: { enabled: true, expander: "priority" } });
  const spot = { ...nodes, metadata: { name: "nodes-spot" }, spec: { autoscalePriority: 100 } };
  const { addon } = await whole([cluster, nodes, spot]);
  const priorities: Map<number, string[]> = parse(addon("autoscaler").values.expanderPriorities, { mapAsMap: true });
  const of = (group) => [...priorities].flatMap(([rank, all]) => (all.some((each) => group.match(each)) ? rank : []));
  expect(["a-pool-nodes", "a-pool-nodes-0f3c2", "a-pool-nodes-spot"].map(of)).toEqual([[0], [0], [100]]);
});

test("a plain manifest of spec.addons stays one", async () => {
  const manifest = "https://example.com/v1/standard-install.yaml";
  const { addons } = await whole(kops({ addons: [{ manifest }] }));
  expect(addons).toContainEqual({ name: "standard-install-1", manifest });
});

test("a private API keeps its allow-list and its certificate", async () => {
  const certificate = "arn:aws:acm:eu-central-1:123456789012:certificate/0a1b2c3d";
  const loadBalancer = { type: "Internal", sslCertificate: certificate };
  const { access } = await whole(kops({ api: { loadBalancer }, kubernetesApiAccess: ["10.9.0.0/24"] }));
  expect(access.api).toEqual({ public: false, allow: ["10.9.0.0/24"], certificate });
});

test("a number of spot pools does not cost a group its strategy", async () => {
  const mixedInstancesPolicy = {
    onDemandAboveBase: 0,
    spotAllocationStrategy: "capacity-optimized",
    spotInstancePools: 4,
  };
  const { file, of } = await imported(kops({}, { machineType: "m5.large", mixedInstancesPolicy }));
  const { InstancesDistribution } = file.pools[0].aws.scalingGroup.MixedInstancesPolicy;
  expect([InstancesDistribution, of("not-imported")]).toEqual([{ SpotAllocationStrategy: "capacity-optimized" }, []]);
  expect(of("import-choice").map(({ path }) => path)).toContain("[1].spec.mixedInstancesPolicy.spotInstancePools");
});

test.each([
  ["kubeDNS.nodeLocalDNS", withCache({}, { kubeProxy: { proxyMode: "ipvs" } }), "clusterDNS"],
  ["kubeDNS.nodeLocalDNS.additionalConfig", withCache({ additionalConfig: "a:53 {}" }), "extraServerBlocks"],
  ["certManager.hostedZoneIDs", kops({ certManager: { enabled: true, hostedZoneIDs: ["Z1"] } }), "route53 solver"],
  [
    "snapshotController.installDefaultClass",
    kops({ snapshotController: { enabled: true, installDefaultClass: true } }),
    "VolumeSnapshotClass",
  ],
  ["nodeProblemDetector.memory", kops({ nodeProblemDetector: { enabled: true, memory: "1Gi" } }), "spelling"],
  ["addons[0]", kops({ addons: [{ manifest: "kubernetes-dashboard" }] }), "list dashboard"],
  ["addons[0]", kops({ addons: [{ manifest: "https://example.com/addon.yaml" }] }), "each manifest"],
  ["addons[0]", kops({ addons: [{ manifest: "s3://a/b.yaml" }] }), "copy it"],
  ["api.loadBalancer.sslPolicy", kops({ api: { loadBalancer: { sslPolicy: "Mine" } } }), "TLS13"],
])("%s is reported with its nearest way", async (path, theirs, way) => {
  const { of } = await imported(theirs);
  expect(of("not-imported")).toMatchObject([{ path: `[0].spec.${path}`, fix: expect.stringContaining(way) }]);
});

test("a group of another cluster is reported, unless the cluster has no name to tell by", async () => {
  const [cluster, group] = kops({});
  const theirs = { ...group, metadata: { name: "web", labels: { "kops.k8s.io/cluster": "b.k8s.local" } } };
  const { of } = await imported([cluster, theirs]);
  expect(of("not-imported")).toMatchObject([{ message: expect.stringContaining("of the cluster b.k8s.local") }]);
  expect((await whole([{ ...cluster, metadata: { name: "" } }, theirs])).pools[0].name).toBe("web");
});
