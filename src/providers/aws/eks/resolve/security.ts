import { bringsOwnCni } from "../../../../core/addons/cni.ts";
import { defaultKept } from "../../../../core/checks/default-kept.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import type { Finding } from "../../../../core/util/error.ts";
import type { Aws } from "../../client/aws.ts";
import { groupName } from "../../graph/facts.ts";
import { groupsIn } from "../../groups.ts";
import { hashIn } from "../../kinds/autoscaling/machines.ts";
import { launchTemplate } from "../../kinds/ec2/launch-template.ts";
import { addon, enforces } from "../../kinds/eks/addon.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import { resolveLogGroup } from "../../resolve/log-group.ts";
import { renamedFrom } from "../../resolve/renames.ts";
import { hasCoreAddons } from "../compute.ts";
import type { EksSpec } from "../fields.ts";
import { DEFAULT_LOG_TYPES, type EksPool, nodeSettingsOf } from "../graph/facts.ts";
import { enforcesPolicy, POLICY_SETTING, writtenPolicy } from "../network-policy.ts";
import { adoptedCluster } from "./adopted.ts";
import { otherCni } from "./own-cni.ts";

// New clusters and pools are safe unasked. One that runs keeps what it has for as long as its file is silent.

const runningIn = (observed: readonly Live[]) => liveOf(observed, cluster).find(({ broken }) => !broken)?.props;

function logTypesOf({ logs }: EksSpec, observed: readonly Live[], findings: Finding[]): string[] {
  const running = runningIn(observed)?.logTypes;
  if (logs?.types || !running) return logs?.types ?? DEFAULT_LOG_TYPES;
  // A file that gives only the retention wants logs.
  if (logs && running.length === 0) return DEFAULT_LOG_TYPES;
  if (!running.includes("audit")) {
    const line = (types: string[]) => `logs: { types: [${types.join(", ")}] }`;
    const toTake = line([...new Set([...running, ...DEFAULT_LOG_TYPES])]);
    findings.push(defaultKept("logs.types", "the control plane keeps no audit log", toTake, line(running)));
  }
  return running;
}

const ONLY_THE_CNI_KEEPS = {
  severity: "error",
  message:
    "NetworkPolicy is not enforced now, and a file without network.policy would turn it on, because the cluster has only Auto Mode's nodes",
} as const;

function networkPolicyOf(spec: EksSpec, observed: readonly Live[], findings: Finding[]): boolean | undefined {
  const cni = liveOf(observed, addon).find(({ name }) => name === "vpc-cni")?.props;
  // Nodes come after the CNI, so a cluster with neither has run no pod yet.
  const isNew = !cni && groupsIn(observed).length === 0 && !adoptedCluster(observed);
  const isKept = !isNew && writtenPolicy(spec) === undefined;
  if (isKept ? enforces(cni) : enforcesPolicy(spec)) return true;
  if (isKept && enforcesPolicy(spec) && !bringsOwnCni(spec) && (cni || !adoptedCluster(observed))) {
    const line = (policy: boolean) => `network: { policy: ${policy} }`;
    const kept = defaultKept("network.policy", "NetworkPolicy is not enforced", line(true), line(false));
    findings.push(hasCoreAddons(spec) ? kept : { ...kept, ...ONLY_THE_CNI_KEEPS });
  }
  // To tell the CNI what it does anyway would restart it.
  return !isKept && cni?.configuration?.[POLICY_SETTING] !== undefined ? false : undefined;
}

function otherKey({ encryption: { secrets } }: EksSpec, observed: readonly Live[]): Finding[] {
  const running = runningIn(observed)?.secretsKey;
  if (!running || running === secrets) return [];
  return [
    {
      ...(secrets ? { rule: "cannot-change", severity: "error" } : { rule: "key-kept", severity: "warning" }),
      path: "encryption.secrets",
      message: `the cluster's secrets are encrypted with ${running}, and EKS can neither change nor remove that key`,
      fix: `write \`encryption: { secrets: "${running}" }\``,
    },
  ];
}

/** The facts about logs and NetworkPolicy, and what there is to say of them and of the key for secrets. */
export async function securityOf(aws: Aws, spec: EksSpec, observed: readonly Live[]) {
  const findings = [...otherKey(spec, observed), ...otherCni(spec, observed)];
  const logTypes = logTypesOf(spec, observed, findings);
  const networkPolicy = networkPolicyOf(spec, observed, findings);
  const { logGroup, findings: ofGroup } = await resolveLogGroup(aws, spec.logs, observed, logTypes.length > 0);
  return { facts: { logTypes, logGroup, networkPolicy }, findings: [...findings, ...ofGroup] };
}

/** The file, with `podsUseNodeRole` on each pool whose pods have had that so far, also under an earlier name. */
export function keepingHops(spec: EksSpec, observed: readonly Live[], publicKey: string | undefined) {
  const groups = groupsIn(observed);
  const renamed = renamedFrom(spec.name, spec.pools, groups);
  function letsPodsThrough(pool: EksPool): boolean {
    const own = renamed.get(pool.name) ?? groups.filter(({ name }) => name === groupName(spec.name, pool.name));
    // A hash that fits outranks the template, which someone may have edited.
    const asBuilt = [false, true].find((podsUseNodeRole) => {
      const hash = nodeSettingsOf({ ...pool, podsUseNodeRole }, publicKey, spec.encryption.disks);
      return own.some(({ props }) => hashIn(props.nodeSettings) === hash);
    });
    const template = liveOf(observed, launchTemplate).find(({ name }) => name === own[0]?.name);
    return asBuilt ?? (template?.props.metadata?.hops ?? 1) > 1;
  }
  const findings: Finding[] = [];
  const pools = spec.pools.map((pool, index) => {
    if (pool.podsUseNodeRole !== undefined || !letsPodsThrough(pool)) return pool;
    const what = `the pods of the pool ${pool.name} can use their node's role`;
    findings.push(
      defaultKept(`pools[${index}].podsUseNodeRole`, what, "podsUseNodeRole: false", "podsUseNodeRole: true"),
    );
    return { ...pool, podsUseNodeRole: true };
  });
  return { spec: { ...spec, pools }, findings };
}
