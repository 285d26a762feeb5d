import { CLUSTER_TAG } from "../../../core/engine/tags.ts";
import { type Finding, SlipwayError } from "../../../core/util/error.ts";
import { inspect, namesOf } from "./objects.ts";
import type { Labels, Runtime } from "./runtime.ts";

export const networkName = (cluster: string): string => `slipway-${cluster}`;

interface Description {
  Name: string;
  Config: { Labels: Labels | null };
  NetworkSettings: { Networks?: Record<string, { IPAddress?: string }> };
}

/** A container on the cluster's network that is not the cluster's. A stopped one has no address. */
export interface Guest {
  name: string;
  address?: string;
}

/** `known` are the names of containers that are the cluster's. */
export async function findGuests(runtime: Runtime, known: readonly { name: string }[] = []): Promise<Guest[]> {
  const network = networkName(runtime.cluster);
  const names = await namesOf(runtime, "container", ["--filter", `network=${network}`]);
  const others = names.filter((name) => !known.some((each) => each.name === name));
  // One by one, since any of them may have ended since.
  const found = await Promise.all(
    others.map((name) => inspect<Description>(runtime, "container", [name]).catch(() => [])),
  );
  return found
    .flat()
    .filter(({ Config }) => Config.Labels?.[CLUSTER_TAG] !== runtime.cluster)
    .map(({ Name, NetworkSettings }) => ({
      name: Name.replace(/^\//, ""),
      address: NetworkSettings.Networks?.[network]?.IPAddress || undefined,
    }));
}

export const disconnecting = ({ program, cluster }: Runtime, { name }: Guest): string =>
  `\`${program} network disconnect ${networkName(cluster)} ${name}\``;

/** Podman's own advice here is a flag that deletes those containers. */
export async function refuseGuests(runtime: Runtime, known?: readonly { name: string }[]): Promise<void> {
  const findings = (await findGuests(runtime, known)).map(
    (guest): Finding => ({
      rule: "network-in-use",
      severity: "error",
      message: `the container ${guest.name} is on the network ${networkName(runtime.cluster)}, and is not the cluster's`,
      fix: `take it off that network with ${disconnecting(runtime, guest)}, and run the same command again`,
    }),
  );
  if (findings.length > 0) throw new SlipwayError(findings);
}
