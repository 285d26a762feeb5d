import { gunzipSync } from "node:zlib";
import { type Parameter, PutParameterCommand } from "@aws-sdk/client-ssm";
import { atCreation, IN_THE_NAME, NO_RISKS } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { type Tags, toList } from "../../client/tags.ts";
import { BOOT_FOLDERS, nodesPath } from "../../ec2/bootstrap/contract.ts";
import { packPiece } from "../../ec2/bootstrap/stored-files.ts";
import { madeAlready, taggedKind } from "../kind.ts";
import { deleteParameter, parametersBelow, parameterTagger, parameterTags } from "./parameter.ts";

interface Props {
  path: string;
  userData: string;
  /** Present: the value is encrypted, and never read back. */
  keyArn?: string;
  tags: Tags;
}

/** An encrypted piece is as Slipway wrote it while it has had one version. */
function textOf({ Type, Value = "", Version }: Parameter): string | undefined {
  if (Type === "SecureString") return Version === 1 ? undefined : "";
  try {
    return gunzipSync(Buffer.from(Value, "base64"), { maxOutputLength: 1 << 24 }).toString();
  } catch {
    return Value;
  }
}

/** A piece of a file that nodes fetch at their first boot, because their user data has no room or no right to it. */
export const bootFile = taggedKind<Parameter & { tags?: Tags }, Props, object>({
  name: "aws.boot-file",
  seconds: 1,
  fields: {
    path: IN_THE_NAME,
    userData: { effect: "replace", same: (wanted, live) => live === undefined || live === wanted },
    keyArn: atCreation("a cluster keeps its key"),
  },
  exclusive: true,
  usage: FREE,
  permissions: {
    always: [["parameters", "ssm", "ListTagsForResource"]],
    later: [["parameters", "ssm", "RemoveTagsFromResource"]],
  },
  // A running machine has its copy.
  risks: NO_RISKS,
  tolerates: [madeAlready(/^(ParameterAlreadyExists|TooManyUpdates)/)],
  tagger: parameterTagger,
  async list(aws) {
    const folders = Object.values(BOOT_FOLDERS).map((folder) => `${nodesPath(aws.cluster)}/${folder}`);
    const all = await gather(folders, (folder) => parametersBelow(aws, folder));
    return gather(all.flat(), async (each) => ({ ...each, tags: await parameterTags(aws, each.Name) }));
  },
  read: (item) => ({
    id: `${item.Name}`,
    props: { path: item.Name, userData: textOf(item), tags: item.tags },
    outputs: {},
  }),
  async create({ ssm }, { path, userData, keyArn }, { tags }) {
    const item = { Name: path, Value: packPiece(userData), Type: keyArn ? "SecureString" : "String" } as const;
    await ssm.send(new PutParameterCommand({ ...item, Tier: "Standard", KeyId: keyArn, Tags: toList(tags) }));
    return { ...item, Version: 1 };
  },
  delete: deleteParameter,
});
