import { GetPolicyCommand, GetUserCommand } from "@aws-sdk/client-iam";
import type { AccountFinding } from "../../../../core/checks/account.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { getRole } from "../../kinds/iam/role.ts";
import { arnsIn } from "../iam.ts";
import type { AwsRule } from "./situation.ts";

/** The ARN of what has this one's name. Its path may differ. */
async function actualArn(aws: Aws, arn: string, type: string): Promise<string | undefined> {
  const name = arn.split("/").at(-1);
  if (type === "role") return (await getRole(aws, name))?.Arn;
  if (type === "user")
    return (await aws.iam.send(new GetUserCommand({ UserName: name })).catch(unlessAbsent))?.User?.Arn;
  return (await aws.iam.send(new GetPolicyCommand({ PolicyArn: arn })).catch(unlessAbsent)) && arn;
}

export const missingArns: AwsRule = {
  id: "unknown-arn",
  description: "A policy, a role or a user that the file names in this account does not exist",
  looksAt: "the policies and principals that the file names",
  async *check(situation) {
    const { client: aws, diff } = situation;
    const used = new Set(
      diff.intents.flatMap(({ action, resource }) => (action === "keep" ? [] : Object.values(resource.props))),
    );
    const arns = arnsIn(situation.spec).filter(([arn]) => used.has(arn));
    yield arns.map(async ([arn, path]): Promise<AccountFinding | undefined> => {
      const [, owner, type = ""] = /::(\w+):(\w+)/.exec(arn) ?? [];
      if (owner !== aws.account && owner !== "aws") {
        // An admin may come from any account, which only that account could look into.
        if (type !== "policy") return undefined;
        const message = `this policy is in account ${owner}, and a role in ${aws.account} can take only that account's and AWS's`;
        return { path, message, fix: `copy the policy to account ${aws.account}` };
      }
      const actual = type === "root" || arn === aws.caller ? arn : await actualArn(aws, arn, type);
      if (actual === arn) return undefined;
      const fix = actual ? `write ${actual}` : `create that ${type}, or correct its name and path`;
      return { path, message: `IAM has no ${type} ${arn}`, fix };
    });
  },
};
