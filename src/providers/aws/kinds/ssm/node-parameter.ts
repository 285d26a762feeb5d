import { gather } from "../../../../core/util/concurrency.ts";
import type { Aws } from "../../client/aws.ts";
import { CLUSTER_TAG } from "../../client/tags.ts";
import { BOOT_FOLDERS, nodeParameters, nodesPath } from "../../ec2/bootstrap/contract.ts";
import { leftoverKind, NODE_PARAMETERS } from "../kind.ts";
import { deleteParameter, parametersBelow, parameterTags } from "./parameter.ts";

/** The names of all that lies where nodes keep the cluster's keys and tokens. */
export async function writtenByNodes(aws: Aws): Promise<string[]> {
  const { keys, shared } = nodeParameters(nodesPath(aws.cluster));
  const below = await parametersBelow(aws, nodesPath(aws.cluster));
  const ours = Object.values(BOOT_FOLDERS).map((folder) => `${nodesPath(aws.cluster)}/${folder}/`);
  const isIn = (folders: string[], name: string) => folders.some((folder) => name.startsWith(folder));
  return below.map(({ Name = "" }) => Name).filter((name) => isIn([keys, shared], name) && !isIn(ours, name));
}

export const nodeParameter = leftoverKind({
  name: "aws.node-parameter",
  permissions: {},
  risks: () => ["deletion"],
  find: async (aws) =>
    gather(await writtenByNodes(aws), async (name) => {
      const isOurs = (await parameterTags(aws, name))?.[CLUSTER_TAG] === aws.cluster;
      return isOurs ? { name, id: name, props: {}, outputs: {}, partOf: NODE_PARAMETERS } : undefined;
    }),
  delete: deleteParameter,
});
