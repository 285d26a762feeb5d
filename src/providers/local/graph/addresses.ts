import { type Cidr, nthAddress, prefixFor, size } from "../../../core/util/cidr.ts";

// In a cluster's subnet .1 is the host, .2 the API, .3 to .7 the control planes, .8 the load balancer and .9 the
// registry. Workers and forwarded ports start at .10. The last eighth is for other people's containers, and the eighth
// before it for Services of type LoadBalancer.
const FIRST_WORKER = 10;

export const apiAddress = (subnet: Cidr): string => nthAddress(subnet, 2);
export const balancerAddress = (subnet: Cidr): string => nthAddress(subnet, 8);
export const registryAddress = (subnet: Cidr): string => nthAddress(subnet, 9);

const addressesFrom = (subnet: Cidr, first: number, end: number) =>
  Array.from({ length: Math.max(0, end - first) }, (_, index) => nthAddress(subnet, first + index));

export const controlPlaneAddresses = (subnet: Cidr, count: number): string[] => addressesFrom(subnet, 3, 3 + count);

const shareOf = (subnet: Cidr) => Math.min(Math.max(size(subnet) / 8, 4), 128);

/** Where the runtime picks the address of a container that someone else puts on the network. */
export const guestRange = (subnet: Cidr): Cidr =>
  `${nthAddress(subnet, size(subnet) - shareOf(subnet))}/${prefixFor(shareOf(subnet))}`;

/** Highest first, since workers that have filled the rest of the subnet come from below. */
export function serviceAddresses(subnet: Cidr): string[] {
  const end = size(subnet) - shareOf(subnet);
  return addressesFrom(subnet, Math.max(end - shareOf(subnet), FIRST_WORKER), end).reverse();
}

/** How many workers the subnet has addresses for. */
export const mostWorkers = (subnet: Cidr): number => Math.max(0, size(subnet) - 1 - FIRST_WORKER);

/** The `count` lowest addresses that no container has. Undefined if there are not as many. */
export function workerAddresses(subnet: Cidr, taken: Iterable<string>, count: number): string[] | undefined {
  const used = new Set(taken);
  const free: string[] = [];
  for (let index = 0; index < mostWorkers(subnet) && free.length < count; index++) {
    const address = nthAddress(subnet, FIRST_WORKER + index);
    if (!used.has(address)) free.push(address);
  }
  return free.length === count ? free : undefined;
}
