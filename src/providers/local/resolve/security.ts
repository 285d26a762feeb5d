import type { Finding } from "../../../core/util/error.ts";
import { auditDaysOf, policyKept } from "../../../kubeadm/security.ts";
import { policyNeedsImage } from "../checks/index.ts";
import type { LocalSpec } from "../fields.ts";
import type { LocalFacts } from "../graph/facts.ts";

type Security = Pick<LocalFacts, "networkPolicy" | "auditDays">;

export const newSecurity = (spec: LocalSpec): Security => ({
  networkPolicy: spec.network.policy ?? true,
  auditDays: auditDaysOf(spec) ?? 0,
});

/** What the file says, where that differs from the record. */
export function editedSecurity({ network: { policy }, logs }: LocalSpec, facts: Security): Security | undefined {
  const { types, retentionDays } = logs ?? {};
  const days = auditDaysOf({ logs: { types, retentionDays: retentionDays ?? (facts.auditDays || undefined) } }) ?? 0;
  const edits = {
    ...(policy !== undefined && policy !== facts.networkPolicy && { networkPolicy: policy }),
    ...((types || retentionDays) && days !== facts.auditDays && { auditDays: days }),
  };
  return Object.keys(edits).length > 0 ? edits : undefined;
}

const withSource = (spec: LocalSpec, facts: LocalFacts): LocalSpec => ({
  ...spec,
  artifacts: { ...spec.artifacts, source: spec.artifacts.source ?? facts.source },
});

/** The file, saying what the facts do. Without a record, a control plane gets an audit log when it is next replaced. */
export function withSecurity(spec: LocalSpec, facts: LocalFacts): LocalSpec {
  const { networkPolicy: policy = false, auditDays } = facts;
  const logs = auditDays === 0 ? { types: [] } : { retentionDays: auditDays };
  return { ...withSource(spec, facts), network: { ...spec.network, policy }, logs };
}

export function securityFindings(spec: LocalSpec, facts: LocalFacts): Finding[] {
  const sourced = withSource(spec, facts);
  // With the source in the file, `check` has said so already.
  const impossible = spec.artifacts.source ? [] : policyNeedsImage(sourced);
  return [
    ...impossible.map((finding): Finding => ({ ...finding, severity: "error" })),
    ...(facts.networkPolicy === undefined ? policyKept(sourced) : []),
  ];
}
