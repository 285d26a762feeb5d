import { meaningOf } from "../../../../core/export/deferred-value.ts";
import { onlyIn } from "../../../../core/export/exporter.ts";
import { call } from "../../../../core/export/terraform/hcl.ts";
import { toList } from "../../client/tags.ts";
import { type AwsExporters, awsPlaceholder, inPartition, tagArgument } from "../../export/exporter.ts";
import { iamPath, issuerIn, withIssuer } from "./policy.ts";

function issuerOf(providerArn: string): string {
  if (!meaningOf(providerArn)) return issuerIn(providerArn);
  return awsPlaceholder({
    name: "oidc_issuer",
    description: "The cluster's issuer, without its scheme",
    terraform: { expression: `split(":oidc-provider/", ${providerArn})[1]` },
    cloudformation: { expression: { "Fn::Select": [1, { "Fn::Split": [":oidc-provider/", providerArn] }] } },
  });
}

export const iamExporters = {
  oidcProvider: ({ url, audiences, tags }, it) => ({
    topic: "iam",
    terraform: {
      type: "aws_iam_openid_connect_provider",
      body: { url, client_id_list: audiences, tags: it.stamp(tags) },
    },
    cloudformation: {
      type: "AWS::IAM::OIDCProvider",
      properties: { Url: url, ClientIdList: audiences, Tags: toList(it.stamp(tags)) },
    },
    shows: { oidc_provider_arn: { description: "What the roles of service accounts trust", value: it.self("arn") } },
  }),

  role(props, it) {
    const [{ name }, path, tags] = [it, iamPath(it), it.stamp(props.tags)];
    const { trust, boundary } = inPartition(it, { ...props, trust: withIssuer(props.trust, issuerOf) });
    // CloudFormation takes no function in a key, but it takes the whole document as text.
    const hasOpenKeys = props.trust.Statement.some((statement) => "Condition" in statement);
    return {
      topic: "iam",
      terraform: {
        type: "aws_iam_role",
        body: { name, path, permissions_boundary: boundary, assume_role_policy: call("jsonencode", trust), tags },
        id: name,
      },
      cloudformation: {
        type: "AWS::IAM::Role",
        properties: {
          RoleName: name,
          Path: path,
          PermissionsBoundary: boundary,
          AssumeRolePolicyDocument: hasOpenKeys ? JSON.stringify(trust) : trust,
          Tags: toList(tags),
        },
        attributes: { uniqueId: "RoleId" },
      },
    };
  },

  policyAttachment: ({ role, policyArn }, it) => ({
    topic: "iam",
    terraform: {
      type: "aws_iam_role_policy_attachment",
      body: { role, policy_arn: inPartition(it, policyArn) },
      id: `${role}/${policyArn}`,
    },
    cloudformation: { into: role, properties: { ManagedPolicyArns: [inPartition(it, policyArn)] } },
  }),

  inlinePolicy({ role, policyName, ...props }, it) {
    const document = inPartition(it, props.document);
    return {
      topic: "iam",
      terraform: {
        type: "aws_iam_role_policy",
        body: { name: policyName, role, policy: call("jsonencode", document) },
        id: `${role}:${policyName}`,
      },
      cloudformation: { into: role, properties: { Policies: [{ PolicyName: policyName, PolicyDocument: document }] } },
    };
  },

  instanceProfile({ role, tags }, it) {
    const [{ name }, path] = [it, iamPath(it)];
    return {
      topic: "iam",
      terraform: { type: "aws_iam_instance_profile", body: { name, path, role, tags: it.stamp(tags) }, id: name },
      cloudformation: {
        type: "AWS::IAM::InstanceProfile",
        properties: { InstanceProfileName: name, Path: path, Roles: [role] },
      },
      manualSteps: meaningOf(role)
        ? []
        : onlyIn("cloudformation", it, {
            when: "before",
            text: `Allow cloudformation:SignalResource in the role ${role}. Its nodes tell the stack when they have joined.`,
          }),
      untagged: {
        what: `The instance profile ${name}`,
        command: `aws iam tag-instance-profile --region ${it.region} --instance-profile-name ${name} --tags ${tagArgument(it.stamp(tags))}`,
      },
    };
  },
} satisfies Partial<AwsExporters>;
