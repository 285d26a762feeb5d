import { stringify } from "yaml";
import { type Addon, fingerprintOf } from "../../../core/addons/addon.ts";
import type { Cidr } from "../../../core/util/cidr.ts";
import type { NodeFile } from "../../../kubeadm/bootstrap/cloud-config.ts";
import type { LocalSpec } from "../fields.ts";
import { registryAddress } from "./addresses.ts";

export const REGISTRY_PORT = 5000;

/** What makes containerd take the name that the registry has on this machine for the registry's container. */
export function registryHosts({ local }: LocalSpec, subnet: Cidr | undefined): NodeFile[] {
  if (!local?.registry) return [];
  const server = `http://${subnet ? registryAddress(subnet) : "<registry address>"}:${REGISTRY_PORT}`;
  const path = `/etc/containerd/certs.d/localhost:${local.registry}/hosts.toml`;
  // containerd 1.7 ignores a file without a table of hosts.
  return [{ path, content: `server = "${server}"\n[host."${server}"]\n` }];
}

/** The ConfigMap of KEP 1755, by which Tilt, Skaffold and others find where to push. */
export function registryHosting({ local }: LocalSpec): Addon[] {
  if (!local?.registry) return [];
  const [name, namespace] = ["local-registry-hosting", "kube-public"];
  const data = { "localRegistryHosting.v1": stringify({ host: `localhost:${local.registry}` }) };
  const objects = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace }, data }];
  return [{ name, path: "local.registry", builtIn: false, namespace, objects, fingerprint: fingerprintOf(objects) }];
}
