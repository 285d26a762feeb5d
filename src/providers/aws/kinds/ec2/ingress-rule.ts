import {
  AuthorizeSecurityGroupEgressCommand,
  AuthorizeSecurityGroupIngressCommand,
  RevokeSecurityGroupEgressCommand,
  RevokeSecurityGroupIngressCommand,
  type SecurityGroupRule,
} from "@aws-sdk/client-ec2";
import { atCreation, type Found, IN_THE_NAME, type Proposal, risksWhere } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { parseCidr } from "../../../../core/util/cidr.ts";
import { unlessAbsent } from "../../client/errors.ts";
import {
  fromList,
  kubernetesTag,
  ownership,
  RESOURCE_TAG,
  retag,
  stamped,
  TAGS,
  type Tags,
} from "../../client/tags.ts";
import { inEc2, onTagged } from "../../permissions/grants.ts";
import { type AwsKind, awsKind, EC2_LAG, madeAlready } from "../kind.ts";
import { isCovered } from "./firewall.ts";
import { listGroups, rulesOf } from "./security-group.ts";
import { ec2Tagger, tagged } from "./tagging.ts";

/** A number is one TCP port. For ICMP the two are its type and code. */
export type Ports = number | { protocol: string; first: number; last: number };

export const EVERY_PORT = { protocol: "-1", first: -1, last: -1 };

interface Props {
  groupId: string;
  port: Ports;
  /** A range, or the id of a group or a prefix list. */
  from: string;
  /** It lets traffic out to `from` instead. */
  isOut?: boolean;
  /** It leads only to an API that is private. Closing a public one makes such rules. */
  toPrivateApi?: boolean;
  tags: Tags;
}

export const rangeOf = (port: Ports) =>
  typeof port === "number" ? { protocol: "tcp", first: port, last: port } : port;

/** The name says all that a rule does, so one edited by hand is another rule. A group of ours goes by its name. */
export function ruleName(group: string, port: Ports, from: string, isOut = false): string {
  const { protocol, first, last } = rangeOf(port);
  return `${group}-${protocol === "tcp" && first === last ? first : `${protocol}:${first}:${last}`}-${isOut ? "to" : "from"}-${from}`;
}

function found(rule: SecurityGroupRule, names = new Map<string, string>()) {
  const { GroupId: groupId = "", IpProtocol: protocol = "", FromPort: first = -1, ToPort: last = -1 } = rule;
  const port = { protocol, first, last };
  const from = rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo?.GroupId ?? "";
  return {
    name: ruleName(names.get(groupId) ?? "", port, names.get(from) ?? from, rule.IsEgress),
    id: rule.SecurityGroupRuleId ?? "",
    props: { groupId, port, from, ...(rule.IsEgress && { isOut: true }), tags: fromList(rule.Tags) },
    outputs: {},
    uses: [groupId, from],
  };
}

/** Either is made only after a new cluster's rules. */
const AT_WORK = ["aws.eks-cluster", "aws.auto-scaling-group"];

/** A rule of a group that is yet to be made is held against those of all the cluster's groups. */
function letsMoreIn({ wanted: { groupId, port, from, toPrivateApi }, observed }: Proposal<Props>): boolean {
  const works = observed.some(({ kind, pending }) => AT_WORK.includes(kind) && !pending);
  if (!works || toPrivateApi || port === undefined || from === undefined) return false;
  // The cluster's own groups hold only its own machines.
  if (observed.some(({ id, outputs }) => id === from || Object.values(outputs).includes(from))) return false;
  const { protocol, first, last } = rangeOf(port);
  const rules: Found<Props>[] = observed.filter(({ kind }) => kind === ingressRule.name);
  const open = rules.flatMap(({ props }) => {
    const old = rangeOf(props.port ?? 0);
    const coversPorts =
      old.protocol === EVERY_PORT.protocol || (old.protocol === protocol && old.first <= first && last <= old.last);
    // One that was added by hand is about to go, and excuses nothing.
    const counts = (groupId ?? props.groupId) === props.groupId && props.tags?.[RESOURCE_TAG];
    return (coversPorts && counts && props.from) || [];
  });
  return parseCidr(from) ? !isCovered(from, open) : !open.includes(from);
}

/** Controllers admit a load balancer by its group, or else by ranges that they describe like this. */
const BY_CONTROLLER = /^(kubernetes\.io\/rule\/|elbv2\.k8s\.aws\/)/;

/**
 * Every way into one of our groups counts, with tags or without: a port opened by hand is drift. The exception is the
 * load balancers' way into the group that is tagged for Kubernetes.
 */
export const ingressRule: AwsKind<Props> = awsKind<Props, object>({
  name: "aws.ingress-rule",
  seconds: 1,
  fields: {
    groupId: "replace",
    tags: TAGS,
    port: IN_THE_NAME,
    from: IN_THE_NAME,
    isOut: IN_THE_NAME,
    toPrivateApi: atCreation("it is not sent, and only tells the rule's risk"),
  },
  usage: FREE,
  permissions: {
    ...inEc2(
      "security-group-rule",
      {
        find: "DescribeSecurityGroupRules",
        create: "AuthorizeSecurityGroupIngress",
        later: "RevokeSecurityGroupIngress",
      },
      onTagged("AuthorizeSecurityGroupIngress"),
    ),
    unseenOffline: true,
  },
  risks: (change) => risksWhere({ exposure: change.action === "create" && letsMoreIn(change) }),
  tolerates: [...EC2_LAG, madeAlready(/^InvalidPermission\.Duplicate/)],
  async find(aws) {
    const names = new Map<string, string>();
    const forKubernetes = new Set<string | undefined>();
    for (const { GroupId = "", Tags } of await listGroups(aws)) {
      const owner = ownership(aws, fromList(Tags));
      if (owner) names.set(GroupId, owner.name);
      if (kubernetesTag(aws.cluster) in fromList(Tags)) forKubernetes.add(GroupId);
    }
    if (names.size === 0) return [];
    const isControllers = ({ GroupId, Description = "", ReferencedGroupInfo: peer }: SecurityGroupRule) =>
      forKubernetes.has(GroupId) && (BY_CONTROLLER.test(Description) || (peer?.GroupId && !names.has(peer.GroupId)));
    const rules = await rulesOf(aws, [...names.keys()]);
    const counts = (rule: SecurityGroupRule) =>
      rule.IsEgress ? ownership(aws, fromList(rule.Tags)) : !isControllers(rule);
    return rules.filter(counts).map((rule) => found(rule, names));
  },
  async create(aws, name, { groupId, port, from, isOut, tags }) {
    const { protocol, first, last } = rangeOf(port);
    const peer = {
      "sg-": { UserIdGroupPairs: [{ GroupId: from }] },
      "pl-": { PrefixListIds: [{ PrefixListId: from }] },
    }[from.slice(0, 3)] ?? { IpRanges: [{ CidrIp: from }] };
    const request = {
      GroupId: groupId,
      IpPermissions: [{ IpProtocol: protocol, FromPort: first, ToPort: last, ...peer }],
      ...tagged("security-group-rule", { name, tags: stamped(aws, name, tags) }),
    };
    const { SecurityGroupRules: [made = {}] = [] } = await (isOut
      ? aws.ec2.send(new AuthorizeSecurityGroupEgressCommand(request))
      : aws.ec2.send(new AuthorizeSecurityGroupIngressCommand(request)));
    return { ...found(made), name };
  },
  async update(aws, live, props) {
    await retag(ec2Tagger(aws, live), props.tags, live.props.tags ?? {});
    return { ...live, props };
  },
  async delete({ ec2 }, { id, props }) {
    const request = { GroupId: props.groupId, SecurityGroupRuleIds: [id] };
    await (props.isOut
      ? ec2.send(new RevokeSecurityGroupEgressCommand(request))
      : ec2.send(new RevokeSecurityGroupIngressCommand(request))
    ).catch(unlessAbsent);
  },
});
