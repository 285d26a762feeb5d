import { type Cluster, DeleteAccessEntryCommand, UpdateClusterConfigCommand } from "@aws-sdk/client-eks";
import type { FieldRules } from "../../../../core/engine/kind.ts";
import type { Work } from "../../../../core/util/events.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { UPDATE_IF_SET } from "../kind.ts";
import { awaitUpdate } from "./common.ts";

/** The part of a cluster's properties that is about Auto Mode. */
export interface AutoModeProps {
  /** Absent: off, unless someone else has turned it on. */
  autoMode?: boolean;
  /** Of the nodes of its built-in NodePools. */
  autoNodeRole?: string;
}

const isTheirs = (roleArn: string | undefined) => roleArn !== undefined && !/:role\/slipway\//.test(roleArn);

export const AUTO_MODE_FIELDS: FieldRules<AutoModeProps> = {
  autoMode: UPDATE_IF_SET,
  // EKS cannot change it while Auto Mode is on.
  autoNodeRole: { effect: "update", same: (wanted, live) => wanted === live || isTheirs(live) },
};

export const autoModeOf = ({ computeConfig: { enabled = false, nodeRoleArn } = {} }: Cluster): AutoModeProps => ({
  autoMode: enabled,
  autoNodeRole: enabled ? nodeRoleArn : undefined,
});

/** EKS then ends its machines and deletes its load balancers. */
export const turnsOff = (wanted: AutoModeProps, live: AutoModeProps = {}): boolean =>
  live.autoMode === true && !(wanted.autoMode ?? (!live.autoNodeRole || isTheirs(live.autoNodeRole)));

export const NODE_POOLS = ["general-purpose", "system"];

/** EKS takes compute, storage and load balancing only together. */
export const autoModeRequest = (enabled: boolean, nodeRoleArn?: string) => ({
  computeConfig: { enabled, ...(enabled && { nodePools: NODE_POOLS, nodeRoleArn }) },
  storageConfig: { blockStorage: { enabled } },
  kubernetesNetworkConfig: { elasticLoadBalancing: { enabled } },
});

export async function updateAutoMode(aws: Aws, wanted: AutoModeProps, live: AutoModeProps, work: Work): Promise<void> {
  const turnsOn = wanted.autoMode === true && !live.autoNodeRole;
  if (!turnsOn && !turnsOff(wanted, live)) return;
  if (turnsOn) {
    // EKS makes the nodes' entry itself. One from an earlier time would not admit a new role of the same ARN.
    const stale = new DeleteAccessEntryCommand({ clusterName: aws.cluster, principalArn: wanted.autoNodeRole });
    await aws.eks.send(stale).catch(unlessAbsent);
  }
  const request = { name: aws.cluster, ...autoModeRequest(turnsOn, wanted.autoNodeRole) };
  await awaitUpdate(aws, await aws.eks.send(new UpdateClusterConfigCommand(request)), {}, work);
}
