import { initialSize } from "../../../core/spec/spec.ts";
import type { Choice, NetworkFacts, PoolFacts } from "../graph/facts.ts";
import type { AwsSpec } from "../spec.ts";

// The facts of a new cluster where the account cannot be asked. An offline plan and an export differ only in `Answers`.

export interface Layout {
  network: NetworkFacts;
  zones: string[];
  /** Where the control plane of this index lies, on a target that has its own. */
  member(index: number): { zone: string; subnetId?: string };
}

/** What stands in for the account: guesses in an offline plan, and look-ups and parameters in an export. */
export interface Answers<Machines> {
  publicKey?: string;
  /** These get VPC endpoints too, where there is no NAT. */
  moreServices?: string[];
  zones(count: number): string[];
  endpointService(short: string): string;
  existing(network: NonNullable<AwsSpec["network"]["existing"]>): Layout;
  choose(machines: Machines): Omit<Choice, "zones">;
}

function layoutOf({ network }: AwsSpec, services: string[], answers: Answers<never>): Layout {
  if (network.existing) return answers.existing(network.existing);
  const zones = Array.isArray(network.zones) ? network.zones : answers.zones(network.zones);
  const needed = network.nat === "none" ? [...services, ...(answers.moreServices ?? [])] : [];
  const endpoints = needed.map((short) => [short, { service: answers.endpointService(short), zones }]);
  return {
    network: { zones, endpoints: Object.fromEntries(endpoints) },
    zones,
    member: (index) => ({ zone: zones[index % zones.length] as string }),
  };
}

/** Those that both targets have. `services` get endpoints where there is no NAT. */
export function presumedFacts<S extends AwsSpec>(spec: S, services: string[], answers: Answers<S["pools"][number]>) {
  const layout = layoutOf(spec, services, answers);
  const pools = spec.pools.map((pool): [string, PoolFacts] => {
    const { name, min, max, desired, zones = layout.zones } = pool;
    const sizes = { min, max, desired, initialSize: initialSize(pool) };
    return [name, { choice: { ...answers.choose(pool), zones }, sizes }];
  });
  return { ...layout, publicKey: answers.publicKey, pools: new Map(pools) };
}

/** An offline plan shows kinds and names. Of these guesses, only the zones and the key have a bearing on them. */
export const guesses = ({ region, access }: AwsSpec): Answers<{ image?: string }> => ({
  publicKey: access.ssh?.publicKey,
  zones: (count) => [..."abcdef"].slice(0, count).map((letter) => region + letter),
  endpointService: (short) => short,
  existing({ vpcId, subnetIds, controlPlaneSubnetIds }) {
    const unplaced = (id: string) => ({ id, zone: "" });
    const subnets = subnetIds.filter((id) => !controlPlaneSubnetIds?.includes(id)).map(unplaced);
    const controlPlaneSubnets = controlPlaneSubnetIds?.map(unplaced);
    const existing = { vpcId, cidrs: [], subnets, publicSubnets: subnets, controlPlaneSubnets };
    return { network: { existing }, zones: [], member: () => ({ zone: "" }) };
  },
  choose: ({ image }) => ({ image, rootDevice: "", podAddresses: 0 }),
});
