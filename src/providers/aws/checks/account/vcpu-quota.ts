import type { RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import { type _InstanceType, paginateDescribeInstanceTypes } from "@aws-sdk/client-ec2";
import { type AccountFinding, orLessSurge, type Room } from "../../../../core/checks/account.ts";
import type { Replacement } from "../../../../core/surge/replacement.ts";
import { batchesOf, sum } from "../../../../core/util/collections.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { readAhead } from "../../../../core/util/look.ts";
import type { Aws } from "../../client/aws.ts";
import { allPages } from "../../client/reading.ts";
import { groupsIn } from "../../groups.ts";
import { instancesWhere } from "../../kinds/ec2/machine-tags.ts";
import { isMixed } from "../../passed/scaling-group.ts";
import { describeType } from "../../resolve/choice.ts";
import { limitOf, raising } from "./quotas.ts";
import {
  type AwsRule,
  type AwsSituation,
  clearedFirst,
  type Growth,
  growthOf,
  oldInstancesOf,
  peakOfAll,
  templateOf,
} from "./situation.ts";
import { editForNew } from "./vcpu-room.ts";

/** From the Amazon EC2 User Guide's quotas for On-Demand and Spot Instances. Macs need hosts, and have none of these. */
const CLASSES: [family: RegExp, name: string, onDemand: string, spot?: string][] = [
  [/^dl\d/, "DL", "L-6E869C2A", "L-85EED4F7"],
  [/^f\d/, "F", "L-74FC7D96", "L-88CF9481"],
  [/^(gr?|vt)\d/, "G and VT", "L-DB2E81BA", "L-3819A6DF"],
  [/^hpc\d/, "HPC", "L-F7808C92"],
  [/^inf\d/, "Inf", "L-1945791B", "L-B5D1601B"],
  [/^p\d/, "P", "L-417A185B", "L-7212CCBC"],
  [/^trn\d/, "Trn", "L-2C3B7624", "L-6B0D517C"],
  [/^u[-\d]/, "High Memory", "L-43DA4232"],
  [/^x\d/, "X", "L-7295265B", "L-E3A00192"],
  [/^([acdhimrtz]|i[ms])\d/, "Standard", "L-1216C47A", "L-34B43A08"],
];

const classOf = (machine = "") => CLASSES.find(([family]) => family.test(machine));
const codeOf = (machine: string | undefined, spot: boolean) => classOf(machine)?.[spot ? 3 : 2];

/** Undefined if its machines are of several classes, since any one of them may then serve, or draw on two quotas. */
function codeFor({ props: { machines, spot, passed } }: Growth): string | undefined {
  if (isMixed(passed)) return undefined;
  const [code, ...others] = new Set(machines.map((machine) => codeOf(machine, spot)));
  return others.length === 0 ? code : undefined;
}

/** A reservation took its share of the quota when it was made. */
const isReserved = (situation: AwsSituation, { name, props }: Growth): boolean =>
  [templateOf(situation, name).passed, props.passed].some(
    (given?: RequestLaunchTemplateData) => given?.CapacityReservationSpecification?.CapacityReservationTarget,
  );

async function running(aws: Aws, leaving: string[]) {
  return (await instancesWhere(aws, { "instance-state-name": ["pending", "running"] }))
    .filter(({ InstanceId = "", Placement }) => !leaving.includes(InstanceId) && Placement?.Tenancy !== "host")
    .filter(({ InstanceLifecycle = "spot" }) => InstanceLifecycle === "spot")
    .map(({ InstanceId = "", InstanceType = "", InstanceLifecycle }) => ({
      id: InstanceId,
      machine: InstanceType,
      code: codeOf(InstanceType, InstanceLifecycle === "spot"),
    }));
}

/** `resolve` has asked about the types that are `coming`. The account may run many others. */
async function vcpusOf(aws: Aws, coming: string[], present: string[]): Promise<(machine: string) => number> {
  const MOST_A_CALL = 100;
  const others = [...new Set(present)].filter((machine) => !coming.includes(machine)) as _InstanceType[];
  const types = await Promise.all([
    gather([...new Set(coming)], (machine) => describeType(aws, machine)),
    gather(batchesOf(others, MOST_A_CALL), (InstanceTypes) =>
      allPages(paginateDescribeInstanceTypes({ client: aws.ec2 }, { InstanceTypes }), (page) => page.InstanceTypes),
    ),
  ]);
  const vcpus = new Map<string | undefined, number | undefined>(
    types.flat().map(({ InstanceType, VCpuInfo }) => [InstanceType, VCpuInfo?.DefaultVCpus]),
  );
  return (machine) => vcpus.get(machine) ?? 0;
}

/** For each quota that new machines draw on: those groups, what is in use, and what they add. */
async function demandsOf(situation: AwsSituation) {
  const { client: aws } = situation;
  const growing = growthOf(situation).filter((each) => codeFor(each) && !isReserved(situation, each));
  if (growing.length === 0) return [];
  const codes = [...new Set(growing.flatMap((each) => codeFor(each) ?? []))];
  readAhead(() => codes.map((code) => limitOf(aws, ["ec2", code])));
  const leaving = [
    ...groupsIn(clearedFirst(situation)).flatMap(({ outputs }) => outputs.instanceIds),
    ...growing.flatMap(({ ending = [] }) => ending),
  ];
  const present = (await running(aws, leaving)).filter(({ code = "" }) => codes.includes(code));
  const vcpus = await vcpusOf(
    aws,
    growing.flatMap(({ props }) => props.machines),
    present.map(({ machine }) => machine),
  );
  const smallest = ({ props }: Growth) => Math.min(...props.machines.map(vcpus));

  return codes.map((code) => {
    const groups = growing.filter((each) => codeFor(each) === code);
    const own = new Map(present.flatMap((each) => (each.code === code ? [[each.id, vcpus(each.machine)]] : [])));
    const ofOld = new Map(groups.map((each) => [each, sum(oldInstancesOf(each).map((id) => own.get(id) ?? 0))]));
    const perOld = (each: Growth) => Math.floor((ofOld.get(each) ?? 0) / (each.roll?.oldSize ?? 1));
    return {
      ...{ code, groups, smallest, used: sum([...own.values()]), replaced: sum([...ofOld.values()]) },
      peak: (replacements?: Replacement[]) => peakOfAll(groups, replacements, (each) => [smallest(each), perOld(each)]),
    };
  });
}

export const vcpuQuota: AwsRule = {
  id: "vcpu-quota",
  description:
    "New machines are over their class's quota of vCPUs, on demand or spot, counting all that runs and a roll's surge. At the pools' maximum that is a warning",
  looksAt: "the quotas of vCPUs",
  rooms: async (situation) =>
    gather(await demandsOf(situation), async ({ code, used, peak }): Promise<Room> => {
      const limit = await limitOf(situation.client, ["ec2", code]);
      return { what: "the quota of vCPUs", lack: (replacements) => used + peak(replacements) - limit };
    }),
  async *check(situation) {
    const { client: aws, replacements } = situation;
    yield (await demandsOf(situation)).map(async (demand): Promise<AccountFinding | undefined> => {
      const { code, groups, smallest, used, replaced } = demand;
      const limit = await limitOf(aws, ["ec2", code]);
      const now = demand.peak(replacements);
      const count = now > 0 && used + now > limit ? "now" : "atMost";
      // By the time that a pool grows, the machines that it replaced have gone.
      const total = used + (count === "now" ? now : sum(groups.map((each) => each.atMost * smallest(each))) - replaced);
      const [largest] = groups.toSorted((a, b) => b[count] * smallest(b) - a[count] * smallest(a));
      if (total <= limit || !largest) return undefined;

      const { props, path } = largest;
      const quota = `${props.spot ? "spot" : "on-demand"} ${classOf(props.machines[0])?.[1]} machines`;
      const state = `${aws.region} allows ${limit} for ${quota}, with ${used} in use`;
      const edit = count === "now" ? editForNew(groups, situation, limit - used) : undefined;
      const fix = `${raising(aws, ["ec2", code], total)}, or ${edit ?? "use fewer or smaller machines"}`;
      if (count === "atMost") {
        const message = `the pools cannot reach their max, which takes ${total - used} more vCPUs: ${state}`;
        return { severity: "warning", path: `${path}.max`, message, fix };
      }
      const surge = groups.some(({ roll }) => roll?.surge) ? " while those that they replace still run" : "";
      return {
        path: `${path}.machine`,
        message: `the new machines need ${now} vCPUs${surge}, and ${state}`,
        fix: orLessSurge(
          fix,
          groups.map(({ roll }) => roll),
        ),
      };
    });
  },
};
