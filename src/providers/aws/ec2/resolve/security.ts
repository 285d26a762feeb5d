import { defaultKept } from "../../../../core/checks/default-kept.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import type { Finding } from "../../../../core/util/error.ts";
import { policyKept } from "../../../../kubeadm/security.ts";
import { volume } from "../../kinds/ec2/volume.ts";
import type { Ec2Spec } from "../fields.ts";
import { newSecurity, readSecurity, SECURITY_TAG, type Security, sendsAudit } from "../graph/security.ts";
import { stored } from "./stored.ts";

function auditOf({ logs: { types, retentionDays } = {} }: Ec2Spec, had: Security): Security["audit"] {
  if (types?.length === 0) return "off";
  // A file that gives only the retention wants logs.
  return (types || retentionDays) && !sendsAudit(had) ? "on" : had.audit;
}

/** A running cluster keeps what it has for as long as its file is silent. */
export function securityOf(spec: Ec2Spec, observed: readonly Live[]): Security {
  if (liveOf(observed, volume).length === 0) return newSecurity(spec);
  const had = readSecurity(stored(observed, SECURITY_TAG));
  return { networkPolicy: spec.network.policy ?? had.networkPolicy, audit: auditOf(spec, had) };
}

export function keptDefaults(spec: Ec2Spec, { networkPolicy, audit }: Security): Finding[] {
  const what = "the control planes send no audit log to CloudWatch Logs";
  return [
    ...(audit ? [] : [defaultKept("logs.types", what, "logs: { types: [audit] }", "logs: { types: [] }")]),
    ...(networkPolicy === undefined ? policyKept(spec) : []),
  ];
}
