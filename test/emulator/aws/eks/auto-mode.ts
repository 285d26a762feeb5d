import type { UpdateClusterConfigRequest } from "@aws-sdk/client-eks";
import type { Aws } from "../aws.ts";
import { attempt } from "../error.ts";
import { nameIn, trusts, visibleRole } from "../iam/propagation.ts";
import { addEntry } from "./access-entries.ts";
import { invalid, type StoredCluster } from "./state.ts";

type Switches = Pick<UpdateClusterConfigRequest, "computeConfig" | "storageConfig" | "kubernetesNetworkConfig">;

export const isAboutAutoMode = ({ computeConfig, storageConfig, kubernetesNetworkConfig }: Switches): boolean =>
  Boolean(computeConfig ?? storageConfig ?? kubernetesNetworkConfig?.elasticLoadBalancing);

/** Gives whether the request has it on. `roleArn` is the cluster's. */
export async function checkAutoMode(aws: Aws, request: Switches, roleArn: string | undefined): Promise<boolean> {
  const { computeConfig: { enabled = false, nodePools = [], nodeRoleArn } = {}, storageConfig } = request;
  const others = [storageConfig?.blockStorage, request.kubernetesNetworkConfig?.elasticLoadBalancing];
  if (others.some((each) => (each?.enabled ?? false) !== enabled)) {
    invalid(
      "For EKS Auto Mode, please ensure that all required configs, including computeConfig, kubernetesNetworkConfig, and blockStorage are all either fully enabled or fully disabled.",
    );
  }
  if (!enabled && nodePools.length > 0) invalid("nodePools must be empty when compute is disabled");
  if (!enabled) return false;
  if (nodePools.some((name) => !["general-purpose", "system"].includes(name))) invalid("Invalid value for nodePools");
  if (nodePools.length > 0 !== Boolean(nodeRoleArn)) invalid("nodePools and nodeRoleArn must be given together");
  if (nodeRoleArn && !(await visibleRole(aws, nodeRoleArn))) invalid(`The role ${nodeRoleArn} does not exist`);
  const role = await visibleRole(aws, roleArn);
  if (!role || !trusts(role, ["eks.amazonaws.com"], "sts:TagSession")) {
    invalid("The cluster's role could not be assumed with sts:TagSession, which EKS Auto Mode needs");
  }
  return true;
}

const profileOf = (aws: Aws, { name, cluster }: StoredCluster) =>
  `eks-${aws.region}-${name}-${cluster.id?.slice(0, 8)}`;

/** EKS's profile outlasts its cluster by some time, as issue 2531 of aws/containers-roadmap reports. */
export function releaseNodeRole(aws: Aws, stored: StoredCluster): void {
  const arn = stored.cluster.computeConfig?.nodeRoleArn;
  if (!arn) return;
  const InstanceProfileName = profileOf(aws, stored);
  aws.after("releaseAutoModeProfile", async () => {
    await attempt(aws.iam("RemoveRoleFromInstanceProfile", { InstanceProfileName, RoleName: nameIn(arn) }));
    await attempt(aws.iam("DeleteInstanceProfile", { InstanceProfileName }));
  });
}

/** With built-in NodePools, EKS makes an access entry and an instance profile for their role. */
export async function setAutoMode(aws: Aws, stored: StoredCluster, { computeConfig }: Switches): Promise<void> {
  const { cluster, name } = stored;
  const { enabled = false, nodePools = [], nodeRoleArn } = computeConfig ?? {};
  const isNew = enabled && nodeRoleArn && !cluster.computeConfig?.nodeRoleArn;
  if (!enabled) releaseNodeRole(aws, stored);
  cluster.computeConfig = { enabled, nodePools, nodeRoleArn: enabled ? nodeRoleArn : undefined };
  cluster.storageConfig = { blockStorage: { enabled } };
  cluster.kubernetesNetworkConfig = { ...cluster.kubernetesNetworkConfig, elasticLoadBalancing: { enabled } };
  if (!isNew) return;
  if (!stored.accessEntries.has(nodeRoleArn)) addEntry(aws, stored, nodeRoleArn, { type: "EC2" });
  const InstanceProfileName = profileOf(aws, stored);
  await attempt(
    aws.iam("CreateInstanceProfile", { InstanceProfileName, Tags: [{ Key: "eks:eks-cluster-name", Value: name }] }),
  );
  await attempt(aws.iam("AddRoleToInstanceProfile", { InstanceProfileName, RoleName: nameIn(nodeRoleArn) }));
}
