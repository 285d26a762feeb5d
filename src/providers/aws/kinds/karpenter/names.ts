import { fit } from "../../../../core/util/names.ts";

// Neither SQS nor EventBridge lists by tag, so these resources are found by their names.

export const queueName = (cluster: string): string => fit(`${cluster}-karpenter`, 80);

/** By the service that sends them: the events on which Karpenter moves pods off a machine before it ends. */
export const INTERRUPTIONS = {
  ec2: [
    "EC2 Capacity Reservation Instance Interruption Warning",
    "EC2 Instance Rebalance Recommendation",
    "EC2 Instance State-change Notification",
    "EC2 Spot Instance Interruption Warning",
  ],
  health: ["AWS Health Event"],
};

export const ruleName = (cluster: string, service: string): string => fit(`${cluster}-karpenter-${service}`, 64);

export const ruleNames = (cluster: string): string[] =>
  Object.keys(INTERRUPTIONS).map((service) => ruleName(cluster, service));

/** Ends the name of the role and the instance profile of Karpenter's nodes. */
export const KARPENTER_NODE = "karpenter-node";

/** Where Karpenter keeps the instance profiles that it makes for an EC2NodeClass with a `role`. */
export const karpenterPath = ({ region, cluster }: { region: string; cluster: string }): string =>
  `/karpenter/${region}/${cluster}/`;

export const DISCOVERY_TAG = "karpenter.sh/discovery";
export const NODE_POOL_TAG = "karpenter.sh/nodepool";
export const NODE_CLASS_TAG = "karpenter.k8s.aws/ec2nodeclass";

/** Karpenter and Auto Mode put the cluster's name under this key on all that they make. */
export const EKS_CLUSTER_TAG = "eks:eks-cluster-name";
