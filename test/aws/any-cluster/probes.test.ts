import { expect, test } from "vitest";
import { examineCluster } from "../../../src/core/doctor/examine.ts";
import { useOtherCluster } from "./support.ts";

// What the probes meet with the images and settings of other clusters than the local one.

const other = await useOtherCluster();

async function findings(options = {}) {
  const access = { server: other.url, certificateAuthority: btoa(other.certificate), user: {} };
  return (await examineCluster({ access, namespace: "default" }, new AbortController().signal, options)).findings;
}

test("a CoreDNS that does not log why the API refuses it is no fault", async () => {
  const log = [
    "[INFO] plugin/kubernetes: waiting for Kubernetes API before starting server",
    "[ERROR] plugin/kubernetes: Failed to watch",
    "[WARNING] plugin/kubernetes: starting server with unsynced Kubernetes API",
    "CoreDNS-1.13.1\n",
  ];
  other.kubernetes.pods.logOf = ({ spec }) => log.slice(spec.automountServiceAccountToken ? 0 : -1).join("\n");
  expect(await findings()).toEqual([]);
});

test("with the pause image, exec works and only the network is untested", async () => {
  other.kubernetes.pods.logOf = () => "";
  expect(await findings({ probeImage: "registry.k8s.io/pause:3.10" })).toMatchObject([
    { severity: "warning", message: expect.stringContaining("their network is not tested") },
  ]);
});

test("a cluster of Fargate nodes is said to be untested", async () => {
  const labels = { "eks.amazonaws.com/compute-type": "fargate" };
  other.kubernetes.nodes.set("one", { metadata: { name: "one", labels }, spec: {} });
  expect(await findings()).toMatchObject([{ rule: "could-not-look", message: expect.stringContaining("only Linux") }]);
});

test("an init container that a webhook adds, and that cannot start, is not the node's fault", async () => {
  const waiting = (name, reason) => [{ name, state: { waiting: { reason } } }];
  const status = {
    phase: "Failed",
    initContainerStatuses: waiting("mesh-init", "CreateContainerConfigError"),
    containerStatuses: waiting("probe", "PodInitializing"),
  };
  other.kubernetes.pods.admit = (pod) => ({ ...pod, status });
  expect(await findings({ patient: true })).toMatchObject([
    { severity: "warning", message: expect.stringContaining("mesh-init") },
  ]);
});

test.each([
  ["before", "2025-01-01T09:00:00Z", [{ rule: "corefile-bad", evidence: [expect.stringContaining("plugin/forward")] }]],
  ["after", "2025-01-01T11:00:00Z", []],
])("a Corefile that passes the trial, and was last edited %s CoreDNS failed to load it", async (_, time, expected) => {
  const system = "/api/v1/namespaces/kube-system";
  const line = "[ERROR] Corefile changed but reload failed: plugin/forward: not an IP address or file";
  other.kubernetes.served
    .set(`${system}/configmaps/coredns`, { metadata: { managedFields: [{ time }] } })
    .set(`${system}/pods/coredns-0/log`, `2025-01-01T10:00:00.123456789Z ${line}\n`);
  expect(await findings()).toMatchObject(expected);
});

test("a nodeSelector that admission adds, and that no node has, is named", async () => {
  const status = { phase: "Pending", conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }] };
  other.kubernetes.pods.admit = ({ spec: { nodeName: _, ...spec }, ...pod }) => ({
    ...pod,
    spec: { ...spec, nodeSelector: { realm: "test" } },
    status,
  });
  expect(await findings()).toMatchObject([{ rule: "pod-not-scheduled", message: expect.stringContaining("realm") }]);
});

test("a Node that holds an image without names is probed like any other", async () => {
  other.kubernetes.nodes.set("one", { metadata: { name: "one" }, spec: {}, status: { images: [{ names: null }] } });
  expect(await findings()).toEqual([]);
});

test.each([
  ["*,-deployment", ["kube-controller-manager runs without the controller deployment"]],
  ["*,bootstrapsigner,-route,-ttl", []],
])("a controller manager with --controllers=%s", async (controllers, messages) => {
  const containers = [{ name: "manager", command: ["kube-controller-manager", `--controllers=${controllers}`] }];
  const pod = { metadata: { name: "manager", namespace: "kube-system" }, spec: { containers } };
  other.kubernetes.served.set("/api/v1/namespaces/kube-system/pods", { items: [pod] });
  const found = (await findings()).filter(({ rule }) => rule === "controller-off");
  expect(found.map(({ message }) => message)).toEqual(messages);
});
