import { type Resource, ref } from "../../../../core/engine/resource.ts";
import { hasAddon } from "../../../../core/spec/spec.ts";
import type { Builder } from "../../graph/builder.ts";
import { awsPolicy } from "../../graph/security.ts";
import type { ClusterOutputs } from "../../kinds/eks/cluster.ts";
import { INTERRUPTIONS, KARPENTER_NODE, queueName, ruleName } from "../../kinds/karpenter/names.ts";
import { interruptionQueue } from "../../kinds/karpenter/queue.ts";
import { interruptionRule } from "../../kinds/karpenter/rule.ts";
import type { EksSpec } from "../fields.ts";
import type { Facts } from "./facts.ts";
import { nodeRoles } from "./node-roles.ts";

/** A notice is of no use once its machine has ended. */
const RETENTION_SECONDS = 300;

/** What Karpenter needs beside its own role, which it gets as any built-in add-on does. */
export function addKarpenter(graph: Builder, spec: EksSpec, facts: Facts, cluster: Resource<ClusterOutputs>): void {
  if (!hasAddon(spec, "karpenter")) return;
  const { add, tags } = graph;
  // With no SSH key, Session Manager is the only way into these nodes. Karpenter's own guide grants it too.
  const policies = [awsPolicy(graph, "AmazonSSMManagedInstanceCore"), ...spec.aws.nodePolicies];
  nodeRoles(graph, spec, facts, cluster)({ managed: false, os: "al2023", policies }, KARPENTER_NODE);

  const settings = { retentionSeconds: RETENTION_SECONDS, encrypted: true, onlyFromRules: true, tags };
  const queueArn = ref(add(interruptionQueue, queueName(spec.name), settings), "arn");
  for (const [service, types] of Object.entries(INTERRUPTIONS)) {
    const pattern = { source: [`aws.${service}`], "detail-type": types };
    add(interruptionRule, ruleName(spec.name, service), { pattern, enabled: true, queueArn, tags });
  }
}
