import { GetEbsDefaultKmsKeyIdCommand } from "@aws-sdk/client-ec2";
import { DescribeKeyCommand, GetKeyPolicyCommand, type KeyMetadata, paginateListGrants } from "@aws-sdk/client-kms";
import { changesNothing } from "../../../../core/checks/account.ts";
import type { Aws } from "../../client/aws.ts";
import { unlessAbsent } from "../../client/errors.ts";
import { globalArn, servicePrincipal } from "../../client/partition.ts";
import { allPages } from "../../client/reading.ts";
import { kms } from "../../kinds/kms/key.ts";
import { type AwsRule, launches } from "./situation.ts";

const describeKey = async (aws: Aws, KeyId: string) =>
  (await kms(aws).send(new DescribeKeyCommand({ KeyId })).catch(unlessAbsent))?.KeyMetadata;

/** What follows "the key", and how to mend it. */
function faultOf(key: KeyMetadata | undefined): [fault: string, mend?: string] | undefined {
  if (!key) return ["does not exist"];
  const { KeyState, KeySpec = "SYMMETRIC_DEFAULT" } = key;
  if (KeyState !== "Enabled" && KeyState !== "Updating") return [`is in the state ${KeyState}`, "enable the key"];
  return KeySpec === "SYMMETRIC_DEFAULT" ? undefined : [`is a key of the kind ${KeySpec}, and not a symmetric one`];
}

const ROLE = "AWSServiceRoleForAutoScaling";

/** One from each of the two statements that Auto Scaling's guide asks for: to use the key, and to let EC2 use it. */
const LAUNCH_OPERATIONS = ["Decrypt", "CreateGrant"];

type OneOrMore = string | string[];
type Statement = { Effect?: string; Action?: OneOrMore; Principal?: string | { AWS?: OneOrMore } };

/** An action has no special character but its wildcards. */
const covers = (pattern: string, action: string) =>
  new RegExp(
    `^${pattern
      .replace(/[^\w:*?]/g, "")
      .replaceAll("*", ".*")
      .replaceAll("?", ".")}$`,
    "i",
  ).test(action);

/** Conditions are trusted to be the right ones. The account's root will not do, since nobody can add to that role. */
const allowedBy = (policy: string, isTheRole: (principal: string) => boolean): string[] =>
  [(JSON.parse(policy).Statement ?? []) as Statement | Statement[]]
    .flat()
    .filter(({ Effect }) => Effect === "Allow")
    .filter(({ Principal = {} }) =>
      [typeof Principal === "string" ? Principal : (Principal.AWS ?? [])]
        .flat()
        .some((principal) => principal === "*" || isTheRole(principal)),
    )
    .flatMap(({ Action = "*" }) => Action);

async function admitsAutoScaling(aws: Aws, { Arn: KeyId, AWSAccountId }: KeyMetadata): Promise<boolean> {
  const isTheRole = (arn = "") => arn.includes(`::${aws.account}:`) && arn.endsWith(`/${ROLE}`);
  const admits = (actions: string[]) =>
    LAUNCH_OPERATIONS.every((operation) => actions.some((pattern) => covers(pattern, `kms:${operation}`)));
  // Another account's key reaches the role through a grant, and its policy cannot be read from here.
  const request = new GetKeyPolicyCommand({ KeyId, PolicyName: "default" });
  const { Policy = "{}" } = AWSAccountId === aws.account ? await kms(aws).send(request) : {};
  const allowed = allowedBy(Policy, isTheRole);
  if (admits(allowed)) return true;
  const grants = await allPages(paginateListGrants({ client: kms(aws) }, { KeyId }), (page) => page.Grants);
  const granted = grants.flatMap(({ GranteePrincipal, Operations = [] }) =>
    isTheRole(GranteePrincipal) ? Operations : [],
  );
  return admits([...allowed, ...granted.map((operation) => `kms:${operation}`)]);
}

export const diskKey: AwsRule = {
  id: "disk-key",
  description:
    "The key for disks, which is `encryption.disks` or the region's default for EBS, is missing, disabled or closed to Auto Scaling",
  looksAt: "the key for disks",
  async *check(situation) {
    const { client: aws, spec } = situation;
    const { region, account } = aws;
    if (!launches(situation)) return;
    const { disks } = spec.encryption;
    const id = disks ?? (await aws.ec2.send(new GetEbsDefaultKmsKeyIdCommand())).KmsKeyId;
    if (!id || id.endsWith("alias/aws/ebs")) return;
    const key = await describeKey(aws, id);
    const role = globalArn(region, "iam", account, `role/aws-service-role/${servicePrincipal("autoscaling")}/${ROLE}`);
    const isClosed = key && !faultOf(key) && key.KeyManager !== "AWS" && !(await admitsAutoScaling(aws, key));
    const [fault, mend] = isClosed
      ? ["Auto Scaling may not use", `let ${role} use the key and create grants, in the key's policy or by a grant`]
      : (faultOf(key) ?? []);
    if (!fault) return;
    const otherwise = disks ? "name another key" : `run \`aws ec2 reset-ebs-default-kms-key-id --region ${region}\``;
    yield {
      ...(disks && { path: "encryption.disks" }),
      message: `nodes' disks are encrypted with ${id}, ${disks ? "" : `the default key for EBS in ${region}, `}which ${fault}, so every machine would be terminated at launch`,
      fix: mend ? `${mend}; or ${otherwise}` : otherwise,
    };
  },
};

export const secretsKey: AwsRule = {
  id: "secrets-key",
  description: "The key of `encryption.secrets` is missing, disabled or not symmetric",
  looksAt: "the key for secrets",
  async *check({ client: aws, spec, diff }) {
    const { secrets } = spec.encryption;
    const [fault, mend] = (secrets && faultOf(await describeKey(aws, secrets))) || [];
    if (!fault) return;
    yield {
      ...(changesNothing(diff) && { severity: "warning" }),
      path: "encryption.secrets",
      message: `this key ${fault}, and no control plane can start without it`,
      fix: mend ?? "name another key",
    };
  },
};
