import { declare } from "../../../core/engine/kind.ts";
import { type Input, type Resource, ref } from "../../../core/engine/resource.ts";
import { fit } from "../../../core/util/names.ts";
import type { LocalSpec } from "../fields.ts";
import { balancer } from "../kinds/balancer.ts";
import type { ContainerProps } from "../kinds/container.ts";
import { holder } from "../kinds/holder.ts";
import { gatewayOf } from "../kinds/network.ts";
import { port } from "../kinds/port.ts";
import { REGISTRY_DATA, registry } from "../kinds/registry.ts";
import { volume } from "../kinds/volume.ts";
import { registryImageName } from "../node-image/image.ts";
import { balancerAddress, registryAddress, workerAddresses } from "./addresses.ts";
import type { LocalFacts } from "./facts.ts";
import { resourceName } from "./machines.ts";
import { forwardedPorts } from "./ports.ts";

type Volume = Resource<{ name: string }>;

export const mount = (source: Volume, at: string, readOnly = false) => ({ name: ref(source, "name"), at, readOnly });
export type Mount = ReturnType<typeof mount>;

interface Cluster {
  container: { [Name in Exclude<keyof ContainerProps, "volumes" | "address">]: Input<ContainerProps[Name]> };
  keys: Volume;
  shared: Volume;
  /** The empty volumes whose presence or labels say something. */
  records: Volume[];
  proxy: Resource;
}

/** The containers beside the nodes and the API's proxy. No node waits for them, so they are made after it. */
export function servicesOf(
  spec: LocalSpec,
  { subnet, serviceCidr, source, loopbackPort }: LocalFacts,
  { container, keys, shared, records, proxy }: Cluster,
  addresses: ReadonlyMap<string, string>,
): Resource[] {
  const named = (part: string) => resourceName(spec.name, part);
  const later = { after: [proxy] };
  const offNetwork = (network: string) => ({ ...container, network, networkId: undefined });
  const taken = [...addresses.values()];
  function addressOf(name: string, preferred?: string): string {
    const free = preferred && !taken.includes(preferred) ? preferred : workerAddresses(subnet, taken, 1)?.[0];
    const address = addresses.get(name) ?? free ?? "";
    taken.push(address);
    return address;
  }

  const holders = records.map((record) =>
    declare(holder, fit(`${record.name}.holder`, 63), {
      ...offNetwork("none"),
      volumes: [mount(record, "/record", true)],
    }),
  );

  const forServices = {
    ...container,
    address: addressOf(named("balancer"), balancerAddress(subnet)),
    ranges: { subnet, serviceCidr },
    volumes: [mount(keys, "/slipway/keys", true), mount(shared, "/slipway/shared")],
  };

  const ports = forwardedPorts(spec, loopbackPort).map(({ hostAddress, hostPort, target, targetPort }) => {
    const name = named(`port.${hostPort}`);
    // Where the runtime can publish nothing, not even the API, the container listens on the host itself.
    const place = loopbackPort
      ? { ...container, address: addressOf(name) }
      : { ...offNetwork("host"), source: gatewayOf(subnet) };
    const volumes = [mount(shared, "/slipway/shared", true)];
    return declare(
      port,
      name,
      { ...place, volumes, hostAddress, hostPort, target: target?.(subnet), targetPort },
      later,
    );
  });

  const data = declare(volume, named("registry.data"), { labels: container.labels });
  const forImages = {
    ...container,
    image: registryImageName(spec.artifacts.source ?? source),
    address: registryAddress(subnet),
    volumes: [mount(data, REGISTRY_DATA)],
  };

  return [
    ...holders,
    declare(balancer, named("balancer"), forServices, later),
    ...ports,
    ...(spec.local?.registry ? [data, declare(registry, named("registry"), forImages, later)] : []),
  ];
}
