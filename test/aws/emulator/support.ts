import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2, type RequestLaunchTemplateData, type ResourceType } from "@aws-sdk/client-ec2";
import { type CreateClusterRequest, EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { KMS } from "@aws-sdk/client-kms";
import { ServiceQuotas } from "@aws-sdk/client-service-quotas";
import { SSM } from "@aws-sdk/client-ssm";
import { STS } from "@aws-sdk/client-sts";
import { beforeEach } from "vitest";
import { startEmulator } from "../../emulator/index.ts";

export const REGION = "us-east-2";
/** It serves every file that this worker runs, and ends with the worker. */
export const emulator = await startEmulator();

/** An empty account for each test of the file. */
export const resetBeforeEach = () => beforeEach(() => emulator.reset());

const OWN_KEYS = { accessKeyId: emulator.env.AWS_ACCESS_KEY_ID, secretAccessKey: emulator.env.AWS_SECRET_ACCESS_KEY };

/** Clients that never retry, so that a test sees each fault. */
export function clients(region = REGION, credentials = OWN_KEYS) {
  const endpoint = emulator.env.AWS_ENDPOINT_URL;
  const config = { region, endpoint, credentials, maxAttempts: 1, defaultsMode: "standard" as const };
  return {
    ec2: new EC2(config),
    autoscaling: new AutoScaling(config),
    eks: new EKS(config),
    iam: new IAM(config),
    kms: new KMS(config),
    quotas: new ServiceQuotas(config),
    ssm: new SSM(config),
    sts: new STS(config),
  };
}

export const aws = clients();

/** "Code: message" for a call that is refused. */
export function refusal(call: Promise<unknown>): Promise<string> {
  return call.then(
    () => "accepted",
    (error: Error) => `${error.name}: ${error.message}`,
  );
}

export function tagged(ResourceType: ResourceType, Value = "shop") {
  return { TagSpecifications: [{ ResourceType, Tags: [{ Key: "owner", Value }] }] };
}

export const OWNED = { Filters: [{ Name: "tag:owner", Values: ["shop"] }] };

export async function createNetwork({ ec2 } = aws) {
  const VpcId = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc?.VpcId ?? "";
  const { AvailabilityZones = [] } = await ec2.describeAvailabilityZones({});
  const subnetIds: string[] = [];
  for (const [index, { ZoneName }] of AvailabilityZones.slice(0, 2).entries()) {
    const { Subnet } = await ec2.createSubnet({ VpcId, AvailabilityZone: ZoneName, CidrBlock: `10.0.${index}.0/24` });
    subnetIds.push(Subnet?.SubnetId ?? "");
  }
  return { VpcId, subnetIds, SubnetId: subnetIds[0] };
}

export async function createRole(RoleName: string, Service: string, { iam } = aws): Promise<string> {
  const Statement = [{ Effect: "Allow", Action: ["sts:AssumeRole", "sts:TagSession"], Principal: { Service } }];
  const { Role } = await iam.createRole({
    RoleName,
    Path: "/shop/",
    AssumeRolePolicyDocument: JSON.stringify({ Version: "2012-10-17", Statement }),
  });
  return Role?.Arn ?? "";
}

export async function imageId(architecture = "x86_64", { ssm } = aws) {
  const Name = `/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/${architecture}/standard/recommended/image_id`;
  return (await ssm.getParameter({ Name })).Parameter?.Value ?? "";
}

export async function createTemplate(LaunchTemplateData: RequestLaunchTemplateData, LaunchTemplateName = "nodes") {
  return (
    (await aws.ec2.createLaunchTemplate({ LaunchTemplateName, LaunchTemplateData })).LaunchTemplate?.LaunchTemplateId ??
    ""
  );
}

export async function createCluster(changes: Partial<CreateClusterRequest> = {}, via = aws) {
  const network = await createNetwork(via);
  const nodeRole = await createRole("node", "ec2.amazonaws.com", via);
  const request: CreateClusterRequest = {
    name: "shop",
    version: "1.35",
    roleArn: await createRole("cluster", "eks.amazonaws.com", via),
    resourcesVpcConfig: { subnetIds: network.subnetIds },
    accessConfig: { authenticationMode: "API" },
    ...changes,
  };
  const { cluster } = await via.eks.createCluster(request);
  const pool = { clusterName: "shop", nodegroupName: "one", nodeRole, subnets: network.subnetIds };
  return { ...network, request, cluster, pool };
}
