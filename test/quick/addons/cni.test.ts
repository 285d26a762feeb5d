import fc from "fast-check";
import { expect, test } from "vitest";
import { cniAmong } from "../../../src/core/addons/cni.ts";
import { secondCni } from "../../../src/core/checks/cni.ts";
import { check } from "../../../src/index.ts";
import { offlineDriver } from "../../../src/providers/index.ts";
import { fileFor, parse, specOf } from "../spec/support.ts";

const CALICO = "{ name: net, chart: tigera-operator, repo: https://docs.tigera.io/calico/charts }";

async function verdicts(target, addon, network = "{}", options = {}) {
  const text = fileFor(target, `network: ${network}\naddons: [${addon}]`);
  const found = await check(parse(text), { offline: true, ...options });
  return found.flatMap(({ rule, severity }) => (rule === "second-cni" ? severity : []));
}

test.each([
  CALICO,
  "{ name: net, chart: oci://quay.io/cilium/charts/cilium:1.18.2 }",
  "{ name: net, chart: ./charts/cilium-1.18.2.tgz }",
  "{ name: net, manifest: https://example.com/v3.30.3/calico-vxlan.yaml }",
  "{ name: calico, manifest: ./net }",
])("%s is refused beside the pod network of local and ec2", async (addon) => {
  for (const target of ["local", "ec2"]) {
    expect(await verdicts(target, addon)).toEqual(["error"]);
    expect(await verdicts(target, addon, "{ cni: none }")).toEqual([]);
  }
  expect(await verdicts("eks", addon)).toEqual([]);
});

test.each([
  "{ name: calico-policies, manifest: ./calico/policies.yaml }",
  "{ name: tetragon, chart: cilium/tetragon }",
  "{ name: cilium, chart: cilium/cilium, values: { cni: { chainingMode: generic-veth } } }",
])("%s is no second pod network", async (addon) => {
  expect(await verdicts("ec2", addon)).toEqual([]);
});

test("that is a warning for a cluster that runs, and if it is ignored", async () => {
  expect(secondCni(specOf("ec2", `addons: [${CALICO}]`), { isNew: false })).toMatchObject([{ severity: "warning" }]);
  expect(await verdicts("ec2", CALICO, "{}", { ignore: ["second-cni"] })).toEqual(["warning"]);
});

const object = (kind, name, apiVersion = "apps/v1", spec = {}) => ({ apiVersion, kind, metadata: { name }, spec });
const MANIFESTS = {
  definitions: [object("CustomResourceDefinition", "gateways.example.com", "apiextensions.k8s.io/v1")],
  operator: [object("Deployment", "tigera-operator")],
  settings: [object("Installation", "default", "operator.tigera.io/v1")],
  homemade: [object("DaemonSet", "net", "apps/v1", { template: { hostPath: "/etc/cni/net.d" } })],
};

function firstOf(...names) {
  const entries = names.map((name) => `{ name: ${name}, manifest: ./all.yaml }`);
  const addons = names.map((name) => ({ name, objects: MANIFESTS[name] ?? [object("Deployment", name)] }));
  return cniAmong(specOf("local", `network: { cni: none }\naddons: [${entries}]`), addons).map(({ name }) => name);
}

test("the plugin goes first, with the CRDs that head the list, and without the applications around it", () => {
  const apps = fc.uniqueArray(fc.constantFrom("shop", "db", "queue", "homemade"));
  fc.assert(
    fc.property(apps, fc.nat(4), (names, at) => {
      const listed = names.toSpliced(at, 0, "operator", "settings");
      expect(firstOf("definitions", ...listed)).toEqual(["definitions", "operator", "settings"]);
    }),
    { seed: 17, numRuns: 30 },
  );
});

test("a plugin that is not well known is told by its name, by its files, or by its place", () => {
  expect(firstOf("shop", "our-cni")).toEqual(["our-cni"]);
  expect(firstOf("shop", "homemade")).toEqual(["homemade"]);
  expect(firstOf("definitions", "net", "shop")).toEqual(["definitions", "net"]);
});

test("on ec2, `cni: none` leaves flannel out and lets the nodes tunnel to each other", async () => {
  const driver = await offlineDriver("ec2");
  const made = (cni) => {
    const spec = specOf("ec2", `network: { cni: ${cni} }\naddons: [${CALICO}]`);
    const hasFlannel = [...driver.userData(spec).values()].map((text) => text.includes("flannel"));
    return { hasFlannel, hasIpInIp: driver.graph(spec).some(({ props }) => props.port?.protocol === "4") };
  };
  expect(made("default")).toEqual({ hasFlannel: [true, true], hasIpInIp: false });
  expect(made("none")).toEqual({ hasFlannel: [false, false], hasIpInIp: true });
});
