import type { Draft } from "../draft.ts";
import type { Setting } from "../setting.ts";

export interface Subnet {
  zone?: string;
  id?: string;
  isPublic: boolean;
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
    const message = `the pod network is Flannel, with NetworkPolicy enforced, instead of ${name}`;
    plugin.differs(message, `to keep ${name}, list its chart under addons and set network.cni to none`);
  }
  return undefined;
}

export function networkOf(spec: Setting): { region?: string; network: Draft; subnets: Map<string, Subnet> } {
  const inEither = (key: string) => spec.either(key, `networking.${key}`);
  const vpc = inEither("networkID");
  const subnets = new Map<string, Subnet>();
  for (const subnet of [...inEither("subnets").items(), ...spec.get("zones").items()]) {
    const name = subnet.get("name").text() ?? "";
    const id = subnet.either("id", "providerID").text();
    const type = subnet.get("type").text() ?? "Public";
    subnets.set(name, { zone: subnet.get("zone").text() ?? name, id, isPublic: /^(Public|Utility)$/.test(type) });
    if (id) subnet.skip("cidr", "egress");
    else if (vpc.exists) subnet.skip("cidr");
    else {
      const fix = "to keep your layout, make the VPC yourself and name it in network.existing";
      subnet.get("cidr").differs("Slipway divides the VPC's range into subnets itself", fix);
    }
  }
  const topology = inEither("topology");
  topology.skip("masters", "nodes", "bastion");
  const all = [...subnets.values()];
  const zones = [...new Set(all.flatMap(({ zone }) => zone ?? []))];
  const range = inEither("networkCIDR");
  // Slipway masquerades what leaves the pod range, which is what this range is for.
  inEither("nonMasqueradeCIDR").skip();
  const shared = {
    podCidr: spec.either("podCIDR", "networking.podCIDR"),
    serviceCidr: inEither("serviceClusterIPRange"),
    cni: pluginOf(spec.get("networking")),
  };
  const own = {
    cidr: range,
    zones,
    // kOps gives each zone that has private nodes a gateway.
    nat: zones.length > 1 && all.some(({ isPublic }) => !isPublic) ? "perZone" : undefined,
  };
  const existing = { vpcId: vpc, subnetIds: all.flatMap(({ id }) => id ?? []) };
  if (vpc.exists) range.skip();
  const region = /^[a-z]+(-[a-z]+)+-\d+/.exec(zones[0] ?? "")?.[0];
  return { region, subnets, network: vpc.exists ? { ...shared, existing } : { ...own, ...shared } };
}
