import { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import { EC2Client } from "@aws-sdk/client-ec2";
import { EKSClient } from "@aws-sdk/client-eks";
import { IAMClient } from "@aws-sdk/client-iam";
import { SSMClient } from "@aws-sdk/client-ssm";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { tokenPlugin } from "../../../core/kube/kubeconfig.ts";
import type { ExecPlugin } from "../../../core/kube/transport.ts";
import { remembered } from "../../../core/util/collections.ts";
import { failure } from "../../../core/util/error.ts";
import { credentialsFor } from "../credentials/index.ts";
import { connect } from "./connect.ts";

/** One cluster's view of one region of one account. */
export type Aws = Awaited<ReturnType<typeof openAws>>;

export async function openAws(
  locator: { name: string; target: string; region: string; aws: { account?: string } },
  profile?: string,
) {
  const { name: cluster, target, region } = locator;
  const credentials = credentialsFor(region, profile);
  const sts = connect(STSClient, "sts", region, credentials);
  const { Account: account = "", Arn: caller = "" } = await sts.send(new GetCallerIdentityCommand());
  if (locator.aws.account !== undefined && locator.aws.account !== account) {
    throw failure({
      rule: "wrong-account",
      path: "aws.account",
      message: `these credentials are for account ${account}, and the cluster belongs in ${locator.aws.account}`,
      fix: `${process.env.AWS_ACCESS_KEY_ID ? "unset AWS_ACCESS_KEY_ID, which comes first, and " : ""}set AWS_PROFILE to a profile of that account`,
    });
  }
  return {
    cluster,
    target,
    region,
    account,
    caller,
    credentials,
    /** For `doctor` and `import`: the cluster of this name counts, whoever made it. */
    isForeign: false,
    ec2: connect(EC2Client, "ec2", region, credentials),
    eks: connect(EKSClient, "eks", region, credentials),
    iam: connect(IAMClient, "iam", region, credentials),
    ssm: connect(SSMClient, "ssm", region, credentials),
    autoscaling: connect(AutoScalingClient, "autoscaling", region, credentials),
  };
}

/** A client that only some clusters or commands need, made at its first use. */
export function onDemand<Client extends { middlewareStack: unknown }>(
  Service: Parameters<typeof connect<Client>>[0],
  service: string,
): (aws: Aws) => Client {
  return remembered((aws: Aws) => connect(Service, service, aws.region, aws.credentials));
}

/** Those that say whose credentials to use, and hold none. */
const KEPT_VARIABLES = ["AWS_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"];

/** It gets kubectl's terminal, where there is one, since a profile may need an MFA code. */
export const plugin = (aws: Aws, ...options: string[]): ExecPlugin => ({
  ...tokenPlugin(aws, KEPT_VARIABLES, options),
  interactiveMode: "IfAvailable",
});
