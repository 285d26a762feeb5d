import { GetParameterCommand, SSMClient } from "@aws-sdk/client-ssm";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import type { AwsCredentialIdentityProvider } from "@smithy/types";
import { type ClientCertificate, signAdmin } from "../../../core/kube/client-certificate.ts";
import { failure } from "../../../core/util/error.ts";
import type { Aws } from "../client/aws.ts";
import { connect } from "../client/connect.ts";
import { unlessAbsent } from "../client/errors.ts";
import { credentialsFor } from "../credentials/index.ts";
import { nodeParameters, nodesPath } from "./bootstrap/contract.ts";

/** For a cluster on EC2. Whoever may read its CA's key is an administrator, and goes by their ARN. */
export async function adminCertificate(
  { cluster, region }: { cluster: string; region: string },
  credentials: AwsCredentialIdentityProvider = credentialsFor(region),
): Promise<ClientCertificate> {
  const request = new GetParameterCommand({ Name: nodeParameters(nodesPath(cluster)).caPair, WithDecryption: true });
  const [reply, { Arn = "", Account = "" }] = await Promise.all([
    connect(SSMClient, "ssm", region, credentials).send(request).catch(unlessAbsent),
    connect(STSClient, "sts", region, credentials).send(new GetCallerIdentityCommand()),
  ]);
  return signedBy(reply?.Parameter?.Value, { cluster, region, account: Account, caller: Arn });
}

/** The same, from the CA's certificate and key as they were read. */
export async function signedBy(
  pair: string | undefined,
  { cluster, region, account, caller }: Pick<Aws, "cluster" | "region" | "account" | "caller">,
): Promise<ClientCertificate> {
  if (pair) return signAdmin(pair, caller);
  throw failure({
    rule: "no-cluster",
    message: `account ${account} has no keys of a cluster ${cluster} in ${region}`,
    fix: "set AWS_PROFILE to a profile of the cluster's account; if the cluster is gone, remove it from the kubeconfig",
  });
}
