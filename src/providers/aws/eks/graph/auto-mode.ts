import { ec2Principals } from "../../client/partition.ts";
import type { Builder } from "../../graph/builder.ts";
import { addRole, awsPolicy } from "../../graph/security.ts";
import { AUTO_NODE } from "../compute.ts";
import type { EksSpec } from "../fields.ts";

/** What the control plane's role needs as well. Its sessions have to be tagged, since these rest on the tags. */
export const AUTO_MODE_POLICIES = ["Compute", "BlockStorage", "LoadBalancing", "Networking"].map(
  (part) => `AmazonEKS${part}Policy`,
);

/** The cluster's properties for Auto Mode, and what they wait for. EKS makes the nodes' access entry and profile. */
export function addAutoMode(graph: Builder, { aws: { autoMode }, region }: EksSpec) {
  if (!autoMode) return { props: { ...(autoMode === false && { autoMode }) }, ready: [] };
  const policies = ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"];
  const arns = policies.map((name) => awsPolicy(graph, name));
  const { arn, ready } = addRole(graph, AUTO_NODE, { for: ec2Principals(region) }, arns);
  return { props: { autoMode, autoNodeRole: arn }, ready };
}
