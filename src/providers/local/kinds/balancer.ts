import { CONSTANT } from "../../../core/engine/kind.ts";
import type { Cidr } from "../../../core/util/cidr.ts";
import { apiAddress, serviceAddresses } from "../graph/addresses.ts";
import script from "./balancer.sh?raw";
import { type ContainerProps, containerKind } from "./container.ts";

interface Props extends ContainerProps {
  ranges: { subnet: Cidr; serviceCidr: Cidr };
}

/** What stands in for a cloud's load balancers. It needs nothing of the nodes but kube-proxy. */
export const balancer = containerKind<Props>(
  "container.balancer",
  { ranges: CONSTANT },
  (_, { ranges: { subnet, serviceCidr } }) => ({
    flags: [
      ...["--entrypoint=bash", "--cap-drop=ALL", "--cap-add=NET_ADMIN", "--cap-add=NET_RAW", "--tmpfs=/run"],
      "--sysctl=net.ipv4.ip_forward=1",
      `--env=API=${apiAddress(subnet)}`,
      `--env=SERVICE_CIDR=${serviceCidr}`,
      `--env=ADDRESSES=${serviceAddresses(subnet).join(" ")}`,
    ],
    command: ["-c", script],
  }),
);
