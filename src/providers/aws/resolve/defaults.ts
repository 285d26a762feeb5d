import type { Resolved } from "../../../core/driver.ts";
import { type Live, liveOf } from "../../../core/engine/observe.ts";
import { stepsOf } from "../../../core/spec/path.ts";
import { gather } from "../../../core/util/concurrency.ts";
import { caught, type Finding, SlipwayError } from "../../../core/util/error.ts";
import type { Aws } from "../client/aws.ts";
import { DEFAULT_MACHINE, USUAL_ZONES } from "../fields.ts";
import { groupName } from "../graph/facts.ts";
import { groupsIn } from "../groups.ts";
import { launchTemplate } from "../kinds/ec2/launch-template.ts";
import { vpc } from "../kinds/ec2/vpc.ts";
import type { AwsSpec } from "../spec.ts";
import { withKeptDomains } from "./dns-domains.ts";
import { freePlanMachines } from "./free-plan.ts";
import { RANGE_FIELDS, type Ranges, roomFor } from "./ranges.ts";
import { readVpc } from "./vpc.ts";
import { offerings, usableZones } from "./zones.ts";

// Where the file is silent and the usual default would not do, the account decides, once.

/** What differs by target. */
interface Site {
  /** Ids of zones that cannot be used. */
  barred: string[];
  leastZones: number;
  /** Those of the cluster, once it has them for good. */
  ranges: Partial<Ranges>;
}

/** A value for a field that the file leaves out. */
interface Fit {
  path: string;
  value: string | number;
  why: string;
}

/** The default, and what stands in for it. Each is x86, with 2 vCPUs and 4 GiB. */
const MACHINES = [DEFAULT_MACHINE, "c7i-flex.large", "c6i.large", "c7i.large"];

const KEPT = "the cluster has that";

/** The control plane and the pools that name no machine, each with the one that it has for good, if any. */
function machineSlots(spec: AwsSpec, observed: readonly Live[]) {
  const running = groupsIn(observed).filter(
    ({ broken, props, outputs }) => !broken && (outputs.instanceIds.length > 0 || props.desired === 0),
  );
  const ofPools = spec.pools.map(({ name, zones }, index) => ({
    path: `pools[${index}].machine`,
    zones,
    present: running.flatMap((group) => (group.name === groupName(spec.name, name) ? `${group.props.machines}` : [])),
  }));
  const ofControlPlane = {
    path: "controlPlane.machine",
    zones: undefined,
    present: liveOf(observed, launchTemplate)
      .filter(({ name }) => running.some((group) => group.name === name))
      .flatMap(({ props }) => props.machine ?? []),
  };
  return [...ofPools, ...(spec.target === "ec2" ? [ofControlPlane] : [])]
    .filter(({ path }) => isLeftOut(spec, path))
    .map(({ present, ...slot }) => ({ ...slot, kept: MACHINES.find((machine) => present.includes(machine)) }));
}

export const isLeftOut = ({ origin }: AwsSpec, path: string) => origin?.leftOut?.includes(path) ?? false;

function keptFits(spec: AwsSpec, observed: readonly Live[], { ranges }: Site): Fit[] {
  const zones = spec.network.existing ? undefined : liveOf(observed, vpc)[0]?.props.zones?.length;
  const values: [string, Fit["value"] | undefined, unknown][] = [
    ["network.zones", zones, spec.network.zones],
    ["network.serviceCidr", ranges.serviceCidr, spec.network.serviceCidr],
    ["network.podCidr", ranges.podCidr, (spec.network as Ranges).podCidr],
    ...machineSlots(spec, observed).map(({ path, kept }): (typeof values)[number] => [path, kept, DEFAULT_MACHINE]),
  ];
  return values.flatMap(([path, value, usual]) =>
    value !== undefined && value !== usual && isLeftOut(spec, path) ? { path, value, why: KEPT } : [],
  );
}

async function fitZones(aws: Aws, spec: AwsSpec, observed: readonly Live[], site: Site): Promise<Fit[]> {
  const [path, { zones }] = ["network.zones", spec.network];
  if (typeof zones !== "number" || !isLeftOut(spec, path) || liveOf(observed, vpc).length > 0) return [];
  const value = Math.min((await usableZones(aws, site.barred)).length, zones);
  const why = `${aws.region} has no more that can host this cluster`;
  return value < USUAL_ZONES && value >= site.leastZones ? [{ path, value, why }] : [];
}

async function fitRanges(aws: Aws, spec: AwsSpec, _: readonly Live[], site: Site): Promise<Fit[]> {
  const { existing } = spec.network;
  if (!existing || site.ranges.serviceCidr) return [];
  const network = await readVpc(aws, existing.vpcId);
  const ranges: Ranges = { ...spec.network };
  return RANGE_FIELDS.flatMap((field) => {
    const [path, usual] = [`network.${field}`, ranges[field]];
    const value = usual && isLeftOut(spec, path) && roomFor(field, ranges, network, existing.subnetIds);
    if (!value || value === usual) return [];
    ranges[field] = value;
    return { path, value, why: `${usual} overlaps ${existing.vpcId} or a network that it routes to` };
  });
}

/** The zones that the network has or may get. */
async function zonesWithin(aws: Aws, { network }: AwsSpec, observed: readonly Live[], { barred }: Site) {
  const { existing, zones } = network;
  if (!existing)
    return Array.isArray(zones) ? zones : (liveOf(observed, vpc)[0]?.props.zones ?? usableZones(aws, barred));
  const { subnets } = await readVpc(aws, existing.vpcId);
  return subnets.flatMap(({ SubnetId = "", AvailabilityZone = "" }) =>
    existing.subnetIds.includes(SubnetId) ? AvailabilityZone : [],
  );
}

async function fitMachines(aws: Aws, spec: AwsSpec, observed: readonly Live[], site: Site): Promise<Fit[]> {
  const open = machineSlots(spec, observed).filter(({ kept }) => !kept);
  if (open.length === 0) return [];
  const [allowed, offers, zones] = await Promise.all([
    freePlanMachines(aws),
    offerings(aws, MACHINES),
    zonesWithin(aws, spec, observed, site),
  ]);
  const why =
    allowed?.includes(DEFAULT_MACHINE) === false
      ? `the account's free plan refuses ${DEFAULT_MACHINE}`
      : `its zones do not offer ${DEFAULT_MACHINE}`;
  return open.flatMap(({ path, zones: named }) => {
    const isOffered = (machine: string) =>
      named ? named.every((zone) => offers(zone, [machine])) : zones.some((zone) => offers(zone, [machine]));
    const value = MACHINES.find((machine) => allowed?.includes(machine) !== false && isOffered(machine));
    return value && value !== DEFAULT_MACHINE ? { path, value, why } : [];
  });
}

function withFits<S extends AwsSpec>(given: S, fits: Fit[]): S {
  if (fits.length === 0) return given;
  const spec = structuredClone(given);
  for (const { path, value } of fits) {
    const [section = "", key = ""] = stepsOf(path);
    if (section === "pools") Object.assign(spec.pools[Number(key)] ?? {}, { machines: [value] });
    else Object.assign(Object(spec)[section], { [key]: value });
  }
  return spec;
}

export const defaultFitted = ({ path, value, why }: Fit): Finding => ({
  rule: "default-fitted",
  severity: "warning",
  path,
  message: `the file leaves out ${path}, which is ${value} here, because ${why}`,
  fix: `add \`${stepsOf(path).at(-1)}: ${value}\` there to end this warning`,
});

/** Resolves a file with the defaults that the cluster keeps, and for what is new with ones that the account can run. */
export async function withFittedDefaults<S extends AwsSpec>(
  aws: Aws,
  given: S,
  observed: readonly Live[],
  site: Site,
  resolve: (spec: S) => Promise<Resolved>,
): Promise<Resolved> {
  const kept = keptFits(given, observed, site);
  const dns = withKeptDomains(given, observed);
  const usual = withFits(dns.spec, kept);
  // The usual defaults nearly always do, so they are tried while the account is asked. What it may not be asked, it does not change.
  const [attempt, chosen] = await Promise.all([
    resolve(usual).catch(caught(SlipwayError)),
    gather([fitZones, fitRanges, fitMachines], async (fit) => {
      const fits = await fit(aws, usual, observed, site).catch(caught(SlipwayError));
      return Array.isArray(fits) ? fits : [];
    }),
  ]);
  const spec = withFits(usual, chosen);
  const resolved = spec === usual ? attempt : await resolve(spec);
  if (resolved instanceof SlipwayError) throw resolved;
  return {
    ...resolved,
    spec,
    findings: [...[...kept, ...chosen].map(defaultFitted), ...dns.findings, ...resolved.findings],
  };
}
