import {
  CreateLoadBalancerCommand,
  DeleteLoadBalancerCommand,
  DescribeLoadBalancerAttributesCommand,
  DescribeLoadBalancersCommand,
  type LoadBalancer,
  ModifyLoadBalancerAttributesCommand,
  SetSecurityGroupsCommand,
  SetSubnetsCommand,
} from "@aws-sdk/client-elastic-load-balancing-v2";
import { risksWhere } from "../../../../core/engine/kind.ts";
import { fixed, hourly } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { oncePerLook } from "../../../../core/util/look.ts";
import { PUBLIC_ADDRESS } from "../../catalog/prices.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { shared } from "../../client/reading.ts";
import { fromList, type Tags, toList } from "../../client/tags.ts";
import { inElb } from "../../permissions/grants.ts";
import { attachmentId } from "../ec2/gateway-attachment.ts";
import { anyOrder, taggedKind } from "../kind.ts";
import { balancerName, ELB_LAG, elb, elbTagger, tagsOf } from "./common.ts";

interface Props {
  public: boolean;
  subnetIds: string[];
  groupIds: string[];
  crossZone: boolean;
  tags: Tags;
}

type Item = LoadBalancer & { tags?: Tags; crossZone?: boolean };

export const CROSS_ZONE = "load_balancing.cross_zone.enabled";

/** Whatever has the name of this cluster's. */
export const namedBalancers = oncePerLook(async (aws: Aws): Promise<LoadBalancer[]> => {
  const request = new DescribeLoadBalancersCommand({ Names: [balancerName(aws.cluster)] });
  return (await elb(aws).send(request).catch(unlessAbsent))?.LoadBalancers ?? [];
});

/** The same, with its tags. */
export const listBalancers = shared(
  async (aws): Promise<Item[]> =>
    gather(await namedBalancers(aws), async (balancer) => ({
      ...balancer,
      tags: await tagsOf(aws, balancer.LoadBalancerArn),
    })),
);

export const subnetsOf = ({ AvailabilityZones = [] }: LoadBalancer) =>
  AvailabilityZones.map(({ SubnetId = "" }) => SubnetId);

export async function deleteBalancer(aws: Aws, { id }: { id: string }): Promise<void> {
  await elb(aws)
    .send(new DeleteLoadBalancerCommand({ LoadBalancerArn: id }))
    .catch(unlessAbsent);
}

const METER = hourly(
  "network-load-balancer",
  { servicecode: "AWSELB", productFamily: "Load Balancer-Network", locationType: "AWS Region" },
  /^(?:\w+-)?LoadBalancerUsage$/,
);

/** A network load balancer. It has its name, and takes listeners, at once, so nothing waits for it to be active. */
export const loadBalancer = taggedKind<Item, Props, { arn: string; dnsName: string; zoneId: string }>({
  name: "aws.load-balancer",
  seconds: 180,
  fields: { public: "replace", subnetIds: anyOrder("update"), groupIds: anyOrder("update"), crossZone: "update" },
  usage: (props) => [
    fixed("load balancer", METER),
    fixed("public addresses", PUBLIC_ADDRESS, props.public ? props.subnetIds.length : 0),
  ],
  permissions: inElb(
    "loadbalancer/net",
    {
      find: "DescribeLoadBalancers DescribeLoadBalancerAttributes",
      create: "CreateLoadBalancer",
      later: "ModifyLoadBalancerAttributes SetSubnets SetSecurityGroups DeleteLoadBalancer",
    },
    // The first load balancer of an account makes the service's role, and looks at the account in its caller's name.
    [
      ["serviceRoles", "iam", "CreateServiceLinkedRole"],
      ["anywhere", "ec2", "DescribeAccountAttributes"],
    ],
  ),
  exclusive: true,
  twoSteps: true,
  risks: ({ action, live, wanted }) =>
    risksWhere({
      disruption: action === "replace" || action === "delete",
      exposure: wanted.public && live?.props.public === false,
    }),
  tolerates: ELB_LAG,
  tagger: elbTagger,
  list: async (aws) =>
    gather(await listBalancers(aws), async (balancer) => {
      const request = new DescribeLoadBalancerAttributesCommand({ LoadBalancerArn: balancer.LoadBalancerArn });
      const reply = await elb(aws).send(request).catch(unlessAbsent);
      return reply && { ...balancer, crossZone: fromList(reply.Attributes)[CROSS_ZONE] === "true" };
    }),
  holder: async (aws) => (await listBalancers(aws))[0]?.tags,
  read(item) {
    const {
      LoadBalancerArn: arn = "",
      SecurityGroups: groupIds = [],
      VpcId = "",
      State,
      tags,
      crossZone = false,
    } = item;
    const subnetIds = subnetsOf(item);
    return {
      id: arn,
      props: { public: item.Scheme !== "internal", subnetIds, groupIds, crossZone, tags },
      outputs: { arn, dnsName: item.DNSName ?? "", zoneId: item.CanonicalHostedZoneId ?? "" },
      uses: [...subnetIds, ...groupIds, attachmentId(VpcId)],
      broken: State?.Code === "failed" ? `AWS could not set it up: ${State.Reason}` : undefined,
    };
  },
  async create(aws, props, { name, tags }) {
    const request = new CreateLoadBalancerCommand({
      Name: name,
      Type: "network",
      Scheme: props.public ? "internet-facing" : "internal",
      Subnets: props.subnetIds,
      SecurityGroups: props.groupIds,
      Tags: toList(tags),
    });
    return (await elb(aws).send(request)).LoadBalancers?.[0] ?? {};
  },
  async update(aws, { id: LoadBalancerArn }, { subnetIds, groupIds, crossZone }, { changed }) {
    if (changed.includes("subnetIds"))
      await elb(aws).send(new SetSubnetsCommand({ LoadBalancerArn, Subnets: subnetIds }));
    if (changed.includes("groupIds")) {
      await elb(aws).send(new SetSecurityGroupsCommand({ LoadBalancerArn, SecurityGroups: groupIds }));
    }
    if (changed.includes("crossZone")) {
      const Attributes = toList({ [CROSS_ZONE]: `${crossZone}` });
      await elb(aws).send(new ModifyLoadBalancerAttributesCommand({ LoadBalancerArn, Attributes }));
    }
  },
  delete: deleteBalancer,
});
