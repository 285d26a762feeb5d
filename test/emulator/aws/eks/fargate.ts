import { randomUUID } from "node:crypto";
import type { CreateFargateProfileRequest, FargateProfile } from "@aws-sdk/client-eks";
import type { Aws } from "../aws.ts";
import { fail } from "../error.ts";
import { trusts, visibleRole } from "../iam/propagation.ts";
import { layer } from "../rule.ts";
import { addEntry } from "./access-entries.ts";
import { subnetsNamed } from "./cluster-network.ts";
import { clusterNamed, inUse, invalid, missing, runningCluster, type StoredCluster } from "./state.ts";

const MOST_PROFILES = 10;

function requireIdle({ name: cluster, fargateProfiles }: StoredCluster, verb: string, name: string): void {
  const busy = [...fargateProfiles.values()].find(({ status }) => status === "CREATING" || status === "DELETING");
  if (!busy) return;
  inUse(
    `Cannot ${verb} Fargate Profile ${name} because cluster ${cluster} currently has Fargate profile ${busy.fargateProfileName} in status ${busy.status}`,
  );
}

async function checkSubnets(aws: Aws, { cluster }: StoredCluster, ids: string[] | undefined): Promise<void> {
  const { RouteTables = [] } = await aws.ec2("DescribeRouteTables", {});
  for (const { SubnetId, VpcId } of await subnetsNamed(aws, ids)) {
    if (VpcId !== cluster.resourcesVpcConfig?.vpcId) invalid("Subnets specified must belong to the cluster's VPC");
    const tables = RouteTables.filter((table) => table.VpcId === VpcId);
    const table =
      tables.find(({ Associations }) => Associations?.some((each) => each.SubnetId === SubnetId)) ??
      tables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
    if (table?.Routes?.some(({ GatewayId }) => GatewayId?.startsWith("igw-"))) {
      invalid(`Subnet ${SubnetId} provided in Fargate Profile is not a private subnet`);
    }
  }
}

async function checkProfile(aws: Aws, input: CreateFargateProfileRequest): Promise<void> {
  const { fargateProfileName = "", selectors = [], podExecutionRoleArn } = input;
  if (!/^[0-9A-Za-z][\w-]{0,62}$/.test(fargateProfileName)) invalid("The Fargate profile's name is not valid");
  if (selectors.length < 1 || selectors.length > 5) invalid("A Fargate profile takes 1 to 5 selectors");
  if (selectors.some(({ namespace }) => !namespace)) invalid("A namespace is required for every selector");
  if (selectors.some(({ labels = {} }) => Object.keys(labels).length > 5)) invalid("A selector takes at most 5 labels");
  const role = await visibleRole(aws, podExecutionRoleArn);
  if (!role || !trusts(role, ["eks-fargate-pods.amazonaws.com"])) {
    invalid(
      "Misconfigured PodExecutionRole Trust Policy; Please add the eks-fargate-pods.amazonaws.com Service Principal",
    );
  }
}

const profileNamed = ({ fargateProfiles }: StoredCluster, name = ""): FargateProfile =>
  fargateProfiles.get(name) ?? missing(`No Fargate Profile found with name: ${name}.`);

export const fargateProfiles = layer("eks", {
  async CreateFargateProfile({ clientRequestToken: _token, ...input }, aws) {
    const { fargateProfileName: name = "", podExecutionRoleArn: role = "" } = input;
    const stored = runningCluster(aws, input.clusterName);
    if (stored.fargateProfiles.has(name)) inUse("A Fargate Profile already exists with this name in this cluster.");
    requireIdle(stored, "create", name);
    const subnets = input.subnets ?? stored.cluster.resourcesVpcConfig?.subnetIds;
    await checkProfile(aws, input);
    await checkSubnets(aws, stored, subnets);
    if (stored.fargateProfiles.size >= MOST_PROFILES) {
      fail("ResourceLimitExceededException", "You have reached the limit of Fargate profiles in this cluster.");
    }
    const fargateProfile: FargateProfile = {
      ...{
        ...input,
        subnets,
        tags: { ...input.tags },
        status: "CREATING",
        createdAt: aws.now(),
        health: { issues: [] },
      },
      fargateProfileArn: aws.arn("eks", `fargateprofile/${stored.name}/${name}/${randomUUID()}`),
    };
    stored.fargateProfiles.set(name, fargateProfile);
    if (!stored.accessEntries.has(role)) addEntry(aws, stored, role, { type: "FARGATE_LINUX" });
    aws.after("changeFargateProfile", () => Object.assign(fargateProfile, { status: "ACTIVE" }));
    return { fargateProfile };
  },
  DescribeFargateProfile: ({ clusterName, fargateProfileName }, aws) => ({
    fargateProfile: profileNamed(clusterNamed(aws, clusterName), fargateProfileName),
  }),
  ListFargateProfiles: ({ clusterName }, aws) => ({
    fargateProfileNames: [...clusterNamed(aws, clusterName).fargateProfiles.keys()],
  }),
  DeleteFargateProfile({ clusterName, fargateProfileName: name = "" }, aws) {
    const stored = clusterNamed(aws, clusterName);
    const fargateProfile = profileNamed(stored, name);
    requireIdle(stored, "delete", name);
    fargateProfile.status = "DELETING";
    aws.after("changeFargateProfile", () => stored.fargateProfiles.delete(name));
    return { fargateProfile };
  },
});
