import { bootRecord } from "../../../../core/kube/labels-and-taints.ts";
import { CONTROL_PLANE_LABEL, POOL_LABEL } from "../../../../core/kube/nodes.ts";
import type { Pool } from "../../../../core/spec/spec.ts";
import type { NodeFile } from "../../../../kubeadm/bootstrap/cloud-config.ts";
import type { ClusterSettings, NodeSettings } from "../../../../kubeadm/bootstrap/kubeadm-config.ts";
import { controlPlaneFiles, workerFiles } from "../../../../kubeadm/bootstrap/user-data.ts";
import type { Ec2Cluster } from "./contract.ts";
import { API_NAME, ec2Platform } from "./platform.ts";
import { type Boot, bootOf } from "./stored-files.ts";

// The addresses and the API's other names exist only later. A node reads them from SSM.
export const settingsOf = ({
  name,
  podCidr,
  serviceCidr,
  own,
  auditDays,
  networkPolicy = false,
}: Ec2Cluster): ClusterSettings => ({
  name,
  apiAddress: API_NAME,
  apiAliases: [],
  controlPlaneAddresses: [],
  podCidr,
  serviceCidr,
  own,
  auditDays,
  networkPolicy,
});

/** Files that an export adds to the user data of each role. */
export type MoreFiles = Partial<Record<"controlPlane" | "worker", NodeFile[]>>;

/** The same for every control plane: each finds its place by its address. */
export const ec2ControlPlaneBoot = (cluster: Ec2Cluster, node: NodeSettings, more?: MoreFiles): Boot =>
  bootOf(
    [
      ...controlPlaneFiles(ec2Platform(cluster, "control plane"), settingsOf(cluster), node),
      ...(more?.controlPlane ?? []),
    ],
    cluster.own.kubernetesFiles,
  );

export const ec2WorkerBoot = (cluster: Ec2Cluster, node: NodeSettings, more?: MoreFiles): Boot =>
  bootOf([...workerFiles(ec2Platform(cluster, "worker"), settingsOf(cluster), node), ...(more?.worker ?? [])]);

export const controlPlaneSettings = ({ labels = {}, preBootstrap }: Partial<Pool>): NodeSettings => ({
  labels: { ...labels, ...bootRecord({ labels, taints: [] }) },
  taints: [{ key: CONTROL_PLANE_LABEL, effect: "NoSchedule" }],
  preBootstrap,
});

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
