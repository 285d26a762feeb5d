import { parse } from "yaml";
import { build } from "../src/core/engine/converge.ts";
import { diff } from "../src/core/engine/diff.ts";
import { liveOf } from "../src/core/engine/observe.ts";
import { cloudConfig } from "../src/kubeadm/bootstrap/cloud-config.ts";
import { openDriver } from "../src/providers/index.ts";
import { localPlatform } from "../src/providers/local/bootstrap/platform.ts";
import type { LocalSpec } from "../src/providers/local/fields.ts";
import { apiAddress } from "../src/providers/local/graph/addresses.ts";
import type { LocalFacts } from "../src/providers/local/graph/facts.ts";
import { node } from "../src/providers/local/kinds/node.ts";
import { isControlPlane, recordedFacts } from "../src/providers/local/observed.ts";
import { findRuntime } from "../src/providers/local/runtime/runtime.ts";

const KUBEADM = "kubeadm.k8s.io/v1beta4";
const TOKEN = "abcdef.0123456789abcdef";
const CERTIFICATE_KEY = "0123456789abcdef".repeat(4);

/** The same boot, up to a running containerd and no further. */
function withoutKubeadm(userData: string): string {
  const files: { path: string; content: string; permissions?: string }[] = parse(userData).write_files;
  const kept = files.map((file) => ({ ...file, executable: file.permissions !== undefined }));
  return cloudConfig([...kept, { path: "/etc/slipway/lib/9-peer.sh", content: "boot_role() { :; }\n" }]);
}

/**
 * The peer: the same containers from the same image, all started at once, then `kubeadm init` and each `kubeadm join`.
 * kubeadm keeps its defaults, but for what it cannot run without here. The end is judged by Slipway's own wait.
 */
export async function serialKubeadm(spec: LocalSpec): Promise<void> {
  const run = { emit: () => {}, signal: new AbortController().signal };
  const driver = await openDriver(spec, run);
  const runtime = await findRuntime(spec.name);
  const { resources } = await driver.resolve(spec, [], run);
  for (const { kind, props } of resources)
    if (kind === node.name) props.userData = withoutKubeadm(String(props.userData));
  const built = await build(driver.cloud, diff(driver.cloud.kinds, resources, []), run);
  const facts = recordedFacts(built) as LocalFacts;
  const endpoint = `${apiAddress(facts.subnet)}:6443`;
  const machines = liveOf(built, node).sort((a, b) => a.name.localeCompare(b.name));
  const [first, ...others] = [...machines.filter(isControlPlane), ...machines.filter((each) => !isControlPlane(each))];
  if (!first) throw new Error("The cluster has no nodes");

  const shell = (name: string, script: string, input = "") =>
    runtime.run(["exec", "--interactive", name, "bash", "-ec", script], { input });
  const kubeadm = (name: string, script: string, documents: object[]) =>
    shell(
      name,
      `until systemctl -q is-active containerd 2>/dev/null; do sleep 0.05; done; cat >/root/kubeadm.yaml; ${script}`,
      documents.map((document) => `---\n${JSON.stringify(document)}\n`).join(""),
    );
  const registration = (address = "") => ({
    nodeRegistration: { imagePullPolicy: "Never", kubeletExtraArgs: [{ name: "node-ip", value: address }] },
  });

  const { images } = JSON.parse(await shell(first.name, "cat /etc/slipway/release.json"));
  const imageTag = (image: string) => ({ imageTag: image.split(":").at(-1) });
  await kubeadm(
    first.name,
    `(until cp /etc/kubernetes/pki/ca.crt /slipway/shared/; do sleep 0.1; done) &>/dev/null &
    kubeadm init --config /root/kubeadm.yaml --skip-phases addon/coredns ${spec.controlPlane.count > 1 ? "--upload-certs" : ""}
    kubeadm init phase addon coredns --config /root/kubeadm.yaml --print-manifest | sed 's/^---api/---\\napi/; /^ *disable /d' |
      kubectl --kubeconfig /etc/kubernetes/admin.conf create --validate=false -f -`,
    [
      {
        apiVersion: KUBEADM,
        kind: "InitConfiguration",
        ...registration(first.props.address),
        localAPIEndpoint: { advertiseAddress: first.props.address },
        bootstrapTokens: [{ token: TOKEN }],
        certificateKey: CERTIFICATE_KEY,
      },
      {
        apiVersion: KUBEADM,
        kind: "ClusterConfiguration",
        kubernetesVersion: facts.version,
        controlPlaneEndpoint: endpoint,
        networking: { podSubnet: facts.podCidr, serviceSubnet: facts.serviceCidr },
        etcd: { local: imageTag(images.etcd) },
        dns: imageTag(images.coredns),
      },
      { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration", ...localPlatform.tuning.kubelet },
      { apiVersion: "kubeproxy.config.k8s.io/v1alpha1", kind: "KubeProxyConfiguration", conntrack: { maxPerCore: 0 } },
    ],
  );

  const bootstrapToken = { apiServerEndpoint: endpoint, token: TOKEN, unsafeSkipCAVerification: true };
  for (const machine of others) {
    const { address } = machine.props;
    const controlPlane = isControlPlane(machine)
      ? { localAPIEndpoint: { advertiseAddress: address }, certificateKey: CERTIFICATE_KEY }
      : undefined;
    await kubeadm(machine.name, "kubeadm join --config /root/kubeadm.yaml", [
      {
        apiVersion: KUBEADM,
        kind: "JoinConfiguration",
        ...registration(address),
        discovery: { bootstrapToken },
        controlPlane,
      },
    ]);
  }
  await driver.awaitCluster(built, run, { onAccess: async () => {} });
}
