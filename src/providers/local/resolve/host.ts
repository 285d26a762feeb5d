import { existsSync } from "node:fs";
import { withPaths } from "../../../core/checks/rule.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { gather } from "../../../core/util/concurrency.ts";
import type { Finding } from "../../../core/util/error.ts";
import type { LocalSpec } from "../fields.ts";
import { port } from "../kinds/port.ts";
import { isDown } from "../observed.ts";
import { disconnecting, type Guest } from "../runtime/guests.ts";
import { whyNotListening } from "../runtime/host-network.ts";
import type { Runtime } from "../runtime/runtime.ts";

// What the file asks of this machine and cannot have. Each would otherwise fail halfway through an apply.

export function portFindings(
  wanted: { path?: string; hostAddress?: string; hostPort?: number }[],
  observed: readonly Live[],
): Promise<Finding[]> {
  const ours = liveOf(observed, port).flatMap((live) => (isDown(live) ? [] : live.props.hostPort));
  return gather(wanted, async ({ path, hostAddress = "", hostPort = 0 }): Promise<Finding[]> => {
    const code = await whyNotListening(hostAddress, hostPort);
    const finding = { rule: "port-in-use", severity: "error", path } as const;
    if (code === "EADDRINUSE" && !ours.includes(hostPort)) {
      const message = `something on this machine already listens on ${hostAddress}:${hostPort}`;
      return [{ ...finding, message, fix: "name another port, or stop that program or cluster" }];
    }
    // Any other refusal, as of a port below 1024, does not hold for the runtime.
    if (code !== "EADDRNOTAVAIL") return [];
    const message = `${hostAddress} is not an address of this machine`;
    return [{ ...finding, rule: "unknown-address", message, fix: "name one that is, or 0.0.0.0 for all of them" }];
  });
}

/** Docker would make a missing path, as a folder of root's. */
export const mountFindings = ({ local }: LocalSpec): Finding[] =>
  withPaths(local?.mounts ?? [], "local.mounts").flatMap(([{ hostPath }, path]): Finding[] => {
    const finding = { rule: "mount-unusable", severity: "error", path } as const;
    if (hostPath.includes(":")) {
      return [{ ...finding, message: `${hostPath} has a ":", which ends a mount's path`, fix: "mount a link to it" }];
    }
    if (existsSync(hostPath)) return [];
    return [{ ...finding, message: `there is no file or folder ${hostPath}`, fix: "make it, or name another" }];
  });

/** A network that an earlier release made sets no range apart, and a guest may also have named its address. */
export const takenAddresses = (
  runtime: Runtime,
  resources: readonly { name: string; props: { address?: unknown } }[],
  guests: Guest[],
): Finding[] =>
  guests.flatMap((guest) =>
    resources
      .filter(({ props }) => guest.address && props.address === guest.address)
      .map(({ name }) => ({
        rule: "address-taken",
        severity: "error",
        message: `${name} needs the address ${guest.address}, which the container ${guest.name} has`,
        fix: `take that container off the network with ${disconnecting(runtime, guest)}, and connect it again afterwards`,
      })),
  );
