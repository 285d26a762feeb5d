import {
  AddTagsToResourceCommand,
  DeleteParameterCommand,
  GetParameterCommand,
  ListTagsForResourceCommand,
  type Parameter,
  PutParameterCommand,
  paginateGetParametersByPath,
  RemoveTagsFromResourceCommand,
} from "@aws-sdk/client-ssm";
import { DISRUPTS_IF_REMOVED, IN_THE_NAME } from "../../../../core/engine/kind.ts";
import { FREE } from "../../../../core/plan/meters.ts";
import { gather } from "../../../../core/util/concurrency.ts";
import { oncePerLook } from "../../../../core/util/look.ts";
import type { Aws } from "../../client/aws.ts";
import { unless, unlessAbsent } from "../../client/errors.ts";
import { allPages, shared } from "../../client/reading.ts";
import { fromList, type Tagger, type Tags, toList } from "../../client/tags.ts";
import { type NodeSurroundings, nodeParameters, nodesPath, zonesPath } from "../../ec2/bootstrap/contract.ts";
import { madeAlready, taggedKind } from "../kind.ts";

/** Where a record of ours is, or is about to be. */
export interface ZoneNote {
  zoneId: string;
  name: string;
  private: boolean;
}

interface Props {
  path: string;
  /** Stored as JSON. */
  value: NodeSurroundings | ZoneNote;
  tags: Tags;
}

export async function parameterTags({ ssm }: Aws, ResourceId: string | undefined): Promise<Tags | undefined> {
  const request = new ListTagsForResourceCommand({ ResourceType: "Parameter", ResourceId });
  const reply = await ssm.send(request).catch(unless(/^InvalidResourceId/));
  return reply && fromList(reply.TagList);
}

export const getParameter = async ({ ssm }: Pick<Aws, "ssm">, Name: string, WithDecryption = false) =>
  (await ssm.send(new GetParameterCommand({ Name, WithDecryption })).catch(unlessAbsent))?.Parameter;

export const readSecret = oncePerLook(async (aws: Aws, name: string) => (await getParameter(aws, name, true))?.Value);

/** Secrets stay encrypted. */
export const parametersBelow = ({ ssm }: Aws, Path: string) =>
  allPages(paginateGetParametersByPath({ client: ssm }, { Path, Recursive: true }), (page) => page.Parameters);

export async function deleteParameter({ ssm }: Aws, { id }: { id: string }): Promise<void> {
  await ssm.send(new DeleteParameterCommand({ Name: id })).catch(unlessAbsent);
}

export const parameterTagger = ({ ssm }: Aws, { id: ResourceId }: { id: string }): Tagger => ({
  set: (tags) => ssm.send(new AddTagsToResourceCommand({ ResourceType: "Parameter", ResourceId, Tags: toList(tags) })),
  remove: (TagKeys) => ssm.send(new RemoveTagsFromResourceCommand({ ResourceType: "Parameter", ResourceId, TagKeys })),
});

const list = shared(async (aws) => {
  const [settings, notes] = await Promise.all([
    getParameter(aws, nodeParameters(nodesPath(aws.cluster)).settings),
    parametersBelow(aws, zonesPath(aws.cluster)),
  ]);
  const present = [...(settings ? [settings] : []), ...notes];
  return gather(present, async (each) => ({ ...each, tags: await parameterTags(aws, each.Name) }));
});

function parsed(text = ""): Props["value"] | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

/** A String that Slipway writes: the nodes' settings, or the note of a zone. */
export const parameter = taggedKind<Parameter & { tags?: Tags }, Props, object>({
  name: "aws.parameter",
  seconds: 1,
  fields: { value: "update", path: IN_THE_NAME },
  usage: FREE,
  permissions: {
    always: [["parameters", "ssm", "GetParameter ListTagsForResource"]],
    later: [["parameters", "ssm", "RemoveTagsFromResource"]],
  },
  risks: DISRUPTS_IF_REMOVED,
  // Also the answer for 30 s after one of that name was deleted.
  tolerates: [madeAlready(/^(ParameterAlreadyExists|TooManyUpdates)/)],
  tagger: parameterTagger,
  list,
  holder: (aws, _name, { path }) => parameterTags(aws, `${path}`),
  read({ Name: path = "", Value, tags }) {
    const value = parsed(Value);
    // Of duplicates, the engine keeps the one that is used.
    const { keyArn = "", controlPlanes = [] } = (value ?? {}) as Partial<NodeSurroundings>;
    const uses = [keyArn, ...controlPlanes.map(({ volumeId }) => volumeId)];
    return { id: path, props: { path, value, tags }, outputs: {}, uses };
  },
  async create({ ssm }, { path, value }, { tags }) {
    const item = { Name: path, Value: JSON.stringify(value), Type: "String" as const };
    await ssm.send(new PutParameterCommand({ ...item, Tags: toList(tags) }));
    return item;
  },
  async update({ ssm }, { id }, { value }, { changed }) {
    if (!changed.includes("value")) return;
    await ssm.send(
      new PutParameterCommand({ Name: id, Value: JSON.stringify(value), Type: "String", Overwrite: true }),
    );
  },
  delete: deleteParameter,
});
