import { ec2Principals } from "../../client/partition.ts";
import type { Builder } from "../../graph/builder.ts";
import { usingDiskKey } from "../../graph/policies.ts";
import { addRoleWith, awsPolicy } from "../../graph/security.ts";
import type { Statement } from "../../graph/statements.ts";
import { AUTO_NODE } from "../compute.ts";
import type { EksSpec } from "../fields.ts";

/** What the control plane's role needs as well, since Auto Mode makes machines, volumes and balancers in its name. */
export function autoModeRights({ aws: { autoMode }, encryption: { disks } }: EksSpec) {
  const parts = autoMode ? ["Compute", "BlockStorage", "LoadBalancing", "Networking"] : [];
  const inline: Record<string, Statement[]> = autoMode && disks ? { "disk-key": usingDiskKey(disks) } : {};
  return { managed: parts.map((part) => `AmazonEKS${part}Policy`), inline };
}

/** The cluster's properties for Auto Mode, and what they wait for. EKS makes the nodes' access entry and profile. */
export function addAutoMode(graph: Builder, spec: EksSpec) {
  const { autoMode, nodePolicies } = spec.aws;
  if (!autoMode) return { props: { ...(autoMode === false && { autoMode }) }, ready: [] };
  const policies = ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"];
  const arns = policies.map((name) => awsPolicy(graph, name));
  const { arn, ready } = addRoleWith(graph, spec, AUTO_NODE, { for: ec2Principals(spec.region) }, [
    ...arns,
    ...nodePolicies,
  ]);
  return { props: { autoMode, autoNodeRole: arn }, ready };
}
