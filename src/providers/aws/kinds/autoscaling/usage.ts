import type { LaunchTemplateEbsBlockDeviceRequest as Ebs, RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import {
  asSpot,
  hourly,
  type Meter,
  machineId,
  monthly,
  type Priced,
  type Usage,
} from "../../../../core/plan/meters.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { diskMeter, PUBLIC_ADDRESS } from "../../catalog/prices.ts";
import { groupName } from "../../graph/facts.ts";
import type { Settings } from "../../passed/node-group.ts";
import { mixOf } from "../../passed/scaling-group.ts";
import { allDisks, type Props as TemplateProps } from "../ec2/launch-data.ts";
import type { GroupProps } from "./machines.ts";

const machineMeter = (instanceType: string, { windows, dedicated }: { windows: boolean; dedicated: boolean }) =>
  hourly(
    machineId(instanceType, { windows, dedicated }),
    {
      servicecode: "AmazonEC2",
      instanceType,
      operatingSystem: windows ? "Windows" : "Linux",
      tenancy: dedicated ? "Dedicated" : "Shared",
      licenseModel: "No License required",
      preInstalledSw: "NA",
      capacitystatus: "Used",
      marketoption: "OnDemand",
    },
    /(?:Box|Dedicated)Usage/,
  );

/** What a gp3 disk has without a charge. */
const INCLUDED = { Iops: 3000, Throughput: 125 };
/** About as many as an instance publishes. */
const DETAILED_METRICS = 7;

const IOPS: Record<string, Meter> = {
  gp3: monthly("gp3-iops", { servicecode: "AmazonEC2", volumeApiName: "gp3" }, /VolumeP-IOPS\.gp3$/),
  io1: monthly("io1-iops", { servicecode: "AmazonEC2", volumeApiName: "io1" }, /VolumeP-IOPS\.piops$/),
  io2: monthly("io2-iops", { servicecode: "AmazonEC2", volumeApiName: "io2" }, /VolumeP-IOPS\.io2$/),
};

type PerMachine = [item: string, meter: Meter | undefined, count: number, unit?: "GiB"];

function diskUsage({ VolumeType: type = "gp3", VolumeSize = 0, Iops = 0, Throughput = 0 }: Ebs): PerMachine[] {
  return [
    [type === "gp3" ? "disks" : `${type} disks`, diskMeter(type), VolumeSize, "GiB"],
    [`IOPS of ${type} disks`, IOPS[type], Iops - (type === "gp3" ? INCLUDED.Iops : 0)],
    ["MiB/s of gp3 disks", monthly("gp3-throughput", undefined), Throughput - INCLUDED.Throughput],
  ];
}

/** How many of this many machines are on demand. Auto Scaling rounds that share up. */
function onDemandOf({ spot, passed }: GroupProps, size: number): number {
  const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: share = 0 } = mixOf(passed);
  return spot ? Math.min(size, base + Math.ceil((Math.max(size - base, 0) * share) / 100)) : size;
}

/** Of an Auto Scaling group or a managed one. Its launch template has its name. */
export function groupUsage(
  props: GroupProps,
  { name, spec, graph }: Priced<{ name: string; pools: { name: string; os?: string }[] }>,
): Usage[] {
  const { min, max, machines, spot } = props;
  const template: Partial<TemplateProps> =
    graph.find((each) => each.kind === "aws.launch-template" && each.name === name)?.props ?? {};
  const { Placement, Monitoring }: RequestLaunchTemplateData = template.passed ?? {};
  const { warmPoolConfig: warm }: Settings = props.passed ?? {};
  const pool = spec.pools.find((each) => groupName(spec.name, each.name) === name);
  const whose = pool ? `pool ${pool.name}` : "control planes";
  const types = template.machine ? [template.machine] : machines;
  const traits = {
    windows: pool?.os === "windows",
    dedicated: (template.tenancy ?? Placement?.Tenancy) === "dedicated",
  };
  const meters = types.map((type) => machineMeter(type, traits));
  const item = `${whose}: ${listOf(types, "or")}`;
  const onDemand = { min: onDemandOf(props, min), max: onDemandOf(props, max) };
  const perMachine: PerMachine[] = [
    ...allDisks(template).flatMap(diskUsage),
    ["public addresses", PUBLIC_ADDRESS, Number(props.isPublic ?? false)],
    ["metrics of detailed monitoring", monthly("metric", undefined), Monitoring?.Enabled ? DETAILED_METRICS : 0],
  ];
  return [
    {
      item: spot ? `${item}, on demand` : item,
      meters,
      ...onDemand,
      ...(warm?.enabled && { note: "without its warm pool" }),
    },
    { item, meters: meters.map((meter) => asSpot(meter)), min: min - onDemand.min, max: max - onDemand.max },
    ...perMachine.flatMap(([what, meter, count, unit]) =>
      meter && count > 0
        ? { item: `${whose}: ${what}`, meters: [meter], min: min * count, max: max * count, unit }
        : [],
    ),
  ].filter((usage) => usage.max > 0);
}
