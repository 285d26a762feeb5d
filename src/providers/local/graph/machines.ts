import { bringsOwnCni } from "../../../core/addons/cni.ts";
import { CONTROL_PLANE, CONTROL_PLANE_LABEL, POOL_LABEL } from "../../../core/kube/nodes.ts";
import { forNewNodes } from "../../../core/spec/defaults.ts";
import { initialSize, type Pool } from "../../../core/spec/spec.ts";
import type { Cidr } from "../../../core/util/cidr.ts";
import { fit, shortHash } from "../../../core/util/names.ts";
import type { ClusterSettings, NodeSettings } from "../../../kubeadm/bootstrap/kubeadm-config.ts";
import { ownSettingsOf, workerDigest } from "../../../kubeadm/bootstrap/own-settings.ts";
import { controlPlaneUserData, workerUserData } from "../../../kubeadm/bootstrap/user-data.ts";
import { auditDaysOf, enforcesPolicy } from "../../../kubeadm/security.ts";
import { localPlatform } from "../bootstrap/platform.ts";
import { type LocalSpec, POOL } from "../fields.ts";
import { apiAddress, controlPlaneAddresses } from "./addresses.ts";
import { registryHosts } from "./registry.ts";

/** One node. Its name is that of its container and of its Node. */
export interface Machine {
  name: string;
  /** A pool's name, or `control-plane`. */
  pool: string;
  settings: NodeSettings;
}

/** Short enough for a host name. The cluster's name gives way first, so that the part still says what it is. */
export function resourceName(cluster: string, part: string): string {
  const start = fit(cluster, Math.max(62 - part.length, 20));
  return `${start}-${fit(part, 62 - start.length)}`;
}

function controlPlaneSettings(spec: LocalSpec): NodeSettings {
  const alone = spec.pools.every((pool) => initialSize(pool) === 0);
  const { labels = {}, maxPods, kubelet } = spec.controlPlane;
  return {
    ...{ labels, maxPods, kubelet },
    taints: alone ? [] : [{ key: CONTROL_PLANE_LABEL, effect: "NoSchedule" }],
  };
}

function poolSettings({ name, labels, taints, maxPods, kubelet, preBootstrap }: Pool): NodeSettings {
  return { labels: { ...labels, [POOL_LABEL]: name }, taints, maxPods, kubelet, preBootstrap };
}

/** What only a new node can take is part of the name, so that editing it makes new nodes before the old are drained. */
function generation(spec: LocalSpec, pool: Pool | undefined, { upgradedTo, rolls }: Partial<PoolImage> = {}): string {
  const released = { maxPods: pool?.maxPods, preBootstrap: pool?.preBootstrap };
  const { maxPods, preBootstrap, ...later } = pool ? forNewNodes(POOL, pool, released) : released;
  const fixed = [
    maxPods,
    preBootstrap,
    ...Object.entries(later),
    ...(upgradedTo ? [upgradedTo] : []),
    ...(rolls ? [rolls] : []),
    ...((pool && spec.local?.mounts) ?? []),
    ...[(pool && workerDigest(spec)) ?? []].flat(),
  ];
  return fixed.some(Boolean) ? `-${shortHash(JSON.stringify(fixed), 5)}` : "";
}

interface PoolImage {
  image: string;
  /** The nodes' version, if it is not the one that the cluster was made with. */
  upgradedTo?: string;
  /** How often the pool has been rolled. */
  rolls?: number;
}

export type PoolImages = ReadonlyMap<string, PoolImage>;

export function machinesOf(spec: LocalSpec, images?: PoolImages): Machine[] {
  const group = (pool: string, count: number, settings: NodeSettings, fields?: Pool) =>
    Array.from({ length: count }, (_, index) => ({
      name: resourceName(spec.name, `${pool}${generation(spec, fields, images?.get(pool))}-${index + 1}`),
      pool,
      settings,
    }));
  return [
    ...group(CONTROL_PLANE, spec.controlPlane.count, controlPlaneSettings(spec)),
    ...spec.pools.flatMap((pool) => group(pool.name, initialSize(pool), poolSettings(pool), pool)),
  ];
}

export function clusterSettingsOf(spec: LocalSpec, subnet: Cidr | undefined): ClusterSettings {
  const { count } = spec.controlPlane;
  return {
    name: spec.name,
    apiAddress: subnet ? apiAddress(subnet) : "<api address>",
    apiAliases: ["127.0.0.1", "localhost"],
    controlPlaneAddresses: subnet
      ? controlPlaneAddresses(subnet, count)
      : Array.from({ length: count }, (_, index) => `<address of control plane ${index + 1}>`),
    podCidr: spec.network.podCidr,
    serviceCidr: spec.network.serviceCidr,
    own: ownSettingsOf(spec),
    auditDays: auditDaysOf(spec),
    networkPolicy: enforcesPolicy(spec),
  };
}

/** What the control planes and each pool boot. Without a subnet, addresses are placeholders. */
export function localUserData(spec: LocalSpec, subnet: Cidr | undefined): Map<string, string> {
  const cluster = clusterSettingsOf(spec, subnet);
  const platform = {
    ...localPlatform,
    values: bringsOwnCni(spec) ? { OWN_CNI: "true" } : localPlatform.values,
    files: [...localPlatform.files, ...registryHosts(spec, subnet)],
  };
  return new Map([
    [CONTROL_PLANE, controlPlaneUserData(platform, cluster, controlPlaneSettings(spec), machinesOf(spec).length)],
    ...spec.pools.map((pool) => [pool.name, workerUserData(platform, cluster, poolSettings(pool))] as const),
  ]);
}
