import { bringsOwnCni } from "../../../core/addons/cni.ts";
import type { Format, ManualStep } from "../../../core/export/exporter.ts";
import { desiredSteps } from "../../../core/export/undeployed-edits.ts";
import { nodesPath } from "../ec2/bootstrap/contract.ts";
import type { AwsSpec } from "../spec.ts";
import { stackName } from "./cloudformation/guard.ts";
import { hasOwnGroups } from "./cloudformation/signals.ts";

/** What concerns the cluster as a whole. */
export function awsSteps(spec: AwsSpec, format: Format): ManualStep[] {
  const aws = (call: string) => `aws ${call} --region ${spec.region}`;
  const nodesOwn = `${aws("ssm get-parameters-by-path")} --path ${nodesPath(spec.name)} --recursive --query 'Parameters[].[Name]' --output text`;
  const manualSteps: (ManualStep | false | undefined)[] = [
    format === "cloudformation" &&
      hasOwnGroups(spec) &&
      spec.network.existing && {
        when: "before",
        text: "Nodes report to CloudFormation, so their subnets need a NAT gateway or a VPC endpoint for cloudformation.",
      },
    spec.target === "eks" &&
      bringsOwnCni(spec) && {
        when: "before",
        text: "EKS fails a node group whose nodes do not become Ready, and they need your CNI for that. So run `slipway addons` in a second terminal as soon as the first deployment begins to make node groups.",
      },
    format === "cloudformation" &&
      spec.target === "eks" &&
      spec.pools.some(({ os, managed }) => os === "bottlerocket" && !managed) && {
        when: "after",
        text: "A Bottlerocket node signals only that it has booted. To see whether it has joined the cluster, run:",
        command: "slipway doctor",
      },
    format === "terraform" &&
      hasOwnGroups(spec) && {
        when: "change",
        text: `A new image or new user data reaches only new machines. ${spec.target === "ec2" ? "Refresh the control planes' groups only one at a time. " : ""}To replace a group's machines:`,
        command: `${aws("autoscaling start-instance-refresh")} --auto-scaling-group-name "$GROUP"`,
      },
    format === "cloudformation" &&
      hasOwnGroups(spec) && {
        when: "change",
        text: `Another image, other user data or other tags replace a group's machines one by one${spec.target === "eks" ? ", without a drain" : ", control planes first"}. So keep the images' parameters set.`,
      },
    format === "terraform" &&
      spec.target === "eks" &&
      spec.pools.some(({ managed, min, max }) => managed && min < max) && {
        when: "change",
        text: "Terraform leaves the size of a managed group to its autoscaler, and EKS refuses a `min` above that size or a `max` below it. Before you apply one, bring the size within the new range:",
        command: `${aws("eks update-nodegroup-config")} --cluster-name ${spec.name} --nodegroup-name "$GROUP" \\\n  --scaling-config minSize="$MIN",maxSize="$MAX",desiredSize="$SIZE"`,
      },
    ...desiredSteps<AwsSpec["pools"][number]>(spec.pools, ({ min, max }) => min < max),
    spec.target === "ec2" && {
      when: "change",
      text: "Never remove a control plane this way, not even by lifting the guard: its member would stay in etcd, and count against the majority.",
    },
    {
      when: "removal",
      text: "Delete Services of type LoadBalancer first: what Kubernetes made in the VPC keeps it from being deleted. Claims' volumes stay. Lift the guard, and then:",
      command:
        format === "terraform"
          ? "tofu destroy"
          : `${aws("cloudformation delete-stack")} --stack-name ${stackName(spec.name)}`,
    },
    spec.target === "ec2" && {
      when: "removal",
      text: "Nodes store the cluster's keys in SSM themselves, so those stay, and a later cluster of this name would not boot. Once the machines are gone:",
      command: `${nodesOwn} | xargs -n 1 ${aws("ssm delete-parameter")} --name`,
    },
  ];
  return manualSteps.flatMap((step) => step || []);
}
