import { keysOf } from "../../../core/catalog/table.ts";
import type { CloudLimits, Fault, Need, Quota, TagFault } from "../../../core/checks/limits.ts";
import { mostNodes, poolsOf } from "../../../core/checks/rule.ts";
import type { DoctorFacts } from "../../../core/doctor/diagnosis.ts";
import { hasAddon } from "../../../core/spec/spec.ts";
import { listOf, nearest } from "../../../core/spec/words.ts";
import { type Cidr, prefixOf, size } from "../../../core/util/cidr.ts";
import { sum } from "../../../core/util/collections.ts";
import { AWS_REGIONS, awsZonesOf, EC2_MACHINES, ec2Machine } from "../catalog/index.ts";
import type { AwsPool } from "../fields.ts";
import { subnetRanges } from "../graph/subnet-ranges.ts";
import type { AwsSpec } from "../spec.ts";

const KEPT_IN_A_SUBNET = 5;
export const LARGEST_VPC = 16;
export const MOST_TAGS = 50;

/** Tags reach IAM roles, whose rules are the strictest. */
const NOT_IN_IAM: TagFault = [
  /[^\p{L}\p{Z}\p{N}_.:/=+@-]/u,
  "has a character that IAM refuses",
  "use only letters, digits, spaces and _ . : / = + - @",
];
const KEPT_PREFIX: TagFault = [/^aws:/i, 'starts with "aws:", which AWS keeps for itself', "use another prefix"];

const KEY_FAULTS: TagFault[] = [
  KEPT_PREFIX,
  [/^kubernetes\.io\/cluster\//, "says which cluster a resource belongs to, which Slipway does itself", "remove it"],
  [/^.{129}/su, "is too long for AWS", "use at most 128 characters"],
  NOT_IN_IAM,
];

const NOT_FOR_STORAGE: TagFault = [
  /^(?:kubernetes\.io|ebs\.csi\.aws\.com\/|CSIVolume(?:Snapshot)?Name$)/,
  "is one that the storage add-on's driver keeps for itself, and would not start with",
  "use another key",
];

/** A slip in the size is looked for in its own family, where fewer names are equally near. */
function machineMeant(name: string): string | undefined {
  const [family, size = ""] = name.toLowerCase().split(".");
  const sizes = keysOf(EC2_MACHINES).flatMap((known) =>
    known.startsWith(`${family}.`) ? known.split(".").slice(1) : [],
  );
  const meant = nearest(size, sizes);
  return meant && `${family}.${meant}`;
}

function zoneFault(zone: string, region: string): Fault | undefined {
  const known = awsZonesOf(region);
  const fix = `use ${known ? listOf(known, "or") : `the region and a letter, as in ${region}a`}`;
  if (!zone.startsWith(region) || !/^[a-z]$/.test(zone.slice(region.length))) {
    const what = /-az\d+$/.test(zone) ? "a zone's id, not its name" : `not an availability zone of ${region}`;
    return { message: `${zone} is ${what}`, fix };
  }
  // Accounts see different letters for a region's first zones.
  if (!known || known.includes(zone) || zone.endsWith("c")) return undefined;
  return { severity: "warning", message: `most accounts have no zone ${zone}`, fix };
}

/** The cluster's own, and that of the pool or the control planes. */
const GROUPS_OF_OURS = 2;

export function groupQuota({ securityGroups }: Pick<AwsPool, "securityGroups">, at: string): Quota {
  const count = new Set(securityGroups).size + GROUPS_OF_OURS;
  const of = `security groups on a node, with Slipway's ${GROUPS_OF_OURS}`;
  return { path: `${at}.securityGroups`, count, of, quota: 5, most: 16 };
}

export function* poolQuotas({ access: { ssh } }: AwsSpec, pool: AwsPool, at: string): Iterable<Quota> {
  yield groupQuota(pool, at);
  const openings = [...pool.ingress, { port: 22, from: ssh?.allow ?? [] }];
  const rules = new Set(
    openings.flatMap(({ from, ...ports }) => from.map((source) => `${Object.values(ports)} ${source}`)),
  ).size;
  const path = pool.ingress.length > 0 ? `${at}.ingress` : "access.ssh.allow";
  yield { path, count: rules, of: `rules in the security group of ${pool.name}`, quota: 60, most: 1000 };
}

/** `podsOf` is given where pods take addresses of the VPC. */
export function addressNeeds<S extends AwsSpec>(
  spec: S,
  cidr: Cidr,
  podsOf?: (pool: S["pools"][number]) => number,
): Need[] {
  // Another rule refuses such a range.
  if (prefixOf(cidr) < LARGEST_VPC) return [];
  const { zones: wanted = 0 } = spec.network;
  const zones = Array.isArray(wanted) ? wanted.length : wanted;
  const forSubnets = `a public and a private /28 subnet in each of ${zones} zones`;
  if (size(cidr) < zones * 32) return [{ room: size(cidr), needs: zones * 32, forWhat: forSubnets, vital: true }];

  const ranges = subnetRanges(cidr, zones);
  const inAZone = (side: keyof typeof ranges) => size(ranges[side][0] as Cidr) - KEPT_IN_A_SUBNET;
  // Pools that name their zones have only those subnets.
  const narrowed = spec.pools.filter((pool) => pool.zones && pool.zones.length < zones);
  const outside = spec.pools.filter(({ subnets }) => subnets === "public");
  const inside = spec.pools.filter((pool) => !outside.includes(pool));
  const groups = [
    { pools: inside, zones, nodes: mostNodes({ ...spec, pools: inside }), whose: "" },
    { pools: outside, zones, nodes: sum(outside.map(({ max }) => max)), whose: " in the public subnets" },
    ...narrowed.map((pool) => ({
      pools: [pool],
      zones: pool.zones?.length ?? zones,
      nodes: pool.max,
      whose: ` of ${pool.name}`,
    })),
  ];
  return groups.flatMap(({ pools, zones, nodes, whose }): Need[] => {
    const room = inAZone(pools[0]?.subnets === "public" ? "public" : "private") * zones;
    const forNodes = { room, needs: nodes, forWhat: `${nodes} nodes${whose}`, vital: true };
    if (!podsOf) return [forNodes];
    const forWhat = `${nodes} nodes${whose} and their pods, which on EKS take addresses of the VPC`;
    return [forNodes, { room, needs: sum(pools.map(podsOf)), forWhat, vital: false }];
  });
}

/** What every target on AWS declares alike. */
export const AWS_LIMITS = {
  scales: true,
  keptRanges: [],
  regions: {
    what: "a region of AWS",
    table: AWS_REGIONS,
    has: (name) => keysOf(AWS_REGIONS).includes(name),
    shape: /^[a-z]{2,4}(?:-[a-z]+){1,2}-\d+$/,
    example: "eu-central-1",
  },
  machines: {
    what: "a machine type of EC2",
    table: EC2_MACHINES,
    has: (name) => ec2Machine(name) !== undefined,
    meant: machineMeant,
    shape: /^[a-z][a-z0-9-]*\.(?:nano|micro|small|medium|large|\d*xlarge|metal(?:-\d+xl)?)$/,
    example: "m6i.large",
  },
  zones: { of: awsZonesOf, coming: [], fault: zoneFault },
  tagKeyFaults: (spec) => [...KEY_FAULTS, ...(hasAddon(spec, "storage") ? [NOT_FOR_STORAGE] : [])],
  tags: { most: MOST_TAGS, valueFaults: [NOT_IN_IAM, KEPT_PREFIX], longestValue: 256, caseIgnoredBy: "IAM" },
  allowLists: (spec) =>
    poolsOf(spec).flatMap(([{ ingress }, at]) =>
      ingress.map(({ from }, index): [Cidr[], string] => [from, `${at}.ingress[${index}].from`]),
    ),
  leastRsaBits: 1024,
} satisfies Partial<CloudLimits<AwsSpec>>;

export const AWS_DOCTOR: Pick<DoctorFacts, "logSigns"> = {
  // An SDK's words when IMDSv2's answer dies on its way to a pod.
  logSigns: [
    [
      /EC2MetadataError|ec2imds|EC2 IMDS/,
      "pods cannot use the node's metadata service: give it a role under identities, and its region and VPC as settings",
    ],
  ],
};
