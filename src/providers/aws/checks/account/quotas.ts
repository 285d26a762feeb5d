import {
  GetAWSDefaultServiceQuotaCommand,
  GetServiceQuotaCommand,
  ServiceQuotasClient,
} from "@aws-sdk/client-service-quotas";
import { type AccountFinding, changing, coming, orLessSurge } from "../../../../core/checks/account.ts";
import { errorIf } from "../../../../core/checks/rule.ts";
import { invert } from "../../../../core/engine/graph.ts";
import { liveOf } from "../../../../core/engine/observe.ts";
import { dependenciesOf, keyOf } from "../../../../core/engine/resource.ts";
import type { Replacement } from "../../../../core/surge/replacement.ts";
import { sum } from "../../../../core/util/collections.ts";
import { oncePerLook } from "../../../../core/util/look.ts";
import { type Aws, onDemand } from "../../client/aws.ts";
import { unless } from "../../client/errors.ts";
import { ingressRule } from "../../kinds/ec2/ingress-rule.ts";
import { allDisks } from "../../kinds/ec2/launch-data.ts";
import { launchTemplate } from "../../kinds/ec2/launch-template.ts";
import { natGateway, natGatewaysWhere } from "../../kinds/ec2/nat-gateway.ts";
import { networkInterface } from "../../kinds/ec2/network-interface.ts";
import { subnetsWhere } from "../../kinds/ec2/subnet.ts";
import { where } from "../../kinds/ec2/tagging.ts";
import { volume, volumesWhere } from "../../kinds/ec2/volume.ts";
import { nodeGroup } from "../../kinds/eks/node-group.ts";
import {
  type AwsRule,
  type AwsSituation,
  type Growth,
  growthOf,
  netGain,
  oldInstancesOf,
  pathOfGroup,
  peakOfAll,
  templateOf,
} from "./situation.ts";

export type QuotaId = [service: string, code: string];

/** A closed network may have no way to this service, and `apply` does not need it. */
const PATIENCE_MS = 20_000;

const quotas = onDemand(ServiceQuotasClient, "servicequotas");

export const limitOf = oncePerLook(async (aws: Aws, [ServiceCode, QuotaCode]: QuotaId): Promise<number> => {
  const client = quotas(aws);
  const request = { ServiceCode, QuotaCode };
  const options = { abortSignal: AbortSignal.timeout(PATIENCE_MS) };
  // Some quotas have only their default value.
  const { Quota } =
    (await client.send(new GetServiceQuotaCommand(request), options).catch(unless(/^NoSuchResource/))) ??
    (await client.send(new GetAWSDefaultServiceQuotaCommand(request), options));
  return Quota?.Value ?? Number.POSITIVE_INFINITY;
});

export function raising({ region }: Aws, [service, code]: QuotaId, value: number): string {
  // IAM's are kept in one region of the partition, whichever the cluster is in.
  if (service === "iam") return `raise IAM's quota ${code} in Service Quotas`;
  const quota = `--service-code ${service} --quota-code ${code} --desired-value ${Math.ceil(value)}`;
  return `run \`aws service-quotas request-service-quota-increase --region ${region} ${quota}\``;
}

const QUOTA: QuotaId = ["vpc", "L-FE5A380F"];

export const natQuota: AwsRule = {
  id: "nat-quota",
  description: "A new NAT gateway is over the quota of its zone",
  looksAt: "the quota of NAT gateways",
  needsLookUps: true,
  async *check(situation) {
    const { client: aws, diff, resources } = situation;
    if (netGain(situation, [natGateway]) <= 0) return;
    const used = new Set(coming(diff, natGateway).flatMap(dependenciesOf));
    const zones = resources.flatMap((each) => (used.has(keyOf(each)) && each.props.zone ? `${each.props.zone}` : []));
    const [limit, gateways, subnets] = await Promise.all([
      limitOf(aws, QUOTA),
      natGatewaysWhere(aws, where({ state: ["pending", "available", "deleting"] })),
      subnetsWhere(aws, where({ "availability-zone": zones })),
    ]);
    const zoneOf = new Map(subnets.map(({ SubnetId, AvailabilityZone }) => [SubnetId, AvailabilityZone]));
    for (const zone of zones) {
      const present = gateways.filter(({ SubnetId }) => zoneOf.get(SubnetId) === zone).length;
      if (present < limit) continue;
      yield {
        path: "network.nat",
        message: `the quota of NAT gateways is ${limit} a zone, and ${zone} has ${present} already`,
        fix: `delete one there, or ${raising(aws, QUOTA, present + 1)}`,
      };
    }
  },
};

const GP3_TIB: QuotaId = ["ebs", "L-7A658B76"];
const GIB_A_TIB = 1024;

async function diskDemandOf(situation: AwsSituation) {
  const { client: aws, diff } = situation;
  const growing = growthOf(situation).filter(({ ending }) => !ending);
  if (growing.length === 0) return undefined;
  const [limit, volumes] = await Promise.all([
    limitOf(aws, GP3_TIB),
    volumesWhere(aws, where({ "volume-type": "gp3" })),
  ]);
  const disksOf = (ids: string[]) =>
    volumes.flatMap(({ Size = 0, Attachments: [to] = [] }) =>
      to?.DeleteOnTermination && ids.includes(`${to.InstanceId}`) ? Size : [],
    );
  const ofOld = new Map(growing.map((each) => [each, sum(disksOf(oldInstancesOf(each)))]));
  const perOld = (each: Growth) => Math.floor((ofOld.get(each) ?? 0) / (each.roll?.oldSize ?? 1));
  const forEtcd = sum(coming(diff, volume).map(({ props }) => props.sizeGiB));
  const aMachine = ({ name }: Growth) =>
    sum(
      allDisks(templateOf(situation, name)).map(({ VolumeType = "gp3", VolumeSize = 0 }) =>
        VolumeType === "gp3" ? VolumeSize : 0,
      ),
    );
  return {
    ...{ growing, limit, aMachine, used: sum(volumes.map(({ Size = 0 }) => Size)) },
    peak: (replacements?: Replacement[]) =>
      forEtcd + peakOfAll(growing, replacements, (each) => [aMachine(each), perOld(each)]),
    atMost: forEtcd + sum(growing.map((each) => each.atMost * aMachine(each))) - sum([...ofOld.values()]),
  };
}

export const diskQuota: AwsRule = {
  id: "disk-quota",
  description: "New disks are over the region's quota of gp3 storage. At the pools' maximum that is a warning",
  looksAt: "the quota of gp3 storage",
  async rooms(situation) {
    const demand = await diskDemandOf(situation);
    if (!demand) return [];
    const { used, peak, limit } = demand;
    return [
      { what: "the quota of gp3 storage", lack: (replacements) => used + peak(replacements) - limit * GIB_A_TIB },
    ];
  },
  async *check(situation) {
    const { client: aws, replacements } = situation;
    const demand = await diskDemandOf(situation);
    if (!demand) return;
    const { growing, limit, used, aMachine } = demand;
    const needed = (count: "now" | "atMost") => (count === "now" ? demand.peak(replacements) : demand.atMost);
    const isOver = (gib: number) => gib > 0 && used + gib > limit * GIB_A_TIB;
    const count = (["now", "atMost"] as const).find((each) => isOver(needed(each)));
    if (!count) return;
    const [largest] = growing.toSorted((a, b) => b[count] * aMachine(b) - a[count] * aMachine(a));
    const whose = count === "now" ? "the new disks" : "at their max, the pools' disks";
    yield {
      ...errorIf(count === "now"),
      path: `${largest?.path}.diskGiB`,
      message: `${whose} take ${needed(count)} GiB, and ${aws.region} allows ${limit} TiB of gp3, with ${used} GiB in use`,
      fix: orLessSurge(
        `use smaller disks, or ${raising(aws, GP3_TIB, (used + needed(count)) / GIB_A_TIB)}`,
        count === "now" ? growing.map(({ roll }) => roll) : [],
      ),
    };
  },
};

interface Size {
  /** What is counted, and in what. */
  what: string;
  quota: QuotaId;
  /** What every account has. Up to this nothing is asked. */
  usual: number;
  count: number;
  path?: string;
}

/** Old rules are deleted last, so they count too. */
function rulesByGroup({ diff, resources }: AwsSituation): Size[] {
  const rules = resources.filter(({ kind }) => kind === ingressRule.name);
  const added = new Set(changing(diff, ingressRule).map(keyOf));
  return [...invert(new Map(rules.map((rule) => [keyOf(rule), dependenciesOf(rule).slice(0, 1)])))]
    .filter(([, members]) => members.some((key) => added.has(key)))
    .map(([key, members]): Size => {
      const group = key.slice(key.indexOf("/") + 1);
      const old = liveOf(diff.surplus, ingressRule).filter(
        ({ name }) => name.startsWith(`${group}-`) && /^\d+-from-/.test(name.slice(group.length + 1)),
      );
      return {
        what: `rules in the security group ${group}`,
        quota: ["vpc", "L-0EA8095F"],
        usual: 60,
        count: members.length + old.length,
      };
    });
}

function sizesIn(situation: AwsSituation): Size[] {
  const { spec, diff, observed } = situation;
  const morePools = netGain(situation, [nodeGroup]);
  return [
    ...rulesByGroup(situation),
    ...[...changing(diff, launchTemplate), ...changing(diff, networkInterface)].map(
      ({ name, props }): Size => ({
        what: "security groups on a machine, with Slipway's own",
        quota: ["vpc", "L-2AFB9258"],
        usual: 5,
        count: props.groupIds?.length ?? 0,
        path: `${pathOfGroup(spec, name)}.securityGroups`,
      }),
    ),
    ...growthOf(situation)
      .filter(({ kind }) => kind === nodeGroup.name)
      .map(
        ({ props, path }): Size => ({
          what: "nodes in a managed pool",
          quota: ["eks", "L-BD136A63"],
          usual: 450,
          count: props.max,
          path: `${path}.max`,
        }),
      ),
    {
      what: "managed pools, with those that are replaced",
      quota: ["eks", "L-6D54EA21"],
      usual: 30,
      count: morePools > 0 ? liveOf(observed, nodeGroup).length + morePools : 0,
      path: "pools",
    },
  ];
}

export const sizeQuotas: AwsRule = {
  id: "size-quota",
  description:
    "The account's quota is too low for the rules in a security group, the security groups on a machine, the managed node groups, or the nodes in one group",
  looksAt: "the quotas of security groups and managed pools",
  async *check(situation) {
    const unusual = sizesIn(situation).filter(({ count, usual }) => count > usual);
    yield unusual.map(async ({ what, quota, count, path }): Promise<AccountFinding | undefined> => {
      const limit = await limitOf(situation.client, quota);
      if (count <= limit) return undefined;
      const fix = `use fewer, or ${raising(situation.client, quota, count)}`;
      return { path, message: `this needs ${count} ${what}, and the quota is ${limit}`, fix };
    });
  },
};
