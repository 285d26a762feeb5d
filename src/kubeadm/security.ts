import { defaultKept } from "../core/checks/default-kept.ts";
import type { Resolved } from "../core/driver.ts";
import { choice } from "../core/spec/declare.ts";
import { DEFAULT_RETENTION_DAYS, logs } from "../core/spec/fields/security.ts";
import type { Finding } from "../core/util/error.ts";

// How `logs` and `network.policy` reach a cluster whose control plane is ours.

export const auditLog = (note: string, ofRetention: "new nodes" | "in place") =>
  logs(choice(["audit"]), note, { edit: "new nodes" }, { edit: ofRetention });

interface Security {
  logs?: { types?: string[]; retentionDays?: number };
  network: { policy?: boolean; cni?: string };
  artifacts: { source?: string };
}

/** Undefined: no audit log is kept. */
export const auditDaysOf = ({ logs }: Pick<Security, "logs">): number | undefined =>
  logs?.types?.length === 0 ? undefined : (logs?.retentionDays ?? DEFAULT_RETENTION_DAYS);

/** A network plugin of the user's own does that itself. */
const canEnforce = ({ network, artifacts }: Security) => network.cni !== "none" && artifacts.source !== "packages";

export const enforcesPolicy = (spec: Security): boolean => canEnforce(spec) && spec.network.policy !== false;

/** For a cluster that runs, and has no record of `network.policy`. */
export function policyKept(spec: Security): Finding[] {
  if (spec.network.policy !== undefined || !canEnforce(spec)) return [];
  const line = (value: boolean) => `network: { policy: ${value} }`;
  return [defaultKept("network.policy", "NetworkPolicy is not enforced", line(true), line(false))];
}

/** None where the file itself says that policies are not Slipway's to enforce. */
export const policyWarnings =
  ({ network }: Security, source: string): Resolved["warnings"] =>
  async (api) =>
    network.policy === false || network.cni === "none"
      ? []
      : (await import("./system/network-policy.ts")).unenforcedPolicies(api, source);
