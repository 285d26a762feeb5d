import { type _InstanceType, DescribeInstanceTypesCommand, type InstanceTypeInfo } from "@aws-sdk/client-ec2";
import { GetParameterCommand } from "@aws-sdk/client-ssm";
import { listOf } from "../../../core/spec/words.ts";
import { gather } from "../../../core/util/concurrency.ts";
import { problem } from "../../../core/util/error.ts";
import { podsOn } from "../catalog/index.ts";
import { mixedArchitectures } from "../checks/machines.ts";
import type { Aws } from "../client/aws.ts";
import { unless, unlessAbsent } from "../client/errors.ts";
import { shared } from "../client/reading.ts";
import type { AwsPool } from "../fields.ts";
import type { Choice } from "../graph/facts.ts";
import { describeImage } from "../images.ts";
import { useAnother } from "./alternatives.ts";
import { offerings } from "./zones.ts";

/** What one image has to suit. */
export interface Hardware {
  architecture: "x86_64" | "arm64";
  accelerator?: "nvidia" | "neuron";
  /** How many pods the VPC CNI can give single addresses on the smallest. */
  podAddresses: number;
}

const architectureOf = ({ ProcessorInfo }: InstanceTypeInfo) =>
  ProcessorInfo?.SupportedArchitectures?.includes("arm64") ? "arm64" : "x86_64";

const podAddressesOf = ({ NetworkInfo: network }: InstanceTypeInfo) =>
  podsOn({
    interfaces: network?.MaximumNetworkInterfaces ?? 1,
    addressesPerInterface: network?.Ipv4AddressesPerInterface ?? 1,
  });

export const describeType = shared(async ({ ec2 }, machine: string) => {
  const request = new DescribeInstanceTypesCommand({ InstanceTypes: [machine as _InstanceType] });
  return (await ec2.send(request).catch(unless(/^InvalidInstanceType/)))?.InstanceTypes?.[0];
});

async function hardwareOf(aws: Aws, machines: string[], zones: string[], path: string): Promise<Hardware> {
  const types = await gather(machines, async (machine) => {
    const type = await describeType(aws, machine);
    if (type) return type;
    const fix = await useAnother(aws, machine, zones);
    throw problem("unknown-machine", path, `${aws.region} has no machine type ${machine}`, fix);
  });
  const mixed = mixedArchitectures(
    types.map((type) => ({ name: `${type.InstanceType}`, architecture: architectureOf(type) })),
  );
  if (mixed) throw problem(mixed.rule, path, mixed.message, mixed.fix);
  const nvidia = types.some(({ GpuInfo }) => GpuInfo?.Gpus?.some(({ Manufacturer }) => Manufacturer === "NVIDIA"));
  const neuron = types.some(
    (type) => type.NeuronInfo?.NeuronDevices?.length || type.InferenceAcceleratorInfo?.Accelerators?.length,
  );
  return {
    architecture: architectureOf(types[0] ?? {}),
    accelerator: nvidia ? "nvidia" : neuron ? "neuron" : undefined,
    podAddresses: Math.min(...types.map(podAddressesOf)),
  };
}

const getParameter = shared(({ ssm }, Name: string) => ssm.send(new GetParameterCommand({ Name })).catch(unlessAbsent));

/** The image that one of AWS's public parameters names. */
export async function publicImage(aws: Aws, parameter: string, path: string): Promise<string> {
  const Name = `/aws/service/${parameter}`;
  const image = (await getParameter(aws, Name))?.Parameter?.Value;
  if (image) return image;
  const fix = "choose another os or version, or name an image";
  throw problem("no-image", path, `${aws.region} publishes no image at ${Name}`, fix);
}

async function ownImage(aws: Aws, image: string, { architecture }: Hardware, path: string) {
  const found = await describeImage(aws, image);
  if (!found)
    throw problem(
      "no-image",
      path,
      `this account has no image ${image} in ${aws.region}`,
      "check the id, since each region has its own, and that the image is shared with this account and passes its Allowed AMIs",
    );
  if (found.Architecture === architecture) return { image, rootDevice: found.RootDeviceName ?? "/dev/xvda" };
  const message = `${image} is for ${found.Architecture}, and the pool's machines are ${architecture}`;
  throw problem("image-architecture", path, message, "change the image or the machines");
}

async function zonesOf(
  aws: Aws,
  { machines, zones: named }: Pick<AwsPool, "machines" | "zones">,
  zones: string[],
  at: string,
): Promise<string[]> {
  const offers = await offerings(aws, machines);
  const able = zones.filter((zone) => offers(zone, machines));
  const stray = named?.findIndex((zone) => !able.includes(zone)) ?? -1;
  if (able.length > 0 && stray < 0) return named ?? able;
  const what = listOf(machines, "and");
  if (able.length === 0) {
    const scarce = machines.find((machine) => zones.some((zone) => !offers(zone, [machine]))) ?? "";
    const message = `none of the cluster's zones, ${listOf(zones, "and")}, offers ${what}`;
    throw problem("machine-not-offered", `${at}.machine`, message, await useAnother(aws, scarce, named ?? zones));
  }
  const zone = named?.[stray] ?? "";
  const message = zones.includes(zone)
    ? `${zone} does not offer ${what}`
    : `the cluster's network does not reach ${zone}`;
  throw problem("machine-not-offered", `${at}.zones[${stray}]`, message, `use ${listOf(able, "or")}`);
}

/** Looks up what the file leaves open about new nodes. `at` is the path of their pool, or of the control plane. */
export async function chooseFor(
  aws: Aws,
  pool: Pick<AwsPool, "machines" | "image" | "zones"> & Partial<Pick<AwsPool, "subnets">>,
  at: string,
  clusterZones: string[],
  usualImage: (hardware: Hardware) => Promise<Omit<Choice, "zones" | "podAddresses">>,
): Promise<Choice> {
  const hardware = await hardwareOf(aws, pool.machines, pool.zones ?? clusterZones, `${at}.machine`);
  const [image, zones] = await Promise.all([
    pool.image ? ownImage(aws, pool.image, hardware, `${at}.image`) : usualImage(hardware),
    zonesOf(aws, pool, clusterZones, at),
  ]);
  const lacking = Array.isArray(pool.subnets) ? clusterZones.filter((zone) => !zones.includes(zone)) : [];
  if (lacking.length > 0) {
    const message = `${listOf(lacking, "and")} does not offer ${listOf(pool.machines, "and")}`;
    throw problem("machine-not-offered", `${at}.subnets`, message, `name only subnets in ${listOf(zones, "or")}`);
  }
  return { ...image, zones, podAddresses: hardware.podAddresses };
}
