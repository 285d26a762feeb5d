import { declare } from "../../../../core/engine/kind.ts";
import { type Input, type Resource, ref } from "../../../../core/engine/resource.ts";
import { fit } from "../../../../core/util/names.ts";
import { NODE_SUBNET, RULE_PREFIX, type SecurityRule, securityGroup, virtualNetwork } from "../../kinds/network.ts";
import type { AksSpec } from "../fields.ts";
import type { Facts } from "./facts.ts";
import { networkLabel } from "./grants.ts";

export interface Network {
  resources: Resource[];
  /** Absent where AKS made the network. */
  subnetId?: Input<string>;
  /** Where the cluster's identity needs its role, by the end of the assignment's name. */
  scopes: [label: string, id: Input<string>][];
}

export const LEFT_TO_AKS = "left-to-aks";

/** All but 22 and 3389. Microsoft's standard landing zone denies a rule that opens either to everyone. */
const SERVICE_PORTS = ["0-21", "23-3388", "3390-65535"];

/** The numbers are high, so that rules which users add come first. */
function rules(
  cidr: string,
  podCidr: string | undefined,
  sshFrom: string[],
  keepsAllPortsOpen?: boolean,
): SecurityRule[] {
  const inbound = (name: string, priority: number, properties: Partial<SecurityRule["properties"]>): SecurityRule => ({
    name: RULE_PREFIX + name,
    properties: {
      priority,
      direction: "Inbound",
      access: "Allow",
      protocol: "Tcp",
      sourcePortRange: "*",
      ...properties,
    },
  });
  const ssh = { destinationPortRange: "22", destinationAddressPrefix: cidr };
  const anything = { protocol: "*", destinationAddressPrefix: "*" };
  const ownRanges = podCidr ? [cidr, podCidr] : [cidr];
  return [
    ...(sshFrom.length > 0 ? [inbound("ssh", 4000, { ...ssh, sourceAddressPrefixes: [...new Set(sshFrom)] })] : []),
    inbound("no-ssh", 4010, { ...ssh, access: "Deny", sourceAddressPrefix: "*" }),
    ...(keepsAllPortsOpen
      ? []
      : [
          inbound("within-cluster", 4015, { ...anything, sourceAddressPrefixes: ownRanges, destinationPortRange: "*" }),
        ]),
    // AKS keeps a second group on the nodes' interfaces, which it opens Service by Service. Traffic has to pass both.
    inbound(LEFT_TO_AKS, 4020, {
      ...anything,
      sourceAddressPrefix: "*",
      ...(keepsAllPortsOpen ? { destinationPortRange: "*" } : { destinationPortRanges: SERVICE_PORTS }),
    }),
  ];
}

export function networkOf(spec: AksSpec, facts: Facts, after: Resource[]): Network {
  const { name, region: location, tags, network, access, azure } = spec;
  if (facts.kept?.adopted?.inAksNetwork) return { resources: [], scopes: [] };
  if (network.existing) {
    const scopes = facts.networkScopes.map((id): [string, string] => [networkLabel(spec, id), id]);
    return { resources: [], subnetId: network.existing.subnetIds[0] ?? "", scopes };
  }
  const guard = declare(
    securityGroup,
    `${name}-nodes`,
    {
      location,
      tags,
      securityRules: rules(network.cidr, network.podCidr, access.ssh?.allow ?? [], facts.keepsAllPortsOpen),
    },
    { after, sources: { location: "region", tags: "tags", securityRules: "access.ssh" } },
  );
  const subnet = { addressPrefix: network.cidr, networkSecurityGroup: { id: ref(guard, "id") } };
  const vnet = declare(
    virtualNetwork,
    // With the overlay plugin it becomes the value of a node label.
    facts.networkName ?? fit(`${name}-network`, 63),
    {
      location,
      tags,
      "addressSpace.addressPrefixes": [network.cidr],
      subnets: [{ name: NODE_SUBNET, properties: subnet }],
    },
    { sources: { location: "region", tags: "tags", "addressSpace.addressPrefixes": "network.cidr" } },
  );
  const scopes: Network["scopes"] = [["network", ref(vnet, "id")]];
  // To attach its route table, kubenet writes the subnet, and with it the link to this group.
  if (azure.networkPlugin === "kubenet") scopes.push(["security-group", ref(guard, "id")]);
  return { resources: [guard, vnet], subnetId: ref(vnet, "subnetId"), scopes };
}
