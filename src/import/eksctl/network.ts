import type { Draft } from "../draft.ts";
import { OWN_LAYOUT, USUAL_RANGE } from "../machines.ts";
import type { Setting } from "../setting.ts";
import { placeholderFor } from "../variables.ts";

/** What a node group has to know of the cluster's network. */
export interface Placing {
  /** The ids of existing subnets, by the names that the file gives them. */
  subnetIds: Map<string, string>;
  /** Those of the private ones. Absent if Slipway makes the VPC. */
  privateIds?: string[];
  sharedGroup: Setting;
}

/** eksctl looks up a subnet without an id by its zone or range, which takes an account. */
function idsIn(side: Setting, kind: string, ids: Placing["subnetIds"]): string[] {
  return side.entries().map(([name, subnet]) => {
    subnet.skip("az", "cidr");
    const id = subnet.get("id").text() ?? placeholderFor("subnet", kind, name);
    ids.set(name, id);
    return id;
  });
}

function zoneOf([name, subnet]: [string, Setting]): string[] {
  subnet.get("cidr").differs(...OWN_LAYOUT);
  if (!subnet.exists) subnet.skip();
  // A subnet's key is its zone, or else any name.
  const zone = subnet.get("az").text() ?? (/^[a-z]+(-[a-z]+)+-\d|\$|\{\{/.test(name) ? name : undefined);
  return zone ? [zone] : [];
}

export function networkOf(cluster: Setting): Placing & { network: Draft; api: Draft } {
  const [vpc, isolation] = [cluster.get("vpc"), cluster.get("privateCluster")];
  const isIsolated = isolation.get("enabled").flag();
  const subnetIds = new Map<string, string>();
  const subnets = ["private", "public"].flatMap((kind) => vpc.get(`subnets.${kind}`).entries());
  const isExisting = vpc.get("id").exists || subnets.some(([, subnet]) => subnet.has("id"));
  vpc.skipIf({ controlPlaneOnPrivateSubnets: [true, false], hostnameType: "ip-name" });
  vpc.skipIf({ autoAllocateIPv6: false, manageSharedNodeSecurityGroupRules: [true, false] });
  cluster.skipIf({ "kubernetesNetworkConfig.ipFamily": "IPv4" });
  const serviceCidr = cluster.get("kubernetesNetworkConfig.serviceIPv4CIDR");

  const endpoints = vpc.get("clusterEndpoints");
  // The private endpoint is always on, since nodes use it.
  endpoints.get("privateAccess").flag();
  const access = endpoints.get("publicAccess");
  const isPublic = access.flag() ?? (access.exists || !isIsolated);
  const allowed = vpc.get("publicAccessCIDRs");
  const isOpen = allowed.items().some((range) => range.peek() === "0.0.0.0/0");
  // A variable in its place becomes a line to edit, so that the API does not turn public unasked.
  const undecided = access.isUnread ? access : undefined;
  const api = { public: isPublic && undecided, allow: isPublic && !isOpen ? allowed : allowed.skip() };
  const placing = { api, subnetIds, sharedGroup: vpc.get("sharedNodeSecurityGroup") };

  if (isExisting) {
    // eksctl, too, makes none of these in a VPC that exists.
    vpc.skip("cidr", "extraCIDRs", "nat.gateway");
    cluster.skip("availabilityZones");
    isolation.skipIf({ skipEndpointCreation: true });
    if (isIsolated && !isolation.get("skipEndpointCreation").flag()) {
      const message = "Slipway adds no endpoints to a VPC of your own, where eksctl does";
      isolation.note(message, "`slipway check` names the endpoints that the VPC lacks");
    }
    const [inside = [], outside = []] = ["private", "public"].map((kind) =>
      idsIn(vpc.get(`subnets.${kind}`), kind, subnetIds),
    );
    const existing = {
      // eksctl looks it up from the subnets.
      vpcId: vpc.get("id").unless() ?? placeholderFor("VPC_ID"),
      subnetIds: subnets.length > 0 ? [...inside, ...outside] : [placeholderFor("SUBNET_IDS")],
      controlPlaneSubnetIds: vpc.get("controlPlaneSubnetIDs"),
    };
    return { ...placing, privateIds: inside, network: { serviceCidr, existing } };
  }

  isolation.skipIf({ skipEndpointCreation: false });
  const gateway = vpc.get("nat.gateway");
  const nat = gateway.choice({ Single: "single", HighlyAvailable: "perZone", Disable: "disabled" });
  if (nat === "disabled" && !isIsolated) {
    const message = "the VPC gets one NAT gateway, since without one Slipway's VPCs have no way to the internet at all";
    gateway.differs(
      message,
      "for an isolated VPC with endpoints, write network: { nat: none } and make the pools private",
    );
  }
  const zones = [...new Set([...cluster.get("availabilityZones").texts(), ...subnets.flatMap(zoneOf)])];
  const network = {
    cidr: vpc.get("cidr").unless(USUAL_RANGE),
    zones,
    serviceCidr,
    nat: isIsolated ? "none" : nat === "perZone" ? nat : undefined,
  };
  return { ...placing, network };
}
