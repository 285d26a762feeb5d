import type { Cluster } from "@aws-sdk/client-eks";
import { poolsOf } from "../../../../core/checks/rule.ts";
import { type Live, liveOf } from "../../../../core/engine/observe.ts";
import type { Passed } from "../../../../core/passthrough/model.ts";
import type { Finding } from "../../../../core/util/error.ts";
import { groupName } from "../../graph/facts.ts";
import { cluster } from "../../kinds/eks/cluster.ts";
import { nodeGroup } from "../../kinds/eks/node-group.ts";
import { removedFrom } from "../../passed/edits.ts";
import { CLUSTER, NODE_GROUP, type Request } from "../../passed/requests.ts";
import type { EksSpec } from "../fields.ts";

const stayingMembers = (request: Request, path: string, given?: Passed, live?: Passed): Finding[] =>
  removedFrom(request, given, live)
    .filter(({ stays }) => stays)
    .map(({ name, from }) => ({
      rule: "member-stays",
      severity: "warning",
      path,
      message: `${path}.${name} is no longer in the file, and stays at ${JSON.stringify(from)}`,
      fix: "to change it, pass the value that you want",
    }));

/** Each with the value from which EKS has no way back. */
const ONE_WAY = [
  ["accessConfig.authenticationMode", "API", (of: Cluster) => of.accessConfig?.authenticationMode],
  [
    "resourcesVpcConfig.controlPlaneEgressMode",
    "CUSTOMER_ROUTED",
    (of: Cluster) => of.resourcesVpcConfig?.controlPlaneEgressMode,
  ],
] as const;

const stepsBack = (given: Cluster = {}, live: Cluster = {}): Finding[] =>
  ONE_WAY.filter(([, last, valueIn]) => valueIn(live) === last && (valueIn(given) ?? last) !== last).map(
    ([name, last, valueIn]) => ({
      rule: "cannot-change",
      severity: "error",
      path: `${CLUSTER.field}.${name}`,
      message: `EKS cannot take ${name} from ${last} back to ${valueIn(given)}`,
      fix: `write ${last}, or remove it`,
    }),
  );

/** The edits of passed members that EKS cannot follow. */
export function passedFindings(spec: EksSpec, observed: readonly Live[]): Finding[] {
  const running = liveOf(observed, cluster).find(({ broken }) => !broken)?.props.passed;
  const ofPools = poolsOf(spec).flatMap(([{ name, aws }, at]) => {
    const group = liveOf(observed, nodeGroup).find((live) => live.name === groupName(spec.name, name));
    return stayingMembers(NODE_GROUP, `${at}.${NODE_GROUP.field}`, aws?.nodeGroup, group?.props.passed);
  });
  return [
    ...stepsBack(spec.aws.cluster, running),
    ...stayingMembers(CLUSTER, CLUSTER.field, spec.aws.cluster, running),
    ...ofPools,
  ];
}
