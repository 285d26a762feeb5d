import { expect, test } from "vitest";
import { KubeError } from "../../../src/core/kube/api.ts";
import { systemRepairs } from "../../../src/kubeadm/system/repairs.ts";
import { flannel } from "../../../src/providers/aws/ec2/bootstrap/manifests.ts";

const tuning = { controllerManagerFlags: {}, controllerManagerFolders: {}, environment: {}, kubeletFlags: {} };
const bootstrap = {
  platform: { manifests: flannel("api"), tuning },
  cluster: {
    ...{ name: "shop", apiAddress: "api", apiAliases: [], controlPlaneAddresses: [] },
    ...{ podCidr: "10.244.0.0/16", serviceCidr: "10.96.0.0/16" },
    own: {},
  },
  nodeCount: 2,
};

test.each([
  ["log-shipper", ["flannel", "kube-proxy"]],
  ["calico-node", ["kube-proxy"]],
  ["cilium", []],
])("beside a DaemonSet %s, apply puts back %j", async (name, expected) => {
  // Everything else has been deleted.
  async function get(path) {
    if (/^\/apis\/apps\/v1\/daemonsets/.test(path)) return { items: [{ metadata: { name } }] };
    if (path.startsWith("/api/v1/nodes")) return { items: [] };
    throw new KubeError("not found", 404);
  }
  const restored = (await systemRepairs({ get }, bootstrap, "v1.34.3")).map((step) => step.name).join();
  expect(["flannel", "kube-proxy"].filter((each) => restored.includes(each))).toEqual(expected);
  expect(restored).toContain("coredns");
});
