import { type CloudPool, initialSize, type Pool, type Spec } from "../spec/spec.ts";

/** What a person decides on before a cluster is made, each in a few words. */
export type Outline = { topic: string; text: string }[];

const listed = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(", ");

function poolText(pool: Pool & Partial<CloudPool> & { subnets?: unknown }): string {
  const { min, max, machines, spot, zones, taints, subnets } = pool;
  const size = min === max ? `${min}` : `${initialSize(pool)} (${min} to ${max})`;
  return listed(
    `${size} ${machines ? `of ${machines.join(" or ")}` : max === 1 ? "node" : "nodes"}`,
    spot && "spot",
    zones && `in ${zones.join(" and ")}`,
    subnets === "public" && "with public addresses",
    taints.length > 0 && "tainted",
  );
}

const WAYS_OUT: Record<string, string | undefined> = {
  single: "one way out to the internet",
  perZone: "a NAT gateway in each zone",
  none: "no way out to the internet",
};

function networkText({ network }: Spec): string {
  const { cidr, zones, nat = "", podCidr, serviceCidr, cni } = network;
  const count = Array.isArray(zones) ? zones.length : zones;
  const isOwn = "existing" in network && network.existing !== undefined;
  return listed(
    isOwn ? "your own" : listed(cidr && `nodes in ${cidr}`, count !== undefined && `${count} zones`, WAYS_OUT[nat]),
    podCidr && `pods in ${podCidr}`,
    `Services in ${serviceCidr}`,
    cni === "none" && "your own pod network",
  );
}

function accessText({
  api,
  ssh,
  admins = [],
  users = [],
}: NonNullable<Spec["access"]> & Partial<Record<"admins" | "users", unknown[]>>) {
  const isOpen = api.allow.some((range) => range.endsWith("/0"));
  return listed(
    !api.public ? "private API" : `public API, open to ${isOpen ? "any address" : api.allow.join(" and ")}`,
    ssh && ssh.allow.length > 0 ? `SSH from ${ssh.allow.join(" and ")}` : "no SSH",
    admins.length > 0 && `administrators beside you: ${admins.length}`,
    users.length > 0 && `other users: ${users.length}`,
  );
}

export function outlineOf(spec: Spec): Outline {
  const { version, controlPlane, protect, pools, access, addons } = spec;
  const count = controlPlane?.count;
  const cluster = listed(
    version ? `Kubernetes ${version}` : "the default version of Kubernetes",
    count === undefined ? "a managed control plane" : `${count} control ${count === 1 ? "plane" : "planes"}`,
    protect && "protected",
  );
  return [
    { topic: "Cluster", text: cluster },
    ...pools.map((pool) => ({ topic: `Pool ${pool.name}`, text: poolText(pool) })),
    { topic: "Network", text: networkText(spec) },
    ...(access ? [{ topic: "Access", text: accessText(access) }] : []),
    ...(addons.length > 0 ? [{ topic: "Add-ons", text: listed(...addons.map(({ name }) => name)) }] : []),
  ];
}
