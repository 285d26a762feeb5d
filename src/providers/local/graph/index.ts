import { declare } from "../../../core/engine/kind.ts";
import { type Resource, ref } from "../../../core/engine/resource.ts";
import { CONTROL_PLANE } from "../../../core/kube/nodes.ts";
import { controlPlaneDigest } from "../../../kubeadm/bootstrap/own-settings.ts";
import { CLAIMS_FOLDER } from "../bootstrap/platform.ts";
import type { LocalSpec } from "../fields.ts";
import { apiProxy } from "../kinds/api-proxy.ts";
import { network } from "../kinds/network.ts";
import { node } from "../kinds/node.ts";
import { volume } from "../kinds/volume.ts";
import { networkName } from "../runtime/guests.ts";
import { apiAddress, controlPlaneAddresses, workerAddresses } from "./addresses.ts";
import { BOOTED_WITH_LABEL, FACTS_LABEL, LOCAL_LABEL, type LocalFacts, SETTINGS_LABEL } from "./facts.ts";
import { localUserData, type Machine, machinesOf, type PoolImages, resourceName } from "./machines.ts";
import { type Mount, mount, servicesOf } from "./services.ts";

/** The empty volume whose presence says that the cluster was applied with `protect: true`. */
export const protectionName = (cluster: string): string => resourceName(cluster, "protected");

/** The volume behind all claims. It outlives the cluster while it holds data. */
export const claimsName = (cluster: string): string => resourceName(cluster, "claims");

/** `addresses` are those of the containers on the network, which keep them. */
export function localGraph(
  spec: LocalSpec,
  facts: LocalFacts,
  addresses: ReadonlyMap<string, string>,
  images?: PoolImages,
): Resource[] {
  const named = (part: string) => resourceName(spec.name, part);
  const labels = { ...facts.tags, [FACTS_LABEL]: JSON.stringify(facts) };
  const { subnet, isolated, image } = facts;

  const net = declare(network, networkName(spec.name), { subnet, isolated, labels });
  const keys = declare(volume, named("keys"), { labels });
  const shared = declare(volume, named("shared"), { labels });
  // Never the first volume, since alone it counts as kept from an earlier cluster.
  const claims = declare(volume, claimsName(spec.name), { labels }, { after: [keys] });
  const protection = spec.protect ? [declare(volume, protectionName(spec.name), { labels })] : [];
  // Labels cannot change, so a later revision needs something new to carry it, even while its only node is away.
  const record = facts.revision ? [declare(volume, named(`revision-${facts.revision}`), { labels })] : [];

  const container = { image, isolated, network: ref(net, "name"), networkId: ref(net, "id"), state: "running" };
  const { mounts = [], registry } = spec.local ?? {};
  const userData = localUserData(spec, subnet);
  const machine = ({ name, pool, settings }: Machine, address: string, volumes: Mount[], after: Resource[] = []) => {
    const disk = declare(volume, `${name}.disk`, { labels }, { after });
    const bootedWith = JSON.stringify({ labels: settings.labels, taints: settings.taints });
    const digest = pool === CONTROL_PLANE && controlPlaneDigest(spec);
    const props = {
      ...container,
      image: images?.get(pool)?.image ?? image,
      labels: {
        ...labels,
        [BOOTED_WITH_LABEL]: bootedWith,
        [LOCAL_LABEL]: JSON.stringify({ mounts, registry }),
        ...(digest && { [SETTINGS_LABEL]: digest }),
      },
      address,
      userData: userData.get(pool) as string,
      mounts,
      secretFiles: pool === CONTROL_PLANE ? spec.kubernetesFiles : undefined,
      hasMirrors: spec.registries && true,
      favoured: pool === CONTROL_PLANE,
      volumes: [mount(disk, "/slipway/disk"), mount(claims, CLAIMS_FOLDER), ...volumes],
    };
    return [disk, declare(node, name, props)];
  };

  const machines = machinesOf(spec, images);
  const backends = controlPlaneAddresses(subnet, spec.controlPlane.count);
  const controlPlanes = backends.flatMap((address, index) => {
    const each = machines[index] as Machine;
    const etcd = declare(volume, `${each.name}.etcd`, { labels, readWith: keys.name });
    const volumes = [mount(etcd, "/var/lib/etcd"), mount(keys, "/slipway/keys"), mount(shared, "/slipway/shared")];
    return [etcd, ...machine(each, address, volumes)];
  });

  // The rest have seconds to spare, so the runtime attends to the control planes first.
  const readShared = [mount(shared, "/slipway/shared", true)];
  const { loopbackPort } = facts;
  const proxyProps = { ...container, labels, address: apiAddress(subnet), volumes: readShared, backends, loopbackPort };
  const proxy = declare(apiProxy, named("api"), proxyProps, { after: controlPlanes });
  const records = [...protection, ...record];
  const services = servicesOf(
    spec,
    facts,
    { container: { ...container, labels }, keys, shared, records, proxy },
    addresses,
  );
  const taken = [...addresses.values(), ...services.flatMap(({ props }) => (props.address as string) ?? [])];
  // Where the new workers do not all fit beside the old, each takes a free address when its turn comes.
  const missing = machines.slice(backends.length).filter(({ name }) => !addresses.has(name));
  const free = workerAddresses(subnet, taken, missing.length) ?? [];
  const workers = machines
    .slice(backends.length)
    .flatMap((each) => machine(each, addresses.get(each.name) ?? free.shift() ?? "", readShared, controlPlanes));

  return [net, keys, shared, claims, ...records, ...controlPlanes, proxy, ...workers, ...services];
}
