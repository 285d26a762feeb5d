import { type CloudPool, initialSize, type Pool, type Spec } from "../spec/spec.ts";

/** What a person decides on before a cluster is made, each in a few words. */
export type Outline = { topic: string; text: string }[];

const listed = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(", ");

function poolText(pool: Pool & Partial<CloudPool> & { subnets?: unknown; os?: string }): string {
  const { min, max, machines, spot, zones, taints, subnets, os } = pool;
  const size = min === max ? `${min}` : `${initialSize(pool)} (${min} to ${max})`;
  return listed(
    `${size} ${machines ? `of ${machines.join(" or ")}` : max === 1 ? "node" : "nodes"}`,
    os === "windows" && "Windows",
    spot && "spot",
    zones && `in ${zones.join(" and ")}`,
    subnets === "public" && "with public addresses",
    taints.length > 0 && "tainted",
  );
}

function outboundText({ network: { nat, zones }, artifacts }: Spec): string {
  if (nat === "none" || artifacts?.source === "packages") return "no internet access";
  if (zones === undefined) return "outbound internet access";
  return nat === "perZone" ? "a NAT gateway in each zone" : "one NAT gateway";
}

function networkText(spec: Spec): string {
  const { network } = spec;
  const { cidr, zones, podCidr, serviceCidr, cni } = network;
  const count = Array.isArray(zones) ? zones.length : zones;
  const isOwn = "existing" in network && network.existing !== undefined;
  const made = listed(
    cidr && `nodes in ${cidr}`,
    count !== undefined && `${count} ${count === 1 ? "zone" : "zones"}`,
    outboundText(spec),
  );
  return listed(
    isOwn ? "your own" : made,
    "tenancy" in network && network.tenancy === "dedicated" && "dedicated tenancy",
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
    !api.public && api.allow.length === 0
      ? "private API"
      : `${api.public ? "public" : "private"} API, open to ${isOpen ? "any address" : api.allow.join(" and ")}`,
    ssh && ssh.allow.length > 0 ? `SSH from ${ssh.allow.join(" and ")}` : "no SSH",
    admins.length > 0 && `administrators beside you: ${admins.length}`,
    users.length > 0 && `other users: ${users.length}`,
  );
}

/** `version` is the one that the target chose, where the file leaves it open. */
export function outlineOf(spec: Spec, version = spec.version): Outline {
  const { controlPlane, protect, pools, access, addons } = spec;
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
