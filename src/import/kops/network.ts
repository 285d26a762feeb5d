import type { Draft } from "../draft.ts";
import { OWN_LAYOUT, USUAL_RANGE } from "../machines.ts";
import { agreed, type Setting } from "../setting.ts";
import { placeholderFor } from "../variables.ts";
import { serviceRangeOf } from "./node-local-dns.ts";

export interface Subnet {
  zone?: string;
  id?: string;
  isPublic: boolean;
}

export const NO_BASTION = [
  "the cluster has no bastion, and Slipway needs none",
  "reach nodes through Session Manager",
] as const;

/** A group's own. Rules elsewhere, as of a database, name the one that took the place of kOps's, so nodes keep it. */
export function securityGroupsIn(spec: Setting): Setting[] {
  const override = spec.get("securityGroupOverride").unless();
  const message = "machines get this security group beside the cluster's own, and Slipway adds no rule to it";
  override?.note(message, "once the old cluster is gone, delete the rules that kOps put there", true);
  return [...(override ? [override] : []), ...spec.get("additionalSecurityGroups").items()];
}

/** Those that do no more than Slipway's own plugin does, with its NetworkPolicy. */
const PLUGINS = [
  "kubenet",
  "flannel",
  "canal",
  "calico",
  "cilium",
  "weave",
  "kopeio",
  "kuberouter",
  "kubeRouter",
  "kindnet",
];

function pluginOf(networking: Setting): string | undefined {
  for (const [name, plugin] of networking.entries()) {
    if (name === "cni" || name === "external") return plugin.as("none")?.value;
    if (!PLUGINS.includes(name) && !/^amazonvpc$/i.test(name)) continue;
    const message = `the pod network is Flannel, with NetworkPolicy enforced, instead of kOps's ${name}`;
    const fix = `to keep ${name}, list its chart under addons and set network.cni to none`;
    const encryption = plugin.either("wireguardEnabled", "enableEncryption");
    if (encryption.flag()) encryption.lose(fix, "Flannel does not encrypt");
    plugin.differs(message, fix);
  }
  return undefined;
}

/** A zone's name starts with its region's. */
const REGION = /^[a-z]+(-[a-z]+)+-\d+/;

function subnetsOf(listed: Setting[], isExisting: boolean): Map<string, Subnet> {
  const subnets = new Map<string, Subnet>();
  for (const subnet of listed) {
    const [name = "", type = "Public"] = [subnet.get("name").text(), subnet.get("type").text()];
    const given = subnet.either("id", "providerID").text();
    // kOps would make it in a VPC of the user's, which Slipway never changes.
    const id = given ?? (isExisting ? placeholderFor("subnet", name) : undefined);
    // Before v1alpha2, a subnet was named after its zone.
    const zone = subnet.get("zone").text() ?? (REGION.test(name) ? name : placeholderFor("zone", name));
    subnets.set(name, { zone, id, isPublic: /^(Public|Utility)$/.test(type) });
    if (isExisting) subnet.skip("cidr", "egress");
    else subnet.get("cidr").differs(...OWN_LAYOUT);
  }
  return subnets;
}

function podRangeOf(spec: Setting): Setting | undefined {
  const ranges = ["podCIDR", "networking.podCIDR", "kubeControllerManager.clusterCIDR", "kubeProxy.clusterCIDR"];
  const first = agreed(
    ranges.map((key) => spec.get(key)),
    "network.podCidr",
  );
  first?.text();
  // With that plugin it is the VPC's range, from which Flannel's pods take no addresses.
  return spec.get("networking.amazonvpc").form ? undefined : first;
}

export function networkOf(spec: Setting): { region: string; network: Draft; subnets: Map<string, Subnet> } {
  const inEither = (key: string) => spec.either(key, `networking.${key}`);
  const vpc = inEither("networkID");
  const listed = [...inEither("subnets").items(), ...spec.get("zones").items()];
  const isExisting = vpc.exists || listed.some((subnet) => subnet.either("id", "providerID").exists);
  const subnets = subnetsOf(listed, isExisting);
  const topology = inEither("topology");
  topology.skip("masters", "nodes");
  topology.get("bastion").differs(...NO_BASTION);
  const all = [...subnets.values()];
  const zones = [...new Set(all.flatMap(({ zone }) => zone ?? []))];
  const region = REGION.exec(zones[0] ?? "")?.[0] ?? placeholderFor("AWS_REGION");
  // Slipway masquerades what leaves the pod range, which is what this range is for. One of IPv6 asks for more.
  const inner = inEither("nonMasqueradeCIDR").unless("100.64.0.0/10");
  if (!inner?.peek()?.includes("::")) {
    const message = "the ranges of pods and Services are not cut from this one";
    inner?.differs(message, "if the defaults overlap a network of yours, set network.podCidr and network.serviceCidr");
  }
  const shared = {
    podCidr: podRangeOf(spec),
    serviceCidr: serviceRangeOf(spec),
    cni: pluginOf(spec.get("networking")),
  };
  if (isExisting) {
    // They only repeat what the account knows, and Slipway tags no subnet of the user's.
    for (const key of ["networkCIDR", "additionalNetworkCIDRs", "DisableSubnetTags"]) inEither(key).skip();
    const vpcId = vpc.unless() ?? placeholderFor("VPC_ID");
    return { region, subnets, network: { ...shared, existing: { vpcId, subnetIds: all.map(({ id }) => id) } } };
  }
  const hasPrivate = all.some(({ isPublic }) => !isPublic);
  if (!hasPrivate) {
    const message = "control planes are in private subnets, so the VPC gets those and a NAT gateway, at its cost";
    inEither("subnets").note(message, "`slipway plan` estimates the bill");
  }
  // kOps gives each zone that has private nodes a gateway.
  const nat = zones.length > 1 && hasPrivate ? "perZone" : undefined;
  return { region, subnets, network: { cidr: inEither("networkCIDR").unless(USUAL_RANGE), zones, nat, ...shared } };
}
