import { API_PORT } from "../../../core/kube/nodes.ts";
import { LOOPBACK } from "../../local-fields.ts";
import type { LocalSpec } from "../fields.ts";
import { apiAddress, registryAddress } from "./addresses.ts";
import { REGISTRY_PORT } from "./registry.ts";

/** A port of this machine that the file asks for. Without `target` it leads to the nodes. */
interface Forwarded {
  path: string;
  hostAddress: string;
  hostPort: number;
  target?: typeof apiAddress;
  targetPort: number;
}

/** The API needs no forwarding from the port that its proxy `publishes` anyway. */
export function forwardedPorts({ local = {} }: LocalSpec, publishes?: number): Forwarded[] {
  const own = (path: string, hostPort: number | undefined, target: Forwarded["target"], targetPort: number) =>
    hostPort ? [{ path, hostAddress: LOOPBACK, hostPort, target, targetPort }] : [];
  return [
    ...own("local.apiPort", local.apiPort === publishes ? undefined : local.apiPort, apiAddress, API_PORT),
    ...own("local.registry", local.registry, registryAddress, REGISTRY_PORT),
    ...(local.ports ?? []).map(({ address, hostPort, nodePort }, index) => ({
      path: `local.ports[${index}]`,
      hostAddress: address,
      hostPort,
      targetPort: nodePort,
    })),
  ];
}
