import type { Cluster, CreateClusterRequest, UpdateClusterConfigRequest } from "@aws-sdk/client-eks";
import { without } from "../../../core/passthrough/members.ts";
import type { Passed } from "../../../core/passthrough/model.ts";
import { livePassed, passedTag, updateOf } from "./edits.ts";
import { CLUSTER, membersNamed } from "./requests.ts";

/** EKS cannot change these, and a file may give them only the value that they have anyway. */
const CONSTANTS = ["kubernetesNetworkConfig.ipFamily", "resourcesVpcConfig.endpointPrivateAccess"];

/** What the file passes, as the cluster's properties. Its security groups join Slipway's own. */
export function passedToCluster(given: Passed = {}) {
  const { securityGroupIds: groupIds = [] } = (given as Partial<CreateClusterRequest>).resourcesVpcConfig ?? {};
  const rest = without(CLUSTER, given, (name) => [...CONSTANTS, "resourcesVpcConfig.securityGroupIds"].includes(name));
  return {
    groupIds,
    passed: Object.keys(rest).length > 0 ? rest : undefined,
    tags: passedTag(CLUSTER, rest, groupIds),
  };
}

const UPDATED = [
  ...["accessConfig", "resourcesVpcConfig", "upgradePolicy", "zonalShiftConfig", "remoteNetworkConfig"],
  ...["controlPlaneScalingConfig", "kubeApiServerConfig", "kubeSchedulerConfig", "kubeControllerManagerConfig"],
];

export function passedOfCluster(cluster: Cluster): Passed {
  const resourcesVpcConfig = membersNamed(cluster.resourcesVpcConfig, ["controlPlaneEgressMode"]);
  return livePassed({ ...cluster, resourcesVpcConfig }, UPDATED, cluster.tags);
}

/** One for each call. Some settings need a provisioned control plane, so that comes first and goes last. */
export function passedUpdates(given: Passed | undefined, live: Passed): Omit<UpdateClusterConfigRequest, "name">[] {
  const { controlPlaneScalingConfig, ...rest }: Partial<UpdateClusterConfigRequest> = updateOf(CLUSTER, given, live);
  const others = Object.entries(rest).map(([member, value]) => ({ [member]: value }));
  if (!controlPlaneScalingConfig) return others;
  const scaling = { controlPlaneScalingConfig };
  return controlPlaneScalingConfig.tier === "standard" ? [...others, scaling] : [scaling, ...others];
}
