import { scalingGroup } from "./autoscaling/scaling-group.ts";
import { address } from "./ec2/address.ts";
import { defaultRoute } from "./ec2/default-route.ts";
import { gatewayAttachment } from "./ec2/gateway-attachment.ts";
import { ingressRule } from "./ec2/ingress-rule.ts";
import { internetGateway } from "./ec2/internet-gateway.ts";
import { keyPair } from "./ec2/key-pair.ts";
import { launchTemplate } from "./ec2/launch-template.ts";
import { natGateway } from "./ec2/nat-gateway.ts";
import { routeTable } from "./ec2/route-table.ts";
import { routeTableAssociation } from "./ec2/route-table-association.ts";
import { securityGroup } from "./ec2/security-group.ts";
import { subnet } from "./ec2/subnet.ts";
import { vpc } from "./ec2/vpc.ts";
import { vpcEndpoint } from "./ec2/vpc-endpoint.ts";
import { accessEntry } from "./eks/access-entry.ts";
import { accessPolicy } from "./eks/access-policy.ts";
import { addon } from "./eks/addon.ts";
import { cluster } from "./eks/cluster.ts";
import { sweepingSecurityGroup } from "./eks/cluster-group.ts";
import { fargateProfile } from "./eks/fargate-profile.ts";
import { nodeGroup } from "./eks/node-group.ts";
import { podIdentity } from "./eks/pod-identity.ts";
import { inlinePolicy } from "./iam/inline-policy.ts";
import { instanceProfile } from "./iam/instance-profile.ts";
import { oidcProvider } from "./iam/oidc-provider.ts";
import { policyAttachment } from "./iam/policy-attachment.ts";
import { role } from "./iam/role.ts";
import { interruptionQueue } from "./karpenter/queue.ts";
import { interruptionRule } from "./karpenter/rule.ts";
import type { AwsKind } from "./kind.ts";
import { logGroup } from "./logs/log-group.ts";
import { withNoteKind } from "./ssm/note.ts";

// Kinds are listed by name, so that the compiler can demand an export of each: see ../export/render.ts.

/** What any cluster on AWS is made of. */
export const COMMON = {
  ...{ vpc, subnet, internetGateway, gatewayAttachment, address, natGateway, vpcEndpoint },
  ...{ routeTable, defaultRoute, routeTableAssociation, securityGroup, ingressRule },
  ...{ role, policyAttachment, inlinePolicy, instanceProfile },
  ...{ keyPair, launchTemplate, scalingGroup, logGroup },
};

export const EKS = {
  ...COMMON,
  securityGroup: sweepingSecurityGroup,
  ...{ cluster, accessEntry, accessPolicy, addon, nodeGroup, podIdentity, oidcProvider },
  ...{ fargateProfile, interruptionQueue, interruptionRule },
};

export const EKS_KINDS: AwsKind[] = withNoteKind(Object.values(EKS));
