import { type AccountFinding, coming, orLessSurge, type Room } from "../../../../core/checks/account.ts";
import { freeRange } from "../../../../core/spec/defaults.ts";
import { peakOf } from "../../../../core/surge/replacement.ts";
import { contains, overlaps, parseCidr, size } from "../../../../core/util/cidr.ts";
import { sum } from "../../../../core/util/collections.ts";
import { addressesOfAksNode, KEPT_IN_A_SUBNET, limits } from "../../aks/checks/limits.ts";
import type { AksSpec } from "../../aks/fields.ts";
import { nodeGroupOf, SUBNET_PATH as path, subnetOf } from "../../aks/graph/facts.ts";
import type { Azure } from "../../client/azure.ts";
import { unlessStatus } from "../../client/errors.ts";
import { cluster } from "../../kinds/cluster.ts";
import { regionName } from "../../kinds/fields.ts";
import {
  barriersOf,
  getSubnet,
  type Network,
  networkAround,
  type Route,
  rangesOf,
  rangesReachedFrom,
  routesOf,
  type Subnet,
} from "../../kinds/subnet.ts";
import { type AzureRule, growingPools } from "./rule.ts";

const AZURE_DNS = "168.63.129.16";

/** AKS refuses a range that a subnet has. Any other overlap only hides those addresses from the pods. */
function* clashes({ network }: AksSpec, around: Network): Iterable<AccountFinding> {
  const ranges = rangesReachedFrom(around);
  for (const field of ["serviceCidr", "podCidr"] as const) {
    const isClash = (range: string) => network[field] && overlaps(range, network[field]);
    const [taken, hidden] = [around.properties.subnets?.flatMap(rangesOf).find(isClash), ranges.find(isClash)];
    if (!hidden) continue;
    const free = freeRange([...ranges, network.serviceCidr, network.podCidr]) ?? "a free range";
    yield {
      path: `network.${field}`,
      message: taken
        ? `${network[field]} overlaps ${taken}, a subnet of the same network`
        : `${network[field]} overlaps ${hidden}, a range of the subnet's network or of one peered with it, which pods could not reach`,
      fix: `set network.${field} to ${free}`,
      ...(!taken && { severity: "warning" }),
    };
  }
}

/** Whatever is certain to keep nodes out. */
function* otherUses(subnet: Subnet, isNew: boolean): Iterable<AccountFinding> {
  const { delegations: [delegation] = [], applicationGatewayIPConfigurations: gateways = [] } = subnet.properties;
  const fix = "use a subnet of the cluster's own";
  if (delegation)
    yield {
      path,
      message: `the subnet is delegated to ${delegation.properties.serviceName}, so it takes no nodes`,
      fix,
    };
  if (gateways.length > 0)
    yield { path, message: "the subnet has an Application Gateway, so it takes nothing else", fix };
  const kept = limits.keptRanges.find((range) => rangesOf(subnet).some((own) => overlaps(own, range)));
  if (kept && isNew) yield { path, message: `the subnet overlaps ${kept}, which AKS keeps for itself`, fix };
}

/** Kubenet writes a route for each node, named after it, and deletes any other that lies in its pod range. */
function* sharedRoutes(spec: AksSpec, { properties }: Subnet, routes: Route[]): Iterable<AccountFinding> {
  const { podCidr } = spec.network;
  const table = properties.routeTable?.id ?? "";
  if (table.toLowerCase().includes(`/${nodeGroupOf(spec).toLowerCase()}/`)) return;
  const isMadeByAks = /\/aks-agentpool-\d+-routetable$/i.test(table);
  const isKubenet = spec.azure.networkPlugin === "kubenet";
  const inPodRange = routes.find(
    ({ properties: { addressPrefix } }) => podCidr && parseCidr(addressPrefix) && contains(podCidr, addressPrefix),
  );
  if (isKubenet && (isMadeByAks || routes.some(({ name }) => /^aks-.*-vmss/i.test(name)))) {
    yield {
      path,
      message: `the subnet's route table ${isMadeByAks ? "belongs to" : "has the routes of"} another kubenet cluster, and two can share neither a table nor a subnet`,
      fix: 'use another subnet with a table of its own, or "networkPlugin: overlay"',
      // A cluster that has gone may have left them.
      ...(!isMadeByAks && { severity: "warning" }),
    };
  } else if (inPodRange) {
    yield {
      severity: "warning",
      path: "network.podCidr",
      message: `the subnet's route ${inPodRange.name} leads to ${inPodRange.properties.addressPrefix}, inside ${podCidr}, so ${isKubenet ? "kubenet may delete it" : "pods could not reach that range"}`,
      fix: "set network.podCidr to a range that no route names",
    };
  }
}

function* ownDns({ access }: AksSpec, { properties }: Network): Iterable<AccountFinding> {
  const servers = properties.dhcpOptions?.dnsServers ?? [];
  if (access.api.public || servers.length === 0 || servers.includes(AZURE_DNS)) return;
  yield {
    severity: "warning",
    path,
    message: `the network asks its own DNS servers, ${servers.join(" and ")}, which may not resolve a private API's name, and then no node joins`,
    fix: `have them forward to ${AZURE_DNS}, and link the zone that AKS makes in the node resource group to their network`,
  };
}

type Pools = ReturnType<typeof growingPools>;

const freeIn = (subnet: Subnet) =>
  sum(rangesOf(subnet).map((range) => size(range) - KEPT_IN_A_SUBNET)) -
  (subnet.properties.ipConfigurations?.length ?? 0);

const peakIn = (spec: AksSpec, pools: Pools) =>
  sum(
    pools.map(({ roll, added, surge, props, old }) =>
      peakOf(roll ?? added + surge, addressesOfAksNode(spec, props), addressesOfAksNode(spec, old ?? props)),
    ),
  );

function* crowding(spec: AksSpec, subnet: Subnet, pools: Pools): Iterable<AccountFinding> {
  const [free, now] = [freeIn(subnet), peakIn(spec, pools)];
  const atMost = sum(
    pools.map(({ addedAtMost, roll, props }) => (addedAtMost - (roll?.oldSize ?? 0)) * addressesOfAksNode(spec, props)),
  );
  const fix = "use a larger subnet, or fewer nodes; with the overlay plugin a node takes one address";
  if (now > free)
    yield {
      path,
      message: `the subnet has ${free} free addresses, and the new nodes take ${now}`,
      fix: orLessSurge(
        fix,
        pools.map(({ roll }) => roll),
      ),
    };
  else if (atMost > free)
    yield {
      severity: "warning",
      path,
      message: `the subnet has ${free} free addresses, and the pools take ${atMost} at their max`,
      fix,
    };
}

function* misfits(spec: AksSpec, network: Network): Iterable<AccountFinding> {
  const region = regionName(network.location);
  if (region !== spec.region) {
    const message = `the subnet is in ${region}, and the cluster in ${spec.region}`;
    yield { path, message, fix: `write "region: ${region}", or use another subnet` };
  }
  yield* clashes(spec, network);
  yield* ownDns(spec, network);
}

/** The growing pools, by the subnet of the user's that they run in. Users can edit Slipway's own too, and doctor reports that. */
function bySubnet(spec: AksSpec, pools: Pools): [id: string, Pools][] {
  const idOf = ({ props }: Pools[number]) => props.vnetSubnetID;
  const ids = spec.network.existing ? [...new Set(pools.flatMap((each) => idOf(each) ?? []))] : [];
  return ids.map((id) => [id, pools.filter((each) => idOf(each) === id)]);
}

async function* obstacles(client: Azure, spec: AksSpec, subnet: Subnet, pools: Pools, isNew: boolean) {
  yield* crowding(spec, subnet, pools);
  yield* otherUses(subnet, isNew);
  for (const { what, fix, isCertain } of await barriersOf(client, subnet)) {
    const message = `nodes in this subnet ${isCertain ? "cannot" : "may not"} start: ${what}`;
    yield { path, message, fix, ...(!isCertain && { severity: "warning" as const }) };
  }
}

export const existingSubnet: AzureRule = {
  id: "azure-subnet",
  description:
    "The subnet is in another region, serves something else, overlaps the pod or Service range, is too full, or has no way out. A finding that is not certain is a warning",
  looksAt: "the subnet",
  needsLookUps: true,
  async rooms({ client, spec, diff }) {
    const ids = [spec.network.existing?.subnetIds[0], ...spec.pools.map(subnetOf)];
    const rooms = [...new Set(ids)].map(async (id): Promise<Room[]> => {
      const subnet = await getSubnet(client, id);
      if (!subnet) return [];
      const lack: Room["lack"] = (replacements) => {
        const pools = growingPools(diff, replacements).filter(({ props }) => props.vnetSubnetID === id);
        return peakIn(spec, pools) - freeIn(subnet);
      };
      return [{ what: "the range of the subnet", lack }];
    });
    return (await Promise.all(rooms)).flat();
  },
  async *check({ client, spec, diff, replacements }) {
    const isNew = coming(diff, cluster).length > 0;
    for (const [index, [id, pools]] of bySubnet(spec, growingPools(diff, replacements)).entries()) {
      const subnet = await getSubnet(client, id);
      if (!subnet) continue;
      const own = id === spec.network.existing?.subnetIds[0] ? path : pools[0]?.sources.vnetSubnetID;
      for await (const finding of obstacles(client, spec, subnet, pools, isNew)) yield { ...finding, path: own };
      if (!isNew || index > 0) continue;
      const network = await networkAround(client, subnet.id).catch(unlessStatus(403));
      if (network) yield* misfits(spec, network);
      yield* sharedRoutes(spec, subnet, await routesOf(client, subnet));
    }
  },
};
