import type { Ec2Spec } from "../fields.ts";

/** What a cluster remembers of `network.policy` and `logs`. One that an earlier release made has neither at first. */
export interface Security {
  networkPolicy?: boolean;
  /** Whether control planes send an audit log. "on" is for a cluster that once sent none, since that takes new ones. */
  audit?: "always" | "on" | "off";
}

/** On the etcd volumes, as NAME=VALUE words. */
export const SECURITY_TAG = "slipway-security";

export const writeSecurity = (security: Security): string =>
  Object.entries(security)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`))
    .join(" ");

export function readSecurity(text = ""): Security {
  const { networkPolicy, audit } = Object.fromEntries(text.split(" ").map((word) => word.split("=")));
  return { networkPolicy: networkPolicy && networkPolicy === "true", audit };
}

export const newSecurity = ({ network, logs }: Ec2Spec): Security => ({
  networkPolicy: network.policy ?? true,
  audit: logs?.types?.length === 0 ? "off" : "always",
});

export const sendsAudit = ({ audit }: Security): boolean => audit === "always" || audit === "on";
