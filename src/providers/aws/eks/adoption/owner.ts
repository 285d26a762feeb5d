import { isAboutOwner, ownerOnAnyCloud } from "../../../../core/adoption/old-owner.ts";
import type { OldOwner } from "../../../../core/adoption/running.ts";
import type { Tags } from "../../client/tags.ts";
import type { Running } from "./read.ts";

const STACK_TAG = "aws:cloudformation:stack-name";
const EKSCTL_TAG = "alpha.eksctl.io/cluster-name";

/** On another resource these would be wrong, or would make a controller choose it. */
const OF_TOOLS = /^(Name$|aws:|eks:|slipway-|([\w-]+\.)*(eksctl\.io|k8s\.io|kubernetes\.io|karpenter\.sh|k8s\.aws)\/)/;

/** The tags that become the file's. The others stay where they are. */
export const teamsTags = (tags: Tags = {}): Tags =>
  Object.fromEntries(Object.entries(tags).filter(([key, value]) => !OF_TOOLS.test(key) && !isAboutOwner(key, value)));

function retention(stacks: string[], region: string): string[] {
  const of = `--region ${region} --stack-name STACK`;
  return [
    `For each STACK of ${stacks.join(", ")}, in this order:`,
    `aws cloudformation get-template ${of} --query TemplateBody --output json > stack.json`,
    // CloudFormation may see no update in a policy alone, and does in metadata.
    `jq -c '.Resources[] |= (.DeletionPolicy = "Retain" | .Metadata.Retained = true)' stack.json > retained.json  # in YAML, add both to each resource`,
    `aws cloudformation update-stack ${of} --template-body file://retained.json --capabilities CAPABILITY_NAMED_IAM  # give any parameter UsePreviousValue=true`,
    `aws cloudformation wait stack-update-complete ${of}`,
    "Go on only once get-template shows Retain on every resource.",
    `aws cloudformation update-termination-protection ${of} --no-enable-termination-protection`,
    `aws cloudformation delete-stack ${of}`,
  ];
}

/** Names go into commands, and whoever may tag a cluster chooses them. */
const isStackName = (name: string | undefined): name is string => /^[A-Za-z][A-Za-z0-9-]*$/.test(name ?? "");

export function ownerOf({ cluster, groups, addons, people, identities }: Running, region: string): OldOwner {
  const { tags = {}, name } = cluster;
  const isEksctl = EKSCTL_TAG in tags;
  if (isEksctl || STACK_TAG in tags) {
    const named = (part: string) => (isEksctl ? `eksctl-${name}-${part.replaceAll("_", "-")}` : undefined);
    // The cluster's stack comes last, since the others import its outputs.
    const stacks = [
      ...groups.map(
        (group) => group.tags?.[STACK_TAG] ?? (group.tags?.[EKSCTL_TAG] && named(`nodegroup-${group.nodegroupName}`)),
      ),
      tags[STACK_TAG] ?? named("cluster"),
    ].filter(isStackName);
    const steps = retention([...new Set(stacks.toReversed())].toReversed(), region);
    if (!isEksctl) return { tool: "CloudFormation", tag: STACK_TAG, steps };
    const rest = [
      `Before the cluster's stack, do the same for any other whose name starts with eksctl-${name}-.`,
      "Never run `eksctl delete`, which deletes through EKS whatever the stacks retain.",
    ];
    return { tool: "eksctl", tag: EKSCTL_TAG, steps: [...steps, ...rest] };
  }
  const parts = {
    aws_eks_node_group: groups,
    aws_eks_addon: addons,
    aws_eks_access_entry: people,
    aws_eks_access_policy_association: people.flatMap(({ policies }) => policies),
    aws_eks_pod_identity_association: identities,
  };
  const types = Object.entries(parts).flatMap(([type, all]) => (all.length > 0 ? type : []));
  return ownerOnAnyCloud(tags, ["aws_eks_cluster", ...types]);
}
