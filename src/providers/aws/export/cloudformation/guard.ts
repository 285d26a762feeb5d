import { Scalar } from "yaml";
import type { ExportedCluster, ManualStep } from "../../../../core/export/exporter.ts";

// A template cannot guard its own stack, so the deploy command does: a stack policy against updates, and termination
// protection against deletion. For a stack that was deployed in another way, the template still retains the data.

export const POLICY_FILE = "stack-policy.json";
const LIFTED_TEMPLATE = "lifted.yaml";

/** It does nothing, and so can stand for settings: they go into its logical id, and the policy refuses its removal. */
export const PLACEHOLDER_TYPE = "AWS::CloudFormation::WaitConditionHandle";

/** Of both targets, since the policy has to cover what a new template no longer has. */
const GUARDED_TYPES = [
  "AWS::EKS::Cluster",
  "AWS::EC2::Volume",
  "AWS::EC2::NetworkInterface",
  "AWS::KMS::Key",
  "AWS::S3::Bucket",
  "AWS::EC2::VPC",
  "AWS::EC2::Subnet",
  PLACEHOLDER_TYPE,
];

const ALLOW_ALL = { Effect: "Allow", Principal: "*", Action: "Update:*", Resource: "*" };

export const STACK_POLICY = {
  Statement: [
    ALLOW_ALL,
    {
      ...ALLOW_ALL,
      Effect: "Deny",
      Action: ["Update:Replace", "Update:Delete"],
      Condition: { StringEquals: { ResourceType: GUARDED_TYPES } },
    },
  ],
};

export const RETAINED = { UpdateReplacePolicy: "Retain", DeletionPolicy: "RetainExceptOnCreate" };

/** The README's command lifts the retention of lines that end in this comment. */
const LIFTABLE = Object.assign(new Scalar(RETAINED.DeletionPolicy), { comment: " guard" });

/** The policies of a resource that holds the cluster's data. */
export const retention = (protect: boolean): object => (protect ? RETAINED : { ...RETAINED, DeletionPolicy: LIFTABLE });

/** A cluster's name may start with a digit, and a stack's may not. */
export const stackName = (cluster: string): string => `slipway-${cluster}`;

const onStack = ({ cluster, region }: ExportedCluster, call: string) =>
  `aws cloudformation ${call} --region ${region} --stack-name ${stackName(cluster)}`;

export const guardCommands = (exported: ExportedCluster): string[] => [
  `${onStack(exported, "set-stack-policy")} --stack-policy-body file://${POLICY_FILE}`,
  `${onStack(exported, "update-termination-protection")} --enable-termination-protection`,
];

/** `update` gives the command that deploys a template to the stack. */
export const guardSteps = (
  exported: ExportedCluster,
  template: string,
  update: (template: string) => string,
): ManualStep[] => [
  {
    when: "guard",
    text: "The stack policy fails any update that would delete or replace the cluster, its data or its network. If an edit of the cluster file trips it, undo the edit. Termination protection refuses to delete the stack, and the template retains the data even without either.",
  },
  {
    when: "guard",
    text: "To give up the cluster and its data on purpose, lift the guard. With `protect: true` in the cluster file, first set that to false and export. The command that updates the stack puts the guard back.",
    command: [
      `${onStack(exported, "set-stack-policy")} --stack-policy-body '${JSON.stringify({ Statement: [ALLOW_ALL] })}'`,
      `${onStack(exported, "update-termination-protection")} --no-enable-termination-protection`,
      `sed 's/${LIFTABLE.value} #${LIFTABLE.comment}$/Delete/' ${template} > ${LIFTED_TEMPLATE}`,
      update(LIFTED_TEMPLATE),
    ].join("\n"),
  },
];
