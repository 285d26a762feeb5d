import { DEFAULT_KEPT } from "../../../core/checks/default-kept.ts";

/** What is found while the file is fitted to the account, and leaves a graph that could be built all the same. */
export const LOOK_UP_RULES = {
  ...DEFAULT_KEPT,
  "default-fitted":
    "Warning: a field that the file leaves out has another value than its default, to suit the account or the running cluster",
  "endpoint-closed": "An interface endpoint takes the nodes' calls to a service, and does not admit them",
  "existing-network":
    "An existing VPC has DNS support or host names off. Host names are a warning where nodes need no private name. A VPC or a subnet that is missing or unusable cannot be ignored",
  "log-group": "Warning: the log group is someone else's or may not be read, so its retention is not set",
  "no-endpoint":
    "Nodes have no way to a service that they need. Where a hub, a shared VPC's owner or a proxy may give them one, that is a warning",
  "no-load-balancer":
    "Warning: the subnets or a pool's security group keep the cloud controller from making a Service's load balancer",
  "public-subnets": "The subnets lead to an internet gateway, by their own route table or the main one",
  "range-hides-network": "Warning: the pod or Service range overlaps a network that the subnets route to",
  "unknown-security-group": "A pool's security group is neither in the cluster's VPC nor associated with it",
};

export const EKS_LOOK_UP_RULES = {
  ...LOOK_UP_RULES,
  "adopted-pool-replaced":
    "Warning: an adopted node group is replaced, and the new nodes get only what the file says. An image that joins by bootstrap.sh is an error",
  "pool-cut-off": "The security groups of an adopted cluster's nodes would not admit those of a new pool",
  "node-role-in-use":
    "The last managed node group with a role would be deleted, and other nodes with that role would lose their access entry",
  "pod-prefixes": "Warning: a pool's `maxPods` needs prefixes, and an adopted cluster's CNI is not told to use them",
  "self-managed-addon":
    "Warning: an upgrade leaves an adopted cluster's own CNI, CoreDNS or kube-proxy behind, or EKS's add-on overwrites it. `network.policy` with such a CNI is an error",
  "addon-needs-restart": "Warning: a running add-on of EKS gets another role by IRSA, which only new pods take",
  "addon-unavailable": "The region lacks a built-in add-on, or an add-on needs Pod Identity and nodes cannot have it",
  "auto-mode-in-use": "Auto Mode would be turned off before any pool runs to take its pods",
  "fargate-subnets": "The file has `aws.fargate`, and all of its subnets are public",
  "karpenter-in-use": "`karpenter` has left the file, and machines that it launched still run",
  "invalid-addon-value": "EKS's schema for an add-on does not take one of its `values`",
  "key-kept": "Warning: the cluster has a key of your own for its secrets, and the file does not name it",
  "member-stays":
    "Warning: a passed-through setting was removed from the file, and keeps its value because EKS has no default for it",
  "removed-api": "EKS's upgrade insights or the API server know of a call to an API that the new version lacks",
  "upgrade-insight": "Another of EKS's upgrade insights reports an error, or a warning",
  "no-pod-identity":
    "The file has `identities`, and nodes have no way to Pod Identity. It is a warning if they may have a way that Slipway cannot see",
};
