import { BALANCER_CONTROLLER_TAG, CLUSTER_TAG } from "../client/tags.ts";
import type { AwsSpec } from "../spec.ts";
import { allow, of, type Statement } from "./statements.ts";

const ELB = "elasticloadbalancing";
const words = (service: string, ...lines: string[]) => of(service, ...lines.join(" ").split(" "));
const describing = (service: string, ...lines: string[]) =>
  words(service, ...lines).map((action) => action.replace(":", ":Describe"));

const READS = [
  ...describing(
    "ec2",
    "AccountAttributes Addresses AvailabilityZones CoipPools Instances InternetGateways IpamPools NetworkInterfaces",
    "RouteTables SecurityGroups Subnets Tags VpcPeeringConnections Vpcs",
  ),
  ...words("ec2", "GetCoipPoolUsage GetSecurityGroupsForVpc"),
  ...describing(
    ELB,
    "CapacityReservation ListenerAttributes ListenerCertificates Listeners LoadBalancerAttributes LoadBalancers Rules",
    "SSLPolicies Tags TargetGroupAttributes TargetGroups TargetHealth TrustStores",
  ),
  ...words("acm", "DescribeCertificate ListCertificates"),
  ...words("iam", "GetServerCertificate ListServerCertificates"),
  "cognito-idp:DescribeUserPoolClient",
];

const FIREWALLS = [
  ...["waf-regional", "wafv2"].flatMap((service) =>
    words(service, "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource"),
  ),
  ...words("shield", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState"),
  `${ELB}:SetWebAcl`,
];

const LISTENERS = words(
  ELB,
  "AddListenerCertificates CreateListener DeleteListener ModifyListener RemoveListenerCertificates",
  "CreateRule DeleteRule ModifyRule SetRulePriorities",
);

/** It opens the nodes' own security groups to its balancers, and those lack its tag. */
const GROUPS = words("ec2", "AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress");

const ON_ITS_OWN = [
  "ec2:DeleteSecurityGroup",
  ...words(
    ELB,
    "DeleteLoadBalancer ModifyCapacityReservation ModifyIpPools ModifyListenerAttributes ModifyLoadBalancerAttributes",
    "SetIpAddressType SetSecurityGroups SetSubnets DeleteTargetGroup ModifyTargetGroup ModifyTargetGroupAttributes",
  ),
];

const [IN_REQUEST, ON_RESOURCE] = ["Request", "Resource"].map(
  (where) => `aws:${where}Tag/${BALANCER_CONTROLLER_TAG}`,
) as [string, string];
const TAGS_IT = { Null: { [IN_REQUEST]: "false" } };
const IS_TAGGED = { Null: { [ON_RESOURCE]: "false" } };
/** The tag that says whose it is can be neither changed nor removed. */
const KEEPS_THE_TAG = { Null: { [IN_REQUEST]: "true", ...IS_TAGGED.Null } };

const TARGETS = of(ELB, "DeregisterTargets", "RegisterTargets");

/** A TargetGroupBinding may name any target group, so whoever can write one could otherwise divert the API's traffic. */
const NOT_ON_THE_API: Statement = {
  Effect: "Deny",
  Action: [...LISTENERS, ...TARGETS, ...of(ELB, "AddTags", "RemoveTags")],
  Resource: ["*"],
  Condition: { Null: { [`aws:ResourceTag/${CLUSTER_TAG}`]: "false" } },
};

/** Allows what the policy that is published with the AWS Load Balancer Controller v3.5.0 allows, and no more. */
export function balancerController({ target }: AwsSpec, arn: (rest: string) => string): Statement[] {
  const groups = [arn("ec2:*:*:security-group/*")];
  const targets = [arn(`${ELB}:*:*:targetgroup/*/*`)];
  const ofBoth = (type: string, rest: string) =>
    ["net", "app"].map((sort) => arn(`${ELB}:*:*:${type}/${sort}/${rest}`));
  const made = [...targets, ...ofBoth("loadbalancer", "*/*")];
  const creates = ["CreateLoadBalancer", "CreateTargetGroup"];
  const tagging = of(ELB, "AddTags", "RemoveTags");
  return [
    ...allow([...READS, ...FIREWALLS, ...LISTENERS, ...GROUPS]),
    ...allow(["iam:CreateServiceLinkedRole"], ["*"], {
      StringEquals: { "iam:AWSServiceName": `${ELB}.amazonaws.com` },
    }),
    ...allow(of(ELB, ...creates), ["*"], TAGS_IT),
    ...allow(ON_ITS_OWN, ["*"], IS_TAGGED),
    ...allow(TARGETS, targets),
    ...allow(["ec2:CreateTags"], groups, { ...TAGS_IT, StringEquals: { "ec2:CreateAction": "CreateSecurityGroup" } }),
    ...allow([`${ELB}:AddTags`], made, { ...TAGS_IT, StringEquals: { [`${ELB}:CreateAction`]: creates } }),
    ...allow(of("ec2", "CreateTags", "DeleteTags"), groups, KEEPS_THE_TAG),
    ...allow(tagging, made, KEEPS_THE_TAG),
    ...allow(tagging, [...ofBoth("listener", "*/*/*"), ...ofBoth("listener-rule", "*/*/*")]),
    ...(target === "ec2" ? [NOT_ON_THE_API] : []),
  ];
}
