import {
  CreateTargetGroupCommand,
  DeleteTargetGroupCommand,
  DeregisterTargetsCommand,
  DescribeTargetGroupAttributesCommand,
  DescribeTargetGroupsCommand,
  DescribeTargetHealthCommand,
  ModifyTargetGroupAttributesCommand,
  ModifyTargetGroupCommand,
  RegisterTargetsCommand,
  type TargetGroup,
  type TargetHealthDescription,
} from "@aws-sdk/client-elastic-load-balancing-v2";
import { CONSTANT, DISRUPTS_IF_REMOVED } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { fromList, type Tags, toList } from "../../client/tags.ts";
import { inElb } from "../../permissions/grants.ts";
import { anyOrder, taggedKind } from "../kind.ts";
import { balancerName, ELB_LAG, elb, elbTagger, tagsOf, tlsGroupName } from "./common.ts";

interface Props {
  vpcId: string;
  port: number;
  addresses: string[];
  /** By HTTPS, on the same port. `threshold` checks in a row change a target's state, either way. */
  healthCheck: { path: string; seconds: number; threshold: number };
  attributes: Record<string, string>;
  tags: Tags;
}

type Item = TargetGroup & { tags?: Tags; attributes?: Tags; targets?: TargetHealthDescription[] };

export const checkOf = ({ path, seconds, threshold }: Props["healthCheck"]) => ({
  HealthCheckProtocol: "HTTPS" as const,
  HealthCheckPath: path,
  HealthCheckIntervalSeconds: seconds,
  HealthCheckTimeoutSeconds: Math.floor(seconds / 2),
  HealthyThresholdCount: threshold,
  UnhealthyThresholdCount: threshold,
});

export type Protocol = "TCP" | "TLS";

export const targetGroupRequest = (Name: string, Protocol: Protocol, { vpcId, port }: Pick<Props, "vpcId" | "port">) =>
  ({ Name, VpcId: vpcId, Protocol, Port: port, TargetType: "ip" }) as const;

async function named(aws: Aws, name: string): Promise<TargetGroup[]> {
  const request = new DescribeTargetGroupsCommand({ Names: [name] });
  return (await elb(aws).send(request).catch(unlessAbsent))?.TargetGroups ?? [];
}

/** Less those that are on their way out. */
export async function targetsOf(aws: Aws, TargetGroupArn: string | undefined): Promise<TargetHealthDescription[]> {
  const { TargetHealthDescriptions = [] } = await elb(aws).send(new DescribeTargetHealthCommand({ TargetGroupArn }));
  return TargetHealthDescriptions.filter(({ TargetHealth }) => !TargetHealth?.State?.endsWith("draining"));
}

async function inFull(aws: Aws, group: TargetGroup): Promise<Item> {
  const { TargetGroupArn } = group;
  const [tags, targets, { Attributes }] = await Promise.all([
    tagsOf(aws, TargetGroupArn),
    targetsOf(aws, TargetGroupArn),
    elb(aws).send(new DescribeTargetGroupAttributesCommand({ TargetGroupArn })),
  ]);
  return { ...group, tags, targets, attributes: fromList(Attributes) };
}

async function setTargets(aws: Aws, TargetGroupArn: string, { addresses, port }: Props): Promise<void> {
  await elb(aws).send(
    new RegisterTargetsCommand({ TargetGroupArn, Targets: addresses.map((Id) => ({ Id, Port: port })) }),
  );
  const Targets = (await targetsOf(aws, TargetGroupArn))
    .flatMap(({ Target }) => Target ?? [])
    .filter(({ Id = "", Port }) => !addresses.includes(Id) || Port !== port);
  if (Targets.length > 0) await elb(aws).send(new DeregisterTargetsCommand({ TargetGroupArn, Targets }));
}

export async function deleteTargetGroup(aws: Aws, { id }: { id: string }): Promise<void> {
  await elb(aws)
    .send(new DeleteTargetGroupCommand({ TargetGroupArn: id }))
    .catch(unlessAbsent);
}

const groupKind = (kind: { name: string; rare?: true }, protocol: Protocol, nameOf: (cluster: string) => string) =>
  taggedKind<Item, Props, { arn: string }>({
    ...kind,
    seconds: 1,
    fields: {
      vpcId: "replace",
      addresses: anyOrder("update"),
      healthCheck: "update",
      attributes: {
        effect: "update",
        same: (wanted, live) => Object.entries(wanted).every(([key, value]) => live?.[key] === value),
      },
      port: CONSTANT,
    },
    usage: FREE,
    permissions: inElb("targetgroup", {
      find: "DescribeTargetGroups DescribeTargetGroupAttributes DescribeTargetHealth",
      create: "CreateTargetGroup",
      later: "ModifyTargetGroup ModifyTargetGroupAttributes RegisterTargets DeregisterTargets DeleteTargetGroup",
    }),
    risks: DISRUPTS_IF_REMOVED,
    exclusive: true,
    twoSteps: true,
    tolerates: ELB_LAG,
    tagger: elbTagger,
    list: async (aws) =>
      gather(await named(aws, nameOf(aws.cluster)), (group) => inFull(aws, group).catch(unlessAbsent)),
    holder: (aws) => named(aws, nameOf(aws.cluster)).then(([group]) => group && tagsOf(aws, group.TargetGroupArn)),
    read({ TargetGroupArn: arn = "", VpcId: vpcId = "", Port: port, targets = [], tags, attributes, ...check }) {
      const addresses = targets.map(({ Target }) => `${Target?.Id}${Target?.Port === port ? "" : `:${Target?.Port}`}`);
      const healthCheck = {
        path: check.HealthCheckProtocol === "HTTPS" ? (check.HealthCheckPath ?? "") : "",
        seconds: check.HealthCheckIntervalSeconds ?? 0,
        threshold: check.UnhealthyThresholdCount ?? 0,
      };
      return {
        id: arn,
        props: { vpcId, port, addresses, healthCheck, attributes, tags },
        outputs: { arn },
        uses: [vpcId],
      };
    },
    async create(aws, props, { name, tags }) {
      const request = {
        ...targetGroupRequest(name, protocol, props),
        ...checkOf(props.healthCheck),
        Tags: toList(tags),
      };
      return (await elb(aws).send(new CreateTargetGroupCommand(request))).TargetGroups?.[0] ?? {};
    },
    async update(aws, { id: TargetGroupArn }, props, { changed }) {
      if (changed.includes("attributes")) {
        await elb(aws).send(
          new ModifyTargetGroupAttributesCommand({ TargetGroupArn, Attributes: toList(props.attributes) }),
        );
      }
      if (changed.includes("healthCheck")) {
        await elb(aws).send(new ModifyTargetGroupCommand({ TargetGroupArn, ...checkOf(props.healthCheck) }));
      }
      if (changed.includes("addresses")) await setTargets(aws, TargetGroupArn, props);
    },
    delete: deleteTargetGroup,
  });

export const targetGroup = groupKind({ name: "aws.target-group" }, "TCP", balancerName);

/** The API server takes only TLS, so what a listener has decrypted is encrypted again on the way there. */
export const tlsTargetGroup = groupKind({ name: "aws.tls-target-group", rare: true }, "TLS", tlsGroupName);
