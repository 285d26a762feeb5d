import { ACCOUNT, type Aws } from "../aws.ts";
import { statementsIn } from "./evaluation.ts";
import { ifPresent, type Need, type Needs, tagsIn } from "./need.ts";

export async function onKey(aws: Aws, keyIdOrAlias: string, encryptionContext: unknown): Promise<Need> {
  const key = (await ifPresent(aws.kms("DescribeKey", { KeyId: keyIdOrAlias })))?.KeyMetadata;
  if (!key?.Arn) return { resource: aws.arn("kms", `key/${keyIdOrAlias}`) };
  const { KeyId } = key;
  const { Aliases = [] } = await aws.kms("ListAliases", {});
  const aliases = Aliases.flatMap(({ AliasName = "", TargetKeyId }) => (TargetKeyId === KeyId ? AliasName : []));
  const pairs = Object.entries(tagsIn(encryptionContext));
  return {
    resource: key.Arn,
    tags: tagsIn((await aws.kms("ListResourceTags", { KeyId })).Tags),
    keyPolicy: statementsIn((await aws.kms("GetKeyPolicy", { KeyId, PolicyName: "default" })).Policy),
    keys: {
      "kms:CallerAccount": ACCOUNT,
      "kms:ResourceAliases": aliases.length > 0 ? aliases : undefined,
      ...Object.fromEntries(pairs.map(([name, value]) => [`kms:EncryptionContext:${name}`, value])),
    },
  };
}

export const kmsNeeds: Needs = async (action, input, aws) => {
  const newTags = tagsIn(input.Tags);
  if (action === "CreateKey") {
    const tagging = Object.keys(newTags).length > 0 ? [{ action: "kms:TagResource", resource: "*", newTags }] : [];
    return [{ resource: "*", newTags }, ...tagging];
  }
  const key = input.KeyId ?? input.TargetKeyId ?? input.AliasName;
  return [
    ...(input.AliasName ? [{ resource: aws.arn("kms", `${input.AliasName}`) }] : []),
    ...(key ? [{ ...(await onKey(aws, `${key}`, input.EncryptionContext)), newTags }] : []),
  ];
};
