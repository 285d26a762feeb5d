import type { Aws } from "./aws.ts";
import { KINDS } from "./ec2/kinds.ts";
import { listAll } from "./ec2/listing.ts";
import { clusters } from "./eks/state.ts";
import { balancers, itemsOf, listeners, targetGroups } from "./elb/state.ts";
import { eventRules } from "./events.ts";
import { allKeys } from "./kms.ts";
import { logEntries } from "./logs.ts";
import { route53Entries } from "./route53.ts";
import { bucketEntries } from "./s3.ts";
import { queues } from "./sqs.ts";
import { type Fields, isFields } from "./wire/operation.ts";

/** Sorted ids or names by kind. Kinds with nothing are left out, so a new account gives `{}`. */
export type Inventory = Record<string, string[]>;

/** What comes with an account or a VPC, and what is gone but still described, was not left behind. */
function isLeftBehind(item: Fields): boolean {
  const state = isFields(item.State) ? item.State.Name : item.State;
  const isMain = Array.isArray(item.Associations) && item.Associations.some((each) => isFields(each) && each.Main);
  const isGiven = item.IsDefault || item.DefaultForAz || item.GroupName === "default" || isMain;
  return !isGiven && state !== "deleted" && state !== "terminated";
}

type Entry = [kind: string, name: string | undefined];

async function ec2Entries(aws: Aws): Promise<Entry[]> {
  const entries: Entry[] = [];
  const { SecurityGroups = [] } = await aws.ec2("DescribeSecurityGroups", {});
  const defaultGroups = SecurityGroups.filter(({ GroupName }) => GroupName === "default").map(({ GroupId }) => GroupId);
  const isDefaultRule = (item: Fields) =>
    defaultGroups.includes(`${item.GroupId}`) && item.IpProtocol === "-1" && (item.IsEgress || !item.CidrIpv4);
  for (const kind of KINDS) {
    const items = (await listAll(aws, kind)).filter((item) => isLeftBehind(item) && !isDefaultRule(item));
    entries.push(...items.map((item): Entry => [`ec2.${kind.name}`, `${item[kind.id]}`]));
  }
  const { RouteTables = [] } = await aws.ec2("DescribeRouteTables", {});
  for (const { RouteTableId, Routes = [] } of RouteTables) {
    for (const route of Routes.filter(({ GatewayId }) => GatewayId !== "local")) {
      entries.push(["ec2.route", `${RouteTableId}/${route.DestinationCidrBlock ?? route.DestinationPrefixListId}`]);
    }
  }
  const { KeyPairs = [] } = await aws.ec2("DescribeKeyPairs", {});
  return [...entries, ...KeyPairs.map(({ KeyName }): Entry => ["ec2.key-pair", KeyName])];
}

async function iamEntries(aws: Aws): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const { RoleName } of (await aws.iam("ListRoles", {})).Roles ?? []) {
    const { AttachedPolicies = [] } = await aws.iam("ListAttachedRolePolicies", { RoleName });
    const { PolicyNames = [] } = await aws.iam("ListRolePolicies", { RoleName });
    const policies = [...AttachedPolicies.map(({ PolicyName }) => PolicyName), ...PolicyNames];
    entries.push(["iam.role", RoleName], ...policies.map((name): Entry => ["iam.role-policy", `${RoleName}/${name}`]));
  }
  const { InstanceProfiles = [] } = await aws.iam("ListInstanceProfiles", {});
  const { Policies = [] } = await aws.iam("ListPolicies", { Scope: "Local" });
  const { OpenIDConnectProviderList = [] } = await aws.iam("ListOpenIDConnectProviders", {});
  return [
    ...entries,
    ...InstanceProfiles.map(({ InstanceProfileName }): Entry => ["iam.instance-profile", InstanceProfileName]),
    ...Policies.map(({ PolicyName }): Entry => ["iam.policy", PolicyName]),
    ...OpenIDConnectProviderList.map(({ Arn }): Entry => ["iam.oidc-provider", Arn]),
  ];
}

function eksEntries(aws: Aws): Entry[] {
  return [...clusters(aws)].flatMap(
    ([name, { nodegroups, addons, accessEntries, podIdentities, fargateProfiles }]): Entry[] => {
      const children = (kind: string, keys: Iterable<string>) =>
        [...keys].map((key): Entry => [kind, `${name}/${key}`]);
      const accounts = [...podIdentities.values()].map((each) => `${each.namespace}/${each.serviceAccount}`);
      return [
        ["eks.cluster", name],
        ...children("eks.nodegroup", nodegroups.keys()),
        ...children("eks.addon", addons.keys()),
        ...children("eks.access-entry", accessEntries.keys()),
        ...children("eks.pod-identity", accounts),
        ...children("eks.fargate-profile", fargateProfiles.keys()),
      ];
    },
  );
}

async function groupEntries(aws: Aws): Promise<Entry[]> {
  const { AutoScalingGroups = [] } = await aws.autoscaling("DescribeAutoScalingGroups", {});
  return AutoScalingGroups.map((group) => ["autoscaling.group", group.AutoScalingGroupName]);
}

async function parameterEntries(aws: Aws): Promise<Entry[]> {
  const { Parameters = [] } = await aws.ssm("DescribeParameters", {});
  return Parameters.map(({ Name }) => ["ssm.parameter", Name]);
}

async function balancerEntries(aws: Aws): Promise<Entry[]> {
  const { LoadBalancerDescriptions: classic = [] } = await aws.elb("DescribeLoadBalancers", {});
  return [
    ...classic.map(({ LoadBalancerName }): Entry => ["elb.classic", LoadBalancerName]),
    ...itemsOf(balancers(aws)).map(({ LoadBalancerName }): Entry => ["elb.load-balancer", LoadBalancerName]),
    ...itemsOf(listeners(aws)).map(({ Port }): Entry => ["elb.listener", `${Port}`]),
    ...itemsOf(targetGroups(aws)).map(({ TargetGroupName }): Entry => ["elb.target-group", TargetGroupName]),
  ];
}

/** No one can delete a key at once, so one that is to be deleted was not left behind. */
async function keyEntries(aws: Aws): Promise<Entry[]> {
  const keys = (await allKeys(aws)).filter(({ KeyState }) => KeyState !== "PendingDeletion");
  const { Aliases = [] } = await aws.kms("ListAliases", {});
  const own = Aliases.filter(({ AliasName }) => !AliasName?.startsWith("alias/aws/"));
  return [
    ...keys.map(({ KeyId }): Entry => ["kms.key", KeyId]),
    ...own.map(({ AliasName }): Entry => ["kms.alias", AliasName]),
  ];
}

const messagingEntries = (aws: Aws): Entry[] => [
  ...[...queues(aws).keys()].map((name): Entry => ["sqs.queue", name]),
  ...[...eventRules(aws).keys()].map((name): Entry => ["events.rule", name]),
];

export async function inventory(aws: Aws): Promise<Inventory> {
  const byKind: Inventory = {};
  for (const entriesOf of [
    ec2Entries,
    iamEntries,
    eksEntries,
    groupEntries,
    parameterEntries,
    balancerEntries,
    keyEntries,
    logEntries,
    messagingEntries,
    route53Entries,
    bucketEntries,
  ]) {
    for (const [kind, name = ""] of await entriesOf(aws)) byKind[kind] = [...(byKind[kind] ?? []), name].sort();
  }
  return byKind;
}
