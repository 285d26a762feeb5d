import { gzipSync } from "node:zlib";
import { bootRecord } from "../../../../core/kube/labels-and-taints.ts";
import { POOL_LABEL } from "../../../../core/kube/nodes.ts";
import type { Pool } from "../../../../core/spec/spec.ts";
import { cloudConfig, type NodeFile } from "../../../../kubeadm/bootstrap/cloud-config.ts";
import type { ClusterSettings, NodeSettings } from "../../../../kubeadm/bootstrap/kubeadm-config.ts";
import { controlPlaneUserData, workerUserData } from "../../../../kubeadm/bootstrap/user-data.ts";
import type { Ec2Cluster } from "./contract.ts";
import { API_NAME, ec2Platform } from "./platform.ts";

// The addresses and the API's other names exist only later. A node reads them from SSM.
export const settingsOf = ({ name, podCidr, serviceCidr }: Ec2Cluster): ClusterSettings => ({
  name,
  apiAddress: API_NAME,
  apiAliases: [],
  controlPlaneAddresses: [],
  podCidr,
  serviceCidr,
});

/** Files that an export adds to the user data of each role. */
export type MoreFiles = Partial<Record<"controlPlane" | "worker", NodeFile[]>>;

/** The same for every control plane: each finds its place by its address. */
export const ec2ControlPlaneUserData = (cluster: Ec2Cluster, node: NodeSettings, more?: MoreFiles): string =>
  controlPlaneUserData(ec2Platform(cluster, "control plane"), settingsOf(cluster), node) +
  entriesOf(more?.controlPlane);

export const ec2WorkerUserData = (cluster: Ec2Cluster, node: NodeSettings, more?: MoreFiles): string =>
  workerUserData(ec2Platform(cluster, "worker"), settingsOf(cluster), node) + entriesOf(more?.worker);

/** A cloud-config is two lines and then its list of files, so more entries can follow one. */
const entriesOf = (files?: NodeFile[]) => (files ? cloudConfig(files).split("\n").slice(2).join("\n") : "");

/** The bytes for a launch template. cloud-init unpacks them, and EC2's 16 KB limit counts them. */
export const packUserData = (text: string): Buffer => gzipSync(text, { level: 9 });

/** A pool's part of its user data. Offline checks measure it, so this file must load no SDK. */
export function workerSettings(pool: Pool): NodeSettings {
  const { taints, maxPods, kubelet, preBootstrap } = pool;
  return {
    labels: { ...pool.labels, [POOL_LABEL]: pool.name, ...bootRecord(pool) },
    taints,
    maxPods,
    kubelet,
    preBootstrap,
  };
}
