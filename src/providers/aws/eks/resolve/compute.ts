import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import { hasAddon } from "../../../../core/spec/spec.ts";
import type { Finding } from "../../../../core/util/error.ts";
import type { Aws } from "../../client/aws.ts";
import { roleName } from "../../graph/builder.ts";
import type { NetworkFacts } from "../../graph/facts.ts";
import { groupsIn } from "../../groups.ts";
import { turnsOff } from "../../kinds/eks/auto-mode.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import { role } from "../../kinds/iam/role.ts";
import { karpenterMachines } from "../../kinds/karpenter/made.ts";
import { KARPENTER_NODE } from "../../kinds/karpenter/names.ts";
import { SUBNETS } from "../../resolve/existing-network.ts";
import type { EksSpec } from "../fields.ts";

const roleOf = ({ cluster, region }: Aws, part: string, observed: readonly Live[]) =>
  liveOf(observed, role).find(({ name }) => name === roleName(cluster, region, part));

/** EKS needs that while it clears Auto Mode away, so a role that has it keeps it. */
export const tagsSessions = (aws: Aws, observed: readonly Live[]): boolean =>
  JSON.stringify(roleOf(aws, "control-plane", observed)?.props.trust ?? {}).includes("sts:TagSession");

const hasKarpenter = (aws: Aws, observed: readonly Live[]): boolean =>
  roleOf(aws, KARPENTER_NODE, observed) !== undefined;

const MOST_NAMED = 10;

/** Without Karpenter nothing would drain its nodes or end their machines, and without their role they stop working. */
export async function karpenterInUse(aws: Aws, observed: readonly Live[]): Promise<Finding[]> {
  const machines = hasKarpenter(aws, observed) ? await karpenterMachines(aws) : [];
  if (machines.length === 0) return [];
  return [
    {
      rule: "karpenter-in-use",
      severity: "error",
      path: "addons",
      message: `the add-on karpenter cannot go while it has ${machines.length === 1 ? "a machine" : `${machines.length} machines`}, which nothing else would terminate`,
      evidence: machines.slice(0, MOST_NAMED).map(({ InstanceId, InstanceType }) => `${InstanceId} (${InstanceType})`),
      fix: "keep it for now, and remove its NodePools, from `addons` or with `kubectl delete nodepools --all`; Karpenter then drains and terminates its machines",
    },
  ];
}

/** EKS ends Auto Mode's nodes before any pool of the same run is made. */
function* autoModeInUse({ aws: { autoMode }, pools, protect }: EksSpec, observed: readonly Live[]): Iterable<Finding> {
  const live = liveOf(observed, cluster).find(({ broken }) => !broken)?.props;
  if (!turnsOff({ autoMode }, live)) return;
  const finding = { severity: "error", path: "aws.autoMode" } as const;
  if (pools.length > 0 && groupsIn(observed).length === 0) {
    const message = "turning Auto Mode off terminates its nodes at once, and no pool runs yet to take their pods";
    yield { ...finding, rule: "auto-mode-in-use", message, fix: 'first apply the pools with "autoMode: true"' };
  } else if (pools.length === 0 && (protect || live?.protect)) {
    const message = "the cluster is protected, and turning Auto Mode off would leave it without nodes";
    const fix = "add a pool; or first set `protect: false` and run `slipway apply`";
    yield { ...finding, rule: "protected", message, fix };
  }
}

/** Where all of the file's subnets are public, pools use those. */
function* fargateInPublic({ aws }: EksSpec, { existing }: NetworkFacts): Iterable<Finding> {
  const isPublic = existing?.subnets.some(({ id }) => existing.publicSubnets.some((each) => each.id === id));
  if (aws.fargate.length === 0 || !isPublic) return;
  const message = "Fargate runs pods only in private subnets, and these lead to an internet gateway";
  const fix = "name subnets whose route table leads to a NAT gateway";
  yield { rule: "fargate-subnets", severity: "error", path: SUBNETS, message, fix };
}

export const computeFindings = async (aws: Aws, spec: EksSpec, network: NetworkFacts, observed: readonly Live[]) => [
  ...(hasAddon(spec, "karpenter") ? [] : await karpenterInUse(aws, observed)),
  ...autoModeInUse(spec, observed),
  ...fargateInPublic(spec, network),
];
