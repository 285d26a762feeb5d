import type { Aws } from "../client/aws.ts";
import { callerPrincipal } from "../kinds/iam/role.ts";
import { describeLogGroup } from "../kinds/logs/log-group.ts";
import type { AwsSpec } from "../spec.ts";
import { describeType } from "./choice.ts";
import { offerings, usableZones } from "./zones.ts";

/** What `resolve` asks for a new cluster or new nodes, and the file alone decides. */
export function likelyReads(aws: Aws, spec: AwsSpec): Promise<unknown>[] {
  const ofPools = spec.pools.map(({ machines }) => machines);
  const lists = "controlPlane" in spec ? [...ofPools, [spec.controlPlane.machine]] : ofPools;
  return [
    ...(spec.network.existing ? [] : [usableZones(aws, []), offerings(aws, lists.flat())]),
    ...lists.map((machines) => offerings(aws, machines)),
    ...lists.flat().map((machine) => describeType(aws, machine)),
    ...(spec.logs?.types?.length === 0 ? [] : [describeLogGroup(aws)]),
    callerPrincipal(aws),
  ];
}
