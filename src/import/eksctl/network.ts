import type { Draft } from "../draft.ts";
import type { Setting } from "../setting.ts";

/** What a node group has to know of the cluster's network. */
export interface Placing {
  /** The ids of existing subnets, by the names that the file gives them. */
  subnetIds: Map<string, string>;
  /** Those of existing subnets that have a route to an internet gateway, and the others. */
  existing?: { public: string[]; private: string[] };
  sharedGroup: Setting;
}

function subnetsIn(side: Setting, ids: Placing["subnetIds"]) {
  return side.entries().map(([name, subnet]) => {
    const id = subnet.get("id").text();
    if (id) {
      ids.set(name, id);
      // They only repeat what the account knows.
      subnet.skip("az", "cidr");
    }
    // A subnet's key is its zone, or else any name.
    const zone = subnet.get("az").text() ?? (/^[a-z]+(-[a-z]+)+-\d|\$|\{\{/.test(name) ? name : undefined);
    return { id, zone, cidr: subnet.get("cidr") };
  });
}

export function networkOf(cluster: Setting): Placing & { network: Draft; api: Draft } {
  const [vpc, isolation] = [cluster.get("vpc"), cluster.get("privateCluster")];
  const isIsolated = isolation.get("enabled").flag();
  const subnetIds = new Map<string, string>();
  const sides = [subnetsIn(vpc.get("subnets.private"), subnetIds), subnetsIn(vpc.get("subnets.public"), subnetIds)];
  const [inside = [], outside = []] = sides.map((side) => side.flatMap(({ id }) => id ?? []));
  const isExisting = vpc.get("id").exists || subnetIds.size > 0;
  vpc.skipIf({ controlPlaneOnPrivateSubnets: true, hostnameType: "ip-name" });
  vpc.skipIf({ autoAllocateIPv6: false, manageSharedNodeSecurityGroupRules: [true, false] });
  cluster.skipIf({ "kubernetesNetworkConfig.ipFamily": "IPv4" });
  const serviceCidr = cluster.get("kubernetesNetworkConfig.serviceIPv4CIDR");

  const endpoints = vpc.get("clusterEndpoints");
  // The private endpoint is always on, since nodes use it.
  endpoints.get("privateAccess").flag();
  const isPublic = endpoints.get("publicAccess").flag() ?? !isIsolated;
  const allowed = vpc.get("publicAccessCIDRs");
  const isOpen = allowed.items().some((range) => range.peek() === "0.0.0.0/0");
  const api = { public: isPublic && undefined, allow: isPublic && !isOpen ? allowed : allowed.skip() };
  const placing = { api, subnetIds, sharedGroup: vpc.get("sharedNodeSecurityGroup") };

  if (isExisting) {
    // eksctl, too, makes none of these in a VPC that exists.
    vpc.skip("cidr", "nat");
    cluster.skip("availabilityZones");
    isolation.skipIf({ skipEndpointCreation: true });
    if (isIsolated && !isolation.get("skipEndpointCreation").flag()) {
      const message = "Slipway adds no endpoints to a VPC of your own, where eksctl does";
      isolation.note(message, "`slipway check` names the endpoints that the VPC lacks");
    }
    const existing = {
      // eksctl looks it up from the subnets, which takes an account.
      vpcId: vpc.get("id").exists ? vpc.get("id") : "$VPC_ID",
      subnetIds: [...inside, ...outside],
      controlPlaneSubnetIds: vpc.get("controlPlaneSubnetIDs"),
    };
    return { ...placing, existing: { public: outside, private: inside }, network: { serviceCidr, existing } };
  }

  isolation.skipIf({ skipEndpointCreation: false });
  for (const { cidr } of sides.flat()) {
    if (cidr.exists)
      cidr.differs(
        "Slipway divides the VPC's range into subnets itself",
        "to keep your layout, make the VPC yourself and name it in network.existing",
      );
  }
  const gateway = vpc.get("nat.gateway");
  const nat = gateway.choice({ Single: "single", HighlyAvailable: "perZone", Disable: "disabled" });
  if (nat === "disabled" && !isIsolated) {
    const message = "the VPC gets one NAT gateway, since without one Slipway's VPCs have no way to the internet at all";
    gateway.note(
      message,
      "for an isolated VPC with endpoints, write network: { nat: none } and make the pools private",
    );
  }
  const zones = [
    ...new Set([...cluster.get("availabilityZones").texts(), ...sides.flat().flatMap(({ zone }) => zone ?? [])]),
  ];
  const network = {
    cidr: vpc.get("cidr"),
    zones,
    serviceCidr,
    nat: isIsolated ? "none" : nat === "perZone" ? nat : undefined,
  };
  return { ...placing, network };
}
