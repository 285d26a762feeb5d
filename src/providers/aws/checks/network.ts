import { zonesOfPools } from "../../../core/checks/cloud.ts";
import { poolsOf, rule, withPaths } from "../../../core/checks/rule.ts";
import type { BuiltInAddon } from "../../../core/spec/spec.ts";
import { quote } from "../../../core/spec/words.ts";
import { prefixOf } from "../../../core/util/cidr.ts";
import type { AwsSpec } from "../spec.ts";
import { LARGEST_VPC } from "./limits.ts";

/** `pulls` tells whether an add-on's images come from a registry on the internet. */
export const addonReach = (pulls: (addon: BuiltInAddon) => boolean) =>
  rule(
    { "addon-needs-internet": "A built-in add-on needs a registry or a service that nodes without NAT cannot reach" },
    function* (spec: AwsSpec) {
      const arePublic =
        spec.target === "eks" && spec.pools.length > 0 && spec.pools.every(({ subnets }) => subnets === "public");
      for (const [{ kind, name }, path] of spec.network.nat === "none" && !arePublic
        ? withPaths(spec.addons, "addons")
        : []) {
        if (kind !== "builtIn" || !(pulls(name) || name === "external-dns")) continue;
        yield {
          rule: "addon-needs-internet",
          path,
          message: `without NAT, the add-on ${name} cannot reach ${pulls(name) ? "the registry of its images" : "Route 53"}`,
          fix: `${pulls(name) ? "install it as a chart of your own, with images from ECR" : "remove it"}, or use "nat: single"`,
          seeAlso: "network.nat",
        };
      }
    },
  );

const existingNetwork = rule(
  { "existing-subnet": "A subnet's id is not one of this cloud's" },
  function* (spec: AwsSpec) {
    for (const [id, path] of withPaths(spec.network.existing?.subnetIds ?? [], "network.existing.subnetIds")) {
      if (id.startsWith("subnet-")) continue;
      const message = `${quote(id)} is not the id of a subnet on AWS`;
      yield { rule: "existing-subnet", path, message, fix: 'use the id that "aws ec2 describe-subnets" prints' };
    }
  },
);

const nodeRange = rule(
  { "node-range-size": "`network.cidr` is too large for a VPC" },
  function* ({ network: { cidr } }: AwsSpec) {
    if (!cidr || prefixOf(cidr) >= LARGEST_VPC) return;
    const message = `a VPC is a /${LARGEST_VPC} at most, and ${cidr} is larger`;
    yield { rule: "node-range-size", path: "network.cidr", message, fix: `use a /${LARGEST_VPC} or a smaller range` };
  },
);

/** `oneZone` is the target's objection to a network in one zone. */
export const zoneCount = (oneZone?: string) =>
  rule(
    { "too-few-zones": "An eks cluster has one zone or one subnet, or the pools name more zones than the network has" },
    function* (spec: AwsSpec) {
      const { zones: wanted, existing } = spec.network;
      const count = existing?.subnetIds.length ?? (Array.isArray(wanted) ? wanted.length : wanted);
      const path = existing ? "network.existing.subnetIds" : "network.zones";
      const distinct = new Set(zonesOfPools(spec).map(([zone]) => zone)).size;
      const apart = existing?.controlPlaneSubnetIds;
      if (oneZone && (apart?.length ?? count) === 1) {
        const at = apart ? "network.existing.controlPlaneSubnetIds" : path;
        yield { rule: "too-few-zones", path: at, message: oneZone, fix: "add a second zone" };
      } else if (!Array.isArray(wanted) && distinct > (count ?? 0)) {
        const message = `the pools name ${distinct} zones, and the network reaches ${count}`;
        yield {
          rule: "too-few-zones",
          path,
          uses: ["pools[].zones[]"],
          message,
          fix: "add zones here, or name fewer in the pools",
        };
      }
    },
  );

const poolSubnets = rule(
  {
    "pool-subnets":
      "A pool names subnets without `network.existing`, or together with `zones`, or names one twice, or names one of the control plane's",
  },
  function* (spec: AwsSpec) {
    const { existing } = spec.network;
    const apart = existing?.controlPlaneSubnetIds ?? [];
    const finding = (path: string, message: string, fix: string) =>
      ({ rule: "pool-subnets", path, uses: ["network.existing"], message, fix }) as const;
    if (existing?.subnetIds.every((id) => apart.includes(id))) {
      yield finding(
        "network.existing.subnetIds",
        "these are all the control plane's, so none is left for nodes",
        "add others",
      );
    }
    for (const [{ subnets, zones }, at] of poolsOf(spec)) {
      if (!Array.isArray(subnets)) continue;
      if (!existing) {
        yield finding(
          `${at}.subnets`,
          "Slipway makes this network, so its subnets have no ids yet",
          "write private or public, or add network.existing",
        );
      } else if (zones)
        yield finding(`${at}.zones`, "the pool's subnets already say which zones it runs in", "remove it");
      for (const [index, [id, path]] of withPaths(subnets, `${at}.subnets`).entries()) {
        if (apart.includes(id))
          yield finding(path, `${id} is the control plane's, and gets no nodes`, "name another subnet");
        else if (subnets.indexOf(id) < index) yield finding(path, `${id} is named twice`, "remove one");
      }
    }
  },
);

const openings = rule(
  {
    "ingress-ports":
      "An entry of a pool's `ingress` lacks its port, has one that its protocol does not take, or a range that runs backwards",
  },
  function* (spec: AwsSpec) {
    const all = poolsOf(spec).flatMap(([{ ingress }, at]) => withPaths(ingress, `${at}.ingress`));
    for (const [{ protocol = "tcp", port, toPort }, at] of all) {
      const finding = { rule: "ingress-ports", uses: [`${at}.port`, `${at}.protocol`] } as const;
      if (protocol === "icmp" || protocol === "all") {
        const path = `${at}.${port ? "port" : "toPort"}`;
        if (port || toPort)
          yield { ...finding, path, message: `the protocol ${protocol} has no ports`, fix: "remove it" };
      } else if (!port) {
        yield { ...finding, path: at, message: `${at}.port is missing`, fix: 'add "port: 22"' };
      } else if (toPort && toPort < port) {
        yield {
          ...finding,
          path: `${at}.toPort`,
          message: `the range ends before its first port, ${port}`,
          fix: "swap the two",
        };
      }
    }
  },
);

export const NETWORK_RULES = { existingNetwork, nodeRange, openings, poolSubnets };
