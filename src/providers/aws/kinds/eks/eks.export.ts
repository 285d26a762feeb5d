import { keyOf } from "../../../../core/engine/resource.ts";
import { AUTOSCALED, keepReason, type TerraformPart } from "../../../../core/export/exporter.ts";
import { block, call, fromApi, raw } from "../../../../core/export/terraform/hcl.ts";
import { isMap, mapValues, unlessEmpty } from "../../../../core/export/words.ts";
import { fit } from "../../../../core/util/names.ts";
import { knownAddon } from "../../catalog/eks-addons.ts";
import { type Tags, toList, withRecord } from "../../client/tags.ts";
import { POLICY_SETTING } from "../../eks/network-policy.ts";
import { retention } from "../../export/cloudformation/guard.ts";
import { heldVersion, keptSize } from "../../export/cloudformation/update.ts";
import { type AwsExporters, inPartition, tagArgument } from "../../export/exporter.ts";
import { terraformMoves } from "../../export/upgrade-script.ts";
import { CHOICE_TAG } from "../../graph/facts.ts";
import { isGroup } from "../../groups.ts";
import { ROLE_TAG } from "./access-entry.ts";
import { scopeOf } from "./access-policy.ts";
import { needsNodes } from "./addon.ts";
import { clusterRequest } from "./cluster.ts";
import { profileRequest } from "./fargate-profile.ts";
import { addonVersion, NODE_GROUP, sizeAtCreation, tagNodeGroup, versionOf } from "./later-deployments.export.ts";
import { nodeGroupRequest } from "./node-group.ts";

/** CloudFormation has EKS's own members with a capital, and lists of tags. */
function capitalised(request: object): Record<string, unknown> {
  const convert = (value: unknown, member: string): unknown => {
    if (member === "tags") return toList(value as Tags);
    if (Array.isArray(value)) return value.map((item) => convert(item, member));
    return isMap(value) && member !== "labels" ? capitalised(value) : value;
  };
  return Object.fromEntries(
    Object.entries(request).map(([member, value]) => [
      member.replace(/^./, (first) => first.toUpperCase()),
      convert(value, member),
    ]),
  );
}

/** Tags on something that EKS makes. `owner` is its id. */
const tagsOn = (type: string, owner: string | undefined, own: Tags, body: object): TerraformPart[] =>
  Object.keys(own).length > 0
    ? [
        {
          type,
          suffix: "tags",
          body: { for_each: withRecord(own), ...body },
          id: mapValues(withRecord(own), (_, key) => `${owner},${key}`),
        },
      ]
    : [];

const ONLY_AT_CREATION = "EKS does not report these, and a change to either would replace the cluster.";

/** What Slipway sets unasked is not worth the settings that writing them again would take off. */
const holdsOnlyDefaults = (settings: unknown): boolean =>
  isMap(settings) &&
  Object.entries(settings).every(
    ([key, value]) =>
      ["ADDITIONAL_ENI_TAGS", "extraVolumeTags", POLICY_SETTING].includes(key) || holdsOnlyDefaults(value),
  );

const EACH_TAG = { key: raw("each.key"), value: raw("each.value") };

export const eksExporters = {
  cluster(props, it) {
    // Each format has the logs in a form of its own.
    const request = { ...clusterRequest(it.name, props), logging: undefined, tags: it.stamp(props.tags) };
    const logTypes = unlessEmpty(props.logTypes);
    const logging = logTypes && { clusterLogging: { enabledTypes: logTypes.map((type) => ({ type })) } };
    const groupId = it.self("groupId");
    const ask = `aws eks describe-cluster --region ${it.region} --name ${it.name} --output text`;
    return {
      topic: "cluster",
      leftOut: { theirRole: "`roleArn` has the same.", vpcId: "It follows from the subnets." },
      terraform: [
        {
          type: "aws_eks_cluster",
          body: fromApi({ ...request, enabledClusterLogTypes: logTypes }, { resourcesVpcConfig: "vpc_config" }),
          attributes: {
            server: "endpoint",
            issuer: "identity[0].oidc[0].issuer",
            certificateAuthority: "certificate_authority[0].data",
            groupId: "vpc_config[0].cluster_security_group_id",
          },
          id: it.name,
          lifecycle: {
            keep: keepReason(props.protect),
            ignore: {
              "access_config[0].bootstrap_cluster_creator_admin_permissions": ONLY_AT_CREATION,
              bootstrap_self_managed_addons: ONLY_AT_CREATION,
            },
          },
        },
        ...tagsOn("aws_ec2_tag", groupId, props.groupTags, { resource_id: groupId, ...EACH_TAG }),
      ],
      cloudformation: {
        type: "AWS::EKS::Cluster",
        // EKS now encrypts every resource, and CloudFormation warns of the list that Terraform still requires.
        properties: capitalised({
          ...request,
          logging,
          encryptionConfig: request.encryptionConfig?.map(({ provider }) => ({ provider })),
        }),
        policies: retention(props.protect),
        attributes: {
          server: "Endpoint",
          issuer: "OpenIdConnectIssuerUrl",
          certificateAuthority: "CertificateAuthorityData",
          groupId: "ClusterSecurityGroupId",
        },
      },
      shows: {
        cluster_name: { description: "For `aws eks update-kubeconfig --name`", value: it.self("name") },
        cluster_endpoint: { description: "The URL of the Kubernetes API", value: it.self("server") },
        cluster_certificate_authority: {
          description: "The API's CA certificate, in base64",
          value: it.self("certificateAuthority"),
        },
        cluster_security_group_id: { description: "The security group of every node", value: groupId },
      },
      untagged: unlessEmpty(props.groupTags) && {
        what: "The security group that EKS makes",
        command: `aws ec2 create-tags --region ${it.region} --resources "$(${ask} --query cluster.resourcesVpcConfig.clusterSecurityGroupId)" --tags ${tagArgument(withRecord(props.groupTags))}`,
      },
    };
  },

  accessEntry({ cluster, principalArn, type, roleUniqueId, groups, ...props }, it) {
    const tags = { ...it.stamp(props.tags), ...(roleUniqueId && { [ROLE_TAG]: roleUniqueId }) };
    const kubernetesGroups = unlessEmpty(groups);
    const request = { clusterName: cluster, principalArn: inPartition(it, principalArn), type, kubernetesGroups, tags };
    return {
      topic: "iam",
      terraform: { type: "aws_eks_access_entry", body: fromApi(request), id: `${cluster}:${principalArn}` },
      cloudformation: { type: "AWS::EKS::AccessEntry", properties: capitalised(request) },
    };
  },

  accessPolicy({ principalArn, policyArn, namespaces }, it) {
    const request = { policyArn: inPartition(it, policyArn), accessScope: scopeOf(namespaces) };
    return {
      topic: "iam",
      terraform: {
        type: "aws_eks_access_policy_association",
        body: fromApi({ clusterName: it.cluster, principalArn, ...request }),
        id: `${it.cluster}#${principalArn}#${policyArn}`,
      },
      cloudformation: { into: principalArn, properties: { AccessPolicies: [capitalised(request)] } },
    };
  },

  addon(props, it) {
    const request = {
      clusterName: props.cluster,
      addonName: it.name,
      addonVersion: props.version,
      podIdentityAssociations: props.identities?.length ? props.identities : undefined,
      serviceAccountRoleArn: props.irsaRole,
      tags: it.stamp(props.tags),
    };
    const configuration = unlessEmpty(props.configuration);
    const preserve = !needsNodes(it.name) || undefined;
    // An update keeps what was edited in the cluster, such as a Corefile.
    const own = { resolveConflictsOnCreate: "OVERWRITE", resolveConflictsOnUpdate: "PRESERVE", preserve };
    const isLeftAlone = configuration && (it.live !== undefined || holdsOnlyDefaults(configuration));
    const moves = !props.version && terraformMoves(it.name, it.running.size > 0);
    const whole = `The export sets the whole configuration of the add-on ${it.name}, so put any other setting of it there too, or a deployment may remove that setting.`;
    const noRole = `Only EKS knows which role it recommends for the add-on ${it.name}, so the export has none. If it needs one, list its service account in \`identities\`.`;
    const leftAlone = `The configuration of the add-on ${it.name} is set only at creation, so that other people's settings stay. To change it, as after an edit of \`tags\`, take it out of the \`ignore_changes\` of aws_eks_addon.${it.label}.`;
    const policy = configuration?.[POLICY_SETTING] === "true";
    const policyStep = {
      when: "change" as const,
      path: "network.policy",
      text: `NetworkPolicy enforcement is ${policy ? "on" : "off"} in this export, and Terraform sets it only at creation. To switch it in a running cluster, give aws_eks_addon.${it.label} \`${POLICY_SETTING} = "${policy}"\` in its \`configuration_values\`, and take those out of its \`ignore_changes\`.`,
    };
    // The provider keeps the running configuration where the export has none.
    const keepsPolicy = it.format === "terraform" && it.name === "vpc-cni" && (isLeftAlone || !configuration);
    return {
      topic: "cluster",
      leftOut: { updateFailed: "It is only read.", namespace: "It is the one that EKS chooses." },
      terraform: [
        {
          type: "aws_eks_addon",
          body: fromApi(
            {
              ...request,
              ...own,
              addonVersion: moves ? it.self("wantedVersion") : props.version,
              configurationValues: configuration && call("jsonencode", configuration),
            },
            { podIdentityAssociations: "pod_identity_association" },
          ),
          id: `${props.cluster}:${it.name}`,
          lifecycle: {
            ignore: {
              configuration_values: isLeftAlone && "It is one document, which others may add to.",
              service_account_role_arn:
                !props.irsaRole && "The cluster file sets no such role, so one that others set stays.",
            },
          },
        },
        ...(moves ? [addonVersion(it, props.cluster)] : []),
      ],
      cloudformation: {
        type: "AWS::EKS::Addon",
        properties: capitalised({
          ...request,
          resolveConflicts: own.resolveConflictsOnUpdate,
          configurationValues: configuration && JSON.stringify(configuration),
          preserveOnDelete: preserve,
        }),
      },
      manualSteps: [
        ...(configuration
          ? [{ when: "change" as const, text: isLeftAlone && it.format === "terraform" ? leftAlone : whole }]
          : []),
        ...(keepsPolicy ? [policyStep] : []),
        ...(it.running.size === 0 && knownAddon(it.name).roles === "unknown"
          ? [{ when: "after" as const, text: noRole }]
          : []),
      ],
      // Both engines wait until it is healthy.
      after: needsNodes(it.name) ? it.graph.filter(isGroup).map(keyOf) : [],
    };
  },

  nodeGroup(props, it) {
    const { tags, ...request } = nodeGroupRequest(props, it.stamp(props.tags));
    const autoscaled = props.min < props.max;
    const renames = { nodeRole: "node_role_arn", subnets: "subnet_ids", taints: "taint" };
    const tagging = {
      autoscaling_group_name: it.self("scalingGroup"),
      tag: block({ ...EACH_TAG, propagate_at_launch: true }),
    };
    const ignore = {
      node_group_name_prefix: it.live && "It keeps its name.",
      "scaling_config[0].desired_size": autoscaled && AUTOSCALED,
      "launch_template[0].version": it.live && "Taking the newest version of its template would replace every node.",
    };
    // EKS refuses a version beside an image of one's own.
    const version = props.amiType && versionOf(props.cluster);
    const sized = (desiredSize: unknown) => ({ ...request, scalingConfig: { ...request.scalingConfig, desiredSize } });
    const atCreation = autoscaled && !it.live ? sizeAtCreation(it, props.initialSize, props.max) : props.initialSize;
    const size = autoscaled ? keptSize(it.label, props) : undefined;
    const machines = `${request.amiType ?? "CUSTOM"} ${request.capacityType} ${props.machines}`;
    const template = heldVersion(it.label, props.templateVersion, machines);
    // The other tags change together with the launch template, and EKS refuses such an update.
    const { [CHOICE_TAG]: choice = "", ...otherTags }: Tags = tags;
    return {
      topic: "nodes",
      leftOut: {
        balancers: "Others attach them.",
        isPublic: "It follows from the subnets.",
        desiredOnRecord: "The other engine keeps its own record.",
        desired: "`initialSize` has the same number.",
        rebalancing: "Only a roll of `apply` pauses it.",
        machineTags: it.format === "cloudformation" && "The launch template tags new machines.",
      },
      terraform: [
        {
          type: "aws_eks_node_group",
          body: {
            node_group_name_prefix: `${fit(it.name, 36)}-`,
            version,
            ...fromApi(sized(atCreation), renames),
            tags,
          },
          attributes: { scalingGroup: "resources[0].autoscaling_groups[0].name" },
          id: `${props.cluster}:${it.self("name")}`,
          lifecycle: { createFirst: "Pods need the new nodes before the old ones go.", ignore },
        },
        ...tagsOn("aws_autoscaling_group_tag", it.self("scalingGroup"), props.machineTags, tagging),
      ],
      cloudformation: {
        type: NODE_GROUP,
        // Unnamed, so that CloudFormation can replace it.
        properties: {
          ...capitalised(sized(size?.value ?? props.initialSize)),
          LaunchTemplate: { Id: props.templateId, Version: template.value },
          Tags: it.stamp({ [CHOICE_TAG]: choice }),
        },
        beforeUpdate: [template.call, ...(size ? [size.call] : [])],
      },
      untagged: { what: `The node group ${it.name}`, command: tagNodeGroup(it, otherTags) },
      manualSteps: it.live && [
        {
          when: "change",
          text: `So that the import replaces no node, aws_eks_node_group.${it.label} ignores new versions of its launch template. Take that out of its \`ignore_changes\` to roll them out.`,
        },
      ],
    };
  },

  fargateProfile(props, it) {
    const request = profileRequest(it.live?.outputs.name ?? it.name, props, it.stamp(props.tags));
    const { namespace, labels } = props.selector;
    const Labels = labels && toList(labels);
    return {
      topic: "nodes",
      terraform: {
        type: "aws_eks_fargate_profile",
        body: fromApi(request, { subnets: "subnet_ids", selectors: "selector" }),
        id: `${props.cluster}:${request.fargateProfileName}`,
      },
      cloudformation: {
        type: "AWS::EKS::FargateProfile",
        properties: { ...capitalised(request), Selectors: [{ Namespace: namespace, Labels }] },
      },
    };
  },

  podIdentity({ cluster, namespace, serviceAccount, roleArn, tags }, it) {
    const request = { clusterName: cluster, namespace, serviceAccount, roleArn, tags: it.stamp(tags) };
    return {
      topic: "iam",
      terraform: { type: "aws_eks_pod_identity_association", body: fromApi(request), id: `${cluster},${it.live?.id}` },
      cloudformation: { type: "AWS::EKS::PodIdentityAssociation", properties: capitalised(request) },
    };
  },
} satisfies Partial<AwsExporters>;
