import { KMS } from "@aws-sdk/client-kms";
import { clients, REGION } from "./account.ts";

const NEEDED = {
  eks: ["AmazonEKSClusterPolicy"],
  ec2: ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly", "AmazonEKS_CNI_Policy"],
};

/** A role that someone else made, for `eks`, `ec2` or `pods.eks` to assume. */
export async function addTheirRole(arn, service) {
  const { iam } = clients();
  const [, Path, RoleName] = /:role(.*\/)(.+)/.exec(arn);
  const Action = service === "pods.eks" ? ["sts:AssumeRole", "sts:TagSession"] : "sts:AssumeRole";
  const Statement = { Effect: "Allow", Principal: { Service: `${service}.amazonaws.com` }, Action };
  await iam.createRole({
    Path,
    RoleName,
    AssumeRolePolicyDocument: JSON.stringify({ Version: "2012-10-17", Statement }),
  });
  for (const name of NEEDED[service] ?? [])
    await iam.attachRolePolicy({ RoleName, PolicyArn: `arn:aws:iam::aws:policy/${name}` });
  return arn;
}

const AUTO_SCALING =
  "arn:aws:iam::123456789012:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling";

/** A key that IAM decides about, and that lets Auto Scaling do this. Returns its ARN. */
export async function addTheirKey(Action = ["kms:Decrypt", "kms:GenerateDataKey*", "kms:CreateGrant"]) {
  const allow = (AWS, Action) => ({ Effect: "Allow", Principal: { AWS }, Action, Resource: "*" });
  const Statement = [allow("arn:aws:iam::123456789012:root", "kms:*"), allow(AUTO_SCALING, Action)];
  const Policy = JSON.stringify({ Version: "2012-10-17", Statement });
  return (await new KMS({ region: REGION }).createKey({ Policy })).KeyMetadata.Arn;
}
