import { atCreation, DISRUPTS_IF_REMOVED, type Found, type Kind } from "../../../core/engine/kind.ts";
import { FREE } from "../../../core/plan/meters.ts";
import { type Cidr, nthAddress } from "../../../core/util/cidr.ts";
import { guestRange } from "../graph/addresses.ts";
import { refuseGuests } from "../runtime/guests.ts";
import {
  createObject,
  findObjects,
  idOf,
  inspect,
  labelArguments,
  namesOf,
  type ObjectKind,
  removeObject,
  retrySeconds,
} from "../runtime/objects.ts";
import type { Labels, Runtime } from "../runtime/runtime.ts";
import { LABELS } from "./volume.ts";

interface Props {
  subnet: Cidr;
  isolated: boolean;
  labels: Labels;
}

type Outputs = { name: string; id: string };

/** Podman's description, or Docker's. */
type Description =
  | { name: string; id: string; labels?: Labels; subnets?: { subnet: Cidr }[] }
  | { Name: string; Id: string; Labels: Labels | null; IPAM: { Config: { Subnet: Cidr }[] | null } };

function read(it: Description) {
  if ("name" in it) return { ...it, subnets: (it.subnets ?? []).map(({ subnet }) => subnet) };
  return {
    name: it.Name,
    id: it.Id,
    labels: it.Labels ?? {},
    subnets: (it.IPAM.Config ?? []).map(({ Subnet }) => Subnet),
  };
}

const object: ObjectKind<Description> = {
  type: "network",
  name: "container.network",
  labelsOf: (it) => read(it).labels,
};

function found(description: Description): Found<Props, Outputs> {
  const { name, id, labels, subnets } = read(description);
  return { name, id: idOf("network", name), props: { subnet: subnets[0], labels }, outputs: { name, id } };
}

/** The host's own address on a cluster's network. */
export const gatewayOf = (subnet: Cidr): string => nthAddress(subnet, 1);

const MTU = "com.docker.network.driver.mtu";

/** Docker gives the MTU of its settings only to its default network. Behind a VPN, larger packets get lost. */
async function mtuFlags({ run }: Runtime): Promise<string[]> {
  const mtu = await run(["network", "inspect", "--format", `{{index .Options "${MTU}"}}`, "bridge"]).catch(() => "");
  return /^\d+$/.test(mtu) ? ["--opt", `${MTU}=${mtu}`] : [];
}

async function runtimeFlags(runtime: Runtime, isolated: boolean): Promise<string[]> {
  if (runtime.program === "podman") return ["--disable-dns", ...(isolated ? ["--internal"] : [])];
  // Docker's --internal also drops what pods send between nodes. Nodes without a default route are as isolated.
  const masquerade = isolated ? ["--opt", "com.docker.network.bridge.enable_ip_masquerade=false"] : [];
  return [...masquerade, ...(await mtuFlags(runtime))];
}

export const network: Kind<Runtime, Props, Outputs> = {
  name: object.name,
  seconds: 0.1,
  fields: { subnet: "refuse", isolated: atCreation("a cluster stays as it was made"), labels: LABELS },
  usage: FREE,
  risks: DISRUPTS_IF_REMOVED,
  find: async (runtime) => (await findObjects(runtime, object)).map(found),
  async create(runtime, name, { subnet, isolated, labels }) {
    const flags = [
      "--subnet",
      subnet,
      "--gateway",
      gatewayOf(subnet),
      "--ip-range",
      guestRange(subnet),
      ...(await runtimeFlags(runtime, isolated)),
    ];
    const args = ["network", "create", ...flags, ...labelArguments(runtime, object.name, name, labels), name];
    return found(await createObject(runtime, object, name, args));
  },
  delete: (runtime, { name }) =>
    removeObject(runtime, "network", name).catch(async (error) => {
      await refuseGuests(runtime);
      throw error;
    }),
  retrySeconds,
};

/** The ranges of all the runtime's networks, whoever made them. */
export async function runtimeSubnets(runtime: Runtime): Promise<string[]> {
  const all = await inspect<Description>(runtime, "network", await namesOf(runtime, "network"));
  return all.flatMap((description) => read(description).subnets);
}
