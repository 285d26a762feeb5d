import { DescribeAccountLimitsCommand } from "@aws-sdk/client-auto-scaling";
import { DescribeAddressesCommand, paginateDescribeInternetGateways, paginateDescribeVpcs } from "@aws-sdk/client-ec2";
import { paginateListClusters } from "@aws-sdk/client-eks";
import { paginateDescribeLoadBalancers } from "@aws-sdk/client-elastic-load-balancing-v2";
import { GetAccountSummaryCommand } from "@aws-sdk/client-iam";
import type { AccountFinding } from "../../../../core/checks/account.ts";
import { listOf } from "../../../../core/spec/words.ts";
import { readAhead } from "../../../../core/util/look.ts";
import type { Aws } from "../../client/aws.ts";
import { allPages } from "../../client/reading.ts";
import { scalingGroup } from "../../kinds/autoscaling/scaling-group.ts";
import { address } from "../../kinds/ec2/address.ts";
import { internetGateway } from "../../kinds/ec2/internet-gateway.ts";
import { vpc } from "../../kinds/ec2/vpc.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import { nodeGroup } from "../../kinds/eks/node-group.ts";
import { elb } from "../../kinds/elb/common.ts";
import { loadBalancer } from "../../kinds/elb/load-balancer.ts";
import { role } from "../../kinds/iam/role.ts";
import type { AwsKind } from "../../kinds/kind.ts";
import { limitOf, type QuotaId, raising } from "./quotas.ts";
import { type AwsRule, netGain } from "./situation.ts";

interface Counted {
  noun: string;
  quota: QuotaId;
  /** Each resource of these kinds takes one. */
  kinds: AwsKind[];
  path: string;
  /** Another way out than raising the quota. */
  otherwise: string;
  /** The service tells the limit in the same call as the usage. */
  tellsLimit?: true;
  usage(aws: Aws): Promise<{ used: number; limit?: number }>;
}

const counting = async <Page>(pages: AsyncIterable<Page>, pick: (page: Page) => unknown[] | undefined) => ({
  used: (await allPages(pages, pick)).length,
});

const QUOTAS: Counted[] = [
  {
    noun: "VPCs",
    quota: ["vpc", "L-F678F1CE"],
    kinds: [vpc],
    path: "network",
    otherwise: "delete a VPC, or use one through network.existing",
    usage: ({ ec2, account }) =>
      counting(paginateDescribeVpcs({ client: ec2 }, {}), ({ Vpcs }) =>
        Vpcs?.filter(({ OwnerId = account }) => OwnerId === account),
      ),
  },
  {
    noun: "internet gateways",
    quota: ["vpc", "L-A4707A72"],
    kinds: [internetGateway],
    path: "network",
    otherwise: "delete an internet gateway",
    usage: ({ ec2, account }) =>
      counting(paginateDescribeInternetGateways({ client: ec2 }, {}), ({ InternetGateways }) =>
        InternetGateways?.filter(({ OwnerId = account }) => OwnerId === account),
      ),
  },
  {
    noun: "Elastic IP addresses",
    quota: ["ec2", "L-0263D0A3"],
    kinds: [address],
    path: "network.nat",
    otherwise: "release an address, or use fewer NAT gateways",
    async usage({ ec2 }) {
      const { Addresses = [] } = await ec2.send(new DescribeAddressesCommand());
      // Neither a range of the account's own counts, nor what a load balancer holds.
      const counted = Addresses.filter(
        ({ PublicIpv4Pool = "amazon", ServiceManaged }) => PublicIpv4Pool === "amazon" && !ServiceManaged,
      );
      return { used: counted.length };
    },
  },
  {
    noun: "EKS clusters",
    quota: ["eks", "L-1194D53C"],
    kinds: [cluster],
    path: "region",
    otherwise: "delete a cluster",
    usage: ({ eks }) => counting(paginateListClusters({ client: eks }, {}), (page) => page.clusters),
  },
  {
    noun: "Auto Scaling groups",
    quota: ["autoscaling", "L-CDE20ADC"],
    kinds: [scalingGroup, nodeGroup],
    path: "pools",
    otherwise: "use fewer pools",
    tellsLimit: true,
    async usage({ autoscaling }) {
      const limits = await autoscaling.send(new DescribeAccountLimitsCommand());
      return { used: limits.NumberOfAutoScalingGroups ?? 0, limit: limits.MaxNumberOfAutoScalingGroups };
    },
  },
  {
    noun: "network load balancers",
    quota: ["elasticloadbalancing", "L-69A177A2"],
    kinds: [loadBalancer],
    path: "access.api",
    otherwise: "delete a load balancer",
    usage: (aws) =>
      counting(paginateDescribeLoadBalancers({ client: elb(aws) }, {}), ({ LoadBalancers }) =>
        LoadBalancers?.filter(({ Type }) => Type === "network"),
      ),
  },
  {
    noun: "IAM roles",
    quota: ["iam", "L-FE177D64"],
    kinds: [role],
    path: "name",
    otherwise: "delete roles that are not used",
    tellsLimit: true,
    async usage({ iam }) {
      const { SummaryMap = {} } = await iam.send(new GetAccountSummaryCommand());
      return { used: SummaryMap.Roles ?? 0, limit: SummaryMap.RolesQuota };
    },
  },
];

export const regionalQuotas: AwsRule = {
  id: "quota",
  description: `Counting those already in use, the account would have more ${listOf(
    QUOTAS.map(({ noun }) => noun),
    "or",
  )} than the quota`,
  looksAt: "the account's quotas",
  async *check(situation) {
    yield QUOTAS.map(
      async ({ noun, quota, kinds, path, otherwise, tellsLimit, usage }): Promise<AccountFinding | undefined> => {
        const { client: aws } = situation;
        const more = netGain(situation, kinds);
        if (more <= 0) return undefined;
        if (!tellsLimit) readAhead(() => [limitOf(aws, quota)]);
        const { used, limit: told } = await usage(aws);
        const limit = told ?? (await limitOf(aws, quota));
        if (used + more <= limit) return undefined;
        return {
          path,
          message: `the quota of ${noun} is ${limit}, with ${used} in use, and this needs ${more} more`,
          fix: `${otherwise}, or ${raising(aws, quota, used + more)}`,
        };
      },
    );
  },
};
